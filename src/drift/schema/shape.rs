//! One schema with its notation taken away: `$ref`s followed, `allOf` merged, `null` set apart.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use serde_json::Value;

use super::limits::is_vacuous;
use crate::assess::resolve;
use crate::json::pointer;

/// Keywords that say nothing about which values are accepted.
pub const ANNOTATIONS: [&str; 6] = [
    "default",
    "deprecated",
    "description",
    "examples",
    "title",
    "$comment",
];
/// Keywords that only serve notation. Definitions are compared where they are used.
const NOTATION: [&str; 3] = ["$schema", "$defs", "definitions"];

/// Stands as the keyword of a value that is in a schema's place and is none.
pub const NOT_A_SCHEMA: &str = "bare value";

const LONGEST_PATH: usize = 1_000;

/// A value, and where it is written.
#[derive(Clone)]
pub struct Place<'a> {
    pub value: &'a Value,
    pub path: Rc<str>,
    /// Whether `path` stops at an ancestor.
    is_cut: bool,
}

impl<'a> Place<'a> {
    pub fn new(value: &'a Value, path: &str) -> Self {
        let is_cut = path.len() > LONGEST_PATH;
        Self {
            value,
            path: if is_cut { "".into() } else { path.into() },
            is_cut,
        }
    }

    pub fn child(&self, step: impl std::fmt::Display, value: &'a Value) -> Self {
        // A huge key would be repeated in every path below it, so such paths stop growing.
        let path = pointer(&self.path, step);
        let is_cut = self.is_cut || path.len() > LONGEST_PATH;
        Self {
            value,
            path: if is_cut {
                self.path.clone()
            } else {
                path.into()
            },
            is_cut,
        }
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten();
        items
            .enumerate()
            .map(|(index, item)| self.child(index, item))
            .collect()
    }

    /// The work of making this place, in the units of the walk's budget.
    pub fn cost(&self) -> usize {
        4 + self.path.len() / 16
    }

    pub fn address(&self) -> *const Value {
        self.value
    }
}

#[derive(Clone)]
pub struct Shape<'a> {
    pub place: Place<'a>,
    /// A keyword has several values where several of the merged schemas state it.
    pub keywords: BTreeMap<&'a str, Vec<Place<'a>>>,
    /// The schemas that were merged into this one.
    pub parts: HashSet<*const Value>,
    /// Whether this is `false`, which accepts nothing.
    pub never: bool,
    null_branch: bool,
    /// A measure of the work that building this took.
    pub cost: usize,
}

impl<'a> Shape<'a> {
    pub fn of(place: &Place<'a>, root: &Place<'a>) -> Self {
        let mut shape = Self {
            place: place.clone(),
            keywords: BTreeMap::new(),
            parts: HashSet::new(),
            never: false,
            null_branch: false,
            cost: 1,
        };
        // A list, not recursion: a chain of references can be as long as the schema.
        let mut pending = vec![place.clone()];
        while let Some(part) = pending.pop() {
            if shape.parts.insert(part.address()) {
                shape.merge(&part, root, &mut pending);
            }
        }
        shape
    }

    fn merge(&mut self, part: &Place<'a>, root: &Place<'a>, pending: &mut Vec<Place<'a>>) {
        let keywords = match part.value {
            Value::Object(keywords) => keywords,
            Value::Bool(accepts) => return self.never |= !accepts,
            _ => {
                return self
                    .keywords
                    .entry(NOT_A_SCHEMA)
                    .or_default()
                    .push(part.clone());
            }
        };
        for (keyword, value) in keywords {
            let place = part.child(keyword, value);
            self.cost += place.cost() + keyword.len();
            match (keyword.as_str(), value) {
                (keyword, _) if NOTATION.contains(&keyword) || is_vacuous(keyword, value) => {
                    continue;
                }
                ("nullable", Value::Bool(nullable)) => {
                    self.null_branch |= nullable;
                    continue;
                }
                ("$ref", Value::String(reference)) => {
                    self.cost += reference.len();
                    if let Some((value, path)) = resolve(root.value, value) {
                        pending.push(Place::new(value, &format!("{}{path}", root.path)));
                        continue;
                    }
                }
                ("allOf", Value::Array(all)) => {
                    self.cost += all.len() * place.cost();
                    pending.extend(place.items());
                    continue;
                }
                ("anyOf" | "oneOf", Value::Array(all)) => {
                    self.cost += all.len() * place.cost();
                    let others = branches(&place);
                    self.null_branch |= others.len() < all.len();
                    if others.len() == 1 {
                        pending.extend(others);
                        continue;
                    }
                    let is_nullable = |branch: &Value| {
                        members("type", &branch["type"])
                            .iter()
                            .any(|name| name == "null")
                    };
                    self.null_branch |= all.iter().any(is_nullable);
                }
                _ => {}
            }
            self.keywords.entry(keyword).or_default().push(place);
        }
    }

    pub fn all(&self, keyword: &str) -> &[Place<'a>] {
        self.keywords.get(keyword).map_or(&[], Vec::as_slice)
    }

    pub fn union(&self) -> Option<(&'static str, &Place<'a>)> {
        let array = |keyword| {
            Some((
                keyword,
                self.all(keyword)
                    .first()
                    .filter(|place| place.value.is_array())?,
            ))
        };
        array("anyOf").or_else(|| array("oneOf"))
    }

    /// Whether `null` is accepted; None where the schema does not limit types or values at all.
    pub fn nullable(&self) -> Option<bool> {
        let lists = |keyword, member: Value| {
            self.all(keyword)
                .iter()
                .map(move |place| members(keyword, place.value).contains(&member))
        };
        let limits: Vec<bool> = lists("type", "null".into())
            .chain(lists("enum", Value::Null))
            .chain(lists("const", Value::Null))
            .collect();
        (self.null_branch || !limits.is_empty() || self.union().is_some())
            .then(|| self.null_branch || !limits.is_empty() && limits.iter().all(|allows| *allows))
    }

    /// Moves the constraints into a shape of their own, as if they were a union's only branch.
    pub fn split_off_constraints(&mut self, shared: &Shape) -> Self {
        let mut branch = self.clone();
        let stays =
            |keyword: &str| ANNOTATIONS.contains(&keyword) || shared.keywords.contains_key(keyword);
        branch.keywords.retain(|keyword, _| !stays(keyword));
        self.keywords.retain(|keyword, _| stays(keyword));
        branch
    }
}

/// A union's branches, without a plain `{"type": "null"}`.
pub fn branches<'a>(union: &Place<'a>) -> Vec<Place<'a>> {
    let is_null = |branch: &Value| {
        branch["type"] == "null" && branch.as_object().is_some_and(|all| all.len() == 1)
    };
    union
        .items()
        .into_iter()
        .filter(|branch| !is_null(branch.value))
        .collect()
}

/// The members of a set keyword, which may be written as one bare value.
pub fn members<'a>(keyword: &str, value: &'a Value) -> &'a [Value] {
    match value {
        Value::Array(members) if keyword != "const" => members,
        single => std::slice::from_ref(single),
    }
}
