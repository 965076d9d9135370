//! `driftlog backfill`.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::analyse::date;
use super::output::{Output, OutputFormat, note};
use super::probing::{ProbeOptions, unknown_server};
use super::progress::Progress;
use super::{Context, Error, Outcome, Result, WAITING_FOR_LOCK, lock, now};
use crate::analysis::releases::{BackfillSummary, PackageReleases, ReleaseFigures, steps};
use crate::backfill::{Backfill, BackfillEvent, ReleaseSelection, package_of};
use crate::dataset::commit::Committer;
use crate::dataset::files::Versioned;
use crate::dataset::identity::{Renames, ServerNames};
use crate::dataset::{Dataset, DatasetReader};
use crate::history::reconstruct;
use crate::json::pretty;

use crate::text::label;
use crate::watchlist::{Entry, Watchlist};

#[derive(clap::Args)]
pub struct Args {
    /// The servers whose packages to go through
    #[arg(value_name = "SERVER", required_unless_present = "all")]
    servers: Vec<String>,
    /// Every server that comes from npm, PyPI or a container registry
    #[arg(long, conflicts_with = "servers")]
    all: bool,
    /// Only releases published on or after this date
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<NaiveDate>,
    /// Only the newest N releases; 0 reports what is recorded, without asking a registry
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Try again the releases that are recorded as not starting
    #[arg(long)]
    retry: bool,
    /// Commit what is written
    #[arg(long)]
    commit: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    let watchlist = args.probing.config.load(context)?;
    let now = now()?;
    let entries = chosen_entries(context, args, &watchlist)?;
    if args.last != Some(0) {
        dataset.require_complete_checkout()?;
    }
    let renames = dataset.renames()?;
    if args.commit {
        // A folder without a repository is refused now, and not after hours of probing.
        Committer::open(&lock(&dataset)?, now)?;
    }

    let mut outcome = Outcome::Fine;
    if args.last != Some(0) {
        let selection = ReleaseSelection {
            since: args.since,
            last: args.last,
            retry: args.retry,
        };
        args.probing
            .with_prober(context, (&watchlist, &entries), now, async |prober| {
                for entry in &entries {
                    let names = renames.release_names(&ServerNames::of_entry(entry));
                    let backfill = Backfill {
                        prober,
                        dataset: &dataset,
                        entry,
                        names,
                        now,
                    };
                    outcome = outcome.max(run_with_progress(&backfill, selection).await?);
                    prober.prune();
                }
                Ok(())
            })?;
    }
    if args.commit {
        Committer::open(&lock(&dataset)?, now)?.records()?;
    }

    let backfilled = read_results(&dataset, &entries, &renames)?;
    args.output.write(&match args.format {
        OutputFormat::Text => backfilled.text(),
        OutputFormat::Json => pretty(&Versioned::from(&backfilled)),
    })?;
    Ok(outcome)
}

fn chosen_entries<'w>(
    context: &Context,
    args: &Args,
    watchlist: &'w Watchlist,
) -> Result<Vec<&'w Entry>> {
    for name in &args.servers {
        let Some(entry) = watchlist.get(name) else {
            return Err(unknown_server(
                name,
                watchlist.entries.iter().map(|entry| entry.name.as_str()),
            ));
        };
        if package_of(entry).is_none() {
            return Err(Error::Usage(format!(
                "{} is not an npm or PyPI package or an image, so it has no releases",
                label(name)
            )));
        }
    }
    let mut entries = args.probing.select(context, watchlist)?;
    entries.retain(|entry| args.all || args.servers.contains(&entry.name));
    entries.retain(|entry| package_of(entry).is_some());
    Ok(entries)
}

async fn run_with_progress(
    backfill: &Backfill<'_>,
    selection: ReleaseSelection,
) -> Result<Outcome> {
    let server = label(&backfill.entry.name);
    let published = match backfill.published().await {
        Ok(published) => published,
        Err(failure) => {
            note(format_args!(
                "{server}: cannot list its releases: {}",
                failure.detail
            ));
            return Ok(Outcome::Refused);
        }
    };
    let wanted = backfill.wanted(published, selection)?;
    let progress = Progress::new(wanted.len());
    let show = |event: BackfillEvent| match event {
        BackfillEvent::Probed { version, result } => {
            progress.done(&format!("{server} {version}"), result)
        }
        BackfillEvent::NotRecorded { version, result } => {
            let detail = result.fetch_detail.as_deref().unwrap_or_default();
            note(format_args!("{server} {version}: {detail}"));
        }
        BackfillEvent::WaitingForLock => note(WAITING_FOR_LOCK),
    };
    backfill.reconstruct(&wanted, show).await?;
    Ok(Outcome::Fine)
}

fn read_results(
    dataset: &Dataset,
    entries: &[&Entry],
    renames: &Renames,
) -> Result<BackfillSummary> {
    let mut packages = BTreeMap::new();
    for entry in entries {
        let names = renames.release_names(&ServerNames::of_entry(entry));
        let Some(file) = dataset.releases_of(&names)? else {
            continue;
        };
        let steps = steps(&file, &reconstruct(dataset, &file)?);
        let figures = ReleaseFigures::of(&file.releases, &steps);
        packages.insert(
            entry.name.clone(),
            PackageReleases {
                figures,
                steps,
                releases: file.releases,
            },
        );
    }
    Ok(BackfillSummary::new(packages))
}
