//! The front page.

use maud::{Markup, html};

use super::change_list::ChangePages;
use super::charts::SiteCharts;
use super::figure::FrontFigures;
use super::fragments::{download, explained_source};
use super::page::frame;
use super::paths::{FEED_FILE, INDEX_PAGE, METHODS_PAGE, SERIOUS_FEED_FILE, SiteFile};
use super::{answers, data, feeds, server_table, terms};
use crate::analysis::DatasetProfile;
use crate::report::chart;
use crate::report::numbers::thousands_of;

const TITLE: &str = "How often do MCP servers change their tool definitions?";

pub fn file(dataset: &DatasetProfile, charts: &SiteCharts, change_pages: &ChangePages) -> SiteFile {
    let figures = FrontFigures {
        dataset,
        change_pages,
    };
    let mut chart_sections = [observed(&figures, charts), reconstructed(&figures, charts)];
    if dataset.shares().first().is_some_and(|it| it.reconstructed) {
        chart_sections.reverse();
    }
    let content = html! {
        h1 { (TITLE) }
        (scope(dataset))
        (answers::cards(dataset))
        // Without a reconstructed past, the calendar says the same.
        @if dataset.past.is_some() { (figures.figure(&chart::timeline(dataset))) }
        (change_pages.latest())
        (server_table::section(dataset))
        @for section in chart_sections { (section) }
        (downloads(dataset))
    };
    SiteFile::new(INDEX_PAGE, frame(dataset.analysis, TITLE, "", content))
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
        p.lead {
            (servers) ", " (tools) (recorded) ". "
            "The figures describe this list alone. " a href=(METHODS_PAGE) { "Methods" }
        }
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

fn observed(figures: &FrontFigures, charts: &SiteCharts) -> Markup {
    html! {
        @if figures.dataset.analysis.has_rates() {
            h2 #observed { "Day by day " (explained_source(false)) }
            p.soft { (about_charts()) }
            @for chart in &charts.observed { (figures.figure_with_download(chart)) }
        }
    }
}

fn reconstructed(figures: &FrontFigures, charts: &SiteCharts) -> Markup {
    html! {
        @if figures.dataset.past.is_some() {
            h2 #releases { "The past " (explained_source(true)) }
            p.soft {
                "Old versions, installed afterwards with the dependencies of their day. "
                "They are in no observed rate. " (about_charts())
            }
            @for chart in charts.past_days.iter().chain(&charts.reconstructed) {
                (figures.figure_with_download(chart))
            }
        }
    }
}

fn about_charts() -> Markup {
    html! {
        "A mark links to what it counts. Where colours run from critical to info, they give the "
        (terms::word("severity")) "."
    }
}

fn downloads(dataset: &DatasetProfile) -> Markup {
    html! {
        h2 #data { "Data" }
        ul.card.files {
            @for (path, description) in data::catalogue(dataset) {
                (download(&format!("data/{path}"), &path, description))
            }
            (download(FEED_FILE, FEED_FILE, "an Atom feed of observed changes"))
            (download(SERIOUS_FEED_FILE, SERIOUS_FEED_FILE, feeds::SERIOUS_DESCRIPTION))
        }
        p.soft { "Each server's page has its own JSON file, feeds and badge." }
    }
}
