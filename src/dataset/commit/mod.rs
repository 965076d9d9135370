//! Puts the dataset's files in git: the records in one commit, and the baseline in one for each server.
//!
//! Both commit whatever differs from HEAD, not what this run wrote. So a run that was killed, or one made
//! without `--commit`, is caught up with by the next.

mod git;
mod step;

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use gix::bstr::BString;

pub use step::{Step, StepKind};

use super::files::{self, Baseline, BaselineText, DailyCounts};
use super::{Dataset, DatasetError, Lock, layout};
use crate::text::count;
use git::{Blob, Git};

#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    #[error("--commit needs a git repository at {}: {why}. Run `git init`, or leave out --commit", folder.display())]
    NoRepository { folder: PathBuf, why: String },
    #[error("git is in the middle of a merge, rebase or the like. Finish or abort that first")]
    Busy,
    #[error("{} lies outside the repository, so it cannot be committed", .0.display())]
    Outside(PathBuf),
    #[error("cannot commit: {0:#}. The files are written, and the next --commit will take them")]
    Git(#[from] gix::Error),
    #[error("cannot commit: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

type Result<T> = std::result::Result<T, CommitError>;

pub struct Committer<'l> {
    lock: &'l Lock<'l>,
    git: Git,
    /// The subject of each commit made.
    pub made: Vec<String>,
}

impl<'l> Committer<'l> {
    pub fn open(lock: &'l Lock<'l>, now: DateTime<Utc>) -> Result<Self> {
        Ok(Self {
            git: Git::open(&lock.dataset.folder, now)?,
            lock,
            made: Vec::new(),
        })
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.lock.guarding_git(|was_interrupted| {
            if was_interrupted {
                self.git.remove_stale_locks()?;
            }
            work(self)
        })?
    }

    fn commit(&mut self, blobs: &[Blob], message: &str) -> Result<()> {
        self.git.commit(blobs, message)?;
        self.made.extend(message.lines().next().map(str::to_owned));
        Ok(())
    }

    /// Everything but the baseline.
    pub fn records(&mut self) -> Result<()> {
        self.guarded(|this| {
            let dataset = this.lock.dataset;
            let prefix = this
                .git
                .path_of(&dataset.folder.join(layout::COUNTS_TABLE))?;
            let prefix = &prefix[..prefix.len() - layout::COUNTS_TABLE.len()];
            let paths: Vec<BString> = dataset
                .records()
                .iter()
                .map(|file| [prefix, file.as_bytes()].concat().into())
                .collect();
            let file_of =
                |blob: &Blob| String::from_utf8_lossy(&blob.path[prefix.len()..]).into_owned();
            let mut stored = this.git.store_changed(&paths)?;
            // A damaged file stays out of history, and shows in `git status`.
            stored.retain(|(blob, differs)| !differs || dataset.is_whole(&file_of(blob)));
            let changed: Vec<Blob> = stored
                .iter()
                .filter(|(_, differs)| *differs)
                .map(|(blob, _)| blob.clone())
                .collect();
            if !changed.is_empty() {
                let message =
                    records_message(dataset, &changed.iter().map(file_of).collect::<Vec<_>>())?;
                this.commit(&changed, &message)?;
            }
            this.git
                .update_index(&stored.into_iter().map(|(blob, _)| blob).collect::<Vec<_>>())
        })
    }

