//! What the walk over one item knows from the previous run, and what it notes for its caller.

use std::collections::BTreeMap;

use serde_json::Value;

use super::calendar::RunTimes;
use super::stored::{DateTrack, Filling, Hole, ItemPlace, Mask, Varies};
use crate::surface::Kind;

/// A difference, or the end of a variation, is believed when this many probes agree. A list of two
/// in random order passes for fixed once in 65,536 days.
pub const PROBES_TO_BE_SURE: usize = 16;
/// This many probes tell a random word from a choice between two.
pub const PROBES_TO_LEARN: usize = 4;

/// What the previous run left for one item, by path.
#[derive(Default)]
pub struct CarriedMasks<'a> {
    pub masks: BTreeMap<&'a str, Vec<&'a Mask>>,
    pub tracks: BTreeMap<&'a str, Vec<&'a DateTrack>>,
}

impl<'a> CarriedMasks<'a> {
    fn at(&self, path: &str) -> impl Iterator<Item = &'a Mask> {
        self.masks.get(path).into_iter().flatten().copied()
    }

    /// The mask on whether the place is there at all.
    pub fn presence(&self, path: &str) -> Option<&'a Mask> {
        self.at(path)
            .find(|mask| matches!(mask.varies, Varies::Choice { absent: true, .. }))
    }

    /// The mask on a value that differs from one probe to the next. A date does not.
    pub fn value(&self, path: &str) -> Option<&'a Mask> {
        self.at(path).find(|mask| match &mask.varies {
            Varies::Words { holes } => holes.iter().any(|hole| hole.holds != Filling::Today),
            Varies::Order => true,
            Varies::Choice { absent, .. } => !absent,
        })
    }

    pub fn holes(&self, path: &str) -> &'a [Hole] {
        for mask in self.at(path) {
            if let Varies::Words { holes } = &mask.varies {
                return holes;
            }
        }
        &[]
    }

    /// The values that the place is known to take.
    pub fn values(&self, path: &str) -> &'a [Value] {
        for mask in self.at(path) {
            if let Varies::Choice { values, .. } = &mask.varies
                && !values.is_empty()
            {
                return values;
            }
        }
        &[]
    }

    pub fn tracks(&self, path: &str) -> &[&'a DateTrack] {
        self.tracks.get(path).map_or(&[], Vec::as_slice)
    }
}

impl Mask {
    /// Whether this many more agreeing probes show that the variation is over.
    pub(super) fn ends_after(&self, probes: usize) -> bool {
        self.agreed.saturating_add(probes) >= PROBES_TO_BE_SURE
    }
}

/// A place that takes a few values in turn, so that it may yet settle on one of them.
#[derive(Debug, Clone)]
pub struct Rollout {
    pub place: ItemPlace,
    /// It has a value in this run that it had not had before.
    pub has_new_value: bool,
}

pub struct WalkNotes<'a> {
    pub kind: Kind,
    pub carried: &'a CarriedMasks<'a>,
    pub times: RunTimes,
    /// The place has nothing recorded, so the first probe stands in for the record.
    pub is_fresh: bool,

    pub masks: Vec<Mask>,
    pub tracks: Vec<DateTrack>,
    pub rollouts: Vec<Rollout>,
    /// The paths that take a new value.
    pub edited: Vec<String>,
    /// The paths whose mask ends on a value that it had allowed.
    pub ended: Vec<String>,
    /// A place that varies holds wording that has not been seen before.
    pub has_unseen_text: bool,
    pub probes_wanted: usize,
    pub needs_machine_clock: bool,
}

impl<'a> WalkNotes<'a> {
    pub fn new(kind: Kind, carried: &'a CarriedMasks<'a>, times: RunTimes) -> Self {
        Self {
            kind,
            carried,
            times,
            is_fresh: false,
            masks: Vec::new(),
            tracks: Vec::new(),
            rollouts: Vec::new(),
            edited: Vec::new(),
            ended: Vec::new(),
            has_unseen_text: false,
            probes_wanted: 1,
            needs_machine_clock: false,
        }
    }

    /// The item's name is filled in after the walk, since the name itself may vary.
    pub fn place(&self, path: &str) -> ItemPlace {
        ItemPlace {
            kind: self.kind,
            name: String::new(),
            path: path.to_owned(),
        }
    }

    pub fn want_probes(&mut self, probes: usize) {
        self.probes_wanted = self.probes_wanted.max(probes);
    }

    pub fn mask(&mut self, path: &str, varies: Varies) {
        self.masks.push(Mask {
            place: self.place(path),
            varies,
            agreed: 0,
        });
    }

    pub fn note_rollout(&mut self, path: &str, has_new_value: bool) {
        self.rollouts.push(Rollout {
            place: self.place(path),
            has_new_value,
        });
    }

    /// Keeps a mask that has not been seen to vary in this run, while too few probes agree to end it.
    pub fn prolong(&mut self, mask: &Mask, probes: usize) {
        let mut mask = mask.clone();
        // One probe alone agrees with nothing.
        if probes > 1 {
            mask.agreed += probes;
        }
        if !matches!(mask.varies, Varies::Words { .. }) {
            self.note_rollout(&mask.place.path, false);
        }
        self.masks.push(mask);
        self.want_probes(PROBES_TO_BE_SURE);
    }

    /// Keeps what is known of the inside of a place that no probe of this run has.
    pub fn carry_inside(&mut self, outer: &str) {
        for mask in self.carried.masks.values().flatten() {
            let is_own_presence = Some(*mask) == self.carried.presence(outer);
            if is_inside(&mask.place.path, outer) && !is_own_presence {
                self.masks.push((*mask).clone());
            }
        }
        for track in self.carried.tracks.values().flatten() {
            if is_inside(&track.place.path, outer) {
                self.tracks.push((*track).clone());
            }
        }
    }

    pub fn note_edit(&mut self, path: &str) {
        if !self.is_fresh {
            self.edited.push(path.to_owned());
        }
    }

    /// Whether all that is new in the item is a variation that has settled.
    pub fn has_only_settled(&self) -> bool {
        let has_ended = |path: &String| self.ended.iter().any(|outer| is_inside(path, outer));
        !self.edited.is_empty() && self.edited.iter().all(has_ended)
    }
}

fn is_inside(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
