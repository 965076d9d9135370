//! Keeps memory bounded when many servers send large answers at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A connection that has read more than this needs a permit to read on.
pub const BYTES_WITHOUT_PERMIT: usize = 1 << 20;
const PERMITS: usize = 2;

/// Shared by all the connections of one run.
#[derive(Clone)]
pub struct MemoryLimiter(Arc<Semaphore>);

impl Default for MemoryLimiter {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(PERMITS)))
    }
}

impl MemoryLimiter {
    /// Waits until a permit is free.
    pub(super) async fn acquire(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.0).acquire_owned().await.ok()
    }
}
