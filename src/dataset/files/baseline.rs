//! `baseline.json`: the approved surface of every server ever watched.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::de::Error;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::standalone::{ApprovedAnswer, Standalone};
use super::{Damage, parse};
use crate::json::FormatVersion;
use crate::surface::{Digest, Surface, SurfaceWithFields};
use crate::toolprint::{HashedBaseline, InheritedBaseline};

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Baseline {
    format: FormatVersion,
    /// Present where the baseline is kept without recorded days.
    pub standalone: Option<Standalone>,
    pub servers: BTreeMap<String, BaselineEntry>,
    #[serde(flatten)]
    pub inherited: InheritedBaseline,
    /// By key: the latest name of each server that has been renamed since. It is not in the file,
    /// and only `Dataset::current_baseline` fills it in.
    #[serde(skip)]
    pub unapproved_renames: BTreeMap<String, String>,
}

/// Two baselines are equal if their files are.
impl PartialEq for Baseline {
    fn eq(&self, other: &Self) -> bool {
        self.format == other.format
            && self.standalone == other.standalone
            && self.servers == other.servers
            && self.inherited == other.inherited
    }
}

impl Baseline {
    pub fn inheriting(inherited: InheritedBaseline) -> Self {
        Self {
            inherited,
            ..Self::default()
        }
    }

    /// Reads a single file in driftlog's format, or in one that it can take over.
    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        parse(bytes).or_else(|damage| match parse::<HashedBaseline>(bytes) {
            Ok(hashed) => Ok(Self::inheriting(hashed.into())),
            Err(_) => Err(damage),
        })
    }

    /// The entry of the server whose latest recorded name is this, with its key.
    pub fn entry_of(&self, name: &str) -> Option<(&str, &BaselineEntry)> {
        let mut renames = self.unapproved_renames.iter();
        let key = match renames.find(|(_, latest)| *latest == name) {
            Some((key, _)) => key,
            None if self.unapproved_renames.contains_key(name) => return None,
            None => name,
        };
        let (key, entry) = self.servers.get_key_value(key)?;
        Some((key, entry))
    }

    /// The digest of the watchlist entry with which this server is accepted without an answer.
    pub fn entry_accepted_unanswered(&self, server: &str) -> Option<Digest> {
        self.standalone.as_ref()?.unanswered.get(server).copied()
    }

    /// Every server that it holds, as text or as hashes, under its latest recorded name.
    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        let with_text = self
            .servers
            .keys()
            .map(|key| self.unapproved_renames.get(key).unwrap_or(key).as_str());
        with_text.chain(self.inherited.server_names())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct BaselineEntry {
    pub surface: Surface,
    /// The date of the observation that it came from.
    pub observed: NaiveDate,
    /// The date of the observation that first brought the server into the baseline.
    pub adopted: NaiveDate,
    pub version: Option<String>,
    pub was: Option<String>,
    pub approved_by: Option<String>,
    pub note: Option<String>,
    /// Only a standalone baseline has this.
    pub answer: Option<ApprovedAnswer>,
}

impl BaselineEntry {
    /// The version that was last approved as a whole, as far as the baseline shows it.
    pub fn whole_version(&self) -> Option<&str> {
        match &self.answer {
            Some(answer) => answer.capture.version(),
            None => self.version.as_deref(),
        }
    }
}

/// The digest comes first, so that every hunk of `git log -p` follows one that names its server.
impl Serialize for BaselineEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("digest", &self.surface.digest())?;
        map.serialize_entry("observed", &self.observed)?;
        let optional = [
            ("version", &self.version),
            ("approved_by", &self.approved_by),
            ("note", &self.note),
            ("was", &self.was),
        ];
        for (key, text) in optional {
            if let Some(text) = text {
                map.serialize_entry(key, text)?;
            }
        }
        map.serialize_entry("adopted", &self.adopted)?;
        if let Some(answer) = &self.answer {
            map.serialize_entry("answer", answer)?;
        }
        self.surface.write_parts(&mut map)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for BaselineEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(SurfaceWithFields::deserialize(deserializer)?)
    }
}

impl BaselineEntry {
    pub(super) fn from_stored<E: Error>(stored: SurfaceWithFields) -> Result<Self, E> {
        let SurfaceWithFields { surface, fields } = stored;
        let text = |key: &str| fields.get(key)?.as_str().map(str::to_owned);
        let date = |key: &'static str| {
            text(key)
                .ok_or(E::missing_field(key))?
                .parse()
                .map_err(E::custom)
        };
        let answer = fields.get("answer").map(ApprovedAnswer::deserialize);
        Ok(Self {
            surface,
            observed: date("observed")?,
            adopted: date("adopted")?,
            version: text("version"),
            was: text("was"),
            approved_by: text("approved_by"),
            note: text("note"),
            answer: answer.transpose().map_err(E::custom)?,
        })
    }
}
