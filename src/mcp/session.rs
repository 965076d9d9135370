//! JSON-RPC requests and their replies, over any connection. It also notes which lists the server
//! says have changed.

use std::collections::HashMap;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::budget::ConnectionBudget;
use super::error::{ClientError, ListingFailure};
use super::protocol::{
    LIST_METHODS, ListMethod, METHOD_NOT_FOUND, MODERN_REVISION, SUBSCRIBE, client_info,
    is_handshake,
};
use super::settings::ConnectionSettings;
use super::transport::Connection;
use crate::surface::Kind;

/// Has at most one request open at a time.
pub struct RpcSession<'s, C> {
    connection: C,
    pub settings: &'s ConnectionSettings,
    is_modern: bool,
    last_request_id: u64,
    /// When the latest `list_changed` for each list was read.
    announced_changes: HashMap<Kind, Instant>,
}

impl<'s, C: Connection> RpcSession<'s, C> {
    pub fn new(connection: C, settings: &'s ConnectionSettings) -> Self {
        Self {
            connection,
            settings,
            is_modern: false,
            last_request_id: 0,
            announced_changes: HashMap::new(),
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

    /// How many lines that are not JSON-RPC the server has printed so far.
    pub fn noise_lines(&self) -> usize {
        self.connection.noise_lines()
    }

    /// Sends a request, and returns the `result` object of its reply.
    pub async fn request(
        &mut self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, ClientError> {
        let message = self.new_request(method, params);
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
        within(
            &budget,
            self.settings.timeout,
            self.connection.send(&message),
        )
        .await;
    }

    /// Asks to be told when these lists change. A server that refuses is listed all the same.
    pub async fn listen_for_changes(&mut self, lists: &[&ListMethod]) {
        let mut subscription = None;
        if self.is_modern {
            let wanted: Map<String, Value> = lists
                .iter()
                .map(|list| (list.subscription_key.to_owned(), Value::Bool(true)))
                .collect();
            subscription = Some(self.new_request(SUBSCRIBE, json!({"notifications": wanted})));
        }
        let budget = self.budget();
        within(
            &budget,
            self.settings.timeout,
            self.connection.listen(subscription),
        )
        .await;
    }

    pub fn last_announced_change(&self, kind: Kind) -> Option<Instant> {
        self.announced_changes.get(&kind).copied()
    }

    /// Reads what the server sends unasked, until it announces a change or `limit` has passed.
    /// Returns whether it announced one.
    pub async fn wait_for_announced_change(&mut self, limit: Duration) -> bool {
        let announced_before = self.announced_changes.clone();
        let budget = self.budget();
        let timeout = self.settings.timeout;
        let mut expired = pin!(budget.expire_after(limit));
        while self.announced_changes == announced_before {
            let received = tokio::select! {
                biased;
                received = self.connection.receive_unasked() => received,
                () = &mut expired => return false,
            };
            // A server that ends or fails now has already answered. A further request would show it.
            let Ok(message) = received else {
                return false;
            };
            let handling = self.handle_message(message, None);
            let Some(Ok(_)) = within(&budget, timeout, handling).await else {
                return false;
            };
        }
        true
    }

    /// Reads what the server has already sent, and waits for nothing more.
    pub async fn read_waiting_messages(&mut self) {
        while self.wait_for_announced_change(Duration::ZERO).await {}
    }

    pub async fn close(self) {
        self.connection.close(None).await;
    }

    /// Closes the session after an error, and collects the output that may explain it.
    pub async fn fail(self, error: ClientError) -> ListingFailure {
        let output = self.connection.close(Some(&error)).await;
        ListingFailure {
            fault: error,
            output,
        }
    }

    fn new_request(&mut self, method: &str, mut params: Value) -> Value {
        if self.is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN_REVISION,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self.last_request_id += 1;
        let id = self.last_request_id;
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    async fn exchange(
        &mut self,
        method: &'static str,
        request: &Value,
    ) -> Result<Value, ClientError> {
        self.connection.send(request).await?;
        loop {
            let message = self.connection.receive().await?;
            if let Some(mut reply) = self.handle_message(message, Some(method)).await? {
                self.connection.redactor().value(&mut reply);
                return result_of(reply, method);
            }
        }
    }

    /// Takes a message or a batch. Answers the server's own requests, notes its notifications, and
    /// returns the reply to our open request if there is one.
    async fn handle_message(
        &mut self,
        message: Value,
        open_method: Option<&str>,
    ) -> Result<Option<Value>, ClientError> {
        let batch = match message {
            Value::Array(batch) => batch,
            message => vec![message],
        };
        let mut reply = None;
        let mut responses = Vec::new();
        for message in batch {
            if let Some(kind) = changed_list(&message) {
                self.announced_changes.insert(kind, Instant::now());
                continue;
            }
            // A server's request may have the same id as ours, so only `method` tells them apart.
            match (message.get("method"), message.get("id")) {
                (Some(method), Some(id)) => responses.push(response_to_server(method, id)),
                (None, id) if self.is_awaited(id, open_method) => reply = Some(message),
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
    fn is_awaited(&self, id: Option<&Value>, open_method: Option<&str>) -> bool {
        match id {
            Some(Value::Number(id)) => id.as_f64() == Some(self.last_request_id as f64),
            Some(Value::String(id)) => id.parse() == Ok(self.last_request_id),
            // A server that cannot read a request cannot echo its id. After the handshake, though,
            // a reply without an id may be about our notification.
            _ => open_method.is_some_and(is_handshake),
        }
    }
}

/// Gives `None` if the server uses up `limit` first.
async fn within<T>(
    budget: &ConnectionBudget,
    limit: Duration,
    work: impl Future<Output = T>,
) -> Option<T> {
    tokio::select! {
        biased;
        result = work => Some(result),
        () = budget.expire_after(limit) => None,
    }
}

/// The list that this message says has changed.
fn changed_list(message: &Value) -> Option<Kind> {
    let list = LIST_METHODS
        .iter()
        .find(|list| message["method"] == list.change_notification)?;
    Some(list.kind)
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
