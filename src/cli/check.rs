//! `driftlog check` and `driftlog baseline`: both observe a day and record it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};

use super::approve::{Signature, approve};
use super::output::{Copies, Output, named, note, write_file};
use super::probing::ProbeOptions;
use super::{Context, Error, Outcome, Result, lock, now};
use crate::capture::intake::{self, Intake, Refusal};
use crate::capture::{Capture, RunRef, Status};
use crate::dataset::approve::Request;
use crate::dataset::commit::Committer;
use crate::dataset::files::{Baseline, Damage, Versioned};
use crate::dataset::observe::{ObservedRun, Observer};
use crate::dataset::verdict::Verdict;
use crate::dataset::{Dataset, DatasetError, LastSeenIndex, Lock, layout};
use crate::drift::Severity;
use crate::json::pretty;
use crate::report;
use crate::text::label;
use crate::watchlist::Watchlist;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

/// A severity, or `none`.
#[derive(Clone, Copy)]
pub struct Threshold(pub Option<Severity>);

impl std::str::FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let severity = (text != "none").then(|| named(text)).transpose();
        severity
            .map(Self)
            .map_err(|_| "write info, low, medium, high, critical or none")
    }
}

fn percentage(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|share| (0.0..=100.0).contains(share))
        .ok_or("write a percentage, from 0 to 100")
}

#[derive(clap::Args)]
pub struct DayOptions {
    /// Take these captures, or folders of captures, instead of probing
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["only", "changed_from"])]
    from: Vec<PathBuf>,
    /// Commit what is written
    #[arg(long)]
    commit: bool,
    /// Exit with 1 if fewer than this percentage of the servers answer, skipped ones aside
    #[arg(long, value_name = "PERCENT", default_value = "80", value_parser = percentage)]
    min_coverage: f64,
    /// Exit with 1 on an alarm: an unexplained change, or a release among the frozen controls
    #[arg(long)]
    fail_on_alarm: bool,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    copies: Copies,
    #[command(flatten)]
    probing: ProbeOptions,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Exit with 1 on drift of this severity or above: info, low, medium, high, critical or none
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Threshold,
    /// Write nothing to the dataset
    #[arg(long, conflicts_with = "commit")]
    no_record: bool,
    #[command(flatten)]
    day: DayOptions,
}

#[derive(clap::Args)]
pub struct BaselineArgs {
    /// Replace the baseline that is there; servers that do not answer keep their entries
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    signature: Signature,
    #[command(flatten)]
    day: DayOptions,
}

pub fn usable_baseline(dataset: &Dataset) -> Result<Baseline> {
    dataset
        .baseline()
        .map_err(Error::UnusableBaseline)?
        .ok_or_else(|| Error::NoBaseline(dataset.baseline_path.clone()))
}

pub fn run(
    context: &Context,
    CheckArgs {
        fail_on,
        no_record,
        day,
    }: &CheckArgs,
) -> Result<Outcome> {
    let (dataset, watchlist) = (
        context.dataset(&day.probing.baseline)?,
        day.probing.config.load(context)?,
    );
    let lock = (!no_record).then(|| lock(&dataset)).transpose()?;
    let (baseline, now) = (usable_baseline(&dataset)?, now()?);
    let (exceptions, lapsed): (Vec<_>, Vec<_>) = (dataset
        .exceptions()?
        .into_iter()
        .chain(baseline.exceptions.clone()))
    .map(|one| crate::drift::Exception {
        server_alias: Some(crate::toolprint::key_of(&one.server).to_owned()),
        ..one
    })
    .partition(|one| one.lapse(now.date_naive()).is_none());
    for (one, why) in lapsed
        .iter()
        .filter_map(|one| Some((one, one.lapse(now.date_naive())?)))
    {
        note(format_args!(
            "warning: the exception for {} on {} is not in force: {why}",
            one.rule, one.server
        ));
    }
    let mut committer = lock
        .as_ref()
        .filter(|_| day.commit)
        .map(|lock| Committer::open(lock, now))
        .transpose()?;

    let day_of = Day {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: &baseline,
        now,
    };
    let (observed, intake) = day_of.observe(&day.probing, &day.from, lock.as_ref())?;
    committer.as_mut().map(Committer::records).transpose()?;
    let verdict = dataset.verdict(&observed, &baseline, exceptions)?;
    let drifted = fail_on
        .0
        .zip(verdict.worst())
        .is_some_and(|(least, worst)| worst >= least);
    Ok(day
        .conclude(&verdict, &watchlist)?
        .max(intake)
        .max(if drifted {
            Outcome::Failed
        } else {
            Outcome::Fine
        }))
}