    /// `files` are relative to the dataset's folder.
    pub fn charts<'f>(&mut self, files: impl Iterator<Item = &'f str>) -> Result<()> {
        self.guarded(|this| {
            let paths = files.map(|file| this.git.path_of(&this.lock.dataset.folder.join(file)));
            let stored = this
                .git
                .store_changed(&paths.collect::<Result<Vec<_>>>()?)?;
            let has_changed = stored.iter().any(|(_, differs)| *differs);
            let blobs: Vec<Blob> = stored.into_iter().map(|(blob, _)| blob).collect();
            if has_changed {
                this.commit(&blobs, "Redraw the charts\n\nKind: report\n")?;
            }
            this.git.update_index(&blobs)
        })
    }

    /// `baseline` is what the file now holds.
    pub fn baseline(&mut self, baseline: &Baseline) -> Result<()> {
        self.guarded(|this| {
            let path = this.git.path_of(&this.lock.dataset.baseline_path)?;
            let Some((file, differs)) = this.git.store_changed(std::slice::from_ref(&path))?.pop()
            else {
                return Ok(());
            };
            if differs {
                let committed = this
                    .git
                    .read_at_head(path.as_ref())?
                    .and_then(|bytes| Baseline::parse(&bytes).ok());
                this.commit_steps(committed, baseline, &file)?;
            }
            this.git.update_index(&[file])
        })
    }

    fn commit_steps(
        &mut self,
        committed: Option<Baseline>,
        baseline: &Baseline,
        file: &Blob,
    ) -> Result<()> {
        let author = self.git.author_name();
        let is_first = committed
            .as_ref()
            .is_none_or(|committed| committed.is_unconverted);
        let mut before = committed.unwrap_or_default();
        let rest = Baseline {
            servers: Default::default(),
            toolprint: before.toolprint.clone(),
            ..baseline.clone()
        };
        before.is_unconverted = false;
        let steps = self.lock.dataset.steps(&before, baseline)?;
        let Some(last) = steps.last() else {
            return self.commit(
                std::slice::from_ref(file),
                "Update the baseline\n\nKind: edit\n",
            );
        };
        if is_first {
            let (verb, kind) = match before.toolprint.is_empty() {
                true => ("Adopt", StepKind::Adoption),
                false => ("Convert toolprint's baseline of", StepKind::Conversion),
            };
            let tools = steps
                .iter()
                .map(|step| step.after.surface.tools().len())
                .sum();
            let subject = format!(
                "{verb} {} with {}",
                count(steps.len(), "server"),
                count(tools, "tool")
            );
            let body: String = steps
                .iter()
                .map(|step| format!("- {}\n", step.subject()))
                .collect();
            let mut trailers: Vec<_> = steps
                .iter()
                .map(|step| ("Server", crate::text::label(step.server)))
                .collect();
            trailers.push(("Kind", kind.to_string()));
            return self.commit(
                std::slice::from_ref(file),
                &step::message(&subject, &body, last.after, trailers, &author),
            );
        }
        let (mut text, mut rest) = (BaselineText::of(&before), rest);
        for step in &steps[..steps.len() - 1] {
            step.before.inspect(|(key, _)| text.remove(key));
            text.set(step.server, step.after);
            rest.toolprint
                .retain(|identity, _| crate::toolprint::key_of(identity) != step.server);
            let blob = self
                .git
                .store(file.path.as_ref(), text.render(&rest).as_bytes())?;
            self.commit(&[blob], &step.message(&author))?;
        }
        self.commit(std::slice::from_ref(file), &last.message(&author))
    }
}

fn records_message(dataset: &Dataset, files: &[String]) -> Result<String> {
    let dates = files
        .iter()
        .filter_map(|file| layout::date_of(file.strip_prefix(layout::OBSERVATIONS)?.get(1..)?));
    let Some(date) = dates.max() else {
        return Ok(
            match files.iter().any(|file| file.starts_with(layout::RELEASES)) {
                true => "Reconstruct past releases\n\nKind: backfill\n".to_owned(),
                false => "Update the records\n\nKind: edit\n".to_owned(),
            },
        );
    };
    let [watched, reachable, tools, changes] =
        DailyCounts::of(&dataset.day(layout::OBSERVATIONS, date)?)
            .counts
            .map(|n| n.unwrap_or(0));
    let (tools, changes) = (count(tools, "tool"), count(changes, "change"));
    Ok(format!(
        "Record {date}: {reachable} of {watched} answered, {tools}, {changes}\n\nKind: observation\nObserved: {date}\n"
    ))
}

impl Dataset {
    /// Every file here that driftlog writes, the baseline aside.
    pub fn records(&self) -> Vec<String> {
        let found = layout::FOLDERS
            .iter()
            .chain([&layout::COUNTS_TABLE])
            .flat_map(|name| walkdir::WalkDir::new(self.folder.join(name)));
        let files = found.flatten().filter(|entry| entry.file_type().is_file());
        let relative = files.filter_map(|entry| {
            Some(
                entry
                    .path()
                    .strip_prefix(&self.folder)
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        });
        let mut records: Vec<String> = relative.filter(|file| layout::is_record(file)).collect();
        records.sort();
        records
    }

    fn is_whole(&self, file: &str) -> bool {
        match file {
            layout::COUNTS_TABLE => self.tally().is_ok(),
            layout::SURFACES_README => true,
            _ => self
                .load(
                    &self.folder.join(file),
                    files::parse::<serde::de::IgnoredAny>,
                )
                .is_ok(),
        }
    }
}
