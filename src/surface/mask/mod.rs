//! Places in a definition that vary from one start to the next, or that move with the calendar.
//!
//! [`settle_against`] takes today's probes and the recorded surface. A place *keeps* its recorded
//! value while it is seen to vary, so such a server has the same surface every day, and whatever
//! else it changes still shows. docs/variation.md gives the rules.
//!
//! - `lineup` decides which items are the same item, and `walk` goes down each one's definition.
//! - `leaf` judges one text or number, and `notes` collects what the walk finds.
//! - `template` finds the random words in a text.
//! - `calendar` follows a text's dates. `stamp` reads them, and `pace` compares them with the clock.
//! - `stored` is what a run leaves for the next, and `served` keeps the values that were masked.

mod calendar;
mod leaf;
mod lineup;
mod notes;
mod pace;
mod served;
mod stamp;
mod stored;
mod template;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use notes::{PROBES_TO_BE_SURE, Rollout};
pub use served::ServedAnswer;
pub use stored::{DateTrack, ItemPlace, Mask, Varies};

use super::{Item, Kind, Surface};
use calendar::{DateHints, RunTimes};
use lineup::{ItemLineup, line_up};
use notes::{CarriedMasks, WalkNotes};
use walk::settle_place;

/// The answers of one run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Samples {
    /// The first answer, and every later one that differs from it.
    pub surfaces: Vec<Surface>,
    pub probes: usize,
}

impl Samples {
    pub fn of(surface: Surface) -> Self {
        Self {
            surfaces: vec![surface],
            probes: 1,
        }
    }

    pub fn add(&mut self, surface: Surface) {
        self.probes += 1;
        if self.surfaces.first() != Some(&surface) {
            self.surfaces.push(surface);
        }
    }

    /// Adds the answers of further probes of the same server.
    pub fn merge(&mut self, more: &Samples) {
        for surface in more.by_probe() {
            self.add(surface.clone());
        }
    }

    /// The answer of each probe, starting with the first.
    fn by_probe(&self) -> Vec<&Surface> {
        let mut answers: Vec<&Surface> = self.surfaces.iter().collect();
        if let Some(first) = self.surfaces.first() {
            let probes = self.probes.min(PROBES_TO_BE_SURE);
            answers.extend(repeat_n(first, probes.saturating_sub(answers.len())));
        }
        answers
    }
}

/// A server's previous answer, with what that run knew of its variation.
#[derive(Clone, Copy)]
pub struct KeptAnswer<'a> {
    pub surface: &'a Surface,
    pub masks: &'a [Mask],
    pub dates: &'a [DateTrack],
    pub at: Option<DateTime<Utc>>,
}

pub type KindAndName = (Kind, String);

#[derive(Default)]
pub struct Settled {
    /// Today's surface, with the recorded value at each masked place.
    pub surface: Surface,
    pub masks: Vec<Mask>,
    pub dates: Vec<DateTrack>,
    pub rollouts: Vec<Rollout>,
    /// Items, by their recorded name, whose only news is that these paths have stopped varying.
    pub ended: BTreeMap<KindAndName, Vec<String>>,
    /// Served items that hold wording not seen before at a masked place, by their kept name.
    pub unseen: BTreeMap<KindAndName, Vec<Item>>,
    /// The kinds in which some item's name differs from one probe to the next.
    pub varying_names: BTreeSet<Kind>,
    /// How many probes it takes to be sure of what varies.
    pub probes_wanted: usize,
    pub needs_machine_clock: bool,
}

/// Like [`settle_against`], where only the masks of the recorded surface are known.
pub fn settle(
    samples: &Samples,
    recorded: Option<(&Surface, &[Mask])>,
    now: DateTime<Utc>,
) -> Settled {
    let kept = recorded.map(|(surface, masks)| KeptAnswer {
        surface,
        masks,
        dates: &[],
        at: None,
    });
    settle_against(samples, kept, now, None)
}

/// `machine_clock` is the time at which the probes really ran. `now` is the run's time.
pub fn settle_against(
    samples: &Samples,
    kept: Option<KeptAnswer>,
    now: DateTime<Utc>,
    machine_clock: Option<DateTime<Utc>>,
) -> Settled {
    let times = RunTimes {
        now,
        previous: kept.and_then(|kept| kept.at),
        machine: machine_clock,
    };
    let mut settled = Settled::default();
    for kind in Kind::ALL {
        let mut probes = samples.by_probe();
        probes.retain(|surface| surface.covers(kind));
        if !probes.is_empty() {
            let kept = kept.filter(|kept| kept.surface.covers(kind));
            settled.settle_part(kind, &probes, kept, times);
        } else if let Some(kept) = kept {
            // A part that could not be listed is judged the next time that it can.
            let masks = kept.masks.iter().filter(|mask| mask.place.kind == kind);
            settled.masks.extend(masks.cloned());
            for date in kept.dates.iter().filter(|date| date.place.kind == kind) {
                settled.dates.push(DateTrack {
                    until: date.until.or(kept.at),
                    ..date.clone()
                });
            }
        }
    }
    settled
}

