//! A registry on one day, as JSON Lines: a header, then one server a line, sorted by name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::error::{RegistryError, failed_to};
use super::lenient::{list, text};
use super::lines::{parse_header, parse_records, to_line};
use crate::json::FormatVersion;
use crate::watchlist::edit::replace_file;

/// A host with this many entries is "crowded": it is one publisher's catalogue, and can dominate a sample.
pub const CROWDED_HOST_ENTRIES: usize = 50;
/// The key in `_meta` under which the official registry gives a server's status and dates.
const OFFICIAL_METADATA: &str = "io.modelcontextprotocol.registry/official";

pub struct Snapshot {
    pub header: SnapshotHeader,
    /// One for each name, sorted by name.
    pub servers: Vec<RegistryServer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SnapshotHeader {
    pub format: FormatVersion,
    pub registry: String,
    pub started: DateTime<Utc>,
    /// The start of the run that read the last page. It differs from `started` if the census was resumed.
    pub finished: DateTime<Utc>,
    pub pages: usize,
    /// How many servers follow the header.
    pub entries: usize,
    /// Rows left out because another has the same name.
    pub repeated: usize,
    /// Rows left out because they have no name.
    pub nameless: usize,
    pub deprecated: usize,
    /// Absent if the census did not ask for deleted servers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted: Option<usize>,
    /// Each crowded host, with its number of entries.
    pub crowded_hosts: BTreeMap<String, usize>,
}

/// One server, as the registry lists it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RegistryServer {
    pub name: String,
    pub version: String,
    pub status: String,
    pub deprecated: bool,
    pub is_latest: bool,
    pub published_at: String,
    pub updated_at: String,
    pub description: String,
    pub repository: String,
    /// The hosts of its endpoints.
    pub hosts: BTreeSet<String>,
    pub crowded_host: bool,
    /// Exactly as the registry gave them.
    pub packages: Vec<Value>,
    /// Its hosted endpoints, exactly as the registry gave them.
    pub remotes: Vec<Value>,
}

impl RegistryServer {
    fn is_deleted(&self) -> bool {
        self.status == "deleted"
    }

    /// Reads one element of a page's `servers`. Returns `None` if it has no name.
    pub fn from_listing(listing: &Value) -> Option<Self> {
        let server = &listing["server"];
        let name = text(&server["name"]);
        if name.is_empty() {
            return None;
        }
        // Other registries may give no such metadata. Their servers count as active and latest.
        let official = &listing["_meta"][OFFICIAL_METADATA];
        let status = official["status"].as_str().unwrap_or("active");
        let remotes = list(&server["remotes"]);
        Some(Self {
            name: name.to_owned(),
            version: text(&server["version"]).to_owned(),
            status: status.to_owned(),
            deprecated: status == "deprecated",
            is_latest: official["isLatest"].as_bool().unwrap_or(true),
            published_at: text(&official["publishedAt"]).to_owned(),
            updated_at: text(&official["updatedAt"]).to_owned(),
            description: text(&server["description"]).to_owned(),
            repository: text(&server["repository"]["url"]).to_owned(),
            hosts: remotes.iter().filter_map(host_of).collect(),
            crowded_host: false,
            packages: list(&server["packages"]).to_vec(),
            remotes: remotes.to_vec(),
        })
    }
}

fn host_of(remote: &Value) -> Option<String> {
    let url = Url::parse(text(&remote["url"])).ok()?;
    let host = url.host_str()?;
    Some(host.trim_end_matches('.').to_owned())
}

/// What a census read, once it has reached the end of the registry.
pub struct FinishedCensus {
    pub registry: String,
    pub started: DateTime<Utc>,
    pub finished: DateTime<Utc>,
    pub pages: usize,
    pub nameless: usize,
    pub asked_for_deleted: bool,
    /// In the registry's order. A name may come more than once.
    pub listed: Vec<RegistryServer>,
}

impl Snapshot {
    /// Keeps one server for each name, and marks those on crowded hosts.
    pub fn new(census: FinishedCensus) -> Self {
        let listed_count = census.listed.len();
        let mut servers = one_for_each_name(census.listed);
        let crowded_hosts = crowded_hosts(&servers);
        for server in &mut servers {
            server.crowded_host = server
                .hosts
                .iter()
                .any(|host| crowded_hosts.contains_key(host));
        }
        let deleted = servers.iter().filter(|server| server.is_deleted()).count();
        let header = SnapshotHeader {
            format: FormatVersion,
            registry: census.registry,
            started: census.started,
            finished: census.finished,
            pages: census.pages,
            entries: servers.len(),
            repeated: listed_count - servers.len(),
            nameless: census.nameless,
            deprecated: servers.iter().filter(|server| server.deprecated).count(),
            deleted: census.asked_for_deleted.then_some(deleted),
            crowded_hosts,
        };
        Self { header, servers }
    }

    pub fn write(&self, path: &Path) -> Result<(), RegistryError> {
        let mut content = to_line(&self.header);
        for server in &self.servers {
            content += &to_line(server);
        }
        replace_file(path, &content).map_err(failed_to("write", path))
    }

    /// The servers may be in any order, but none may be missing or repeated.
    pub fn read(path: &Path) -> Result<Self, RegistryError> {
        let content = fs::read_to_string(path).map_err(failed_to("read the snapshot", path))?;
        let content = content.trim_start_matches('\u{feff}');
        let header: SnapshotHeader = parse_header(path, content)?;
        let mut servers: Vec<RegistryServer> = parse_records(path, content)?;

        let record_count = servers.len();
        servers.sort_by(|a, b| a.name.cmp(&b.name));
        servers.dedup_by(|a, b| a.name == b.name);
        let has_repeats = servers.len() != record_count;
        if has_repeats || servers.len() != header.entries {
            return Err(RegistryError::Damaged {
                path: path.to_owned(),
                line: record_count + 1,
                problem: format!(
                    "its header counts {} servers, and {} distinct ones follow",
                    header.entries,
                    servers.len()
                ),
            });
        }
        Ok(Self { header, servers })
    }
}

/// Sorts by name. Of two rows with one name the later wins, unless only the earlier is marked latest.
fn one_for_each_name(listed: Vec<RegistryServer>) -> Vec<RegistryServer> {
    let mut by_name = BTreeMap::<String, RegistryServer>::new();
    for server in listed {
        let has_latest = by_name
            .get(&server.name)
            .is_some_and(|earlier| earlier.is_latest);
        if server.is_latest || !has_latest {
            by_name.insert(server.name.clone(), server);
        }
    }
    by_name.into_values().collect()
}

/// Deleted servers do not count, so that they cannot move a frame of the others.
fn crowded_hosts(servers: &[RegistryServer]) -> BTreeMap<String, usize> {
    let mut entries_by_host = BTreeMap::<String, usize>::new();
    let listed = servers.iter().filter(|server| !server.is_deleted());
    for host in listed.flat_map(|server| &server.hosts) {
        *entries_by_host.entry(host.clone()).or_default() += 1;
    }
    entries_by_host.retain(|_, entries| *entries >= CROWDED_HOST_ENTRIES);
    entries_by_host
}
