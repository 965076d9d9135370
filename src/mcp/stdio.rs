//! JSON-RPC over a child process's pipes, one message a line.

use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::meter::{MAX_SERVER_BYTES, Meter, too_large};
use super::{ConnectionSettings, Connector, Fault, Link, Scrub};
use crate::capture::{Failure, Status};
use crate::json::wire::{self, WireError};
use crate::sandbox::{self, Job, Process, Sandbox, Started};

const TAIL_BYTES: usize = 16 << 10;
const READ_BYTES: usize = 64 << 10;
/// A child of the server may hold its pipes open for ever, so their end is waited for only this long.
const DRAIN: Duration = Duration::from_millis(300);

/// What a process left to explain itself.
#[derive(Debug, Default)]
pub struct ProcessOutput {
    /// Where it ended by itself. A signal is 128 and its number, as in a shell.
    pub exit: Option<i32>,
    pub stderr: String,
    /// What it printed on stdout that was no message.
    pub noise: String,
    pub noise_lines: usize,
    pub listened: bool,
}

#[derive(Default)]
struct Tail(Vec<u8>);

impl Tail {
    fn push(&mut self, bytes: &[u8]) {
        self.0
            .extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        if self.0.len() > 2 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }

    fn text(&self, scrub: &Scrub) -> String {
        let mut kept = &self.0[self.0.len().saturating_sub(TAIL_BYTES)..];
        if kept.len() == TAIL_BYTES {
            // The cut may have gone through a secret, which could then no longer be recognised.
            kept = &kept[kept
                .iter()
                .position(u8::is_ascii_whitespace)
                .unwrap_or(TAIL_BYTES / 2)..];
        }
        let mut text = String::from_utf8_lossy(kept).into_owned();
        scrub.text(&mut text);
        text
    }
}

#[derive(Default)]
struct Stderr {
    tail: Mutex<Tail>,
    flooded: Notify,
}

impl Stderr {
    async fn drain(self: Arc<Self>, mut pipe: ChildStderr) {
        let (mut buffer, mut total) = (vec![0; READ_BYTES], 0);
        while let (Ok(read @ 1..), Ok(mut tail)) = (pipe.read(&mut buffer).await, self.tail.lock())
        {
            tail.push(&buffer[..read]);
            total += read;
            if total > MAX_SERVER_BYTES {
                self.flooded.notify_one();
            }
        }
    }
}

pub struct Starter<'a> {
    pub sandbox: &'a Sandbox,
    pub job: &'a Job,
    pub terms: &'a ConnectionSettings,
}

impl Connector for Starter<'_> {
    type Link = Pipes;
    const KEEPS_STATE: bool = true;

    fn connect(&self) -> Result<Pipes, Fault> {
        let cannot_start = |why: String| {
            Failure::new(
                Status::MissingProgram,
                format!("it cannot be started: {why}"),
            )
        };
        let Started { mut process, home } = self
            .sandbox
            .start(self.job)
            .map_err(|e| cannot_start(e.to_string()))?;
        let child = &mut process.child;
        let (Some(stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(cannot_start("it has no pipes".into()).into());
        };
        let mut scrub = self.terms.scrub.clone();
        if let Some(home) = &home {
            scrub.path(home.path(), sandbox::HOME);
        }
        let stderr = Arc::<Stderr>::default();
        Ok(Pipes {
            draining: tokio::spawn(stderr.clone().drain(errors)),
            stdout: BufReader::with_capacity(READ_BYTES, stdout),
            meter: Rc::new(Meter::new(&self.terms.memory, true)),
            sent: Rc::default(),
            line: Vec::new(),
            noise: Tail::default(),
            noise_lines: 0,
            process,
            stdin,
            stderr,
            scrub,
            _home: home,
        })
    }
}

pub struct Pipes {
    process: Process,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: Arc<Stderr>,
    draining: JoinHandle<()>,
    sent: Rc<Notify>,
    line: Vec<u8>,
    noise: Tail,
    noise_lines: usize,
    meter: Rc<Meter>,
    scrub: Scrub,
    _home: Option<TempDir>,
}

