//! Which addresses may be connected to.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::LazyLock;

use regex::Regex;
use reqwest::dns::{Name, Resolve, Resolving};
use url::{Host, Url};

use crate::capture::{Failure, Status};
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER;

static BLANK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\{[^{}]*\}|<[^<>]*>|\[[A-Za-z_ -]*[G-Zg-z_][A-Za-z_ -]*\]|YOUR[_-]|[/.=]your[_-]")
});

pub fn parse(text: &str) -> Result<Url, Failure> {
    let untestable = |detail: &str| Failure::new(Status::NotTestable, detail);
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let is_placeholder = url
        .as_ref()
        .map_or(text, |url| url.host_str().unwrap_or_default())
        .contains(PLACEHOLDER);
    if BLANK.is_match(text) || is_placeholder {
        return Err(untestable("its address has a blank to fill in"));
    }
    url.ok_or_else(|| untestable("its address is not an http or https URL"))
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => !matches!(
            v4.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
                | [168, 63, 129, 16]
        ),
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// Whether the host is private on its face, with no look-up.
pub fn is_plainly_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !is_public(address.into()),
        Some(Host::Ipv6(address)) => !is_public(address.into()),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.')
                .rsplit_once('.')
                .is_none_or(|(_, top)| {
                    [
                        "localhost",
                        "local",
                        "internal",
                        "lan",
                        "localdomain",
                        "arpa",
                    ]
                    .contains(&top)
                })
        }
        None => true,
    }
}

pub async fn is_private(url: &Url) -> bool {
    if is_plainly_private(url) {
        return true;
    }
    let Some(name) = url.domain() else {
        return false;
    };
    tokio::net::lookup_host((name, 0))
        .await
        .is_ok_and(|mut found| found.any(|one| !is_public(one.ip())))
}

/// Checks again as the connection is made, since a name can resolve differently the second time.
pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let allowed = |one: &SocketAddr| is_public(one.ip()) || is_proxy(name.as_str());
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0))
                .await?
                .filter(allowed)
                .collect();
            Ok(Box::new(found.into_iter()) as _)
        })
    }
}

/// The user's own proxy is often private.
fn is_proxy(name: &str) -> bool {
    let variables = [
        "http_proxy",
        "https_proxy",
        "all_proxy",
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "ALL_PROXY",
    ];
    variables
        .iter()
        .filter_map(|variable| std::env::var(variable).ok())
        .any(|proxy| {
            let proxy = if proxy.contains("://") {
                proxy
            } else {
                format!("http://{proxy}")
            };
            Url::parse(&proxy).is_ok_and(|proxy| proxy.host_str() == Some(name))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_hosts_are_known_in_every_spelling() {
        let private = "localhost a.localhost. db.internal intranet 127.1 0x7f000001 2130706433 0.0.0.0 10.1.2.3 \
            172.31.0.1 192.168.0.1 169.254.169.254 100.64.0.1 224.0.0.1 [::1] [::] [::ffff:10.0.0.1] [fd00::1] \
            [fe80::1] [64:ff9b::a00:1] [2002:7f00:1::]";
        let public =
            "mcp.example.com 8.8.8.8 172.32.0.1 100.128.0.1 [2606:4700::1] [64:ff9b::808:808]";
        for (hosts, expected) in [(private, true), (public, false)] {
            for host in hosts.split_whitespace() {
                assert_eq!(
                    is_plainly_private(&parse(&format!("http://{host}/")).unwrap()),
                    expected,
                    "{host}"
                );
            }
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
