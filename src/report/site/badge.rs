//! A badge that a server's author can embed. It holds none of the server's own text.

use maud::html;

use super::paths::{BADGE_FILE, SiteFile};
use super::shares::{count_of, unit_name};
use crate::analysis::ServerProfile;
use crate::report::numbers::source_name;

pub const LABEL: &str = "tool definitions";
const CHARACTER_WIDTH: f64 = 6.2;
const PADDING: f64 = 7.0;
const HEIGHT: u32 = 20;

// A change is neither good nor bad, so the colours say only where the figure comes from.
const GREY: &str = "#4b5563";
const OBSERVED: &str = "#1c5c99";
const RECONSTRUCTED: &str = "#6a3fb5";

/// The figure that the server's page leads with.
pub fn message(server: &ServerProfile) -> String {
    match (server.shares().first(), server.rates.first_observed) {
        (Some(first), _) => {
            let (source, unit) = (source_name(first.reconstructed), unit_name(first));
            format!("{} {source} {unit} changed", count_of(&first.share))
        }
        (None, Some(date)) => format!("watched since {date}"),
        (None, None) => "no answer yet".to_owned(),
    }
}

pub fn file(server: &ServerProfile) -> SiteFile {
    let message = message(server);
    let is_reconstructed = server.shares().first().is_some_and(|it| it.reconstructed);
    let colour = if is_reconstructed {
        RECONSTRUCTED
    } else {
        OBSERVED
    };
    let text_width = |text: &str| (CHARACTER_WIDTH * text.len() as f64).round();
    let label_width = text_width(LABEL) + 2.0 * PADDING;
    let message_width = text_width(&message) + 2.0 * PADDING;
    let parts = [
        (LABEL, GREY, 0.0, label_width),
        (&message, colour, label_width, message_width),
    ];
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(label_width + message_width) height=(HEIGHT)
            role="img" font-family="Verdana, DejaVu Sans, sans-serif" font-size="11" {
            title { (LABEL) ": " (message) }
            @for (words, fill, left, width) in parts {
                rect x=(left) width=(width) height=(HEIGHT) fill=(fill) {}
                text x=(left + PADDING) y="14" textLength=(text_width(words)) fill="#fff" { (words) }
            }
        }
    };
    SiteFile::of_server(server, BADGE_FILE, svg.into_string() + "\n")
}
