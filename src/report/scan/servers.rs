//! The lines about one scanned server. All of them are inert.

use serde_json::json;

use crate::analysis::counts::unlisted_flag_count;
use crate::assess::Flag;
use crate::capture::Status;
use crate::dataset::files::Auth;
use crate::report::startup::overview;
use crate::scan::{HintSource, RepairRound, ScannedServer};
use crate::text::{count, inert, label, shorten};

const MAX_DETAIL_CHARACTERS: usize = 600;

/// `notes 1.0.0: ok: 3 tools, 120 tokens, without credentials`.
pub fn headline(server: &ScannedServer) -> String {
    let mut subject = label(server.name());
    if let Some(version) = server.finding.capture.version() {
        subject += &format!(" {}", label(version));
    }
    let status = server.finding.fetch_status;
    inert(&format!("{subject}: {status}: {}", outcome(server)))
}

/// What the server listed, or why it listed nothing.
fn outcome(server: &ScannedServer) -> String {
    let (Some(surface), Some(assessment)) = (server.surface(), &server.finding.assessment) else {
        let detail = server.trial.probe_result.fetch_detail.as_deref();
        return shorten(detail.unwrap_or_default(), MAX_DETAIL_CHARACTERS).into_owned();
    };
    let tools = count(surface.tools().len(), "tool");
    let tokens = count(assessment.tokens, "token");
    let credentials = match server.finding.auth {
        Some(Auth::Passed) => "with the values of --pass-env",
        Some(Auth::Placeholder) => "with placeholders",
        _ => "without credentials",
    };
    format!("{tools}, {tokens}, {credentials}")
}

/// The server's repairs, warnings and start-up, and the entry that worked if the user does not have it yet.
pub fn notes(server: &ScannedServer) -> Vec<String> {
    let trial = &server.trial;
    let mut notes = repair_notes(&trial.repairs);
    for warning in &trial.probe_result.warnings {
        notes.push(format!("warning: {warning}"));
    }
    if let Some(startup) = &server.finding.startup
        && (server.surface().is_some() || startup.has_names())
    {
        notes.push(format!("start-up: {}", overview(startup)));
    }

    let was_repaired = trial.repairs.iter().any(|round| !round.undone);
    let is_from_command_line = trial.entry.place.line == 0;
    if server.surface().is_some() && (was_repaired || is_from_command_line) {
        let entry = serde_json::to_string(&trial.entry.written()).unwrap_or_default();
        notes.push(format!("{}: {entry}", json!(server.name())));
    }

    let assessment = server.finding.assessment.as_ref();
    let unlisted_flags = assessment.map_or(0, unlisted_flag_count);
    if unlisted_flags > 0 {
        let flags = count(unlisted_flags, "flag");
        notes.push(format!("{flags} of the same kinds not shown"));
    }
    notes.iter().map(|note| inert(note)).collect()
}

/// A line for each repair that was kept, and one for all that were undone.
fn repair_notes(rounds: &[RepairRound]) -> Vec<String> {
    let mut notes = Vec::new();
    let mut undone = Vec::new();
    for round in rounds {
        if round.undone {
            for name in &round.supplied {
                if !undone.contains(&name.as_str()) {
                    undone.push(name.as_str());
                }
            }
            continue;
        }
        let supplied = round.supplied.join(", ");
        let mut note = match round.after {
            Status::Ok => format!("after no tools, given {supplied}"),
            status => format!("after {status}, given {supplied}"),
        };
        if round.source != HintSource::Output {
            note += &format!(" (from its {})", round.source);
        }
        notes.push(note);
    }
    if !undone.is_empty() {
        let undone = undone.join(", ");
        let undone = shorten(&undone, MAX_DETAIL_CHARACTERS);
        notes.push(format!("tried and undone: {undone}"));
    }
    notes
}

pub fn describe_flag(flag: &Flag) -> String {
    let place = format!("{}{}", label(&flag.name), flag.path);
    inert(&format!("{} at {place}: {}", flag.id, flag.text))
}
