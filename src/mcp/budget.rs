//! What one connection may cost: its time, its bytes and its number of messages.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::{OnceCell, OwnedSemaphorePermit};
use tokio::time::Instant;

use super::error::ClientError;
use super::memory::{BYTES_WITHOUT_PERMIT, MemoryLimiter};
use crate::sandbox::load;

pub const MAX_TOTAL_BYTES: usize = 48 << 20;
const MAX_MESSAGE_BYTES: usize = 32 << 20;
const MAX_MESSAGES: usize = 50_000;

const MIN_TICK: Duration = Duration::from_millis(1);
const MAX_TICK: Duration = Duration::from_millis(50);
/// Without a cap, a server could gain unlimited time by loading the processors itself.
const MAX_SLOWDOWN: f64 = 6.0;

pub struct ConnectionBudget {
    memory: MemoryLimiter,
    /// The server runs on this machine, so it is slower when the machine is busy.
    is_local: bool,
    bytes_read: Cell<usize>,
    messages_read: Cell<usize>,
    memory_permit: OnceCell<Option<OwnedSemaphorePermit>>,
    /// How many waits have paused the clock.
    pauses: Cell<usize>,
}

/// Pauses the clock for as long as it lives, so that a wait that is abandoned ends its pause too.
struct ClockPause<'a>(&'a Cell<usize>);

impl<'a> ClockPause<'a> {
    fn new(pauses: &'a Cell<usize>) -> Self {
        pauses.update(|count| count + 1);
        Self(pauses)
    }
}

impl Drop for ClockPause<'_> {
    fn drop(&mut self) {
        self.0.update(|count| count - 1);
    }
}

impl ConnectionBudget {
    pub fn for_hosted_server(memory: &MemoryLimiter) -> Self {
        Self {
            memory: memory.clone(),
            is_local: false,
            bytes_read: Cell::new(0),
            messages_read: Cell::new(0),
            memory_permit: OnceCell::new(),
            pauses: Cell::new(0),
        }
    }

    pub fn for_local_server(memory: &MemoryLimiter) -> Self {
        Self {
            is_local: true,
            ..Self::for_hosted_server(memory)
        }
    }

    /// Call before reading. A connection that has already read a lot waits here for a permit.
    pub async fn wait_for_memory(&self) {
        if self.bytes_read.get() > BYTES_WITHOUT_PERMIT {
            let permit = self.memory_permit.get_or_init(|| self.memory.acquire());
            self.with_clock_paused(permit).await;
        }
    }

    /// Counts `new_bytes` just read, which bring the current message to `message_bytes`.
    pub fn count_bytes(&self, new_bytes: usize, message_bytes: usize) -> Result<(), ClientError> {
        self.bytes_read.update(|total| total + new_bytes);
        if message_bytes > MAX_MESSAGE_BYTES {
            let what = format!("a message of more than {} MB", MAX_MESSAGE_BYTES >> 20);
            return Err(ClientError::too_large(what));
        }
        self.require_within_totals()
    }

    pub fn count_message(&self) -> Result<(), ClientError> {
        self.messages_read.update(|total| total + 1);
        self.require_within_totals()
    }

    pub fn require_within_totals(&self) -> Result<(), ClientError> {
        if self.bytes_read.get() > MAX_TOTAL_BYTES {
            let what = format!("more than {} MB in all", MAX_TOTAL_BYTES >> 20);
            return Err(ClientError::too_large(what));
        }
        if self.messages_read.get() > MAX_MESSAGES {
            let what = format!("more than {MAX_MESSAGES} messages or lines");
            return Err(ClientError::too_large(what));
        }
        Ok(())
    }

    /// Waits for something that is driftlog's own doing, without charging the time to the server.
    pub async fn with_clock_paused<T>(&self, wait: impl Future<Output = T>) -> T {
        let _pause = ClockPause::new(&self.pauses);
        wait.await
    }

    /// The time that the server has had since `start`. Time on a busy machine counts for less.
    pub fn time_since(&self, start: Instant) -> Duration {
        start.elapsed().div_f64(self.slowdown())
    }

    /// Sleeps until the server has used up `limit`. Paused time does not count, and time on a busy
    /// machine counts for less.
    pub async fn expire_after(&self, limit: Duration) {
        let mut remaining = limit;
        while !remaining.is_zero() {
            let tick = remaining.clamp(MIN_TICK, MAX_TICK);
            let start = Instant::now();
            tokio::time::sleep(tick).await;
            let slowdown = self.slowdown();
            if self.pauses.get() > 0 {
                continue;
            }
            // A tick that ran far too long means that driftlog was busy with another server.
            let elapsed = start.elapsed().min(2 * tick);
            remaining = remaining.saturating_sub(elapsed.div_f64(slowdown));
        }
    }

    /// How many times slower the server runs than it would on an idle machine.
    fn slowdown(&self) -> f64 {
        if self.is_local {
            load::load_per_processor().clamp(1.0, MAX_SLOWDOWN)
        } else {
            1.0
        }
    }
}
