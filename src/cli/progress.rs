//! The progress bar.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::capture::ProbeResult;
use crate::text::label;

/// Drawn only where stderr is a terminal.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(total: usize) -> Self {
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
