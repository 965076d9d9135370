//! Every entry that any revision of the baseline has held.
//!
//! A revision is megabytes long, and differs from its neighbour in one server. So a revision in
//! driftlog's own layout is cut into servers as text, and only those that differ are parsed.
//! In the per-server layout, each version of each server's file is a revision.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use gix::Repository;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::baseline_revisions::BaselineRevision;
use super::{CommittedDataset, HistoryError, Result, SkippedFile, skip_if_damaged};
use crate::dataset::files::{self, BaselineIndex, Damage};
use crate::dataset::git::objects;
use crate::dataset::outline::ItemOutline;
use crate::json::FormatVersion;
use crate::surface::Digest;
use crate::toolprint::HashedBaseline;

const START_OF_FILE: &[u8] = b"{\n  \"format\": 1,\n  \"servers\": {";
const END_OF_FILE: &[u8] = b"\n  }\n}\n";
const END_OF_SERVER: &[u8] = b"\n    }";
const MAX_THREADS: usize = 4;
const DELTA_CACHE_BYTES: usize = 32 << 20;

/// One server's entry in one revision of the baseline.
#[derive(Debug, Clone)]
pub struct Approval {
    pub key: String,
    pub observed: NaiveDate,
    pub adopted: NaiveDate,
    pub tools: usize,
    /// The digest of every item, sorted.
    pub items: Vec<Digest>,
}

/// Both lists are newest first.
#[derive(Default)]
pub struct Approvals {
    pub entries: Vec<Approval>,
    pub hashed_baselines: Vec<HashedBaseline>,
    pub skipped: Vec<SkippedFile>,
    /// How many files did no more than name the per-server layout.
    indexes: usize,
}

/// A baseline without its definitions.
#[derive(Deserialize)]
struct BaselineOutline {
    #[serde(rename = "format")]
    _format: FormatVersion,
    servers: BTreeMap<String, EntryOutline>,
}

#[derive(Deserialize)]
struct EntryOutline {
    /// Only an entry that has a file of its own holds these two.
    server: Option<String>,
    #[serde(rename = "format")]
    _format: Option<FormatVersion>,
    observed: NaiveDate,
    adopted: NaiveDate,
    instructions: Option<Value>,
    tools: HashMap<String, ItemOutline>,
    #[serde(default)]
    prompts: HashMap<String, ItemOutline>,
    #[serde(default)]
    resource_templates: HashMap<String, ItemOutline>,
}

impl CommittedDataset {
    pub(super) fn approvals(&self) -> Result<Approvals> {
        let revisions = self.baseline_revisions()?;
        let mut all = Approvals::default();
        for part in self.read_in_parallel(&revisions) {
            let part = part?;
            all.entries.extend(part.entries);
            all.hashed_baselines.extend(part.hashed_baselines);
            all.skipped.extend(part.skipped);
            all.indexes += part.indexes;
        }
        if all.skipped.len() + all.indexes == revisions.len() {
            return Err(HistoryError::NoBaseline(self.baseline_path.clone()));
        }
        Ok(all)
    }

    fn read_in_parallel(&self, revisions: &[BaselineRevision]) -> Vec<Result<Approvals>> {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let per_thread = revisions.len().div_ceil(processors.min(MAX_THREADS)).max(1);
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for part in revisions.chunks(per_thread) {
                let repo = self.repo.clone();
                threads.push(scope.spawn(move || read_revisions(repo, part)));
            }
            let mut results = Vec::new();
            for thread in threads {
                results.push(
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                );
            }
            results
        })
    }
}

fn read_revisions(mut repo: Repository, revisions: &[BaselineRevision]) -> Result<Approvals> {
    // Git stores each revision as a delta against its neighbour, which was read just before it.
    repo.objects
        .set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
    let mut approvals = Approvals::default();
    let mut neighbour: Option<gix::Object> = None;
    for revision in revisions {
        let current = objects::read(&repo, revision.blob)?;
        let known_text = neighbour
            .as_ref()
            .map_or(&[][..], |neighbour| &neighbour.data);
        if let Some(servers) = changed_servers(&current.data, known_text) {
            approvals.add_servers(servers);
            neighbour = Some(current);
            continue;
        }
        let parsed = if revision.is_entry {
            approvals.add_entry_file(&current.data)
        } else {
            approvals.add_whole_file(&current.data)
        };
        let parsed = parsed.map_err(|damage| HistoryError::Damaged {
            file: revision.path.clone(),
            commit: revision.commit.to_string(),
            damage,
        });
        skip_if_damaged(parsed, &mut approvals.skipped)?;
    }
    Ok(approvals)
}

impl Approvals {
    fn add_servers(&mut self, servers: BTreeMap<String, EntryOutline>) {
        for (key, entry) in servers {
            let mut items = Vec::new();
            for part in [&entry.tools, &entry.prompts, &entry.resource_templates] {
                items.extend(part.values().map(|item| item.digest));
            }
            items.extend(entry.instructions.as_ref().map(Digest::of_json));
            items.sort();
            self.entries.push(Approval {
                key,
                observed: entry.observed,
                adopted: entry.adopted,
                tools: entry.tools.len(),
                items,
            });
        }
    }

    fn add_entry_file(&mut self, bytes: &[u8]) -> std::result::Result<(), Damage> {
        let mut entry: EntryOutline = files::parse(bytes)?;
        let Some(server) = entry.server.take() else {
            return Err(Damage::Content("it names no server".into()));
        };
        self.add_servers(BTreeMap::from([(server, entry)]));
        Ok(())
    }

    fn add_whole_file(&mut self, bytes: &[u8]) -> std::result::Result<(), Damage> {
        if BaselineIndex::parse(bytes).is_some() {
            self.indexes += 1;
            return Ok(());
        }
        match files::parse::<BaselineOutline>(bytes) {
            Ok(outline) => self.add_servers(outline.servers),
            Err(damage) => self
                .hashed_baselines
                .push(files::parse(bytes).map_err(|_| damage)?),
        }
        Ok(())
    }
}

/// The servers whose text is not in `known_text`. `None` unless the revision has the usual layout.
fn changed_servers(text: &[u8], known_text: &[u8]) -> Option<BTreeMap<String, EntryOutline>> {
    let mut known_by_name = HashMap::new();
    for server in split_servers(known_text).unwrap_or_default() {
        known_by_name.insert(line_with_name(server), server);
    }
    let mut changed = BTreeMap::new();
    for server in split_servers(text)? {
        if known_by_name.get(line_with_name(server)) != Some(&server) {
            let as_object = [b"{", server, b"}"].concat();
            changed.extend(serde_json::from_slice::<BTreeMap<_, _>>(&as_object).ok()?);
        }
    }
    Some(changed)
}

/// The text of each member of `servers`, from the line break before its name to its closing brace.
fn split_servers(text: &[u8]) -> Option<Vec<&[u8]>> {
    let mut rest = text
        .strip_prefix(START_OF_FILE)?
        .strip_suffix(END_OF_FILE)?;
    let end_finder = memmem::Finder::new(END_OF_SERVER);
    let mut servers = Vec::new();
    loop {
        let (server, after) = rest.split_at(end_finder.find(rest)? + END_OF_SERVER.len());
        servers.push(server);
        if after.is_empty() {
            return Some(servers);
        }
        rest = after.strip_prefix(b",")?;
    }
}

fn line_with_name(server: &[u8]) -> &[u8] {
    let length = memchr::memchr(b'\n', &server[1..]).unwrap_or(0);
    &server[..length]
}
