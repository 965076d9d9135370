//! The difference between two baselines, one server at a time, and the commit message for each.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use crate::assess::ToolOwners;
use crate::dataset::files::{Baseline, BaselineEntry};
use crate::dataset::verdict::PendingChange;
use crate::dataset::{Dataset, Result};
use crate::drift::{Cause, Op, compare};
use crate::text::{count, inert, label, shorten};

const MAX_LISTED_CHANGES: usize = 200;

/// The `Kind` trailer. Only `drift` is the server's doing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Drift,
    Adoption,
    Conversion,
    Rename,
    Return,
    Config,
    Environment,
    Unstable,
    Coverage,
}

impl std::fmt::Display for StepKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

pub struct Step<'b> {
    pub server: &'b str,
    pub kind: StepKind,
    /// With the key that it had.
    pub before: Option<(&'b str, &'b BaselineEntry)>,
    pub after: &'b BaselineEntry,
    pub changes: Vec<PendingChange>,
}

impl Dataset {
    pub fn steps<'b>(&self, before: &'b Baseline, after: &'b Baseline) -> Result<Vec<Step<'b>>> {
        let tool_owners = ToolOwners::new(
            after
                .servers
                .iter()
                .map(|(name, entry)| (name.as_str(), &entry.surface)),
        );
        let (mut steps, mut changes) = (Vec::new(), Vec::new());
        for (server, entry) in after
            .servers
            .iter()
            .filter(|(name, entry)| before.servers.get(*name) != Some(entry))
        {
            let was = entry
                .was
                .as_deref()
                .filter(|was| !after.servers.contains_key(*was));
            let old = before
                .key_for(server, was)
                .map(|key| (key, &before.servers[key]));
            let kind = match old {
                None if before.hashed(server, was).is_some() => StepKind::Conversion,
                None => StepKind::Adoption,
                Some((key, _)) if key != server => StepKind::Rename,
                Some(_) => StepKind::Coverage,
            };
            let found =
                old.map(|(_, old)| compare(&old.surface, &entry.surface, server, &tool_owners));
            changes.extend(
                found
                    .into_iter()
                    .flatten()
                    .map(|change| PendingChange::new(server, change)),
            );
            steps.push(Step {
                server,
                kind,
                before: old,
                after: entry,
                changes: Vec::new(),
            });
        }
        self.explain(&mut changes, None)?;
        let mut changes = changes.into_iter().peekable();
        for step in &mut steps {
            step.changes.extend(std::iter::from_fn(|| {
                changes.next_if(|pending| pending.server == step.server)
            }));
            let causes = step.causes();
            step.kind = match causes.first() {
                _ if causes
                    .iter()
                    .any(|cause| cause.counts_as_drift() && *cause != Cause::Unwatched) =>
                {
                    StepKind::Drift
                }
                Some(Cause::Config) => StepKind::Config,
                Some(Cause::Environment) => StepKind::Environment,
                Some(Cause::Unstable) => StepKind::Unstable,
                Some(_) => StepKind::Return,
                None => step.kind,
            };
        }
        Ok(steps)
    }
}

impl Step<'_> {
    fn causes(&self) -> BTreeSet<Cause> {
        self.changes.iter().map(|pending| pending.cause).collect()
    }

    /// `playwright 0.0.41 -> 0.0.42: 1 added, 2 changed`.
    pub fn subject(&self) -> String {
        let (old, new) = (
            self.before.and_then(|(_, old)| old.version.as_deref()),
            self.after.version.as_deref(),
        );
        let versions = [old.filter(|_| old != new && new.is_some()), new]
            .into_iter()
            .flatten();
        let versions = versions
            .map(|version| shorten(version, 40))
            .collect::<Vec<_>>()
            .join(" -> ");
        let mut what = Vec::new();
        match self.before {
            Some((key, _)) if key != self.server => what.push(format!("was {}", shorten(key, 60))),
            Some(_) if self.changes.is_empty() => what.push("no definition changed".to_owned()),
            Some(_) => {}
            None => {
                let how = if self.kind == StepKind::Conversion {
                    "converted"
                } else {
                    "adopted"
                };
                what.push(format!(
                    "{how} with {}",
                    count(self.after.surface.tools().len(), "tool")
                ));
            }
        }
        for (op, word) in [
            (Op::Added, "added"),
            (Op::Removed, "removed"),
            (Op::Modified, "changed"),
            (Op::Renamed, "renamed"),
        ] {
            let number = self
                .changes
                .iter()
                .filter(|pending| pending.change.op == op)
                .count();
            what.extend((number > 0).then(|| format!("{number} {word}")));
        }
        inert(&format!(
            "{}: {}",
            format!("{} {versions}", shorten(self.server, 60)).trim_end(),
            what.join(", ")
        ))
    }

    pub fn message(&self, author: &str) -> String {
        let mut body = String::new();
        for PendingChange { change, cause, .. } in self.changes.iter().take(MAX_LISTED_CHANGES) {
            let (op, kind, name) = (
                change.op.as_str(),
                change.kind.as_str(),
                label(&change.name),
            );
            let _ = writeln!(
                body,
                "- {op} {kind} {name} ({}, {cause}): {}",
                change.severity().as_str(),
                change.rules().join(" ")
            );
        }
        if let more @ 1.. = self.changes.len().saturating_sub(MAX_LISTED_CHANGES) {
            let _ = writeln!(body, "- and {more} more");
        }
        let mut trailers = vec![
            ("Server", label(self.server)),
            ("Kind", self.kind.to_string()),
        ];
        trailers.extend(
            self.causes()
                .iter()
                .map(|cause| ("Cause", cause.to_string())),
        );
        message(&self.subject(), &body, self.after, trailers, author)
    }
}

/// `trailers` are followed by those that the approved entry gives.
pub fn message(
    subject: &str,
    body: &str,
    entry: &BaselineEntry,
    mut trailers: Vec<(&str, String)>,
    author: &str,
) -> String {
    trailers.push(("Observed", entry.observed.to_string()));
    trailers.push((
        "Approved-by",
        inert(entry.approved_by.as_deref().unwrap_or(author)),
    ));
    let trailers: Vec<String> = trailers
        .iter()
        .map(|(key, value)| format!("{key}: {value}"))
        .collect();
    let note = entry.note.as_deref().map(inert).unwrap_or_default();
    let paragraphs = [
        disarmed(subject),
        disarmed(body.trim_end()),
        note,
        trailers.join("\n"),
    ];
    paragraphs
        .into_iter()
        .filter(|paragraph| !paragraph.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}

/// GitHub acts on a commit message: it closes `fixes #1`, notifies `@name` and obeys `[skip ci]`.
fn disarmed(text: &str) -> String {
    let escaped = text
        .replace('#', "\\u0023")
        .replace('[', "\\u005b")
        .replace("://", "\\u003a//");
    escaped
        .replace(" @", " \\u0040")
        .replace("GH-", "GH\\u002d")
        .replace("gh-", "gh\\u002d")
}
