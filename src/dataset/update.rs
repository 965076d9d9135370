//! The difference between two baselines, one server at a time.

use std::collections::BTreeSet;

use serde::Serialize;

use super::causes::PendingChange;
use super::files::{Baseline, BaselineEntry};
use super::observe::ObservedRun;
use super::versions::VersionSearch;
use super::{Dataset, Result};
use crate::assess::ToolOwners;
use crate::drift::{Cause, CauseEvidence, Op, compare};
use crate::startup::NamesByKind;
use crate::text::{count, inert, shorten, version_label};

/// Why a server's entry changed; the `Kind` trailer of its commit. Only drift is the server's doing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum UpdateKind {
    Drift,
    Adoption,
    /// Inherited hashes were replaced by text.
    Conversion,
    Rename,
    /// It changed while it was off the list.
    Return,
    Config,
    Environment,
    Unstable,
    /// A part of its surface was listed for the first time.
    Coverage,
    /// A standalone baseline took a release that changed no definition.
    Release,
    /// A standalone baseline took what the server does as it starts, and nothing else.
    Startup,
}

/// One server whose entry differs between two baselines.
pub struct EntryUpdate<'b> {
    pub server: &'b str,
    pub kind: UpdateKind,
    /// With the key that it had.
    pub before: Option<(&'b str, &'b BaselineEntry)>,
    pub after: &'b BaselineEntry,
    /// The version that its changes start from.
    pub from_version: Option<String>,
    pub changes: Vec<PendingChange>,
}

impl Dataset {
    /// `unrecorded` is the check that `after` was approved from, where no day records it.
    pub fn updates<'b>(
        &self,
        before: &'b Baseline,
        after: &'b Baseline,
        unrecorded: Option<&ObservedRun>,
    ) -> Result<Vec<EntryUpdate<'b>>> {
        let surfaces = after
            .servers
            .iter()
            .map(|(name, entry)| (name.as_str(), &entry.surface));
        let tool_owners = ToolOwners::new(surfaces);
        let mut updates = Vec::new();
        for (server, entry) in &after.servers {
            if before.servers.get(server) == Some(entry) {
                continue;
            }
            let old = after.predecessor_in(before, server);
            let kind = match old {
                None if before.inherited.server(server).is_some() => UpdateKind::Conversion,
                None => UpdateKind::Adoption,
                Some((key, _)) if key != server => UpdateKind::Rename,
                Some((_, old)) => kind_without_changes(old, entry),
            };
            let changes = match old {
                Some((_, old)) => changes_between(server, old, entry, &tool_owners),
                None => Vec::new(),
            };
            updates.push(EntryUpdate {
                server,
                kind,
                before: old,
                after: entry,
                from_version: old.and_then(|(_, old)| old.whole_version().map(str::to_owned)),
                changes,
            });
        }

        // Updates are committed in order, and a key must be given up before it is taken again.
        updates.sort_by_key(|update| update.takes_used_key(before));

        self.find_causes(
            updates
                .iter_mut()
                .map(|update| update.changes.as_mut_slice()),
            unrecorded.map(|observed| (observed.date, &observed.run)),
        )?;
        let changed = updates.iter().filter(|update| !update.changes.is_empty());
        let searches =
            changed.map(|update| VersionSearch::new(update.server, update.changes.iter()));
        let mut versions = self.versions_before(searches.collect(), None)?;
        for update in &mut updates {
            if let Some(version) = versions.remove(update.server) {
                update.from_version = Some(version);
            }
            if let Some(kind) = kind_for_causes(&update.causes()) {
                update.kind = kind;
            }
        }
        Ok(updates)
    }
}

fn changes_between(
    server: &str,
    old: &BaselineEntry,
    new: &BaselineEntry,
    tool_owners: &ToolOwners,
) -> Vec<PendingChange> {
    let evidence = evidence_between(old, new);
    let mut changes = Vec::new();
    for change in compare(&old.surface, &new.surface, server, tool_owners) {
        let mut pending = PendingChange::new(server, change);
        if let Some(evidence) = &evidence {
            pending.set_cause(evidence.cause(&pending.change, false));
        }
        changes.push(pending);
    }
    changes
}

