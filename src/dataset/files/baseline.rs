//! `baseline.json`: the approved surface of every server ever watched.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::de::Error;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Damage, parse};
use crate::drift::Exception;
use crate::json::{FormatVersion, pretty};
use crate::surface::{Surface, SurfaceWithFields};
use crate::toolprint::{HashedServer, key_of};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Baseline {
    pub format: FormatVersion,
    pub servers: BTreeMap<String, BaselineEntry>,
    /// toolprint's entries, by identity, for servers that have not answered since it was replaced.
    #[serde(default)]
    pub toolprint: BTreeMap<String, HashedServer>,
    /// Those that came with a toolprint baseline.
    #[serde(default)]
    pub exceptions: Vec<Exception>,
    /// The file is still toolprint's own.
    #[serde(skip)]
    pub is_unconverted: bool,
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
}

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
        for (key, text) in optional.into_iter().filter(|(_, text)| text.is_some()) {
            map.serialize_entry(key, text)?;
        }
        map.serialize_entry("adopted", &self.adopted)?;
        self.surface.write_parts(&mut map)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for BaselineEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SurfaceWithFields { surface, fields } = SurfaceWithFields::deserialize(deserializer)?;
        let text = |key: &str| fields.get(key)?.as_str().map(str::to_owned);
        let date = |key: &'static str| {
            text(key)
                .ok_or(D::Error::missing_field(key))?
                .parse()
                .map_err(D::Error::custom)
        };
        Ok(Self {
            surface,
            observed: date("observed")?,
            adopted: date("adopted")?,
            version: text("version"),
            was: text("was"),
            approved_by: text("approved_by"),
            note: text("note"),
        })
    }
}

#[derive(Deserialize)]
struct ToolprintBaseline {
    #[serde(rename = "baseline_version")]
    _version: u64,
    servers: BTreeMap<String, HashedServer>,
    #[serde(default)]
    exceptions: Vec<Exception>,
}

impl Baseline {
    /// Reads driftlog's format or toolprint's.
    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        parse(bytes).or_else(|damage| {
            let ToolprintBaseline {
                servers,
                exceptions,
                ..
            } = parse(bytes).map_err(|_| damage)?;
            Ok(Self {
                toolprint: servers,
                exceptions,
                is_unconverted: true,
                ..Self::default()
            })
        })
    }

    /// The key that holds a server's entry: its own or, until a rename is approved, its former one.
    pub fn key_for<'a>(&self, name: &'a str, was: Option<&'a str>) -> Option<&'a str> {
        // An entry under the new name that is not itself the renamed one belongs to an earlier server.
        let is_renamed = self
            .servers
            .get(name)
            .is_some_and(|entry| entry.was.as_deref() == was);
        was.filter(|_| !is_renamed)
            .into_iter()
            .chain([name])
            .find(|key| self.servers.contains_key(*key))
    }

    pub fn hashed(&self, name: &str, was: Option<&str>) -> Option<(&String, &HashedServer)> {
        let named = |key: &str| {
            self.toolprint
                .iter()
                .rfind(|(identity, _)| key_of(identity) == key)
        };
        named(name).or_else(|| named(was?))
    }

    pub fn holds(&self, name: &str, was: Option<&str>) -> bool {
        self.key_for(name, was).is_some() || self.hashed(name, was).is_some()
    }
}

/// A baseline's text, kept by server, so that a commit for each server does not write them all again.
pub struct BaselineText {
    servers: BTreeMap<String, String>,
}

impl BaselineText {
    pub fn of(baseline: &Baseline) -> Self {
        let mut text = Self {
            servers: BTreeMap::new(),
        };
        baseline
            .servers
            .iter()
            .for_each(|(name, entry)| text.set(name, entry));
        text
    }

    pub fn set(&mut self, name: &str, entry: &BaselineEntry) {
        let indented = pretty(entry).trim_end().replace('\n', "\n    ");
        self.servers.insert(
            name.to_owned(),
            format!("\n    {}: {indented}", pretty(&name).trim_end()),
        );
    }

    pub fn remove(&mut self, name: &str) {
        self.servers.remove(name);
    }

    /// With everything but the servers taken from `rest`.
    pub fn render(&self, rest: &Baseline) -> String {
        #[derive(Serialize)]
        struct Head<'a> {
            format: FormatVersion,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            exceptions: &'a [Exception],
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            toolprint: &'a BTreeMap<String, HashedServer>,
        }
        let head = pretty(&Head {
            format: rest.format,
            exceptions: &rest.exceptions,
            toolprint: &rest.toolprint,
        });
        let servers = self
            .servers
            .values()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(",");
        let close = if servers.is_empty() { "}" } else { "\n  }" };
        [
            head.strip_suffix("\n}\n").unwrap_or(&head),
            ",\n  \"servers\": {",
            &servers,
            close,
            "\n}\n",
        ]
        .concat()
    }
}
