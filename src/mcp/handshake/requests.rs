//! The two requests that open a session: `server/discover` (modern) and `initialize` (legacy).

use std::time::Duration;

use serde_json::{Value, json};

use crate::capture::{SessionTransport, Status};
use crate::mcp::error::ClientError;
use crate::mcp::protocol::{
    DISCOVER, INITIALIZE, INTERNAL_ERROR, LEGACY_REVISIONS, ListMethod, MODERN_REVISION,
    NEWEST_LEGACY_REVISION, UNSUPPORTED_REVISION, client_info,
};
use crate::mcp::session::RpcSession;
use crate::mcp::transport::Connection;
use crate::text::shorten;

const MAX_REVISION_BYTES: usize = 32;
/// The wait before `server/discover` is sent a second time.
const DISCOVER_RETRY_DELAY: Duration = Duration::from_millis(500);

/// What a server says about itself in the handshake.
pub struct ServerDescription {
    /// The protocol revision that was agreed.
    pub revision: String,
    pub capabilities: Value,
    /// Its `serverInfo`: name and version.
    pub info: Value,
    pub instructions: Value,
    /// `server/discover` failed, so the server may speak a newer revision than this.
    pub is_fallback: bool,
}

impl ServerDescription {
    fn new(revision: &str, info: Value, mut result: Value) -> Self {
        Self {
            revision: revision.to_owned(),
            capabilities: result["capabilities"].take(),
            info,
            instructions: result["instructions"].take(),
            is_fallback: false,
        }
    }

    pub fn declares(&self, list: &ListMethod) -> bool {
        let capability = &self.capabilities[list.capability];
        !matches!(capability, Value::Null | Value::Bool(false))
    }

    /// Whether it declares that it sends `list_changed` for this list.
    pub fn declares_changes(&self, list: &ListMethod) -> bool {
        self.capabilities[list.capability]["listChanged"] == true
    }
}

/// What `server/discover` showed.
pub enum Discovery {
    Modern(ServerDescription),
    /// The server needs `initialize`, asking for this revision.
    Legacy {
        revision: &'static str,
    },
    /// A hosted server failed in a way that may pass, and that says nothing about its revision.
    Unavailable(ClientError),
}

pub async fn discover<C: Connection>(
    session: &mut RpcSession<'_, C>,
) -> Result<Discovery, ClientError> {
    session.set_revision(Some(MODERN_REVISION));
    let mut reply = session.request(DISCOVER, json!({})).await;
    if reply.as_ref().is_err_and(deserves_second_try::<C>) {
        let delay = tokio::time::sleep(DISCOVER_RETRY_DELAY);
        session.budget().with_clock_paused(delay).await;
        reply = session.request(DISCOVER, json!({})).await;
    }
    let offered = match reply {
        Err(error) if may_pass::<C>(&error) => return Ok(Discovery::Unavailable(error)),
        Ok(result) if offers(&result["supportedVersions"], MODERN_REVISION) => {
            return Ok(Discovery::Modern(describe_modern_server(result)));
        }
        Ok(mut result) => result["supportedVersions"].take(),
        Err(ClientError::RpcError {
            code: UNSUPPORTED_REVISION,
            data,
            ..
        }) => data["supported"].clone(),
        Err(error) if suggests_other_era::<C>(&error) => Value::Null,
        Err(error) => return Err(error),
    };

    if let Some(revision) = newest_legacy_revision(&offered) {
        return Ok(Discovery::Legacy { revision });
    }
    let names_revisions = offered.as_array().is_some_and(|list| !list.is_empty());
    if names_revisions {
        let offered = offered.to_string();
        let detail = format!(
            "it speaks only {}; upgrade driftlog",
            shorten(&offered, 200)
        );
        return Err(ClientError::protocol(detail));
    }
    Ok(Discovery::Legacy {
        revision: NEWEST_LEGACY_REVISION,
    })
}

