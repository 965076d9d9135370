//! Requests to GitHub's REST API. The token goes to the API's own origin and to no other.

use std::time::Duration;

use chrono::DateTime;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::error::{NotifyError, Result};
use super::http::{Retries, ServiceClient, ServiceReply, secure_url};
use crate::mcp::web::retry_after;

const SERVICE: &str = "GitHub";
const USUAL_API: &str = "https://api.github.com";
const API_VERSION: &str = "2022-11-28";
const MAX_REDIRECTS: usize = 3;
/// Lists come newest first, and only the last few days matter.
const MAX_PAGES: usize = 50;
/// GitHub asks for this wait after a rate limit that names none.
const UNNAMED_WAIT: Duration = Duration::from_secs(60);

/// One repository on GitHub.
pub struct GitHub {
    client: ServiceClient,
    api: Url,
    /// `OWNER/NAME`.
    repository: String,
}

/// The pages of a list that are still to be read.
pub struct ListPages {
    next: Option<Url>,
    read: usize,
}

impl ListPages {
    pub fn starting_at(mut url: Url) -> Self {
        url.query_pairs_mut().append_pair("per_page", "100");
        Self {
            next: Some(url),
            read: 0,
        }
    }
}

impl GitHub {
    pub fn new(api: Option<&str>, repository: &str, token: &str) -> Result<Self> {
        if !is_repository_name(repository) {
            let problem = "write the repository as OWNER/NAME, in --repo or GITHUB_REPOSITORY";
            return Err(NotifyError::Setting(problem.to_owned()));
        }
        let Ok(mut authorization) = HeaderValue::from_str(&format!("Bearer {token}")) else {
            let problem = "GITHUB_TOKEN holds a character that no token has";
            return Err(NotifyError::Setting(problem.to_owned()));
        };
        authorization.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert(AUTHORIZATION, authorization);
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/vnd.github+json"),
        );
        headers.insert(
            "x-github-api-version",
            HeaderValue::from_static(API_VERSION),
        );
        Ok(Self {
            api: secure_url("GITHUB_API_URL", api.unwrap_or(USUAL_API))?,
            client: ServiceClient::new(SERVICE, headers, token)?,
            repository: repository.to_owned(),
        })
    }

    /// GitHub Enterprise Server has its API under a path, which stays.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}/{path}", self.api.path().trim_end_matches('/')));
        url
    }

    pub fn repository_url(&self, path: &str) -> Url {
        self.url(&format!("repos/{}/{path}", self.repository))
    }

    /// For a request that does no harm if it arrives twice.
    pub async fn request(&self, url: &Url, body: Option<&Value>) -> Result<ServiceReply> {
        let mut retries = Retries::default();
        loop {
            match self.request_once(url, body).await {
                Ok(reply) => return Ok(reply),
                Err(error) => retries.after(error).await?,
            }
        }
    }

    /// Tries again only where it is certain that the request had no effect.
    pub async fn request_once(&self, url: &Url, body: Option<&Value>) -> Result<ServiceReply> {
        let mut retries = Retries::default();
        loop {
            let reply = self.follow_redirects(url, body).await?;
            if reply.is_success() {
                return Ok(reply);
            }
            match rate_limit_wait(&reply, &retries) {
                Some(wait) => retries.after_limit(SERVICE, wait).await?,
                None => return Err(self.refusal(&reply)),
            }
        }
    }

    /// `None` after the last page.
    pub async fn next_page<T: DeserializeOwned>(
        &self,
        pages: &mut ListPages,
    ) -> Result<Option<Vec<T>>> {
        let Some(url) = pages.next.take() else {
            return Ok(None);
        };
        let reply = self.request(&url, None).await?;
        pages.read += 1;
        if let Some(next) = reply.header("link").and_then(next_link)
            && pages.read < MAX_PAGES
        {
            pages.next = Some(self.within_api(&url, next)?);
        }
        parse(&reply).map(Some)
    }

    /// A renamed repository is redirected.
    async fn follow_redirects(&self, url: &Url, body: Option<&Value>) -> Result<ServiceReply> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.client.send(&url, body).await?;
            match (reply.status, reply.header("location")) {
                (301 | 302 | 307 | 308, Some(location)) => url = self.within_api(&url, location)?,
                _ => return Ok(reply),
            }
        }
        Err(NotifyError::Unexpected("redirects without end"))
    }

    fn within_api(&self, from: &Url, reference: &str) -> Result<Url> {
        match from.join(reference) {
            Ok(url) if url.origin() == self.api.origin() => Ok(url),
            _ => Err(NotifyError::Unexpected(
                "points to another host, which is not sent the token",
            )),
        }
    }

    fn refusal(&self, reply: &ServiceReply) -> NotifyError {
        let advice = match reply.status {
            401 => "Check GITHUB_TOKEN, which may have expired",
            403 => {
                "The token needs `issues: write` for issues, and `statuses: write` for a webhook's receipts"
            }
            404 => "Check the repository's name, and that the token may see it",
            410 => "Turn on the repository's issues, or set DRIFTLOG_ISSUES to off",
            _ => "",
        };
        NotifyError::Refused {
            service: SERVICE,
            status: reply.status,
            said: self.client.quote(&error_message(reply)),
            advice,
        }
    }
}

