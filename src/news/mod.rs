//! Finds what a maintainer should be told of, in the committed records of the last few days.
//!
//! A piece of [`News`] is all that one run recorded of one server. This file picks those that have
//! a chosen impact. `changes` recovers their changes, and `origin` finds the commit that brought
//! each run. `report::news` words them, and `notify` sends them.

mod changes;
mod origin;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::json;

use crate::dataset::files::{AlarmKind, DayFile, Finding, FindingsRun, Run};
use crate::dataset::git::GitRepository;
use crate::dataset::{DatasetReader, layout};
use crate::drift::{Cause, Change, Exception, FailOn, Grade, Impacts, REPUBLISHED, startup_grade};
use crate::history::{CommittedDataset, History, Result, Timeline, TimelineEntry};
use crate::review::{OpenedFile, ReviewedChange, ServerChanges};
use crate::startup::StartupChange;
use crate::surface::Digest;
use origin::RunOrigins;

/// New bytes under one version number.
const REPUBLICATION: Grade = Grade {
    rule: REPUBLISHED,
    impact: REPUBLISHED.impact,
};

#[derive(Serialize)]
pub struct News {
    /// Sixteen hex digits. Issues and receipts hold it, so the way that it is made may never change.
    pub id: String,
    /// The server's latest name.
    pub server: String,
    pub date: NaiveDate,
    /// The commit that brought the run.
    pub commit: String,
    pub from_version: Option<String>,
    pub version: Option<String>,
    /// Those that no exception covers.
    pub impacts: Impacts,
    #[serde(skip)]
    pub is_republished: bool,
    #[serde(skip)]
    pub changes: Vec<NewsChange>,
    /// Those that no exception covers.
    #[serde(skip)]
    pub startup_changes: Vec<StartupChange>,
}

pub struct NewsChange {
    pub change: Change,
    pub cause: Cause,
    /// The grades that no exception covers.
    pub grades: Vec<Grade>,
}

impl NewsChange {
    pub fn new(change: Change, cause: Cause) -> Self {
        Self {
            grades: change.grades(),
            change,
            cause,
        }
    }
}

impl News {
    pub fn for_review(&self) -> ServerChanges<'_> {
        let mut changes = Vec::new();
        for one in &self.changes {
            let mut reviewed = ReviewedChange::new(&one.change);
            reviewed.grades.clone_from(&one.grades);
            reviewed.causes = vec![one.cause];
            reviewed.first_seen = Some(self.date);
            changes.push(reviewed);
        }
        ServerChanges {
            server: &self.server,
            from_version: self.from_version.as_deref(),
            version: self.version.as_deref(),
            tokens_after: None,
            is_republished: self.is_republished,
            opened_files: OpenedFile::among(&self.startup_changes, &self.server, |_| false),
            changes,
        }
    }
}

/// What counts as news.
pub struct NewsQuery<'a> {
    pub since: NaiveDate,
    /// A change is news if this would stop it.
    pub chosen: &'a FailOn,
    /// Each applies to the dates up to its expiry, so that expiring brings no old change to light.
    pub exceptions: &'a [Exception],
}

impl NewsQuery<'_> {
    fn excuses(&self, answer: &ServerInRun, change: Option<&Change>, grade: Grade) -> bool {
        self.exceptions_on(answer.entry.date)
            .any(|exception| exception.excuses(answer.server, change, grade.rule, grade.impact))
    }

    fn exceptions_on(&self, date: NaiveDate) -> impl Iterator<Item = &Exception> {
        let exceptions = self.exceptions.iter();
        exceptions.filter(move |exception| exception.why_not_in_force(date).is_none())
    }
}

/// One server's answer in one run, or its failure to give one.
struct ServerInRun<'a> {
    server: &'a str,
    run_id: &'a str,
    entry: &'a TimelineEntry,
    previous: Option<&'a TimelineEntry>,
}

pub struct NewsFinder<'a> {
    dataset: &'a CommittedDataset,
    query: NewsQuery<'a>,
    origins: RunOrigins<'a>,
    /// The runs since the query's date, by their ids.
    runs: BTreeMap<String, Run>,
    /// The dates since then whose observations cannot be read.
    pub damaged_days: Vec<NaiveDate>,
    /// A findings file holds every server, so each is read once. `None` stands for a damaged one.
    findings: BTreeMap<NaiveDate, Option<DayFile<FindingsRun>>>,
}

impl<'a> NewsFinder<'a> {
    pub fn new(
        repository: &'a GitRepository,
        dataset: &'a CommittedDataset,
        query: NewsQuery<'a>,
    ) -> Result<Self> {
        let mut runs = BTreeMap::new();
        let mut damaged_days = Vec::new();
        let dates = dataset.dates(layout::OBSERVATIONS)?;
        for date in dates.into_iter().filter(|date| *date >= query.since) {
            match dataset.day::<Run>(date) {
                Ok(day) => runs.extend(day.runs.into_iter().map(|run| (run.id.clone(), run))),
                Err(_) => damaged_days.push(date),
            }
        }
        Ok(Self {
            origins: RunOrigins::new(repository, &dataset.commit())?,
            dataset,
            query,
            runs,
            damaged_days,
            findings: BTreeMap::new(),
        })
    }

