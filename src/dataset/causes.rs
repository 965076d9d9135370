//! Gives each difference from the baseline the cause with which it was recorded.
//!
//! A difference may have waited for approval for weeks, so the observations are read backwards
//! until each one is found.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::files::Run;
use super::identity::ServerNames;
use super::{Dataset, DatasetReader, Result};
use crate::drift::{Cause, Change};

/// A difference from the baseline, with what the observations say of it.
#[derive(Debug, Clone)]
pub struct PendingChange {
    pub server: String,
    pub change: Change,
    pub cause: Cause,
    pub first_seen: Option<NaiveDate>,
}

impl PendingChange {
    /// The cause stays `unwatched` unless an observation is found that recorded the change.
    pub fn new(server: &str, change: Change) -> Self {
        Self {
            server: server.to_owned(),
            change,
            cause: Cause::Unwatched,
            first_seen: None,
        }
    }
}

impl Dataset {
    /// Each group holds one server's changes. `unrecorded` is a run newer than those on disk.
    pub(super) fn find_causes<'c>(
        &self,
        groups: impl Iterator<Item = &'c mut [PendingChange]>,
        unrecorded: Option<(NaiveDate, &Run)>,
    ) -> Result<()> {
        let mut searches: Vec<CauseSearch> = groups.filter_map(CauseSearch::new).collect();
        if let Some((date, run)) = unrecorded {
            advance(&mut searches, date, run);
        }
        let mut runs = self.runs_newest_first()?;
        while !searches.is_empty() {
            let Some(dated_run) = runs.next() else { break };
            let (date, run) = dated_run?;
            advance(&mut searches, date, &run);
        }
        Ok(())
    }
}

fn advance(searches: &mut Vec<CauseSearch>, date: NaiveDate, run: &Run) {
    for search in searches.iter_mut() {
        search.look_in(date, run);
    }
    searches.retain(|search| !search.unexplained.is_empty());
}

/// One server's changes whose observation has not been found yet.
struct CauseSearch<'c> {
    names: ServerNames,
    unexplained: Vec<&'c mut PendingChange>,
}

impl<'c> CauseSearch<'c> {
    fn new(changes: &'c mut [PendingChange]) -> Option<Self> {
        let names = ServerNames::new(&changes.first()?.server);
        Some(Self {
            names,
            unexplained: changes.iter_mut().collect(),
        })
    }

    fn look_in(&mut self, date: NaiveDate, run: &Run) {
        let Some((server, observation)) = self.names.follow(run) else {
            return;
        };
        let mut cause_by_item = BTreeMap::new();
        for recorded in run
            .changes
            .iter()
            .filter(|recorded| recorded.server == server)
        {
            for name in std::iter::once(&recorded.name).chain(&recorded.was) {
                cause_by_item.insert((recorded.kind, name.as_str()), recorded.cause);
            }
        }

        for pending in &mut self.unexplained {
            let change = &pending.change;
            let mut names = std::iter::once(&change.name).chain(&change.was);
            let cause =
                names.find_map(|name| cause_by_item.get(&(change.kind, name.as_str())).copied());
            if let Some(cause) = cause {
                pending.cause = cause;
                pending.first_seen = Some(date);
            }
        }
        self.unexplained
            .retain(|pending| pending.first_seen.is_none());

        // Nothing was compared across an absence, or before the first answer.
        if observation.returned || observation.previous.is_none() {
            self.unexplained.clear();
        }
    }
}
