//! Walks today's values of one item beside its recorded definition, down to the places that differ.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};

use super::leaf::{settle_leaf, wording};
use super::notes::{PROBES_TO_BE_SURE, PROBES_TO_LEARN, WalkNotes};
use super::stored::Varies;
use super::template::are_alike;
use crate::json::{canonical, pointer};
use crate::surface::normal::same_value;

type Members = Map<String, Value>;

/// Returns what the place holds from this run on. `served` has one entry for each probe, and
/// `None` stands for a place that is not there.
pub fn settle_place(
    notes: &mut WalkNotes,
    path: &str,
    served: &[Option<&Value>],
    recorded: Option<&Value>,
) -> Option<Value> {
    let present: Vec<&Value> = served.iter().flatten().copied().collect();
    let mask = notes.carried.presence(path).filter(|_| !notes.is_fresh);
    let comes_and_goes = !present.is_empty() && present.len() < served.len();
    if comes_and_goes {
        note_coming_and_going(notes, path, present[0], recorded);
    } else if let Some(mask) = mask
        && !mask.ends_after(served.len())
    {
        notes.prolong(mask, served.len());
    } else if present.is_empty() != recorded.is_none() {
        notes.note_edit(path);
        if mask.is_some() {
            notes.ended.push(path.to_owned());
        }
        return (!present.is_empty()).then(|| settle_fresh(notes, path, &present));
    }

    let recorded = recorded?;
    if present.is_empty() {
        notes.carry_inside(path);
        return Some(recorded.clone());
    }
    Some(settle_value(notes, path, &present, recorded))
}

fn note_coming_and_going(
    notes: &mut WalkNotes,
    path: &str,
    served: &Value,
    recorded: Option<&Value>,
) {
    let mut is_new = notes.carried.presence(path).is_none();
    let mut values = Vec::new();
    if recorded.is_none() {
        let known = notes.carried.values(path);
        is_new = !known.iter().any(|value| wording(value) == wording(served));
        notes.has_unseen_text |= is_new && !notes.is_fresh;
        values.push(served.clone());
    }
    if is_new {
        notes.want_probes(PROBES_TO_LEARN);
    }
    let absent = true;
    notes.mask(path, Varies::Choice { values, absent });
    notes.note_rollout(path, is_new);
}

/// Takes the first probe's value, and finds what varies in it.
fn settle_fresh(notes: &mut WalkNotes, path: &str, served: &[&Value]) -> Value {
    let was_fresh = std::mem::replace(&mut notes.is_fresh, true);
    let value = settle_value(notes, path, served, served[0]);
    notes.is_fresh = was_fresh;
    value
}

fn settle_value(notes: &mut WalkNotes, path: &str, served: &[&Value], recorded: &Value) -> Value {
    let objects: Option<Vec<&Members>> = served.iter().map(|value| value.as_object()).collect();
    let arrays = arrays_of_one_length(served);
    if objects.is_none() && arrays.is_none() {
        return settle_leaf(notes, path, served, recorded);
    }
    if let Some(mask) = notes.carried.value(path)
        && let Varies::Choice { values, .. } = &mask.varies
        && !notes.is_fresh
    {
        if !mask.ends_after(served.len()) {
            return settle_leaf(notes, path, served, recorded);
        }
        if values.iter().any(|value| same_value(value, served[0])) {
            notes.ended.push(path.to_owned());
        }
    }

    match (objects, arrays, recorded) {
        (Some(objects), _, Value::Object(recorded)) => {
            settle_object(notes, path, &objects, recorded).into()
        }
        (_, Some(arrays), Value::Array(recorded)) if arrays[0].len() == recorded.len() => {
            settle_array(notes, path, &arrays, recorded).into()
        }
        _ => {
            notes.note_edit(path);
            settle_fresh(notes, path, served)
        }
    }
}

fn arrays_of_one_length<'v>(served: &[&'v Value]) -> Option<Vec<&'v Vec<Value>>> {
    let arrays: Option<Vec<_>> = served.iter().map(|value| value.as_array()).collect();
    arrays.filter(|arrays| arrays.iter().all(|array| array.len() == arrays[0].len()))
}

