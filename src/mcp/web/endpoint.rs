//! Sends one endpoint's requests: follows redirects, obeys `Retry-After`, and keeps the entry's
//! headers from other origins.

use std::cell::RefCell;
use std::time::Duration;

use reqwest::header::{
    ACCEPT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION, WWW_AUTHENTICATE,
};
use reqwest::{Method, Response};
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;
use url::Url;

use super::address;
use super::common::{retry_after, root_cause};
use super::pool::{ClientPool, REQUEST_SPACING};
use crate::capture::{Failure, Status};
use crate::mcp::budget::ConnectionBudget;
use crate::mcp::protocol::SESSION_HEADER;
use crate::text::shorten;
use crate::watchlist::Endpoint;

/// The most times that one request is sent, counting redirects and retries.
const MAX_ATTEMPTS: usize = 8;

/// Gives access to hosted endpoints. All the probes of a run share one.
pub struct HostedClient {
    pool: ClientPool,
}

impl HostedClient {
    pub fn new(contact: Option<String>) -> Self {
        Self {
            pool: ClientPool::new(contact),
        }
    }

    /// Returns a client for one endpoint, once no other probe is using its host.
    pub async fn connect_to(
        &self,
        endpoint: &Endpoint,
        from_registry: bool,
        max_retry_wait: Duration,
    ) -> Result<EndpointClient<'_>, Failure> {
        let url = address::parse(&endpoint.url)?;
        let headers = parse_headers(endpoint)?;
        let host_lock = self.pool.limiter(&url).lock_for_probe().await;
        Ok(EndpointClient {
            pool: &self.pool,
            current_url: RefCell::new(url.clone()),
            configured_url: url,
            configured_headers: headers,
            from_registry,
            max_retry_wait,
            _host_lock: host_lock,
        })
    }
}

fn parse_headers(endpoint: &Endpoint) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    for (name, value) in &endpoint.headers {
        if let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::from_bytes(value.trim().as_bytes())
        {
            headers.insert(name, value);
        } else {
            let detail = format!("header {:?} is not valid HTTP", shorten(name, 80));
            return Err(Failure::new(Status::NotTestable, detail));
        }
    }
    Ok(headers)
}

pub struct HttpRequest<'a> {
    pub method: Method,
    /// `None` means the endpoint's own URL.
    pub url: Option<Url>,
    pub headers: HeaderMap,
    pub body: Option<&'a Value>,
}

/// One endpoint, for the length of its probe.
pub struct EndpointClient<'p> {
    pool: &'p ClientPool,
    configured_url: Url,
    /// Sent only to the origin of `configured_url`.
    configured_headers: HeaderMap,
    /// Where redirects last led. Later requests start there, so only that origin gets the session id.
    current_url: RefCell<Url>,
    from_registry: bool,
    /// The most that one request may wait for `Retry-After`, in total.
    max_retry_wait: Duration,
    _host_lock: OwnedMutexGuard<()>,
}

impl EndpointClient<'_> {
    /// Returns the final response, whatever its status, unless it asks for credentials.
    pub(in crate::mcp) async fn send(
        &self,
        mut request: HttpRequest<'_>,
        budget: &ConnectionBudget,
    ) -> Result<Response, Failure> {
        // A GET may be redirected to a page for people, which must not draw the POSTs after it.
        let moves_endpoint = request.url.is_none() && request.method == Method::POST;
        let mut url = match request.url.take() {
            Some(url) => url,
            None => self.current_url.borrow().clone(),
        };
        let mut retry_wait_left = self.max_retry_wait;
        for _ in 0..MAX_ATTEMPTS {
            let response = self.send_once(&request, &url, budget).await?;
            let status = response.status().as_u16();
            if let Some(target) = redirect_target(&response, &url) {
                if target.origin() != url.origin() {
                    request.headers.remove(SESSION_HEADER);
                }
                url = target;
                continue;
            }
            if matches!(status, 429 | 503)
                && let Some(wait) = retry_after(response.headers())
            {
                if wait > retry_wait_left {
                    let detail = format!("HTTP {status}, with a Retry-After beyond the time limit");
                    return Err(Failure::new(Status::Unreachable, detail).with_http_status(status));
                }
                retry_wait_left -= wait;
                self.pool.limiter(&url).delay_next_request(wait);
                continue;
            }
            if matches!(status, 401 | 403) {
                return Err(credentials_failure(&response));
            }
            if moves_endpoint && response.status().is_success() {
                self.current_url.replace(url);
            }
            return Ok(response);
        }
        let detail = format!("more than {MAX_ATTEMPTS} redirects or requests to wait");
        Err(Failure::new(Status::Unreachable, detail))
    }

    async fn send_once(
        &self,
        request: &HttpRequest<'_>,
        url: &Url,
        budget: &ConnectionBudget,
    ) -> Result<Response, Failure> {
        let allows_private = self.allows_private(url).await;
        if !allows_private && address::is_private(url).await {
            return Err(self.private_address_failure(url));
        }

        let client = self.pool.client(allows_private)?;
        // Middleware that compresses a stream often holds its events back, so none is asked for.
        let mut builder = client
            .request(request.method.clone(), url.clone())
            .header(ACCEPT_ENCODING, "identity");
        if url.origin() == self.configured_url.origin() {
            builder = builder.headers(self.configured_headers.clone());
        }
        let mut headers = request.headers.clone();
        if let Some(body) = request.body {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            builder = builder.body(body.to_string());
        }
        builder = builder.headers(headers);

        let limiter = self.pool.limiter(url);
        let _permit = budget.with_clock_paused(limiter.wait_for_turn()).await;
        let response = builder.send().await;
        // Space from the response too: a slow connect may have delayed this request's arrival.
        limiter.delay_next_request(REQUEST_SPACING);
        response.map_err(network_failure)
    }

    /// Whether `url` may be a private address. The maintainer may configure one. A registry may not,
    /// and a public host may not redirect to one.
    async fn allows_private(&self, url: &Url) -> bool {
        if self.from_registry {
            return false;
        }
        let is_configured_origin = url.origin() == self.configured_url.origin();
        is_configured_origin || address::is_private(&self.configured_url).await
    }

    fn private_address_failure(&self, url: &Url) -> Failure {
        let source = if *url == self.configured_url {
            "a registry gave"
        } else {
            "it redirects to"
        };
        let detail = format!("{source} a private address, which is never connected to");
        Failure::new(Status::NotTestable, detail)
    }
}

