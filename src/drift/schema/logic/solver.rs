//! The state of a search, and the types that its parts share.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::Value;

use super::patterns::PatternCache;
use super::term::{Term, TermId, Terms};
use crate::drift::budget::WorkBudget;

#[derive(Clone, PartialEq)]
pub enum SearchOutcome {
    Found(Value),
    Impossible,
    Unknown,
}

/// The outcome of trying several ways in turn, while none of them has found a value.
#[derive(Default)]
pub struct FailedAttempts {
    any_unknown: bool,
}

impl FailedAttempts {
    /// Returns the value if the attempt found one, and otherwise remembers how it failed.
    pub fn note(&mut self, attempt: SearchOutcome) -> Option<Value> {
        match attempt {
            SearchOutcome::Found(value) => return Some(value),
            SearchOutcome::Unknown => self.any_unknown = true,
            SearchOutcome::Impossible => {}
        }
        None
    }

    pub fn conclusion(&self) -> SearchOutcome {
        if self.any_unknown {
            SearchOutcome::Unknown
        } else {
            SearchOutcome::Impossible
        }
    }
}

/// A term that must hold, or must fail.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Demand {
    pub term: TermId,
    pub holds: bool,
}

impl Demand {
    pub fn meets(term: TermId) -> Self {
        Self { term, holds: true }
    }

    pub fn fails(term: TermId) -> Self {
        Self { term, holds: false }
    }

    pub fn opposite(self) -> Self {
        Self {
            holds: !self.holds,
            ..self
        }
    }
}

/// A demand on a term that has no `and`, `or` or `not` at its top.
#[derive(Clone)]
pub struct SimpleTest<'a> {
    pub term: Rc<Term<'a>>,
    pub holds: bool,
}

/// The sizes that a string, an array or an object may have.
#[derive(Clone, Copy)]
pub struct SizeRange {
    pub min: usize,
    pub max: usize,
}

impl SizeRange {
    /// `None` means that no size passes the tests.
    pub fn of(tests: &[SimpleTest]) -> Option<Self> {
        let mut min = 0;
        let mut max = usize::MAX;
        for test in tests {
            match (&*test.term, test.holds) {
                (Term::MinSize(_, size), true) => min = min.max(*size),
                (Term::MaxSize(_, size), true) => max = max.min(*size),
                (Term::MinSize(_, size), false) => max = max.min(size.checked_sub(1)?),
                (Term::MaxSize(_, size), false) => min = min.max(size.saturating_add(1)),
                _ => {}
            }
        }
        (min <= max).then_some(Self { min, max })
    }
}

/// A search for a value, with the name that the value will stand under.
#[derive(PartialEq, Eq, Hash)]
pub struct SearchKey {
    pub demands: Vec<Demand>,
    pub name: String,
}

pub struct Solver<'a> {
    pub terms: Terms<'a>,
    pub patterns: PatternCache<'a>,
    pub budget: WorkBudget,
    /// How deeply the recursive methods are nested.
    pub(super) depth: usize,
    pub(super) solved: HashMap<SearchKey, SearchOutcome>,
    /// The searches that are under way.
    pub(super) open: HashSet<Vec<Demand>>,
    /// The open searches that came up again within themselves, and were there taken as impossible.
    pub(super) assumed_impossible: HashSet<Vec<Demand>>,
}

/// Keeps the recursive methods within a thread's stack.
const MAX_DEPTH: usize = 150;

impl<'a> Solver<'a> {
    pub fn new(patterns: PatternCache<'a>) -> Self {
        Self {
            terms: Terms::new(),
            patterns,
            budget: WorkBudget::of(0),
            depth: 0,
            solved: HashMap::new(),
            open: HashSet::new(),
            assumed_impossible: HashSet::new(),
        }
    }

    /// Runs one level of a recursive method. `None` means that the depth or the budget ran out.
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH || !self.budget.try_spend(1) {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }
}
