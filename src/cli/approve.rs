//! `driftlog approve`.

use serde_json::{Value, json};

use super::day::{ApproverOptions, DayInputs, warn_if_large};
use super::output::{Output, OutputFormat};
use super::probing::ProbeOptions;
use super::{Context, Outcome, Result, lock, now, usable_baseline};
use crate::dataset::approve::ApprovalRequest;
use crate::dataset::commit::Committer;
use crate::dataset::update::EntryUpdate;
use crate::json::{FormatVersion, pretty};

#[derive(clap::Args)]
pub struct Args {
    /// The servers to approve [default: all that answered]
    #[arg(value_name = "SERVER")]
    servers: Vec<String>,
    /// Approve only this tool; may be repeated
    #[arg(long, value_name = "SERVER/TOOL")]
    tool: Vec<String>,
    #[command(flatten)]
    approver: ApproverOptions,
    /// Make one commit for each changed server
    #[arg(long)]
    commit: bool,
    /// Run a check first; the probing options apply only with this
    #[arg(long)]
    refresh: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

pub fn run(context: &Context, args: Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    let lock = lock(&dataset)?;
    let before = usable_baseline(&dataset)?;
    let now = now()?;
    let mut committer = if args.commit {
        Some(Committer::open(&lock, now)?)
    } else {
        None
    };
    if args.refresh || args.probing.connect {
        let watchlist = args.probing.config.load(context)?;
        let day = DayInputs {
            context,
            dataset: &dataset,
            watchlist: &watchlist,
            baseline: &before,
            now,
        };
        day.observe(&args.probing, &[], Some(&lock))?;
    }

    let request = ApprovalRequest {
        servers: args.servers,
        tools: args.tool,
        by: args.approver.by,
        note: args.approver.note,
    };
    let approval = lock.approve(Some(&before), &request, committer.as_mut())?;
    warn_if_large(&approval);

    let updates = dataset.updates(&before, &approval.baseline)?;
    let commits = committer
        .map(|committer| committer.made)
        .unwrap_or_default();
    args.output.write(&match args.format {
        OutputFormat::Text => as_text(&updates),
        OutputFormat::Json => as_json(&updates, &commits),
    })?;
    Ok(Outcome::Fine)
}

fn as_text(updates: &[EntryUpdate]) -> String {
    if updates.is_empty() {
        return "Nothing to approve: the baseline already holds what the last check saw.\n".into();
    }
    updates
        .iter()
        .map(|update| format!("approved {}\n", update.subject()))
        .collect()
}

fn as_json(updates: &[EntryUpdate], commits: &[String]) -> String {
    let mut approved: Vec<Value> = Vec::new();
    for update in updates {
        approved.push(json!({
            "server": update.server,
            "kind": update.kind,
            "observed": update.after.observed,
            "changes": update.changes.len(),
        }));
    }
    pretty(&json!({"format": FormatVersion, "approved": approved, "commits": commits}))
}
