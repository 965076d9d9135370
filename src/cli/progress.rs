//! Progress: a bar for probing in a terminal, and an occasional plain line where no bar is drawn.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::note;
use super::{Error, Result};
use crate::activity::Activity;
use crate::capture::ProbeResult;
use crate::text::label;

const INTERVAL_VARIABLE: &str = "DRIFTLOG_PROGRESS";
const USUAL_INTERVAL: Duration = Duration::from_secs(10);
/// After this many lines, the wait between them is [`SLOWDOWN`] times as long.
const EARLY_LINES: usize = 6;
const SLOWDOWN: u32 = 3;
const MAX_NAMED_ACTIVITIES: usize = 3;

/// The sums over every [`Progress`] so far, since a command may probe in several rounds.
static PROBES_PLANNED: AtomicUsize = AtomicUsize::new(0);
static PROBES_DONE: AtomicUsize = AtomicUsize::new(0);

/// Counts a round of probes, for the bar and for [`ProgressLines`].
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(total: usize) -> Self {
        PROBES_PLANNED.fetch_add(total, Ordering::Relaxed);
        let style =
            ProgressStyle::with_template("probing {bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self(bar)
    }

    pub fn done(&self, name: &str, probe_result: &ProbeResult) {
        PROBES_DONE.fetch_add(1, Ordering::Relaxed);
        self.0
            .set_message(format!("{} {}", label(name), probe_result.fetch_status));
        self.0.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Prints lines until it is dropped. It has a thread of its own, so that it speaks even while the
/// work blocks the main one.
pub struct ProgressLines {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl ProgressLines {
    /// `None` where a bar can be drawn, or the lines are turned off.
    pub fn start() -> Result<Option<Self>> {
        // Read first, so that a wrong setting is refused in a terminal too.
        let interval = interval()?;
        let can_draw_bar = !ProgressDrawTarget::stderr().is_hidden();
        if can_draw_bar {
            return Ok(None);
        }
        Self::start_with_interval(interval)
    }

    /// For work that draws no bar. `None` where the lines are turned off.
    pub fn start_even_in_terminal() -> Result<Option<Self>> {
        Self::start_with_interval(interval()?)
    }

    fn start_with_interval(interval: Duration) -> Result<Option<Self>> {
        if interval.is_zero() {
            return Ok(None);
        }
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new()
            .spawn(move || print_lines(interval, &stopped))
            .map_err(Error::Runtime)?;
        Ok(Some(Self {
            stop,
            thread: Some(thread),
        }))
    }
}

impl Drop for ProgressLines {
    /// Waits for the thread, so that no line comes after the work.
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn interval() -> Result<Duration> {
    let setting = std::env::var_os(INTERVAL_VARIABLE).unwrap_or_default();
    let text = setting.to_string_lossy();
    if text.trim().is_empty() {
        return Ok(USUAL_INTERVAL);
    }
    let seconds = text.trim().parse().ok();
    match seconds.map(Duration::try_from_secs_f64) {
        Some(Ok(interval)) => Ok(interval),
        _ => Err(Error::Usage(format!(
            "{INTERVAL_VARIABLE} is {text:?}. Write the seconds between lines of progress, or 0 for none"
        ))),
    }
}

fn print_lines(interval: Duration, stopped: &Receiver<()>) {
    let started = Instant::now();
    let mut wait = interval;
    let mut printed = 0;
    while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        let done = PROBES_DONE.load(Ordering::Relaxed);
        let planned = PROBES_PLANNED.load(Ordering::Relaxed);
        let activities = Activity::under_way();
        note(line(started.elapsed(), done, planned, &activities));
        printed += 1;
        if printed == EARLY_LINES {
            wait = interval.saturating_mul(SLOWDOWN);
        }
    }
}

fn line(elapsed: Duration, done: usize, planned: usize, activities: &[String]) -> String {
    let mut parts = Vec::new();
    if planned > 0 {
        parts.push(format!("{done} of {planned} probed"));
    }
    if !activities.is_empty() {
        let (named, others) = activities.split_at(activities.len().min(MAX_NAMED_ACTIVITIES));
        let mut waiting = format!("waiting for {}", named.join(", "));
        if !others.is_empty() {
            waiting += &format!(" and {} more", others.len());
        }
        parts.push(waiting);
    }
    if parts.is_empty() {
        parts.push("still working".to_owned());
    }
    format!("after {} s: {}", elapsed.as_secs(), parts.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_names_the_oldest_activities_and_counts_the_rest() {
        let elapsed = Duration::from_millis(20_400);
        let activities = ["a", "b", "c", "d", "e"].map(str::to_owned);
        assert_eq!(
            line(elapsed, 2, 9, &activities),
            "after 20 s: 2 of 9 probed; waiting for a, b, c and 2 more"
        );
        assert_eq!(line(elapsed, 0, 0, &[]), "after 20 s: still working");
    }
}
