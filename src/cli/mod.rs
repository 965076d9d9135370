//! The command line: one file a command. Each reads its options, calls down the flow, and prints.

mod analyse;
mod approve;
mod backfill;
mod baseline;
mod check;
mod clock;
mod correct;
mod day;
mod diff;
mod digest;
mod error;
mod event_loop;
mod except;
mod init;
mod log;
mod manual;
mod migrate;
mod notify;
mod outdated;
mod output;
mod probe;
mod probing;
mod progress;
mod report;
mod sample;
mod saved;
mod scan;
mod signals;
mod unrecorded;
mod verify;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chrono::{DateTime, Datelike, SubsecRound, Utc};
use clap::{CommandFactory, Parser, Subcommand};

use crate::dataset::commit::Committer;
use crate::dataset::files::Baseline;
use crate::dataset::{Dataset, DatasetError, Lock};
use crate::package::{CacheSettings, prune_cache};
use crate::sandbox::{MONITOR_OPTION, run_monitor};
use error::{Error, Result};
use output::note;

#[derive(Parser)]
#[command(version, about, after_help = EXIT_STATUSES, max_term_width = 110)]
struct Cli {
    /// The dataset's folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".", global = true)]
    folder: PathBuf,
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUSES: &str =
    "Exit status: 0 fine; 1 drift or low coverage; 2 error; 3 no usable baseline.";

#[derive(Subcommand)]
enum Command {
    /// Probe, record the day, and write the first baseline
    Baseline(baseline::Args),
    /// Probe, compare with the baseline, and record the day
    Check(check::Args),
    /// Move what the last check saw into the baseline
    Approve(approve::Args),
    /// Let a change pass for a time, with a reason, without approving it
    Except(except::Args),
    /// Drift rates from git history
    #[command(visible_alias = "analyze")]
    Analyse(analyse::Args),
    /// The history of definitions, as word diffs
    Log(log::Args),
    /// Compare two releases, packages, URLs, working copies, dates, commits or saved tool lists
    Diff(diff::Args),
    /// How far each pinned server can move without a breaking change
    Outdated(outdated::Args),
    /// Reconstruct drift from a package's past releases
    Backfill(backfill::Args),
    /// Try candidates, and say why each works or fails
    Scan(scan::Args),
    /// A census of an MCP registry, and a seeded draw from it
    Sample(sample::Args),
    /// A surface's digests in other records' formats
    Digest(digest::Args),
    /// Probe only, and write a capture for `check --from`
    Probe(probe::Args),
    /// Check the watchlist and the dataset's consistency, running no server
    Verify(verify::Args),
    /// Declare a deliberate change to recorded days, or drop days that a wrong clock recorded
    Correct(correct::Args),
    /// Move the baseline to one file for each server, which suits long lists, or back to one file
    Migrate(migrate::Args),
    /// Write charts, a static site and Atom feeds
    Report(report::Args),
    /// Tell of recent changes, in GitHub issues and through a Slack-compatible webhook
    Notify(notify::Args),
    /// Start a watch in another repository: a watchlist, the daily workflow and a README; or a gate
    Init(init::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command into a folder
    Man {
        /// The folder to write into
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

/// The exit status of a command that ran to its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Fine = 0,
    Failed = 1,
    /// Some of its input is bad, and it did what it could with the rest.
    Refused = 2,
}

impl Outcome {
    fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Fine }
    }
}

/// Runs driftlog with the process's arguments.
pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    if args.first().is_some_and(|first| first == MONITOR_OPTION) {
        return run_monitor(&args[1..]).unwrap_or_else(|error| {
            note(format_args!("error: {error}"));
            ExitCode::from(Outcome::Refused as u8)
        });
    }
    let cli = Cli::try_parse().unwrap_or_else(|error| error::explain_usage(error).exit());
    match run(cli) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            note(format_args!("error: {error}"));
            ExitCode::from(error.status())
        }
    }
}

fn run(Cli { folder, command }: Cli) -> Result<Outcome> {
    crate::sandbox::withhold_inherited_files();
    signals::stop_on_signal().map_err(Error::Runtime)?;
    let context = Context {
        folder,
        used_cache: OnceCell::new(),
    };
    let result = run_command(&context, command);
    // Sharing a full cache's files takes minutes, which no result may wait for.
    if let Some(cache) = context.used_cache.get() {
        // The result stands even if no progress can be shown.
        let _progress_lines = progress::ProgressLines::start_even_in_terminal().ok();
        prune_cache(cache);
    }
    result
}

