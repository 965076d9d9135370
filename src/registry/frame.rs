//! The sampling frame: the servers of a snapshot that pass the filters, and so can be drawn.
//!
//! Published samples depend on [`Frame::new`] and [`Frame::digest`], so neither may ever change.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lenient::text;
use super::snapshot::{RegistryServer, Snapshot};
use crate::surface::Digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegistryTransport {
    Stdio,
    #[serde(alias = "http")]
    StreamableHttp,
    Sse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RegistryStatus {
    Active,
    Deprecated,
    Deleted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrameFilters {
    /// The kinds of package, as the registry spells them.
    pub ecosystems: BTreeSet<String>,
    /// `stdio` selects packages. The others select hosted endpoints.
    pub transports: BTreeSet<RegistryTransport>,
    pub statuses: BTreeSet<RegistryStatus>,
    pub without_crowded_hosts: bool,
}

/// One way to run a server, as the registry gave it.
#[derive(Clone, Copy)]
pub enum PackageOrRemote<'a> {
    Package(&'a Value),
    Remote(&'a Value),
}

impl FrameFilters {
    fn allows_server(&self, server: &RegistryServer) -> bool {
        let is_too_crowded = self.without_crowded_hosts && server.crowded_host;
        names_one_of(&json!(server.status), &self.statuses) && !is_too_crowded
    }

    fn allows_package(&self, package: &Value) -> bool {
        self.transports.contains(&RegistryTransport::Stdio)
            && package["transport"]["type"] == "stdio"
            && self.ecosystems.contains(text(&package["registryType"]))
    }

    fn allows_remote(&self, remote: &Value) -> bool {
        remote["type"] != "stdio" && names_one_of(&remote["type"], &self.transports)
    }

    /// The server's first package that passes, or else its first endpoint that does.
    fn choose<'a>(&self, server: &'a RegistryServer) -> Option<PackageOrRemote<'a>> {
        if let Some(package) = server
            .packages
            .iter()
            .find(|package| self.allows_package(package))
        {
            return Some(PackageOrRemote::Package(package));
        }
        let remote = server
            .remotes
            .iter()
            .find(|remote| self.allows_remote(remote))?;
        Some(PackageOrRemote::Remote(remote))
    }
}

fn names_one_of<T: DeserializeOwned + Ord>(name: &Value, allowed: &BTreeSet<T>) -> bool {
    T::deserialize(name).is_ok_and(|variant| allowed.contains(&variant))
}

/// A server is in a frame once, with one way to run it.
pub struct FrameMember<'a> {
    pub server: &'a RegistryServer,
    pub runs_as: PackageOrRemote<'a>,
}

pub struct Frame<'a> {
    /// Sorted by the UTF-8 bytes of the servers' names.
    pub members: Vec<FrameMember<'a>>,
}

impl<'a> Frame<'a> {
    pub fn new(snapshot: &'a Snapshot, filters: &FrameFilters) -> Self {
        let mut members = Vec::new();
        for server in &snapshot.servers {
            if filters.allows_server(server)
                && let Some(runs_as) = filters.choose(server)
            {
                members.push(FrameMember { server, runs_as });
            }
        }
        Self { members }
    }

    /// Covers everything that an entry is made from, so that a redraw starts the same servers.
    pub fn digest(&self) -> Digest {
        let mut lines = String::new();
        for FrameMember { server, runs_as } in &self.members {
            let (PackageOrRemote::Package(declared) | PackageOrRemote::Remote(declared)) = runs_as;
            let digest = Digest::of_json(&json!([server.name, server.version, declared]));
            lines += &format!("{}\n", digest.hex());
        }
        Digest::of_bytes(lines)
    }
}
