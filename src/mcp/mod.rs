//! An MCP client that only lists.
//!
//! A [`Connector`] makes [`Link`]s, which carry JSON-RPC over stdio, Streamable HTTP or HTTP+SSE. `session`
//! matches replies to requests, `opening` finds the revision that a server speaks, and `listing` reads
//! every page. No tool is ever called.

mod events;
mod http;
mod listing;
mod meter;
mod opening;
mod scrub;
mod session;
mod sse;
mod stdio;
pub mod web;

use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;

pub use listing::Listing;
pub use meter::Memory;
pub use scrub::Scrub;
pub use stdio::ProcessOutput;

use crate::capture::{Failure, Status};
use crate::json::wire::WireError;
use crate::sandbox::{Job, Sandbox};
use crate::text::shorten;
use crate::watchlist::Transport;
use meter::Meter;

/// What every connection to one server is given.
pub struct ConnectionSettings {
    /// For the first reply.
    pub startup_timeout: Duration,
    /// For each later one.
    pub timeout: Duration,
    /// Its previous answer was under a modern revision, so a slow `server/discover` is worth waiting for.
    pub was_modern: bool,
    pub memory: Memory,
    pub scrub: Scrub,
}

#[derive(Debug)]
pub enum Fault {
    Failed(Failure),
    /// A JSON-RPC error.
    Refused {
        method: &'static str,
        code: i64,
        message: String,
        data: Value,
    },
    /// An HTTP error with no JSON-RPC error in it.
    Rejected(u16),
    SessionLost,
    Closed,
    Silent {
        method: &'static str,
        starting: bool,
    },
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Fault::Failed(failure)
    }
}

impl From<WireError> for Fault {
    fn from(error: WireError) -> Self {
        Fault::Failed(match error {
            WireError::Syntax(_) => Failure::new(
                Status::ProtocolError,
                "it sent a message that is not valid JSON",
            ),
            limit => meter::too_large(limit),
        })
    }
}

impl Fault {
    fn protocol(detail: impl Into<String>) -> Self {
        Failure::new(Status::ProtocolError, detail).into()
    }

    /// What the fault alone says; a process's output may say more.
    pub fn into_failure(self, terms: &ConnectionSettings) -> Failure {
        match self {
            Fault::Failed(failure) => failure,
            Fault::Refused {
                method,
                code,
                message,
                ..
            } => Failure {
                transient: code == -32603,
                ..Failure::new(
                    Status::ProtocolError,
                    format!("{method} failed with {code}: {}", shorten(&message, 200)),
                )
            },
            Fault::Rejected(status @ (408 | 429 | 500..)) => {
                Failure::transient(Status::Unreachable, format!("HTTP {status}"))
                    .with_http_status(status)
            }
            Fault::Rejected(status) => Failure::new(
                Status::ProtocolError,
                format!("HTTP {status}: no MCP endpoint answers at this address"),
            ),
            Fault::SessionLost => {
                Failure::transient(Status::ProtocolError, "it keeps forgetting its session")
            }
            Fault::Closed => Failure::transient(
                Status::ProtocolError,
                "it closed the connection without replying",
            ),
            Fault::Silent { method, starting } => {
                let (phase, limit, flag) = match starting {
                    true => ("start-up", terms.startup_timeout, "--startup-timeout"),
                    false => (method, terms.timeout, "--timeout"),
                };
                let seconds = limit.as_secs_f64();
                Failure::transient(
                    Status::Timeout,
                    format!("silent for {seconds} s at {phase}; raise {flag} or watch.timeout"),
                )
            }
        }
    }
}

/// One connection.
trait Link {
    const TRANSPORT: crate::capture::SessionTransport;

    fn meter(&self) -> Rc<Meter>;
    fn scrub(&self) -> &Scrub;
    /// Resolves once the server has taken in what was sent, which shows that it has started.
    fn taken_in(&self) -> impl Future<Output = ()> + use<Self> {
        std::future::ready(())
    }
    /// The revision that later messages are sent under.
    fn speak(&mut self, _revision: &str) {}
    async fn send(&mut self, message: &Value) -> Result<(), Fault>;
    async fn receive(&mut self) -> Result<Value, Fault>;
    async fn close(self, fault: Option<&Fault>) -> ProcessOutput;
}

trait Connector {
    type Link: Link;
    /// Whether a first message can leave the server unable to answer a second.
    const KEEPS_STATE: bool;

    fn connect(&self) -> Result<Self::Link, Fault>;
}

/// A fault, with what the server's process left behind.
pub struct ListingFailure {
    pub fault: Fault,
    pub remains: ProcessOutput,
}

impl From<Fault> for ListingFailure {
    fn from(fault: Fault) -> Self {
        Self {
            fault,
            remains: ProcessOutput::default(),
        }
    }
}

pub async fn list_program(
    sandbox: &Sandbox,
    job: &Job,
    terms: &ConnectionSettings,
) -> Result<Listing, ListingFailure> {
    listing::list(
        opening::open(
            &stdio::Starter {
                sandbox,
                job,
                terms,
            },
            terms,
        )
        .await?,
    )
    .await
}

pub async fn list_endpoint(
    site: &web::Site<'_>,
    transport: Transport,
    terms: &ConnectionSettings,
) -> Result<Listing, ListingFailure> {
    let streamable = async || {
        let once = async || {
            listing::list(opening::open_warily(&http::Dialler { site, terms }, terms).await?).await
        };
        match once().await {
            Err(ListingFailure {
                fault: Fault::SessionLost,
                ..
            }) => once().await,
            other => other,
        }
    };
    let older =
        async || listing::list(opening::open(&sse::Dialler { site, terms }, terms).await?).await;
    let is_other_transport = |ending: &ListingFailure| match ending.fault {
        Fault::Rejected(status) => matches!(status, 400 | 404 | 405 | 406 | 415 | 501),
        Fault::Refused { method, .. } => method == "initialize",
        _ => false,
    };
    // Configs often name the wrong one of the two, so each falls back on the other.
    let first = if transport == Transport::Sse {
        older().await
    } else {
        streamable().await
    };
    match first {
        Err(first) if is_other_transport(&first) => {
            let second = if transport == Transport::Sse {
                streamable().await
            } else {
                older().await
            };
            second.map_err(|second| {
                if is_other_transport(&second) {
                    first
                } else {
                    second
                }
            })
        }
        other => other,
    }
}
