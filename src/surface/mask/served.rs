//! Stores what a probe was served as its differences from the kept surface, and rebuilds it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stored::{ItemPlace, is_zero};
use super::template::word_ranges;
use crate::json::pointer;
use crate::surface::{Digest, Item, Kind, Surface};

/// An answer whose whole items take more than this is stored as a surface, which is written once.
const MAX_INLINE_ITEM_BYTES: usize = 4096;

/// One answer that differs from the kept surface.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServedAnswer {
    pub surface: Digest,
    /// The parts that this answer did not cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<Kind>,
    /// Absent where the answer has a surface file of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differences: Option<Vec<ServedDifference>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServedDifference {
    #[serde(flatten)]
    place: ItemPlace,
    /// Which of the kept items of that name, counting from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    nth: usize,
    #[serde(flatten)]
    edit: ServedEdit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum ServedEdit {
    /// A whole item that the kept surface lacks.
    Add {
        value: Value,
    },
    /// A whole item that the answer lacks.
    Remove,
    Replace {
        value: Value,
    },
    /// Parts of a text, in order.
    Splice {
        splices: Vec<Splice>,
    },
}

/// `length` bytes of the kept text, from `at`, were served as `text`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Splice {
    at: usize,
    length: usize,
    text: String,
}

impl ServedAnswer {
    pub fn new(kept: &Surface, served: &Surface) -> Self {
        let mut differences = Vec::new();
        let mut without = Vec::new();
        for (kind, items) in kept.parts() {
            if served.covers(kind) {
                compare_items(kept, items, served.items(kind), &mut differences);
            } else {
                without.push(kind);
            }
        }
        let is_whole_item = |difference: &&ServedDifference| difference.place.path.is_empty();
        let whole_items: Vec<_> = differences.iter().filter(is_whole_item).collect();
        let is_small = size(&whole_items) <= MAX_INLINE_ITEM_BYTES;
        Self {
            surface: served.digest(),
            without,
            differences: is_small.then_some(differences),
        }
    }

