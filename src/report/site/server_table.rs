//! The front page's table of servers, which `site.js` makes sortable.

use maud::{Markup, html};

use super::fragments::{as_words, linked_name, scrollable, short_text};
use crate::analysis::{Analysis, DatasetProfile, Figures, ServerProfile};
use crate::report::numbers::{percent, percent_range, thousands};

/// The titles of [`rate_cells`].
const RATE_TITLES: [&str; 5] = [
    "Days observed",
    "Days changed",
    "Rate",
    "95% interval",
    "Changes",
];

/// Until there are rates, the table has each server's version in place of the rate columns.
pub fn section(dataset: &DatasetProfile) -> Markup {
    let analysis = dataset.analysis;
    let table = html! {
        table.sortable {
            thead { (header_row(analysis)) }
            tbody {
                @for server in dataset.servers_by_change_days() { (server_row(analysis, server)) }
            }
        }
    };
    html! {
        h2 #servers { "Servers" }
        (scrollable("Servers", table))
    }
}

fn header_row(analysis: &Analysis) -> Markup {
    let mut text_titles = vec!["Server", "Tier", "Last probe"];
    let mut number_titles = vec!["Tools", "Tokens"];
    if analysis.has_rates() {
        number_titles.extend(RATE_TITLES);
    } else {
        text_titles.push("Version");
    }
    html! {
        tr {
            @for title in text_titles { th scope="col" { (title) } }
            @for title in number_titles { th.number scope="col" { (title) } }
        }
    }
}

fn server_row(analysis: &Analysis, server: &ServerProfile) -> Markup {
    let tier = server.rates.tier.as_deref();
    let version = server
        .last_answer()
        .and_then(|entry| entry.version.as_deref());
    let tokens = server.assessment().map(|assessment| assessment.tokens);
    html! {
        tr {
            th scope="row" { (linked_name(server)) }
            td.soft { (short_text(tier.unwrap_or_default())) }
            td { (last_probe(analysis, server)) }
            @if !analysis.has_rates() { td { (short_text(version.unwrap_or_default())) } }
            (count_cell(server.tool_count()))
            (count_cell(tokens))
            @if analysis.has_rates() { (rate_cells(&server.rates.figures)) }
        }
    }
}

/// The server's last status, with its date if that is not the dataset's newest.
fn last_probe(analysis: &Analysis, server: &ServerProfile) -> Markup {
    html! {
        @if let Some(day) = server.rates.days.last() {
            (as_words(day.status))
            @if Some(day.date) != analysis.last_date { span.soft { ", " (day.date) } }
        }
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
