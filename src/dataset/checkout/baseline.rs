//! Whether the baseline on disk still holds every entry that HEAD's does, in either layout.

use super::compare::FileVersions;
use super::{Checkout, HeadFile, Shortfall};
use crate::dataset::files::{
    self, Baseline, BaselineEntry, BaselineFile, BaselineLayout, Damage, EntryFile,
};
use crate::dataset::git::objects;
use crate::dataset::{DatasetReader, Result, layout};

impl Checkout<'_> {
    /// For `baseline.json`.
    pub(super) fn baseline_shortfall(
        &self,
        file: &HeadFile,
        versions: FileVersions,
    ) -> Result<Option<Shortfall>> {
        let Ok(committed) = BaselineFile::parse(versions.committed) else {
            return Ok(None);
        };
        let working = match BaselineFile::parse(versions.working) {
            Ok(working) => working,
            Err(damage) => return Ok(shortfall_of_damage(damage)),
        };
        // A standalone baseline is no record. Like a lock file, it may go back, or lose a server.
        // Entries that have files of their own are judged by those.
        if committed.baseline.standalone.is_some() || committed.layout == BaselineLayout::PerServer
        {
            return Ok(None);
        }
        let mut entries = committed.baseline.servers.iter();
        if working.layout == BaselineLayout::PerServer {
            let keeps_all = entries.all(|(key, old)| self.is_kept_on_disk(key, old));
            return Ok((!keeps_all).then_some(Shortfall::Behind));
        }
        if working.baseline == committed.baseline {
            return Ok(None);
        }
        let keeps_all = entries.all(|(key, old)| is_kept(key, old, &working.baseline));
        let is_behind = !keeps_all || self.is_earlier_version(file, versions)?;
        Ok(is_behind.then_some(Shortfall::Behind))
    }

    /// For the file of one entry.
    pub(super) fn entry_shortfall(
        &self,
        file: &HeadFile,
        versions: FileVersions,
    ) -> Result<Option<Shortfall>> {
        let Ok(EntryFile { server, entry: old }) = files::parse(versions.committed) else {
            return Ok(None);
        };
        let new = match files::parse::<EntryFile>(versions.working) {
            Ok(working) => working.entry,
            Err(damage) => return Ok(shortfall_of_damage(damage)),
        };
        let is_behind = if new == old || new.observed > old.observed {
            false
        } else if new.observed == old.observed {
            self.is_earlier_version(file, versions)?
        } else {
            !self.is_kept_on_disk(&server, &old)
        };
        Ok(is_behind.then_some(Shortfall::Behind))
    }

    /// Whether a missing file is that of an entry which a rename or a migration has moved.
    pub(super) fn is_entry_kept_elsewhere(&self, file: &HeadFile) -> Result<bool> {
        if !file
            .record
            .as_deref()
            .is_some_and(layout::is_baseline_entry)
        {
            return Ok(false);
        }
        let committed = files::parse::<EntryFile>(&self.repository.read_blob(file.blob)?);
        Ok(committed.is_ok_and(|old| self.is_kept_on_disk(&old.server, &old.entry)))
    }

    fn is_kept_on_disk(&self, key: &str, old: &BaselineEntry) -> bool {
        let read = || self.dataset.baseline().ok().flatten();
        let working = self.working_baseline.get_or_init(read);
        working.as_ref().is_some_and(|it| is_kept(key, old, it))
    }

    /// Dates cannot order two approvals of one day, but history can.
    fn is_earlier_version(&self, file: &HeadFile, versions: FileVersions) -> Result<bool> {
        let with_plain_line_ends = String::from_utf8_lossy(versions.working).replace("\r\n", "\n");
        let blob = objects::id_of(&self.repository.repo, with_plain_line_ends.as_bytes())?;
        Ok(self.repository.past_blobs(&file.path)?.contains(&blob))
    }
}

fn shortfall_of_damage(damage: Damage) -> Option<Shortfall> {
    match damage {
        // Whatever reads it next says to upgrade.
        Damage::Newer(_) => None,
        damage => Some(Shortfall::Damaged(damage)),
    }
}

/// Whether a committed server is still there, as it was approved then or later.
fn is_kept(key: &str, old: &BaselineEntry, working: &Baseline) -> bool {
    let is_as_new = |new: &BaselineEntry| new.observed >= old.observed;
    // After two renames, `was` does not give the committed name.
    let may_be_renamed = |new: &&BaselineEntry| new.was.is_some() && new.adopted == old.adopted;
    working.servers.get(key).is_some_and(is_as_new)
        || working
            .servers
            .values()
            .filter(may_be_renamed)
            .any(is_as_new)
}
