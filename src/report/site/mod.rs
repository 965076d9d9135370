//! The static site, as files in memory. [`build`] is the entry.
//!
//! - `overview` is the front page. `answers` is its first screen, and `server_table` its table.
//! - `server` is a server's page, and its page for each year.
//! - `feeds` are the Atom feeds, and `charts` the charts that are also files.
//! - `revision` shows one revision's changes as word diffs.
//! - `page` is the frame of every page, and `fragments` are the small pieces that pages share.
//! - `paths` says where each file is.
//!
//! Nothing reads the clock, and only the files under `data/` name a commit. So committing the
//! charts does not change them.

mod answers;
mod charts;
mod feeds;
mod fragments;
mod overview;
mod page;
mod paths;
mod revision;
mod server;
mod server_table;

use url::Url;

pub use page::is_generated_page;
pub use paths::{CHARTS_FOLDER, INDEX_PAGE};

use super::table;
use crate::analysis::{Analysis, DatasetProfile, ServerProfile};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use charts::SiteCharts;
use paths::{FEED_FILE, SiteFile, server_folder, year_page};

pub struct StaticSite {
    /// These go both into the site and into the dataset.
    pub charts: Vec<SiteFile>,
    /// The pages, feeds and data files.
    pub other_files: Vec<SiteFile>,
}

/// With a `base_url`, the links in feeds are absolute.
pub fn build(dataset: &DatasetProfile, base_url: Option<&Url>) -> StaticSite {
    let charts = SiteCharts::draw(dataset);
    let mut other_files = vec![
        SiteFile::new(INDEX_PAGE, overview::page(dataset, &charts)),
        SiteFile::new(FEED_FILE, feeds::dataset_feed(dataset, base_url)),
    ];
    other_files.extend(data_files(dataset.analysis));
    for server in &dataset.servers {
        other_files.extend(server_files(dataset.analysis, server, base_url));
    }
    StaticSite {
        charts: charts.files(dataset),
        other_files,
    }
}

fn data_files(analysis: &Analysis) -> Vec<SiteFile> {
    vec![
        SiteFile::new("data/servers.csv", table::servers(analysis)),
        SiteFile::new("data/tiers.csv", table::tiers(analysis)),
        SiteFile::new("data/days.csv", table::days(analysis)),
        SiteFile::new("data/changes.csv", table::changes(analysis)),
        SiteFile::new("data/analysis.json", pretty(&Versioned::from(analysis))),
    ]
}

fn server_files(
    analysis: &Analysis,
    server: &ServerProfile,
    base_url: Option<&Url>,
) -> Vec<SiteFile> {
    let folder = server_folder(server);
    let file = |name: &str, text| SiteFile::new(format!("{folder}{name}"), text);
    let mut files = vec![
        file(INDEX_PAGE, server::main_page(analysis, server)),
        file(FEED_FILE, feeds::server_feed(analysis, server, base_url)),
    ];
    for year in server.years() {
        let page = server::page_of_year(analysis, server, year);
        files.push(file(&year_page(year), page));
    }
    files
}
