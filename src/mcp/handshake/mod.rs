//! Opens a session, and finds which protocol revision the server speaks.
//!
//! A modern server expects `server/discover`, and a legacy one `initialize`. `requests` sends those
//! two and reads their replies. This file decides in which order to try them:
//! [`open_discover_first`] or [`open_initialize_first`].
//!
//! When a hosted server's `server/discover` fails in a way that may pass, a server that was modern
//! fails with it. Any other is opened with `initialize`, and its session is marked as a fallback.

mod requests;

use std::pin::pin;
use std::time::Duration;

use super::error::{ClientError, ListingFailure};
use super::protocol::{NEWEST_LEGACY_REVISION, UNSUPPORTED_REVISION};
use super::session::RpcSession;
use super::settings::ConnectionSettings;
use super::transport::{Connection, Connector};
use crate::capture::Era;
pub use requests::ServerDescription;
use requests::{Discovery, discover, initialize, may_pass, suggests_other_era};

/// How long a running server gets to answer `server/discover` before it is taken to be ignoring it.
const DISCOVER_WAIT: Duration = Duration::from_secs(2);
/// A server that agrees to this revision or a later one is known to survive an unknown method.
const SURVIVES_DISCOVER_SINCE: &str = "2025-06-18";

/// A session whose handshake is complete.
pub struct OpenSession<'s, C> {
    pub session: RpcSession<'s, C>,
    pub server: ServerDescription,
}

impl<C> OpenSession<'_, C> {
    fn into_fallback(mut self) -> Self {
        self.server.is_fallback = true;
        self
    }
}

type HandshakeResult<'s, C> = Result<OpenSession<'s, C>, ListingFailure>;

/// Opens with `server/discover`, and falls back on `initialize` over a second connection.
///
/// A legacy server may refuse `server/discover`, crash on it or ignore it, and a server that ignores
/// it looks the same as a slow one. So once the server has read the request and stayed silent for a
/// short while, a second connection tries `initialize` while the first keeps waiting. The first has
/// a head start, so a slow modern server is not mistaken for a legacy one. And a server that ignores
/// the request costs that short wait, not a whole time-out.
pub async fn open_discover_first<'s, T: Connector>(
    connector: &T,
    settings: &'s ConnectionSettings,
) -> HandshakeResult<'s, T::Connection> {
    if settings.era.is_pinned_to(Era::Legacy) {
        let opened = connect_and_initialize(connector, settings).await?;
        return Ok(opened.into_fallback());
    }
    let connection = connector.connect()?;
    let head_start = head_start(&connection, settings);
    let mut primary = pin!(discover_or_initialize(RpcSession::new(
        connection, settings
    )));
    // This connects only when it is first awaited.
    let fallback = pin!(connect_and_initialize(connector, settings));

    let must_stay_modern = must_stay_modern::<T::Connection>(settings);
    let early_result = tokio::select! {
        biased;
        result = &mut primary => Some(result),
        () = head_start, if !must_stay_modern => None,
    };
    match early_result {
        None => race(primary, fallback).await,
        Some(Err(failure)) if must_stay_modern && may_pass::<T::Connection>(&failure.fault) => {
            Err(failure)
        }
        Some(Err(failure)) if reconnecting_may_help::<T>(&failure.fault) => fallback
            .await
            .map_err(|fallback_failure| failure_to_report(failure, fallback_failure)),
        Some(result) => result,
    }
}

fn must_stay_modern<C: Connection>(settings: &ConnectionSettings) -> bool {
    C::IS_HOSTED && settings.era.is_pinned_to(Era::Modern)
}

/// Runs both handshakes, and returns the first that succeeds.
async fn race<'s, C>(
    mut primary: impl Future<Output = HandshakeResult<'s, C>> + Unpin,
    mut fallback: impl Future<Output = HandshakeResult<'s, C>> + Unpin,
) -> HandshakeResult<'s, C> {
    tokio::select! {
        biased;
        result = &mut primary => match result {
            Ok(opened) => Ok(opened),
            Err(failure) if failure.fault.is_past_a_limit() => Err(failure),
            Err(failure) => fallback.await.map_err(|other| failure_to_report(failure, other)),
        },
        result = &mut fallback => match result {
            Ok(opened) if opened.session.settings.era.was(Era::Modern) => Ok(opened.into_fallback()),
            Ok(opened) => Ok(opened),
            Err(failure) => primary.await.map_err(|other| failure_to_report(other, failure)),
        },
    }
}

/// Resolves when the server has read the first request and has had a fair time to answer it.
fn head_start<C: Connection>(
    connection: &C,
    settings: &ConnectionSettings,
) -> impl Future<Output = ()> + use<C> {
    let wait = if settings.era.was(Era::Modern) {
        settings.timeout
    } else {
        DISCOVER_WAIT
    };
    let wait = wait.min(settings.startup_timeout / 2);
    let first_message_read = connection.first_message_read();
    let budget = connection.budget();
    async move {
        first_message_read.await;
        budget.expire_after(wait).await;
    }
}

