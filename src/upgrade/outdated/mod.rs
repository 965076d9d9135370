//! Finds how far a pinned entry can move.
//!
//! `newer` lists the releases after the pin, `pinned` finds what the pin serves, and `search`
//! compares the two. `advice` is the result.

mod advice;
mod newer;
mod pinned;
mod search;

pub use advice::{FailedStart, OutdatedList, PinWarning, ServerAdvice, UpgradeGoal, UpgradeOption};
pub use search::UpgradeSearch;
