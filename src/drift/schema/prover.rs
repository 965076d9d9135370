//! Answers whether a value exists that one schema accepts and the other refuses.

use serde_json::Value;

use super::logic::{
    Excused, PatternCache, SearchOutcome, Solver, Term, TermId, Terms, Translator, ValueKind,
};
use super::route::{RouteStep, SchemaRoute, WrittenKeyword};
use super::validator::{Validation, validate};
use crate::drift::budget::{WorkBudget, json_size};

/// The solver's steps for one question.
const STEPS_PER_QUESTION: usize = 150_000;
/// A confirmation by the validator counts as this many steps.
const STEPS_PER_CONFIRMATION: usize = 2_000;
const STEPS_PER_PATTERN: usize = 2_000;
/// What a step costs, in the units of a server's budget.
const WORK_PER_STEP: usize = 4;

/// Which values are sought.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValuesSought {
    /// Those that the old schema accepts and the new one refuses.
    Lost,
    /// Those that the new schema accepts and the old one refused.
    Gained,
}

impl ValuesSought {
    pub fn opposite(self) -> Self {
        match self {
            Self::Lost => Self::Gained,
            Self::Gained => Self::Lost,
        }
    }

    fn sides<T>(self, old: T, new: T) -> ProofSides<T> {
        match self {
            Self::Lost => ProofSides {
                accepting: old,
                refusing: new,
            },
            Self::Gained => ProofSides {
                accepting: new,
                refusing: old,
            },
        }
    }
}

struct ProofSides<T> {
    accepting: T,
    refusing: T,
}

pub struct Prover<'a> {
    old_root: &'a Value,
    new_root: &'a Value,
    old: Translator<'a>,
    new: Translator<'a>,
    solver: Solver<'a>,
    /// Holds for every value that is worth considering.
    universe: TermId,
    /// The steps left for all questions about routes together.
    steps_left: usize,
    /// The steps that all questions and confirmations have taken.
    steps_taken: usize,
}

impl<'a> Prover<'a> {
    pub fn new(old_root: &'a Value, new_root: &'a Value, patterns: PatternCache<'a>) -> Self {
        let size = json_size(old_root) + json_size(new_root);
        Self {
            old_root,
            new_root,
            old: Translator::new(old_root, Excused::new()),
            new: Translator::new(new_root, Excused::new()),
            solver: Solver::new(patterns),
            universe: Terms::ANYTHING,
            steps_left: (50_000 + 200 * size).min(1_000_000),
            steps_taken: 0,
        }
    }

    /// In the units of a server's budget.
    pub fn work_done(&self) -> usize {
        let pattern_steps = self.solver.patterns.compiled_count() * STEPS_PER_PATTERN;
        WORK_PER_STEP * (self.steps_taken + pattern_steps)
    }

    pub fn consider_only_objects(&mut self) {
        self.universe = self.solver.terms.kind(ValueKind::Object);
    }

    /// A whole value on which the schemas disagree at the end of the route.
    pub fn find_at(&mut self, route: &SchemaRoute<'a>, sought: ValuesSought) -> SearchOutcome {
        if self.steps_left == 0 {
            return SearchOutcome::Unknown;
        }
        let mut goal = Terms::ANYTHING;
        for step in route.steps_backwards() {
            goal = self.step_term(step, goal, sought);
        }
        let steps = self.steps_left.min(STEPS_PER_QUESTION);
        let solution = self.find(goal, steps);
        self.steps_left -= steps - self.solver.budget.remaining();
        solution
    }

    /// A value on which the schemas disagree, and would still do without the excused parts.
    pub fn find_anywhere(&mut self, sought: ValuesSought, excused: Excused) -> SearchOutcome {
        let refusing = sought.sides(self.old_root, self.new_root).refusing;
        let mut goal = self.disagreement(self.old_root, self.new_root, sought);
        if !excused.is_empty() {
            let terms = &mut self.solver.terms;
            let lenient = Translator::new(refusing, excused).root(terms);
            goal = terms.difference(goal, lenient);
        }
        let size = json_size(self.old_root) + json_size(self.new_root);
        self.find(goal, (20_000 + 100 * size).min(2 * STEPS_PER_QUESTION))
    }

