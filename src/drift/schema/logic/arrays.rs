//! Builds an array that passes a list of simple tests.

use serde_json::Value;

use super::solver::{Demand, FailedAttempts, SearchOutcome, SimpleTest, SizeRange, Solver};
use super::term::{Term, TermId};

/// No longer array is built.
const MAX_LENGTH: usize = 2_000;

/// A demand on the item at one index, or on items from that index on.
#[derive(Clone, Copy)]
struct ItemDemand {
    index: usize,
    demand: Demand,
}

/// What the tests say about an array.
#[derive(Clone)]
struct ArrayPlan {
    lengths: SizeRange,
    at_index: Vec<ItemDemand>,
    on_every_item: Vec<ItemDemand>,
    /// Each of these must be met by some item.
    on_some_item: Vec<ItemDemand>,
    must_be_unique: bool,
    must_repeat: bool,
}

impl ArrayPlan {
    fn of(tests: &[SimpleTest]) -> Option<Self> {
        let mut plan = Self {
            lengths: SizeRange::of(tests)?,
            at_index: Vec::new(),
            on_every_item: Vec::new(),
            on_some_item: Vec::new(),
            must_be_unique: false,
            must_repeat: false,
        };
        for test in tests {
            let holds = test.holds;
            let item = |index: usize, term: TermId| ItemDemand {
                index,
                demand: Demand { term, holds },
            };
            match (&*test.term, holds) {
                (Term::Item(index, term), true) => plan.at_index.push(item(*index, *term)),
                (Term::Item(index, term), false) => plan.require(item(*index, *term)),
                (Term::ItemsFrom(index, term), true) => {
                    plan.on_every_item.push(item(*index, *term))
                }
                (Term::ItemsFrom(index, term), false) => {
                    plan.on_some_item.push(item(*index, *term))
                }
                (Term::UniqueItems, true) => plan.must_be_unique = true,
                (Term::UniqueItems, false) => {
                    plan.must_repeat = true;
                    plan.lengths.min = plan.lengths.min.max(2);
                }
                _ => {}
            }
        }
        Some(plan)
    }

    /// Demands that there is an item at this index, too.
    fn require(&mut self, item: ItemDemand) {
        self.lengths.min = self.lengths.min.max(item.index + 1);
        self.at_index.push(item);
    }

    fn demands_at(&self, index: usize) -> Vec<Demand> {
        let own = self.at_index.iter().filter(|item| item.index == index);
        let shared = self.on_every_item.iter().filter(|item| item.index <= index);
        own.chain(shared).map(|item| item.demand).collect()
    }

    /// The index from which all positions are alike.
    fn first_ordinary_index(&self) -> usize {
        let after_slots = self.at_index.iter().map(|item| item.index + 1);
        let ranges = self.on_every_item.iter().chain(&self.on_some_item);
        let starts = ranges.map(|item| item.index);
        after_slots.chain(starts).max().unwrap_or(0)
    }
}

impl<'a> Solver<'a> {
    pub(super) fn build_array(&mut self, tests: &[SimpleTest<'a>], name: &str) -> SearchOutcome {
        match ArrayPlan::of(tests) {
            Some(plan) => self.place_items(plan, tests, name),
            None => SearchOutcome::Impossible,
        }
    }

    /// Tries each position for the next demand that some item must meet.
    fn place_items(
        &mut self,
        mut plan: ArrayPlan,
        tests: &[SimpleTest<'a>],
        name: &str,
    ) -> SearchOutcome {
        if plan.lengths.min > plan.lengths.max {
            return SearchOutcome::Impossible;
        }
        let last_position = plan.first_ordinary_index();
        let Some(wanted) = plan.on_some_item.pop() else {
            return self.choose_length(&plan, tests, name);
        };
        let mut failed = FailedAttempts::default();
        for index in wanted.index..=last_position {
            if !self.budget.try_spend(tests.len()) {
                return SearchOutcome::Unknown;
            }
            let mut placed = plan.clone();
            placed.require(ItemDemand { index, ..wanted });
            if self.solve(placed.demands_at(index), name) == SearchOutcome::Impossible {
                continue;
            }
            let attempt = self.nested(|solver| solver.place_items(placed, tests, name));
            if let Some(value) = failed.note(attempt.unwrap_or(SearchOutcome::Unknown)) {
                return SearchOutcome::Found(value);
            }
        }
        failed.conclusion()
    }

    /// The shortest array, but with an item if it can have one: an empty list is seldom a real call.
    fn choose_length(
        &mut self,
        plan: &ArrayPlan,
        tests: &[SimpleTest<'a>],
        name: &str,
    ) -> SearchOutcome {
        let SizeRange { min, max } = plan.lengths;
        let longer = min.saturating_add(1);
        let lengths = if min == 0 { [1, 0] } else { [min, longer] };
        let mut shortest_is_impossible = false;
        for length in lengths.into_iter().filter(|length| *length <= max) {
            match self.fill_array(plan, length, name) {
                SearchOutcome::Found(array) => {
                    if let SearchOutcome::Found(array) = self.check(tests, array) {
                        return SearchOutcome::Found(array);
                    }
                }
                // A longer array has all the positions of the shortest.
                SearchOutcome::Impossible if length == min => shortest_is_impossible = true,
                _ => {}
            }
        }
        if shortest_is_impossible {
            SearchOutcome::Impossible
        } else {
            SearchOutcome::Unknown
        }
    }

    fn fill_array(&mut self, plan: &ArrayPlan, length: usize, name: &str) -> SearchOutcome {
        let mut items: Vec<Value> = Vec::new();
        let mut is_complete = length <= MAX_LENGTH;
        for index in 0..length.min(MAX_LENGTH) {
            if !self.budget.try_spend(1 + plan.at_index.len() / 8) {
                return SearchOutcome::Unknown;
            }
            let item = match self.solve(plan.demands_at(index), name) {
                SearchOutcome::Impossible => return SearchOutcome::Impossible,
                SearchOutcome::Found(item) => self.relate_item(plan, &items, item, name),
                SearchOutcome::Unknown => None,
            };
            is_complete &= item.is_some();
            items.push(item.unwrap_or_default());
        }
        if is_complete {
            SearchOutcome::Found(Value::Array(items))
        } else {
            SearchOutcome::Unknown
        }
    }

    /// Replaces the next item if it must differ from the earlier ones, or equal its neighbour.
    fn relate_item(
        &mut self,
        plan: &ArrayPlan,
        earlier: &[Value],
        item: Value,
        name: &str,
    ) -> Option<Value> {
        let index = earlier.len();
        let mut demands = plan.demands_at(index);
        if plan.must_be_unique && earlier.contains(&item) {
            self.budget.spend(earlier.len());
            demands.push(Demand::fails(self.terms.listed(earlier.to_vec())));
        } else if plan.must_repeat && index < 2 {
            demands.extend(plan.demands_at(1 - index));
        } else {
            return Some(item);
        }
        match self.solve(demands, name) {
            SearchOutcome::Found(item) => Some(item),
            _ => None,
        }
    }
}
