//! Reduces demands to lists of simple tests, one kind of value at a time.
//!
//! An `or` is put off until a value has been built from the rest. Only if that value fails it are
//! its options tried in turn. That keeps values small, and a tagged union cheap.

use std::collections::HashSet;

use serde_json::Value;

use super::solver::{Demand, FailedAttempts, SearchKey, SearchOutcome, SimpleTest, Solver};
use super::term::{Term, TermId, ValueKind};
use crate::drift::budget::json_size;

/// The order in which kinds are tried: the most natural in a call comes first.
const KINDS: [ValueKind; 7] = [
    ValueKind::String,
    ValueKind::Integer,
    ValueKind::Boolean,
    ValueKind::Object,
    ValueKind::Array,
    ValueKind::Fraction,
    ValueKind::Null,
];

/// What has been settled about a value of one kind.
#[derive(Clone)]
struct SearchBranch<'a> {
    kind: ValueKind,
    accepted: HashSet<Demand>,
    tests: Vec<SimpleTest<'a>>,
    /// At least one demand of each list must be met.
    choices: Vec<Vec<Demand>>,
    suggestions: Vec<&'a Value>,
    has_opaque_test: bool,
}

impl SearchBranch<'_> {
    fn new(kind: ValueKind) -> Self {
        Self {
            kind,
            accepted: HashSet::new(),
            tests: Vec::new(),
            choices: Vec::new(),
            suggestions: Vec::new(),
            has_opaque_test: false,
        }
    }

    fn size(&self) -> usize {
        self.accepted.len() + self.choices.iter().map(Vec::len).sum::<usize>()
    }

    /// Drops the choices that are met and the options that are ruled out. The narrowest comes first.
    fn simplify_choices(&mut self) {
        let accepted = &self.accepted;
        self.choices
            .retain(|options| !options.iter().any(|option| accepted.contains(option)));
        for options in &mut self.choices {
            options.retain(|option| !accepted.contains(&option.opposite()));
        }
        self.choices.sort_by_key(Vec::len);
    }
}

