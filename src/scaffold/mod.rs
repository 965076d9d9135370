//! Starts a new watch in a folder: a watchlist, the daily workflow and a README.
//!
//! - This file decides which files are written, and what the user has to do next.
//! - `import` makes the watchlist from clients' configs. Without one, it is `servers.json`.
//! - `workflow` fills in `watch.yml`, which is also this repository's own workflow.
//! - `gate` writes another workflow in place of all that, for an application's pull requests.
//! - `result` says what was written, or why nothing was.

mod gate;
mod import;
mod result;
mod workflow;

use std::path::PathBuf;

pub use gate::NewGate;
pub use result::{ScaffoldError, Scaffolded};
use workflow::source_steps;
pub use workflow::{GitRevision, GitUrl};

use crate::dataset::files::{BaselineIndex, BaselineLayout};
use crate::dataset::layout;

const WATCHLIST_PATH: &str = "servers.json";
const WORKFLOW_PATH: &str = ".github/workflows/watch.yml";
const README_PATH: &str = "README.md";

const STARTER_WATCHLIST: &str = include_str!("servers.json");
const README: &str = include_str!("readme.md");

/// A watch that is to be started.
pub struct NewWatch {
    pub folder: PathBuf,
    /// Clients' configs to take the servers from.
    pub configs: Vec<PathBuf>,
    pub layout: BaselineLayout,
    /// The repository that the workflow builds driftlog from.
    pub source: Option<GitUrl>,
    pub revision: Option<GitRevision>,
}

impl NewWatch {
    /// Writes each file that is missing. `note` is told what importing the configs changed or found.
    pub fn create(&self, note: impl Fn(String)) -> Result<Scaffolded, ScaffoldError> {
        self.refuse_options_for_existing_files()?;
        let watchlist = if self.configs.is_empty() {
            STARTER_WATCHLIST.to_owned()
        } else {
            import::watchlist(&self.configs, &note)?
        };
        let workflow = workflow::text(self.source.as_ref(), self.revision.as_ref());

        let has_new_workflow = !self.has(WORKFLOW_PATH);
        let mut files = vec![
            (WATCHLIST_PATH, watchlist),
            (WORKFLOW_PATH, workflow),
            (README_PATH, README.to_owned()),
        ];
        if self.layout == BaselineLayout::PerServer {
            files.push((layout::BASELINE, BaselineIndex::text(&Default::default())));
        }
        let mut scaffolded = Scaffolded::default();
        for (file, text) in &files {
            let file = *file;
            if self.has(file) {
                scaffolded.kept.push(file.to_owned());
            } else {
                scaffolded.write(&self.folder.join(file), file.to_owned(), text)?;
            }
        }
        scaffolded.next_steps = self.next_steps(has_new_workflow);
        Ok(scaffolded)
    }

    /// No file is replaced, so an option for a file that exists would silently do nothing.
    fn refuse_options_for_existing_files(&self) -> Result<(), ScaffoldError> {
        if !self.configs.is_empty() && self.has(WATCHLIST_PATH) {
            return Err(ScaffoldError::Exists(WATCHLIST_PATH.into()));
        }
        if self.layout == BaselineLayout::PerServer && self.has(layout::BASELINE) {
            return Err(ScaffoldError::HasBaseline);
        }
        let has_workflow_option = self.source.is_some() || self.revision.is_some();
        if has_workflow_option && self.has(WORKFLOW_PATH) {
            return Err(ScaffoldError::Exists(WORKFLOW_PATH.into()));
        }
        Ok(())
    }

    /// A broken symbolic link counts too, so that nothing is written through it.
    fn has(&self, file: &str) -> bool {
        self.folder.join(file).symlink_metadata().is_ok()
    }

    fn next_steps(&self, has_new_workflow: bool) -> Vec<&'static str> {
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
        if has_new_workflow {
            steps.extend(source_steps(self.source.as_ref(), self.revision.as_ref()));
        }
        steps.push("Set Settings > Pages > Source to \"GitHub Actions\".");
        steps.push(
            "Start the first day with Actions > watch > Run workflow, or wait for 05:17 UTC.",
        );
        steps
    }
}