/// Whether this failure of `server/discover` may be the host's trouble of the moment.
pub fn may_pass<C: Connection>(error: &ClientError) -> bool {
    if !C::IS_HOSTED {
        return false;
    }
    match error {
        // 501 says that the method is not implemented.
        ClientError::HttpStatus(status) => matches!(status, 408 | 429 | 500 | 502..),
        ClientError::Failed(failure) => failure.transient || failure.status == Status::Unreachable,
        ClientError::RpcError {
            code: INTERNAL_ERROR,
            ..
        } => true,
        // A server may refuse a revision and still name it, as when only some of its replicas have it.
        ClientError::RpcError {
            code: UNSUPPORTED_REVISION,
            data,
            ..
        } => offers(&data["supported"], MODERN_REVISION),
        ClientError::Closed => C::TRANSPORT == SessionTransport::Http,
        _ => false,
    }
}

fn deserves_second_try<C: Connection>(error: &ClientError) -> bool {
    // A `Retry-After` that is too long is one such lasting failure.
    let is_lasting = matches!(error, ClientError::Failed(failure) if !failure.transient);
    may_pass::<C>(error) && !is_lasting
}

fn describe_modern_server(result: Value) -> ServerDescription {
    let info = result["_meta"]
        .get("io.modelcontextprotocol/serverInfo")
        .or(result.get("serverInfo"))
        .cloned()
        .unwrap_or_default();
    ServerDescription::new(MODERN_REVISION, info, result)
}

pub async fn initialize<C: Connection>(
    session: &mut RpcSession<'_, C>,
    revision: &'static str,
) -> Result<ServerDescription, ClientError> {
    session.set_revision(None);
    let mut reply = session
        .request(INITIALIZE, initialize_params(revision))
        .await;
    // A refusal may name the revisions that the server does support.
    if let Err(ClientError::RpcError { data, .. }) = &reply
        && let Some(supported) = newest_legacy_revision(&data["supported"])
        && supported != revision
    {
        reply = session
            .request(INITIALIZE, initialize_params(supported))
            .await;
    }
    let result = reply?;

    let agreed = match result["protocolVersion"].as_str() {
        Some(named) if is_plausible_revision(named) => named.to_owned(),
        _ => revision.to_owned(),
    };
    session.set_revision(Some(&agreed));
    session.notify("notifications/initialized").await;
    let info = result["serverInfo"].clone();
    Ok(ServerDescription::new(&agreed, info, result))
}

fn initialize_params(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client_info()})
}

/// The agreed revision is stored and is sent in a header, so it must be short and printable.
fn is_plausible_revision(text: &str) -> bool {
    text.len() <= MAX_REVISION_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic())
}

/// Whether this error could mean only that a legacy server got the modern handshake, or the reverse.
pub fn suggests_other_era<C: Connection>(error: &ClientError) -> bool {
    match error {
        ClientError::RpcError { .. } | ClientError::SessionLost => true,
        // These say that the host is busy or down, whatever the request was.
        ClientError::HttpStatus(status) => !matches!(status, 429 | 502..=504),
        // Some hosts allow a fixed list of methods without signing in, and reject all others.
        ClientError::Failed(failure) => {
            matches!(
                failure.status,
                Status::NeedsCredentials | Status::ProtocolError
            )
        }
        // Only over Streamable HTTP can the next request still be sent.
        ClientError::Closed => C::TRANSPORT == SessionTransport::Http,
        ClientError::TimedOut { .. } | ClientError::NoEndpointEvent | ClientError::Unsettled(_) => {
            false
        }
    }
}

fn offers(offered: &Value, revision: &str) -> bool {
    offered
        .as_array()
        .is_some_and(|list| list.iter().any(|entry| entry == revision))
}

fn newest_legacy_revision(offered: &Value) -> Option<&'static str> {
    LEGACY_REVISIONS
        .into_iter()
        .find(|revision| offers(offered, revision))
}
