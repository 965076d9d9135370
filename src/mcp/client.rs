//! The entry points: list a program over stdio, or a hosted endpoint over either HTTP transport.

use super::error::{ClientError, ListingFailure};
use super::handshake;
use super::listing::{self, ServerListing};
use super::protocol::INITIALIZE;
use super::settings::ConnectionSettings;
use super::transport::http::HttpConnector;
use super::transport::sse::SseConnector;
use super::transport::stdio::StdioConnector;
use super::web::endpoint::EndpointClient;
use crate::sandbox::{Job, Sandbox};
use crate::watchlist::Transport;

type ListingResult = Result<ServerListing, ListingFailure>;

pub async fn list_program(
    sandbox: &Sandbox,
    job: &Job,
    settings: &ConnectionSettings,
) -> ListingResult {
    let connector = StdioConnector {
        sandbox,
        job,
        settings,
    };
    let opened = handshake::open_discover_first(&connector, settings).await?;
    listing::list(opened).await
}

/// Configs often name the wrong HTTP transport, so each one falls back on the other.
pub async fn list_endpoint(
    endpoint: &EndpointClient<'_>,
    configured: Transport,
    settings: &ConnectionSettings,
) -> ListingResult {
    let first_failure = match list_over(configured, endpoint, settings).await {
        Err(failure) if suggests_other_transport(&failure.fault) => failure,
        result => return result,
    };
    let other = if configured == Transport::Sse {
        Transport::Http
    } else {
        Transport::Sse
    };
    match list_over(other, endpoint, settings).await {
        // Neither fits, so report on the one that the config names.
        Err(failure) if suggests_other_transport(&failure.fault) => Err(first_failure),
        result => result,
    }
}

fn suggests_other_transport(error: &ClientError) -> bool {
    match error {
        ClientError::HttpStatus(status) => matches!(status, 400 | 404 | 405 | 406 | 415 | 501),
        ClientError::RpcError { method, .. } => *method == INITIALIZE,
        _ => false,
    }
}

async fn list_over(
    transport: Transport,
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    if transport == Transport::Sse {
        return list_over_sse(endpoint, settings).await;
    }
    match list_over_http(endpoint, settings).await {
        // A server may end a session at any time, so it gets one new session.
        Err(failure) if matches!(failure.fault, ClientError::SessionLost) => {
            list_over_http(endpoint, settings).await
        }
        result => result,
    }
}

async fn list_over_http(
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    let connector = HttpConnector { endpoint, settings };
    let opened = handshake::open_initialize_first(&connector, settings).await?;
    listing::list(opened).await
}

async fn list_over_sse(
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    let connector = SseConnector { endpoint, settings };
    let opened = handshake::open_discover_first(&connector, settings).await?;
    listing::list(opened).await
}
