//! The capture block: the conditions under which a server answered.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::passed_over::PassedOver;
use crate::surface::Digest;
use crate::watchlist::launcher::Ecosystem;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaptureBlock {
    /// The digest of the entry's launch fields, before expansion.
    pub entry: Digest,
    /// The digest of what was started, where a wrapper was taken off the entry or a client's own
    /// kind of variable was filled in. It shows when driftlog reads one entry in a new way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewritten: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<Package>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    /// Absent for a hosted endpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxKind>,
    pub network: bool,
    /// The names of the entry's environment variables or headers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// The names of the real values that `--pass-env` supplied.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub passed: BTreeSet<String>,
    /// Absent unless the server answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Session>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub ecosystem: Ecosystem,
    pub name: String,
    pub version: String,
    /// The hash of each of the version's files, separated by spaces.
    pub integrity: String,
    pub installer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed_over: Option<PassedOver>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub transport: SessionTransport,
    pub client: String,
    pub client_capabilities: Map<String, Value>,
    pub protocol_asked: String,
    pub protocol: String,
    /// `server/discover` failed in a way that may pass, so the server may speak a newer revision.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub protocol_is_fallback: bool,
    pub pages: usize,
    /// Whether a list differed when it was read again after `list_changed`. Absent where the
    /// recording release did not read lists again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed_late: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_version: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SandboxKind {
    Bubblewrap,
    None,
}

/// The transport over which a server answered.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionTransport {
    Stdio,
    Http,
    Sse,
}

/// Whether a protocol revision opens with `server/discover` or with `initialize`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Era {
    Modern,
    Legacy,
}

impl Session {
    /// From 2026-07-28 on there is no `initialize`. Revisions are dates, so they sort as text.
    pub fn era(&self) -> Era {
        if self.protocol.as_str() >= "2026-07-28" {
            Era::Modern
        } else {
            Era::Legacy
        }
    }
}

impl CaptureBlock {
    pub fn new(entry: Digest) -> Self {
        Self {
            entry,
            rewritten: None,
            package: None,
            dependencies: None,
            runtime: None,
            sandbox: None,
            network: false,
            variables: Vec::new(),
            passed: BTreeSet::new(),
            session: None,
        }
    }

    /// The package's version or, where there is no package, the one that the server reports.
    pub fn version(&self) -> Option<&str> {
        match &self.package {
            Some(package) => Some(&package.version),
            None => self.session.as_ref()?.server_version.as_deref(),
        }
    }

    /// Whether the two answers have different revisions only because one of them is a fallback.
    pub fn differs_by_fallback(&self, other: &Self) -> bool {
        let (Some(first), Some(second)) = (&self.session, &other.session) else {
            return false;
        };
        let has_fallback = first.protocol_is_fallback || second.protocol_is_fallback;
        has_fallback && first.era() != second.era()
    }

    /// Whether this answer came late, and the earlier one was taken without waiting for that.
    pub fn is_first_to_wait(&self, earlier: &Self) -> bool {
        let (Some(now), Some(before)) = (&self.session, &earlier.session) else {
            return false;
        };
        now.listed_late == Some(true) && before.listed_late.is_none()
    }

    pub fn is_hosted(&self) -> bool {
        self.sandbox.is_none()
    }
}

/// Every package installed beside the server's own. npm may install several versions of one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dependencies {
    /// Name to versions, separated by spaces.
    pub packages: BTreeMap<String, String>,
}

impl Dependencies {
    /// From pairs of a name and a version.
    pub fn of(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let sorted: BTreeSet<(String, String)> = pairs.into_iter().collect();
        let mut packages = BTreeMap::<String, String>::new();
        for (name, version) in sorted {
            let versions = packages.entry(name).or_default();
            if !versions.is_empty() {
                versions.push(' ');
            }
            versions.push_str(&version);
        }
        Self { packages }
    }

    pub fn digest(&self) -> Digest {
        Digest::of_json(&json!(self.packages))
    }

    /// `zod 3.24.3 -> 4.6.7`, for each package that differs.
    pub fn moved_since(&self, before: &Dependencies) -> Vec<String> {
        let names: BTreeSet<&String> = self.packages.keys().chain(before.packages.keys()).collect();
        let mut moved = Vec::new();
        for name in names {
            let old = before.packages.get(name).map_or("none", String::as_str);
            let new = self.packages.get(name).map_or("none", String::as_str);
            if old != new {
                moved.push(format!("{name} {old} -> {new}"));
            }
        }
        moved
    }
}
