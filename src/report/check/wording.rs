//! The sentences that every format for people has in common.

use crate::capture::Status;
use crate::dataset::files::Moved;
use crate::dataset::standalone::{UnapprovedReason, UnapprovedServer};
use crate::dataset::verdict::{PendingChange, Verdict};
use crate::drift::VERSION;
use crate::report::review::{ReviewView, gate_sentence};
use crate::report::startup::change_phrases;
use crate::text::{count, inert, label, shorten, version_label};

const MAX_DEPENDENCY_CHARACTERS: usize = 2000;

/// `33 of 36 servers answered (3 skipped), 486 tools`.
pub fn summary(verdict: &Verdict) -> String {
    let watched = count(verdict.count(|_| true), "server");
    let mut line = format!("{} of {watched} answered", verdict.reachable());
    let skipped = verdict.count(|status| status == Status::Skipped);
    if skipped > 0 {
        line += &format!(" ({skipped} skipped)");
    }
    format!("{line}, {}", count(verdict.tools(), "tool"))
}

/// The last lines: how many changes there are, and what the gate made of them.
pub fn closing_lines(verdict: &Verdict, view: &ReviewView) -> Vec<String> {
    let mut lines = vec![conclusion(verdict)];
    let at_startup = verdict.observed.run.startup_changes.len();
    if at_startup > 0 {
        lines.push(format!("{} at start-up.", count(at_startup, "change")));
    }
    lines.extend(gate_lines(verdict, view));
    lines
}

pub fn gate_lines(verdict: &Verdict, view: &ReviewView) -> Vec<String> {
    let stopped_servers = verdict.stopped_servers(&view.gate.gate);
    let mut lines = Vec::new();
    if stopped_servers == 0 || view.gate.has_failed() {
        lines.extend(gate_sentence(&view.gate));
    }
    if stopped_servers > 0 {
        let verb = if stopped_servers == 1 { "is" } else { "are" };
        let servers = count(stopped_servers, "server");
        lines.push(format!("Failed: {servers} {verb} new, or gave no answer."));
    }
    lines
}

fn conclusion(verdict: &Verdict) -> String {
    if !verdict.changes.is_empty() {
        let changes = count(verdict.changes.len(), "unapproved change");
        format!("{changes} against the baseline.")
    } else if verdict.reachable() == 0 {
        "No server answered, so nothing was compared.".to_owned()
    } else if !verdict.unapproved_servers.is_empty() {
        "No drift among the servers that could be compared.".to_owned()
    } else {
        "No drift against the baseline.".to_owned()
    }
}

/// Alarms, releases, changes at start-up, warnings and new servers, one inert line each.
pub fn notices(verdict: &Verdict) -> Vec<String> {
    let run = &verdict.observed.run;
    let mut lines = Vec::new();
    for alarm in &run.alarms {
        let server = label(&alarm.server);
        lines.push(format!("ALARM {} {server}: {}", alarm.kind, alarm.detail));
    }
    for (name, observation) in &run.servers {
        let server = label(name);
        lines.extend(what_moved(&server, &observation.moved));
        let excuse = |change: &_| Some(verdict.startup_exception(change)?.reason.clone());
        for phrase in change_phrases(&run.startup_changes_of(name), excuse) {
            lines.push(format!("start-up {server}: {phrase}"));
        }
        for warning in &observation.warnings {
            lines.push(format!("warning {server}: {warning}"));
        }
    }
    let new_servers: Vec<String> = verdict.new_servers().into_iter().map(label).collect();
    if !new_servers.is_empty() {
        let names = new_servers.join(", ");
        lines.push(format!(
            "new, until `driftlog approve` adopts them: {names}"
        ));
    }
    lines.extend(verdict.unapproved_servers.iter().filter_map(lack_of_answer));
    lines.iter().map(|line| inert(line)).collect()
}

fn lack_of_answer(unapproved: &UnapprovedServer) -> Option<String> {
    let problem = match unapproved.reason {
        UnapprovedReason::New => return None,
        UnapprovedReason::NewWithoutAnswer => "it is new, and gave no answer",
        UnapprovedReason::EditedWithoutAnswer => "its entry was edited, and it gave no answer",
        UnapprovedReason::StoppedAnswering => "it no longer answers",
    };
    let mut subject = label(&unapproved.server);
    if let (Some(from), Some(to)) = (&unapproved.from_version, &unapproved.version)
        && from != to
    {
        subject += &format!(" {} -> {}", version_label(from), version_label(to));
    }
    Some(format!(
        "unchecked {subject}: {problem}. Fix it, or accept it unseen with `driftlog approve --unanswered NAME`"
    ))
}

fn what_moved(server: &str, moved: &Moved) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some([from, to]) = &moved.release {
        let from = version_label(from.as_deref().unwrap_or("unknown"));
        let to = version_label(to.as_deref().unwrap_or("unknown"));
        lines.push(format!("release {server} {from} -> {to} ({})", VERSION.id));
    }
    if let Some([from, to]) = &moved.pin {
        let (from, to) = (version_label(from), version_label(to));
        lines.push(format!("pin {server} {from} -> {to}"));
    }
    if let Some([from, to]) = &moved.protocol {
        lines.push(format!("protocol {server} {from} -> {to}"));
    }
    if !moved.dependencies.is_empty() {
        let all = moved.dependencies.join(", ");
        let shown = shorten(&all, MAX_DEPENDENCY_CHARACTERS);
        lines.push(format!("dependencies {server}: {shown}"));
    }
    lines
}

/// `cause release, first seen 2030-01-02`.
pub fn background(verdict: &Verdict, pending: &PendingChange) -> String {
    let mut line = format!("cause {}", pending.causes_in_order());
    if let Some(date) = pending.first_seen {
        line += &format!(", first seen {date}");
    }
    if let Some(exception) = verdict.exception(pending) {
        line += &format!(", excepted: {}", inert(&exception.reason));
    }
    line
}
