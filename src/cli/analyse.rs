//! `driftlog analyse`, and the options that other commands share with it.

use chrono::NaiveDate;

use super::output::{Output, named, note};
use super::{BaselineOption, Context, Error, Outcome, Result, now};
use crate::analysis::load::Records;
use crate::analysis::{Analysis, Filter, analyse, analyse_past, days_since_last_record};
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum CsvRows {
    #[value(alias = "servers")]
    Server,
    #[value(alias = "tiers")]
    Tier,
    #[value(aliases = ["days", "server-day"])]
    Day,
    #[value(alias = "changes")]
    Change,
    #[value(alias = "edits")]
    Edit,
    #[value(aliases = ["releases", "step", "steps"])]
    Release,
    #[value(alias = "months")]
    Month,
    #[value(alias = "ecosystems")]
    Ecosystem,
    #[value(alias = "sizes")]
    Size,
}

/// With fewer recorded dates than this, the text points to the reconstructed figures.
const FEW_DATES: usize = 30;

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
    /// Count the days and releases that `backfill` reconstructed, in place of the observed ones
    #[arg(long)]
    reconstructed: bool,
    /// Add a row for each server
    #[arg(long)]
    by_server: bool,
    /// Add a row for each tier
    #[arg(long)]
    by_tier: bool,
    /// Add a row for each ecosystem
    #[arg(long)]
    by_ecosystem: bool,
    /// Add a row for each month, with tools and tokens
    #[arg(long)]
    by_month: bool,
    /// Add a row for patch, minor and major steps; --reconstructed always does
    #[arg(long)]
    by_step: bool,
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
    let (committed, records) = open_records(context, &args)?;
    filter
        .check_tiers(records.tiers())
        .map_err(|error| Error::Usage(error.to_string()))?;

    let age_days = days_since_last_record(records.history(), now()?.date_naive());
    let mut analysis = match &records {
        Records::Observed(history) => analyse(history, filter),
        Records::Reconstructed(past) => analyse_past(past, filter),
    };
    let rows = args.csv_rows();
    if args.missed {
        analysis.missed = Some(records.missed_changes(&committed, &analysis)?);
    }
    if args.by_ecosystem || rows == Some(CsvRows::Ecosystem) {
        analysis.add_ecosystems();
    }
    let wants_months = args.by_month || rows == Some(CsvRows::Month);
    if wants_months || rows == Some(CsvRows::Size) {
        analysis.add_sizes(records.sizes(&committed)?);
    }
    if wants_months {
        analysis.add_months();
    }

    let result = match rows {
        Some(rows) => render_csv(&analysis, rows, &records, &committed)?,
        None if args.format == AnalysisFormat::Json => rates::json(&analysis, age_days),
        None => {
            let mut text = rates::text(&analysis, age_days, &args.breakdowns());
            let has_few_dates = !args.reconstructed && records.history().dates.len() < FEW_DATES;
            if has_few_dates && !committed.release_file_names()?.is_empty() {
                text += rates::POINTER_TO_PAST;
            }
            text
        }
    };
    args.output.write(&result)?;
    Ok(Outcome::Fine)
}

fn open_records(context: &Context, args: &Args) -> Result<(CommittedDataset, Records)> {
    if !args.reconstructed {
        let (committed, history) = args.history.open(context)?;
        return Ok((committed, Records::Observed(history)));
    }
    let dataset = context.dataset(&args.history.baseline)?;
    let committed = CommittedDataset::open(&dataset, &args.history.rev)?;
    let past = committed.past_history()?;
    Ok((committed, Records::Reconstructed(past)))
}

impl Args {
    fn breakdowns(&self) -> Breakdowns {
        Breakdowns {
            by_server: self.by_server,
            by_tier: self.by_tier,
            by_step: self.by_step,
        }
    }

    /// `None` unless the result is CSV. `--rows` alone is enough to ask for that.
    fn csv_rows(&self) -> Option<CsvRows> {
        match self.format {
            AnalysisFormat::Json => None,
            AnalysisFormat::Text => self.rows,
            AnalysisFormat::Csv => Some(self.rows.unwrap_or(self.default_rows())),
        }
    }

    fn default_rows(&self) -> CsvRows {
        let choices = [
            (self.by_server, CsvRows::Server),
            (self.by_tier, CsvRows::Tier),
            (self.by_ecosystem, CsvRows::Ecosystem),
            (self.by_month, CsvRows::Month),
            (self.by_step, CsvRows::Release),
        ];
        let chosen = choices.into_iter().find(|(is_asked_for, _)| *is_asked_for);
        chosen.map_or(CsvRows::Server, |(_, rows)| rows)
    }
}

fn render_csv(
    analysis: &Analysis,
    rows: CsvRows,
    records: &Records,
    committed: &CommittedDataset,
) -> Result<String> {
    Ok(match rows {
        CsvRows::Server => table::servers(analysis),
        CsvRows::Tier => table::tiers(analysis),
        CsvRows::Day => table::days(analysis),
        CsvRows::Change => table::changes(analysis),
        CsvRows::Edit => table::edits(analysis, &records.edits(committed)?),
        CsvRows::Release => table::releases(analysis),
        CsvRows::Month => table::months(analysis),
        CsvRows::Ecosystem => table::ecosystems(analysis),
        CsvRows::Size => table::sizes(analysis),
    })
}
