//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

use std::rc::Rc;
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde_json::Value;

use super::events::Events;
use super::meter::Meter;
use super::session::MODERN;
use super::web::{Request, Site};
use super::{ConnectionSettings, Connector, Fault, Link, ProcessOutput, Scrub};
use crate::json::wire::{self, WireError};

const SESSION: &str = "mcp-session-id";

pub struct Dialler<'a> {
    pub site: &'a Site<'a>,
    pub terms: &'a ConnectionSettings,
}

impl<'a> Connector for Dialler<'a> {
    type Link = Posts<'a>;
    const KEEPS_STATE: bool = false;

    fn connect(&self) -> Result<Posts<'a>, Fault> {
        let meter = Rc::new(Meter::new(&self.terms.memory, false));
        Ok(Posts {
            site: self.site,
            terms: self.terms,
            meter,
            revision: String::new(),
            session: None,
            reply: None,
        })
    }
}

enum Reply {
    Whole(Value),
    Stream(Box<Events>),
}

pub struct Posts<'a> {
    site: &'a Site<'a>,
    terms: &'a ConnectionSettings,
    meter: Rc<Meter>,
    revision: String,
    session: Option<HeaderValue>,
    reply: Option<Reply>,
}

impl Posts<'_> {
    fn headers(&self, method: Option<&str>) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        let method = method
            .filter(|_| self.revision == MODERN)
            .unwrap_or_default();
        for (name, value) in [
            ("mcp-protocol-version", &*self.revision),
            ("mcp-method", method),
        ] {
            if let (false, Ok(value)) = (value.is_empty(), HeaderValue::from_str(value)) {
                headers.insert(name, value);
            }
        }
        if let Some(session) = &self.session {
            headers.insert(SESSION, session.clone());
        }
        headers
    }

    async fn read_reply(&self, response: Response, id: &Value) -> Result<Reply, Fault> {
        let status = response.status();
        if status.is_success() && is_event_stream(&response) {
            return Ok(Reply::Stream(Box::new(Events::new(response))));
        }
        let mut body = match wire::parse(&read_body(response, &self.meter).await?) {
            Err(WireError::Syntax(_)) => Value::Null,
            parsed => parsed?,
        };
        let is_error = body["error"]["code"].is_i64() && body.get("jsonrpc").is_some();
        match status.as_u16() {
            404 if self.session.is_some() && body["error"]["code"] != -32601 => {
                Err(Fault::SessionLost)
            }
            // The status already says which request failed, whatever id the body has.
            ..=428 | 430..=500 if is_error => {
                body["id"] = id.clone();
                Ok(Reply::Whole(body))
            }
            200..=299 if body.is_object() || body.is_array() => Ok(Reply::Whole(body)),
            200..=299 => Err(Fault::protocol(format!(
                "HTTP {} with no JSON-RPC reply; is this the MCP address?",
                status.as_u16()
            ))),
            other => Err(Fault::Rejected(other)),
        }
    }
}

impl Link for Posts<'_> {
    const TRANSPORT: crate::capture::SessionTransport = crate::capture::SessionTransport::Http;

    fn meter(&self) -> Rc<Meter> {
        self.meter.clone()
    }

    fn scrub(&self) -> &Scrub {
        &self.terms.scrub
    }

    fn speak(&mut self, revision: &str) {
        revision.clone_into(&mut self.revision);
    }

    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        let method = message["method"].as_str();
        let request = Request {
            method: Method::POST,
            url: None,
            headers: self.headers(method),
            body: Some(message),
        };
        let response = self.site.send(request, &self.meter).await?;
        if method == Some("initialize") && response.status().is_success() {
            self.session = response.headers().get(SESSION).cloned();
        }
        if let (Some(_), Some(id)) = (method, message.get("id")) {
            self.reply = Some(self.read_reply(response, id).await?);
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, Fault> {
        if let Some(Reply::Stream(events)) = &mut self.reply {
            return events.next_message(&self.meter).await;
        }
        match self.reply.take() {
            Some(Reply::Whole(message)) => Ok(message),
            _ => Err(Fault::protocol(
                "its JSON is no reply to the request; is this the MCP address?",
            )),
        }
    }

    async fn close(mut self, _: Option<&Fault>) -> ProcessOutput {
        self.reply = None;
        if self.session.is_some() {
            let request = Request {
                method: Method::DELETE,
                url: None,
                headers: self.headers(None),
                body: None,
            };
            let _ =
                tokio::time::timeout(Duration::from_secs(2), self.site.send(request, &self.meter))
                    .await;
        }
        ProcessOutput::default()
    }
}

pub fn is_event_stream(response: &Response) -> bool {
    let kind = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
}

async fn read_body(mut response: Response, meter: &Meter) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(bytes) = response.chunk().await.map_err(|_| Fault::Closed)? {
        meter.count_bytes(bytes.len(), body.len() + bytes.len())?;
        body.extend_from_slice(&bytes);
        meter.admit().await;
    }
    Ok(body)
}
