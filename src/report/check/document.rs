//! `check` as a document: Markdown for a job's summary, or a page.

use maud::{Markup, html};

use super::wording::{background, closing_lines, notices, summary};
use crate::capture::Status;
use crate::dataset::files::Observation;
use crate::dataset::verdict::{PendingChange, Verdict};

use crate::report::change::{
    headline_of, html_span, plain_word_diff, reasons_and_proofs, shown_diffs,
};
use crate::report::html::page;
use crate::report::markdown::{code_block, code_span, table_cell};
use crate::report::review::{self, ReviewView};
use crate::review::ServerChanges;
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

pub fn markdown(verdict: &Verdict, view: &ReviewView) -> String {
    let last_lines = format!("\n{}\n", closing_lines(verdict, view).join("\n"));
    let mut out = String::new();
    let mut is_whole = true;
    for piece in markdown_pieces(verdict, view) {
        // Later pieces may still fit, so one server's flood of text does not hide the others.
        if out.len() + piece.len() > MAX_SUMMARY_BYTES {
            is_whole = false;
        } else {
            out += &piece;
        }
    }
    if !is_whole {
        out += "\n**Some of this report does not fit here.** The day's files have all of it.\n";
    }
    out + &last_lines
}

/// Any of these can be left out without breaking the markup of the others.
fn markdown_pieces(verdict: &Verdict, view: &ReviewView) -> Vec<String> {
    let layout = view.layout(&ServerChanges::of_verdict(verdict));
    let mut pieces = vec![format!(
        "## driftlog, {}: {}\n\n",
        verdict.observed.date,
        summary(verdict)
    )];
    pieces.extend(review::markdown::verdicts(&layout));
    for line in notices(verdict) {
        pieces.push(format!("- {}\n", code_span(&line)));
    }
    if view.is_verbose {
        pieces.extend(
            verdict
                .changes_and_arrivals()
                .map(|pending| markdown_change(verdict, pending)),
        );
    } else {
        pieces.extend(review::markdown::sections(&layout));
    }

    let table_header = "\n| server | status | version | tools | detail |\n|---|---|---|---|---|\n";
    pieces.push(table_header.to_owned());
    for row in status_rows(verdict) {
        pieces.push(format!(
            "| {} | {} | {} | {} | {} |\n",
            table_cell(&row.server),
            row.status,
            table_cell(&row.version),
            row.tools,
            table_cell(&row.detail)
        ));
    }
    pieces
}

fn markdown_change(verdict: &Verdict, pending: &PendingChange) -> String {
    let change = &pending.change;
    let mut details = reasons_and_proofs(change);
    for diff in shown_diffs(change) {
        details.push(format!("{}  {}", diff.path, plain_word_diff(&diff.spans)));
    }
    format!(
        "\n### {} ({}): {}\n\n{}\n\n{}",
        change.impacts(),
        change.severity().as_str(),
        code_span(&headline_of(&pending.server, change)),
        code_span(&background(verdict, pending)),
        code_block(&details)
    )
}

pub fn html(verdict: &Verdict, view: &ReviewView) -> String {
    let layout = view.layout(&ServerChanges::of_verdict(verdict));
    let titles = ["server", "status", "version", "tools", "detail"];
    let body = html! {
        p { (summary(verdict)) ". " (closing_lines(verdict, view).join(" ")) }
        (review::page::verdicts(&layout))
        ul { @for line in notices(verdict) { li { (line) } } }
        @if view.is_verbose {
            @for pending in verdict.changes_and_arrivals() { (html_change(verdict, pending)) }
        } @else {
            (review::page::sections(&layout))
        }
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
        h2 {
            (change.impacts()) " (" (change.severity().as_str()) "): "
            (headline_of(&pending.server, change))
        }
        p { (background(verdict, pending)) }
        ul { @for reason in reasons_and_proofs(change) { li { (reason) } } }
        @for diff in shown_diffs(change) {
            pre {
                b { (diff.path) } "\n"
                @for span in &diff.spans { (html_span(span)) }
            }
        }
    }
}
