//! The names and numbers that MCP and JSON-RPC define, and how driftlog introduces itself.

use serde_json::{Value, json};

/// The revision whose sessions open with `server/discover`.
pub const MODERN_REVISION: &str = "2026-07-28";
/// The revisions whose sessions open with `initialize`, newest first.
pub const LEGACY_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const NEWEST_LEGACY_REVISION: &str = LEGACY_REVISIONS[0];

pub const DISCOVER: &str = "server/discover";
pub const INITIALIZE: &str = "initialize";

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INTERNAL_ERROR: i64 = -32603;
pub const UNSUPPORTED_REVISION: i64 = -32022;

pub const SESSION_HEADER: &str = "mcp-session-id";
pub const REVISION_HEADER: &str = "mcp-protocol-version";
pub const METHOD_HEADER: &str = "mcp-method";

pub const CLIENT_NAME: &str = "driftlog";

/// The version is fixed: a server's answer may depend on it, and upgrading driftlog must not look
/// like drift.
pub fn client_info() -> Value {
    json!({"name": CLIENT_NAME, "version": "1.0.0"})
}

pub fn is_handshake(method: &str) -> bool {
    method == DISCOVER || method == INITIALIZE
}
