//! The static site. [`SiteBuilder`] is the entry.
//!
//! Pages:
//!
//! - `overview` is the front page. `answers` is its first screen, and `server_table` its table.
//! - `change_list` has every server's changes by month, and `methods` says how they are measured.
//! - `server` has a server's pages: its main page, its years, its tools and its versions.
//! - `search` is the search page and its index.
//!
//! Other files:
//!
//! - `feeds`, `data`, `badge`, and the `charts` that are also files.
//! - `assets` are the style and the script, whose parts are in `script/`.
//!
//! What pages share:
//!
//! - `page` is their frame, and `paths` says where each file and each anchor is.
//! - `event` shows one step, `edit` one of its changes, and `quoted` the text in that.
//! - `comparison` compares each version with the newest, and `weave` holds what those share once.
//! - `shares` words how often definitions change, and `figure` puts a chart into a page.
//! - `terms` links a term to its meaning in `vocabulary`. `fragments` are the other small pieces.
//!
//! Nothing reads the clock, and only the files under `data/` name a commit. So committing the
//! charts does not change them.

mod answers;
mod assets;
mod badge;
mod change_list;
mod charts;
mod comparison;
mod data;
mod edit;
mod event;
mod feeds;
mod figure;
mod fragments;
mod methods;
mod overview;
mod page;
mod paths;
mod quoted;
mod search;
mod server;
mod server_table;
mod shares;
mod terms;
mod vocabulary;
mod weave;

use url::Url;

pub use page::is_generated_page;
pub use paths::{CHARTS_FOLDER, INDEX_PAGE, SiteFile};

use crate::analysis::{Analysis, DatasetProfile, ServerProfile};
use change_list::ChangePages;
use charts::SiteCharts;
use comparison::VersionComparisons;
use feeds::DatasetFeeds;
use search::SearchIndex;
use server::ServerPages;

/// Is given one server after another, so that a large site is never in memory as a whole.
pub struct SiteBuilder<'a> {
    analysis: &'a Analysis<'a>,
    base_url: Option<&'a Url>,
    feeds: DatasetFeeds<'a>,
    search: SearchIndex,
}

/// The files that are about all the servers.
pub struct SharedFiles {
    /// These also go into the dataset.
    pub charts: Vec<SiteFile>,
    pub others: Vec<SiteFile>,
}

impl<'a> SiteBuilder<'a> {
    /// With a `base_url`, the links in feeds and in the code for a badge are absolute.
    pub fn new(analysis: &'a Analysis<'a>, base_url: Option<&'a Url>) -> Self {
        Self {
            analysis,
            base_url,
            feeds: DatasetFeeds::new(base_url),
            search: SearchIndex::new(analysis.servers.len()),
        }
    }

    /// Returns the server's own files, and any part of the search index that is now complete.
    pub fn add_server(&mut self, server: &ServerProfile) -> Vec<SiteFile> {
        let definitions = server.definitions();
        let comparisons = VersionComparisons::of(server);
        let pages = ServerPages {
            analysis: self.analysis,
            server,
            definitions: &definitions,
            comparisons: comparisons.as_ref(),
            base_url: self.base_url,
        };
        let mut files = pages.files();
        files.extend(feeds::server_feeds(self.analysis, server, self.base_url));
        files.extend([badge::file(server), data::server_file(&pages)]);
        files.extend(self.search.add_server(server, &definitions));
        self.feeds.add_server(server);
        files
    }

    pub fn finish(self, dataset: &DatasetProfile) -> SharedFiles {
        let analysis = self.analysis;
        let events = dataset.events_newest_first();
        let charts = SiteCharts::draw(dataset);
        let change_pages = ChangePages::new(&events);

        let mut others = self.search.finish(analysis);
        others.push(overview::file(dataset, &charts, &change_pages));
        others.push(methods::file(analysis));
        others.extend(assets::files());
        others.extend(server_table::further_pages(dataset));
        others.extend(change_pages.files(analysis));
        others.extend(self.feeds.files(dataset));
        others.extend(data::dataset_files(dataset));
        SharedFiles {
            charts: charts.files(dataset),
            others,
        }
    }
}
