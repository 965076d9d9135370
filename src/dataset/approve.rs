//! Moves what the last check saw into the baseline. Nothing is probed, so nothing unseen can slip in.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::files::{Baseline, BaselineEntry, Observation};
use super::{Dataset, DatasetError};
use crate::assess::ToolOwners;
use crate::drift::{Change, compare};
use crate::surface::{Item, Kind, Surface};
use crate::text::label;
use crate::toolprint::key_of;

#[derive(Debug, thiserror::Error)]
pub enum ApproveError {
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error("no check is recorded, so there is nothing to approve. Run `driftlog check` first")]
    NoCheck,
    #[error("the last check did not list a server {:?}. It listed: {}", label(.0), .1.join(", "))]
    UnknownServer(String, Vec<String>),
    #[error("{} did not answer the last check, so there is nothing of it to approve", label(.0))]
    Silent(String),
    #[error("no tool {:?} was seen or approved. Write --tool SERVER/TOOL", label(.0))]
    UnknownTool(String),
    #[error("{} has no text in the baseline yet, so it can be approved only as a whole", label(.0))]
    NotAdopted(String),
}

#[derive(Default)]
pub struct Request {
    pub servers: Vec<String>,
    /// Each is `SERVER`, `SERVER/TOOL` or a bare tool's name.
    pub tools: Vec<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

/// A server's latest observation.
struct Latest {
    date: NaiveDate,
    seen: Observation,
    surface: Option<Surface>,
}

/// By server: all of it, or only these items.
type Selection = BTreeMap<String, Option<BTreeSet<String>>>;

impl Dataset {
    pub fn approved(&self, before: &Baseline, request: &Request) -> Result<Baseline, ApproveError> {
        let latest = self.latest()?;
        let mut baseline = before.clone();
        baseline.is_unconverted = false;
        for (name, items) in select(request, &latest, before)? {
            let Latest {
                date,
                seen,
                surface: Some(surface),
            } = &latest[&name]
            else {
                continue;
            };
            let key = before.key_for(&name, seen.was.as_deref());
            let old = key.and_then(|key| baseline.servers.remove(key));
            let surface = match (&old, &items) {
                (Some(old), _) => merged(&old.surface, surface, items.as_ref()),
                (None, None) => surface.clone(),
                (None, Some(_)) => return Err(ApproveError::NotAdopted(name)),
            };
            let renamed_from = key.filter(|key| *key != name).map(str::to_owned);
            let was = renamed_from.or_else(|| old.as_ref()?.was.clone());
            let entry = match old {
                Some(old) if old.surface == surface => BaselineEntry { was, ..old },
                old => BaselineEntry {
                    surface,
                    observed: *date,
                    adopted: old.map_or(*date, |old| old.adopted),
                    version: seen.version.clone(),
                    was,
                    approved_by: request.by.clone(),
                    note: request.note.clone(),
                },
            };
            baseline.toolprint.retain(|identity, _| {
                key_of(identity) != name && Some(key_of(identity)) != seen.was.as_deref()
            });
            baseline.servers.insert(name, entry);
        }
        Ok(baseline)
    }

