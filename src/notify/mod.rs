//! Sends news to GitHub's issues and to a Slack-compatible webhook, once to each.
//!
//! Nothing here writes to the dataset. Each channel is asked what it has been told, and is then
//! told the rest, so a run that fails is made good by the next one.
//!
//! - This file groups news into notifications, and keeps one channel's failure from the other.
//! - `issues` opens issues, and knows its own by a marker.
//! - `webhook` posts messages. It cannot be asked anything, so `receipts` remembers for it.
//! - `github` and `http` make the requests, and `error` says why one failed.

mod error;
mod github;
mod http;
mod issues;
mod receipts;
mod webhook;

use std::collections::HashMap;

pub use error::NotifyError;
pub use github::GitHub;
pub use issues::IssueTracker;
pub use receipts::Receipts;
pub use webhook::Webhook;

use crate::drift::FailOn;
use crate::news::News;
use crate::report::news::result::{Notification, NotificationChannel, NotificationStatus};
use crate::report::news::{chat, issue};
use error::Result;

/// More news than this is combined, so that a busy day or a late start is no flood.
const MAX_SEPARATE: usize = 5;
/// As much as fits in one issue, with room for each review.
const MAX_COMBINED: usize = 25;

pub struct Notifier<'a> {
    news: &'a [News],
    chosen: &'a FailOn,
    is_dry_run: bool,
    /// By the id of the news that each issue tells.
    issue_urls: HashMap<String, String>,
    pub notifications: Vec<Notification<'a>>,
    pub errors: Vec<NotifyError>,
}

