//! What `baseline`, `check` and `approve` share: their options, observing a day, and printing it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate, Utc};

use super::clock::require_believable;
use super::output::{Copies, Output, note, write_file};
use super::probing::ProbeOptions;
use super::{Context, Outcome, Result};
use crate::assess::load_vocabulary;
use crate::capture::Capture;
use crate::dataset::approve::ApprovalResult;
use crate::dataset::files::{Baseline, Versioned};
use crate::dataset::intake::CaptureFiles;
use crate::dataset::observe::{ObservedRun, Observer};
use crate::dataset::verdict::Verdict;
use crate::dataset::{Dataset, DatasetReader, LastSeenIndex, Lock, Recording, layout};
use crate::json::pretty;
use crate::report;
use crate::report::review::ReviewView;
use crate::watchlist::Watchlist;

/// Every commit stores the whole file, and GitHub refuses one of 100 MB.
const LARGE_BASELINE_BYTES: usize = 10_000_000;
pub const USUAL_MIN_COVERAGE: f64 = 80.0;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum DayFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(clap::Args)]
pub struct DayOptions {
    /// Take these captures, or folders of captures, instead of probing
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["only", "changed_from"])]
    pub from: Vec<PathBuf>,
    /// Commit what is written
    #[arg(long)]
    pub commit: bool,
    /// Exit with 1 if fewer than this percentage of the servers answer, skipped ones aside [default: 80;
    /// against a standalone baseline, each server must answer]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub min_coverage: Option<f64>,
    /// Exit with 1 on an alarm: an unexplained change, or a release among the frozen controls
    #[arg(long)]
    fail_on_alarm: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: DayFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    copies: Copies,
    #[command(flatten)]
    pub probing: ProbeOptions,
}

fn percentage(text: &str) -> std::result::Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(number) if (0.0..=100.0).contains(&number) => Ok(number),
        _ => Err("write a percentage, from 0 to 100"),
    }
}

#[derive(clap::Args)]
pub struct ApproverOptions {
    /// Who approves [default in a commit: git's user]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why; kept with the entry and in the commit
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
}

pub fn warn_if_large(approval: &ApprovalResult) {
    if let Some(bytes) = approval.bytes_written
        && bytes > LARGE_BASELINE_BYTES
        && approval.baseline.standalone.is_none()
    {
        note(format_args!(
            "warning: the baseline is {} MB, and each approval stores all of it again. Give each \
             server a file of its own with `driftlog migrate --layout per-server --commit`",
            bytes / 1_000_000
        ));
    }
}

/// Everything that observing a day needs.
pub struct DayInputs<'a> {
    pub context: &'a Context,
    pub dataset: &'a Dataset,
    pub watchlist: &'a Watchlist,
    pub baseline: &'a Baseline,
    pub now: DateTime<Utc>,
}

pub struct ObservedDay {
    pub observed: ObservedRun,
    pub capture: Capture,
    /// Says whether a capture file was refused.
    pub outcome: Outcome,
}

