//! Writes entries as JSON in the usual client form, which `forms` reads back.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::Serialize;

use super::entry::{Entry, Target};
use crate::json::pretty;

/// An entry as a config file has it.
#[derive(Serialize)]
pub struct EntryJson<'a> {
    /// Only for an unusable target. An endpoint writes its own `type`, and a program needs none.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(flatten)]
    target: &'a Target,
    #[serde(skip_serializing_if = "Not::not")]
    disabled: bool,
    #[serde(skip_serializing_if = "WatchSettingsJson::is_empty")]
    watch: WatchSettingsJson<'a>,
}

/// An entry's `watch` object. `was` is left out, since a copy of an entry has no history to continue.
#[derive(Default, PartialEq, Serialize)]
struct WatchSettingsJson<'a> {
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    mounts: &'a [String],
    #[serde(skip_serializing_if = "Not::not")]
    network: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tier: Option<&'a str>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<f64>,
}

impl WatchSettingsJson<'_> {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Entry {
    /// The entry as it would be added to a watchlist: enabled, whether or not it is here.
    pub fn written(&self) -> EntryJson<'_> {
        let is_unusable = matches!(self.target, Target::Unusable { .. });
        EntryJson {
            kind: is_unusable.then_some("not-testable"),
            target: &self.target,
            disabled: false,
            watch: WatchSettingsJson {
                mounts: &self.mounts,
                network: self.network,
                source: self.from_registry.then_some("registry"),
                tier: self.tier.as_deref(),
                timeout: self.timeout.map(|timeout| timeout.as_secs_f64()),
            },
        }
    }
}

#[derive(Serialize)]
struct WatchlistJson<'a> {
    #[serde(rename = "mcpServers")]
    servers: BTreeMap<&'a str, EntryJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    watch: Option<ListSettings<'a>>,
}

/// The `watch` object at the top of a watchlist.
#[derive(Serialize)]
pub struct ListSettings<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contact: Option<&'a str>,
    pub fail_on: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify_on: Option<&'a str>,
}

/// The text of a whole watchlist file. Disabled entries stay disabled.
pub fn watchlist_json(entries: &[Entry], settings: Option<ListSettings>) -> String {
    let mut servers = BTreeMap::new();
    for entry in entries {
        let json = EntryJson {
            disabled: entry.disabled,
            ..entry.written()
        };
        servers.insert(entry.name.as_str(), json);
    }
    pretty(&WatchlistJson {
        servers,
        watch: settings,
    })
}
