//! A chart's title, notes and legend, around its plot.

use maud::{Markup, PreEscaped, html};

use super::canvas::{Canvas, diamond, rectangle};
use super::fill::{Fill, LegendItem};
use super::trace::{MarkSubject, TracedMark};
use crate::text::{escape_invisible, shorten};

pub const STYLE: &str = include_str!("chart.css");

const FIRST_NOTE_Y: f64 = 58.0;
const NOTE_HEIGHT: f64 = 17.0;
const ROOM_FOR_TITLE: f64 = 42.0;
const ROOM_FOR_LEGEND: f64 = 26.0;
const GAP_ABOVE_PLOT: f64 = 12.0;
const ROOM_FOR_SOURCE: f64 = 36.0;
const SWATCH_SIZE: f64 = 12.0;
const MAX_LABEL_CHARACTERS: usize = 200;

pub struct Chart {
    /// The name of its file, without `.svg`.
    pub name: &'static str,
    pub title: &'static str,
    /// One line each. They say what is counted or, where there is no plot, why not.
    pub(super) notes: Vec<String>,
    pub(super) legend: Vec<LegendItem>,
    pub(super) plot: Option<Plot>,
}

/// A chart's marks, drawn on both canvases.
pub(super) struct Plot {
    height: f64,
    wide: Drawing,
    narrow: Drawing,
}

struct Drawing {
    canvas: Canvas,
    marks: Markup,
    traces: Vec<TracedMark>,
}

impl Plot {
    pub fn new(height: f64, draw: impl Fn(Canvas) -> Markup) -> Self {
        let [wide, narrow] = [Canvas::WIDE, Canvas::NARROW].map(|canvas| Drawing {
            canvas,
            marks: draw(canvas),
            traces: Vec::new(),
        });
        Self {
            height,
            wide,
            narrow,
        }
    }

    /// Says what the marks stand for. Only a page makes use of that, and a file does not.
    pub fn traced(mut self, trace: impl Fn(Canvas) -> Vec<TracedMark>) -> Self {
        for drawing in [&mut self.wide, &mut self.narrow] {
            drawing.traces = trace(drawing.canvas);
        }
        self
    }
}

impl Chart {
    pub(super) fn empty(name: &'static str, title: &'static str, reason: &str) -> Self {
        Self {
            name,
            title,
            notes: vec![reason.to_owned()],
            legend: Vec::new(),
            plot: None,
        }
    }

    /// A whole SVG file, with `source` as its last line.
    pub fn svg_file(&self, source: &str) -> String {
        let Canvas { width, margin, .. } = Canvas::WIDE;
        let notes_bottom = ROOM_FOR_TITLE + NOTE_HEIGHT * self.notes.len() as f64;
        let mut plot_top = notes_bottom + GAP_ABOVE_PLOT;
        if !self.legend.is_empty() {
            plot_top += ROOM_FOR_LEGEND;
        }
        let plot_height = self.plot.as_ref().map_or(0.0, |plot| plot.height);
        let height = plot_top + plot_height + ROOM_FOR_SOURCE;
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) }
                width=(width) height=(height) role="img" {
                title { (self.title) }
                desc { (self.notes.join(" ")) }
                style { (PreEscaped(STYLE)) }
                rect.paper width="100%" height="100%" rx="8" {}
                text.title x=(margin) y="36" { (self.title) }
                @for (line, note) in self.notes.iter().enumerate() {
                    text.soft x=(margin) y=(FIRST_NOTE_Y + NOTE_HEIGHT * line as f64) { (note) }
                }
                text x=(margin) y=(notes_bottom + 24.0) { (self.legend_as_svg_text()) }
                @if let Some(plot) = &self.plot {
                    g transform={ "translate(0 " (plot_top) ")" } { (plot.wide.marks) }
                }
                text.soft x=(margin) y=(height - 14.0) { (source) }
            }
        };
        // The file is committed, and one mark to a line keeps its diffs readable.
        let lines = svg
            .into_string()
            .replace("><path", ">\n<path")
            .replace("><text", ">\n<text");
        lines + "\n"
    }

    fn legend_as_svg_text(&self) -> Markup {
        html! {
            @for (index, item) in self.legend.iter().enumerate() {
                @let gap = if index == 0 { 0 } else { 20 };
                @let symbol = if item.fill.is_dash() { "—" } else { "■" };
                tspan class={ "swatch " (item.fill.class()) } dx=(gap) { (symbol) }
                " " (item.meaning)
            }
        }
    }

    /// The content of a `<figure>`. It has both plots, and the page's style shows the one that
    /// fits. `link_to` gives the address of a mark's subject. `None` where there is nothing to draw.
    pub fn figure_content(
        &self,
        link_to: impl Fn(&MarkSubject) -> Option<String>,
    ) -> Option<Markup> {
        let plot = self.plot.as_ref()?;
        let svg = |class: &str, drawing: &Drawing| {
            let view_box = format!("0 0 {} {}", drawing.canvas.width, plot.height);
            html! {
                svg class=(class) viewBox=(view_box) role="group" aria-label=(self.title) {
                    g aria-hidden="true" { (drawing.marks) }
                    @for mark in &drawing.traces {
                        @if let Some(address) = link_to(&mark.subject) { (link(mark, &address)) }
                    }
                }
            }
        };
        Some(html! {
            figcaption {
                h3 { (self.title) }
                p.soft { (self.notes.join(" ")) }
            }
            @if !self.legend.is_empty() {
                ul.legend {
                    @for item in &self.legend { li { (swatch(item.fill)) (item.meaning) } }
                }
            }
            (svg("wide", &plot.wide))
            (svg("narrow", &plot.narrow))
        })
    }
}

fn link(mark: &TracedMark, address: &str) -> Markup {
    let label = shorten(&mark.label, MAX_LABEL_CHARACTERS);
    html! { a href=(address) { title { (escape_invisible(&label)) } path d=(mark.shape) {} } }
}

fn swatch(fill: Fill) -> Markup {
    let middle = SWATCH_SIZE / 2.0;
    let height = fill.height(SWATCH_SIZE);
    let shape = match fill {
        Fill::PastChange => diamond(middle, middle, SWATCH_SIZE),
        Fill::Tick => rectangle(middle - 1.0, 0.0, 2.0, SWATCH_SIZE),
        _ => rectangle(0.0, middle - height / 2.0, SWATCH_SIZE, height),
    };
    html! {
        svg viewBox={ "0 0 " (SWATCH_SIZE) " " (SWATCH_SIZE) } aria-hidden="true" {
            path class=(fill.class()) d=(shape) {}
        }
    }
}
