//! The renames in a dataset's observations.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;

use super::names::ServerNames;
use crate::dataset::files::{Baseline, BaselineEntry, Run};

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
    renames: Vec<RecordedRename>,
    /// When each name has been listed, since it was last given up.
    listed: HashMap<String, ListedRuns>,
    /// Names that a rename gave up, and that have not been listed since.
    given_up: HashSet<String>,
    run_count: usize,
}

#[derive(Clone)]
pub struct RecordedRename {
    date: NaiveDate,
    pub from: String,
    pub to: String,
}

/// `first` and `last` are positions among all runs.
#[derive(Clone, Copy)]
struct ListedRuns {
    first: usize,
    last: usize,
    last_date: NaiveDate,
}

impl Renames {
    /// Runs must be added oldest first. Returns the renames that are new in this one.
    pub fn add_run(&mut self, date: NaiveDate, run: &Run) -> &[RecordedRename] {
        let known = self.renames.len();
        for Rename { from, to } in renames_in(run) {
            if !self.given_up.contains(from) {
                self.set_aside_earlier_holder(date, from, to);
                self.add(date, from, to);
            }
        }
        self.run_count += 1;
        let this_run = ListedRuns {
            first: self.run_count,
            last: self.run_count,
            last_date: date,
        };
        for name in run.servers.keys() {
            if let Some(runs) = self.listed.get_mut(name) {
                runs.last = this_run.last;
                runs.last_date = date;
            } else {
                self.listed.insert(name.clone(), this_run);
            }
            self.given_up.remove(name);
        }
        &self.renames[known..]
    }

    fn add(&mut self, date: NaiveDate, from: &str, to: &str) {
        if let Some(runs) = self.listed.remove(from) {
            self.listed.insert(to.to_owned(), runs);
        }
        self.given_up.insert(from.to_owned());
        self.renames.push(RecordedRename {
            date,
            from: from.to_owned(),
            to: to.to_owned(),
        });
    }

    /// A server that had the name `to` before `from` was last listed is another server, and needs
    /// a name of its own. One that appeared only afterwards is the same, with its `was` added late.
    fn set_aside_earlier_holder(&mut self, date: NaiveDate, from: &str, to: &str) {
        if let (Some(renamed), Some(holder)) = (self.listed.get(from), self.listed.get(to))
            && holder.first <= renamed.last
        {
            let own_name = format!("{to} (until {})", holder.last_date);
            self.add(date, to, &own_name);
        }
    }

    /// Adds every name that has led to one of those already known. Where a name has changed hands,
    /// that includes the former names of each server that had it.
    pub fn complete(&self, mut names: ServerNames) -> ServerNames {
        for rename in self.renames.iter().rev() {
            if names.contains(&rename.to) {
                names.add_former(&rename.from);
            }
        }
        names
    }

    /// Every name of the server that has these names today, latest first.
    pub fn names_of(&self, today: &ServerNames) -> Vec<String> {
        let held = self.names_held(today);
        held.into_iter().map(|held| held.name).collect()
    }

    /// The names under which a server's reconstructed releases may be stored. The second server
    /// to have a name uses `NAME (2)`, since the first keeps its file.
    pub fn release_names(&self, today: &ServerNames) -> ServerNames {
        let mut stored = Vec::new();
        for held in self.names_held(today) {
            let earlier = &self.renames[..held.since];
            let gave_it_up = earlier.iter().filter(|rename| rename.from == held.name);
            stored.push(match gave_it_up.count() {
                0 => held.name,
                holders => format!("{} ({})", held.name, holders + 1),
            });
        }
        let mut names = ServerNames::new(&stored[0]);
        for name in &stored[1..] {
            names.add_former(name);
        }
        names
    }

    /// Never empty. The current name comes first.
    fn names_held(&self, today: &ServerNames) -> Vec<HeldName> {
        let mut held = Vec::new();
        let mut name = today.current();
        let was = today.iter().nth(1);
        if let Some(was) = was
            && !self.given_up.contains(was)
        {
            // The watchlist declares a rename that no run has recorded yet.
            held.push(HeldName::new(name, self.renames.len()));
            name = was;
        }
        let mut since = 0;
        for (index, rename) in self.renames.iter().enumerate().rev() {
            if rename.to == name {
                held.push(HeldName::new(name, index));
                name = &rename.from;
            } else if rename.from == name {
                // Before this, the name was another server's.
                since = index + 1;
                break;
            }
        }
        held.push(HeldName::new(name, since));
        held
    }

    /// The latest name of the server that was called `name` on this date.
    pub fn latest_name<'a>(&'a self, name: &'a str, date: NaiveDate) -> &'a str {
        self.follow_from(0, name, date)
    }

    /// The latest name of the server that a baseline holds under this key.
    pub fn latest_name_of_entry<'a>(&'a self, baseline: &Baseline, key: &'a str) -> &'a str {
        let Some(entry) = baseline.servers.get(key) else {
            return key;
        };
        // A date cannot order the events of one day. But the baseline shows which renames to or
        // from this key came before it.
        let mut start = 0;
        for (other_key, other) in &baseline.servers {
            if other_key == key || other.was.as_deref() == Some(key) {
                start = start.max(self.end_of_rename(other_key, other).unwrap_or(0));
            }
        }
        self.follow_from(start, key, entry.observed)
    }

    /// The position after the renames that led from an entry's `was` to its key.
    fn end_of_rename(&self, key: &str, entry: &BaselineEntry) -> Option<usize> {
        let mut name = entry.was.as_deref()?;
        for (index, rename) in self.renames.iter().enumerate() {
            if rename.date >= entry.adopted && rename.from == name {
                name = &rename.to;
                if name == key {
                    return Some(index + 1);
                }
            }
        }
        None
    }

    fn follow_from<'a>(&'a self, start: usize, name: &'a str, date: NaiveDate) -> &'a str {
        let mut latest = name;
        for rename in &self.renames[start..] {
            if rename.date >= date && rename.from == latest {
                latest = &rename.to;
            }
        }
        latest
    }
}

struct HeldName {
    name: String,
    /// How many of the dataset's renames came before the server took the name.
    since: usize,
}

impl HeldName {
    fn new(name: &str, since: usize) -> Self {
        Self {
            name: name.to_owned(),
            since,
        }
    }
}
