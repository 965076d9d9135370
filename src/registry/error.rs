//! Every way in which a census or a draw can fail.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{}, line {line}: {problem}. Restore it, or take the census again", path.display())]
    Damaged {
        path: PathBuf,
        line: usize,
        problem: String,
    },

    #[error("--registry must be an http or https URL, with no user, password or query")]
    InvalidUrl,
    #[error("{} exists. Name another with --snapshot, or use --force", .0.display())]
    SnapshotExists(PathBuf),
    #[error(
        "page {page} of the registry: {why}. The pages before it are kept; run the same command to resume"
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
    #[error("{} exists, and differs. Name another folder with --into, or use --force", .0.display())]
    SampleExists(PathBuf),
    #[error("cannot read {}: it {damage}", path.display())]
    DamagedManifest { path: PathBuf, damage: String },
    #[error(
        "the frame has moved: the manifest has {expected}, and this snapshot gives {found}. Use the snapshot of {census_date}, or make a new draw"
    )]
    MovedFrame {
        expected: String,
        found: String,
        census_date: String,
    },
    #[error("the manifest's list is not what its seed draws from its frame: it has been edited")]
    EditedManifest,
}

/// For `map_err`: gives an I/O error its action and its path.
pub fn failed_to(
    action: &'static str,
    path: &Path,
) -> impl FnOnce(io::Error) -> RegistryError + use<> {
    let path = path.to_owned();
    move |source| RegistryError::Io {
        action,
        path,
        source,
    }
}
