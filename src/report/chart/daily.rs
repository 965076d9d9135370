//! Changes over time, stacked by severity.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::axis::{CountScale, DateAxis, column_periods, period_name};
use super::canvas::{Canvas, rectangle};
use super::fill::{DASH_HEIGHT, Fill, LegendItem};
use super::frame::{Chart, Plot};
use super::trace::{MarkSubject, TracedMark, dates_in_words};
use crate::analysis::Analysis;
use crate::analysis::periods::{PeriodDrift, Periods, drift_by_period};
use crate::drift::Severity;
use crate::report::numbers::{thousands, thousands_of};

const NAME: &str = "daily";
const TITLE: &str = "Changes over time";
const ROOM_FOR_COUNTS: f64 = 44.0;
const ROOM_FOR_DATES: f64 = 28.0;
const HEIGHT: f64 = 200.0;
const BOTTOM: f64 = HEIGHT + 10.0;

pub fn daily(analysis: &Analysis) -> Chart {
    let figures = &analysis.headline;
    let periods = match analysis.recorded_range() {
        Some(range) if figures.observed_days > 0 => column_periods(range),
        _ => {
            let reason = "No day has been observed yet: \
                a server's first answer has nothing to be compared with.";
            return Chart::empty(NAME, TITLE, reason);
        }
    };
    let columns = drift_by_period(analysis.headline_days(), periods);
    let note = format!(
        "Definitions added, removed or modified per {}, by severity: {} in all. \
         Frozen controls are left out.",
        period_name(periods),
        thousands(figures.changes)
    );

    let highest_first = figures.by_severity.keys().rev().copied();
    let mut legend: Vec<LegendItem> = highest_first.map(LegendItem::of_severity).collect();
    if columns.iter().any(|drift| !drift.has_observed_day) {
        legend.push(LegendItem::new(Fill::Unseen, "no observed day"));
    }
    let plot = Plot::new(BOTTOM + ROOM_FOR_DATES, |canvas| {
        draw(&columns, periods, canvas)
    });
    Chart {
        name: NAME,
        title: TITLE,
        notes: vec![note],
        legend,
        plot: Some(plot.traced(|canvas| trace(&columns, periods, canvas))),
    }
}

fn date_axis(periods: Periods, canvas: Canvas) -> DateAxis {
    DateAxis::new(periods, canvas, canvas.margin + ROOM_FOR_COUNTS)
}

fn trace(columns: &[PeriodDrift], periods: Periods, canvas: Canvas) -> Vec<TracedMark> {
    let axis = date_axis(periods, canvas);
    let mut marks = Vec::new();
    for (column, drift) in columns.iter().enumerate() {
        if drift.total() > 0 {
            let dates = periods.dates_of(column);
            let changes = thousands_of(drift.total(), "change");
            marks.push(TracedMark {
                shape: rectangle(axis.column_left(column), 0.0, axis.column_width, BOTTOM),
                subject: MarkSubject::Changes(dates),
                label: format!("{changes} {}", dates_in_words(dates)),
            });
        }
    }
    marks
}

fn draw(columns: &[PeriodDrift], periods: Periods, canvas: Canvas) -> Markup {
    let dates = date_axis(periods, canvas);
    let highest = columns.iter().map(PeriodDrift::total).max().unwrap_or(0);
    let scale = CountScale::reaching(highest);

    let mut stacks = BTreeMap::<Severity, String>::new();
    let mut dashes = String::new();
    for (column, drift) in columns.iter().enumerate() {
        let column_left = dates.column_left(column);
        let bar_left = column_left + 0.1 * dates.column_width;
        let bar_width = 0.8 * dates.column_width;
        // The highest severity is at the bottom of the stack.
        let mut top = BOTTOM;
        for (severity, count) in drift.by_severity.iter().rev() {
            let height = HEIGHT * scale.fraction(*count);
            top -= height;
            *stacks.entry(*severity).or_default() += &rectangle(bar_left, top, bar_width, height);
        }
        if !drift.has_observed_day {
            dashes += &rectangle(column_left, BOTTOM, dates.column_width, DASH_HEIGHT);
        }
    }
    html! {
        (scale.grid_lines(&dates, BOTTOM, HEIGHT))
        @for (severity, path) in stacks {
            path class=(Fill::Severity(severity).class()) d=(path) {}
        }
        @if !dashes.is_empty() { path class=(Fill::Unseen.class()) d=(dashes) {} }
        (dates.labels(BOTTOM + 2.0))
    }
}
