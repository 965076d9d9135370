//! `driftlog analyse`, and the options that other commands share with it.

use chrono::NaiveDate;

use super::output::{Output, named, note};
use super::{BaselineOption, Context, Error, Outcome, Result, now};
use crate::analysis::{Analysis, Filter, analyse, days_since_last_record, load};
use crate::drift::{Cause, Impact, Severity};
use crate::history::{CommittedDataset, History};
use crate::report::rates::{self, Breakdowns};
use crate::report::table;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum AnalysisFormat {
    #[default]
    Text,
    Json,
    Csv,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CsvRows {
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
    /// Reads the history, and warns of each damaged file that it leaves out.
    pub fn open(&self, context: &Context) -> Result<(CommittedDataset, History)> {
        let dataset = context.dataset(&self.baseline)?;
        let committed = CommittedDataset::open(&dataset, &self.rev)?;
        let history = committed.history()?;
        for skipped in &history.skipped {
            note(format_args!(
                "warning: skipped {} at commit {}, which {}",
                skipped.file, skipped.commit, skipped.problem
            ));
        }
        Ok((committed, history))
    }
}

#[derive(clap::Args)]
pub struct PeriodOptions {
    /// The first date to include
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<NaiveDate>,
    /// The last date to include
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<NaiveDate>,
}

/// Parses a date on the command line.
pub fn date(text: &str) -> std::result::Result<NaiveDate, &'static str> {
    text.parse().map_err(|_| "write it as YYYY-MM-DD")
}

impl PeriodOptions {
    pub fn filter(&self) -> Result<Filter> {
        if let (Some(since), Some(until)) = (self.since, self.until)
            && since > until
        {
            let message = format!("--since {since} is after --until {until}");
            return Err(Error::Usage(message));
        }
        Ok(Filter {
            since: self.since,
            until: self.until,
            ..Filter::default()
        })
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
    period: PeriodOptions,
    /// Count only days in this tier; may be repeated
    #[arg(long)]
    tier: Vec<String>,
    /// Count only changes with this impact; may be repeated, or a list with commas
    #[arg(long, value_delimiter = ',', value_parser = named::<Impact>)]
    impact: Vec<Impact>,
    /// Count only changes of this severity or above
    #[arg(long, alias = "min-severity", value_parser = named::<Severity>)]
    severity: Option<Severity>,
    /// Count only changes with this cause; may be repeated
    #[arg(long, value_delimiter = ',', value_parser = named::<Cause>)]
    cause: Vec<Cause>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: AnalysisFormat,
    /// What a row of the CSV is [default: server]
    #[arg(long, value_enum)]
    rows: Option<CsvRows>,
    #[command(flatten)]
    history: HistoryOptions,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: Args) -> Result<Outcome> {
    let filter = Filter {
        tiers: args.tier.clone(),
        impacts: args.impact.clone(),
        severity: args.severity,
        causes: args.cause.clone(),
        ..args.period.filter()?
    };
    let (committed, history) = args.history.open(context)?;
    filter
        .check_tiers(&history)
        .map_err(|error| Error::Usage(error.to_string()))?;

    let age_days = days_since_last_record(&history, now()?.date_naive());
    let mut analysis = analyse(&history, filter);
    if args.missed {
        analysis.missed = Some(load::missed_changes(&committed, &history, &analysis)?);
    }
    args.output.write(&render(&analysis, age_days, &args))?;
    Ok(Outcome::Fine)
}

fn render(analysis: &Analysis, age_days: Option<i64>, args: &Args) -> String {
    match args.format {
        AnalysisFormat::Json => rates::json(analysis, age_days),
        AnalysisFormat::Csv => render_csv(analysis, args),
        // `--rows` alone is enough to ask for CSV.
        AnalysisFormat::Text if args.rows.is_some() => render_csv(analysis, args),
        AnalysisFormat::Text => {
            let breakdowns = Breakdowns {
                by_server: args.by_server,
                by_tier: args.by_tier,
            };
            rates::text(analysis, age_days, &breakdowns)
        }
    }
}

fn render_csv(analysis: &Analysis, args: &Args) -> String {
    let default_rows = if args.by_tier && !args.by_server {
        CsvRows::Tier
    } else {
        CsvRows::Server
    };
    match args.rows.unwrap_or(default_rows) {
        CsvRows::Server => table::servers(analysis),
        CsvRows::Tier => table::tiers(analysis),
        CsvRows::Day => table::days(analysis),
        CsvRows::Change => table::changes(analysis),
    }
}
