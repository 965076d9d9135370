//! `driftlog check`.

use super::day::{DayInputs, DayOptions, USUAL_MIN_COVERAGE};
use super::output::{named, note};
use super::unrecorded::keep_check;
use super::{Context, Error, Outcome, Result, committer_if, lock, now, usable_baseline};
use crate::dataset::Dataset;
use crate::dataset::exceptions::ExceptionsInForce;
use crate::dataset::observe::ObservedRun;
use crate::dataset::standalone::{UnapprovedReason, UnapprovedServer, unapproved_servers};
use crate::drift::{Exception, FailOn, Impact, Severity};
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
        return Err(no_day_to_commit(&dataset));
    }
    let lock = if args.no_record || is_standalone {
        None
    } else {
        Some(lock(&dataset)?)
    };
    let baseline = usable_baseline(&dataset)?;
    let now = now()?;
    let in_force = dataset.exceptions_in_force(&baseline, &watchlist, now.date_naive());
    let (exceptions, mut outcome) = usable_exceptions(in_force, options)?;
    let committer = match &lock {
        Some(lock) => committer_if(options.commit, lock, now)?,
        None => None,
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

    let mut verdict = dataset.verdict(&day.observed, &baseline, exceptions)?;
    if is_standalone {
        verdict.add_unapproved_servers(servers_to_stop(&inputs, &day.observed, options));
    }
    let is_gated_by_server = is_standalone && !gate.is_off();
    let default_min_coverage = if is_gated_by_server {
        0.0
    } else {
        USUAL_MIN_COVERAGE
    };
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

fn no_day_to_commit(dataset: &Dataset) -> Error {
    Error::Usage(format!(
        "{} is a standalone baseline, so a check records no day to commit. Leave out --commit. To \
         record days, delete that file and run `driftlog baseline`",
        dataset.baseline_path.display()
    ))
}

fn usable_exceptions(
    in_force: crate::dataset::Result<ExceptionsInForce>,
    options: &DayOptions,
) -> Result<(Vec<Exception>, Outcome)> {
    match in_force {
        Ok(in_force) => {
            for warning in &in_force.warnings {
                note(format_args!("warning: {warning}"));
            }
            Ok((in_force.exceptions, Outcome::Fine))
        }
        // Captures cannot be made again tomorrow, so a typing mistake must not cost their day.
        Err(error) if !options.from.is_empty() => {
            note(format_args!("error: {error}"));
            Ok((Vec::new(), Outcome::Refused))
        }
        Err(error) => Err(error.into()),
    }
}

fn servers_to_stop(
    inputs: &DayInputs,
    observed: &ObservedRun,
    options: &DayOptions,
) -> Vec<UnapprovedServer> {
    let mut unapproved = unapproved_servers(observed, inputs.baseline, inputs.watchlist);
    // Whoever gives a percentage allows that many failures, among the entries that they approved.
    if options.min_coverage.is_some() {
        unapproved.retain(|server| server.reason != UnapprovedReason::StoppedAnswering);
    }
    unapproved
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
