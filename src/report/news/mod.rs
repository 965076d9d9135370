//! The words of a notification, and the result of `notify`.
//!
//! `issue` writes a GitHub issue, and `chat` a message for a Slack-compatible webhook. Both take
//! their lines from `excerpt`, which fits a review into a limited room. `defang` breaks up what
//! would link or mention where code is not enough. `result` says what was sent.

pub mod chat;
mod defang;
mod excerpt;
pub mod issue;
pub mod result;

use crate::drift::{FailOn, Impacts};
use crate::news::News;
use crate::report::review::ReviewLayout;
use crate::review::Review;
use crate::text::count;

/// An edit with a chosen impact is listed, however minor it is.
fn layout_of(news: &News, chosen: &FailOn) -> ReviewLayout {
    ReviewLayout::new(&Review::new(&[news.for_review()], chosen))
}

/// `on 2030-01-02`, or `from 2030-01-02 to 2030-01-05`.
fn period(batch: &[&News]) -> String {
    let dates = || batch.iter().map(|news| news.date);
    match (dates().min(), dates().max()) {
        (Some(first), Some(last)) if first < last => format!("from {first} to {last}"),
        (Some(date), _) => format!("on {date}"),
        _ => String::new(),
    }
}

fn impacts_of(batch: &[&News]) -> Impacts {
    batch.iter().flat_map(|news| news.impacts.iter()).collect()
}

/// `3 servers changed on 2030-01-02: breaking, text`. None of this is a server's text.
fn headline(batch: &[&News]) -> String {
    let mut servers: Vec<&str> = batch.iter().map(|news| news.server.as_str()).collect();
    servers.sort_unstable();
    servers.dedup();
    let servers = count(servers.len(), "server");
    format!("{servers} changed {}: {}", period(batch), impacts_of(batch))
}

#[cfg(test)]
mod tests;
