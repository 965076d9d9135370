//! Which server is which. Only this file interprets `watch.was`.
//!
//! A server's identity is its key in the watchlist, and `was` carries its history over to a new
//! key. Code that reads backwards in time follows one server with [`ServerNames`]. Code that reads
//! forwards takes each run's [`renames_in`], or collects them all in [`Renames`].

use std::collections::HashSet;

use chrono::NaiveDate;

use super::files::{Baseline, BaselineEntry, Observation, Run};
use crate::toolprint::HashedServer;
use crate::watchlist::Entry;

/// A server's current name, and the names that it is known to have had, latest first.
#[derive(Debug, Clone, PartialEq)]
pub struct ServerNames {
    current: String,
    former: Vec<String>,
}

impl ServerNames {
    pub fn new(name: &str) -> Self {
        Self {
            current: name.to_owned(),
            former: Vec::new(),
        }
    }

    pub fn of_entry(entry: &Entry) -> Self {
        Self::with_former(&entry.name, entry.was.as_deref())
    }

    pub fn of_observation(name: &str, observation: &Observation) -> Self {
        Self::with_former(name, observation.was.as_deref())
    }

    /// An entry's `was` counts only while no other server in its baseline has taken that name.
    pub fn of_baseline_entry(name: &str, entry: &BaselineEntry, baseline: &Baseline) -> Self {
        let was = entry
            .was
            .as_deref()
            .filter(|was| !baseline.servers.contains_key(*was));
        Self::with_former(name, was)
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
        let (name, observation) = self
            .iter()
            .find_map(|name| run.servers.get_key_value(name))?;
        if let Some(was) = &observation.was {
            self.add_former(was);
        }
        Some((name, observation))
    }

    /// The server's entry in a baseline, and its key. Until a rename is approved, that key is the
    /// former name.
    pub fn entry_in<'b>(&self, baseline: &'b Baseline) -> Option<(&'b str, &'b BaselineEntry)> {
        let lookup = |name: &String| {
            let (key, entry) = baseline.servers.get_key_value(name)?;
            Some((key.as_str(), entry))
        };
        let under_current_name = lookup(&self.current);
        let was = self.former.first();
        let is_rename_approved =
            under_current_name.is_some_and(|(_, entry)| entry.was.as_ref() == was);
        if is_rename_approved {
            return under_current_name;
        }
        // Otherwise an entry under the new name may belong to an earlier server of that name.
        was.and_then(lookup).or(under_current_name)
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

pub struct Rename<'r> {
    pub from: &'r str,
    pub to: &'r str,
}

/// The renames that a run declares. Each is repeated for as long as the watchlist keeps its `was`.
pub fn renames_in(run: &Run) -> impl Iterator<Item = Rename<'_>> {
    run.servers.iter().filter_map(|(name, observation)| {
        let was = observation.was.as_deref()?;
        let is_still_listed = run.servers.contains_key(was);
        (!is_still_listed).then_some(Rename {
            from: was,
            to: name,
        })
    })
}

/// Every rename in a dataset's history, each once, oldest first.
#[derive(Default)]
pub struct Renames {
    renames: Vec<DatedRename>,
    /// Names that have been listed, and not given up since.
    in_use: HashSet<String>,
}

struct DatedRename {
    date: NaiveDate,
    from: String,
    to: String,
}

impl Renames {
    /// Runs must be added oldest first.
    pub fn add_run(&mut self, date: NaiveDate, run: &Run) {
        for Rename { from, to } in renames_in(run) {
            if self.in_use.remove(from) {
                self.renames.push(DatedRename {
                    date,
                    from: from.to_owned(),
                    to: to.to_owned(),
                });
            }
        }
        for name in run.servers.keys() {
            if !self.in_use.contains(name) {
                self.in_use.insert(name.clone());
            }
        }
    }

    /// Adds every earlier name of a server to those already known.
    pub fn complete(&self, mut names: ServerNames) -> ServerNames {
        for rename in self.renames.iter().rev() {
            if names.contains(&rename.to) {
                names.add_former(&rename.from);
            }
        }
        names
    }

    /// The latest name of the server that was called `name` on this date.
    pub fn latest_name<'a>(&'a self, name: &'a str, date: NaiveDate) -> &'a str {
        let mut latest = name;
        for rename in &self.renames {
            if rename.date >= date && rename.from == latest {
                latest = &rename.to;
            }
        }
        latest
    }
}
