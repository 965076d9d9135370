//! Works out the days that toolprint recorded, before driftlog took the dataset over.
//!
//! toolprint kept less, so these days are less exact. A change is dated by the revision of the
//! baseline that approved it. A server answered on a date unless that date's report says otherwise.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::compare::rules_between;
use super::files::{HashedBaseline, InheritedReport, date_in};
use super::hashes::{HashedServer, is_local_program, server_name};
use crate::drift::{Cause, Op, Rule};

pub struct ImportedServer {
    pub adopted: NaiveDate,
    pub adopted_tools: usize,
    /// Oldest first.
    pub days: Vec<ImportedDay>,
}

pub struct ImportedDay {
    pub date: NaiveDate,
    pub has_answered: bool,
    pub version: Option<String>,
    pub is_release: bool,
    pub changes: Vec<ImportedChange>,
}

pub struct ImportedChange {
    pub tool: String,
    pub op: Op,
    /// Never empty; the most severe first.
    pub rules: Vec<&'static Rule>,
    pub cause: Cause,
}

/// A server as one revision of the baseline has it.
#[derive(Clone, Copy)]
struct HashedEntry<'b> {
    identity: &'b str,
    server: &'b HashedServer,
}

/// What the revisions of one date changed for one server.
#[derive(Default)]
struct DayChanges {
    is_release: bool,
    changes: Vec<ImportedChange>,
}

/// `baselines` are every revision, newest first. `reports` has every date that toolprint recorded.
pub fn replay(
    mut baselines: Vec<HashedBaseline>,
    reports: &BTreeMap<NaiveDate, InheritedReport>,
) -> BTreeMap<String, ImportedServer> {
    baselines.reverse();
    baselines.sort_by(|a, b| a.time().cmp(&b.time()));
    let mut unread = baselines.iter().peekable();
    let mut state = Replay::default();
    for (&date, report) in reports {
        let is_due =
            |baseline: &&HashedBaseline| baseline.date().is_none_or(|written| written <= date);
        while let Some(baseline) = unread.next_if(is_due) {
            state.read_revision(baseline, date, report);
        }
        state.end_day(date, report);
    }
    state.servers
}

#[derive(Default)]
struct Replay<'b> {
    servers: BTreeMap<String, ImportedServer>,
    latest: BTreeMap<&'b str, HashedEntry<'b>>,
    today: BTreeMap<&'b str, DayChanges>,
}

impl<'b> Replay<'b> {
    fn read_revision(
        &mut self,
        baseline: &'b HashedBaseline,
        date: NaiveDate,
        report: &InheritedReport,
    ) {
        for (identity, server) in &baseline.servers {
            let name = server_name(identity);
            let new = HashedEntry { identity, server };
            if let Some(old) = self.latest.insert(name, new) {
                let today = self.today.entry(name).or_default();
                today.is_release |= old.server.version() != server.version();
                today.changes.extend(changes_between(old, new, report));
            } else {
                let first_observed = server.first_observed().and_then(date_in).unwrap_or(date);
                let adoption = ImportedServer {
                    adopted: first_observed.min(date),
                    adopted_tools: server.tools.len(),
                    days: Vec::new(),
                };
                self.servers.insert(name.to_owned(), adoption);
            }
        }
    }

    fn end_day(&mut self, date: NaiveDate, report: &InheritedReport) {
        for (name, server) in &mut self.servers {
            let entry = self.latest[name.as_str()];
            let DayChanges {
                is_release,
                changes,
            } = self.today.remove(name.as_str()).unwrap_or_default();
            server.days.push(ImportedDay {
                date,
                has_answered: !changes.is_empty() || !report.lists_as_unreachable(entry.identity),
                version: entry.server.version().map(str::to_owned),
                is_release,
                changes,
            });
        }
    }
}

fn changes_between(
    old: HashedEntry,
    new: HashedEntry,
    report: &InheritedReport,
) -> Vec<ImportedChange> {
    let cause = cause_between(old, new);
    let tools: BTreeSet<&String> = old
        .server
        .tools
        .keys()
        .chain(new.server.tools.keys())
        .collect();
    let mut changes = Vec::new();
    for tool in tools {
        let before = old.server.tools.get(tool);
        let after = new.server.tools.get(tool);
        let mut rules = rules_between(before, after);
        if rules.is_empty() {
            continue;
        }
        // toolprint saw the text, so its own grade is better than one from hashes.
        if let Some(reported) = report.reported_rule(new.identity, tool) {
            rules = vec![reported];
        }
        let op = match (before, after) {
            (None, _) => Op::Added,
            (_, None) => Op::Removed,
            _ => Op::Modified,
        };
        changes.push(ImportedChange {
            tool: tool.clone(),
            op,
            rules,
            cause,
        });
    }
    changes
}

fn cause_between(old: HashedEntry, new: HashedEntry) -> Cause {
    if old.identity != new.identity {
        Cause::Config
    } else if !is_local_program(new.identity) {
        Cause::Hosted
    } else if old.server.version() != new.server.version() {
        Cause::Release
    } else {
        Cause::Unwatched
    }
}
