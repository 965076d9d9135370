//! Reconstructed and observed history on one axis of dates. The two differ in colour and in shape.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::axis::{DateAxis, column_periods, period_name};
use super::canvas::{
    Canvas, ROW_HEIGHT, diamond, limit_rows, rectangle, rectangle_in_row, row_middle, row_name,
};
use super::fill::{Fill, LegendItem};
use super::frame::{Chart, Plot};
use super::trace::{MarkSubject, TracedMark, dates_in_words};
use crate::analysis::periods::{DateRange, PeriodState, Periods, state_by_period};
use crate::analysis::{DatasetProfile, ServerDay, ServerEvent, ServerEventKind, ServerProfile};
use crate::report::numbers::{source_name, thousands_of};

const NAME: &str = "timeline";
const TITLE: &str = "When definitions changed";
const ROOM_FOR_DATES: f64 = 26.0;
const ROOM_FOR_LANE_NAMES: f64 = 112.0;
const BAND_HEIGHT: f64 = 6.0;
const MARK_SIZE: f64 = 11.0;
/// How far each of two lanes in one row moves from its middle, where their dates overlap.
const LANE_SHIFT: f64 = 4.0;

/// One server's observed history, or its reconstructed one.
struct Lane<'a> {
    server: &'a ServerProfile<'a>,
    is_reconstructed: bool,
    days: &'a [ServerDay<'a>],
    events: Vec<&'a ServerEvent>,
}

struct LaneRow<'a> {
    name: &'a str,
    lanes: Vec<Lane<'a>>,
}

impl<'a> Lane<'a> {
    /// The reconstructed lane and the observed one, as far as they have anything to show.
    fn both(server: &'a ServerProfile<'a>) -> Vec<Self> {
        let mut lanes = Vec::new();
        for (is_reconstructed, rates) in [(true, server.past_rates), (false, Some(server.rates))] {
            let events = server.events.iter();
            lanes.push(Self {
                server,
                is_reconstructed,
                days: rates.map_or(&[], |rates| &rates.days),
                events: events
                    .filter(|event| event.is_reconstructed() == is_reconstructed)
                    .collect(),
            });
        }
        lanes.retain(|lane| lane.range().is_some());
        lanes
    }

    fn range(&self) -> Option<DateRange> {
        let of_events = self.events.iter().map(|event| event.revision.date);
        DateRange::covering(self.days.iter().map(|day| day.date).chain(of_events))
    }

    /// The number of changes in each column that has a mark. Zero stands for a quiet release.
    fn columns(&self, periods: Periods) -> BTreeMap<usize, usize> {
        let mut columns = BTreeMap::new();
        for event in &self.events {
            let index = periods.index_of(event.revision.date);
            let has_failed = matches!(event.kind, ServerEventKind::FailedRelease(_));
            if event.is_drift() {
                let edits = event.revision.edits.iter();
                let own = edits.filter(|edit| edit.recorded.cause.counts_as_drift());
                *columns.entry(index).or_default() += own.count();
            } else if event.revision.edits.is_empty() && !event.is_arrival() && !has_failed {
                columns.entry(index).or_default();
            }
        }
        columns
    }

    fn band_fill(&self, state: PeriodState) -> Option<Fill> {
        match state {
            PeriodState::NotWatched => None,
            PeriodState::Unobserved => Some(Fill::Unseen),
            _ if self.is_reconstructed => Some(Fill::Past),
            _ => Some(Fill::Quiet),
        }
    }
}

/// A row for each server, those that changed most often first.
pub fn timeline(dataset: &DatasetProfile) -> Chart {
    let mut servers: Vec<&ServerProfile> = dataset.servers.iter().collect();
    servers.sort_by_cached_key(|server| {
        Reverse(server.events.iter().filter(|it| it.is_drift()).count())
    });
    let mut notes = Vec::new();
    limit_rows(&mut servers, &mut notes);
    let rows = servers.into_iter().map(|server| LaneRow {
        name: server.name(),
        lanes: Lane::both(server),
    });
    timeline_of(&rows.collect::<Vec<_>>(), notes, |canvas| canvas.names_end)
}

/// A row for what was reconstructed of one server, and one for what was observed.
pub fn server_timeline(server: &ServerProfile) -> Chart {
    let rows = Lane::both(server).into_iter().map(|lane| LaneRow {
        name: source_name(lane.is_reconstructed),
        lanes: vec![lane],
    });
    timeline_of(&rows.collect::<Vec<_>>(), Vec::new(), |_| {
        ROOM_FOR_LANE_NAMES
    })
}

