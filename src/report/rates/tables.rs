//! The tables that follow the headline figures.

use std::fmt::Write;

use crate::analysis::stats::Share;
use crate::analysis::steps::StepFigures;
use crate::analysis::{Analysis, Figures};
use crate::report::numbers::{NO_FIGURE, or_no_figure, out_of, percent, percent_range};
use crate::text::label;

/// Over every server, the frozen controls too, as `backfill` counts them.
pub fn write_steps(out: &mut String, steps: &StepFigures) {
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

pub fn write_tier_table(out: &mut String, analysis: &Analysis) {
    let mut table = FiguresTable::new(&["tier"]);
    for (tier, figures) in &analysis.tiers {
        table.add_row(vec![label(tier)], figures);
    }
    table.write(out);
}

pub fn write_ecosystem_table(out: &mut String, analysis: &Analysis) {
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

pub fn write_month_table(out: &mut String, analysis: &Analysis) {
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

pub fn write_server_table(out: &mut String, analysis: &Analysis) {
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
