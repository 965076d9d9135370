//! Checks the baseline's digests, and that everything in it was once observed.

use serde_json::Value;

use super::Verifier;
use crate::dataset::files::{self, BaselineEntry, BaselineLayout};
use crate::dataset::{DatasetFile, DatasetReader, layout};
use crate::text::label;

impl Verifier<'_> {
    pub(super) fn check_baseline(&mut self) {
        match self.dataset.baseline_layout() {
            BaselineLayout::SingleFile => self.check_single_file(),
            BaselineLayout::PerServer => self.check_entry_files(),
        }
    }

    fn check_entry_files(&mut self) {
        let dataset = self.dataset;
        let paths = self.readable(layout::BASELINE_ENTRIES, dataset.baseline_entry_paths());
        for path in paths.unwrap_or_default() {
            if let Some(file) = self.readable(&path, dataset.baseline_entry(&path))
                && let Ok(stored) = dataset.read::<Value>(&path)
            {
                self.check_entry(&path, &file.server, &file.entry, &stored);
            }
        }
    }

    fn check_single_file(&mut self) {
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
        for (name, entry) in &baseline.servers {
            self.check_entry(&file, name, entry, &stored["servers"][name]);
        }
    }

    fn check_entry(&mut self, file: &str, server: &str, entry: &BaselineEntry, stored: &Value) {
        self.check_stored_digests(file, Some(server), stored);
        // A baseline may be kept with no records, as a team's own CI does.
        let has_records = !self.answers.is_empty();
        if has_records {
            self.check_was_observed(file, server, entry);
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
        for item in entry.surface.all_items() {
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
