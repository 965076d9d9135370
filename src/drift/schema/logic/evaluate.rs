//! Whether a given value meets a term. Throughout, `None` means that this cannot be told.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::formats::has_format;
use super::solver::{Demand, FailedAttempts, SearchOutcome, SimpleTest, Solver};
use super::term::{NumberBound, Term, TermId, ValueKind};
use crate::drift::budget::json_size;
use crate::drift::diff::value_key;

impl<'a> Solver<'a> {
    pub fn meets(&mut self, term: TermId, value: &Value) -> Option<bool> {
        let term = self.terms.get(term);
        self.nested(|solver| solver.evaluate(&term, value))?
    }

    pub(super) fn satisfies(&mut self, demand: Demand, value: &Value) -> Option<bool> {
        Some(self.meets(demand.term, value)? == demand.holds)
    }

    /// Accepts a candidate if it passes every test.
    pub(super) fn check(&mut self, tests: &[SimpleTest<'a>], candidate: Value) -> SearchOutcome {
        if !self.budget.try_spend(tests.len()) {
            return SearchOutcome::Unknown;
        }
        let passes = self.for_all(tests, |solver, test| {
            Some(solver.evaluate(&test.term, &candidate)? == test.holds)
        });
        match passes {
            Some(true) => SearchOutcome::Found(candidate),
            Some(false) => SearchOutcome::Impossible,
            None => SearchOutcome::Unknown,
        }
    }

    /// The first candidate that passes every test. "Impossible" speaks only of these candidates.
    pub(super) fn first_passing(
        &mut self,
        tests: &[SimpleTest<'a>],
        candidates: impl IntoIterator<Item = Value>,
    ) -> SearchOutcome {
        let mut failed = FailedAttempts::default();
        for candidate in candidates {
            if !self.budget.try_spend(1 + json_size(&candidate) / 64) {
                return SearchOutcome::Unknown;
            }
            if let Some(value) = failed.note(self.check(tests, candidate)) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    fn evaluate(&mut self, term: &Term<'a>, value: &Value) -> Option<bool> {
        let kind = ValueKind::of(value);
        if !term.applies_to(kind) {
            return Some(true);
        }
        match term {
            Term::All(parts) => self.for_all(parts, |solver, part| solver.meets(*part, value)),
            Term::Any(parts) => {
                let fails_all = self.for_all(parts, |solver, part| {
                    solver.satisfies(Demand::fails(*part), value)
                });
                Some(!fails_all?)
            }
            Term::Not(inner) => Some(!self.meets(*inner, value)?),
            Term::Recursive(slot) => self.meets(self.terms.recursion_target(*slot), value),
            Term::Kinds(kinds) => Some(kinds.contains(&kind)),
            Term::Listed(values) => {
                self.budget.spend(json_size(value) / 16);
                Some(values.contains_key(&value_key(value)))
            }
            Term::Suggested(_) => Some(true),
            Term::Opaque(_) => None,
            Term::MinSize(_, size) => Some(size_of_value(value) >= *size),
            Term::MaxSize(_, size) => Some(size_of_value(value) <= *size),
            Term::Bound(bound) => is_within(value.as_f64()?, bound),
            Term::MultipleOf(step) => is_multiple(value.as_f64()?, step.as_f64()?),
            Term::Pattern(pattern) => {
                self.budget.spend(json_size(value) / 8);
                self.patterns.is_match(pattern, value.as_str()?)
            }
            Term::Format(format) => {
                self.budget.spend(json_size(value) / 8);
                has_format(format, value)
            }
            Term::Item(index, inner) => self.meets_if_present(*inner, value.get(index)),
            Term::ItemsFrom(start, inner) => {
                let items = value.as_array()?.iter().skip(*start);
                self.for_all(items, |solver, item| solver.meets(*inner, item))
            }
            Term::UniqueItems => {
                self.budget.spend(json_size(value) / 16);
                let keys: HashSet<String> = value.as_array()?.iter().map(value_key).collect();
                Some(keys.len() == size_of_value(value))
            }
            Term::Required(name) => Some(value.get(name).is_some()),
            Term::Property(name, inner) => self.meets_if_present(*inner, value.get(name)),
            Term::Members { names, values } => {
                self.members_meet(*names, *values, value.as_object()?)
            }
        }
    }

    fn meets_if_present(&mut self, term: TermId, value: Option<&Value>) -> Option<bool> {
        match value {
            Some(value) => self.meets(term, value),
            None => Some(true),
        }
    }

    fn members_meet(
        &mut self,
        names: TermId,
        values: TermId,
        members: &Map<String, Value>,
    ) -> Option<bool> {
        self.for_all(members, |solver, (name, value)| {
            match solver.meets(names, &Value::from(name.as_str())) {
                Some(false) => Some(true),
                Some(true) => solver.meets(values, value),
                None => solver.meets(values, value).filter(|meets| *meets),
            }
        })
    }

    /// One failure decides the answer, even if other entries cannot be told.
    fn for_all<T>(
        &mut self,
        entries: impl IntoIterator<Item = T>,
        mut holds: impl FnMut(&mut Self, T) -> Option<bool>,
    ) -> Option<bool> {
        let mut answer = Some(true);
        for entry in entries {
            match holds(self, entry) {
                Some(true) => {}
                Some(false) => return Some(false),
                None if self.budget.is_exhausted() => return None,
                None => answer = None,
            }
        }
        answer
    }
}

fn size_of_value(value: &Value) -> usize {
    match value {
        Value::String(text) => text.chars().count(),
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}

/// From here on, a double cannot tell neighbouring integers apart.
pub const INEXACT_MAGNITUDE: f64 = 9_007_199_254_740_992.0;

fn is_within(number: f64, bound: &NumberBound) -> Option<bool> {
    let limit = bound.limit.as_f64()?;
    if number == limit {
        return (limit.abs() < INEXACT_MAGNITUDE).then_some(!bound.is_exclusive);
    }
    Some((number > limit) == bound.is_lower)
}

/// Validators disagree on whether 0.3 is a multiple of 0.1, so a near miss cannot be told.
pub fn is_multiple(number: f64, step: f64) -> Option<bool> {
    let quotient = number / step;
    let distance = (quotient - quotient.round()).abs();
    if number.abs() >= INEXACT_MAGNITUDE || quotient.abs() >= INEXACT_MAGNITUDE {
        None
    } else if distance == 0.0 {
        Some(true)
    } else if distance < 1e-9 {
        None
    } else {
        Some(false)
    }
}
