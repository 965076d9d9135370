//! The names and numbers that MCP and JSON-RPC define, and how driftlog introduces itself.

use serde_json::{Value, json};

use crate::surface::Kind;

/// The revision whose sessions open with `server/discover`.
pub const MODERN_REVISION: &str = "2026-07-28";
/// The revisions whose sessions open with `initialize`, newest first.
pub const LEGACY_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const NEWEST_LEGACY_REVISION: &str = LEGACY_REVISIONS[0];

pub const DISCOVER: &str = "server/discover";
pub const INITIALIZE: &str = "initialize";
/// Under a modern revision, a server sends only the notifications that this request asks for.
pub const SUBSCRIBE: &str = "subscriptions/listen";

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INTERNAL_ERROR: i64 = -32603;
pub const UNSUPPORTED_REVISION: i64 = -32022;

pub const SESSION_HEADER: &str = "mcp-session-id";
pub const REVISION_HEADER: &str = "mcp-protocol-version";
pub const METHOD_HEADER: &str = "mcp-method";
pub const LAST_EVENT_HEADER: &str = "last-event-id";

pub const CLIENT_NAME: &str = "driftlog";

/// A request that lists one kind of item.
pub struct ListMethod {
    pub kind: Kind,
    pub name: &'static str,
    /// The key of the array in its result.
    pub result_key: &'static str,
    /// The capability by which a server declares that it has this list.
    pub capability: &'static str,
    /// The notification by which a server says that this list has changed.
    pub change_notification: &'static str,
    /// The key that asks for that notification in a subscription.
    pub subscription_key: &'static str,
}

pub static LIST_METHODS: [ListMethod; 3] = [
    ListMethod {
        kind: Kind::Tool,
        name: "tools/list",
        result_key: "tools",
        capability: "tools",
        change_notification: "notifications/tools/list_changed",
        subscription_key: "toolsListChanged",
    },
    ListMethod {
        kind: Kind::Prompt,
        name: "prompts/list",
        result_key: "prompts",
        capability: "prompts",
        change_notification: "notifications/prompts/list_changed",
        subscription_key: "promptsListChanged",
    },
    ListMethod {
        kind: Kind::ResourceTemplate,
        name: "resources/templates/list",
        result_key: "resourceTemplates",
        capability: "resources",
        change_notification: "notifications/resources/list_changed",
        subscription_key: "resourcesListChanged",
    },
];

/// The version is fixed: a server's answer may depend on it, and upgrading driftlog must not look
/// like drift.
pub fn client_info() -> Value {
    json!({"name": CLIENT_NAME, "version": "1.0.0"})
}

pub fn is_handshake(method: &str) -> bool {
    method == DISCOVER || method == INITIALIZE
}
