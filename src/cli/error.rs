//! Every way in which a command can fail, and its exit status.

use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};

use crate::dataset::approve::ApproveError;
use crate::dataset::commit::CommitError;
use crate::dataset::intake::IntakeError;
use crate::dataset::{DatasetError, MigrationError};
use crate::history::HistoryError;
use crate::registry::RegistryError;
use crate::sandbox::SandboxError;
use crate::toolprint::explain_unsupported;
use crate::upgrade::SideError;
use crate::watchlist::WatchlistError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("there is no baseline at {}. Run `driftlog baseline` first", .0.display())]
    NoBaseline(PathBuf),
    #[error(transparent)]
    UnusableBaseline(DatasetError),
    #[error("cannot read {}: {why}", path.display())]
    Read { path: PathBuf, why: String },
    #[error("cannot write {}: {source}", path.display())]
    Write {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("cannot start: {0}")]
    Runtime(std::io::Error),
    /// With the exit status for the signal.
    #[error("interrupted; every server was stopped")]
    Interrupted(u8),
    #[error(transparent)]
    Watchlist(#[from] WatchlistError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error(transparent)]
    Approve(#[from] ApproveError),
    #[error(transparent)]
    Migration(#[from] MigrationError),
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error(transparent)]
    Intake(#[from] IntakeError),
    #[error(transparent)]
    Side(#[from] SideError),
}

impl Error {
    pub fn status(&self) -> u8 {
        match self {
            Error::NoBaseline(_) | Error::UnusableBaseline(_) => 3,
            Error::Interrupted(status) => *status,
            _ => 2,
        }
    }
}

/// What toolprint does besides watching is refused by name, and not as a typing mistake.
pub fn explain_usage(error: clap::Error) -> clap::Error {
    let unknown_word = error
        .get(ContextKind::InvalidArg)
        .or(error.get(ContextKind::InvalidSubcommand));
    match unknown_word.and_then(|word| explain_unsupported(&word.to_string())) {
        Some(explanation) => clap::Error::raw(ErrorKind::UnknownArgument, explanation + "\n"),
        None => error,
    }
}
