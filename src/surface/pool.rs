//! Lets equal definitions share their memory.
//!
//! A check reads most definitions three times: from the capture, the baseline and the previous
//! answer. Through the pool, each is held and hashed once. The pool keeps nothing alive.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, PoisonError, Weak};

const MIN_SWEEP_SIZE: usize = 1024;

pub struct SharingPool<T> {
    slots: Mutex<PoolSlots<T>>,
}

struct PoolSlots<T> {
    by_hash: HashMap<u64, Weak<T>>,
    /// At this many slots, those whose value is gone are removed.
    sweep_size: usize,
}

impl<T: Hash + Eq> SharingPool<T> {
    pub fn new() -> Self {
        Self {
            slots: Mutex::new(PoolSlots {
                by_hash: HashMap::new(),
                sweep_size: MIN_SWEEP_SIZE,
            }),
        }
    }

    /// An equal value that is still in use, or else this one.
    pub fn share(&self, value: T) -> Arc<T> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let hash = slots.by_hash.hasher().hash_one(&value);
        if let Some(known) = slots.by_hash.get(&hash).and_then(Weak::upgrade)
            && *known == value
        {
            return known;
        }
        if slots.by_hash.len() >= slots.sweep_size {
            slots.by_hash.retain(|_, slot| slot.strong_count() > 0);
            slots.sweep_size = MIN_SWEEP_SIZE.max(2 * slots.by_hash.len());
        }
        let shared = Arc::new(value);
        slots.by_hash.insert(hash, Arc::downgrade(&shared));
        shared
    }
}
