//! JSON-RPC requests and their replies, over any connection.

use std::rc::Rc;

use serde_json::{Value, json};

use super::budget::ConnectionBudget;
use super::error::{ClientError, ListingFailure, ProcessOutput};
use super::protocol::{METHOD_NOT_FOUND, MODERN_REVISION, client_info, is_handshake};
use super::settings::ConnectionSettings;
use super::transport::Connection;

/// Has at most one request open at a time.
pub struct RpcSession<'s, C> {
    connection: C,
    pub settings: &'s ConnectionSettings,
    is_modern: bool,
    last_request_id: u64,
}

impl<'s, C: Connection> RpcSession<'s, C> {
    pub fn new(connection: C, settings: &'s ConnectionSettings) -> Self {
        Self {
            connection,
            settings,
            is_modern: false,
            last_request_id: 0,
        }
    }

    pub fn budget(&self) -> Rc<ConnectionBudget> {
        self.connection.budget()
    }

    /// Sets the protocol revision of later messages: `None` until one is agreed.
    pub fn set_revision(&mut self, revision: Option<&str>) {
        self.is_modern = revision == Some(MODERN_REVISION);
        self.connection.set_revision(revision);
    }

    /// Sends a request, and returns the `result` object of its reply.
    pub async fn request(
        &mut self,
        method: &'static str,
        mut params: Value,
    ) -> Result<Value, ClientError> {
        if self.is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN_REVISION,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self.last_request_id += 1;
        let id = self.last_request_id;
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});

        let starting = is_handshake(method);
        let limit = if starting {
            self.settings.startup_timeout
        } else {
            self.settings.timeout
        };
        let budget = self.budget();
        tokio::select! {
            biased;
            result = self.exchange(method, &message) => result,
            () = budget.expire_after(limit) => Err(ClientError::TimedOut { method, starting }),
        }
    }

    /// Sends a notification. Errors are ignored: what matters is whether the server then lists.
    pub async fn notify(&mut self, method: &'static str) {
        let message = json!({"jsonrpc": "2.0", "method": method});
        let budget = self.budget();
        tokio::select! {
            _ = self.connection.send(&message) => {}
            () = budget.expire_after(self.settings.timeout) => {}
        }
    }

    pub async fn close(self) -> ProcessOutput {
        self.connection.close(None).await
    }

    /// Closes the session after an error, and collects the output that may explain it.
    pub async fn fail(self, error: ClientError) -> ListingFailure {
        let output = self.connection.close(Some(&error)).await;
        ListingFailure {
            fault: error,
            output: output,
        }
    }

    async fn exchange(
        &mut self,
        method: &'static str,
        request: &Value,
    ) -> Result<Value, ClientError> {
        self.connection.send(request).await?;
        loop {
            let batch = match self.connection.receive().await? {
                Value::Array(batch) => batch,
                message => vec![message],
            };
            if let Some(mut reply) = self.handle_batch(batch, method).await? {
                self.connection.redactor().value(&mut reply);
                return result_of(reply, method);
            }
        }
    }

    /// Answers the server's own requests, and returns the reply to ours if the batch has it.
    async fn handle_batch(
        &mut self,
        batch: Vec<Value>,
        our_method: &str,
    ) -> Result<Option<Value>, ClientError> {
        let mut reply = None;
        let mut responses = Vec::new();
        for message in batch {
            // A server's request may have the same id as ours, so only `method` tells them apart.
            match (message.get("method"), message.get("id")) {
                (Some(method), Some(id)) => responses.push(response_to_server(method, id)),
                (None, id) if self.is_awaited(id, our_method) => reply = Some(message),
                _ => {}
            }
        }
        for response in responses {
            self.budget().count_message()?;
            self.connection.send(&response).await?;
        }
        Ok(reply)
    }

    /// Whether a reply with this id belongs to the open request.
    fn is_awaited(&self, id: Option<&Value>, our_method: &str) -> bool {
        match id {
            Some(Value::Number(id)) => id.as_f64() == Some(self.last_request_id as f64),
            Some(Value::String(id)) => id.parse() == Ok(self.last_request_id),
            // A server that cannot read a request cannot echo its id. After the handshake, though,
            // a reply without an id may be about our notification.
            _ => is_handshake(our_method),
        }
    }
}

/// driftlog declares no capabilities, so `ping` is the only request that it serves.
fn response_to_server(method: &Value, id: &Value) -> Value {
    if method == "ping" {
        return json!({"jsonrpc": "2.0", "id": id, "result": {}});
    }
    let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn result_of(mut reply: Value, method: &'static str) -> Result<Value, ClientError> {
    let error = &reply["error"];
    if !error.is_null() {
        // Some servers send a bare string in place of the error object.
        let message = error["message"].as_str().or(error.as_str());
        return Err(ClientError::RpcError {
            method,
            code: error["code"].as_i64().unwrap_or(0),
            message: message.unwrap_or_default().to_owned(),
            data: error["data"].clone(),
        });
    }
    match reply.get_mut("result") {
        Some(result) if result.is_object() => Ok(result.take()),
        _ => Err(ClientError::protocol(format!(
            "its reply to {method} has no result object"
        ))),
    }
}
