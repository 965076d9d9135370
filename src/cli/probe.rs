//! `driftlog probe`.

use super::output::{Format, Output, note};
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
    /// A capture is always JSON
    #[arg(long = "format", value_enum, default_value_t, hide = true)]
    _format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (dataset, watchlist) = (
        context.dataset(&args.probing.baseline)?,
        args.probing.config.load(context)?,
    );
    let mut entries = args.probing.select(context, &watchlist)?;
    entries.retain(|entry| args.shard.is_none_or(|shard| shard.holds(&entry.name)));
    let pasts = dataset.pasts(&entries, &dataset.baseline()?.unwrap_or_default())?;
    let capture =
        args.probing
            .capture(context, (&watchlist, &entries), &pasts, args.shard, now()?)?;
    args.output.write(&pretty(&capture))?;

    let silent: Vec<_> = capture
        .servers
        .iter()
        .filter(|(_, probed)| probed.fetch_status != Status::Ok)
        .collect();
    for (name, probed) in &silent {
        note(format_args!(
            "{} {}: {}",
            probed.fetch_status,
            label(name),
            probed.fetch_detail.as_deref().unwrap_or_default()
        ));
    }
    note(format_args!(
        "{} of {} answered",
        entries.len() - silent.len(),
        count(entries.len(), "server")
    ));
    Ok(Outcome::Fine)
}
