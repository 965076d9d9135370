//! `driftlog log`.

use super::analyse::{HistoryOptions, PeriodOptions};
use super::output::{Output, OutputFormat};
use super::probing::unknown_server;
use super::{Context, Outcome, Result};
use crate::history::search::LogQuery;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A server, or one of its tools [default: every server]
    #[arg(value_name = "SERVER[/TOOL]")]
    subject: Option<String>,
    /// Only where this phrase entered or left a definition, in any case
    #[arg(long, value_name = "PHRASE")]
    grep: Option<String>,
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

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let filter = args.period.filter()?;
    let (dataset, history) = args.history.open(context)?;
    let mut query = LogQuery {
        servers: history.servers.iter().collect(),
        tool: None,
        phrase: args.grep.as_deref(),
        with_reconstructed: !args.observed,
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

    let mut revisions = dataset.search(&query)?;
    revisions.retain(|revision| filter.admits_date(revision.date));
    let is_narrow = query.tool.is_some() || query.phrase.is_some();
    args.output.write(&match args.format {
        OutputFormat::Text => report::log::text(&revisions, is_narrow),
        OutputFormat::Json => report::log::json(&revisions),
    })?;
    Ok(Outcome::Fine)
}
