//! `server-tiers.json`, in which toolprint-watch keeps each server's tier.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::watchlist::{Source, SourceLocation, Watchlist, WatchlistError};

pub const TIER_FILE: &str = "server-tiers.json";

#[derive(Deserialize)]
pub struct TierFile {
    tiers: BTreeMap<String, TierMembers>,
}

#[derive(Deserialize)]
struct TierMembers {
    servers: Vec<String>,
}

impl TierFile {
    pub fn by_server(self) -> BTreeMap<String, String> {
        let mut tier_by_server = BTreeMap::new();
        for (tier, members) in self.tiers {
            for server in members.servers {
                tier_by_server.insert(server, tier.clone());
            }
        }
        tier_by_server
    }
}

/// Reads the tier file beside each config, where there is one. An entry's own `watch.tier` wins.
pub fn apply_tier_files(
    watchlist: &mut Watchlist,
    configs: &[PathBuf],
) -> Result<(), WatchlistError> {
    for config in configs {
        let path = config.with_file_name(TIER_FILE);
        if !path.exists() {
            continue;
        }
        let tier_by_server = read(&path)?.by_server();
        for entry in &mut watchlist.entries {
            if entry.tier.is_none() {
                entry.tier = tier_by_server.get(&entry.name).cloned();
            }
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<TierFile, WatchlistError> {
    let source = Source::read(path)?;
    serde_json::from_str(source.text()).map_err(|error| {
        let location = SourceLocation {
            file: path.to_owned(),
            line: error.line(),
            column: error.column(),
        };
        location.invalid(format!(
            r#"{error}. Write it as {{"tiers": {{TIER: {{"servers": [NAME]}}}}}}"#
        ))
    })
}
