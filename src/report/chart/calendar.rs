//! Servers by days: which were quiet, which changed, and which nobody observed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use maud::{Markup, html};

use super::axis::Period;
use super::{Canvas, Chart, Plot, ROW, UNSEEN, block, keep_first, px, row_middle, row_name};
use crate::analysis::{ServerDay, ServerFigures, State};

const FILLS: [(&str, &str); 5] = [
    ("changed", "changed"),
    ("quiet", "quiet"),
    ("partly", "quiet, with days unobserved"),
    (UNSEEN, "unobserved"),
    ("first", "first answer"),
];

/// One server's row: the class of each column, where it was on the list.
type Fills = Vec<Option<&'static str>>;

#[derive(Clone, Copy, Default)]
struct Cell {
    listed: usize,
    observed: usize,
    opening: usize,
    changed: bool,
}

impl Cell {
    fn fill(&self) -> Option<&'static str> {
        match self {
            Cell { listed: 0, .. } => None,
            Cell { changed: true, .. } => Some("changed"),
            Cell {
                observed: 0,
                opening: 0,
                ..
            } => Some(UNSEEN),
            Cell { observed: 0, .. } => Some("first"),
            _ if self.observed + self.opening < self.listed => Some("partly"),
            _ => Some("quiet"),
        }
    }
}

fn fills(days: &[ServerDay], period: Period) -> Fills {
    let mut cells = vec![Cell::default(); period.columns];
    // A date on which nothing ran has no record, and is unobserved all the same.
    if let Some((first, last)) = days.first().zip(days.last()) {
        first
            .date
            .iter_days()
            .take_while(|date| *date <= last.date)
            .for_each(|date| cells[period.column_of(date)].listed += 1);
    }
    for day in days {
        let cell = &mut cells[period.column_of(day.date)];
        cell.observed += usize::from(day.state == State::Observed);
        cell.opening += usize::from(day.state == State::Opening);
        cell.changed |= day.is_change_day();
    }
    cells.iter().map(Cell::fill).collect()
}

/// Rows with empty names get the whole width.
pub fn calendar(
    mut servers: Vec<(&str, &ServerFigures)>,
    period: Option<(NaiveDate, NaiveDate)>,
) -> Chart {
    let (name, title) = ("calendar", "Quiet, changed or unobserved");
    let Some(period) = period.filter(|_| !servers.is_empty()) else {
        return Chart::empty(name, title, "Nothing has been recorded yet.");
    };
    let period = Period::new(period);
    let column = match period.days_each {
        1 => "One column a day.".to_owned(),
        _ => format!(
            "One column per {}, marked changed if any of its days was.",
            period.unit()
        ),
    };
    let mut notes = vec![column + " An unobserved day is not a quiet one: it is in no rate."];
    servers.sort_by_key(|(_, server)| {
        (
            Reverse(server.figures.change_days),
            server.figures.observed_days == 0,
        )
    });
    keep_first(&mut servers, &mut notes);

    let rows: Vec<_> = servers
        .iter()
        .map(|(name, server)| (*name, fills(&server.days, period)))
        .collect();
    let is_used = |class| rows.iter().any(|(_, fills)| fills.contains(&Some(class)));
    let legend = FILLS
        .into_iter()
        .filter(|(class, _)| !["partly", "first"].contains(class) || is_used(*class));
    let plot = Plot::new(ROW * rows.len() as f64 + 26.0, |canvas| {
        draw(&rows, period, canvas)
    });
    Chart {
        name,
        title,
        notes,
        legend: legend.collect(),
        plot: Some(plot),
    }
}

fn draw(rows: &[(&str, Fills)], period: Period, canvas: Canvas) -> Markup {
    let is_named = rows.iter().any(|(name, _)| !name.is_empty());
    let columns = period.across(
        canvas,
        if is_named {
            canvas.names_end
        } else {
            canvas.margin
        },
    );
    let mut paths = BTreeMap::<&str, String>::new();
    for (row, (_, fills)) in rows.iter().enumerate() {
        let mut column = 0;
        for run in fills.chunk_by(|a, b| a == b) {
            if let Some(class) = run[0] {
                let (width, height) = (
                    columns.width * run.len() as f64,
                    if class == UNSEEN { 3.0 } else { ROW - 4.0 },
                );
                *paths.entry(class).or_default() += &block(
                    columns.start(column),
                    row_middle(row) - height / 2.0,
                    width,
                    height,
                );
            }
            column += run.len();
        }
    }
    let floor = ROW * rows.len() as f64;
    let gaps =
        (1..period.columns).map(|column| format!("M{} 0V{floor}", px(columns.start(column))));
    html! {
        @if is_named {
            @for (row, (name, _)) in rows.iter().enumerate() { (row_name(row, name, canvas.names_end)) }
        }
        @for (class, path) in paths { path class=(class) d=(path) {} }
        @if columns.width >= 6.0 && period.columns > 1 { path.gaps d=(gaps.collect::<String>()) {} }
        (columns.labels(floor))
    }
}
