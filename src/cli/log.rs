//! `driftlog log`.

use super::analyse::{HistoryOptions, PeriodOptions};
use super::output::{Output, OutputFormat, named};
use super::probing::unknown_server;
use super::{Context, Outcome, Result};
use crate::drift::{Impact, Rule, Severity, rule};
use crate::history::search::{GradeFilter, LogQuery};
use crate::report::{self, log::LogDetail};

#[derive(clap::Args)]
pub struct Args {
    /// A server, or one of its tools [default: every server]
    #[arg(value_name = "SERVER[/TOOL]")]
    subject: Option<String>,
    /// Only where this phrase entered or left a definition, in any case
    #[arg(long, value_name = "PHRASE")]
    grep: Option<String>,
    /// Only changes with one of these impacts
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = named::<Impact>)]
    impact: Vec<Impact>,
    /// Only changes of this severity or above
    #[arg(long, value_parser = named::<Severity>)]
    severity: Option<Severity>,
    /// Only changes that fired one of these rules, by id or by name
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = known_rule)]
    rule: Vec<&'static Rule>,
    /// List every change in full, in place of a short review of each step
    #[arg(long, short)]
    verbose: bool,
    /// Leave out the releases that `backfill` reconstructed
    #[arg(long)]
    observed: bool,
    #[command(flatten)]
    period: PeriodOptions,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: OutputFormat,
    #[command(flatten)]
    history: HistoryOptions,
    #[command(flatten)]
    output: Output,
}

fn known_rule(text: &str) -> std::result::Result<&'static Rule, &'static str> {
    rule(text.trim()).ok_or("write a rule's id or name, as in DRIFT-006 or input-breaking")
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let filter = args.period.filter()?;
    let (dataset, history) = args.history.open(context)?;
    let mut query = LogQuery {
        servers: history.servers.iter().collect(),
        tool: None,
        phrase: args.grep.as_deref(),
        grades: GradeFilter {
            impacts: &args.impact,
            severity: args.severity,
            rules: &args.rule,
        },
        dates: filter.dates(),
        with_reconstructed: !args.observed,
        with_text_of_arrivals: false,
    };
    if let Some(subject) = &args.subject {
        let Some((timeline, tool)) = history.find_subject(subject) else {
            let known = history
                .servers
                .iter()
                .map(|timeline| timeline.name.as_str());
            return Err(unknown_server(subject, known));
        };
        query.servers = vec![timeline];
        query.tool = tool;
    }

    let detail = if query.tool.is_some() || query.phrase.is_some() {
        LogDetail::ChangesAndArrivals
    } else if args.verbose || query.grades.is_set() {
        LogDetail::Changes
    } else {
        LogDetail::Review
    };
    query.with_text_of_arrivals =
        args.format == OutputFormat::Json || detail == LogDetail::ChangesAndArrivals;
    let revisions = dataset.search(&query)?;
    let events = query.startup_events();
    args.output.write(&match args.format {
        OutputFormat::Text => report::log::text(&revisions, &events, detail),
        OutputFormat::Json => report::log::json(&revisions, &events),
    })?;
    Ok(Outcome::Fine)
}
