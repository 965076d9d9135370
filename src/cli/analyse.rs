//! `driftlog analyse`.

use chrono::NaiveDate;
use serde::Serialize;

use super::output::{Output, named, note};
use super::{BaselineOption, Context, Error, Outcome, Result, now};
use crate::analysis::{Analysis, Filter, Missed, NO_TIER, analyse};
use crate::dataset::files::Versioned;
use crate::drift::{Cause, Severity};
use crate::history::{CommittedDataset, History};
use crate::json::pretty;
use crate::report::{rates, table};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rows {
    #[value(alias = "servers")]
    Server,
    #[value(alias = "tiers")]
    Tier,
    #[value(aliases = ["days", "server-day"])]
    Day,
    #[value(alias = "changes")]
    Change,
}

#[derive(clap::Args)]
pub struct HistoryOptions {
    /// Read the dataset as of this commit
    #[arg(long, value_name = "COMMIT", default_value = "HEAD")]
    pub rev: String,
    #[command(flatten)]
    pub baseline: BaselineOption,
}

impl HistoryOptions {
    pub fn open(&self, context: &Context) -> Result<(CommittedDataset, History)> {
        let archive = CommittedDataset::open(&context.dataset(&self.baseline)?, &self.rev)?;
        let history = archive.history()?;
        for skipped in &history.skipped {
            note(format_args!(
                "warning: skipped {} at commit {}, which {}",
                skipped.file, skipped.commit, skipped.problem
            ));
        }
        Ok((archive, history))
    }
}

#[derive(clap::Args)]
pub struct Period {
    /// The first date to include
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<NaiveDate>,
    /// The last date to include
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<NaiveDate>,
}

pub fn date(text: &str) -> std::result::Result<NaiveDate, &'static str> {
    text.parse().map_err(|_| "write it as YYYY-MM-DD")
}

impl Period {
    pub fn filter(&self) -> Result<Filter> {
        match self.since.zip(self.until) {
            Some((since, until)) if since > until => Err(Error::Usage(format!(
                "--since {since} is after --until {until}"
            ))),
            _ => Ok(Filter {
                since: self.since,
                until: self.until,
                ..Filter::default()
            }),
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// Add a row for each server
    #[arg(long)]
    by_server: bool,
    /// Add a row for each tier
    #[arg(long)]
    by_tier: bool,
    /// Add how many changes each of the other records' digests would have missed
    #[arg(long)]
    missed: bool,
    #[command(flatten)]
    period: Period,
    /// Count only days in this tier; may be repeated
    #[arg(long)]
    tier: Vec<String>,
    /// Count only changes of this severity or above
    #[arg(long, alias = "min-severity", value_parser = named::<Severity>)]
    severity: Option<Severity>,
    /// Count only changes with this cause; may be repeated
    #[arg(long, value_delimiter = ',', value_parser = named::<Cause>)]
    cause: Vec<Cause>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    /// What a row of the CSV is [default: server]
    #[arg(long, value_enum)]
    rows: Option<Rows>,
    #[command(flatten)]
    history: HistoryOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct AnalysisJson<'a> {
    /// The one figure that depends on the clock.
    age_days: Option<i64>,
    #[serde(flatten)]
    analysis: &'a Analysis<'a>,
}

pub fn run(context: &Context, args: Args) -> Result<Outcome> {
    let filter = Filter {
        tiers: args.tier,
        severity: args.severity,
        causes: args.cause,
        ..args.period.filter()?
    };
    let (archive, history) = args.history.open(context)?;
    let looks = || history.servers.iter().flat_map(|series| &series.looks);
    if let Some(unknown) = filter
        .tiers
        .iter()
        .find(|tier| !looks().any(|look| look.tier.as_deref().unwrap_or(NO_TIER) == *tier))
    {
        let known: std::collections::BTreeSet<&str> = looks()
            .map(|look| look.tier.as_deref().unwrap_or(NO_TIER))
            .collect();
        return Err(Error::Usage(format!(
            "no server has been in a tier {unknown:?}. The tiers are {known:?}"
        )));
    }
    let (mut analysis, today) = (analyse(&history, filter), now()?.date_naive());
    if args.missed {
        let missed = analysis.missed.insert(Missed::default());
        for series in &history.servers {
            if let Some(server) = analysis
                .servers
                .get(&*series.name)
                .filter(|server| server.figures.changes > 0)
            {
                missed.add(server, &archive.revisions(series)?);
            }
        }
    }
    let age_days = history.dates.last().map(|last| (today - *last).num_days());
    let rows = args
        .rows
        .or((args.by_tier && !args.by_server).then_some(Rows::Tier));
    args.output.write(&match (args.format, rows) {
        (Format::Text, _) if args.rows.is_none() => rates::text(
            &analysis,
            &rates::Layout {
                by_server: args.by_server,
                by_tier: args.by_tier,
                age_days,
            },
        ),
        (Format::Json, _) => pretty(&Versioned::from(AnalysisJson {
            age_days,
            analysis: &analysis,
        })),
        (_, None | Some(Rows::Server)) => table::servers(&analysis),
        (_, Some(Rows::Tier)) => table::tiers(&analysis),
        (_, Some(Rows::Day)) => table::days(&analysis),
        (_, Some(Rows::Change)) => table::changes(&analysis),
    })?;
    Ok(Outcome::Fine)
}
