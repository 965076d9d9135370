//! Feeds of observed drift and bumped pins: for all servers and for each, in full and only the serious.
//!
//! A feed reader knows an entry by its id, so the text from which ids are hashed must never change.

use url::Url;

use super::event;
use super::fragments::short_text;
use super::paths::{
    FEED_FILE, INDEX_PAGE, SERIOUS_FEED_FILE, SERVER_TO_ROOT, SiteFile, event_anchor, event_link,
    server_link,
};
use crate::analysis::{Analysis, DatasetProfile, EventOfServer, ServerProfile};
use crate::drift::Impact;
use crate::report::feed::{Feed, FeedEntry, atom};
use crate::surface::Digest;

pub const SERIOUS_DESCRIPTION: &str =
    "a feed of only the suspicious, breaking and permissions ones";
const MAX_ENTRIES: usize = 50;

/// Which entries a feed takes.
struct FeedScope {
    file: &'static str,
    /// Tells the feed's id from that of its sibling.
    id_prefix: &'static str,
    subject: &'static str,
    /// An entry needs an impact that is at least as serious.
    least_impact: Impact,
}

const SCOPES: [FeedScope; 2] = [
    FeedScope {
        file: FEED_FILE,
        id_prefix: "",
        subject: "changes",
        least_impact: Impact::Notation,
    },
    FeedScope {
        file: SERIOUS_FEED_FILE,
        id_prefix: "serious ",
        subject: "serious changes",
        least_impact: Impact::Permissions,
    },
];

/// The feeds of all servers, while their entries are being collected.
pub struct DatasetFeeds<'a> {
    root: &'a str,
    /// For each of the scopes, newest first.
    entries: [Vec<FeedEntry>; 2],
}

impl<'a> DatasetFeeds<'a> {
    pub fn new(base_url: Option<&'a Url>) -> Self {
        Self {
            root: base_url.map_or("", Url::as_str),
            entries: Default::default(),
        }
    }

    pub fn add_server(&mut self, server: &ServerProfile) {
        for (scope, entries) in SCOPES.iter().zip(&mut self.entries) {
            scope.add_entries(entries, server, self.root);
        }
    }

    pub fn files(self, dataset: &DatasetProfile) -> Vec<SiteFile> {
        let root = self.root;
        let earliest_server = dataset.servers.iter().map(lasting_identity).min();
        let identity = format!("all since {}", earliest_server.unwrap_or_default());
        let mut files = Vec::new();
        for (scope, entries) in SCOPES.iter().zip(self.entries) {
            let feed = Feed {
                id: scope.id(&identity),
                title: format!("driftlog: {} to MCP servers", scope.subject),
                page_url: format!("{root}{INDEX_PAGE}"),
                feed_url: format!("{root}{}", scope.file),
                started: dataset.analysis.first_date.unwrap_or_default(),
                entries,
            };
            files.push(SiteFile::new(scope.file, atom(&feed)));
        }
        files
    }
}

pub fn server_feeds(
    analysis: &Analysis,
    server: &ServerProfile,
    base_url: Option<&Url>,
) -> [SiteFile; 2] {
    let root = base_url.map_or(SERVER_TO_ROOT, Url::as_str);
    SCOPES.map(|scope| {
        let mut entries = Vec::new();
        scope.add_entries(&mut entries, server, root);
        let feed = Feed {
            id: scope.id(&lasting_identity(server)),
            title: format!(
                "driftlog: {} to {}",
                scope.subject,
                short_text(server.name())
            ),
            page_url: format!("{root}{}", server_link(server, INDEX_PAGE)),
            feed_url: format!("{root}{}", server_link(server, scope.file)),
            started: analysis.first_date.unwrap_or_default(),
            entries,
        };
        SiteFile::of_server(server, scope.file, atom(&feed))
    })
}

impl FeedScope {
    fn id(&self, identity: &str) -> Digest {
        Digest::of_bytes(format!("{}{identity}", self.id_prefix))
    }

    /// Adds those of a server's events that are among the newest. `entries` is newest first, and
    /// `root` leads from the feed to the site's root.
    fn add_entries(&self, entries: &mut Vec<FeedEntry>, server: &ServerProfile, root: &str) {
        for found in server.events_newest_first().filter(|it| self.takes(it)) {
            let date = found.event.revision.date;
            let position = entries.partition_point(|known| known.date >= date);
            if position >= MAX_ENTRIES {
                return;
            }
            entries.insert(position, entry(found, root));
            entries.truncate(MAX_ENTRIES);
        }
    }

    fn takes(&self, found: &EventOfServer) -> bool {
        let impact = found.event.impacts().most_serious();
        found.event.is_news() && impact.unwrap_or(Impact::Notation) <= self.least_impact
    }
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

/// An event has the same id in every feed.
fn entry(found: EventOfServer, root: &str) -> FeedEntry {
    let revision = &found.event.revision;
    let identity = lasting_identity(found.server);
    let name = short_text(found.server.name());
    let subject = format!("{name} {}", event::versions(revision));
    let edits = event::edit_counts(revision);
    let impacts = found.event.impacts();
    FeedEntry {
        id: Digest::of_bytes(format!("{identity} {}", event_anchor(found.event))),
        title: format!("{}: {impacts} ({edits})", subject.trim_end()),
        url: format!("{root}{}", event_link(found)),
        date: revision.date,
        categories: impacts.iter().map(<&str>::from).collect(),
        content: event::feed_content(found.event),
    }
}