impl<'a> Solver<'a> {
    /// A whole call or result that meets the term. It is an object if it can be.
    pub fn find(&mut self, term: TermId) -> SearchOutcome {
        let object = Demand::meets(self.terms.kind(ValueKind::Object));
        let mut failed = FailedAttempts::default();
        for kind in [object, object.opposite()] {
            if let Some(value) = failed.note(self.solve(vec![Demand::meets(term), kind], "")) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    /// A value that meets every demand, and that suits the name if it can.
    pub(super) fn solve(&mut self, mut demands: Vec<Demand>, name: &str) -> SearchOutcome {
        demands.sort();
        demands.dedup();
        self.budget.spend(demands.len() + name.len() / 16);
        let key = SearchKey {
            demands: demands.clone(),
            name: name.to_owned(),
        };
        if let Some(solution) = self.solved.get(&key) {
            return self.charge_for(solution.clone());
        }
        // The smallest value that meets the demands holds no smaller one that meets them too.
        if !self.open.insert(demands.clone()) {
            self.assumed_impossible.insert(demands);
            return SearchOutcome::Impossible;
        }

        let solution = self.solve_for_each_kind(&demands, name);
        self.open.remove(&demands);
        if self.assumed_impossible.remove(&demands) && solution != SearchOutcome::Impossible {
            self.budget.spend(self.solved.len() / 8);
            self.solved
                .retain(|_, solution| *solution != SearchOutcome::Impossible);
        }
        if !self.budget.is_exhausted() {
            self.solved.insert(key, solution.clone());
        }
        self.charge_for(solution)
    }

    /// Each use of a value copies it, so nested arrays could otherwise grow without bound.
    fn charge_for(&mut self, solution: SearchOutcome) -> SearchOutcome {
        if let SearchOutcome::Found(value) = &solution
            && !self.budget.try_spend(json_size(value) / 8)
        {
            return SearchOutcome::Unknown;
        }
        solution
    }

    fn solve_for_each_kind(&mut self, demands: &[Demand], name: &str) -> SearchOutcome {
        let mut failed = FailedAttempts::default();
        for kind in KINDS {
            let attempt = self.search(SearchBranch::new(kind), demands.to_vec(), name);
            if let Some(value) = failed.note(attempt) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    fn search(
        &mut self,
        mut branch: SearchBranch<'a>,
        more: Vec<Demand>,
        name: &str,
    ) -> SearchOutcome {
        let solution = self.nested(|solver| {
            if !solver.accept_demands(&mut branch, more) {
                return SearchOutcome::Impossible;
            }
            solver.search_choices(branch, name)
        });
        solution.unwrap_or(SearchOutcome::Unknown)
    }

    fn search_choices(&mut self, mut branch: SearchBranch<'a>, name: &str) -> SearchOutcome {
        branch.simplify_choices();
        let is_forced = branch.choices.first().is_some_and(|first| first.len() <= 1);
        let mut next_choice = 0;
        if !is_forced {
            match self.build_value(&branch, name) {
                SearchOutcome::Found(value) => match self.first_unmet_choice(&branch, &value) {
                    Some(index) => next_choice = index,
                    None if branch.has_opaque_test => return SearchOutcome::Unknown,
                    None => return SearchOutcome::Found(value),
                },
                SearchOutcome::Unknown if !branch.choices.is_empty() => {}
                failure => return failure,
            }
        }

        let mut failed = FailedAttempts::default();
        for option in branch.choices.remove(next_choice) {
            if !self.budget.try_spend(branch.size() / 8) {
                return SearchOutcome::Unknown;
            }
            if let Some(value) = failed.note(self.search(branch.clone(), vec![option], name)) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    fn first_unmet_choice(&mut self, branch: &SearchBranch, value: &Value) -> Option<usize> {
        for (index, options) in branch.choices.iter().enumerate() {
            let mut options = options.iter();
            if !options.any(|option| self.satisfies(*option, value) == Some(true)) {
                return Some(index);
            }
        }
        None
    }

    /// Adds demands to a branch. Returns false if they contradict it.
    fn accept_demands(&mut self, branch: &mut SearchBranch<'a>, mut pending: Vec<Demand>) -> bool {
        while let Some(demand) = pending.pop() {
            self.budget.spend(1);
            if branch.accepted.contains(&demand.opposite()) {
                return false;
            }
            if !branch.accepted.insert(demand) {
                continue;
            }
            let holds = demand.holds;
            let same_demand = |term: &TermId| Demand { term: *term, holds };
            let term = self.terms.get(demand.term);
            let mut is_true = holds;
            match (&*term, holds) {
                (Term::All(parts), true) | (Term::Any(parts), false) => {
                    pending.extend(parts.iter().rev().map(same_demand));
                }
                (Term::All(parts), false) | (Term::Any(parts), true) => {
                    self.budget.spend(parts.len() / 8);
                    branch.choices.push(parts.iter().map(same_demand).collect());
                }
                (Term::Not(inner), _) => pending.push(same_demand(inner).opposite()),
                (Term::Recursive(slot), _) => {
                    pending.push(same_demand(&self.terms.recursion_target(*slot)));
                }
                (Term::Kinds(kinds), _) => is_true = kinds.contains(&branch.kind),
                (Term::Suggested(values), _) => {
                    branch.suggestions.extend(values);
                    is_true = true;
                }
                (Term::Opaque(_), _) => branch.has_opaque_test = true,
                _ if !term.applies_to(branch.kind) => is_true = true,
                _ => branch.tests.push(SimpleTest { term, holds }),
            }
            if is_true != holds {
                return false;
            }
        }
        true
    }

    /// A value that passes the branch's simple tests.
    fn build_value(&mut self, branch: &SearchBranch<'a>, name: &str) -> SearchOutcome {
        let SearchBranch { kind, tests, .. } = branch;
        let suggestions = branch.suggestions.iter().copied();
        let suitable = suggestions.filter(|value| is_good_suggestion(value, *kind));
        if let SearchOutcome::Found(value) = self.first_passing(tests, suitable.cloned()) {
            return SearchOutcome::Found(value);
        }
        for test in tests {
            if let (Term::Listed(values), true) = (&*test.term, test.holds) {
                self.budget.spend(values.len() / 8);
                let of_kind = values.values().filter(|v| ValueKind::of(v) == *kind);
                return self.first_passing(tests, of_kind.cloned());
            }
        }
        match kind {
            ValueKind::Null => self.first_passing(tests, [Value::Null]),
            ValueKind::Boolean => self.first_passing(tests, [true.into(), false.into()]),
            ValueKind::Integer => self.build_integer(tests, name),
            ValueKind::Fraction => self.build_fraction(tests, name),
            ValueKind::String => self.build_string(tests, name),
            ValueKind::Array => self.build_array(tests, name),
            ValueKind::Object => self.build_object(tests),
        }
    }
}

/// An empty default says little, and an example of an object has more members than are needed.
fn is_good_suggestion(value: &Value, kind: ValueKind) -> bool {
    let is_empty = value == "" || value.as_array().is_some_and(Vec::is_empty);
    ValueKind::of(value) == kind && kind != ValueKind::Object && !is_empty
}
