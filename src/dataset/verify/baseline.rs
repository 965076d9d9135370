//! Checks the baseline's digests, and that everything in it was once observed.

use serde_json::Value;

use super::Verifier;
use crate::dataset::files::{self, BaselineEntry};
use crate::dataset::{DatasetFile, DatasetReader};
use crate::text::label;

impl Verifier<'_> {
    pub(super) fn check_baseline(&mut self) {
        let dataset = self.dataset;
        let path = &dataset.baseline_path;
        let file = path
            .strip_prefix(&dataset.folder)
            .unwrap_or(path)
            .to_string_lossy();
        let Some(Some(baseline)) = self.readable(&file, dataset.baseline()) else {
            return;
        };
        let Ok(Some(stored)) = dataset.load(DatasetFile::Baseline, files::parse::<Value>) else {
            return;
        };
        // A baseline may be kept with no records, as a team's own CI does.
        let has_records = !self.answers.is_empty();
        for (name, entry) in &baseline.servers {
            self.check_stored_digests(&file, Some(name), &stored["servers"][name]);
            if has_records {
                self.check_was_observed(&file, name, entry);
            }
        }
    }

    fn check_was_observed(&mut self, file: &str, server: &str, entry: &BaselineEntry) {
        let names = self.names_of(server);
        let server = label(server);
        let date = entry.observed;
        // The entry may come from a run that a merge left out, or that a correction dropped.
        let corrections = self.result.corrections.iter();
        let mut corrected_runs = corrections.flat_map(|correction| &correction.runs);
        let is_date_disturbed =
            self.replaced_dates.contains(&date) || corrected_runs.any(|run| run.date == date);
        let answered = self.answers.get(&date);
        if !answered.is_some_and(|answered| names.iter().any(|name| answered.contains(name))) {
            if is_date_disturbed {
                self.note(format!(
                    "{file} dates {server} to {date}, and the run that it came from is gone"
                ));
                return;
            }
            self.report(
                file,
                format!("dates {server} to {date}, when no answer of it is recorded"),
            );
        }
        for item in entry.surface.parts().flat_map(|(_, items)| items) {
            if !self.has_served(&names, item.digest()) {
                let item = label(item.name());
                self.report(
                    file,
                    format!("approves a {server}/{item} that was never observed"),
                );
            }
        }
    }
}
