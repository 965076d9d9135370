//! The per-server layout of the baseline: `baseline.json` names the layout, and each server's entry
//! is a file of its own under `baseline/`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::baseline::{Baseline, BaselineEntry};
use super::{Damage, Versioned, without_byte_order_mark};
use crate::json::{FormatVersion, pretty};
use crate::surface::SurfaceWithFields;
use crate::toolprint::InheritedBaseline;

/// A release that knows only the single file then asks for an upgrade. It would otherwise take
/// every server for new.
const INDEX_FORMAT: u64 = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum BaselineLayout {
    #[default]
    SingleFile,
    PerServer,
}

/// `baseline.json` in the per-server layout.
#[derive(Serialize, Deserialize)]
pub struct BaselineIndex {
    format: u64,
    layout: BaselineLayout,
    #[serde(flatten)]
    inherited: InheritedBaseline,
}

impl BaselineIndex {
    pub fn text(inherited: &InheritedBaseline) -> String {
        pretty(&Self {
            format: INDEX_FORMAT,
            layout: BaselineLayout::PerServer,
            inherited: inherited.clone(),
        })
    }

    /// `None` for any other file.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        // This spares a single file, which may be large, from being parsed twice.
        memchr::memmem::find(bytes, b"\"per-server\"")?;
        let index: Self = serde_json::from_slice(without_byte_order_mark(bytes)).ok()?;
        let is_index = index.format == INDEX_FORMAT && index.layout == BaselineLayout::PerServer;
        is_index.then_some(index)
    }
}

/// What `baseline.json` holds by itself.
pub struct BaselineFile {
    pub layout: BaselineLayout,
    /// In the per-server layout, it has no entries yet.
    pub baseline: Baseline,
}

impl BaselineFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        Ok(match BaselineIndex::parse(bytes) {
            Some(index) => Self {
                layout: BaselineLayout::PerServer,
                baseline: Baseline::inheriting(index.inherited),
            },
            None => Self {
                layout: BaselineLayout::SingleFile,
                baseline: Baseline::parse(bytes)?,
            },
        })
    }
}

/// One server's file. Its path is only a shortened, escaped form of the name.
pub struct EntryFile {
    pub server: String,
    pub entry: BaselineEntry,
}

impl EntryFile {
    pub fn text(server: &str, entry: &BaselineEntry) -> String {
        #[derive(Serialize)]
        struct NamedEntry<'a> {
            server: &'a str,
            #[serde(flatten)]
            entry: &'a BaselineEntry,
        }

        pretty(&Versioned::from(NamedEntry { server, entry }))
    }
}

impl<'de> Deserialize<'de> for EntryFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = SurfaceWithFields::deserialize(deserializer)?;
        let field = |key| stored.fields.get(key).ok_or(D::Error::missing_field(key));
        FormatVersion::deserialize(field("format")?).map_err(D::Error::custom)?;
        let server = String::deserialize(field("server")?).map_err(D::Error::custom)?;
        Ok(Self {
            server,
            entry: BaselineEntry::from_stored(stored)?,
        })
    }
}
