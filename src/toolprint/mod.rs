//! Everything that driftlog knows about toolprint, the Python tool that it replaces.

mod compare;
mod hashes;
mod tiers;

pub use compare::{compare_hashed, rules_between};
pub use hashes::{HashedServer, key_of};
pub use tiers::{TIER_FILE, TierFile, apply_tier_files};
