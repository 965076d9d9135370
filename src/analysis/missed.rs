//! How many of the recorded changes other records' digests would not have shown.

use std::collections::BTreeMap;

use serde::Serialize;

use super::days::ServerDay;
use crate::drift::Change;
use crate::history::Revision;
use crate::surface::foreign::{self, DigestFormat};

#[derive(Debug, Serialize)]
pub struct MissedChanges {
    /// The denominator: the counted changes whose text is stored both before and after.
    pub of: usize,
    pub by_format: BTreeMap<&'static str, usize>,
}

impl Default for MissedChanges {
    /// Every current format is listed, even if it turns out to miss nothing.
    fn default() -> Self {
        let zeros = DigestFormat::CURRENT.map(|format| (format.as_str(), 0));
        Self {
            of: 0,
            by_format: zeros.into(),
        }
    }
}

impl MissedChanges {
    /// Adds the edits in one server's `revisions` that its `days` count as drift.
    pub(super) fn add_server(&mut self, days: &[ServerDay], revisions: &[Revision]) {
        for revision in revisions {
            let Ok(index) = days.binary_search_by_key(&revision.date, |day| day.date) else {
                continue;
            };
            let day = &days[index];
            for edit in &revision.edits {
                let is_counted = day.drift().any(|counted| *counted.change == edit.recorded);
                if is_counted && let Some(change) = &edit.change {
                    self.add_change(change);
                }
            }
        }
    }

    fn add_change(&mut self, change: &Change) {
        self.of += 1;
        for format in foreign::missed(change.before.as_ref(), change.after.as_ref()) {
            *self.by_format.entry(format.as_str()).or_default() += 1;
        }
    }
}
