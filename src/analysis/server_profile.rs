//! Everything that is known of one server: its rates, revisions, costs and past releases.

use chrono::{Datelike, NaiveDate};

use super::counts::tool_count;
use super::coverage::PastDayCounts;
use super::rates::ServerFigures;
use super::releases::{PastRelease, ReleaseCounts};
use crate::assess::Assessment;
use crate::dataset::files::Finding;
use crate::drift::Cause;
use crate::history::{Revision, RevisionKind, Timeline, TimelineEntry};

pub struct ServerProfile<'a> {
    pub timeline: &'a Timeline,
    pub rates: &'a ServerFigures<'a>,
    /// Oldest first.
    pub(super) revisions: Vec<Revision>,
    /// At its first answer, at each answer with a different surface, and at its last answer.
    pub token_costs: Vec<TokenCost>,
    /// The finding of its last answer.
    pub last_finding: Option<Finding>,
    /// Oldest first.
    pub past_releases: Vec<PastRelease>,
    pub past_days: PastDayCounts,
}

/// What a server's tools cost in a model's context on one date.
#[derive(Clone, Copy)]
pub struct TokenCost {
    pub date: NaiveDate,
    pub tokens: usize,
}

/// One observed revision, together with its server.
#[derive(Clone, Copy)]
pub struct ServerRevision<'a> {
    pub server: &'a ServerProfile<'a>,
    pub revision: &'a Revision,
    /// Its position among the server's revisions.
    index: usize,
}

impl ServerRevision<'_> {
    /// 1 for the server's first revision on that date, 2 for the second, and so on.
    pub fn number_within_date(&self) -> usize {
        let so_far = self.server.revisions[..=self.index].iter().rev();
        so_far
            .take_while(|other| other.date == self.revision.date)
            .count()
    }

    pub fn is_newest(&self) -> bool {
        self.index + 1 == self.server.revisions.len()
    }

    fn is_drift(&self) -> bool {
        let mut edits = self.revision.edits.iter();
        let has_own_change = edits.any(|edit| edit.recorded.cause.counts_as_drift());
        self.revision.occasion == RevisionKind::Change && has_own_change
    }

    /// The definitions changed because the entry was moved to another version.
    fn is_pin_bump(&self) -> bool {
        let revision = self.revision;
        let mut edits = revision.edits.iter();
        let follows_edit = edits.any(|edit| edit.recorded.cause == Cause::Config);
        let versions = revision
            .from_version
            .as_ref()
            .zip(revision.version.as_ref());
        follows_edit && versions.is_some_and(|(from, to)| from != to)
    }
}

impl ServerProfile<'_> {
    pub fn name(&self) -> &str {
        &self.timeline.name
    }

    pub fn first_entry(&self) -> Option<&TimelineEntry> {
        self.timeline.entries.first()
    }

    pub fn last_entry(&self) -> Option<&TimelineEntry> {
        self.timeline.entries.last()
    }

    pub fn last_answer(&self) -> Option<&TimelineEntry> {
        self.timeline.entries.iter().rfind(|entry| entry.answered())
    }

    /// At its last answer.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.last_finding.as_ref()?.assessment.as_ref()
    }

    /// At its last answer.
    pub fn tool_count(&self) -> Option<usize> {
        self.assessment().map(tool_count)
    }

    pub fn revision_count(&self) -> usize {
        self.revisions.len()
    }

    pub fn revisions_newest_first(&self) -> impl Iterator<Item = ServerRevision<'_>> {
        let numbered = self.revisions.iter().enumerate().rev();
        numbered.map(|(index, revision)| ServerRevision {
            server: self,
            revision,
            index,
        })
    }

    /// The revisions that hold a change of the server's own.
    pub fn drift_newest_first(&self) -> Vec<ServerRevision<'_>> {
        self.revisions_newest_first()
            .filter(ServerRevision::is_drift)
            .collect()
    }

    /// Drift, and bumped pins. Those are in no rate, but show what a release changed all the same.
    pub fn news_newest_first(&self) -> Vec<ServerRevision<'_>> {
        self.revisions_newest_first()
            .filter(|found| found.is_drift() || found.is_pin_bump())
            .collect()
    }

    /// The years that have a revision, newest first.
    pub fn years(&self) -> Vec<i32> {
        let newest_first = self.revisions.iter().rev();
        let mut years: Vec<i32> = newest_first.map(|revision| revision.date.year()).collect();
        years.dedup();
        years
    }

    pub fn release_counts(&self) -> ReleaseCounts {
        ReleaseCounts::of(&self.past_releases)
    }

    /// The cost of each past release that started, on the date of its publication.
    pub fn release_token_costs(&self) -> Vec<TokenCost> {
        let mut costs = Vec::new();
        for past in &self.past_releases {
            if let Some(tokens) = past.tokens {
                let date = past.release.published.date_naive();
                costs.push(TokenCost { date, tokens });
            }
        }
        costs
    }
}
