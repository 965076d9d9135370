//! What one connection may cost: its time, its bytes and its share of memory.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use crate::capture::{Failure, Status};
use crate::sandbox::load;

pub const MAX_MESSAGE_BYTES: usize = 32 << 20;
pub const MAX_SERVER_BYTES: usize = 48 << 20;
const MAX_MESSAGES: usize = 50_000;
/// Past this, a connection waits its turn, so that memory stays bounded when every server floods.
const LIGHT_BYTES: usize = 1 << 20;
const HEAVY_AT_ONCE: usize = 2;
const TICK: Duration = Duration::from_millis(50);
/// A server must not be able to buy unlimited time by crowding the processors itself.
const MAX_STRETCH: f64 = 6.0;

#[derive(Clone)]
pub struct Memory(Arc<Semaphore>);

impl Default for Memory {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(HEAVY_AT_ONCE)))
    }
}

pub struct Meter {
    memory: Memory,
    shares_processors: bool,
    bytes: Cell<usize>,
    messages: Cell<usize>,
    heavy: RefCell<Option<OwnedSemaphorePermit>>,
    paused: Cell<bool>,
}

impl Meter {
    pub fn new(memory: &Memory, shares_processors: bool) -> Self {
        let (bytes, messages, heavy, paused) = Default::default();
        Self {
            memory: memory.clone(),
            shares_processors,
            bytes,
            messages,
            heavy,
            paused,
        }
    }

    /// Waits, where this connection has grown heavy, until it may read more.
    pub async fn admit(&self) {
        if self.bytes.get() > LIGHT_BYTES && self.heavy.borrow().is_none() {
            self.heavy.replace(
                self.off_the_clock(self.memory.0.clone().acquire_owned())
                    .await
                    .ok(),
            );
        }
    }

    /// Counts bytes just read into a message that is now `message_bytes` long.
    pub fn count_bytes(&self, bytes: usize, message_bytes: usize) -> Result<(), Failure> {
        self.bytes.update(|total| total + bytes);
        if message_bytes > MAX_MESSAGE_BYTES {
            return Err(too_large(format!(
                "a message of more than {} MB",
                MAX_MESSAGE_BYTES >> 20
            )));
        }
        match self.bytes.get() > MAX_SERVER_BYTES {
            true => Err(too_large(format!(
                "more than {} MB in all",
                MAX_SERVER_BYTES >> 20
            ))),
            false => Ok(()),
        }
    }

    pub fn count_message(&self) -> Result<(), Failure> {
        self.messages.update(|total| total + 1);
        match self.messages.get() > MAX_MESSAGES {
            true => Err(too_large(format!(
                "more than {MAX_MESSAGES} messages or lines"
            ))),
            false => Ok(()),
        }
    }

    /// Waiting that is driftlog's doing is not the server's time.
    pub async fn off_the_clock<T>(&self, waiting: impl Future<Output = T>) -> T {
        self.paused.set(true);
        let result = waiting.await;
        self.paused.set(false);
        result
    }

    /// Sleeps until the server has had this long to itself: time on crowded processors counts for less.
    pub async fn allow(&self, mut left: Duration) {
        while !left.is_zero() {
            let (start, tick) = (Instant::now(), TICK.min(left).max(Duration::from_millis(1)));
            tokio::time::sleep(tick).await;
            let stretch = if self.shares_processors {
                load::crowding().clamp(1.0, MAX_STRETCH)
            } else {
                1.0
            };
            if !self.paused.get() {
                // A long overrun means that driftlog was busy with another server's answer.
                left = left.saturating_sub(start.elapsed().min(2 * tick).div_f64(stretch));
            }
        }
    }
}

pub fn too_large(what: impl std::fmt::Display) -> Failure {
    Failure::new(Status::TooLarge, format!("it sent {what}"))
}
