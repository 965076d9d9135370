//! Pairs the schemas inside two schemas: properties, branches, items and the like.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::limits::{Move, allowed_types, allowed_values};
use super::shape::{Place, Shape, branches};
use super::{ANYTHING, Pair, Polarity, Position, Walk, weight};
use crate::drift::Hit;
use crate::drift::diff::value_key;
use crate::drift::pair::Matcher;
use crate::surface::normal::SCHEMA_MAP_KEYWORDS;
use crate::text::label;

impl<'a> Walk<'a> {
    pub(super) fn properties(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let (olds, news) = (
            self.members(old.all("properties")),
            self.members(new.all("properties")),
        );
        let (was_required, is_required) = (self.required(old), self.required(new));
        for name in olds.keys().chain(news.keys()).collect::<BTreeSet<_>>() {
            let inner = at.named(name);
            let subject = inner.subject.clone();
            match (olds.get(name), news.get(name)) {
                (Some(olds), Some(news)) => {
                    for index in 0..olds.len().max(news.len()) {
                        self.enqueue_either(olds.get(index), news.get(index), inner.clone());
                    }
                }
                (Some(olds), None) => {
                    self.hits.push(Hit::new(
                        self.breaking(),
                        &*olds[0].path,
                        format!("{subject} was removed"),
                    ));
                }
                (None, Some(news))
                    if is_required.contains_key(name) && !was_required.contains_key(name) =>
                {
                    self.moved(
                        Move::Narrowed,
                        at,
                        &news[0].path,
                        format!("{subject} was added, and is required"),
                    );
                }
                (None, Some(news)) => {
                    self.hits.push(Hit::new(
                        self.additive(),
                        &*news[0].path,
                        format!("{subject} was added"),
                    ));
                }
                (None, None) => {}
            }
        }
        // A property that came or went has had its hit.
        let stayed = |name: &str| olds.contains_key(name) == news.contains_key(name);
        for (name, place) in &is_required {
            if !was_required.contains_key(name) && stayed(name) {
                self.moved(
                    Move::Narrowed,
                    at,
                    &place.path,
                    format!("`{}` became required", label(name)),
                );
            }
        }
        for (name, place) in &was_required {
            if !is_required.contains_key(name) && stayed(name) {
                self.moved(
                    Move::Widened,
                    at,
                    &place.path,
                    format!("`{}` became optional", label(name)),
                );
            }
        }
    }

