//! Requests pages from a registry, with a pause between them, and retries after a temporary failure.

use std::time::Duration;

use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Response};
use url::Url;

use super::page::RegistryPage;
use crate::mcp::web::{client_builder, retry_after, root_cause};
use crate::registry::error::RegistryError;
use crate::text::{label, shorten};

const PAGE_SIZE: &str = "100";
const MAX_PAGE_BYTES: usize = 32 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);

/// A registry's address. It is written into the snapshot, so it has no part that could hold a secret.
#[derive(Clone)]
pub struct RegistryUrl(Url);

impl RegistryUrl {
    pub fn parse(text: &str) -> Result<Self, RegistryError> {
        let url = Url::parse(text).map_err(|_| RegistryError::InvalidUrl)?;
        let is_http = matches!(url.scheme(), "http" | "https");
        let has_login = !url.username().is_empty() || url.password().is_some();
        if !is_http || has_login || url.query().is_some() {
            return Err(RegistryError::InvalidUrl);
        }
        Ok(Self(url))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The address may be given with or without the API's own path.
    fn page_url(&self, cursor: Option<&str>, include_deleted: bool) -> Url {
        let base = self
            .0
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/v0.1/servers")
            .trim_end_matches("/v0.1");
        let mut url = self.0.clone();
        url.set_path(&format!("{base}/v0.1/servers"));
        url.query_pairs_mut()
            .append_pair("limit", PAGE_SIZE)
            .append_pair("version", "latest");
        if include_deleted {
            url.query_pairs_mut().append_pair("include_deleted", "true");
        }
        if let Some(cursor) = cursor {
            url.query_pairs_mut().append_pair("cursor", cursor);
        }
        url
    }
}

/// Why one request gave no page.
enum PageFailure {
    /// A retry may succeed.
    Temporary {
        why: String,
        /// The wait that the registry asked for.
        retry_after: Option<Duration>,
    },
    Permanent(String),
}

pub struct RegistryClient {
    http: Client,
    registry: RegistryUrl,
    pause: Duration,
    retries: u32,
}

impl RegistryClient {
    pub fn new(
        registry: &RegistryUrl,
        contact: Option<&str>,
        pause: Duration,
        retries: u32,
    ) -> Result<Self, String> {
        let http = client_builder(contact)
            .timeout(REQUEST_TIMEOUT)
            .build()
            .map_err(|error| root_cause(&error))?;
        Ok(Self {
            http,
            registry: registry.clone(),
            pause,
            retries,
        })
    }

    /// The page at this cursor, or the first page without one. The error says why there is none.
    pub async fn page(
        &self,
        cursor: Option<&str>,
        include_deleted: bool,
        note: &impl Fn(String),
    ) -> Result<RegistryPage, String> {
        let url = self.registry.page_url(cursor, include_deleted);
        if cursor.is_some() {
            tokio::time::sleep(self.pause).await;
        }
        let mut backoff = FIRST_BACKOFF;
        let mut retries_left = self.retries;
        loop {
            let (why, retry_after) = match self.request(url.clone()).await {
                Ok(page) => return Ok(page),
                Err(PageFailure::Permanent(why)) => return Err(why),
                Err(PageFailure::Temporary { why, retry_after }) => (why, retry_after),
            };
            if let Some(asked) = retry_after
                && asked > MAX_RETRY_AFTER
            {
                return Err(format!(
                    "{why}, and it asks for a wait of {} s",
                    asked.as_secs()
                ));
            }
            if retries_left == 0 {
                return Err(why);
            }
            retries_left -= 1;

            let wait = retry_after.unwrap_or(backoff).max(self.pause);
            note(format!("{why}; retrying in {} s", wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            backoff = (backoff * 2).min(MAX_BACKOFF);
        }
    }

    async fn request(&self, url: Url) -> Result<RegistryPage, PageFailure> {
        let request = self.http.get(url).header(ACCEPT, "application/json");
        let response = request.send().await.map_err(connection_failure)?;
        if response.status() != 200 {
            return Err(status_failure(&response));
        }
        let body = read_body(response).await?;
        RegistryPage::parse(&body)
            .map_err(|why| PageFailure::Permanent(format!("it is not a list of servers: {why}")))
    }
}

fn status_failure(response: &Response) -> PageFailure {
    let status = response.status().as_u16();
    match status {
        408 | 429 | 500.. => PageFailure::Temporary {
            why: format!("HTTP {status}"),
            retry_after: retry_after(response.headers()),
        },
        300..400 => {
            let location = response.headers().get(LOCATION);
            let location = location.and_then(|value| value.to_str().ok());
            PageFailure::Permanent(format!(
                "it redirects to {}; give that registry's own address",
                label(location.unwrap_or_default())
            ))
        }
        _ => PageFailure::Permanent(format!(
            "HTTP {status}; check --registry, or use --restart if the cursor has expired"
        )),
    }
}

fn connection_failure(error: reqwest::Error) -> PageFailure {
    let why = root_cause(&error.without_url());
    PageFailure::Temporary {
        why: shorten(&why, 200).into_owned(),
        retry_after: None,
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, PageFailure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(connection_failure)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_PAGE_BYTES {
            let why = format!("it is larger than {} MB", MAX_PAGE_BYTES >> 20);
            return Err(PageFailure::Permanent(why));
        }
    }
    Ok(body)
}
