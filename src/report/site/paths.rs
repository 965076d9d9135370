//! Where each of the site's files is, and the links that lead there from the site's root.

use chrono::Datelike;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::analysis::{ServerProfile, ServerRevision};
use crate::dataset::layout::file_name;
use crate::report::chart::Chart;

pub const CHARTS_FOLDER: &str = "charts";
pub const INDEX_PAGE: &str = "index.html";
pub const FEED_FILE: &str = "feed.xml";
/// Leads from a server's folder to the site's root.
pub const SERVER_TO_ROOT: &str = "../../";

/// A folder's name can itself hold percent escapes, which a browser must not decode.
const ESCAPED_IN_LINK: &AsciiSet = &CONTROLS.add(b'%').add(b'+');

pub struct SiteFile {
    /// From the site's root, with `/` between its parts.
    pub path: String,
    pub text: String,
}

impl SiteFile {
    pub(super) fn new(path: impl Into<String>, text: String) -> Self {
        Self {
            path: path.into(),
            text,
        }
    }
}

pub fn chart_path(chart: &Chart) -> String {
    format!("{CHARTS_FOLDER}/{}.svg", chart.name)
}

/// Ends in a slash.
pub fn server_folder(server: &ServerProfile) -> String {
    format!("servers/{}/", file_name(server.name()))
}

/// Each year has its own page, so that no page grows forever and a link to a revision stays valid.
pub fn year_page(year: i32) -> String {
    format!("{year}.html")
}

/// A link to a file in a server's folder.
pub fn server_link(server: &ServerProfile, file: &str) -> String {
    let folder = server_folder(server);
    format!("{}{file}", utf8_percent_encode(&folder, ESCAPED_IN_LINK))
}

/// The revision's date, with a number if it is not the server's first revision on that date.
pub fn revision_anchor(target: ServerRevision) -> String {
    let date = target.revision.date;
    match target.number_within_date() {
        1 => date.to_string(),
        number => format!("{date}-{number}"),
    }
}

pub fn revision_link(target: ServerRevision) -> String {
    let page = year_page(target.revision.date.year());
    let page_link = server_link(target.server, &page);
    format!("{page_link}#{}", revision_anchor(target))
}
