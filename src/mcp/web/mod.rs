//! Requests to other people's hosts: identified, paced, and careful about where a redirect leads.

pub mod address;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::error::Error;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use chrono::DateTime;
use reqwest::header::{
    CONTENT_TYPE, DATE, HeaderMap, HeaderName, HeaderValue, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE,
};
use reqwest::{Client, ClientBuilder, Method, Response, redirect};
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard, Semaphore};
use tokio::time::Instant;
use url::Url;

use super::meter::Meter;
use crate::capture::{Failure, Status};
use crate::text::shorten;
use crate::watchlist::Endpoint;

const SPACING: Duration = Duration::from_millis(255);
const REQUESTS_PER_HOST: usize = 2;
const MAX_HOPS: usize = 8;

/// A client that names driftlog and its operator's contact, and follows the user's proxy settings.
pub fn client_builder(contact: Option<&str>) -> ClientBuilder {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let contact = contact
        .map(|contact| format!(" (+{contact})"))
        .unwrap_or_default();
    let agent = format!("driftlog/{}{contact}", env!("CARGO_PKG_VERSION"));
    Client::builder()
        .user_agent(agent)
        .redirect(redirect::Policy::none())
}

/// How long a 429 or 503 asks to be left alone. A date is read against the server's own clock.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let asked = text(RETRY_AFTER)?.trim();
    let date = |text| DateTime::parse_from_rfc2822(text).ok();
    let until = || {
        Some(
            (date(asked)? - date(text(DATE)?)?)
                .to_std()
                .unwrap_or_default(),
        )
    };
    asked.parse().ok().map(Duration::from_secs).or_else(until)
}

/// Shared by all the probes of one run.
#[derive(Default)]
pub struct Web {
    contact: Option<String>,
    any_address: OnceCell<Result<Client, String>>,
    public_only: OnceCell<Result<Client, String>>,
    hosts: RefCell<HashMap<String, Rc<Pace>>>,
}

struct Pace {
    probe: Arc<Mutex<()>>,
    requests: Semaphore,
    next: Cell<Instant>,
}

impl Pace {
    async fn take_turn(&self) {
        while Instant::now() < self.next.get() {
            tokio::time::sleep_until(self.next.get()).await;
        }
        self.hold_off(SPACING);
    }

    fn hold_off(&self, wait: Duration) {
        self.next.update(|next| next.max(Instant::now() + wait));
    }
}

pub struct Request<'a> {
    pub method: Method,
    /// The endpoint's own where there is none.
    pub url: Option<Url>,
    pub headers: HeaderMap,
    pub body: Option<&'a Value>,
}

/// One endpoint, for the length of its probe.
pub struct Site<'w> {
    web: &'w Web,
    url: Url,
    headers: HeaderMap,
    from_registry: bool,
    /// The longest `Retry-After` to wait for.
    patience: Duration,
    /// Where redirects last led, and so the one origin that may be sent its session.
    moved_to: RefCell<Url>,
    _alone: OwnedMutexGuard<()>,
}

impl Web {
    pub fn new(contact: Option<String>) -> Self {
        Self {
            contact,
            ..Self::default()
        }
    }

    /// Waits until no other probe is using the endpoint's host.
    pub async fn visit(
        &self,
        endpoint: &Endpoint,
        from_registry: bool,
        patience: Duration,
    ) -> Result<Site<'_>, Failure> {
        let url = address::parse(&endpoint.url)?;
        let mut headers = HeaderMap::new();
        for (name, value) in &endpoint.headers {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::from_bytes(value.trim().as_bytes()).ok());
            let invalid = || {
                Failure::new(
                    Status::NotTestable,
                    format!("header {:?} is not valid HTTP", shorten(name, 80)),
                )
            };
            let (name, value) = header.ok_or_else(invalid)?;
            headers.insert(name, value);
        }
        let _alone = self.pace(&url).probe.clone().lock_owned().await;
        Ok(Site {
            web: self,
            moved_to: url.clone().into(),
            url,
            headers,
            from_registry,
            patience,
            _alone,
        })
    }

    fn pace(&self, url: &Url) -> Rc<Pace> {
        // On the maintainer's own machines, each port is a service of its own.
        let port = url.port().filter(|_| address::is_plainly_private(url));
        let host = format!("{}:{port:?}", url.host_str().unwrap_or_default());
        let fresh = || Pace {
            probe: Arc::default(),
            requests: Semaphore::new(REQUESTS_PER_HOST),
            next: Instant::now().into(),
        };
        self.hosts
            .borrow_mut()
            .entry(host)
            .or_insert_with(|| Rc::new(fresh()))
            .clone()
    }

    fn client(&self, allows_private: bool) -> Result<&Client, Failure> {
        let builder = || client_builder(self.contact.as_deref());
        let built = match allows_private {
            true => self
                .any_address
                .get_or_init(|| builder().build().map_err(|error| cause(&error))),
            false => self.public_only.get_or_init(|| {
                builder()
                    .dns_resolver(address::PublicOnly)
                    .build()
                    .map_err(|e| cause(&e))
            }),
        };
        built
            .as_ref()
            .map_err(|why| Failure::new(Status::Unreachable, format!("no HTTP client: {why}")))
    }
}

