//! Follows the dates in one text from run to run.
//!
//! A served text is *rewound*: each date in it that has only moved with the calendar is put back
//! as the kept text has it. What then still differs is no work of the calendar.

use std::ops::Range;

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc};

use super::pace::{self, DateSighting, MAX_DAYS_AWAY};
use super::stamp::{CalendarUnit, Reading, Stamp, find_stamps};
use super::stored::{DateTrack, Filling, Hole, HolePositions, ItemPlace, Pace};
use crate::surface::Item;

/// Bounds the work on a text that is full of dates.
const MAX_STAMPS: usize = 100;
const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

#[derive(Clone, Copy)]
pub struct RunTimes {
    pub now: DateTime<Utc>,
    /// When the kept text was last served, if that is known.
    pub previous: Option<DateTime<Utc>>,
    /// The machine's own clock during the probes, which is the one that a server reads.
    pub machine: Option<DateTime<Utc>>,
}

/// A quick test for items that may hold a date worth following, so that most are never parsed.
pub struct DateHints(Vec<String>);

impl DateHints {
    pub fn at(now: DateTime<Utc>) -> Self {
        let mut hints: Vec<String> = WEEKDAYS.map(str::to_owned).into();
        for year in now.year() - 1..=now.year() + 1 {
            hints.push(year.to_string());
            hints.push(format!("/{:02}", year % 100));
            hints.push(format!(".{:02}", year % 100));
        }
        let start_of_unix_time = now.timestamp() / 1_000_000;
        hints.push(start_of_unix_time.to_string());
        Self(hints)
    }

    pub fn occur_in(&self, item: &Item) -> bool {
        self.0.iter().any(|hint| item.json().contains(hint))
    }
}

/// One date of the kept text.
struct KeptDate {
    bytes: Range<usize>,
    /// As the previous run left it.
    track: DateTrack,
    /// The last run in which it read as `track.served`.
    last_served: DateTime<Utc>,
    /// The readings of `track.served`.
    readings: Vec<Reading>,
    /// A mask says that it gives today's date, and nothing says how it last read.
    is_today: bool,
    /// As this run leaves it, once a served date has been matched with it.
    next: Option<DateTrack>,
}

pub struct DateFollower<'a> {
    place: &'a ItemPlace,
    kept: &'a str,
    times: RunTimes,
    dates: Vec<KeptDate>,
    /// A time of day differs, and the machine's clock might explain it.
    pub needs_machine_clock: bool,
    /// A date that used to move has stopped.
    pub has_stopped: bool,
}

impl<'a> DateFollower<'a> {
    pub fn new(
        place: &'a ItemPlace,
        kept: &'a str,
        tracks: &[&DateTrack],
        holes: &[Hole],
        times: RunTimes,
    ) -> Self {
        let last_run = times.previous.unwrap_or(times.now);
        let positions = HolePositions::in_text(if holes.is_empty() { "" } else { kept });
        let mut dates = Vec::new();
        for stamp in stamps_in(kept, place, last_run) {
            let is_masked = |hole: &Hole| {
                hole.holds == Filling::Today && positions.overlaps(hole, &stamp.bytes)
            };
            let tracked = tracks.iter().find(|track| track.at == stamp.bytes.start);
            let mut track = match tracked {
                Some(track) => (*track).clone(),
                None => DateTrack {
                    place: place.clone(),
                    at: stamp.bytes.start,
                    served: kept[stamp.bytes.clone()].to_owned(),
                    since: last_run,
                    until: None,
                    paces: Pace::ALL.into(),
                    moved: false,
                },
            };
            let last_served = *track.until.get_or_insert(last_run);
            dates.push(KeptDate {
                is_today: tracked.is_none() && holes.iter().any(is_masked),
                readings: last_readings(kept, &stamp, &track, last_served),
                bytes: stamp.bytes,
                track,
                last_served,
                next: None,
            });
        }
        Self {
            place,
            kept,
            times,
            dates,
            needs_machine_clock: false,
            has_stopped: false,
        }
    }

