//! What the caller decides about the connections to one server.

use std::cell::Cell;
use std::time::Duration;

use super::memory::MemoryLimiter;
use super::redact::Redactor;
use crate::capture::{Era, LastSeen, Status};

pub struct ConnectionSettings {
    /// How long to wait for the reply to a handshake request.
    pub startup_timeout: Duration,
    /// How long to wait for any other reply.
    pub timeout: Duration,
    pub era: EraHistory,
    /// For all the processes of a server that is a program.
    pub max_server_megabytes: u32,
    pub memory: MemoryLimiter,
    pub redactor: Redactor,
}

/// What is known about the era of the protocol that a server speaks. What a server lists may depend
/// on the era, so a failure that passes must not change it.
#[derive(Default)]
pub struct EraHistory {
    /// The era of its previous answer, unless that was a fallback.
    previous: Option<Era>,
    /// For a hosted server: the era to keep to when `server/discover` fails.
    pinned: Cell<Option<Era>>,
}

impl EraHistory {
    pub fn of(last_seen: &LastSeen) -> Self {
        let previous = last_seen
            .answer
            .as_ref()
            .and_then(|answer| answer.capture.session.as_ref())
            .filter(|session| !session.protocol_is_fallback)
            .map(|session| session.era());
        // After a failed probe a fallback is allowed, or a server that has gone back to a legacy
        // revision, and fails on unknown methods, would never be listed again.
        let answered_last_time = matches!(last_seen.status, None | Some(Status::Ok));
        let stays_modern = previous == Some(Era::Modern) && answered_last_time;
        Self {
            previous,
            pinned: Cell::new(stays_modern.then_some(Era::Modern)),
        }
    }

    pub(super) fn was(&self, era: Era) -> bool {
        self.previous == Some(era)
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.pinned.get().is_some()
    }

    pub(super) fn is_pinned_to(&self, era: Era) -> bool {
        self.pinned.get() == Some(era)
    }

    /// Makes the later listings of this probe keep to this era, so that they can be compared.
    pub(super) fn pin(&self, era: Era) {
        self.pinned.set(Some(era));
    }
}