    /// If the validator agrees that the value is a witness: the names that lead to the refused part.
    pub fn confirm(&mut self, value: &Value, sought: ValuesSought) -> Option<Vec<String>> {
        self.steps_left = self.steps_left.saturating_sub(STEPS_PER_CONFIRMATION);
        self.steps_taken += STEPS_PER_CONFIRMATION;
        let roots = sought.sides(self.old_root, self.new_root);
        let patterns = &mut self.solver.patterns;
        let Validation::Accepted = validate(roots.accepting, value, patterns)? else {
            return None;
        };
        match validate(roots.refusing, value, patterns)? {
            Validation::Refused(names) => Some(names),
            Validation::Accepted => None,
        }
    }

    fn find(&mut self, goal: TermId, steps: usize) -> SearchOutcome {
        let goal = self.solver.terms.all(vec![self.universe, goal]);
        self.solver.budget = WorkBudget::of(steps);
        let outcome = self.solver.find(goal);
        self.steps_taken += self.solver.budget.spent();
        match outcome {
            // A schema that is nothing but a reference to itself lets the search accept anything.
            SearchOutcome::Found(value) if self.solver.meets(goal, &value) != Some(true) => {
                SearchOutcome::Unknown
            }
            solution => solution,
        }
    }

    /// Holds for a value from which this step leads to a value that meets `rest`.
    fn step_term(&mut self, step: &RouteStep<'a>, rest: TermId, sought: ValuesSought) -> TermId {
        let terms = &mut self.solver.terms;
        let not_rest = terms.not(rest);
        // The step holds where the value fails this term.
        let failed = match step {
            RouteStep::Between { old, new } => {
                let disagreement = self.disagreement(old, new, sought);
                return self.solver.terms.all(vec![disagreement, rest]);
            }
            RouteStep::IsNull => return terms.kind(ValueKind::Null),
            RouteStep::Fails { old, new } => self.refusing_keywords(old, new, sought),
            RouteStep::Lacks(name) => terms.add(Term::Required(name)),
            RouteStep::Property(name) => terms.add(Term::Property(name, not_rest)),
            RouteStep::Item(index) => terms.add(Term::Item(*index, not_rest)),
            RouteStep::ItemFrom(index) => terms.add(Term::ItemsFrom(*index, not_rest)),
            RouteStep::Unlisted(holders) => {
                let names = self.old.unlisted_names(terms, holders);
                terms.add(Term::Members {
                    names,
                    values: not_rest,
                })
            }
            RouteStep::Matching(pattern) => {
                let names = terms.add(Term::Pattern(pattern));
                terms.add(Term::Members {
                    names,
                    values: not_rest,
                })
            }
        };
        self.solver.terms.not(failed)
    }

    fn disagreement(&mut self, old: &'a Value, new: &'a Value, sought: ValuesSought) -> TermId {
        let terms = &mut self.solver.terms;
        let sides = sought.sides(self.old.schema(terms, old), self.new.schema(terms, new));
        terms.difference(sides.accepting, sides.refusing)
    }

    fn refusing_keywords(
        &mut self,
        old: &[WrittenKeyword<'a>],
        new: &[WrittenKeyword<'a>],
        sought: ValuesSought,
    ) -> TermId {
        let terms = &mut self.solver.terms;
        let translator = sought.sides(&mut self.old, &mut self.new).refusing;
        let mut parts = Vec::new();
        for written in sought.sides(old, new).refusing {
            let cost = json_size(written.value) / 8;
            self.steps_left = self.steps_left.saturating_sub(cost).max(1);
            parts.push(translator.keyword(terms, written.keyword, written.value, written.holder));
        }
        terms.all(parts)
    }
}
