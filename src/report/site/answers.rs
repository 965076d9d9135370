//! The front page's first screen: how often servers change, which ones do, and why.
//!
//! All three lead with the history that has the most evidence, and say which one that is.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::fragments::{explained_cause, explained_source, linked_name};
use super::shares::{self, ScopedShare, count_of, unit_name};
use super::terms::{self, explained};
use super::vocabulary::TermGroup;
use crate::analysis::counts::most_common_first;
use crate::analysis::{ChangeShare, DatasetProfile, ServerProfile};
use crate::drift::Cause;
use crate::report::numbers::{percent, percent_range, thousands, thousands_of};

const MAX_RANKED: usize = 5;

pub fn cards(dataset: &DatasetProfile) -> Markup {
    let shares = dataset.shares();
    let leads_with_past = shares.first().is_some_and(|first| first.reconstructed);
    html! {
        div.cards {
            section.card #how-often { h2 { "How often" } (how_often(dataset, &shares)) }
            section.card #who { h2 { "Who" } (who(dataset, shares.first())) }
            section.card #why { h2 { "Why" } (why(dataset, leads_with_past)) }
        }
    }
}

fn how_often(dataset: &DatasetProfile, shares: &[ChangeShare]) -> Markup {
    let scoped = shares.iter().map(|figure| ScopedShare {
        figure: *figure,
        servers: Some(dataset.servers_behind(figure)),
    });
    let controls = dataset.analysis.controls();
    html! {
        (shares::how_often(&scoped.collect::<Vec<_>>()))
        @if dataset.servers.iter().any(|server| server.rates.is_control()) {
            p.soft {
                "Left out: " (explained(TermGroup::Tier, "frozen-control", "frozen controls"))
                @if controls.observed_days > 0 {
                    ", with " (thousands_of(controls.changes, "change"))
                    " in " (thousands_of(controls.observed_days, "observed server-day"))
                }
                "."
            }
        }
    }
}

fn who(dataset: &DatasetProfile, whole: Option<&ChangeShare>) -> Markup {
    let Some(whole) = whole else {
        return html! { p { "No server has been compared with an earlier answer yet." } };
    };
    let ranked = dataset.ranking(whole);
    let top = &ranked[..ranked.len().min(MAX_RANKED)];
    let intervals = top.iter().filter_map(|(_, part)| part.share.interval);
    let highest = intervals.map(|it| it.high).fold(0.0, f64::max);
    html! {
        p {
            (thousands(ranked.len())) " of " (thousands_of(dataset.servers_behind(whole), "server"))
            " changed. "
            @if !top.is_empty() { "By share of " (unit_name(whole)) ": " }
            (explained_source(whole.reconstructed))
        }
        @if !top.is_empty() {
            ol.ranking.intervals {
                @for (server, part) in top { (ranked_server(server, part, highest)) }
            }
            p.soft { "Each line spans the " (terms::word("95% interval")) "." }
        }
    }
}

/// `highest` is the share at the right edge.
fn ranked_server(server: &ServerProfile, part: &ChangeShare, highest: f64) -> Markup {
    let (Some(share), Some(interval)) = (part.share.share, part.share.interval) else {
        return html! {};
    };
    let x = |value: f64| bar_length(value, highest);
    html! {
        li {
            span { (linked_name(server)) " " small.soft { (count_of(&part.share)) } }
            b { (percent(share)) }
            svg aria-hidden="true" {
                line.whisker x1=(x(interval.low)) x2=(x(interval.high)) y1="50%" y2="50%" {}
                circle class=(fill(part.reconstructed)) cx=(x(share)) cy="50%" r="4" {}
            }
            small.soft { (percent_range(interval)) }
        }
    }
}

fn bar_length(value: f64, highest: f64) -> String {
    format!("{:.1}%", 100.0 * value / highest)
}

fn fill(is_reconstructed: bool) -> &'static str {
    if is_reconstructed {
        "past-change"
    } else {
        "changed"
    }
}

fn why(dataset: &DatasetProfile, leads_with_past: bool) -> Markup {
    let figures = &dataset.analysis.headline;
    let past = dataset.past_changes_by_cause();
    let mut sources = vec![(false, &figures.by_cause), (true, &past)];
    if leads_with_past {
        sources.reverse();
    }
    sources.retain(|(_, counts)| !counts.is_empty());
    let has_only_releases = dataset.past.is_some_and(|it| it.headline.changes == 0);
    html! {
        @for (is_reconstructed, counts) in &sources {
            (causes(counts, *is_reconstructed))
            @if *is_reconstructed && has_only_releases {
                p.soft { "Only releases were compared, so these include what dependencies did." }
            } @else if *is_reconstructed {
                p.soft { "Only the changes on reconstructed days are counted here." }
            }
        }
        @if sources.is_empty() {
            p {
                "No change to explain yet. Each gets a " (terms::word("cause"))
                ": a release, a dependency or a hosted endpoint, or else it is marked unexplained."
            }
        }
        @if figures.not_drift_total() > 0 {
            p.soft {
                "Counted apart, as " (terms::word("not drift")) ": "
                @for (index, (cause, count)) in figures.not_drift_by_cause().iter().enumerate() {
                    @if index > 0 { ", " }
                    (explained_cause(*cause, cause.to_string())) " " (thousands(*count))
                }
                "."
            }
        }
    }
}

/// `counts` is not empty.
fn causes(counts: &BTreeMap<Cause, usize>, is_reconstructed: bool) -> Markup {
    let ranked = most_common_first(counts);
    let highest = ranked[0].1 as f64;
    html! {
        p {
            (thousands_of(counts.values().sum(), "change")) ", by " (terms::word("cause")) ": "
            (explained_source(is_reconstructed))
        }
        ol.ranking {
            @for (cause, count) in ranked {
                @let width = bar_length(count as f64, highest);
                li {
                    span { (explained_cause(*cause, cause_in_words(*cause))) }
                    b { (thousands(count)) }
                    svg aria-hidden="true" {
                        rect class=(fill(is_reconstructed)) width=(width) height="5" rx="2" {}
                    }
                }
            }
        }
    }
}

fn cause_in_words(cause: Cause) -> &'static str {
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
