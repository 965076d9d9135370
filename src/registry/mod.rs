//! A sample of an MCP registry that someone else can draw again.
//!
//! `census` pages through the registry into a `snapshot`. `draw` cuts a frame from that and ranks it by a seed.
//! `entry` writes each drawn server as a watchlist entry, with `input` filling in its settings. A registry's text
//! is a stranger's: those last two are the only places where it becomes something that runs.

pub mod census;
pub mod draw;
mod entry;
mod input;
pub mod snapshot;

use std::path::{Path, PathBuf};

use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{}, line {line}: {problem}. Restore it, or take the census again", path.display())]
    Damaged {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error(
        "page {page} of the registry: {why}. The pages before it are kept; run the same command to go on"
    )]
    Stopped { page: usize, why: String },
    #[error("{} is an unfinished census of {registry}. Finish that, or start again with --restart", path.display())]
    OtherCensus { path: PathBuf, registry: String },
    #[error("another census is writing {}", .0.display())]
    Busy(PathBuf),
    #[error(
        "the frame holds {frame}, too few for a draw of {size}. Lower --size, or widen the filters"
    )]
    SmallFrame { frame: usize, size: usize },
    #[error(
        "the frame has moved: the manifest has {was}, and this snapshot gives {is}. Use the snapshot of {taken}, or make a new draw"
    )]
    MovedFrame {
        was: String,
        is: String,
        taken: String,
    },
    #[error("the manifest's list is not what its seed draws from its frame: it has been edited")]
    EditedManifest,
}

type Result<T> = std::result::Result<T, RegistryError>;

fn failed_to(
    action: &'static str,
    path: &Path,
) -> impl FnOnce(std::io::Error) -> RegistryError + use<> {
    let path = path.to_owned();
    move |source| RegistryError::Io {
        action,
        path,
        source,
    }
}

/// Publishers write every field in every wrong way, and one entry's mistake must not cost a page.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
