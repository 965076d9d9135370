//! `driftlog diff`.
//!
//! `sides` reads each argument, and `options` the settings for both. `one_server` prepares the
//! comparisons that `upgrade` makes.

mod one_server;
mod options;
mod sides;

use std::cell::OnceCell;

use chrono::NaiveDate;

use super::output::{Output, note};
use super::probing::{ProbeOptions, unknown_server};
use super::progress::Progress;
use super::{Context, Error, Outcome, Result, now};
use crate::dataset::identity::Renames;
use crate::dataset::{Dataset, DatasetReader};
use crate::drift::FailOn;
use crate::history::sides::SideOfComparison;
use crate::probe::Prober;
use crate::report::diff::{DiffReport, notes};
use crate::report::review::ReviewView;
use crate::review::Difference;
use crate::startup::{ComparedStartup, Startup};
use crate::text::label;
use crate::upgrade::{BumpVerdict, ComparedPair, ComparedSide, LiveSide, SideSource, Starter};
use crate::watchlist::{Entry, Watchlist};
use one_server::OneServer;
use options::SettingOptions;
use sides::{SideReader, WrittenSide};

/// What a saved list is called where no server is named.
const SAVED: &str = "saved";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Changelog,
}

#[derive(clap::Args)]
#[command(
    override_usage = "driftlog diff [OPTIONS] <A> <B>\n       driftlog diff [OPTIONS] <A> -- <COMMAND>...",
    mut_arg("only", |arg| arg.hide(true)),
    mut_arg("changed_from", |arg| arg.hide(true))
)]
pub struct Args {
    /// npm:PKG[@VERSION], pypi:PKG[@VERSION], oci:IMAGE, a watched NAME@VERSION, a URL, a .tgz or .whl file, a date
    /// (what servers had last served), a commit (what was approved), or a saved tool list, bundle or baseline
    #[arg(value_name = "A", required_unless_present = "command")]
    before: Option<String>,
    /// The same, for the later side
    #[arg(value_name = "B", required_unless_present = "command")]
    after: Option<String>,
    /// In place of B, the command that starts a working copy
    #[arg(value_name = "COMMAND", last = true)]
    command: Vec<String>,
    /// Compare only this server; needed to compare a tool list with a date or a commit
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Exit with 1 on a change with one of these impacts, or of this severity or above, as for check
    #[arg(long, value_name = "LIST", default_value = "none")]
    fail_on: FailOn,
    /// Exit with 1 if the step from A's version to B's is smaller than the changes call for
    #[arg(long)]
    check_bump: bool,
    /// A's version, in place of the one that is found
    #[arg(long, value_name = "VERSION")]
    old_version: Option<String>,
    /// B's version, in place of the one that is found
    #[arg(long, value_name = "VERSION")]
    new_version: Option<String>,
    /// Start a NAME@VERSION now, even if the dataset has that release
    #[arg(long)]
    fresh: bool,
    /// List every change in full, in place of the short review
    #[arg(long, short)]
    verbose: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: SettingOptions,
    #[command(flatten)]
    probing: ProbeOptions,
}

/// The servers of both sides, and what a reader should know of how they were obtained.
struct BothSides {
    before: SideOfComparison,
    after: SideOfComparison,
    startup: Option<ComparedStartup>,
    notes: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    if args.probing.is_partial() {
        let advice = "diff takes neither --only nor --changed-from. Use --server NAME";
        return Err(Error::Usage(advice.into()));
    }
    let dataset = context.dataset(&args.probing.baseline)?;
    let renames = dataset.renames()?;
    let reader = SideReader {
        context,
        dataset: &dataset,
        renames: &renames,
        config: &args.probing.config,
        must_probe: args.fresh || args.settings.are_given(),
        watchlist: OnceCell::new(),
    };
    let sides = args.read_sides(&reader)?;
    let is_saved =
        |side: &WrittenSide| matches!(side, WrittenSide::Servers(_) | WrittenSide::SavedList(_));
    let mut both = if sides.iter().all(|(_, side)| is_saved(side)) {
        args.match_saved_sides(sides.map(|(_, side)| side), &renames)?
    } else {
        args.compare_one_server(&reader, sides)?
    };
    set_version(&mut both.before, args.old_version.as_deref())?;
    set_version(&mut both.after, args.new_version.as_deref())?;
    args.print(&both)
}

impl Args {
    fn read_sides(&self, reader: &SideReader) -> Result<[(&str, WrittenSide); 2]> {
        let mut written: Vec<&String> = self.before.iter().chain(&self.after).collect();
        let mut command = self.command.as_slice();
        // `--` may also just end the options, before a side that starts with a dash.
        let completes_sides = written.len() + command.len() == 2;
        if completes_sides && command.iter().all(|word| reader.is_side(word)) {
            written.extend(std::mem::take(&mut command));
        }
        match (&written[..], command) {
            ([before, after], []) => Ok([
                (before, reader.read(before)?),
                (after, reader.read(after)?),
            ]),
            ([before], [program, args @ ..]) => {
                let working_copy = LiveSide::of_command(program, args, &reader.context.folder)?;
                Ok([
                    (before, reader.read(before)?),
                    (program, WrittenSide::Bare(Box::new(working_copy))),
                ])
            }
            _ => Err(Error::Usage(
                "diff compares two sides. Write `diff A B` or `diff A -- COMMAND…`, with any options before the `--`".into(),
            )),
        }
    }

