//! Turns a drawn server into a watchlist entry.
//!
//! The registry chooses no command and none of its options. It supplies only a package's name or an
//! address, and settings. A server that cannot be written safely stays in the sample as not
//! testable, since dropping it would inflate the share of servers that work.
//!
//! - This file names the entry, and writes the server's line of the manifest.
//! - `package` makes the command for a package, `image` the one for a container's image, and `remote`
//!   the endpoint for a hosted server.
//! - `settings` chooses which declared settings to supply, `values` gives each a value, and
//!   `arguments` makes the words of a command line.
//! - `rules` names the versions of all this.

mod arguments;
mod image;
mod package;
mod remote;
mod rules;
mod settings;
mod values;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::frame::{FrameMember, PackageOrRemote};
use crate::surface::Digest;
use crate::watchlist::{Entry, Target, credentials};
pub use rules::EntryRules;

const MAX_KEY_BYTES: usize = 80;

/// A server's line in the manifest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DrawnServer {
    /// Its name in the registry.
    pub name: String,
    pub version: String,
    /// Its name in `servers.json`.
    pub key: String,
    pub crowded_host: bool,
    /// What the registry declared and the entry does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_testable: Option<String>,
}

/// Why a server cannot be written safely. A redraw must give the same files, so these texts cannot change.
#[derive(Debug, thiserror::Error)]
enum NotTestableReason {
    #[error("its package is neither npm's nor PyPI's")]
    OtherEcosystem,
    #[error("its package is in a registry of its own")]
    OwnRegistry,
    #[error("its identifier is not a package's name")]
    InvalidIdentifier,
    #[error("its version is not one exact version")]
    InexactVersion,
    #[error("its identifier looks like a credential")]
    CredentialInIdentifier,
    #[error("its address has a blank to fill in")]
    BlankInAddress,
    #[error("its address is not a plain http or https URL")]
    InvalidAddress,
    #[error("its address holds what looks like a credential")]
    CredentialInAddress,
    #[error("its settings hold what looks like a credential")]
    CredentialInSettings,
}

/// Builds the entries of one sample, each under a key of its own.
pub struct EntryBuilder {
    /// Whether a package's entry names the version that the registry declares.
    pinned: bool,
    rules: EntryRules,
    /// In lower case, since a watchlist's names must differ in more than case.
    taken_keys: BTreeSet<String>,
}

impl EntryBuilder {
    pub fn new(pinned: bool, rules: EntryRules) -> Self {
        Self {
            pinned,
            rules,
            taken_keys: BTreeSet::new(),
        }
    }

    pub fn build(&mut self, member: &FrameMember) -> (DrawnServer, Entry) {
        let server = member.server;
        let mut drawn = DrawnServer {
            name: server.name.clone(),
            version: server.version.clone(),
            key: self.take_key(&server.name),
            crowded_host: server.crowded_host,
            left_out: Vec::new(),
            not_testable: None,
        };
        let target = match self.target(member, &mut drawn.left_out) {
            Ok(target) => target,
            Err(reason) => {
                let reason = reason.to_string();
                drawn.not_testable = Some(reason.clone());
                match member.runs_as {
                    PackageOrRemote::Package(_) => Target::unusable(reason),
                    PackageOrRemote::Remote(_) => Target::unusable_endpoint(&reason),
                }
            }
        };
        let entry = Entry {
            name: drawn.key.clone(),
            target,
            from_registry: true,
            ..Entry::default()
        };
        (drawn, entry)
    }

    fn target(
        &self,
        member: &FrameMember,
        left_out: &mut Vec<String>,
    ) -> Result<Target, NotTestableReason> {
        let mut target = match member.runs_as {
            PackageOrRemote::Package(declared) => {
                let version = declared["version"]
                    .as_str()
                    .unwrap_or(&member.server.version);
                let pinned_version = self.pinned.then_some(version);
                let program = if declared["registryType"] == "oci" && !self.rules.is_first() {
                    image::program(declared, pinned_version, self.rules, left_out)?
                } else {
                    package::program(declared, pinned_version, self.rules, left_out)?
                };
                Target::Program(program)
            }
            PackageOrRemote::Remote(declared) => {
                Target::Endpoint(remote::endpoint(declared, self.rules, left_out)?)
            }
        };
        // A key that a publisher leaked is not ours to use, and would stop the watchlist from loading.
        credentials::redact(&mut target);
        if !credentials::find(&target).is_empty() {
            return Err(NotTestableReason::CredentialInSettings);
        }
        Ok(target)
    }

    /// `io.github.user/weather` becomes `io.github.user.weather`, since a slash separates a server from its
    /// tool. A name that loses characters, or whose key is taken, gets a hash added.
    fn take_key(&mut self, name: &str) -> String {
        let dotted = name.replace('/', ".");
        let mut key = plain_part(&dotted);
        if key == dotted && self.taken_keys.insert(key.to_lowercase()) {
            return key;
        }
        if key.is_empty() {
            key = "server".to_owned();
        }
        let hash = Digest::of_bytes(name).hex();
        loop {
            key = format!("{key}-{}", &hash[..8]);
            if self.taken_keys.insert(key.to_lowercase()) {
                return key;
            }
        }
    }
}

/// The characters of a name that are safe in a path or on a command line.
fn plain_part(name: &str) -> String {
    let plain: String = name
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
        .take(MAX_KEY_BYTES)
        .collect();
    plain.trim_start_matches(['.', '-']).to_owned()
}
