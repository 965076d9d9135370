//! The front page.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::page::{badge, counted, frame, name, range, reconstructed, scrolling, words};
use super::{CHARTS, Charts, FEED, INDEX, Report, Server, answers, steps};
use crate::report::chart::{Chart, percent, thousands};

const TITLE: &str = "How often do MCP servers change their tool definitions?";
const LATEST: usize = 10;

const DATA: [(&str, &str); 5] = [
    (
        "servers.csv",
        "a row for each server: its rate, interval and denominators",
    ),
    ("tiers.csv", "the same for each tier"),
    ("days.csv", "a row for each server and date"),
    (
        "changes.csv",
        "a row for each change, with its rules and cause",
    ),
    ("analysis.json", "every figure"),
];

pub fn page(report: &Report, charts: &Charts) -> String {
    let has_rates = report.analysis.all.observed_days > 0;
    let past = html! {
        @if !report.release_counts().is_empty() {
            h2 #releases { "Past releases " (reconstructed()) }
            p.soft {
                "Old versions, installed afterwards with the dependencies of their day. They are in no daily rate."
            }
            @for chart in &charts.reconstructed { (figure(chart)) }
        }
    };
    let body = html! {
        h1 { (TITLE) }
        (scope(report))
        (answers::cards(report))
        @if has_rates {
            h2 { "Observed day by day" }
            @for chart in &charts.observed { (figure(chart)) }
            (latest(report))
        } @else {
            (past)
        }
        h2 #servers { "Servers" }
        (servers(report))
        @if has_rates { (past) }
        h2 #data { "Data" }
        ul.card.files {
            @for (file, what) in DATA { li { a href={ "data/" (file) } { (file) } span.soft { (what) } } }
            li { a href=(FEED) { (FEED) } span.soft { "an Atom feed of changes; each server has one too" } }
        }
        p.soft {
            "A change is one tool, prompt or resource template added, removed or modified, "
            "or the instructions modified. "
            "A day counts only if the server answered and there was an earlier answer to compare with. "
            "The figures describe this watchlist, and no wider population."
        }
    };
    frame(report, TITLE, "", body)
}

fn scope(report: &Report) -> Markup {
    let analysis = report.analysis;
    html! {
        p.lead {
            (counted(report.servers.len(), "server")) ", "
            (counted(report.servers.iter().filter_map(Server::tools).sum(), "tool"))
            @match report.period() {
                Some((first, last)) if first < last => {
                    ", recorded on " (counted(analysis.dates, "date")) " from " (first) " to " (last) "."
                }
                Some((_, last)) => { ", first recorded on " (last) "." }
                None => ".",
            }
        }
        @if let Some(until) = analysis.toolprint_until {
            p.soft { "Up to " (until) " the records are toolprint's, and less exact." }
        }
        @if !analysis.skipped.is_empty() {
            p.soft {
                "Left out as damaged, and named in analysis.json: " (counted(analysis.skipped.len(), "file")) "."
            }
        }
    }
}

fn figure(chart: &Chart) -> Markup {
    html! {
        @if let Some(figure) = chart.figure() {
            figure.card {
                (figure)
                a.download href={ (CHARTS) "/" (chart.name) ".svg" } aria-label={ (chart.title) ", as an SVG file" } {
                    "SVG"
                }
            }
        }
    }
}

fn latest(report: &Report) -> Markup {
    let drift = report.drift();
    html! {
        @if !drift.is_empty() {
            h2 #latest { "Latest changes" }
            ul.card.steps {
                @for (server, step) in drift.iter().take(LATEST) {
                    @let revision = &server.revisions[*step];
                    li.step.summary {
                        time { (revision.date) }
                        a href=(server.link_to_step(*step)) {
                            b { (name(server.name())) } " " (steps::versions(revision))
                        }
                        span { (steps::tally(&revision.edits)) }
                        @if let Some(severity) = steps::worst(revision) { (badge(severity)) }
                        span.soft { "cause: " (steps::causes(revision)) }
                    }
                }
            }
        }
    }
}

/// A cell that sorts by `key`. What is not known has no key, and sorts last either way.
fn number<T: ToString + Copy>(key: Option<T>, shown: impl FnOnce(T) -> String) -> Markup {
    html! {
        @match key {
            Some(key) => td.number data-key=(key.to_string()) { (shown(key)) },
            None => td.number.soft data-key="" { "–" },
        }
    }
}

fn servers(report: &Report) -> Markup {
    let has_rates = report.analysis.all.observed_days > 0;
    let mut servers: Vec<&Server> = report.servers.iter().collect();
    servers.sort_by_key(|server| Reverse(server.rates.figures.change_days));
    let rated = [
        "Days observed",
        "Days changed",
        "Rate",
        "95% interval",
        "Changes",
    ]
    .into_iter()
    .filter(|_| has_rates);
    let table = html! {
        table.sortable {
            thead {
                tr {
                    @for title in ["Server", "Tier", "Last probe"] { th scope="col" { (title) } }
                    @if !has_rates { th scope="col" { "Version" } }
                    @for title in ["Tools", "Tokens"].into_iter().chain(rated) {
                        th.number scope="col" { (title) }
                    }
                }
            }
            tbody {
                @for server in servers {
                    @let figures = &server.rates.figures;
                    tr {
                        th scope="row" { a href=(server.link(INDEX)) { (name(server.name())) } }
                        td.soft { (name(server.rates.tier.as_deref().unwrap_or_default())) }
                        td {
                            @if let Some(day) = server.rates.days.last() {
                                (words(day.status))
                                @if Some(day.date) != report.analysis.last_date { span.soft { ", " (day.date) } }
                            }
                        }
                        @if !has_rates {
                            td {
                                (name(server.last_answer().and_then(|look| look.version.as_deref()).unwrap_or_default()))
                            }
                        }
                        (number(server.tools(), thousands))
                        (number(server.assessment().map(|assessed| assessed.tokens), thousands))
                        @if has_rates {
                            (number(Some(figures.observed_days), thousands))
                            (number(Some(figures.change_days), thousands))
                            (number(figures.rate, percent))
                            (number(figures.interval.map(|[low, _]| low), |_| figures.interval.map(range).unwrap_or_default()))
                            (number(Some(figures.changes), thousands))
                        }
                    }
                }
            }
        }
    };
    scrolling("Servers", table)
}