/// A standalone baseline's entries say under what conditions each was captured.
fn evidence_between<'e>(
    old: &'e BaselineEntry,
    new: &'e BaselineEntry,
) -> Option<CauseEvidence<'e>> {
    if old.answer == new.answer {
        return None;
    }
    Some(CauseEvidence {
        before: &old.answer.as_ref()?.capture,
        now: &new.answer.as_ref()?.capture,
        control: None,
    })
}

fn kind_without_changes(old: &BaselineEntry, new: &BaselineEntry) -> UpdateKind {
    match evidence_between(old, new) {
        Some(evidence) if evidence.before.entry != evidence.now.entry => UpdateKind::Config,
        Some(evidence) if evidence.is_release() || evidence.is_republished() => UpdateKind::Release,
        Some(_) if startup_names(old) != startup_names(new) => UpdateKind::Startup,
        Some(_) if old.surface == new.surface => UpdateKind::Unstable,
        _ => UpdateKind::Coverage,
    }
}

fn startup_names(entry: &BaselineEntry) -> Option<&NamesByKind> {
    Some(&entry.answer.as_ref()?.startup_memory.seen)
}

/// Any change that was observed to be the server's own makes the whole update drift.
fn kind_for_causes(causes: &BTreeSet<Cause>) -> Option<UpdateKind> {
    let is_observed_drift = |cause: &Cause| cause.counts_as_drift() && *cause != Cause::Unwatched;
    if causes.iter().any(is_observed_drift) {
        return Some(UpdateKind::Drift);
    }
    Some(match causes.first()? {
        Cause::Config => UpdateKind::Config,
        Cause::Environment => UpdateKind::Environment,
        Cause::Unstable => UpdateKind::Unstable,
        _ => UpdateKind::Return,
    })
}

impl EntryUpdate<'_> {
    pub fn causes(&self) -> BTreeSet<Cause> {
        let causes = self.changes.iter().flat_map(|pending| &pending.causes);
        causes.copied().collect()
    }

    /// Whether its key was another server's in the earlier baseline.
    fn takes_used_key(&self, earlier: &Baseline) -> bool {
        let keeps_key = self.before.is_some_and(|(key, _)| key == self.server);
        !keeps_key && earlier.servers.contains_key(self.server)
    }

    /// `playwright 0.0.41 -> 0.0.42: 1 added, 2 changed`.
    pub fn subject(&self) -> String {
        let title = format!("{} {}", shorten(self.server, 60), self.versions());
        inert(&format!(
            "{}: {}",
            title.trim_end(),
            self.summary().join(", ")
        ))
    }

    fn versions(&self) -> String {
        let Some(new) = self.after.version.as_deref() else {
            return String::new();
        };
        match self.from_version.as_deref() {
            Some(old) if old != new => format!("{} -> {}", version_label(old), version_label(new)),
            _ => version_label(new),
        }
    }

    fn summary(&self) -> Vec<String> {
        let mut parts = Vec::new();
        let has_new_startup = self.before.is_some_and(|(_, old)| {
            startup_names(old).is_some() && startup_names(old) != startup_names(self.after)
        });
        let tools = count(self.after.surface.tools().len(), "tool");
        match self.before {
            Some((key, _)) if key != self.server => parts.push(format!("was {}", shorten(key, 60))),
            Some(_) if self.changes.is_empty() => parts.push("no definition changed".to_owned()),
            Some(_) => {}
            None if self.kind == UpdateKind::Conversion => {
                parts.push(format!("converted with {tools}"))
            }
            None => parts.push(format!("adopted with {tools}")),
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
            if number > 0 {
                parts.push(format!("{number} {word}"));
            }
        }
        if has_new_startup {
            parts.push("start-up approved".to_owned());
        }
        parts
    }
}
