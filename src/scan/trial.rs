//! Probes one candidate, and repairs its entry until it answers or nothing is left to try.

use serde::Serialize;

use super::repair::Repairer;
use crate::capture::{ProbeResult, Status};
use crate::probe::{ProbePlan, Prober};
use crate::watchlist::{Entry, Target};

const MAX_REPAIRS: usize = 6;

/// How hard a scan tries to get an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// No retry and no repair, so that every server of a sample has the same one chance.
    Once,
    /// A transient failure is tried again, but the entry is not changed.
    AsGiven,
    Repair,
}

/// One candidate, as it was last tried.
pub struct Trial {
    pub entry: Entry,
    pub probe_result: ProbeResult,
    /// In order. Empty where it was tried only as given.
    pub repairs: Vec<RepairRound>,
}

/// One repair of an entry.
#[derive(Serialize)]
pub struct RepairRound {
    /// How the try before this repair ended.
    pub after: Status,
    /// The variables and arguments that the repair added or changed.
    pub supplied: Vec<String>,
}

impl Trial {
    pub async fn run(prober: &Prober, entry: &Entry, effort: Effort) -> Self {
        let plan = ProbePlan::Trial {
            retry: effort != Effort::Once,
        };
        let mut trial = Self {
            probe_result: prober.probe(entry, plan).await,
            entry: entry.clone(),
            repairs: Vec::new(),
        };
        if effort == Effort::Repair {
            trial.repair(prober, plan).await;
        }
        trial
    }

    /// The result for `--no-connect`.
    pub fn unstarted(entry: &Entry) -> Self {
        let detail = "nothing is started (--no-connect)";
        Self {
            entry: entry.clone(),
            probe_result: ProbeResult::unseen(entry, Status::Skipped, detail),
            repairs: Vec::new(),
        }
    }

    async fn repair(&mut self, prober: &Prober, plan: ProbePlan<'_>) {
        let mut repairer = Repairer::default();
        for _ in 0..MAX_REPAIRS {
            let Target::Program(program) = &mut self.entry.target else {
                return;
            };
            let status = self.probe_result.fetch_status;
            let Some(supplied) = repairer.repair(program, status, &self.probe_result.printed)
            else {
                return;
            };
            self.repairs.push(RepairRound {
                after: status,
                supplied,
            });
            self.probe_result = prober.probe(&self.entry, plan).await;
        }
    }
}
