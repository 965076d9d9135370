//! The results of `log` and `diff`: changes to definitions, as word diffs and as JSON.

use std::fmt::Write;

use anstyle::AnsiColor;
use chrono::NaiveDate;
use serde::Serialize;

use super::change::{
    ChangeJson, coloured_severity, headline, headline_of, versions_of, write_details,
};
use crate::dataset::files::{RecordedChange, Versioned};
use crate::drift::{Change, Diff};
use crate::history::{Edit, Revision, RevisionKind};
use crate::json::pretty;
use crate::text::{count, inert, label};

/// What a server arrived with is only counted, unless `show_arrivals` is set.
pub fn text(revisions: &[Revision], show_arrivals: bool) -> String {
    if revisions.is_empty() {
        return "Nothing in the history matches.\n".to_owned();
    }
    let mut out = String::new();
    for revision in revisions {
        write_heading(&mut out, revision);
        if show_arrivals || revision.occasion != RevisionKind::Arrival {
            for edit in &revision.edits {
                write_edit(&mut out, revision, edit);
            }
        }
        out += "\n";
    }
    out
}

fn write_heading(out: &mut String, revision: &Revision) {
    let versions: Vec<String> = versions_of(revision).into_iter().map(label).collect();
    let server = label(&revision.server);
    let title = format!("{} {server} {}", revision.date, versions.join(" -> "));
    let edits = revision.edits.len();
    let mut summary = match revision.occasion {
        RevisionKind::Arrival => format!("first seen, with {}", count(edits, "definition")),
        RevisionKind::Change => count(edits, "change"),
        RevisionKind::Return => format!("back on the list, with {}", count(edits, "difference")),
    };
    if revision.reconstructed {
        summary += " (reconstructed)";
    }
    let yellow = AnsiColor::Yellow.on_default();
    let _ = writeln!(out, "{yellow}{}{yellow:#}: {summary}", title.trim_end());
}

fn write_edit(out: &mut String, revision: &Revision, edit: &Edit) {
    let recorded = &edit.recorded;
    let severity = coloured_severity(recorded.severity);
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
    let _ = writeln!(out, "  {severity} {headline} ({cause}{rules})");
    match &edit.change {
        Some(change) => write_details(out, change),
        None => *out += "    toolprint kept only hashes of the earlier text\n",
    }
}

#[derive(Serialize)]
struct LogJson<'a> {
    revisions: Vec<RevisionJson<'a>>,
}

#[derive(Serialize)]
struct RevisionJson<'a> {
    server: &'a str,
    date: NaiveDate,
    occasion: RevisionKind,
    reconstructed: bool,
    from_version: Option<&'a str>,
    version: Option<&'a str>,
    changes: Vec<EditJson<'a>>,
}

#[derive(Serialize)]
struct EditJson<'a> {
    #[serde(flatten)]
    recorded: &'a RecordedChange,
    diffs: Option<&'a [Diff]>,
}

pub fn json(revisions: &[Revision]) -> String {
    pretty(&Versioned::from(LogJson {
        revisions: revisions.iter().map(revision_json).collect(),
    }))
}

fn revision_json(revision: &Revision) -> RevisionJson<'_> {
    RevisionJson {
        server: &revision.server,
        date: revision.date,
        occasion: revision.occasion,
        reconstructed: revision.reconstructed,
        from_version: revision.from_version.as_deref(),
        version: revision.version.as_deref(),
        changes: revision.edits.iter().map(edit_json).collect(),
    }
}

fn edit_json(edit: &Edit) -> EditJson<'_> {
    EditJson {
        recorded: &edit.recorded,
        diffs: edit.change.as_ref().map(|change| change.diffs.as_slice()),
    }
}

/// What `diff` found.
#[derive(Default)]
pub struct Difference {
    /// Each change, after its server's name.
    pub changes: Vec<(String, Change)>,
    /// Servers that only one side has. They were not compared.
    pub only_before: Vec<String>,
    pub only_after: Vec<String>,
}

#[derive(Serialize)]
struct DifferenceJson<'a> {
    changes: Vec<ChangeJson<'a>>,
    only_before: &'a [String],
    only_after: &'a [String],
}

impl Difference {
    pub fn text(&self) -> String {
        let mut out = String::new();
        for (server, change) in &self.changes {
            let severity = coloured_severity(change.severity());
            let _ = writeln!(out, "{severity} {}", headline_of(server, change));
            write_details(&mut out, change);
        }
        write_uncompared(&mut out, "first", &self.only_before);
        write_uncompared(&mut out, "second", &self.only_after);
        let _ = writeln!(out, "{}.", count(self.changes.len(), "change"));
        out
    }

    pub fn json(&self) -> String {
        let changes = self
            .changes
            .iter()
            .map(|(server, change)| ChangeJson::new(server, change, None));
        pretty(&Versioned::from(DifferenceJson {
            changes: changes.collect(),
            only_before: &self.only_before,
            only_after: &self.only_after,
        }))
    }
}

fn write_uncompared(out: &mut String, side: &str, servers: &[String]) {
    if !servers.is_empty() {
        let names: Vec<String> = servers.iter().map(|name| label(name)).collect();
        let _ = writeln!(out, "Only in the {side}: {}", names.join(", "));
    }
}
