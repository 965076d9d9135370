//! Collects a server's surface: its instructions, tools, prompts and resource templates.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::error::{ClientError, ListingFailure};
use super::handshake::{OpenSession, ServerDescription};
use super::pagination::item_within_limit;
use super::protocol::{CLIENT_NAME, LIST_METHODS, ListMethod, METHOD_NOT_FOUND, MODERN_REVISION};
use super::session::RpcSession;
use super::settings::ConnectionSettings;
use super::settle::{ListReading, refresh_outdated};
use super::transport::Connection;
use crate::capture::{self, Era, SessionTransport};
use crate::surface::{Digest, Item, Kind, Surface};
use crate::text::{count, shorten};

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
    if C::IS_HOSTED {
        listing.note_era(&server, session.settings);
    }
    session.close().await;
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

        let changing: Vec<&ListMethod> = LIST_METHODS
            .iter()
            .filter(|method| server.declares_changes(method))
            .collect();
        if !changing.is_empty() {
            session.listen_for_changes(&changing).await;
        }

        let mut lists = Vec::new();
        for method in &LIST_METHODS {
            // Like other clients, ask for tools always, and for the rest only where declared.
            if server.declares(method) || method.kind == Kind::Tool {
                lists.push(
                    ListReading::read(session, method, server.declares_changes(method)).await,
                );
            } else {
                self.surface.set(method.kind, Vec::new());
            }
            if has_fatal_error(&lists) {
                break;
            }
        }
        // Counted now, since what a server prints from here on depends on timing.
        let noise_lines = session.noise_lines();

        let first_items = items_of(&lists);
        let mut is_settled = false;
        while !is_settled && !has_fatal_error(&lists) {
            is_settled = refresh_outdated(session, &mut lists).await;
        }
        self.session.listed_late = Some(items_of(&lists) != first_items);
        for list in lists {
            let is_declared = server.declares(list.method);
            self.add_list(list, is_declared, session.settings)?;
        }
        // A flood ends the wait early, and may have hidden a notification.
        session.budget().require_within_totals()?;
        if noise_lines > 0 {
            let warning = format!("{} of noise on stdout", count(noise_lines, "line"));
            self.warnings.push(warning);
        }
        Ok(())
    }

    /// Only the tools are essential: any other list that failed is left uncovered, with a warning.
    fn add_list(
        &mut self,
        list: ListReading,
        is_declared: bool,
        settings: &ConnectionSettings,
    ) -> Result<(), ClientError> {
        let method = list.method;
        self.session.pages += list.pages;
        self.warnings.extend(list.warnings);
        let error = match list.items {
            Ok(items) => {
                self.surface.set(method.kind, items);
                return Ok(());
            }
            Err(error) => error,
        };

        let lacks_method = list.pages == 0
            && matches!(
                error,
                ClientError::RpcError {
                    code: METHOD_NOT_FOUND,
                    ..
                }
            );
        let must_have_method = method.kind == Kind::Tool && is_declared;
        if lacks_method && !must_have_method {
            self.surface.set(method.kind, Vec::new());
            return Ok(());
        }

        if is_fatal(method, &error) {
            return Err(error);
        }
        let status = error.into_failure(settings).status;
        self.warnings.push(format!(
            "{} failed ({status}), so {} are not covered",
            method.name,
            method.kind.part()
        ));
        Ok(())
    }

    /// Records a fallback, and makes this probe's later listings keep to the same era.
    fn note_era(&mut self, server: &ServerDescription, settings: &ConnectionSettings) {
        if self.session.era() == Era::Modern {
            settings.era.pin(Era::Modern);
        }
        if !server.is_fallback {
            return;
        }
        settings.era.pin(Era::Legacy);
        // For a server that is known to be a legacy one, nothing has moved.
        if !settings.era.was(Era::Legacy) {
            self.session.protocol_is_fallback = true;
            self.warnings.push(format!(
                "server/discover failed, so it was listed under {}",
                server.revision
            ));
        }
    }
}

/// Whether this error, in this list, leaves the server without a surface.
fn is_fatal(method: &ListMethod, error: &ClientError) -> bool {
    let ends_session = matches!(error, ClientError::SessionLost) || error.is_past_a_limit();
    method.kind == Kind::Tool || ends_session
}

/// The digests in each list, in any order. `None` for a list that failed.
fn items_of(lists: &[ListReading]) -> Vec<Option<BTreeSet<Digest>>> {
    let digests = |items: &Vec<Item>| items.iter().map(Item::identity).collect();
    lists
        .iter()
        .map(|list| list.items.as_ref().ok().map(digests))
        .collect()
}

fn has_fatal_error(lists: &[ListReading]) -> bool {
    lists.iter().any(|list| {
        list.final_error()
            .is_some_and(|error| is_fatal(list.method, error))
    })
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
        listed_late: None,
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
