//! How far a probe goes.

use chrono::{DateTime, Utc};

use crate::capture::{Failure, LastSeen, Status};
use crate::package::{CachePriority, OneOffRequest};
use crate::surface::Digest;
use crate::text::{label, version_label};
use crate::watchlist::Entry;

#[derive(Clone, Copy)]
pub enum ProbePlan<'a> {
    /// The daily probe: one retry, and more listings if the answer is new, differs or varies.
    Watch(&'a LastSeen),
    /// One listing, for a scan. A transient failure is tried again only with `retry`.
    Trial { retry: bool },
    /// A past release, with its dependencies as of a date, listed again to see what varies.
    Release {
        version: &'a str,
        as_of: DateTime<Utc>,
    },
    /// Like `Release`, but the install is not kept, and every failed start is tried once more.
    Past(&'a PastProbe<'a>),
    /// One side of a comparison, with today's dependencies, listed at least this many times.
    Comparison {
        version: Option<&'a str>,
        probes: usize,
        with_startup: bool,
    },
}

pub struct PastProbe<'a> {
    pub version: &'a str,
    /// If it resolves to a known set, the result is `skipped`, and holds that set.
    pub install: OneOffRequest<'a>,
    /// How often it is started at the least, unless its first answer has the `expected` digest.
    pub starts: usize,
    pub expected: Option<Digest>,
}

impl<'a> ProbePlan<'a> {
    pub(super) fn retries_after(self, failure: &Failure) -> bool {
        if !failure.transient {
            return false;
        }
        match self {
            ProbePlan::Watch(last_seen) => {
                // A server that timed out last time too would only cost a second wait.
                let timed_out_again =
                    failure.status == Status::Timeout && last_seen.status == Some(Status::Timeout);
                !timed_out_again
            }
            ProbePlan::Trial { retry } => retry,
            ProbePlan::Release { .. } | ProbePlan::Comparison { .. } => true,
            // A failed start has had its second try, on the same install.
            ProbePlan::Past(_) => failure.status == Status::InstallFailed,
        }
    }

    /// Whether the server gets the extra start, after an ordinary one that ended so.
    pub(super) fn observes_startup(self, status: Status) -> bool {
        match self {
            // A release that has turned bad may well fail where it can reach nothing. But a start
            // that used up its time or its memory is not repeated.
            ProbePlan::Watch(_) => !matches!(
                status,
                Status::Timeout
                    | Status::StartedHttpServer
                    | Status::TooLarge
                    | Status::OutOfMemory
            ),
            ProbePlan::Trial { .. } => matches!(status, Status::Ok | Status::NeedsNetwork),
            ProbePlan::Comparison { with_startup, .. } => with_startup && status == Status::Ok,
            ProbePlan::Release { .. } | ProbePlan::Past(_) => false,
        }
    }

    /// The version to install in place of the entry's own.
    pub(super) fn pinned_version(self) -> Option<&'a str> {
        match self {
            ProbePlan::Release { version, .. } => Some(version),
            ProbePlan::Comparison { version, .. } => version,
            ProbePlan::Past(past) => Some(past.version),
            ProbePlan::Watch(_) | ProbePlan::Trial { .. } => None,
        }
    }

    /// What a line of progress calls this probe of the entry.
    pub(super) fn subject(self, entry: &Entry) -> String {
        match self.pinned_version() {
            Some(version) => format!("{} {}", label(&entry.name), version_label(version)),
            None => label(&entry.name),
        }
    }

    pub(super) fn cache_priority(self) -> CachePriority {
        match self {
            ProbePlan::Watch(_) => CachePriority::Watched,
            _ => CachePriority::Occasional,
        }
    }

    pub(super) fn as_of(self) -> Option<DateTime<Utc>> {
        match self {
            ProbePlan::Release { as_of, .. } => Some(as_of),
            ProbePlan::Past(past) => Some(past.install.as_of),
            ProbePlan::Watch(_) | ProbePlan::Trial { .. } | ProbePlan::Comparison { .. } => None,
        }
    }
}
