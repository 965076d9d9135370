//! A server's main page.

use maud::{Markup, html};

use super::frame::ServerPages;
use super::{cards, downloads, findings, startup, timeline, tools};
use crate::analysis::ServerProfile;
use crate::capture::Status;
use crate::report::chart;
use crate::report::site::figure::server_figure;
use crate::report::site::fragments::{explained_status, explained_tier, long_text, short_text};
use crate::report::site::paths::{INDEX_PAGE, SiteFile};
use crate::report::site::terms;

pub fn file(pages: &ServerPages) -> SiteFile {
    let server = pages.server;
    let content = html! {
        p.lead {
            @for (index, fact) in key_facts(server).iter().enumerate() {
                @if index > 0 { " · " }
                (fact)
            }
        }
        (warnings(server))
        (cards::all(server))
        (timeline::section(pages))
        (tools::overview(pages))
        (server_figure(server, &chart::tokens(server)))
        @if let Some(assessment) = server.assessment() { (findings::section(assessment)) }
        (startup::section(server))
        (downloads::section(pages))
    };
    pages.page(INDEX_PAGE, "", content)
}

fn key_facts(server: &ServerProfile) -> Vec<Markup> {
    let mut facts = Vec::new();
    let capture = server.latest.finding.as_ref().map(|it| &it.capture);
    if let Some(package) = capture.and_then(|it| it.package.as_ref()) {
        facts.push(html! { (short_text(&package.name)) " " (short_text(&package.version)) });
    } else if let Some(version) = server.version() {
        facts.push(html! { "version " (short_text(version)) });
    }
    if capture.is_some_and(|it| it.is_hosted()) {
        facts.push(html! { "hosted" });
    }
    if let Some(tier) = &server.rates.tier {
        facts.push(html! { "tier " (explained_tier(tier)) });
    }
    if let Some(date) = server.rates.first_observed {
        facts.push(html! { (terms::word("adopted")) " " (date) });
    }
    facts
}

fn warnings(server: &ServerProfile) -> Markup {
    let last_failure = server.last_entry().filter(|entry| !entry.answered());
    html! {
        @if let Some(entry) = last_failure {
            @let was_tried = !matches!(entry.status, Status::Skipped | Status::NotProbed);
            p.notice {
                b {
                    @if was_tried { "No answer on " } @else { "Not tried on " }
                    (entry.date) ": " (explained_status(entry.status)) "."
                }
                @if let Some(detail) = &server.latest.failure_detail {
                    " Reason: " (long_text(detail.trim_end_matches('.'))) "."
                }
                @if let Some(answer) = server.last_answer() {
                    " It last answered on " (answer.date) "."
                }
            }
        }
        @if let Some(notice) = deprecation_notice(server) {
            p.notice { b { "Deprecated: " } (long_text(notice)) }
        }
    }
}

fn deprecation_notice<'a>(server: &'a ServerProfile) -> Option<&'a str> {
    let package = server.latest.finding.as_ref()?.capture.package.as_ref()?;
    package.deprecated.as_deref()
}
