//! Reads one repository of an OCI registry, anonymously. Every reply has a size limit.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use oci_spec::image::MediaType;
use regex::Regex;
use reqwest::header::{ACCEPT, HeaderMap, LINK, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use tokio::time::timeout;
use url::Url;

use super::error::ImageError;
use super::route::{Nearness, RegistryClients, repository_url, unreachable};
use crate::surface::Digest;
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER;
use crate::watchlist::launcher::{PUBLIC_REGISTRY_ONLY, PackageSpec};

const DOCKER_MANIFEST_TYPES: &str = "application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const MAX_DOCUMENT_BYTES: usize = 8 << 20;
const DOCUMENT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 5;
const MAX_TAG_PAGES: u64 = 200;
const MAX_VERSION_TAGS: u64 = 5000;

/// `name="value"` or `name=value`, in a `WWW-Authenticate` header.
static CHALLENGE_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<name>[A-Za-z_]+) *= *(?<value>"[^"]*"|[^, ]*)"#));
static NEXT_PAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<(?<url>[^>]*)> *; *rel="?next"#));

pub struct RepositoryClient<'a> {
    clients: &'a RegistryClients,
    nearness: Nearness,
    /// The image's name without its registry.
    repository: String,
    base: RefCell<Url>,
    token: RefCell<Option<String>>,
}

impl<'a> RepositoryClient<'a> {
    pub async fn new(clients: &'a RegistryClients, spec: &PackageSpec) -> Result<Self, ImageError> {
        // The placeholder is a valid name, which anyone could publish an image under.
        if spec.main_requirement().contains(PLACEHOLDER) {
            return Err(ImageError::UnfilledName);
        }
        let name = &spec.main.name;
        let (_, repository) = name.split_once('/').ok_or(ImageError::NotFound)?;
        let base = repository_url(name).ok_or(ImageError::NotFound)?;
        let nearness = Nearness::of_registry(&base).await;
        let must_be_public = spec.options.contains(&PUBLIC_REGISTRY_ONLY.to_owned());
        if must_be_public && nearness != Nearness::Public {
            return Err(ImageError::PrivateRegistry);
        }
        Ok(Self {
            clients,
            nearness,
            repository: repository.to_owned(),
            base: RefCell::new(base),
            token: RefCell::default(),
        })
    }

    /// A manifest or an index. It must match the digest asked for or, for a tag, the one that the
    /// registry states.
    pub async fn manifest(&self, tag_or_digest: &str) -> Result<Vec<u8>, ImageError> {
        let response = self.get(&format!("manifests/{tag_or_digest}")).await?;
        let expected = if tag_or_digest.contains(':') {
            Some(parse_digest(tag_or_digest)?)
        } else {
            let stated = header(response.headers(), "docker-content-digest");
            stated.and_then(|digest| digest.parse().ok())
        };
        let bytes = read_document(response).await?;
        if expected.is_some_and(|expected| expected != Digest::of_bytes(&bytes)) {
            return Err(ImageError::WrongDigest("a manifest"));
        }
        Ok(bytes)
    }

    pub async fn config(&self, digest: Digest) -> Result<Vec<u8>, ImageError> {
        let bytes = read_document(self.get_blob(digest).await?).await?;
        if Digest::of_bytes(&bytes) != digest {
            return Err(ImageError::WrongDigest("a config"));
        }
        Ok(bytes)
    }

