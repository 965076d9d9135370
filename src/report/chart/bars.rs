//! A plot with one horizontal bar in each row.

use maud::{Markup, html};

use super::canvas::{
    Canvas, ROW_HEIGHT, rectangle_in_row, round_px, row_middle, row_name, whole_row,
};
use super::fill::Fill;
use super::frame::Plot;
use super::trace::{MarkSubject, TracedMark};

const BAR_HEIGHT: f64 = 14.0;
/// Keeps a small count visible beside a large one.
const MIN_SEGMENT_WIDTH: f64 = 1.0;
const ROOM_FOR_A_VALUE: f64 = 70.0;
const ROOM_FOR_AN_ID: f64 = 72.0;

pub struct Bar {
    pub name: String,
    /// From left to right.
    pub segments: Vec<BarSegment>,
    /// Written just after the bar.
    pub value: String,
    /// Written at the right edge of the wide canvas.
    pub id: Option<&'static str>,
    pub subject: MarkSubject,
}

pub struct BarSegment {
    pub fill: Fill,
    pub count: usize,
}

impl Bar {
    fn length(&self) -> usize {
        self.segments.iter().map(|segment| segment.count).sum()
    }
}

/// What all the rows of one plot have in common.
struct BarLayout {
    canvas: Canvas,
    left: f64,
    width_per_count: f64,
    shows_ids: bool,
}

pub fn bar_plot(bars: &[Bar], extra_room_for_names: f64) -> Plot {
    let height = ROW_HEIGHT * bars.len() as f64 + 4.0;
    let plot = Plot::new(height, |canvas| {
        let layout = BarLayout::new(bars, canvas, canvas.names_end + extra_room_for_names);
        html! { @for (row, bar) in bars.iter().enumerate() { (layout.draw(row, bar)) } }
    });
    plot.traced(|canvas| {
        let marks = bars.iter().enumerate().map(|(row, bar)| TracedMark {
            shape: whole_row(row, canvas),
            subject: bar.subject.clone(),
            label: format!("{} {}", bar.name, bar.value),
        });
        marks.collect()
    })
}

impl BarLayout {
    fn new(bars: &[Bar], canvas: Canvas, left: f64) -> Self {
        let shows_ids = !canvas.is_narrow && bars.iter().any(|bar| bar.id.is_some());
        let mut right = canvas.right() - ROOM_FOR_A_VALUE;
        if shows_ids {
            right -= ROOM_FOR_AN_ID;
        }
        let longest = bars.iter().map(Bar::length).max().unwrap_or(0);
        Self {
            canvas,
            left,
            width_per_count: (right - left) / longest.max(1) as f64,
            shows_ids,
        }
    }

    fn draw(&self, row: usize, bar: &Bar) -> Markup {
        let mut paths = Vec::new();
        let mut right = self.left;
        for segment in bar.segments.iter().filter(|segment| segment.count > 0) {
            let width = (self.width_per_count * segment.count as f64).max(MIN_SEGMENT_WIDTH);
            let height = segment.fill.height(BAR_HEIGHT);
            right += width;
            let shape = rectangle_in_row(row, right - width, width, height);
            paths.push(html! { path class=(segment.fill.class()) d=(shape) {} });
        }
        let text_y = row_middle(row) + 4.0;
        let id = if self.shows_ids { bar.id } else { None };
        html! {
            (row_name(row, &bar.name, self.left))
            @for path in paths { (path) }
            text.soft x=(round_px(right + 8.0)) y=(text_y) { (bar.value) }
            @if let Some(id) = id {
                text.soft x=(self.canvas.right()) y=(text_y) text-anchor="end" { (id) }
            }
        }
    }
}