fn reconnecting_may_help<T: Connector>(error: &ClientError) -> bool {
    let was_silent = matches!(
        error,
        ClientError::TimedOut { .. } | ClientError::NoEndpointEvent
    );
    T::IS_STATEFUL && !was_silent && !error.is_past_a_limit()
}

/// Opens with `initialize`, and sends `server/discover` only to a server that may know it.
///
/// This is for Streamable HTTP. A stateless server on an early release of the Python SDK crashes on
/// an unknown method, and stays down for all its users. driftlog can restart a server that it
/// started, but not a hosted one.
pub async fn open_initialize_first<'s, T: Connector>(
    connector: &T,
    settings: &'s ConnectionSettings,
) -> HandshakeResult<'s, T::Connection> {
    if settings.era.was(Era::Modern) || settings.era.is_pinned() {
        return open_discover_first(connector, settings).await;
    }
    let legacy = connect_and_initialize(connector, settings).await;
    let Some(wait) = discover_wait(&legacy, settings) else {
        return legacy;
    };

    let mut session = RpcSession::new(connector.connect()?, settings);
    let budget = session.budget();
    let discovery = tokio::select! {
        biased;
        discovery = discover(&mut session) => discovery,
        () = budget.expire_after(wait) => return legacy.map(OpenSession::into_fallback),
    };
    let modern = match discovery {
        Ok(Discovery::Legacy { .. }) => return legacy,
        Ok(Discovery::Unavailable(_)) if legacy.is_ok() => {
            return legacy.map(OpenSession::into_fallback);
        }
        Ok(Discovery::Modern(server)) => Ok(OpenSession { session, server }),
        Ok(Discovery::Unavailable(error)) | Err(error) => Err(session.fail(error).await),
    };
    match legacy {
        Ok(unused) => {
            unused.session.close().await;
            modern
        }
        Err(legacy_failure) => modern.map_err(|failure| failure_to_report(failure, legacy_failure)),
    }
}

/// How long to wait for `server/discover`, given how `initialize` went. `None` means not to send it.
fn discover_wait<C: Connection>(
    legacy: &HandshakeResult<'_, C>,
    settings: &ConnectionSettings,
) -> Option<Duration> {
    match legacy {
        Ok(opened) if opened.server.revision.as_str() >= SURVIVES_DISCOVER_SINCE => {
            Some(DISCOVER_WAIT)
        }
        Err(failure) if suggests_other_era::<C>(&failure.fault) => Some(settings.startup_timeout),
        _ => None,
    }
}

/// When both handshakes fail, `initialize` shows the real problem, unless the server refused it for
/// being a legacy request.
fn failure_to_report(discover: ListingFailure, initialize: ListingFailure) -> ListingFailure {
    match initialize.fault {
        ClientError::RpcError {
            code: UNSUPPORTED_REVISION,
            ..
        } => discover,
        _ => initialize,
    }
}

async fn discover_or_initialize<C: Connection>(
    mut session: RpcSession<'_, C>,
) -> HandshakeResult<'_, C> {
    let described = match discover(&mut session).await {
        Ok(Discovery::Modern(server)) => Ok(server),
        Ok(Discovery::Legacy { revision }) => initialize(&mut session, revision).await,
        Ok(Discovery::Unavailable(error)) if must_stay_modern::<C>(session.settings) => Err(error),
        Ok(Discovery::Unavailable(error)) => return fall_back(session, error).await,
        Err(error) => Err(error),
    };
    finish(session, described).await
}

/// Tries `initialize` after `server/discover` has failed with this error.
async fn fall_back<C: Connection>(
    mut session: RpcSession<'_, C>,
    discover_error: ClientError,
) -> HandshakeResult<'_, C> {
    let described = initialize(&mut session, NEWEST_LEGACY_REVISION).await;
    match finish(session, described).await {
        Ok(opened) => Ok(opened.into_fallback()),
        Err(failure) => Err(failure_to_report(discover_error.into(), failure)),
    }
}

async fn connect_and_initialize<'s, T: Connector>(
    connector: &T,
    settings: &'s ConnectionSettings,
) -> HandshakeResult<'s, T::Connection> {
    let mut session = RpcSession::new(connector.connect()?, settings);
    let described = initialize(&mut session, NEWEST_LEGACY_REVISION).await;
    finish(session, described).await
}

/// Keeps the session if its handshake worked, and closes it if not.
async fn finish<C: Connection>(
    session: RpcSession<'_, C>,
    described: Result<ServerDescription, ClientError>,
) -> HandshakeResult<'_, C> {
    match described {
        Ok(server) => Ok(OpenSession { session, server }),
        Err(error) => Err(session.fail(error).await),
    }
}