    fn match_saved_sides(&self, sides: [WrittenSide; 2], renames: &Renames) -> Result<BothSides> {
        if self.settings.are_given() {
            let problem = "neither side is started, so --env, --arg and --header have no effect";
            return Err(Error::Usage(problem.into()));
        }
        let saved_name = self.server.as_deref().unwrap_or(SAVED);
        let [mut before, mut after] = sides.map(|side| match side {
            WrittenSide::Servers(servers) => servers,
            WrittenSide::SavedList(list) => SideOfComparison::from([(saved_name.to_owned(), list)]),
            WrittenSide::Release(..) | WrittenSide::Bare(_) => SideOfComparison::new(),
        });
        if let Some(written) = &self.server {
            let is_on_a_side =
                |name: &&str| before.contains_key(*name) || after.contains_key(*name);
            let names = [
                written.as_str(),
                renames.latest_name(written, NaiveDate::MIN),
            ];
            let Some(server) = names.into_iter().find(is_on_a_side) else {
                return Err(unknown_server(written, after.keys().map(String::as_str)));
            };
            before.retain(|name, _| name == server);
            after.retain(|name, _| name == server);
        } else if before.contains_key(SAVED) != after.contains_key(SAVED) {
            return Err(Error::Usage(
                "say which server the saved list is, with --server NAME".into(),
            ));
        }
        Ok(BothSides {
            before,
            after,
            startup: None,
            notes: Vec::new(),
        })
    }

    fn compare_one_server(
        &self,
        reader: &SideReader,
        sides: [(&str, WrittenSide); 2],
    ) -> Result<BothSides> {
        let now = now()?;
        let given = self.settings.settings()?;
        let server = OneServer::new(reader, sides, self.server.as_deref(), now)?;
        let live = server.sources.iter().filter_map(SideSource::live);
        let entries: Vec<&Entry> = live.map(|side| &side.entry).collect();
        let work = async |prober: &Prober| {
            let progress = Progress::new(entries.len());
            let starter = Starter {
                prober,
                given: &given,
                on_started: &|side, result| progress.done(side, result),
            };
            let watched = server.watched.as_ref();
            Ok(ComparedPair::get(&starter, &server.sources, watched, now).await?)
        };
        let no_watchlist = Watchlist::default();
        let watchlist = reader.watchlist.get().unwrap_or(&no_watchlist);
        let mut pair =
            self.probing
                .with_prober(reader.context, (watchlist, &entries), now, work)?;

        for side in [&pair.before, &pair.after] {
            for warning in &side.warnings {
                note(format_args!("warning: {}: {warning}", label(&side.written)));
            }
        }
        let startup = ComparedStartup {
            before: startup_of(&pair.before, &server.name, reader.dataset)?,
            after: startup_of(&pair.after, &server.name, reader.dataset)?,
        };
        pair.before.give_version(self.old_version.as_deref());
        pair.after.give_version(self.new_version.as_deref());
        Ok(BothSides {
            startup: Some(startup),
            notes: notes::about(&pair),
            before: SideOfComparison::from([(server.name.clone(), pair.before.served)]),
            after: SideOfComparison::from([(server.name.clone(), pair.after.served)]),
        })
    }

    fn print(&self, both: &BothSides) -> Result<Outcome> {
        let mut difference = Difference::between(&both.before, &both.after);
        if let Some(startup) = &both.startup {
            difference.add_startup(startup);
        }
        if self.check_bump && difference.servers.is_empty() {
            let problem = "the sides have no server in common, so there is no version to check";
            return Err(Error::Usage(problem.into()));
        }
        let view = ReviewView {
            gate: difference.apply_gate(&self.fail_on),
            is_verbose: self.verbose,
        };
        let report = DiffReport::new(&difference, &view, &both.notes, self.check_bump);
        self.output.write(&match self.format {
            DiffFormat::Text => report.text(),
            DiffFormat::Json => report.json(),
            DiffFormat::Markdown => report.markdown(),
            DiffFormat::Changelog => report.changelog(),
        })?;
        let is_checked = self.check_bump || view.gate.has_failed();
        let on_stderr = match self.format {
            DiffFormat::Text | DiffFormat::Markdown => Vec::new(),
            DiffFormat::Json => report.verdict_sentences(),
            DiffFormat::Changelog if is_checked => {
                [&both.notes[..], &report.verdict_sentences()].concat()
            }
            DiffFormat::Changelog => both.notes.clone(),
        };
        on_stderr.iter().for_each(note);

        if view.gate.has_failed() || report.has_verdict(BumpVerdict::TooSmall) {
            Ok(Outcome::Failed)
        } else if report.has_verdict(BumpVerdict::Unknown) {
            Ok(Outcome::Refused)
        } else {
            Ok(Outcome::Fine)
        }
    }
}

/// What was seen just now, or else what the dataset has for that version.
fn startup_of(side: &ComparedSide, server: &str, dataset: &Dataset) -> Result<Startup> {
    let startup = match (&side.startup, &side.served.version) {
        (None, Some(version)) => dataset.stored_startup(server, version)?,
        (startup, _) => startup.clone(),
    };
    Ok(startup.unwrap_or_default())
}

fn set_version(side: &mut SideOfComparison, version: Option<&str>) -> Result<()> {
    let Some(version) = version else {
        return Ok(());
    };
    if side.len() > 1 {
        let advice = "a version belongs to one server. Say which, with --server NAME";
        return Err(Error::Usage(advice.into()));
    }
    for server in side.values_mut() {
        server.version = Some(version.to_owned());
    }
    Ok(())
}
