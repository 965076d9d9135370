//! How many of the recorded changes other records' digests would not have shown.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ServerFigures;
use crate::history::Revision;
use crate::surface::foreign::{self, DigestFormat};

#[derive(Debug, Serialize)]
pub struct Missed {
    /// The counted changes whose text is stored on both sides.
    pub of: usize,
    pub by_format: BTreeMap<&'static str, usize>,
}

impl Default for Missed {
    fn default() -> Self {
        Self {
            of: 0,
            by_format: DigestFormat::CURRENT
                .map(|format| (format.as_str(), 0))
                .into(),
        }
    }
}

impl Missed {
    pub fn add(&mut self, server: &ServerFigures, revisions: &[Revision]) {
        for revision in revisions {
            let Ok(at) = server
                .days
                .binary_search_by_key(&revision.date, |day| day.date)
            else {
                continue;
            };
            let counted = revision.edits.iter().filter(|edit| {
                server.days[at]
                    .drift()
                    .any(|one| *one.change == edit.recorded)
            });
            for change in counted.filter_map(|edit| edit.change.as_ref()) {
                self.of += 1;
                for format in foreign::missed(change.before.as_ref(), change.after.as_ref()) {
                    *self.by_format.entry(format.as_str()).or_default() += 1;
                }
            }
        }
    }
}
