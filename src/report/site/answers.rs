//! The front page's first screen: how often servers change, which ones do, and why.
//!
//! Each answer comes from observations if there are any. Until then it comes from past releases,
//! and is marked as reconstructed.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::fragments::{as_words, linked_name, reconstructed_tag, short_text};
use crate::analysis::counts::most_common_first;
use crate::analysis::releases::ReleaseCounts;
use crate::analysis::stats::Interval;
use crate::analysis::{DatasetProfile, Figures, ServerProfile};
use crate::drift::{Cause, rule};
use crate::report::numbers::{percent, percent_range, thousands, thousands_of};

const MAX_RANKED: usize = 5;

pub fn cards(dataset: &DatasetProfile) -> Markup {
    html! {
        div.cards {
            section.card #how-often { h2 { "How often" } (how_often(dataset)) }
            section.card #who { h2 { "Who" } (who(dataset)) }
            section.card #why { h2 { "Why" } (why(dataset)) }
        }
    }
}

fn how_often(dataset: &DatasetProfile) -> Markup {
    let figures = &dataset.analysis.headline;
    let controls = dataset.analysis.controls();
    html! {
        @if let (Some(rate), Some(interval)) = (figures.rate, figures.interval) {
            (observed_rate(figures, rate, interval))
        } @else {
            (no_rate_yet(dataset.release_counts()))
        }
        @if controls.observed_days > 0 {
            p.soft {
                "Left out: frozen controls, with " (thousands_of(controls.changes, "change"))
                " in " (thousands_of(controls.observed_days, "server-day")) "."
            }
        }
    }
}

fn observed_rate(figures: &Figures, rate: f64, interval: Interval) -> Markup {
    let releases = &figures.releases;
    html! {
        p.big { (percent(rate)) }
        p {
            "of observed server-days brought a change: "
            (thousands(figures.change_days)) " of " (thousands(figures.observed_days)) "."
        }
        p.soft { "95% interval " (percent_range(interval)) "." }
        @if releases.of > 0 {
            p.also {
                b { (thousands(releases.count)) " of " (thousands(releases.of)) }
                " observed releases changed a definition."
            }
        }
    }
}

fn no_rate_yet(releases: ReleaseCounts) -> Markup {
    let has_compared_releases = releases.compared() > 0;
    html! {
        @if has_compared_releases {
            p.big { (releases.changed) small { " of " (releases.compared()) } }
            p { "past releases changed a definition. " (reconstructed_tag()) }
        }
        p.also[has_compared_releases] {
            b { "No daily rate yet." }
            " A server's first observed day is the one after its adoption."
        }
    }
}

fn who(dataset: &DatasetProfile) -> Markup {
    let changed = dataset.changed_servers();
    if !changed.is_empty() {
        let observed = thousands_of(dataset.observed_server_count(), "observed server");
        let rows: Vec<RankingRow> = changed.into_iter().map(change_days_row).collect();
        return html! {
            p { (rows.len()) " of " (observed) " changed. By days with a change:" }
            (ranking(&rows))
        };
    }

    let rows: Vec<RankingRow> = dataset
        .servers_by_changed_releases()
        .into_iter()
        .map(changed_releases_row)
        .filter(|row| row.count > 0)
        .collect();
    if rows.is_empty() {
        return html! { p { "No observed day has brought a change yet, frozen controls aside." } };
    }
    html! {
        p { "Past releases that changed a definition: " (reconstructed_tag()) }
        (ranking(&rows))
    }
}

fn change_days_row(server: &ServerProfile) -> RankingRow {
    let figures = &server.rates.figures;
    RankingRow {
        name: linked_name(server),
        count: figures.change_days,
        value: format!(
            "{} of {}",
            thousands(figures.change_days),
            thousands(figures.observed_days)
        ),
    }
}

fn changed_releases_row(server: &ServerProfile) -> RankingRow {
    let counts = server.release_counts();
    RankingRow {
        name: linked_name(server),
        count: counts.changed,
        value: format!("{} of {}", counts.changed, counts.compared()),
    }
}

fn why(dataset: &DatasetProfile) -> Markup {
    let figures = &dataset.analysis.headline;
    let release_changes = dataset.release_changes_by_rule();
    let not_drift = figures.not_drift_total();
    html! {
        @if figures.changes > 0 {
            p { (thousands_of(figures.changes, "change")) ", by cause:" }
            (ranking_of_counts(&figures.by_cause, |cause| cause_in_words(*cause).to_owned()))
        } @else if !release_changes.is_empty() {
            p { "No cause observed yet. In past releases, changes by rule: " (reconstructed_tag()) }
            (ranking_of_counts(&release_changes, |id| rule_in_words(id)))
        } @else {
            p {
                "No change to explain yet. "
                "Each is put down to a release, a dependency or a hosted endpoint, "
                "or marked unexplained."
            }
        }
        @if not_drift > 0 {
            p.soft { "Counted apart, as ours or unstable: " (thousands(not_drift)) "." }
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

fn rule_in_words(id: &str) -> String {
    match rule(id) {
        Some(rule) => as_words(rule.name),
        None => short_text(id),
    }
}

struct RankingRow {
    name: Markup,
    /// Sets the length of the row's bar.
    count: usize,
    /// Written beside the name.
    value: String,
}

fn ranking_of_counts<K>(counts: &BTreeMap<K, usize>, name_of: impl Fn(&K) -> String) -> Markup {
    let mut rows = Vec::new();
    for (key, count) in most_common_first(counts) {
        rows.push(RankingRow {
            name: html! { (name_of(key)) },
            count,
            value: thousands(count),
        });
    }
    ranking(&rows)
}

/// The first few rows, each with a bar.
fn ranking(rows: &[RankingRow]) -> Markup {
    let longest = rows.iter().map(|row| row.count).max().unwrap_or(0).max(1);
    html! {
        ol.ranking {
            @for row in rows.iter().take(MAX_RANKED) {
                @let width = format!("{:.1}%", 100.0 * row.count as f64 / longest as f64);
                li {
                    span { (row.name) }
                    b { (row.value) }
                    svg aria-hidden="true" { rect.changed width=(width) height="100%" rx="2" {} }
                }
            }
        }
    }
}
