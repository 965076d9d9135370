//! Places in a definition that vary from one start to the next, or that only echo today's date.
//!
//! [`settle`] takes today's answers and puts the recorded value back at each such place, so that an
//! unstable server has the same surface every day, and whatever else it changes still shows.

mod place;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Item, Kind, Surface};
use place::MaskWalk;
use words::{Hole, Today};

/// A place that has varied is believed stable again when this many probes agree.
pub const PROBES_TO_UNMASK: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    pub kind: Kind,
    pub name: String,
    pub path: String,
    #[serde(flatten)]
    pub varies: Varies,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "varies", rename_all = "lowercase")]
pub enum Varies {
    /// Single words of a text, or a number.
    Words { holes: Vec<Hole> },
    /// The order of an array's items or of a text's words.
    Order,
    /// The whole value, among these, or its presence.
    Choice { values: Vec<Value>, absent: bool },
}

/// The distinct answers of one run, and how many probes gave them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Samples {
    pub surfaces: Vec<Surface>,
    pub probes: usize,
}

impl Samples {
    pub fn add(&mut self, surface: Surface) {
        self.probes += 1;
        if !self.surfaces.contains(&surface) {
            self.surfaces.push(surface);
        }
    }
}

#[derive(Default)]
pub struct Settled {
    pub surface: Surface,
    pub masks: Vec<Mask>,
    /// Items whose only news is unseen text at a place that varies: shown, but not the server's drift.
    pub unstable: BTreeSet<(Kind, String)>,
    /// A place that has varied now differs, and more probes would tell whether it still varies.
    pub doubtful: bool,
}

/// `recorded` is the server's previous answer, with the masks that were carried to it.
pub fn settle(
    samples: &Samples,
    recorded: Option<(&Surface, &[Mask])>,
    now: DateTime<Utc>,
) -> Settled {
    let mut settled = Settled::default();
    let today = Today::at(now);
    let traces = today.traces();
    let mut carried = BTreeMap::<(Kind, &str), Vec<&Mask>>::new();
    for mask in recorded.map_or(&[][..], |(_, masks)| masks) {
        carried
            .entry((mask.kind, &mask.name))
            .or_default()
            .push(mask);
    }
    for kind in Kind::ALL {
        let answers: Vec<&Surface> = samples
            .surfaces
            .iter()
            .filter(|surface| surface.covers(kind))
            .collect();
        if answers.is_empty() {
            settled.masks.extend(
                carried
                    .values()
                    .flatten()
                    .filter(|m| m.kind == kind)
                    .map(|&m| m.clone()),
            );
            continue;
        }
        let reference = recorded
            .map(|(surface, _)| surface)
            .filter(|surface| surface.covers(kind));
        let mut names: BTreeSet<&str> = answers
            .iter()
            .flat_map(|answer| answer.items(kind))
            .map(Item::name)
            .collect();
        names.extend(carried.keys().filter(|key| key.0 == kind).map(|key| key.1));

        let mut items = Vec::new();
        for name in names {
            let served: Vec<&[Item]> = answers
                .iter()
                .map(|answer| answer.named(kind, name))
                .collect();
            let before = reference.map_or(&[][..], |surface| surface.named(kind, name));
            let masks = carried.get(&(kind, name)).map_or(&[][..], Vec::as_slice);
            let is_plain = masks.is_empty()
                && served.iter().all(|one| *one == served[0])
                && !served[0]
                    .iter()
                    .any(|item| traces.iter().any(|trace| item.mentions(trace)));
            let group = if is_plain {
                served[0].to_vec()
            } else {
                let walk = MaskWalk::new(
                    kind,
                    name,
                    masks,
                    today,
                    reference.is_some(),
                    samples.probes,
                );
                walk.settle_items(&served, before, &mut settled)
            };
            // An equal item keeps the spelling in which it was first served.
            items.extend(if group == before {
                before.to_vec()
            } else {
                group
            });
        }
        settled.surface.set(kind, items);
    }
    settled
}

#[cfg(test)]
mod tests;
