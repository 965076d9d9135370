//! A child process that is ended with everything it started.

use std::process::{ExitStatus, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

/// Servers are only listed, so they have no work to finish.
const GRACE: Duration = Duration::from_millis(20);
const MAX_OUTPUT_BYTES: u64 = 32 << 20;

pub struct Process {
    pub child: Child,
    /// Forgotten once the leader is reaped, since the number may then be given to another process.
    group: Option<Pid>,
}

impl Process {
    /// Starts the command in a process group of its own, with three pipes.
    pub fn spawn(mut command: Command) -> std::io::Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let child = command.spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, group })
    }

    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        let status = self.child.wait().await;
        self.signal(Signal::KILL);
        self.group = None;
        status
    }

    /// Waits for its end, keeping the start of what it prints.
    pub async fn output(&mut self) -> std::io::Result<Output> {
        async fn read(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            if let Some(pipe) = pipe {
                pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await?;
            }
            Ok(bytes)
        }
        let (stdout, stderr) = (
            read(self.child.stdout.take()),
            read(self.child.stderr.take()),
        );
        let (status, stdout, stderr) = tokio::try_join!(self.wait(), stdout, stderr)?;
        Ok(Output {
            status,
            stdout,
            stderr,
        })
    }

    /// Call after closing its stdin.
    pub async fn stop(&mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            if tokio::time::timeout(GRACE, self.wait()).await.is_ok() {
                return;
            }
            self.signal(signal);
        }
        let _ = tokio::time::timeout(Duration::from_secs(5), self.wait()).await;
    }

    /// Whether it listens on a TCP port, in a network namespace of its own.
    pub fn listens(&self) -> bool {
        let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
        let Some(id) = self.child.id() else {
            return false;
        };
        let namespace = |process: &str| std::fs::read_link(format!("/proc/{process}/ns/net")).ok();
        read(format!("/proc/{id}/task/{id}/children"))
            .split_whitespace()
            .any(|child| {
                let sockets = read(format!("/proc/{child}/net/tcp"))
                    + &read(format!("/proc/{child}/net/tcp6"));
                namespace(child).is_some_and(|own| Some(own) != namespace("self"))
                    && sockets
                        .lines()
                        .any(|socket| socket.split_whitespace().nth(3) == Some("0A"))
            })
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
