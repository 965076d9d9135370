//! `driftlog outdated`.

use chrono::TimeDelta;
use futures_util::future::join_all;

use super::output::{Output, OutputFormat, note};
use super::probing::ProbeOptions;
use super::progress::Progress;
use super::{Context, Error, Outcome, Result, now};
use crate::dataset::DatasetReader;
use crate::dataset::identity::ServerNames;
use crate::drift::Impact;
use crate::probe::Prober;
use crate::report;
use crate::text::{label, version_label};
use crate::upgrade::outdated::{OutdatedList, ServerAdvice, UpgradeGoal, UpgradeSearch};
use crate::watchlist::edit::replace_file;
use crate::watchlist::pin::repin;
use crate::watchlist::{Entry, Watchlist};

/// A hundred years.
const MAX_AGE_HOURS: i64 = 876_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum WriteChoice {
    Compatible,
    Latest,
}

#[derive(clap::Args)]
pub struct Args {
    /// Leave out releases that are younger than this, as in 7 (days), 36h or 2w
    #[arg(long, value_name = "AGE", value_parser = age)]
    min_age: Option<TimeDelta>,
    /// Change each pin in its config file to this version, and keep all else in the file as it is
    #[arg(long, value_enum, value_name = "TO")]
    write: Option<WriteChoice>,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

fn age(text: &str) -> std::result::Result<TimeDelta, &'static str> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let hours_each = match &text[number.len()..] {
        "h" | "hour" | "hours" => Some(1),
        "" | "d" | "day" | "days" => Some(24),
        "w" | "week" | "weeks" => Some(7 * 24),
        _ => None,
    };
    match (number.trim().parse::<u32>(), hours_each) {
        (Ok(number), Some(each)) if i64::from(number) * each <= MAX_AGE_HOURS => {
            Ok(TimeDelta::hours(i64::from(number) * each))
        }
        _ => Err("write a number of days, hours or weeks, as in 7, 36h or 2w"),
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let watchlist = args.probing.config.load(context)?;
    let mut entries = args.probing.select(context, &watchlist)?;
    entries.retain(|entry| !entry.disabled);
    let mut list = search_all(context, args, &watchlist, &entries)?;

    let mut outcome = Outcome::Fine;
    let mut messages = Vec::new();
    for entry in entries {
        let Some(advice) = list.pinned.get_mut(&entry.name) else {
            continue;
        };
        if advice.error.is_some() {
            outcome = Outcome::Refused;
        }
        match args.write.map(|choice| write_pin(entry, advice, choice)) {
            Some(Ok(message)) => messages.extend(message),
            Some(Err(error)) => {
                messages.push(format!("error: {error}"));
                outcome = Outcome::Refused;
            }
            None => {}
        }
    }
    if args.write.is_some() && messages.is_empty() {
        messages.push("no pin was changed".to_owned());
    }
    let printed = args.output.write(&match args.format {
        OutputFormat::Text => report::outdated::text(&list),
        OutputFormat::Json => report::outdated::json(&list),
    });
    // A file that was changed is named even if the result cannot be written.
    messages.iter().for_each(note);
    printed.map(|()| outcome)
}

fn search_all(
    context: &Context,
    args: &Args,
    watchlist: &Watchlist,
    entries: &[&Entry],
) -> Result<OutdatedList> {
    let now = now()?;
    let dataset = context.dataset(&args.probing.baseline)?;
    let baseline = dataset.current_baseline()?.unwrap_or_default();
    let renames = dataset.renames()?;
    let mut pinned = entries.to_vec();
    pinned.retain(|entry| entry.pin().is_ok());

    let work = async |prober: &Prober| {
        let progress = Progress::new(pinned.len());
        let search_one = async |entry: &&Entry| {
            let search = UpgradeSearch {
                prober,
                dataset: &dataset,
                baseline: &baseline,
                entry,
                names: renames.release_names(&ServerNames::of_entry(entry)),
                now,
                published_by: args.min_age.map(|age| now - age),
                starts_latest: args.write == Some(WriteChoice::Latest),
                on_done: &|result| progress.done(&entry.name, result),
            };
            (entry.name.clone(), search.run().await)
        };
        Ok(join_all(entries.iter().map(search_one)).await)
    };
    let results = args
        .probing
        .with_prober(context, (watchlist, &pinned), now, work)?;

    let mut list = OutdatedList::default();
    for (name, found) in results {
        match found {
            Ok(advice) => drop(list.pinned.insert(name, advice)),
            Err(reason) => drop(list.unpinned.insert(name, reason)),
        }
    }
    Ok(list)
}

/// Says what was done, unless there was nothing to do.
fn write_pin(
    entry: &Entry,
    advice: &mut ServerAdvice,
    choice: WriteChoice,
) -> Result<Option<String>> {
    let goal = match choice {
        WriteChoice::Compatible => UpgradeGoal::Compatible,
        WriteChoice::Latest => UpgradeGoal::Latest,
    };
    let Some(option) = advice.move_for(goal) else {
        return Ok(None);
    };
    let name = label(&entry.name);
    let from = version_label(&advice.pin.version);
    let to = version_label(&option.version);
    let Some(new_text) = &option.pin_text else {
        return Ok(Some(format!("{name} stays at {from}: {to} did not answer")));
    };
    if option.has(Impact::Suspicious) {
        return Ok(Some(format!(
            "{name} stays at {from}: {to} has a suspicious change. Review it with `driftlog diff`, and edit the pin yourself if it is harmless"
        )));
    }

    let path = &entry.place.file;
    let bytes = std::fs::read(path).map_err(|error| Error::Read {
        path: path.clone(),
        why: error.to_string(),
    })?;
    let edited = repin(&bytes, entry, &advice.pin, new_text)?;
    replace_file(path, edited).map_err(|source| Error::Write {
        path: path.clone(),
        source,
    })?;
    advice.written = Some(option.version.clone());
    Ok(Some(format!(
        "moved {name} from {from} to {to} in {}",
        path.display()
    )))
}
