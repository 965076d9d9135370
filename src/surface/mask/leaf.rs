//! Settles a place that is judged as a whole: a text, a number, or values of different shapes.
//!
//! The calendar is taken out first, and then the random words. What remains is the same in every
//! probe, or differs only in order, or is a choice. The recorded value is kept if it could be one
//! of today's values.

use std::mem::discriminant;

use serde_json::Value;

use super::calendar::{DateFollower, DateMovement};
use super::notes::{PROBES_TO_BE_SURE, PROBES_TO_LEARN, WalkNotes};
use super::stored::{DateTrack, Filling, Hole, HolePositions, Mask, Varies};
use super::template::{
    MAX_CLOSED_CHOICES, TemplatePart, TextTemplate, are_alike, has_shared_ends, has_shared_words,
    is_number, is_reordering, word_ranges, words,
};
use crate::surface::normal::same_value;

/// A mask is stored every day, so it remembers only so many values.
const MAX_CHOICES: usize = 32;
const MAX_CHOICE_BYTES: usize = 32 * 1024;

pub fn settle_leaf(
    notes: &mut WalkNotes,
    path: &str,
    served: &[&Value],
    recorded: &Value,
) -> Value {
    if keeps(notes, path, served, recorded) {
        return recorded.clone();
    }
    notes.note_edit(path);
    // The new value needs masks of its own.
    let was_fresh = std::mem::replace(&mut notes.is_fresh, true);
    keeps(notes, path, served, served[0]);
    notes.is_fresh = was_fresh;
    served[0].clone()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Whether the place keeps this value. If so, its masks are noted.
fn keeps(notes: &mut WalkNotes, path: &str, served: &[&Value], kept: &Value) -> bool {
    let kept_text = text_of(kept);
    let mut texts = Vec::new();
    for value in served {
        let is_kept = same_value(value, kept);
        texts.push(text_of(if is_kept { kept } else { value }));
    }

    let place = notes.place(path);
    let carried = notes.carried;
    let mut times = notes.times;
    let mut dates = if notes.is_fresh {
        times.previous = None;
        DateFollower::new(&place, &kept_text, &[], &[], times)
    } else {
        let holes = carried.holes(path);
        DateFollower::new(&place, &kept_text, carried.tracks(path), holes, times)
    };
    let texts = dates.rewind(&texts);
    notes.needs_machine_clock |= dates.needs_machine_clock;

    let mut leaf = Leaf {
        mask: carried.value(path).filter(|_| !notes.is_fresh),
        notes,
        path,
        served,
        texts: &texts,
        kept,
        kept_text: &kept_text,
        holes: Vec::new(),
    };
    let is_kept = leaf.judge();
    let holes = leaf.holes;
    if is_kept {
        note_words_and_dates(notes, path, &kept_text, holes, dates);
    } else if dates.has_stopped {
        notes.ended.push(path.to_owned());
    }
    is_kept
}

fn note_words_and_dates(
    notes: &mut WalkNotes,
    path: &str,
    kept_text: &str,
    mut holes: Vec<Hole>,
    dates: DateFollower,
) {
    let masked_dates = dates.masked_bytes();
    if !masked_dates.is_empty() {
        let positions = HolePositions::in_text(kept_text);
        for bytes in &masked_dates {
            holes.push(positions.hole(bytes, Filling::Today));
        }
    }
    if !holes.is_empty() {
        holes.sort_by_key(|hole| hole.at);
        holes.dedup_by_key(|hole| (hole.at, hole.holds));
        notes.mask(path, Varies::Words { holes });
    }

    let has_rollout = notes.rollouts.iter().any(|other| other.place.path == path);
    if !has_rollout && let Some(movement) = dates.movement() {
        notes.note_rollout(path, movement == DateMovement::Moved);
    }
    for mut track in dates.into_tracks() {
        // A date that has stood still is still known to be fixed when the words beside it change.
        let is_same = |old: &&&DateTrack| !old.moved && old.served == track.served;
        if notes.is_fresh
            && let Some(old) = notes.carried.tracks(path).iter().find(is_same)
        {
            track.since = old.since;
            track.paces = old.paces.clone();
        }
        notes.tracks.push(track);
    }
}

struct Leaf<'a, 'n> {
    notes: &'a mut WalkNotes<'n>,
    path: &'a str,
    served: &'a [&'a Value],
    /// The served values as text, with their dates rewound.
    texts: &'a [String],
    kept: &'a Value,
    kept_text: &'a str,
    /// The mask that the previous run left on this value.
    mask: Option<&'a Mask>,
    /// The random words that are found in the kept text.
    holes: Vec<Hole>,
}

