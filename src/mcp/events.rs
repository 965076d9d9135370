//! Server-sent events. Parsed here as bytes, because the crates that do it insist on UTF-8, and a bad byte
//! in a definition is data.

use std::collections::VecDeque;

use reqwest::Response;

use super::Fault;
use super::meter::Meter;

#[derive(Debug, Default, PartialEq)]
pub struct Event {
    pub name: Vec<u8>,
    pub data: Vec<u8>,
}

#[derive(Default)]
struct Parser {
    line: Vec<u8>,
    after_carriage_return: bool,
    event: Event,
    ready: VecDeque<Event>,
}

impl Parser {
    fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let Some(end) = memchr::memchr2(b'\r', b'\n', bytes) else {
                return self.line.extend_from_slice(bytes);
            };
            self.line.extend_from_slice(&bytes[..end]);
            self.after_carriage_return = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.is_empty() {
            let mut event = std::mem::take(&mut self.event);
            event.data.pop();
            // An event without data only keeps the stream alive, or primes it for resuming.
            self.ready
                .extend(Some(event).filter(|event| !event.data.trim_ascii().is_empty()));
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.event
                .data
                .extend_from_slice(data.strip_prefix(b" ").unwrap_or(data));
            self.event.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            self.event.name = name.trim_ascii().to_vec();
        }
    }
}

pub struct Events {
    response: Response,
    parser: Parser,
}

impl Events {
    pub fn new(response: Response) -> Self {
        Self {
            response,
            parser: Parser::default(),
        }
    }

    pub async fn next(&mut self, meter: &Meter) -> Result<Event, Fault> {
        loop {
            if let Some(event) = self.parser.ready.pop_front() {
                meter.count_message()?;
                return Ok(event);
            }
            meter.admit().await;
            let Ok(Some(bytes)) = self.response.chunk().await else {
                // Some servers end the stream without the blank line that ends an event.
                self.parser.feed(b"\n\n");
                return self.parser.ready.pop_front().ok_or(Fault::Closed);
            };
            meter.count_bytes(
                bytes.len(),
                self.parser.line.len() + self.parser.event.data.len() + bytes.len(),
            )?;
            self.parser.feed(&bytes);
        }
    }

    pub async fn next_message(&mut self, meter: &Meter) -> Result<serde_json::Value, Fault> {
        loop {
            let event = self.next(meter).await?;
            if matches!(&event.name[..], b"" | b"message")
                && matches!(event.data.trim_ascii().first(), Some(b'{' | b'['))
            {
                return Ok(crate::json::wire::parse(&event.data)?);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_in_pieces(mut bytes: &[u8], rng: &mut fastrand::Rng) -> VecDeque<Event> {
        let mut parser = Parser::default();
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(rng.usize(1..=bytes.len()));
            parser.feed(piece);
            bytes = rest;
        }
        parser.ready
    }

    #[test]
    fn every_line_ending_and_every_cut_give_the_same_events() {
        let stream =
            b"\xef\xbb\xbfevent: endpoint\r\ndata: /m\r\n\r\n: hi\nid: 1\ndata:\n\ndata:a\rdata:  \xff\r\r";
        let expected = [
            Event {
                name: b"endpoint".into(),
                data: b"/m".into(),
            },
            Event {
                name: vec![],
                data: b"a\n \xff".into(),
            },
        ];
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            assert_eq!(parse_in_pieces(stream, &mut rng), expected);
        }
        for _ in 0..2000 {
            let damaged: Vec<u8> = stream
                .iter()
                .map(|&b| {
                    if rng.u8(..9) == 0 {
                        stream[rng.usize(..stream.len())]
                    } else {
                        b
                    }
                })
                .collect();
            assert_eq!(
                parse_in_pieces(&damaged, &mut rng),
                parse_in_pieces(&damaged, &mut rng)
            );
        }
    }
}
