//! What `backfill` found.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::rates::out_of;
use crate::analysis::releases::{ReleaseFigures, ReleaseStep};
use crate::dataset::files::Release;
use crate::text::{count, inert, label};

#[derive(Serialize)]
pub struct Backfilled {
    pub reconstructed: bool,
    #[serde(flatten)]
    pub figures: ReleaseFigures,
    pub servers: BTreeMap<String, Package>,
}

#[derive(Serialize)]
pub struct Package {
    pub figures: ReleaseFigures,
    pub steps: Vec<ReleaseStep>,
    pub releases: Vec<Release>,
}

impl Backfilled {
    pub fn new(servers: BTreeMap<String, Package>) -> Self {
        let releases: Vec<Release> = servers
            .values()
            .flat_map(|package| package.releases.clone())
            .collect();
        let steps: Vec<ReleaseStep> = servers
            .values()
            .flat_map(|package| package.steps.clone())
            .collect();
        Self {
            reconstructed: true,
            figures: ReleaseFigures::of(&releases, &steps),
            servers,
        }
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        for (name, package) in &self.servers {
            let _ = writeln!(out, "{}", label(name));
            for release in &package.releases {
                let what = match (
                    &release.fetch_detail,
                    package.steps.iter().find(|step| step.to == release.version),
                ) {
                    (Some(detail), _) => format!("{}: {}", release.fetch_status, inert(detail)),
                    (_, Some(step)) if step.breaks_schema => {
                        format!("{}, breaking a schema", count(step.changes, "change"))
                    }
                    (_, Some(step)) => count(step.changes, "change"),
                    (_, None) => "listed; the release before it was not".to_owned(),
                };
                let widened = if release.widened {
                    " (with later dependencies)"
                } else {
                    ""
                };
                let _ = writeln!(
                    out,
                    "  {}  {:<12} {what}{widened}",
                    release.published.date_naive(),
                    label(&release.version)
                );
            }
        }
        let figures = &self.figures;
        let (releases, packages) = (
            count(figures.releases, "release"),
            count(self.servers.len(), "package"),
        );
        let _ = writeln!(
            out,
            "\n{releases} of {packages} reconstructed; {} started.",
            figures.started
        );
        for (title, changed, broke) in [
            ("All steps", &figures.changed, &figures.broke_schema),
            (
                "Patch steps",
                &figures.patches_changed,
                &figures.patches_broke_schema,
            ),
        ] {
            let _ = writeln!(
                out,
                "{title}: {} changed a definition, and {} broke a schema.",
                out_of(changed),
                out_of(broke)
            );
        }
        out
    }
}
