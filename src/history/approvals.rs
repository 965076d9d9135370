//! Every entry that any revision of the baseline has held.
//!
//! A revision is megabytes, and differs from its neighbour in one server. So a revision in driftlog's own
//! layout is cut into servers, and only those that differ from the neighbour's are parsed.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;
use gix::{ObjectId, Repository};
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::toolprint::OldBaseline;
use super::{CommittedDataset, HistoryError, Result, SkippedFile, entries, object, tree_of};
use crate::dataset::files::{self, Damage};
use crate::dataset::layout;
use crate::json::FormatVersion;
use crate::surface::Digest;

const HEAD: &[u8] = b"{\n  \"format\": 1,\n  \"servers\": {";
const TAIL: &[u8] = b"\n  }\n}\n";
const END_OF_SERVER: &[u8] = b"\n    }";
const MAX_THREADS: usize = 4;
const DELTA_CACHE_BYTES: usize = 32 << 20;

#[derive(Debug, Clone)]
pub struct Approval {
    pub key: String,
    pub observed: NaiveDate,
    pub adopted: NaiveDate,
    pub tools: usize,
    /// The digest of every item, sorted.
    pub items: Vec<Digest>,
}

#[derive(Default)]
pub(super) struct Approvals {
    pub entries: Vec<Approval>,
    /// Newest first.
    pub toolprint: Vec<OldBaseline>,
    pub skipped: Vec<SkippedFile>,
    pub readable: usize,
}

struct Revision {
    commit: ObjectId,
    path: String,
    blob: ObjectId,
}

#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "format")]
    _format: FormatVersion,
    servers: BTreeMap<String, EntryOutline>,
}

#[derive(Deserialize)]
struct EntryOutline {
    observed: NaiveDate,
    adopted: NaiveDate,
    instructions: Option<Value>,
    tools: HashMap<String, ItemOutline>,
    #[serde(default)]
    prompts: HashMap<String, ItemOutline>,
    #[serde(default)]
    resource_templates: HashMap<String, ItemOutline>,
}

#[derive(Deserialize)]
struct ItemOutline {
    digest: Digest,
}

fn approvals(servers: BTreeMap<String, EntryOutline>) -> impl Iterator<Item = Approval> {
    servers.into_iter().map(|(key, entry)| {
        let lists = [&entry.tools, &entry.prompts, &entry.resource_templates];
        let mut items: Vec<Digest> = lists
            .iter()
            .flat_map(|list| list.values())
            .map(|item| item.digest)
            .collect();
        items.extend(entry.instructions.as_ref().map(Digest::of_json));
        items.sort();
        Approval {
            key,
            observed: entry.observed,
            adopted: entry.adopted,
            tools: entry.tools.len(),
            items,
        }
    })
}