pub fn baseline(
    context: &Context,
    BaselineArgs {
        force,
        signature,
        day,
    }: &BaselineArgs,
) -> Result<Outcome> {
    let (dataset, watchlist) = (
        context.dataset(&day.probing.baseline)?,
        day.probing.config.load(context)?,
    );
    let (lock, now, path) = (lock(&dataset)?, now()?, &dataset.baseline_path);
    if path.exists() && !force {
        return Err(Error::Usage(format!(
            "{} exists. Use `check` and `approve` to update it, or --force to replace it",
            path.display()
        )));
    }
    let old = match dataset.baseline() {
        Err(DatasetError::Damaged { damage, .. }) if !matches!(damage, Damage::Newer(_)) => {
            let kept = path.with_extension("damaged");
            std::fs::copy(path, &kept).map_err(|source| Error::Write {
                path: kept.clone(),
                source,
            })?;
            note(format_args!(
                "warning: {} {damage}; a copy is kept as {}",
                path.display(),
                kept.display()
            ));
            None
        }
        other => other?,
    };
    let mut committer = day
        .commit
        .then(|| Committer::open(&lock, now))
        .transpose()?;
    let before = old.clone().unwrap_or_default();
    let day_of = Day {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: &before,
        now,
    };
    let (mut observed, intake) = day_of.observe(&day.probing, &day.from, Some(&lock))?;
    let request = Request {
        by: signature.by.clone(),
        note: signature.note.clone(),
        ..Request::default()
    };
    let baseline = approve(&lock, committer.as_mut(), old.as_ref(), &request)?;
    note(format_args!(
        "wrote {} with {}",
        path.display(),
        crate::text::count(baseline.servers.len(), "server")
    ));

    observed
        .run
        .servers
        .values_mut()
        .for_each(|seen| seen.unadopted = false);
    Ok(day
        .conclude(
            &dataset.verdict(&observed, &baseline, Vec::new())?,
            &watchlist,
        )?
        .max(intake))
}

/// All that observing a day takes.
pub struct Day<'a> {
    pub context: &'a Context,
    pub dataset: &'a Dataset,
    pub watchlist: &'a Watchlist,
    pub baseline: &'a Baseline,
    pub now: DateTime<Utc>,
}

