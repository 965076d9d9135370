//! `check` as a document: Markdown for a job's summary, or a page.

use maud::{Markup, html};

use super::wording::{background, conclusion, notices, summary};
use crate::capture::Status;
use crate::dataset::files::Observation;
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::Span;
use crate::report::change::{headline_of, plain_word_diff, reasons, shown_diffs};
use crate::report::html::page;
use crate::report::markdown::{code_block, code_span};
use crate::text::{inert, label, shorten};

/// GitHub drops a step's whole summary if it exceeds 1 MiB.
const MAX_SUMMARY_BYTES: usize = 900_000;
const MAX_DETAIL_CHARACTERS: usize = 600;

/// A row of the table of servers. All of its text is inert.
struct StatusRow {
    server: String,
    status: Status,
    version: String,
    tools: String,
    detail: String,
}

/// The servers that did not answer come first.
fn status_rows(verdict: &Verdict) -> Vec<StatusRow> {
    let mut servers: Vec<_> = verdict.observed.run.servers.iter().collect();
    servers.sort_by_key(|(_, observation)| observation.surface.is_some());
    servers
        .into_iter()
        .map(|(name, observation)| status_row(name, observation))
        .collect()
}

fn status_row(name: &str, observation: &Observation) -> StatusRow {
    let tools = observation.tools.map(|tools| tools.to_string());
    let detail = match &observation.fetch_detail {
        Some(detail) => detail.clone(),
        None => observation.warnings.join("; "),
    };
    StatusRow {
        server: label(name),
        status: observation.fetch_status,
        version: label(observation.version.as_deref().unwrap_or_default()),
        tools: tools.unwrap_or_default(),
        detail: inert(&shorten(&detail, MAX_DETAIL_CHARACTERS)),
    }
}

pub fn markdown(verdict: &Verdict) -> String {
    let mut out = String::new();
    for piece in markdown_pieces(verdict) {
        if out.len() + piece.len() > MAX_SUMMARY_BYTES {
            out += "\nThe rest does not fit here. The day's files have all of it.\n";
            break;
        }
        out += &piece;
    }
    out
}

/// The document may be cut off between any two of these.
fn markdown_pieces(verdict: &Verdict) -> Vec<String> {
    let mut pieces = vec![format!(
        "## driftlog, {}\n\n{}. {}\n\n",
        verdict.observed.date,
        summary(verdict),
        conclusion(verdict)
    )];
    for line in notices(verdict) {
        pieces.push(format!("- {}\n", code_span(&line)));
    }
    for pending in &verdict.changes {
        pieces.push(markdown_change(verdict, pending));
    }
    let table_header = "\n| server | status | version | tools | detail |\n|---|---|---|---|---|\n";
    pieces.push(table_header.to_owned());
    for row in status_rows(verdict) {
        pieces.push(format!(
            "| {} | {} | {} | {} | {} |\n",
            code_span(&row.server),
            row.status,
            code_span(&row.version),
            row.tools,
            code_span(&row.detail)
        ));
    }
    pieces
}

fn markdown_change(verdict: &Verdict, pending: &PendingChange) -> String {
    let change = &pending.change;
    let mut details = reasons(change);
    for diff in shown_diffs(change) {
        details.push(format!("{}  {}", diff.path, plain_word_diff(&diff.spans)));
    }
    format!(
        "\n### {}: {}\n\n{}\n\n{}",
        change.severity().as_str(),
        code_span(&headline_of(&pending.server, change)),
        code_span(&background(verdict, pending)),
        code_block(&details)
    )
}

pub fn html(verdict: &Verdict) -> String {
    let titles = ["server", "status", "version", "tools", "detail"];
    let body = html! {
        p { (summary(verdict)) ". " (conclusion(verdict)) }
        ul { @for line in notices(verdict) { li { (line) } } }
        @for pending in &verdict.changes { (html_change(verdict, pending)) }
        table {
            tr { @for title in titles { th { (title) } } }
            @for row in status_rows(verdict) {
                tr {
                    td { (row.server) }
                    td { (row.status) }
                    td { (row.version) }
                    td { (row.tools) }
                    td { (row.detail) }
                }
            }
        }
    };
    page(&format!("driftlog, {}", verdict.observed.date), body)
}

fn html_change(verdict: &Verdict, pending: &PendingChange) -> Markup {
    let change = &pending.change;
    html! {
        h2 { (change.severity().as_str()) ": " (headline_of(&pending.server, change)) }
        p { (background(verdict, pending)) }
        ul { @for reason in reasons(change) { li { (reason) } } }
        @for diff in shown_diffs(change) {
            pre {
                b { (diff.path) } "\n"
                @for span in &diff.spans { (html_span(span)) }
            }
        }
    }
}

fn html_span(span: &Span) -> Markup {
    match span {
        Span::Same(text) => html! { (text) },
        Span::Removed(text) => html! { del { (text) } },
        Span::Added(text) => html! { ins { (text) } },
    }
}
