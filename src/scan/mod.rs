//! Tries servers that are not watched yet, and records nothing.
//!
//! `candidate` turns a bare spec into an entry, `repair` mends an entry from what its server complained of, and
//! `summary` counts over the whole scan.

pub mod candidate;
mod repair;
pub mod summary;

use crate::assess::{Duplicates, Flag, Severity, ToolOwners, duplicates};
use crate::capture::{ProbeResult, Status};
use crate::dataset::files::Finding;
use crate::probe::{Plan, Prober};
use crate::surface::{Kind, Surface};
use crate::watchlist::{Entry, Target};
use repair::Repair;

const MAX_REPAIRS: usize = 6;

/// One candidate, as it was last tried.
pub struct Trial {
    pub entry: Entry,
    pub probed: ProbeResult,
    /// In order. Empty where it was tried only as given.
    pub repairs: Vec<Round>,
}

#[derive(serde::Serialize)]
pub struct Round {
    /// How the try before this repair ended.
    pub after: Status,
    /// The variables and arguments that were then given or reshaped.
    pub supplied: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// No retry and no repair, so that every server of a sample has the same one chance.
    Once,
    AsGiven,
    Repair,
}

impl Trial {
    pub async fn run(prober: &Prober, entry: &Entry, effort: Effort) -> Self {
        let plan = Plan::Once {
            retry: effort != Effort::Once,
        };
        let mut trial = Self {
            probed: prober.probe(entry, plan).await,
            entry: entry.clone(),
            repairs: Vec::new(),
        };
        let mut repair = Repair::default();
        while effort == Effort::Repair
            && trial.repairs.len() < MAX_REPAIRS
            && let Target::Program(program) = &mut trial.entry.target
            && let Some(supplied) =
                repair.mend(program, trial.probed.fetch_status, &trial.probed.printed)
        {
            trial.repairs.push(Round {
                after: trial.probed.fetch_status,
                supplied,
            });
            trial.probed = prober.probe(&trial.entry, plan).await;
        }
        trial
    }

    pub fn unstarted(entry: &Entry) -> Self {
        let probed =
            ProbeResult::unseen(entry, Status::Skipped, "nothing is started (--no-connect)");
        Self {
            entry: entry.clone(),
            probed,
            repairs: Vec::new(),
        }
    }
}

pub struct Scanned {
    pub trial: Trial,
    pub finding: Finding,
    /// The assessment's, and those of the entry itself.
    pub flags: Vec<Flag>,
}

pub struct Scan {
    /// Sorted by name.
    pub servers: Vec<Scanned>,
    pub duplicates: Vec<Duplicates>,
}

impl Scan {
    pub fn new(trials: Vec<Trial>) -> Self {
        let answers = trials
            .iter()
            .filter_map(|trial| Some((&*trial.entry.name, trial.probed.surface()?)));
        let answers: Vec<(&str, &Surface)> = answers.collect();
        let (tool_owners, duplicates) = (
            ToolOwners::new(answers.iter().copied()),
            duplicates(&answers),
        );
        let assess = |trial: Trial| {
            let finding = Finding::of(
                &trial.entry,
                &trial.probed,
                trial.probed.surface(),
                &tool_owners,
            );
            let flags = finding
                .assessment
                .iter()
                .flat_map(|found| found.flags.clone())
                .collect();
            Scanned {
                trial,
                finding,
                flags,
            }
        };
        Self {
            servers: trials.into_iter().map(assess).collect(),
            duplicates,
        }
    }

    /// toolprint's finding, for a field whose literal value has been taken out.
    pub fn flag_credential(&mut self, server: &str, field: String) {
        if let Some(scanned) = self
            .servers
            .iter_mut()
            .find(|scanned| scanned.name() == server)
        {
            let (id, text) = ("HYG-002".to_owned(), "a literal credential".to_owned());
            let severity = Severity::High;
            scanned.flags.push(Flag {
                id,
                severity,
                kind: Kind::Tool,
                name: String::new(),
                path: field,
                text,
            });
        }
    }

    pub fn worst(&self) -> Option<Severity> {
        self.servers
            .iter()
            .flat_map(|scanned| &scanned.flags)
            .map(|flag| flag.severity)
            .max()
    }
}

impl Scanned {
    pub fn name(&self) -> &str {
        &self.trial.entry.name
    }

    pub fn surface(&self) -> Option<&Surface> {
        self.trial.probed.surface()
    }
}
