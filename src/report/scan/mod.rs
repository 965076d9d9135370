//! A scan, as text, JSON, SARIF or a page.

mod figures;

use std::collections::BTreeMap;
use std::fmt::Write;

use maud::html;
use serde::Serialize;
use serde_json::json;

use super::change::severity_style;
use super::sarif;
use crate::assess::{Duplicates, Flag, Severity};
use crate::capture::Status;
use crate::dataset::files::{Auth, Finding};
use crate::json::pretty;
use crate::scan::summary::{Hosted, Summary};
use crate::scan::{Round, Scan, Scanned};
use crate::text::{count, inert, label, shorten};
use crate::watchlist::edit::Written;
use crate::watchlist::{Entry, Target};

pub struct Report<'a> {
    pub scan: &'a Scan,
    pub summary: Summary,
    /// Whether the text has the sample's statistics in place of each server's lesser flags.
    pub as_sample: bool,
}

#[derive(Serialize)]
struct Server<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    fetch_detail: &'a Option<String>,
    tools: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hosted: Option<Hosted>,
    flags: &'a [Flag],
    warnings: &'a [String],
    repairs: &'a [Round],
    /// As it was last tried.
    entry: Written<'a>,
}

impl Report<'_> {
    pub fn json(&self) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            servers: BTreeMap<&'a str, Server<'a>>,
            duplicates: &'a [Duplicates],
            summary: &'a Summary,
        }
        let servers = self.scan.servers.iter().map(|one| {
            let server = Server {
                finding: &one.finding,
                fetch_detail: &one.trial.probed.fetch_detail,
                tools: one.surface().map(|surface| surface.tools().len()),
                hosted: Hosted::of(one),
                flags: &one.flags,
                warnings: &one.trial.probed.warnings,
                repairs: &one.trial.repairs,
                entry: one.trial.entry.written(),
            };
            (one.name(), server)
        });
        pretty(&Whole {
            servers: servers.collect(),
            duplicates: &self.scan.duplicates,
            summary: &self.summary,
        })
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        let least = if self.as_sample {
            Severity::High
        } else {
            Severity::Info
        };
        for one in &self.scan.servers {
            let _ = writeln!(out, "{}", headline(one));
            for line in notes(one) {
                let _ = writeln!(out, "  {line}");
            }
            for flag in one.flags.iter().filter(|flag| flag.severity >= least) {
                let style = severity_style(flag.severity);
                let _ = writeln!(
                    out,
                    "  {style}{}{style:#} {}",
                    flag.severity.as_str(),
                    describe(flag)
                );
            }
        }
        let _ = writeln!(out, "\n{}", figures::overview(&self.summary));
        for (title, rows) in figures::tables(&self.summary)
            .into_iter()
            .filter(|_| self.as_sample)
        {
            let _ = writeln!(out, "\n{title}");
            for (name, figure) in rows {
                let _ = writeln!(out, "  {name:24} {figure}");
            }
        }
        out
    }

    pub fn html(&self) -> String {
        let body = html! {
            p { (figures::overview(&self.summary)) }
            @for (title, rows) in figures::tables(&self.summary) {
                h2 { (title) }
                table { @for (name, figure) in rows { tr { th scope="row" { (name) } td { (figure) } } } }
            }
            h2 { "Servers" }
            @for one in &self.scan.servers {
                h3 { (headline(one)) }
                @for line in notes(one) { pre { (line) } }
                ul { @for flag in &one.flags { li { b { (flag.severity.as_str()) } " " (describe(flag)) } } }
            }
        };
        super::html::page("driftlog scan", body)
    }

    pub fn sarif(&self) -> String {
        let mut findings = Vec::new();
        for one in &self.scan.servers {
            let (place, server) = (&one.trial.entry.place, label(one.name()));
            findings.extend(one.flags.iter().map(|flag| sarif::Finding {
                rule_id: &flag.id,
                rule_name: &flag.id,
                rule_summary: &flag.id,
                severity: flag.severity,
                message: format!("{server}: {}", describe(flag)),
                place,
                subject: format!("{server}/{}", label(&flag.name)),
                identity: json!([one.name(), flag.kind, flag.name, flag.path, flag.text]),
                suppressed: None,
            }));
            if !matches!(one.finding.fetch_status, Status::Ok | Status::Skipped) {
                findings.push(sarif::Finding {
                    rule_id: "no-answer",
                    rule_name: "no-answer",
                    rule_summary: "The server did not list its tools",
                    severity: Severity::Low,
                    message: headline(one),
                    place,
                    subject: server,
                    identity: json!([one.name(), one.finding.fetch_status]),
                    suppressed: None,
                });
            }
        }
        sarif::render(&findings)
    }
}

