//! Changes over time, stacked by severity.

use maud::{Markup, html};

use super::axis::{Period, Scale};
use super::{Canvas, Chart, Plot, UNSEEN, block, thousands};
use crate::analysis::{Analysis, State};
use crate::drift::Severity;
use crate::watchlist::is_control;

const ROOM_FOR_COUNTS: f64 = 44.0;
const HEIGHT: f64 = 200.0;
const FLOOR: f64 = HEIGHT + 10.0;

#[derive(Clone, Default)]
struct Column {
    by_severity: [usize; Severity::ALL.len()],
    is_observed: bool,
}

pub fn daily(analysis: &Analysis) -> Chart {
    let (name, title) = ("daily", "Changes over time");
    let Some(period) = analysis
        .first_date
        .zip(analysis.last_date)
        .filter(|_| analysis.headline.observed_days > 0)
    else {
        return Chart::empty(
            name,
            title,
            "No day has been observed yet: a server's first answer has nothing to be compared with.",
        );
    };
    let period = Period::new(period);
    let mut stacks = vec![Column::default(); period.columns];
    for day in analysis
        .servers
        .values()
        .flat_map(|server| &server.days)
        .filter(|day| !is_control(day.tier.as_deref()))
    {
        let stack = &mut stacks[period.column_of(day.date)];
        stack.is_observed |= day.state == State::Observed;
        day.drift()
            .for_each(|counted| stack.by_severity[counted.change.severity as usize] += 1);
    }
    let note = format!(
        "Definitions added, removed or modified per {}, by severity: {} in all. Frozen controls are left out.",
        period.unit(),
        thousands(analysis.headline.changes)
    );
    let severities = analysis
        .headline
        .by_severity
        .keys()
        .rev()
        .map(|severity| (severity.as_str(), severity.as_str()));
    let unseen = stacks
        .iter()
        .any(|stack| !stack.is_observed)
        .then_some((UNSEEN, "no observed day"));
    let plot = Plot::new(FLOOR + 28.0, |canvas| draw(&stacks, period, canvas));
    Chart {
        name,
        title,
        notes: vec![note],
        legend: severities.chain(unseen).collect(),
        plot: Some(plot),
    }
}

fn draw(stacks: &[Column], period: Period, canvas: Canvas) -> Markup {
    let columns = period.across(canvas, canvas.margin + ROOM_FOR_COUNTS);
    let scale = Scale::holding(
        stacks
            .iter()
            .map(|stack| stack.by_severity.iter().sum())
            .max()
            .unwrap_or(0),
    );
    let (mut paths, mut unseen) = (Severity::ALL.map(|_| String::new()), String::new());
    for (column, stack) in stacks.iter().enumerate() {
        let (x, width, mut top) = (
            columns.start(column) + 0.1 * columns.width,
            0.8 * columns.width,
            FLOOR,
        );
        for (count, path) in stack
            .by_severity
            .iter()
            .zip(&mut paths)
            .rev()
            .filter(|(count, _)| **count > 0)
        {
            let height = HEIGHT * scale.share(*count);
            top -= height;
            *path += &block(x, top, width, height);
        }
        if !stack.is_observed {
            unseen += &block(columns.start(column), FLOOR, columns.width, 3.0);
        }
    }
    let layers = Severity::ALL
        .map(Severity::as_str)
        .into_iter()
        .zip(paths)
        .chain([(UNSEEN, unseen)]);
    html! {
        (scale.upright(&columns, FLOOR, HEIGHT))
        @for (class, path) in layers.filter(|(_, path)| !path.is_empty()) { path class=(class) d=(path) {} }
        (columns.labels(FLOOR + 2.0))
    }
}
