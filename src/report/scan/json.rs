//! A scan as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::assess::{Duplicates, Flag};
use crate::dataset::files::Finding;
use crate::json::pretty;
use crate::scan::summary::{Hosted, Summary};
use crate::scan::{Round, Scan, Scanned};
use crate::watchlist::edit::Written;

#[derive(Serialize)]
struct ScanJson<'a> {
    servers: BTreeMap<&'a str, ScannedServerJson<'a>>,
    duplicates: &'a [Duplicates],
    summary: &'a Summary,
}

#[derive(Serialize)]
struct ScannedServerJson<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    fetch_detail: Option<&'a str>,
    tools: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hosted: Option<Hosted>,
    flags: &'a [Flag],
    warnings: &'a [String],
    repairs: &'a [Round],
    /// The entry as it was last tried.
    entry: Written<'a>,
}

pub fn render(scan: &Scan, summary: &Summary) -> String {
    let servers = scan
        .servers
        .iter()
        .map(|server| (server.name(), server_json(server)));
    pretty(&ScanJson {
        servers: servers.collect(),
        duplicates: &scan.duplicates,
        summary,
    })
}

fn server_json(server: &Scanned) -> ScannedServerJson<'_> {
    let trial = &server.trial;
    ScannedServerJson {
        finding: &server.finding,
        fetch_detail: trial.probed.fetch_detail.as_deref(),
        tools: server.surface().map(|surface| surface.tools().len()),
        hosted: Hosted::of(server),
        flags: &server.flags,
        warnings: &trial.probed.warnings,
        repairs: &trial.repairs,
        entry: trial.entry.written(),
    }
}