pub fn parse<T: DeserializeOwned>(reply: &ServiceReply) -> Result<T> {
    serde_json::from_slice(&reply.body)
        .map_err(|_| NotifyError::Unexpected("gave an answer that is not the one documented"))
}

fn is_repository_name(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        !matches!(part, "" | "." | "..") && part.chars().all(is_allowed)
    };
    text.split_once('/')
        .is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

/// The reply's `message`, and that of its first detail.
fn error_message(reply: &ServiceReply) -> String {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let messages = [&body["message"], &body["errors"][0]["message"]];
    let messages: Vec<&str> = messages.into_iter().filter_map(Value::as_str).collect();
    messages.join(": ")
}

/// `None` unless the reply is a rate limit. GitHub gives those the status 403 or 429.
fn rate_limit_wait(reply: &ServiceReply, retries: &Retries) -> Option<Duration> {
    if !matches!(reply.status, 403 | 429) {
        return None;
    }
    if let Some(wait) = retry_after(&reply.headers) {
        return Some(wait);
    }
    if reply.header("x-ratelimit-remaining") == Some("0") {
        return Some(time_to_reset(reply).unwrap_or(UNNAMED_WAIT));
    }
    let names_a_limit = error_message(reply).to_lowercase().contains("rate limit");
    (reply.status == 429 || names_a_limit).then(|| retries.doubled(UNNAMED_WAIT))
}

/// By GitHub's own clock, and one second more, since both times are rounded.
fn time_to_reset(reply: &ServiceReply) -> Option<Duration> {
    let reset: u64 = reply.header("x-ratelimit-reset")?.parse().ok()?;
    let now = DateTime::parse_from_rfc2822(reply.header("date")?).ok()?;
    let seconds = reset.saturating_sub(u64::try_from(now.timestamp()).ok()?);
    Some(Duration::from_secs(seconds.saturating_add(1)))
}

/// The address in `<ADDRESS>; rel="next"`, among a `Link` header's others.
fn next_link(header: &str) -> Option<&str> {
    let links = header.split('<').filter_map(|link| link.split_once('>'));
    for (address, parameters) in links {
        if parameters.contains(r#"rel="next""#) {
            return Some(address);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_after(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<u64> {
        let mut reply = ServiceReply {
            status,
            headers: HeaderMap::new(),
            body: serde_json::json!({"message": message}).to_string().into(),
        };
        for (name, value) in headers {
            reply.headers.insert(*name, value.parse().unwrap());
        }
        rate_limit_wait(&reply, &Retries::default()).map(|wait| wait.as_secs())
    }

    #[test]
    fn each_kind_of_rate_limit_gets_the_wait_that_github_documents() {
        let used_up = [
            ("x-ratelimit-remaining", "0"),
            ("x-ratelimit-reset", "1893456030"),
            ("date", "Tue, 01 Jan 2030 00:00:00 GMT"),
        ];
        assert_eq!(wait_after(403, &used_up, ""), Some(31));
        assert_eq!(wait_after(403, &[("retry-after", "7")], ""), Some(7));
        assert_eq!(wait_after(429, &[], ""), Some(60));
        let secondary = "You have exceeded a secondary rate limit.";
        assert_eq!(wait_after(403, &[], secondary), Some(60));
        assert_eq!(wait_after(403, &[], "Resource not accessible"), None);
        assert_eq!(wait_after(404, &used_up, ""), None);
    }
}
