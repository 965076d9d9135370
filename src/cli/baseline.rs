//! `driftlog baseline`.

use super::day::{ApproverOptions, DayInputs, DayOptions, warn_if_large};
use super::output::note;
use super::{Context, Error, Outcome, Result, lock_as_it_is, now};
use crate::dataset::approve::ApprovalRequest;
use crate::dataset::commit::Committer;
use crate::dataset::files::{Baseline, Damage};
use crate::dataset::{Dataset, DatasetError};
use crate::drift::FailOn;
use crate::report::review::ReviewView;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// Replace the baseline that is there; servers that do not answer keep their entries
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    approver: ApproverOptions,
    #[command(flatten)]
    day: DayOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let options = &args.day;
    let dataset = context.dataset(&options.probing.baseline)?;
    let watchlist = options.probing.config.load(context)?;
    let lock = lock_as_it_is(&dataset)?;
    let now = now()?;
    let path = dataset.baseline_path.display();
    if dataset.baseline_path.exists() && !args.force {
        return Err(Error::Usage(format!(
            "{path} exists. Use `check` and `approve` to update it, or --force to replace it"
        )));
    }
    let mut old = baseline_to_replace(&dataset)?;
    if args.force && lock.restore_baseline()? {
        note(format_args!(
            "warning: {path} lacked entries that are committed, so those were restored"
        ));
        old = dataset.current_baseline()?;
    }
    dataset.require_complete_checkout()?;
    let mut committer = if options.commit {
        Some(Committer::open(&lock, now)?)
    } else {
        None
    };

    let empty = Baseline::default();
    let day = DayInputs {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: old.as_ref().unwrap_or(&empty),
        now,
    };
    let (mut observed, intake_outcome) =
        day.observe(&options.probing, &options.from, Some(&lock))?;
    let request = ApprovalRequest {
        by: args.approver.by.clone(),
        note: args.approver.note.clone(),
        ..ApprovalRequest::default()
    };
    let approval = lock.approve(old.as_ref(), &request, committer.as_mut())?;
    warn_if_large(&approval);
    let servers = count(approval.baseline.servers.len(), "server");
    note(format_args!("wrote {path} with {servers}"));

    // They have just been adopted, so the result must not call them new.
    for observation in observed.run.servers.values_mut() {
        observation.unadopted = false;
    }
    let verdict = dataset.verdict(&observed, &approval.baseline, Vec::new())?;
    let view = ReviewView {
        gate: verdict.apply_gate(&FailOn::default()),
        is_verbose: false,
    };
    options.print(&verdict, &watchlist, &view)?;
    Ok(options.judge(&verdict).max(intake_outcome))
}

/// A damaged baseline is copied aside, and then counts as none.
fn baseline_to_replace(dataset: &Dataset) -> Result<Option<Baseline>> {
    match dataset.current_baseline() {
        Err(DatasetError::Damaged { path, damage }) if !matches!(damage, Damage::Newer(_)) => {
            let copy = path.with_extension("damaged");
            if let Err(source) = std::fs::copy(&path, &copy) {
                return Err(Error::Write { path: copy, source });
            }
            note(format_args!(
                "warning: {} {damage}; a copy is kept as {}",
                path.display(),
                copy.display()
            ));
            Ok(None)
        }
        other => Ok(other?),
    }
}
