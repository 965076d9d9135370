//! What a server reaches for as it starts, and when each of those names was new.

use maud::{Markup, html};

use crate::analysis::ServerProfile;
use crate::history::StartupEvent;
use crate::report::site::fragments::{scrollable, short_text};
use crate::report::startup::{change_phrases, gap_reason, kind_title, list_of};
use crate::startup::{Startup, StartupKind};

pub fn section(server: &ServerProfile) -> Markup {
    let finding = server.latest.finding.as_ref();
    let startup = finding.and_then(|finding| finding.startup.clone());
    let events = &server.timeline.startup_events;
    html! {
        h2 #startup { "Start-up" }
        (lists(&startup.unwrap_or_default()))
        @if !events.is_empty() { (scrollable("Changes at start-up", events_table(events))) }
    }
}

fn lists(startup: &Startup) -> Markup {
    html! {
        ul {
            @for kind in StartupKind::ALL {
                li { b { (kind_title(kind)) ": " } (list_of(startup, kind)) }
            }
        }
        p.soft {
            "These are the decoy files that it opened and the hosts that it reached for as it \
             started in a sandbox, and the packages that declare an install script. They are \
             evidence, not a verdict, and are in no rate."
            @if let Some(gap) = startup.gap { " Not all was observed: " (gap_reason(gap)) "." }
        }
    }
}

fn events_table(events: &[StartupEvent]) -> Markup {
    let titles = ["Date", "Version", "Seen for the first time"];
    html! {
        table {
            thead { tr { @for title in titles { th scope="col" { (title) } } } }
            tbody { @for event in events.iter().rev() { (event_row(event)) } }
        }
    }
}

fn event_row(event: &StartupEvent) -> Markup {
    html! {
        tr {
            th scope="row" { (event.date) }
            td { (short_text(event.version.as_deref().unwrap_or_default())) }
            td.wraps { (change_phrases(&event.changes, |_| None).join("; ")) }
        }
    }
}
