//! The small pieces that pages share.

use maud::{Markup, html};

use super::paths::{INDEX_PAGE, server_link};
use crate::analysis::ServerProfile;
use crate::drift::{Impacts, Severity};
use crate::text::{escape_invisible, shorten};

const MAX_SHORT_TEXT: usize = 200;

/// An untrusted name or other short text, on one line.
pub fn short_text(text: &str) -> String {
    escape_invisible(&shorten(text, MAX_SHORT_TEXT)).into_owned()
}

/// Longer untrusted text, which keeps its line breaks.
pub fn long_text(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(escape_invisible).collect();
    lines.join("\n")
}

/// An identifier such as `needs_credentials`, as words.
pub fn as_words(identifier: impl ToString) -> String {
    identifier.to_string().replace(['_', '-'], " ")
}

pub fn severity_badge(severity: Severity) -> Markup {
    html! { span class={ "badge " (severity.as_str()) } { (severity.as_str()) } }
}

/// Each badge is followed by a space, which keeps them apart in a feed reader too.
pub fn impact_badges(impacts: &Impacts) -> Markup {
    html! { @for impact in impacts.iter() { span class={ "badge " (impact) } { (impact) } " " } }
}

/// Marks a figure that comes from past releases, and not from observations.
pub fn reconstructed_tag() -> Markup {
    html! { span.tag { "reconstructed" } }
}

/// A server's name, as a link from the front page to the server's page.
pub fn linked_name(server: &ServerProfile) -> Markup {
    html! { a href=(server_link(server, INDEX_PAGE)) { (short_text(server.name())) } }
}

/// Lets a table scroll by itself on a narrow screen, by keyboard too.
pub fn scrollable(label: &str, table: Markup) -> Markup {
    html! { div.card.scroll tabindex="0" role="group" aria-label=(label) { (table) } }
}
