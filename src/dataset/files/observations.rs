//! `observations/DATE.json`: each server's status in each run, and what changed.

use std::collections::BTreeMap;
use std::ops::Not;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::day::DayRecord;
use crate::assess::Severity;
use crate::capture::Status;
use crate::dataset::layout;
use crate::drift::{Cause, Change, Impacts, Op, RuleHit, rank, rules};
use crate::startup::StartupChange;
use crate::surface::{Digest, Item, Kind};
use crate::text::shorten;

/// A change's paths are only an index: the surfaces hold the full text.
const MAX_PATHS: usize = 12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub at: DateTime<Utc>,
    /// Made with `--only`: it says nothing about the servers that it does not list.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub partial: bool,
    pub servers: BTreeMap<String, Observation>,
    /// Against each server's previous answer.
    pub changes: Vec<RecordedChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<Alarm>,
    /// What an adopted server did as it started, for the first time. None of it is drift.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub startup_changes: Vec<StartupChange>,
}

impl Run {
    pub fn startup_changes_of(&self, server: &str) -> Vec<StartupChange> {
        let changes = self.startup_changes.iter();
        changes.filter(|it| it.server == server).cloned().collect()
    }

    /// The servers whose package has other bytes under the same version number.
    pub fn republished_servers(&self) -> impl Iterator<Item = &str> {
        self.alarms
            .iter()
            .filter(|alarm| alarm.kind == AlarmKind::SameVersionDifferentBytes)
            .map(|alarm| alarm.server.as_str())
    }
}

impl DayRecord for Run {
    const FOLDER: &'static str = layout::OBSERVATIONS;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    pub fetch_status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetch_detail: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Status>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub tier: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    /// The date of its previous answer.
    pub previous: Option<NaiveDate>,
    /// It was off the list at some time since its previous answer, so nothing is compared with that.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub returned: bool,
    /// The baseline did not hold it yet.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unadopted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface: Option<Digest>,
    /// Where a part could not be listed: the surface with that part as it was last seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completed: Option<Digest>,
    #[serde(default, skip_serializing_if = "Moved::is_empty")]
    pub moved: Moved,
}

impl Observation {
    /// The server's whole surface as known after this run. `None` where it did not answer.
    pub fn known_surface(&self) -> Option<Digest> {
        self.completed.or(self.surface)
    }
}

/// What differs from the previous answer besides definitions, as before and after.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moved {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<[Option<String>; 2]>,
    /// The version, where it moved with an edit of the entry. That is no release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pin: Option<[String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<[String; 2]>,
    /// Named only where a change has the cause `dependency`; the stored sets give the rest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
}

impl Moved {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedChange {
    pub server: String,
    pub kind: Kind,
    pub name: String,
    pub op: Op,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    pub severity: Severity,
    /// The most severe first.
    pub rules: Vec<String>,
    /// Early records have none. `history` works those out from the stored surfaces.
    #[serde(default, skip_serializing_if = "Impacts::is_empty")]
    pub impacts: Impacts,
    pub cause: Cause,
    pub before: Option<Digest>,
    pub after: Option<Digest>,
    pub paths: Vec<String>,
}

impl RecordedChange {
    /// Whether this is the record of a change that was worked out again from the stored surfaces.
    pub fn describes(&self, change: &Change) -> bool {
        self.kind == change.kind
            && self.name == change.name
            && self.after == change.after.as_ref().map(Item::digest)
    }

    /// Some rules depend on the other servers of that day, so only the record knows that they fired.
    pub fn with_its_context(&self, change: &Change) -> Change {
        let mut change = change.clone();
        for rule in [rules::FOREIGN_TOOL, rules::NAME_COLLISION] {
            let was_fired = self.rules.iter().any(|id| id == rule.id);
            if was_fired && !change.rules().contains(&rule.id) {
                change.hits.push(RuleHit::new(
                    rule,
                    "",
                    rule.summary.trim_end_matches('.').to_lowercase(),
                ));
            }
        }
        change.hits.sort_by_key(|hit| rank(hit.rule));
        change
    }

    pub fn new(server: &str, change: &Change, cause: Cause) -> Self {
        Self {
            server: server.to_owned(),
            kind: change.kind,
            name: change.name.clone(),
            op: change.op,
            was: change.was.clone(),
            severity: change.severity(),
            rules: change.rules().into_iter().map(str::to_owned).collect(),
            impacts: change.impacts(),
            cause,
            before: change.before.as_ref().map(Item::digest),
            after: change.after.as_ref().map(Item::digest),
            paths: change
                .diffs
                .iter()
                .take(MAX_PATHS)
                .map(|diff| shorten(&diff.path, 300).into_owned())
                .collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    pub server: String,
    #[serde(rename = "alarm")]
    pub kind: AlarmKind,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AlarmKind {
    Unexplained,
    ControlRelease,
    SameVersionDifferentBytes,
}
