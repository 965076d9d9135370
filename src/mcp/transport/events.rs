//! Server-sent events, parsed as bytes. The crates for this insist on UTF-8, but an invalid byte in
//! a definition must be kept.

use std::collections::VecDeque;
use std::time::Duration;

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use crate::json::wire::{self, WireError};
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::ClientError;
use crate::mcp::web::body::ResponseBody;

#[derive(Debug, Default, PartialEq)]
pub struct SseEvent {
    pub name: Vec<u8>,
    pub data: Vec<u8>,
}

pub fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE);
    content_type
        .and_then(|value| value.to_str().ok())
        .is_some_and(|value| value.to_lowercase().starts_with("text/event-stream"))
}

/// What a stream has said about how to continue it over a new connection.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ResumePoint {
    /// The id of the last whole event that had one. Empty if the stream cannot be resumed.
    pub event_id: Vec<u8>,
    /// How long the server asks to wait first.
    pub retry: Option<Duration>,
}

/// The events in the body of an HTTP response.
pub struct EventStream {
    body: ResponseBody,
    parser: EventParser,
    has_ended: bool,
}

impl EventStream {
    pub fn new(response: Response) -> Result<Self, ClientError> {
        Self::continuing(response, ResumePoint::default())
    }

    /// A stream that goes on from where another stopped.
    pub fn continuing(response: Response, resume_point: ResumePoint) -> Result<Self, ClientError> {
        Ok(Self {
            body: ResponseBody::new(response)?,
            parser: EventParser {
                resume_point,
                ..EventParser::default()
            },
            has_ended: false,
        })
    }

    pub fn resume_point(&self) -> &ResumePoint {
        &self.parser.resume_point
    }

    /// Dropping the future loses nothing.
    pub async fn next_event(&mut self, budget: &ConnectionBudget) -> Result<SseEvent, ClientError> {
        loop {
            if let Some(event) = self.parser.complete_events.pop_front() {
                budget.count_message()?;
                return Ok(event);
            }
            if self.has_ended {
                return Err(ClientError::Closed);
            }
            budget.wait_for_memory().await;
            match self.body.next_chunk().await {
                Ok(Some(chunk)) => {
                    budget.count_bytes(chunk.len(), self.parser.pending_bytes() + chunk.len())?;
                    self.parser.feed(&chunk);
                }
                Ok(None) | Err(ClientError::Closed) => {
                    self.has_ended = true;
                    self.parser.finish();
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The next JSON-RPC message. Other events are skipped.
    pub async fn next_message(&mut self, budget: &ConnectionBudget) -> Result<Value, ClientError> {
        loop {
            let event = self.next_event(budget).await?;
            let is_message = event.name.is_empty() || event.name == b"message";
            let looks_like_json = matches!(event.data.trim_ascii().first(), Some(b'{' | b'['));
            if is_message && looks_like_json {
                return Ok(wire::parse(&event.data)?);
            }
        }
    }
}

/// Takes a stream in chunks that may be cut anywhere. A line ends with CR, LF or CR LF.
#[derive(Default)]
struct EventParser {
    partial_line: Vec<u8>,
    partial_event: SseEvent,
    /// The id of `partial_event`, which counts only once that event is whole.
    partial_id: Option<Vec<u8>>,
    resume_point: ResumePoint,
    /// The last byte was CR, so an LF that follows belongs to the same line ending.
    after_carriage_return: bool,
    complete_events: VecDeque<SseEvent>,
}

impl EventParser {
    /// The size so far of the event that is being read.
    fn pending_bytes(&self) -> usize {
        self.partial_line.len() + self.partial_event.data.len()
    }

    fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.after_carriage_return {
                self.after_carriage_return = false;
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let Some(end) = memchr::memchr2(b'\r', b'\n', bytes) else {
                self.partial_line.extend_from_slice(bytes);
                return;
            };
            self.partial_line.extend_from_slice(&bytes[..end]);
            self.after_carriage_return = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
            self.end_line();
        }
    }

    /// Some servers end the stream without the blank line that ends an event. But an event that was
    /// cut short is dropped where the stream can be resumed, so that the server sends it again.
    fn finish(&mut self) {
        if !self.partial_line.is_empty() {
            self.end_line();
        }
        let can_resume = !self.resume_point.event_id.is_empty();
        let is_cut_short = matches!(
            wire::parse(&self.partial_event.data),
            Err(WireError::Syntax(_))
        );
        if !(can_resume && is_cut_short) {
            self.end_event();
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.partial_line);
        let line = wire::strip_byte_order_mark(&line);
        if line.is_empty() {
            self.end_event();
        } else if let Some(data) = line.strip_prefix(b"data:") {
            let data = data.strip_prefix(b" ").unwrap_or(data);
            self.partial_event.data.extend_from_slice(data);
            self.partial_event.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            self.partial_event.name = name.trim_ascii().to_vec();
        } else if let Some(id) = line.strip_prefix(b"id:") {
            self.partial_id = Some(id.trim_ascii().to_vec());
        } else if let Some(retry) = line.strip_prefix(b"retry:")
            && let Ok(milliseconds) = String::from_utf8_lossy(retry).trim().parse()
        {
            self.resume_point.retry = Some(Duration::from_millis(milliseconds));
        }
    }

    fn end_event(&mut self) {
        if let Some(id) = self.partial_id.take() {
            self.resume_point.event_id = id;
        }
        let mut event = std::mem::take(&mut self.partial_event);
        // The last line of data has no newline after it.
        event.data.pop();
        // An event without data only keeps the stream alive, or gives an id to resume from.
        if !event.data.trim_ascii().is_empty() {
            self.complete_events.push_back(event);
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Has a byte order mark, all three line endings, a comment, an empty event and invalid UTF-8.
    const STREAM: &[u8] =
        b"\xef\xbb\xbfevent: endpoint\r\ndata: /m\r\n\r\n: hi\nid: 1\ndata:\n\ndata:a\rdata:  \xff\r\r";

    fn parse_in_random_chunks(mut bytes: &[u8], rng: &mut Rng) -> VecDeque<SseEvent> {
        let mut parser = EventParser::default();
        while !bytes.is_empty() {
            let (chunk, rest) = bytes.split_at(rng.usize(1..=bytes.len()));
            parser.feed(chunk);
            bytes = rest;
        }
        parser.complete_events
    }

    #[test]
    fn every_line_ending_and_every_cut_give_the_same_events() {
        let expected = [
            SseEvent {
                name: b"endpoint".into(),
                data: b"/m".into(),
            },
            SseEvent {
                name: Vec::new(),
                data: b"a\n \xff".into(),
            },
        ];
        let mut rng = Rng::with_seed(6);
        for _ in 0..200 {
            assert_eq!(parse_in_random_chunks(STREAM, &mut rng), expected);
        }
    }

    #[test]
    fn a_damaged_stream_gives_the_same_events_wherever_it_is_cut() {
        let mut rng = Rng::with_seed(6);
        for _ in 0..2000 {
            let mut damaged = STREAM.to_vec();
            for byte in &mut damaged {
                if rng.u8(..9) == 0 {
                    *byte = STREAM[rng.usize(..STREAM.len())];
                }
            }
            assert_eq!(
                parse_in_random_chunks(&damaged, &mut rng),
                parse_in_random_chunks(&damaged, &mut rng)
            );
        }
    }
}
