//! Arranges changes so that a person can decide on them (pure).
//!
//! A review has four parts, the most serious first:
//!
//! 1. `summary`: one verdict for each server.
//! 2. `edits`: what is suspicious, breaking or a matter of permissions, with identical edits grouped.
//! 3. `passages`: all the new text, split by `sentences`, at its `places`. What is wholly new
//!    has an `outline`, which starts with its `signature`.
//! 4. A count of everything else.
//!
//! `sources` and `difference` gather the changes, and `report::review` renders the result.

mod difference;
mod edits;
mod outline;
mod passages;
mod places;
mod sentences;
mod signature;
mod sources;
mod summary;

use std::collections::BTreeMap;

use chrono::NaiveDate;

pub use difference::Difference;
pub use edits::{EditGroup, ItemName};
pub use outline::DefinitionOutline;
pub use passages::{Passage, PassageGroup, PassageKind};
pub use summary::{ServerSummary, VersionStep, summaries};

use crate::drift::{Cause, Change, FailOn, Grade, Impact, Impacts, startup_grade};
use crate::startup::StartupChange;

/// One server, before and after.
pub struct ServerChanges<'a> {
    pub server: &'a str,
    pub from_version: Option<&'a str>,
    pub version: Option<&'a str>,
    /// What all of its tools cost afterwards, where that is known.
    pub tokens_after: Option<usize>,
    /// Its package has other bytes under the same version number.
    pub is_republished: bool,
    pub opened_files: Vec<OpenedFile<'a>>,
    pub changes: Vec<ReviewedChange<'a>>,
}

/// A credential file that a server has begun to open as it starts.
pub struct OpenedFile<'a> {
    pub name: &'a str,
    pub is_excepted: bool,
}

impl<'a> OpenedFile<'a> {
    pub fn among(
        changes: &'a [StartupChange],
        server: &str,
        is_excepted: impl Fn(&StartupChange) -> bool,
    ) -> Vec<Self> {
        let mut files = Vec::new();
        for change in changes {
            if change.server == server && startup_grade(change).is_some() {
                files.push(Self {
                    name: &change.name,
                    is_excepted: is_excepted(change),
                });
            }
        }
        files
    }
}

impl ServerChanges<'_> {
    fn has_verdict(&self) -> bool {
        self.is_republished || !self.opened_files.is_empty() || !self.changes.is_empty()
    }
}

pub struct ReviewedChange<'a> {
    pub change: &'a Change,
    /// The grades that no exception covers. The change is excepted if there are none.
    pub grades: Vec<Grade>,
    pub causes: Vec<Cause>,
    pub first_seen: Option<NaiveDate>,
}

impl<'a> ReviewedChange<'a> {
    /// A change with no history and no exceptions.
    pub fn new(change: &'a Change) -> Self {
        Self {
            change,
            grades: change.grades(),
            causes: Vec::new(),
            first_seen: None,
        }
    }

    fn has(&self, impact: Impact) -> bool {
        self.grades.iter().any(|grade| grade.impact == impact)
    }
}

pub struct Review<'a> {
    /// The servers that changed, the most serious first.
    pub servers: Vec<ServerReview<'a>>,
    /// How many changes have edits of each impact that are not shown.
    pub folded: BTreeMap<Impact, usize>,
    pub excepted: usize,
}

pub struct ServerReview<'a> {
    pub server: &'a str,
    pub summary: ServerSummary<'a>,
    /// Those of the summary's impacts that exceptions do not wholly cover.
    pub unexcepted: Impacts,
    pub is_republished: bool,
    /// Those that no exception covers.
    pub opened_files: Vec<&'a str>,
    pub causes: Vec<Cause>,
    pub first_seen: Option<NaiveDate>,
    /// Every edit that is not excepted: the most serious first, and then the most widespread.
    pub edits: Vec<EditGroup<'a>>,
    pub text: Vec<PassageGroup<'a>>,
}

impl<'a> Review<'a> {
    /// An edit that `gate` stops is shown whatever its impact, so that a failure explains itself.
    pub fn new(servers: &'a [ServerChanges<'a>], gate: &FailOn) -> Self {
        let mut review = Self {
            servers: Vec::new(),
            folded: BTreeMap::new(),
            excepted: 0,
        };
        for server in servers.iter().filter(|server| server.has_verdict()) {
            for reviewed in &server.changes {
                review.count_folded(reviewed, gate);
            }
            review.servers.push(ServerReview::new(server, gate));
        }
        review.servers.sort_by_key(ServerReview::seriousness);
        passages::drop_repeated_sentences(
            review
                .servers
                .iter_mut()
                .flat_map(|server| &mut server.text),
        );
        review
    }

    fn count_folded(&mut self, reviewed: &ReviewedChange, gate: &FailOn) {
        if reviewed.grades.is_empty() {
            self.excepted += 1;
        }
        for impact in reviewed.change.impacts().iter() {
            let is_folded =
                |grade: &Grade| grade.impact == impact && !edits::is_shown(*grade, gate);
            if !impact.needs_review() && reviewed.grades.iter().any(is_folded) {
                *self.folded.entry(impact).or_default() += 1;
            }
        }
    }
}

impl<'a> ServerReview<'a> {
    /// A sort key. A server whose changes are all excepted comes last.
    fn seriousness(&self) -> Impact {
        if self.is_republished || !self.opened_files.is_empty() {
            return Impact::Suspicious;
        }
        self.unexcepted.most_serious().unwrap_or(Impact::Notation)
    }

    fn new(server: &'a ServerChanges<'a>, gate: &FailOn) -> Self {
        let changes = &server.changes;
        let mut causes: Vec<Cause> = changes
            .iter()
            .flat_map(|reviewed| reviewed.causes.clone())
            .collect();
        causes.sort();
        causes.dedup();
        let grades = changes.iter().flat_map(|reviewed| &reviewed.grades);
        let with_text = changes.iter().filter(|reviewed| reviewed.has(Impact::Text));
        let opened_files = server.opened_files.iter().filter(|it| !it.is_excepted);
        Self {
            server: server.server,
            summary: ServerSummary::of(server),
            is_republished: server.is_republished,
            opened_files: opened_files.map(|file| file.name).collect(),
            unexcepted: grades.map(|grade| grade.impact).collect(),
            causes,
            first_seen: changes
                .iter()
                .filter_map(|reviewed| reviewed.first_seen)
                .min(),
            edits: edits::group(changes, gate),
            text: passages::group(with_text.map(|reviewed| reviewed.change)),
        }
    }
}
