//! `check` as SARIF, for code scanning.

use serde_json::json;

use crate::dataset::files::{Alarm, AlarmKind};
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::{REPUBLISHED, startup_grade};
use crate::report::change::{headline_of, reasons_and_proofs};
use crate::report::sarif::{DriftProperties, SarifResult, SarifRun};
use crate::startup::StartupChange;
use crate::surface::Item;
use crate::text::{inert, label, version_label};
use crate::watchlist::{SourceLocation, Watchlist};

/// Each result points at its server's entry, so a server that is not on the watchlist has none.
pub fn sarif(verdict: &Verdict, watchlist: &Watchlist) -> String {
    let mut run = SarifRun::default();
    for pending in &verdict.changes {
        if let Some(entry) = watchlist.get(&pending.server) {
            add_change(&mut run, verdict, pending, &entry.place);
        }
    }
    for alarm in &verdict.observed.run.alarms {
        if alarm.kind == AlarmKind::SameVersionDifferentBytes
            && let Some(entry) = watchlist.get(&alarm.server)
        {
            add_republished(&mut run, verdict, alarm, &entry.place);
        }
    }
    for change in &verdict.observed.run.startup_changes {
        if let Some(entry) = watchlist.get(&change.server) {
            add_startup_change(&mut run, verdict, change, &entry.place);
        }
    }
    run.render()
}

fn add_startup_change(
    run: &mut SarifRun,
    verdict: &Verdict,
    change: &StartupChange,
    location: &SourceLocation,
) {
    let Some(grade) = startup_grade(change) else {
        return;
    };
    let StartupChange { server, name, .. } = change;
    let exception = verdict.startup_exception(change);
    let result = SarifResult {
        rule: grade.rule.into(),
        message: format!(
            "{}: {} opens {} as it starts",
            grade.impact,
            label(server),
            label(name)
        ),
        location,
        subject: format!("{server}/{name}"),
        identity: json!([server, name]),
        suppression: exception.map(|exception| exception.reason.as_str()),
    };
    let properties = DriftProperties {
        impacts: [grade.impact].into_iter().collect(),
        causes: &[],
        witness: None,
        worst_unexcepted: exception.is_none().then_some(grade.impact),
    };
    run.add(&result, Some(&properties));
}

fn add_change(
    run: &mut SarifRun,
    verdict: &Verdict,
    pending: &PendingChange,
    location: &SourceLocation,
) {
    let server = &pending.server;
    let change = &pending.change;
    let new_digest = change.after.as_ref().map(Item::digest);
    let exception = verdict.exception(pending);
    let result = SarifResult {
        rule: change.rule().into(),
        message: message(verdict, pending),
        location,
        subject: format!("{server}/{}", change.name),
        identity: json!([server, change.kind, change.name, new_digest]),
        suppression: exception.map(|exception| exception.reason.as_str()),
    };
    let unexcepted = verdict.unexcepted_grades(pending);
    let properties = DriftProperties {
        impacts: change.impacts(),
        causes: &pending.causes,
        witness: change.witness(),
        worst_unexcepted: unexcepted.iter().map(|grade| grade.impact).min(),
    };
    run.add(&result, Some(&properties));
}

/// `breaking, text: notes/add modified (1.0 -> 1.1, cause release): DRIFT-006 input-breaking: …`.
fn message(verdict: &Verdict, pending: &PendingChange) -> String {
    let change = &pending.change;
    let lines = reasons_and_proofs(change);
    let reasons: Vec<&str> = lines.iter().map(|line| line.trim_start()).collect();
    let from = verdict.approved_versions.get(&pending.server);
    let to = &verdict.observed.run.servers[&pending.server].version;
    let versions = match (from, to) {
        (Some(Some(from)), Some(to)) if from != to => {
            format!("{} -> {}, ", version_label(from), version_label(to))
        }
        _ => String::new(),
    };
    format!(
        "{}: {} ({}cause {}): {}",
        change.impacts(),
        headline_of(&pending.server, change),
        versions,
        pending.causes_in_order(),
        reasons.join("; ")
    )
}

fn add_republished(
    run: &mut SarifRun,
    verdict: &Verdict,
    alarm: &Alarm,
    location: &SourceLocation,
) {
    let server = &alarm.server;
    let impact = REPUBLISHED.impact;
    let mut exceptions = verdict.exceptions.iter();
    let exception = exceptions.find(|it| it.excuses(server, None, REPUBLISHED, impact));
    let result = SarifResult {
        rule: REPUBLISHED.into(),
        message: format!("{impact}: {}: {}", label(server), inert(&alarm.detail)),
        location,
        subject: server.clone(),
        identity: json!([server, verdict.observed.date]),
        suppression: exception.map(|exception| exception.reason.as_str()),
    };
    let properties = DriftProperties {
        impacts: [impact].into_iter().collect(),
        causes: &[],
        witness: None,
        worst_unexcepted: Some(impact),
    };
    run.add(&result, Some(&properties));
}
