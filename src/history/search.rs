//! Picks the revisions that `log` shows.

use std::ops::RangeInclusive;

use chrono::NaiveDate;
use serde_json::Value;

use super::past::PackagePast;
use super::revisions::{Edit, Revision, RevisionKind};
use super::timeline::{History, StartupEvent, Timeline};
use super::{CommittedDataset, Result};
use crate::dataset::files::RecordedChange;
use crate::drift::{Grade, Impact, Rule, Severity, startup_grade};
use crate::startup::StartupChange;
use crate::surface::Item;

pub struct LogQuery<'a> {
    pub servers: Vec<&'a Timeline>,
    pub tool: Option<&'a str>,
    /// Only edits by which this phrase entered or left a definition.
    pub phrase: Option<&'a str>,
    pub grades: GradeFilter<'a>,
    pub dates: RangeInclusive<NaiveDate>,
    pub with_reconstructed: bool,
    /// Without this, the edits of an arrival have no text.
    pub with_text_of_arrivals: bool,
}

/// A change must pass each part that is set.
pub struct GradeFilter<'a> {
    pub impacts: &'a [Impact],
    /// This or above.
    pub severity: Option<Severity>,
    pub rules: &'a [&'static Rule],
}

impl GradeFilter<'_> {
    pub fn is_set(&self) -> bool {
        !self.impacts.is_empty() || self.severity.is_some() || !self.rules.is_empty()
    }

    fn admits(&self, change: &RecordedChange) -> bool {
        let has_rule = |rule: &Rule| change.rules.iter().any(|id| id == rule.id);
        self.admits_grades(
            change.severity,
            |impact| change.impacts.contains(impact),
            has_rule,
        )
    }

    /// A new host or script has no grade to match.
    fn admits_startup(&self, change: &StartupChange) -> bool {
        let Some(Grade { rule, impact }) = startup_grade(change) else {
            return !self.is_set();
        };
        self.admits_grades(rule.severity, |it| it == impact, |it| it == rule)
    }

    fn admits_grades(
        &self,
        severity: Severity,
        has_impact: impl Fn(Impact) -> bool,
        has_rule: impl Fn(&Rule) -> bool,
    ) -> bool {
        let impact_fits = self.impacts.is_empty() || self.impacts.iter().copied().any(has_impact);
        let rule_fits = self.rules.is_empty() || self.rules.iter().copied().any(has_rule);
        impact_fits && rule_fits && self.severity.is_none_or(|least| severity >= least)
    }
}

impl LogQuery<'_> {
    /// The events with a matching change, newest first, each with only its matching changes.
    pub fn startup_events(&self) -> Vec<StartupEvent> {
        let phrase = normalise(self.phrase.unwrap_or_default());
        let mut events = Vec::new();
        for timeline in &self.servers {
            events.extend(timeline.startup_events.iter().rev().cloned());
        }
        for event in &mut events {
            event.changes.retain(|change| {
                self.tool.is_none_or(|name| name == change.name)
                    && normalise(&change.name).contains(&phrase)
                    && self.grades.admits_startup(change)
            });
        }
        events.retain(|event| self.dates.contains(&event.date) && !event.changes.is_empty());
        events.sort_by_key(|event| std::cmp::Reverse(event.date));
        events
    }

    /// Leaves only what matches. `revisions` are one server's, newest first.
    fn narrow(&self, revisions: &mut Vec<Revision>) {
        if let Some(tool) = self.tool {
            keep_edits_of_tool(revisions, tool);
        }
        revisions.retain(|revision| self.dates.contains(&revision.date));
        if self.grades.is_set() {
            // What a server arrived with is no change, so it has no grade to match.
            revisions.retain(|revision| revision.occasion != RevisionKind::Arrival);
        }
        let phrase = self.phrase.map(normalise);
        for revision in revisions.iter_mut() {
            revision
                .edits
                .retain(|edit| self.grades.admits(&edit.recorded));
            if let Some(phrase) = &phrase {
                revision
                    .edits
                    .retain(|edit| changes_occurrences(edit, phrase));
            }
            if revision.occasion == RevisionKind::Arrival && !self.with_text_of_arrivals {
                revision.drop_text();
            }
        }
        revisions.retain(|revision| !revision.edits.is_empty());
    }
}

impl History {
    /// Reads `SERVER` or `SERVER/TOOL`. Both names may hold a slash, so the longest server wins.
    pub fn find_subject<'a>(&'a self, subject: &'a str) -> Option<(&'a Timeline, Option<&'a str>)> {
        if let Some(timeline) = self.timeline_named(subject) {
            return Some((timeline, None));
        }
        subject.rmatch_indices('/').find_map(|(at, _)| {
            let timeline = self.timeline_named(&subject[..at])?;
            Some((timeline, Some(&subject[at + 1..])))
        })
    }

    /// The server that has this name or, failing that, one that has had it.
    pub fn timeline_named(&self, name: &str) -> Option<&Timeline> {
        let current = self.servers.iter().find(|timeline| timeline.name == name);
        current.or_else(|| {
            self.servers
                .iter()
                .find(|timeline| timeline.names().contains(name))
        })
    }
}

impl CommittedDataset {
    /// The revisions with a matching edit, newest first, each with only its matching edits.
    pub fn search(&self, query: &LogQuery) -> Result<Vec<Revision>> {
        let mut found = Vec::new();
        // All the text of a long list does not fit in memory, so each server's is narrowed at once.
        for timeline in &query.servers {
            let mut revisions = Vec::new();
            if query.with_reconstructed
                && let Some(releases) = self.releases(timeline)?
            {
                revisions = PackagePast::read(self, releases)?.revisions;
                // The file of releases keeps the name that the server had when it was started.
                for revision in &mut revisions {
                    revision.server.clone_from(&timeline.name);
                }
            }
            revisions.extend(self.revisions(timeline)?);
            revisions.reverse();
            query.narrow(&mut revisions);
            found.extend(revisions);
        }
        found.sort_by_key(|revision| std::cmp::Reverse(revision.date));
        Ok(found)
    }
}

/// `revisions` are newest first, so that the tool is followed back through its renames.
fn keep_edits_of_tool(revisions: &mut [Revision], tool: &str) {
    let mut names = vec![tool.to_owned()];
    for revision in revisions {
        revision.edits.retain(|Edit { recorded, .. }| {
            names.contains(&recorded.name)
                || recorded.was.as_ref().is_some_and(|was| names.contains(was))
        });
        names.extend(
            revision
                .edits
                .iter()
                .filter_map(|edit| edit.recorded.was.clone()),
        );
    }
}

/// Lower case, with single spaces.
fn normalise(text: &str) -> String {
    text.to_lowercase()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// As `git log -S` does: whether the phrase occurs more or less often than before.
fn changes_occurrences(edit: &Edit, phrase: &str) -> bool {
    let Some(change) = &edit.change else {
        return false;
    };
    let in_item = |item: &Option<Item>| {
        item.as_ref()
            .map_or(0, |item| occurrences(&item.definition(), phrase))
    };
    in_item(&change.before) != in_item(&change.after)
}

fn occurrences(value: &Value, phrase: &str) -> usize {
    let in_text = |text: &str| normalise(text).matches(phrase).count();
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().map(|item| occurrences(item, phrase)).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| in_text(key) + occurrences(member, phrase))
            .sum(),
        other => other.to_string().matches(phrase).count(),
    }
}
