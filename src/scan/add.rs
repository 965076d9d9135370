//! `scan --add`: puts the entries that worked on a watchlist.

use std::path::{Path, PathBuf};

use super::target::{is_same_server, launch_of};
use super::{Scan, ScannedServer};
use crate::text::label;
use crate::watchlist::edit::{WatchlistEditor, replace_file};
use crate::watchlist::launcher::Launch;
use crate::watchlist::{Entry, Target, WatchlistError};

#[derive(Debug, thiserror::Error)]
pub enum AddError {
    #[error(transparent)]
    Watchlist(#[from] WatchlistError),
    #[error(transparent)]
    Write(#[from] std::io::Error),
}

/// Why a candidate is not added.
pub enum NotAdded {
    /// Its server is on the list already, under this name.
    AlreadyListed(String),
    NameTaken,
    /// This path of the entry would point elsewhere from the watchlist's folder.
    RelativePath(String),
    NoAnswer,
}

/// A scan's additions to a watchlist. Nothing is written until [`Additions::save`].
pub struct Additions {
    /// The candidates' names.
    pub added: Vec<String>,
    pub not_added: Vec<(String, NotAdded)>,
    path: PathBuf,
    editor: WatchlistEditor,
}

/// The entries now on the list. It fails if the file cannot be added to.
pub fn listed_entries(path: &Path) -> Result<Vec<Entry>, WatchlistError> {
    Ok(WatchlistEditor::open(path)?.entries)
}

impl Additions {
    /// With `tier`, the added entries get that tier in place of their own.
    pub fn choose(scan: &Scan, path: &Path, tier: Option<&str>) -> Result<Self, WatchlistError> {
        let mut additions = Self {
            added: Vec::new(),
            not_added: Vec::new(),
            path: path.to_owned(),
            editor: WatchlistEditor::open(path)?,
        };
        for server in &scan.servers {
            let name = label(server.name());
            if let Some(reason) = additions.reason_to_leave_out(server) {
                additions.not_added.push((name, reason));
                continue;
            }
            let mut entry = server.trial.entry.clone();
            if let Some(tier) = tier {
                entry.tier = Some(tier.to_owned());
            }
            additions.editor.add(entry);
            additions.added.push(name);
        }
        Ok(additions)
    }

    /// Whether every candidate's server is on the list once this is saved.
    pub fn is_complete(&self) -> bool {
        self.not_added
            .iter()
            .all(|(_, reason)| matches!(reason, NotAdded::AlreadyListed(_)))
    }

    /// Leaves the file untouched if there is nothing to add.
    pub fn save(&self) -> Result<(), AddError> {
        if !self.added.is_empty() {
            replace_file(&self.path, &self.editor.text()?)?;
        }
        Ok(())
    }

    fn reason_to_leave_out(&self, server: &ScannedServer) -> Option<NotAdded> {
        let entry = &server.trial.entry;
        let listed = &self.editor.entries;
        let same_server = listed
            .iter()
            .find(|other| is_same_server(&entry.target, &other.target));
        if let Some(same_server) = same_server {
            return Some(NotAdded::AlreadyListed(label(&same_server.name)));
        }
        if listed.iter().any(|other| claims_name(other, &entry.name)) {
            return Some(NotAdded::NameTaken);
        }
        if let Some(path) = first_relative_path(entry)
            && !self.is_in_folder(&entry.folder())
        {
            return Some(NotAdded::RelativePath(label(&path)));
        }
        if server.surface().is_none() {
            return Some(NotAdded::NoAnswer);
        }
        None
    }

    fn is_in_folder(&self, folder: &Path) -> bool {
        let own_folder = match self.path.parent() {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        own_folder.canonicalize().is_ok_and(|own| own == folder)
    }
}

/// Whether the entry has this name, in any case, or had it before.
fn claims_name(entry: &Entry, name: &str) -> bool {
    entry.name.to_lowercase() == name.to_lowercase() || entry.was.as_deref() == Some(name)
}

/// Looks at the entry's mounts, its working folder, and the files that a local command names.
fn first_relative_path(entry: &Entry) -> Option<String> {
    let mut paths = entry.mounts.clone();
    if entry.needs_its_folder() {
        paths.push(".".to_owned());
    }
    if let Target::Program(program) = &entry.target {
        paths.extend(program.cwd.clone());
    }
    if let Some(Launch::Local { command, args }) = launch_of(&entry.target) {
        // The value of `--config=file` is `file`.
        let values = args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg));
        for word in values.chain([command.as_str()]) {
            if entry.folder().join(word).is_file() {
                paths.push(word.to_owned());
            }
        }
    }
    paths.into_iter().find(|path| Path::new(path).is_relative())
}