    pub async fn download_blob(
        &self,
        digest: Digest,
        size: u64,
        file: &mut File,
    ) -> Result<(), ImageError> {
        let mut response = self.get_blob(digest).await?;
        let mut hasher = Sha256::new();
        let mut received = 0;
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            received += chunk.len() as u64;
            if received > size {
                break;
            }
            hasher.update(&chunk);
            file.write_all(&chunk)?;
        }
        if received != size || hasher.finalize()[..] != digest.bytes()[..] {
            return Err(ImageError::WrongDigest("a layer"));
        }
        Ok(())
    }

    /// The tags that `is_wanted` accepts, from every page.
    pub async fn tags(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, ImageError> {
        let mut tags = Vec::new();
        let mut location = "tags/list?n=1000".to_owned();
        for _ in 0..MAX_TAG_PAGES {
            let response = self.get(&location).await?;
            let next_page = next_page(&response);
            let page: Value = serde_json::from_slice(&read_document(response).await?)
                .map_err(|_| ImageError::BadReply("a list of tags that is not JSON"))?;
            let listed = page["tags"].as_array().into_iter().flatten();
            let wanted = listed
                .filter_map(Value::as_str)
                .filter(|tag| is_wanted(tag));
            tags.extend(wanted.map(str::to_owned));
            if tags.len() as u64 > MAX_VERSION_TAGS {
                return Err(ImageError::TooMany(MAX_VERSION_TAGS, "version tags"));
            }
            match next_page {
                Some(url) => location = url.into(),
                None => return Ok(tags),
            }
        }
        Err(ImageError::TooMany(MAX_TAG_PAGES, "pages of tags"))
    }

    async fn get_blob(&self, digest: Digest) -> Result<Response, ImageError> {
        match self.get(&format!("blobs/{digest}")).await {
            Err(ImageError::NotFound) => Err(ImageError::BadReply(
                "a manifest with a layer or a config that it does not have",
            )),
            result => result,
        }
    }

    /// `location` is a URL, or a path from the repository's.
    async fn get(&self, location: &str) -> Result<Response, ImageError> {
        let mut response = self.send(self.url_of(location)?).await?;
        // This is how a server that speaks TLS answers plain HTTP.
        if response.status() == StatusCode::BAD_REQUEST && self.switch_to_https() {
            response = self.send(self.url_of(location)?).await?;
        }
        // A token lasts minutes, so one may be needed again in the middle of a pull.
        if response.status() == StatusCode::UNAUTHORIZED && self.is_registry(response.url()) {
            let token = self.fetch_token(response.headers()).await?;
            self.token.replace(Some(token));
            response = self.send(self.url_of(location)?).await?;
        }
        require_success(response)
    }

    /// Follows redirects. Only the registry itself is given the token.
    async fn send(&self, mut url: Url) -> Result<Response, ImageError> {
        let accepted = format!(
            "{}, {}, {DOCKER_MANIFEST_TYPES}, */*",
            MediaType::ImageIndex,
            MediaType::ImageManifest
        );
        for _ in 0..=MAX_REDIRECTS {
            let client = self.clients.for_request(self.nearness, &url)?;
            let mut request = client.get(url.clone()).header(ACCEPT, &accepted);
            if self.is_registry(&url)
                && let Some(token) = self.token.borrow().as_ref()
            {
                request = request.bearer_auth(token);
            }
            let response = request.send().await.map_err(unreachable)?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let location = header(response.headers(), LOCATION.as_str());
            url = location
                .and_then(|location| url.join(location).ok())
                .ok_or(ImageError::BadReply("a redirect without an address"))?;
        }
        Err(ImageError::BadReply("too many redirects"))
    }

    async fn fetch_token(&self, headers: &HeaderMap) -> Result<String, ImageError> {
        let url = token_url(headers, &self.repository).ok_or(ImageError::Denied)?;
        let response = require_success(self.send(url).await?)?;
        let reply: Value =
            serde_json::from_slice(&read_document(response).await?).unwrap_or_default();
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        let token = token.ok_or(ImageError::BadReply("no token from its token service"))?;
        Ok(token.to_owned())
    }

    fn url_of(&self, location: &str) -> Result<Url, ImageError> {
        let url = self.base.borrow().join(location);
        url.map_err(|_| ImageError::NotFound)
    }

    fn is_registry(&self, url: &Url) -> bool {
        url.origin() == self.base.borrow().origin()
    }

    /// Returns whether the registry was being asked over plain HTTP.
    fn switch_to_https(&self) -> bool {
        let mut base = self.base.borrow_mut();
        base.scheme() == "http" && base.set_scheme("https").is_ok()
    }
}

pub fn parse_digest(text: &str) -> Result<Digest, ImageError> {
    text.parse().map_err(|_| ImageError::UnknownDigest)
}

/// Where a `Bearer` challenge says to ask for a token to pull this repository.
fn token_url(headers: &HeaderMap, repository: &str) -> Option<Url> {
    let challenges = headers.get_all(WWW_AUTHENTICATE);
    let challenge = challenges
        .iter()
        .filter_map(|value| value.to_str().ok())
        .find(|text| text.to_lowercase().starts_with("bearer "))?;

    let mut url = Url::parse(challenge_parameter(challenge, "realm")?).ok()?;
    if let Some(service) = challenge_parameter(challenge, "service") {
        url.query_pairs_mut().append_pair("service", service);
    }
    let usual_scope = format!("repository:{repository}:pull");
    let scope = challenge_parameter(challenge, "scope").unwrap_or(&usual_scope);
    url.query_pairs_mut().append_pair("scope", scope);
    Some(url)
}

fn challenge_parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    let parameter = CHALLENGE_PARAMETER
        .captures_iter(challenge)
        .find(|parameter| parameter["name"].eq_ignore_ascii_case(name))?;
    Some(parameter.name("value")?.as_str().trim_matches('"'))
}

fn next_page(response: &Response) -> Option<Url> {
    let link = NEXT_PAGE.captures(header(response.headers(), LINK.as_str())?)?;
    response.url().join(&link["url"]).ok()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn require_success(response: Response) -> Result<Response, ImageError> {
    match response.status().as_u16() {
        200 => Ok(response),
        // Docker Hub and others answer so for an image that does not exist, too.
        401 | 403 => Err(ImageError::Denied),
        404 => Err(ImageError::NotFound),
        status @ (408 | 429 | 500..) => Err(ImageError::Busy(status)),
        status => Err(ImageError::Unexpected(status)),
    }
}

async fn read_document(mut response: Response) -> Result<Vec<u8>, ImageError> {
    let reading = async {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > MAX_DOCUMENT_BYTES {
                return Err(ImageError::DocumentTooLarge(MAX_DOCUMENT_BYTES));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    let result = timeout(DOCUMENT_TIMEOUT, reading).await;
    result.map_err(|_| ImageError::TooSlow)?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_for(challenge: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(WWW_AUTHENTICATE, challenge.parse().unwrap())]);
        token_url(&headers, "a/b").map(String::from)
    }

    #[test]
    fn a_challenge_gives_the_address_of_a_token() {
        let expected = "https://t.test/token?x=1&service=s&scope=repository%3Aa%2Fb%3Apull";
        for challenge in [
            r#"Bearer realm="https://t.test/token?x=1",service="s",scope="repository:a/b:pull""#,
            r#"bearer Service=s, error="realm=x, y", Realm="https://t.test/token?x=1""#,
        ] {
            assert_eq!(url_for(challenge).as_deref(), Some(expected));
        }
        assert_eq!(url_for(r#"Basic realm="https://t.test/""#), None);
    }
}
