//! A child process that is killed together with everything it started.

use std::process::{ExitStatus, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::{idle, memory};

/// The wait before each signal. It is short: a server that was only listed has no work to finish.
const GRACE_PERIOD: Duration = Duration::from_millis(20);
const KILL_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 32 << 20;
/// The state of a listening socket in `/proc/PID/net/tcp`.
const TCP_LISTEN: &str = "0A";

/// Keeps the files and sockets that driftlog's caller left open from every child. A server could
/// otherwise use them from inside its sandbox.
pub fn withhold_inherited_files() {
    let first_after_standard_streams = 3;
    close_fds::set_fds_cloexec_threadsafe(first_after_standard_streams, &[]);
}

pub struct Process {
    pub child: Child,
    group: ProcessGroup,
}

/// Empty once the child is reaped, since the system may then give its id to another process.
#[derive(Clone)]
struct ProcessGroup(Arc<AtomicI32>);

impl ProcessGroup {
    fn led_by(child: &Child) -> Self {
        let id = child.id().and_then(|id| i32::try_from(id).ok());
        Self(Arc::new(AtomicI32::new(id.unwrap_or(0))))
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = Pid::from_raw(self.0.load(Ordering::Relaxed)) {
            let _ = kill_process_group(group, signal);
        }
    }

    fn forget(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

impl Process {
    /// Starts the command in a process group of its own, with stdin, stdout and stderr piped.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let group = ProcessGroup::led_by(&child);
        Ok(Self { child, group })
    }

    /// Waits for the child to exit, then kills whatever it left running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await;
        self.group.signal(Signal::KILL);
        self.group.forget();
        status
    }

    /// Waits for the child to exit, and returns the start of what it printed.
    pub async fn output(&mut self) -> io::Result<Output> {
        let read_stdout = read_up_to_limit(self.child.stdout.take());
        let read_stderr = read_up_to_limit(self.child.stderr.take());
        let (status, stdout, stderr) = tokio::try_join!(self.wait(), read_stdout, read_stderr)?;
        Ok(Output {
            status,
            stdout,
            stderr,
        })
    }

    /// Ends the child. Close its stdin first, so that it has a chance to exit by itself.
    pub async fn stop(&mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            let has_exited = timeout(GRACE_PERIOD, self.wait()).await.is_ok();
            if has_exited {
                return;
            }
            self.group.signal(signal);
        }
        let _ = timeout(KILL_TIMEOUT, self.wait()).await;
    }

    /// Lets the child finish what it is doing, and then kills it without warning. What a program
    /// does as it shuts down would be seen on some runs only.
    pub async fn kill_when_idle(&mut self) {
        if let Some(pid) = self.child.id() {
            idle::until_idle(pid).await;
        }
        self.group.signal(Signal::KILL);
        let _ = timeout(KILL_TIMEOUT, self.wait()).await;
    }

    /// Kills the child, with all that it started, if together they come to hold more than
    /// `max_bytes`. The future returns only then.
    pub fn kill_above(&self, max_bytes: u64) -> impl Future<Output = ()> + use<> {
        let pid = self.child.id();
        let group = self.group.clone();
        async move {
            match pid {
                Some(pid) => memory::exceeds(pid, max_bytes).await,
                None => std::future::pending().await,
            }
            group.signal(Signal::KILL);
        }
    }

    /// Whether a sandboxed program listens on a TCP port. This can be told only where it has a
    /// network namespace of its own, because a namespace's sockets are listed together.
    pub fn listens_on_tcp(&self) -> bool {
        let Some(id) = self.child.id() else {
            return false;
        };
        // The child is bubblewrap. Its own children are the ones inside the sandbox.
        let children = read_proc_file(&format!("{id}/task/{id}/children"));
        children
            .split_whitespace()
            .any(|pid| has_own_network(pid) && has_listening_socket(pid))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.signal(Signal::KILL);
    }
}

async fn read_up_to_limit(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

fn has_own_network(pid: &str) -> bool {
    let theirs = fs::read_link(format!("/proc/{pid}/ns/net")).ok();
    let ours = fs::read_link("/proc/self/ns/net").ok();
    theirs.is_some() && theirs != ours
}

fn has_listening_socket(pid: &str) -> bool {
    let mut sockets = read_proc_file(&format!("{pid}/net/tcp"));
    sockets += &read_proc_file(&format!("{pid}/net/tcp6"));
    // The fourth column is the state.
    sockets
        .lines()
        .any(|socket| socket.split_whitespace().nth(3) == Some(TCP_LISTEN))
}

/// Empty where the process has gone, or the system has no `/proc`.
fn read_proc_file(path: &str) -> String {
    fs::read_to_string(format!("/proc/{path}")).unwrap_or_default()
}
