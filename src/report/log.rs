//! The result of `log`: the history of definitions, as reviews or word diffs, and as JSON.

use std::fmt::Write;

use anstyle::AnsiColor;
use chrono::NaiveDate;
use serde::Serialize;

use super::backfill::moved_dependencies;
use super::change::{coloured_grade, headline, versions_of, write_details};
use super::review::{ReviewLayout, terminal};
use super::startup::change_phrases;
use crate::dataset::files::{Attribution, RecordedChange, Versioned};
use crate::drift::{Change, Diff, FailOn, Witness};
use crate::history::{Edit, PastRevision, Revision, RevisionKind, StartupEvent};
use crate::json::pretty;
use crate::review::{Review, ServerChanges};
use crate::startup::StartupKind;
use crate::text::{count, inert, label, version_label};

#[derive(Clone, Copy, PartialEq)]
pub enum LogDetail {
    /// A review of each step. What a server arrived with is only counted.
    Review,
    /// Every change in full.
    Changes,
    /// Every change in full, and the definitions that a server arrived with too.
    ChangesAndArrivals,
}

/// Both lists are newest first, and are merged by date.
pub fn text(revisions: &[Revision], events: &[StartupEvent], detail: LogDetail) -> String {
    if revisions.is_empty() && events.is_empty() {
        return "Nothing in the history matches.\n".to_owned();
    }
    let mut out = String::new();
    let mut events = events.iter().peekable();
    for revision in revisions {
        while let Some(event) = events.next_if(|event| event.date >= revision.date) {
            write_startup_event(&mut out, event);
        }
        write_heading(&mut out, revision);
        let is_arrival = revision.occasion == RevisionKind::Arrival;
        match (detail, ServerChanges::of_revision(revision)) {
            (LogDetail::Review | LogDetail::Changes, _) if is_arrival => {}
            (LogDetail::Review, Some(changes)) => write_review(&mut out, changes),
            _ => {
                for edit in &revision.edits {
                    write_edit(&mut out, revision, edit);
                }
            }
        }
        out += "\n";
    }
    for event in events {
        write_startup_event(&mut out, event);
    }
    out
}

fn write_startup_event(out: &mut String, event: &StartupEvent) {
    let mut versions = Vec::from_iter(event.from_version.as_deref());
    versions.extend(event.version.as_deref());
    versions.dedup();
    let summary = format!("{} at start-up", count(event.changes.len(), "change"));
    write_title(out, (event.date, &event.server), &versions, &summary);
    for phrase in change_phrases(&event.changes, |_| None) {
        let _ = writeln!(out, "  {phrase}");
    }
    *out += "\n";
}

fn write_title(
    out: &mut String,
    (date, server): (NaiveDate, &str),
    versions: &[&str],
    summary: &str,
) {
    let versions: Vec<String> = versions.iter().map(|it| version_label(it)).collect();
    let title = format!("{date} {} {}", label(server), versions.join(" -> "));
    let yellow = AnsiColor::Yellow.on_default();
    let _ = writeln!(out, "{yellow}{}{yellow:#}: {summary}", title.trim_end());
}

fn write_review(out: &mut String, changes: ServerChanges) {
    let layout = ReviewLayout::new(&Review::new(&[changes], &FailOn::default()));
    let mut lines: Vec<String> = layout
        .verdicts
        .iter()
        .map(terminal::verdict_without_subject)
        .collect();
    lines.extend(terminal::sections(&layout).lines().map(str::to_owned));
    for line in lines.iter().filter(|line| !line.is_empty()) {
        let _ = writeln!(out, "  {line}");
    }
}

fn write_heading(out: &mut String, revision: &Revision) {
    let edits = revision.edits.len();
    let mut summary = match revision.occasion {
        RevisionKind::Arrival => format!("first seen, with {}", count(edits, "definition")),
        RevisionKind::Change => count(edits, "change"),
        RevisionKind::Return => format!("back on the list, with {}", count(edits, "difference")),
    };
    if let Some(past) = &revision.past {
        summary += &format!(" (reconstructed{})", remark(revision, past));
    }
    write_title(
        out,
        (revision.date, &revision.server),
        &versions_of(revision),
        &summary,
    );
}

