//! `driftlog diff`.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::NaiveDate;

use super::check::Threshold;
use super::output::{Format, Output};
use super::probing::unknown_server;
use super::saved::read_surface;
use super::{BaselineOption, Context, Error, Outcome, Result};
use crate::assess::ToolOwners;
use crate::dataset::files::Baseline;
use crate::drift::compare;
use crate::history::CommittedDataset;
use crate::report::log::Difference;
use crate::surface::Surface;

#[derive(clap::Args)]
pub struct Args {
    /// A date (what servers had last served), a commit (what was approved), or a saved tool list or baseline
    #[arg(value_name = "A")]
    before: String,
    /// The same, for the later side
    #[arg(value_name = "B")]
    after: String,
    /// Compare only this server; needed to compare a tool list with a date or a commit
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Exit with 1 on a change of this severity or above
    #[arg(long, value_name = "SEVERITY", default_value = "none")]
    fail_on: Threshold,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    baseline: BaselineOption,
    #[command(flatten)]
    output: Output,
}

/// What a saved list is called where no server is named.
const SAVED: &str = "saved";

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (mut before, mut after) = (
        side(context, args, &args.before)?,
        side(context, args, &args.after)?,
    );
    if let Some(server) = &args.server {
        if !before.contains_key(server) && !after.contains_key(server) {
            return Err(unknown_server(server, after.keys().map(String::as_str)));
        }
        [&mut before, &mut after]
            .into_iter()
            .for_each(|side| side.retain(|name, _| name == server));
    } else if before.contains_key(SAVED) != after.contains_key(SAVED) {
        return Err(Error::Usage(
            "say which server the saved list is, with --server NAME".into(),
        ));
    }
    let tool_owners = ToolOwners::new(after.iter().map(|(name, surface)| (name.as_str(), surface)));
    let only_in = |one: &Sides, other: &Sides| {
        one.keys()
            .filter(|name| !other.contains_key(*name))
            .cloned()
            .collect()
    };
    let mut difference = Difference {
        only_before: only_in(&before, &after),
        only_after: only_in(&after, &before),
        changes: Vec::new(),
    };
    for (name, old, new) in before
        .iter()
        .filter_map(|(name, old)| Some((name, old, after.get(name)?)))
    {
        difference.changes.extend(
            compare(old, new, name, &tool_owners)
                .into_iter()
                .map(|change| (name.clone(), change)),
        );
    }
    args.output.write(&match args.format {
        Format::Text => difference.text(),
        Format::Json => difference.json(),
    })?;
    let fails = args.fail_on.0.is_some_and(|least| {
        difference
            .changes
            .iter()
            .any(|(_, change)| change.severity() >= least)
    });
    Ok(if fails {
        Outcome::Failed
    } else {
        Outcome::Fine
    })
}

type Sides = BTreeMap<String, Surface>;

fn side(context: &Context, args: &Args, written: &str) -> Result<Sides> {
    let approved = |baseline: Baseline| match baseline.is_unconverted {
        true => Err(Error::Usage(format!(
            "{written} is a toolprint baseline, which holds hashes and no text to compare"
        ))),
        false => Ok(baseline
            .servers
            .into_iter()
            .map(|(name, entry)| (name, entry.surface))
            .collect()),
    };
    let path = context.input(Path::new(written));
    if path.is_file() || written.ends_with(".json") {
        return match std::fs::read(&path)
            .ok()
            .and_then(|bytes| Baseline::parse(&bytes).ok())
        {
            Some(baseline) => approved(baseline),
            None => Ok([(
                args.server.as_deref().unwrap_or(SAVED).to_owned(),
                read_surface(&path)?,
            )]
            .into()),
        };
    }
    let dataset = context.dataset(&args.baseline)?;
    let Ok(date) = written.parse::<NaiveDate>() else {
        return approved(CommittedDataset::open(&dataset, written)?.baseline()?);
    };
    let archive = CommittedDataset::open(&dataset, "HEAD")?;
    let history = archive.history()?;
    let mut served = Sides::new();
    for series in &history.servers {
        if let Some((look, digest)) = series
            .looks
            .iter()
            .rev()
            .filter(|look| look.date <= date)
            .find_map(|look| Some((look, look.surface?)))
        {
            served.insert(series.name.clone(), archive.surface(&look.key, digest)?);
        }
    }
    if served.is_empty() {
        Err(Error::Usage(format!(
            "no answer is committed for {date} or before it"
        )))
    } else {
        Ok(served)
    }
}