fn run_command(context: &Context, command: Command) -> Result<Outcome> {
    match command {
        Command::Baseline(args) => baseline::run(context, &args),
        Command::Check(args) => check::run(context, &args),
        Command::Approve(args) => approve::run(context, args),
        Command::Except(args) => except::run(context, &args),
        Command::Analyse(args) => analyse::run(context, args),
        Command::Log(args) => log::run(context, &args),
        Command::Diff(args) => diff::run(context, &args),
        Command::Outdated(args) => outdated::run(context, &args),
        Command::Backfill(args) => backfill::run(context, &args),
        Command::Scan(args) => scan::run(context, &args),
        Command::Sample(args) => sample::run(context, args),
        Command::Digest(args) => digest::run(context, &args),
        Command::Probe(args) => probe::run(context, &args),
        Command::Verify(args) => verify::run(context, &args),
        Command::Correct(args) => correct::run(context, &args),
        Command::Migrate(args) => migrate::run(context, &args),
        Command::Report(args) => report::run(context, &args),
        Command::Notify(args) => notify::run(context, &args),
        Command::Init(args) => init::run(context, &args),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man { out } => manual::man_pages(Cli::command(), out),
    }
}

struct Context {
    folder: PathBuf,
    /// The package cache, once the command has opened it.
    used_cache: OnceCell<CacheSettings>,
}

#[derive(clap::Args)]
struct BaselineOption {
    /// The baseline's file [default: baseline.json]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl Context {
    /// A relative path starts from the dataset's folder, as with `git -C`, unless it exists only from here.
    fn input(&self, path: &Path) -> PathBuf {
        let inside = self.folder.join(path);
        if self.folder == Path::new(".") || (path.exists() && !inside.exists()) {
            path.to_owned()
        } else {
            inside
        }
    }

    fn dataset(&self, option: &BaselineOption) -> Result<Dataset> {
        Ok(Dataset::open(
            &self.folder,
            option.baseline.as_deref().map(|path| self.input(path)),
        )?)
    }
}

const WAITING_FOR_LOCK: &str = "waiting for another run on this dataset to finish";

/// For a command that adds to the dataset: the working tree must hold all that HEAD does.
fn lock(dataset: &Dataset) -> Result<Lock<'_>> {
    let lock = lock_as_it_is(dataset)?;
    match dataset.require_complete_checkout() {
        Ok(()) => Ok(lock),
        Err(DatasetError::Incomplete(incomplete)) if incomplete.lacks_baseline => Err(
            Error::UnusableBaseline(DatasetError::Incomplete(incomplete)),
        ),
        Err(error) => Err(error.into()),
    }
}

fn lock_as_it_is(dataset: &Dataset) -> Result<Lock<'_>> {
    Ok(dataset.lock(|| note(WAITING_FOR_LOCK))?)
}

/// It is opened before anything is written, so that an impossible commit is refused at once.
fn committer_if<'l>(
    is_wanted: bool,
    lock: &'l Lock,
    now: DateTime<Utc>,
) -> Result<Option<Committer<'l>>> {
    if !is_wanted {
        return Ok(None);
    }
    Ok(Some(Committer::open(lock, now)?))
}

fn usable_baseline(dataset: &Dataset) -> Result<Baseline> {
    let baseline = dataset
        .current_baseline()
        .map_err(Error::UnusableBaseline)?;
    baseline.ok_or_else(|| Error::NoBaseline(dataset.baseline_path.clone()))
}

/// Read once in a run, after any wait for the lock, so that runs are recorded in order of time.
fn now() -> Result<DateTime<Utc>> {
    let setting = std::env::var_os("DRIFTLOG_NOW").unwrap_or_default();
    if setting.is_empty() {
        return Ok(Utc::now().trunc_subsecs(0));
    }
    let text = setting.to_string_lossy();
    match DateTime::parse_from_rfc3339(text.trim()).map(|time| time.to_utc()) {
        Ok(time) if (1970..=9999).contains(&time.year()) => Ok(time.trunc_subsecs(0)),
        _ => Err(Error::Usage(format!(
            "DRIFTLOG_NOW is {text:?}. Write it in RFC 3339, as in 2030-01-31T05:00:00Z"
        ))),
    }
}