/// Why a reconstructed revision is not a step, if it is not.
fn remark(revision: &Revision, past: &PastRevision) -> String {
    match past {
        PastRevision::Step => String::new(),
        PastRevision::Uncompared if revision.occasion == RevisionKind::Arrival => String::new(),
        PastRevision::Uncompared => "; no step: a release between them gave no surface".to_owned(),
        PastRevision::Side => "; no step: a side release".to_owned(),
        PastRevision::Dependency(None) => "; no release, by this date".to_owned(),
        PastRevision::Dependency(Some(attribution)) => {
            format!("; no release: {}", moved_dependencies(attribution))
        }
    }
}

fn write_edit(out: &mut String, revision: &Revision, edit: &Edit) {
    let recorded = &edit.recorded;
    let grade = coloured_grade(&recorded.impacts, recorded.severity);
    let headline = headline(
        &revision.server,
        recorded.kind,
        &recorded.name,
        recorded.op,
        recorded.was.as_deref(),
    );
    let cause = if revision.occasion == RevisionKind::Arrival {
        String::new()
    } else {
        format!("cause {}; ", recorded.cause)
    };
    let rules = inert(&recorded.rules.join(" "));
    let _ = writeln!(out, "  {grade} {headline} ({cause}{rules})");
    match &edit.change {
        Some(change) => write_details(out, change),
        None => *out += "    toolprint kept only hashes of the earlier text\n",
    }
}

#[derive(Serialize)]
struct LogJson<'a> {
    revisions: Vec<RevisionJson<'a>>,
    startup_changes: Vec<DatedStartupJson<'a>>,
}

#[derive(Serialize)]
struct DatedStartupJson<'a> {
    server: &'a str,
    date: NaiveDate,
    from_version: Option<&'a str>,
    version: Option<&'a str>,
    kind: StartupKind,
    name: &'a str,
}

#[derive(Serialize)]
pub(super) struct RevisionJson<'a> {
    server: &'a str,
    date: NaiveDate,
    occasion: RevisionKind,
    reconstructed: bool,
    /// It leads from one release to the next.
    step: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    attribution: Option<&'a Attribution>,
    from_version: Option<&'a str>,
    version: Option<&'a str>,
    changes: Vec<EditJson<'a>>,
}

#[derive(Serialize)]
struct EditJson<'a> {
    #[serde(flatten)]
    recorded: &'a RecordedChange,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<&'a Witness>,
    diffs: Option<&'a [Diff]>,
}

impl RevisionJson<'_> {
    pub(super) fn drop_diffs(&mut self) {
        for change in &mut self.changes {
            change.diffs = None;
        }
    }
}

pub fn json(revisions: &[Revision], events: &[StartupEvent]) -> String {
    let mut startup_changes = Vec::new();
    for event in events {
        startup_changes.extend(event.changes.iter().map(|change| DatedStartupJson {
            server: &event.server,
            date: event.date,
            from_version: event.from_version.as_deref(),
            version: event.version.as_deref(),
            kind: change.kind,
            name: &change.name,
        }));
    }
    pretty(&Versioned::from(LogJson {
        revisions: revisions.iter().map(revision_json).collect(),
        startup_changes,
    }))
}

pub(super) fn revision_json(revision: &Revision) -> RevisionJson<'_> {
    RevisionJson {
        server: &revision.server,
        date: revision.date,
        occasion: revision.occasion,
        reconstructed: revision.is_reconstructed(),
        step: revision.is_step(),
        attribution: match &revision.past {
            Some(PastRevision::Dependency(attribution)) => attribution.as_ref(),
            _ => None,
        },
        from_version: revision.from_version.as_deref(),
        version: revision.version.as_deref(),
        changes: revision.edits.iter().map(edit_json).collect(),
    }
}

fn edit_json(edit: &Edit) -> EditJson<'_> {
    EditJson {
        recorded: &edit.recorded,
        witness: edit.change.as_ref().and_then(Change::witness),
        diffs: edit.change.as_ref().map(|change| change.diffs.as_slice()),
    }
}
