//! Why a notification was not sent. No variant may hold a token or any part of the webhook's URL.

use std::path::PathBuf;

use crate::report::news::result::NotificationChannel;

pub type Result<T> = std::result::Result<T, NotifyError>;

#[derive(Debug, thiserror::Error)]
pub enum NotifyError {
    #[error("{0}")]
    Setting(String),
    #[error("{service} did not answer: {why}")]
    Unanswered { service: &'static str, why: String },
    #[error("{service} answered HTTP {status}{}", explanation(said, advice))]
    Refused {
        service: &'static str,
        status: u16,
        /// The service's own words. This and the advice may be empty.
        said: String,
        advice: &'static str,
    },
    #[error("{service} has limited our requests, and asks for a wait of {seconds} s")]
    RateLimited { service: &'static str, seconds: u64 },
    #[error("GitHub's API {0}. Check GITHUB_API_URL")]
    Unexpected(&'static str),
    #[error("cannot tell what the {channel} channel has been sent, so nothing was: {source}")]
    Lookup {
        channel: NotificationChannel,
        source: Box<NotifyError>,
    },
    #[error(
        "the issue was opened as {0}, whose issues driftlog does not take for its own. Pass \
         --issue-author '{0}', or the next run will open it again"
    )]
    UnknownAuthor(String),
    #[error("the message was posted, but has no receipt, so the next run will post it again: {0}")]
    NoReceipt(Box<NotifyError>),
    #[error("cannot use the receipts in {}: {why}", path.display())]
    ReceiptFile { path: PathBuf, why: String },
}

impl NotifyError {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether another try may succeed. The request may have had its effect all the same.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::Unanswered { .. }) || matches!(self.status(), Some(408 | 500..))
    }
}

fn explanation(said: &str, advice: &str) -> String {
    let mut text = String::new();
    if !said.is_empty() {
        text += &format!(" ({said})");
    }
    if !advice.is_empty() {
        text += &format!(". {advice}");
    }
    text
}
