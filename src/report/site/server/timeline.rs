//! A server's events, observed and reconstructed, newest first.

use chrono::Datelike;
use maud::{Markup, html};

use super::frame::ServerPages;
use crate::analysis::{ServerEvent, ServerEventKind, ServerProfile};
use crate::report::chart;
use crate::report::numbers::{thousands, thousands_of};
use crate::report::site::event::{self, Disclosure};
use crate::report::site::figure::server_figure;
use crate::report::site::fragments::{explained_source, forwarding_link, key_to_impacts};
use crate::report::site::paths::{COMPARE_PAGE, SiteFile, event_address, event_anchor, year_page};

/// Older events are only on the pages of their years.
const MAX_LATEST_EVENTS: usize = 20;
/// How many of the latest observed revisions can always be found by their anchors on the main page.
const ANCHORED_REVISIONS: usize = 12;

/// For the main page.
pub fn section(pages: &ServerPages) -> Markup {
    let server = pages.server;
    let events = &server.events;
    let (older, latest) = events.split_at(events.len().saturating_sub(MAX_LATEST_EVENTS));
    html! {
        h2 #timeline { "Timeline" }
        (forwarding_links(server, older))
        (server_figure(server, &chart::server_timeline(server)))
        @if !server.past_releases.is_empty() { (release_counts(server)) }
        @if pages.comparisons.is_some() {
            p {
                "For the net difference, "
                a href=(COMPARE_PAGE) { "compare a version with the newest" } "."
            }
        }
        @if events.is_empty() {
            p { "No definitions of it have been recorded." }
        } @else {
            (key())
            div.card.steps {
                @for (index, event) in latest.iter().rev().enumerate() {
                    (event::section(event, disclosure(index, event)))
                }
            }
        }
        @if !older.is_empty() {
            p.links {
                "These are the latest " (MAX_LATEST_EVENTS) " of " (thousands(events.len()))
                ". All, by year:"
                @for year in server.years() { " " a href=(year_page(year)) { (year) } }
            }
        }
    }
}

pub fn year_files(pages: &ServerPages) -> Vec<SiteFile> {
    let year_of = |event: &ServerEvent| event.revision.date.year();
    let mut files = Vec::new();
    for events in pages
        .server
        .events
        .chunk_by(|a, b| year_of(a) == year_of(b))
    {
        let year = year_of(&events[0]);
        let content = html! {
            (key())
            div.card.steps {
                @for event in events.iter().rev() { (event::section(event, Disclosure::Closed)) }
            }
        };
        files.push(pages.page(&year_page(year), &format!(" in {year}"), content));
    }
    files
}

fn key() -> Markup {
    html! {
        (key_to_impacts())
        p.soft.key {
            "Each row is " (explained_source(false)) " or " (explained_source(true))
            ". A reconstructed release is dated by its publication."
        }
    }
}

/// The newest event starts open, if it is a change.
fn disclosure(index: usize, event: &ServerEvent) -> Disclosure {
    if index == 0 && event.has_changes() {
        Disclosure::Open
    } else {
        Disclosure::Closed
    }
}

fn release_counts(server: &ServerProfile) -> Markup {
    let counts = server.release_counts();
    html! {
        p #releases {
            (counts.changed) " of " (thousands_of(counts.compared(), "compared release"))
            " changed a definition; " (counts.failed) " would not start. "
            (explained_source(true))
        }
    }
}

/// Keeps links to the main page working: those to `older` events, which have left it, and those
/// that name a release by its position, as `#release-16`.
fn forwarding_links(server: &ServerProfile, older: &[ServerEvent]) -> Markup {
    let mut forwarded = Vec::new();
    for event in &server.events {
        if let ServerEventKind::PastRelease { position } = event.kind {
            forwarded.push((format!("release-{position}"), event));
        }
    }
    // The script finds any other anchor's page from the year that it starts with.
    let mut revisions = 0;
    for event in older.iter().rev() {
        let is_kept = match event.kind {
            ServerEventKind::PastRelease { .. } | ServerEventKind::FailedRelease(_) => true,
            ServerEventKind::Observed { .. } => {
                revisions += 1;
                revisions <= ANCHORED_REVISIONS
            }
            ServerEventKind::QuietRelease { .. } | ServerEventKind::PastDependency => false,
        };
        if is_kept {
            forwarded.push((event_anchor(event), event));
        }
    }
    html! {
        @for (anchor, event) in forwarded {
            @let subject = format!("{} {}", event.revision.date, event::versions(&event.revision));
            (forwarding_link(&anchor, &event_address(event), &subject))
        }
    }
}
