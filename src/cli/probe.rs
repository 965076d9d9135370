//! `driftlog probe`.

use serde_json::json;

use super::output::{Output, OutputFormat, note};
use super::probing::ProbeOptions;
use super::{Context, Outcome, Result, now};
use crate::capture::{Shard, Status};
use crate::json::pretty;
use crate::text::{count, label};

#[derive(clap::Args)]
pub struct Args {
    /// Probe only part I of N; a server stays in its part as the list grows
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Probe nothing, and print the numbers of the parts that suit the list's length, as JSON
    #[arg(long, conflicts_with = "shard")]
    list_shards: bool,
    /// A capture is always JSON
    #[arg(long = "format", value_enum, default_value_t, hide = true)]
    _format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    dataset.require_complete_checkout()?;
    let watchlist = args.probing.config.load(context)?;
    let mut entries = args.probing.select(context, &watchlist)?;
    if args.list_shards {
        let numbers: Vec<u64> = (1..=Shard::count_for(entries.len())).collect();
        args.output.write(&format!("{}\n", json!(numbers)))?;
        return Ok(Outcome::Fine);
    }
    if let Some(shard) = args.shard {
        entries.retain(|entry| shard.holds(&entry.name));
    }
    let baseline = dataset.current_baseline_of(&entries)?.unwrap_or_default();
    let last_seen = dataset.last_seen(&entries, &baseline)?;
    let mut capture = args.probing.capture(
        context,
        (&watchlist, &entries),
        &last_seen,
        args.shard,
        now()?,
    )?;
    capture.fit_in_file();
    args.output.write(&pretty(&capture))?;

    let mut answered = 0;
    for (name, result) in &capture.servers {
        if result.fetch_status == Status::Ok {
            answered += 1;
        } else {
            let detail = result.fetch_detail.as_deref().unwrap_or_default();
            note(format_args!(
                "{} {}: {detail}",
                result.fetch_status,
                label(name)
            ));
        }
    }
    note(format_args!(
        "{answered} of {} answered",
        count(entries.len(), "server")
    ));
    Ok(Outcome::Fine)
}
