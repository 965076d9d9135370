//! Makes the endpoint for a registry's hosted server: its address and its headers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use url::Url;

use super::rules::EntryRules;
use super::{NotTestableReason, settings, values};
use crate::registry::lenient::text;
use crate::text::pattern;
use crate::watchlist::{Endpoint, Target, Transport, credentials};

const MAX_URL_BYTES: usize = 2000;

static HEADER_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][A-Za-z0-9_-]{0,63}$"));
/// Headers that frame or route a request, or say who sends it.
static RESERVED_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)^(?:host|connection|upgrade|te|trailer|expect|keep-alive|transfer-encoding|forwarded|via|user-agent|last-event-id
        |accept.*|content-.*|proxy-.*|mcp-.*|x-forwarded-.*|x-http-method.*)$",
    )
});

/// Adds to `left_out` each header that the remote declares and the endpoint does not get.
pub(super) fn endpoint(
    remote: &Value,
    rules: EntryRules,
    left_out: &mut Vec<String>,
) -> Result<Endpoint, NotTestableReason> {
    let transport = if remote["type"] == "sse" {
        Transport::Sse
    } else {
        Transport::Http
    };
    let mut endpoint = Endpoint {
        transport,
        url: address(remote)?.into(),
        headers: BTreeMap::new(),
    };
    if !credentials::find(&Target::Endpoint(endpoint.clone())).is_empty() {
        return Err(NotTestableReason::CredentialInAddress);
    }
    endpoint.headers = settings::by_name(
        &remote["headers"],
        "header",
        is_allowed_header,
        rules,
        left_out,
    );
    Ok(endpoint)
}

fn address(remote: &Value) -> Result<Url, NotTestableReason> {
    // An address gets no placeholder. A made-up tenant would be answered with 404, and count as broken.
    let address = values::for_address(text(&remote["url"]), &remote["variables"])
        .ok_or(NotTestableReason::BlankInAddress)?;
    let url = Url::parse(&address).map_err(|_| NotTestableReason::InvalidAddress)?;
    let is_http = matches!(url.scheme(), "http" | "https");
    let has_login = !url.username().is_empty() || url.password().is_some();
    if !is_http || has_login || address.len() > MAX_URL_BYTES {
        return Err(NotTestableReason::InvalidAddress);
    }
    Ok(url)
}

fn is_allowed_header(name: &str) -> bool {
    HEADER_NAME.is_match(name) && !RESERVED_HEADER.is_match(name)
}
