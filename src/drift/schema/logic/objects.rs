//! Builds an object that passes a list of simple tests.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::plausible::UNDECLARED_NAME;
use super::solver::{Demand, FailedAttempts, SearchOutcome, SimpleTest, SizeRange, Solver};
use super::term::{Term, TermId, ValueKind};

/// The sorts of name double with each rule that selects members by name.
const MAX_NAME_RULES: usize = 6;

/// A demand on the members whose names meet a term.
#[derive(Clone, Copy)]
struct MemberDemand {
    names: TermId,
    demand: Demand,
}

/// What the tests say about an object.
#[derive(Clone)]
struct ObjectPlan {
    sizes: SizeRange,
    /// The demands on each name that the tests mention, in case it is present.
    by_name: BTreeMap<String, Vec<Demand>>,
    present: BTreeSet<String>,
    absent: BTreeSet<String>,
    on_every_member: Vec<MemberDemand>,
    /// Each of these must be met by some member.
    on_some_member: Vec<MemberDemand>,
}

impl ObjectPlan {
    fn of(tests: &[SimpleTest]) -> Option<Self> {
        let mut plan = Self {
            sizes: SizeRange::of(tests)?,
            by_name: BTreeMap::new(),
            present: BTreeSet::new(),
            absent: BTreeSet::new(),
            on_every_member: Vec::new(),
            on_some_member: Vec::new(),
        };
        for test in tests {
            plan.add(test);
        }
        plan.present.is_disjoint(&plan.absent).then_some(plan)
    }

    fn add(&mut self, test: &SimpleTest) {
        let holds = test.holds;
        match *test.term {
            Term::Required(name) => {
                self.by_name.entry(name.to_owned()).or_default();
                if holds {
                    self.present.insert(name.to_owned());
                } else {
                    self.absent.insert(name.to_owned());
                }
            }
            Term::Property(name, term) => {
                let demands = self.by_name.entry(name.to_owned()).or_default();
                demands.push(Demand { term, holds });
                if !holds {
                    self.present.insert(name.to_owned());
                }
            }
            Term::Members { names, values } => {
                let demand = Demand {
                    term: values,
                    holds,
                };
                if holds {
                    self.on_every_member.push(MemberDemand { names, demand });
                } else {
                    self.on_some_member.push(MemberDemand { names, demand });
                }
            }
            _ => {}
        }
    }

    fn require(&mut self, name: &str, demand: Option<Demand>) {
        self.by_name
            .entry(name.to_owned())
            .or_default()
            .extend(demand);
        self.present.insert(name.to_owned());
    }

    /// The names that the tests mention and leave open.
    fn optional_names(&self) -> Vec<String> {
        let is_open =
            |name: &&String| !self.present.contains(*name) && !self.absent.contains(*name);
        self.by_name.keys().filter(is_open).cloned().collect()
    }

    fn name_rules(&self) -> BTreeSet<TermId> {
        let rules = self.on_every_member.iter().chain(&self.on_some_member);
        rules.map(|rule| rule.names).collect()
    }
}

