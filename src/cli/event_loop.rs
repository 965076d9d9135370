//! Runs the asynchronous part of a command, and stops it on a signal.

use rustix::process::{Resource, getrlimit, setrlimit};

use super::progress::ProgressLines;
use super::signals::next_signal;
use super::{Error, Result};

/// Each running server takes several descriptors, and the usual soft limit is 1,024.
const WANTED_OPEN_FILES: u64 = 16_384;

/// Runs on this thread, because a sandbox dies with the thread that started it.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    raise_open_file_limit();
    let _progress_lines = ProgressLines::start()?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::Runtime)?;
    let result = runtime.block_on(until_signal(work));
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}

/// A signal drops the work, which ends every process that it started.
async fn until_signal<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        Some(status) = next_signal() => Err(Error::Interrupted(status)),
        result = work => result,
    }
}

fn raise_open_file_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.unwrap_or(u64::MAX).min(WANTED_OPEN_FILES);
    if limit.current.is_some_and(|current| current < allowed) {
        limit.current = Some(allowed);
        // Short lists need no more than the usual limit, so a refusal is no error.
        let _ = setrlimit(Resource::Nofile, limit);
    }
}
