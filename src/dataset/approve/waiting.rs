//! Reads the baseline together with the renames that wait for approval, as a check needs it.

use crate::dataset::files::Baseline;
use crate::dataset::{Dataset, DatasetReader, Result};

impl Dataset {
    pub fn current_baseline(&self) -> Result<Option<Baseline>> {
        let Some(mut baseline) = self.baseline()? else {
            return Ok(None);
        };
        // Finding the renames reads every day, so it is done only where one is waiting.
        if self.shows_unapproved_rename(&baseline)? {
            baseline.follow_renames(&self.renames()?);
        }
        Ok(Some(baseline))
    }

    /// Looks back as far as the last run of the whole list. A damaged day is reported elsewhere.
    fn shows_unapproved_rename(&self, baseline: &Baseline) -> Result<bool> {
        for (_, run) in self.runs_newest_first()?.flatten() {
            for (name, observation) in &run.servers {
                if baseline.has_other_key_for(name, observation) {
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
