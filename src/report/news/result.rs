//! The result of `notify`: each notification, and what became of it.

use std::fmt::Write;

use chrono::NaiveDate;
use serde::Serialize;

use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::news::News;
use crate::text::{inert, label};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum NotificationChannel {
    Issue,
    Webhook,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NotificationStatus {
    Sent,
    AlreadySent,
    /// In a dry run.
    WouldSend,
    Failed,
}

#[derive(Serialize)]
pub struct Notification<'a> {
    pub channel: NotificationChannel,
    pub status: NotificationStatus,
    pub news: Vec<&'a News>,
    /// An issue's.
    pub title: Option<String>,
    /// `None` for what was sent earlier.
    pub text: Option<String>,
    /// An issue's address.
    pub url: Option<String>,
}

#[derive(Serialize)]
pub struct NotifyResult<'a> {
    pub since: NaiveDate,
    /// The chosen impacts, as they are written after `--on`.
    pub on: String,
    pub notifications: Vec<Notification<'a>>,
    pub errors: Vec<String>,
}

impl NotifyResult<'_> {
    pub fn json(&self) -> String {
        pretty(&Versioned::from(self))
    }

    pub fn text(&self) -> String {
        if self.on == "none" {
            return "Notifications are turned off.\n".to_owned();
        }
        if self.notifications.is_empty() && self.errors.is_empty() {
            let Self { since, on, .. } = self;
            return format!(
                "Nothing to tell: no record committed since {since} matches --on {on}.\n"
            );
        }
        let mut out = String::new();
        for notification in &self.notifications {
            if notification.status == NotificationStatus::WouldSend {
                write_preview(&mut out, notification);
            } else {
                write_outcome(&mut out, notification);
            }
        }
        out
    }
}

fn write_outcome(out: &mut String, notification: &Notification) {
    let outcome = match notification.status {
        NotificationStatus::Sent => "sent",
        NotificationStatus::AlreadySent => "sent earlier",
        NotificationStatus::WouldSend | NotificationStatus::Failed => "not sent",
    };
    for news in &notification.news {
        let (channel, server) = (notification.channel, label(&news.server));
        let _ = write!(
            out,
            "{channel} {outcome}: {server} on {} ({})",
            news.date, news.impacts
        );
        if let Some(url) = &notification.url {
            let _ = write!(out, " {url}");
        }
        out.push('\n');
    }
}

fn write_preview(out: &mut String, notification: &Notification) {
    let _ = match &notification.title {
        Some(title) => writeln!(out, "Would open the issue {}\n", inert(title)),
        None => writeln!(out, "Would post to the webhook\n"),
    };
    for line in notification.text.iter().flat_map(|text| text.lines()) {
        let _ = writeln!(out, "{}", format!("    {}", inert(line)).trim_end());
    }
    out.push('\n');
}
