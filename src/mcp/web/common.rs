//! HTTP helpers for hosted servers, package registries and MCP registries alike.

use std::error::Error;
use std::time::Duration;

use chrono::DateTime;
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, redirect};
use rustls::crypto::ring;

/// A client that names driftlog and its operator's contact, uses the user's proxy settings and
/// follows no redirect.
pub fn client_builder(contact: Option<&str>) -> ClientBuilder {
    // This fails only when a provider is already installed.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
    )]
    let _ = ring::default_provider().install_default();

    let version = env!("CARGO_PKG_VERSION");
    let user_agent = match contact {
        Some(contact) => format!("driftlog/{version} (+{contact})"),
        None => format!("driftlog/{version}"),
    };
    Client::builder()
        .user_agent(user_agent)
        .redirect(redirect::Policy::none())
}

/// How long a `Retry-After` header asks to wait. A date is compared with the response's `Date`
/// header, since the server's clock may differ from ours.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let retry_at = DateTime::parse_from_rfc2822(value).ok()?;
    let server_now = DateTime::parse_from_rfc2822(headers.get(DATE)?.to_str().ok()?).ok()?;
    Some((retry_at - server_now).to_std().unwrap_or_default())
}

/// The message of the innermost error. The outer ones only repeat the request.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    innermost.to_string()
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderValue;

    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        for value in ["7", "Tue, 01 Jan 2030 00:00:07 GMT"] {
            let mut headers = HeaderMap::new();
            headers.insert(RETRY_AFTER, HeaderValue::from_static(value));
            headers.insert(
                DATE,
                HeaderValue::from_static("Tue, 01 Jan 2030 00:00:00 GMT"),
            );
            assert_eq!(retry_after(&headers), Some(Duration::from_secs(7)));
        }
    }
}
