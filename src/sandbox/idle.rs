//! Waits until a process, and all that it started, has nothing left to do.
//!
//! A server may answer first and reach out just after. Waiting for it to be idle, and not for a
//! fixed time, gives the same result on a busy machine as on a quiet one.

use std::fs;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::family::{entries_of, with_descendants};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
const SHORTEST_WAIT: Duration = Duration::from_millis(300);
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const IDLE_POLLS: usize = 3;

pub async fn until_idle(pid: u32) {
    let start = Instant::now();
    let mut idle_polls = 0;
    while start.elapsed() < LONGEST_WAIT {
        sleep(POLL_INTERVAL).await;
        let is_busy = with_descendants(pid).into_iter().any(has_busy_thread);
        idle_polls = if is_busy { 0 } else { idle_polls + 1 };
        if idle_polls >= IDLE_POLLS && start.elapsed() >= SHORTEST_WAIT {
            return;
        }
    }
}

/// Whether one runs, or waits for a processor or a disk.
fn has_busy_thread(pid: u32) -> bool {
    entries_of(pid, "task").any(|thread| {
        // The file reads `ID (NAME) STATE …`, and the name can be any bytes.
        let stat = fs::read(thread.path().join("stat")).unwrap_or_default();
        let after_name = stat.rsplit(|byte| *byte == b')').next().unwrap_or_default();
        matches!(after_name, [b' ', b'R' | b'D', ..])
    })
}
