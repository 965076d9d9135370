//! A scan as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::assess::{Duplicates, Flag};
use crate::dataset::files::Finding;
use crate::json::pretty;
use crate::scan::summary::{HostedOutcome, Summary};
use crate::scan::{RepairRound, Scan, ScannedServer};
use crate::watchlist::edit::EntryJson;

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
    hosted: Option<HostedOutcome>,
    flags: &'a [Flag],
    warnings: &'a [String],
    repairs: &'a [RepairRound],
    /// The entry that got furthest.
    entry: EntryJson<'a>,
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

fn server_json(server: &ScannedServer) -> ScannedServerJson<'_> {
    let trial = &server.trial;
    ScannedServerJson {
        finding: &server.finding,
        fetch_detail: trial.probe_result.fetch_detail.as_deref(),
        tools: server.surface().map(|surface| surface.tools().len()),
        hosted: HostedOutcome::of(server),
        flags: &server.flags,
        warnings: &trial.probe_result.warnings,
        repairs: &trial.repairs,
        entry: trial.entry.written(),
    }
}
