//! JSON-RPC over a child process's pipes, one message a line.

use std::fmt::Display;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use memchr::memmem;
use rustix::io::ioctl_fionread;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::output::{OutputTail, READ_BUFFER_BYTES, StderrLog};
use super::{Connection, Connector};
use crate::capture::{Failure, SessionTransport, Status};
use crate::json::wire::{self, WireError};
use crate::mcp::budget::{ConnectionBudget, MAX_TOTAL_BYTES};
use crate::mcp::error::{ClientError, ProcessOutput};
use crate::mcp::redact::Redactor;
use crate::mcp::settings::ConnectionSettings;
use crate::sandbox::{self, Job, Monitor, Process, RunningJob, Sandbox};

/// How long to keep reading after the server exits. A child of it may hold the pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(300);
/// How long a server that has closed its stdout gets to exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
const STDIN_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Starts a new process for each connection.
pub struct StdioConnector<'a> {
    pub sandbox: &'a Sandbox,
    pub job: &'a Job,
    pub monitor: Option<&'a Monitor>,
    pub settings: &'a ConnectionSettings,
}

impl Connector for StdioConnector<'_> {
    type Connection = StdioConnection;
    const IS_STATEFUL: bool = true;

    fn connect(&self) -> Result<StdioConnection, ClientError> {
        let RunningJob { mut process, home } = self
            .sandbox
            .start(self.job, self.monitor)
            .map_err(cannot_start)?;
        let no_pipes = || cannot_start("it has no pipes");
        let stdin = process.child.stdin.take().ok_or_else(no_pipes)?;
        let stdout = process.child.stdout.take().ok_or_else(no_pipes)?;
        let stderr_pipe = process.child.stderr.take().ok_or_else(no_pipes)?;

        let mut redactor = self.settings.redactor.clone();
        if let Some(home) = &home {
            redactor.path(home.path(), sandbox::HOME);
        }
        let stderr = Arc::new(StderrLog::default());
        let stderr_task = tokio::spawn(Arc::clone(&stderr).read_to_end(stderr_pipe));
        let memory_guard = MemoryGuard::start(&process, self.settings.max_server_megabytes);
        Ok(StdioConnection {
            process,
            is_monitored: self.monitor.is_some(),
            memory_guard,
            stdin,
            stdout: BufReader::with_capacity(READ_BUFFER_BYTES, stdout),
            stderr,
            stderr_task,
            message_sent: Rc::default(),
            partial_line: Vec::new(),
            noise: OutputTail::default(),
            noise_lines: 0,
            budget: Rc::new(ConnectionBudget::for_local_server(&self.settings.memory)),
            redactor,
            _home: home,
        })
    }
}

fn cannot_start(reason: impl Display) -> ClientError {
    let detail = format!("it cannot be started: {reason}");
    Failure::new(Status::MissingProgram, detail).into()
}

/// Ends a server that takes too much memory, even while nothing is being read from it.
struct MemoryGuard {
    task: AbortOnDropHandle<()>,
    max_megabytes: u32,
}

impl MemoryGuard {
    fn start(process: &Process, max_megabytes: u32) -> Self {
        let task = tokio::spawn(process.kill_above(u64::from(max_megabytes) << 20));
        Self {
            task: AbortOnDropHandle::new(task),
            max_megabytes,
        }
    }

    fn require_within_limit(&self) -> Result<(), ClientError> {
        if !self.task.is_finished() {
            return Ok(());
        }
        let limit = self.max_megabytes;
        let detail = format!("its processes held more than {limit} MB; raise --max-memory");
        Err(Failure::new(Status::OutOfMemory, detail).into())
    }
}

pub struct StdioConnection {
    process: Process,
    is_monitored: bool,
    memory_guard: MemoryGuard,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: Arc<StderrLog>,
    stderr_task: JoinHandle<()>,
    message_sent: Rc<Notify>,
    partial_line: Vec<u8>,
    /// What the server printed on stdout that was not JSON-RPC.
    noise: OutputTail,
    noise_lines: usize,
    budget: Rc<ConnectionBudget>,
    redactor: Redactor,
    /// Last, so that the folder is deleted after the process is killed.
    _home: Option<TempDir>,
}

impl StdioConnection {
    /// The next line of stdout, with its newline. The last line may have none.
    async fn next_line(&mut self) -> Result<Vec<u8>, ClientError> {
        loop {
            self.budget.wait_for_memory().await;
            let available = tokio::select! {
                biased;
                () = self.stderr.exceeded_limit() => {
                    let what = format!("more than {} MB on stderr", MAX_TOTAL_BYTES >> 20);
                    return Err(ClientError::too_large(what));
                }
                read = self.stdout.fill_buf() => read.unwrap_or_default(),
                () = exited_and_drained(&mut self.process) => &[],
            };
            self.memory_guard.require_within_limit()?;
            let is_end_of_output = available.is_empty();
            let newline = memchr::memchr(b'\n', available);
            let length = newline.map_or(available.len(), |index| index + 1);
            self.budget
                .count_bytes(length, self.partial_line.len() + length)?;
            self.partial_line.extend_from_slice(&available[..length]);
            self.stdout.consume(length);

            if is_end_of_output && self.partial_line.is_empty() {
                return Err(ClientError::Closed);
            }
            if is_end_of_output || newline.is_some() {
                return Ok(std::mem::take(&mut self.partial_line));
            }
        }
    }

