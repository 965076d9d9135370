//! The result of `check`, in each format.

mod document;
mod json;

use std::fmt::Write;

pub use document::{html, markdown};
pub use json::{json, sarif};

use super::change::{headline_of, severity_style, write_details};
use crate::capture::Status;
use crate::dataset::files::Observation;
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::VERSION;
use crate::text::{count, inert, label};

/// `33 of 36 servers answered (3 skipped), 486 tools`.
fn summary(verdict: &Verdict) -> String {
    let skipped = match verdict.count(|status| status == Status::Skipped) {
        0 => String::new(),
        skipped => format!(" ({skipped} skipped)"),
    };
    let (watched, tools) = (
        count(verdict.count(|_| true), "server"),
        count(verdict.tools(), "tool"),
    );
    format!(
        "{} of {watched} answered{skipped}, {tools}",
        verdict.reachable()
    )
}

fn conclusion(verdict: &Verdict) -> String {
    match verdict.changes.len() {
        0 if verdict.reachable() == 0 => "No server answered, so nothing was compared.".to_owned(),
        0 => "No drift against the baseline.".to_owned(),
        changes => format!(
            "{} against the baseline.",
            count(changes, "unapproved change")
        ),
    }
}

fn silent<'v>(verdict: &'v Verdict) -> impl Iterator<Item = (&'v String, &'v Observation)> {
    verdict
        .observed
        .run
        .servers
        .iter()
        .filter(|(_, seen)| seen.fetch_status != Status::Ok)
}

/// Releases, alarms and new servers, one inert line each.
fn news(verdict: &Verdict) -> Vec<String> {
    let (run, mut lines) = (&verdict.observed.run, Vec::new());
    lines.extend(run.alarms.iter().map(|alarm| {
        format!(
            "ALARM {} {}: {}",
            alarm.kind,
            label(&alarm.server),
            alarm.detail
        )
    }));
    for (name, seen) in &run.servers {
        let name = label(name);
        if let Some(versions) = &seen.moved.release {
            let [from, to] = versions
                .each_ref()
                .map(|version| version.as_deref().unwrap_or("unknown"));
            lines.push(format!("release {name} {from} -> {to} ({})", VERSION.id));
        }
        lines.extend(
            seen.moved
                .protocol
                .iter()
                .map(|[from, to]| format!("protocol {name} {from} -> {to}")),
        );
        if !seen.moved.dependencies.is_empty() {
            lines.push(format!(
                "dependencies {name}: {}",
                crate::text::shorten(&seen.moved.dependencies.join(", "), 2000)
            ));
        }
    }
    let new: Vec<String> = verdict.new_servers().into_iter().map(label).collect();
    lines.extend((!new.is_empty()).then(|| {
        format!(
            "new, until `driftlog approve` adopts them: {}",
            new.join(", ")
        )
    }));
    lines.iter().map(|line| inert(line)).collect()
}

/// `cause release, first seen 2030-01-02`.
fn background(verdict: &Verdict, pending: &PendingChange) -> String {
    let seen = pending
        .first_seen
        .map(|date| format!(", first seen {date}"))
        .unwrap_or_default();
    let excepted = verdict
        .exception(pending)
        .map(|exception| format!(", excepted: {}", inert(&exception.reason)));
    format!(
        "cause {}{seen}{}",
        pending.cause,
        excepted.unwrap_or_default()
    )
}

pub fn text(verdict: &Verdict) -> String {
    let mut out = format!("{}: {}\n", verdict.observed.date, summary(verdict));
    for (name, seen) in silent(verdict) {
        let _ = writeln!(
            out,
            "  {} {}: {}",
            seen.fetch_status,
            label(name),
            inert(seen.fetch_detail.as_deref().unwrap_or_default())
        );
    }
    for line in news(verdict) {
        let _ = writeln!(out, "  {line}");
    }
    for pending in &verdict.changes {
        let (severity, headline) = (
            pending.change.severity(),
            headline_of(&pending.server, &pending.change),
        );
        let style = severity_style(severity);
        let _ = writeln!(
            out,
            "\n{style}{}{style:#} {headline} ({})",
            severity.as_str(),
            background(verdict, pending)
        );
        write_details(&mut out, &pending.change);
    }
    out + "\n" + &conclusion(verdict) + "\n"
}
