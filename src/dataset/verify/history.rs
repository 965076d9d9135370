//! Reports what `losses` finds in git's history, and says so where there is no history to check.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;

use super::commits::CommitReader;
use super::losses::{HistoryAudit, Loss, LossKind};
use super::{HistoryDepth, Verifier};
use crate::dataset::git::{GitError, GitResult};
use crate::dataset::runs::RunKey;
use crate::text::count;

const SHORT_ID_DIGITS: usize = 12;

impl Verifier<'_> {
    pub(super) fn check_history(&mut self, reader: Option<&mut CommitReader>) -> HistoryAudit {
        let mut audit = HistoryAudit::default();
        let Some(reader) = reader else {
            self.skip_history("this folder is not in a git repository");
            return audit;
        };
        match self.read_history(reader, &mut audit) {
            Ok(()) => {}
            Err(error @ GitError::MissingObject(_)) => {
                self.depth = HistoryDepth::Partial;
                self.skip_history(&error.to_string());
            }
            Err(error) => self.report(".git", format!("cannot be read: {error}")),
        }
        self.report_losses(&audit);
        self.merged_dates = audit.merged_dates.clone();
        audit
    }

    fn read_history(
        &mut self,
        reader: &mut CommitReader,
        audit: &mut HistoryAudit,
    ) -> GitResult<()> {
        let Some(head) = reader.repository.head()? else {
            self.skip_history("nothing is committed");
            return Ok(());
        };
        if !reader.repository.shallow_commits()?.is_empty() {
            self.depth = HistoryDepth::Partial;
            self.skip_history(
                "this is a shallow clone, so only its own commits were checked. Run \
                 `git fetch --unshallow`",
            );
        }
        // The working tree is checked even where the history cannot be.
        let commits = audit.add_commits(reader, head);
        audit.add_working_tree(reader, head, &self.runs)?;
        if audit.has_uncommitted_runs {
            self.note(
                "some runs are not committed. The record includes them, but `analyse` does not",
            );
        }
        commits
    }

    fn skip_history(&mut self, why: &str) {
        if !self.runs.by_file.is_empty() {
            self.result.unchecked.push(format!(
                "whether a committed run was later dropped or altered: {why}"
            ));
        }
    }

    fn report_losses(&mut self, audit: &HistoryAudit) {
        let mut by_commit = BTreeMap::<(Option<ObjectId>, LossKind), Vec<&Loss>>::new();
        for loss in audit.lasting_losses(&self.runs) {
            if loss.kind == LossKind::Replaced {
                self.replaced_dates.insert(loss.run.date);
            } else if self.is_declared(&loss.run) {
                continue;
            } else {
                self.result.undeclared.insert(loss.run.clone());
            }
            let group = by_commit.entry((loss.commit, loss.kind));
            group.or_default().push(loss);
        }
        for losses in by_commit.values() {
            self.report_commit(losses);
        }
    }

    /// `losses` are of one kind, and by one commit.
    fn report_commit(&mut self, losses: &[&Loss]) {
        let first = losses[0];
        let runs: BTreeSet<&RunKey> = losses.iter().map(|loss| &loss.run).collect();
        let runs = describe_runs(&runs);
        let author = match first.commit {
            Some(commit) => format!("commit {}", commit.to_hex_with_len(SHORT_ID_DIGITS)),
            None => "an uncommitted edit".to_owned(),
        };
        let verb = match first.kind {
            LossKind::Dropped => "dropped",
            LossKind::Altered => "altered",
            LossKind::Replaced => {
                self.note(format!(
                    "merge {author} left out {runs}, because its other side had recorded the same \
                     date"
                ));
                return;
            }
        };
        let problem = format!("is not as it was committed: {author} {verb} {runs}");
        self.report(&first.file.path(), problem);
    }
}

/// As in `2 runs of 2030-01-02 to 2030-01-03`.
fn describe_runs(runs: &BTreeSet<&RunKey>) -> String {
    let number = count(runs.len(), "run");
    match (runs.first(), runs.last()) {
        (Some(first), Some(last)) if first.date != last.date => {
            format!("{number} of {} to {}", first.date, last.date)
        }
        (Some(first), _) => format!("{number} of {}", first.date),
        _ => number,
    }
}