impl<'a> Solver<'a> {
    pub(super) fn build_object(&mut self, tests: &[SimpleTest<'a>]) -> SearchOutcome {
        self.budget.spend(tests.len());
        match ObjectPlan::of(tests) {
            Some(plan) => self.place_members(plan, tests),
            None => SearchOutcome::Impossible,
        }
    }

    /// Tries each name for the next demand that some member must meet.
    fn place_members(&mut self, mut plan: ObjectPlan, tests: &[SimpleTest<'a>]) -> SearchOutcome {
        if plan.present.len() > plan.sizes.max {
            return SearchOutcome::Impossible;
        }
        let Some(wanted) = plan.on_some_member.last().copied() else {
            return self.finish_object(plan, tests);
        };
        let mut failed = FailedAttempts::default();
        let mut names: Vec<String> = plan.present.iter().cloned().collect();
        names.extend(self.unmentioned_names(&plan, &mut failed));
        names.extend(plan.optional_names());
        plan.on_some_member.pop();

        for name in names {
            let attempt = match self.meets(wanted.names, &Value::from(name.as_str())) {
                Some(true) => self.place_member(&plan, &name, wanted.demand, tests),
                Some(false) => SearchOutcome::Impossible,
                None => SearchOutcome::Unknown,
            };
            if let Some(value) = failed.note(attempt) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    fn place_member(
        &mut self,
        plan: &ObjectPlan,
        name: &str,
        demand: Demand,
        tests: &[SimpleTest<'a>],
    ) -> SearchOutcome {
        if !self.budget.try_spend(plan.by_name.len() / 2) {
            return SearchOutcome::Unknown;
        }
        let mut placed = plan.clone();
        placed.require(name, Some(demand));
        if self.solve_member(&placed, name) == SearchOutcome::Impossible {
            return SearchOutcome::Impossible;
        }
        self.nested(|solver| solver.place_members(placed, tests))
            .unwrap_or(SearchOutcome::Unknown)
    }

    /// One name of each sort that the rules tell apart, other than the names that are mentioned.
    fn unmentioned_names(&mut self, plan: &ObjectPlan, failed: &mut FailedAttempts) -> Vec<String> {
        let rules = plan.name_rules();
        if rules.len() > MAX_NAME_RULES || !self.budget.try_spend(plan.by_name.len()) {
            failed.note(SearchOutcome::Unknown);
            return Vec::new();
        }
        let mentioned = plan.by_name.keys().map(|name| Value::from(name.as_str()));
        let mut sorts = vec![vec![
            Demand::meets(self.terms.kind(ValueKind::String)),
            Demand::fails(self.terms.listed(mentioned)),
        ]];
        for rule in rules {
            let mut split = Vec::new();
            for sort in sorts {
                split.push([&sort[..], &[Demand::meets(rule)]].concat());
                split.push([&sort[..], &[Demand::fails(rule)]].concat());
            }
            sorts = split;
        }

        let mut names = Vec::new();
        for sort in sorts {
            if let Some(Value::String(name)) = failed.note(self.solve(sort, UNDECLARED_NAME)) {
                names.push(name);
            }
        }
        names
    }

    fn solve_member(&mut self, plan: &ObjectPlan, name: &str) -> SearchOutcome {
        let mut demands = plan.by_name.get(name).cloned().unwrap_or_default();
        for rule in &plan.on_every_member {
            match self.meets(rule.names, &Value::from(name)) {
                Some(true) => demands.push(rule.demand),
                Some(false) => {}
                // Leaving a demand out is safe, since the finished object is checked.
                None => {}
            }
        }
        self.solve(demands, name)
    }

    fn finish_object(&mut self, mut plan: ObjectPlan, tests: &[SimpleTest<'a>]) -> SearchOutcome {
        let mut members = Map::new();
        for name in &plan.present {
            match self.solve_member(&plan, name) {
                SearchOutcome::Found(value) => members.insert(name.clone(), value),
                SearchOutcome::Impossible => return SearchOutcome::Impossible,
                SearchOutcome::Unknown => continue,
            };
        }
        if members.len() < plan.present.len() {
            return SearchOutcome::Unknown;
        }

        while members.len() < plan.sizes.min {
            if let Some(failure) = self.add_any_member(&mut plan, &mut members) {
                return failure;
            }
        }
        if let SearchOutcome::Found(object) = self.check(tests, Value::Object(members.clone())) {
            return SearchOutcome::Found(object);
        }
        // The tests may exclude just this object.
        self.add_any_member(&mut plan, &mut members);
        match self.check(tests, Value::Object(members)) {
            SearchOutcome::Found(object) => SearchOutcome::Found(object),
            _ => SearchOutcome::Unknown,
        }
    }

    /// Adds one more member, or returns why there is none to add.
    fn add_any_member(
        &mut self,
        plan: &mut ObjectPlan,
        members: &mut Map<String, Value>,
    ) -> Option<SearchOutcome> {
        let mut failed = FailedAttempts::default();
        let mut names = plan.optional_names();
        names.extend(self.unmentioned_names(plan, &mut failed));
        for name in names {
            if let Some(value) = failed.note(self.solve_member(plan, &name)) {
                plan.require(&name, None);
                members.insert(name, value);
                return None;
            }
        }
        Some(failed.conclusion())
    }
}
