//! The overview's first screen: how often, who and why.
//!
//! Observations answer where they can. Until then reconstructed releases do, marked as such.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::page::{counted, name, range, reconstructed, words};
use super::{INDEX, Report};
use crate::drift::{Cause, rule};
use crate::report::chart::{ReleaseCounts, percent, thousands};
use crate::watchlist::is_control;

const RANKED: usize = 5;

pub fn cards(report: &Report) -> Markup {
    html! {
        div.cards {
            section.card #how-often { h2 { "How often" } (how_often(report)) }
            section.card #who { h2 { "Who" } (who(report)) }
            section.card #why { h2 { "Why" } (why(report)) }
        }
    }
}

fn how_often(report: &Report) -> Markup {
    let (all, figures) = (&report.analysis.all, &report.analysis.headline);
    let past = ReleaseCounts::sum(
        report
            .release_counts()
            .into_iter()
            .map(|(_, counts)| counts),
    );
    html! {
        @if let Some((rate, interval)) = figures.rate.zip(figures.interval) {
            p.big { (percent(rate)) }
            p {
                "of observed server-days brought a change: "
                (thousands(figures.change_days)) " of " (thousands(figures.observed_days)) "."
            }
            p.soft { "95% interval " (range(interval)) "." }
            @if figures.releases.of > 0 {
                p.also {
                    b { (thousands(figures.releases.count)) " of " (thousands(figures.releases.of)) }
                    " observed releases changed a definition."
                }
            }
        } @else {
            @if past.compared() > 0 {
                p.big { (past.changed) small { " of " (past.compared()) } }
                p { "past releases changed a definition. " (reconstructed()) }
            }
            p.also[past.compared() > 0] {
                b { "No daily rate yet." } " A server's first observed day is the one after its adoption."
            }
        }
        @if let days @ 1.. = all.observed_days - figures.observed_days {
            p.soft {
                "Left out: frozen controls, with " (counted(all.changes - figures.changes, "change"))
                " in " (counted(days, "server-day")) "."
            }
        }
    }
}

/// Each row is a name, the length of its bar, and its figure.
fn ranking(rows: &[(Markup, f64, String)]) -> Markup {
    let longest = rows
        .iter()
        .map(|(_, length, _)| *length)
        .fold(f64::MIN_POSITIVE, f64::max);
    html! {
        ol.ranking {
            @for (name, length, figure) in rows.iter().take(RANKED) {
                li {
                    span { (name) } b { (figure) }
                    svg aria-hidden="true" {
                        rect.changed width={ (format!("{:.1}%", 100.0 * length / longest)) } height="100%" rx="2" {}
                    }
                }
            }
        }
    }
}

fn who(report: &Report) -> Markup {
    let link =
        |server: &super::Server| html! { a href=(server.link(INDEX)) { (name(server.name())) } };
    let live = || {
        report
            .servers
            .iter()
            .filter(|server| !is_control(server.rates.tier.as_deref()))
    };
    let mut changed: Vec<_> = live()
        .filter(|server| server.rates.figures.change_days > 0)
        .collect();
    changed.sort_by_key(|server| Reverse(server.rates.figures.change_days));
    let observed = live()
        .filter(|server| server.rates.figures.observed_days > 0)
        .count();
    if !changed.is_empty() {
        let rows = changed.iter().map(|server| {
            let figures = &server.rates.figures;
            (
                link(server),
                figures.change_days as f64,
                format!(
                    "{} of {}",
                    thousands(figures.change_days),
                    thousands(figures.observed_days)
                ),
            )
        });
        return html! {
            p { (changed.len()) " of " (counted(observed, "observed server")) " changed. By days with a change:" }
            (ranking(&rows.collect::<Vec<_>>()))
        };
    }
    let mut past: Vec<_> = report
        .servers
        .iter()
        .map(|server| (server, server.release_counts()))
        .collect();
    past.sort_by_key(|(_, counts)| Reverse((counts.changed, counts.compared())));
    let rows: Vec<_> = (past.iter().filter(|(_, counts)| counts.changed > 0))
        .map(|(server, counts)| {
            (
                link(server),
                counts.changed as f64,
                format!("{} of {}", counts.changed, counts.compared()),
            )
        })
        .collect();
    html! {
        @if rows.is_empty() {
            p { "No observed day has brought a change yet, frozen controls aside." }
        } @else {
            p { "Past releases that changed a definition: " (reconstructed()) }
            (ranking(&rows))
        }
    }
}

fn meaning(cause: Cause) -> &'static str {
    match cause {
        Cause::Release => "a new release",
        Cause::Dependency => "a dependency moved",
        Cause::Hosted => "a hosted endpoint changed",
        Cause::Unexplained => "unexplained",
        Cause::Unwatched => "no record of the cause",
        Cause::Config => "the watchlist was edited",
        Cause::Environment => "the probe's environment moved",
        Cause::Unstable => "it differs between probes",
    }
}

fn why(report: &Report) -> Markup {
    let figures = &report.analysis.headline;
    let ranked = |mut counts: Vec<(String, usize)>| {
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let row =
            |(name, count): &(String, usize)| (html! { (name) }, *count as f64, thousands(*count));
        ranking(&counts.iter().map(row).collect::<Vec<_>>())
    };
    let apart: usize = figures
        .apart
        .values()
        .flat_map(|by_severity| by_severity.values())
        .sum();
    let past = report.release_rules();
    html! {
        @if figures.changes > 0 {
            p { (counted(figures.changes, "change")) ", by cause:" }
            (ranked(figures.by_cause.iter().map(|(cause, count)| (meaning(*cause).to_owned(), *count)).collect()))
        } @else if past.is_empty() {
            p {
                "No change to explain yet. "
                "Each is put down to a release, a dependency or a hosted endpoint, or marked unexplained."
            }
        } @else {
            p { "No cause observed yet. In past releases, changes by rule: " (reconstructed()) }
            (ranked(past.iter().map(|(id, count)| (rule(id).map_or(name(id), |rule| words(rule.name)), *count)).collect()))
        }
        @if apart > 0 { p.soft { "Counted apart, as ours or unstable: " (thousands(apart)) "." } }
    }
}
