//! `check` as SARIF, for code scanning.

use serde_json::json;

use crate::dataset::files::{Alarm, AlarmKind};
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::REPUBLISHED;
use crate::report::change::{headline_of, reasons};
use crate::report::sarif::{self, SarifResult};
use crate::surface::Item;
use crate::text::inert;
use crate::watchlist::{SourceLocation, Watchlist};

/// Each result points at its server's entry, so a server that is not on the watchlist has none.
pub fn sarif(verdict: &Verdict, watchlist: &Watchlist) -> String {
    let mut results = Vec::new();
    for pending in &verdict.changes {
        if let Some(entry) = watchlist.get(&pending.server) {
            results.push(change_result(verdict, pending, &entry.place));
        }
    }
    for alarm in &verdict.observed.run.alarms {
        if alarm.kind == AlarmKind::SameVersionDifferentBytes
            && let Some(entry) = watchlist.get(&alarm.server)
        {
            results.push(republished_result(verdict, alarm, &entry.place));
        }
    }
    sarif::render(&results)
}

fn change_result<'a>(
    verdict: &'a Verdict,
    pending: &'a PendingChange,
    location: &'a SourceLocation,
) -> SarifResult<'a> {
    let server = &pending.server;
    let change = &pending.change;
    let new_digest = change.after.as_ref().map(Item::digest);
    let exception = verdict.exception(pending);
    SarifResult {
        rule: change.rule().into(),
        message: format!(
            "{} (cause {}): {}",
            headline_of(server, change),
            pending.cause,
            reasons(change).join("; ")
        ),
        location,
        subject: format!("{server}/{}", change.name),
        identity: json!([server, change.kind, change.name, new_digest]),
        suppression: exception.map(|exception| exception.reason.as_str()),
    }
}

fn republished_result<'a>(
    verdict: &Verdict,
    alarm: &Alarm,
    location: &'a SourceLocation,
) -> SarifResult<'a> {
    SarifResult {
        rule: REPUBLISHED.into(),
        message: inert(&alarm.detail),
        location,
        subject: alarm.server.clone(),
        identity: json!([alarm.server, verdict.observed.date]),
        suppression: None,
    }
}
