//! Bounds what one server can add to a capture and to the dataset.
//!
//! The limits are on stored size, which indentation can make far greater than what was sent.

use std::cmp::Reverse;

use super::{Capture, Failure, ProbeResult, Status};
use crate::surface::Surface;
use crate::surface::mask::Samples;

const MB: usize = 1_000_000;
/// GitHub warns of a file of 50 MB, and refuses one of 100.
const MAX_SURFACE_BYTES: usize = 20 * MB;
/// A server that varies has an answer for each of its probes.
const MAX_RESULT_BYTES: usize = 80 * MB;
/// This leaves room, within what `check --from` reads, for all that is not definitions.
const MAX_CAPTURE_BYTES: usize = 220 * MB;

impl ProbeResult {
    /// Fails where the answers are too large to keep.
    pub fn require_storable(&self) -> Result<(), Failure> {
        let largest = self.answers().map(Surface::stored_bytes).max();
        let (what, limit) = if largest > Some(MAX_SURFACE_BYTES) {
            ("its definitions", MAX_SURFACE_BYTES)
        } else if self.stored_bytes() > MAX_RESULT_BYTES {
            ("its differing answers", MAX_RESULT_BYTES)
        } else {
            return Ok(());
        };
        let detail = format!("{what} would take more than {} MB to store", limit / MB);
        Err(Failure::new(Status::TooLarge, detail))
    }

    /// Makes this the result of a probe that failed so.
    pub fn discard_answers(&mut self, failure: Failure) {
        self.fetch_status = failure.status;
        self.fetch_detail = Some(failure.detail);
        self.capture.session = None;
        self.samples = Samples::default();
        self.control = None;
        self.clock = None;
    }

    pub(super) fn answers(&self) -> impl Iterator<Item = &Surface> {
        self.samples.surfaces.iter().chain(&self.control)
    }

    fn stored_bytes(&self) -> usize {
        self.answers().map(Surface::stored_bytes).sum()
    }
}

impl Capture {
    /// Gives up the largest answers until the capture fits in a file. Otherwise the file would be
    /// refused, and every server in it would lose its day.
    pub fn fit_in_file(&mut self) {
        self.fit_in(MAX_CAPTURE_BYTES);
    }

    fn fit_in(&mut self, max_bytes: usize) {
        let mut results: Vec<&mut ProbeResult> = self.servers.values_mut().collect();
        results.sort_by_cached_key(|result| Reverse(result.stored_bytes()));
        let mut total: usize = results.iter().map(|result| result.stored_bytes()).sum();
        for result in results {
            if total <= max_bytes {
                return;
            }
            total -= result.stored_bytes();
            let detail =
                "its answer is among the largest in a capture that is full; use more shards";
            result.discard_answers(Failure::new(Status::TooLarge, detail));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::json::{FormatVersion, pretty};
    use crate::testing::{random_json, surface_of};
    use crate::watchlist::Entry;

    fn capture_of(surfaces: Vec<Surface>) -> Capture {
        let mut capture = Capture {
            format: FormatVersion,
            at: Default::default(),
            after: None,
            shard: None,
            partial: false,
            servers: Default::default(),
        };
        for (index, surface) in surfaces.into_iter().enumerate() {
            let mut result = ProbeResult::unseen(&Entry::default(), Status::Ok, "");
            result.samples = Samples::of(surface);
            capture.servers.insert(index.to_string(), result);
        }
        capture
    }

    #[test]
    fn definitions_never_take_more_than_their_stored_size() {
        let frame = pretty(&capture_of(vec![surface_of(&[json!(0)])])).len();
        let mut rng = fastrand::Rng::with_seed(20);
        for _ in 0..100 {
            let tools: Vec<_> = (0..20).map(|_| random_json(&mut rng, 5)).collect();
            let surface = surface_of(&tools);
            let estimate = surface.stored_bytes();
            let written = pretty(&capture_of(vec![surface])).len() - frame;
            assert!(written <= estimate && estimate < 2 * written);
        }
    }

    #[test]
    fn a_full_capture_loses_only_its_largest_answers() {
        let of_size = |bytes: usize| surface_of(&[json!({"description": "x".repeat(bytes)})]);
        let mut capture = capture_of([10, 9_000, 3_000, 8_000].map(of_size).into());
        capture.fit_in(10_000);
        let statuses: Vec<_> = capture.servers.values().map(|it| it.fetch_status).collect();
        let expected = [Status::Ok, Status::TooLarge, Status::Ok, Status::TooLarge];
        assert_eq!(statuses, expected);
    }
}
