//! The files under `data/`, which hold every number that a page shows.
//!
//! The tables and `analysis.json` are those of `analyse`. `overview` adds what only the front page
//! counts, and `server` is the file of one server. Both are stored formats: a field is never changed
//! or removed, and `schemas/site-overview.json` and `schemas/site-server.json` describe them.

mod overview;
mod server;

pub use server::server_file;

use super::paths::SiteFile;
use crate::analysis::{Analysis, DatasetProfile};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::report::table;

const OVERVIEW_FILE: &str = "overview.json";
const RECONSTRUCTED_FOLDER: &str = "reconstructed/";

/// A file that is written for the observed history, and again for the reconstructed one.
struct AnalysisFile {
    name: &'static str,
    description: &'static str,
    render: fn(&Analysis) -> String,
}

const ANALYSIS_FILES: [AnalysisFile; 6] = [
    AnalysisFile {
        name: "servers.csv",
        description: "a row for each server: its rate, interval and denominators",
        render: table::servers,
    },
    AnalysisFile {
        name: "tiers.csv",
        description: "the same for each tier",
        render: table::tiers,
    },
    AnalysisFile {
        name: "days.csv",
        description: "a row for each server and date",
        render: table::days,
    },
    AnalysisFile {
        name: "changes.csv",
        description: "a row for each change, with its impacts, rules and cause",
        render: table::changes,
    },
    AnalysisFile {
        name: "releases.csv",
        description: "a row for each step from one release to the next",
        render: table::releases,
    },
    AnalysisFile {
        name: "analysis.json",
        description: "every rate and share",
        render: |analysis| pretty(&Versioned::from(analysis)),
    },
];

/// Each analysis, after its folder within `data/`.
fn analyses<'a>(dataset: &DatasetProfile<'a>) -> Vec<(&'static str, &'a Analysis<'a>)> {
    let mut analyses = vec![("", dataset.analysis)];
    analyses.extend(dataset.past.map(|past| (RECONSTRUCTED_FOLDER, past)));
    analyses
}

pub fn dataset_files(dataset: &DatasetProfile) -> Vec<SiteFile> {
    let path = format!("data/{OVERVIEW_FILE}");
    let mut files = vec![SiteFile::new(path, overview::json(dataset))];
    for (folder, analysis) in analyses(dataset) {
        for file in ANALYSIS_FILES {
            let path = format!("data/{folder}{}", file.name);
            files.push(SiteFile::new(path, (file.render)(analysis)));
        }
    }
    files
}

/// The path within `data/` of each of the [`dataset_files`], and what it holds.
pub fn catalogue(dataset: &DatasetProfile) -> Vec<(String, &'static str)> {
    let overview = "this page's figures, and each server's version, tools and tokens";
    let mut entries = vec![(OVERVIEW_FILE.to_owned(), overview)];
    for (folder, _) in analyses(dataset) {
        for file in ANALYSIS_FILES {
            entries.push((format!("{folder}{}", file.name), file.description));
        }
    }
    entries
}
