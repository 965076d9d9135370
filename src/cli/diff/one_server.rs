//! Prepares a comparison in which a side is one server's package, release, URL or command.

use chrono::{DateTime, NaiveDate, Utc};

use super::sides::{SideReader, WrittenSide};
use crate::cli::probing::unknown_server;
use crate::cli::{Error, Result};
use crate::scan::is_same_server;
use crate::upgrade::{SideSource, StoredSide};
use crate::watchlist::Entry;

/// What the server is called where nothing names it.
const UNNAMED: &str = "server";

pub struct OneServer {
    pub name: String,
    pub sources: [SideSource; 2],
    /// Its entry, where one side comes from the dataset. The other side takes its settings.
    pub watched: Option<Entry>,
}

impl OneServer {
    /// Each side comes with its text on the command line. `chosen` is the value of `--server`.
    pub fn new(
        reader: &SideReader,
        sides: [(&str, WrittenSide); 2],
        chosen: Option<&str>,
        now: DateTime<Utc>,
    ) -> Result<Self> {
        let [(_, first), (_, second)] = &sides;
        let name = match (chosen, first, second) {
            (Some(name), ..) => name.to_owned(),
            (None, WrittenSide::Servers(servers), other)
            | (None, other, WrittenSide::Servers(servers)) => {
                let names: Vec<&str> = servers.keys().map(String::as_str).collect();
                name_among(reader, &names, other)?
            }
            (None, WrittenSide::Release(name, _), _) | (None, _, WrittenSide::Release(name, _)) => {
                name.clone()
            }
            _ => own_name(second)
                .or(own_name(first))
                .unwrap_or(UNNAMED)
                .to_owned(),
        };

        let mut watched = None;
        for (_, side) in &sides {
            match side {
                WrittenSide::Release(name, _) => watched = reader.watchlist()?.get(name),
                WrittenSide::Servers(_) => watched = watched.or(reader.watchlist()?.get(&name)),
                WrittenSide::SavedList(_) | WrittenSide::Bare(_) => {}
            }
        }
        let [before, after] =
            sides.map(|(written, side)| source(reader, written, side, &name, now));
        Ok(Self {
            sources: [before?, after?],
            watched: watched.cloned(),
            name,
        })
    }
}

fn own_name(side: &WrittenSide) -> Option<&str> {
    match side {
        WrittenSide::Release(name, _) => Some(name),
        WrittenSide::Bare(live) => live.name(),
        WrittenSide::Servers(_) | WrittenSide::SavedList(_) => None,
    }
}

/// Which of several servers the other side is.
fn name_among(reader: &SideReader, names: &[&str], other: &WrittenSide) -> Result<String> {
    let mut candidates = Vec::new();
    match other {
        WrittenSide::Release(name, _) => return Ok(name.clone()),
        WrittenSide::Bare(live) => {
            for entry in &reader.watchlist()?.entries {
                let is_listed = names.contains(&entry.name.as_str());
                if is_listed && is_same_server(&entry.target, &live.entry.target) {
                    candidates.push(entry.name.as_str());
                }
            }
        }
        WrittenSide::Servers(_) | WrittenSide::SavedList(_) => {}
    }
    if candidates.is_empty() {
        candidates.extend(own_name(other).filter(|name| names.contains(name)));
    }
    match (&candidates[..], names) {
        ([only], _) | ([], [only]) => Ok((*only).to_owned()),
        _ => Err(Error::Usage(
            "say which server to compare, with --server NAME".into(),
        )),
    }
}

fn source(
    reader: &SideReader,
    written: &str,
    side: WrittenSide,
    name: &str,
    now: DateTime<Utc>,
) -> Result<SideSource> {
    let saved = match side {
        WrittenSide::Release(_, source) => return Ok(source),
        WrittenSide::Bare(live) => return Ok(SideSource::Live(live)),
        WrittenSide::SavedList(saved) => saved,
        WrittenSide::Servers(mut servers) => {
            let latest_name = reader.renames.latest_name(name, NaiveDate::MIN);
            let found = servers.remove(name).or_else(|| servers.remove(latest_name));
            found.ok_or_else(|| unknown_server(name, servers.keys().map(String::as_str)))?
        }
    };
    Ok(SideSource::Stored {
        written: written.to_owned(),
        side: StoredSide::of_saved(saved, now),
    })
}
