//! Stops every command on SIGINT, SIGTERM or SIGHUP.
//!
//! One thread waits for them. If the event loop is running, that gets the chance to stop its
//! servers and to return an error. Otherwise the thread ends the process.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::future::select_all;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::broadcast;

use super::output::note;
use crate::interrupt::exit_between_writes;

/// How long the event loop gets to stop the servers and to clear up after them.
const EVENT_LOOP_PATIENCE: Duration = Duration::from_secs(3);

/// Carries the exit status for a signal to the event loop.
static TO_EVENT_LOOP: LazyLock<broadcast::Sender<u8>> = LazyLock::new(|| broadcast::Sender::new(1));

pub fn stop_on_signal() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let signals = runtime.block_on(async { listen() })?;
    std::thread::Builder::new().spawn(move || {
        let status = runtime.block_on(exit_status_of_first(signals));
        let is_event_loop_running = TO_EVENT_LOOP.send(status).is_ok();
        if is_event_loop_running {
            std::thread::sleep(EVENT_LOOP_PATIENCE);
        } else {
            note("error: interrupted");
        }
        exit_between_writes(status);
    })?;
    Ok(())
}

/// For the event loop: waits for a signal, and returns the exit status for it.
pub async fn next_signal() -> Option<u8> {
    TO_EVENT_LOOP.subscribe().recv().await.ok()
}

fn listen() -> io::Result<Vec<(SignalKind, Signal)>> {
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    // Ignoring it is how `nohup` keeps a command running.
    if !is_ignored(SignalKind::hangup()) {
        kinds.push(SignalKind::hangup());
    }
    let mut signals = Vec::new();
    for kind in kinds {
        signals.push((kind, signal(kind)?));
    }
    Ok(signals)
}

/// As in a shell, it is 128 plus the signal's number.
async fn exit_status_of_first(mut signals: Vec<(SignalKind, Signal)>) -> u8 {
    let arrivals = signals.iter_mut().map(|(_, it)| Box::pin(it.recv()));
    let (_, index, _) = select_all(arrivals).await;
    let (kind, _) = &signals[index];
    128 + u8::try_from(kind.as_raw_value()).unwrap_or(0)
}

/// The kernel lists the ignored signals as `SigIgn:  0000000000000001`, with signal 1 as bit 0.
fn is_ignored(kind: SignalKind) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = field.and_then(|digits| u64::from_str_radix(digits.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (kind.as_raw_value() - 1)) & 1 == 1)
}
