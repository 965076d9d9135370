//! What a server's tools cost in a model's context, over time.

use chrono::NaiveDate;
use maud::html;

use super::axis::{Period, Scale};
use super::{Chart, Plot, px, thousands};

const ROOM_FOR_COUNTS: f64 = 56.0;
const HEIGHT: f64 = 140.0;
const FLOOR: f64 = HEIGHT + 10.0;

/// Each cost holds until the next; the last point is the last date on which it was known.
pub fn tokens(title: &'static str, costs: &[(NaiveDate, usize)]) -> Chart {
    let name = "tokens";
    let from = costs.iter().map(|(date, _)| *date).min();
    let period = from
        .zip(costs.iter().map(|(date, _)| *date).max())
        .filter(|(from, to)| from < to);
    let (Some(period), [(start, first), .., (end, last)]) = (period, costs) else {
        return Chart::empty(name, title, "One date is no curve.");
    };

    let scale = Scale::holding(costs.iter().map(|(_, cost)| *cost).max().unwrap_or(0));
    let y = |cost: usize| px(FLOOR - HEIGHT * scale.share(cost));
    let plot = Plot::new(FLOOR + 26.0, |canvas| {
        let columns = Period::new(period).across(canvas, canvas.margin + ROOM_FOR_COUNTS);
        let steps: String = costs[1..]
            .iter()
            .map(|(date, cost)| format!("H{}V{}", columns.x(*date), y(*cost)))
            .collect();
        let curve = format!("M{} {}{steps}", columns.x(*start), y(*first));
        html! {
            (scale.upright(&columns, FLOOR, HEIGHT))
            path.area d={ (curve) "V" (FLOOR) "H" (columns.x(*start)) "z" } {}
            path.curve d=(curve) {}
            circle.first cx=(columns.x(*end)) cy=(y(*last)) r="3.5" {}
            (columns.labels(FLOOR))
        }
    });
    let note = format!(
        "o200k tokens of the tools' names, descriptions and input schemas: {} on {start}, {} on {end}.",
        thousands(*first),
        thousands(*last)
    );
    Chart {
        name,
        title,
        notes: vec![note],
        legend: Vec::new(),
        plot: Some(plot),
    }
}
