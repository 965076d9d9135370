//! What a server's tools cost in a model's context, over time.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::axis::{CountScale, DateAxis, column_periods};
use super::canvas::{Canvas, diamond, rectangle, round_px};
use super::fill::{Fill, LegendItem};
use super::frame::{Chart, Plot};
use super::trace::{MarkSubject, TracedMark};
use crate::analysis::periods::{DateRange, Periods};
use crate::analysis::{ServerProfile, TokenCost};
use crate::report::numbers::thousands;

const NAME: &str = "tokens";
const TITLE: &str = "Token cost";
const ROOM_FOR_COUNTS: f64 = 56.0;
const ROOM_FOR_DATES: f64 = 26.0;
const HEIGHT: f64 = 140.0;
const BOTTOM: f64 = HEIGHT + 10.0;
const MARK_SIZE: f64 = 8.0;

/// Each cost holds until the next one. The last marks the last date on which the cost was known.
struct CostCurve {
    /// Never empty.
    costs: Vec<TokenCost>,
    is_reconstructed: bool,
}

struct CostLayout {
    periods: Periods,
    dates: DateAxis,
    scale: CountScale,
}

/// One curve for the reconstructed releases, and one for the observations.
pub fn tokens(server: &ServerProfile) -> Chart {
    let mut curves = vec![
        CostCurve {
            costs: server.release_token_costs(),
            is_reconstructed: true,
        },
        CostCurve {
            costs: server.latest.token_costs.clone(),
            is_reconstructed: false,
        },
    ];
    curves.retain(|curve| !curve.costs.is_empty());
    let costs = curves.iter().flat_map(|curve| &curve.costs);
    let periods = match DateRange::covering(costs.clone().map(|cost| cost.date)) {
        Some(range) if range.has_several_days() => column_periods(range),
        _ => return Chart::empty(NAME, TITLE, "A curve needs more than one date."),
    };
    let highest = costs.map(|cost| cost.tokens).max().unwrap_or(0);
    let layout = |canvas: Canvas| CostLayout {
        periods,
        dates: DateAxis::new(periods, canvas, canvas.margin + ROOM_FOR_COUNTS),
        scale: CountScale::reaching(highest),
    };

    let mut notes = vec!["Tokens in the tools' names, descriptions and input schemas.".to_owned()];
    notes.extend(curves.iter().map(CostCurve::note));
    let height = BOTTOM + ROOM_FOR_DATES;
    let plot = Plot::new(height, |canvas| layout(canvas).draw(&curves));
    Chart {
        name: NAME,
        title: TITLE,
        notes,
        legend: curves.iter().map(CostCurve::legend_item).collect(),
        plot: Some(plot.traced(|canvas| layout(canvas).trace(&curves, server.name()))),
    }
}

impl CostCurve {
    fn legend_item(&self) -> LegendItem {
        if self.is_reconstructed {
            LegendItem::new(Fill::PastChange, "reconstructed")
        } else {
            LegendItem::new(Fill::First, "observed")
        }
    }

    fn note(&self) -> String {
        let ends = [self.costs[0], self.costs[self.costs.len() - 1]];
        let mut ends = Vec::from(ends.map(|it| format!("{} on {}", thousands(it.tokens), it.date)));
        ends.dedup();
        format!("As {}: {}.", self.legend_item().meaning, ends.join(", "))
    }

    /// The first cost and each one that differs from the one before, but at most one in a column.
    fn marked_costs(&self, periods: Periods) -> Vec<TokenCost> {
        let mut by_column = BTreeMap::new();
        for alike in self.costs.chunk_by(|a, b| a.tokens == b.tokens) {
            by_column.insert(periods.index_of(alike[0].date), alike[0]);
        }
        by_column.into_values().collect()
    }
}

impl CostLayout {
    fn point(&self, cost: TokenCost) -> (f64, f64) {
        let y = round_px(BOTTOM - HEIGHT * self.scale.fraction(cost.tokens));
        (self.dates.x(cost.date), y)
    }

    fn square_around(&self, cost: TokenCost, size: f64) -> String {
        let (x, y) = self.point(cost);
        rectangle(x - size / 2.0, y - size / 2.0, size, size)
    }

    fn draw(&self, curves: &[CostCurve]) -> Markup {
        html! {
            (self.scale.grid_lines(&self.dates, BOTTOM, HEIGHT))
            @for curve in curves { (self.draw_curve(curve)) }
            (self.dates.labels(BOTTOM))
        }
    }

    fn draw_curve(&self, curve: &CostCurve) -> Markup {
        let (x, y) = self.point(curve.costs[0]);
        let mut line = format!("M{x} {y}");
        for cost in &curve.costs[1..] {
            let (x, y) = self.point(*cost);
            line += &format!("H{x}V{y}");
        }
        let mut marks = String::new();
        for cost in curve.marked_costs(self.periods) {
            let (x, y) = self.point(cost);
            marks += &if curve.is_reconstructed {
                diamond(x, y, MARK_SIZE)
            } else {
                self.square_around(cost, 0.7 * MARK_SIZE)
            };
        }
        html! {
            path.curve.dashed[curve.is_reconstructed] d=(line) {}
            path class=(curve.legend_item().fill.class()) d=(marks) {}
        }
    }

    fn trace(&self, curves: &[CostCurve], server: &str) -> Vec<TracedMark> {
        let mut marks = Vec::new();
        for curve in curves {
            let source = curve.legend_item().meaning;
            for cost in curve.marked_costs(self.periods) {
                let TokenCost { date, tokens } = cost;
                marks.push(TracedMark {
                    shape: self.square_around(cost, 2.0 * MARK_SIZE),
                    subject: MarkSubject::ServerEvents {
                        server: server.to_owned(),
                        dates: DateRange {
                            first: date,
                            last: date,
                        },
                        is_reconstructed: curve.is_reconstructed,
                    },
                    label: format!("{} tokens on {date}, {source}", thousands(tokens)),
                });
            }
        }
        marks
    }
}
