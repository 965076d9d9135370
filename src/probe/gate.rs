//! Lets servers start as fast as the processors can take them: many if they mostly wait, few if
//! they compute.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::Mutex;

use crate::sandbox::load;

/// Long enough for a process that has just started to show as load.
const LOAD_CHECK_INTERVAL: Duration = Duration::from_millis(8);
const MAX_CROWDING: f64 = 2.0;

#[derive(Default)]
pub struct StartGate {
    /// Only the server at the front of this queue checks the load.
    queue: Mutex<()>,
    running: Cell<usize>,
}

/// Counts as one running server until it is dropped.
pub struct StartPermit<'a> {
    gate: &'a StartGate,
}

impl StartGate {
    pub async fn enter(&self) -> StartPermit<'_> {
        let _front_of_queue = self.queue.lock().await;
        // A few start whatever the load, so that other work on the machine cannot stop the run.
        while self.running.get() > load::cores() {
            tokio::time::sleep(LOAD_CHECK_INTERVAL).await;
            if load::load_per_processor() < MAX_CROWDING {
                break;
            }
        }
        self.running.update(|running| running + 1);
        StartPermit { gate: self }
    }
}

impl Drop for StartPermit<'_> {
    fn drop(&mut self) {
        self.gate.running.update(|running| running - 1);
    }
}
