//! `driftlog check`.

use chrono::NaiveDate;

use super::day::{DayInputs, DayOptions};
use super::output::{named, note};
use super::{Context, Outcome, Result, lock, now, usable_baseline};
use crate::dataset::commit::Committer;
use crate::drift::{Exception, Severity};

/// A severity, or `none`.
#[derive(Clone, Copy)]
pub struct Threshold(pub Option<Severity>);

impl Threshold {
    pub fn is_reached_by(self, worst: Option<Severity>) -> bool {
        self.0.is_some() && worst >= self.0
    }
}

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

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 on drift of this severity or above: info, low, medium, high, critical or none
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Threshold,
    /// Write nothing to the dataset
    #[arg(long, conflicts_with = "commit")]
    no_record: bool,
    #[command(flatten)]
    day: DayOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let options = &args.day;
    let dataset = context.dataset(&options.probing.baseline)?;
    let watchlist = options.probing.config.load(context)?;
    let lock = if args.no_record {
        None
    } else {
        Some(lock(&dataset)?)
    };
    let baseline = usable_baseline(&dataset)?;
    let now = now()?;
    let exceptions = in_force(dataset.exceptions(&baseline)?, now.date_naive());
    // Opened before probing, so that a folder without a repository is refused at once.
    let committer = match &lock {
        Some(lock) if options.commit => Some(Committer::open(lock, now)?),
        _ => None,
    };

    let day = DayInputs {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: &baseline,
        now,
    };
    let (observed, intake_outcome) = day.observe(&options.probing, &options.from, lock.as_ref())?;
    if let Some(mut committer) = committer {
        committer.records()?;
    }

    let verdict = dataset.verdict(&observed, &baseline, exceptions)?;
    options.print(&verdict, &watchlist)?;
    let drift_outcome = Outcome::failed_if(args.fail_on.is_reached_by(verdict.worst()));
    Ok(options
        .judge(&verdict)
        .max(intake_outcome)
        .max(drift_outcome))
}

/// Warns about each exception that is left out.
fn in_force(exceptions: Vec<Exception>, today: NaiveDate) -> Vec<Exception> {
    let mut in_force = Vec::new();
    for exception in exceptions {
        match exception.why_not_in_force(today) {
            None => in_force.push(exception),
            Some(why) => note(format_args!(
                "warning: the exception for {} on {} is not in force: {why}",
                exception.rule, exception.server
            )),
        }
    }
    in_force
}