    fn members(&mut self, maps: &[Place<'a>]) -> BTreeMap<&'a str, Vec<Place<'a>>> {
        let mut members: BTreeMap<&str, Vec<Place>> = BTreeMap::new();
        for map in maps {
            for (name, value) in map.value.as_object().into_iter().flatten() {
                self.spend(map.cost() + name.len());
                members
                    .entry(name)
                    .or_default()
                    .push(map.child(name, value));
            }
        }
        members
    }

    fn required(&mut self, shape: &Shape<'a>) -> BTreeMap<&'a str, Place<'a>> {
        let mut required = BTreeMap::new();
        for list in shape.all("required") {
            self.spend(weight(list.value));
            let names = list
                .value
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            required.extend(names.map(|name| (name, list.clone())));
        }
        required
    }

    fn enqueue_either(&mut self, old: Option<&Place<'a>>, new: Option<&Place<'a>>, at: Position) {
        let Some(present) = new.or(old) else { return };
        let missing = Place::new(&ANYTHING, &present.path);
        self.enqueue(old.unwrap_or(&missing), new.unwrap_or(&missing), at);
    }

    /// One keyword whose value is a schema, or a list or a map of them.
    pub(super) fn nested(
        &mut self,
        keyword: &str,
        old: Option<&Place<'a>>,
        new: Option<&Place<'a>>,
        at: &Position,
    ) {
        let Some(present) = new.or(old) else { return };
        let all = |is: fn(&Value) -> bool| old.into_iter().chain(new).all(|place| is(place.value));
        let mut inner = at.inside();
        match keyword {
            "not" if at.polarity == Polarity::Same => inner.polarity = Polarity::Opposite,
            "not" if at.polarity == Polarity::Opposite => inner.polarity = Polarity::Same,
            "if" => inner.polarity = Polarity::Unknown,
            "additionalProperties" | "unevaluatedProperties" => {
                inner.subject = "an unlisted property".into()
            }
            _ => {}
        }
        match (keyword, old, new) {
            ("not" | "if" | "contains" | "anyOf" | "oneOf", None, _) => {
                self.moved(
                    Move::Narrowed,
                    at,
                    &present.path,
                    format!("{} gained `{keyword}`", at.subject),
                );
            }
            ("not" | "if" | "contains" | "anyOf" | "oneOf", _, None) => {
                self.moved(
                    Move::Widened,
                    at,
                    &present.path,
                    format!("{} lost `{keyword}`", at.subject),
                );
            }
            ("anyOf" | "oneOf", ..) if all(Value::is_array) => {
                let items = |list: Option<&Place<'a>>| list.map(Place::items).unwrap_or_default();
                let sides = Matcher {
                    old: self.shapes(&items(old), false),
                    new: self.shapes(&items(new), true),
                };
                if self.is_first_meeting(old.unwrap_or(present), present, at) {
                    self.branches(sides, inner);
                }
            }
            _ if SCHEMA_MAP_KEYWORDS.contains(&keyword) && all(Value::is_object) => {
                let [olds, news] =
                    [old, new].map(|map| self.members(map.map_or(&[], std::slice::from_ref)));
                for name in olds.keys().chain(news.keys()) {
                    let [old, new] =
                        [&olds, &news].map(|side| side.get(name).and_then(|places| places.first()));
                    self.enqueue_either(old, new, at.named(name));
                }
            }
            _ if all(Value::is_array) => {
                let [olds, news] =
                    [old, new].map(|list| list.map(Place::items).unwrap_or_default());
                for index in 0..olds.len().max(news.len()) {
                    self.enqueue_either(olds.get(index), news.get(index), inner.clone());
                }
            }
            _ => self.enqueue_either(old, new, inner),
        }
    }

    /// Compares the shapes' unions and takes them out. A schema that is none counts as a union of one.
    pub(super) fn unions(&mut self, old: &mut Shape<'a>, new: &mut Shape<'a>, at: &Position) {
        let [was, is] = [&mut *old, &mut *new].map(|shape| {
            let (keyword, _) = shape.union()?;
            let places = shape.keywords.get_mut(keyword)?;
            let union = places.remove(0);
            if places.is_empty() {
                shape.keywords.remove(keyword);
            }
            Some((keyword, union))
        });
        let sides = match (&was, &is) {
            (None, None) => return,
            (Some((was_keyword, was)), Some((keyword, is))) => {
                let sides = Matcher {
                    old: self.shapes(&branches(was), false),
                    new: self.shapes(&branches(is), true),
                };
                if was_keyword != keyword && !are_disjoint(&sides.new) {
                    let how = if *keyword == "oneOf" {
                        Move::Narrowed
                    } else {
                        Move::Widened
                    };
                    self.moved(
                        how,
                        at,
                        &is.path,
                        format!("{} went from `{was_keyword}` to `{keyword}`", at.subject),
                    );
                }
                sides
            }
            (Some((_, was)), None) => {
                let union = self.shapes(&branches(was), false);
                Matcher {
                    new: self.as_branches(new.split_off_constraints(old), &union),
                    old: union,
                }
            }
            (None, Some((_, is))) => {
                let union = self.shapes(&branches(is), true);
                Matcher {
                    old: self.as_branches(old.split_off_constraints(new), &union),
                    new: union,
                }
            }
        };
        let [was, is] = [(was, &*old), (is, &*new)]
            .map(|(union, shape)| union.map_or(shape.place.clone(), |(_, place)| place));
        if !self.is_first_meeting(&was, &is, at) {
            return;
        }
        let is_open = |side: &[Shape]| matches!(side, [only] if only.keywords.is_empty());
        if is_open(&sides.old) {
            self.moved(
                Move::Narrowed,
                at,
                &is.path,
                format!("{} became limited to alternatives", at.subject),
            );
        } else if is_open(&sides.new) {
            self.moved(
                Move::Widened,
                at,
                &was.path,
                format!("{} is no longer limited to alternatives", at.subject),
            );
        } else {
            self.branches(
                sides,
                Position {
                    is_branch: true,
                    ..at.clone()
                },
            );
        }
    }

    fn shapes(&mut self, places: &[Place<'a>], is_new: bool) -> Vec<Shape<'a>> {
        let root = if is_new {
            self.new_root.clone()
        } else {
            self.old_root.clone()
        };
        let paid = |place| {
            let shape = Shape::of(place, &root);
            let size: usize = shape
                .keywords
                .values()
                .flatten()
                .map(|place| weight(place.value))
                .sum();
            self.spend(shape.cost + size).then_some(shape)
        };
        places.iter().map_while(paid).collect()
    }

    /// Order means nothing among branches, so each is paired with the one most like it.
    fn branches(&mut self, mut sides: Matcher<Shape<'a>>, at: Position) {
        let mut pairs = sides.take(|shape| Some(contents(shape)));
        pairs.extend(sides.take(allowed_values));
        pairs.extend(sides.take(|shape| Some(tags(shape)).filter(|tags| !tags.is_empty())));
        pairs.extend(sides.take(|shape| {
            Some((
                allowed_types(shape),
                allowed_values(shape),
                property_names(shape),
            ))
        }));
        pairs.extend(sides.take(|shape| Some(allowed_types(shape))));
        pairs.extend(sides.take(|shape| allowed_types(shape)?.contains("integer").then_some(())));
        self.pending
            .extend(pairs.into_iter().map(|(old, new)| Pair {
                old,
                new,
                at: at.clone(),
            }));
        for (shapes, how, verb) in [
            (sides.old, Move::Narrowed, "lost"),
            (sides.new, Move::Widened, "gained"),
        ] {
            for shape in shapes {
                self.moved(
                    how,
                    &at,
                    &shape.place.path,
                    format!("{} {verb} an alternative", at.subject),
                );
            }
        }
    }

    /// A list of types is a union too, and so is an `enum` that faces a union of constants.
    fn as_branches(&mut self, shape: Shape<'a>, facing: &[Shape]) -> Vec<Shape<'a>> {
        let is_constant =
            |branch: &Shape| allowed_values(branch).is_some_and(|values| values.len() == 1);
        let (list, single) = if facing.iter().all(is_constant) && !shape.all("enum").is_empty() {
            ("enum", "const")
        } else {
            ("type", "type")
        };
        let [place] = shape.all(list) else {
            return vec![shape];
        };
        let mut members = place.items();
        members.retain(|member| {
            if list == "type" {
                member.value != "null"
            } else {
                !member.value.is_null()
            }
        });
        if members.len() < 2 || !self.spend(members.len() * shape.cost) {
            return vec![shape];
        }
        let branch = |member| {
            let mut branch = shape.clone();
            branch.keywords.remove(list);
            branch.keywords.insert(single, vec![member]);
            branch
        };
        members.into_iter().map(branch).collect()
    }
}

fn contents(shape: &Shape) -> Vec<(String, Vec<String>)> {
    let values = |places: &[Place]| places.iter().map(|place| value_key(place.value)).collect();
    shape
        .keywords
        .iter()
        .map(|(keyword, places)| ((*keyword).to_owned(), values(places)))
        .collect()
}

fn properties<'a>(shape: &Shape<'a>) -> impl Iterator<Item = (&'a String, &'a Value)> {
    shape
        .all("properties")
        .iter()
        .filter_map(|place| place.value.as_object())
        .flatten()
}

fn property_names<'a>(shape: &Shape<'a>) -> Vec<&'a String> {
    properties(shape).map(|(name, _)| name).collect()
}

/// The properties with one fixed value, which tell a tagged union's branches apart.
fn tags<'a>(shape: &Shape<'a>) -> Vec<(&'a String, String)> {
    let fixed = |schema: &Value| match schema["enum"].as_array().map(Vec::as_slice) {
        Some([only]) => Some(value_key(only)),
        _ => schema.get("const").map(value_key),
    };
    properties(shape)
        .filter_map(|(name, schema)| Some((name, fixed(schema)?)))
        .collect()
}

/// Whether no value fits two branches, so that `anyOf` and `oneOf` mean the same.
fn are_disjoint(shapes: &[Shape]) -> bool {
    let (mut types, mut tagged) = (BTreeSet::new(), BTreeSet::new());
    shapes.iter().all(|shape| match tags(shape) {
        tags if !tags.is_empty() => tagged.insert(tags),
        _ => allowed_types(shape).is_some_and(|own| own.into_iter().all(|name| types.insert(name))),
    })
}
