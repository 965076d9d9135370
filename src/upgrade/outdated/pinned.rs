//! What a pin serves, and how a newer release differs from that.

use super::advice::{FailedStart, PinWarning};
use crate::assess::ToolOwners;
use crate::capture::ProbeResult;
use crate::drift::{Change, Impacts, compare};
use crate::upgrade::answers::{SettledSides, SideAnswers};
use crate::watchlist::pin::Pin;

/// The answers of the pinned version, as far as each is known.
pub struct PinAnswers<'a> {
    pub server: &'a str,
    pub today: Option<SideAnswers>,
    /// With the dependencies of its day.
    pub reconstructed: Option<SideAnswers>,
    /// With its version, which need not be the pin.
    pub approved: Option<(SideAnswers, Option<String>)>,
    pub pin: &'a Pin,
}

impl PinAnswers<'_> {
    /// Like is compared with like where possible, so that a dependency does not pass for a release.
    pub fn impacts_of_moving_to(&self, release: &SideAnswers) -> Option<Impacts> {
        let reference = if release.is_live() {
            self.today.as_ref().or(self.recorded())
        } else {
            let reconstructed = self.reconstructed.as_ref();
            reconstructed.or(self.today.as_ref()).or(self.recorded())
        };
        Some(self.impacts_between(reference?, release))
    }

    pub fn is_known(&self) -> bool {
        self.today.is_some() || self.recorded().is_some()
    }

    fn recorded(&self) -> Option<&SideAnswers> {
        match &self.approved {
            Some((answers, version)) if self.is_pin(version.as_deref()) => Some(answers),
            _ => self.reconstructed.as_ref(),
        }
    }

    fn is_pin(&self, version: Option<&str>) -> bool {
        version == Some(self.pin.image_digest.as_ref().unwrap_or(&self.pin.version))
    }

    /// `result` is that of today's probe of the pin.
    pub fn warnings(&self, result: &ProbeResult) -> Vec<PinWarning> {
        let Some(today) = &self.today else {
            let failure = FailedStart::of(result);
            if result.is_about_the_release() {
                return vec![PinWarning::PinDoesNotStart(failure)];
            }
            return vec![PinWarning::PinNotTried(failure)];
        };
        let mut warnings = Vec::new();
        if let Some((approved, version)) = &self.approved {
            let impacts = self.impacts_between(approved, today);
            let other_version = version
                .clone()
                .filter(|version| !self.is_pin(Some(version)));
            if !impacts.is_empty() {
                warnings.push(PinWarning::DiffersFromBaseline(impacts, other_version));
            }
        }
        if let Some(reconstructed) = &self.reconstructed {
            let impacts = self.impacts_between(reconstructed, today);
            if !impacts.is_empty() && warnings.is_empty() {
                warnings.push(PinWarning::DiffersFromItsDay(impacts));
            }
        }
        warnings
    }

    fn impacts_between(&self, before: &SideAnswers, after: &SideAnswers) -> Impacts {
        let masked = SettledSides::new(before, after);
        let owners = ToolOwners::new([(self.server, &masked.after)]);
        let changes = compare(&masked.before, &masked.after, self.server, &owners);
        let grades = changes.iter().flat_map(Change::grades);
        grades.map(|grade| grade.impact).collect()
    }
}
