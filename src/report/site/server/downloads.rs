//! A server's own files, and the code that embeds its badge.

use maud::{Markup, html};
use url::Url;

use super::frame::ServerPages;
use crate::report::site::fragments::download;
use crate::report::site::paths::{
    BADGE_FILE, FEED_FILE, INDEX_PAGE, SERIOUS_FEED_FILE, SERVER_TO_ROOT, path_as_link,
    server_data_path, server_link,
};
use crate::report::site::{badge, feeds};

/// Stands for the site's address, where `report` was not told it.
const UNKNOWN_ROOT: &str = "SITE/";

pub fn section(pages: &ServerPages) -> Markup {
    let server = pages.server;
    let json = format!(
        "{SERVER_TO_ROOT}{}",
        path_as_link(&server_data_path(server))
    );
    let root = pages.base_url.map_or(UNKNOWN_ROOT, Url::as_str);
    let [image, page] = [BADGE_FILE, INDEX_PAGE].map(|file| server_link(server, file));
    html! {
        h2 #data { "Data and badge" }
        ul.card.files {
            (download(&json, "JSON", "its figures, definitions, changes and comparisons"))
            (download(FEED_FILE, FEED_FILE, "an Atom feed of its observed changes"))
            (download(SERIOUS_FEED_FILE, SERIOUS_FEED_FILE, feeds::SERIOUS_DESCRIPTION))
        }
        div.card #badge {
            p { img src=(BADGE_FILE) alt={ (badge::LABEL) ": " (badge::message(server)) }; }
            pre { "[![" (badge::LABEL) "](" (root) (image) ")](" (root) (page) ")" }
            p.soft {
                "This Markdown puts the badge into a README."
                @if pages.base_url.is_none() {
                    " Replace " code { (UNKNOWN_ROOT) } " with this site's address."
                }
            }
        }
    }
}