impl Site<'_> {
    /// The maintainer may write a private URL. A registry may not, and a public host may not redirect to one.
    async fn allows_private(&self, url: &Url) -> bool {
        !self.from_registry
            && (url.origin() == self.url.origin() || address::is_private(&self.url).await)
    }

    pub(super) async fn send(
        &self,
        mut request: Request<'_>,
        meter: &Meter,
    ) -> Result<Response, Failure> {
        let is_endpoint = request.url.is_none();
        let mut url = request
            .url
            .take()
            .unwrap_or_else(|| self.moved_to.borrow().clone());
        let mut patience = self.patience;
        for _ in 0..MAX_HOPS {
            let response = self.hop(&request, &url, meter).await?;
            let status = response.status().as_u16();
            let location = response
                .headers()
                .get(LOCATION)
                .and_then(|to| url.join(to.to_str().ok()?).ok());
            match (status, location, retry_after(response.headers())) {
                (301..=303 | 307 | 308, Some(next), _)
                    if matches!(next.scheme(), "http" | "https") =>
                {
                    if next.origin() != url.origin() {
                        request.headers.remove("mcp-session-id");
                    }
                    url = next;
                }
                (429 | 503, _, Some(wait)) => {
                    let too_long =
                        || format!("HTTP {status}, with a Retry-After beyond the time limit");
                    patience = patience.checked_sub(wait).ok_or_else(|| {
                        Failure::new(Status::Unreachable, too_long()).with_http_status(status)
                    })?;
                    self.web.pace(&url).hold_off(wait);
                }
                (401 | 403, ..) => return Err(sign_in(&response)),
                _ => {
                    if is_endpoint && response.status().is_success() {
                        self.moved_to.replace(url);
                    }
                    return Ok(response);
                }
            }
        }
        Err(Failure::new(
            Status::Unreachable,
            format!("more than {MAX_HOPS} redirects or requests to wait"),
        ))
    }

    async fn hop(
        &self,
        request: &Request<'_>,
        url: &Url,
        meter: &Meter,
    ) -> Result<Response, Failure> {
        let allows_private = self.allows_private(url).await;
        if !allows_private && address::is_private(url).await {
            let how = if *url == self.url {
                "a registry gave"
            } else {
                "it redirects to"
            };
            return Err(Failure::new(
                Status::NotTestable,
                format!("{how} a private address, which is never connected to"),
            ));
        }
        let mut builder = self
            .web
            .client(allows_private)?
            .request(request.method.clone(), url.clone());
        if url.origin() == self.url.origin() {
            builder = builder.headers(self.headers.clone());
        }
        let mut headers = request.headers.clone();
        if let Some(body) = request.body {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            builder = builder.body(body.to_string());
        }
        let pace = self.web.pace(url);
        let _slot = meter
            .off_the_clock(async { (pace.requests.acquire().await, pace.take_turn().await) })
            .await;
        let response = builder.headers(headers).send().await;
        // Counted from the answer too, since connecting may have held this request back.
        pace.hold_off(SPACING);
        response.map_err(|error| match error.is_connect() {
            true => Failure::transient(
                Status::Unreachable,
                format!("cannot connect: {}", cause(&error.without_url())),
            ),
            false => Failure::transient(
                Status::ProtocolError,
                "it hung up, or its answer is not HTTP",
            ),
        })
    }
}

fn sign_in(response: &Response) -> Failure {
    let header = response
        .headers()
        .get(WWW_AUTHENTICATE)
        .and_then(|value| value.to_str().ok());
    let scheme = header
        .and_then(|value| value.split([' ', ',']).next())
        .map(|scheme| shorten(scheme, 40).into_owned());
    let asking = scheme
        .as_ref()
        .map(|scheme| format!(", asking for {scheme}"))
        .unwrap_or_default();
    let detail = format!("HTTP {}{asking}", response.status().as_u16());
    Failure {
        challenge: scheme,
        ..Failure::new(Status::NeedsCredentials, detail)
    }
}

/// The innermost reason: the outer ones only repeat the request.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_maintainer_can_lead_to_a_private_address() {
        let web = Web::default();
        let elsewhere = Url::parse("http://10.0.0.1/").unwrap();
        for (written, from_registry, own, redirected) in [
            ("http://127.0.0.1/", false, true, true),
            ("http://8.8.8.8/", false, true, false),
            ("http://127.0.0.1/", true, false, false),
        ] {
            let endpoint = Endpoint {
                transport: crate::watchlist::Transport::Http,
                url: written.into(),
                headers: [].into(),
            };
            let site = web
                .visit(&endpoint, from_registry, Duration::ZERO)
                .await
                .unwrap();
            assert_eq!(
                (
                    site.allows_private(&site.url).await,
                    site.allows_private(&elsewhere).await
                ),
                (own, redirected)
            );
        }
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let date = HeaderValue::from_static("Tue, 01 Jan 2030 00:00:00 GMT");
        for asked in ["7", "Tue, 01 Jan 2030 00:00:07 GMT"] {
            let headers = HeaderMap::from_iter([
                (RETRY_AFTER, HeaderValue::from_static(asked)),
                (DATE, date.clone()),
            ]);
            assert_eq!(retry_after(&headers), Some(Duration::from_secs(7)));
        }
    }
}
