//! A server's page, and one for each year of its timeline.

use chrono::Datelike;
use maud::{Markup, html};

use super::gather::PastRelease;
use super::page::{badge, counted, frame, name, prose, range, reconstructed, scrolling, words};
use super::steps::step;
use super::{INDEX, Report, Server};
use crate::assess::Assessment;
use crate::history::RevisionKind;
use crate::report::chart::{self, Chart, percent, thousands};

const TO_TOP: &str = "../../";
const LATEST: usize = 12;

pub fn page(report: &Report, server: &Server) -> String {
    let days = &server.rates.days;
    let period = days
        .first()
        .map(|day| day.date)
        .zip(report.analysis.last_date)
        .filter(|(first, last)| first < last);
    let newest = server.revisions.len().saturating_sub(1);
    let body = html! {
        h1 { (name(server.name())) }
        (identity(server))
        (figures(server))
        (figure(&chart::calendar(vec![("", server.rates)], period)))
        (figure(&chart::tokens("Token cost", &server.costs)))
        h2 #timeline { "Timeline" }
        @if server.revisions.is_empty() {
            p { "No definitions of it have been recorded." }
        } @else {
            div.card.steps {
                @for (at, revision) in server.revisions.iter().enumerate().rev().take(LATEST) {
                    (step(revision, &server.anchor(at), at == newest && revision.occasion == RevisionKind::Change))
                }
            }
            @if server.revisions.len() > LATEST {
                p.years {
                    "These are the latest " (LATEST) " of " (server.revisions.len()) ". All, by year:" (years(server))
                }
            }
        }
        @if let Some(assessment) = server.assessment() { (findings(server, assessment)) }
        @if !server.releases.is_empty() { (releases(server)) }
    };
    frame(report, &name(server.name()), TO_TOP, body)
}

pub fn year(report: &Report, server: &Server, year: i32) -> String {
    let steps = server
        .revisions
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, revision)| revision.date.year() == year);
    let body = html! {
        h1 { a href=(INDEX) { (name(server.name())) } " in " (year) }
        p.years { "Years:" (years(server)) }
        div.card.steps { @for (at, revision) in steps { (step(revision, &server.anchor(at), false)) } }
    };
    frame(
        report,
        &format!("{} in {year}", name(server.name())),
        TO_TOP,
        body,
    )
}

fn years(server: &Server) -> Markup {
    html! { @for year in server.years() { " " a href={ (year) ".html" } { (year) } } }
}

fn figure(chart: &Chart) -> Markup {
    html! { @if let Some(figure) = chart.figure() { figure.card { (figure) } } }
}

