//! Finds the commit that brought a run. It stays the same whatever is committed or merged later.

use std::collections::HashMap;

use chrono::NaiveDate;
use gix::ObjectId;

use crate::dataset::git::{GitError, GitRepository, GitResult, objects};
use crate::dataset::layout;

pub struct RunOrigins<'a> {
    repository: &'a GitRepository,
    tip: ObjectId,
    by_run: HashMap<String, ObjectId>,
}

impl<'a> RunOrigins<'a> {
    pub fn new(repository: &'a GitRepository, tip: &str) -> GitResult<Self> {
        let Some(tip) = repository.resolve(tip)? else {
            return Err(GitError::Failed(format!("the commit {tip} is gone")));
        };
        Ok(Self {
            repository,
            tip,
            by_run: HashMap::new(),
        })
    }

    /// The run must be recorded at the tip.
    pub fn commit_of(&mut self, date: NaiveDate, run_id: &str) -> GitResult<String> {
        if let Some(known) = self.by_run.get(run_id) {
            return Ok(known.to_string());
        }
        let day = layout::day(layout::OBSERVATIONS, date);
        let path = format!("{}{day}", self.repository.prefix);
        let mut commit = self.tip;
        while let Some(parent) = self.parent_with_run(commit, &path, run_id)? {
            commit = parent;
        }
        self.by_run.insert(run_id.to_owned(), commit);
        Ok(commit.to_string())
    }

    /// `commit` has the run in the file at `path`.
    fn parent_with_run(
        &self,
        commit: ObjectId,
        path: &str,
        run_id: &str,
    ) -> GitResult<Option<ObjectId>> {
        let repo = &self.repository.repo;
        let own_file = objects::find_in_commit(repo, commit, path)?;
        for parent in objects::parents_of(repo, commit)? {
            let Some(file) = objects::find_in_commit(repo, parent, path)? else {
                continue;
            };
            if Some(file) == own_file || self.mentions(file, run_id)? {
                return Ok(Some(parent));
            }
        }
        Ok(None)
    }

    fn mentions(&self, file: ObjectId, run_id: &str) -> GitResult<bool> {
        let bytes = self.repository.read_blob(file)?;
        Ok(memchr::memmem::find(&bytes, run_id.as_bytes()).is_some())
    }
}
