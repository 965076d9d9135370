//! The first screen of a server's page.

use maud::{Markup, html};

use crate::analysis::counts::tool_count;
use crate::analysis::{ServerEvent, ServerProfile};
use crate::assess::Assessment;
use crate::drift::Impact;
use crate::report::numbers::{thousands, thousands_of};
use crate::report::site::fragments::{explained_impact, explained_impacts, explained_source};
use crate::report::site::paths::{TOOLS_PAGE, event_address};
use crate::report::site::shares::{self, ScopedShare};
use crate::report::site::{event, terms};

pub fn all(server: &ServerProfile) -> Markup {
    let shares = server.shares().into_iter().map(|figure| ScopedShare {
        figure,
        servers: None,
    });
    html! {
        div.cards {
            section.card #how-often {
                h2 { "How often" }
                (shares::how_often(&shares.collect::<Vec<_>>()))
            }
            section.card #latest { h2 { "Latest change" } (latest_change(server)) }
            @if let Some(assessment) = server.assessment() {
                section.card #size { h2 { "Size" } (size(assessment)) }
            }
        }
    }
}

fn latest_change(server: &ServerProfile) -> Markup {
    let drift = || server.events.iter().filter(|event| event.is_drift());
    let latest = drift().next_back();
    let is_breaking = |event: &&ServerEvent| event.impacts().contains(Impact::Breaking);
    let earlier_break = drift()
        .rfind(is_breaking)
        .filter(|_| !latest.as_ref().is_some_and(is_breaking));
    let figures = &server.rates.figures;
    html! {
        @if let Some(latest) = latest {
            p.big.date { a href=(event_address(latest)) { (latest.revision.date) } }
            p {
                (event::versions(&latest.revision)) " "
                (explained_impacts(&latest.impacts()))
                (explained_source(latest.is_reconstructed()))
            }
        } @else {
            p.big.none { "None seen" }
            @if server.shares().is_empty() { p { "A change takes two answers to see." } }
        }
        div.also {
            @if let Some(event) = earlier_break {
                p.minor {
                    "Last " (explained_impact(Impact::Breaking)) " on "
                    a href=(event_address(event)) { (event.revision.date) } " "
                    (explained_source(event.is_reconstructed()))
                }
            }
            @if figures.observed_days > 0 {
                p.soft {
                    (thousands_of(figures.changes, "change")) " observed in all. "
                    "It answered on " (thousands(figures.availability.count))
                    " of " (thousands_of(figures.availability.of, "day")) " tried."
                }
            }
        }
    }
}

fn size(assessment: &Assessment) -> Markup {
    html! {
        p.big { (thousands(assessment.tokens)) }
        p {
            (terms::word("o200k tokens")) " for "
            @match tool_count(assessment) {
                0 => "no tools",
                tools => a href=(TOOLS_PAGE) { (thousands_of(tools, "tool")) },
            }
            ", at its last answer."
        }
    }
}
