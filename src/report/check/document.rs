//! `check` as a document: a job's summary, or a page.

use std::fmt::Write;

use maud::html;

use super::{background, conclusion, news, summary};
use crate::dataset::verdict::Verdict;
use crate::drift::Span;
use crate::report::change::{headline_of, marked, places, reasons};
use crate::report::markdown::{block, code};
use crate::text::{inert, label, shorten};

/// GitHub drops a step's whole summary past 1 MiB.
const MAX_SUMMARY_BYTES: usize = 900_000;

/// Server, status, version, tools and detail, with those that did not answer first.
fn rows(verdict: &Verdict) -> Vec<[String; 5]> {
    let mut servers: Vec<_> = verdict.observed.run.servers.iter().collect();
    servers.sort_by_key(|(_, seen)| seen.surface.is_some());
    (servers.into_iter())
        .map(|(name, seen)| {
            let tools = seen
                .tools
                .map(|tools| tools.to_string())
                .unwrap_or_default();
            let detail = seen
                .fetch_detail
                .clone()
                .unwrap_or_else(|| seen.warnings.join("; "));
            let version = label(seen.version.as_deref().unwrap_or_default());
            [
                label(name),
                seen.fetch_status.to_string(),
                version,
                tools,
                inert(&shorten(&detail, 600)),
            ]
        })
        .collect()
}

pub fn markdown(verdict: &Verdict) -> String {
    let mut sections = vec![format!(
        "## driftlog, {}\n\n{}. {}\n\n",
        verdict.observed.date,
        summary(verdict),
        conclusion(verdict)
    )];
    sections.extend(
        news(verdict)
            .iter()
            .map(|line| format!("- {}\n", code(line))),
    );
    for pending in &verdict.changes {
        let change = &pending.change;
        let (severity, headline) = (
            change.severity().as_str(),
            code(&headline_of(&pending.server, change)),
        );
        let diffs = places(change)
            .into_iter()
            .map(|(path, spans)| format!("{path}  {}", marked(&spans, false)));
        let details = block(reasons(change).into_iter().chain(diffs));
        sections.push(format!(
            "\n### {severity}: {headline}\n\n{}\n\n{details}",
            code(&background(verdict, pending))
        ));
    }
    sections.push(
        "\n| server | status | version | tools | detail |\n|---|---|---|---|---|\n".to_owned(),
    );
    for [name, status, version, tools, detail] in rows(verdict) {
        sections.push(format!(
            "| {} | {status} | {} | {tools} | {} |\n",
            code(&name),
            code(&version),
            code(&detail)
        ));
    }
    let mut out = String::new();
    for section in sections {
        if out.len() + section.len() > MAX_SUMMARY_BYTES {
            let _ = writeln!(
                out,
                "\nThe rest does not fit here. The day's files have all of it."
            );
            break;
        }
        out += &section;
    }
    out
}

pub fn html(verdict: &Verdict) -> String {
    let body = html! {
        p { (summary(verdict)) ". " (conclusion(verdict)) }
        ul { @for line in news(verdict) { li { (line) } } }
        @for pending in &verdict.changes {
            h2 { (pending.change.severity().as_str()) ": " (headline_of(&pending.server, &pending.change)) }
            p { (background(verdict, pending)) }
            ul { @for reason in reasons(&pending.change) { li { (reason) } } }
            @for (path, spans) in places(&pending.change) {
                pre {
                    b { (path) } "\n"
                    @for span in spans {
                        @match span {
                            Span::Same(text) => (text),
                            Span::Removed(text) => del { (text) },
                            Span::Added(text) => ins { (text) },
                        }
                    }
                }
            }
        }
        table {
            tr { @for title in ["server", "status", "version", "tools", "detail"] { th { (title) } } }
            @for row in rows(verdict) { tr { @for cell in row { td { (cell) } } } }
        }
    };
    crate::report::html::page(&format!("driftlog, {}", verdict.observed.date), body)
}
