//! Probes one candidate, and repairs its entry until it answers or nothing is left to try.

use super::repair::{PackageHints, RepairRound, RepairSearch, can_help};
use super::target::launch_of;
use crate::capture::{ProbeResult, Status};
use crate::package::CachePriority;
use crate::probe::{ProbePlan, Prober};
use crate::watchlist::launcher::Launch;
use crate::watchlist::{Entry, Target};

const NO_TOOLS_WARNING: &str = "it lists no tools, and may need settings that it did not ask for";

/// How hard a scan tries to get an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// No retry and no repair, so that every server of a sample has the same one chance.
    Once,
    /// A transient failure is tried again, but the entry is not changed.
    AsGiven,
    Repair,
}

/// One candidate, with the entry that got furthest.
pub struct Trial {
    pub entry: Entry,
    pub probe_result: ProbeResult,
    /// In order. Empty where it was tried only as given.
    pub repairs: Vec<RepairRound>,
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
            trial = trial.repaired(prober).await;
        }
        let surface = trial.probe_result.surface();
        if surface.is_some_and(|surface| surface.tools().is_empty()) {
            trial.probe_result.warnings.push(NO_TOOLS_WARNING.into());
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

    async fn repaired(self, prober: &Prober) -> Self {
        // An argument that is added to a wrapper would not reach the server.
        let program = match self.entry.target.unwrapped() {
            Target::Program(program) if can_help(&self.probe_result) => program,
            _ => return self,
        };
        let hints = self.package_hints(prober).await.unwrap_or_default();
        let mut search = RepairSearch::new(program, self.probe_result, hints);
        let mut entry = self.entry.clone();
        // Most guesses fail for good, and a retry would double the time that they take.
        let plan = ProbePlan::Trial { retry: false };
        while let Some(guess) = search.next_guess() {
            entry.target = Target::Program(guess.program());
            search.record(guess, prober.probe(&entry, plan).await);
        }
        let repaired = search.finish();
        entry.target = self.entry.target;
        if repaired.rounds.iter().any(|round| !round.undone) {
            entry.target = Target::Program(repaired.program);
        }
        Self {
            entry,
            probe_result: repaired.result,
            repairs: repaired.rounds,
        }
    }

    /// `None` unless the probe installed a package.
    async fn package_hints(&self, prober: &Prober) -> Option<PackageHints> {
        self.probe_result.capture.package.as_ref()?;
        let Launch::Package { mut spec, .. } = launch_of(&self.entry.target)? else {
            return None;
        };
        spec.file = self.entry.package_file.clone();
        let installer = prober.installer().ok()?;
        let installing = installer.install(&spec, None, CachePriority::Occasional);
        let installed = installing.await.ok()?;
        Some(PackageHints::of(&installed))
    }
}
