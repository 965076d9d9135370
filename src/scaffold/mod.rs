//! Starts a new watch in a folder: a watchlist, the daily workflow and a README.
//!
//! - This file decides which files are written, and what the user has to do next.
//! - `import` makes the watchlist from clients' configs. Without one, it is `servers.json`.
//! - `workflow` fills in `watch.yml`, which is also this repository's own workflow.

mod import;
mod workflow;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::watchlist::WatchlistError;
pub use workflow::{GitRevision, GitUrl};

const WATCHLIST_PATH: &str = "servers.json";
const WORKFLOW_PATH: &str = ".github/workflows/watch.yml";
const README_PATH: &str = "README.md";

const STARTER_WATCHLIST: &str = include_str!("servers.json");
const README: &str = include_str!("readme.md");

#[derive(Debug, thiserror::Error)]
pub enum ScaffoldError {
    #[error("{0} exists, and init replaces nothing. Remove it first, or edit it")]
    Exists(&'static str),
    #[error("no server there can be watched. Name another config, or leave --from out")]
    NothingToImport,
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Watchlist(#[from] WatchlistError),
}

/// A watch that is to be started.
pub struct NewWatch {
    pub folder: PathBuf,
    /// Clients' configs to take the servers from.
    pub configs: Vec<PathBuf>,
    /// The repository that the workflow builds driftlog from.
    pub source: Option<GitUrl>,
    pub revision: Option<GitRevision>,
}

/// What [`NewWatch::create`] did. Paths are relative to the watch's folder.
pub struct CreatedWatch {
    pub written: Vec<&'static str>,
    /// Files that were already there, and were left alone.
    pub kept: Vec<&'static str>,
    pub next_steps: Vec<&'static str>,
}

impl NewWatch {
    /// Writes each file that is missing. `note` is told what importing the configs changed or found.
    pub fn create(&self, note: impl Fn(String)) -> Result<CreatedWatch, ScaffoldError> {
        self.refuse_options_for_existing_files()?;
        let watchlist = if self.configs.is_empty() {
            STARTER_WATCHLIST.to_owned()
        } else {
            import::watchlist(&self.configs, &note)?
        };
        let workflow = workflow::text(self.source.as_ref(), self.revision.as_ref());

        let mut written = Vec::new();
        let mut kept = Vec::new();
        for (file, text) in [
            (WATCHLIST_PATH, watchlist.as_str()),
            (WORKFLOW_PATH, workflow.as_str()),
            (README_PATH, README),
        ] {
            if self.has(file) {
                kept.push(file);
                continue;
            }
            let path = self.folder.join(file);
            write_file(&path, text).map_err(|source| ScaffoldError::Write { path, source })?;
            written.push(file);
        }
        let next_steps = self.next_steps(&written);
        Ok(CreatedWatch {
            written,
            kept,
            next_steps,
        })
    }

    /// No file is replaced, so an option for a file that exists would silently do nothing.
    fn refuse_options_for_existing_files(&self) -> Result<(), ScaffoldError> {
        if !self.configs.is_empty() && self.has(WATCHLIST_PATH) {
            return Err(ScaffoldError::Exists(WATCHLIST_PATH));
        }
        let has_workflow_option = self.source.is_some() || self.revision.is_some();
        if has_workflow_option && self.has(WORKFLOW_PATH) {
            return Err(ScaffoldError::Exists(WORKFLOW_PATH));
        }
        Ok(())
    }

    /// A broken symbolic link counts too, so that nothing is written through it.
    fn has(&self, file: &str) -> bool {
        self.folder.join(file).symlink_metadata().is_ok()
    }

    fn next_steps(&self, written: &[&str]) -> Vec<&'static str> {
        let mut steps = Vec::new();
        if !self.configs.is_empty() {
            steps.push(
                "Read servers.json: a secret that looks like an ordinary value is still in it.",
            );
        }
        if !self.has(".git") {
            steps.push("Run `git init` in this folder: GitHub finds a workflow only at a repository's root.");
        }
        steps.push("Commit these files, and push them to GitHub.");
        if self.source.is_none() && written.contains(&WORKFLOW_PATH) {
            steps.push(
                "Set the repository variable DRIFTLOG_SOURCE to the git URL of driftlog's source, \
                 and DRIFTLOG_REV to a commit.",
            );
        }
        if self.source.is_some() && self.revision.is_none() {
            steps.push(
                "Set the repository variable DRIFTLOG_REV to a commit; \
                 otherwise the watch runs the source's newest code.",
            );
        }
        steps.push("Set Settings > Pages > Source to \"GitHub Actions\".");
        steps.push(
            "Start the first day with Actions > watch > Run workflow, or wait for 05:17 UTC.",
        );
        steps
    }
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, text)
}
