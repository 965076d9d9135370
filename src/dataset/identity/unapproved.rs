//! Renames that are recorded and not yet approved. The baseline still has the old key, and the
//! watchlist may have stopped naming it: `was` is removed, or the server is renamed again.

use super::renames::Renames;
use crate::dataset::files::{Baseline, Observation};

impl Observation {
    /// Whether its server is in a baseline under another key than `name`.
    pub fn shows_other_key(&self, name: &str, baseline_has: impl Fn(&str) -> bool) -> bool {
        let is_missing = !self.unadopted && !baseline_has(name);
        is_missing || self.was.as_deref().is_some_and(baseline_has)
    }
}

impl Baseline {
    /// Makes [`Self::entry_of`] find each entry under its server's latest name.
    pub fn follow_renames(&mut self, renames: &Renames) {
        let mut latest_names = Vec::new();
        for key in self.servers.keys() {
            let latest = renames.latest_name_of_entry(self, key);
            if latest != key {
                latest_names.push((key.clone(), latest.to_owned()));
            }
        }
        self.unapproved_renames = latest_names.into_iter().collect();
    }
}
