//! Why a watchlist does not load, and where in its file the mistake is.

use std::fmt;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum WatchlistError {
    #[error("cannot read {}: {source}. Name the watchlist with --config, or start one with `driftlog init`", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{place}: {problem}")]
    Invalid {
        place: SourceLocation,
        problem: String,
    },
}

/// Lines and columns count from 1. Both are 0 for an entry that came from no file.
#[derive(Debug, Clone, Default)]
pub struct SourceLocation {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl SourceLocation {
    /// The error for a mistake at this location.
    pub fn invalid(&self, problem: impl Into<String>) -> WatchlistError {
        WatchlistError::Invalid {
            place: self.clone(),
            problem: problem.into(),
        }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column } = self;
        write!(f, "{}, line {line}, column {column}", file.display())
    }
}
