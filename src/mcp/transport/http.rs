//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde_json::Value;

use super::events::{EventStream, ResumePoint, is_event_stream};
use super::side_streams::SideStreams;
use super::{Connection, Connector};
use crate::capture::SessionTransport;
use crate::json::wire::{self, WireError};
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::{ClientError, ProcessOutput};
use crate::mcp::protocol::{
    DISCOVER, INITIALIZE, LAST_EVENT_HEADER, METHOD_HEADER, METHOD_NOT_FOUND, MODERN_REVISION,
    REVISION_HEADER, SESSION_HEADER, SUBSCRIBE,
};
use crate::mcp::redact::Redactor;
use crate::mcp::settings::ConnectionSettings;
use crate::mcp::web::body::ResponseBody;
use crate::mcp::web::endpoint::{EndpointClient, HttpRequest};

const END_SESSION_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the lists are held back for the listening stream to open.
const LISTEN_WAIT: Duration = Duration::from_secs(1);
/// The wait before a stream is resumed, if its server gave no `retry`.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// How often the stream of one reply is resumed.
const MAX_RESUMPTIONS: usize = 20;

pub struct HttpConnector<'a> {
    pub endpoint: &'a EndpointClient<'a>,
    pub settings: &'a ConnectionSettings,
}

impl<'a> Connector for HttpConnector<'a> {
    type Connection = HttpConnection<'a>;
    const IS_STATEFUL: bool = false;

    fn connect(&self) -> Result<HttpConnection<'a>, ClientError> {
        Ok(HttpConnection {
            endpoint: self.endpoint,
            settings: self.settings,
            budget: Rc::new(ConnectionBudget::for_hosted_server(&self.settings.memory)),
            revision: None,
            session_id: None,
            reply: None,
            resumptions_left: 0,
            side_streams: SideStreams::default(),
        })
    }
}

pub struct HttpConnection<'a> {
    endpoint: &'a EndpointClient<'a>,
    settings: &'a ConnectionSettings,
    budget: Rc<ConnectionBudget>,
    revision: Option<String>,
    session_id: Option<HeaderValue>,
    /// The response to the last request, kept from `send` until `receive`.
    reply: Option<HttpReply>,
    resumptions_left: usize,
    side_streams: SideStreams<'a>,
}

enum HttpReply {
    Json(Value),
    Stream(Box<EventStream>),
}

impl HttpConnection<'_> {
    fn headers(&self, rpc_method: Option<&str>) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if let Some(revision) = &self.revision {
            insert_if_valid(&mut headers, REVISION_HEADER, revision);
        }
        if let Some(rpc_method) = rpc_method {
            insert_if_valid(&mut headers, METHOD_HEADER, rpc_method);
        }
        if let Some(session_id) = &self.session_id {
            headers.insert(SESSION_HEADER, session_id.clone());
        }
        headers
    }

    fn post<'m>(&self, message: &'m Value) -> HttpRequest<'m> {
        HttpRequest {
            method: Method::POST,
            url: None,
            headers: self.headers(message["method"].as_str()),
            body: Some(message),
        }
    }

    fn get_stream(&self) -> HttpRequest<'static> {
        let mut headers = self.headers(None);
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        HttpRequest {
            method: Method::GET,
            url: None,
            headers,
            body: None,
        }
    }

    /// Continues a stream that ended before its reply. A modern server resumes none.
    async fn resume(&mut self, point: ResumePoint) -> Result<EventStream, ClientError> {
        let is_modern = self.revision.as_deref() == Some(MODERN_REVISION);
        if is_modern || point.event_id.is_empty() || self.resumptions_left == 0 {
            return Err(ClientError::Closed);
        }
        self.resumptions_left -= 1;
        let event_id = HeaderValue::from_bytes(&point.event_id).map_err(|_| ClientError::Closed)?;
        let mut request = self.get_stream();
        request.headers.insert(LAST_EVENT_HEADER, event_id);

        // The wait counts against the request's time limit.
        tokio::time::sleep(point.retry.unwrap_or(DEFAULT_RETRY)).await;
        let response = self.endpoint.send(request, &self.budget).await?;
        if response.status() == 404 && self.session_id.is_some() {
            return Err(ClientError::SessionLost);
        }
        if !has_events(&response) {
            return Err(ClientError::Closed);
        }
        EventStream::continuing(response, point)
    }

    async fn read_reply(
        &self,
        response: Response,
        request: &Value,
    ) -> Result<HttpReply, ClientError> {
        let is_success = response.status().is_success();
        let status = response.status().as_u16();
        if has_events(&response) {
            return Ok(HttpReply::Stream(Box::new(EventStream::new(response)?)));
        }
        let mut body = match self.read_json_body(response).await {
            // The status of an error says more than its unreadable body.
            Err(error) if !is_success && !error.is_past_a_limit() => Value::Null,
            body => body?,
        };
        let error_code = body["error"]["code"].as_i64();

        // A 404 means an unknown session, unless the body says that the method is unknown.
        if status == 404 && self.session_id.is_some() && error_code != Some(METHOD_NOT_FOUND) {
            return Err(ClientError::SessionLost);
        }
        let is_rpc_error = error_code.is_some() && body.get("jsonrpc").is_some();
        let is_host_busy_or_down = status == 429 || status > 500;
        // A server that fails on `server/discover` has not said that it lacks the method.
        let discover_failed =
            status == 500 && request["method"] == DISCOVER && error_code != Some(METHOD_NOT_FOUND);
        if is_rpc_error && !is_host_busy_or_down && !discover_failed {
            // The error answers this POST, whatever id its body has.
            body["id"] = request["id"].clone();
            return Ok(HttpReply::Json(body));
        }
        if !is_success {
            return Err(ClientError::HttpStatus(status));
        }
        if !body.is_object() && !body.is_array() {
            let detail = format!("HTTP {status} with no JSON-RPC reply; is this the MCP address?");
            return Err(ClientError::protocol(detail));
        }
        Ok(HttpReply::Json(body))
    }

    /// A body that is not JSON, such as an error page, is read as null.
    async fn read_json_body(&self, response: Response) -> Result<Value, ClientError> {
        let mut chunks = ResponseBody::new(response)?;
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next_chunk().await? {
            self.budget
                .count_bytes(chunk.len(), body.len() + chunk.len())?;
            body.extend_from_slice(&chunk);
            self.budget.wait_for_memory().await;
        }
        match wire::parse(&body) {
            Ok(value) => Ok(value),
            Err(WireError::Syntax(_)) => Ok(Value::Null),
            Err(over_limit) => Err(over_limit.into()),
        }
    }
}

