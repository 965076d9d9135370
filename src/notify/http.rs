//! What the requests to GitHub and to a webhook share: their limits, their pace and their retries.

use std::cell::Cell;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Response};
use serde_json::Value;
use url::Url;

use super::error::{NotifyError, Result};
use crate::activity::Activity;
use crate::mcp::web::{address, client_builder, root_cause};
use crate::text::label;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// A page of 100 issues with the longest bodies fits.
const MAX_REPLY_BYTES: usize = 64 << 20;
/// Both GitHub and Slack ask for a second between writes, once there are many.
const POSTS_WITHOUT_PAUSE: usize = 10;
const PAUSE_BETWEEN_POSTS: Duration = Duration::from_secs(1);

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
/// A longer wait is left to the next run.
const MAX_WAIT: Duration = Duration::from_secs(180);

/// An address that may be sent a secret. The error names the variable, and never its value.
pub fn secure_url(variable: &str, text: &str) -> Result<Url> {
    let is_secure = |url: &Url| match url.scheme() {
        "https" => true,
        "http" => address::is_plainly_private(url),
        _ => false,
    };
    match Url::parse(text) {
        Ok(url) if is_secure(&url) => Ok(url),
        _ => Err(NotifyError::Setting(format!(
            "{variable} must be an https:// address, or an http:// one on the local network"
        ))),
    }
}

pub struct ServiceReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl ServiceReply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// Sends single requests to one service, and follows no redirect.
pub struct ServiceClient {
    service: &'static str,
    http: Client,
    /// Taken out of whatever is quoted in an error.
    secret: String,
    posts: Cell<usize>,
}

impl ServiceClient {
    pub fn new(service: &'static str, headers: HeaderMap, secret: &str) -> Result<Self> {
        let builder = client_builder(None).default_headers(headers);
        let http = builder.timeout(REQUEST_TIMEOUT).build().map_err(|error| {
            NotifyError::Setting(format!("cannot make requests: {}", root_cause(&error)))
        })?;
        Ok(Self {
            service,
            http,
            secret: secret.to_owned(),
            posts: Cell::new(0),
        })
    }

    /// A POST where there is a body, and otherwise a GET.
    pub async fn send(&self, url: &Url, body: Option<&Value>) -> Result<ServiceReply> {
        let _activity = Activity::begin(format!("{} to answer", self.service));
        let request = match body {
            Some(body) => {
                self.keep_pace().await;
                let request = self.http.post(url.clone()).body(body.to_string());
                request.header(CONTENT_TYPE, "application/json")
            }
            None => self.http.get(url.clone()),
        };
        let response = request.send().await;
        self.read(response.map_err(|error| self.unanswered(error))?)
            .await
    }

    /// Makes a service's words fit for an error.
    pub fn quote(&self, text: &str) -> String {
        label(&text.replace(&self.secret, "***"))
    }

    async fn keep_pace(&self) {
        self.posts.set(self.posts.get() + 1);
        if self.posts.get() > POSTS_WITHOUT_PAUSE {
            tokio::time::sleep(PAUSE_BETWEEN_POSTS).await;
        }
    }

    async fn read(&self, mut response: Response) -> Result<ServiceReply> {
        let mut body = Vec::new();
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.unanswered(error))?
        {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(NotifyError::Unanswered {
                    service: self.service,
                    why: "its reply has no end".to_owned(),
                });
            }
        }
        Ok(ServiceReply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body,
        })
    }

    fn unanswered(&self, error: reqwest::Error) -> NotifyError {
        NotifyError::Unanswered {
            service: self.service,
            why: self.quote(&root_cause(&error.without_url())),
        }
    }
}

/// The further tries that one request has left.
#[derive(Default)]
pub struct Retries {
    used: u32,
}

impl Retries {
    /// Waits before another try, or gives the error back if there is to be none.
    pub async fn after(&mut self, error: NotifyError) -> Result<()> {
        if self.used == RETRIES || !error.is_temporary() {
            return Err(error);
        }
        tokio::time::sleep(self.doubled(FIRST_BACKOFF)).await;
        self.used += 1;
        Ok(())
    }

    /// Waits out a rate limit. The request had no effect, so any request may be tried again.
    pub async fn after_limit(&mut self, service: &'static str, wait: Duration) -> Result<()> {
        let seconds = wait.as_secs();
        if self.used == RETRIES || wait > MAX_WAIT {
            return Err(NotifyError::RateLimited { service, seconds });
        }
        let _activity = Activity::begin(format!("the rate limit of {service} ({seconds} s)"));
        tokio::time::sleep(wait).await;
        self.used += 1;
        Ok(())
    }

    /// A first wait, doubled for each retry so far.
    pub fn doubled(&self, first: Duration) -> Duration {
        first * 2_u32.pow(self.used)
    }
}
