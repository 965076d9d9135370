//! Sees which hosts and which decoys a sandboxed program reaches for.
//!
//! ```text
//! bwrap          a network with no way out, and two folders in memory
//! └ driftlog     the monitor: lays out the decoys, and listens
//!   └ bwrap      the usual sandbox, but in that network and with those folders
//!     └ server
//! ```
//!
//! The server has no capability, and sees neither the monitor's process nor its report. The monitor
//! only listens: it answers nothing and forwards nothing, so every attempt fails as it always does.
//!
//! `folder` is the side of the driftlog that probes, and `program` is the monitor itself. That
//! watches the `files` and the `network`, reads `packets`, and writes the `report`.

mod files;
mod folder;
mod network;
mod packets;
mod program;
mod report;

pub use folder::Monitor;
pub use program::{MONITOR_OPTION, run_monitor};
pub use report::Sightings;
