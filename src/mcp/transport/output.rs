//! Keeps the end of what a process prints, to explain a failure.

use std::sync::{Arc, Mutex};

use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::Notify;

use crate::mcp::budget::MAX_TOTAL_BYTES;
use crate::mcp::redact::Redactor;

pub const READ_BUFFER_BYTES: usize = 64 << 10;
const TAIL_BYTES: usize = 16 << 10;

/// The last [`TAIL_BYTES`] of a stream.
#[derive(Default)]
pub struct OutputTail(Vec<u8>);

impl OutputTail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(tail_of(bytes));
        // Trimming moves the whole buffer, so it waits until the buffer has doubled.
        if self.0.len() > 2 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }

    pub fn redacted_text(&self, redactor: &Redactor) -> String {
        let mut kept = tail_of(&self.0);
        if kept.len() == TAIL_BYTES {
            // Drop the first word: it may be the second half of a secret, which would not be redacted.
            let first_space = kept.iter().position(u8::is_ascii_whitespace);
            kept = &kept[first_space.unwrap_or(TAIL_BYTES / 2)..];
        }
        let mut text = String::from_utf8_lossy(kept).into_owned();
        redactor.text(&mut text);
        text
    }
}

fn tail_of(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(TAIL_BYTES)..]
}

/// A process's stderr. A task of its own reads the pipe, so that the process never blocks on it.
#[derive(Default)]
pub struct StderrLog {
    tail: Mutex<OutputTail>,
    over_limit: Notify,
}

impl StderrLog {
    pub async fn read_to_end(self: Arc<Self>, mut pipe: ChildStderr) {
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        let mut total_bytes = 0;
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let Ok(mut tail) = self.tail.lock() else {
                return;
            };
            tail.push(&buffer[..length]);
            total_bytes += length;
            if total_bytes > MAX_TOTAL_BYTES {
                self.over_limit.notify_one();
            }
        }
    }

    /// Resolves once the process has written more than [`MAX_TOTAL_BYTES`].
    pub async fn exceeded_limit(&self) {
        self.over_limit.notified().await;
    }

    pub fn redacted_text(&self, redactor: &Redactor) -> String {
        match self.tail.lock() {
            Ok(tail) => tail.redacted_text(redactor),
            Err(_) => String::new(),
        }
    }
}
