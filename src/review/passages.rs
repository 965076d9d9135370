//! Collects all the text that a model would read anew, with each distinct sentence once.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::edits::ItemName;
use super::outline::DefinitionOutline;
use super::places::{PlacedText, is_below, join_by_place, place_of};
use super::sentences::{SentenceEdit, sentence_edits};
use crate::drift::wording::{AuthoredText, TextRole, authored_texts};
use crate::drift::{Change, Impact};
use crate::surface::{Item, Kind};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PassageKind {
    /// A whole new tool, prompt or resource template, with its signature.
    NewItem(String),
    /// A new parameter, with its signature.
    NewParameter(String),
    /// Text that changed in something that was there before.
    Edit,
}

/// The changed sentences of one description, or of one other field.
#[derive(Clone)]
pub struct Passage {
    /// Where the text stands, as in `query` or `query examples`. Empty for the main description.
    pub place: String,
    pub sentences: Vec<SentenceEdit>,
    /// How many more it has that stand earlier in the review.
    pub repeated: usize,
}

/// Passages, and every item of one kind that has just these.
pub struct PassageGroup<'a> {
    pub kind: PassageKind,
    pub passages: Vec<Passage>,
    pub items: Vec<ItemName<'a>>,
}

pub fn group<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<PassageGroup<'a>> {
    let mut groups: Vec<PassageGroup> = Vec::new();
    let mut position_by_content = HashMap::new();
    for change in changes {
        for (kind, passages) in passages_of(change) {
            let content = (change.kind, kind.clone(), content_key(&passages));
            let position = *position_by_content.entry(content).or_insert(groups.len());
            if position == groups.len() {
                groups.push(PassageGroup {
                    kind,
                    passages,
                    items: Vec::new(),
                });
            }
            groups[position].items.push(ItemName::of(change));
        }
    }
    groups.sort_by_key(|group| match group.kind {
        PassageKind::NewItem(_) => 0,
        PassageKind::NewParameter(_) => 1,
        PassageKind::Edit => 2,
    });
    groups
}

fn content_key(passages: &[Passage]) -> Vec<String> {
    let mut key = Vec::new();
    for passage in passages {
        key.push(passage.place.clone());
        for sentence in &passage.sentences {
            key.extend([sentence.key.clone(), sentence.replaces.clone()]);
        }
    }
    key
}

/// The groups must come in the order in which they are shown.
pub fn drop_repeated_sentences<'g, 'a: 'g>(groups: impl Iterator<Item = &'g mut PassageGroup<'a>>) {
    let mut seen = HashSet::new();
    for passage in groups.flat_map(|group| &mut group.passages) {
        for sentence in std::mem::take(&mut passage.sentences) {
            if seen.insert(sentence.key.clone()) {
                passage.sentences.push(sentence);
            } else {
                passage.repeated += 1;
            }
        }
    }
}

fn passages_of(change: &Change) -> Vec<(PassageKind, Vec<Passage>)> {
    if let Some(item) = &change.after
        && change.before.is_none()
        && change.kind != Kind::Instructions
    {
        let outline = DefinitionOutline::of_item(item);
        return vec![(
            PassageKind::NewItem(outline.signature),
            all_new(outline.texts),
        )];
    }
    let old = change.before.as_ref().map(Item::normal).unwrap_or_default();
    let new = change.after.as_ref().map(Item::normal).unwrap_or_default();
    let new_texts = authored_texts(change.kind, &new);

    let mut found = Vec::new();
    let mut other_texts = Vec::new();
    let mut rest = new_texts.as_slice();
    while let Some(text) = rest.first() {
        if text.role == TextRole::Parameter && is_new(change, text) {
            // A parameter's name is followed by everything inside it.
            let length = rest
                .iter()
                .take_while(|next| is_below(next, &text.path))
                .count();
            let (parameter, after) = rest.split_at(length);
            let outline = DefinitionOutline::of_parameter(&new, parameter);
            found.push((
                PassageKind::NewParameter(outline.signature),
                all_new(outline.texts),
            ));
            rest = after;
        } else {
            other_texts.push(text);
            rest = &rest[1..];
        }
    }
    for passage in edited_passages(change, &authored_texts(change.kind, &old), other_texts) {
        found.push((PassageKind::Edit, vec![passage]));
    }
    found
}

fn is_new(change: &Change, text: &AuthoredText) -> bool {
    change
        .new_text
        .binary_search_by(|path| path.as_str().cmp(&text.path))
        .is_ok()
}

fn all_new(texts: Vec<PlacedText>) -> Vec<Passage> {
    texts
        .into_iter()
        .filter_map(|placed| passage(placed.place, "", &placed.text))
        .collect()
}

/// The sentences that differ, in the places that have new text or have lost some.
fn edited_passages(
    change: &Change,
    old_texts: &[AuthoredText],
    mut new_texts: Vec<&AuthoredText>,
) -> Vec<Passage> {
    let text_hits = change.hits.iter().filter(|hit| hit.impact == Impact::Text);
    let edited_paths: HashSet<&str> = text_hits.map(|hit| hit.path.as_str()).collect();
    let was_edited =
        |text: &AuthoredText| text.role == TextRole::Prose && edited_paths.contains(&*text.path);
    let kept: HashSet<(String, &str)> = new_texts
        .iter()
        .map(|text| (place_of(text, ""), text.text))
        .collect();
    new_texts.retain(|text| is_new(change, text) || was_edited(text));
    let after = join_by_place(&new_texts, "");

    // The earlier side of an edit: prose that is gone from a place which was edited.
    let edited_places: HashSet<&str> = after.iter().map(|placed| placed.place.as_str()).collect();
    let mut replaced = Vec::new();
    for text in old_texts.iter().filter(|text| text.role == TextRole::Prose) {
        let place = place_of(text, "");
        let is_in_edited_place = was_edited(text) || edited_places.contains(place.as_str());
        if is_in_edited_place && !kept.contains(&(place, text.text)) {
            replaced.push(text);
        }
    }
    let mut before: BTreeMap<String, String> = join_by_place(&replaced, "")
        .into_iter()
        .map(|placed| (placed.place, placed.text))
        .collect();

    let mut passages = Vec::new();
    for PlacedText { place, text } in after {
        let earlier = before.remove(&place).unwrap_or_default();
        passages.extend(passage(place, &earlier, &text));
    }
    for (place, removed) in before {
        passages.extend(passage(place, &removed, ""));
    }
    passages
}

fn passage(place: String, before: &str, after: &str) -> Option<Passage> {
    let sentences = sentence_edits(before, after);
    if sentences.is_empty() {
        return None;
    }
    Some(Passage {
        place,
        sentences,
        repeated: 0,
    })
}
