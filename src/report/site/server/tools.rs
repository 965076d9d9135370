//! Each of a server's definitions as it is now, with its history.

use maud::{Markup, html};

use super::frame::ServerPages;
use crate::analysis::{CurrentDefinition, DefinitionHistory, EventChange, ServerProfile};
use crate::json::pretty;
use crate::report::numbers::{source_name, thousands, thousands_of};
use crate::report::site::fragments::{
    explained_impacts, explained_source, forwarding_link, impact_badges, key_to_impacts,
    page_links, permalink, short_text,
};
use crate::report::site::paths::{
    SiteFile, TOOLS_PAGE, change_address, definition_address, definition_anchor, numbered_page,
};
use crate::report::site::quoted::{self, SiteMedium};
use crate::report::site::terms::{self, explained};
use crate::report::site::vocabulary::TermGroup;
use crate::report::site::{edit, event};
use crate::review::DefinitionOutline;
use crate::surface::Kind;

const PAGE_STEM: &str = "tools";
const DEFINITIONS_PER_PAGE: usize = 200;
/// Older changes get a line each, which links to the rest.
const MAX_CHANGES_IN_FULL: usize = 10;

/// The names, for the main page.
pub fn overview(pages: &ServerPages) -> Markup {
    let definitions = pages.definitions.iter();
    let current = definitions.filter(|it| !it.current.is_empty());
    html! {
        @if !pages.definitions.is_empty() {
            h2 #tools { "Tools" }
            div.card {
                ul.names {
                    @for definition in current.take(DEFINITIONS_PER_PAGE) {
                        li { (edit::linked_definition(definition.kind, definition.name)) }
                    }
                }
                p { a href=(TOOLS_PAGE) { "Every definition, present and past, with its history" } }
            }
        }
    }
}

pub fn files(pages: &ServerPages) -> Vec<SiteFile> {
    let chunks = pages.definitions.chunks(DEFINITIONS_PER_PAGE);
    let page_count = chunks.len();
    let mut files = Vec::new();
    for (index, definitions) in chunks.enumerate() {
        let content = html! {
            @if index == 0 { (forwarding_links(pages.definitions)) }
            p.lead { (source_of_definitions(pages.server)) }
            (key_to_impacts())
            (page_links(PAGE_STEM, page_count))
            @for alike in definitions.chunk_by(|a, b| group_title(a) == group_title(b)) {
                @if pages.server.has_known_surface() {
                    h2 { (group_title(&alike[0])) }
                } @else {
                    h2 { "Known only by name" }
                }
                div.card.steps { @for definition in alike { (section(definition)) } }
            }
        };
        files.push(pages.page(&numbered_page(PAGE_STEM, index), ": tools", content));
    }
    files
}

/// A definition's address is always on the first page, since it may move between the others.
fn forwarding_links(definitions: &[DefinitionHistory]) -> Markup {
    html! {
        @for (position, definition) in definitions.iter().enumerate().skip(DEFINITIONS_PER_PAGE) {
            @let anchor = definition_anchor(definition.kind, definition.name);
            @let page = numbered_page(PAGE_STEM, position / DEFINITIONS_PER_PAGE);
            (forwarding_link(&anchor, &format!("{page}#{anchor}"), &short_text(definition.name)))
        }
    }
}

fn source_of_definitions(server: &ServerProfile) -> Markup {
    html! {
        @if let Some(release) = server.stand_in_release() {
            "As served by version " (short_text(release.version)) ". " (explained_source(true))
        } @else if let Some(answer) = server.last_answer() {
            "As served on " (answer.date)
            @if let Some(version) = server.version() { ", by version " (short_text(version)) }
            ". " (explained_source(false))
        }
    }
}

fn group_title(definition: &DefinitionHistory) -> &'static str {
    match definition.kind {
        _ if definition.current.is_empty() => "No longer served",
        Kind::Instructions => "Instructions",
        Kind::Tool => "Tools",
        Kind::Prompt => "Prompts",
        Kind::ResourceTemplate => "Resource templates",
    }
}

fn section(definition: &DefinitionHistory) -> Markup {
    let (kind, name) = (definition.kind, definition.name);
    html! {
        div.step.definition {
            details id=(definition_anchor(kind, name)) {
                summary.summary {
                    span { (edit::definition_name(kind, name)) }
                    (history_in_brief(definition))
                }
                @for current in &definition.current { (current_definition(current)) }
                @if !definition.changes.is_empty() { h3.inside { "History" } }
                @for (index, change) in definition.changes.iter().rev().enumerate() {
                    (history_entry(*change, name, index < MAX_CHANGES_IN_FULL))
                }
            }
            (permalink(&definition_address(kind, name), &short_text(name)))
        }
    }
}

fn history_in_brief(definition: &DefinitionHistory) -> Markup {
    let Some(latest) = definition.latest_change() else {
        return html! { span.soft { "no change seen" } };
    };
    let mut counts = Vec::new();
    for is_reconstructed in [false, true] {
        let noun = format!("{} change", source_name(is_reconstructed));
        let count = definition.change_count(is_reconstructed);
        if count > 0 {
            counts.push(thousands_of(count, &noun));
        }
    }
    let recorded = &latest.edit.recorded;
    html! {
        span { (recorded.op.as_str()) " " time { (latest.event.revision.date) } }
        span { (impact_badges(&recorded.impacts)) }
        span.soft { (counts.join(", ")) }
    }
}

fn current_definition(current: &CurrentDefinition) -> Markup {
    let definition = current.item.definition();
    if let Some(instructions) = definition.as_str() {
        return html! { div.edit { (quoted::plain(instructions)) } };
    }
    let outline = DefinitionOutline::of_item(current.item);
    html! {
        div.edit {
            div.signature { (quoted::plain(&outline.signature)) }
            @for placed in &outline.texts {
                @let place = if placed.place.is_empty() { "description" } else { &placed.place };
                p.path { code { (short_text(place)) } }
                (quoted::plain(&placed.text))
            }
            @if let (Some(tokens), Some(effect)) = (current.tokens, current.effect) {
                p.soft {
                    (thousands(tokens)) " " (terms::word("o200k tokens")) ". Effect: "
                    (explained(TermGroup::Effect, effect.as_str(), effect.as_str())) "."
                }
            }
            details {
                summary { "The definition as JSON" }
                (quoted::whole(pretty(&definition).trim_end()))
            }
        }
    }
}

fn history_entry(change: EventChange, name: &str, has_details: bool) -> Markup {
    let (revision, recorded) = (&change.event.revision, &change.edit.recorded);
    html! {
        div.edit {
            p {
                a href=(change_address(change)) { (revision.date) " " (event::versions(revision)) } " "
                @if change.event.is_arrival() {
                    "first seen"
                } @else {
                    (explained_impacts(&recorded.impacts)) (edit::operation(recorded, name))
                }
                " " (explained_source(change.event.is_reconstructed()))
                @if !change.event.is_arrival() { " " (event::remarks(change.event)) }
            }
            @if has_details && !change.event.is_arrival() {
                (edit::edit_details(change.edit, SiteMedium::Page))
            }
        }
    }
}
