//! Finds the version that a server's unapproved changes start from.
//!
//! The baseline's own version can be too old, because a release that changes nothing leaves the
//! baseline alone. It can be too new, after some of a release's changes were approved. So the
//! observations are read backwards, to the last answer before the oldest of the changes.

use std::collections::BTreeMap;

use super::causes::PendingChange;
use super::files::{RecordedChange, Run};
use super::identity::ServerNames;
use super::{Dataset, DatasetReader, Result};
use crate::drift::Change;
use crate::surface::Item;

/// The search for one server.
pub struct VersionSearch<'c> {
    names: ServerNames,
    /// The changes whose first step away from the approved text has not been reached yet.
    remaining: Vec<&'c Change>,
    version: Option<String>,
    is_done: bool,
}

impl<'c> VersionSearch<'c> {
    pub fn new(server: &str, changes: impl Iterator<Item = &'c PendingChange>) -> Self {
        Self {
            names: ServerNames::new(server),
            remaining: changes.map(|pending| &pending.change).collect(),
            version: None,
            is_done: false,
        }
    }

    /// The newest run is where the changes lead, so it is never where they start.
    fn look_in(&mut self, run: &Run, is_newest: bool) {
        let Some((server, observation)) = self.names.follow(run) else {
            return;
        };
        if self.remaining.is_empty() && observation.surface.is_some() && !is_newest {
            self.version.clone_from(&observation.version);
            self.is_done = true;
            return;
        }
        for recorded in run.changes.iter().filter(|it| it.server == server) {
            self.remaining
                .retain(|change| !leaves_approved_text(recorded, change));
        }
        self.is_done = observation.previous.is_none();
    }
}

fn leaves_approved_text(recorded: &RecordedChange, change: &Change) -> bool {
    let approved = change.before.as_ref().map(Item::digest);
    let is_same_item = approved.is_some() || recorded.name == change.name;
    recorded.kind == change.kind && recorded.before == approved && is_same_item
}

impl Dataset {
    /// By server, where the observations show it. `newest` is a run that may not be on disk.
    pub(super) fn versions_before(
        &self,
        mut searches: Vec<VersionSearch>,
        newest: Option<&Run>,
    ) -> Result<BTreeMap<String, String>> {
        if let Some(run) = newest {
            for search in &mut searches {
                search.look_in(run, true);
            }
        }
        let mut runs = self.runs_newest_first()?;
        while searches.iter().any(|search| !search.is_done) {
            let Some(dated_run) = runs.next() else { break };
            let (_, run) = dated_run?;
            if newest.is_some_and(|newest| newest.id == run.id) {
                continue;
            }
            for search in searches.iter_mut().filter(|search| !search.is_done) {
                search.look_in(&run, false);
            }
        }

        let mut versions = BTreeMap::new();
        for search in searches {
            if let Some(version) = search.version {
                versions.insert(search.names.current().to_owned(), version);
            }
        }
        Ok(versions)
    }
}
