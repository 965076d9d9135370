//! What a server does as it starts, besides answering (pure).
//!
//! A [`Startup`] is one observation. `decoys` lists the files that are laid out for it, `hosts`
//! gives host names a form that is the same from one start to the next, and `memory` tells which
//! names are new.

mod decoys;
pub mod hosts;
mod memory;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use decoys::{DECOYS, Decoy};
pub use memory::{NamesByKind, StartupMemory, StartupRecord};

/// Stands in a list for the names that did not fit. No host or package can be called so.
pub const TOO_MANY: &str = "(too many to record)";

/// For each list by itself, so that a flood of hosts cannot push out a file.
const MAX_NAMES: usize = 64;
/// The longest name that DNS allows. npm allows less.
const MAX_NAME_BYTES: usize = 255;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartupKind {
    File,
    Host,
    InstallScript,
}

impl StartupKind {
    /// The most serious first.
    pub const ALL: [Self; 3] = [Self::File, Self::Host, Self::InstallScript];
}

/// A list is `None` where it was not observed, which is never the same as an empty one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Startup {
    /// The names that it looked up, and the addresses that it sent to.
    pub hosts: Option<BTreeSet<String>>,
    /// The decoys that it opened.
    pub files: Option<BTreeSet<String>>,
    /// The installed packages that declare one.
    pub install_scripts: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<StartupGap>,
}

/// Why the hosts or the files were not observed, or not to the end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartupGap {
    Hosted,
    NoSandbox,
    /// Its entry has `watch.network`.
    Network,
    /// It was skipped or could not be installed, or it failed in a way that is not worth repeating.
    NotStarted,
    /// This machine does not let the monitor work.
    Unavailable,
    /// Its `HOME` is not the folder that holds the decoys.
    OtherHome,
    /// It ended before it had listed its tools.
    CutShort,
}

/// A name that a server's start-up has for the first time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StartupChange {
    pub server: String,
    pub kind: StartupKind,
    pub name: String,
}

impl StartupChange {
    pub fn new(server: &str, kind: StartupKind, name: &str) -> Self {
        Self {
            server: server.to_owned(),
            kind,
            name: name.to_owned(),
        }
    }
}

impl Startup {
    pub fn unobserved(gap: StartupGap) -> Self {
        Self {
            gap: Some(gap),
            ..Self::default()
        }
    }

    pub fn names(&self, kind: StartupKind) -> Option<&BTreeSet<String>> {
        match kind {
            StartupKind::File => self.files.as_ref(),
            StartupKind::Host => self.hosts.as_ref(),
            StartupKind::InstallScript => self.install_scripts.as_ref(),
        }
    }

    pub fn has_names(&self) -> bool {
        let mut lists = StartupKind::ALL.iter().filter_map(|kind| self.names(*kind));
        lists.any(|names| !names.is_empty())
    }

    /// Whether a probe could have given this. It is asked of capture files.
    pub fn is_within_bounds(&self) -> bool {
        let is_decoy = |name: &String| DECOYS.iter().any(|decoy| decoy.name == name);
        let is_bounded = |names: &BTreeSet<String>| *names == bounded(names.iter().cloned());
        self.files.iter().flatten().all(is_decoy)
            && self.hosts.iter().all(is_bounded)
            && self.install_scripts.iter().all(is_bounded)
    }
}

/// The start-ups of two releases of one server.
#[derive(Serialize)]
pub struct ComparedStartup {
    pub before: Startup,
    pub after: Startup,
}

impl ComparedStartup {
    /// What only the later one has, in the lists that were observed for both.
    pub fn changes(&self, server: &str) -> Vec<StartupChange> {
        let mut changes = Vec::new();
        for kind in StartupKind::ALL {
            let (Some(before), Some(after)) = (self.before.names(kind), self.after.names(kind))
            else {
                continue;
            };
            for name in after {
                if name == TOO_MANY || !before.contains(name) {
                    changes.push(StartupChange::new(server, kind, name));
                }
            }
        }
        changes
    }
}

/// A list that is fit to store: short names in printable ASCII, and not too many of them.
pub fn bounded(names: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let mut list: BTreeSet<String> = names.into_iter().map(|name| printable(&name)).collect();
    let was_cut = list.remove(TOO_MANY);
    if was_cut || list.len() > MAX_NAMES {
        list = list.into_iter().take(MAX_NAMES).collect();
        list.insert(TOO_MANY.to_owned());
    }
    list
}

fn printable(name: &str) -> String {
    let characters = name.chars().take(MAX_NAME_BYTES);
    characters
        .map(|it| if matches!(it, ' '..='~') { it } else { '?' })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bounded_list_says_that_it_was_cut_and_stays_as_it_is() {
        let mut rng = fastrand::Rng::with_seed(19);
        for size in [0, 1, MAX_NAMES, MAX_NAMES + 1, 500] {
            let mut name = |index| {
                let tail: String = (0..rng.usize(..400)).map(|_| rng.char(..)).collect();
                format!("{index}.{tail}")
            };
            let list = bounded((0..size).map(&mut name));
            assert_eq!(list.contains(TOO_MANY), size > MAX_NAMES);
            assert_eq!(list.len(), size.min(MAX_NAMES + 1));
            assert!(list.iter().all(|name| name.len() <= MAX_NAME_BYTES));
            assert_eq!(bounded(list.clone()), list);
        }
    }
}
