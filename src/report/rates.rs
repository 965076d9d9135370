//! The result of `analyse`, for a terminal and as JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::numbers::{NO_FIGURE, impact_counts, or_no_figure, out_of, percent, percent_range};
use crate::analysis::counts::most_common_first;
use crate::analysis::{Analysis, Figures};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::text::{count, inert, label};

/// The tables that follow the headline figures.
pub struct Breakdowns {
    pub by_server: bool,
    pub by_tier: bool,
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
    write_scope(&mut out, analysis, age_days);
    out += "\n";
    write_rates(&mut out, &analysis.headline);
    write_changes(&mut out, &analysis.headline);
    write_adoptions(&mut out, &analysis.headline);

    let controls = analysis.controls();
    if controls.observed_days > 0 {
        let _ = writeln!(
            out,
            "\nFrozen controls, left out above: {} in {}.",
            count(controls.changes, "change"),
            count(controls.observed_days, "observed day")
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
    if breakdowns.by_tier {
        write_tier_table(&mut out, analysis);
    }
    if breakdowns.by_server {
        write_server_table(&mut out, analysis);
    }
    out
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

    let survival = &figures.survival;
    let median = match survival.median_days {
        Some(days) => count(days as usize, "day"),
        None => "not reached".to_owned(),
    };
    let spells = count(survival.spells, "spell");
    let lifetime = format!("median {median} ({spells}, {} censored)", survival.censored);
    write_field(out, "stays valid", &lifetime);
}

fn write_changes(out: &mut String, figures: &Figures) {
    let total = format!(
        "{} ({} never approved)",
        figures.changes, figures.never_approved
    );
    let by_kind = list_counts(&figures.by_kind, |kind| kind.as_str().to_owned());
    let by_severity = list_counts(&figures.by_severity, |level| level.as_str().to_owned());
    let by_cause = list_counts(&figures.by_cause, ToString::to_string);
    let by_rule = list_counts(&figures.by_rule, String::clone);
    let not_drift = list_counts(&figures.not_drift_by_cause(), ToString::to_string);
    write_field(out, "changes", &total);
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

/// Writes nothing for an empty value.
fn write_field(out: &mut String, title: &str, value: &str) {
    if !value.is_empty() {
        let _ = writeln!(out, "{title:<16}{value}");
    }
}

/// `tool 12, prompt 3`.
fn list_counts<K>(counts: &BTreeMap<K, usize>, name_of: impl Fn(&K) -> String) -> String {
    let items: Vec<String> = most_common_first(counts)
        .into_iter()
        .map(|(key, count)| format!("{} {count}", name_of(key)))
        .collect();
    inert(&items.join(", "))
}

fn write_tier_table(out: &mut String, analysis: &Analysis) {
    let mut table = FiguresTable::new(&["tier"]);
    for (tier, figures) in &analysis.tiers {
        table.add_row(vec![label(tier)], figures);
    }
    table.write(out);
}

fn write_server_table(out: &mut String, analysis: &Analysis) {
    let mut table = FiguresTable::new(&["server", "tier", "since"]);
    for (name, server) in &analysis.servers {
        let tier = label(server.tier.as_deref().unwrap_or(NO_FIGURE));
        let since = or_no_figure(server.first_observed.map(|date| date.to_string()));
        table.add_row(vec![label(name), tier, since], &server.figures);
    }
    table.write(out);
}

/// Each row has some labels, aligned left, and then its figures, aligned right.
struct FiguresTable {
    label_columns: usize,
    /// The first is the header.
    rows: Vec<Vec<String>>,
}

impl FiguresTable {
    fn new(label_titles: &[&str]) -> Self {
        let figure_titles = ["days", "changes", "change days", "rate", "95% interval"];
        let titles = label_titles.iter().chain(&figure_titles);
        Self {
            label_columns: label_titles.len(),
            rows: vec![titles.map(ToString::to_string).collect()],
        }
    }

    fn add_row(&mut self, labels: Vec<String>, figures: &Figures) {
        let mut row = labels;
        row.extend([
            figures.observed_days.to_string(),
            figures.changes.to_string(),
            figures.change_days.to_string(),
            or_no_figure(figures.rate.map(percent)),
            or_no_figure(figures.interval.map(percent_range)),
        ]);
        self.rows.push(row);
    }

    fn column_width(&self, column: usize) -> usize {
        let widths = self.rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    }

    fn write(&self, out: &mut String) {
        let columns = 0..self.rows[0].len();
        let widths: Vec<usize> = columns.map(|column| self.column_width(column)).collect();
        *out += "\n";
        for row in &self.rows {
            let mut cells = Vec::new();
            for (column, cell) in row.iter().enumerate() {
                let width = widths[column];
                if column < self.label_columns {
                    cells.push(format!("{cell:<width$}"));
                } else {
                    cells.push(format!("{cell:>width$}"));
                }
            }
            let _ = writeln!(out, "{}", cells.join("  "));
        }
    }
}
