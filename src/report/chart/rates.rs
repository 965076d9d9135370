//! Each server's rate, with its interval.

use maud::{Markup, html};

use super::axis::CountScale;
use super::canvas::{Canvas, ROW_HEIGHT, limit_rows, round_px, row_middle, row_name, whole_row};
use super::fill::{Fill, LegendItem};
use super::frame::{Chart, Plot};
use super::trace::{MarkSubject, TracedMark};
use crate::analysis::{Analysis, RatedServer};
use crate::report::numbers::{percent, percent_range, thousands};
use crate::text::count;

const NAME: &str = "rates";
const TITLE: &str = "How often each server changes";
const ROOM_FOR_A_RATE: f64 = 62.0;
const ROOM_FOR_DAYS: f64 = 98.0;
const ROOM_FOR_TICKS: f64 = 22.0;

pub fn rates(analysis: &Analysis) -> Chart {
    let mut servers = analysis.rated_servers();
    if servers.is_empty() {
        let reason = "No rates yet: a server's first observed day is the one after its adoption.";
        return Chart::empty(NAME, TITLE, reason);
    }

    let explanation =
        "The share of its observed days on which a definition changed, with an exact 95% interval.";
    let mut notes = vec![explanation.to_owned()];
    let unrated = analysis.unrated_server_count();
    if unrated > 0 {
        notes.push(format!(
            "Left out, with no observed day and so no rate: {}.",
            count(unrated, "server")
        ));
    }
    limit_rows(&mut servers, &mut notes);

    let mut legend = Vec::new();
    if servers.iter().any(|server| server.is_control) {
        legend.push(LegendItem::new(Fill::Changed, "watched server"));
        legend.push(LegendItem::new(Fill::First, "frozen control"));
    }
    let height = ROW_HEIGHT * servers.len() as f64 + ROOM_FOR_TICKS;
    let plot = Plot::new(height, |canvas| draw(&servers, canvas));
    Chart {
        name: NAME,
        title: TITLE,
        notes,
        legend,
        plot: Some(plot.traced(|canvas| trace(&servers, canvas))),
    }
}

fn trace(servers: &[RatedServer], canvas: Canvas) -> Vec<TracedMark> {
    let mut marks = Vec::new();
    for (row, server) in servers.iter().enumerate() {
        let (rate, interval) = (percent(server.rate), percent_range(server.interval));
        marks.push(TracedMark {
            shape: whole_row(row, canvas),
            subject: MarkSubject::Server(server.name.to_owned()),
            label: format!("{} {rate} ({interval})", server.name),
        });
    }
    marks
}

/// From left to right, a row has its name, its marks, its rate and, if there is room, its days.
struct RateLayout {
    canvas: Canvas,
    /// In whole percent.
    scale: CountScale,
    marks_left: f64,
    marks_right: f64,
    rate_right: f64,
}

fn draw(servers: &[RatedServer], canvas: Canvas) -> Markup {
    let layout = RateLayout::new(servers, canvas);
    let bottom = ROW_HEIGHT * servers.len() as f64;
    html! {
        @for tick in layout.scale.ticks() {
            @let x = layout.x(tick as f64 / 100.0);
            path.grid d={ "M" (x) " 0V" (bottom) } {}
            text.soft x=(x) y=(bottom + 16.0) text-anchor="middle" { (tick) "%" }
        }
        @for (row, server) in servers.iter().enumerate() { (layout.draw_row(row, server)) }
    }
}

impl RateLayout {
    fn new(servers: &[RatedServer], canvas: Canvas) -> Self {
        let upper_bounds = servers.iter().map(|server| server.interval.high);
        let highest = upper_bounds.fold(0.0, f64::max);
        let mut rate_right = canvas.right();
        if !canvas.is_narrow {
            rate_right -= ROOM_FOR_DAYS;
        }
        Self {
            canvas,
            scale: CountScale::reaching((100.0 * highest).ceil() as usize),
            marks_left: canvas.names_end + 6.0,
            marks_right: rate_right - ROOM_FOR_A_RATE,
            rate_right,
        }
    }

    fn x(&self, share: f64) -> f64 {
        let width = self.marks_right - self.marks_left;
        round_px(self.marks_left + width * 100.0 * share / self.scale.top as f64)
    }

    fn draw_row(&self, row: usize, server: &RatedServer) -> Markup {
        let y = row_middle(row);
        let low = self.x(server.interval.low);
        let high = self.x(server.interval.high);
        let fill = if server.is_control {
            Fill::First
        } else {
            Fill::Changed
        };
        html! {
            (row_name(row, server.name, self.canvas.names_end))
            path.whisker d={ "M" (low) " " (y) "H" (high) } {}
            circle class=(fill.class()) cx=(self.x(server.rate)) cy=(y) r="4" {}
            text x=(self.rate_right) y=(y + 4.5) text-anchor="end" { (percent(server.rate)) }
            @if !self.canvas.is_narrow {
                text.soft x=(self.canvas.right()) y=(y + 4.5) text-anchor="end" {
                    (thousands(server.change_days)) " of " (thousands(server.observed_days))
                }
            }
        }
    }
}