impl DayInputs<'_> {
    /// Probes, or reads the captures in `from`. Given the lock, it also records the run.
    pub fn observe(
        &self,
        probing: &ProbeOptions,
        from: &[PathBuf],
        lock: Option<&Lock>,
    ) -> Result<ObservedDay> {
        let Self {
            context,
            dataset,
            watchlist,
            baseline,
            now,
        } = *self;
        // The tokeniser is slow to load, so that happens while the servers start.
        let _ = std::thread::Builder::new().spawn(load_vocabulary);
        if lock.is_some() {
            require_believable(dataset, now.date_naive())?;
        }
        let entries = probing.select(context, watchlist)?;
        let last_seen = dataset.last_seen(&entries, baseline)?;

        let (capture, outcome) = if from.is_empty() {
            if lock.is_some() {
                dataset.check_recordable(now.date_naive())?;
            }
            let capture = probing.capture(context, (watchlist, &entries), &last_seen, None, now)?;
            (capture, Outcome::Fine)
        } else {
            self.read_captures(from, &last_seen)?
        };

        let observed = self.observer(&last_seen).observe(&capture);
        if let Some(lock) = lock
            && !capture.servers.is_empty()
        {
            match lock.record(&observed)? {
                Recording::New => {}
                Recording::Already => note(
                    "this capture is already recorded, and is refused a second time: nothing was changed",
                ),
            }
        }
        Ok(ObservedDay {
            observed,
            capture,
            outcome,
        })
    }

    pub fn observer<'a>(&'a self, last_seen: &'a LastSeenIndex) -> Observer<'a> {
        Observer {
            dataset: self.dataset,
            watchlist: self.watchlist,
            baseline: self.baseline,
            layout: self.dataset.baseline_layout(),
            last_seen,
        }
    }

    fn read_captures(
        &self,
        from: &[PathBuf],
        last_seen: &LastSeenIndex,
    ) -> Result<(Capture, Outcome)> {
        let paths: Vec<PathBuf> = from.iter().map(|path| self.context.input(path)).collect();
        let files = CaptureFiles {
            paths: &paths,
            watchlist: self.watchlist,
            last_seen,
            now: self.now,
        };
        let mut outcome = Outcome::Fine;
        let capture = files.accept(self.dataset, |file, refusal| {
            note(format_args!("refused {}: {refusal}", file.display()));
            outcome = Outcome::Refused;
        })?;
        Ok((capture, outcome))
    }
}

impl DayOptions {
    /// Writes the result in the chosen format, and any copies that were asked for.
    pub fn print(&self, verdict: &Verdict, watchlist: &Watchlist, view: &ReviewView) -> Result<()> {
        let observed = verdict.observed;
        let may_write = |path: &&PathBuf| !is_recorded_day_file(path, observed.date);
        if let Some(path) = self.copies.findings.as_ref().filter(may_write) {
            write_file(path, &pretty(&Versioned::from(&observed.findings)))?;
        }
        if let Some(path) = self.copies.bundle.as_ref().filter(may_write) {
            let bundle = BTreeMap::from([("servers", &observed.surfaces)]);
            write_file(path, &pretty(&Versioned::from(bundle)))?;
        }
        if let Some(path) = self.copies.html.as_ref().filter(may_write) {
            write_file(path, &report::check::html(verdict, view))?;
        }
        if self
            .output
            .out
            .as_ref()
            .is_some_and(|path| !may_write(&path))
        {
            return Ok(());
        }
        let result = match self.format {
            DayFormat::Text => report::check::text(verdict, view),
            DayFormat::Json => report::check::json(verdict),
            DayFormat::Markdown => report::check::markdown(verdict, view),
            DayFormat::Sarif => report::check::sarif(verdict, watchlist),
        };
        self.output.write(&result)?;
        if matches!(self.format, DayFormat::Json | DayFormat::Sarif) {
            for line in report::check::gate_lines(verdict, view) {
                note(line);
            }
        }
        Ok(())
    }

    /// Applies `--min-coverage` and `--fail-on-alarm`.
    pub fn judge(&self, verdict: &Verdict, default_min_coverage: f64) -> Outcome {
        let min_coverage = self.min_coverage.unwrap_or(default_min_coverage);
        let coverage = verdict.coverage();
        let is_coverage_low = coverage < min_coverage;
        if is_coverage_low {
            note(format_args!(
                "coverage is {coverage:.0}%, below the {min_coverage}% of --min-coverage"
            ));
        }
        let has_alarm = !verdict.observed.run.alarms.is_empty();
        Outcome::failed_if(is_coverage_low || (self.fail_on_alarm && has_alarm))
    }
}

/// An inherited job may name the dataset's own day files as outputs. They must not be overwritten.
fn is_recorded_day_file(path: &Path, date: NaiveDate) -> bool {
    let has_its_name = layout::DAY_FOLDERS
        .iter()
        .any(|folder| path.ends_with(layout::day(folder, date)));
    has_its_name && std::fs::read_to_string(path).is_ok_and(|text| text.contains("\n  \"runs\": ["))
}