    /// Every server on the list at the last full check, or probed since, with its latest answer on the last
    /// date that it was tried.
    fn latest(&self) -> Result<BTreeMap<String, Latest>, ApproveError> {
        let (mut latest, mut last_full_check) = (BTreeMap::<String, Latest>::new(), None);
        for found in self.runs_back()? {
            let (date, run) = found?;
            if last_full_check.is_some_and(|full| date < full) {
                break;
            }
            for (name, seen) in run.servers {
                let is_renamed = latest
                    .values()
                    .any(|newer| newer.seen.was.as_ref() == Some(&name));
                let is_news = match latest.get(&name) {
                    Some(newer) => {
                        newer.date == date && newer.surface.is_none() && seen.surface.is_some()
                    }
                    None => last_full_check.is_none() && !is_renamed,
                };
                if is_news {
                    let surface = seen
                        .known_surface()
                        .map(|digest| self.surface(&name, digest))
                        .transpose()?;
                    latest.insert(
                        name,
                        Latest {
                            date,
                            seen,
                            surface,
                        },
                    );
                }
            }
            last_full_check = last_full_check.or((!run.partial).then_some(date));
        }
        if latest.is_empty() {
            Err(ApproveError::NoCheck)
        } else {
            Ok(latest)
        }
    }
}

fn select(
    request: &Request,
    latest: &BTreeMap<String, Latest>,
    baseline: &Baseline,
) -> Result<Selection, ApproveError> {
    let answered = |written: &str| match latest
        .get_key_value(written)
        .or_else(|| latest.get_key_value(key_of(written)))
    {
        Some((
            name,
            Latest {
                surface: Some(_), ..
            },
        )) => Ok(name.clone()),
        Some((name, _)) => Err(ApproveError::Silent(name.clone())),
        None => Err(ApproveError::UnknownServer(
            written.to_owned(),
            latest.keys().map(|name| label(name)).collect(),
        )),
    };
    let named = request
        .servers
        .iter()
        .map(|server| answered(server))
        .collect::<Result<Vec<_>, _>>()?;
    let scope = if named.is_empty() {
        latest.keys().cloned().collect()
    } else {
        named
    };
    if request.tools.is_empty() {
        return Ok(scope.into_iter().map(|name| (name, None)).collect());
    }
    let has_item = |server: &str, item: &str| {
        let Latest { seen, surface, .. } = &latest[server];
        let approved = baseline
            .key_for(server, seen.was.as_deref())
            .map(|key| &baseline.servers[key].surface);
        surface.iter().chain(approved).any(|surface| {
            Kind::ALL
                .iter()
                .any(|kind| !surface.named(*kind, item).is_empty())
        })
    };
    let mut selection = Selection::new();
    for written in &request.tools {
        // Both a server's name and a tool's may hold a slash, so every place to split is tried.
        let splits = written
            .match_indices('/')
            .filter_map(|(at, _)| Some((answered(&written[..at]).ok()?, &written[at + 1..])));
        let bare = scope
            .iter()
            .map(|server| (server.clone(), written.as_str()));
        let found: Vec<(String, &str)> = splits
            .chain(bare)
            .filter(|(server, item)| has_item(server, item))
            .collect();
        match answered(written) {
            Ok(server) if request.servers.is_empty() || found.is_empty() => {
                drop(selection.insert(server, None))
            }
            Err(silent @ ApproveError::Silent(_)) => return Err(silent),
            _ if found.is_empty() => return Err(ApproveError::UnknownTool(written.clone())),
            _ => {
                for (server, item) in found {
                    selection
                        .entry(server)
                        .or_insert(Some(BTreeSet::new()))
                        .as_mut()
                        .map(|items| items.insert(item.to_owned()));
                }
            }
        }
    }
    Ok(selection)
}

/// The approved surface with the chosen changes applied. An unchanged item keeps its text to the byte.
fn merged(approved: &Surface, seen: &Surface, only: Option<&BTreeSet<String>>) -> Surface {
    let is_chosen = |change: &Change| {
        only.is_none_or(|names| {
            [&change.name]
                .into_iter()
                .chain(&change.was)
                .any(|n| names.contains(n))
        })
    };
    let changes: Vec<Change> = compare(approved, seen, "", &ToolOwners::default())
        .into_iter()
        .filter(is_chosen)
        .collect();
    let mut merged = if only.is_none() {
        approved.completed_from(seen)
    } else {
        approved.clone()
    };
    for (kind, items) in approved.parts() {
        let mut gone = BTreeMap::new();
        let of_kind = || changes.iter().filter(|change| change.kind == kind);
        of_kind()
            .flat_map(|change| &change.before)
            .for_each(|item| *gone.entry(item.identity()).or_insert(0) += 1);
        let stays = |item: &&Item| {
            gone.get_mut(&item.identity())
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_none()
        };
        merged.set(
            kind,
            items
                .iter()
                .filter(stays)
                .chain(of_kind().flat_map(|change| &change.after))
                .cloned()
                .collect(),
        );
    }
    merged
}