fn identity(server: &Server) -> Markup {
    let package = server
        .finding
        .as_ref()
        .and_then(|finding| finding.capture.package.as_ref());
    let facts = [
        package.map(|package| format!("{} {}", name(&package.name), name(&package.version))),
        server
            .finding
            .as_ref()
            .filter(|finding| finding.capture.is_hosted())
            .map(|_| "hosted".to_owned()),
        server.rates.tier.as_deref().map(name),
        server
            .rates
            .first_observed
            .map(|date| format!("adopted {date}")),
    ];
    html! {
        p.lead { (facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")) }
        @if let Some(look) = server.series.looks.last().filter(|look| !look.answered()) {
            p {
                b { "No answer on " (look.date) ": " (words(look.status)) "." }
                @if let Some(answer) = server.last_answer() { " It last answered on " (answer.date) "." }
            }
        }
        @if let Some(why) = package.and_then(|package| package.deprecated.as_ref()) {
            p { b { "Deprecated: " } (name(why)) }
        }
    }
}

fn figures(server: &Server) -> Markup {
    let figures = &server.rates.figures;
    html! {
        div.cards {
            section.card {
                h2 { "Rate" }
                @if let Some((rate, interval)) = figures.rate.zip(figures.interval) {
                    p.big { (percent(rate)) }
                    p {
                        "It changed on "
                        (thousands(figures.change_days)) " of " (counted(figures.observed_days, "observed day")) "."
                    }
                    p.soft { "95% interval " (range(interval)) "." }
                } @else {
                    p.big.none { "None yet" }
                    p { "It has no observed day." }
                }
            }
            section.card {
                h2 { "Changes" }
                @if figures.observed_days + figures.changes == 0 {
                    p.big.none { "None yet" }
                    p { "A change takes two answers to see." }
                } @else {
                    p.big { (thousands(figures.changes)) }
                    @if figures.releases.of > 0 {
                        p {
                            (figures.releases.count) " of " (counted(figures.releases.of, "observed release"))
                            " changed a definition."
                        }
                    }
                    p.soft {
                        "It answered on " (thousands(figures.availability.count))
                        " of " (counted(figures.availability.of, "day")) " tried."
                    }
                }
            }
            @if let Some((assessment, tools)) = server.assessment().zip(server.tools()) {
                section.card {
                    h2 { "Tokens" }
                    p.big { (thousands(assessment.tokens)) }
                    p { "for " (counted(tools, "tool")) ", at its last answer." }
                }
            }
        }
    }
}

fn findings(server: &Server, assessment: &Assessment) -> Markup {
    let tools = server.tools().unwrap_or(0);
    let effects = assessment.effects.iter().map(|(effect, by_evidence)| {
        format!(
            "{} {}",
            by_evidence.values().map(|tools| tools.count).sum::<usize>(),
            effect.as_str()
        )
    });
    let flags = html! {
        table {
            thead {
                tr { @for title in ["Severity", "Flag", "Where", "What matched"] { th scope="col" { (title) } } }
            }
            tbody {
                @for flag in &assessment.flags {
                    tr {
                        td { (badge(flag.severity)) }
                        td { (name(&flag.id)) }
                        td.wraps { code { (name(&flag.name)) } " " code.soft { (name(&flag.path)) } }
                        td.wraps { (prose(&flag.text)) }
                    }
                }
            }
        }
    };
    let more: usize = assessment.more_flags.values().sum();
    html! {
        h2 #findings { "Findings" }
        @if tools > 0 {
            p {
                "Tools by effect, as far as their definitions say: " (effects.collect::<Vec<_>>().join(", ")) ". "
                "Well formed: " (assessment.conforming) " of " (tools) ". "
                "With behaviour hints: " (assessment.annotated) "."
            }
        }
        @if assessment.flags.is_empty() {
            p.soft { "Nothing is flagged." }
        } @else {
            (scrolling("Flags", flags))
            p.soft {
                "A flag is a pattern worth reading, not a verdict." @if more > 0 {
                    " Not listed: " (more) " more of the same kinds."
                }
            }
        }
    }
}

fn releases(server: &Server) -> Markup {
    let counts = server.release_counts();
    let cost = |past: &PastRelease| Some((past.release.published.date_naive(), past.tokens?));
    let costs: Vec<_> = server.releases.iter().filter_map(cost).collect();
    html! {
        h2 #releases { "Past releases " (reconstructed()) }
        p {
            (counts.changed) " of " (counted(counts.compared(), "compared release")) " changed a definition; "
            (counts.failed) " would not start. "
            span.soft {
                "Each was installed afterwards, with the dependencies of its day, and is dated by its publication. "
                "A difference across a release that is missing here, or would not start, is shown and not counted."
            }
        }
        (figure(&chart::tokens("Token cost, by reconstructed release", &costs)))
        div.card.steps {
            @for (at, PastRelease { release, revision, .. }) in server.releases.iter().enumerate().rev() {
                @match revision {
                    Some(revision) => (step(revision, &format!("release-{at}"), false)),
                    None => div.step {
                        p.summary {
                            time { (release.published.date_naive()) }
                            b { (name(&release.version)) }
                            span { "would not start: " (words(release.fetch_status)) }
                            @if let Some(detail) = &release.fetch_detail { span.soft { (name(detail)) } }
                        }
                    },
                }
            }
        }
    }
}
