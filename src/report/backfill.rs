//! The result of `backfill`, for a terminal.

use std::fmt::Write;

use super::numbers::{impact_counts, out_of};
use crate::analysis::releases::BackfillSummary;
use crate::analysis::releases::ReleaseStep;
use crate::analysis::stats::Share;
use crate::dataset::files::Release;
use crate::text::{count, inert, label};

impl BackfillSummary {
    pub fn text(&self) -> String {
        let mut out = String::new();
        for (name, package) in &self.servers {
            let _ = writeln!(out, "{}", label(name));
            for release in &package.releases {
                out += &release_line(release, &package.steps);
            }
        }

        let figures = &self.figures;
        let _ = writeln!(
            out,
            "\n{} of {} reconstructed; {} started.",
            count(figures.releases, "release"),
            count(self.servers.len(), "package"),
            figures.started
        );
        out += &shares_line("All steps", &figures.changed, &figures.breaking);
        out += &shares_line(
            "Patch steps",
            &figures.patches_changed,
            &figures.patches_breaking,
        );
        if !figures.by_impact.is_empty() {
            let _ = writeln!(
                out,
                "Steps by impact: {}.",
                impact_counts(&figures.by_impact)
            );
        }
        out
    }
}

fn release_line(release: &Release, steps: &[ReleaseStep]) -> String {
    let published = release.published.date_naive();
    let version = label(&release.version);
    let mut outcome = outcome(release, steps);
    if release.widened {
        outcome += " (with later dependencies)";
    }
    format!("  {published}  {version:<12} {outcome}\n")
}

fn outcome(release: &Release, steps: &[ReleaseStep]) -> String {
    if let Some(detail) = &release.fetch_detail {
        return format!("{}: {}", release.fetch_status, inert(detail));
    }
    let Some(step) = steps.iter().find(|step| step.to == release.version) else {
        return "listed; the release before it was not".to_owned();
    };
    let changes = count(step.changes, "change");
    if step.impacts.is_empty() {
        changes
    } else {
        format!("{} ({changes})", step.impacts)
    }
}

fn shares_line(title: &str, changed: &Share, breaking: &Share) -> String {
    format!(
        "{title}: {} changed a definition, and {} had a breaking change.\n",
        out_of(changed),
        out_of(breaking)
    )
}
