//! The result of `analyse`, for a terminal and as JSON.
//!
//! `past` writes the head for reconstructed figures, `tables` the breakdowns, and `fields` the
//! lines that both kinds of figures have.

mod fields;
mod past;
mod tables;

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::numbers::{impact_counts, out_of, percent, percent_range};
use crate::analysis::counts::most_common_first;
use crate::analysis::{Analysis, Figures};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::text::{count, inert};
use fields::{lifetime, write_field};
use past::{write_past_rates, write_past_scope};
use tables::{
    write_ecosystem_table, write_month_table, write_server_table, write_steps, write_tier_table,
};

/// For a dataset with few observed days.
pub const POINTER_TO_PAST: &str = "\nFew days are observed so far. For the reconstructed past, run \
    `driftlog analyse --reconstructed`.\n";

/// The tables that follow the headline figures.
pub struct Breakdowns {
    pub by_server: bool,
    pub by_tier: bool,
    pub by_step: bool,
}

#[derive(Serialize)]
struct AnalysisJson<'a> {
    age_days: Option<i64>,
    #[serde(flatten)]
    analysis: &'a Analysis<'a>,
}

/// `age_days` is the age of the newest observation: the one figure that depends on the clock.
pub fn json(analysis: &Analysis, age_days: Option<i64>) -> String {
    pretty(&Versioned::from(AnalysisJson { age_days, analysis }))
}

pub fn text(analysis: &Analysis, age_days: Option<i64>, breakdowns: &Breakdowns) -> String {
    let mut out = String::new();
    if analysis.reconstructed {
        write_reconstructed(&mut out, analysis);
    } else {
        write_observed(&mut out, analysis, age_days);
    }

    let controls = analysis.controls();
    let day_noun = if analysis.reconstructed {
        "day"
    } else {
        "observed day"
    };
    if controls.observed_days > 0 {
        let _ = writeln!(
            out,
            "\nFrozen controls, left out above: {} in {}.",
            count(controls.changes, "change"),
            count(controls.observed_days, day_noun)
        );
    }
    if let Some(missed) = &analysis.missed {
        let _ = writeln!(
            out,
            "\nOf {}, other records' digests would have missed: {}.",
            count(missed.of, "change"),
            list_counts(&missed.by_format, ToString::to_string)
        );
    }
    if breakdowns.by_step || analysis.reconstructed {
        write_steps(&mut out, &analysis.all.steps);
        let control_steps = analysis.all.steps.changed.of - analysis.headline.steps.changed.of;
        if control_steps > 0 {
            let steps = count(control_steps, "step");
            let _ = writeln!(out, "This table includes {steps} of the frozen controls.");
        }
    }
    if breakdowns.by_tier {
        write_tier_table(&mut out, analysis);
    }
    write_ecosystem_table(&mut out, analysis);
    write_month_table(&mut out, analysis);
    if breakdowns.by_server {
        write_server_table(&mut out, analysis);
    }
    out
}

fn write_observed(out: &mut String, analysis: &Analysis, age_days: Option<i64>) {
    let figures = &analysis.headline;
    write_scope(out, analysis, age_days);
    *out += "\n";
    write_rates(out, figures);
    let total = format!(
        "{} ({} never approved)",
        figures.changes, figures.never_approved
    );
    write_changes(out, figures, &total);
    write_adoptions(out, figures);
}

fn write_reconstructed(out: &mut String, analysis: &Analysis) {
    let figures = &analysis.headline;
    write_past_scope(out, analysis);
    write_past_rates(out, analysis);
    let mut total = figures.changes.to_string();
    if figures.changes_outside_observed_days > 0 {
        let undated = figures.changes_outside_observed_days;
        total += &format!(" ({undated} not traced to a day, and in no rate)");
    }
    write_changes(out, figures, &total);
}

/// What the figures cover, and what makes them less exact.
fn write_scope(out: &mut String, analysis: &Analysis, age_days: Option<i64>) {
    let _ = write!(out, "{} recorded", count(analysis.dates, "date"));
    if let Some(range) = analysis.recorded_range() {
        let _ = write!(out, ", {} to {}", range.first, range.last);
    }
    let _ = writeln!(out, ", at commit {}", analysis.commit);

    if let Some(days) = age_days
        && days > 0
    {
        let age = count(days as usize, "day");
        let _ = writeln!(out, "The newest observation is {age} old.");
    }
    if let Some(until) = analysis.imported_until {
        let days = count(analysis.all.inexact_days, "observed day");
        let _ = writeln!(
            out,
            "Up to {until} the records are toolprint's: those {days} are less exact, \
             and changes are dated by approval."
        );
    }
    for skipped in analysis.skipped {
        let line = format!(
            "Skipped: {} at {} {}",
            skipped.file, skipped.commit, skipped.problem
        );
        let _ = writeln!(out, "{}", inert(&line));
    }
}

fn write_rates(out: &mut String, figures: &Figures) {
    let (Some(rate), Some(interval)) = (figures.rate, figures.interval) else {
        let reason = "none yet: a server's first observed day is the one after its adoption";
        write_field(out, "rate", reason);
        return;
    };
    let rate = format!(
        "{} (95% interval {}): {} of {} observed server-days",
        percent(rate),
        percent_range(interval),
        figures.change_days,
        figures.observed_days
    );
    write_field(out, "rate", &rate);
    write_field(out, "next-day rate", &out_of(&figures.next_day));
    write_field(out, "availability", &out_of(&figures.availability));

    let releases = format!("{} changed a definition", out_of(&figures.releases));
    write_field(out, "releases", &releases);

    write_field(out, "stays valid", &lifetime(&figures.survival, "spell"));
    if figures.releases.of > 0 {
        write_field(out, "once pinned", &lifetime(&figures.pinned, "version"));
    }
}

fn write_changes(out: &mut String, figures: &Figures, total: &str) {
    let by_kind = list_counts(&figures.by_kind, |kind| kind.as_str().to_owned());
    let by_severity = list_counts(&figures.by_severity, |level| level.as_str().to_owned());
    let by_cause = list_counts(&figures.by_cause, ToString::to_string);
    let by_rule = list_counts(&figures.by_rule, String::clone);
    let not_drift = list_counts(&figures.not_drift_by_cause(), ToString::to_string);
    write_field(out, "changes", total);
    write_field(out, "  by impact", &impact_counts(&figures.by_impact));
    write_field(out, "  by kind", &by_kind);
    write_field(out, "  by severity", &by_severity);
    write_field(out, "  by cause", &by_cause);
    write_field(out, "  by rule", &by_rule);
    write_field(out, "not drift", &not_drift);
}

fn write_adoptions(out: &mut String, figures: &Figures) {
    let adopted = format!(
        "{} on {}, frozen controls aside",
        count(figures.adopted_tools, "tool"),
        count(figures.arrived_with.servers, "server")
    );
    let flags = list_counts(&figures.arrived_with.flags, String::clone);
    write_field(out, "arrived with", &adopted);
    write_field(out, "  flags", &flags);
}

/// `tool 12, prompt 3`.
fn list_counts<K>(counts: &BTreeMap<K, usize>, name_of: impl Fn(&K) -> String) -> String {
    let items: Vec<String> = most_common_first(counts)
        .into_iter()
        .map(|(key, count)| format!("{} {count}", name_of(key)))
        .collect();
    inert(&items.join(", "))
}