    /// Rewinds the text of each probe.
    pub fn rewind(&mut self, texts: &[String]) -> Vec<String> {
        let is_steady = texts.iter().all(|text| *text == texts[0]);
        let distinct = if is_steady { &texts[..1] } else { texts };
        let stamps: Vec<Vec<Stamp>> = distinct
            .iter()
            .map(|text| stamps_in(text, self.place, self.times.now))
            .collect();
        let mut rewound = Vec::new();
        for (text, own_stamps) in distinct.iter().zip(&stamps) {
            let mut result = String::new();
            let mut copied = 0;
            let mut unmatched: Vec<usize> = (0..self.dates.len()).collect();
            for stamp in own_stamps {
                let served = ServedDate {
                    text: &text[stamp.bytes.clone()],
                    stamp,
                    is_ticking: is_ticking(stamp, &stamps),
                    is_anchored: is_anchored(stamp, own_stamps, self.times.now),
                };
                if let Some(index) = self.match_date(&served, &mut unmatched) {
                    result.push_str(&text[copied..stamp.bytes.start]);
                    result.push_str(&self.kept[self.dates[index].bytes.clone()]);
                    copied = stamp.bytes.end;
                }
            }
            result.push_str(&text[copied..]);
            rewound.push(result);
        }
        rewound.resize(texts.len(), rewound[0].clone());
        rewound
    }

    /// Finds the first unmatched date of the kept text that has become this one.
    fn match_date(&mut self, served: &ServedDate, unmatched: &mut Vec<usize>) -> Option<usize> {
        for (position, &index) in unmatched.iter().enumerate() {
            let date = &mut self.dates[index];
            let is_as_kept = served.text == &self.kept[date.bytes.clone()];
            let is_as_last_served = served.text == date.track.served;
            let paces = date.paces_to(served, self.times);
            if paces.is_none() && !(is_as_kept && is_as_last_served) {
                self.has_stopped |= is_as_last_served;
                continue;
            }
            let mut next = date.track.clone();
            next.paces = paces.unwrap_or_default();
            next.until = Some(self.times.now);
            if !is_as_last_served {
                next.served = served.text.to_owned();
                next.since = self.times.now;
                next.moved = true;
            }
            if !date.next.as_ref().is_some_and(|earlier| earlier.moved) {
                date.next = Some(next);
            }
            unmatched.remove(position);
            return Some(index);
        }
        let has_time = |reading: &Reading| reading.time.is_some();
        self.needs_machine_clock |= served.stamp.readings.iter().any(has_time);
        None
    }

    /// Whether some date is masked, and whether one of them moved in this run.
    pub fn movement(&self) -> Option<DateMovement> {
        let mut movement = None;
        for date in &self.dates {
            let track = date.next.as_ref().unwrap_or(&date.track);
            if track.served != date.track.served {
                return Some(DateMovement::Moved);
            }
            if track.moved {
                movement = Some(DateMovement::Paused);
            }
        }
        movement
    }

    /// The dates that have moved, and those that give today's date and so are expected to.
    pub fn masked_bytes(&self) -> Vec<Range<usize>> {
        let mut masked = Vec::new();
        for date in &self.dates {
            let track = date.next.as_ref().unwrap_or(&date.track);
            let is_today = |reading: &Reading| {
                is_whole_date(reading) && reading.date == self.times.now.date_naive()
            };
            let may_move = track.paces.contains(&Pace::Day) && date.readings.iter().any(is_today);
            if track.moved || may_move {
                masked.push(date.bytes.clone());
            }
        }
        masked
    }

    /// What the next run needs to know. A date far from today needs no track to be seen as fixed.
    pub fn into_tracks(self) -> Vec<DateTrack> {
        let today = self.times.now.date_naive();
        let is_near = |reading: &Reading| {
            reading.spelling.unit == CalendarUnit::Day
                && (reading.date - today).num_days().abs() <= MAX_DAYS_AWAY
        };
        let mut tracks = Vec::new();
        for date in self.dates {
            let track = date.next.unwrap_or(date.track);
            if track.moved || date.readings.iter().any(is_near) {
                tracks.push(track);
            }
        }
        tracks
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum DateMovement {
    Moved,
    Paused,
}

struct ServedDate<'a> {
    text: &'a str,
    stamp: &'a Stamp,
    /// Another probe of this run gave a time a few seconds from this one.
    is_ticking: bool,
    /// False for the name of a weekday that is neither near today nor that of a date beside it.
    is_anchored: bool,
}

impl KeptDate {
    /// The paces that remain if this date has become the served one. `None` if it cannot have.
    fn paces_to(&self, served: &ServedDate, times: RunTimes) -> Option<Vec<Pace>> {
        if !served.is_anchored {
            return None;
        }
        let mut remaining: Option<Vec<Pace>> = None;
        for before in &self.readings {
            for after in &served.stamp.readings {
                if before.spelling != after.spelling {
                    continue;
                }
                if self.is_today && is_about_today(after.date, times.now) {
                    return Some(vec![Pace::Day]);
                }
                let paces = self.paces_between(before, after, times);
                if self.follows(before, after, !paces.is_empty(), served, times) {
                    remaining.get_or_insert_default().extend(paces);
                }
            }
        }
        let remaining = remaining?;
        let paces = Pace::ALL.into_iter();
        Some(paces.filter(|pace| remaining.contains(pace)).collect())
    }

