//! `driftlog backfill`.

use std::collections::BTreeMap;

use chrono::{DateTime, Days, NaiveDate, Utc};
use futures_util::future::try_join_all;

use super::output::{Format, Output, note};
use super::probing::{ProbeOptions, Progress, unknown_server};
use super::{Context, Error, Outcome, Result, lock, now};
use crate::analysis::releases::{ReleaseFigures, steps};
use crate::capture::Status;
use crate::dataset::commit::Committer;
use crate::dataset::files::{Release, Versioned};
use crate::dataset::{Dataset, layout};
use crate::history::reconstruct;
use crate::json::pretty;
use crate::package::Published;
use crate::probe::{Plan, Prober};
use crate::report::backfill::{Backfilled, Package};
use crate::surface::Surface;
use crate::surface::mask::settle;
use crate::text::label;
use crate::watchlist::launcher::{Launch, PackageSpec, recognise};
use crate::watchlist::{Entry, Target, Variables};

/// The cut-off is the end of the day of publication. Some releases need a dependency that came out later.
const CUT_OFF_DAYS: [u64; 3] = [1, 8, 31];

#[derive(clap::Args)]
pub struct Args {
    /// The servers whose packages to go through
    #[arg(value_name = "SERVER", required_unless_present = "all")]
    servers: Vec<String>,
    /// Every server that comes from npm or PyPI
    #[arg(long, conflicts_with = "servers")]
    all: bool,
    /// Only releases published on or after this date
    #[arg(long, value_name = "DATE", value_parser = super::analyse::date)]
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
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

fn package_of(entry: &Entry) -> Option<PackageSpec> {
    let Target::Program(program) = Variables::default().expand_target(&entry.target).0 else {
        return None;
    };
    match recognise(&program.command, &program.args) {
        Ok(Launch::Package { spec, .. }) => Some(spec),
        _ => None,
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (dataset, watchlist, now) = (
        context.dataset(&args.probing.baseline)?,
        args.probing.config.load(context)?,
        now()?,
    );
    for name in &args.servers {
        let entry = watchlist.get(name).ok_or_else(|| {
            unknown_server(name, watchlist.entries.iter().map(|entry| &*entry.name))
        })?;
        package_of(entry).ok_or_else(|| {
            Error::Usage(format!(
                "{} is not an npm or PyPI package, so it has no releases",
                label(name)
            ))
        })?;
    }
    let mut entries = args.probing.select(context, &watchlist)?;
    entries.retain(|entry| {
        package_of(entry).is_some() && (args.all || args.servers.contains(&entry.name))
    });
    if args.commit {
        Committer::open(&lock(&dataset)?, now)?;
    }

    let mut outcome = Outcome::Fine;
    if args.last != Some(0) {
        args.probing
            .with_prober(context, (&watchlist, &entries), now, async |prober| {
                for entry in &entries {
                    outcome = outcome.max(
                        Backfill {
                            args,
                            prober,
                            dataset: &dataset,
                            entry,
                            now,
                        }
                        .run()
                        .await?,
                    );
                    prober.prune();
                }
                Ok(())
            })?;
    }
    if args.commit {
        Committer::open(&lock(&dataset)?, now)?.records()?;
    }

    let mut packages = BTreeMap::new();
    for file in entries
        .iter()
        .filter_map(|entry| dataset.releases(&entry.name).transpose())
    {
        let file = file?;
        let revisions = reconstruct(&file, |digest| {
            dataset.read::<Surface>(&layout::release_surface(&file.server, digest))
        })?;
        let steps = steps(&file, &revisions);
        packages.insert(
            file.server,
            Package {
                figures: ReleaseFigures::of(&file.releases, &steps),
                steps,
                releases: file.releases,
            },
        );
    }
    let backfilled = Backfilled::new(packages);
    args.output.write(&match args.format {
        Format::Text => backfilled.text(),
        Format::Json => pretty(&Versioned::from(&backfilled)),
    })?;
    Ok(outcome)
}

struct Backfill<'a> {
    args: &'a Args,
    prober: &'a Prober,
    dataset: &'a Dataset,
    entry: &'a Entry,
    now: DateTime<Utc>,
}

impl Backfill<'_> {
    async fn run(&self) -> Result<Outcome> {
        let Some(spec) = package_of(self.entry) else {
            return Ok(Outcome::Fine);
        };
        let all = match async { self.prober.installer()?.published(&spec).await }.await {
            Ok(all) => all,
            Err(failure) => {
                note(format_args!(
                    "{}: cannot list its releases: {}",
                    label(&self.entry.name),
                    failure.detail
                ));
                return Ok(Outcome::Refused);
            }
        };
        let recorded = self
            .dataset
            .releases(&self.entry.name)?
            .map(|file| file.releases)
            .unwrap_or_default();
        let is_done = |version: &str| {
            recorded
                .iter()
                .any(|one| one.version == version && (one.surface.is_some() || !self.args.retry))
        };
        let wanted: Vec<usize> = (self
            .args
            .last
            .map_or(0, |last| all.len().saturating_sub(last))
            ..all.len())
            .filter(|&at| {
                self.args
                    .since
                    .is_none_or(|since| all[at].at.date_naive() >= since)
                    && !is_done(&all[at].version)
            })
            .collect();
        let progress = Progress::new(wanted.len());
        try_join_all(
            wanted
                .iter()
                .map(|&at| self.release(&all[at], all[..at].last(), &progress)),
        )
        .await?;
        Ok(Outcome::Fine)
    }

