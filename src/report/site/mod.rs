//! The static site. [`build`] is the entry.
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

use crate::analysis::DatasetProfile;
use change_list::ChangePages;
use charts::SiteCharts;
use comparison::VersionComparisons;
use search::SearchIndex;
use server::ServerPages;

/// Hands the files to `write` a few at a time, so that a large site is never in memory as a whole.
/// Returns the charts, which are among those files and also go into the dataset.
///
/// With a `base_url`, the links in feeds and in the code for a badge are absolute.
pub fn build<E>(
    dataset: &DatasetProfile,
    base_url: Option<&Url>,
    mut write: impl FnMut(&[SiteFile]) -> Result<(), E>,
) -> Result<Vec<SiteFile>, E> {
    let analysis = dataset.analysis;
    let events = dataset.events_newest_first();
    let charts = SiteCharts::draw(dataset);
    let change_pages = ChangePages::new(&events);
    write(&[overview::file(dataset, &charts, &change_pages)])?;
    write(&[methods::file(analysis)])?;
    write(&assets::files())?;
    write(&server_table::further_pages(dataset))?;
    write(&change_pages.files(analysis))?;
    write(&feeds::dataset_feeds(dataset, &events, base_url))?;
    write(&data::dataset_files(dataset))?;

    let mut search = SearchIndex::of_servers(dataset);
    for server in &dataset.servers {
        let definitions = server.definitions();
        let comparisons = VersionComparisons::of(server);
        let pages = ServerPages {
            dataset,
            server,
            definitions: &definitions,
            comparisons: comparisons.as_ref(),
            base_url,
        };
        write(&pages.files())?;
        write(&feeds::server_feeds(analysis, server, base_url))?;
        write(&[badge::file(server), data::server_file(&pages)])?;
        search.add_definitions(server, &definitions);
    }
    search.add_changes(&events);
    write(&search.files(analysis))?;

    let chart_files = charts.files(dataset);
    write(&chart_files)?;
    Ok(chart_files)
}
