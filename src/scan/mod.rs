//! Tries servers that are not watched yet, and records nothing.
//!
//! `candidate` turns the command line's files, packages and URLs into entries. `trial` probes one
//! entry, and has `repair` fix it from what the server says. A [`Scan`] assesses the results,
//! `summary` counts over them, and `add` puts the entries that worked on a watchlist. `target`
//! tells whether two entries are for the same server.

pub mod add;
pub mod candidate;
mod repair;
pub mod summary;
mod target;
mod trial;

pub use repair::{HintSource, RepairRound};
pub use target::is_same_server;
pub use trial::{Effort, Trial};

use crate::assess::{Duplicates, Flag, Severity, ToolOwners, assess, duplicates};
use crate::dataset::files::Finding;
use crate::surface::{Kind, Surface};
use candidate::LiteralCredential;

pub struct Scan {
    /// Sorted by name.
    pub servers: Vec<ScannedServer>,
    pub duplicates: Vec<Duplicates>,
}

/// One candidate, with its assessment.
pub struct ScannedServer {
    pub trial: Trial,
    pub finding: Finding,
    /// The assessment's flags, then those of the entry itself.
    pub flags: Vec<Flag>,
}

impl Scan {
    pub fn new(trials: Vec<Trial>, credentials: &[LiteralCredential]) -> Self {
        let mut answers: Vec<(&str, &Surface)> = Vec::new();
        for trial in &trials {
            if let Some(surface) = trial.probe_result.surface() {
                answers.push((&trial.entry.name, surface));
            }
        }
        let tool_owners = ToolOwners::new(answers.iter().copied());
        let duplicates = duplicates(&answers);
        let servers = trials
            .into_iter()
            .map(|trial| ScannedServer::new(trial, &tool_owners, credentials))
            .collect();
        Self {
            servers,
            duplicates,
        }
    }

    pub fn has_flag_at_or_above(&self, severity: Severity) -> bool {
        self.servers
            .iter()
            .flat_map(|server| &server.flags)
            .any(|flag| flag.severity >= severity)
    }
}

impl ScannedServer {
    fn new(trial: Trial, tool_owners: &ToolOwners, credentials: &[LiteralCredential]) -> Self {
        let surface = trial.probe_result.surface();
        let assessment = surface.map(|surface| assess(&trial.entry.name, surface, tool_owners));
        let finding = Finding::of(&trial.entry, &trial.probe_result, assessment);
        let mut flags = Vec::new();
        if let Some(assessment) = &finding.assessment {
            flags.extend_from_slice(&assessment.flags);
        }
        for credential in credentials {
            if credential.server == trial.entry.name {
                flags.push(credential_flag(credential));
            }
        }
        Self {
            trial,
            finding,
            flags,
        }
    }

    pub fn name(&self) -> &str {
        &self.trial.entry.name
    }

    pub fn surface(&self) -> Option<&Surface> {
        self.trial.probe_result.surface()
    }
}

fn credential_flag(credential: &LiteralCredential) -> Flag {
    Flag {
        id: "HYG-002".to_owned(),
        severity: Severity::High,
        kind: Kind::Tool,
        name: String::new(),
        path: credential.field.clone(),
        text: "a literal credential".to_owned(),
    }
}
