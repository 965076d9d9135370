//! The small pieces that pages share.

use maud::{Markup, Render, html};
use strum::IntoEnumIterator;

use super::paths::{INDEX_PAGE, numbered_page, server_link};
use super::terms::{self, explained};
use super::vocabulary::TermGroup;
use crate::analysis::ServerProfile;
use crate::capture::Status;
use crate::drift::{Cause, Impact, Impacts, Severity};
use crate::report::numbers::source_name;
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

pub fn impact_badge(impact: Impact) -> Markup {
    html! { span class={ "badge " (impact) } { (impact) } }
}

/// For a place that can hold no link. A space follows each, which parts them in a feed reader too.
pub fn impact_badges(impacts: &Impacts) -> Markup {
    html! { @for impact in impacts.iter() { (impact_badge(impact)) " " } }
}

pub fn explained_impact(impact: Impact) -> Markup {
    explained(TermGroup::Impact, impact.into(), impact_badge(impact))
}

pub fn explained_impacts(impacts: &Impacts) -> Markup {
    html! { @for impact in impacts.iter() { (explained_impact(impact)) " " } }
}

/// Stands above rows that open, whose own labels cannot be links.
pub fn key_to_impacts() -> Markup {
    html! {
        p.soft.key {
            (terms::word_as("impact", "Impacts")) ", the most serious first: "
            @for impact in Impact::iter() { (explained_impact(impact)) " " }
        }
    }
}

pub fn explained_severity(severity: Severity) -> Markup {
    explained(TermGroup::Severity, severity.as_str(), severity.as_str())
}

pub fn explained_cause(cause: Cause, shown: impl Render) -> Markup {
    explained(TermGroup::Cause, &cause.to_string(), shown)
}

pub fn explained_status(status: Status) -> Markup {
    explained(TermGroup::Status, &status.to_string(), as_words(status))
}

/// A tier can have any name, and only the usual ones have a meaning of their own.
pub fn explained_tier(tier: &str) -> Markup {
    if terms::is_known(TermGroup::Tier, tier) {
        explained(TermGroup::Tier, tier, tier)
    } else {
        terms::word_as("tier", short_text(tier))
    }
}

/// Says whether something was observed or reconstructed, in a place that can hold no link.
pub fn source_tag(is_reconstructed: bool) -> Markup {
    let name = source_name(is_reconstructed);
    html! { span class={ "tag " (name) } { (name) } }
}

pub fn explained_source(is_reconstructed: bool) -> Markup {
    terms::word_as(source_name(is_reconstructed), source_tag(is_reconstructed))
}

/// A server's name, as a link from the site's root to the server's page.
pub fn linked_name(server: &ServerProfile) -> Markup {
    html! { a href=(server_link(server, INDEX_PAGE)) { (short_text(server.name())) } }
}

pub fn permalink(address: &str, subject: &str) -> Markup {
    html! { a.permalink href=(address) aria-label={ "Link to " (subject) } { "Link" } }
}

/// Keeps an anchor alive whose subject is on another page. The script follows the link at once,
/// and without the script it shows when the anchor is opened.
pub fn forwarding_link(anchor: &str, address: &str, subject: &str) -> Markup {
    html! { a.forward id=(anchor) href=(address) { "Continue to " (subject) } }
}

/// Links to each page of a long list.
pub fn page_links(stem: &str, page_count: usize) -> Markup {
    html! {
        @if page_count > 1 {
            p.links {
                "Pages:"
                @for index in 0..page_count {
                    " " a href=(numbered_page(stem, index)) { (index + 1) }
                }
            }
        }
    }
}

/// A row of a list of downloads.
pub fn download(address: &str, name: &str, description: &str) -> Markup {
    html! { li { a href=(address) { (name) } " " span.soft { (description) } } }
}

/// Lets a table scroll by itself on a narrow screen, by keyboard too.
pub fn scrollable(label: &str, table: Markup) -> Markup {
    html! { div.card.scroll tabindex="0" role="group" aria-label=(label) { (table) } }
}
