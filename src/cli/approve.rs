//! `driftlog approve`.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command, FromArgMatches};
use serde_json::{Value, json};

use super::day::{ApproverOptions, DayInputs, warn_if_large};
use super::output::{Output, OutputFormat, note};
use super::probing::ProbeOptions;
use super::{Context, Outcome, Result, lock, now, usable_baseline};
use crate::dataset::approve::{ApprovalRequest, ApprovalResult, RecordedCheck};
use crate::dataset::commit::Committer;
use crate::dataset::update::EntryUpdate;
use crate::json::{FormatVersion, pretty};
use crate::text::label;

/// The probing options that mean something to `approve` even where it does not probe.
const USED_WITHOUT_PROBING: [&str; 5] = ["baseline", "only", "changed-from", "connect", "yes"];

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
    /// Run a check first. Without this, only --only and --changed-from of the probing options apply
    #[arg(long)]
    refresh: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    // This stands before `probing`, which takes its values out of the matches.
    #[command(flatten)]
    typed: TypedProbeOptions,
    #[command(flatten)]
    probing: ProbeOptions,
}

/// The long names of the probing options that are on the command line. It adds no option itself.
struct TypedProbeOptions(Vec<String>);

impl FromArgMatches for TypedProbeOptions {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let probing = <ProbeOptions as clap::Args>::augment_args(Command::new("probing"));
        let mut names = Vec::new();
        for option in probing.get_arguments() {
            if matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine) {
                names.extend(option.get_long().map(str::to_owned));
            }
        }
        Ok(Self(names))
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl clap::Args for TypedProbeOptions {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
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
    let request = request(context, &args)?;
    let is_refreshed = args.refresh || args.probing.connect;
    if is_refreshed {
        let watchlist = args.probing.config.load(context)?;
        let day = DayInputs {
            context,
            dataset: &dataset,
            watchlist: &watchlist,
            baseline: &before,
            now,
        };
        day.observe(&args.probing, &[], Some(&lock))?;
    } else {
        warn_of_unused_options(&args);
    }

    // The new check may have recorded a rename.
    let before = if is_refreshed {
        usable_baseline(&dataset)?
    } else {
        before
    };
    let approval = lock.approve(Some(&before), &request, committer.as_mut())?;
    warn_if_large(&approval);

    let updates = dataset.updates(&before, &approval.baseline)?;
    let commits = committer
        .map(|committer| committer.made)
        .unwrap_or_default();
    args.output.write(&match args.format {
        OutputFormat::Text => as_text(&updates, &approval, &request, is_refreshed),
        OutputFormat::Json => as_json(&updates, &approval, &commits),
    })?;
    Ok(Outcome::Fine)
}

fn request(context: &Context, args: &Args) -> Result<ApprovalRequest> {
    let mut only = None;
    if args.probing.is_partial() {
        let watchlist = args.probing.config.load(context)?;
        let entries = args.probing.select(context, &watchlist)?;
        only = Some(entries.iter().map(|entry| entry.name.clone()).collect());
    }
    Ok(ApprovalRequest {
        servers: args.servers.clone(),
        tools: args.tool.clone(),
        only,
        by: args.approver.by.clone(),
        note: args.approver.note.clone(),
    })
}

/// They are not refused, because scripts pass the same options to `check` and to `approve`.
fn warn_of_unused_options(args: &Args) {
    let mut unused = Vec::new();
    for name in &args.typed.0 {
        let names_the_list = name == "config" && args.probing.is_partial();
        if !USED_WITHOUT_PROBING.contains(&name.as_str()) && !names_the_list {
            unused.push(format!("--{name}"));
        }
    }
    if !unused.is_empty() {
        note(format_args!(
            "warning: ignored {}, because approve probes only with --refresh. To choose what is \
             approved, name the servers",
            unused.join(", ")
        ));
    }
}

fn as_text(
    updates: &[EntryUpdate],
    approval: &ApprovalResult,
    request: &ApprovalRequest,
    is_refreshed: bool,
) -> String {
    let mut lines = Vec::new();
    for update in updates {
        lines.push(format!("approved {}", update.subject()));
    }
    match describe_checks(&approval.checks) {
        None => lines.push("Nothing to approve: no chosen server is in a recorded check.".into()),
        Some(checks) if updates.is_empty() => {
            let scope = if request.is_for_everything() {
                ""
            } else {
                " among those chosen"
            };
            lines.push(format!(
                "Nothing to approve{scope}: the baseline already holds the answers from {checks}."
            ));
        }
        Some(checks) => lines.push(format!("This is from {checks}.")),
    }
    if !approval.unanswered.is_empty() {
        let names: Vec<String> = approval.unanswered.iter().map(|name| label(name)).collect();
        lines.push(format!("No answer to approve: {}.", names.join(", ")));
    }
    if updates.is_empty() && !is_refreshed {
        lines.push(
            "`check --no-record` leaves nothing to approve. To approve what the servers list now, \
             run `driftlog check` first, or add --refresh."
                .into(),
        );
    }
    lines.join("\n") + "\n"
}

/// `checks` are oldest first.
fn describe_checks(checks: &[RecordedCheck]) -> Option<String> {
    let time = |check: &RecordedCheck| format!("{} UTC", check.at.format("%Y-%m-%d %H:%M"));
    match checks {
        [] => None,
        [only] => Some(format!("the check recorded at {}", time(only))),
        [first, .., last] => Some(format!(
            "{} checks, recorded from {} to {}",
            checks.len(),
            time(first),
            time(last)
        )),
    }
}

fn as_json(updates: &[EntryUpdate], approval: &ApprovalResult, commits: &[String]) -> String {
    let mut approved: Vec<Value> = Vec::new();
    for update in updates {
        approved.push(json!({
            "server": update.server,
            "kind": update.kind,
            "causes": update.causes(),
            "observed": update.after.observed,
            "changes": update.changes.len(),
        }));
    }
    pretty(&json!({
        "format": FormatVersion,
        "approved": approved,
        "checks": approval.checks,
        "unanswered": approval.unanswered,
        "commits": commits,
    }))
}
