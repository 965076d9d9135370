//! `driftlog approve`.

use serde_json::json;

use super::check::{Day, usable_baseline};
use super::output::{Format, Output, note};
use super::probing::ProbeOptions;
use super::{Context, Outcome, Result, lock, now};
use crate::dataset::Lock;
use crate::dataset::approve::Request;
use crate::dataset::commit::{Committer, Step};
use crate::dataset::files::{Baseline, BaselineText};
use crate::json::{self, pretty};

/// GitHub warns at 50 MB, and refuses a file of 100.
const LARGE_BASELINE_BYTES: usize = 50_000_000;

#[derive(clap::Args)]
pub struct Signature {
    /// Who approves [default in a commit: git's user]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why; kept with the entry and in the commit
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
}

#[derive(clap::Args)]
pub struct Args {
    /// The servers to approve [default: all that answered]
    #[arg(value_name = "SERVER")]
    servers: Vec<String>,
    /// Approve only this tool; may be repeated
    #[arg(long, value_name = "SERVER/TOOL")]
    tool: Vec<String>,
    #[command(flatten)]
    signature: Signature,
    /// Make one commit for each changed server
    #[arg(long)]
    commit: bool,
    /// Run a check first; the probing options apply only with this
    #[arg(long)]
    refresh: bool,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

pub fn run(context: &Context, args: Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    let lock = lock(&dataset)?;
    let (before, now) = (usable_baseline(&dataset)?, now()?);
    let mut committer = args
        .commit
        .then(|| Committer::open(&lock, now))
        .transpose()?;
    if args.refresh || args.probing.connect {
        let watchlist = &args.probing.config.load(context)?;
        Day {
            context,
            dataset: &dataset,
            watchlist,
            baseline: &before,
            now,
        }
        .observe(&args.probing, &[], Some(&lock))?;
    }
    let Signature { by, note } = args.signature;
    let request = Request {
        servers: args.servers,
        tools: args.tool,
        by,
        note,
    };
    let after = approve(&lock, committer.as_mut(), Some(&before), &request)?;

    let steps = dataset.steps(&before, &after)?;
    let commits = committer
        .map(|committer| committer.made)
        .unwrap_or_default();
    args.output.write(&match args.format {
        Format::Text if steps.is_empty() => "Nothing to approve: the baseline already holds what the last check saw.\n".to_owned(),
        Format::Text => steps.iter().map(|step| format!("approved {}\n", step.subject())).collect(),
        Format::Json => {
            let describe = |step: &Step| {
                json!({"server": step.server, "kind": step.kind, "observed": step.after.observed, "changes": step.changes.len()})
            };
            pretty(&json!({"format": json::FormatVersion, "approved": steps.iter().map(describe).collect::<Vec<_>>(), "commits": commits}))
        }
    })?;
    Ok(Outcome::Fine)
}

/// Writes the approved baseline, and commits it where there is a committer.
pub fn approve(
    lock: &Lock,
    mut committer: Option<&mut Committer>,
    before: Option<&Baseline>,
    request: &Request,
) -> Result<Baseline> {
    let after = lock
        .dataset
        .approved(before.unwrap_or(&Baseline::default()), request)?;
    if let Some(committer) = &mut committer {
        committer.records()?;
        // An earlier approval that was never committed keeps commits of its own.
        before
            .map(|before| committer.baseline(before))
            .transpose()?;
    }
    if before != Some(&after) {
        let text = BaselineText::of(&after).render(&after);
        if text.len() > LARGE_BASELINE_BYTES {
            let size = text.len() / 1_000_000;
            note(format_args!(
                "warning: the baseline is {size} MB, and GitHub refuses a file of 100. Split the watchlist into datasets in subfolders"
            ));
        }
        lock.write_baseline(&text)?;
        committer
            .map(|committer| committer.baseline(&after))
            .transpose()?;
    }
    Ok(after)
}
