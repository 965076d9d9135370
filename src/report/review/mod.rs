//! A review for people. `layout` words it once, and `terminal`, `markdown` and `page` each put
//! that in their own markup. `verdict` has the line for each server and the gate's last line.

mod layout;
pub mod markdown;
pub mod page;
pub mod terminal;
mod verdict;

pub use layout::{ReviewLayout, ReviewLine, ReviewSection};
pub use verdict::{VerdictLine, gate_sentence};

use crate::drift::GateResult;
use crate::review::{Review, ServerChanges};

/// How changes are to be shown.
pub struct ReviewView {
    pub gate: GateResult,
    /// List every change in full, in place of the review's sections.
    pub is_verbose: bool,
}

impl ReviewView {
    pub fn layout(&self, servers: &[ServerChanges]) -> ReviewLayout {
        ReviewLayout::new(&Review::new(servers, &self.gate.gate))
    }
}
