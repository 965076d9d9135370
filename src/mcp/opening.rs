//! Finds which revision a server speaks.
//!
//! `server/discover` goes first. A legacy server may refuse it, die of it or ignore it, and silence cannot
//! be told from slowness. So once the server has taken the message in and said nothing for a moment, a
//! second connection tries `initialize` while the first keeps waiting. The first has had longer, so a slow
//! start cannot make a modern server look legacy, and a silent one costs a moment, not a time-out.
//!
//! Over Streamable HTTP the order is the other way round; [`open_warily`] says why.

use std::pin::pin;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Notify;

use super::session::{LEGACY, MODERN, Session, client_info};
use super::{ConnectionSettings, Connector, Fault, Link, ListingFailure};
use crate::capture::Status;

const MOMENT: Duration = Duration::from_secs(2);
const UNSUPPORTED_REVISION: i64 = -32022;
/// A server that agrees to this revision or a later one is known to survive an unknown method.
const STURDY_SINCE: &str = "2025-06-18";

/// What a server says of itself when a session opens.
pub struct Greeting {
    pub revision: String,
    pub capabilities: Value,
    pub server: Value,
    pub instructions: Value,
}

pub type Opened<'t, L> = (Session<'t, L>, Greeting);

pub async fn open<'t, C: Connector>(
    connector: &C,
    terms: &'t ConnectionSettings,
) -> Result<Opened<'t, C::Link>, ListingFailure> {
    let first = Session::new(connector.connect()?, terms);
    let (meter, taken_in) = (first.link.meter(), first.link.taken_in());
    let moment = if terms.was_modern {
        terms.timeout
    } else {
        MOMENT
    }
    .min(terms.startup_timeout / 2);
    let (restart, second_began) = (Notify::new(), std::cell::Cell::new(false));

    let mut first = pin!(greet(first, true));
    let mut second = pin!(async {
        tokio::select! {
            () = async { taken_in.await; meter.allow(moment).await } => {}
            () = restart.notified() => {}
        }
        second_began.set(true);
        greet(Session::new(connector.connect()?, terms), false).await
    });
    let first_ending = tokio::select! {
        biased;
        opened = &mut first => match opened {
            Ok(opened) => return Ok(opened),
            Err(ending) => ending,
        },
        opened = &mut second => return match opened {
            Ok(opened) => Ok(opened),
            Err(second) => first.await.map_err(|first| more_telling(first, second)),
        },
    };
    let restart_may_help = match &first_ending.fault {
        Fault::Failed(failure) if failure.status == Status::TooLarge => return Err(first_ending),
        Fault::Silent { .. } => false,
        _ => C::KEEPS_STATE,
    };
    if !restart_may_help && !second_began.get() {
        return Err(first_ending);
    }
    restart.notify_one();
    second
        .await
        .map_err(|second| more_telling(first_ending, second))
}

/// Opens with `initialize`, and tries `server/discover` only on a server that may know it.
///
/// A stateless server on the Python SDK's early releases dies of an unknown method, for all its users, until
/// it is restarted. A server of our own can be started again, but a hosted one cannot.
pub async fn open_warily<'t, C: Connector>(
    connector: &C,
    terms: &'t ConnectionSettings,
) -> Result<Opened<'t, C::Link>, ListingFailure> {
    if terms.was_modern {
        return open(connector, terms).await;
    }
    let legacy = greet(Session::new(connector.connect()?, terms), false).await;
    let patience = match &legacy {
        Ok((_, greeting)) if greeting.revision.as_str() >= STURDY_SINCE => MOMENT,
        Err(ending) if suggests_other_era::<C::Link>(&ending.fault) => terms.startup_timeout,
        _ => return legacy,
    };
    let mut session = Session::new(connector.connect()?, terms);
    let meter = session.link.meter();
    let discovered = tokio::select! {
        biased;
        discovered = discover(&mut session) => discovered,
        () = meter.allow(patience) => return legacy,
    };
    let modern = match discovered {
        Ok(Era::Legacy(_)) => return legacy,
        Ok(Era::Modern(greeting)) => Ok((session, greeting)),
        Err(fault) => Err(session.fail(fault).await),
    };
    match legacy {
        Ok((unused, _)) => {
            unused.link.close(None).await;
            modern
        }
        Err(initializing) => modern.map_err(|discovering| more_telling(discovering, initializing)),
    }
}

