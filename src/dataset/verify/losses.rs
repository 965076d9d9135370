//! Finds each committed run that a later commit, or an uncommitted edit, dropped or altered.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::NaiveDate;
use gix::ObjectId;

use super::commits::{CommitReader, DatasetCommit};
use crate::dataset::git::GitResult;
use crate::dataset::runs::{DayPath, RunKey, StoredRun, StoredRuns, digest_of};
use crate::surface::Digest;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LossKind {
    Dropped,
    Altered,
    /// Both sides of a merge recorded the date, and the merge kept the other side's file.
    Replaced,
}

pub struct Loss {
    pub file: DayPath,
    pub run: RunKey,
    pub kind: LossKind,
    /// `None` for an edit that is not committed.
    pub commit: Option<ObjectId>,
}

/// What git's history says of the runs.
#[derive(Default)]
pub struct HistoryAudit {
    /// Oldest first.
    losses: Vec<Loss>,
    /// Each run that was ever lost from a file, as it was first committed.
    originals: BTreeMap<DayPath, HashMap<String, Digest>>,
    /// The dates on which the sides of some merge differed.
    pub merged_dates: BTreeSet<NaiveDate>,
    /// The commits whose record may not be the start of today's: those before a merge or a loss.
    pub earlier_states: Vec<DatasetCommit>,
    pub has_uncommitted_runs: bool,
}

impl HistoryAudit {
    pub fn add_commits(&mut self, reader: &mut CommitReader, head: ObjectId) -> GitResult<()> {
        let commits = reader.oldest_first(head)?;
        let by_id: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit)).collect();
        let mut earlier_states = BTreeSet::<ObjectId>::new();
        for commit in &commits {
            let parents: Vec<&DatasetCommit> = commit.parents.iter().map(|id| by_id[id]).collect();
            let known_losses = self.losses.len();
            for parent in &parents {
                self.add_step(reader, commit, parent, &parents)?;
            }
            if parents.len() > 1 || self.losses.len() > known_losses {
                earlier_states.extend(&commit.parents);
            }
        }
        let is_wanted = |commit: &DatasetCommit| earlier_states.contains(&commit.id);
        self.earlier_states = commits.into_iter().filter(is_wanted).collect();
        Ok(())
    }

    fn add_step(
        &mut self,
        reader: &mut CommitReader,
        commit: &DatasetCommit,
        parent: &DatasetCommit,
        all_parents: &[&DatasetCommit],
    ) -> GitResult<()> {
        let changed = reader.changed_files(parent, commit)?;
        if all_parents.len() > 1 {
            let added = reader.changed_files(commit, parent)?;
            let dates = changed.iter().chain(&added).map(|file| file.date);
            self.merged_dates.extend(dates);
        }
        for file in changed {
            let before = reader.runs_in(parent, file)?;
            let after = reader.runs_in(commit, file)?;
            let mut other_sides = Vec::new();
            for other in all_parents.iter().filter(|other| other.id != parent.id) {
                other_sides.push(reader.runs_in(other, file)?);
            }
            for run in before.iter().filter(|run| !after.contains(run)) {
                let result = digest_of(&after, &run.id);
                let mut sides = other_sides.iter();
                let kept_side = sides.find(|side| digest_of(side, &run.id) == result);
                if kept_side.is_some() && self.original(file, &run.id).is_some() {
                    // The merge only passes on a loss that the other side has made.
                    continue;
                }
                let is_own_run = |run: &StoredRun| !before.contains(run) && after.contains(run);
                let kind = if kept_side.is_some_and(|side| side.iter().any(is_own_run)) {
                    LossKind::Replaced
                } else {
                    kind_of_loss(result)
                };
                self.add_loss(file, run, kind, Some(commit.id));
            }
        }
        Ok(())
    }

    pub fn add_working_tree(
        &mut self,
        reader: &mut CommitReader,
        head: ObjectId,
        today: &StoredRuns,
    ) -> GitResult<()> {
        let head = reader.commit(head, &reader.repository.prefix)?;
        let committed = reader.all_runs(&head)?;
        for (&file, runs) in &committed.by_file {
            let working = today.in_file(file);
            for run in runs.iter().filter(|run| !working.contains(run)) {
                self.add_loss(file, run, kind_of_loss(digest_of(working, &run.id)), None);
            }
        }
        self.has_uncommitted_runs = today
            .keys()
            .iter()
            .any(|run| committed.digest(run).is_none());
        self.earlier_states.push(head);
        Ok(())
    }

    fn add_loss(&mut self, file: DayPath, run: &StoredRun, kind: LossKind, by: Option<ObjectId>) {
        let originals = self.originals.entry(file).or_default();
        originals.entry(run.id.clone()).or_insert(run.digest);
        self.losses.push(Loss {
            file,
            run: RunKey {
                date: file.date,
                id: run.id.clone(),
            },
            kind,
            commit: by,
        });
    }

    fn original(&self, file: DayPath, run_id: &str) -> Option<Digest> {
        self.originals.get(&file)?.get(run_id).copied()
    }

    /// The losses that have not been undone since.
    pub fn lasting_losses(&self, today: &StoredRuns) -> Vec<&Loss> {
        let is_lasting = |loss: &&Loss| {
            let now = digest_of(today.in_file(loss.file), &loss.run.id);
            now != self.original(loss.file, &loss.run.id)
        };
        self.losses.iter().filter(is_lasting).collect()
    }
}

fn kind_of_loss(what_remains: Option<Digest>) -> LossKind {
    match what_remains {
        Some(_) => LossKind::Altered,
        None => LossKind::Dropped,
    }
}
