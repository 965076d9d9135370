//! The front page.

use maud::{Markup, html};

use super::charts::SiteCharts;
use super::fragments::{impact_badges, reconstructed_tag, short_text};
use super::page::frame;
use super::paths::{FEED_FILE, chart_path, revision_link};
use super::{answers, revision, server_table};
use crate::analysis::counts::distinct_impacts;
use crate::analysis::{DatasetProfile, ServerRevision};
use crate::report::chart::Chart;
use crate::report::numbers::thousands_of;

const TITLE: &str = "How often do MCP servers change their tool definitions?";
const MAX_LATEST_CHANGES: usize = 10;

pub fn page(dataset: &DatasetProfile, charts: &SiteCharts) -> String {
    let content = html! {
        h1 { (TITLE) }
        (scope(dataset))
        (answers::cards(dataset))
        // Past releases come first only as long as there are no rates to show.
        @if dataset.analysis.has_rates() {
            h2 { "Observed day by day" }
            @for chart in &charts.observed { (figure_with_download(chart)) }
            (latest_changes(dataset))
            (server_table::section(dataset))
            (past_releases(dataset, charts))
        } @else {
            (past_releases(dataset, charts))
            (server_table::section(dataset))
        }
        (downloads())
        p.soft {
            "A change is one tool, prompt or resource template added, removed or modified, "
            "or the instructions modified. "
            "A day counts only if the server answered "
            "and there was an earlier answer to compare with. "
            "The figures describe this watchlist, and no wider population."
        }
    };
    frame(dataset.analysis, TITLE, "", content)
}

/// What the figures cover, and what makes them less exact.
fn scope(dataset: &DatasetProfile) -> Markup {
    let analysis = dataset.analysis;
    let servers = thousands_of(dataset.servers.len(), "server");
    let tools = thousands_of(dataset.tool_count(), "tool");
    let recorded = match analysis.recorded_range() {
        Some(range) if range.has_several_days() => {
            let dates = thousands_of(analysis.dates, "date");
            format!(
                ", recorded on {dates} from {} to {}",
                range.first, range.last
            )
        }
        Some(range) => format!(", first recorded on {}", range.last),
        None => String::new(),
    };
    html! {
        p.lead { (servers) ", " (tools) (recorded) "." }
        @if let Some(until) = analysis.imported_until {
            p.soft { "Up to " (until) " the records are toolprint's, and less exact." }
        }
        @if !analysis.skipped.is_empty() {
            p.soft {
                "Left out as damaged, and named in analysis.json: "
                (thousands_of(analysis.skipped.len(), "file")) "."
            }
        }
    }
}

fn figure_with_download(chart: &Chart) -> Markup {
    let link_label = format!("{}, as an SVG file", chart.title);
    html! {
        @if let Some(content) = chart.figure_content() {
            figure.card {
                (content)
                a.download href=(chart_path(chart)) aria-label=(link_label) { "SVG" }
            }
        }
    }
}

fn latest_changes(dataset: &DatasetProfile) -> Markup {
    let newest_first = dataset.drift_newest_first();
    html! {
        @if !newest_first.is_empty() {
            h2 #latest { "Latest changes" }
            ul.card.steps {
                @for drift in newest_first.iter().take(MAX_LATEST_CHANGES) { (change_item(*drift)) }
            }
        }
    }
}

fn change_item(drift: ServerRevision) -> Markup {
    html! {
        li.step.summary {
            time { (drift.revision.date) }
            a href=(revision_link(drift)) {
                b { (short_text(drift.server.name())) } " " (revision::versions(drift.revision))
            }
            span { (impact_badges(&distinct_impacts(drift.revision))) }
            span { (revision::edit_counts(drift.revision)) }
            span.soft { "cause: " (revision::causes(drift.revision)) }
        }
    }
}

fn past_releases(dataset: &DatasetProfile, charts: &SiteCharts) -> Markup {
    html! {
        @if dataset.has_past_releases() {
            h2 #releases { "Past releases " (reconstructed_tag()) }
            p.soft {
                "Old versions, installed afterwards with the dependencies of their day. "
                "They are in no observed rate."
            }
            @for chart in &charts.reconstructed { (figure_with_download(chart)) }
            @if let Some(chart) = &charts.past_days { (figure_with_download(chart)) }
        }
    }
}

fn downloads() -> Markup {
    html! {
        h2 #data { "Data" }
        ul.card.files {
            (data_item("servers.csv", "a row for each server: its rate, interval and denominators"))
            (data_item("tiers.csv", "the same for each tier"))
            (data_item("days.csv", "a row for each server and date"))
            (data_item("changes.csv", "a row for each change, with its impacts, rules and cause"))
            (data_item("analysis.json", "every figure"))
            li {
                a href=(FEED_FILE) { (FEED_FILE) }
                span.soft { "an Atom feed of changes; each server has one too" }
            }
        }
    }
}

fn data_item(file: &str, description: &str) -> Markup {
    html! { li { a href={ "data/" (file) } { (file) } span.soft { (description) } } }
}
