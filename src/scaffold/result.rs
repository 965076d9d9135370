//! What `init` did, or why it could not.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::watchlist::WatchlistError;

#[derive(Debug, thiserror::Error)]
pub enum ScaffoldError {
    #[error("baseline.json exists. Change its layout with `driftlog migrate --layout per-server`")]
    HasBaseline,
    #[error("{0} exists, and init replaces nothing. Remove it first, or edit it")]
    Exists(String),
    #[error("no server there can be watched. Name another config, or leave --from out")]
    NothingToImport,
    #[error("{} is in no git repository, so a workflow has no place. Run `git init` first", .0.display())]
    NoRepository(PathBuf),
    #[error("{} lies outside the repository, so a workflow cannot read it", .0.display())]
    Outside(PathBuf),
    #[error("the path {} cannot be written in a workflow. Rename it", .0.display())]
    UnwritablePath(PathBuf),
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Watchlist(#[from] WatchlistError),
}

/// Paths are relative to the folder that `init` was run for.
#[derive(Default)]
pub struct Scaffolded {
    pub written: Vec<String>,
    /// Files that were already there, and were left alone.
    pub kept: Vec<String>,
    pub next_steps: Vec<&'static str>,
}

impl Scaffolded {
    /// `shown` is how the file is named to the user.
    pub(super) fn write(
        &mut self,
        path: &Path,
        shown: String,
        text: &str,
    ) -> Result<(), ScaffoldError> {
        let cannot_write = |source| ScaffoldError::Write {
            path: path.to_owned(),
            source,
        };
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(cannot_write)?;
        }
        fs::write(path, text).map_err(cannot_write)?;
        self.written.push(shown);
        Ok(())
    }
}
