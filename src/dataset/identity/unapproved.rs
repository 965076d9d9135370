//! Renames that are recorded and not yet approved. The baseline still has the old key, and the
//! watchlist may have stopped naming it: `was` is removed, or the server is renamed again.

use super::renames::Renames;
use crate::dataset::files::{Baseline, Observation};

impl Baseline {
    /// Whether an observation shows that its server is in this baseline under another key.
    pub fn has_other_key_for(&self, name: &str, observation: &Observation) -> bool {
        let is_missing = !observation.unadopted && !self.servers.contains_key(name);
        let was = observation.was.as_ref();
        is_missing || was.is_some_and(|was| self.servers.contains_key(was))
    }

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
