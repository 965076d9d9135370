//! How crowded the processors are, so that starting many servers never makes one look slow.

use std::sync::LazyLock;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runnable threads for each processor, not counting the caller. 0 where the system does not say.
pub fn crowding() -> f64 {
    // The kernel counts threads over the whole machine, even where a container gets less of it.
    static PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
        let stat = std::fs::read_to_string("/proc/stat").unwrap_or_default();
        stat.lines()
            .skip(1)
            .filter(|line| line.starts_with("cpu"))
            .count()
            .max(1)
    });
    let averages = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = averages
        .split([' ', '/'])
        .nth(3)
        .and_then(|count| count.parse::<usize>().ok());
    runnable.unwrap_or(1).saturating_sub(1) as f64 / *PROCESSORS as f64
}
