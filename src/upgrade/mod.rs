//! Says whether an upgrade can be taken. It gets surfaces for `diff` and `outdated`, and records nothing.
//!
//! - `live` is a side that has to be started, with `archive` for a package's file and `manifest`
//!   for a working copy's version. `stored` finds a release in the dataset.
//! - `pair` gets the answers of two sides. `start` starts them with the same `settings`, and
//!   `answers` masks what varies between starts.
//! - `version` reads version numbers, and `bump` judges the step between two of them.
//! - `outdated` finds how far a pinned entry can move.

mod answers;
mod archive;
mod bump;
mod live;
mod manifest;
pub mod outdated;
mod pair;
mod settings;
mod start;
mod stored;
mod version;

pub use archive::is_archive_name;
pub use bump::{BumpCheck, BumpFinding, BumpVerdict};
pub use live::{LiveSide, SideError};
pub use pair::{ComparedPair, ComparedSide, SideSource};
pub use settings::StartSettings;
pub use start::Starter;
pub use stored::{SideOrigin, StoredSide, find_release};
