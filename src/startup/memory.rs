//! Remembers every name that a server's start-up has had, so that each is reported once.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Startup, StartupChange, StartupKind, TOO_MANY};
use crate::surface::Digest;

/// For each kind. There are fewer decoys than this, so a file is always remembered.
const MAX_REMEMBERED: usize = 256;

pub type NamesByKind = BTreeMap<StartupKind, BTreeSet<String>>;

/// Each run hands this on to the next. It holds no date, so it is the same on every quiet day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StartupMemory {
    /// A digest of what was observed: the entry, the package and its dependencies. While it stays,
    /// the server gets no extra start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<Digest>,
    /// A kind is absent until it has a starting point.
    #[serde(default)]
    pub seen: NamesByKind,
}

/// A server's latest start-up, with the memory of all that came before.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StartupRecord {
    pub startup: Startup,
    pub memory: StartupMemory,
}

impl StartupRecord {
    /// `None` for a record from before start-ups were observed.
    pub fn of_stored(startup: Option<&Startup>, memory: &StartupMemory) -> Option<Self> {
        Some(Self {
            startup: startup?.clone(),
            memory: memory.clone(),
        })
    }
}

impl StartupMemory {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Takes in an observation, and returns what is new in it. The first list of each kind is a
    /// starting point, unless the server failed: it may not have got far.
    pub fn learn(
        &mut self,
        server: &str,
        startup: &Startup,
        basis: Option<Digest>,
        has_answered: bool,
    ) -> Vec<StartupChange> {
        let is_new_basis = self.basis != basis;
        self.basis = basis;
        let mut changes = Vec::new();
        for kind in StartupKind::ALL {
            let Some(names) = startup.names(kind) else {
                continue;
            };
            let is_first = !self.seen.contains_key(&kind);
            if is_first && !has_answered {
                continue;
            }
            let (mut new_names, has_more) = remember(self.seen.entry(kind).or_default(), names);
            // Anything could be among the names that did not fit, so each release says so again.
            if has_more && is_new_basis {
                new_names.push(TOO_MANY);
            }
            if !is_first {
                let change = |name| StartupChange::new(server, kind, name);
                changes.extend(new_names.into_iter().map(change));
            }
        }
        changes
    }
}

/// Returns the names that were added, and whether there were more than fit.
fn remember<'n>(seen: &mut BTreeSet<String>, names: &'n BTreeSet<String>) -> (Vec<&'n str>, bool) {
    let mut added = Vec::new();
    let mut has_more = false;
    for name in names {
        if seen.contains(name) {
            continue;
        }
        if name == TOO_MANY || seen.len() >= MAX_REMEMBERED {
            has_more = true;
        } else {
            seen.insert(name.clone());
            added.push(name.as_str());
        }
    }
    (added, has_more)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(memory: &mut StartupMemory, release: u8, startup: &Startup) -> Vec<String> {
        let basis = Some(Digest::of_bytes([release]));
        let changes = memory.learn("s", startup, basis, true);
        changes.into_iter().map(|change| change.name).collect()
    }

    #[test]
    fn a_full_memory_says_so_at_each_release_and_still_takes_a_file() {
        let mut memory = StartupMemory::default();
        let mut startup = Startup {
            files: Some(BTreeSet::new()),
            ..Startup::default()
        };
        for release in 0..4 {
            let hosts = (0..64).map(|index| format!("r{release}-{index}.test"));
            startup.hosts = Some(hosts.collect());
            let expected = if release == 0 { 0 } else { 64 };
            assert_eq!(learn(&mut memory, release, &startup).len(), expected);
        }
        startup.hosts = Some(["late.test".to_owned()].into());
        startup.files = Some(["~/.netrc".to_owned()].into());
        assert_eq!(learn(&mut memory, 4, &startup), ["~/.netrc", TOO_MANY]);
        assert!(learn(&mut memory, 4, &startup).is_empty());
        assert_eq!(learn(&mut memory, 5, &startup), [TOO_MANY]);
    }
}
