//! Collects a server's surface: its instructions, tools, prompts and resource templates.

use serde_json::{Map, Value};

use super::error::{ClientError, ListingFailure};
use super::handshake::{OpenSession, ServerDescription};
use super::pagination::{ListMethod, Paginator, item_within_limit};
use super::protocol::{CLIENT_NAME, METHOD_NOT_FOUND, MODERN_REVISION};
use super::session::RpcSession;
use super::transport::Connection;
use crate::capture::{self, SessionTransport};
use crate::surface::{Kind, Surface};
use crate::text::{count, shorten};

const LIST_METHODS: [ListMethod; 3] = [
    ListMethod {
        kind: Kind::Tool,
        name: "tools/list",
        result_key: "tools",
        capability: "tools",
    },
    ListMethod {
        kind: Kind::Prompt,
        name: "prompts/list",
        result_key: "prompts",
        capability: "prompts",
    },
    ListMethod {
        kind: Kind::ResourceTemplate,
        name: "resources/templates/list",
        result_key: "resourceTemplates",
        capability: "resources",
    },
];

/// All that one successful session showed.
pub struct ServerListing {
    pub surface: Surface,
    pub session: capture::Session,
    pub warnings: Vec<String>,
}

/// Reads the whole surface, and closes the session.
pub async fn list<C: Connection>(
    opened: OpenSession<'_, C>,
) -> Result<ServerListing, ListingFailure> {
    let OpenSession {
        mut session,
        server,
    } = opened;
    let mut listing = ServerListing {
        surface: Surface::default(),
        session: session_record(C::TRANSPORT, &server),
        warnings: Vec::new(),
    };
    if let Err(error) = listing.read_surface(&mut session, &server).await {
        return Err(session.fail(error).await);
    }
    let noise_lines = session.close().await.noise_lines;
    if noise_lines > 0 {
        let warning = format!("{} of noise on stdout", count(noise_lines, "line"));
        listing.warnings.push(warning);
    }
    Ok(listing)
}

impl ServerListing {
    async fn read_surface<C: Connection>(
        &mut self,
        session: &mut RpcSession<'_, C>,
        server: &ServerDescription,
    ) -> Result<(), ClientError> {
        let mut instructions = Vec::new();
        if !server.instructions.is_null() {
            instructions.push(item_within_limit(Kind::Instructions, &server.instructions)?);
        }
        self.surface.set(Kind::Instructions, instructions);

        for method in &LIST_METHODS {
            let capability = &server.capabilities[method.capability];
            let is_declared = !matches!(capability, Value::Null | Value::Bool(false));
            // Like other clients, ask for tools always, and for the rest only where declared.
            if is_declared || method.kind == Kind::Tool {
                self.read_list(session, method, is_declared).await?;
            } else {
                self.surface.set(method.kind, Vec::new());
            }
        }
        Ok(())
    }

    /// Reads one list into the surface. Only the tools are essential: any other list that fails is
    /// left uncovered, with a warning.
    async fn read_list<C: Connection>(
        &mut self,
        session: &mut RpcSession<'_, C>,
        method: &ListMethod,
        is_declared: bool,
    ) -> Result<(), ClientError> {
        let mut paginator = Paginator::new(method);
        let result = paginator.read_all(session).await;
        self.session.pages += paginator.pages_read;
        self.warnings.extend(paginator.warning);
        let error = match result {
            Ok(items) => {
                self.surface.set(method.kind, items);
                return Ok(());
            }
            Err(error) => error,
        };

        let is_tools = method.kind == Kind::Tool;
        let lacks_method = paginator.pages_read == 0
            && matches!(
                error,
                ClientError::RpcError {
                    code: METHOD_NOT_FOUND,
                    ..
                }
            );
        let must_have_method = is_tools && is_declared;
        if lacks_method && !must_have_method {
            self.surface.set(method.kind, Vec::new());
            return Ok(());
        }

        let ends_session = matches!(error, ClientError::SessionLost) || error.is_too_large();
        if is_tools || ends_session {
            return Err(error);
        }
        let status = error.into_failure(session.settings).status;
        self.warnings.push(format!(
            "{} failed ({status}), so {} are not covered",
            method.name,
            method.kind.part()
        ));
        Ok(())
    }
}

fn session_record(transport: SessionTransport, server: &ServerDescription) -> capture::Session {
    capture::Session {
        transport,
        client: CLIENT_NAME.to_owned(),
        client_capabilities: Map::new(),
        protocol_asked: MODERN_REVISION.to_owned(),
        protocol: server.revision.clone(),
        protocol_is_fallback: false,
        pages: 0,
        server_name: short_text(&server.info["name"]),
        server_version: short_text(&server.info["version"]),
    }
}

/// A server may send any JSON value, of any length, as its name or version.
fn short_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(shorten(text, 200).into_owned()),
        other => Some(shorten(&other.to_string(), 200).into_owned()),
    }
}