    /// The answer as it was served. `None` unless the differences lead to its digest.
    pub fn rebuild(&self, kept: &Surface) -> Option<Surface> {
        let mut edited = BTreeMap::<(Kind, &str, usize), Option<Value>>::new();
        let mut added = Vec::new();
        for difference in self.differences.as_ref()? {
            let ItemPlace { kind, name, path } = &difference.place;
            if let ServedEdit::Add { value } = &difference.edit {
                added.push(Item::new(*kind, value));
                continue;
            }
            let item = kept.named(*kind, name).get(difference.nth)?;
            let definition = edited
                .entry((*kind, name, difference.nth))
                .or_insert_with(|| Some(item.definition()));
            let target = definition.as_mut()?.pointer_mut(path)?;
            match &difference.edit {
                ServedEdit::Add { .. } | ServedEdit::Remove => *definition = None,
                ServedEdit::Replace { value } => *target = value.clone(),
                ServedEdit::Splice { splices } => {
                    *target = splice(target.as_str()?, splices)?.into()
                }
            }
        }

        let mut surface = Surface::default();
        for (kind, kept_items) in kept.parts() {
            let mut items = added.clone();
            items.retain(|item| item.kind() == kind);
            for item in kept_items {
                match edited.get(&(kind, item.name(), nth_of_its_name(kept, item))) {
                    Some(Some(definition)) => items.push(Item::new(kind, definition)),
                    Some(None) => {}
                    None => items.push(item.clone()),
                }
            }
            if !self.without.contains(&kind) {
                surface.set(kind, items);
            }
        }
        (surface.digest() == self.surface).then_some(surface)
    }
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

fn nth_of_its_name(surface: &Surface, item: &Item) -> usize {
    let mut namesakes = surface.named(item.kind(), item.name()).iter();
    namesakes
        .position(|other| std::ptr::eq(other, item))
        .unwrap_or_default()
}

fn compare_items(
    surface: &Surface,
    kept: &[Item],
    served: &[Item],
    differences: &mut Vec<ServedDifference>,
) {
    let mut unpaired: Vec<&Item> = served.iter().collect();
    let mut changed = Vec::new();
    for item in kept {
        match unpaired.iter().position(|other| *other == item) {
            Some(index) => drop(unpaired.remove(index)),
            None => changed.push(item),
        }
    }
    let mut add = |item: &Item, path: String, edit| {
        let place = ItemPlace {
            kind: item.kind(),
            name: item.name().to_owned(),
            path,
        };
        let nth = nth_of_its_name(surface, item);
        differences.push(ServedDifference { place, nth, edit });
    };
    for item in changed {
        // Any pairing rebuilds the answer. A good one only makes the differences small.
        let has_new_name = |other: &&Item| surface.named(other.kind(), other.name()).is_empty();
        let namesake = unpaired
            .iter()
            .position(|other| other.name() == item.name());
        let Some(index) = namesake.or_else(|| unpaired.iter().position(has_new_name)) else {
            add(item, String::new(), ServedEdit::Remove);
            continue;
        };
        let served = unpaired.remove(index).definition();
        for (path, edit) in edits_between("", &item.definition(), &served) {
            add(item, path, edit);
        }
    }
    for item in unpaired {
        let value = item.definition();
        add(item, String::new(), ServedEdit::Add { value });
    }
}

/// The edits inside a value, by path, or its replacement if that is shorter.
fn edits_between(path: &str, kept: &Value, served: &Value) -> Vec<(String, ServedEdit)> {
    if kept == served {
        return Vec::new();
    }
    let mut edits = Vec::new();
    match (kept, served) {
        (Value::Object(kept), Value::Object(served)) if kept.keys().eq(served.keys()) => {
            for (key, member) in kept {
                edits.extend(edits_between(&pointer(path, key), member, &served[key]));
            }
            return edits;
        }
        (Value::Array(kept), Value::Array(served)) if kept.len() == served.len() => {
            for (index, member) in kept.iter().enumerate() {
                edits.extend(edits_between(&pointer(path, index), member, &served[index]));
            }
        }
        (Value::String(kept), Value::String(served)) => {
            let splices = splices_between(kept, served);
            edits.push((path.to_owned(), ServedEdit::Splice { splices }));
        }
        _ => {}
    }
    let value = served.clone();
    let replacement = vec![(path.to_owned(), ServedEdit::Replace { value })];
    if edits.is_empty() || size(&replacement) <= size(&edits) {
        replacement
    } else {
        edits
    }
}

/// One splice for each word that differs or, if the words do not line up, one for them all.
fn splices_between(kept: &str, served: &str) -> Vec<Splice> {
    let kept_words = word_ranges(kept);
    let served_words = word_ranges(served);
    let mut splices = Vec::new();
    if kept_words.len() == served_words.len() {
        for (old, new) in kept_words.into_iter().zip(served_words) {
            if kept[old.clone()] != served[new.clone()] {
                splices.push(Splice {
                    at: old.start,
                    length: old.len(),
                    text: served[new].to_owned(),
                });
            }
        }
        return splices;
    }
    let at = shared_bytes(kept.chars(), served.chars());
    let end = shared_bytes(kept[at..].chars().rev(), served[at..].chars().rev());
    vec![Splice {
        at,
        length: kept.len() - at - end,
        text: served[at..served.len() - end].to_owned(),
    }]
}

fn shared_bytes(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    let shared = left.zip(right).take_while(|(left, right)| left == right);
    shared.map(|(character, _)| character.len_utf8()).sum()
}

fn splice(kept: &str, splices: &[Splice]) -> Option<String> {
    let mut served = String::new();
    let mut copied = 0;
    for splice in splices {
        served.push_str(kept.get(copied..splice.at)?);
        served.push_str(&splice.text);
        copied = splice.at.checked_add(splice.length)?;
    }
    served.push_str(kept.get(copied..)?);
    Some(served)
}
