//! `driftlog check`.

use super::day::{DayInputs, DayOptions, USUAL_MIN_COVERAGE};
use super::output::{named, note};
use super::unrecorded::keep_check;
use super::{Context, Error, Outcome, Result, lock, now, usable_baseline};
use crate::dataset::commit::Committer;
use crate::dataset::standalone::{UnapprovedReason, unapproved_servers};
use crate::drift::{FailOn, Impact, Severity};
use crate::report::review::ReviewView;
use crate::watchlist::Watchlist;

/// A severity, or `none`: the gate for `scan`'s flags, which have no impacts.
#[derive(Clone, Copy)]
pub struct Threshold(pub Option<Severity>);

impl std::str::FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        if text == "none" {
            return Ok(Self(None));
        }
        match named(text) {
            Ok(severity) => Ok(Self(Some(severity))),
            Err(_) => Err("write info, low, medium, high, critical or none"),
        }
    }
}

pub fn impact(text: &str) -> std::result::Result<Impact, &'static str> {
    text.trim().parse().map_err(
        |_| "write suspicious, breaking, permissions, text, stricter, compatible or notation",
    )
}

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 on a change with one of these impacts (suspicious, breaking, permissions, text,
    /// stricter, compatible, notation), or of this severity or above (info, low, medium, high,
    /// critical); or none [default: the watchlist's watch.fail_on, or else high]
    #[arg(long, value_name = "LIST")]
    fail_on: Option<FailOn>,
    /// List every change in full, in place of the short review
    #[arg(long, short)]
    verbose: bool,
    /// Write nothing to the dataset. A standalone baseline implies this
    #[arg(long, conflicts_with = "commit")]
    no_record: bool,
    #[command(flatten)]
    day: DayOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let options = &args.day;
    let dataset = context.dataset(&options.probing.baseline)?;
    let watchlist = options.probing.config.load(context)?;
    let gate = choose_gate(args.fail_on.as_ref(), &watchlist)?;
    let is_standalone = dataset.is_standalone()?;
    if is_standalone && options.commit {
        return Err(Error::Usage(format!(
            "{} is a standalone baseline, so a check records no day to commit. Leave out --commit. \
             To record days, delete that file and run `driftlog baseline`",
            dataset.baseline_path.display()
        )));
    }
    let lock = if args.no_record || is_standalone {
        None
    } else {
        Some(lock(&dataset)?)
    };
    let baseline = usable_baseline(&dataset)?;
    let now = now()?;
    let mut outcome = Outcome::Fine;
    let in_force = match dataset.exceptions_in_force(&baseline, &watchlist, now.date_naive()) {
        Ok(in_force) => in_force,
        // Captures cannot be made again tomorrow, so a typing mistake must not cost their day.
        Err(error) if !options.from.is_empty() => {
            note(format_args!("error: {error}"));
            outcome = Outcome::Refused;
            Default::default()
        }
        Err(error) => return Err(error.into()),
    };
    for warning in &in_force.warnings {
        note(format_args!("warning: {warning}"));
    }
    // Opened before probing, so that a folder without a repository is refused at once.
    let committer = match &lock {
        Some(lock) if options.commit => Some(Committer::open(lock, now)?),
        _ => None,
    };

    let inputs = DayInputs {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: &baseline,
        now,
    };
    let day = inputs.observe(&options.probing, &options.from, lock.as_ref())?;
    if let Some(mut committer) = committer {
        committer.records()?;
    }

    let mut verdict = dataset.verdict(&day.observed, &baseline, in_force.exceptions)?;
    let mut default_min_coverage = USUAL_MIN_COVERAGE;
    if is_standalone {
        let mut unapproved = unapproved_servers(&day.observed, &baseline, &watchlist);
        // Whoever gives a percentage allows that many failures, among the entries that they approved.
        if options.min_coverage.is_some() {
            unapproved.retain(|server| server.reason != UnapprovedReason::StoppedAnswering);
        }
        verdict.add_unapproved_servers(unapproved);
        if !gate.is_off() {
            default_min_coverage = 0.0;
        }
    }
    if lock.is_none() && !dataset.has_recorded_days()? {
        keep_check(&inputs, &options.probing, &day);
    }
    let view = ReviewView {
        gate: verdict.apply_gate(&gate),
        is_verbose: args.verbose,
    };
    options.print(&verdict, &watchlist, &view)?;
    let has_failed = view.gate.has_failed() || verdict.stopped_servers(&gate) > 0;
    outcome = outcome.max(day.outcome).max(Outcome::failed_if(has_failed));
    Ok(outcome.max(options.judge(&verdict, default_min_coverage)))
}

fn choose_gate(option: Option<&FailOn>, watchlist: &Watchlist) -> Result<FailOn> {
    // The setting is checked even when the option overrides it, so that a mistake shows early.
    let project_default = project_gate(watchlist)?;
    Ok(option
        .cloned()
        .or(project_default)
        .unwrap_or(FailOn::severity(Severity::High)))
}

pub fn project_gate(watchlist: &Watchlist) -> Result<Option<FailOn>> {
    let Some(setting) = &watchlist.fail_on else {
        return Ok(None);
    };
    match setting.text.parse() {
        Ok(gate) => Ok(Some(gate)),
        Err(error) => Err(setting
            .location
            .invalid(format!("watch.fail_on: {error}"))
            .into()),
    }
}
