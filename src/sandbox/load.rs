//! How busy the processors are, so that starting many servers never makes one look slow.

use std::fs;
use std::sync::LazyLock;

/// The processors of the whole machine. The kernel counts runnable threads over all of them, even
/// where a container may use fewer.
static MACHINE_PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
    let stat = fs::read_to_string("/proc/stat").unwrap_or_default();
    // The first line is the total, and a line for each processor follows.
    let processors = stat.lines().skip(1).filter(|line| line.starts_with("cpu"));
    processors.count().max(1)
});

/// The processors that driftlog may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runnable threads for each processor, not counting the caller. 0 where the system does not say.
pub fn load_per_processor() -> f64 {
    let other_threads = runnable_threads().unwrap_or(1).saturating_sub(1);
    other_threads as f64 / *MACHINE_PROCESSORS as f64
}

/// The threads of the whole machine. 0 where the system does not say.
pub(super) fn total_threads() -> usize {
    load_average_field(4).unwrap_or(0)
}

fn runnable_threads() -> Option<usize> {
    load_average_field(3)
}

/// The file reads "0.20 0.18 0.12 RUNNABLE/TOTAL LAST_PID".
fn load_average_field(index: usize) -> Option<usize> {
    let load_average = fs::read_to_string("/proc/loadavg").ok()?;
    load_average.split([' ', '/']).nth(index)?.parse().ok()
}
