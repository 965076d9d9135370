//! Builds a string that passes a list of simple tests.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::formats::format_samples;
use super::patterns::{MatchProgress, is_about_ascii};
use super::plausible::plausible_string;
use super::solver::{SearchOutcome, SimpleTest, SizeRange, Solver};
use super::term::Term;

/// No longer string is built.
const MAX_LENGTH: usize = 20_000;

/// A pattern that the string must match, or must not.
struct PatternDemand<'a> {
    pattern: &'a str,
    must_match: bool,
}

/// All that matters about a string's beginning for what may follow it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PrefixState {
    progress: Vec<MatchProgress>,
    /// It stops growing where a greater length would make no difference.
    length: usize,
    /// In some languages `$` also matches before a last line break, so no string ends with one.
    ends_with_line_break: bool,
}

impl<'a> Solver<'a> {
    pub(super) fn build_string(&mut self, tests: &[SimpleTest<'a>], name: &str) -> SearchOutcome {
        let Some(lengths) = SizeRange::of(tests) else {
            return SearchOutcome::Impossible;
        };
        if lengths.min > MAX_LENGTH {
            return SearchOutcome::Unknown;
        }
        let candidates = natural_strings(tests, name, lengths).into_iter();
        if let SearchOutcome::Found(value) = self.first_passing(tests, candidates.map(Value::from))
        {
            return SearchOutcome::Found(value);
        }
        self.shortest_string(tests, lengths)
            .unwrap_or(SearchOutcome::Unknown)
    }

    /// Runs all the patterns side by side over ever longer strings, until their states repeat.
    fn shortest_string(
        &mut self,
        tests: &[SimpleTest<'a>],
        lengths: SizeRange,
    ) -> Option<SearchOutcome> {
        let demands = pattern_demands(tests);
        let mut progress = Vec::new();
        for demand in &demands {
            progress.push(self.patterns.start(demand.pattern)?);
        }
        let alphabet = self.patterns.alphabet(demands.iter().map(|d| d.pattern));
        let start = PrefixState {
            progress,
            length: 0,
            ends_with_line_break: false,
        };

        let mut is_exhaustive = demands.iter().all(|demand| is_about_ascii(demand.pattern));
        let mut seen = HashSet::from([start.clone()]);
        let mut queue = VecDeque::from([(String::new(), start)]);
        while let Some((text, state)) = queue.pop_front() {
            let cost = alphabet.len() * (1 + demands.len()) / 4 + text.len() / 64;
            if !self.budget.try_spend(1 + cost) {
                return None;
            }
            if state.length >= lengths.min && self.is_complete(&demands, &state)? {
                match self.check(tests, Value::from(text.as_str())) {
                    SearchOutcome::Found(value) => return Some(SearchOutcome::Found(value)),
                    SearchOutcome::Impossible if text.is_empty() => {}
                    // Another string in the same state might have passed.
                    _ => is_exhaustive = false,
                }
            }
            for character in &alphabet {
                if let Some(next) = self.advance(&demands, &state, *character, lengths)?
                    && seen.insert(next.clone())
                {
                    queue.push_back((format!("{text}{character}"), next));
                }
            }
        }
        is_exhaustive.then_some(SearchOutcome::Impossible)
    }

    fn is_complete(&mut self, demands: &[PatternDemand<'a>], state: &PrefixState) -> Option<bool> {
        for (demand, progress) in demands.iter().zip(&state.progress) {
            if self.patterns.matches_at_end(demand.pattern, *progress)? != demand.must_match {
                return Some(false);
            }
        }
        Some(!state.ends_with_line_break)
    }

    /// The state after one more character. The inner `None` means that no string can go on so.
    fn advance(
        &mut self,
        demands: &[PatternDemand<'a>],
        state: &PrefixState,
        character: char,
        lengths: SizeRange,
    ) -> Option<Option<PrefixState>> {
        if state.length == lengths.max {
            return Some(None);
        }
        let mut progress = Vec::new();
        for (demand, before) in demands.iter().zip(&state.progress) {
            let after = self.patterns.advance(demand.pattern, *before, character)?;
            if after == MatchProgress::Decided(!demand.must_match) {
                return Some(None);
            }
            progress.push(after);
        }
        let mut length = state.length + 1;
        if lengths.max > MAX_LENGTH {
            length = length.min(lengths.min.max(1));
        }
        Some(Some(PrefixState {
            progress,
            length,
            ends_with_line_break: character == '\n',
        }))
    }
}

fn pattern_demands<'a>(tests: &[SimpleTest<'a>]) -> Vec<PatternDemand<'a>> {
    let mut demands = Vec::new();
    for test in tests {
        if let Term::Pattern(pattern) = *test.term {
            demands.push(PatternDemand {
                pattern,
                must_match: test.holds,
            });
        }
    }
    demands
}

/// Strings that a person might write, each cut or padded to an allowed length.
fn natural_strings(tests: &[SimpleTest], name: &str, lengths: SizeRange) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    let mut excluded = 0;
    for test in tests {
        match (&*test.term, test.holds) {
            (Term::Format(format), true) => {
                texts.extend(format_samples(format).iter().map(|text| (*text).to_owned()));
            }
            (Term::Listed(values), false) => excluded += values.len(),
            _ => {}
        }
    }
    let plausible = plausible_string(name);
    let numbered = format!(
        "{}{}",
        texts.first().map_or(plausible, String::as_str),
        excluded + 1
    );
    texts.extend([plausible.to_owned(), numbered]);
    texts.extend(["example", "Example text", "abc123", "12345"].map(str::to_owned));

    let mut fitted: Vec<String> = texts.iter().map(|text| fit(text, lengths)).collect();
    // The search by states tries only one string of each length, and it may be excluded.
    if excluded > 0 {
        let characters = ('a'..='z').chain('0'..='9');
        fitted.extend(characters.map(|character| fit(&character.to_string(), lengths)));
    }
    fitted
}

fn fit(text: &str, lengths: SizeRange) -> String {
    let mut fitted: String = text.chars().take(lengths.max).collect();
    let missing = lengths.min.saturating_sub(fitted.chars().count());
    fitted.push_str(&"a".repeat(missing));
    fitted
}
