//! The room that a plot has, and the shapes that are drawn in it. Lengths are in pixels.

use maud::{Markup, html};

use crate::text::{escape_invisible, shorten};

pub const ROW_HEIGHT: f64 = 20.0;
/// More rows would not fit on a slide. The site's table has every server.
const MAX_ROWS: usize = 60;
const GAP_AFTER_NAME: f64 = 10.0;
const AVERAGE_CHARACTER_WIDTH: f64 = 7.4;

#[derive(Clone, Copy)]
pub struct Canvas {
    pub width: f64,
    pub margin: f64,
    /// Where a plot starts when its rows have names.
    pub names_end: f64,
    pub is_narrow: bool,
}

impl Canvas {
    pub const WIDE: Self = Self {
        width: 880.0,
        margin: 24.0,
        names_end: 230.0,
        is_narrow: false,
    };

    /// For a phone, where the wide canvas would be too small to read.
    pub const NARROW: Self = Self {
        width: 400.0,
        margin: 6.0,
        names_end: 150.0,
        is_narrow: true,
    };

    pub fn right(self) -> f64 {
        self.width - self.margin
    }
}

/// Rounds to a tenth of a pixel, which is as fine as anyone sees and keeps the files small.
pub fn round_px(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

/// A rectangle as path data, so that all rectangles of one fill can share one element.
pub fn rectangle(left: f64, top: f64, width: f64, height: f64) -> String {
    // Both edges are rounded, and not the width, so that neighbours meet without a gap.
    let right = round_px(left + width);
    let left = round_px(left);
    let width = round_px(right - left);
    let top = round_px(top);
    let height = round_px(height);
    format!("M{left} {top}h{width}v{height}h-{width}z")
}

/// A square on its corner, as path data.
pub fn diamond(x: f64, y: f64, size: f64) -> String {
    let half = round_px(size / 2.0);
    let (x, top) = (round_px(x), round_px(y - half));
    format!("M{x} {top}l{half} {half}l-{half} {half}l-{half} -{half}z")
}

/// A whole row, as path data.
pub fn whole_row(row: usize, canvas: Canvas) -> String {
    rectangle_in_row(row, 0.0, canvas.width, ROW_HEIGHT)
}

/// A rectangle that is centred on a row.
pub fn rectangle_in_row(row: usize, left: f64, width: f64, height: f64) -> String {
    rectangle(left, row_middle(row) - height / 2.0, width, height)
}

pub fn row_middle(row: usize) -> f64 {
    ROW_HEIGHT * (row as f64 + 0.5)
}

/// A row's name, shortened to fit to the left of `plot_left`.
pub fn row_name(row: usize, name: &str, plot_left: f64) -> Markup {
    let right = plot_left - GAP_AFTER_NAME;
    let max_characters = (right / AVERAGE_CHARACTER_WIDTH) as usize;
    html! {
        text x=(right) y=(row_middle(row) + 4.5) text-anchor="end" {
            (shorten(&escape_invisible(name), max_characters))
        }
    }
}

/// Keeps the rows that fit, and adds a note if some do not.
pub fn limit_rows<T>(rows: &mut Vec<T>, notes: &mut Vec<String>) {
    if rows.len() > MAX_ROWS {
        notes.push(format!("The first {MAX_ROWS} of {} are drawn.", rows.len()));
        rows.truncate(MAX_ROWS);
    }
}
