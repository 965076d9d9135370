//! toolprint's files, and the members of driftlog's files that keep what is left of them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hashes::{HashedServer, server_name};
use crate::drift::{Exception, Rule, rule};

/// The baseline's default name in toolprint.
pub const BASELINE_FILE: &str = ".toolprint-baseline.json";
/// How the subject of the commit that replaces such a baseline starts.
pub const CONVERSION_SUBJECT: &str = "Convert toolprint's baseline of";

/// Its observations, findings and surfaces each have one of these keys.
const DAY_FILE_KEYS: [&str; 3] = [
    "unwatched_or_unreachable",
    "schema_version",
    "bundle_version",
];

/// A baseline as toolprint wrote it.
#[derive(Deserialize)]
pub struct HashedBaseline {
    #[serde(rename = "baseline_version")]
    _version: u64,
    approved_at: Option<String>,
    created_at: Option<String>,
    /// By identity.
    pub(super) servers: BTreeMap<String, HashedServer>,
    #[serde(default)]
    exceptions: Vec<Exception>,
}

impl HashedBaseline {
    /// When it was last written, in RFC 3339.
    pub(super) fn time(&self) -> Option<&str> {
        self.approved_at.as_deref().or(self.created_at.as_deref())
    }

    pub fn date(&self) -> Option<NaiveDate> {
        date_in(self.time()?)
    }
}

pub(super) fn date_in(time: &str) -> Option<NaiveDate> {
    time.get(..10)?.parse().ok()
}

/// What a baseline still holds of toolprint's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct InheritedBaseline {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exceptions: Vec<Exception>,
    /// By identity: the servers that have not answered since driftlog took over.
    #[serde(
        rename = "toolprint",
        default,
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    servers: BTreeMap<String, HashedServer>,
    #[serde(skip)]
    is_unconverted: bool,
}

impl From<HashedBaseline> for InheritedBaseline {
    fn from(file: HashedBaseline) -> Self {
        Self {
            exceptions: file.exceptions,
            servers: file.servers,
            is_unconverted: true,
        }
    }
}

impl InheritedBaseline {
    /// Whether the whole file is still in toolprint's format.
    pub fn is_unconverted(&self) -> bool {
        self.is_unconverted
    }

    pub fn mark_converted(&mut self) {
        self.is_unconverted = false;
    }

    pub fn exceptions(&self) -> &[Exception] {
        &self.exceptions
    }

    pub fn has_servers(&self) -> bool {
        !self.servers.is_empty()
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        self.servers.keys().map(|identity| server_name(identity))
    }

    pub fn server(&self, name: &str) -> Option<&HashedServer> {
        let found = self
            .servers
            .iter()
            .rfind(|(identity, _)| server_name(identity) == name);
        found.map(|(_, server)| server)
    }

    pub fn remove_server(&mut self, name: &str) {
        self.servers
            .retain(|identity, _| server_name(identity) != name);
    }

    /// These exceptions, with the servers of another revision of the baseline.
    pub fn with_servers_of(&self, other: &Self) -> Self {
        Self {
            servers: other.servers.clone(),
            ..self.clone()
        }
    }
}

/// toolprint's file for a date, where it wrote one. driftlog's file for that date keeps it whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct InheritedReport {
    #[serde(rename = "toolprint", default, skip_serializing_if = "Option::is_none")]
    file: Option<Value>,
}

impl InheritedReport {
    /// `None` unless toolprint wrote this file.
    pub fn from_file(file: Value) -> Option<Self> {
        let has_its_keys = DAY_FILE_KEYS.iter().any(|key| file.get(key).is_some());
        let is_toolprints = has_its_keys && file.get("runs").is_none();
        is_toolprints.then_some(Self { file: Some(file) })
    }

    pub fn is_present(&self) -> bool {
        self.file.is_some()
    }

    pub(super) fn lists_as_unreachable(&self, identity: &str) -> bool {
        self.list("unwatched_or_unreachable")
            .iter()
            .any(|listed| listed == identity)
    }

    /// The rule that toolprint reported for a change to this tool.
    pub(super) fn reported_rule(&self, identity: &str, tool: &str) -> Option<&'static Rule> {
        let mut changes = self.list("changes").iter();
        let change =
            changes.find(|change| change["server"] == identity && change["tool"] == tool)?;
        rule(change["rule"].as_str()?)
    }

    fn list(&self, key: &str) -> &[Value] {
        let list = self.file.as_ref().and_then(|file| file[key].as_array());
        list.map_or(&[], Vec::as_slice)
    }
}
