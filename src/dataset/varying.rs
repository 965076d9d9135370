//! The changes of a server that varies: which cause each one gets, and what is shown meanwhile.

use super::files::{Finding, Observation, RolloutCause, Variation};
use super::{Dataset, DatasetReader, layout};
use crate::assess::ToolOwners;
use crate::capture::{LastAnswer, ProbeResult};
use crate::drift::{Cause, CauseEvidence, Change, Op, compare};
use crate::surface::mask::{ItemPlace, Samples, Settled, settle};
use crate::surface::{Item, Surface};
use crate::text::label;

/// Gives a change today's cause, unless it ends a rollout that an earlier run saw begin.
pub struct CauseFinder<'a> {
    pub answer: &'a Settled,
    result: &'a ProbeResult,
    previous: &'a LastAnswer,
    /// Absent where the previous run recorded masks alone, as driftlog 0.1.0 did.
    recorded: Option<&'a Variation>,
    /// The previous version's answer, masked like today's so that the two can be compared.
    control: Option<Surface>,
}

impl<'a> CauseFinder<'a> {
    pub fn new(
        result: &'a ProbeResult,
        previous: &'a LastAnswer,
        recorded: Option<&'a Variation>,
        answer: &'a Settled,
    ) -> Self {
        let mask = |control: &Surface| {
            let samples = Samples::of(control.clone());
            let today = (&answer.surface, answer.masks.as_slice());
            settle(&samples, Some(today), previous.at).surface
        };
        Self {
            answer,
            result,
            previous,
            recorded,
            control: result.control.as_ref().map(mask),
        }
    }

    fn evidence(&self) -> CauseEvidence<'_> {
        CauseEvidence {
            before: &self.previous.capture,
            now: &self.result.capture,
            control: self.control.as_ref(),
        }
    }

    pub fn cause(&self, change: &Change) -> Cause {
        let today = self.evidence().cause(change, false);
        let name = change.was.as_ref().unwrap_or(&change.name);
        let Some(paths) = self.answer.ended.get(&(change.kind, name.clone())) else {
            return today;
        };
        if self.recorded.is_none() {
            return self.cause_under_bare_masks(change, today);
        }
        if matches!(today, Cause::Config | Cause::Release) {
            return today;
        }
        for path in paths {
            let place = ItemPlace {
                kind: change.kind,
                name: name.clone(),
                path: path.clone(),
            };
            if let Some(cause) = self.earlier_cause(&place) {
                return cause;
            }
        }
        today
    }

    /// Such masks say nothing of when or why a value stopped varying. Beside them, a tool with a
    /// random name was recorded once for each of its names.
    fn cause_under_bare_masks(&self, change: &Change, today: Cause) -> Cause {
        if change.op == Op::Removed && self.answer.varying_names.contains(&change.kind) {
            Cause::Unstable
        } else if today == Cause::Unexplained {
            Cause::Unwatched
        } else {
            today
        }
    }

    fn earlier_cause(&self, place: &ItemPlace) -> Option<Cause> {
        let mut rollouts = self.recorded?.rollouts.iter();
        let rollout = rollouts.find(|rollout| rollout.place == *place)?;
        Some(rollout.cause)
    }

    /// The cause that each place that still varies will have, if it settles on something new.
    pub fn rollouts(&self) -> Vec<RolloutCause> {
        let mut causes = Vec::new();
        for rollout in &self.answer.rollouts {
            let mut cause = self.evidence().cause_of_rollout(rollout.has_new_value);
            if cause.is_none() && !rollout.has_new_value {
                cause = self.earlier_cause(&rollout.place);
            }
            if let Some(cause) = cause {
                let place = rollout.place.clone();
                causes.push(RolloutCause { place, cause });
            }
        }
        causes
    }
}

/// For each item with wording that is new today in some probes, the worst that it would change.
pub fn unseen_wording(answer: &Settled, server: &str, owners: &ToolOwners) -> Vec<Change> {
    let mut worst = Vec::new();
    for ((kind, name), served) in &answer.unseen {
        let surface_of = |items: &[Item]| {
            let mut surface = Surface::default();
            surface.set(*kind, items.to_vec());
            surface
        };
        let kept = answer.surface.named(*kind, name);
        let before = surface_of(&kept[..kept.len().min(1)]);
        let mut changes = Vec::new();
        for item in served.iter().filter(|item| !kept.contains(item)) {
            let after = surface_of(std::slice::from_ref(item));
            changes.extend(compare(&before, &after, server, owners));
        }
        worst.extend(changes.into_iter().max_by_key(Change::severity));
    }
    worst
}

impl Finding {
    /// What `verify` has to say of the served values that this finding stores.
    pub fn served_problems(
        &self,
        dataset: &Dataset,
        server: &str,
        observation: &Observation,
    ) -> Vec<String> {
        let (Some(variation), Some(digest)) = (&self.variation, observation.surface) else {
            return Vec::new();
        };
        if variation.served.is_empty() {
            return Vec::new();
        }
        // A missing or damaged surface is reported by its own check.
        let Ok(kept) = dataset.surface(server, digest) else {
            return Vec::new();
        };
        let has_file = |digest| dataset.has(&layout::surface(server, digest));
        let server = label(server);
        let problem = |digest| format!("does not hold what {server} served as {digest}");
        let lost = variation.lost_answers(&kept, has_file);
        lost.into_iter().map(problem).collect()
    }
}