impl Connection for HttpConnection<'_> {
    const TRANSPORT: SessionTransport = SessionTransport::Http;

    fn budget(&self) -> Rc<ConnectionBudget> {
        Rc::clone(&self.budget)
    }

    fn redactor(&self) -> &Redactor {
        &self.settings.redactor
    }

    fn set_revision(&mut self, revision: Option<&str>) {
        self.revision = revision.map(str::to_owned);
    }

    async fn send(&mut self, message: &Value) -> Result<(), ClientError> {
        let rpc_method = message["method"].as_str();
        let response = self.endpoint.send(self.post(message), &self.budget).await?;
        if rpc_method == Some(INITIALIZE) && response.status().is_success() {
            self.session_id = response.headers().get(SESSION_HEADER).cloned();
        }
        // Only a request, which has both a method and an id, gets a reply.
        if rpc_method.is_some() && message.get("id").is_some() {
            self.reply = Some(self.read_reply(response, message).await?);
            self.resumptions_left = MAX_RESUMPTIONS;
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, ClientError> {
        while let Some(HttpReply::Stream(events)) = &mut self.reply {
            match events.next_message(&self.budget).await {
                Err(ClientError::Closed) => {}
                result => return result,
            }
            let point = events.resume_point().clone();
            self.reply = Some(HttpReply::Stream(Box::new(self.resume(point).await?)));
        }
        match self.reply.take() {
            Some(HttpReply::Json(message)) => Ok(message),
            _ => Err(ClientError::protocol(
                "its JSON is no reply to the request; is this the MCP address?",
            )),
        }
    }

    async fn listen(&mut self, subscription: Option<Value>) {
        let endpoint = self.endpoint;
        let mut request = self.get_stream();
        if subscription.is_some() {
            request.method = Method::POST;
            request.headers = self.headers(Some(SUBSCRIBE));
        }
        // This request may stay open beside others, so its waits must not pause their clock.
        let own_budget = ConnectionBudget::for_hosted_server(&self.settings.memory);
        let stream = async move {
            let request = HttpRequest {
                body: subscription.as_ref(),
                ..request
            };
            let response = endpoint.send(request, &own_budget).await.ok()?;
            if !has_events(&response) {
                return None;
            }
            EventStream::new(response).ok()
        };
        tokio::select! {
            () = self.side_streams.listen(stream.boxed_local()) => {}
            () = self.budget.expire_after(LISTEN_WAIT) => {}
        }
    }

    async fn receive_unasked(&mut self) -> Result<Value, ClientError> {
        if let Some(HttpReply::Stream(answered)) = self.reply.take() {
            self.side_streams.keep_answered(*answered);
        }
        self.side_streams.next_message(&self.budget).await
    }

    async fn close(mut self, _error: Option<&ClientError>) -> ProcessOutput {
        // Hang up on any open event stream first.
        self.reply = None;
        self.side_streams = SideStreams::default();
        if self.session_id.is_some() {
            let request = HttpRequest {
                method: Method::DELETE,
                url: None,
                headers: self.headers(None),
                body: None,
            };
            // Ending the session is a courtesy, so its result does not matter.
            let end_session = self.endpoint.send(request, &self.budget);
            let _ = tokio::time::timeout(END_SESSION_TIMEOUT, end_session).await;
        }
        ProcessOutput::default()
    }
}

fn has_events(response: &Response) -> bool {
    response.status().is_success() && is_event_stream(response)
}

fn insert_if_valid(headers: &mut HeaderMap, name: &'static str, value: &str) {
    if !value.is_empty()
        && let Ok(value) = HeaderValue::from_str(value)
    {
        headers.insert(name, value);
    }
}
