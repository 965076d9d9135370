//! A feed of all servers' drift and bumped pins, and one for each server.
//!
//! A feed reader knows an entry by its id, so the text from which ids are hashed must never change.

use url::Url;

use super::fragments::short_text;
use super::paths::{
    FEED_FILE, INDEX_PAGE, SERVER_TO_ROOT, revision_anchor, revision_link, server_link,
};
use super::revision;
use crate::analysis::counts::distinct_impacts;
use crate::analysis::{Analysis, DatasetProfile, ServerProfile, ServerRevision};
use crate::report::feed::{Feed, FeedEntry, atom};
use crate::surface::Digest;

const MAX_ENTRIES: usize = 50;

pub fn dataset_feed(dataset: &DatasetProfile, base_url: Option<&Url>) -> String {
    let root = base_url.map_or("", Url::as_str);
    let earliest_server = dataset.servers.iter().map(lasting_identity).min();
    atom(&Feed {
        id: Digest::of_bytes(format!("all since {}", earliest_server.unwrap_or_default())),
        title: "driftlog: changes to MCP servers".to_owned(),
        page_url: format!("{root}{INDEX_PAGE}"),
        feed_url: format!("{root}{FEED_FILE}"),
        started: dataset.analysis.first_date.unwrap_or_default(),
        entries: entries(&dataset.news_newest_first(), root),
    })
}

pub fn server_feed(analysis: &Analysis, server: &ServerProfile, base_url: Option<&Url>) -> String {
    let root = base_url.map_or(SERVER_TO_ROOT, Url::as_str);
    atom(&Feed {
        id: Digest::of_bytes(lasting_identity(server)),
        title: format!("driftlog: changes to {}", short_text(server.name())),
        page_url: format!("{root}{}", server_link(server, INDEX_PAGE)),
        feed_url: format!("{root}{}", server_link(server, FEED_FILE)),
        started: analysis.first_date.unwrap_or_default(),
        entries: entries(&server.news_newest_first(), root),
    })
}

/// Names a server by its first record, which stays the same if it is renamed or the site moves.
fn lasting_identity(server: &ServerProfile) -> String {
    match server.first_entry() {
        Some(entry) => format!(
            "{} {} {}",
            entry.date,
            entry.run_id().unwrap_or_default(),
            entry.key
        ),
        None => server.name().to_owned(),
    }
}

/// `root` leads from the feed to the site's root.
fn entries(newest_first: &[ServerRevision], root: &str) -> Vec<FeedEntry> {
    let latest = newest_first.iter().take(MAX_ENTRIES);
    latest.map(|drift| entry(*drift, root)).collect()
}

fn entry(drift: ServerRevision, root: &str) -> FeedEntry {
    let identity = lasting_identity(drift.server);
    let name = short_text(drift.server.name());
    let subject = format!("{name} {}", revision::versions(drift.revision));
    let edits = revision::edit_counts(drift.revision);
    let impacts = distinct_impacts(drift.revision);
    FeedEntry {
        id: Digest::of_bytes(format!("{identity} {}", revision_anchor(drift))),
        title: format!("{}: {impacts} ({edits})", subject.trim_end()),
        url: format!("{root}{}", revision_link(drift)),
        date: drift.revision.date,
        categories: impacts.iter().map(<&str>::from).collect(),
        content: revision::feed_content(drift.revision),
    }
}
