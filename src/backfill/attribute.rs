//! Finds which of the dependencies that moved on one day made that day's difference.
//!
//! A *trial* resolves as of the day before, with only some packages as of the day itself. That is
//! what would have been installed had only those been published.

use std::collections::BTreeSet;

use super::probing::DayRequest;
use super::{Backfill, BackfillError};
use crate::capture::Dependencies;
use crate::dataset::Dataset;
use crate::dataset::files::{Attribution, DayProbe, DependencyMove, DependencyTrial, PastOutcome};
use crate::history::past::PastAnswers;

/// After this many, the smallest set that is known to suffice is taken.
const MAX_TRIALS: usize = 24;

/// One release on two consecutive days, on which it differs.
pub struct DayDifference<'a> {
    pub before: &'a DayProbe,
    pub after: &'a DayProbe,
    pub set_before: &'a Dependencies,
    pub set_after: &'a Dependencies,
}

pub struct DependencySearch<'a> {
    backfill: &'a Backfill<'a>,
    answers: &'a PastAnswers<'a, Dataset>,
    difference: DayDifference<'a>,
    /// The results so far, which spare a trial its install if it resolves as one of them did.
    known: Vec<DayProbe>,
    trials: Vec<DependencyTrial>,
    /// The fewest packages that have had the effect, and what was installed with them.
    smallest: Option<(Vec<String>, Dependencies)>,
}

impl<'a> DependencySearch<'a> {
    pub fn new(
        backfill: &'a Backfill<'a>,
        answers: &'a PastAnswers<'a, Dataset>,
        difference: DayDifference<'a>,
    ) -> Self {
        Self {
            backfill,
            answers,
            known: vec![difference.before.clone(), difference.after.clone()],
            difference,
            trials: Vec::new(),
            smallest: None,
        }
    }

    pub async fn run(mut self) -> Result<Attribution, BackfillError> {
        let DayDifference {
            before,
            after,
            set_before,
            set_after,
        } = self.difference;
        let everything = moves(set_before, set_after);
        // A package that left the set was not published that day, so it set nothing off.
        let arrivals = everything.iter().filter(|moved| moved.to.is_some());
        let candidates: Vec<String> = arrivals.map(|moved| moved.name.clone()).collect();

        // A runtime that changed between the two probes could be the cause, whatever a trial says.
        if before.runtime == after.runtime && !candidates.is_empty() {
            if everything.len() == 1 {
                self.smallest = Some((candidates, set_after.clone()));
            } else if self.has_effect(&candidates).await? {
                self.narrow(candidates).await?;
            }
        }

        let confirmed = self.smallest.is_some();
        let (moved, along) = match &self.smallest {
            Some((names, set)) => moves(set_before, set)
                .into_iter()
                .partition(|moved| names.contains(&moved.name)),
            None => (everything, Vec::new()),
        };
        Ok(Attribution {
            date: after.date,
            version: after.version.clone(),
            before: set_before.digest(),
            after: set_after.digest(),
            moved,
            along,
            confirmed,
            trials: self.trials,
        })
    }

    /// Halves the set while one half suffices, then drops each package that is not needed.
    async fn narrow(&mut self, mut names: Vec<String>) -> Result<(), BackfillError> {
        while names.len() > 1 {
            let (first, second) = names.split_at(names.len() / 2);
            if self.has_effect(first).await? {
                names = first.to_vec();
            } else if self.has_effect(second).await? {
                names = second.to_vec();
            } else {
                break;
            }
        }
        for name in names.clone() {
            let mut others = names.clone();
            others.retain(|other| *other != name);
            if !others.is_empty() && self.has_effect(&others).await? {
                names = others;
            }
        }
        Ok(())
    }

    async fn has_effect(&mut self, names: &[String]) -> Result<bool, BackfillError> {
        if let Some(earlier) = self.trials.iter().find(|trial| trial.advanced == names) {
            return Ok(earlier.reproduced == Some(true));
        }
        if self.trials.len() >= MAX_TRIALS {
            return Ok(false);
        }
        let DayDifference { before, after, .. } = self.difference;
        let request = DayRequest {
            date: before.date,
            version: &before.version,
            reason: before.reason,
            advanced: names,
            known: &self.known,
            neighbour: Some(before),
            is_thorough: false,
        };
        let trial = self.backfill.probe_day(request).await?;
        if let Some(surface) = &trial.surface {
            self.answers.remember(surface);
        }

        let mut reproduced = None;
        if trial.probe.outcome != PastOutcome::Inconclusive {
            reproduced = Some(self.answers.agree(after, &trial.probe)?);
            self.known.push(trial.probe);
        }
        self.trials.push(DependencyTrial {
            advanced: names.to_vec(),
            reproduced,
        });
        let has_effect = reproduced == Some(true);
        if has_effect && let Some(set) = trial.result.dependencies {
            self.smallest = Some((names.to_vec(), set));
        }
        Ok(has_effect)
    }
}

fn moves(before: &Dependencies, after: &Dependencies) -> Vec<DependencyMove> {
    let all_names = before.packages.keys().chain(after.packages.keys());
    let mut moves = Vec::new();
    for name in all_names.collect::<BTreeSet<_>>() {
        let from = before.packages.get(name).cloned();
        let to = after.packages.get(name).cloned();
        if from != to {
            let name = name.clone();
            moves.push(DependencyMove { name, from, to });
        }
    }
    moves
}
