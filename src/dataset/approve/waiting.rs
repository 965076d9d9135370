//! Reads the baseline together with the renames that wait for approval, as a check needs it.

use crate::dataset::files::{Baseline, BaselineLayout};
use crate::dataset::identity::ServerNames;
use crate::dataset::{Dataset, DatasetReader, Result, layout};
use crate::watchlist::Entry;

impl Dataset {
    pub fn current_baseline(&self) -> Result<Option<Baseline>> {
        let Some(mut baseline) = self.baseline()? else {
            return Ok(None);
        };
        // Finding the renames reads every day, so it is done only where one is waiting.
        if self.shows_unapproved_rename(|key| baseline.servers.contains_key(key))? {
            baseline.follow_renames(&self.renames()?);
        }
        Ok(Some(baseline))
    }

    /// For a caller that needs only these servers. In the per-server layout, the others are read
    /// only while a rename waits.
    pub fn current_baseline_of(&self, entries: &[&Entry]) -> Result<Option<Baseline>> {
        let has_file = |key: &str| self.has(&layout::baseline_entry(key));
        if self.baseline_layout() == BaselineLayout::SingleFile
            || self.shows_unapproved_rename(has_file)?
        {
            return self.current_baseline();
        }
        let names = Vec::from_iter(entries.iter().copied().map(ServerNames::of_entry));
        self.baseline_of(names.iter().flat_map(ServerNames::iter))
    }

    /// Looks back as far as the last run of the whole list. A damaged day is reported elsewhere.
    fn shows_unapproved_rename(&self, baseline_has: impl Fn(&str) -> bool) -> Result<bool> {
        for (_, run) in self.runs_newest_first()?.flatten() {
            for (name, observation) in &run.servers {
                if observation.shows_other_key(name, &baseline_has) {
                    return Ok(true);
                }
            }
            if !run.partial {
                break;
            }
        }
        Ok(false)
    }
}
