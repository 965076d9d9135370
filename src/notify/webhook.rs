//! Posts to a Slack-compatible webhook. Its URL is the secret, so no part of it is ever shown.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::json;
use url::Url;

use super::error::{NotifyError, Result};
use super::http::{Retries, ServiceClient, ServiceReply, secure_url};
use crate::mcp::web::retry_after;

const SERVICE: &str = "the webhook";
/// Slack allows one message a second.
const UNNAMED_WAIT: Duration = Duration::from_secs(1);
const MAX_ERROR_CODE_BYTES: usize = 50;

pub struct Webhook {
    client: ServiceClient,
    url: Url,
}

impl Webhook {
    pub fn new(url: &str) -> Result<Self> {
        let url = secure_url("DRIFTLOG_WEBHOOK_URL", url)?;
        // A failure to connect can name the host, and some services put the secret there.
        let host = url.host_str().unwrap_or(url.as_str());
        Ok(Self {
            client: ServiceClient::new(SERVICE, HeaderMap::new(), host)?,
            url,
        })
    }

    pub async fn post(&self, text: &str) -> Result<()> {
        let message = json!({"text": text, "unfurl_links": false, "unfurl_media": false});
        let mut retries = Retries::default();
        loop {
            match self.client.send(&self.url, Some(&message)).await {
                Ok(reply) if reply.is_success() => return Ok(()),
                Ok(reply) if reply.status == 429 => {
                    let wait = retry_after(&reply.headers).unwrap_or(retries.doubled(UNNAMED_WAIT));
                    retries.after_limit(SERVICE, wait).await?;
                }
                Ok(reply) => retries.after(self.refusal(&reply)).await?,
                Err(error) => retries.after(error).await?,
            }
        }
    }

    fn refusal(&self, reply: &ServiceReply) -> NotifyError {
        let advice = match reply.status {
            300..400 => "No redirect is followed: set DRIFTLOG_WEBHOOK_URL to the final address",
            400 => "It must take Slack's format. For Discord, end the URL in /slack",
            401 | 403 | 404 | 410 => "Check the webhook and its channel, or make a new one",
            _ => "",
        };
        NotifyError::Refused {
            service: SERVICE,
            status: reply.status,
            said: self.error_code(reply).unwrap_or_default().to_owned(),
            advice,
        }
    }

    /// A word such as Slack's `no_service`. Any other reply could repeat the URL, in any spelling.
    fn error_code<'r>(&self, reply: &'r ServiceReply) -> Option<&'r str> {
        let code = str::from_utf8(&reply.body).ok()?.trim();
        let is_word = code.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
        let is_code = is_word && code.contains('_') && code.len() <= MAX_ERROR_CODE_BYTES;
        (is_code && !self.url.as_str().contains(code)).then_some(code)
    }
}