impl Leaf<'_, '_> {
    fn judge(&mut self) -> bool {
        let first_type = discriminant(self.served[0]);
        let have_one_type = self.served.iter().all(|v| discriminant(*v) == first_type);
        let has_kept_type = first_type == discriminant(self.kept);
        if have_one_type && self.texts.iter().all(|text| *text == self.texts[0]) {
            return self.judge_steady(has_kept_type);
        }

        let templates = TextTemplate::learn(self.texts);
        let first = &templates[0];
        let is_kept = if have_one_type && templates.iter().all(|other| other == first) {
            has_kept_type && self.judge_random_words(first)
        } else if have_one_type && templates.iter().all(|other| other.is_reordering_of(first)) {
            has_kept_type && self.judge_order(&templates)
        } else {
            self.judge_choice(&templates)
        };
        if !is_kept {
            // Probes can share a letter or a word by chance.
            self.notes.want_probes(PROBES_TO_BE_SURE);
            if self.is_known(first) {
                self.notes.ended.push(self.path.to_owned());
            }
        }
        is_kept
    }

    /// Every probe gave the same value.
    fn judge_steady(&mut self, has_kept_type: bool) -> bool {
        let text = &self.texts[0];
        let is_unchanged = has_kept_type && text == self.kept_text;
        let Some(mask) = self.mask else {
            if !is_unchanged && is_reordering(text, self.kept_text) {
                self.notes.want_probes(PROBES_TO_BE_SURE);
            }
            return is_unchanged;
        };

        let is_allowed = is_unchanged || self.was_allowed(mask, has_kept_type);
        if mask.ends_after(self.served.len()) {
            if is_allowed {
                self.notes.ended.push(self.path.to_owned());
            }
            return is_unchanged;
        }
        self.notes.want_probes(PROBES_TO_BE_SURE);
        if is_allowed {
            let mut mask = mask.clone();
            if let Varies::Words { holes } = &mut mask.varies {
                holes.retain(|hole| hole.holds != Filling::Today);
            }
            self.notes.prolong(&mask, self.served.len());
        }
        is_allowed
    }

    /// Whether the previous run's mask covers the one value of this run.
    fn was_allowed(&self, mask: &Mask, has_kept_type: bool) -> bool {
        let text = &self.texts[0];
        match &mask.varies {
            Varies::Words { holes } => has_kept_type && self.differs_only_in(holes),
            Varies::Order => has_kept_type && is_reordering(text, self.kept_text),
            Varies::Choice { values, .. } => values.iter().any(|value| text_of(value) == *text),
        }
    }

    fn differs_only_in(&self, holes: &[Hole]) -> bool {
        let positions = HolePositions::in_text(self.kept_text);
        let kept_words = word_ranges(self.kept_text);
        let served_words = words(&self.texts[0]);
        let mut pairs = kept_words.iter().zip(&served_words);
        kept_words.len() == served_words.len()
            && pairs.all(|(bytes, served)| {
                let kept = &self.kept_text[bytes.clone()];
                let covers =
                    |hole: &Hole| hole.holds != Filling::Today && positions.overlaps(hole, bytes);
                kept == *served || (holes.iter().any(covers) && are_alike(kept, served))
            })
    }

    fn is_known(&self, template: &TextTemplate) -> bool {
        let mut known = self.notes.carried.values(self.path).iter();
        known.any(|value| template.fits_in_any_order(&words(&text_of(value))))
    }

