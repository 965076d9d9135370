//! What a difference between two schemas means.
//!
//! Both are walked together from a list of pending pairs. Each side is first reduced to a [`Shape`], so that
//! notation makes no hit. A pair is compared once, which ends `$ref` cycles and fan-out, and a budget in
//! proportion to the schemas' size bounds the rest. `keywords` judges one pair; `nested` finds the next ones.

mod keywords;
mod limits;
mod nested;
mod shape;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use serde_json::Value;

use super::{Hit, rules};
use crate::assess::each_text;
use crate::surface::normal::same_value;
use crate::text::label;
use limits::Move;
use shape::{Place, Shape};

/// The schema that a missing one stands for.
static ANYTHING: Value = Value::Bool(true);

/// How a schema's acceptance bears on that of the whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Polarity {
    Same,
    /// Under `not`.
    Opposite,
    /// Under `if`.
    Unknown,
}

struct Pair<'a> {
    old: Shape<'a>,
    new: Shape<'a>,
    at: Position,
}

#[derive(Clone)]
struct Position {
    /// What details call this schema.
    subject: Rc<str>,
    polarity: Polarity,
    /// A union's branch, whose parent has already judged `null`.
    is_branch: bool,
}

impl Position {
    fn inside(&self) -> Self {
        Self {
            is_branch: false,
            ..self.clone()
        }
    }

    fn named(&self, name: &str) -> Self {
        Self {
            subject: format!("`{}`", label(name)).into(),
            ..self.inside()
        }
    }
}

struct Walk<'a> {
    is_output: bool,
    old_root: Place<'a>,
    new_root: Place<'a>,
    pending: VecDeque<Pair<'a>>,
    compared: HashSet<(*const Value, *const Value, Polarity)>,
    /// The groups of keywords already judged, which many references can share.
    judged: HashSet<([Vec<*const Value>; 2], Polarity)>,
    /// Every schema that took part in a comparison.
    reached: HashSet<*const Value>,
    budget: usize,
    hits: Vec<Hit>,
}

/// The hits for a tool's `inputSchema` or `outputSchema`: at least one where it differs.
pub fn grade(field: &str, old: Option<&Value>, new: Option<&Value>) -> Vec<Hit> {
    let (is_output, path) = (field == "outputSchema", format!("/{field}"));
    match (old, new) {
        (None, None) => return Vec::new(),
        (Some(old), Some(new)) if same_value(old, new) => return Vec::new(),
        _ => {}
    }
    // A null schema is a missing one.
    let [old, new] = [old, new].map(|schema| schema.filter(|schema| !schema.is_null()));
    match (is_output, old, new) {
        (true, None, Some(_)) => {
            return vec![Hit::new(
                rules::OUTPUT_ADDITIVE,
                path,
                "the result gained a schema",
            )];
        }
        (true, Some(_), None) => {
            return vec![Hit::new(
                rules::OUTPUT_BREAKING,
                path,
                "the result lost its schema",
            )];
        }
        _ => {}
    }
    let [old, new] = [old, new].map(|value| Place::new(value.unwrap_or(&ANYTHING), &path));
    let subject = if is_output { "the result" } else { "the input" };
    let root = Position {
        subject: subject.into(),
        polarity: Polarity::Same,
        is_branch: false,
    };
    let mut walk = Walk {
        is_output,
        old_root: old.clone(),
        new_root: new.clone(),
        pending: VecDeque::new(),
        compared: HashSet::new(),
        judged: HashSet::new(),
        reached: HashSet::new(),
        budget: budget(weight(old.value) + weight(new.value)),
        hits: Vec::new(),
    };
    walk.enqueue(&old, &new, root.clone());
    walk.run();
    let strays = walk.unused_definitions(&root);
    if walk.budget == 0 {
        // Whatever was not reached could be a description, so this must not be graded lower than one.
        let detail = "the schema is too intricate to compare in full";
        walk.moved(Move::Shifted, &root, &path, detail.to_owned());
        walk.hits
            .push(Hit::new(rules::NESTED_DESCRIPTION, &path, detail));
    }
    // Beside other hits, new definitions and new prose are most likely those of a new parameter.
    if walk.hits.is_empty() {
        walk.hits = strays;
        walk.hits.extend(stowaway(&old, &new));
    }
    if walk.hits.is_empty() {
        walk.hits.push(Hit::new(
            rules::NOTATION,
            path,
            format!("{subject} is written differently"),
        ));
    }
    walk.hits
}