    /// Each is written as it ends, so that an interrupted run resumes where it stopped.
    async fn release(
        &self,
        published: &Published,
        follows: Option<&Published>,
        progress: &Progress,
    ) -> Result<()> {
        let midnight = published
            .at
            .date_naive()
            .and_time(Default::default())
            .and_utc();
        let mut tries = Vec::new();
        for as_of in CUT_OFF_DAYS
            .iter()
            .filter_map(|days| midnight.checked_add_days(Days::new(*days)))
        {
            let probed = self
                .prober
                .probe(
                    self.entry,
                    Plan::Release {
                        version: &published.version,
                        as_of,
                    },
                )
                .await;
            let is_final = probed.fetch_status != Status::InstallFailed || as_of > self.now;
            tries.push((as_of, probed));
            if is_final {
                break;
            }
        }
        let widened = tries.len() > 1;
        let Some((as_of, probed)) = tries.pop() else {
            return Ok(());
        };
        progress.done(
            &format!("{} {}", self.entry.name, published.version),
            &probed,
        );
        // These say something about this run, and nothing about the release.
        if matches!(
            probed.fetch_status,
            Status::Skipped | Status::NotInstalled | Status::NotTestable
        ) || (probed.fetch_status == Status::MissingProgram && probed.capture.package.is_none())
        {
            note(format_args!(
                "{} {}: {}",
                label(&self.entry.name),
                published.version,
                probed.fetch_detail.unwrap_or_default()
            ));
            return Ok(());
        }
        let settled = settle(&probed.samples, None, self.now);
        let surface = probed.surface().map(|_| &settled.surface);
        let release = Release {
            version: published.version.clone(),
            published: published.at,
            follows: follows.map(|before| before.version.clone()),
            dependencies_as_of: as_of.min(self.now),
            widened,
            probed: self.now.date_naive(),
            fetch_status: probed.fetch_status,
            fetch_detail: probed.fetch_detail.clone(),
            surface: surface.map(Surface::digest),
            masks: settled.masks.clone(),
            capture: probed.capture.clone(),
        };
        Ok(lock(self.dataset)?.record_release(
            &self.entry.name,
            release,
            surface,
            probed.dependencies.as_ref(),
        )?)
    }
}
