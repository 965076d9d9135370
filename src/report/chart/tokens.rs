//! What a server's tools cost in a model's context, over time.

use maud::{Markup, html};

use super::axis::{CountScale, DateAxis, column_periods};
use super::canvas::{Canvas, round_px};
use super::frame::{Chart, Plot};
use crate::analysis::TokenCost;
use crate::analysis::periods::DateRange;
use crate::report::numbers::thousands;

const NAME: &str = "tokens";
const ROOM_FOR_COUNTS: f64 = 56.0;
const ROOM_FOR_DATES: f64 = 26.0;
const HEIGHT: f64 = 140.0;
const BOTTOM: f64 = HEIGHT + 10.0;

/// Each cost holds until the next one. The last marks the last date on which the cost was known.
pub fn tokens(title: &'static str, costs: &[TokenCost]) -> Chart {
    let range = match DateRange::covering(costs.iter().map(|cost| cost.date)) {
        Some(range) if range.has_several_days() => range,
        _ => return Chart::empty(NAME, title, "A curve needs more than one date."),
    };
    let first = costs[0];
    let last = costs[costs.len() - 1];
    let note = format!(
        "o200k tokens of the tools' names, descriptions and input schemas: {} on {}, {} on {}.",
        thousands(first.tokens),
        first.date,
        thousands(last.tokens),
        last.date
    );
    let plot = Plot::new(BOTTOM + ROOM_FOR_DATES, |canvas| draw(costs, range, canvas));
    Chart {
        name: NAME,
        title,
        notes: vec![note],
        legend: Vec::new(),
        plot: Some(plot),
    }
}

/// `costs` is not empty.
fn draw(costs: &[TokenCost], range: DateRange, canvas: Canvas) -> Markup {
    let left = canvas.margin + ROOM_FOR_COUNTS;
    let dates = DateAxis::new(column_periods(range), canvas, left);
    let highest = costs.iter().map(|cost| cost.tokens).max().unwrap_or(0);
    let scale = CountScale::reaching(highest);
    let x = |cost: &TokenCost| dates.x(cost.date);
    let y = |cost: &TokenCost| round_px(BOTTOM - HEIGHT * scale.fraction(cost.tokens));

    let first = &costs[0];
    let last = &costs[costs.len() - 1];
    let mut curve = format!("M{} {}", x(first), y(first));
    for cost in &costs[1..] {
        curve += &format!("H{}V{}", x(cost), y(cost));
    }
    let area_under_curve = format!("{curve}V{BOTTOM}H{}z", x(first));
    html! {
        (scale.grid_lines(&dates, BOTTOM, HEIGHT))
        path.area d=(area_under_curve) {}
        path.curve d=(curve) {}
        circle.first cx=(x(last)) cy=(y(last)) r="3.5" {}
        (dates.labels(BOTTOM))
    }
}
