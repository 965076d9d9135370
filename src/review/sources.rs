//! What a review is made from: the result of a check, or a step in history.

use super::{OpenedFile, ReviewedChange, ServerChanges};
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::history::Revision;

impl<'a> ServerChanges<'a> {
    /// Every server that was compared with the baseline, whether or not it differs.
    pub fn of_verdict(verdict: &'a Verdict) -> Vec<Self> {
        let observed = verdict.observed;
        let mut servers = Vec::new();
        for (server, approved_version) in &verdict.approved_versions {
            let finding = observed.findings.servers.get(server);
            let assessment = finding.and_then(|finding| finding.assessment.as_ref());
            let pending = verdict
                .changes_and_arrivals()
                .filter(|pending| pending.server == *server);
            servers.push(Self {
                server,
                from_version: approved_version.as_deref(),
                version: finding.and_then(|finding| finding.capture.version()),
                tokens_after: assessment.map(|assessment| assessment.tokens),
                is_republished: verdict.republished_servers().any(|name| name == server),
                opened_files: OpenedFile::among(&observed.run.startup_changes, server, |change| {
                    verdict.startup_exception(change).is_some()
                }),
                changes: pending.map(|pending| reviewed(verdict, pending)).collect(),
            });
        }
        servers
    }

    /// `None` where the text of some edit was not kept.
    pub fn of_revision(revision: &'a Revision) -> Option<Self> {
        let mut changes = Vec::new();
        for edit in &revision.edits {
            let mut reviewed = ReviewedChange::new(edit.change.as_ref()?);
            reviewed.causes = vec![edit.recorded.cause];
            changes.push(reviewed);
        }
        Some(Self {
            server: &revision.server,
            from_version: revision.from_version.as_deref(),
            version: revision.version.as_deref(),
            tokens_after: None,
            is_republished: false,
            opened_files: Vec::new(),
            changes,
        })
    }
}

fn reviewed<'a>(verdict: &Verdict, pending: &'a PendingChange) -> ReviewedChange<'a> {
    ReviewedChange {
        change: &pending.change,
        grades: verdict.unexcepted_grades(pending),
        causes: pending.causes.clone(),
        first_seen: pending.first_seen,
    }
}
