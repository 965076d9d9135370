//! The older HTTP+SSE transport: replies arrive on one long GET, whose first event says where to
//! POST.

use std::rc::Rc;
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::events::{EventStream, is_event_stream};
use super::{Connection, Connector};
use crate::capture::SessionTransport;
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::{ClientError, ProcessOutput};
use crate::mcp::redact::Redactor;
use crate::mcp::settings::ConnectionSettings;
use crate::mcp::web::endpoint::{EndpointClient, HttpRequest};

pub struct SseConnector<'a> {
    pub endpoint: &'a EndpointClient<'a>,
    pub settings: &'a ConnectionSettings,
    /// A limit on the wait for the `endpoint` event, shorter than the start-up time-out.
    pub endpoint_wait: Option<Duration>,
}

impl<'a> Connector for SseConnector<'a> {
    type Connection = SseConnection<'a>;
    const IS_STATEFUL: bool = true;

    fn connect(&self) -> Result<SseConnection<'a>, ClientError> {
        Ok(SseConnection {
            endpoint: self.endpoint,
            redactor: &self.settings.redactor,
            budget: Rc::new(ConnectionBudget::for_hosted_server(&self.settings.memory)),
            endpoint_wait: self.endpoint_wait,
            channel: None,
        })
    }
}

pub struct SseConnection<'a> {
    endpoint: &'a EndpointClient<'a>,
    redactor: &'a Redactor,
    budget: Rc<ConnectionBudget>,
    endpoint_wait: Option<Duration>,
    /// Opened by the first `send`, so that opening counts against that request's time limit.
    channel: Option<SseChannel>,
}

struct SseChannel {
    events: EventStream,
    post_url: Url,
}

impl SseConnection<'_> {
    async fn open_channel(&self) -> Result<SseChannel, ClientError> {
        let Some(wait) = self.endpoint_wait else {
            return self.request_channel().await;
        };
        tokio::select! {
            biased;
            channel = self.request_channel() => channel,
            () = self.budget.expire_after(wait) => Err(ClientError::NoEndpointEvent),
        }
    }

    async fn request_channel(&self) -> Result<SseChannel, ClientError> {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        let request = HttpRequest {
            method: Method::GET,
            url: None,
            headers,
            body: None,
        };
        let response = self.endpoint.send(request, &self.budget).await?;
        require_success(&response)?;
        if !is_event_stream(&response) {
            // This status makes the client try the other transport.
            return Err(ClientError::HttpStatus(StatusCode::NOT_ACCEPTABLE.as_u16()));
        }

        let stream_url = response.url().clone();
        let mut events = EventStream::new(response)?;
        loop {
            let event = match events.next_event(&self.budget).await {
                Err(ClientError::Closed) => return Err(ClientError::NoEndpointEvent),
                event => event?,
            };
            if event.name == b"endpoint" {
                let post_url = resolve_post_url(&stream_url, &event.data)?;
                return Ok(SseChannel { events, post_url });
            }
        }
    }
}

impl Connection for SseConnection<'_> {
    const TRANSPORT: SessionTransport = SessionTransport::Sse;

    fn budget(&self) -> Rc<ConnectionBudget> {
        Rc::clone(&self.budget)
    }

    fn redactor(&self) -> &Redactor {
        self.redactor
    }

    async fn send(&mut self, message: &Value) -> Result<(), ClientError> {
        let channel = match &self.channel {
            Some(channel) => channel,
            None => self.channel.insert(self.open_channel().await?),
        };
        let request = HttpRequest {
            method: Method::POST,
            url: Some(channel.post_url.clone()),
            headers: HeaderMap::new(),
            body: Some(message),
        };
        let response = self.endpoint.send(request, &self.budget).await?;
        require_success(&response)
    }

    async fn receive(&mut self) -> Result<Value, ClientError> {
        let channel = self.channel.as_mut().ok_or(ClientError::Closed)?;
        channel.events.next_message(&self.budget).await
    }

    async fn close(self, _error: Option<&ClientError>) -> ProcessOutput {
        ProcessOutput::default()
    }
}

fn require_success(response: &Response) -> Result<(), ClientError> {
    if response.status().is_success() {
        Ok(())
    } else {
        Err(ClientError::HttpStatus(response.status().as_u16()))
    }
}

/// The URL in an `endpoint` event. A server may not send driftlog to another origin.
fn resolve_post_url(stream_url: &Url, event_data: &[u8]) -> Result<Url, ClientError> {
    match stream_url.join(String::from_utf8_lossy(event_data).trim()) {
        Ok(url) if url.origin() == stream_url.origin() => Ok(url),
        _ => Err(ClientError::protocol(
            "its endpoint event names another origin",
        )),
    }
}
