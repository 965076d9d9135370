//! Reads and moves references. gix cannot open the reftable format, so there `git` does it.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use gix::ObjectId;
use gix::actor::SignatureRef;
use gix::refs::transaction::{PreviousValue, RefEdit};

use super::{GitError, GitRepository, GitResult};

/// With reftable, these are references and not files, so gix does not see them.
const OPERATION_REFS: [&str; 2] = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];

impl GitRepository {
    /// `None` before the first commit.
    pub fn head(&self) -> GitResult<Option<ObjectId>> {
        if self.has_reftable() {
            return self.resolve("HEAD");
        }
        Ok(self.repo.head()?.id().map(|id| id.detach()))
    }

    /// The commit that a revision names, if it names one.
    pub fn resolve(&self, revision: &str) -> GitResult<Option<ObjectId>> {
        let as_commit = format!("{revision}^{{commit}}");
        if !self.has_reftable() {
            let commit = self.repo.rev_parse_single(as_commit.as_str());
            return Ok(commit.ok().map(|commit| commit.detach()));
        }
        let mut command = self.program();
        command.args(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        let output = run(command.arg(as_commit))?;
        match output.status.code() {
            Some(0) => Ok(ObjectId::from_hex(output.stdout.trim_ascii()).ok()),
            Some(1) => Ok(None),
            _ => Err(failure(&output)),
        }
    }

    /// Whether a merge, a rebase or the like is unfinished.
    pub fn is_busy(&self) -> GitResult<bool> {
        if self.has_reftable() {
            for name in OPERATION_REFS {
                if self.resolve(name)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(self.repo.state().is_some())
    }

    /// Fails unless HEAD is still at `from`.
    pub fn move_head(
        &self,
        from: Option<ObjectId>,
        to: ObjectId,
        message: &str,
        committer: SignatureRef,
    ) -> GitResult<()> {
        let parent_count = usize::from(from.is_some());
        let log = gix::reference::log::message("commit", message.into(), parent_count);
        if self.has_reftable() {
            let expected = from.unwrap_or(self.repo.object_hash().null());
            let mut command = self.program();
            command.args(["update-ref", "-m", &log.to_string(), "HEAD"]);
            let output = run(command.args([to.to_string(), expected.to_string()]))?;
            if !output.status.success() {
                return Err(failure(&output));
            }
            return Ok(());
        }

        let expected = match from {
            Some(from) => PreviousValue::MustExistAndMatch(from.into()),
            None => PreviousValue::MustNotExist,
        };
        let head: gix::refs::FullName = "HEAD".try_into().map_err(std::io::Error::other)?;
        let edit = RefEdit::update(head, to, expected, log).with_deref(true);
        self.repo.edit_references_as([edit], Some(committer))?;
        Ok(())
    }

    /// The lock files that exist, of those that would stop a commit.
    pub fn lock_files(&self) -> GitResult<Vec<PathBuf>> {
        let git_dir = self.repo.git_dir();
        let common_dir = self.repo.common_dir();
        let mut locks = vec![git_dir.join("index.lock"), git_dir.join("HEAD.lock")];
        if self.has_reftable() {
            locks.push(git_dir.join("reftable/tables.list.lock"));
            locks.push(common_dir.join("reftable/tables.list.lock"));
        } else if let Some(branch) = self.repo.head_name()? {
            locks.push(common_dir.join(format!("{}.lock", branch.as_bstr())));
        }
        locks.retain(|lock| lock.exists());
        Ok(locks)
    }

    fn has_reftable(&self) -> bool {
        let config = self.repo.config_snapshot();
        let storage = config.string("extensions.refStorage");
        storage.is_some_and(|storage| storage.starts_with(b"reftable"))
    }

    fn program(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.work_tree).stdin(Stdio::null());
        // Inside a hook these are set, and could name another repository.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        command
    }
}

fn run(command: &mut Command) -> GitResult<Output> {
    command.output().map_err(GitError::NoProgram)
}

fn failure(output: &Output) -> GitError {
    let printed = String::from_utf8_lossy(&output.stderr);
    let first_line = printed.lines().next().unwrap_or("it gave no reason");
    GitError::Failed(format!("git failed: {}", first_line.trim_end_matches('.')))
}
