//! Declares a deliberate change to recorded runs, and drops days that a wrong clock recorded.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::NaiveDate;
use gix::ObjectId;

use super::files::{
    self, Baseline, BaselineEntry, CorrectedRun, Correction, Damage, EntryFile, Run,
};
use super::git::{GitRepository, GitResult, UnseenEntries, objects};
use super::journal::{Batch, Lock};
use super::runs::{DayPath, RunKey, StoredRuns, digest_of, stored_runs};
use super::{DatasetFile, DatasetReader, Result, failed_to, layout};
use crate::json::pretty;
use crate::surface::Digest;

pub struct CorrectionRequest {
    pub today: NaiveDate,
    pub reason: String,
    pub by: Option<String>,
    pub drop_after: Option<NaiveDate>,
}

impl Lock<'_> {
    /// Declares every dropped or altered run that `verify` would report. `None` if there is none.
    pub fn correct(&self, request: CorrectionRequest) -> Result<Option<Correction>> {
        let dataset = self.dataset;
        dataset.require_correctable_checkout()?;
        let mut file = dataset.corrections()?;
        let runs = match request.drop_after {
            // Dropping the last days breaks no link. Any other fault needs a reason of its own.
            Some(last_date) => self.drop_days_after(last_date)?,
            None => dataset.verify(None).undeclared,
        };
        if runs.is_empty() {
            return Ok(None);
        }

        let mut corrected = Vec::new();
        for run in &runs {
            corrected.push(CorrectedRun {
                date: run.date,
                run: run.id.clone(),
                digest: self.digest_as_corrected(run)?,
            });
        }
        let correction = Correction {
            declared: request.today,
            by: request.by,
            reason: request.reason,
            runs: corrected,
        };
        file.corrections.push(correction.clone());

        let mut batch = Batch::default();
        batch.add(layout::CORRECTIONS.into(), pretty(&file));
        batch.add(layout::COUNTS_TABLE.into(), self.table_after(&runs)?);
        // Reverting a day also deletes the surfaces that it stored, which later days may need.
        for path in dataset.verify(None).missing {
            if let Some(bytes) = dataset.recover(&path) {
                batch.add(path, bytes);
            }
        }
        self.write(batch)?;
        Ok(Some(correction))
    }

    /// A run that is gone from only some of its date's files is damage, which no reason makes right.
    fn digest_as_corrected(&self, run: &RunKey) -> Result<Option<Digest>> {
        let stored = self.runs_on(run.date)?;
        let Some(digest) = stored.digest(run) else {
            return Ok(None);
        };
        for file in DayPath::all_of(run.date) {
            if digest_of(stored.in_file(file), &run.id).is_none() {
                let why = "it lacks a run that the date's other files have".to_owned();
                let path = file.path();
                return Err(self
                    .dataset
                    .damaged(DatasetFile::Record(&path), Damage::Content(why)));
            }
        }
        Ok(Some(digest))
    }

    fn runs_on(&self, date: NaiveDate) -> Result<StoredRuns> {
        let mut runs = StoredRuns::default();
        for file in DayPath::all_of(date) {
            if let Some(bytes) = self.dataset.bytes(DatasetFile::Record(&file.path()))? {
                runs.by_file.insert(file, stored_runs(&bytes));
            }
        }
        Ok(runs)
    }

    /// The CSV, without the rows of dates whose runs are all gone.
    fn table_after(&self, corrected: &BTreeSet<RunKey>) -> Result<Vec<u8>> {
        let mut table = self.derived_counts_table()?;
        for run in corrected {
            if self.dataset.day::<Run>(run.date)?.runs.is_empty() {
                table.rows.retain(|row| row.date != run.date);
            }
        }
        Ok(table.render())
    }

    /// Returns the runs that were dropped.
    fn drop_days_after(&self, last_date: NaiveDate) -> Result<BTreeSet<RunKey>> {
        let dataset = self.dataset;
        dataset.require_complete_checkout()?;
        let mut dates = dataset.dates(layout::OBSERVATIONS)?;
        dates.retain(|date| *date > last_date);
        let mut dropped = BTreeSet::new();
        for &date in &dates {
            dropped.extend(self.runs_on(date)?.keys());
        }
        if dropped.is_empty() {
            return Ok(dropped);
        }

        self.undo_approvals_after(last_date)?;
        for file in dates.into_iter().flat_map(DayPath::all_of) {
            let path = dataset.folder.join(file.path());
            if path.exists() {
                std::fs::remove_file(&path).map_err(failed_to("remove", &path))?;
            }
        }
        Ok(dropped)
    }

    /// Each entry from a later date goes back to its last committed state before that. An entry
    /// that has none is removed, and the next approval adopts the server.
    fn undo_approvals_after(&self, last_date: NaiveDate) -> Result<()> {
        let Some(baseline) = self.dataset.baseline()? else {
            return Ok(());
        };
        let mut undone = Vec::new();
        for (key, entry) in &baseline.servers {
            if entry.observed > last_date {
                undone.push(key.clone());
            }
        }
        if undone.is_empty() {
            return Ok(());
        }
        let mut corrected = baseline.clone();
        corrected.servers.retain(|key, _| !undone.contains(key));
        let earlier = self.entries_until(last_date, &baseline, &undone)?;
        corrected.servers.extend(earlier);
        self.write_baseline(&baseline, &corrected)?;
        Ok(())
    }

    /// Each server's last committed entry that was observed on this date or before it.
    fn entries_until(
        &self,
        last_date: NaiveDate,
        baseline: &Baseline,
        keys: &[String],
    ) -> Result<BTreeMap<String, BaselineEntry>> {
        let mut found = BTreeMap::new();
        let Ok(repository) = GitRepository::around(&self.dataset.folder) else {
            return Ok(found);
        };
        let Some(path) = repository.path_of(&self.dataset.baseline_path) else {
            return Ok(found);
        };
        let mut wanted: Vec<&String> = keys.iter().collect();
        wanted.retain(|key| baseline.servers[*key].adopted <= last_date);
        let mut past_baselines = PastBaselines::new(&repository, path, baseline, &wanted);
        for commit in repository.first_parents()? {
            if wanted.is_empty() {
                break;
            }
            let past = past_baselines.unseen_in(commit)?;
            for key in std::mem::take(&mut wanted) {
                let is_in_time = |entry: &BaselineEntry| {
                    entry.observed <= last_date && entry.adopted == baseline.servers[key].adopted
                };
                let predecessor = past
                    .as_ref()
                    .and_then(|it| baseline.predecessor_in(it, key));
                match predecessor {
                    Some((key_then, entry)) if is_in_time(entry) => {
                        found.insert(key_then.to_owned(), entry.clone());
                    }
                    _ => wanted.push(key),
                }
            }
        }
        Ok(found)
    }
}

