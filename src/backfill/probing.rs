//! One day's probe. A release is installed only if its resolution has not been probed before.

use chrono::NaiveDate;

use super::{Backfill, BackfillError, end_of};
use crate::capture::{ProbeResult, Status};
use crate::dataset::files::{DayProbe, PastOutcome, ProbeReason, Release};
use crate::package::OneOffRequest;
use crate::probe::{PastProbe, ProbePlan};
use crate::surface::mask::PROBES_TO_BE_SURE;
use crate::surface::{Digest, Surface};

/// Enough to see most variation.
pub const USUAL_STARTS: usize = 2;

#[derive(Clone, Copy)]
pub struct DayRequest<'a> {
    pub date: NaiveDate,
    pub version: &'a str,
    pub reason: ProbeReason,
    /// These packages alone are taken as of the day after.
    pub advanced: &'a [String],
    /// Earlier results for this version, which stand for any probe with the same dependencies.
    pub known: &'a [DayProbe],
    /// The probe that the result will be compared with.
    pub neighbour: Option<&'a DayProbe>,
    /// Start it as often as `check` does before it believes a difference.
    pub is_thorough: bool,
}

pub struct ProbedDay {
    pub probe: DayProbe,
    /// Only where the server was started now.
    pub surface: Option<Surface>,
    pub result: ProbeResult,
}

impl Backfill<'_> {
    pub(super) async fn probe_day(
        &self,
        request: DayRequest<'_>,
    ) -> Result<ProbedDay, BackfillError> {
        let known_sets: Vec<Digest> = request
            .known
            .iter()
            .filter_map(|probe| probe.dependencies)
            .collect();
        let varies = request.neighbour.is_some_and(|it| !it.masks.is_empty());
        let mut plan = PastProbe {
            version: request.version,
            install: OneOffRequest {
                as_of: end_of(request.date),
                advanced: request.advanced,
                known: &known_sets,
            },
            starts: USUAL_STARTS,
            expected: request.neighbour.and_then(|probe| probe.surface),
        };
        if request.is_thorough || varies {
            plan.starts = PROBES_TO_BE_SURE;
            plan.expected = None;
        }
        let mut result = self.prober.probe(self.entry, ProbePlan::Past(&plan)).await;

        let resolved = result.capture.dependencies;
        // Of several, the one with the most starts knows best what varies.
        let same = request
            .known
            .iter()
            .filter(|probe| resolved.is_some() && probe.dependencies == resolved)
            .max_by_key(|probe| probe.starts);
        if let Some(same) = same {
            result.fetch_status = same.fetch_status;
            return Ok(ProbedDay {
                probe: reused(same, request.date, request.reason),
                surface: None,
                result,
            });
        }
        if !result.is_about_the_release() {
            let detail = result.fetch_detail.unwrap_or_default();
            return Err(BackfillError::Stopped(detail));
        }
        Ok(self.describe(&request, result))
    }

    fn describe(&self, request: &DayRequest, result: ProbeResult) -> ProbedDay {
        let settled = result.settle(None, self.now);
        let surface = result.surface().is_some().then_some(settled.surface);
        let detail = result.fetch_detail.as_deref();
        let mut outcome = PastOutcome::of(result.fetch_status, detail, &result.capture);
        // A package without an executable fails before any start.
        let was_started = !result.attempts.is_empty();
        let failed_alike = result.attempts.starts_with(&[result.fetch_status; 2]);
        if outcome == PastOutcome::Unavailable && was_started && !failed_alike {
            outcome = PastOutcome::Inconclusive;
        }
        let probe = DayProbe {
            date: request.date,
            version: request.version.to_owned(),
            reason: request.reason,
            dependencies: result.capture.dependencies,
            outcome,
            fetch_status: result.fetch_status,
            fetch_detail: result.fetch_detail.clone(),
            surface: surface.as_ref().map(Surface::digest),
            masks: settled.masks,
            starts: match outcome {
                PastOutcome::Served => result.samples.probes,
                _ if result.capture.package.is_some() => result.attempts.len().min(2),
                _ => 0,
            },
            reused: false,
            runtime: result.capture.runtime.clone(),
            probed: self.now.date_naive(),
        };
        ProbedDay {
            probe,
            surface,
            result,
        }
    }
}

pub fn reused(same: &DayProbe, date: NaiveDate, reason: ProbeReason) -> DayProbe {
    DayProbe {
        date,
        reason,
        reused: true,
        ..same.clone()
    }
}

/// A release that started, as the probe of the day whose dependencies it had. One that failed is
/// of no use, since it may not have had a second start.
pub fn probe_of_release(release: &Release) -> Option<DayProbe> {
    Some(DayProbe {
        date: release.dependencies_as_of.date_naive().pred_opt()?,
        version: release.version.clone(),
        reason: ProbeReason::FirstDay,
        dependencies: Some(release.capture.dependencies?),
        outcome: PastOutcome::Served,
        fetch_status: Status::Ok,
        fetch_detail: None,
        surface: Some(release.surface?),
        masks: release.masks.clone(),
        starts: USUAL_STARTS,
        reused: true,
        runtime: release.capture.runtime.clone(),
        probed: release.probed,
    })
}
