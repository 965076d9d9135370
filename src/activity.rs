//! What the process is waiting for at this moment, for the lines of progress that `cli` prints.
//!
//! The list belongs to the process, as stderr does. So work at any depth can name itself, and
//! another thread can read the names while that work blocks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
static DESCRIPTIONS: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

/// Something that may take long. It is under way until this value is dropped.
#[must_use]
pub struct Activity(u64);

impl Activity {
    /// The description completes "waiting for …".
    pub fn begin(description: String) -> Self {
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        descriptions().insert(number, description);
        Self(number)
    }

    /// The descriptions of all that are under way, the oldest first.
    pub fn under_way() -> Vec<String> {
        descriptions().values().cloned().collect()
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        descriptions().remove(&self.0);
    }
}

fn descriptions() -> MutexGuard<'static, BTreeMap<u64, String>> {
    DESCRIPTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}