fn timeline_of(rows: &[LaneRow], mut notes: Vec<String>, left: fn(Canvas) -> f64) -> Chart {
    let lanes = rows.iter().flat_map(|row| &row.lanes);
    let ranges: Vec<DateRange> = lanes.clone().filter_map(Lane::range).collect();
    let periods = match DateRange::covering(ranges.iter().flat_map(|it| [it.first, it.last])) {
        Some(range) if range.has_several_days() => column_periods(range),
        _ => return Chart::empty(NAME, TITLE, "A timeline needs more than one date."),
    };
    let period = period_name(periods);
    let explanation = format!("One column per {period}. Each mark links to its changes.");
    notes.insert(0, explanation);

    let mut legend = Vec::new();
    if lanes.clone().any(|lane| lane.is_reconstructed) {
        legend.push(LegendItem::new(Fill::PastChange, "reconstructed change"));
        legend.push(LegendItem::new(Fill::Past, "reconstructed days"));
    }
    legend.extend([
        LegendItem::new(Fill::Changed, "observed change"),
        LegendItem::new(Fill::Quiet, "observed days"),
        LegendItem::new(Fill::Tick, "release that changed nothing"),
        LegendItem::new(Fill::Unseen, "no answer, or not known"),
    ]);
    let axis = |canvas| DateAxis::new(periods, canvas, left(canvas));
    let height = ROW_HEIGHT * rows.len() as f64 + ROOM_FOR_DATES;
    let plot = Plot::new(height, |canvas| draw(rows, periods, &axis(canvas)));
    Chart {
        name: NAME,
        title: TITLE,
        notes,
        legend,
        plot: Some(plot.traced(|canvas| trace(rows, periods, &axis(canvas)))),
    }
}

impl LaneRow<'_> {
    /// How far below the row's middle a lane is drawn.
    fn shift(&self, lane: &Lane) -> f64 {
        let ranges: Vec<DateRange> = self.lanes.iter().filter_map(Lane::range).collect();
        match ranges[..] {
            [past, observed] if past.last > observed.first && lane.is_reconstructed => -LANE_SHIFT,
            [past, observed] if past.last > observed.first => LANE_SHIFT,
            _ => 0.0,
        }
    }
}

type PathsByFill = BTreeMap<Fill, String>;

fn draw(rows: &[LaneRow], periods: Periods, dates: &DateAxis) -> Markup {
    let (mut bands, mut marks) = (PathsByFill::new(), PathsByFill::new());
    for (index, row) in rows.iter().enumerate() {
        for lane in &row.lanes {
            let y = row_middle(index) + row.shift(lane);
            add_band(&mut bands, lane, y, periods, dates);
            for (column, changes) in lane.columns(periods) {
                let (fill, shape) = mark(lane, changes, dates.column_middle(column), y);
                marks.entry(fill).or_default().push_str(&shape);
            }
        }
    }
    html! {
        @for (index, row) in rows.iter().enumerate() {
            (row_name(index, row.name, dates.column_left(0)))
        }
        @for (fill, path) in bands.iter().chain(&marks) { path class=(fill.class()) d=(path) {} }
        (dates.labels(ROW_HEIGHT * rows.len() as f64))
    }
}

fn add_band(bands: &mut PathsByFill, lane: &Lane, y: f64, periods: Periods, dates: &DateAxis) {
    let states = state_by_period(lane.days, periods);
    let fills: Vec<Option<Fill>> = states.iter().map(|it| lane.band_fill(*it)).collect();
    let mut column = 0;
    for alike in fills.chunk_by(|a, b| a == b) {
        if let Some(fill) = alike[0] {
            let height = if fill.is_dash() { 1.0 } else { BAND_HEIGHT };
            let width = dates.column_width * alike.len() as f64;
            let shape = rectangle(dates.column_left(column), y - height / 2.0, width, height);
            bands.entry(fill).or_default().push_str(&shape);
        }
        column += alike.len();
    }
}

fn mark(lane: &Lane, changes: usize, x: f64, y: f64) -> (Fill, String) {
    let upright = |width: f64| rectangle(x - width / 2.0, y - MARK_SIZE / 2.0, width, MARK_SIZE);
    if changes == 0 {
        (Fill::Tick, upright(1.5))
    } else if lane.is_reconstructed {
        (Fill::PastChange, diamond(x, y, MARK_SIZE))
    } else {
        (Fill::Changed, upright(MARK_SIZE / 2.0))
    }
}

fn trace(rows: &[LaneRow], periods: Periods, dates: &DateAxis) -> Vec<TracedMark> {
    let mut marks = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        for lane in &row.lanes {
            let shift = row.shift(lane);
            for (column, changes) in lane.columns(periods) {
                let width = dates.column_width.max(MARK_SIZE / 2.0);
                let left = dates.column_middle(column) - width / 2.0;
                let shape = if shift == 0.0 {
                    rectangle_in_row(index, left, width, ROW_HEIGHT)
                } else {
                    let top = row_middle(index) + shift - LANE_SHIFT;
                    rectangle(left, top, width, 2.0 * LANE_SHIFT)
                };
                marks.push(traced_mark(lane, changes, periods.dates_of(column), shape));
            }
        }
    }
    marks
}

fn traced_mark(lane: &Lane, changes: usize, dates: DateRange, shape: String) -> TracedMark {
    let what = match changes {
        0 => "a release that changed nothing".to_owned(),
        changes => thousands_of(changes, "change"),
    };
    let server = lane.server.name().to_owned();
    let (when, source) = (dates_in_words(dates), source_name(lane.is_reconstructed));
    TracedMark {
        shape,
        label: format!("{server}: {what} {when}, {source}"),
        subject: MarkSubject::ServerEvents {
            server,
            dates,
            is_reconstructed: lane.is_reconstructed,
        },
    }
}
