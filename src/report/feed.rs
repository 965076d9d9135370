//! Atom feeds (RFC 4287).

use chrono::NaiveDate;
use maud::{Markup, html};

use crate::surface::Digest;

/// Its text must be free of control characters, which XML cannot hold.
pub struct Feed {
    pub id: Digest,
    pub title: String,
    pub page: String,
    pub address: String,
    /// Its date while it has no entry.
    pub since: NaiveDate,
    /// Newest first.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub id: Digest,
    pub title: String,
    pub link: String,
    pub date: NaiveDate,
    pub content: Markup,
}

pub fn atom(feed: &Feed) -> String {
    let updated = |date: NaiveDate| html! { updated { (date) "T00:00:00Z" } };
    let xml = html! {
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { "urn:driftlog:" (feed.id.hex()) }
            title { (feed.title) }
            (updated(feed.entries.first().map_or(feed.since, |entry| entry.date)))
            author { name { "driftlog" } }
            link rel="alternate" type="text/html" href=(feed.page) {}
            link rel="self" type="application/atom+xml" href=(feed.address) {}
            @for entry in &feed.entries {
                "\n"
                entry {
                    id { "urn:driftlog:" (entry.id.hex()) }
                    title { (entry.title) }
                    (updated(entry.date))
                    link rel="alternate" type="text/html" href=(entry.link) {}
                    // Escaped a second time: a reader undoes one to get the HTML.
                    content type="html" { (entry.content.0) }
                }
            }
        }
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n",
        xml.into_string()
    )
}
