//! `check` for programs.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::json;

use crate::capture::Status;
use crate::dataset::files::{Alarm, DailyCounts, Moved};
use crate::dataset::verdict::Verdict;
use crate::drift::REPUBLISHED;
use crate::json::{FormatVersion, pretty};
use crate::report::change::{ChangeJson, headline_of, reasons};
use crate::report::sarif::{self, Finding};
use crate::surface::Item;
use crate::surface::mask::Mask;
use crate::text::inert;
use crate::watchlist::Watchlist;

#[derive(Serialize)]
struct CheckJson<'a> {
    format: FormatVersion,
    date: NaiveDate,
    watched: usize,
    reachable: usize,
    tools: usize,
    coverage: f64,
    /// New in this run, against each server's previous answer.
    drift_changes: usize,
    new_servers: Vec<&'a str>,
    unwatched_or_unreachable: &'a [String],
    servers: BTreeMap<&'a str, ServerJson<'a>>,
    changes: Vec<PendingJson<'a>>,
    alarms: &'a [Alarm],
}

#[derive(Serialize)]
struct ServerJson<'a> {
    fetch_status: Status,
    fetch_detail: Option<&'a str>,
    tools: usize,
    version: Option<&'a str>,
    protocol: Option<&'a str>,
    attempts: &'a [Status],
    warnings: &'a [String],
    moved: &'a Moved,
    masks: &'a [Mask],
}

#[derive(Serialize)]
struct PendingJson<'a> {
    #[serde(flatten)]
    change: ChangeJson<'a>,
    first_seen: Option<NaiveDate>,
    excepted: bool,
    exception_reason: Option<&'a str>,
}

pub fn json(verdict: &Verdict) -> String {
    let observed = verdict.observed;
    let servers = observed
        .run
        .servers
        .iter()
        .zip(observed.findings.servers.values())
        .map(|((name, seen), finding)| {
            let server = ServerJson {
                fetch_status: seen.fetch_status,
                fetch_detail: seen.fetch_detail.as_deref(),
                tools: seen.tools.unwrap_or(0),
                version: seen.version.as_deref(),
                protocol: finding
                    .capture
                    .session
                    .as_ref()
                    .map(|session| session.protocol.as_str()),
                attempts: &seen.attempts,
                warnings: &seen.warnings,
                moved: &seen.moved,
                masks: &finding.masks,
            };
            (name.as_str(), server)
        });
    let changes = verdict.changes.iter().map(|pending| {
        let reason = verdict
            .exception(pending)
            .map(|exception| exception.reason.as_str());
        let change = ChangeJson::new(&pending.server, &pending.change, Some(pending.cause));
        PendingJson {
            change,
            first_seen: pending.first_seen,
            excepted: reason.is_some(),
            exception_reason: reason,
        }
    });
    pretty(&CheckJson {
        format: FormatVersion,
        date: observed.date,
        watched: verdict.count(|_| true),
        reachable: verdict.reachable(),
        tools: verdict.tools(),
        coverage: verdict.coverage(),
        drift_changes: DailyCounts::drift_in(&observed.run),
        new_servers: verdict.new_servers(),
        unwatched_or_unreachable: &verdict.unseen,
        servers: servers.collect(),
        changes: changes.collect(),
        alarms: &observed.run.alarms,
    })
}

pub fn sarif(verdict: &Verdict, watchlist: &Watchlist) -> String {
    let finding =
        |server: &str, rule: &'static crate::drift::Rule, subject: String, message, identity| {
            Some(Finding {
                rule_id: rule.id,
                rule_name: rule.name,
                rule_summary: rule.summary,
                severity: rule.severity,
                place: &watchlist.get(server)?.place,
                suppressed: None,
                message,
                subject,
                identity,
            })
        };
    let changes = verdict.changes.iter().filter_map(|pending| {
        let (server, change) = (&pending.server, &pending.change);
        let message = format!(
            "{} (cause {}): {}",
            headline_of(server, change),
            pending.cause,
            reasons(change).join("; ")
        );
        let identity = json!([
            server,
            change.kind,
            change.name,
            change.after.as_ref().map(Item::digest)
        ]);
        let found = finding(
            server,
            change.rule(),
            format!("{server}/{}", change.name),
            message,
            identity,
        )?;
        Some(Finding {
            suppressed: verdict
                .exception(pending)
                .map(|exception| exception.reason.as_str()),
            ..found
        })
    });
    let republished = verdict
        .observed
        .run
        .alarms
        .iter()
        .filter(|alarm| alarm.kind == crate::dataset::files::AlarmKind::SameVersionDifferentBytes)
        .filter_map(|alarm| {
            finding(
                &alarm.server,
                REPUBLISHED,
                alarm.server.clone(),
                inert(&alarm.detail),
                json!([alarm.server, verdict.observed.date]),
            )
        });
    sarif::render(&changes.chain(republished).collect::<Vec<_>>())
}
