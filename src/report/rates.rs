//! The result of `analyse`, for a terminal and as JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::backfill::coverage_in_words;
use super::numbers::{NO_FIGURE, impact_counts, or_no_figure, out_of, percent, percent_range};
use crate::analysis::counts::most_common_first;
use crate::analysis::stats::Share;
use crate::analysis::steps::StepFigures;
use crate::analysis::{Analysis, Figures, Survival};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::text::{count, inert, label};

/// The ages, in days, at which the text gives the share of surfaces that are still valid.
const REPORTED_AGES: [i64; 3] = [30, 90, 365];

/// For a dataset with few observed days.
pub const POINTER_TO_PAST: &str = "\nThere are few observed days so far. For the figures that were \
    reconstructed from past releases and dependencies, run `driftlog analyse --reconstructed`.\n";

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
    let day_noun = if analysis.reconstructed {
        write_past_scope(&mut out, analysis);
        write_past_rates(&mut out, analysis);
        write_changes(
            &mut out,
            &analysis.headline,
            &analysis.headline.changes.to_string(),
        );
        write_steps(&mut out, &analysis.all.steps);
        "day"
    } else {
        let figures = &analysis.headline;
        write_scope(&mut out, analysis, age_days);
        out += "\n";
        write_rates(&mut out, figures);
        let total = format!(
            "{} ({} never approved)",
            figures.changes, figures.never_approved
        );
        write_changes(&mut out, figures, &total);
        write_adoptions(&mut out, figures);
        if breakdowns.by_step {
            write_steps(&mut out, &analysis.all.steps);
        }
        "observed day"
    };

    let controls = analysis.controls();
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

fn lifetime(survival: &Survival, noun: &str) -> String {
    let median = match survival.median_days {
        Some(days) => count(days as usize, "day"),
        None => "not reached".to_owned(),
    };
    let spells = count(survival.spells, noun);
    let mut text = format!("median {median} ({spells}, {} censored)", survival.censored);
    let mut shares = Vec::new();
    for days in REPORTED_AGES {
        if let Some(valid) = survival.valid_after(days) {
            shares.push(format!("{} after {days} days", percent(valid)));
        }
    }
    if !shares.is_empty() {
        text += &format!("; {}", shares.join(", "));
    }
    text
}

fn write_past_scope(out: &mut String, analysis: &Analysis) {
    let servers = analysis.servers.values();
    let with_days = servers.filter(|server| server.figures.observed_days > 0);
    let _ = writeln!(
        out,
        "Reconstructed, not observed: {}, {} of them with days that count, at commit {}",
        count(analysis.servers.len(), "package"),
        with_days.count(),
        analysis.commit
    );
    if let Some(coverage) = &analysis.coverage {
        let _ = writeln!(out, "{}.", coverage_in_words(coverage));
    }
    *out += "\n";
}

fn write_past_rates(out: &mut String, analysis: &Analysis) {
    let figures = &analysis.headline;
    if figures.observed_days == 0 {
        let reason = "none yet: run `driftlog backfill --all --daily --commit`";
        write_field(
            out,
            "rate",
            if analysis.has_rates() {
                "none, but for the frozen controls"
            } else {
                reason
            },
        );
        return;
    }
    let rate = Share {
        interval: figures.interval,
        ..Share::new(figures.change_days, figures.observed_days)
    };
    write_field(out, "rate", &with_interval(&rate, "server-days"));
    write_field(
        out,
        "  without gaps",
        &with_interval(&figures.without_gaps, "server-days"),
    );
    write_field(
        out,
        "no release",
        &with_interval(&figures.without_release, "change days"),
    );
    write_field(
        out,
        "breaking",
        &with_interval(&figures.breaking_days, "change days"),
    );
    write_field(
        out,
        "availability",
        &with_interval(&figures.availability, "server-days"),
    );
    write_field(out, "stays valid", &lifetime(&figures.survival, "spell"));
    write_field(out, "once pinned", &lifetime(&figures.pinned, "version"));
}

/// `25.0% (95% interval 3.2% to 65.1%): 2 of 8 change days`. Empty for a share of nothing.
fn with_interval(share: &Share, plural: &str) -> String {
    let (Some(value), Some(interval)) = (share.share, share.interval) else {
        return String::new();
    };
    let (value, interval) = (percent(value), percent_range(interval));
    format!(
        "{value} (95% interval {interval}): {} of {} {plural}",
        share.count, share.of
    )
}

/// Over every server, the frozen controls too, as `backfill` counts them.
fn write_steps(out: &mut String, steps: &StepFigures) {
    let titles = [
        "steps",
        "changed",
        "95% interval",
        "breaking",
        "95% interval",
    ];
    let mut table = FiguresTable::with_titles(&["kind of step"], &titles);
    let mut add_row = |name: String, changed: &Share, breaking: &Share| {
        let mut row = vec![name, changed.of.to_string()];
        for share in [changed, breaking] {
            row.push(format!(
                "{} ({})",
                share.count,
                or_no_figure(share.share.map(percent))
            ));
            row.push(or_no_figure(share.interval.map(percent_range)));
        }
        table.rows.push(row);
    };
    for (kind, shares) in &steps.by_step {
        add_row(kind.to_string(), &shares.changed, &shares.breaking);
    }
    add_row("all".to_owned(), &steps.changed, &steps.breaking);
    let complete = &steps.without_gaps;
    if complete.changed.of < steps.changed.of {
        add_row(
            "without gaps".to_owned(),
            &complete.changed,
            &complete.breaking,
        );
    }
    table.write(out);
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

fn write_ecosystem_table(out: &mut String, analysis: &Analysis) {
    let Some(ecosystems) = &analysis.ecosystems else {
        return;
    };
    let mut table = FiguresTable::new(&["ecosystem"]);
    table.extend_last_row(["steps that changed".to_owned()]);
    for (name, figures) in ecosystems {
        table.add_row(vec![(*name).to_owned()], figures);
        table.extend_last_row([out_of(&figures.steps.changed)]);
    }
    table.write(out);
}

fn write_month_table(out: &mut String, analysis: &Analysis) {
    let Some(months) = &analysis.months else {
        return;
    };
    let mut table = FiguresTable::new(&["month"]);
    table.extend_last_row(["servers", "mean tools", "mean tokens"].map(str::to_owned));
    // A month may have only steps, from before the first reconstructed day.
    for (name, month) in months
        .iter()
        .filter(|(_, it)| it.sizes.answering_servers > 0)
    {
        let sizes = &month.sizes;
        table.add_row(vec![name.clone()], &month.figures);
        table.extend_last_row([
            sizes.answering_servers.to_string(),
            or_no_figure(sizes.tools_per_server().map(|mean| format!("{mean:.1}"))),
            or_no_figure(sizes.tokens_per_server().map(|mean| format!("{mean:.0}"))),
        ]);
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
        Self::with_titles(label_titles, &figure_titles)
    }

    fn with_titles(label_titles: &[&str], figure_titles: &[&str]) -> Self {
        let titles = label_titles.iter().chain(figure_titles);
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

    fn extend_last_row(&mut self, cells: impl IntoIterator<Item = String>) {
        if let Some(row) = self.rows.last_mut() {
            row.extend(cells);
        }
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
