//! The messages of driftlog's commits. Scripts read their trailers.

use crate::dataset::files::{Baseline, BaselineEntry, BaselineLayout, DailyCounts};
use crate::dataset::update::{EntryUpdate, UpdateKind};
use crate::dataset::{Dataset, DatasetReader, PendingChange, Result, layout};
use crate::drift::{Impacts, rule};
use crate::text::{count, inert, label};
use crate::toolprint;

pub const FOR_CHARTS: &str = "Redraw the charts\n\nKind: report\n";
pub const FOR_EDITED_BASELINE: &str = "Update the baseline\n\nKind: edit\n";
const FOR_RELEASES: &str = "Reconstruct past releases\n\nKind: backfill\n";
const FOR_EDITED_RECORDS: &str = "Update the records\n\nKind: edit\n";

const MAX_LISTED_CHANGES: usize = 200;

/// `files` are the records that the commit changes.
pub fn for_records(dataset: &Dataset, files: &[String]) -> Result<String> {
    let dates = files
        .iter()
        .filter_map(|file| layout::date_of_observations(file));
    let Some(date) = dates.max() else {
        let has_releases = files.iter().any(|file| file.starts_with(layout::RELEASES));
        let message = if has_releases {
            FOR_RELEASES
        } else {
            FOR_EDITED_RECORDS
        };
        return Ok(message.to_owned());
    };
    let counts = DailyCounts::of(&dataset.day(date)?);
    let subject = format!(
        "Record {date}: {} of {} answered, {}, {}",
        counts.reachable,
        counts.watched,
        count(counts.tools, "tool"),
        count(counts.drift_changes, "change")
    );
    Ok(format!(
        "{subject}\n\nKind: observation\nObserved: {date}\n"
    ))
}

pub fn for_migration(layout: BaselineLayout) -> String {
    format!("Use the {layout} layout\n\nNo definition changes.\n\nKind: migration\n")
}

/// The first baseline is one commit, however many servers it has.
pub fn for_first_baseline(
    before: &Baseline,
    updates: &[EntryUpdate],
    signed_entry: &BaselineEntry,
    author: &str,
) -> String {
    let (verb, kind) = if before.inherited.has_servers() {
        (toolprint::CONVERSION_SUBJECT, UpdateKind::Conversion)
    } else {
        ("Adopt", UpdateKind::Adoption)
    };
    let servers = count(updates.len(), "server");
    let tools = updates
        .iter()
        .map(|update| update.after.surface.tools().len())
        .sum();
    let mut message = CommitMessage::new(format!("{verb} {servers} with {}", count(tools, "tool")));
    for update in updates {
        message.body.push(format!("- {}", update.subject()));
        message.add_trailer("Server", label(update.server));
    }
    message.add_trailer("Kind", kind);
    message.finish(signed_entry, author)
}

pub fn for_update(update: &EntryUpdate, author: &str) -> String {
    let mut message = CommitMessage::new(update.subject());
    let mut changes: Vec<&PendingChange> = update.changes.iter().collect();
    changes.sort_by_cached_key(|pending| pending.change.impacts().most_serious());
    for pending in changes.iter().take(MAX_LISTED_CHANGES) {
        message.body.push(describe_change(pending));
    }
    let unlisted = update.changes.len().saturating_sub(MAX_LISTED_CHANGES);
    if unlisted > 0 {
        message.body.push(format!("- and {unlisted} more"));
    }
    message.add_trailer("Server", label(update.server));
    message.add_trailer("Kind", update.kind);
    for cause in update.causes() {
        message.add_trailer("Cause", cause);
    }
    let grades = changes.iter().flat_map(|pending| pending.change.grades());
    for impact in grades.map(|grade| grade.impact).collect::<Impacts>().iter() {
        message.add_trailer("Impact", impact);
    }
    message.finish(update.after, author)
}

fn describe_change(pending: &PendingChange) -> String {
    let change = &pending.change;
    let fired = change.rules().into_iter().filter_map(rule);
    let rules: Vec<String> = fired
        .map(|rule| format!("{} {}", rule.id, rule.name))
        .collect();
    format!(
        "- {}: {} {} {} ({}, {}): {}",
        change.impacts(),
        change.op.as_str(),
        change.kind.as_str(),
        label(&change.name),
        change.severity().as_str(),
        pending.causes_in_order(),
        rules.join(", ")
    )
}

struct CommitMessage {
    subject: String,
    body: Vec<String>,
    trailers: Vec<String>,
}

impl CommitMessage {
    fn new(subject: String) -> Self {
        Self {
            subject,
            body: Vec::new(),
            trailers: Vec::new(),
        }
    }

    fn add_trailer(&mut self, key: &str, value: impl std::fmt::Display) {
        self.trailers.push(format!("{key}: {value}"));
    }

    /// Adds the note, the date and the approver that the baseline's entry holds.
    fn finish(mut self, entry: &BaselineEntry, author: &str) -> String {
        self.add_trailer("Observed", entry.observed);
        self.add_trailer(
            "Approved-by",
            inert(entry.approved_by.as_deref().unwrap_or(author)),
        );
        let mut paragraphs = vec![
            escape_github_commands(&self.subject),
            escape_github_commands(&self.body.join("\n")),
            entry.note.as_deref().map(inert).unwrap_or_default(),
            self.trailers.join("\n"),
        ];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.join("\n\n") + "\n"
    }
}

/// GitHub acts on a commit message: it closes `fixes #1`, notifies `@name` and obeys `[skip ci]`.
fn escape_github_commands(text: &str) -> String {
    text.replace('#', "\\u0023")
        .replace('[', "\\u005b")
        .replace("://", "\\u003a//")
        .replace(" @", " \\u0040")
        .replace("GH-", "GH\\u002d")
        .replace("gh-", "gh\\u002d")
}
