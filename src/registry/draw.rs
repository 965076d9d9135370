//! A frame, and a seeded draw from it without replacement.
//!
//! Published samples rest on [`Frame::new`], [`Frame::digest`] and [`rank`]: none of the three may ever change.
//! A different method needs a different name in [`Method`].

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::entry::{self, Drawn};
use super::snapshot::{Row, Snapshot};
use super::{RegistryError, Result, text};
use crate::json::FormatVersion;
use crate::surface::Digest;
use crate::watchlist::Entry;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    #[serde(alias = "http")]
    StreamableHttp,
    Sse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Active,
    Deprecated,
    Deleted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filters {
    /// Of packages, as the registry spells them.
    pub ecosystems: BTreeSet<String>,
    /// `stdio` takes packages, and the others hosted endpoints.
    pub transports: BTreeSet<Transport>,
    pub statuses: BTreeSet<Standing>,
    pub without_crowded_hosts: bool,
}

/// One way of running a server, as the registry gave it.
#[derive(Clone, Copy)]
pub(super) enum Offer<'a> {
    Package(&'a Value),
    Remote(&'a Value),
}

fn is_among<T: serde::de::DeserializeOwned + Ord>(set: &BTreeSet<T>, name: &Value) -> bool {
    T::deserialize(name).is_ok_and(|one| set.contains(&one))
}

impl Filters {
    /// A server is in a frame once, by its first package that fits, or else its first endpoint that does.
    fn offer<'a>(&self, row: &'a Row) -> Option<Offer<'a>> {
        if !is_among(&self.statuses, &json!(row.status))
            || (self.without_crowded_hosts && row.crowded_host)
        {
            return None;
        }
        let package = row.packages.iter().find(|package| {
            self.transports.contains(&Transport::Stdio)
                && package["transport"]["type"] == "stdio"
                && self.ecosystems.contains(text(&package["registryType"]))
        });
        let remote = || {
            let fits = |remote: &&Value| {
                remote["type"] != "stdio" && is_among(&self.transports, &remote["type"])
            };
            row.remotes.iter().find(fits)
        };
        package
            .map(Offer::Package)
            .or_else(|| remote().map(Offer::Remote))
    }
}

/// Sorted by the UTF-8 bytes of the servers' names.
struct Frame<'a>(Vec<(&'a Row, Offer<'a>)>);

impl<'a> Frame<'a> {
    fn new(snapshot: &'a Snapshot, filters: &Filters) -> Self {
        Self(
            snapshot
                .rows
                .iter()
                .filter_map(|row| Some((row, filters.offer(row)?)))
                .collect(),
        )
    }

    /// Covers all that an entry is written from, so that a redraw starts the same things.
    fn digest(&self) -> Digest {
        let unit = |(row, Offer::Package(offer) | Offer::Remote(offer)): &(&Row, Offer)| {
            format!(
                "{}\n",
                Digest::of_json(&json!([row.name, row.version, offer])).hex()
            )
        };
        Digest::of_bytes(self.0.iter().map(unit).collect::<String>())
    }
}

/// The draw is the servers of the lowest ranks, so a larger one holds every smaller one of its seed.
fn rank(seed: &str, name: &str) -> Digest {
    Digest::of_bytes(format!("{seed}\n{name}"))
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Method {
    #[serde(rename = "sha256-rank-1")]
    Sha256Rank,
}

/// All that decides a draw, given a snapshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Design {
    pub method: Method,
    pub seed: String,
    pub size: usize,
    pub filters: Filters,
    /// Entries name the version that the registry declares, and so can show no release.
    pub pinned: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: FormatVersion,
    #[serde(flatten)]
    pub design: Design,
    pub registry: String,
    pub census_started: DateTime<Utc>,
    pub frame_size: usize,
    pub frame_hash: Digest,
    /// In the order drawn.
    pub drawn: Vec<Drawn>,
}

impl Design {
    pub fn draw(self, snapshot: &Snapshot) -> Result<(Manifest, Vec<Entry>)> {
        let mut frame = Frame::new(snapshot, &self.filters);
        let (frame_size, frame_hash) = (frame.0.len(), frame.digest());
        if frame_size < self.size {
            return Err(RegistryError::SmallFrame {
                frame: frame_size,
                size: self.size,
            });
        }
        frame
            .0
            .sort_by_cached_key(|(row, _)| rank(&self.seed, &row.name));
        let mut keys = BTreeSet::new();
        let write =
            |(row, offer): &(&Row, Offer)| entry::write(row, *offer, self.pinned, &mut keys);
        let (drawn, entries) = frame.0[..self.size].iter().map(write).unzip();
        let (registry, census_started) =
            (snapshot.header.registry.clone(), snapshot.header.started);
        let manifest = Manifest {
            format: FormatVersion,
            design: self,
            registry,
            census_started,
            frame_size,
            frame_hash,
            drawn,
        };
        Ok((manifest, entries))
    }
}

impl Manifest {
    pub fn redraw(&self, snapshot: &Snapshot) -> Result<(Manifest, Vec<Entry>)> {
        let frame = Frame::new(snapshot, &self.design.filters);
        if frame.digest() != self.frame_hash {
            let describe = |size: usize, hash: Digest| {
                format!("{size} servers with hash {}", &hash.hex()[..12])
            };
            return Err(RegistryError::MovedFrame {
                was: describe(self.frame_size, self.frame_hash),
                is: describe(frame.0.len(), frame.digest()),
                taken: self.census_started.date_naive().to_string(),
            });
        }
        let (again, entries) = self.design.clone().draw(snapshot)?;
        match again
            .drawn
            .iter()
            .map(|one| &one.name)
            .eq(self.drawn.iter().map(|one| &one.name))
        {
            true => Ok((again, entries)),
            false => Err(RegistryError::EditedManifest),
        }
    }
}
