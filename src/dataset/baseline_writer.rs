//! Writes the baseline in the layout that it has, and moves it to the other one.

use super::files::{Baseline, BaselineIndex, BaselineLayout, BaselineText, EntryFile};
use super::journal::{Batch, Lock};
use super::{DatasetError, DatasetReader, Result, layout};

#[derive(Debug, thiserror::Error)]
pub enum MigrationError {
    #[error(
        "the per-server layout needs the baseline to be baseline.json in the dataset's folder. \
         Move it there with `git mv`, and leave out --baseline"
    )]
    Elsewhere,
    #[error("a standalone baseline is always one file, like a lock file")]
    Standalone,
    #[error("the baseline is still in another tool's format. Run `check` and `approve` first")]
    Unconverted,
    #[error("{0} is in the way of the baseline's entries. Move it, and run this again")]
    Occupied(String),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

impl Lock<'_> {
    /// `before` is what the files hold now. Returns the size of `baseline.json`.
    pub(super) fn write_baseline(&self, before: &Baseline, after: &Baseline) -> Result<usize> {
        if self.dataset.baseline_layout() == BaselineLayout::SingleFile {
            let text = BaselineText::of(after).render(&after.inherited);
            self.write_baseline_file(&text)?;
            return Ok(text.len());
        }
        let mut batch = changed_entries(before, after);
        let index = BaselineIndex::text(&after.inherited);
        let size = index.len();
        if before.inherited != after.inherited {
            batch.add(layout::BASELINE.into(), index);
        }
        self.write(batch)?;
        Ok(size)
    }

    /// `baseline` is what the files hold now, if there is one yet. No entry changes.
    pub fn migrate(
        &self,
        baseline: Option<&Baseline>,
        wanted: BaselineLayout,
    ) -> std::result::Result<(), MigrationError> {
        let empty = Baseline::default();
        let baseline = baseline.unwrap_or(&empty);
        let batch = match wanted {
            BaselineLayout::PerServer => self.to_per_server(baseline)?,
            BaselineLayout::SingleFile => {
                let mut batch = changed_entries(baseline, &empty);
                let text = BaselineText::of(baseline).render(&baseline.inherited);
                batch.add(layout::BASELINE.into(), text);
                batch
            }
        };
        Ok(self.write(batch)?)
    }

    fn to_per_server<'b>(
        &self,
        baseline: &'b Baseline,
    ) -> std::result::Result<Batch<'b>, MigrationError> {
        if baseline.inherited.is_unconverted() {
            return Err(MigrationError::Unconverted);
        }
        if baseline.standalone.is_some() {
            return Err(MigrationError::Standalone);
        }
        if !self.dataset.has_usual_baseline_path() {
            return Err(MigrationError::Elsewhere);
        }
        if let Some(path) = self.dataset.baseline_entry_paths()?.into_iter().next() {
            return Err(MigrationError::Occupied(path));
        }
        let mut batch = changed_entries(&Baseline::default(), baseline);
        let index = BaselineIndex::text(&baseline.inherited);
        batch.add(layout::BASELINE.into(), index);
        Ok(batch)
    }
}

/// What turns the files of one baseline's entries into those of another.
fn changed_entries<'b>(before: &Baseline, after: &'b Baseline) -> Batch<'b> {
    let mut batch = Batch::default();
    for (server, entry) in &after.servers {
        if before.servers.get(server) != Some(entry) {
            let render = || EntryFile::text(server, entry).into();
            batch.add_rendered(layout::baseline_entry(server), render);
        }
    }
    for server in before.servers.keys() {
        if !after.servers.contains_key(server) {
            batch.remove(layout::baseline_entry(server));
        }
    }
    batch
}