impl Pipes {
    async fn next_line(&mut self) -> Result<Vec<u8>, Fault> {
        loop {
            self.meter.admit().await;
            let bytes = tokio::select! {
                biased;
                () = self.stderr.flooded.notified() => {
                    return Err(too_large(format!("more than {} MB on stderr", MAX_SERVER_BYTES >> 20)).into());
                }
                bytes = self.stdout.fill_buf() => bytes.unwrap_or_default(),
                () = async { drop(self.process.wait().await); tokio::time::sleep(DRAIN).await } => &[],
            };
            let end = memchr::memchr(b'\n', bytes);
            let length = end.map_or(bytes.len(), |end| end + 1);
            self.meter.count_bytes(length, self.line.len() + length)?;
            self.line.extend_from_slice(&bytes[..length]);
            self.stdout.consume(length);
            match (end, length) {
                (None, 0) if self.line.is_empty() => return Err(Fault::Closed),
                (None, 1..) => {}
                _ => return Ok(std::mem::take(&mut self.line)),
            }
        }
    }
}

impl Link for Pipes {
    const TRANSPORT: crate::capture::SessionTransport = crate::capture::SessionTransport::Stdio;

    fn meter(&self) -> Rc<Meter> {
        self.meter.clone()
    }

    fn scrub(&self) -> &Scrub {
        &self.scrub
    }

    fn taken_in(&self) -> impl Future<Output = ()> + use<> {
        let (pipe, sent) = (self.stdin.as_fd().try_clone_to_owned(), self.sent.clone());
        async move {
            sent.notified().await;
            while pipe
                .as_ref()
                .is_ok_and(|pipe| rustix::io::ioctl_fionread(pipe).is_ok_and(|unread| unread > 0))
            {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }

    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        // A server that has gone is noticed when reading, after whatever it printed.
        let _ = self
            .stdin
            .write_all(format!("{message}\n").as_bytes())
            .await;
        self.sent.notify_one();
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, Fault> {
        loop {
            let line = self.next_line().await?;
            self.meter.count_message()?;
            let text = line
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii();
            let claims_to_be_one =
                || text.starts_with(b"{") && memchr::memmem::find(text, b"\"jsonrpc\"").is_some();
            match matches!(text.first(), Some(b'{' | b'[')).then(|| wire::parse(text)) {
                Some(Ok(value)) if is_message(value.get(0).unwrap_or(&value)) => return Ok(value),
                // Cut off by the server's death, which is the thing to report.
                Some(Err(WireError::Syntax(_))) if !line.ends_with(b"\n") && claims_to_be_one() => {
                    continue;
                }
                Some(Err(error)) if claims_to_be_one() => return Err(error.into()),
                _ => {}
            }
            self.noise.push(&line);
            self.noise_lines += 1;
        }
    }

    async fn close(mut self, fault: Option<&Fault>) -> ProcessOutput {
        let mut remains = ProcessOutput {
            noise_lines: self.noise_lines,
            ..ProcessOutput::default()
        };
        match fault {
            Some(Fault::Silent { .. }) => remains.listened = self.process.listens(),
            Some(Fault::Closed) => {
                let status = timeout(Duration::from_secs(2), self.process.wait())
                    .await
                    .ok()
                    .and_then(Result::ok);
                remains.exit = status.and_then(|status| {
                    status.code().or(status.signal().map(|signal| 128 + signal))
                });
            }
            _ => {}
        }
        // Read before it is told to stop, where it is still running: its goodbye explains nothing.
        if remains.exit.is_some() {
            let _ = timeout(DRAIN, &mut self.draining).await;
        }
        self.noise.push(&self.line);
        remains.noise = self.noise.text(&self.scrub);
        remains.stderr = self
            .stderr
            .tail
            .lock()
            .map(|tail| tail.text(&self.scrub))
            .unwrap_or_default();
        drop(self.stdin);
        self.process.stop().await;
        self.draining.abort();
        remains
    }
}

/// Log lines can be JSON too, and can have an `id`.
fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    (has("jsonrpc") && (has("method") || has("id") || has("error")))
        || (has("id") && (value["result"].is_object() || value["error"]["code"].is_i64()))
}
