//! One watched server. Every client's config form is read into these types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::error::SourceLocation;
use super::launcher::{Ecosystem, PackageFile, docker_reference};
use crate::surface::Digest;

/// How a file marks a `not-testable` entry as hosted: its reason starts with this.
/// The reason is part of the entry's digest, so the text cannot change.
pub(super) const HOSTED_MARKER: &str = "a hosted endpoint: ";

#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub name: String,
    pub place: SourceLocation,
    pub target: Target,
    pub disabled: bool,
    /// The group that the server's figures are counted in.
    pub tier: Option<String>,
    /// A former name, whose history this entry continues.
    pub was: Option<String>,
    /// Whether the sandbox lets the server use the network.
    pub network: bool,
    /// Further paths that the sandbox lets the server see.
    pub mounts: Vec<String>,
    pub timeout: Option<Duration>,
    /// A registry's text, not the maintainer, supplied this entry. Its address must be public.
    pub from_registry: bool,
    /// The project that a client's config lists this entry under, if any.
    pub project: Option<PathBuf>,
    /// Installed in place of the registry's package. Only a command line can give one.
    pub package_file: Option<Box<PackageFile>>,
}

/// What an entry starts or connects to.
///
/// It serialises as a client's config would have it. That JSON goes into [`Entry::digest`], so a
/// change to it would read as a change to every entry.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Target {
    Program(Program),
    Endpoint(Endpoint),
    /// Well-formed, but of a kind that driftlog cannot start.
    Unusable {
        reason: String,
        /// Whether the server counts among hosted endpoints.
        #[serde(skip)]
        hosted: bool,
    },
}

impl Default for Target {
    fn default() -> Self {
        Target::Program(Program::default())
    }
}

/// A server that is started as a child process.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Program {
    pub command: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// A server that is reached at a URL.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Endpoint {
    #[serde(rename = "type")]
    pub transport: Transport,
    pub url: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Http,
    Sse,
}

impl Entry {
    /// Covers everything that decides how the server starts, before variables are filled in.
    /// If it differs between two days, the maintainer edited the entry.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&json!({
            "launch": self.target,
            "network": self.network,
            "mounts": self.mounts,
        }))
    }

    /// The folder of the entry's config file.
    pub fn folder(&self) -> PathBuf {
        let folder = match self.place.file.parent() {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
    }
}

impl Program {
    /// The usual way to run a registry package.
    pub fn of_package(ecosystem: Ecosystem, spec: &str) -> Self {
        let (command, args) = match ecosystem {
            Ecosystem::Npm => ("npx", vec!["-y".to_owned(), spec.to_owned()]),
            Ecosystem::Pypi => ("uvx", vec![spec.to_owned()]),
            Ecosystem::Oci => {
                let args = ["run", "-i", "--rm", &docker_reference(spec)];
                ("docker", args.map(str::to_owned).to_vec())
            }
        };
        Self {
            command: command.to_owned(),
            args,
            ..Self::default()
        }
    }
}

impl Target {
    /// A server that cannot be started, and is not known to be hosted.
    pub fn unusable(reason: impl Into<String>) -> Self {
        Target::Unusable {
            reason: reason.into(),
            hosted: false,
        }
    }

    /// A hosted endpoint that cannot be connected to.
    pub fn unusable_endpoint(reason: &str) -> Self {
        Target::Unusable {
            reason: format!("{HOSTED_MARKER}{reason}"),
            hosted: true,
        }
    }

    pub fn is_hosted(&self) -> bool {
        match self {
            Target::Program(_) => false,
            Target::Endpoint(_) => true,
            Target::Unusable { hosted, .. } => *hosted,
        }
    }

    /// The names of the environment variables or headers that the server is given.
    pub fn supplied_names(&self) -> Vec<String> {
        match self {
            Target::Program(program) => program.env.keys().cloned().collect(),
            Target::Endpoint(endpoint) => endpoint.headers.keys().cloned().collect(),
            Target::Unusable { .. } => Vec::new(),
        }
    }
}

/// Whether a tier holds archived servers, which should never release. `frozen` is an alias.
pub fn is_control(tier: Option<&str>) -> bool {
    matches!(tier, Some("frozen-control" | "frozen"))
}
