//! `driftlog log`.

use super::analyse::{HistoryOptions, Period};
use super::output::{Format, Output};
use super::probing::unknown_server;
use super::{Context, Outcome, Result};
use crate::history::{Edit, Timeline};
use crate::report;
use crate::surface::Item;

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
    period: Period,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    history: HistoryOptions,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (filter, (archive, history)) = (args.period.filter()?, args.history.open(context)?);
    let (servers, tool) = match &args.subject {
        None => (history.servers.iter().collect(), None),
        Some(subject) => {
            find(&history.servers, subject).map(|(series, tool)| (vec![series], tool))?
        }
    };
    let phrase = args.grep.as_deref().map(folded);
    let mut shown = Vec::new();
    for series in servers {
        let releases = archive.releases(series)?.filter(|_| !args.observed);
        let mut revisions = releases
            .map(|releases| archive.reconstructed(&releases))
            .transpose()?
            .unwrap_or_default();
        revisions.extend(archive.revisions(series)?);
        // Newest first, so that a tool is followed back through its renames.
        let mut names: Vec<String> = tool.map(str::to_owned).into_iter().collect();
        for mut revision in revisions.into_iter().rev() {
            revision.edits.retain(|Edit { recorded, .. }| {
                tool.is_none()
                    || names.contains(&recorded.name)
                    || recorded.was.as_ref().is_some_and(|was| names.contains(was))
            });
            names.extend(
                revision
                    .edits
                    .iter()
                    .filter(|_| tool.is_some())
                    .filter_map(|edit| edit.recorded.was.clone()),
            );
            revision
                .edits
                .retain(|edit| phrase.as_ref().is_none_or(|phrase| moves(edit, phrase)));
            if !revision.edits.is_empty() && filter.admits_date(revision.date) {
                shown.push(revision);
            }
        }
    }
    shown.sort_by_key(|revision| std::cmp::Reverse(revision.date));
    args.output.write(&match args.format {
        Format::Text => report::log::text(&shown, tool.is_some() || phrase.is_some()),
        Format::Json => report::log::json(&shown),
    })?;
    Ok(Outcome::Fine)
}

/// Both a server's name and a tool's may hold a slash, so the longest name of a server wins.
fn find<'a>(servers: &'a [Timeline], subject: &'a str) -> Result<(&'a Timeline, Option<&'a str>)> {
    let named = |name: &str| {
        servers
            .iter()
            .find(|series| series.name == name)
            .or_else(|| servers.iter().find(|series| series.has_been(name)))
    };
    let split = || {
        subject
            .rmatch_indices('/')
            .find_map(|(at, _)| Some((named(&subject[..at])?, Some(&subject[at + 1..]))))
    };
    let found = named(subject).map(|series| (series, None)).or_else(split);
    found.ok_or_else(|| unknown_server(subject, servers.iter().map(|series| &*series.name)))
}

fn folded(text: &str) -> String {
    text.to_lowercase()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// As `git log -S`: whether the phrase occurs more or less often than before.
fn moves(edit: &Edit, phrase: &str) -> bool {
    fn occurrences(value: &serde_json::Value, phrase: &str) -> usize {
        match value {
            serde_json::Value::String(text) => folded(text).matches(phrase).count(),
            serde_json::Value::Array(items) => {
                items.iter().map(|item| occurrences(item, phrase)).sum()
            }
            serde_json::Value::Object(members) => members
                .iter()
                .map(|(key, member)| {
                    folded(key).matches(phrase).count() + occurrences(member, phrase)
                })
                .sum(),
            other => other.to_string().matches(phrase).count(),
        }
    }
    let in_side = |side: &Option<Item>| {
        side.as_ref()
            .map_or(0, |item| occurrences(&item.definition(), phrase))
    };
    edit.change
        .as_ref()
        .is_some_and(|change| in_side(&change.before) != in_side(&change.after))
}
