//! Which addresses may be connected to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;

use regex::Regex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::net::lookup_host;
use url::{Host, Url};

use crate::capture::{Failure, Status};
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER;

/// A part left for the reader of a README to fill in: `{tenant}`, `<id>`, `[your key]` or `YOUR_ID`.
/// Square brackets must hold a character that is not a hex digit, unlike an IPv6 address.
static BLANK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\{[^{}]*\}|<[^<>]*>|\[[A-Za-z_ -]*[G-Zg-z_][A-Za-z_ -]*\]|YOUR[_-]|[/.=]your[_-]")
});

const PRIVATE_TOP_LEVEL_DOMAINS: [&str; 6] = [
    "localhost",
    "local",
    "internal",
    "lan",
    "localdomain",
    "arpa",
];
const PROXY_VARIABLES: [&str; 6] = [
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
];

/// Parses an endpoint's URL, and refuses one that cannot be tested as it stands.
pub fn parse(text: &str) -> Result<Url, Failure> {
    let url = Url::parse(text).ok().filter(is_http);
    // A placeholder key in the path or query can still be tried. One in the host cannot.
    let host = match &url {
        Some(url) => url.host_str().unwrap_or_default(),
        None => text,
    };
    if BLANK.is_match(text) || host.contains(PLACEHOLDER) {
        return Err(Failure::new(
            Status::NotTestable,
            "its address has a blank to fill in",
        ));
    }
    url.ok_or_else(|| {
        Failure::new(
            Status::NotTestable,
            "its address is not an http or https URL",
        )
    })
}

pub(super) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Whether the URL alone shows that its host is private, with no DNS look-up.
pub fn is_plainly_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !is_public(address.into()),
        Some(Host::Ipv6(address)) => !is_public(address.into()),
        Some(Host::Domain(name)) => is_private_name(name),
        None => true,
    }
}

/// Whether the host is private, or its name resolves to any private address.
pub async fn is_private(url: &Url) -> bool {
    if is_plainly_private(url) {
        return true;
    }
    let Some(name) = url.domain() else {
        return false;
    };
    let Ok(mut addresses) = lookup_host((name, 0)).await else {
        return false;
    };
    addresses.any(|address| !is_public(address.ip()))
}

fn is_private_name(name: &str) -> bool {
    match name.trim_end_matches('.').rsplit_once('.') {
        Some((_, top_level)) => PRIVATE_TOP_LEVEL_DOMAINS.contains(&top_level),
        // A name with no dot resolves only on a local network.
        None => true,
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = match address.octets() {
        // "This network", and multicast or reserved.
        [0 | 224.., ..] => true,
        // Carrier-grade NAT.
        [100, 64..=127, ..] => true,
        // IETF protocol assignments, and benchmarking.
        [192, 0, 0, _] | [198, 18 | 19, ..] => true,
        // Azure's platform services, which only its virtual machines can reach.
        [168, 63, 129, 16] => true,
        _ => false,
    };
    let is_local = address.is_private() || address.is_loopback() || address.is_link_local();
    !is_special && !is_local && !address.is_documentation()
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 addresses contain an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from((u32::from(high) << 16) | u32::from(low)))
        }
        // Teredo, and documentation.
        [0x2001, 0 | 0xdb8, ..] => false,
        // Global unicast is 2000::/3.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Drops private addresses as the connection is made, since a name that was checked before can
/// resolve differently the second time.
pub struct PublicOnlyResolver;

impl Resolve for PublicOnlyResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let name = name.as_str();
            let mut addresses: Vec<SocketAddr> = lookup_host((name, 0)).await?.collect();
            // The user's own proxy often has a private address.
            if !is_proxy_host(name) {
                addresses.retain(|address| is_public(address.ip()));
            }
            let addresses: Addrs = Box::new(addresses.into_iter());
            Ok(addresses)
        })
    }
}

fn is_proxy_host(name: &str) -> bool {
    PROXY_VARIABLES
        .into_iter()
        .filter_map(proxy_url)
        .any(|proxy| proxy.host_str() == Some(name))
}

fn proxy_url(variable: &str) -> Option<Url> {
    let value = std::env::var(variable).ok()?;
    if value.contains("://") {
        Url::parse(&value).ok()
    } else {
        Url::parse(&format!("http://{value}")).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_of(host: &str) -> Url {
        parse(&format!("http://{host}/")).unwrap()
    }

    #[test]
    fn private_hosts_are_known_in_every_spelling() {
        let hosts = [
            "localhost",
            "a.localhost.",
            "db.internal",
            "intranet",
            "127.1",
            "0x7f000001",
            "2130706433",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.0.1",
            "169.254.169.254",
            "100.64.0.1",
            "224.0.0.1",
            "192.0.0.1",
            "192.0.2.1",
            "198.51.100.1",
            "203.0.113.1",
            "[::1]",
            "[::]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "[fe80::1]",
            "[64:ff9b::a00:1]",
            "[2002:7f00:1::]",
        ];
        for host in hosts {
            assert!(is_plainly_private(&url_of(host)), "{host}");
        }
    }

    #[test]
    fn public_hosts_are_not_taken_for_private() {
        let hosts = [
            "mcp.example.com",
            "8.8.8.8",
            "172.32.0.1",
            "100.128.0.1",
            "[2606:4700::1]",
            "[64:ff9b::808:808]",
        ];
        for host in hosts {
            assert!(!is_plainly_private(&url_of(host)), "{host}");
        }
    }

    #[test]
    fn blanks_make_an_address_untestable() {
        let placeholder_host = format!("https://{PLACEHOLDER}.example.com");
        for text in [
            "https://{tenant}.h.com/m",
            "https://h.com/<id>",
            "https://h.com/YOUR_ID",
            "file:///m",
            PLACEHOLDER,
            &placeholder_host,
        ] {
            assert_eq!(
                parse(text).unwrap_err().status,
                Status::NotTestable,
                "{text}"
            );
        }
        assert!(parse(&format!("https://h.com/m?key={PLACEHOLDER}")).is_ok());
    }
}
