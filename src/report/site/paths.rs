//! Where each of the site's files is, and the anchors in them.
//!
//! People keep these addresses, so none may ever change. An anchor is made from a date, a version
//! or a name, and never from a position in a list.

use std::fmt::Write;

use chrono::Datelike;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::analysis::{EventChange, EventOfServer, ServerEvent, ServerEventKind, ServerProfile};
use crate::dataset::layout::file_name;
use crate::report::chart::Chart;
use crate::surface::{Digest, Kind};

pub const CHARTS_FOLDER: &str = "charts";
pub const INDEX_PAGE: &str = "index.html";
pub const METHODS_PAGE: &str = "methods.html";
pub const SEARCH_PAGE: &str = "search.html";
pub const TOOLS_PAGE: &str = "tools.html";
pub const COMPARE_PAGE: &str = "compare.html";
pub const FEED_FILE: &str = "feed.xml";
pub const SERIOUS_FEED_FILE: &str = "serious.xml";
pub const BADGE_FILE: &str = "badge.svg";
/// Leads from a server's folder to the site's root.
pub const SERVER_TO_ROOT: &str = "../../";

/// A file's name can itself hold percent escapes, which a browser must not decode.
const ESCAPED_IN_LINK: &AsciiSet = &CONTROLS.add(b'%').add(b'+');
const MAX_ANCHOR_PART: usize = 120;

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

    pub(super) fn of_server(server: &ServerProfile, name: &str, text: String) -> Self {
        Self::new(format!("{}{name}", server_folder(server)), text)
    }
}

pub fn chart_path(chart: &Chart) -> String {
    format!("{CHARTS_FOLDER}/{}.svg", chart.name)
}

/// Ends in a slash.
fn server_folder(server: &ServerProfile) -> String {
    format!("servers/{}/", file_name(server.name()))
}

pub fn server_data_path(server: &ServerProfile) -> String {
    format!("data/servers/{}.json", file_name(server.name()))
}

/// Each year has its own page, so that no page grows forever and a link to an event stays valid.
pub fn year_page(year: i32) -> String {
    format!("{year}.html")
}

/// One of the pages of a long list: `STEM.html` for the first, then `STEM-2.html` and so on.
pub fn numbered_page(stem: &str, index: usize) -> String {
    match index {
        0 => format!("{stem}.html"),
        _ => format!("{stem}-{}.html", index + 1),
    }
}

pub fn path_as_link(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_LINK).to_string()
}

/// Leads from the site's root to an address in a server's folder.
pub fn server_link(server: &ServerProfile, address: &str) -> String {
    path_as_link(&server_folder(server)) + address
}

/// Leads from the site's root to an event.
pub fn event_link(target: EventOfServer) -> String {
    server_link(target.server, &event_address(target.event))
}

/// Like the other addresses, this starts in the server's folder.
pub fn event_address(event: &ServerEvent) -> String {
    address_in_year(event, &event_anchor(event))
}

pub fn change_address(change: EventChange) -> String {
    address_in_year(change.event, &change_anchor(change))
}

pub fn definition_address(kind: Kind, name: &str) -> String {
    format!("{TOOLS_PAGE}#{}", definition_anchor(kind, name))
}

pub fn comparison_address(version: &str) -> String {
    format!("{COMPARE_PAGE}#{}", version_anchor(version))
}

fn address_in_year(event: &ServerEvent, anchor: &str) -> String {
    format!("{}#{anchor}", year_page(event.revision.date.year()))
}

/// What was observed goes by its date, and a reconstructed release by its version.
pub fn event_anchor(event: &ServerEvent) -> String {
    let date = event.revision.date;
    let version = version_anchor(event.revision.version.as_deref().unwrap_or_default());
    match event.kind {
        ServerEventKind::Observed { number } => numbered(date.to_string(), '-', number),
        ServerEventKind::QuietRelease { number } => {
            numbered(format!("{date}-{version}"), ':', number)
        }
        ServerEventKind::PastRelease { .. } | ServerEventKind::FailedRelease(_) => version,
        ServerEventKind::PastDependency => format!("{date}-dependency"),
    }
}

/// `v0.0.82/tool/browser_click`.
pub fn change_anchor(change: EventChange) -> String {
    let recorded = &change.edit.recorded;
    let definition = definition_anchor(recorded.kind, &recorded.name);
    let anchor = format!("{}/{definition}", event_anchor(change.event));
    numbered(anchor, ':', change.number)
}

pub fn definition_anchor(kind: Kind, name: &str) -> String {
    match kind {
        Kind::Instructions => kind.as_str().to_owned(),
        _ => format!("{}/{}", kind.as_str(), anchor_part(name)),
    }
}

/// No other id in a server's pages may start with `v`.
pub fn version_anchor(version: &str) -> String {
    format!("v{}", anchor_part(version))
}

fn numbered(anchor: String, separator: char, number: usize) -> String {
    match number {
        1 => anchor,
        _ => format!("{anchor}{separator}{number}"),
    }
}

/// Distinct for distinct texts, and the same in an id as in a link, where nothing escapes it.
fn anchor_part(text: &str) -> String {
    let mut part = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
            part.push(char::from(byte));
        } else {
            let _ = write!(part, "~{byte:02X}");
        }
    }
    if part.len() > MAX_ANCHOR_PART {
        part.truncate(MAX_ANCHOR_PART / 2);
        let _ = write!(part, "~~{}", &Digest::of_bytes(text).hex()[..16]);
    }
    part
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn any_text_gives_a_plain_and_distinct_part_of_an_anchor() {
        let long = "x".repeat(10_000);
        let texts = [
            "a_b",
            "a/b",
            "a~2Fb",
            "a:2",
            "#\"<%",
            "é",
            "",
            &long,
            &long[1..],
        ];
        let parts = BTreeSet::from(texts.map(anchor_part));
        assert_eq!(parts.len(), texts.len());
        assert!(parts.contains("a_b") && parts.contains("a~2Fb"));
        for part in parts {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-~".contains(c);
            assert!(part.len() <= MAX_ANCHOR_PART && part.chars().all(is_plain));
        }
    }
}
