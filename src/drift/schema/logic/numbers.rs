//! Builds a number that passes a list of simple tests.

use serde_json::Value;

use super::evaluate::{INEXACT_MAGNITUDE, is_multiple};
use super::plausible::plausible_number;
use super::solver::{SearchOutcome, SimpleTest, Solver};
use super::term::Term;

/// How many candidates are tried on each side of the most plausible one.
const REACH: i32 = 200;

/// What the tests say about a number.
struct NumberLimits {
    low: f64,
    high: f64,
    multiple_of: Vec<f64>,
    not_multiple_of: Vec<f64>,
}

impl NumberLimits {
    /// An exclusive bound is taken as inclusive. The check of each candidate makes up for that.
    fn of(tests: &[SimpleTest]) -> Self {
        let mut limits = Self {
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            multiple_of: Vec::new(),
            not_multiple_of: Vec::new(),
        };
        for test in tests {
            match &*test.term {
                Term::Bound(bound) => {
                    let limit = bound.limit.as_f64().unwrap_or_default();
                    if bound.is_lower == test.holds {
                        limits.low = limits.low.max(limit);
                    } else {
                        limits.high = limits.high.min(limit);
                    }
                }
                Term::MultipleOf(step) if test.holds => limits.multiple_of.extend(step.as_f64()),
                Term::MultipleOf(step) => limits.not_multiple_of.extend(step.as_f64()),
                _ => {}
            }
        }
        limits
    }

    /// Whether the tests refuse every multiple of `step`.
    fn refuses_multiples_of(&self, step: f64) -> bool {
        let mut refused = self.not_multiple_of.iter();
        refused.any(|divisor| is_multiple(step, *divisor) == Some(true))
    }

    fn is_contradictory(&self) -> bool {
        let mut steps = self.multiple_of.iter();
        self.low > self.high || steps.any(|step| self.refuses_multiples_of(*step))
    }
}

impl<'a> Solver<'a> {
    pub(super) fn build_integer(&mut self, tests: &[SimpleTest<'a>], name: &str) -> SearchOutcome {
        let limits = NumberLimits::of(tests);
        self.budget
            .spend(limits.multiple_of.len() * limits.not_multiple_of.len());
        let whole_steps = limits.multiple_of.iter().filter(|step| step.fract() == 0.0);
        let step = whole_steps.copied().fold(1.0, least_common_multiple);
        if self.budget.is_exhausted() || step >= INEXACT_MAGNITUDE {
            return SearchOutcome::Unknown;
        }
        if limits.is_contradictory() || limits.refuses_multiples_of(step) {
            return SearchOutcome::Impossible;
        }

        let first = (limits.low / step).ceil();
        let last = (limits.high / step).floor();
        let centre = (plausible_number(name) / step).ceil().max(first).min(last);
        let farthest = (centre.abs() + f64::from(REACH)) * step;
        if farthest >= INEXACT_MAGNITUDE {
            return SearchOutcome::Unknown;
        }
        let candidates = around(centre)
            .filter(|factor| (first..=last).contains(factor))
            .map(|factor| Value::from((factor * step) as i64));
        let covers_range = last - first <= f64::from(REACH);
        match self.first_passing(tests, candidates) {
            SearchOutcome::Impossible if !covers_range => SearchOutcome::Unknown,
            solution => solution,
        }
    }

    pub(super) fn build_fraction(&mut self, tests: &[SimpleTest<'a>], name: &str) -> SearchOutcome {
        let limits = NumberLimits::of(tests);
        self.budget
            .spend(limits.multiple_of.len() * limits.not_multiple_of.len());
        if self.budget.is_exhausted() {
            return SearchOutcome::Unknown;
        }
        let must_be_whole = limits.multiple_of.iter().any(|step| step.fract() == 0.0);
        if must_be_whole || limits.is_contradictory() {
            return SearchOutcome::Impossible;
        }

        let NumberLimits { low, high, .. } = limits;
        let centre = plausible_number(name).max(low).min(high);
        let mut candidates = Vec::new();
        if low < high {
            let steps = limits.multiple_of.iter().take(2).chain(&[0.5, 0.25, 0.125]);
            for step in steps {
                let factors = around((centre / step).round()).take(20);
                candidates.extend(factors.map(|factor| factor * step));
            }
        }
        candidates.extend([low.midpoint(high), low, high]);
        candidates.retain(|number| number.is_finite() && number.fract() != 0.0);
        match self.first_passing(tests, candidates.into_iter().map(Value::from)) {
            SearchOutcome::Impossible if low < high => SearchOutcome::Unknown,
            solution => solution,
        }
    }
}

/// `centre`, then the integers around it, the nearest first.
fn around(centre: f64) -> impl Iterator<Item = f64> {
    let offsets = (1..=REACH).flat_map(|distance| [distance, -distance]);
    [0].into_iter()
        .chain(offsets)
        .map(move |offset| centre + f64::from(offset))
}

fn least_common_multiple(a: f64, b: f64) -> f64 {
    if a >= INEXACT_MAGNITUDE {
        return a;
    }
    let mut divisor = a;
    let mut remainder = b;
    while remainder != 0.0 {
        let next = divisor % remainder;
        divisor = remainder;
        remainder = next;
    }
    a / divisor * b
}
