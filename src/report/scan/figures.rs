//! A scan's summary in words, for both the text and the page.

use crate::analysis::stats::Share;
use crate::capture::Status;
use crate::report::numbers::{or_no_figure, percent, percent_range};
use crate::scan::summary::{Coverage, Duplication, Spread, Summary, ToolShare};
use crate::text::count;

pub struct SummaryTable {
    pub title: &'static str,
    pub rows: Vec<SummaryRow>,
}

pub struct SummaryRow {
    pub name: String,
    pub value: String,
}

/// `3 of 4 servers answered: 12 tools and 900 tokens, 0.5% of a context of 200000`.
pub fn overview(summary: &Summary) -> String {
    let answered = summary.outcomes.get(&Status::Ok);
    let answered = answered.map_or(0, |share| share.count);
    let tried = count(summary.servers - summary.skipped, "server");
    let mut line = format!("{answered} of {tried} answered");
    if summary.skipped > 0 {
        line += &format!(", and {} more skipped", summary.skipped);
    }
    if let (Some(tools), Some(tokens)) = (&summary.tools, &summary.tokens) {
        line += &format!(
            ": {} and {}, {} of a context of {}",
            count(tools.total, "tool"),
            count(tokens.total, "token"),
            percent(summary.context.share),
            summary.context.window
        );
        if let Some(cost) = summary.context.cost {
            line += &format!(", ${cost:.4} a request");
        }
    }
    line
}

/// The tables that have any rows.
pub fn tables(summary: &Summary) -> Vec<SummaryTable> {
    let mut tables = vec![outcomes_table(summary), hosted_table(summary)];
    if let (Some(tools), Some(tokens)) = (&summary.tools, &summary.tokens) {
        tables.push(SummaryTable {
            title: "For each server that answered",
            rows: vec![spread_row("tools", tools), spread_row("tokens", tokens)],
        });
        tables.push(coverage_table("Conforming schemas", &summary.conformance));
        tables.push(coverage_table("Annotations", &summary.annotations));
        tables.push(duplicates_table(&summary.duplicates));
    }
    tables.retain(|table| !table.rows.is_empty());
    tables
}

fn outcomes_table(summary: &Summary) -> SummaryTable {
    let outcomes = summary.outcomes.iter();
    let rows = outcomes.map(|(status, share)| servers_row(&status.to_string(), share));
    SummaryTable {
        title: "Outcomes, with exact 95% intervals",
        rows: rows.collect(),
    }
}

fn hosted_table(summary: &Summary) -> SummaryTable {
    let outcomes = summary.hosted.iter();
    let rows = outcomes.map(|(outcome, share)| servers_row(outcome.in_words(), share));
    SummaryTable {
        title: "Hosted endpoints",
        rows: rows.collect(),
    }
}

fn coverage_table(title: &'static str, coverage: &Coverage) -> SummaryTable {
    SummaryTable {
        title,
        rows: vec![
            tools_row("tools", &coverage.tools),
            servers_row("servers with all", &coverage.all),
            servers_row("servers with some", &coverage.some),
            servers_row("servers with none", &coverage.none),
        ],
    }
}

fn duplicates_table(duplicates: &Duplication) -> SummaryTable {
    SummaryTable {
        title: "Tools with a duplicate (near includes exact)",
        rows: vec![
            tools_row("exact, same server", &duplicates.exact_within),
            tools_row("exact, another server", &duplicates.exact_across),
            tools_row("near, same server", &duplicates.near_within),
            tools_row("near, another server", &duplicates.near_across),
        ],
    }
}

/// `1 of 3, 33.3% (0.8% to 90.6%)`.
fn servers_row(name: &str, servers: &Share) -> SummaryRow {
    let mut row = share_row(name, servers.count, servers.of, servers.share);
    if let Some(interval) = servers.interval {
        row.value += &format!(" ({})", percent_range(interval));
    }
    row
}

/// `1 of 3, 33.3%`.
fn tools_row(name: &str, tools: &ToolShare) -> SummaryRow {
    share_row(name, tools.count, tools.of, tools.share)
}

fn share_row(name: &str, count: usize, of: usize, share: Option<f64>) -> SummaryRow {
    SummaryRow {
        name: name.to_owned(),
        value: format!("{count} of {of}, {}", or_no_figure(share.map(percent))),
    }
}

fn spread_row(name: &str, spread: &Spread) -> SummaryRow {
    SummaryRow {
        name: name.to_owned(),
        value: format!(
            "median {}, p90 {}, maximum {}",
            spread.median, spread.p90, spread.max
        ),
    }
}
