//! Masks what varies between starts, so that two sides differ only where their servers do.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use crate::assess::ToolOwners;
use crate::capture::ProbeResult;
use crate::drift::{Change, Severity, compare};
use crate::surface::mask::{ItemPlace, KeptAnswer, Mask, Samples, Settled, Varies, settle_against};
use crate::surface::{Item, Kind, Surface};

/// All that is known of what one side serves.
#[derive(Clone)]
pub struct SideAnswers {
    pub samples: Samples,
    /// The masks that were stored with it. `None` for a side that was probed just now.
    stored_masks: Option<Vec<Mask>>,
    at: DateTime<Utc>,
    machine_clock: Option<DateTime<Utc>>,
}

impl SideAnswers {
    /// `None` unless the server answered.
    pub fn of_probe(result: &ProbeResult, now: DateTime<Utc>) -> Option<Self> {
        result.surface()?;
        Some(Self {
            samples: result.samples.clone(),
            stored_masks: None,
            at: now,
            machine_clock: result.clock,
        })
    }

    pub fn stored(surface: Surface, masks: Vec<Mask>, at: DateTime<Utc>) -> Self {
        Self {
            samples: Samples::of(surface),
            stored_masks: Some(masks),
            at,
            machine_clock: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.stored_masks.is_none()
    }

    fn settle_alone(&self) -> Settled {
        let Some(masks) = &self.stored_masks else {
            return settle_against(&self.samples, None, self.at, self.machine_clock);
        };
        Settled {
            surface: self.samples.surfaces.first().cloned().unwrap_or_default(),
            masks: masks.clone(),
            ..Settled::default()
        }
    }
}

/// Two surfaces that have the same value at each place that varies.
pub struct SettledSides {
    pub before: Surface,
    pub after: Surface,
    pub varying: BTreeSet<ItemPlace>,
    /// How many probes of the later side, or of the only live one, it takes to be sure of that.
    pub probes_wanted: usize,
    /// Some starts of the later side serve wording that no start of the earlier one did.
    pub has_occasional_wording: bool,
}

impl SettledSides {
    pub fn new(before: &SideAnswers, after: &SideAnswers) -> Self {
        // Only a side with several answers can be tested against the other's value.
        let is_reversed = before.is_live() && !after.is_live();
        let (kept_side, tested_side) = if is_reversed {
            (after, before)
        } else {
            (before, after)
        };
        let mut kept = kept_side.settle_alone();
        if !kept_side.is_live() {
            borrow_word_masks(&mut kept.masks, tested_side.settle_alone().masks);
        }
        let kept_answer = KeptAnswer {
            surface: &kept.surface,
            masks: &kept.masks,
            dates: &kept.dates,
            at: kept_side.is_live().then_some(kept_side.at),
        };
        let mut tested = settle_against(
            &tested_side.samples,
            Some(kept_answer),
            tested_side.at,
            tested_side.machine_clock,
        );

        // Where the earlier side has a choice too, a few probes cannot list all of its wordings.
        tested.unseen.retain(|(kind, name), _| {
            let is_choice_here = |mask: &Mask| {
                let is_here = mask.place.kind == *kind && mask.place.name == *name;
                is_here && matches!(mask.varies, Varies::Choice { .. })
            };
            !is_reversed && !kept.masks.iter().any(is_choice_here)
        });
        let has_occasional_wording = !tested.unseen.is_empty();
        let varying = tested.masks.iter().map(|mask| mask.place.clone()).collect();
        let (before, after) = if is_reversed {
            (tested.surface, kept.surface)
        } else {
            (kept.surface, with_occasional_wording(&tested))
        };
        Self {
            before,
            after,
            varying,
            probes_wanted: tested.probes_wanted,
            has_occasional_wording,
        }
    }
}

/// A stored answer may come without its masks. A random word or a date of the other side shows
/// where it had one.
fn borrow_word_masks(masks: &mut Vec<Mask>, others: Vec<Mask>) {
    for other in others {
        let is_known = masks.iter().any(|mask| mask.place == other.place);
        if !is_known && matches!(other.varies, Varies::Words { .. }) {
            masks.push(other);
        }
    }
}

/// New wording is a change even if only some starts serve it. The most severe one is taken.
fn with_occasional_wording(settled: &Settled) -> Surface {
    let mut surface = settled.surface.clone();
    for ((kind, name), served) in &settled.unseen {
        let kept = settled.surface.named(*kind, name);
        let others = served.iter().filter(|item| !kept.contains(item));
        let Some(worst) = others.max_by_key(|item| severity_of_serving(*kind, kept, item)) else {
            continue;
        };
        let mut items = surface.items(*kind).to_vec();
        items.retain(|item| kept.first() != Some(item));
        items.push(worst.clone());
        surface.set(*kind, items);
    }
    surface
}

fn severity_of_serving(kind: Kind, kept: &[Item], served: &Item) -> Option<Severity> {
    let [mut before, mut after] = [Surface::default(), Surface::default()];
    before.set(kind, kept.iter().take(1).cloned().collect());
    after.set(kind, vec![served.clone()]);
    let changes = compare(&before, &after, "", &ToolOwners::new([]));
    changes.iter().map(Change::severity).max()
}
