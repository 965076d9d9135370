//! Why a definition changed, judged by comparing today's capture block with the previous answer's.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::change::Change;
use crate::capture::CaptureBlock;
use crate::surface::Surface;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Cause {
    /// The server's watchlist entry was edited.
    Config,
    /// The item differs only where it also differs from one probe to the next.
    Unstable,
    /// The package has a new version.
    Release,
    /// The package's dependencies changed.
    Dependency,
    /// The runtime, the sandbox or our client changed.
    Environment,
    /// A hosted endpoint changed, and we cannot see why.
    Hosted,
    /// Nothing that we record changed.
    Unexplained,
    /// It happened while the server was off the list, or before there was a capture block to compare.
    Unwatched,
}

impl Cause {
    /// Whether we caused the change, not the server. Such a day is not an observed day.
    pub fn is_ours(self) -> bool {
        matches!(self, Cause::Config | Cause::Environment)
    }

    pub fn counts_as_drift(self) -> bool {
        !self.is_ours() && self != Cause::Unstable
    }
}

pub struct CauseEvidence<'a> {
    pub before: &'a CaptureBlock,
    pub now: &'a CaptureBlock,
    /// What the previous version serves with today's dependencies.
    pub control: Option<&'a Surface>,
}

impl CauseEvidence<'_> {
    /// `varies` says that the item differs only where it also differed between today's probes.
    pub fn cause(&self, change: &Change, varies: bool) -> Cause {
        if self.before.entry != self.now.entry {
            Cause::Config
        } else if varies {
            Cause::Unstable
        } else if self.is_probed_in_a_new_way() {
            Cause::Environment
        } else if self.release_explains(change) {
            Cause::Release
        } else if self.before.dependencies != self.now.dependencies {
            Cause::Dependency
        } else if self.environment_differs() {
            Cause::Environment
        } else if self.now.is_hosted() {
            Cause::Hosted
        } else {
            Cause::Unexplained
        }
    }

    /// What has happened that could start a rollout. Dependencies move too often to be blamed for
    /// one that is already under way, so they and the environment count only if it `is_new`.
    pub fn cause_of_rollout(&self, is_new: bool) -> Option<Cause> {
        if self.is_release() && !self.now.is_hosted() {
            Some(Cause::Release)
        } else if !is_new {
            None
        } else if self.before.entry != self.now.entry {
            Some(Cause::Config)
        } else if self.is_probed_in_a_new_way() {
            Some(Cause::Environment)
        } else if self.before.dependencies != self.now.dependencies {
            Some(Cause::Dependency)
        } else if self.environment_differs() {
            Some(Cause::Environment)
        } else {
            None
        }
    }

    /// Whether the version changed by itself. A maintainer who edits a pinned version makes no release.
    pub fn is_release(&self) -> bool {
        self.before.entry == self.now.entry && self.before.version() != self.now.version()
    }

    /// Whether all of a package's files were replaced under the same version number.
    /// PyPI lets a version gain files, so one file in common is enough to say no.
    pub fn is_republished(&self) -> bool {
        let (Some(before), Some(now)) = (&self.before.package, &self.now.package) else {
            return false;
        };
        let is_same_release = before.ecosystem == now.ecosystem
            && before.name == now.name
            && before.version == now.version;
        let are_comparable = hash_algorithm(&before.integrity) == hash_algorithm(&now.integrity);
        is_same_release && are_comparable && !share_a_hash(&before.integrity, &now.integrity)
    }

    /// Whether an upgrade of driftlog makes the two answers unlike, whatever else has moved:
    /// the earlier list was cut short, or the same entry now starts something else.
    fn is_probed_in_a_new_way(&self) -> bool {
        self.now.is_first_to_wait(self.before) || self.before.rewritten != self.now.rewritten
    }

    fn environment_differs(&self) -> bool {
        our_environment(self.before) != our_environment(self.now)
            || self.before.differs_by_fallback(self.now)
    }

    fn release_explains(&self, change: &Change) -> bool {
        self.is_release() && !self.now.is_hosted() && !self.control_shows(change)
    }

    /// Whether the previous version shows the same change today, which rules out the release.
    fn control_shows(&self, change: &Change) -> bool {
        self.control
            .is_some_and(|control| change.is_served_by(control))
    }
}

impl Change {
    /// Whether this surface has the item as the change left it.
    pub fn is_served_by(&self, surface: &Surface) -> bool {
        if !surface.covers(self.kind) {
            return false;
        }
        let served = surface.named(self.kind, &self.name);
        match &self.after {
            Some(item) => served.contains(item),
            None => served.is_empty(),
        }
    }
}

/// The `sha512` of `sha512-…`, or the `sha256` of `sha256:…`.
fn hash_algorithm(integrity: &str) -> Option<&str> {
    integrity.split(['-', ':']).next()
}

/// An integrity string holds one hash for each file, separated by spaces.
fn share_a_hash(old_integrity: &str, new_integrity: &str) -> bool {
    old_integrity
        .split(' ')
        .any(|old| new_integrity.split(' ').any(|new| old == new))
}

/// The parts of a capture block that depend on us and not on the server.
fn our_environment(block: &CaptureBlock) -> impl PartialEq {
    let client = block.session.as_ref().map(|session| {
        (
            &session.protocol_asked,
            &session.client,
            &session.client_capabilities,
        )
    });
    (&block.runtime, &block.sandbox, &block.passed, client)
}