    /// The most serious first, and then the oldest.
    pub fn find(mut self, history: &History) -> Result<Vec<News>> {
        let mut found = Vec::new();
        for timeline in &history.servers {
            for answer in answers_since(timeline, self.query.since) {
                found.extend(self.news_of(&answer)?);
            }
        }
        found.sort_by_key(|news| (news.impacts.most_serious(), news.date));
        Ok(found)
    }

    fn news_of(&mut self, answer: &ServerInRun) -> Result<Option<News>> {
        let entry = answer.entry;
        let mut changes = Vec::new();
        if entry.answered() {
            changes = changes::since_previous(self.dataset, entry, answer.previous);
            changes.extend(self.unstable_changes(answer));
        }
        let startup_changes = self.startup_changes(answer);

        let mut grades: Vec<Grade> = startup_changes.iter().filter_map(startup_grade).collect();
        for one in &mut changes {
            let change = Some(&one.change);
            one.grades
                .retain(|grade| !self.query.excuses(answer, change, *grade));
            grades.extend(&one.grades);
        }
        let is_republished = entry.answered()
            && self.has_alarm(answer, AlarmKind::SameVersionDifferentBytes)
            && !self.query.excuses(answer, None, REPUBLICATION);
        if is_republished {
            grades.push(REPUBLICATION);
        }
        if !grades.iter().any(|grade| self.query.chosen.stops(*grade)) {
            return Ok(None);
        }

        let version_of = |entry: &TimelineEntry| entry.version.as_deref().map(str::to_owned);
        Ok(Some(News {
            id: news_id(answer.run_id, &entry.key),
            server: answer.server.to_owned(),
            date: entry.date,
            commit: self.origins.commit_of(entry.date, answer.run_id)?,
            from_version: answer.previous.and_then(version_of),
            version: version_of(entry),
            impacts: grades.iter().map(|grade| grade.impact).collect(),
            is_republished,
            changes,
            startup_changes,
        }))
    }

    /// Under the server's latest name.
    fn startup_changes(&self, answer: &ServerInRun) -> Vec<StartupChange> {
        let Some(run) = self.runs.get(answer.run_id) else {
            return Vec::new();
        };
        let mut changes = run.startup_changes_of(&answer.entry.key);
        for change in &mut changes {
            answer.server.clone_into(&mut change.server);
        }
        changes.retain(|change| {
            let mut exceptions = self.query.exceptions_on(answer.entry.date);
            !exceptions.any(|exception| exception.excuses_startup(change))
        });
        changes
    }

    fn has_alarm(&self, answer: &ServerInRun, kind: AlarmKind) -> bool {
        let Some(run) = self.runs.get(answer.run_id) else {
            return false;
        };
        let mut alarms = run.alarms.iter();
        alarms.any(|alarm| alarm.kind == kind && alarm.server == *answer.entry.key)
    }

    fn unstable_changes(&mut self, answer: &ServerInRun) -> Vec<NewsChange> {
        // What varies in a first answer is part of the server's adoption.
        let Some(previous) = answer.previous else {
            return Vec::new();
        };
        // Few servers vary, so the earlier finding is seldom needed.
        if let Some(now) = self.finding(answer.entry)
            && !now.masks.is_empty()
            && let Some(before) = self.finding(previous)
        {
            return changes::of_some_probes(self.dataset, answer.entry, &before, &now);
        }
        Vec::new()
    }

    fn finding(&mut self, entry: &TimelineEntry) -> Option<Finding> {
        let day = self
            .findings
            .entry(entry.date)
            .or_insert_with(|| self.dataset.day(entry.date).ok());
        self.dataset.finding_among(day.as_ref()?, entry).ok()?
    }
}

fn answers_since(timeline: &Timeline, since: NaiveDate) -> Vec<ServerInRun<'_>> {
    let mut answers = Vec::new();
    let mut previous = None;
    for entry in &timeline.entries {
        if entry.date >= since
            && let Some(run_id) = entry.run_id()
        {
            answers.push(ServerInRun {
                server: &timeline.name,
                run_id,
                entry,
                previous,
            });
        }
        if entry.answered() {
            previous = Some(entry);
        }
    }
    answers
}

/// Made of what the record says, so that neither a rename nor a new way of grading alters it.
fn news_id(run_id: &str, key_in_run: &str) -> String {
    Digest::of_json(&json!([run_id, key_in_run])).hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_made_as_it_always_was() {
        assert_eq!(news_id("0123456789abcdef", "notes"), "508a5e6c4dee8d12");
    }
}
