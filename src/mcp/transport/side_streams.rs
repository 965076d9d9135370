//! The event streams on which a Streamable HTTP server may speak unasked: the one opened to listen,
//! and those that have already brought their reply.

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, select_all};
use serde_json::Value;

use super::events::EventStream;
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::ClientError;

/// A server should end a stream after its reply. This limits the connections to one that does not.
const MAX_ANSWERED_STREAMS: usize = 4;

/// A request for a stream. It gives `None` if the server offers none.
pub type StreamRequest<'a> = LocalBoxFuture<'a, Option<EventStream>>;

#[derive(Default)]
pub struct SideStreams<'a> {
    /// Some servers send no headers until they have an event, so the request may stay open.
    request: Option<StreamRequest<'a>>,
    listening: Option<EventStream>,
    /// Oldest first.
    answered: Vec<EventStream>,
}

enum SideEvent {
    Opened(Option<EventStream>),
    Message(Value),
    ListeningEnded,
    /// Holds the stream's index.
    AnsweredEnded(usize),
}

impl<'a> SideStreams<'a> {
    /// Resolves when the server has answered the request. If the future is dropped before that, the
    /// request stays open.
    pub async fn listen(&mut self, request: StreamRequest<'a>) {
        self.listening = self.request.insert(request).await;
        self.request = None;
    }

    pub fn keep_answered(&mut self, stream: EventStream) {
        if self.answered.len() == MAX_ANSWERED_STREAMS {
            self.answered.remove(0);
        }
        self.answered.push(stream);
    }

    /// The next message on any of the streams. Dropping the future loses nothing.
    pub async fn next_message(&mut self, budget: &ConnectionBudget) -> Result<Value, ClientError> {
        loop {
            match self.next_event(budget).await? {
                SideEvent::Message(message) => return Ok(message),
                SideEvent::Opened(stream) => {
                    self.request = None;
                    self.listening = stream;
                }
                SideEvent::ListeningEnded => self.listening = None,
                SideEvent::AnsweredEnded(index) => {
                    self.answered.remove(index);
                }
            }
        }
    }

    async fn next_event(&mut self, budget: &ConnectionBudget) -> Result<SideEvent, ClientError> {
        let mut events = Vec::new();
        if let Some(request) = &mut self.request {
            events.push(request.map(SideEvent::Opened).boxed_local());
        }
        if let Some(stream) = &mut self.listening {
            events.push(message_or(SideEvent::ListeningEnded, stream, budget).boxed_local());
        }
        for (index, stream) in self.answered.iter_mut().enumerate() {
            events.push(message_or(SideEvent::AnsweredEnded(index), stream, budget).boxed_local());
        }
        if events.is_empty() {
            return Err(ClientError::Closed);
        }
        let (event, _, _) = select_all(events).await;
        Ok(event)
    }
}

async fn message_or(
    ended: SideEvent,
    stream: &mut EventStream,
    budget: &ConnectionBudget,
) -> SideEvent {
    match stream.next_message(budget).await {
        Ok(message) => SideEvent::Message(message),
        Err(_) => ended,
    }
}
