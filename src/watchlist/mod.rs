//! `servers.json`: which servers are watched, and how each is started.
//!
//! `source` decodes a file, `forms` reads every client's spelling into one [`Entry`], `credentials`
//! refuses real secrets, `expand` fills in variables, and `launcher` recognises package runners.
//! `edit` writes entries back, and `placeholder` makes up values for them.

pub mod credentials;
pub mod edit;
mod entry;
mod expand;
mod forms;
pub mod launcher;
pub mod placeholder;
mod source;

use std::collections::HashMap;
use std::path::PathBuf;

pub use entry::{Endpoint, Entry, Program, Target, Transport, is_control};
pub use expand::{PLACEHOLDER, PLACEHOLDER_REFERENCE, Variables};
pub use source::{Source, SourceLocation};

#[derive(Debug, thiserror::Error)]
pub enum WatchlistError {
    #[error("cannot read {}: {source}. Name the watchlist with --config, or start one with `driftlog init`", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{place}: {problem}")]
    Invalid {
        place: SourceLocation,
        problem: String,
    },
}

#[derive(Debug, Default)]
pub struct Watchlist {
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// Where the operator of a hosted endpoint can reach the maintainer.
    pub contact: Option<String>,
}

impl Watchlist {
    pub fn load(paths: &[PathBuf]) -> Result<Self, WatchlistError> {
        let sources = paths
            .iter()
            .map(|path| Source::read(path))
            .collect::<Result<Vec<_>, _>>()?;
        let watchlist = Self::parse(&sources)?;
        watchlist.refuse_credentials()?;

        Ok(watchlist)
    }

    /// Reads the entries as they are, literal credentials included.
    pub fn parse(sources: &[Source]) -> Result<Self, WatchlistError> {
        let mut all = Self::default();
        for source in sources {
            let one = forms::read(source)?;
            all.entries.extend(one.entries);
            all.contact = all.contact.or(one.contact);
        }
        all.refuse_clashing_names()?;
        all.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries
            .binary_search_by(|entry| entry.name.as_str().cmp(name))
            .ok()
            .map(|at| &self.entries[at])
    }

    fn refuse_clashing_names(&self) -> Result<(), WatchlistError> {
        let mut names = HashMap::new();
        for entry in &self.entries {
            if let Some(first) = names.insert(entry.name.to_lowercase(), entry) {
                return Err(entry.place.invalid(format!(
                    "{:?} repeats the name {:?} at {}. Names must differ in more than case: rename one",
                    entry.name, first.name, first.place
                )));
            }
        }
        let mut former_names = HashMap::new();
        for entry in &self.entries {
            let Some(was) = &entry.was else { continue };
            let listed = names
                .get(&was.to_lowercase())
                .filter(|listed| listed.name == *was);
            if let Some(other) = listed.copied().or(former_names.insert(was, entry)) {
                return Err(entry.place.invalid(format!(
                    "{:?} says that it was {was:?}, but {:?} at {} has that history. Remove `was` or that entry",
                    entry.name, other.name, other.place
                )));
            }
        }
        Ok(())
    }

    fn refuse_credentials(&self) -> Result<(), WatchlistError> {
        for entry in &self.entries {
            if let Some(field) = credentials::redact(&mut entry.target.clone()).first() {
                return Err(entry.place.invalid(format!(
                    "server {:?} has a literal credential in {field} (HYG-002). Replace it with \
                     {PLACEHOLDER_REFERENCE}, or with ${{NAME}} and --pass-env NAME, and revoke it if it was committed",
                    entry.name
                )));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
