//! Commits the difference between HEAD's baseline and the one on disk, one server at a time.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::BString;

use super::git::Blob;
use super::{Committer, Result, message};
use crate::dataset::files::{
    self, Baseline, BaselineFile, BaselineIndex, BaselineLayout, BaselineText, EntryFile,
};
use crate::dataset::git::UnseenEntries;
use crate::dataset::observe::ObservedRun;
use crate::dataset::update::EntryUpdate;
use crate::dataset::{DatasetReader, layout};

/// The baseline on disk, and how its files differ from HEAD's.
struct PendingBaseline<'b> {
    baseline: &'b Baseline,
    layout: BaselineLayout,
    /// The path of `baseline.json`. All paths here are as git names them.
    main_path: BString,
    changed: BTreeMap<BString, Blob>,
    deleted: BTreeSet<BString>,
}

/// HEAD's `baseline.json`, and the blob of each of its entries that is a file.
struct HeadBaseline {
    file: BaselineFile,
    entries: BTreeMap<BString, ObjectId>,
}

impl Committer<'_> {
    pub(super) fn commit_baseline(
        &mut self,
        baseline: &Baseline,
        unrecorded: Option<&ObservedRun>,
    ) -> Result<()> {
        let main_path = self.git.path_of(&self.lock.dataset.baseline_path)?;
        let mut paths = self.entry_paths()?;
        paths.push(main_path.clone());
        let stored = self.git.store_changed(&paths)?;
        let layout = self.lock.dataset.baseline_layout();
        // A single file is read from HEAD only if it has changed.
        if stored.is_empty() && layout == BaselineLayout::SingleFile {
            return Ok(());
        }

        let head = self.head_baseline(&main_path)?;
        let mut deleted = BTreeSet::new();
        deleted.extend(head.iter().flat_map(|head| head.entries.keys().cloned()));
        for path in &paths {
            deleted.remove(path);
        }
        let blobs: Vec<Blob> = stored.iter().map(|file| file.blob.clone()).collect();
        self.git.stage(&blobs, &Vec::from_iter(deleted.clone()))?;

        let differing = stored.into_iter().filter(|file| file.differs_from_head);
        let pending = PendingBaseline {
            baseline,
            layout,
            main_path,
            changed: differing
                .map(|it| (it.blob.path.clone(), it.blob))
                .collect(),
            deleted,
        };
        if pending.changed.is_empty() && pending.deleted.is_empty() {
            return Ok(());
        }
        self.commit_difference(head, pending, unrecorded)
    }

    /// `None` where HEAD has no baseline that can be read.
    fn head_baseline(&self, main_path: &BString) -> Result<Option<HeadBaseline>> {
        let repository = &self.git.repository;
        let bytes = self.git.read_at_head(main_path.as_ref())?;
        let Some(file) = bytes.and_then(|bytes| BaselineFile::parse(&bytes).ok()) else {
            return Ok(None);
        };
        let mut entries = BTreeMap::new();
        if file.layout == BaselineLayout::PerServer
            && let Some(commit) = repository.head()?
        {
            let mut unseen = UnseenEntries::default();
            for entry in unseen.in_commit(&repository.repo, commit, &repository.prefix)? {
                entries.insert(self.in_repository(&entry.path), entry.blob);
            }
        }
        Ok(Some(HeadBaseline { file, entries }))
    }

    /// Only the entries whose files differ are read. The others are taken from the one on disk.
    fn complete(&self, head: HeadBaseline, pending: &PendingBaseline) -> Result<Baseline> {
        let mut committed = head.file.baseline;
        let is_unchanged =
            |path: &BString| !pending.changed.contains_key(path) && !pending.deleted.contains(path);
        for (server, entry) in &pending.baseline.servers {
            let path = self.entry_path(server);
            if head.entries.contains_key(&path) && is_unchanged(&path) {
                committed.servers.insert(server.clone(), entry.clone());
            }
        }
        for (_, blob) in head.entries.iter().filter(|(path, _)| !is_unchanged(path)) {
            let bytes = self.git.repository.read_blob(*blob)?;
            if let Ok(EntryFile { server, entry }) = files::parse(&bytes) {
                committed.servers.insert(server, entry);
            }
        }
        Ok(committed)
    }

    fn commit_difference(
        &mut self,
        head: Option<HeadBaseline>,
        mut pending: PendingBaseline,
        unrecorded: Option<&ObservedRun>,
    ) -> Result<()> {
        let is_first = head
            .as_ref()
            .is_none_or(HeadBaseline::awaits_first_approval);
        let committed_layout = head.as_ref().map(|head| head.file.layout);
        let before = match head {
            Some(head) => self.complete(head, &pending)?,
            None => Baseline::default(),
        };
        let after = pending.baseline;
        let is_migration = committed_layout.unwrap_or_default() != pending.layout;
        if is_migration && before == *after {
            return self.commit_rest(&pending, &message::for_migration(pending.layout));
        }
        if is_migration && !is_first {
            self.commit_migration(&before, &mut pending)?;
        }

        let updates = self.lock.dataset.updates(&before, after, unrecorded)?;
        let author = self.git.author_name();
        let final_message = match updates.split_last() {
            None => message::FOR_EDITED_BASELINE.to_owned(),
            Some((last, _)) if is_first => {
                message::for_first_baseline(&before, &updates, last.after, &author)
            }
            Some((last, earlier)) => {
                self.commit_one_by_one(&before, earlier, &pending)?;
                message::for_update(last, &author)
            }
        };
        self.commit_rest(&pending, &final_message)
    }

    /// After this, HEAD has the files that are on disk.
    fn commit_rest(&mut self, pending: &PendingBaseline, message: &str) -> Result<()> {
        let blobs: Vec<Blob> = pending.changed.values().cloned().collect();
        self.commit(&blobs, &Vec::from_iter(pending.deleted.clone()), message)
    }

    /// Commits HEAD's entries in the new layout, so that no approval is hidden in a migration.
    fn commit_migration(&mut self, before: &Baseline, pending: &mut PendingBaseline) -> Result<()> {
        let main_text = match pending.layout {
            BaselineLayout::SingleFile => BaselineText::of(before).render(&before.inherited),
            BaselineLayout::PerServer => BaselineIndex::text(&before.inherited),
        };
        let mut blobs = vec![self.store(&pending.main_path, &main_text)?];
        let deleted = Vec::from_iter(std::mem::take(&mut pending.deleted));
        if pending.layout == BaselineLayout::PerServer {
            for (server, entry) in &before.servers {
                let path = self.entry_path(server);
                let on_disk = pending.changed.get(&path);
                let is_same = pending.baseline.servers.get(server) == Some(entry);
                blobs.push(match on_disk {
                    Some(blob) if is_same => blob.clone(),
                    _ => self.store(&path, &EntryFile::text(server, entry))?,
                });
                if on_disk.is_none() {
                    pending.deleted.insert(path);
                }
            }
        }
        self.commit(&blobs, &deleted, &message::for_migration(pending.layout))
    }

    /// Commits the baselines that lie between `before` and the one on disk, each with one more update.
    fn commit_one_by_one(
        &mut self,
        before: &Baseline,
        updates: &[EntryUpdate],
        pending: &PendingBaseline,
    ) -> Result<()> {
        let author = self.git.author_name();
        let mut single_file = match pending.layout {
            BaselineLayout::SingleFile => Some(BaselineText::of(before)),
            BaselineLayout::PerServer => None,
        };
        let mut inherited = pending
            .baseline
            .inherited
            .with_servers_of(&before.inherited);
        for update in updates {
            let old_key = update.before.map(|(key, _)| key);
            let given_up_key = old_key.filter(|key| *key != update.server);
            let was_inherited = inherited.server(update.server).is_some();
            inherited.remove_server(update.server);

            let mut blobs = Vec::new();
            let mut deleted = Vec::new();
            if let Some(text) = &mut single_file {
                if let Some(key) = given_up_key {
                    text.remove(key);
                }
                text.set(update.server, update.after);
                blobs.push(self.store(&pending.main_path, &text.render(&inherited))?);
            } else {
                deleted.extend(given_up_key.map(|key| self.entry_path(key)));
                let path = self.entry_path(update.server);
                blobs.extend(pending.changed.get(&path).cloned());
                if was_inherited {
                    blobs.push(self.store(&pending.main_path, &BaselineIndex::text(&inherited))?);
                }
            }
            self.commit(&blobs, &deleted, &message::for_update(update, &author))?;
        }
        Ok(())
    }

    fn entry_path(&self, server: &str) -> BString {
        self.in_repository(&layout::baseline_entry(server))
    }

    fn store(&self, path: &BString, text: &str) -> Result<Blob> {
        Ok(self.git.store(path.as_ref(), text.as_bytes())?)
    }
}

impl HeadBaseline {
    fn awaits_first_approval(&self) -> bool {
        match self.file.layout {
            BaselineLayout::SingleFile => self.file.baseline.inherited.is_unconverted(),
            BaselineLayout::PerServer => self.entries.is_empty(),
        }
    }
}