impl<'a> Walk<'a> {
    fn run(&mut self) {
        while let Some(pair) = self.pending.pop_front().filter(|_| self.budget > 0) {
            self.reached
                .extend(pair.old.parts.iter().chain(&pair.new.parts));
            self.compare(pair);
        }
    }

    fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0
    }

    fn is_first_meeting(&mut self, old: &Place, new: &Place, at: &Position) -> bool {
        self.spend(1)
            && self
                .compared
                .insert((old.address(), new.address(), at.polarity))
    }

    fn is_new_work(&mut self, keywords: &[&str], old: &Shape, new: &Shape, at: &Position) -> bool {
        let places = |shape: &Shape| {
            keywords
                .iter()
                .flat_map(|keyword| shape.all(keyword))
                .map(Place::address)
                .collect()
        };
        self.judged
            .insert(([places(old), places(new)], at.polarity))
    }

    fn enqueue(&mut self, old: &Place<'a>, new: &Place<'a>, at: Position) {
        if self.is_first_meeting(old, new, &at) {
            let (old, new) = (
                Shape::of(old, &self.old_root),
                Shape::of(new, &self.new_root),
            );
            self.spend(old.cost + new.cost);
            self.pending.push_back(Pair { old, new, at });
        }
    }

    /// Definitions that nothing refers to are still shown to the model, and may be referred to from outside.
    /// Compares those on both sides, and returns a hit for each new one.
    fn unused_definitions(&mut self, root: &Position) -> Vec<Hit> {
        let mut strays = Vec::new();
        for keyword in ["$defs", "definitions"] {
            let (old_root, new_root) = (self.old_root.clone(), self.new_root.clone());
            let (old_all, new_all) = (&old_root.value[keyword], &new_root.value[keyword]);
            for (name, value) in new_all.as_object().into_iter().flatten() {
                let new = new_root.child(keyword, new_all).child(name, value);
                match old_all
                    .get(name)
                    .map(|old| old_root.child(keyword, old_all).child(name, old))
                {
                    _ if self.reached.contains(&new.address()) => {}
                    Some(old) => self.enqueue(&old, &new, root.named(name)),
                    None => strays.push(Hit::new(
                        rules::SCHEMA_OTHER,
                        &*new.path,
                        format!("`{}` was defined", label(name)),
                    )),
                }
            }
        }
        self.run();
        strays
    }

    /// Narrowing breaks those who send a value; widening breaks those who receive one.
    fn moved(&mut self, how: Move, at: &Position, path: &str, detail: String) {
        let is_safe = match (how, at.polarity) {
            (Move::Shifted, _) | (_, Polarity::Unknown) => false,
            (how, polarity) => {
                (how == Move::Widened) ^ (polarity == Polarity::Opposite) ^ self.is_output
            }
        };
        self.hits.push(Hit::new(
            if is_safe {
                self.additive()
            } else {
                self.breaking()
            },
            path,
            detail,
        ));
    }

    fn additive(&self) -> &'static rules::Rule {
        if self.is_output {
            rules::OUTPUT_ADDITIVE
        } else {
            rules::INPUT_ADDITIVE
        }
    }

    fn breaking(&self) -> &'static rules::Rule {
        if self.is_output {
            rules::OUTPUT_BREAKING
        } else {
            rules::INPUT_BREAKING
        }
    }
}

/// New prose is never mere notation, even where no validator would look.
fn stowaway(old: &Place, new: &Place) -> Option<Hit> {
    let mut known = HashSet::new();
    each_text(old.value, &mut |text| {
        known.insert(text.text.to_owned());
    });
    // Not every script puts spaces between words.
    let is_prose = |text: &str| {
        text.split_whitespace().nth(2).is_some() || !text.is_ascii() && text.len() > 30
    };
    let mut hit = None;
    each_text(new.value, &mut |text| {
        if hit.is_none() && is_prose(text.text) && !known.contains(text.text) {
            let path = format!("{}{}", new.path, text.path);
            hit = Some(Hit::new(
                rules::NESTED_DESCRIPTION,
                path,
                "text appeared in a part that nothing uses",
            ));
        }
    });
    hit
}

/// Generous for schemas of a usual size, and a small multiple for huge ones.
fn budget(weight: usize) -> usize {
    (300 * (weight + 100)).min(16 * weight + 2_000_000)
}

/// Roughly the length of a value's JSON.
fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => 2 + text.len(),
        Value::Array(items) => 2 + items.iter().map(weight).sum::<usize>(),
        Value::Object(members) => {
            2 + members
                .iter()
                .map(|(key, member)| key.len() + weight(member))
                .sum::<usize>()
        }
        _ => 4,
    }
}
