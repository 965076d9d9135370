//! `driftlog backfill`.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use futures_util::{StreamExt, stream};

use super::analyse::date;
use super::output::{Output, OutputFormat, note};
use super::probing::{ProbeOptions, unknown_server};
use super::progress::Progress;
use super::{Context, Error, Outcome, Result, WAITING_FOR_LOCK, lock, now};
use crate::analysis::releases::{BackfillSummary, PackageReleases};
use crate::backfill::{
    Backfill, BackfillError, BackfillEvent, DaySelection, ReleaseSelection, package_of,
};
use crate::dataset::commit::Committer;
use crate::dataset::files::Versioned;
use crate::dataset::identity::{Renames, ServerNames};
use crate::dataset::{Dataset, DatasetReader};
use crate::history::past::PackagePast;
use crate::json::pretty;
use crate::sandbox::load;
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
    /// Also reconstruct each day: what the entry served with that day's release and dependencies
    #[arg(long, conflicts_with = "last")]
    daily: bool,
    /// Only releases published on or after this date; with --daily, the first day [default: a year
    /// before --until, or the first release of a frozen control]
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<NaiveDate>,
    /// The last day to reconstruct [default: yesterday]
    #[arg(long, value_name = "DATE", value_parser = date, requires = "daily")]
    until: Option<NaiveDate>,
    /// Probe only once a week where the release changes on more than N days a year
    #[arg(long, value_name = "N", default_value_t = 52, requires = "daily")]
    weekly_above: usize,
    /// Only the newest N releases; 0 reports what is recorded, without asking a registry
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Try again the releases and days that are recorded as not starting, or as inconclusive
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

impl Args {
    fn day_selection(&self, today: NaiveDate) -> Result<Option<DaySelection>> {
        if !self.daily {
            return Ok(None);
        }
        let yesterday = today.pred_opt().unwrap_or(today);
        let until = self.until.unwrap_or(yesterday);
        if until > yesterday {
            return Err(Error::Usage(format!(
                "--until {until} has not ended yet. The last day that can be reconstructed is {yesterday}"
            )));
        }
        if let Some(since) = self.since.filter(|since| *since > until) {
            let message = format!("--since {since} is after the last day, {until}");
            return Err(Error::Usage(message));
        }
        Ok(Some(DaySelection {
            since: self.since,
            until,
            weekly_above: self.weekly_above,
            retry: self.retry,
        }))
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    let watchlist = args.probing.config.load(context)?;
    let now = now()?;
    let days = args.day_selection(now.date_naive())?;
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
                let mut backfills = Vec::new();
                for entry in &entries {
                    backfills.push(Backfill {
                        prober,
                        dataset: &dataset,
                        entry,
                        names: renames.release_names(&ServerNames::of_entry(entry)),
                        now,
                    });
                }
                outcome = match days {
                    Some(days) => reconstruct_days(&backfills, days).await?,
                    None => reconstruct_releases(&backfills, selection).await?,
                };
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
    entries.sort_by_key(|entry| args.servers.iter().position(|name| *name == entry.name));
    Ok(entries)
}

async fn reconstruct_releases(
    backfills: &[Backfill<'_>],
    selection: ReleaseSelection,
) -> Result<Outcome> {
    let mut outcome = Outcome::Fine;
    for backfill in backfills {
        let ended = reconstruct_releases_of(backfill, selection).await;
        outcome = outcome.max(outcome_of(backfill, ended)?);
        backfill.prober.prune();
    }
    Ok(outcome)
}

async fn reconstruct_releases_of(
    backfill: &Backfill<'_>,
    selection: ReleaseSelection,
) -> std::result::Result<(), BackfillError> {
    let wanted = backfill.wanted(backfill.published().await?, selection)?;
    let progress = Progress::new(wanted.len());
    let on_event = |event: BackfillEvent| show(backfill, Some(&progress), event);
    backfill.reconstruct(&wanted, &on_event).await?;
    Ok(backfill.update_listing(&on_event).await?)
}

/// Plans every package first, so that what is still to do is known and recorded.
async fn reconstruct_days(backfills: &[Backfill<'_>], selection: DaySelection) -> Result<Outcome> {
    // Each package's probes follow one another, and wait for the registry part of the time.
    let packages_at_once = load::cores() + 1;
    let mut outcome = Outcome::Fine;

    let mut startable = Vec::new();
    for backfill in backfills {
        if backfill.prober.starts_program(backfill.entry) {
            startable.push(backfill);
        } else {
            let server = label(&backfill.entry.name);
            note(format_args!(
                "{server}: skipped, because it is disabled or asks for the network"
            ));
        }
    }
    let mut planning = stream::iter(startable)
        .map(async |backfill| {
            let on_event = |event: BackfillEvent| show(backfill, None, event);
            (backfill, backfill.plan_days(selection, &on_event).await)
        })
        .buffered(packages_at_once);
    let mut plans = Vec::new();
    while let Some((backfill, planned)) = planning.next().await {
        match planned {
            Ok(plan) => plans.push((backfill, plan)),
            Err(error) => outcome = outcome.max(outcome_of(backfill, Err(error))?),
        }
    }

    let progress = Progress::new(plans.iter().map(|(_, plan)| plan.probe_count()).sum());
    let mut running = stream::iter(plans)
        .map(async |(backfill, plan)| {
            let on_event = |event: BackfillEvent| show(backfill, Some(&progress), event);
            outcome_of(backfill, backfill.reconstruct_days(plan, &on_event).await)
        })
        .buffer_unordered(packages_at_once);
    while let Some(ended) = running.next().await {
        outcome = outcome.max(ended?);
    }
    Ok(outcome)
}

/// A package that cannot be gone on with is named, and does not stop the others.
fn outcome_of(
    backfill: &Backfill,
    ended: std::result::Result<(), BackfillError>,
) -> Result<Outcome> {
    match ended {
        Ok(()) => Ok(Outcome::Fine),
        Err(BackfillError::Dataset(error)) => Err(error.into()),
        Err(BackfillError::Stopped(reason)) => {
            note(format_args!("{}: {reason}", label(&backfill.entry.name)));
            Ok(Outcome::Refused)
        }
    }
}

fn show(backfill: &Backfill, progress: Option<&Progress>, event: BackfillEvent) {
    let server = label(&backfill.entry.name);
    match event {
        BackfillEvent::Probed { version, result } => {
            if let Some(progress) = progress {
                progress.done(&format!("{server} {version}"), result);
            }
        }
        BackfillEvent::NotRecorded { version, result } => {
            let detail = result.fetch_detail.as_deref().unwrap_or_default();
            note(format_args!("{server} {version}: {detail}"));
        }
        BackfillEvent::WaitingForLock => note(WAITING_FOR_LOCK),
    }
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
        let past = PackagePast::read(dataset, file)?;
        packages.insert(entry.name.clone(), PackageReleases::new(past));
    }
    Ok(BackfillSummary::new(packages))
}