impl Settled {
    fn settle_part(
        &mut self,
        kind: Kind,
        probes: &[&Surface],
        kept: Option<KeptAnswer>,
        times: RunTimes,
    ) {
        let carried = kept.map_or_else(BTreeMap::new, |kept| carried_by_name(kind, kept));
        let nothing_carried = CarriedMasks::default();
        let masked_names: Vec<&str> = carried.keys().copied().collect();
        let hints = DateHints::at(times.now);

        let mut items = Vec::new();
        for lineup in line_up(kind, probes, kept.map(|kept| kept.surface), &masked_names) {
            let first = lineup.served[0];
            let is_steady = lineup.served.iter().all(|other| *other == first);
            let is_old_or_absent = first == lineup.recorded || first.is_empty();
            let has_no_news = is_steady && (is_old_or_absent || lineup.recorded.is_empty());
            let carried = carried.get(lineup.name);
            if has_no_news && carried.is_none() && !first.iter().any(|item| hints.occur_in(item)) {
                // An equal item keeps the spelling in which it was first served.
                let is_old = first == lineup.recorded;
                items.extend_from_slice(if is_old { lineup.recorded } else { first });
                continue;
            }
            let mut notes = WalkNotes::new(kind, carried.unwrap_or(&nothing_carried), times);
            notes.is_fresh = kept.is_none();
            let walked = walk_item(&mut notes, &lineup);
            self.take_notes(notes, &lineup, &walked);
            items.extend(walked);
        }
        self.surface.set(kind, items);
    }

    fn take_notes(&mut self, mut notes: WalkNotes, lineup: &ItemLineup, items: &[Item]) {
        let kind = notes.kind;
        let name = items.first().map_or(lineup.name, Item::name);
        if notes.has_only_settled() {
            self.ended
                .insert((kind, lineup.name.to_owned()), notes.ended);
        }
        if notes.has_unseen_text {
            let served = lineup.served.iter().copied().flatten();
            self.unseen
                .insert((kind, name.to_owned()), served.cloned().collect());
        }
        if lineup.has_varying_name() && name == lineup.name {
            self.varying_names.insert(kind);
        }
        self.probes_wanted = self.probes_wanted.max(notes.probes_wanted);
        self.needs_machine_clock |= notes.needs_machine_clock;

        let places = (notes.masks.iter_mut().map(|mask| &mut mask.place))
            .chain(notes.tracks.iter_mut().map(|track| &mut track.place))
            .chain(notes.rollouts.iter_mut().map(|rollout| &mut rollout.place));
        for place in places {
            place.name = name.to_owned();
        }
        self.masks.append(&mut notes.masks);
        self.dates.append(&mut notes.tracks);
        self.rollouts.append(&mut notes.rollouts);
    }
}

fn carried_by_name(kind: Kind, kept: KeptAnswer<'_>) -> BTreeMap<&str, CarriedMasks<'_>> {
    let mut by_name = BTreeMap::<&str, CarriedMasks>::new();
    for mask in kept.masks.iter().filter(|mask| mask.place.kind == kind) {
        let carried = by_name.entry(&mask.place.name).or_default();
        carried
            .masks
            .entry(&mask.place.path)
            .or_default()
            .push(mask);
    }
    for date in kept.dates.iter().filter(|date| date.place.kind == kind) {
        let carried = by_name.entry(&date.place.name).or_default();
        carried
            .tracks
            .entry(&date.place.path)
            .or_default()
            .push(date);
    }
    by_name
}

fn walk_item(notes: &mut WalkNotes, lineup: &ItemLineup) -> Vec<Item> {
    // Namesakes have no identity of their own, so they are walked as one array.
    let mut all_lists = lineup.served.iter().chain([&lineup.recorded]);
    let has_namesakes = all_lists.any(|items| items.len() > 1);
    let value_of = |items: &[Item]| -> Option<Value> {
        if has_namesakes && !items.is_empty() {
            Some(items.iter().map(Item::definition).collect())
        } else {
            items.first().map(Item::definition)
        }
    };
    let values: Vec<Option<Value>> = lineup.served.iter().map(|items| value_of(items)).collect();
    let served: Vec<Option<&Value>> = values.iter().map(Option::as_ref).collect();
    let recorded = if notes.is_fresh {
        values[0].clone()
    } else {
        value_of(lineup.recorded)
    };

    let definitions = match settle_place(notes, "", &served, recorded.as_ref()) {
        Some(Value::Array(definitions)) if has_namesakes => definitions,
        definition => definition.into_iter().collect(),
    };
    let mut items: Vec<Item> = definitions
        .iter()
        .map(|definition| Item::new(notes.kind, definition))
        .collect();
    items.sort_by_key(Item::identity);
    if items == lineup.recorded {
        return lineup.recorded.to_vec();
    }
    items
}

#[cfg(test)]
mod tests;
