//! The entry points: list a program over stdio, or a hosted endpoint over either HTTP transport.

use std::time::Duration;

use super::error::{ClientError, ListingFailure};
use super::handshake;
use super::listing::{self, ServerListing};
use super::protocol::INITIALIZE;
use super::settings::ConnectionSettings;
use super::transport::http::HttpConnector;
use super::transport::sse::SseConnector;
use super::transport::stdio::StdioConnector;
use super::web::endpoint::EndpointClient;
use crate::sandbox::{Job, Monitor, Sandbox};
use crate::watchlist::Transport;

/// A stateless Streamable HTTP server answers a GET with a stream that stays silent. After this long
/// without an `endpoint` event, that is likelier than a slow HTTP+SSE server.
const ENDPOINT_WAIT: Duration = Duration::from_millis(1500);

type ListingResult = Result<ServerListing, ListingFailure>;

pub async fn list_program(
    sandbox: &Sandbox,
    job: &Job,
    monitor: Option<&Monitor>,
    settings: &ConnectionSettings,
) -> ListingResult {
    let connector = StdioConnector {
        sandbox,
        job,
        monitor,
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
    if configured == Transport::Sse {
        list_sse_first(endpoint, settings).await
    } else {
        list_http_first(endpoint, settings).await
    }
}

async fn list_http_first(
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    let http_failure = match list_over_http(endpoint, settings).await {
        Err(failure) if suggests_other_transport(&failure.fault) => failure,
        result => return result,
    };
    match list_over_sse(endpoint, settings, None).await {
        // Neither fits, so report on the one that the config names.
        Err(failure) if suggests_other_transport(&failure.fault) => Err(http_failure),
        result => result,
    }
}

async fn list_sse_first(
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    let endpoint_wait = ENDPOINT_WAIT.min(settings.startup_timeout / 3);
    let sse_failure = match list_over_sse(endpoint, settings, Some(endpoint_wait)).await {
        Err(failure) if suggests_other_transport(&failure.fault) => failure,
        result => return result,
    };
    let http_failure = match list_over_http(endpoint, settings).await {
        Ok(listing) => return Ok(listing),
        Err(failure) => failure,
    };
    if !matches!(sse_failure.fault, ClientError::NoEndpointEvent) {
        let neither_fits = suggests_other_transport(&http_failure.fault);
        return Err(if neither_fits {
            sse_failure
        } else {
            http_failure
        });
    }
    // It may be a slow HTTP+SSE server after all, so it gets its whole time-out.
    match list_over_sse(endpoint, settings, None).await {
        Err(_) if !suggests_other_transport(&http_failure.fault) => Err(http_failure),
        result => result,
    }
}

fn suggests_other_transport(error: &ClientError) -> bool {
    match error {
        ClientError::HttpStatus(status) => matches!(status, 400 | 404 | 405 | 406 | 415 | 501),
        ClientError::RpcError { method, .. } => *method == INITIALIZE,
        ClientError::NoEndpointEvent => true,
        _ => false,
    }
}

async fn list_over_http(
    endpoint: &EndpointClient<'_>,
    settings: &ConnectionSettings,
) -> ListingResult {
    match list_in_http_session(endpoint, settings).await {
        // A server may end a session at any time, so it gets one new session.
        Err(failure) if matches!(failure.fault, ClientError::SessionLost) => {
            list_in_http_session(endpoint, settings).await
        }
        result => result,
    }
}

async fn list_in_http_session(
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
    endpoint_wait: Option<Duration>,
) -> ListingResult {
    let connector = SseConnector {
        endpoint,
        settings,
        endpoint_wait,
    };
    let opened = handshake::open_discover_first(&connector, settings).await?;
    listing::list(opened).await
}