/// The plain `initialize` shows a legacy server's own fault, and says nothing about a modern one's.
fn more_telling(discovering: ListingFailure, initializing: ListingFailure) -> ListingFailure {
    match initializing.fault {
        Fault::Refused {
            code: UNSUPPORTED_REVISION,
            ..
        } => discovering,
        _ => initializing,
    }
}

async fn greet<L: Link>(
    mut session: Session<'_, L>,
    discover_first: bool,
) -> Result<Opened<'_, L>, ListingFailure> {
    let era = if discover_first {
        discover(&mut session).await
    } else {
        Ok(Era::Legacy(LEGACY[0]))
    };
    let greeting = match era {
        Ok(Era::Modern(greeting)) => Ok(greeting),
        Ok(Era::Legacy(revision)) => initialize(&mut session, revision).await,
        Err(fault) => Err(fault),
    };
    match greeting {
        Ok(greeting) => Ok((session, greeting)),
        Err(fault) => Err(session.fail(fault).await),
    }
}

enum Era {
    Modern(Greeting),
    /// With the revision to ask for.
    Legacy(&'static str),
}

/// Whether a server might fail an opening in this way only because it belongs to the other era.
fn suggests_other_era<L: Link>(fault: &Fault) -> bool {
    match fault {
        Fault::Refused { .. } | Fault::SessionLost => true,
        Fault::Rejected(status) => !matches!(status, 429 | 502..=504),
        // Some hosts let strangers call a few methods by name, and answer the rest as they please.
        Fault::Failed(failure) => matches!(
            failure.status,
            Status::NeedsCredentials | Status::ProtocolError
        ),
        Fault::Closed => L::TRANSPORT == crate::capture::SessionTransport::Http,
        Fault::Silent { .. } => false,
    }
}

async fn discover<L: Link>(session: &mut Session<'_, L>) -> Result<Era, Fault> {
    session.speak(MODERN);
    let offered = match session.request("server/discover", json!({})).await {
        Ok(result) if offers(&result["supportedVersions"], MODERN) => {
            let server = result["_meta"]
                .get("io.modelcontextprotocol/serverInfo")
                .or(result.get("serverInfo"));
            return Ok(Era::Modern(greeting(
                MODERN,
                server.cloned().unwrap_or_default(),
                result,
            )));
        }
        Ok(mut result) => result["supportedVersions"].take(),
        Err(Fault::Refused {
            code: UNSUPPORTED_REVISION,
            data,
            ..
        }) => data["supported"].clone(),
        Err(fault) if suggests_other_era::<L>(&fault) => Value::Null,
        Err(other) => return Err(other),
    };
    if offered.as_array().is_some_and(|list| !list.is_empty()) && newest_legacy(&offered).is_none()
    {
        let offered = crate::text::shorten(&offered.to_string(), 200).into_owned();
        return Err(Fault::protocol(format!(
            "it speaks only {offered}; upgrade driftlog"
        )));
    }
    Ok(Era::Legacy(newest_legacy(&offered).unwrap_or(LEGACY[0])))
}

async fn initialize<L: Link>(
    session: &mut Session<'_, L>,
    revision: &'static str,
) -> Result<Greeting, Fault> {
    let params = |revision| json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client_info()});
    session.speak("");
    let mut result = session.request("initialize", params(revision)).await;
    if let Err(Fault::Refused { data, .. }) = &result
        && let Some(other) = newest_legacy(&data["supported"]).filter(|other| *other != revision)
    {
        result = session.request("initialize", params(other)).await;
    }
    let result = result?;
    let is_revision =
        |text: &&str| text.len() <= 32 && text.bytes().all(|byte| byte.is_ascii_graphic());
    let agreed = result["protocolVersion"]
        .as_str()
        .filter(is_revision)
        .unwrap_or(revision)
        .to_owned();
    session.speak(&agreed);
    session.notify("notifications/initialized").await;
    Ok(greeting(&agreed, result["serverInfo"].clone(), result))
}

fn greeting(revision: &str, server: Value, mut result: Value) -> Greeting {
    let (capabilities, instructions) =
        (result["capabilities"].take(), result["instructions"].take());
    Greeting {
        revision: revision.to_owned(),
        capabilities,
        server,
        instructions,
    }
}

fn offers(list: &Value, revision: &str) -> bool {
    list.as_array()
        .is_some_and(|list| list.iter().any(|one| one == revision))
}

fn newest_legacy(list: &Value) -> Option<&'static str> {
    LEGACY.into_iter().find(|revision| offers(list, revision))
}
