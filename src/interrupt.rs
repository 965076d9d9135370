//! Lets a signal end the process at once, except in the middle of a write.
//!
//! A kill loses nothing either, but it can leave a half-written output or one of git's lock files.

use std::sync::{Mutex, MutexGuard, PoisonError};

static STATE: Mutex<InterruptState> = Mutex::new(InterruptState {
    writes_under_way: 0,
    exit_status: None,
});

struct InterruptState {
    writes_under_way: usize,
    /// Present once a signal has come.
    exit_status: Option<u8>,
}

impl InterruptState {
    /// The lock is held meanwhile, so no write can begin.
    fn exit_if_due(&self) {
        if let Some(status) = self.exit_status
            && self.writes_under_way == 0
        {
            std::process::exit(status.into());
        }
    }
}

/// A short piece of work that a signal lets finish. It is under way until this value is dropped.
#[must_use]
pub struct WholeWrite(());

impl WholeWrite {
    pub fn begin() -> Self {
        state().writes_under_way += 1;
        Self(())
    }
}

impl Drop for WholeWrite {
    fn drop(&mut self) {
        let mut state = state();
        state.writes_under_way -= 1;
        state.exit_if_due();
    }
}

/// Exits now, or else as soon as the writes that are under way have ended.
pub fn exit_between_writes(status: u8) {
    let mut state = state();
    state.exit_status = Some(status);
    state.exit_if_due();
}

fn state() -> MutexGuard<'static, InterruptState> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
