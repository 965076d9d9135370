//! Requests and their replies, over any link.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ConnectionSettings, Fault, Link, ListingFailure};

pub const MODERN: &str = "2026-07-28";
/// Newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const CLIENT_NAME: &str = "driftlog";
pub const METHOD_NOT_FOUND: i64 = -32601;

/// The version is fixed too: a server may answer by it, and an upgrade of driftlog must not look like drift.
pub fn client_info() -> Value {
    json!({"name": CLIENT_NAME, "version": "1.0.0"})
}

pub struct Session<'t, L> {
    pub link: L,
    pub terms: &'t ConnectionSettings,
    modern: bool,
    last_id: u64,
}

impl<'t, L: Link> Session<'t, L> {
    pub fn new(link: L, terms: &'t ConnectionSettings) -> Self {
        Self {
            link,
            terms,
            modern: false,
            last_id: 0,
        }
    }

    pub fn speak(&mut self, revision: &str) {
        self.modern = revision == MODERN;
        self.link.speak(revision);
    }

    pub async fn request(
        &mut self,
        method: &'static str,
        mut params: Value,
    ) -> Result<Value, Fault> {
        self.last_id += 1;
        if self.modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let message =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let starting = is_opening(method);
        let (meter, limit) = (self.link.meter(), self.limit(starting));
        tokio::select! {
            biased;
            reply = async { self.link.send(&message).await?; self.reply(method).await } => reply,
            () = meter.allow(limit) => Err(Fault::Silent { method, starting }),
        }
    }

    /// How a server takes a notification does not matter, as long as it then lists.
    pub async fn notify(&mut self, method: &'static str) {
        let (meter, limit) = (self.link.meter(), self.limit(false));
        let message = json!({"jsonrpc": "2.0", "method": method});
        tokio::select! {
            _ = self.link.send(&message) => {}
            () = meter.allow(limit) => {}
        }
    }

    fn limit(&self, starting: bool) -> Duration {
        if starting {
            self.terms.startup_timeout
        } else {
            self.terms.timeout
        }
    }

    async fn reply(&mut self, method: &'static str) -> Result<Value, Fault> {
        loop {
            let batch = match self.link.receive().await? {
                Value::Array(batch) => batch,
                one => vec![one],
            };
            let (mut reply, mut answers) = (None, Vec::new());
            for message in batch {
                // A server's own request may carry the id of ours, so `method` is what tells them apart.
                match (message.get("method"), message.get("id")) {
                    (Some(asked), Some(id)) => answers.push(answer(asked, id)),
                    (None, id) if self.is_awaited(id, method) => reply = Some(message),
                    _ => {}
                }
            }
            for answer in answers {
                self.link.meter().count_message()?;
                self.link.send(&answer).await?;
            }
            if let Some(mut reply) = reply {
                self.link.scrub().value(&mut reply);
                return outcome(reply, method);
            }
        }
    }

    fn is_awaited(&self, id: Option<&Value>, method: &str) -> bool {
        match id {
            Some(Value::Number(id)) => id.as_f64() == Some(self.last_id as f64),
            Some(Value::String(id)) => id.parse() == Ok(self.last_id),
            // A server that cannot read a request cannot echo its id. Later on, it may mean our notification.
            _ => is_opening(method),
        }
    }

    pub async fn fail(self, fault: Fault) -> ListingFailure {
        ListingFailure {
            remains: self.link.close(Some(&fault)).await,
            fault,
        }
    }
}

fn is_opening(method: &str) -> bool {
    matches!(method, "server/discover" | "initialize")
}

fn answer(method: &Value, id: &Value) -> Value {
    match method.as_str() {
        Some("ping") => json!({"jsonrpc": "2.0", "id": id, "result": {}}),
        _ => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}})
        }
    }
}

fn outcome(mut reply: Value, method: &'static str) -> Result<Value, Fault> {
    if let Some(error) = reply.get("error").filter(|error| !error.is_null()) {
        let message = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or_default()
            .to_owned();
        return Err(Fault::Refused {
            method,
            code: error["code"].as_i64().unwrap_or(0),
            message,
            data: error["data"].clone(),
        });
    }
    let result = reply.get_mut("result").filter(|result| result.is_object());
    result
        .map(Value::take)
        .ok_or_else(|| Fault::protocol(format!("its reply to {method} has no result object")))
}