fn settle_object(
    notes: &mut WalkNotes,
    path: &str,
    served: &[&Members],
    recorded: &Members,
) -> Members {
    let mut settled = Members::new();
    let all_objects = served.iter().copied().chain([recorded]);
    let mut keys: BTreeSet<&String> = all_objects.flat_map(Members::keys).collect();

    if let Some(random) = RandomKey::find(served, recorded) {
        let mut values = Vec::new();
        for (object, key) in served.iter().zip(&random.served) {
            values.push(&object[*key]);
            keys.remove(key);
        }
        keys.remove(random.kept);
        let path = pointer(path, random.kept);
        let value = settle_value(notes, &path, &values, &recorded[random.kept]);
        settled.insert(random.kept.clone(), value);
        // The mask makes the next run probe again, and so find the key under its next name.
        note_coming_and_going(notes, &path, values[0], recorded.get(random.kept));
    }
    for key in keys {
        let values: Vec<Option<&Value>> = served.iter().map(|object| object.get(key)).collect();
        if let Some(value) = settle_place(notes, &pointer(path, key), &values, recorded.get(key)) {
            settled.insert(key.clone(), value);
        }
    }
    settled
}

/// A member of an object that has another name in every probe.
struct RandomKey<'v> {
    kept: &'v String,
    served: Vec<&'v String>,
}

impl<'v> RandomKey<'v> {
    fn find(served: &[&'v Members], recorded: &'v Members) -> Option<Self> {
        if served.len() < PROBES_TO_LEARN {
            return None;
        }
        let probes_with = |key: &str| served.iter().filter(|one| one.contains_key(key)).count();
        let mut keys = Vec::new();
        for object in served {
            keys.push(object.keys().find(|key| probes_with(key) == 1)?);
        }
        let is_kept = |key: &&String| probes_with(key) <= 1 && are_alike(key, keys[0]);
        Some(Self {
            kept: recorded.keys().find(is_kept)?,
            served: keys,
        })
    }
}

fn settle_array(
    notes: &mut WalkNotes,
    path: &str,
    served: &[&Vec<Value>],
    recorded: &[Value],
) -> Vec<Value> {
    let as_served: Vec<usize> = (0..recorded.len()).collect();
    let mut orders: Vec<Vec<usize>> = served
        .iter()
        .map(|array| order_like(array, recorded))
        .collect();
    let carried = notes.carried.value(path).filter(|_| !notes.is_fresh);
    let mask = carried.filter(|mask| mask.varies == Varies::Order);

    if orders.iter().any(|order| *order != orders[0]) {
        notes.mask(path, Varies::Order);
        notes.note_rollout(path, mask.is_none());
    } else if let Some(mask) = mask
        && !mask.ends_after(served.len())
    {
        notes.prolong(mask, served.len());
    } else if orders[0] != as_served {
        let is_reordering = (orders[0].iter().zip(recorded))
            .all(|(&index, member)| same_value(&served[0][index], member));
        if is_reordering {
            notes.want_probes(PROBES_TO_BE_SURE);
            if mask.is_some() {
                notes.ended.push(path.to_owned());
            }
        }
        orders = vec![as_served; served.len()];
    }

    let mut settled = Vec::new();
    for (index, member) in recorded.iter().enumerate() {
        let probes = served.iter().zip(&orders);
        let values: Vec<&Value> = probes.map(|(array, order)| &array[order[index]]).collect();
        settled.push(settle_value(notes, &pointer(path, index), &values, member));
    }
    settled
}

/// For each recorded member, the index of the served one that equals it. The members that have
/// no equal are paired in order.
fn order_like(served: &[Value], recorded: &[Value]) -> Vec<usize> {
    let mut order: Vec<Option<usize>> = vec![None; recorded.len()];
    let mut displaced = HashMap::<String, Vec<usize>>::new();
    for (index, member) in served.iter().enumerate().rev() {
        if same_value(member, &recorded[index]) {
            order[index] = Some(index);
        } else {
            displaced.entry(canonical(member)).or_default().push(index);
        }
    }
    for (index, member) in order.iter_mut().zip(recorded) {
        if index.is_none() {
            *index = displaced.get_mut(&canonical(member)).and_then(Vec::pop);
        }
    }

    let mut unpaired: BTreeSet<usize> = displaced.into_values().flatten().collect();
    let mut complete = Vec::new();
    for index in order {
        complete.extend(index.or_else(|| unpaired.pop_first()));
    }
    complete
}
