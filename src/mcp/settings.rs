//! What the caller decides about the connections to one server.

use std::time::Duration;

use super::memory::MemoryLimiter;
use super::redact::Redactor;

pub struct ConnectionSettings {
    /// How long to wait for the reply to a handshake request.
    pub startup_timeout: Duration,
    /// How long to wait for any other reply.
    pub timeout: Duration,
    /// The server last answered under a modern revision, so a slow `server/discover` is worth
    /// waiting for.
    pub was_modern: bool,
    pub memory: MemoryLimiter,
    pub redactor: Redactor,
}