    fn paces_between(&self, before: &Reading, after: &Reading, times: RunTimes) -> Vec<Pace> {
        let sighting = |run, reading: &Reading| DateSighting {
            run,
            date: reading.date,
        };
        let sightings = [
            sighting(self.track.since, before),
            sighting(self.last_served, before),
            sighting(times.now, after),
        ];
        let ends_after_midnight = times.now.hour() == 23 || self.track.since.hour() == 23;
        let is_lenient = self.track.moved || ends_after_midnight;
        let unit = after.spelling.unit;
        let paces = self.track.paces.iter().copied();
        paces
            .filter(|pace| pace::keeps_pace(*pace, unit, &sightings, is_lenient))
            .collect()
    }

    /// Adds the time of day to the judgement of the date.
    fn follows(
        &self,
        before: &Reading,
        after: &Reading,
        date_keeps_pace: bool,
        served: &ServedDate,
        times: RunTimes,
    ) -> bool {
        let (Some(time_before), Some(time_after)) = (before.time, after.time) else {
            return date_keeps_pace && before.time == after.time;
        };
        let is_time_alone = after.spelling.unit == CalendarUnit::TimeOfDay;
        let is_handwritten = pace::is_round(time_before) && pace::is_round(time_after);
        let shows_clock = times
            .machine
            .is_some_and(|clock| pace::shows_clock(after, clock));
        let is_running = served.is_ticking || (shows_clock && !is_handwritten);
        if is_running {
            return is_time_alone
                || date_keeps_pace
                || (after.date - before.date).num_days().abs() <= 1;
        }

        let elapsed = times.now - self.last_served;
        let moved_with_clock = pace::moved_with_clock(time_before, time_after, elapsed);
        if is_time_alone {
            // Runs at the same time of day say nothing about a time that was edited a little.
            let clock_has_moved = !pace::moved_with_clock(time_before, time_before, elapsed);
            return moved_with_clock && (clock_has_moved || self.track.moved);
        }
        let is_another_day = before.date != after.date;
        date_keeps_pace
            && (time_before == time_after
                || moved_with_clock
                || (is_another_day && !is_handwritten))
    }
}

fn stamps_in(text: &str, place: &ItemPlace, run: DateTime<Utc>) -> Vec<Stamp> {
    let mut stamps = find_stamps(text, &place.path, run.date_naive());
    stamps.truncate(MAX_STAMPS);
    stamps
}

/// Reads a track's last value where it stood, since a small number needs the word before it.
fn last_readings(
    kept: &str,
    stamp: &Stamp,
    track: &DateTrack,
    last_served: DateTime<Utc>,
) -> Vec<Reading> {
    if kept[stamp.bytes.clone()] == track.served {
        return stamp.readings.clone();
    }
    let text = format!("{}{}", &kept[..stamp.bytes.start], track.served);
    let stamps = find_stamps(&text, &track.place.path, last_served.date_naive());
    let last = stamps.into_iter().next_back();
    last.map(|stamp| stamp.readings).unwrap_or_default()
}

fn is_whole_date(reading: &Reading) -> bool {
    let unit = reading.spelling.unit;
    matches!(unit, CalendarUnit::Day | CalendarUnit::UnixTime) && !reading.is_weekday()
}

fn is_about_today(date: NaiveDate, now: DateTime<Utc>) -> bool {
    (date - now.date_naive()).num_days().abs() <= 1
}

fn is_anchored(stamp: &Stamp, neighbours: &[Stamp], now: DateTime<Utc>) -> bool {
    let Some(weekday) = stamp.readings.iter().find(|reading| reading.is_weekday()) else {
        return true;
    };
    let mut dates = neighbours.iter().flat_map(|stamp| &stamp.readings);
    is_about_today(weekday.date, now)
        || dates.any(|date| is_whole_date(date) && date.date.weekday() == weekday.date.weekday())
}

fn is_ticking(stamp: &Stamp, probes: &[Vec<Stamp>]) -> bool {
    let instant = |stamp: &Stamp| {
        let reading = stamp.readings.first()?;
        Some(reading.date.and_time(reading.time?))
    };
    let Some(own) = instant(stamp) else {
        return false;
    };
    probes.iter().any(|stamps| {
        let mut gaps = stamps.iter().filter_map(instant).map(|at| (at - own).abs());
        let lacks_own = gaps.clone().all(|gap| !gap.is_zero());
        lacks_own && gaps.any(|gap| gap < TimeDelta::minutes(5))
    })
}
