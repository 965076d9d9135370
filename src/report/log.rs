//! The history of definitions, as word diffs.

use std::fmt::Write;

use anstyle::AnsiColor;
use chrono::NaiveDate;
use serde::Serialize;

use super::change::{ChangeJson, headline, headline_of, severity_style, write_details};
use crate::dataset::files::{RecordedChange, Versioned};
use crate::drift::{Change, Diff};
use crate::history::{Revision, RevisionKind};
use crate::json::pretty;
use crate::text::{count, inert, label};

/// `in_full` shows what a server arrived with, which is otherwise only counted.
pub fn text(revisions: &[Revision], in_full: bool) -> String {
    let (mut out, yellow) = (String::new(), AnsiColor::Yellow.on_default());
    for revision in revisions {
        let from = revision
            .from_version
            .as_ref()
            .filter(|_| revision.from_version != revision.version);
        let versions: Vec<String> = from
            .into_iter()
            .chain(&revision.version)
            .map(|version| label(version))
            .collect();
        let what = match revision.occasion {
            RevisionKind::Arrival => format!(
                "first seen, with {}",
                count(revision.edits.len(), "definition")
            ),
            RevisionKind::Change => count(revision.edits.len(), "change"),
            RevisionKind::Return => {
                format!(
                    "back on the list, with {}",
                    count(revision.edits.len(), "difference")
                )
            }
        };
        let source = if revision.reconstructed {
            " (reconstructed)"
        } else {
            ""
        };
        let title = format!(
            "{} {} {}",
            revision.date,
            label(&revision.server),
            versions.join(" -> ")
        );
        let _ = writeln!(
            out,
            "{yellow}{}{yellow:#}: {what}{source}",
            title.trim_end()
        );
        for edit in revision
            .edits
            .iter()
            .filter(|_| in_full || revision.occasion != RevisionKind::Arrival)
        {
            let RecordedChange {
                kind,
                name,
                op,
                was,
                severity,
                rules,
                cause,
                ..
            } = &edit.recorded;
            let (style, headline) = (
                severity_style(*severity),
                headline(&revision.server, *kind, name, *op, was.as_deref()),
            );
            let cause = if revision.occasion == RevisionKind::Arrival {
                String::new()
            } else {
                format!("cause {cause}; ")
            };
            let _ = writeln!(
                out,
                "  {style}{}{style:#} {headline} ({cause}{})",
                severity.as_str(),
                inert(&rules.join(" "))
            );
            match &edit.change {
                Some(change) => write_details(&mut out, change),
                None => out += "    toolprint kept only hashes of the earlier text\n",
            }
        }
        out += "\n";
    }
    if out.is_empty() {
        "Nothing in the history matches.\n".to_owned()
    } else {
        out
    }
}

#[derive(Serialize)]
struct RevisionJson<'a> {
    server: &'a str,
    date: NaiveDate,
    occasion: RevisionKind,
    reconstructed: bool,
    from_version: &'a Option<String>,
    version: &'a Option<String>,
    changes: Vec<EditJson<'a>>,
}

#[derive(Serialize)]
struct EditJson<'a> {
    #[serde(flatten)]
    recorded: &'a RecordedChange,
    diffs: Option<&'a [Diff]>,
}

pub fn json(revisions: &[Revision]) -> String {
    #[derive(Serialize)]
    struct Log<'a> {
        revisions: Vec<RevisionJson<'a>>,
    }
    let revisions = revisions.iter().map(|revision| {
        let Revision {
            server,
            date,
            occasion,
            reconstructed,
            from_version,
            version,
            edits,
        } = revision;
        let changes = edits.iter().map(|edit| EditJson {
            recorded: &edit.recorded,
            diffs: edit.change.as_ref().map(|change| &change.diffs[..]),
        });
        RevisionJson {
            server,
            date: *date,
            occasion: *occasion,
            reconstructed: *reconstructed,
            from_version,
            version,
            changes: changes.collect(),
        }
    });
    pretty(&Versioned::from(Log {
        revisions: revisions.collect(),
    }))
}

/// What `diff` found.
#[derive(Default)]
pub struct Difference {
    pub changes: Vec<(String, Change)>,
    /// Servers that only one side has. They were not compared.
    pub only_before: Vec<String>,
    pub only_after: Vec<String>,
}

impl Difference {
    pub fn text(&self) -> String {
        let mut out = String::new();
        for (server, change) in &self.changes {
            let style = severity_style(change.severity());
            let _ = writeln!(
                out,
                "{style}{}{style:#} {}",
                change.severity().as_str(),
                headline_of(server, change)
            );
            write_details(&mut out, change);
        }
        for (side, servers) in [("first", &self.only_before), ("second", &self.only_after)]
            .iter()
            .filter(|(_, all)| !all.is_empty())
        {
            let _ = writeln!(
                out,
                "Only in the {side}: {}",
                servers
                    .iter()
                    .map(|name| label(name))
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
        out + &count(self.changes.len(), "change") + ".\n"
    }

    pub fn json(&self) -> String {
        #[derive(Serialize)]
        struct Json<'a> {
            changes: Vec<ChangeJson<'a>>,
            only_before: &'a [String],
            only_after: &'a [String],
        }
        let changes = self
            .changes
            .iter()
            .map(|(server, change)| ChangeJson::new(server, change, None))
            .collect();
        pretty(&Versioned::from(Json {
            changes,
            only_before: &self.only_before,
            only_after: &self.only_after,
        }))
    }
}
