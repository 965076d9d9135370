//! Decides which old item became which new one.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::change::Op;
use super::matcher::Matcher;
use crate::assess::effect::effect_of_name;
use crate::assess::identifier_words;
use crate::surface::{Digest, Item};

/// An item that differs between two surfaces, with its counterpart if it has one.
pub enum ItemPair<'a> {
    Added(&'a Item),
    Removed(&'a Item),
    Edited { old: &'a Item, new: &'a Item },
}

impl<'a> ItemPair<'a> {
    pub fn before(&self) -> Option<&'a Item> {
        match *self {
            Self::Added(_) => None,
            Self::Removed(old) | Self::Edited { old, .. } => Some(old),
        }
    }

    pub fn after(&self) -> Option<&'a Item> {
        match *self {
            Self::Removed(_) => None,
            Self::Added(new) | Self::Edited { new, .. } => Some(new),
        }
    }

    /// The new item, or the old one if it was removed.
    pub fn latest(&self) -> &'a Item {
        match *self {
            Self::Added(item) | Self::Removed(item) | Self::Edited { new: item, .. } => item,
        }
    }

    /// The old name of a renamed item.
    pub fn former_name(&self) -> Option<&'a str> {
        match *self {
            Self::Edited { old, new } if old.name() != new.name() => Some(old.name()),
            _ => None,
        }
    }

    /// The length of the JSON on both sides.
    pub fn json_bytes(&self) -> usize {
        let sides = self.before().into_iter().chain(self.after());
        sides.map(|item| item.json().len()).sum()
    }

    pub fn op(&self) -> Op {
        match self {
            Self::Added(_) => Op::Added,
            Self::Removed(_) => Op::Removed,
            Self::Edited { .. } if self.former_name().is_some() => Op::Renamed,
            Self::Edited { .. } => Op::Modified,
        }
    }
}

/// Pairs the items that differ, and leaves out those that do not.
pub fn pair_items<'a>(before: &'a [Item], after: &'a [Item]) -> Vec<ItemPair<'a>> {
    let mut unpaired = Matcher {
        old: before.iter().collect(),
        new: after.iter().collect(),
    };
    let _unchanged = unpaired.take_pairs(|item| Some(item.identity()));

    // Modified items. If several share a name, the same description marks the likelier counterpart.
    let mut edited = unpaired.take_pairs(|item| Some((item.name(), description_key(item)?)));
    edited.extend(unpaired.take_pairs(|item| Some(item.name())));

    // Renamed items, from the strongest evidence to the weakest.
    edited.extend(unpaired.take_pairs(|item| key_without_name(item)));
    edited.extend(unpaired.take_unambiguous_pairs(|item| loose_name_key(item), |_, _| true));
    edited.extend(unpaired.take_unambiguous_pairs(|item| description_key(item), |_, _| true));
    edited.extend(
        unpaired
            .take_unambiguous_pairs(|item| parameters_key(item), |old, new| are_alike(old, new)),
    );

    let mut pairs = Vec::new();
    for (old, new) in edited {
        pairs.push(ItemPair::Edited { old, new });
    }
    pairs.extend(unpaired.old.into_iter().map(ItemPair::Removed));
    pairs.extend(unpaired.new.into_iter().map(ItemPair::Added));
    pairs
}

/// The whole definition except its name.
fn key_without_name(item: &Item) -> Option<Digest> {
    // Such an item says too little to be recognised under another name.
    if description_key(item).is_none() && parameters_key(item).is_none() {
        return None;
    }
    let mut definition = item.normal();
    definition.as_object_mut()?.remove("name");
    Some(Digest::of_json(&definition))
}

/// The name without case or separators, so that `get-page` matches `getPage`.
fn loose_name_key(item: &Item) -> Option<Digest> {
    let letters: String = item
        .name()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    if letters.is_empty() {
        return None;
    }
    Some(Digest::of_bytes(letters.to_lowercase()))
}

fn description_key(item: &Item) -> Option<Digest> {
    let definition = item.definition();
    let description = definition["description"].as_str()?;
    if description.trim().is_empty() {
        return None;
    }
    Some(Digest::of_bytes(description))
}

/// The names of a tool's parameters, or a resource template's URI.
fn parameters_key(item: &Item) -> Option<Digest> {
    let definition = item.definition();
    if let Some(parameters) = definition["inputSchema"]["properties"].as_object()
        && !parameters.is_empty()
    {
        let names: Vec<&String> = parameters.keys().collect();
        return Some(Digest::of_json(&json!(names)));
    }
    definition.get("uriTemplate").map(Digest::of_json)
}

/// Whether two items are worded alike, and their names suggest the same effect.
fn are_alike(old: &Item, new: &Item) -> bool {
    let old_definition = old.definition();
    let new_definition = new.definition();

    let old_name = word_set(old.name());
    let new_name = word_set(new.name());
    let one_name_extends_the_other = old_name.is_subset(&new_name) || new_name.is_subset(&old_name);

    let old_words = &old_name | &description_words(&old_definition);
    let new_words = &new_name | &description_words(&new_definition);
    let shared_words = old_words.intersection(&new_words).count();
    let share_most_words = 2 * shared_words > old_words.union(&new_words).count();

    let have_same_effect = effect_of_name(&old_definition) == effect_of_name(&new_definition);
    (one_name_extends_the_other || share_most_words) && have_same_effect
}

fn description_words(definition: &Value) -> HashSet<String> {
    word_set(definition["description"].as_str().unwrap_or_default())
}

fn word_set(text: &str) -> HashSet<String> {
    identifier_words(text)
        .split(' ')
        .map(str::to_owned)
        .collect()
}