fn headline(one: &Scanned) -> String {
    let version = one
        .finding
        .capture
        .version()
        .map(|version| format!(" {}", label(version)))
        .unwrap_or_default();
    let what = match one.surface().zip(one.finding.assessment.as_ref()) {
        Some((surface, found)) => {
            let how = match one.finding.auth {
                Some(Auth::Passed) => "with the values of --pass-env",
                Some(Auth::Placeholder) => "with placeholders",
                _ => "without credentials",
            };
            format!(
                "{}, {}, {how}",
                count(surface.tools().len(), "tool"),
                count(found.tokens, "token")
            )
        }
        None => shorten(
            one.trial.probed.fetch_detail.as_deref().unwrap_or_default(),
            600,
        )
        .into_owned(),
    };
    inert(&format!(
        "{}{version}: {}: {what}",
        label(one.name()),
        one.finding.fetch_status
    ))
}

fn notes(one: &Scanned) -> Vec<String> {
    let trial = &one.trial;
    let repairs = trial
        .repairs
        .iter()
        .map(|round| format!("after {}, given {}", round.after, round.supplied.join(", ")));
    let mut notes: Vec<String> = repairs
        .chain(
            trial
                .probed
                .warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        )
        .collect();
    // A bare spec has no file, so its entry is news even with no repair.
    if one.surface().is_some() && (!trial.repairs.is_empty() || trial.entry.place.line == 0) {
        notes.push(format!(
            "{}: {}",
            json!(one.name()),
            serde_json::to_string(&trial.entry.written()).unwrap_or_default()
        ));
    }
    let more: usize = one
        .finding
        .assessment
        .iter()
        .flat_map(|found| found.more_flags.values())
        .sum();
    notes
        .extend((more > 0).then(|| format!("{} of the same kinds not shown", count(more, "flag"))));
    notes.iter().map(|note| inert(note)).collect()
}

fn describe(flag: &Flag) -> String {
    inert(&format!(
        "{} at {}{}: {}",
        flag.id,
        label(&flag.name),
        flag.path,
        flag.text
    ))
}

/// What `--dry-run` prints: each entry before expansion, so that no passed value shows.
pub fn plan(entries: &[&Entry]) -> String {
    let line = |entry: &&Entry| {
        let what = match &entry.target {
            _ if entry.disabled => "disabled".to_owned(),
            Target::Program(program) => {
                let words = std::iter::once(&program.command)
                    .chain(&program.args)
                    .map(String::as_str);
                format!(
                    "start {}",
                    shlex::Quoter::new()
                        .allow_nul(true)
                        .join(words)
                        .unwrap_or_default()
                )
            }
            Target::Endpoint(endpoint) => format!("contact {}", endpoint.url),
            Target::Unusable { reason, .. } => format!("not testable: {reason}"),
        };
        let given = entry
            .target
            .supplied_names()
            .into_iter()
            .chain(entry.network.then(|| "the network".into()));
        let given: Vec<String> = given
            .chain(entry.mounts.iter().map(|mount| format!("mount {mount}")))
            .collect();
        let with = if given.is_empty() {
            String::new()
        } else {
            format!(", with {}", given.join(", "))
        };
        inert(&format!("{}: {what}{with}", label(&entry.name))) + "\n"
    };
    entries.iter().map(line).collect()
}
