//! `driftlog approve`.

use std::collections::BTreeSet;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command, FromArgMatches};

use super::check::impact;
use super::day::{ApproverOptions, DayInputs, warn_if_large};
use super::output::{Output, OutputFormat, note};
use super::probing::ProbeOptions;
use super::unrecorded::{ReviewedCheck, keep_check, refuse_recorded_days};
use super::{
    Context, Error, Outcome, Result, committer_if, lock, lock_as_it_is, now, usable_baseline,
};
use crate::dataset::approve::{ApprovalRequest, LastCheck};
use crate::dataset::commit::Committer;
use crate::dataset::files::Baseline;
use crate::dataset::{Dataset, Lock};
use crate::drift::Impact;
use crate::report::approval::ApprovalReport;
use crate::watchlist::Watchlist;

/// The probing options that mean something to `approve` even where it does not probe.
const USED_WITHOUT_PROBING: [&str; 5] = ["baseline", "only", "changed-from", "connect", "yes"];

#[derive(clap::Args)]
pub struct Args {
    /// The servers or tools to approve; * stands for any text, as in '*/browser_*' [default: all
    /// that answered]
    #[arg(value_name = "SERVER[/TOOL]")]
    servers: Vec<String>,
    /// Approve only this tool, or pattern of tools; may be repeated
    #[arg(long, value_name = "SERVER/TOOL")]
    tool: Vec<String>,
    /// Approve only the changes whose impacts are all in this list, such as notation,compatible
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = impact)]
    impact: Vec<Impact>,
    /// Accept this server's entry in a standalone baseline although it gives no answer; may be repeated
    #[arg(long, value_name = "NAME")]
    unanswered: Vec<String>,
    /// Keep the baseline alone, with no recorded days. Probes, and shows the review, if no check was
    /// made here. A standalone baseline implies this
    #[arg(long)]
    no_record: bool,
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
    if args.no_record {
        refuse_recorded_days(&dataset)?;
    }
    let result = if args.no_record || dataset.is_standalone()? {
        approve_unrecorded(context, &args, &dataset)?
    } else {
        approve_recorded(context, &args, &dataset)?
    };
    args.output.write(&result)?;
    Ok(Outcome::Fine)
}

fn approve_recorded(context: &Context, args: &Args, dataset: &Dataset) -> Result<String> {
    if !args.unanswered.is_empty() {
        return Err(Error::Usage(
            "--unanswered is for a standalone baseline. A dataset records failures, and accepts them all".into(),
        ));
    }
    let lock = lock(dataset)?;
    let mut before = usable_baseline(dataset)?;
    let now = now()?;
    let committer = committer_if(args.commit, &lock, now)?;
    let mut request = args.request();
    if args.is_refreshed() || args.probing.is_partial() {
        let watchlist = args.probing.config.load(context)?;
        request.only = args.only(context, &watchlist)?;
        if args.is_refreshed() {
            let inputs = DayInputs {
                context,
                dataset,
                watchlist: &watchlist,
                baseline: &before,
                now,
            };
            inputs.observe(&args.probing, &[], Some(&lock))?;
            // The new check may have recorded a rename.
            before = usable_baseline(dataset)?;
        }
    }
    if !args.is_refreshed() {
        warn_of_unused_options(args);
    }

    let check = LastCheck::recorded(dataset)?;
    let approver = Approver {
        lock: &lock,
        before: &before,
        check: &check,
        request: &request,
        has_probed: args.is_refreshed(),
    };
    let (_, result) = approver.approve(committer, args.format)?;
    Ok(result)
}

fn approve_unrecorded(context: &Context, args: &Args, dataset: &Dataset) -> Result<String> {
    let lock = lock_as_it_is(dataset)?;
    let before = usable_baseline(dataset)?;
    let watchlist = args.probing.config.load(context)?;
    let now = now()?;
    let committer = committer_if(args.commit, &lock, now)?;
    let mut request = args.request();
    request.only = args.only(context, &watchlist)?;

    let inputs = DayInputs {
        context,
        dataset,
        watchlist: &watchlist,
        baseline: &before,
        now,
    };
    let reviewed = ReviewedCheck::find(&inputs, &args.probing, args.is_refreshed())?;
    reviewed.show_if_new(&inputs, args.format, &args.output)?;
    let check = LastCheck::unrecorded(&reviewed.day.observed);
    let approver = Approver {
        lock: &lock,
        before: &before,
        check: &check,
        request: &request,
        has_probed: reviewed.is_new,
    };
    let (after, result) = approver.approve(committer, args.format)?;

    // What is left of this check can still be approved, from the new baseline.
    let inputs = DayInputs {
        baseline: &after,
        ..inputs
    };
    keep_check(&inputs, &args.probing, &reviewed.day);
    Ok(result)
}

struct Approver<'a> {
    lock: &'a Lock<'a>,
    before: &'a Baseline,
    check: &'a LastCheck<'a>,
    request: &'a ApprovalRequest,
    has_probed: bool,
}

impl Approver<'_> {
    /// Returns the new baseline, and the result to print.
    fn approve(
        &self,
        mut committer: Option<Committer>,
        format: OutputFormat,
    ) -> Result<(Baseline, String)> {
        let Self {
            lock,
            before,
            check,
            request,
            has_probed,
        } = *self;
        let result = lock.approve(Some(before), check, request, committer.as_mut())?;
        warn_if_large(&result);
        let report = ApprovalReport {
            request,
            check,
            has_probed,
            result: &result,
            updates: lock
                .dataset
                .updates(before, &result.baseline, check.unrecorded)?,
            commits: committer.map(|it| it.made).unwrap_or_default(),
        };
        let text = match format {
            OutputFormat::Text => report.text(),
            OutputFormat::Json => report.json(),
        };
        Ok((result.baseline, text))
    }
}

impl Args {
    fn is_refreshed(&self) -> bool {
        self.refresh || self.probing.connect
    }

    fn request(&self) -> ApprovalRequest {
        let impacts = self.impact.iter().copied();
        ApprovalRequest {
            servers: self.servers.clone(),
            tools: self.tool.clone(),
            unanswered: self.unanswered.clone(),
            impacts: (!self.impact.is_empty()).then(|| impacts.collect()),
            by: self.approver.by.clone(),
            note: self.approver.note.clone(),
            ..ApprovalRequest::default()
        }
    }

    fn only(&self, context: &Context, watchlist: &Watchlist) -> Result<Option<BTreeSet<String>>> {
        if !self.probing.is_partial() {
            return Ok(None);
        }
        let entries = self.probing.select(context, watchlist)?;
        Ok(Some(
            entries.iter().map(|entry| entry.name.clone()).collect(),
        ))
    }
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
