//! `servers.json`: which servers are watched, and how each is started.
//!
//! Reading:
//! - `discover` finds the file, where none is named.
//! - `source` decodes a file and parses it, with `syntax` for TOML and YAML.
//! - `error` says where in it a mistake is.
//! - `forms` reads every client's config form into one type, which `entry` defines.
//!
//! An entry's values:
//! - `fields` lists those that may hold a variable or a secret.
//! - `credentials` finds real secrets in them, and `expand` fills in their variables.
//! - `placeholder` makes up a value for a setting that a server asks for.
//! - `launcher` recognises package runners such as `npx`.
//! - `wrapper` sees through a shell, `env` or a bridge around a server.
//! - `workspace` says which folder an entry's paths start from.
//!
//! Writing:
//! - `write` turns entries into JSON, and `edit` adds them to an existing file.
//! - `pin` reads the exact version of an entry, and changes it in its file.

pub mod credentials;
mod discover;
pub mod edit;
mod entry;
mod error;
mod expand;
mod fields;
mod forms;
pub mod launcher;
pub mod pin;
pub mod placeholder;
mod source;
mod syntax;
mod workspace;
pub mod wrapper;
mod write;

use std::collections::HashMap;
use std::path::PathBuf;

pub use discover::{FoundConfigs, WATCHLIST_FILE};
pub use entry::{Endpoint, Entry, Program, Target, Transport, is_control};
pub use error::{SourceLocation, WatchlistError};
pub use expand::{PLACEHOLDER, PLACEHOLDER_REFERENCE, SERVERS_HOME, SERVERS_WORKSPACE, Variables};
pub use source::Source;
pub use write::{ListSettings, watchlist_json};

#[derive(Debug, Default)]
pub struct Watchlist {
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// Where the operator of a hosted endpoint can reach the maintainer.
    pub contact: Option<String>,
    /// What makes `check` fail, as the config spells it.
    pub fail_on: Option<ListSetting>,
    /// What `notify` tells of, as the config spells it.
    pub notify_on: Option<ListSetting>,
    /// Settings that were not read, each with its place and a suggested fix.
    pub warnings: Vec<String>,
}

/// A setting that is a list of words. The module that uses it checks them.
#[derive(Clone, Debug)]
pub struct ListSetting {
    /// The words, joined with commas.
    pub text: String,
    pub location: SourceLocation,
}

impl Watchlist {
    /// Reads these files as one watchlist. A literal credential in any entry is an error.
    pub fn load(paths: &[PathBuf]) -> Result<Self, WatchlistError> {
        let watchlist = Self::load_with_credentials(paths)?;
        watchlist.refuse_credentials()?;
        Ok(watchlist)
    }

    /// As [`Self::load`], but literal credentials stay in the entries.
    pub fn load_with_credentials(paths: &[PathBuf]) -> Result<Self, WatchlistError> {
        let mut sources = Vec::new();
        for path in paths {
            sources.push(Source::read(path)?);
        }
        Self::parse(&sources)
    }

    /// Reads the entries as they are, literal credentials included.
    /// A top-level `watch` setting comes from the first config that has it.
    pub fn parse(sources: &[Source]) -> Result<Self, WatchlistError> {
        let mut merged = Self::default();
        for source in sources {
            let watchlist = forms::read(source)?;
            merged.entries.extend(watchlist.entries);
            merged.warnings.extend(watchlist.warnings);
            merged.contact = merged.contact.or(watchlist.contact);
            merged.fail_on = merged.fail_on.or(watchlist.fail_on);
            merged.notify_on = merged.notify_on.or(watchlist.notify_on);
        }
        merged.refuse_repeated_names()?;
        merged.refuse_shared_histories()?;
        merged.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(merged)
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        let index = self
            .entries
            .binary_search_by(|entry| entry.name.as_str().cmp(name))
            .ok()?;
        Some(&self.entries[index])
    }

    fn refuse_repeated_names(&self) -> Result<(), WatchlistError> {
        let mut by_name = HashMap::new();
        for entry in &self.entries {
            if let Some(first) = by_name.insert(entry.name.to_lowercase(), entry) {
                return Err(entry.place.invalid(format!(
                    "{:?} repeats the name {:?} at {}. Names must differ in more than case: rename one",
                    entry.name, first.name, first.place
                )));
            }
        }
        Ok(())
    }

    /// The history under a name belongs to one entry: the one of that name, or one whose `was` gives it.
    fn refuse_shared_histories(&self) -> Result<(), WatchlistError> {
        let mut owners: HashMap<&str, &Entry> = self
            .entries
            .iter()
            .map(|entry| (entry.name.as_str(), entry))
            .collect();
        for entry in &self.entries {
            let Some(was) = &entry.was else { continue };
            if let Some(other) = owners.insert(was, entry) {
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
            if let Some(field) = credentials::find(&entry.target).first() {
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
