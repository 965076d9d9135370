//! `driftlog baseline`.

use super::day::{ApproverOptions, DayInputs, DayOptions, USUAL_MIN_COVERAGE, warn_if_large};
use super::output::note;
use super::unrecorded::refuse_recorded_days;
use super::{Context, Error, Outcome, Result, committer_if, lock_as_it_is, now};
use crate::dataset::approve::{ApprovalRequest, ApprovalResult, CheckStore, LastCheck};
use crate::dataset::files::{Baseline, BaselineLayout, Damage};
use crate::dataset::observe::ObservedRun;
use crate::dataset::{Dataset, DatasetError, DatasetReader, Lock, MigrationError, layout};
use crate::drift::FailOn;
use crate::report::review::ReviewView;
use crate::text::{count, label};
use crate::watchlist::Watchlist;

#[derive(clap::Args)]
pub struct Args {
    /// Replace the baseline that is there; servers that do not answer keep their entries
    #[arg(long)]
    force: bool,
    /// Write the baseline alone, to keep like a lock file, and record no days from now on
    #[arg(long)]
    no_record: bool,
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
    let old = prepare_to_replace(&lock, args)?;
    let is_standalone = args.no_record || dataset.is_standalone()?;
    if !is_standalone {
        dataset.require_complete_checkout()?;
    }
    let mut committer = committer_if(options.commit, &lock, now)?;

    let empty = Baseline::default();
    let inputs = DayInputs {
        context,
        dataset: &dataset,
        watchlist: &watchlist,
        baseline: old.as_ref().unwrap_or(&empty),
        now,
    };
    let recording_lock = (!is_standalone).then_some(&lock);
    let day = inputs.observe(&options.probing, &options.from, recording_lock)?;
    let mut observed = day.observed;
    let mut request = ApprovalRequest {
        takes_all: true,
        by: args.approver.by.clone(),
        note: args.approver.note.clone(),
        ..ApprovalRequest::default()
    };
    let check = if is_standalone {
        request.unanswered = unanswered_servers(&observed, &watchlist);
        LastCheck::unrecorded(&observed)
    } else {
        LastCheck::recorded(&dataset)?
    };
    let approval = lock.approve(old.as_ref(), &check, &request, committer.as_mut())?;
    if is_standalone {
        CheckStore::new(&options.probing.cache_folder(), &dataset).clear();
    }
    note_what_was_written(&dataset, &approval, &request);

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
    Ok(options.judge(&verdict, USUAL_MIN_COVERAGE).max(day.outcome))
}

/// Returns the baseline that is there, if it may be replaced.
fn prepare_to_replace(lock: &Lock, args: &Args) -> Result<Option<Baseline>> {
    let dataset = lock.dataset;
    let path = dataset.baseline_path.display();
    let is_per_server = dataset.baseline_layout() == BaselineLayout::PerServer;
    if is_per_server && args.no_record {
        return Err(MigrationError::Standalone.into());
    }
    let only_names_layout = is_per_server && matches!(dataset.baseline(), Ok(None));
    if dataset.baseline_path.exists() && !only_names_layout && !args.force {
        return Err(Error::Usage(format!(
            "{path} exists. Use `check` and `approve` to update it, or --force to replace it"
        )));
    }
    if args.no_record {
        refuse_recorded_days(dataset)?;
    }
    let mut old = baseline_to_replace(dataset)?;
    if args.force && !args.no_record && lock.restore_baseline()? {
        note(format_args!(
            "warning: {path} lacked entries that are committed, so those were restored"
        ));
        old = dataset.current_baseline()?;
    }
    Ok(old)
}

fn note_what_was_written(dataset: &Dataset, approval: &ApprovalResult, request: &ApprovalRequest) {
    warn_if_large(approval);
    let path = dataset.baseline_path.display();
    let servers = count(approval.baseline.servers.len(), "server");
    note(format_args!("wrote {path} with {servers}"));
    if !request.unanswered.is_empty() {
        let names: Vec<String> = request.unanswered.iter().map(|name| label(name)).collect();
        note(format_args!(
            "warning: accepted without an answer, and so not gated: {}",
            names.join(", ")
        ));
    }
}

/// Those that have never answered. One that has must do so again, or be accepted by name.
fn unanswered_servers(observed: &ObservedRun, watchlist: &Watchlist) -> Vec<String> {
    let mut names = Vec::new();
    for (name, observation) in &observed.run.servers {
        let is_enabled = watchlist.get(name).is_some_and(|entry| !entry.disabled);
        if is_enabled && observation.unadopted && observation.surface.is_none() {
            names.push(name.clone());
        }
    }
    names
}

/// A damaged baseline is copied aside, and then counts as none. In the per-server layout, a damaged
/// entry is moved aside, and the others stay.
fn baseline_to_replace(dataset: &Dataset) -> Result<Option<Baseline>> {
    loop {
        let (path, damage) = match dataset.current_baseline() {
            Err(DatasetError::Damaged { path, damage }) if !matches!(damage, Damage::Newer(_)) => {
                (path, damage)
            }
            other => return Ok(other?),
        };
        let is_entry = path.starts_with(dataset.folder.join(layout::BASELINE_ENTRIES));
        let copy = path.with_extension("damaged");
        let kept = if is_entry {
            std::fs::rename(&path, &copy)
        } else {
            std::fs::copy(&path, &copy).map(drop)
        };
        if let Err(source) = kept {
            return Err(Error::Write { path: copy, source });
        }
        note(format_args!(
            "warning: {} {damage}; a copy is kept as {}",
            path.display(),
            copy.display()
        ));
        if !is_entry {
            return Ok(None);
        }
    }
}
