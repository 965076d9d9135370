//! Walks today's answers for one item beside its recorded definition, one place at a time.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::words::{self, Filling, Hole, Today};
use super::{Mask, PROBES_TO_UNMASK, Settled, Varies};
use crate::json::{canonical, pointer};
use crate::surface::normal::same_value;
use crate::surface::{Item, Kind};

const MAX_CHOICES: usize = 16;

/// `None` is a place that an answer does not have.
type Place<'v> = Option<&'v Value>;

pub(super) struct MaskWalk<'a> {
    kind: Kind,
    name: &'a str,
    carried: BTreeMap<&'a str, &'a Varies>,
    today: Today,
    has_history: bool,
    probes: usize,
    masks: Vec<Mask>,
    doubtful: bool,
    stable_difference: bool,
}

impl<'a> MaskWalk<'a> {
    pub fn new(
        kind: Kind,
        name: &'a str,
        masks: &[&'a Mask],
        today: Today,
        has_history: bool,
        probes: usize,
    ) -> Self {
        let carried = masks
            .iter()
            .map(|mask| (mask.path.as_str(), &mask.varies))
            .collect();
        let (masks, doubtful, stable_difference) = (Vec::new(), false, false);
        Self {
            kind,
            name,
            carried,
            today,
            has_history,
            probes,
            masks,
            doubtful,
            stable_difference,
        }
    }

    pub fn settle_items(
        mut self,
        served: &[&[Item]],
        before: &[Item],
        settled: &mut Settled,
    ) -> Vec<Item> {
        // Namesakes have no identity of their own, so they are walked as one array.
        let as_array = served.iter().chain([&before]).any(|items| items.len() > 1);
        let value = |items: &[Item]| match as_array {
            true => Some(items.iter().map(Item::definition).collect()),
            false => items.first().map(Item::definition),
        };
        let values: Vec<Option<Value>> = served.iter().map(|items| value(items)).collect();
        let places: Vec<Place> = values.iter().map(Option::as_ref).collect();
        let mut items: Vec<Item> = match self.settle("", &places, value(before).as_ref()) {
            Some(Value::Array(definitions)) if as_array => definitions,
            one => one.into_iter().collect(),
        }
        .iter()
        .map(|definition| Item::new(self.kind, definition))
        .collect();
        items.sort_by_key(Item::identity);

        if items != before && !self.stable_difference {
            settled.unstable.insert((self.kind, self.name.to_owned()));
        }
        settled.doubtful |= self.doubtful;
        settled.masks.append(&mut self.masks);
        items
    }

    fn mask(&mut self, path: &str, varies: Varies) {
        self.masks.push(Mask {
            kind: self.kind,
            name: self.name.to_owned(),
            path: path.to_owned(),
            varies,
        });
    }

    fn settle(&mut self, path: &str, served: &[Place], recorded: Place) -> Option<Value> {
        let varies = served.iter().any(|one| !same(*one, served[0]));
        let carried = self.carried.get(path).copied();
        if !varies && let Some(mask @ (Varies::Order | Varies::Choice { .. })) = carried {
            let unchanged = same(served[0], recorded);
            if unchanged || (self.probes < PROBES_TO_UNMASK && allows(mask, served[0], recorded)) {
                self.doubtful |= !unchanged;
                self.mask(path, mask.clone());
                return recorded.cloned();
            }
        }
        if varies && served.iter().all(|one| is_reordering(*one, served[0])) {
            self.mask(path, Varies::Order);
            let explained = is_reordering(recorded, served[0]);
            self.stable_difference |= !explained;
            return if explained { recorded } else { served[0] }.cloned();
        }
        let is_choice = varies && matches!(carried, Some(Varies::Choice { .. }));
        if !is_choice
            && let Some(settled) = (self.settle_object(path, served, recorded))
                .or_else(|| self.settle_array(path, served, recorded))
                .or_else(|| self.settle_words(path, served, recorded))
        {
            return Some(settled);
        }
        if varies {
            return self.settle_choice(path, served, recorded);
        }
        self.stable_difference |= !same(served[0], recorded);
        served[0].cloned()
    }

    fn settle_object(&mut self, path: &str, served: &[Place], recorded: Place) -> Option<Value> {
        let objects = served
            .iter()
            .map(|one| (*one)?.as_object())
            .collect::<Option<Vec<_>>>()?;
        let before = recorded.and_then(Value::as_object);
        self.stable_difference |= before.is_none();
        let keys: BTreeSet<&String> = objects
            .iter()
            .copied()
            .chain(before)
            .flat_map(|object| object.keys())
            .collect();
        let members = keys.into_iter().filter_map(|key| {
            let places: Vec<Place> = objects.iter().map(|object| object.get(key)).collect();
            Some((
                key.clone(),
                self.settle(
                    &pointer(path, key),
                    &places,
                    before.and_then(|b| b.get(key)),
                )?,
            ))
        });
        Some(Value::Object(members.collect()))
    }

    fn settle_array(&mut self, path: &str, served: &[Place], recorded: Place) -> Option<Value> {
        let arrays = served
            .iter()
            .map(|one| (*one)?.as_array())
            .collect::<Option<Vec<_>>>()?;
        let length = arrays[0].len();
        if arrays.iter().any(|array| array.len() != length) {
            return None;
        }
        let before = recorded.and_then(Value::as_array);
        self.stable_difference |= before.is_none_or(|before| before.len() != length);
        let items = (0..length).filter_map(|index| {
            let places: Vec<Place> = arrays.iter().map(|array| array.get(index)).collect();
            self.settle(
                &pointer(path, index),
                &places,
                before.and_then(|before| before.get(index)),
            )
        });
        Some(items.collect())
    }

    fn settle_words(&mut self, path: &str, served: &[Place], recorded: Place) -> Option<Value> {
        let first = served[0]?;
        let text_of = |place: Place| match (place?, first) {
            (Value::String(text), Value::String(_)) => Some(text.clone()),
            // The sign of a random number varies with it.
            (Value::Number(number), Value::Number(_)) => {
                Some(number.to_string().trim_start_matches('-').to_owned())
            }
            _ => None,
        };
        let texts = served
            .iter()
            .map(|one| text_of(*one))
            .collect::<Option<Vec<_>>>()?;
        let splits: Vec<Vec<&str>> = texts.iter().map(|text| words::split(text)).collect();
        let length = splits[0].len();
        if splits.iter().any(|split| split.len() != length) {
            return None;
        }
        let column = |at: usize| splits.iter().map(|split| split[at]).collect::<Vec<_>>();
        let mut holes = BTreeMap::new();
        for at in 0..length {
            let word = splits[0][at];
            if word.len() >= 8 && self.today.is_echoed_by(word) {
                holes.insert(
                    at,
                    Hole {
                        at,
                        holds: Filling::Today,
                        longest: word.len(),
                    },
                );
            } else if splits.iter().any(|split| split[at] != word) {
                holes.insert(at, Hole::learn(at, &column(at))?);
            }
        }

        let carried: BTreeMap<usize, &Hole> = match self.carried.get(path) {
            Some(Varies::Words { holes }) => holes.iter().map(|hole| (hole.at, hole)).collect(),
            _ => BTreeMap::new(),
        };
        let before = text_of(recorded);
        let before = before
            .as_deref()
            .map(words::split)
            .filter(|before| before.len() == length);
        let explained = before.is_some_and(|before| {
            (0..length)
                .filter(|&at| before[at] != splits[0][at])
                .all(|at| {
                    // A date that has just become today's is an edit; only one that was already an echo is masked.
                    let learned = holes.get(&at).filter(|hole| hole.holds != Filling::Today);
                    let mut candidates = carried.get(&at).copied().into_iter().chain(learned);
                    candidates.any(|hole| hole.explains(before[at], &column(at), self.today))
                })
        });
        if explained {
            for (at, hole) in carried
                .into_iter()
                .filter(|(_, hole)| hole.holds == Filling::Digits)
            {
                let longest = holes
                    .get(&at)
                    .map_or(hole.longest, |learned| learned.longest.max(hole.longest));
                holes.entry(at).or_insert_with(|| hole.clone()).longest = longest;
            }
        }
        if holes.is_empty() {
            return None;
        }
        self.mask(
            path,
            Varies::Words {
                holes: holes.into_values().collect(),
            },
        );
        self.stable_difference |= !explained;
        if explained {
            recorded.cloned()
        } else {
            Some(first.clone())
        }
    }

    /// No shape explains the variation, so only values that have been seen before are masked.
    fn settle_choice(&mut self, path: &str, served: &[Place], recorded: Place) -> Option<Value> {
        let (mut values, absent) = match self.carried.get(path) {
            Some(Varies::Choice { values, absent }) => (values.clone(), *absent),
            _ => (Vec::new(), false),
        };
        let mut unseen = None;
        for (value, is_served) in recorded
            .iter()
            .map(|v| (v, false))
            .chain(served.iter().flatten().map(|v| (v, true)))
        {
            // One unseen value is shown a day; the others stay unseen until they are.
            if !values.iter().any(|known| same_value(known, value))
                && (unseen.is_none() || !self.has_history)
            {
                values.push((*value).clone());
                unseen = unseen.or(is_served.then_some(*value));
            }
        }
        values.drain(..values.len().saturating_sub(MAX_CHOICES));
        self.mask(
            path,
            Varies::Choice {
                values,
                absent: absent || served.contains(&None),
            },
        );
        unseen.or(recorded).cloned()
    }
}

fn same(a: Place, b: Place) -> bool {
    a.zip(b)
        .map_or(a.is_none() && b.is_none(), |(a, b)| same_value(a, b))
}

fn allows(mask: &Varies, served: Place, recorded: Place) -> bool {
    match mask {
        Varies::Choice { values, absent } => {
            served.map_or(*absent, |one| values.iter().any(|v| same_value(v, one)))
        }
        _ => is_reordering(served, recorded),
    }
}

fn is_reordering(a: Place, b: Place) -> bool {
    let pieces = |place: Place| {
        let mut pieces: Vec<String> = match place? {
            Value::Array(items) => items.iter().map(canonical).collect(),
            Value::String(text) => words::split(text).into_iter().map(str::to_owned).collect(),
            _ => return None,
        };
        pieces.sort();
        Some((place?.is_array(), pieces))
    };
    pieces(a).is_some_and(|sorted| Some(sorted) == pieces(b))
}
