//! The result of `diff`.
//!
//! `changelog` words it for release notes. `notes` says how the sides were obtained, and `bump`
//! whether the version step is large enough.

mod bump;
mod changelog;
pub mod notes;

use std::collections::BTreeMap;
use std::fmt::Write;

use anstream::adapter::strip_str;
use serde::Serialize;

use super::change::{ChangeJson, coloured_grade, headline_of, write_details};
use super::markdown::code_block;
use super::review::{ReviewView, gate_sentence, markdown, terminal};
use super::startup::{change_phrases, comparison_gaps};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::review::{Difference, ServerSummary, summaries};
use crate::startup::{ComparedStartup, StartupChange};
use crate::text::{count, label};
use crate::upgrade::{BumpCheck, BumpFinding, BumpVerdict};
use changelog::prose;

pub struct DiffReport<'a> {
    difference: &'a Difference<'a>,
    view: &'a ReviewView,
    /// Inert sentences.
    notes: &'a [String],
    /// By server. Empty unless they were asked for.
    bump_checks: BTreeMap<&'a str, BumpCheck>,
}

#[derive(Serialize)]
struct DifferenceJson<'a> {
    summaries: BTreeMap<&'a str, ServerSummary<'a>>,
    changes: Vec<ChangeJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    startup: Option<&'a ComparedStartup>,
    startup_changes: &'a [StartupChange],
    only_before: &'a [&'a str],
    only_after: &'a [&'a str],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    bump_checks: &'a BTreeMap<&'a str, BumpCheck>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    notes: &'a [String],
}

impl<'a> DiffReport<'a> {
    pub fn new(
        difference: &'a Difference<'a>,
        view: &'a ReviewView,
        notes: &'a [String],
        checks_bumps: bool,
    ) -> Self {
        let mut bump_checks = BTreeMap::new();
        if checks_bumps {
            for (server, summary) in summaries(&difference.server_changes()) {
                bump_checks.insert(server, BumpCheck::of(&summary));
            }
        }
        Self {
            difference,
            view,
            notes,
            bump_checks,
        }
    }

    pub fn has_verdict(&self, verdict: BumpVerdict) -> bool {
        let mut checks = self.bump_checks.values();
        checks.any(|check| check.verdict == verdict)
    }

    pub fn text(&self) -> String {
        let layout = self.view.layout(&self.difference.server_changes());
        let mut out = terminal::verdicts(&layout);
        if self.view.is_verbose {
            out += &self.every_change();
        } else {
            out += &terminal::sections(&layout);
        }
        if !out.is_empty() {
            out += "\n";
        }
        for line in self.notes.iter().chain(&self.closing_lines()) {
            let _ = writeln!(out, "{line}");
        }
        out
    }

    pub fn markdown(&self) -> String {
        let layout = self.view.layout(&self.difference.server_changes());
        let mut out = "## Changes to MCP definitions\n".to_owned();
        if !layout.verdicts.is_empty() {
            out += "\n";
            out += &markdown::verdicts(&layout).concat();
        }
        if self.view.is_verbose && !layout.verdicts.is_empty() {
            let changes = strip_str(&self.every_change()).to_string();
            let lines: Vec<String> = changes.trim().lines().map(str::to_owned).collect();
            let _ = write!(out, "\n{}", code_block(&lines));
        } else {
            out += &markdown::sections(&layout).concat();
        }
        for line in self.notes.iter().chain(&self.closing_lines()) {
            let _ = writeln!(out, "\n{}", prose(line));
        }
        out
    }

    pub fn changelog(&self) -> String {
        changelog::render(&self.difference.server_changes())
    }

    pub fn json(&self) -> String {
        let difference = self.difference;
        let changes = difference
            .changes()
            .map(|(server, change)| ChangeJson::new(server, change, None));
        pretty(&Versioned::from(DifferenceJson {
            summaries: summaries(&difference.server_changes()),
            changes: changes.collect(),
            startup: difference.startup,
            startup_changes: &difference.startup_changes,
            only_before: &difference.only_before,
            only_after: &difference.only_after,
            bump_checks: &self.bump_checks,
            notes: self.notes,
        }))
    }

    /// Among several servers, those that need no step are passed over.
    fn bump_sentences(&self) -> Vec<String> {
        let is_alone = self.bump_checks.len() == 1;
        let mut sentences = Vec::new();
        for (server, check) in &self.bump_checks {
            if is_alone || check.reason != BumpFinding::NoStepDue {
                sentences.push(bump::sentence(server, check));
            }
        }
        sentences
    }

    fn every_change(&self) -> String {
        let mut out = String::new();
        for (server, change) in self.difference.changes() {
            let grade = coloured_grade(&change.impacts(), change.severity());
            let _ = writeln!(out, "\n{grade} {}", headline_of(server, change));
            write_details(&mut out, change);
        }
        out
    }

    fn closing_lines(&self) -> Vec<String> {
        let difference = self.difference;
        let mut lines = Vec::new();
        lines.extend(uncompared("first", &difference.only_before));
        lines.extend(uncompared("second", &difference.only_after));
        lines.extend(difference.startup.and_then(comparison_gaps));
        for phrase in change_phrases(&difference.startup_changes, |_| None) {
            lines.push(format!("Start-up: {phrase}."));
        }
        let changes = count(difference.changes().count(), "change");
        lines.push(match difference.startup_changes.len() {
            0 => format!("{changes}."),
            more => format!("{changes} to definitions, and {more} at start-up."),
        });
        lines.extend(self.verdict_sentences());
        lines
    }

    /// What the version check and the gate found.
    pub fn verdict_sentences(&self) -> Vec<String> {
        let mut sentences = self.bump_sentences();
        // "Passed" would contradict a version check that did not.
        let bump_stops =
            self.has_verdict(BumpVerdict::TooSmall) || self.has_verdict(BumpVerdict::Unknown);
        if self.view.gate.has_failed() || !bump_stops {
            sentences.extend(gate_sentence(&self.view.gate));
        }
        sentences
    }
}

fn uncompared(side: &str, servers: &[&str]) -> Option<String> {
    let names: Vec<String> = servers.iter().map(|name| label(name)).collect();
    (!names.is_empty()).then(|| format!("Only in the {side}: {}", names.join(", ")))
}
