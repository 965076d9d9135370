//! What `check`, `approve` and `except` share in a folder that records no days.

use super::day::{DayInputs, ObservedDay};
use super::output::{Output, OutputFormat, note};
use super::probing::ProbeOptions;
use super::{Error, Outcome, Result};
use crate::capture::Capture;
use crate::dataset::Dataset;
use crate::dataset::approve::{CheckMismatch, CheckStore, LastCheck};
use crate::dataset::standalone::unapproved_servers;
use crate::drift::FailOn;
use crate::report;
use crate::report::review::ReviewView;
use crate::text::label;

/// A baseline that holds what no day recorded would fail `verify`, and its rates would be wrong.
pub fn refuse_recorded_days(dataset: &Dataset) -> Result<()> {
    if !dataset.has_recorded_days()? {
        return Ok(());
    }
    Err(Error::Usage(
        "this folder has recorded days, and its baseline may hold only what they saw. Leave out \
         --no-record, or delete observations/, findings/, surfaces/, dependencies/ and \
         observations.csv to keep the baseline alone"
            .into(),
    ))
}

/// Keeps a check for `approve`. Its result stands even if that fails.
pub fn keep_check(inputs: &DayInputs, probing: &ProbeOptions, day: &ObservedDay) {
    let check = LastCheck::unrecorded(&day.observed);
    let is_awaiting_approval = !check.changes_from(inputs.baseline).is_empty()
        || !check.new_servers(inputs.baseline).is_empty()
        || check.startup_changes().next().is_some();
    let store = CheckStore::new(&probing.cache_folder(), inputs.dataset);
    if let Err(error) = store.save(day.capture.clone(), is_awaiting_approval) {
        note(format_args!(
            "warning: cannot keep this check in {}: {error}. `driftlog approve` will probe again",
            store.path.display()
        ));
    }
}

/// The check that a person has seen, or one that is made now for them to see.
pub struct ReviewedCheck {
    pub day: ObservedDay,
    pub is_new: bool,
}

impl ReviewedCheck {
    pub fn find(inputs: &DayInputs, probing: &ProbeOptions, must_probe: bool) -> Result<Self> {
        if !must_probe {
            if let Some(capture) = kept_capture(inputs, probing)? {
                let entries: Vec<_> = inputs.watchlist.entries.iter().collect();
                let last_seen = inputs.dataset.last_seen(&entries, inputs.baseline)?;
                let day = ObservedDay {
                    observed: inputs.observer(&last_seen).observe(&capture),
                    capture,
                    outcome: Outcome::Fine,
                };
                return Ok(Self { day, is_new: false });
            }
            note("these entries have not been checked here, so they are probed now");
        }
        let day = inputs.observe(probing, &[], None)?;
        Ok(Self { day, is_new: true })
    }

    /// Where stdout is not the person's to read, the review goes to stderr.
    pub fn show_if_new(
        &self,
        inputs: &DayInputs,
        format: OutputFormat,
        out: &Output,
    ) -> Result<()> {
        if !self.is_new {
            return Ok(());
        }
        let observed = &self.day.observed;
        let mut verdict = inputs
            .dataset
            .verdict(observed, inputs.baseline, Vec::new())?;
        verdict.add_unapproved_servers(unapproved_servers(
            observed,
            inputs.baseline,
            inputs.watchlist,
        ));
        let view = ReviewView {
            gate: verdict.apply_gate(&FailOn::default()),
            is_verbose: false,
        };
        let review = report::check::review(&verdict, &view) + "\n";
        if format == OutputFormat::Text && out.out.is_none() {
            return out.write(&review);
        }
        for line in anstream::adapter::strip_str(&review).to_string().lines() {
            note(line);
        }
        Ok(())
    }
}

/// A check of something else is passed over, unless the person may believe that they are approving it.
fn kept_capture(inputs: &DayInputs, probing: &ProbeOptions) -> Result<Option<Capture>> {
    let store = CheckStore::new(&probing.cache_folder(), inputs.dataset);
    let Some(check) = store.load() else {
        return Ok(None);
    };
    let entries = probing.select(inputs.context, inputs.watchlist)?;
    let what_differs = match store.mismatch(&check, &entries, probing.is_partial()) {
        None => return Ok(Some(check.capture)),
        Some(_) if !check.is_awaiting_approval => return Ok(None),
        Some(CheckMismatch::Baseline) => "was against another baseline".to_owned(),
        Some(CheckMismatch::Entry(name)) => {
            format!("did not see the entry that {} has now", label(&name))
        }
    };
    Err(Error::Usage(format!(
        "the last check here, at {} UTC, {what_differs}. Run `driftlog check` again, and read it first",
        check.capture.at.format("%Y-%m-%d %H:%M")
    )))
}