impl CommittedDataset {
    pub(super) fn approvals(&self) -> Result<Approvals> {
        let revisions = self.baseline_revisions()?;
        let threads = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MAX_THREADS);
        let parts: Vec<Result<Approvals>> = std::thread::scope(|scope| {
            let readers: Vec<_> = (revisions.chunks(revisions.len().div_ceil(threads).max(1)))
                .map(|part| {
                    let repo = self.repo.clone();
                    scope.spawn(move || read_revisions(repo, part))
                })
                .collect();
            readers
                .into_iter()
                .map(|reader| {
                    reader
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        let mut all = Approvals::default();
        for part in parts {
            let part = part?;
            all.entries.extend(part.entries);
            all.toolprint.extend(part.toolprint);
            all.skipped.extend(part.skipped);
            all.readable += part.readable;
        }
        if all.readable == 0 {
            Err(HistoryError::NoBaseline(self.baseline.clone()))
        } else {
            Ok(all)
        }
    }

    /// Each distinct content of the baseline, on every side of every merge, and through renames.
    fn baseline_revisions(&self) -> Result<Vec<Revision>> {
        let (mut revisions, mut blobs, mut visited) = (Vec::new(), HashMap::new(), HashSet::new());
        // With each commit: the path in its child, and the child's tree where the child had the file.
        let mut open: Vec<(ObjectId, String, Option<ObjectId>)> =
            vec![(self.commit, self.baseline.clone(), None)];
        while let Some((id, mut path, child)) = open.pop() {
            if !visited.insert(id) {
                continue;
            }
            let tree = tree_of(&self.repo, id)?;
            let mut blob = find(&self.repo, tree, &path)?;
            if blob.is_none() && (child.is_some() || id == self.commit) {
                let found = match child {
                    Some(child) => self.search(tree, "", Some(child))?,
                    None => self.search(
                        find(&self.repo, tree, self.prefix.trim_end_matches('/'))?.unwrap_or(tree),
                        &self.prefix,
                        None,
                    )?,
                };
                (path, blob) = found.map_or((path, None), |(path, blob)| (path, Some(blob)));
            }
            if let Some(blob) = blob {
                let revision = Revision {
                    commit: id,
                    path: path.clone(),
                    blob,
                };
                // Walking backwards, the last commit seen with this content is the one that brought it.
                match *blobs.entry(blob).or_insert(revisions.len()) {
                    known if known < revisions.len() => revisions[known] = revision,
                    _ => revisions.push(revision),
                }
            }
            let commit = object(&self.repo, id)?.peel_to_commit()?;
            open.extend(
                commit
                    .parent_ids()
                    .map(|parent| (parent.detach(), path.clone(), blob.map(|_| tree))),
            );
        }
        Ok(revisions)
    }

    /// A baseline under another name: anywhere, if `child` has lost it, and else in this folder only.
    fn search(
        &self,
        tree: ObjectId,
        prefix: &str,
        child: Option<ObjectId>,
    ) -> Result<Option<(String, ObjectId)>> {
        for entry in entries(&self.repo, tree)? {
            let path = format!("{prefix}{}", entry.name);
            let in_child = child
                .map(|child| find(&self.repo, child, &path))
                .transpose()?
                .flatten();
            if entry.is_folder {
                if child.is_some()
                    && in_child != Some(entry.id)
                    && !layout::FOLDERS.contains(&&*entry.name)
                    && let Some(found) = self.search(entry.id, &format!("{path}/"), child)?
                {
                    return Ok(Some(found));
                }
            } else if in_child.is_none() && path.ends_with(".json") {
                let bytes = &object(&self.repo, entry.id)?.data;
                let is_ours = files::parse::<Outline>(bytes).is_ok();
                if is_ours || files::parse::<OldBaseline>(bytes).is_ok() {
                    return Ok(Some((path, entry.id)));
                }
            }
        }
        Ok(None)
    }
}

fn find(repo: &Repository, mut at: ObjectId, path: &str) -> Result<Option<ObjectId>> {
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let tree = object(repo, at)?.try_into_tree().ok();
        match tree.and_then(|tree| Some(tree.find_entry(name)?.object_id())) {
            Some(id) => at = id,
            None => return Ok(None),
        }
    }
    Ok(Some(at))
}

fn read_revisions(mut repo: Repository, revisions: &[Revision]) -> Result<Approvals> {
    // Each revision is stored as a delta against its neighbour, which was read just before it.
    repo.objects.set_pack_cache(|| {
        Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(
            DELTA_CACHE_BYTES,
        ))
    });
    let mut read = Approvals::default();
    let mut neighbour = None;
    for Revision { commit, path, blob } in revisions {
        let current = object(&repo, *blob)?;
        let known = neighbour
            .as_ref()
            .map_or(&[][..], |neighbour: &gix::Object| &neighbour.data);
        match changed_servers(&current.data, known) {
            Some(servers) => {
                read.entries.extend(approvals(servers));
                neighbour = Some(current);
            }
            None => match whole(&current.data, &mut read) {
                Ok(()) => {}
                Err(damage @ Damage::Newer(_)) => {
                    return Err(HistoryError::Damaged {
                        file: path.clone(),
                        commit: commit.to_string(),
                        damage,
                    });
                }
                Err(damage) => {
                    read.skipped.push(SkippedFile {
                        commit: commit.to_string(),
                        file: path.clone(),
                        problem: damage.to_string(),
                    });
                    continue;
                }
            },
        }
        read.readable += 1;
    }
    Ok(read)
}

fn whole(bytes: &[u8], read: &mut Approvals) -> std::result::Result<(), Damage> {
    match files::parse::<Outline>(bytes) {
        Ok(outline) => read.entries.extend(approvals(outline.servers)),
        Err(damage) => read
            .toolprint
            .push(files::parse(bytes).map_err(|_| damage)?),
    }
    Ok(())
}

/// The servers whose text is not in `known`. `None` unless the whole revision is sound and laid out as usual.
fn changed_servers(bytes: &[u8], known: &[u8]) -> Option<BTreeMap<String, EntryOutline>> {
    let mut known_servers = HashMap::new();
    for text in servers(known).into_iter().flatten() {
        known_servers.insert(first_line(text), text);
    }
    let mut changed = BTreeMap::new();
    for text in servers(bytes)?
        .into_iter()
        .filter(|text| known_servers.get(first_line(text)) != Some(text))
    {
        changed
            .extend(serde_json::from_slice::<BTreeMap<_, _>>(&[b"{", text, b"}"].concat()).ok()?);
    }
    Some(changed)
}

fn servers(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut rest = bytes.strip_prefix(HEAD)?.strip_suffix(TAIL)?;
    let (end, mut servers) = (memmem::Finder::new(END_OF_SERVER), Vec::new());
    loop {
        let (server, after) = rest.split_at(end.find(rest)? + END_OF_SERVER.len());
        servers.push(server);
        if after.is_empty() {
            return Some(servers);
        }
        rest = after.strip_prefix(b",")?;
    }
}

fn first_line(server: &[u8]) -> &[u8] {
    &server[..memchr::memchr(b'\n', &server[1..]).unwrap_or(0)]
}
