//! Everything that driftlog knows about toolprint, the Python tool that it replaces.
//!
//! The rest of the code calls what toolprint left behind "inherited" or "imported", and holds it
//! only through the types here.
//!
//! - `files` reads its baseline and day files, and keeps what is left of them inside ours.
//! - `hashes` computes its hashes, and `compare` finds changes against them. It kept no text.
//! - `replay` works out the days that it recorded.
//! - `tiers` reads its tier file, and `usage` explains the commands that have no equivalent.

mod compare;
mod files;
mod hashes;
mod replay;
mod tiers;
mod usage;

pub use files::{
    BASELINE_FILE, CONVERSION_SUBJECT, HashedBaseline, InheritedBaseline, InheritedReport,
};
pub use hashes::{HashedServer, server_name};
pub use replay::{ImportedChange, ImportedDay, replay};
pub use tiers::{TIER_FILE, TierFile, apply_tier_files};
pub use usage::explain_unsupported;
