//! Carries JSON-RPC messages to and from a server.
//!
//! Each transport has a [`Connector`], which makes [`Connection`]s:
//!
//! - `stdio`: a child process's pipes. `output` keeps the end of what else the process prints.
//! - `http`: Streamable HTTP. `side_streams` holds the streams on which its server speaks unasked.
//! - `sse`: the older HTTP+SSE.
//!
//! `events` parses server-sent events for the last two.

mod events;
pub mod http;
mod output;
mod side_streams;
pub mod sse;
pub mod stdio;

use std::rc::Rc;

use serde_json::Value;

use super::budget::ConnectionBudget;
use super::error::{ClientError, ProcessOutput};
use super::redact::Redactor;
use crate::capture::SessionTransport;

/// Makes connections to one server. A handshake may need two.
pub trait Connector {
    type Connection: Connection;

    /// Whether a failed request can break a connection, so that a new one is worth trying.
    const IS_STATEFUL: bool;

    fn connect(&self) -> Result<Self::Connection, ClientError>;
}

pub trait Connection {
    const TRANSPORT: SessionTransport;
    const IS_HOSTED: bool = !matches!(Self::TRANSPORT, SessionTransport::Stdio);

    fn budget(&self) -> Rc<ConnectionBudget>;

    fn redactor(&self) -> &Redactor;

    /// Resolves once the server has read the first message, which shows that it has started.
    /// A hosted server is already running.
    fn first_message_read(&self) -> impl Future<Output = ()> + use<Self> {
        std::future::ready(())
    }

    /// Sets the protocol revision of later messages, for a transport that sends it separately.
    fn set_revision(&mut self, _revision: Option<&str>) {}

    async fn send(&mut self, message: &Value) -> Result<(), ClientError>;

    /// The next message, or batch of messages.
    async fn receive(&mut self) -> Result<Value, ClientError>;

    /// Makes sure that the server can send notifications. A modern one needs this `subscription`
    /// request, whose reply comes only when the subscription ends.
    async fn listen(&mut self, subscription: Option<Value>) {
        if let Some(request) = subscription {
            let _ = self.send(&request).await;
        }
    }

    /// The next message while no request is open. Dropping the future loses nothing.
    async fn receive_unasked(&mut self) -> Result<Value, ClientError> {
        self.receive().await
    }

    /// How many lines that are not JSON-RPC the server has printed so far.
    fn noise_lines(&self) -> usize {
        0
    }

    /// Ends the connection. `error` is the reason, where it did not end normally.
    async fn close(self, error: Option<&ClientError>) -> ProcessOutput;
}
