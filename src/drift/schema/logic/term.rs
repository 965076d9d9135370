//! Formulas about one JSON value.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde_json::{Number, Value};

use crate::drift::diff::value_key;

/// Every JSON value is of exactly one kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValueKind {
    String,
    Integer,
    Boolean,
    Object,
    Array,
    /// A number that is not an integer.
    Fraction,
    Null,
}

impl ValueKind {
    pub fn of(value: &Value) -> Self {
        let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) if is_whole => Self::Integer,
            Value::Number(_) => Self::Fraction,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(usize);

impl TermId {
    pub fn number(self) -> usize {
        self.0
    }
}

/// As in JSON Schema, a test that is about one kind of value holds for all the other kinds.
#[derive(PartialEq, Eq, Hash)]
pub enum Term<'a> {
    All(Vec<TermId>),
    Any(Vec<TermId>),
    Not(TermId),
    /// A schema that contains itself. [`Terms::recursion_target`] gives its term.
    Recursive(usize),
    Kinds(Vec<ValueKind>),
    /// One of these values, each under its [`value_key`].
    Listed(BTreeMap<String, Value>),
    /// Always holds. It carries a schema's default and examples to the search.
    Suggested(Vec<&'a Value>),
    /// A test that cannot be run. Two with the same key are the same test.
    Opaque(String),
    /// The length of a string or an array, or the number of an object's members.
    MinSize(ValueKind, usize),
    MaxSize(ValueKind, usize),
    Bound(NumberBound),
    MultipleOf(Number),
    Pattern(&'a str),
    Format(&'a str),
    /// The item at this index meets the term, if there is one.
    Item(usize, TermId),
    /// Every item from this index on meets the term.
    ItemsFrom(usize, TermId),
    UniqueItems,
    Required(&'a str),
    /// The member of this name meets the term, if there is one.
    Property(&'a str, TermId),
    /// Every member whose name meets `names` has a value that meets `values`.
    Members {
        names: TermId,
        values: TermId,
    },
}

#[derive(PartialEq, Eq, Hash)]
pub struct NumberBound {
    pub limit: Number,
    pub is_lower: bool,
    pub is_exclusive: bool,
}

impl Term<'_> {
    /// Whether a value of this kind can fail the test.
    pub fn applies_to(&self, kind: ValueKind) -> bool {
        match self {
            Self::MinSize(own, _) | Self::MaxSize(own, _) => *own == kind,
            Self::Bound(_) | Self::MultipleOf(_) => {
                matches!(kind, ValueKind::Integer | ValueKind::Fraction)
            }
            Self::Pattern(_) | Self::Format(_) => kind == ValueKind::String,
            Self::Item(..) | Self::ItemsFrom(..) | Self::UniqueItems => kind == ValueKind::Array,
            Self::Required(_) | Self::Property(..) | Self::Members { .. } => {
                kind == ValueKind::Object
            }
            _ => true,
        }
    }
}

/// Stores each term once, so that equal terms have the same id.
pub struct Terms<'a> {
    by_id: Vec<Rc<Term<'a>>>,
    ids: HashMap<Rc<Term<'a>>, TermId>,
    recursion_targets: Vec<TermId>,
}

impl<'a> Terms<'a> {
    pub const ANYTHING: TermId = TermId(0);
    pub const NOTHING: TermId = TermId(1);

    pub fn new() -> Self {
        let mut terms = Self {
            by_id: Vec::new(),
            ids: HashMap::new(),
            recursion_targets: Vec::new(),
        };
        terms.add(Term::All(Vec::new()));
        terms.add(Term::Any(Vec::new()));
        terms
    }

    pub fn get(&self, id: TermId) -> Rc<Term<'a>> {
        self.by_id[id.0].clone()
    }

    pub fn add(&mut self, term: Term<'a>) -> TermId {
        if let Term::Property(_, inner)
        | Term::Item(_, inner)
        | Term::ItemsFrom(_, inner)
        | Term::Members { values: inner, .. } = term
            && inner == Self::ANYTHING
        {
            return Self::ANYTHING;
        }
        if let Some(id) = self.ids.get(&term) {
            return *id;
        }
        let id = TermId(self.by_id.len());
        let term = Rc::new(term);
        self.by_id.push(term.clone());
        self.ids.insert(term, id);
        id
    }

    pub fn all(&mut self, parts: Vec<TermId>) -> TermId {
        let parts = distinct_without(parts, Self::ANYTHING);
        match parts[..] {
            [only] => only,
            [Self::NOTHING, ..] => Self::NOTHING,
            _ => self.add(Term::All(parts)),
        }
    }

    pub fn any(&mut self, parts: Vec<TermId>) -> TermId {
        let parts = distinct_without(parts, Self::NOTHING);
        match parts[..] {
            [only] => only,
            [Self::ANYTHING, ..] => Self::ANYTHING,
            _ => self.add(Term::Any(parts)),
        }
    }

    pub fn not(&mut self, id: TermId) -> TermId {
        match (id, &*self.get(id)) {
            (Self::ANYTHING, _) => Self::NOTHING,
            (Self::NOTHING, _) => Self::ANYTHING,
            (_, Term::Not(inner)) => *inner,
            _ => self.add(Term::Not(id)),
        }
    }

    /// Holds for a value that meets `accepting` and fails `refusing`.
    pub fn difference(&mut self, accepting: TermId, refusing: TermId) -> TermId {
        let refused = self.not(refusing);
        self.all(vec![accepting, refused])
    }

    pub fn implication(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        let no_premise = self.not(premise);
        self.any(vec![no_premise, conclusion])
    }

    pub fn kind(&mut self, kind: ValueKind) -> TermId {
        self.add(Term::Kinds(vec![kind]))
    }

    pub fn listed(&mut self, values: impl IntoIterator<Item = Value>) -> TermId {
        let by_key = values.into_iter().map(|value| (value_key(&value), value));
        self.add(Term::Listed(by_key.collect()))
    }

    /// Makes room for a term that is not finished yet, and returns the slot's number.
    pub fn open_recursion(&mut self) -> usize {
        self.recursion_targets.push(Self::ANYTHING);
        self.recursion_targets.len() - 1
    }

    pub fn close_recursion(&mut self, slot: usize, target: TermId) {
        self.recursion_targets[slot] = target;
    }

    pub fn recursion_target(&self, slot: usize) -> TermId {
        self.recursion_targets[slot]
    }
}

/// Sorted, so that the order in which the parts were written makes no difference.
fn distinct_without(mut parts: Vec<TermId>, neutral: TermId) -> Vec<TermId> {
    parts.retain(|part| *part != neutral);
    parts.sort();
    parts.dedup();
    parts
}
