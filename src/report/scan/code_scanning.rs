//! A scan as SARIF: one result for each flag, and one for each server that did not answer.

use serde_json::json;

use super::servers::{describe_flag, headline};
use crate::assess::{Flag, Severity};
use crate::capture::Status;
use crate::report::sarif::{self, SarifResult, SarifRule};
use crate::scan::{Scan, ScannedServer};
use crate::text::label;

const NO_ANSWER: SarifRule = SarifRule {
    id: "no-answer",
    name: "no-answer",
    summary: "The server did not list its tools",
    severity: Severity::Low,
};

pub fn render(scan: &Scan) -> String {
    let mut results = Vec::new();
    for server in &scan.servers {
        for flag in &server.flags {
            results.push(flag_result(server, flag));
        }
        if !matches!(server.finding.fetch_status, Status::Ok | Status::Skipped) {
            results.push(no_answer_result(server));
        }
    }
    sarif::render(&results)
}

fn flag_result<'a>(server: &'a ScannedServer, flag: &'a Flag) -> SarifResult<'a> {
    let name = label(server.name());
    SarifResult {
        rule: SarifRule {
            id: &flag.id,
            name: &flag.id,
            summary: &flag.id,
            severity: flag.severity,
        },
        message: format!("{name}: {}", describe_flag(flag)),
        location: &server.trial.entry.place,
        subject: format!("{name}/{}", label(&flag.name)),
        identity: json!([server.name(), flag.kind, flag.name, flag.path, flag.text]),
        suppression: None,
    }
}

fn no_answer_result(server: &ScannedServer) -> SarifResult<'_> {
    SarifResult {
        rule: NO_ANSWER,
        message: headline(server),
        location: &server.trial.entry.place,
        subject: label(server.name()),
        identity: json!([server.name(), server.finding.fetch_status]),
        suppression: None,
    }
}
