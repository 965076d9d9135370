//! The ways in which talking to a server fails, and the [`Failure`] that is recorded for each.

use std::fmt::Display;
use std::time::Duration;

use serde_json::Value;

use super::protocol::INTERNAL_ERROR;
use super::settings::ConnectionSettings;
use crate::capture::{Failure, Status};
use crate::json::wire::WireError;
use crate::surface::Kind;
use crate::text::shorten;

#[derive(Debug)]
pub enum ClientError {
    /// A failure whose status and detail are already decided.
    Failed(Failure),
    /// The server replied with a JSON-RPC error.
    RpcError {
        method: &'static str,
        code: i64,
        message: String,
        data: Value,
    },
    /// The server replied with an HTTP error status, and no JSON-RPC error.
    HttpStatus(u16),
    /// A hosted server does not know the session id that it gave out.
    SessionLost,
    /// The connection ended before the reply came.
    Closed,
    /// An event stream did not say where to POST, as one of HTTP+SSE does first.
    NoEndpointEvent,
    /// The server kept changing this list, so any reading of it may be partial.
    Unsettled(Kind),
    /// No reply came within the time limit.
    TimedOut {
        method: &'static str,
        /// The request was part of the handshake, so the limit was the start-up time-out.
        starting: bool,
    },
}

impl ClientError {
    pub(super) fn protocol(detail: impl Into<String>) -> Self {
        Self::Failed(Failure::new(Status::ProtocolError, detail))
    }

    /// The server went past a size limit. `what` completes the sentence "it sent …".
    pub(super) fn too_large(what: impl Display) -> Self {
        Self::Failed(Failure::new(Status::TooLarge, format!("it sent {what}")))
    }

    /// Whether the server went past a limit on what it sends or on its memory.
    pub(super) fn is_past_a_limit(&self) -> bool {
        matches!(self, Self::Failed(failure) if matches!(failure.status, Status::TooLarge | Status::OutOfMemory))
    }

    /// The failure that this error shows by itself. A process's output may give a better reason.
    pub fn into_failure(self, settings: &ConnectionSettings) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::RpcError {
                method,
                code,
                message,
                ..
            } => rpc_failure(method, code, &message),
            Self::HttpStatus(status) => http_failure(status),
            Self::SessionLost => {
                Failure::transient(Status::ProtocolError, "it keeps forgetting its session")
            }
            Self::Closed => Failure::transient(
                Status::ProtocolError,
                "it closed the connection without replying",
            ),
            Self::NoEndpointEvent => Failure::transient(
                Status::ProtocolError,
                "its event stream has no endpoint event; is this the MCP address?",
            ),
            Self::Unsettled(kind) => Failure::new(
                Status::TooLarge,
                format!(
                    "it sent list_changed and different {} without end",
                    kind.part()
                ),
            ),
            Self::TimedOut { starting: true, .. } => {
                timeout_failure("start-up", settings.startup_timeout, "--startup-timeout")
            }
            Self::TimedOut { method, .. } => timeout_failure(method, settings.timeout, "--timeout"),
        }
    }
}

fn rpc_failure(method: &str, code: i64, message: &str) -> Failure {
    let detail = format!("{method} failed with {code}: {}", shorten(message, 200));
    if code == INTERNAL_ERROR {
        Failure::transient(Status::ProtocolError, detail)
    } else {
        Failure::new(Status::ProtocolError, detail)
    }
}

fn http_failure(status: u16) -> Failure {
    let is_temporary = matches!(status, 408 | 429 | 500..);
    if is_temporary {
        Failure::transient(Status::Unreachable, format!("HTTP {status}")).with_http_status(status)
    } else {
        let detail = format!("HTTP {status}: no MCP endpoint answers at this address");
        Failure::new(Status::ProtocolError, detail)
    }
}

fn timeout_failure(phase: &str, limit: Duration, flag: &str) -> Failure {
    let seconds = limit.as_secs_f64();
    let detail = format!("silent for {seconds} s at {phase}; raise {flag} or watch.timeout");
    Failure::transient(Status::Timeout, detail)
}

impl From<Failure> for ClientError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<WireError> for ClientError {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Syntax(_) => Self::protocol("it sent a message that is not valid JSON"),
            WireError::TooDeep | WireError::TooManyValues => Self::too_large(error),
        }
    }
}

/// What a server's process printed, and how it ended. Empty for a hosted server.
#[derive(Debug, Default)]
pub struct ProcessOutput {
    /// The exit status, if it ended by itself. A signal is 128 plus its number, as in a shell.
    pub exit: Option<i32>,
    /// The end of its stderr.
    pub stderr: String,
    /// The end of what it printed on stdout that was not JSON-RPC.
    pub noise: String,
    pub noise_lines: usize,
    /// It was listening on a TCP port when it timed out.
    pub listened: bool,
}

/// Why a server could not be listed, with the output of its process.
pub struct ListingFailure {
    pub fault: ClientError,
    pub output: ProcessOutput,
}

impl From<ClientError> for ListingFailure {
    fn from(error: ClientError) -> Self {
        Self {
            fault: error,
            output: ProcessOutput::default(),
        }
    }
}