    /// The probes differ only in random words.
    fn judge_random_words(&mut self, template: &TextTemplate) -> bool {
        let is_known_to_vary = self.mask.is_some() || self.notes.is_fresh;
        if !template.fits(&words(self.kept_text), is_known_to_vary) {
            return false;
        }
        let positions = HolePositions::in_text(self.kept_text);
        let carried_holes = self.notes.carried.holes(self.path);
        for (part, bytes) in template.0.iter().zip(word_ranges(self.kept_text)) {
            if matches!(part, TemplatePart::Fixed(_)) {
                continue;
            }
            let is_carried = |hole: &Hole| positions.overlaps(hole, &bytes);
            if !carried_holes.iter().any(is_carried) {
                self.notes.want_probes(PROBES_TO_LEARN);
            }
            let holds = if is_number(&self.kept_text[bytes.clone()]) {
                Filling::Digits
            } else {
                Filling::Token
            };
            self.holes.push(positions.hole(&bytes, holds));
        }
        // More than its words used to vary, and a few probes could miss that.
        let varied_more = |mask: &Mask| !matches!(mask.varies, Varies::Words { .. });
        if self.mask.is_some_and(varied_more) {
            self.notes.want_probes(PROBES_TO_BE_SURE);
        }
        true
    }

    /// The probes have the same words, in different orders.
    fn judge_order(&mut self, templates: &[TextTemplate]) -> bool {
        let kept_words = words(self.kept_text);
        if !templates[0].fits_in_any_order(&kept_words) || !has_shared_ends(templates, &kept_words)
        {
            return false;
        }
        match self.mask.map(|mask| &mask.varies) {
            Some(Varies::Order) => {}
            Some(Varies::Choice { .. }) => self.notes.want_probes(PROBES_TO_BE_SURE),
            Some(Varies::Words { .. }) | None => self.notes.want_probes(PROBES_TO_LEARN),
        }
        self.notes.mask(self.path, Varies::Order);
        self.notes.note_rollout(self.path, self.mask.is_none());
        true
    }

    /// The probes give values that have nothing simpler in common.
    fn judge_choice(&mut self, templates: &[TextTemplate]) -> bool {
        let mut values = Vec::new();
        if !self.notes.is_fresh {
            values.extend_from_slice(self.notes.carried.values(self.path));
        }
        values.retain(|value| !same_value(value, self.kept));
        values.insert(0, self.kept.clone());
        let known_count = values.len();

        let mut has_known_value = false;
        for (probe, template) in templates.iter().enumerate() {
            let fits = |value: &Value| template.fits_in_any_order(&words(&text_of(value)));
            match values.iter().position(fits) {
                Some(index) => has_known_value |= index < known_count,
                None if self.served[probe].is_string() => {
                    values.push(self.texts[probe].as_str().into());
                }
                None => values.push(self.served[probe].clone()),
            }
        }
        let new_values = &values[known_count..];
        if !has_known_value && !self.could_be_one_of_many(templates, new_values.len()) {
            return false;
        }

        if !has_known_value {
            self.notes.want_probes(PROBES_TO_BE_SURE);
        } else if !new_values.is_empty() {
            self.notes.want_probes(PROBES_TO_LEARN);
        }
        let kept_wording = wording(self.kept);
        let is_reworded = new_values.iter().any(|new| wording(new) != kept_wording);
        self.notes.has_unseen_text |= is_reworded && !self.notes.is_fresh;
        self.notes.note_rollout(self.path, !new_values.is_empty());
        forget_oldest(&mut values);
        let absent = false;
        self.notes
            .mask(self.path, Varies::Choice { values, absent });
        true
    }

    /// Among many values, the kept one can fail to come up. It must still have their fixed words.
    fn could_be_one_of_many(&self, templates: &[TextTemplate], values_seen: usize) -> bool {
        let is_closed = values_seen <= MAX_CLOSED_CHOICES && 2 * values_seen < templates.len();
        let kept_words = words(self.kept_text);
        !is_closed
            && has_shared_ends(templates, &kept_words)
            && has_shared_words(templates, &kept_words)
    }
}

/// Two values are always remembered, since that is what a rollout has.
fn forget_oldest(values: &mut Vec<Value>) {
    let bytes = |values: &[Value]| -> usize { values.iter().map(|v| text_of(v).len()).sum() };
    while values.len() > MAX_CHOICES || (values.len() > 2 && bytes(values) > MAX_CHOICE_BYTES) {
        values.remove(0);
    }
}

/// A value's words, without numbers and ids.
pub fn wording(value: &Value) -> String {
    let text = text_of(value);
    let mut words = words(&text);
    words.retain(|word| !word.contains(|c: char| c.is_ascii_digit()));
    words.concat()
}
