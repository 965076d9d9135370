//! One server's names.

use crate::dataset::files::{Baseline, BaselineEntry, Observation, Run};
use crate::toolprint::HashedServer;
use crate::watchlist::Entry;

/// A server's current name, and the names that it is known to have had, latest first.
#[derive(Debug, Clone, PartialEq)]
pub struct ServerNames {
    current: String,
    former: Vec<String>,
    /// The names that it may have in the next older run, latest first.
    to_follow: Vec<String>,
}

impl ServerNames {
    pub fn new(name: &str) -> Self {
        Self {
            current: name.to_owned(),
            former: Vec::new(),
            to_follow: vec![name.to_owned()],
        }
    }

    pub fn of_entry(entry: &Entry) -> Self {
        Self::with_former(&entry.name, entry.was.as_deref())
    }

    pub fn of_observation(name: &str, observation: &Observation) -> Self {
        Self::with_former(name, observation.was.as_deref())
    }

    fn with_former(name: &str, was: Option<&str>) -> Self {
        let mut names = Self::new(name);
        if let Some(was) = was {
            names.add_former(was);
        }
        names
    }

    pub fn add_former(&mut self, name: &str) {
        if !self.contains(name) {
            self.former.push(name.to_owned());
        }
        if !self.to_follow.iter().any(|known| known == name) {
            self.to_follow.push(name.to_owned());
        }
    }

    pub fn current(&self) -> &str {
        &self.current
    }

    /// The current name, and then the former ones.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.current)
            .chain(&self.former)
            .map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.iter().any(|known| known == name)
    }

    /// Finds the server in a run, with the name that it has there. Given runs newest first, this
    /// learns each former name in time to find the server under it.
    pub fn follow<'r>(&mut self, run: &'r Run) -> Option<(&'r str, &'r Observation)> {
        // While the server had its earlier name, the later one can only have been another's.
        let is_listed = |name: &String| run.servers.contains_key(name);
        let earliest = self.to_follow.iter().rposition(is_listed)?;
        self.to_follow.drain(..earliest);

        let (name, observation) = run.servers.get_key_value(&self.to_follow[0])?;
        if let Some(was) = &observation.was {
            self.add_former(was);
        }
        Some((name, observation))
    }

    /// The server's entry in a baseline, and its key. Until a rename is approved, that key is a
    /// former name.
    pub fn entry_in<'b>(&self, baseline: &'b Baseline) -> Option<(&'b str, &'b BaselineEntry)> {
        let under_current_name = baseline.entry_of(&self.current);
        let Some(was) = self.former.first() else {
            return under_current_name;
        };
        let is_rename_approved =
            under_current_name.is_some_and(|(_, entry)| entry.was.as_ref() == Some(was));
        if is_rename_approved {
            return under_current_name;
        }
        // Otherwise an entry under the new name may belong to an earlier server of that name.
        baseline.entry_of(was).or(under_current_name)
    }

    /// The server's entry among those that a baseline holds as hashes only.
    pub fn hashes_in<'b>(&self, baseline: &'b Baseline) -> Option<&'b HashedServer> {
        self.iter().find_map(|name| baseline.inherited.server(name))
    }

    /// Whether the baseline holds the server, as text or as hashes.
    pub fn is_in(&self, baseline: &Baseline) -> bool {
        self.entry_in(baseline).is_some() || self.hashes_in(baseline).is_some()
    }
}

impl Baseline {
    /// The entry in an earlier baseline that became this one's entry for `key`, with its key then.
    pub fn predecessor_in<'b>(
        &self,
        earlier: &'b Baseline,
        key: &str,
    ) -> Option<(&'b str, &'b BaselineEntry)> {
        let renamed_from = |key: &str| {
            let was = self.servers.get(key)?.was.as_deref()?;
            let was_then = earlier.servers.get(key).and_then(|old| old.was.as_deref());
            (was_then != Some(was)).then_some(was)
        };
        let lookup = |key: &str| {
            let (key, entry) = earlier.servers.get_key_value(key)?;
            Some((key.as_str(), entry))
        };
        if let Some(found) = renamed_from(key).and_then(lookup) {
            return Some(found);
        }
        let mut entries = self.servers.iter();
        let was_given_up = entries.any(|(other, entry)| {
            entry.was.as_deref() == Some(key) && renamed_from(other).is_some()
        });
        if was_given_up { None } else { lookup(key) }
    }
}
