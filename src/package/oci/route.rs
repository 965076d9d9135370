//! Where a registry is, which addresses it may send driftlog to, and the HTTP client for each.

use std::cell::OnceCell;
use std::time::Duration;

use reqwest::Client;
use url::{Host, Url};

use super::error::ImageError;
use crate::mcp::web::address::{self, PublicOnlyResolver};
use crate::mcp::web::{client_builder, root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The longest silence within a reply.
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// How near to this machine an address is. A registry may not point to a nearer one than its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    Public,
    Private,
    Loopback,
}

impl Nearness {
    pub async fn of_registry(url: &Url) -> Self {
        if is_loopback(url) {
            Nearness::Loopback
        } else if address::is_private(url).await {
            Nearness::Private
        } else {
            Nearness::Public
        }
    }

    /// Whether a registry this near may name the URL, in a redirect or as its token service.
    fn allows(self, url: &Url) -> bool {
        if is_loopback(url) {
            return self == Nearness::Loopback && matches!(url.scheme(), "http" | "https");
        }
        let is_too_near = self == Nearness::Public && address::is_plainly_private(url);
        url.scheme() == "https" && !is_too_near
    }
}

/// Each client is built on first use.
#[derive(Default)]
pub struct RegistryClients {
    public: OnceCell<Client>,
    private: OnceCell<Client>,
    loopback: OnceCell<Client>,
}

impl RegistryClients {
    pub fn for_request(&self, registry: Nearness, url: &Url) -> Result<&Client, ImageError> {
        if !registry.allows(url) {
            return Err(ImageError::UnsafeAddress);
        }
        let mut builder = client_builder(None)
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT);
        let cell = if is_loopback(url) {
            builder = builder.no_proxy();
            &self.loopback
        } else if registry == Nearness::Public {
            builder = builder.dns_resolver(PublicOnlyResolver);
            &self.public
        } else {
            &self.private
        };
        if let Some(client) = cell.get() {
            return Ok(client);
        }
        let client = builder.build().map_err(unreachable)?;
        Ok(cell.get_or_init(|| client))
    }
}

/// The URL below which a repository's manifests, blobs and tags are. `name` is an image's full name.
pub fn repository_url(name: &str) -> Option<Url> {
    let (registry, repository) = name.split_once('/')?;
    let host = match registry {
        "docker.io" => "registry-1.docker.io",
        _ => registry,
    };
    let plain = Url::parse(&format!("http://{host}/v2/{repository}/")).ok()?;
    if is_loopback(&plain) {
        return Some(plain);
    }
    Url::parse(&format!("https://{host}/v2/{repository}/")).ok()
}

/// The URL is left out, because that of a blob is signed, and differs each time.
pub fn unreachable(error: reqwest::Error) -> ImageError {
    ImageError::Unreachable(root_cause(&error.without_url()))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registry_on_loopback_is_reached_over_plain_http() {
        let cases = [
            ("docker.io/a/b", "https://registry-1.docker.io/v2/a/b/"),
            ("a.test:80/b", "https://a.test:80/v2/b/"),
            ("localhost.a.test/b", "https://localhost.a.test/v2/b/"),
            ("localhost:5000/b", "http://localhost:5000/v2/b/"),
            ("127.0.0.1:5000/b", "http://127.0.0.1:5000/v2/b/"),
        ];
        for (name, url) in cases {
            assert_eq!(repository_url(name).unwrap().as_str(), url);
        }
    }

    #[test]
    fn a_registry_cannot_point_nearer_than_it_is() {
        // Each URL, with the farthest registry that may name it.
        let cases = [
            ("https://cdn.test/x", Some(Nearness::Public)),
            ("https://a.internal/x", Some(Nearness::Private)),
            ("https://localhost/x", Some(Nearness::Loopback)),
            ("http://127.0.0.1:5000/x", Some(Nearness::Loopback)),
            ("http://cdn.test/x", None),
            ("ftp://localhost/x", None),
        ];
        for (url, farthest) in cases {
            for registry in [Nearness::Public, Nearness::Private, Nearness::Loopback] {
                let expected = farthest.is_some_and(|farthest| registry >= farthest);
                assert_eq!(registry.allows(&url.parse().unwrap()), expected, "{url}");
            }
        }
    }
}
