//! Takes in capture files. They come from jobs that ran other people's code, so nothing in them is believed
//! that can be checked: digests are recomputed on reading, and the rest is checked here.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;

use super::{Capture, ProbeResult, Status};
use crate::json::{FormatVersion, wire};
use crate::surface::mask::PROBES_TO_UNMASK;
use crate::surface::{Digest, Kind, Surface};
use crate::text::label;
use crate::watchlist::Watchlist;

const MAX_FILE_BYTES: u64 = 256 << 20;
/// For all of one server's fields but its definitions and dependencies.
const MAX_NOTE_BYTES: usize = 64 << 10;
const MAX_AGE: TimeDelta = TimeDelta::hours(12);
const MAX_CLOCK_SKEW: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is not a capture: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it is larger than {} MB; use more shards", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("it is stale: it was probed at {0}. Probe again")]
    Stale(DateTime<Utc>),
    #[error("it is dated {0}, which is in the future. Check the clocks")]
    Early(DateTime<Utc>),
    #[error("it is foreign: {0}")]
    Foreign(&'static str),
    #[error("it repeats server {}, which another capture has", label(.0))]
    Repeated(String),
    #[error("its result for server {} is not one that a probe gives", label(.0))]
    Impossible(String),
}

pub fn read(path: &Path) -> Result<Capture, Refusal> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(Refusal::TooLarge);
    }
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}

/// Joins the captures of one run into one.
pub struct Intake<'a> {
    watchlist: &'a Watchlist,
    now: DateTime<Utc>,
    accepted: Vec<Capture>,
}

impl<'a> Intake<'a> {
    pub fn new(watchlist: &'a Watchlist, now: DateTime<Utc>) -> Self {
        Self {
            watchlist,
            now,
            accepted: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.accepted.is_empty()
    }

    pub fn accept(&mut self, capture: Capture) -> Result<(), Refusal> {
        if capture.at - self.now > MAX_CLOCK_SKEW {
            return Err(Refusal::Early(capture.at));
        }
        if capture.at.date_naive() != self.now.date_naive() && self.now - capture.at > MAX_AGE {
            return Err(Refusal::Stale(capture.at));
        }
        if capture
            .shard
            .is_some_and(|shard| !capture.servers.keys().all(|name| shard.holds(name)))
        {
            return Err(Refusal::Foreign("it speaks for servers outside its shard"));
        }
        // An entry that was edited or removed meanwhile is only unobserved; a whole other list is not ours.
        let is_ours = |(name, probed): (&String, &ProbeResult)| self.is_current(name, probed);
        let is_shard_of_ours = capture.shard.is_some() && capture.after.is_some();
        if !capture.servers.is_empty() && !capture.servers.iter().any(is_ours) && !is_shard_of_ours
        {
            return Err(Refusal::Foreign(
                "none of its servers is on this watchlist with the same entry",
            ));
        }
        for (name, probed) in &capture.servers {
            if self
                .accepted
                .iter()
                .any(|other| other.servers.contains_key(name))
            {
                return Err(Refusal::Repeated(name.clone()));
            }
            if !is_possible(probed) {
                return Err(Refusal::Impossible(name.clone()));
            }
        }
        self.accepted.push(capture);
        Ok(())
    }

    fn is_current(&self, name: &str, probed: &ProbeResult) -> bool {
        self.watchlist
            .get(name)
            .is_some_and(|entry| entry.digest() == probed.capture.entry)
    }

    /// One capture of the whole watchlist, dated by the earliest, so that a run across midnight is one date.
    pub fn finish(mut self) -> Capture {
        let accepted = std::mem::take(&mut self.accepted);
        let earliest = accepted.iter().min_by_key(|capture| capture.at);
        let (at, after) = earliest.map_or((self.now, None), |capture| {
            (capture.at, capture.after.clone())
        });
        let partial = !accepted.is_empty() && accepted.iter().all(|capture| capture.partial);
        let mut seen: BTreeMap<String, ProbeResult> = accepted
            .into_iter()
            .flat_map(|capture| capture.servers)
            .collect();
        let mut servers = BTreeMap::new();
        for entry in &self.watchlist.entries {
            let probed = match seen.remove(&entry.name) {
                Some(probed) if self.is_current(&entry.name, &probed) => probed,
                Some(_) => ProbeResult::unseen(
                    entry,
                    Status::NotProbed,
                    "its entry was edited after it was probed",
                ),
                None if partial => continue,
                None => ProbeResult::unseen(entry, Status::NotProbed, "no capture holds it"),
            };
            servers.insert(entry.name.clone(), probed);
        }
        Capture {
            format: FormatVersion,
            at,
            after,
            shard: None,
            partial,
            servers,
        }
    }
}

impl Capture {
    /// Names the run by what it saw, so that recording it twice can be told from a second run.
    pub fn run_id(&self) -> String {
        let results: Vec<_> = (self.servers.iter())
            .map(|(name, probed)| {
                let surfaces: Vec<Digest> = probed
                    .samples
                    .surfaces
                    .iter()
                    .map(Surface::digest)
                    .collect();
                (name, probed.fetch_status, &probed.capture, surfaces)
            })
            .collect();
        Digest::of_json(&serde_json::json!([self.at, self.after, results])).hex()[..16].to_owned()
    }
}

fn is_possible(probed: &ProbeResult) -> bool {
    let answered = probed.fetch_status == Status::Ok;
    let surfaces = &probed.samples.surfaces;
    let notes = (
        &probed.fetch_detail,
        &probed.attempts,
        &probed.warnings,
        &probed.challenge,
        &probed.capture,
    );
    let is_whole = |surface: &Surface| {
        surface.covers(Kind::Tool)
            && surface
                .parts()
                .flat_map(|(_, items)| items)
                .all(|item| depth(&item.definition()) <= wire::MAX_DEPTH)
    };
    answered != surfaces.is_empty()
        && answered == probed.capture.session.is_some()
        && surfaces.len() <= PROBES_TO_UNMASK
        && surfaces.iter().chain(&probed.control).all(is_whole)
        && probed.capture.dependencies == probed.dependencies.as_ref().map(|set| set.digest())
        && probed
            .capture
            .session
            .as_ref()
            .is_none_or(|session| session.client_capabilities.is_empty())
        && serde_json::to_vec(&notes).is_ok_and(|bytes| bytes.len() <= MAX_NOTE_BYTES)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
