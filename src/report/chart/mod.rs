//! SVG charts. Each is drawn once, and then framed as a file that stands alone or as a figure in a page.

mod axis;
mod bars;
mod calendar;
mod daily;
mod rates;
mod tokens;

use maud::{Markup, PreEscaped, html};

pub use bars::{ReleaseCounts, release_rules, releases, rules};
pub use calendar::calendar;
pub use daily::daily;
pub use rates::rates;
pub use tokens::tokens;

use crate::text::{escape_invisible, shorten};

pub const STYLE: &str = include_str!("chart.css");

/// The room that a plot has.
#[derive(Clone, Copy)]
struct Canvas {
    width: f64,
    margin: f64,
    /// Where a plot starts when its rows are named.
    names_end: f64,
    is_narrow: bool,
}

impl Canvas {
    fn right(self) -> f64 {
        self.width - self.margin
    }
}

const WIDE: Canvas = Canvas {
    width: 880.0,
    margin: 24.0,
    names_end: 230.0,
    is_narrow: false,
};
/// For a phone, where the wide one would be too small to read, or hide half of its data.
const NARROW: Canvas = Canvas {
    width: 400.0,
    margin: 6.0,
    names_end: 150.0,
    is_narrow: true,
};
const ROW: f64 = 20.0;
/// More would fit on no slide. The site's table has every server.
const MAX_ROWS: usize = 60;
/// The fill that is drawn as a dash, so that missing data differs from data in shape as well as in colour.
const UNSEEN: &str = "unseen";

pub struct Chart {
    /// The stem of its file's name.
    pub name: &'static str,
    pub title: &'static str,
    /// What is counted or, where there is no plot, why not. One line each.
    notes: Vec<String>,
    /// Each fill's class, and its meaning.
    legend: Vec<(&'static str, &'static str)>,
    plot: Option<Plot>,
}

struct Plot {
    height: f64,
    wide: Markup,
    narrow: Markup,
}

impl Plot {
    fn new(height: f64, draw: impl Fn(Canvas) -> Markup) -> Self {
        Self {
            height,
            wide: draw(WIDE),
            narrow: draw(NARROW),
        }
    }
}

impl Chart {
    fn empty(name: &'static str, title: &'static str, why: &str) -> Self {
        Self {
            name,
            title,
            notes: vec![why.to_owned()],
            legend: Vec::new(),
            plot: None,
        }
    }

    /// A whole SVG file, with `source` as its last line.
    pub fn file(&self, source: &str) -> String {
        let notes_end = 42.0 + 17.0 * self.notes.len() as f64;
        let top = notes_end + if self.legend.is_empty() { 12.0 } else { 38.0 };
        let height = top + self.plot.as_ref().map_or(0.0, |plot| plot.height) + 36.0;
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDE.width) " " (height) }
                width=(WIDE.width) height=(height) role="img" {
                title { (self.title) }
                desc { (self.notes.join(" ")) }
                style { (PreEscaped(STYLE)) }
                rect.paper width="100%" height="100%" rx="8" {}
                text.title x=(WIDE.margin) y="36" { (self.title) }
                @for (line, note) in self.notes.iter().enumerate() {
                    text.soft x=(WIDE.margin) y=(58 + 17 * line) { (note) }
                }
                text x=(WIDE.margin) y=(notes_end + 24.0) {
                    @for (index, (class, meaning)) in self.legend.iter().enumerate() {
                        tspan class={ "swatch " (class) } dx=(if index == 0 { 0 } else { 20 }) {
                            (if *class == UNSEEN { "—" } else { "■" })
                        }
                        " " (meaning)
                    }
                }
                @if let Some(plot) = &self.plot {
                    g transform={ "translate(0 " (top) ")" } { (plot.wide) }
                }
                text.soft x=(WIDE.margin) y=(height - 14.0) { (source) }
            }
        };
        svg.into_string()
            .replace("><path", ">\n<path")
            .replace("><text", ">\n<text")
            + "\n"
    }

    /// For a page, whose style shows the plot that fits. `None` where there is nothing to draw.
    pub fn figure(&self) -> Option<Markup> {
        let plot = self.plot.as_ref()?;
        Some(html! {
            figcaption { h3 { (self.title) } p.soft { (self.notes.join(" ")) } }
            @if !self.legend.is_empty() {
                ul.legend {
                    @for (class, meaning) in &self.legend {
                        li { svg viewBox="0 0 12 12" aria-hidden="true" { (swatch(class)) } (meaning) }
                    }
                }
            }
            @for (class, canvas, marks) in [("wide", WIDE, &plot.wide), ("narrow", NARROW, &plot.narrow)] {
                svg class=(class) viewBox={ "0 0 " (canvas.width) " " (plot.height) }
                    role="img" aria-label=(self.title) {
                    (marks)
                }
            }
        })
    }
}

fn swatch(class: &str) -> Markup {
    let (y, height) = if class == UNSEEN {
        (4.5, 3.0)
    } else {
        (0.0, 12.0)
    };
    html! { rect class=(class) y=(y) width="12" height=(height) {} }
}

/// A tenth of a pixel is as fine as anyone sees, and keeps the files small.
fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A rectangle as path data, so that all of one fill are one element.
fn block(x: f64, y: f64, width: f64, height: f64) -> String {
    let width = px(px(x + width) - px(x));
    format!("M{} {}h{width}v{}h-{width}z", px(x), px(y), px(height))
}

fn row_middle(row: usize) -> f64 {
    ROW * (row as f64 + 0.5)
}

fn row_name(row: usize, name: &str, end: f64) -> Markup {
    let room = ((end - 10.0) / 7.4) as usize;
    html! {
        text x=(end - 10.0) y=(row_middle(row) + 4.5) text-anchor="end" {
            (shorten(&escape_invisible(name), room))
        }
    }
}

/// Keeps the rows that fit, and says so if that is not all.
fn keep_first<T>(rows: &mut Vec<T>, notes: &mut Vec<String>) {
    if rows.len() > MAX_ROWS {
        notes.push(format!("The first {MAX_ROWS} of {} are drawn.", rows.len()));
        rows.truncate(MAX_ROWS);
    }
}

/// `12,345`.
pub fn thousands(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        rest => format!("{},{:03}", thousands(rest), number % 1000),
    }
}

/// A share that is not zero never reads as zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 {
        "<0.1%".to_owned()
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}
