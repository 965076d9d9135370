//! The part of a finding that goes with its masks: what was really served, and what to watch next.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::drift::Cause;
use crate::surface::mask::{DateTrack, ItemPlace, Samples, ServedAnswer, Settled};
use crate::surface::{Digest, Surface};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Variation {
    pub probes: usize,
    /// Each distinct answer that differs from the observation's surface.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub served: Vec<ServedAnswer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<DateTrack>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rollouts: Vec<RolloutCause>,
}

/// The cause of the change that a varying place makes, if it settles on one of its other values.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RolloutCause {
    #[serde(flatten)]
    pub place: ItemPlace,
    pub cause: Cause,
}

impl Variation {
    pub fn of(samples: &Samples, settled: &Settled) -> Self {
        let mut served = Vec::new();
        for (index, surface) in samples.surfaces.iter().enumerate() {
            let is_repeat = samples.surfaces[..index].contains(surface);
            if !is_repeat && *surface != settled.surface {
                served.push(ServedAnswer::new(&settled.surface, surface));
            }
        }
        Self {
            probes: samples.probes,
            served,
            dates: settled.dates.clone(),
            rollouts: Vec::new(),
        }
    }

    /// Without the run's own time in it, the next run can have the same finding.
    pub fn leave_out_time_of_run(&mut self, at: DateTime<Utc>) {
        for date in &mut self.dates {
            date.until.take_if(|until| *until == at);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.served.is_empty() && self.dates.is_empty()
    }

    pub fn needs_file_for(&self, surface: &Surface) -> bool {
        let mut in_files = self.served.iter().filter(|one| one.differences.is_none());
        in_files.any(|answer| answer.surface == surface.digest())
    }

    /// The answers that cannot be got back from the kept surface or from a file of their own.
    pub fn lost_answers(&self, kept: &Surface, has_file: impl Fn(Digest) -> bool) -> Vec<Digest> {
        let mut lost = Vec::new();
        for answer in &self.served {
            let is_whole = match answer.differences {
                Some(_) => answer.rebuild(kept).is_some(),
                None => has_file(answer.surface),
            };
            if !is_whole {
                lost.push(answer.surface);
            }
        }
        lost
    }
}