/// Reads some servers' entries from one commit after another, in either layout.
struct PastBaselines<'r> {
    repository: &'r GitRepository,
    main_path: String,
    last_main_blob: Option<ObjectId>,
    wanted_paths: HashSet<String>,
    entries: UnseenEntries,
}

impl<'r> PastBaselines<'r> {
    fn new(
        repository: &'r GitRepository,
        main_path: String,
        baseline: &Baseline,
        keys: &[&String],
    ) -> Self {
        let mut wanted_paths = HashSet::new();
        for key in keys {
            wanted_paths.insert(layout::baseline_entry(key));
            let was = baseline.servers[*key].was.as_deref();
            wanted_paths.extend(was.map(layout::baseline_entry));
        }
        Self {
            repository,
            main_path,
            last_main_blob: None,
            wanted_paths,
            entries: UnseenEntries::default(),
        }
    }

    /// The entries of a commit that the commits before it in the walk did not have, if there are any.
    fn unseen_in(&mut self, commit: ObjectId) -> GitResult<Option<Baseline>> {
        let GitRepository { repo, prefix, .. } = self.repository;
        let mut unseen = Baseline::default();
        if let Some(blob) = objects::find_in_commit(repo, commit, &self.main_path)?
            && self.last_main_blob != Some(blob)
        {
            self.last_main_blob = Some(blob);
            unseen = Baseline::parse(&self.repository.read_blob(blob)?).unwrap_or_default();
        }
        for file in self.entries.in_commit(repo, commit, prefix)? {
            if self.wanted_paths.contains(&file.path)
                && let Ok(EntryFile { server, entry }) =
                    files::parse(&self.repository.read_blob(file.blob)?)
            {
                unseen.servers.insert(server, entry);
            }
        }
        Ok((!unseen.servers.is_empty()).then_some(unseen))
    }
}
