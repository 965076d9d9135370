//! Checks each observation against the previous answer that it names.
//!
//! These checks need no history, so they also find a rewrite that left no trace in git.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::NaiveDate;

use super::{HistoryDepth, Verifier};
use crate::dataset::files::{Observation, RecordedChange, Run};
use crate::dataset::identity::ServerNames;
use crate::dataset::outline::SurfaceOutline;
use crate::dataset::runs::RunKey;
use crate::dataset::{DatasetReader, layout};
use crate::surface::Digest;
use crate::text::{count, label};

/// What the runs so far say about each server.
#[derive(Default)]
pub struct EarlierRuns {
    /// By the server's name at the time, oldest first.
    answers: HashMap<String, Vec<EarlierAnswer>>,
    /// Each list of servers that a full run has had, with the last date on which one had it.
    lists: HashMap<BTreeSet<String>, NaiveDate>,
}

#[derive(Clone)]
pub struct EarlierAnswer {
    pub date: NaiveDate,
    pub server: String,
    pub surface: Digest,
}

impl EarlierRuns {
    fn add(&mut self, date: NaiveDate, run: &Run) {
        for (name, observation) in &run.servers {
            if let Some(surface) = observation.known_surface() {
                let answers = self.answers.entry(name.clone()).or_default();
                answers.push(EarlierAnswer {
                    date,
                    server: name.clone(),
                    surface,
                });
            }
        }
        if !run.partial {
            let list = run.servers.keys().cloned().collect();
            self.lists.insert(list, date);
        }
    }

    /// The server's answers on this date and after it, newest first under each name.
    fn answers_since(&self, names: &ServerNames, date: NaiveDate) -> Vec<EarlierAnswer> {
        let mut found = Vec::new();
        for answers in names.iter().filter_map(|name| self.answers.get(name)) {
            let recent = answers
                .iter()
                .rev()
                .take_while(|answer| answer.date >= date);
            found.extend(recent.cloned());
        }
        found
    }

    fn was_unlisted_since(&self, server: &str, date: NaiveDate) -> bool {
        let mut lists = self.lists.iter();
        lists.any(|(list, last_date)| *last_date >= date && !list.contains(server))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LinkFault {
    NoSuchAnswer,
    WrongChanges,
    NeverUnlisted,
    /// An honest merge or rebase does this, and `analyse` allows for it.
    Overtaken,
}

/// The observations of one run that name the same date, and have the same fault.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BrokenLink {
    previous: NaiveDate,
    fault: LinkFault,
}

impl Verifier<'_> {
    pub(super) fn check_links(&mut self, key: &RunKey, run: &Run) {
        let mut servers_by_link = BTreeMap::<BrokenLink, Vec<&str>>::new();
        let mut changes_by_server = HashMap::<&str, Vec<RecordedChange>>::new();
        for change in &run.changes {
            let of_server = changes_by_server.entry(&change.server).or_default();
            of_server.push(change.clone());
        }
        for (name, observation) in &run.servers {
            let changes = changes_by_server.remove(name.as_str()).unwrap_or_default();
            if let Some(previous) = observation.previous
                && let Some(fault) = self.link_fault(key.date, name, observation, &changes)
            {
                let link = BrokenLink { previous, fault };
                servers_by_link.entry(link).or_default().push(name);
            }
        }
        for (link, servers) in servers_by_link {
            self.report_link(key, &link, &servers);
        }
        self.earlier.add(key.date, run);
    }

    fn link_fault(
        &mut self,
        date: NaiveDate,
        name: &str,
        observation: &Observation,
        changes: &[RecordedChange],
    ) -> Option<LinkFault> {
        let previous = observation.previous?;
        let names = ServerNames::of_observation(name, observation);
        let names = self.renames.complete(names);
        let recent = self.earlier.answers_since(&names, previous);
        let named: Vec<_> = recent.iter().filter(|old| old.date == previous).collect();
        if named.is_empty() {
            return Some(LinkFault::NoSuchAnswer);
        }
        if observation.returned {
            let was_unlisted = self.earlier.was_unlisted_since(name, previous);
            return (!was_unlisted).then_some(LinkFault::NeverUnlisted);
        }

        let answer = EarlierAnswer {
            date,
            server: name.to_owned(),
            surface: observation.known_surface()?,
        };
        let mut candidates = named.iter();
        let Some(before) = candidates.find(|old| self.leads_to(old, &answer, changes)) else {
            return Some(LinkFault::WrongChanges);
        };
        self.regrade(before, &answer, changes);
        (named.len() < recent.len()).then_some(LinkFault::Overtaken)
    }

    /// A surface that cannot be read is reported elsewhere, and is given the benefit of the doubt.
    fn leads_to(
        &self,
        old: &EarlierAnswer,
        new: &EarlierAnswer,
        changes: &[RecordedChange],
    ) -> bool {
        if old.surface == new.surface {
            return changes.is_empty();
        }
        let outline = |answer: &EarlierAnswer| {
            let path = layout::surface(&answer.server, answer.surface);
            self.dataset.read::<SurfaceOutline>(&path)
        };
        match (outline(old), outline(new)) {
            (Ok(old), Ok(new)) => old.becomes(&new, changes),
            _ => true,
        }
    }

    fn report_link(&mut self, key: &RunKey, link: &BrokenLink, servers: &[&str]) {
        let previous = link.previous;
        let mut who = label(servers[0]);
        if servers.len() > 1 {
            who += &format!(" and {}", count(servers.len() - 1, "other server"));
        }
        let but = match link.fault {
            LinkFault::NoSuchAnswer => "no such answer is recorded",
            LinkFault::WrongChanges => "its changes are not the difference from that answer",
            LinkFault::NeverUnlisted => "marks a return, and no run since then shows an absence",
            LinkFault::Overtaken => "a later answer is recorded, as after a merge",
        };
        let file = layout::day(layout::OBSERVATIONS, key.date);
        let problem = format!("names {previous} as the previous answer of {who}, but {but}");

        let follows_replaced_run = self.replaced_dates.range(previous..).next();
        let is_explained = link.fault == LinkFault::Overtaken
            || follows_replaced_run.is_some_and(|date| *date <= key.date);
        let may_follow_unseen_merge =
            self.depth == HistoryDepth::Partial && link.fault == LinkFault::WrongChanges;
        if is_explained {
            self.note(format!(
                "{file} {problem}. `analyse` compares it with the answer that precedes it here"
            ));
        } else if may_follow_unseen_merge {
            self.result.unchecked.push(format!(
                "whether a merge that this clone lacks explains why {file} {problem}"
            ));
        } else {
            self.report_run(key, &file, problem);
        }
    }
}
