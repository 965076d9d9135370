//! The table of servers, which `script/tables.js` makes sortable. Its first page is on the front page.

use maud::{Markup, html};

use super::fragments::{
    explained_source, explained_status, explained_tier, linked_name, page_links, scrollable,
    short_text,
};
use super::page::frame;
use super::paths::{SiteFile, numbered_page};
use super::shares::count_of;
use super::terms;
use crate::analysis::stats::Share;
use crate::analysis::{Analysis, CountedUnit, DatasetProfile, Figures, ServerProfile};
use crate::report::numbers::{percent, percent_range, thousands};

const ROWS_PER_PAGE: usize = 1000;
/// Makes the front page the first of the table's pages.
const PAGE_STEM: &str = "index";

/// The titles of [`rate_cells`].
const RATE_TITLES: [&str; 5] = [
    "Days observed",
    "Days changed",
    "Rate",
    "95% interval",
    "Changes",
];

/// The titles of [`past_cells`].
const PAST_TITLES: [&str; 2] = ["Past days changed", "Past releases changed"];

pub fn section(dataset: &DatasetProfile) -> Markup {
    let servers = dataset.servers_by_change_days();
    let first_page = &servers[..servers.len().min(ROWS_PER_PAGE)];
    html! { h2 #servers { "Servers" } (table_page(dataset, first_page)) }
}

pub fn further_pages(dataset: &DatasetProfile) -> Vec<SiteFile> {
    let servers = dataset.servers_by_change_days();
    let mut files = Vec::new();
    for (index, of_page) in servers.chunks(ROWS_PER_PAGE).enumerate().skip(1) {
        let title = format!("Servers, page {}", index + 1);
        let content = html! { h1 { (title) } (table_page(dataset, of_page)) };
        let page = frame(dataset.analysis, &title, "", content);
        files.push(SiteFile::new(numbered_page(PAGE_STEM, index), page));
    }
    files
}

fn table_page(dataset: &DatasetProfile, servers: &[&ServerProfile]) -> Markup {
    let page_count = dataset.servers.len().div_ceil(ROWS_PER_PAGE);
    let table = html! {
        table.sortable {
            thead { (header_row(dataset)) }
            tbody { @for server in servers { (server_row(dataset, server)) } }
        }
    };
    html! {
        p.soft {
            "Tools and " (terms::word_as("o200k tokens", "tokens")) " are those of the last answer. "
            @if dataset.analysis.has_rates() {
                "The " (terms::word("rate")) " is over " (explained_source(false)) " days. "
            }
            @if dataset.past.is_some() {
                "Past days and releases are " (explained_source(true)) ". "
            }
            @if page_count > 1 { "Those that changed most come first, and each page sorts by itself." }
        }
        (page_links(PAGE_STEM, page_count))
        (scrollable("Servers", table))
    }
}

/// Until there are rates, the table has each server's version in place of the rate columns.
fn header_row(dataset: &DatasetProfile) -> Markup {
    let mut text_titles = vec!["Server", "Tier", "Last probe"];
    let mut number_titles = vec!["Tools", "Tokens"];
    if dataset.analysis.has_rates() {
        number_titles.extend(RATE_TITLES);
    } else {
        text_titles.push("Version");
    }
    html! {
        tr {
            @for title in text_titles { th scope="col" { (title) } }
            @for title in number_titles { th.number scope="col" { (title) } }
            @if dataset.past.is_some() {
                @for title in PAST_TITLES { th.number.past scope="col" { (title) } }
            }
        }
    }
}

fn server_row(dataset: &DatasetProfile, server: &ServerProfile) -> Markup {
    let analysis = dataset.analysis;
    let tokens = server.assessment().map(|assessment| assessment.tokens);
    html! {
        tr {
            th scope="row" { (linked_name(server)) }
            td.soft { @if let Some(tier) = &server.rates.tier { (explained_tier(tier)) } }
            td { (last_probe(analysis, server)) }
            @if !analysis.has_rates() { td { (short_text(server.version().unwrap_or_default())) } }
            (count_cell(server.tool_count()))
            (count_cell(tokens))
            @if analysis.has_rates() { (rate_cells(&server.rates.figures)) }
            @if dataset.past.is_some() { (past_cells(server)) }
        }
    }
}

/// The server's last status, with its date if that is not the dataset's newest.
fn last_probe(analysis: &Analysis, server: &ServerProfile) -> Markup {
    html! {
        @if let Some(entry) = server.last_entry() {
            @if entry.answered() { "ok" } @else { (explained_status(entry.status)) }
            @if Some(entry.date) != analysis.last_date { span.soft { ", " (entry.date) } }
        }
    }
}

fn past_cells(server: &ServerProfile) -> Markup {
    let shares = server.shares();
    html! {
        @for unit in [CountedUnit::Days, CountedUnit::Releases] {
            @let found = shares.iter().find(|it| it.reconstructed && it.unit == unit);
            (share_cell(found.map(|it| it.share).unwrap_or_default()))
        }
    }
}

fn share_cell(share: Share) -> Markup {
    match share.share {
        Some(value) => number_cell(value, &count_of(&share)),
        None => unknown_cell(),
    }
}

fn rate_cells(figures: &Figures) -> Markup {
    html! {
        (count_cell(Some(figures.observed_days)))
        (count_cell(Some(figures.change_days)))
        @match figures.rate {
            Some(rate) => (number_cell(rate, &percent(rate))),
            None => (unknown_cell()),
        }
        @match figures.interval {
            Some(interval) => (number_cell(interval.low, &percent_range(interval))),
            None => (unknown_cell()),
        }
        (count_cell(Some(figures.changes)))
    }
}

fn count_cell(count: Option<usize>) -> Markup {
    match count {
        Some(count) => number_cell(count, &thousands(count)),
        None => unknown_cell(),
    }
}

fn number_cell(sort_key: impl ToString, text: &str) -> Markup {
    html! { td.number data-key=(sort_key.to_string()) { (text) } }
}

/// Its empty key makes it sort last in either direction.
fn unknown_cell() -> Markup {
    html! { td.number.soft data-key="" { "–" } }
}
