//! Git's failures, in plain words.

use std::path::PathBuf;

use gix::ObjectId;
use gix::error::Message;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// A failure inside gix, or of the `git` program.
    #[error("{0}")]
    Failed(String),
    #[error(
        "this repository keeps its references in the reftable format, for which driftlog runs \
         `git`, and that did not start: {0}. Put git 2.45 or later on PATH"
    )]
    NoProgram(std::io::Error),
    #[error(
        "object {0} is missing, as in a partial clone. Run `git fetch --refetch --no-filter`, or \
         clone again without --filter"
    )]
    MissingObject(ObjectId),
    #[error(
        "git's lock file {} exists. If no git command is running, delete that file",
        .0.display()
    )]
    Locked(PathBuf),
    #[error(
        "this sparse checkout leaves out some of the dataset. Run `{0} sparse-checkout disable`"
    )]
    Sparse(String),
}

pub type GitResult<T> = Result<T, GitError>;

/// gix's own `Display` prints its chain of causes as a debug dump.
impl From<gix::Error> for GitError {
    fn from(error: gix::Error) -> Self {
        let mut causes: Vec<String> = Vec::new();
        for cause in error.iter_errors() {
            if cause.is::<gix::Error>() {
                continue;
            }
            let text = match cause.downcast_ref::<Message>() {
                Some(message) => message.message.to_string(),
                None => cause.to_string(),
            };
            let is_repeated = causes.last().is_some_and(|last| last.contains(&text));
            if !is_repeated {
                causes.push(text.trim_end_matches('.').to_owned());
            }
        }
        Self::Failed(causes.join(": "))
    }
}

impl From<std::io::Error> for GitError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
