//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

use std::rc::Rc;
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde_json::Value;

use super::events::{EventStream, is_event_stream};
use super::{Connection, Connector};
use crate::capture::SessionTransport;
use crate::json::wire::{self, WireError};
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::error::{ClientError, ProcessOutput};
use crate::mcp::protocol::{
    INITIALIZE, METHOD_HEADER, METHOD_NOT_FOUND, MODERN_REVISION, REVISION_HEADER, SESSION_HEADER,
};
use crate::mcp::redact::Redactor;
use crate::mcp::settings::ConnectionSettings;
use crate::mcp::web::endpoint::{EndpointClient, HttpRequest};

const END_SESSION_TIMEOUT: Duration = Duration::from_secs(2);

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
            redactor: &self.settings.redactor,
            budget: Rc::new(ConnectionBudget::for_hosted_server(&self.settings.memory)),
            revision: None,
            session_id: None,
            reply: None,
        })
    }
}

pub struct HttpConnection<'a> {
    endpoint: &'a EndpointClient<'a>,
    redactor: &'a Redactor,
    budget: Rc<ConnectionBudget>,
    revision: Option<String>,
    session_id: Option<HeaderValue>,
    /// The response to the last request, kept from `send` until `receive`.
    reply: Option<HttpReply>,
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
            if revision == MODERN_REVISION
                && let Some(rpc_method) = rpc_method
            {
                insert_if_valid(&mut headers, METHOD_HEADER, rpc_method);
            }
        }
        if let Some(session_id) = &self.session_id {
            headers.insert(SESSION_HEADER, session_id.clone());
        }
        headers
    }

    async fn read_reply(
        &self,
        response: Response,
        request_id: &Value,
    ) -> Result<HttpReply, ClientError> {
        let is_success = response.status().is_success();
        let status = response.status().as_u16();
        if is_success && is_event_stream(&response) {
            return Ok(HttpReply::Stream(Box::new(EventStream::new(response))));
        }
        let mut body = self.read_json_body(response).await?;
        let error_code = body["error"]["code"].as_i64();

        // A 404 means an unknown session, unless the body says that the method is unknown.
        if status == 404 && self.session_id.is_some() && error_code != Some(METHOD_NOT_FOUND) {
            return Err(ClientError::SessionLost);
        }
        let is_rpc_error = error_code.is_some() && body.get("jsonrpc").is_some();
        let is_host_busy_or_down = status == 429 || status > 500;
        if is_rpc_error && !is_host_busy_or_down {
            // The error answers this POST, whatever id its body has.
            body["id"] = request_id.clone();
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
    async fn read_json_body(&self, mut response: Response) -> Result<Value, ClientError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| ClientError::Closed)? {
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
        self.redactor
    }

    fn set_revision(&mut self, revision: Option<&str>) {
        self.revision = revision.map(str::to_owned);
    }

    async fn send(&mut self, message: &Value) -> Result<(), ClientError> {
        let rpc_method = message["method"].as_str();
        let request = HttpRequest {
            method: Method::POST,
            url: None,
            headers: self.headers(rpc_method),
            body: Some(message),
        };
        let response = self.endpoint.send(request, &self.budget).await?;
        if rpc_method == Some(INITIALIZE) && response.status().is_success() {
            self.session_id = response.headers().get(SESSION_HEADER).cloned();
        }
        // Only a request, which has both a method and an id, gets a reply.
        if rpc_method.is_some()
            && let Some(id) = message.get("id")
        {
            self.reply = Some(self.read_reply(response, id).await?);
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, ClientError> {
        if let Some(HttpReply::Stream(events)) = &mut self.reply {
            return events.next_message(&self.budget).await;
        }
        match self.reply.take() {
            Some(HttpReply::Json(message)) => Ok(message),
            _ => Err(ClientError::protocol(
                "its JSON is no reply to the request; is this the MCP address?",
            )),
        }
    }

    async fn close(mut self, _error: Option<&ClientError>) -> ProcessOutput {
        // Hang up on any open event stream first.
        self.reply = None;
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

fn insert_if_valid(headers: &mut HeaderMap, name: &'static str, value: &str) {
    if !value.is_empty()
        && let Ok(value) = HeaderValue::from_str(value)
    {
        headers.insert(name, value);
    }
}
