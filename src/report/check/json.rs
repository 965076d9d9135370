//! `check` as JSON.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use crate::capture::Status;
use crate::dataset::files::{Alarm, DailyCounts, Finding, Moved, Observation};
use crate::dataset::standalone::UnapprovedServer;
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::Cause;
use crate::json::{FormatVersion, pretty};
use crate::report::change::ChangeJson;
use crate::review::{ServerChanges, ServerSummary, summaries};
use crate::startup::{Startup, StartupChange};
use crate::surface::mask::Mask;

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
    unapproved_servers: &'a [UnapprovedServer],
    servers: BTreeMap<&'a str, CheckedServerJson<'a>>,
    summaries: BTreeMap<&'a str, ServerSummary<'a>>,
    changes: Vec<PendingChangeJson<'a>>,
    startup_changes: Vec<StartupChangeJson<'a>>,
    alarms: &'a [Alarm],
}

#[derive(Serialize)]
struct CheckedServerJson<'a> {
    fetch_status: Status,
    fetch_detail: Option<&'a str>,
    tools: usize,
    version: Option<&'a str>,
    protocol: Option<&'a str>,
    attempts: &'a [Status],
    warnings: &'a [String],
    moved: &'a Moved,
    masks: &'a [Mask],
    startup: Option<&'a Startup>,
}

#[derive(Serialize)]
struct StartupChangeJson<'a> {
    #[serde(flatten)]
    change: &'a StartupChange,
    /// Present only where an exception applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    exception_reason: Option<&'a str>,
}

#[derive(Serialize)]
struct PendingChangeJson<'a> {
    #[serde(flatten)]
    change: ChangeJson<'a>,
    causes: &'a [Cause],
    first_seen: Option<NaiveDate>,
    excepted: bool,
    exception_reason: Option<&'a str>,
}

pub fn json(verdict: &Verdict) -> String {
    let observed = verdict.observed;
    // A run and its findings list the same servers, in the same order.
    let findings = observed.findings.servers.values();
    let mut servers = BTreeMap::new();
    for ((name, observation), finding) in observed.run.servers.iter().zip(findings) {
        servers.insert(name.as_str(), server_json(observation, finding));
    }
    let changes = verdict
        .changes
        .iter()
        .map(|pending| pending_json(verdict, pending));
    let startup_changes = observed
        .run
        .startup_changes
        .iter()
        .map(|change| StartupChangeJson {
            change,
            exception_reason: verdict
                .startup_exception(change)
                .map(|it| it.reason.as_str()),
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
        unapproved_servers: &verdict.unapproved_servers,
        servers,
        summaries: summaries(&ServerChanges::of_verdict(verdict)),
        changes: changes.collect(),
        startup_changes: startup_changes.collect(),
        alarms: &observed.run.alarms,
    })
}

fn server_json<'a>(observation: &'a Observation, finding: &'a Finding) -> CheckedServerJson<'a> {
    let session = finding.capture.session.as_ref();
    CheckedServerJson {
        fetch_status: observation.fetch_status,
        fetch_detail: observation.fetch_detail.as_deref(),
        tools: observation.tools.unwrap_or(0),
        version: observation.version.as_deref(),
        protocol: session.map(|session| session.protocol.as_str()),
        attempts: &observation.attempts,
        warnings: &observation.warnings,
        moved: &observation.moved,
        masks: &finding.masks,
        startup: finding.startup.as_ref(),
    }
}

fn pending_json<'a>(verdict: &'a Verdict, pending: &'a PendingChange) -> PendingChangeJson<'a> {
    let exception = verdict.exception(pending);
    PendingChangeJson {
        change: ChangeJson::new(&pending.server, &pending.change, Some(pending.cause)),
        causes: &pending.causes,
        first_seen: pending.first_seen,
        excepted: exception.is_some(),
        exception_reason: exception.map(|exception| exception.reason.as_str()),
    }
}
