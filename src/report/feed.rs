//! Atom feeds (RFC 4287).

use chrono::NaiveDate;
use maud::{Markup, html};

use crate::surface::Digest;

/// Its text must be free of control characters, which XML cannot hold.
pub struct Feed {
    pub id: Digest,
    pub title: String,
    /// The page that the feed belongs to.
    pub page_url: String,
    pub feed_url: String,
    /// The feed's date as long as it has no entry.
    pub started: NaiveDate,
    /// Newest first.
    pub entries: Vec<FeedEntry>,
}

pub struct FeedEntry {
    pub id: Digest,
    pub title: String,
    pub url: String,
    pub date: NaiveDate,
    /// Words by which a feed reader can filter.
    pub categories: Vec<&'static str>,
    pub content: Markup,
}

pub fn atom(feed: &Feed) -> String {
    let last_update = feed
        .entries
        .first()
        .map_or(feed.started, |entry| entry.date);
    let xml = html! {
        feed xmlns="http://www.w3.org/2005/Atom" {
            (id_element(feed.id))
            title { (feed.title) }
            (updated_element(last_update))
            author { name { "driftlog" } }
            link rel="alternate" type="text/html" href=(feed.page_url) {}
            link rel="self" type="application/atom+xml" href=(feed.feed_url) {}
            @for entry in &feed.entries { "\n" (entry_element(entry)) }
        }
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n",
        xml.into_string()
    )
}

fn entry_element(entry: &FeedEntry) -> Markup {
    // Atom carries HTML as escaped text, so the markup is inserted as a plain string.
    let content: &str = &entry.content.0;
    html! {
        entry {
            (id_element(entry.id))
            title { (entry.title) }
            (updated_element(entry.date))
            link rel="alternate" type="text/html" href=(entry.url) {}
            @for term in &entry.categories { category term=(term) {} }
            content type="html" { (content) }
        }
    }
}

fn id_element(digest: Digest) -> Markup {
    html! { id { "urn:driftlog:" (digest.hex()) } }
}

fn updated_element(date: NaiveDate) -> Markup {
    html! { updated { (date) "T00:00:00Z" } }
}
