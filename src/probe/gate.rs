//! Lets servers start as fast as the processors can take them: many that wait, few that compute.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::Mutex;

use crate::sandbox::load;

/// Long enough for a process just started to show as load.
const SETTLE: Duration = Duration::from_millis(8);
const MAX_CROWDING: f64 = 2.0;

#[derive(Default)]
pub struct Gate {
    queue: Mutex<()>,
    running: Cell<usize>,
}

pub struct Pass<'g>(&'g Gate);

impl Gate {
    pub async fn enter(&self) -> Pass<'_> {
        let _first_in_line = self.queue.lock().await;
        // A few always run, so that other work on the machine cannot stop the watch.
        while self.running.get() > load::cores() {
            tokio::time::sleep(SETTLE).await;
            if load::crowding() < MAX_CROWDING {
                break;
            }
        }
        self.running.update(|running| running + 1);
        Pass(self)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.running.update(|running| running - 1);
    }
}
