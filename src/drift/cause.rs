//! Why a definition changed: today's capture block held against that of the previous answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Change;
use crate::capture::CaptureBlock;
use crate::surface::Surface;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Config,
    Unstable,
    Release,
    Dependency,
    Environment,
    Hosted,
    Unexplained,
    /// It happened while the server was off the list, or before there was a capture block to compare.
    Unwatched,
}

impl Cause {
    /// Ours and not the server's, so that its day is not an observed day.
    pub fn is_ours(self) -> bool {
        matches!(self, Cause::Config | Cause::Environment)
    }

    pub fn counts_as_drift(self) -> bool {
        !self.is_ours() && self != Cause::Unstable
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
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
        let (before, now) = (self.before, self.now);
        if before.entry != now.entry {
            Cause::Config
        } else if varies {
            Cause::Unstable
        } else if self.is_release() && !now.is_hosted() && !self.old_version_serves(change) {
            Cause::Release
        } else if before.dependencies != now.dependencies {
            Cause::Dependency
        } else if our_side(before) != our_side(now) {
            Cause::Environment
        } else if now.is_hosted() {
            Cause::Hosted
        } else {
            Cause::Unexplained
        }
    }

    /// A moved pin is the maintainer's doing, not a release.
    pub fn is_release(&self) -> bool {
        self.before.entry == self.now.entry && self.before.version() != self.now.version()
    }

    /// One version, and no file in common. PyPI lets a version gain files, so one more is no alarm.
    pub fn is_republished(&self) -> bool {
        self.before
            .package
            .as_ref()
            .zip(self.now.package.as_ref())
            .is_some_and(|(before, now)| {
                let algorithm = |hashes: &str| hashes.split(['-', ':']).next().map(str::to_owned);
                (&before.name, &before.version) == (&now.name, &now.version)
                    && before.ecosystem == now.ecosystem
                    && algorithm(&before.integrity) == algorithm(&now.integrity)
                    && !before
                        .integrity
                        .split(' ')
                        .any(|old| now.integrity.split(' ').any(|new| old == new))
            })
    }

    fn old_version_serves(&self, change: &Change) -> bool {
        self.control
            .filter(|control| control.covers(change.kind))
            .is_some_and(|control| {
                let served = control.named(change.kind, &change.name);
                match &change.after {
                    Some(item) => served.contains(item),
                    None => {
                        !change
                            .before
                            .as_ref()
                            .is_some_and(|gone| served.contains(gone))
                            && served.is_empty()
                    }
                }
            })
    }
}

fn our_side(block: &CaptureBlock) -> impl PartialEq {
    let asking = block
        .session
        .as_ref()
        .map(|s| (&s.protocol_asked, &s.client, &s.client_capabilities));
    (&block.runtime, &block.sandbox, &block.passed, asking)
}