impl<'a> Notifier<'a> {
    pub fn new(news: &'a [News], chosen: &'a FailOn, is_dry_run: bool) -> Self {
        Self {
            news,
            chosen,
            is_dry_run,
            issue_urls: HashMap::new(),
            notifications: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// For a dry run that cannot ask GitHub what it has been told.
    pub fn preview_issues(&mut self) {
        let all: Vec<&News> = self.news.iter().collect();
        for batch in batches(&all) {
            self.notifications.push(self.issue_for(batch));
        }
    }

    pub async fn open_issues(&mut self, tracker: &mut IssueTracker<'_>) {
        let all: Vec<&News> = self.news.iter().collect();
        let told = match tracker.find(&all).await {
            Ok(told) => told,
            Err(error) => return self.give_up(NotificationChannel::Issue, error),
        };
        let is_told = |news: &News| told.contains_key(&news.id);
        for (id, url) in &told {
            self.issue_urls
                .extend(url.clone().map(|url| (id.clone(), url)));
        }
        let untold = self.leave_out_told(NotificationChannel::Issue, is_told);

        let mut is_usable = true;
        for batch in batches(&untold) {
            let mut notification = self.issue_for(batch);
            if !self.is_dry_run {
                notification.status = NotificationStatus::Failed;
                if is_usable {
                    let outcome = self.open_issue(tracker, &mut notification).await;
                    is_usable = self.may_go_on_after(outcome);
                }
            }
            self.notifications.push(notification);
        }
    }

    fn issue_for(&self, batch: &[&'a News]) -> Notification<'a> {
        let body = issues::marker(batch) + &issue::body(batch, self.chosen);
        Notification {
            channel: NotificationChannel::Issue,
            status: NotificationStatus::WouldSend,
            news: batch.to_vec(),
            title: Some(issue::title(batch, self.chosen)),
            text: Some(body),
            url: None,
        }
    }

    async fn open_issue(
        &mut self,
        tracker: &mut IssueTracker<'_>,
        notification: &mut Notification<'a>,
    ) -> Result<()> {
        let title = notification.title.as_deref().unwrap_or_default();
        let body = notification.text.as_deref().unwrap_or_default();
        let opened = tracker.open(&notification.news, title, body).await?;
        notification.status = NotificationStatus::Sent;
        if let Some(url) = &opened.url {
            for news in &notification.news {
                self.issue_urls.insert(news.id.clone(), url.clone());
            }
        }
        notification.url = opened.url;
        match opened.unknown_author {
            Some(login) => Err(NotifyError::UnknownAuthor(login)),
            None => Ok(()),
        }
    }

    /// To be called after [`Self::open_issues`], so that a message can link to its issue.
    pub async fn post_messages(&mut self, webhook: &Webhook, receipts: &mut Receipts<'_>) {
        let told = match receipts.find(self.news).await {
            Ok(told) => told,
            Err(error) => return self.give_up(NotificationChannel::Webhook, error),
        };
        let is_told = |news: &News| told.contains(&news.id);
        let untold = self.leave_out_told(NotificationChannel::Webhook, is_told);

        let mut is_usable = true;
        for batch in batches(&untold) {
            let mut notification = self.message_for(batch);
            if !self.is_dry_run {
                notification.status = NotificationStatus::Failed;
                if is_usable {
                    let outcome = post_message(webhook, receipts, &mut notification).await;
                    is_usable = self.may_go_on_after(outcome);
                }
            }
            self.notifications.push(notification);
        }
    }

    fn message_for(&self, batch: &[&'a News]) -> Notification<'a> {
        let mut urls: Vec<Option<&String>> = batch
            .iter()
            .map(|news| self.issue_urls.get(&news.id))
            .collect();
        urls.dedup();
        let issue_url = match urls[..] {
            [Some(url)] => Some(url.as_str()),
            _ => None,
        };
        Notification {
            channel: NotificationChannel::Webhook,
            status: NotificationStatus::WouldSend,
            news: batch.to_vec(),
            title: None,
            text: Some(chat::text(batch, self.chosen, issue_url)),
            url: None,
        }
    }

    /// Notes what a channel was told earlier, and returns the rest.
    fn leave_out_told(
        &mut self,
        channel: NotificationChannel,
        is_told: impl Fn(&News) -> bool,
    ) -> Vec<&'a News> {
        let (told, untold): (Vec<&News>, _) = self.news.iter().partition(|news| is_told(news));
        for news in told {
            let url = match channel {
                NotificationChannel::Issue => self.issue_urls.get(&news.id).cloned(),
                NotificationChannel::Webhook => None,
            };
            self.notifications.push(Notification {
                channel,
                status: NotificationStatus::AlreadySent,
                news: vec![news],
                title: None,
                text: None,
                url,
            });
        }
        untold
    }

    /// Without knowing what a channel has been told, nothing can be sent to it.
    fn give_up(&mut self, channel: NotificationChannel, error: NotifyError) {
        self.errors.push(NotifyError::Lookup {
            channel,
            source: Box::new(error),
        });
    }

    /// One notification that is refused for its content must not hold up those behind it.
    fn may_go_on_after(&mut self, outcome: Result<()>) -> bool {
        let Err(error) = outcome else {
            return true;
        };
        let is_about_content = matches!(error.status(), Some(400 | 413 | 422));
        self.errors.push(error);
        is_about_content
    }
}

/// The receipt comes after the message, since a message twice is better than none.
async fn post_message(
    webhook: &Webhook,
    receipts: &mut Receipts<'_>,
    notification: &mut Notification<'_>,
) -> Result<()> {
    receipts.require_writable(&notification.news).await?;
    let text = notification.text.as_deref().unwrap_or_default();
    webhook.post(text).await?;
    notification.status = NotificationStatus::Sent;
    let written = receipts.add(&notification.news).await;
    written.map_err(|error| NotifyError::NoReceipt(Box::new(error)))
}

/// The news of each notification.
fn batches<'l, 'a>(untold: &'l [&'a News]) -> impl Iterator<Item = &'l [&'a News]> {
    if untold.len() <= MAX_SEPARATE {
        untold.chunks(1)
    } else {
        untold.chunks(MAX_COMBINED)
    }
}
