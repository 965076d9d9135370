//! One server's observed and reconstructed history as a single list, in which each event says
//! which of the two it is.

use std::collections::HashMap;

use crate::dataset::files::Release;
use crate::drift::{Cause, Impacts};
use crate::history::past::PackagePast;
use crate::history::{Edit, PastRevision, Revision, RevisionKind, Timeline, TimelineEntry};

pub struct ServerEvent {
    pub kind: ServerEventKind,
    /// It has no edits where nothing changed, or nothing started.
    pub revision: Revision,
}

pub enum ServerEventKind {
    /// `number` is 1 for the server's first observed revision on that date, 2 for the second.
    Observed { number: usize },
    /// An answer with a new version and the same definitions. `number` tells apart those of one
    /// version on one date.
    QuietRelease { number: usize },
    /// `position` is the release's index in its file.
    PastRelease { position: usize },
    /// A past release that gave no definitions.
    FailedRelease(Box<Release>),
    /// What a dependency changed on a reconstructed day.
    PastDependency,
}

/// One change in an event.
#[derive(Clone, Copy)]
pub struct EventChange<'a> {
    pub event: &'a ServerEvent,
    pub edit: &'a Edit,
    /// 1, unless the event has several changes of this kind and name.
    pub number: usize,
}

impl ServerEvent {
    pub fn is_reconstructed(&self) -> bool {
        self.revision.is_reconstructed()
    }

    /// Its edits are all that the server came with, and are no changes.
    pub fn is_arrival(&self) -> bool {
        self.revision.occasion == RevisionKind::Arrival
    }

    /// Whether a definition changed, whatever the cause.
    pub fn has_changes(&self) -> bool {
        !self.is_arrival() && !self.revision.edits.is_empty()
    }

    /// Whether it holds a change of the server's own. No launcher took a side release, so that has none.
    pub fn is_drift(&self) -> bool {
        let mut edits = self.revision.edits.iter();
        let has_own_change = edits.any(|edit| edit.recorded.cause.counts_as_drift());
        let is_side = matches!(self.revision.past, Some(PastRevision::Side));
        self.revision.occasion == RevisionKind::Change && has_own_change && !is_side
    }

    /// Observed drift, or a bumped pin. That is in no rate, but shows what a release changed.
    pub fn is_news(&self) -> bool {
        !self.is_reconstructed() && (self.is_drift() || self.is_pin_bump())
    }

    /// The definitions changed because the entry was moved to another version.
    fn is_pin_bump(&self) -> bool {
        let revision = &self.revision;
        let mut edits = revision.edits.iter();
        let follows_edit = edits.any(|edit| edit.recorded.cause == Cause::Config);
        let versions = revision
            .from_version
            .as_ref()
            .zip(revision.version.as_ref());
        follows_edit && versions.is_some_and(|(from, to)| from != to)
    }

    pub fn impacts(&self) -> Impacts {
        let edits = self.revision.edits.iter();
        edits
            .flat_map(|edit| edit.recorded.impacts.iter())
            .collect()
    }

    pub fn changes(&self) -> Vec<EventChange<'_>> {
        let mut seen = HashMap::new();
        let mut changes = Vec::new();
        for edit in &self.revision.edits {
            let recorded = &edit.recorded;
            let number = seen.entry((recorded.kind, &recorded.name)).or_default();
            *number += 1;
            changes.push(EventChange {
                event: self,
                edit,
                number: *number,
            });
        }
        changes
    }
}

/// Oldest first. On one date, what was reconstructed comes before what was observed.
pub(super) fn server_events(
    timeline: &Timeline,
    observed: Vec<Revision>,
    past: Option<&PackagePast>,
) -> Vec<ServerEvent> {
    let mut events = past.map(past_events).unwrap_or_default();
    let mut revisions_by_date = HashMap::new();
    for revision in observed {
        let number = revisions_by_date.entry(revision.date).or_default();
        *number += 1;
        let kind = ServerEventKind::Observed { number: *number };
        events.push(ServerEvent { kind, revision });
    }
    events.extend(quiet_releases(timeline));
    events.sort_by_key(|event| event.revision.date);
    events
}

fn past_events(past: &PackagePast) -> Vec<ServerEvent> {
    let mut events = Vec::new();
    let mut by_version = HashMap::new();
    for revision in &past.revisions {
        if matches!(revision.past, Some(PastRevision::Dependency(_))) {
            events.push(ServerEvent {
                kind: ServerEventKind::PastDependency,
                revision: revision.clone(),
            });
        } else {
            by_version.insert(revision.version.as_deref(), revision);
        }
    }
    for (position, release) in past.file.releases.iter().enumerate() {
        events.push(match by_version.get(&Some(release.version.as_str())) {
            Some(revision) => ServerEvent {
                kind: ServerEventKind::PastRelease { position },
                revision: Revision::clone(revision),
            },
            None => failed_release(&past.file.server, release),
        });
    }
    events
}

fn failed_release(server: &str, release: &Release) -> ServerEvent {
    ServerEvent {
        kind: ServerEventKind::FailedRelease(Box::new(release.clone())),
        revision: Revision {
            server: server.to_owned(),
            date: release.published.date_naive(),
            occasion: RevisionKind::Change,
            past: Some(PastRevision::Uncompared),
            from_version: None,
            version: Some(release.version.clone()),
            edits: Vec::new(),
        },
    }
}

fn quiet_releases(timeline: &Timeline) -> Vec<ServerEvent> {
    let answers: Vec<&TimelineEntry> = timeline.answers().collect();
    let mut seen = HashMap::new();
    let mut events = Vec::new();
    for pair in answers.windows(2) {
        let (before, entry) = (pair[0], pair[1]);
        let is_quiet = entry.changes.is_empty() && entry.surface == before.surface;
        if let (Some(from), Some(to)) = (&before.version, &entry.version)
            && from != to
            && is_quiet
        {
            let number = seen.entry((entry.date, to)).or_default();
            *number += 1;
            events.push(ServerEvent {
                kind: ServerEventKind::QuietRelease { number: *number },
                revision: Revision {
                    server: timeline.name.clone(),
                    date: entry.date,
                    occasion: RevisionKind::Change,
                    past: None,
                    from_version: Some(from.to_string()),
                    version: Some(to.to_string()),
                    edits: Vec::new(),
                },
            });
        }
    }
    events
}
