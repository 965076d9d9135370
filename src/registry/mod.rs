//! A sample of an MCP registry that someone else can draw again.
//!
//! - `census` pages through the registry, and saves it as a `snapshot`.
//! - `frame` picks from a snapshot the servers that can be drawn.
//! - `draw` ranks them by a seed, and records the result in a manifest.
//! - `entry` turns each drawn server into a watchlist entry. A registry's text is untrusted, and
//!   this is the only place where it becomes something that runs.
//! - `lenient` reads a publisher's JSON, `lines` reads and writes JSON Lines, and `error` lists the failures.

mod census;
mod draw;
mod entry;
mod error;
mod frame;
mod lenient;
mod lines;
mod snapshot;

pub use census::{Census, RegistryUrl};
pub use draw::{DrawDesign, DrawMethod, Sample, SampleManifest, SamplePaths};
pub use entry::EntryRules;
pub use error::RegistryError;
pub use frame::{FrameFilters, RegistryStatus, RegistryTransport};
pub use snapshot::{CROWDED_HOST_ENTRIES, Snapshot, SnapshotHeader};
