//! Server-sent events, parsed as bytes. The crates for this insist on UTF-8, but an invalid byte in
//! a definition must be kept.

use std::collections::VecDeque;

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use crate::json::wire;
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::ClientError;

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

/// The events in the body of an HTTP response.
pub struct EventStream {
    response: Response,
    parser: EventParser,
}

impl EventStream {
    pub fn new(response: Response) -> Self {
        Self {
            response,
            parser: EventParser::default(),
        }
    }

    pub async fn next_event(&mut self, budget: &ConnectionBudget) -> Result<SseEvent, ClientError> {
        loop {
            if let Some(event) = self.parser.complete_events.pop_front() {
                budget.count_message()?;
                return Ok(event);
            }
            budget.wait_for_memory().await;
            let Ok(Some(chunk)) = self.response.chunk().await else {
                // Some servers end the stream without the blank line that ends an event.
                self.parser.feed(b"\n\n");
                return self
                    .parser
                    .complete_events
                    .pop_front()
                    .ok_or(ClientError::Closed);
            };
            budget.count_bytes(chunk.len(), self.parser.pending_bytes() + chunk.len())?;
            self.parser.feed(&chunk);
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
        }
    }

    fn end_event(&mut self) {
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
