//! Checks capture files, and joins those of one run.
//!
//! They come from jobs that ran other people's code, so nothing in them that can be checked is
//! taken on trust. Digests are recomputed on reading, and the rest is checked here.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};

use super::{Capture, Dependencies, ProbeResult, Status};
use crate::json::{FormatVersion, wire};
use crate::startup::Startup;
use crate::surface::mask::PROBES_TO_BE_SURE;
use crate::surface::{Kind, Surface};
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

    pub fn accept(&mut self, mut capture: Capture) -> Result<(), Refusal> {
        self.check_time(capture.at)?;
        self.check_origin(&capture)?;
        for (name, result) in &capture.servers {
            if self
                .accepted
                .iter()
                .any(|other| other.servers.contains_key(name))
            {
                return Err(Refusal::Repeated(name.clone()));
            }
            if !could_come_from_a_probe(result) {
                return Err(Refusal::Impossible(name.clone()));
            }
        }
        for result in capture.servers.values_mut() {
            if let Err(failure) = result.require_storable() {
                result.discard_answers(failure);
            }
        }
        self.accepted.push(capture);
        Ok(())
    }

    fn check_time(&self, at: DateTime<Utc>) -> Result<(), Refusal> {
        if at - self.now > MAX_CLOCK_SKEW {
            return Err(Refusal::Early(at));
        }
        let is_of_another_date = at.date_naive() != self.now.date_naive();
        if is_of_another_date && self.now - at > MAX_AGE {
            return Err(Refusal::Stale(at));
        }
        Ok(())
    }

    fn check_origin(&self, capture: &Capture) -> Result<(), Refusal> {
        if let Some(shard) = capture.shard
            && !capture.servers.keys().all(|name| shard.holds(name))
        {
            return Err(Refusal::Foreign("it speaks for servers outside its shard"));
        }
        // A few entries may have been edited since the probe. If none matches, it is another list,
        // unless it is a small shard that is known to come from this dataset.
        let has_current_entry = capture
            .servers
            .iter()
            .any(|(name, result)| self.is_current(name, result));
        let is_shard_of_this_dataset = capture.shard.is_some() && capture.after.is_some();
        if has_current_entry || is_shard_of_this_dataset || capture.servers.is_empty() {
            return Ok(());
        }
        Err(Refusal::Foreign(
            "none of its servers is on this watchlist with the same entry",
        ))
    }

    /// Whether the server was probed with the entry that it has on the watchlist.
    fn is_current(&self, name: &str, result: &ProbeResult) -> bool {
        let entry = self.watchlist.get(name);
        entry.is_some_and(|entry| entry.digest() == result.capture.entry)
    }

    /// One capture of the whole watchlist. It is dated by its earliest part, so that a run across
    /// midnight belongs to one date.
    pub fn finish(mut self) -> Capture {
        let parts = std::mem::take(&mut self.accepted);
        let earliest = parts.iter().min_by_key(|part| part.at);
        let mut joined = Capture {
            format: FormatVersion,
            at: earliest.map_or(self.now, |part| part.at),
            after: earliest.and_then(|part| part.after.clone()),
            shard: None,
            partial: !parts.is_empty() && parts.iter().all(|part| part.partial),
            servers: BTreeMap::new(),
        };

        let mut results: BTreeMap<_, _> = parts.into_iter().flat_map(|part| part.servers).collect();
        for entry in &self.watchlist.entries {
            let not_probed = |why| ProbeResult::unseen(entry, Status::NotProbed, why);
            let result = match results.remove(&entry.name) {
                Some(result) if self.is_current(&entry.name, &result) => result,
                Some(_) => not_probed("its entry was edited after it was probed"),
                None if joined.partial => continue,
                None => not_probed("no capture holds it"),
            };
            joined.servers.insert(entry.name.clone(), result);
        }
        joined
    }
}

fn could_come_from_a_probe(result: &ProbeResult) -> bool {
    let surfaces = &result.samples.surfaces;
    let block = &result.capture;
    let has_answered = result.fetch_status == Status::Ok;
    let status_fits =
        has_answered != surfaces.is_empty() && has_answered == block.session.is_some();
    let surfaces_fit =
        surfaces.len() <= PROBES_TO_BE_SURE && result.answers().all(could_have_been_listed);
    let dependencies_fit =
        block.dependencies == result.dependencies.as_ref().map(Dependencies::digest);
    let client_fits = block
        .session
        .as_ref()
        .is_none_or(|session| session.client_capabilities.is_empty());
    let startup_fits = result.startup.iter().all(Startup::is_within_bounds);
    status_fits
        && surfaces_fit
        && dependencies_fit
        && client_fits
        && startup_fits
        && has_short_notes(result)
}

fn could_have_been_listed(surface: &Surface) -> bool {
    let mut items = surface.all_items();
    surface.covers(Kind::Tool) && items.all(|item| item.depth() <= wire::MAX_DEPTH)
}

fn has_short_notes(result: &ProbeResult) -> bool {
    let notes = (
        &result.fetch_detail,
        &result.attempts,
        &result.warnings,
        &result.challenge,
        &result.capture,
    );
    serde_json::to_vec(&notes).is_ok_and(|bytes| bytes.len() <= MAX_NOTE_BYTES)
}
