//! Servers by days: which days were quiet, which had a change, and which nobody observed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::axis::{DateAxis, column_periods, period_name};
use super::canvas::{Canvas, ROW_HEIGHT, limit_rows, rectangle_in_row, round_px, row_name};
use super::fill::{Fill, LegendItem};
use super::frame::{Chart, Plot};
use super::trace::{MarkSubject, TracedMark, dates_in_words};
use crate::analysis::periods::{DateRange, PeriodState, Periods, state_by_period};
use crate::analysis::{Analysis, ServerFigures};

const NAME: &str = "calendar";
const TITLE: &str = "Quiet, changed or unobserved";
const CELL_HEIGHT: f64 = ROW_HEIGHT - 4.0;
const ROOM_FOR_DATES: f64 = 26.0;
/// Lines between narrower columns would hide them.
const MIN_WIDTH_FOR_GAPS: f64 = 6.0;

struct CalendarRow<'a> {
    name: &'a str,
    /// One for each column.
    states: Vec<PeriodState>,
}

/// A row for each server: those with the most change days first, and those never observed last.
pub fn calendar(analysis: &Analysis) -> Chart {
    let mut servers: Vec<(&str, &ServerFigures)> = analysis
        .servers
        .iter()
        .map(|(name, server)| (*name, server))
        .collect();
    servers.sort_by_key(|(_, server)| {
        let is_unobserved = server.figures.observed_days == 0;
        (Reverse(server.figures.change_days), is_unobserved)
    });
    match analysis.recorded_range() {
        Some(range) if !servers.is_empty() => calendar_of(servers, range),
        _ => Chart::empty(NAME, TITLE, "Nothing has been recorded yet."),
    }
}

fn calendar_of(mut servers: Vec<(&str, &ServerFigures)>, range: DateRange) -> Chart {
    let periods = column_periods(range);
    let mut notes = vec![explanation(periods)];
    limit_rows(&mut servers, &mut notes);

    let mut rows = Vec::new();
    for (name, server) in servers {
        let states = state_by_period(&server.days, periods);
        rows.push(CalendarRow { name, states });
    }
    let height = ROW_HEIGHT * rows.len() as f64 + ROOM_FOR_DATES;
    let plot = Plot::new(height, |canvas| draw(&rows, periods, canvas));
    Chart {
        name: NAME,
        title: TITLE,
        notes,
        legend: legend(&rows),
        plot: Some(plot.traced(|canvas| trace(&rows, periods, canvas))),
    }
}

fn explanation(periods: Periods) -> String {
    let columns = if periods.days_each == 1 {
        "One column a day.".to_owned()
    } else {
        let period = period_name(periods);
        format!("One column per {period}, marked changed if any of its days was.")
    };
    format!("{columns} An unobserved day is not a quiet one: it is in no rate.")
}

fn fill_of(state: PeriodState) -> Option<Fill> {
    match state {
        PeriodState::NotWatched => None,
        PeriodState::Changed => Some(Fill::Changed),
        PeriodState::Quiet => Some(Fill::Quiet),
        PeriodState::PartlyObserved => Some(Fill::Partly),
        PeriodState::Opening => Some(Fill::First),
        PeriodState::Unobserved => Some(Fill::Unseen),
    }
}

fn legend(rows: &[CalendarRow]) -> Vec<LegendItem> {
    let occurs = |state| rows.iter().any(|row| row.states.contains(&state));
    let mut legend = vec![
        LegendItem::new(Fill::Changed, "changed"),
        LegendItem::new(Fill::Quiet, "quiet"),
    ];
    if occurs(PeriodState::PartlyObserved) {
        legend.push(LegendItem::new(Fill::Partly, "quiet, with days unobserved"));
    }
    legend.push(LegendItem::new(Fill::Unseen, "unobserved"));
    if occurs(PeriodState::Opening) {
        legend.push(LegendItem::new(Fill::First, "first answer"));
    }
    legend
}

fn draw(rows: &[CalendarRow], periods: Periods, canvas: Canvas) -> Markup {
    let left = canvas.names_end;
    let dates = DateAxis::new(periods, canvas, left);
    let bottom = ROW_HEIGHT * rows.len() as f64;
    let has_gaps = dates.column_width >= MIN_WIDTH_FOR_GAPS && periods.count() > 1;
    html! {
        @for (index, row) in rows.iter().enumerate() { (row_name(index, row.name, left)) }
        @for (fill, path) in paths_by_fill(rows, &dates) { path class=(fill.class()) d=(path) {} }
        @if has_gaps { path.gaps d=(lines_between_columns(periods, &dates, bottom)) {} }
        (dates.labels(bottom))
    }
}

fn trace(rows: &[CalendarRow], periods: Periods, canvas: Canvas) -> Vec<TracedMark> {
    let axis = DateAxis::new(periods, canvas, canvas.names_end);
    let mut marks = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let columns = 0..row.states.len();
        for column in columns.filter(|column| row.states[*column] == PeriodState::Changed) {
            let dates = periods.dates_of(column);
            let left = axis.column_left(column);
            marks.push(TracedMark {
                shape: rectangle_in_row(index, left, axis.column_width, ROW_HEIGHT),
                subject: MarkSubject::ServerEvents {
                    server: row.name.to_owned(),
                    dates,
                    is_reconstructed: false,
                },
                label: format!("{} changed {}", row.name, dates_in_words(dates)),
            });
        }
    }
    marks
}

/// Neighbouring cells in the same state are drawn as one rectangle, which keeps the file small.
fn paths_by_fill(rows: &[CalendarRow], dates: &DateAxis) -> BTreeMap<Fill, String> {
    let mut paths = BTreeMap::<Fill, String>::new();
    for (index, row) in rows.iter().enumerate() {
        let mut column = 0;
        for alike in row.states.chunk_by(|a, b| a == b) {
            if let Some(fill) = fill_of(alike[0]) {
                let left = dates.column_left(column);
                let width = dates.column_width * alike.len() as f64;
                let shape = rectangle_in_row(index, left, width, fill.height(CELL_HEIGHT));
                paths.entry(fill).or_default().push_str(&shape);
            }
            column += alike.len();
        }
    }
    paths
}

fn lines_between_columns(periods: Periods, dates: &DateAxis, bottom: f64) -> String {
    (1..periods.count())
        .map(|column| format!("M{} 0V{bottom}", round_px(dates.column_left(column))))
        .collect()
}
