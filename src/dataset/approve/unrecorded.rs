//! The part of an approval that only a standalone baseline has: it keeps what a recorded day would.

use std::collections::{BTreeMap, BTreeSet};

use super::request::{ApprovalRequest, ApproveError};
use super::select::Scope;
use crate::capture::Status;
use crate::dataset::files::{ApprovedAnswer, Baseline, BaselineEntry, Finding};
use crate::dataset::observe::ObservedRun;
use crate::drift::{Impact, REPUBLISHED};
use crate::surface::mask::ItemPlace;
use crate::text::label;

/// The changes have been merged into `baseline` already. `before` is how it was until then.
pub fn keep_answers(
    baseline: &mut Baseline,
    before: &Baseline,
    observed: &ObservedRun,
    selection: &BTreeMap<String, Scope>,
    request: &ApprovalRequest,
) {
    for (name, scope) in selection {
        let (Some(entry), Some(served)) =
            (baseline.servers.get_mut(name), observed.surfaces.get(name))
        else {
            continue;
        };
        // While some of the changes wait, their cause and their two versions must stay known.
        if !served.agrees_with(&entry.surface) {
            continue;
        }
        let is_republished = observed.run.republished_servers().any(|it| it == name);
        let accepts_new_bytes =
            *scope == Scope::WholeServer && request.allows_impact(REPUBLISHED.impact);
        if is_republished && !accepts_new_bytes {
            continue;
        }

        let mut answer = answer_of(observed, &observed.findings.servers[name]);
        // What is new at start-up is approved with the whole server, and stays new until then.
        let mut has_new_startup = !observed.run.startup_changes_of(name).is_empty();
        let accepts_startup =
            *scope == Scope::WholeServer && request.allows_impact(Impact::Suspicious);
        if has_new_startup
            && !accepts_startup
            && let Some(approved) = &entry.answer
        {
            answer.startup.clone_from(&approved.startup);
            answer.startup_memory.clone_from(&approved.startup_memory);
            has_new_startup = false;
        }
        let has_new_text = before.servers.get(name).map(|old| &old.surface) != Some(&entry.surface);
        // Wording that only some starts serve is approved by keeping it among a mask's values.
        let mut unstable = observed
            .unstable
            .iter()
            .filter(|it| it.server == *name)
            .peekable();
        let has_new_wording = unstable.peek().is_some();
        let accepts_new_wording = *scope == Scope::WholeServer
            && unstable.all(|pending| request.allows_impacts(&pending.change.impacts()));
        if has_new_wording && !accepts_new_wording {
            continue;
        }
        if has_new_text
            || has_new_wording
            || has_new_startup
            || is_republished
            || has_moved(entry, &answer)
        {
            entry.observed = observed.date;
            entry.version = answer.capture.version().map(str::to_owned);
            entry.approved_by.clone_from(&request.by);
            entry.note.clone_from(&request.note);
            entry.answer = Some(answer);
        }
    }
}

fn answer_of(observed: &ObservedRun, finding: &Finding) -> ApprovedAnswer {
    let variation = finding.variation.as_ref();
    ApprovedAnswer {
        at: observed.run.at,
        capture: finding.capture.clone(),
        masks: finding.masks.clone(),
        dates: variation.map(|it| it.dates.clone()).unwrap_or_default(),
        startup: finding.startup.clone(),
        startup_memory: finding.startup_memory.clone(),
    }
}

/// Dependencies and the runtime differ from day to day and between machines. Rewriting the file for
/// those would make every approval touch every server.
fn has_moved(entry: &BaselineEntry, answer: &ApprovedAnswer) -> bool {
    let Some(approved) = &entry.answer else {
        return true;
    };
    approved.capture.entry != answer.capture.entry
        || approved.capture.version() != answer.capture.version()
        || approved.startup_memory.seen != answer.startup_memory.seen
        || !masked_places(answer).is_subset(&masked_places(approved))
}

fn masked_places(answer: &ApprovedAnswer) -> BTreeSet<&ItemPlace> {
    answer.masks.iter().map(|mask| &mask.place).collect()
}

/// Accepts the servers that the request names as unanswered, and forgets those that answer again.
pub fn accept_unanswered(
    baseline: &mut Baseline,
    observed: &ObservedRun,
    selection: &BTreeMap<String, Scope>,
    request: &ApprovalRequest,
) -> Result<(), ApproveError> {
    let unanswered = &mut baseline.standalone.get_or_insert_default().unanswered;
    unanswered.retain(|name, _| {
        let is_approved = selection.contains_key(name) && baseline.servers.contains_key(name);
        !(is_approved && observed.surfaces.contains_key(name))
    });
    for name in &request.unanswered {
        let Some(finding) = observed.findings.servers.get(name) else {
            let listed = observed.run.servers.keys().map(|name| label(name));
            return Err(ApproveError::UnknownServer(name.clone(), listed.collect()));
        };
        if observed.surfaces.contains_key(name) {
            return Err(ApproveError::HasAnswer(name.clone()));
        }
        unanswered.insert(name.clone(), finding.capture.entry);
    }
    Ok(())
}

/// The servers that were tried, gave no answer, and are not accepted without one.
pub fn failed_servers(baseline: &Baseline, observed: &ObservedRun) -> Vec<String> {
    let mut failed = Vec::new();
    for (name, finding) in &observed.findings.servers {
        let has_failed = !matches!(finding.fetch_status, Status::Ok | Status::Skipped);
        if has_failed && baseline.entry_accepted_unanswered(name) != Some(finding.capture.entry) {
            failed.push(name.clone());
        }
    }
    failed
}

/// Like a lock file, the baseline forgets what has left the list. Returns the names.
pub fn drop_unlisted(baseline: &mut Baseline, observed: &ObservedRun) -> Vec<String> {
    let mut listed = BTreeSet::new();
    for (name, observation) in &observed.run.servers {
        listed.insert(name);
        listed.extend(&observation.was);
    }
    let unanswered = &mut baseline.standalone.get_or_insert_default().unanswered;
    let known = baseline.servers.keys().chain(unanswered.keys());
    let unlisted: BTreeSet<String> = known.filter(|it| !listed.contains(it)).cloned().collect();
    for name in &unlisted {
        baseline.servers.remove(name);
        unanswered.remove(name);
    }
    unlisted.into_iter().collect()
}
