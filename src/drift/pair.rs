//! Decides which old item became which new one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use serde_json::json;

use crate::assess::effect::effect_of_name;
use crate::assess::spaced;
use crate::surface::{Digest, Item};

/// Two lists, from which pairs are taken by ever looser keys.
pub struct Matcher<T> {
    pub old: Vec<T>,
    pub new: Vec<T>,
}

impl<T> Matcher<T> {
    /// Takes the pairs that share a key, first with first. An entry without a key stays.
    pub fn take<K: Hash + Eq>(&mut self, key: impl Fn(&T) -> Option<K>) -> Vec<(T, T)> {
        self.take_if(key, |_, _| true)
    }

    fn take_if<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&T) -> Option<K>,
        fits: impl Fn(&T, &T) -> bool,
    ) -> Vec<(T, T)> {
        if self.old.is_empty() || self.new.is_empty() {
            return Vec::new();
        }
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, key) in self.old.iter().map(&key).enumerate() {
            if let Some(key) = key {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        let mut old: Vec<Option<T>> = self.old.drain(..).map(Some).collect();
        let mut pairs = Vec::new();
        for new in std::mem::take(&mut self.new) {
            let index = key(&new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            match index.and_then(|index| old[index].take_if(|old| fits(old, &new))) {
                Some(old) => pairs.push((old, new)),
                None => self.new.push(new),
            }
        }
        self.old = old.into_iter().flatten().collect();
        pairs
    }

    /// As `take_if`, for keys that only one entry on each side has.
    fn take_unique(
        &mut self,
        key: impl Fn(&T) -> Option<Digest>,
        fits: impl Fn(&T, &T) -> bool,
    ) -> Vec<(T, T)> {
        if self.old.is_empty() || self.new.is_empty() {
            return Vec::new();
        }
        let mut repeated = HashSet::new();
        for side in [&self.old, &self.new] {
            let mut seen = HashSet::new();
            repeated.extend(
                side.iter()
                    .filter_map(&key)
                    .filter(|key| !seen.insert(*key)),
            );
        }
        self.take_if(
            |entry| key(entry).filter(|key| !repeated.contains(key)),
            fits,
        )
    }
}

/// Every item that differs, beside its counterpart if it has one.
pub fn pair<'a>(
    before: &'a [Item],
    after: &'a [Item],
) -> Vec<(Option<&'a Item>, Option<&'a Item>)> {
    let mut items = Matcher {
        old: before.iter().collect(),
        new: after.iter().collect(),
    };
    items.take(|item| Some(item.identity()));
    // Among namesakes, the one with the same description is the likelier counterpart.
    let mut pairs = items.take(|item| Some((item.name(), description(item)?)));
    pairs.extend(items.take(|item| Some(item.name())));
    pairs.extend(items.take(|item| all_but_name(item)));
    pairs.extend(items.take_unique(|item| spelling(item), |_, _| true));
    pairs.extend(items.take_unique(|item| description(item), |_, _| true));
    pairs.extend(items.take_unique(|item| parameters(item), |old, new| are_alike(old, new)));
    let paired = pairs.into_iter().map(|(old, new)| (Some(old), Some(new)));
    let removed = items.old.into_iter().map(|old| (Some(old), None));
    paired
        .chain(removed)
        .chain(items.new.into_iter().map(|new| (None, Some(new))))
        .collect()
}

/// None for an item that says too little to be recognised under another name.
fn all_but_name(item: &Item) -> Option<Digest> {
    description(item).or_else(|| parameters(item))?;
    let mut definition = item.normal();
    definition.as_object_mut()?.remove("name");
    Some(Digest::of_json(&definition))
}

/// The name without case or separators: `get-page` and `getPage` are one.
fn spelling(item: &Item) -> Option<Digest> {
    let letters: String = item
        .name()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    (!letters.is_empty()).then(|| Digest::of_bytes(letters.to_lowercase()))
}

fn description(item: &Item) -> Option<Digest> {
    item.definition()["description"]
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(Digest::of_bytes)
}

/// The parameters' names, or a template's address.
fn parameters(item: &Item) -> Option<Digest> {
    let definition = item.definition();
    match definition["inputSchema"]["properties"]
        .as_object()
        .filter(|named| !named.is_empty())
    {
        Some(named) => Some(Digest::of_json(&json!(named.keys().collect::<Vec<_>>()))),
        None => definition.get("uriTemplate").map(Digest::of_json),
    }
}

/// Whether one name extends the other or most words are shared, and both names promise the same effect.
fn are_alike(old: &Item, new: &Item) -> bool {
    let words = |text: &str| {
        spaced(text)
            .split(' ')
            .map(str::to_owned)
            .collect::<HashSet<_>>()
    };
    let (old_name, new_name) = (words(old.name()), words(new.name()));
    let [old, new] = [old, new].map(Item::definition);
    let [old_text, new_text] = [(&old, &old_name), (&new, &new_name)].map(|(definition, name)| {
        name | &words(definition["description"].as_str().unwrap_or_default())
    });
    let share_most =
        2 * old_text.intersection(&new_text).count() > old_text.union(&new_text).count();
    let extends = old_name.is_subset(&new_name) || new_name.is_subset(&old_name);
    (extends || share_most) && effect_of_name(&old) == effect_of_name(&new)
}