/// Where a response redirects to, if that is an HTTP or HTTPS URL.
fn redirect_target(response: &Response, request_url: &Url) -> Option<Url> {
    if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let location = response.headers().get(LOCATION)?.to_str().ok()?;
    request_url.join(location).ok().filter(address::is_http)
}

fn network_failure(error: reqwest::Error) -> Failure {
    if error.is_connect() {
        let detail = format!("cannot connect: {}", root_cause(&error.without_url()));
        Failure::transient(Status::Unreachable, detail)
    } else {
        Failure::transient(
            Status::ProtocolError,
            "it hung up, or its answer is not HTTP",
        )
    }
}

fn credentials_failure(response: &Response) -> Failure {
    let status = response.status().as_u16();
    let scheme = authentication_scheme(response);
    let detail = match &scheme {
        Some(scheme) => format!("HTTP {status}, asking for {scheme}"),
        None => format!("HTTP {status}"),
    };
    let mut failure = Failure::new(Status::NeedsCredentials, detail);
    failure.challenge = scheme;
    failure
}

/// The first word of `WWW-Authenticate`, such as `Bearer`.
fn authentication_scheme(response: &Response) -> Option<String> {
    let challenge = response.headers().get(WWW_AUTHENTICATE)?.to_str().ok()?;
    let scheme = challenge.split([' ', ',']).next()?;
    Some(shorten(scheme, 40).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::watchlist::Transport;

    #[derive(Debug, PartialEq)]
    struct MayBePrivate {
        own_url: bool,
        redirect: bool,
    }

    /// Only asks the policy: no request is sent.
    async fn policy_for(url: &str, from_registry: bool) -> MayBePrivate {
        let endpoint = Endpoint {
            transport: Transport::Http,
            url: url.into(),
            headers: [].into(),
        };
        let hosted = HostedClient::new(None);
        let client = hosted
            .connect_to(&endpoint, from_registry, Duration::ZERO)
            .await
            .unwrap();
        let other_origin = Url::parse("http://10.0.0.1/").unwrap();
        MayBePrivate {
            own_url: client.allows_private(&client.configured_url).await,
            redirect: client.allows_private(&other_origin).await,
        }
    }

    #[tokio::test]
    async fn a_configured_private_host_may_redirect_to_another() {
        let expected = MayBePrivate {
            own_url: true,
            redirect: true,
        };
        assert_eq!(policy_for("http://127.0.0.1/", false).await, expected);
    }

    #[tokio::test]
    async fn a_public_host_may_not_redirect_to_a_private_one() {
        let expected = MayBePrivate {
            own_url: true,
            redirect: false,
        };
        assert_eq!(policy_for("http://8.8.8.8/", false).await, expected);
    }

    #[tokio::test]
    async fn a_registry_entry_may_never_lead_to_a_private_address() {
        let expected = MayBePrivate {
            own_url: false,
            redirect: false,
        };
        assert_eq!(policy_for("http://127.0.0.1/", true).await, expected);
    }
}
