//! A registry on one day, as JSON Lines: a header, then one server a line, sorted by name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{RegistryError, Result, failed_to, list, text};
use crate::json::FormatVersion;
use crate::text::escape_invisible;
use crate::watchlist::edit::replace_file;

/// A host with this many entries is one publisher's catalogue, and can dominate a sample.
pub const CROWDED: usize = 50;
const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub format: FormatVersion,
    pub registry: String,
    pub started: DateTime<Utc>,
    /// When the run that finished it began.
    pub finished: DateTime<Utc>,
    pub pages: usize,
    pub entries: usize,
    /// Further rows with the name of another.
    pub repeated: usize,
    /// Rows with no name, which nothing can refer to.
    pub nameless: usize,
    pub deprecated: usize,
    pub crowded_hosts: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub version: String,
    pub status: String,
    pub deprecated: bool,
    pub is_latest: bool,
    pub published_at: String,
    pub updated_at: String,
    pub description: String,
    pub repository: String,
    /// Of its hosted endpoints.
    pub hosts: BTreeSet<String>,
    pub crowded_host: bool,
    /// These two are as the registry gave them.
    pub packages: Vec<Value>,
    pub remotes: Vec<Value>,
}

impl Row {
    /// One element of a page's `servers`.
    pub fn read(listed: &Value) -> Option<Self> {
        let (server, official) = (&listed["server"], &listed["_meta"][OFFICIAL]);
        // A registry other than the official one need not say.
        let status = official["status"].as_str().unwrap_or("active");
        let remotes = list(&server["remotes"]);
        Some(Self {
            name: server["name"]
                .as_str()
                .filter(|name| !name.is_empty())?
                .to_owned(),
            version: text(&server["version"]).to_owned(),
            status: status.to_owned(),
            deprecated: status == "deprecated",
            is_latest: official["isLatest"] != false,
            published_at: text(&official["publishedAt"]).to_owned(),
            updated_at: text(&official["updatedAt"]).to_owned(),
            description: text(&server["description"]).to_owned(),
            repository: text(&server["repository"]["url"]).to_owned(),
            hosts: remotes.iter().filter_map(host).collect(),
            crowded_host: false,
            packages: list(&server["packages"]).to_vec(),
            remotes: remotes.to_vec(),
        })
    }
}

fn host(remote: &Value) -> Option<String> {
    Some(
        Url::parse(text(&remote["url"]))
            .ok()?
            .host_str()?
            .trim_end_matches('.')
            .to_owned(),
    )
}

pub struct Snapshot {
    pub header: Header,
    pub rows: Vec<Row>,
}

impl Snapshot {
    /// Keeps one row a name, marks the crowded hosts, and fills in the header's counts.
    pub fn new(mut header: Header, listed: Vec<Row>) -> Self {
        let total = listed.len();
        let mut by_name = BTreeMap::<String, Row>::new();
        for row in listed {
            if by_name
                .get(&row.name)
                .is_none_or(|earlier| row.is_latest || !earlier.is_latest)
            {
                by_name.insert(row.name.clone(), row);
            }
        }
        let mut rows: Vec<Row> = by_name.into_values().collect();
        let mut hosts = BTreeMap::<String, usize>::new();
        for host in rows.iter().flat_map(|row| &row.hosts) {
            *hosts.entry(host.clone()).or_default() += 1;
        }
        hosts.retain(|_, entries| *entries >= CROWDED);
        for row in &mut rows {
            row.crowded_host = row.hosts.iter().any(|host| hosts.contains_key(host));
        }
        (header.entries, header.repeated) = (rows.len(), total - rows.len());
        (header.deprecated, header.crowded_hosts) =
            (rows.iter().filter(|row| row.deprecated).count(), hosts);
        Self { header, rows }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text: String = std::iter::once(line(&self.header))
            .chain(self.rows.iter().map(line))
            .collect();
        replace_file(path, &text).map_err(failed_to("write", path))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(failed_to("read the snapshot", path))?;
        let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let header: Header = parse_line(path, lines.next().unwrap_or(("", 1)))?;
        let mut rows = lines
            .map(|line| parse_line(path, line))
            .collect::<Result<Vec<Row>>>()?;
        let last = rows.len() + 1;
        rows.sort_by(|a, b| a.name.cmp(&b.name));
        rows.dedup_by(|a, b| a.name == b.name);
        if rows.len() != header.entries || rows.len() + 1 != last {
            let problem = format!(
                "its header counts {} servers, and {} distinct ones follow",
                header.entries,
                rows.len()
            );
            return Err(RegistryError::Damaged {
                path: path.to_owned(),
                line: last,
                problem,
            });
        }
        Ok(Self { header, rows })
    }
}

pub(super) fn line(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("stored types have string keys");
    format!("{}\n", escape_invisible(&json))
}

pub(super) fn parse_line<T: DeserializeOwned>(
    path: &Path,
    (text, line): (&str, usize),
) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let problem = error.to_string().replace(" at line 1 column", " at column");
        RegistryError::Damaged {
            path: path.to_owned(),
            line,
            problem,
        }
    })
}
