//! What `outdated` finds.

use std::collections::BTreeMap;

use crate::capture::{ProbeResult, Status};
use crate::drift::{Impact, Impacts};
use crate::watchlist::pin::{Pin, Unpinned};

#[derive(Default)]
pub struct OutdatedList {
    pub pinned: BTreeMap<String, ServerAdvice>,
    pub unpinned: BTreeMap<String, Unpinned>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UpgradeGoal {
    Compatible,
    Latest,
}

pub struct ServerAdvice {
    pub pin: Pin,
    /// The pin itself where every newer release breaks. `None` where the pin does not start either.
    pub compatible: Option<UpgradeOption>,
    /// `None` where the releases could not be listed.
    pub latest: Option<UpgradeOption>,
    /// Newer releases that are below the minimum age, newest first.
    pub too_new: Vec<String>,
    pub warnings: Vec<PinWarning>,
    /// Why the search could not be made.
    pub error: Option<String>,
    /// The version that its pin was changed to.
    pub written: Option<String>,
}

/// A version that the entry could have.
#[derive(Clone)]
pub struct UpgradeOption {
    pub version: String,
    /// Of moving there from the pin. `None` where either did not answer.
    pub impacts: Option<Impacts>,
    /// What the entry would have to say. `None` unless the release is known to start.
    pub pin_text: Option<String>,
}

impl UpgradeOption {
    pub fn has(&self, impact: Impact) -> bool {
        let impacts = self.impacts.as_ref();
        impacts.is_some_and(|impacts| impacts.contains(impact))
    }

    pub(super) fn is_compatible(&self) -> bool {
        self.impacts.is_some() && self.pin_text.is_some() && !self.has(Impact::Breaking)
    }
}

pub struct FailedStart {
    pub status: Status,
    pub detail: String,
}

impl FailedStart {
    pub(super) fn of(result: &ProbeResult) -> Self {
        Self {
            status: result.fetch_status,
            detail: result.fetch_detail.clone().unwrap_or_default(),
        }
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PinWarning {
    PinDoesNotStart(FailedStart),
    /// The reason lies with this machine or this run.
    PinNotTried(FailedStart),
    /// With the baseline's version, where that is not the pin.
    DiffersFromBaseline(Impacts, Option<String>),
    /// The pin served something else with the dependencies of its day.
    DiffersFromItsDay(Impacts),
    NothingToCompareWith,
    Deprecated {
        version: String,
        message: String,
    },
    ReleaseDoesNotStart(String, FailedStart),
    ReleaseNotTried(String, FailedStart),
    /// It is recommended from its stored answer alone.
    ReleaseNotConfirmed(String),
    OnlyStoredReleases,
    DigestHasNoOrder,
}

impl ServerAdvice {
    pub(super) fn new(pin: Pin) -> Self {
        Self {
            pin,
            compatible: None,
            latest: None,
            too_new: Vec::new(),
            warnings: Vec::new(),
            error: None,
            written: None,
        }
    }

    /// The version that the goal leads to, unless that is the pin.
    pub fn move_for(&self, goal: UpgradeGoal) -> Option<&UpgradeOption> {
        let option = match goal {
            UpgradeGoal::Compatible => self.compatible.as_ref(),
            UpgradeGoal::Latest => self.latest.as_ref(),
        };
        option.filter(|option| option.version != self.pin.version)
    }
}