    /// Waits briefly for the process to end by itself. A signal is 128 plus its number.
    async fn exit_status(&mut self) -> Option<i32> {
        let Ok(Ok(status)) = timeout(EXIT_TIMEOUT, self.process.wait()).await else {
            return None;
        };
        status.code().or(status.signal().map(|signal| 128 + signal))
    }
}

impl Connection for StdioConnection {
    const TRANSPORT: SessionTransport = SessionTransport::Stdio;

    fn budget(&self) -> Rc<ConnectionBudget> {
        Rc::clone(&self.budget)
    }

    fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    fn first_message_read(&self) -> impl Future<Output = ()> + use<> {
        let stdin = self.stdin.as_fd().try_clone_to_owned();
        let message_sent = Rc::clone(&self.message_sent);
        async move {
            message_sent.notified().await;
            while stdin.as_ref().is_ok_and(has_unread_bytes) {
                sleep(STDIN_POLL_INTERVAL).await;
            }
        }
    }

    async fn send(&mut self, message: &Value) -> Result<(), ClientError> {
        // If the server has exited, `receive` reports that, after reading what it printed.
        let _ = self
            .stdin
            .write_all(format!("{message}\n").as_bytes())
            .await;
        self.message_sent.notify_one();
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, ClientError> {
        loop {
            let line = self.next_line().await?;
            self.budget.count_message()?;
            match parse_line(&line)? {
                StdoutLine::Message(message) => return Ok(message),
                StdoutLine::CutOff => {}
                StdoutLine::Noise => {
                    self.noise.push(&line);
                    self.noise_lines += 1;
                }
            }
        }
    }

    fn noise_lines(&self) -> usize {
        self.noise_lines
    }

    async fn close(mut self, error: Option<&ClientError>) -> ProcessOutput {
        let timed_out = matches!(error, Some(ClientError::TimedOut { .. }));
        let listened = timed_out && self.process.listens_on_tcp();
        let exit = match error {
            Some(ClientError::Closed) => self.exit_status().await,
            _ => None,
        };
        if exit.is_some() {
            let _ = timeout(DRAIN_TIMEOUT, &mut self.stderr_task).await;
        }

        // Take the output before stopping the process: its shutdown messages explain nothing.
        self.noise.push(&self.partial_line);
        let output = ProcessOutput {
            exit,
            stderr: self.stderr.redacted_text(&self.redactor),
            noise: self.noise.redacted_text(&self.redactor),
            noise_lines: self.noise_lines,
            listened,
        };
        if self.is_monitored {
            self.process.kill_when_idle().await;
        } else {
            drop(self.stdin);
            self.process.stop().await;
        }
        self.stderr_task.abort();
        output
    }
}

async fn exited_and_drained(process: &mut Process) {
    let _ = process.wait().await;
    sleep(DRAIN_TIMEOUT).await;
}

fn has_unread_bytes(pipe: &OwnedFd) -> bool {
    ioctl_fionread(pipe).is_ok_and(|unread| unread > 0)
}

enum StdoutLine {
    Message(Value),
    /// A message that the server's exit cut short. The exit is the thing to report.
    CutOff,
    /// A banner, a log line or anything else that is not JSON-RPC.
    Noise,
}

/// Fails only for a line that is meant as JSON-RPC and cannot be parsed.
fn parse_line(line: &[u8]) -> Result<StdoutLine, WireError> {
    let text = wire::strip_byte_order_mark(line).trim_ascii();
    if !matches!(text.first(), Some(b'{' | b'[')) {
        return Ok(StdoutLine::Noise);
    }
    let error = match wire::parse(text) {
        Ok(value) if is_message_or_batch(&value) => return Ok(StdoutLine::Message(value)),
        Ok(_) => return Ok(StdoutLine::Noise),
        Err(error) => error,
    };
    let is_meant_as_message =
        text.starts_with(b"{") && memmem::find(text, b"\"jsonrpc\"").is_some();
    if !is_meant_as_message {
        return Ok(StdoutLine::Noise);
    }
    if matches!(error, WireError::Syntax(_)) && !line.ends_with(b"\n") {
        return Ok(StdoutLine::CutOff);
    }
    Err(error)
}

/// Log lines can be JSON too, and can have an `id`, so one field alone is not enough.
fn is_message_or_batch(value: &Value) -> bool {
    // A batch is judged by its first element.
    let message = value.get(0).unwrap_or(value);
    let has = |key| message.get(key).is_some();
    let says_it_is_json_rpc = has("jsonrpc") && (has("method") || has("id") || has("error"));
    let has_outcome = message["result"].is_object() || message["error"]["code"].is_i64();
    let is_shaped_like_a_reply = has("id") && has_outcome;
    says_it_is_json_rpc || is_shaped_like_a_reply
}
