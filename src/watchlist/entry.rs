//! One watched server, in the one form that every client's spelling is read into.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::SourceLocation;
use super::launcher::Ecosystem;
use crate::surface::Digest;

#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub name: String,
    pub place: SourceLocation,
    pub target: Target,
    pub disabled: bool,
    pub tier: Option<String>,
    pub was: Option<String>,
    pub network: bool,
    pub mounts: Vec<String>,
    pub timeout: Option<Duration>,
    /// Written from a registry's text and not by the maintainer, so its address must be public.
    pub from_registry: bool,
}

/// Serialises as a client's entry.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Target {
    Program(Program),
    Endpoint(Endpoint),
    /// Well-formed, but of a kind that driftlog cannot start.
    Unusable {
        reason: String,
    },
}

impl Default for Target {
    fn default() -> Self {
        Target::Program(Program::default())
    }
}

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
    /// Covers what decides how the server starts, before expansion. A change here is the maintainer's.
    pub fn digest(&self) -> Digest {
        Digest::of_json(
            &json!({"launch": self.target, "network": self.network, "mounts": self.mounts}),
        )
    }

    /// What the entry's relative paths are relative to: its config file's folder.
    pub fn folder(&self) -> PathBuf {
        let parent = self
            .place
            .file
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty());
        let folder = parent.unwrap_or(Path::new("."));
        folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
    }
}

impl Program {
    /// The usual way to run a registry package.
    pub fn of_package(ecosystem: Ecosystem, spec: &str) -> Self {
        let (command, args) = match ecosystem {
            Ecosystem::Npm => ("npx", vec!["-y".to_owned(), spec.to_owned()]),
            Ecosystem::Pypi => ("uvx", vec![spec.to_owned()]),
        };
        Self {
            command: command.to_owned(),
            args,
            ..Self::default()
        }
    }
}

impl Target {
    /// Starts the reason of an unusable entry that is a hosted endpoint, so that it is counted as one.
    pub const HOSTED: &str = "a hosted endpoint: ";

    pub fn is_hosted(&self) -> bool {
        match self {
            Target::Program(_) => false,
            Target::Endpoint(_) => true,
            Target::Unusable { reason } => reason.starts_with(Self::HOSTED),
        }
    }

    /// Every value that may hold a variable or a secret, as (section, key, value).
    pub(super) fn values_mut(&mut self) -> Vec<(&'static str, String, &mut String)> {
        fn keyed<'a>(
            section: &'static str,
            map: &'a mut BTreeMap<String, String>,
        ) -> impl Iterator<Item = (&'static str, String, &'a mut String)> {
            map.iter_mut()
                .map(move |(key, value)| (section, key.clone(), value))
        }
        match self {
            Target::Program(Program {
                command,
                args,
                env,
                cwd,
            }) => std::iter::once(("command", String::new(), command))
                .chain(
                    args.iter_mut()
                        .enumerate()
                        .map(|(index, arg)| ("args", index.to_string(), arg)),
                )
                .chain(keyed("env", env))
                .chain(cwd.iter_mut().map(|cwd| ("cwd", String::new(), cwd)))
                .collect(),
            Target::Endpoint(Endpoint { url, headers, .. }) => {
                std::iter::once(("url", String::new(), url))
                    .chain(keyed("headers", headers))
                    .collect()
            }
            Target::Unusable { .. } => Vec::new(),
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

/// Whether a tier holds archived servers, which should never release. toolprint calls it `frozen`.
pub fn is_control(tier: Option<&str>) -> bool {
    matches!(tier, Some("frozen-control" | "frozen"))
}