impl Day<'_> {
    /// Probes, or takes in captures. With the lock, the run is recorded.
    pub fn observe(
        &self,
        probing: &ProbeOptions,
        from: &[PathBuf],
        lock: Option<&Lock>,
    ) -> Result<(ObservedRun, Outcome)> {
        let Self {
            context,
            dataset,
            watchlist,
            baseline,
            now,
        } = *self;
        let _ = std::thread::Builder::new().spawn(crate::assess::load_vocabulary);
        let entries = probing.select(context, watchlist)?;
        let pasts = dataset.pasts(&entries, baseline)?;
        let (capture, outcome) = if from.is_empty() {
            lock.map(|_| dataset.check_recordable(now.date_naive()))
                .transpose()?;
            (
                probing.capture(context, (watchlist, &entries), &pasts, None, now)?,
                Outcome::Fine,
            )
        } else {
            self.take_in(from, &pasts)?
        };
        let observed = Observer {
            dataset,
            watchlist,
            baseline,
            pasts: &pasts,
        }
        .observe(&capture);
        if lock
            .filter(|_| !capture.servers.is_empty())
            .map(|lock| lock.record(&observed))
            .transpose()?
            == Some(false)
        {
            note(
                "this capture is already recorded, and is refused a second time: nothing was changed",
            );
        }
        Ok((observed, outcome))
    }

    /// One bad capture costs only its own servers.
    fn take_in(&self, paths: &[PathBuf], pasts: &LastSeenIndex) -> Result<(Capture, Outcome)> {
        let mut files = Vec::new();
        for path in paths.iter().map(|path| self.context.input(path)) {
            let found = walkdir::WalkDir::new(&path)
                .sort_by_file_name()
                .into_iter()
                .flatten()
                .map(walkdir::DirEntry::into_path);
            match path.is_dir() {
                true => files.extend(found.filter(|file| {
                    file.is_file() && file.extension().is_some_and(|end| end == "json")
                })),
                false => files.push(path),
            }
        }
        files.dedup();
        let (mut intake, mut outcome) = (Intake::new(self.watchlist, self.now), Outcome::Fine);
        for file in &files {
            let is_ours = |after: &RunRef| self.dataset.has_run(after).unwrap_or(false);
            let accepted = intake::read(file).and_then(|capture| {
                match capture.after.as_ref().is_none_or(is_ours) {
                    true => intake.accept(capture),
                    false => Err(Refusal::Foreign(
                        "it follows a run that this dataset does not have",
                    )),
                }
            });
            if let Err(refusal) = accepted {
                note(format_args!("refused {}: {refusal}", file.display()));
                outcome = Outcome::Refused;
            }
        }
        if intake.is_empty() && outcome == Outcome::Refused {
            return Err(Error::Usage(
                "no capture was accepted, so nothing was recorded".into(),
            ));
        }
        let capture = intake.finish();
        let is_recorded = self.dataset.has_run(&RunRef {
            date: capture.at.date_naive(),
            run: capture.run_id(),
        })?;
        let answered = capture
            .servers
            .iter()
            .filter(|(_, probed)| probed.fetch_status == Status::Ok);
        match answered.map(|(name, _)| name).find(|name| {
            pasts
                .answered_at
                .get(*name)
                .is_some_and(|at| *at > capture.at)
        }) {
            Some(name) if !is_recorded => Err(Error::Usage(format!(
                "the capture is stale: a later answer of {} is recorded. Probe again",
                label(name)
            ))),
            _ => Ok((capture, outcome)),
        }
    }
}

impl DayOptions {
    fn conclude(&self, verdict: &Verdict, watchlist: &Watchlist) -> Result<Outcome> {
        let observed = verdict.observed;
        // toolprint's jobs name the dataset's own day files here. Those hold the runs, and must stay whole.
        let is_own = |path: &&PathBuf| {
            layout::FOLDERS
                .iter()
                .any(|folder| path.ends_with(layout::day(folder, observed.date)))
                && std::fs::read_to_string(path).is_ok_and(|text| text.contains("\n  \"runs\": ["))
        };
        let write = |path: &Option<PathBuf>, text: &dyn Fn() -> String| match path
            .as_ref()
            .filter(|path| !is_own(path))
        {
            Some(path) => write_file(path, &text()),
            None => Ok(()),
        };
        write(&self.copies.findings, &|| {
            pretty(&Versioned::from(&observed.findings))
        })?;
        write(&self.copies.bundle, &|| {
            pretty(&Versioned::from(BTreeMap::from([(
                "servers",
                &observed.surfaces,
            )])))
        })?;
        write(&self.copies.html, &|| report::check::html(verdict))?;
        if !self.output.out.iter().any(|path| is_own(&path)) {
            self.output.write(&match self.format {
                Format::Text => report::check::text(verdict),
                Format::Json => report::check::json(verdict),
                Format::Markdown => report::check::markdown(verdict),
                Format::Sarif => report::check::sarif(verdict, watchlist),
            })?;
        }

        let is_low = verdict.coverage() < self.min_coverage;
        if is_low {
            note(format_args!(
                "coverage is {:.0}%, below the {}% of --min-coverage",
                verdict.coverage(),
                self.min_coverage
            ));
        }
        let is_alarmed = self.fail_on_alarm && !observed.run.alarms.is_empty();
        Ok(if is_low || is_alarmed {
            Outcome::Failed
        } else {
            Outcome::Fine
        })
    }
}
