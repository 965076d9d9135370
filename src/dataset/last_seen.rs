//! Finds what each watched server last answered, reading back no further than that takes.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};

use super::files::{Baseline, DayFile, Finding, FindingsRun, Run, Variation};
use super::identity::ServerNames;
use super::{Dataset, DatasetFile, DatasetReader, Result, layout};
use crate::assess::Assessment;
use crate::capture::{CaptureBlock, LastAnswer, LastSeen, RunRef};
use crate::startup::{Startup, StartupRecord};
use crate::surface::mask::Mask;
use crate::surface::{Digest, Surface};
use crate::watchlist::Entry;

#[derive(Default)]
pub struct LastSeenIndex {
    pub newest_run: Option<RunRef>,
    /// Holds every entry that was asked about.
    pub servers: BTreeMap<String, LastSeen>,
    /// Servers that have been off the list since their previous answer.
    pub returned: BTreeSet<String>,
    /// When each server's previous answer was probed.
    pub answered_at: BTreeMap<String, DateTime<Utc>>,
    /// What each server's previous answer recorded beside its masks.
    pub variation: BTreeMap<String, Variation>,
    /// The assessments of the previous answers, by the digest of their inputs.
    pub assessments: BTreeMap<Digest, Assessment>,
}

/// A surface from the dataset, with what is known of how it was captured.
pub struct StoredAnswer {
    pub surface: Surface,
    pub date: NaiveDate,
    /// Absent where only the baseline holds the surface.
    pub capture: Option<CaptureBlock>,
    pub masks: Vec<Mask>,
}

impl Dataset {
    pub fn last_seen(&self, entries: &[&Entry], baseline: &Baseline) -> Result<LastSeenIndex> {
        let mut search = LastSeenSearch {
            dataset: self,
            baseline,
            index: LastSeenIndex::default(),
            findings: None,
        };
        let mut unresolved = Vec::new();
        for entry in entries {
            search
                .index
                .servers
                .insert(entry.name.clone(), LastSeen::default());
            unresolved.push(ServerNames::of_entry(entry));
        }

        for dated_run in self.runs_newest_first()? {
            let (date, run) = dated_run?;
            if search.index.newest_run.is_none() {
                search.index.newest_run = Some(RunRef {
                    date,
                    run: run.id.clone(),
                });
            }
            let mut still_unresolved = Vec::new();
            for mut names in unresolved {
                if search.look_in(&mut names, date, &run)? == SearchState::LookFurther {
                    still_unresolved.push(names);
                }
            }
            unresolved = still_unresolved;
            if unresolved.is_empty() {
                break;
            }
        }

        let mut index = search.index;
        if index.newest_run.is_none() {
            for entry in entries {
                if let Some(last_seen) = last_approved(entry, baseline) {
                    index.servers.insert(entry.name.clone(), last_seen);
                }
            }
        }
        index
            .returned
            .retain(|name| index.answered_at.contains_key(name));
        Ok(index)
    }

    pub fn has_run(&self, wanted: &RunRef) -> Result<bool> {
        let day = self.day::<Run>(wanted.date)?;
        Ok(day.runs.iter().any(|run| run.id == wanted.run))
    }

    /// A server's last answer on or before a date, or its approved surface where no day has one.
    pub fn stored_answer(
        &self,
        server: &str,
        until: Option<NaiveDate>,
    ) -> Result<Option<StoredAnswer>> {
        let is_in_time = |date| until.is_none_or(|until| date <= until);
        let mut names = ServerNames::new(server);
        for dated_run in self.runs_newest_first()? {
            let (date, run) = dated_run?;
            let Some((name, observation)) = names.follow(&run) else {
                continue;
            };
            if let Some(digest) = observation.surface
                && is_in_time(date)
            {
                let findings = self.day::<FindingsRun>(date)?;
                let finding = self.finding_on(&findings, &run.id, name)?;
                return Ok(Some(StoredAnswer {
                    surface: self.surface(name, digest)?,
                    date,
                    capture: finding.as_ref().map(|finding| finding.capture.clone()),
                    masks: finding.map(|finding| finding.masks).unwrap_or_default(),
                }));
            }
        }

        let mut baseline = self
            .baseline_of(std::iter::once(server))?
            .unwrap_or_default();
        let approved = baseline
            .servers
            .remove(server)
            .filter(|entry| is_in_time(entry.observed));
        Ok(approved.map(|entry| StoredAnswer {
            surface: entry.surface,
            date: entry.observed,
            capture: None,
            masks: Vec::new(),
        }))
    }

    /// The start-up of a server's last answer with this version. A reconstructed release has none.
    pub fn stored_startup(&self, server: &str, version: &str) -> Result<Option<Startup>> {
        let mut names = ServerNames::new(server);
        for (date, run) in self.runs_newest_first()?.flatten() {
            let Some((name, observation)) = names.follow(&run) else {
                continue;
            };
            if observation.surface.is_some() && observation.version.as_deref() == Some(version) {
                let findings = self.day::<FindingsRun>(date)?;
                let finding = self.finding_on(&findings, &run.id, name)?;
                return Ok(finding.and_then(|finding| finding.startup));
            }
        }

        let baseline = self.baseline_of(names.iter())?.unwrap_or_default();
        let approved = names.entry_in(&baseline);
        let answer = approved.and_then(|(_, entry)| entry.answer.as_ref());
        let answer = answer.filter(|answer| answer.capture.version() == Some(version));
        Ok(answer.and_then(|answer| answer.startup.clone()))
    }

    /// Every name in the observations or in the baseline.
    pub fn recorded_names(&self) -> Result<BTreeSet<String>> {
        let baseline = self.baseline()?.unwrap_or_default();
        let mut names: BTreeSet<String> = baseline.servers.into_keys().collect();
        for dated_run in self.runs_newest_first()? {
            let (_, run) = dated_run?;
            names.extend(run.servers.into_keys());
        }
        Ok(names)
    }
}

/// What a standalone baseline keeps in place of a recorded answer.
fn last_approved(entry: &Entry, baseline: &Baseline) -> Option<LastSeen> {
    baseline.standalone.as_ref()?;
    let (_, approved) = ServerNames::of_entry(entry).entry_in(baseline)?;
    let answer = approved.answer.as_ref()?;
    Some(LastSeen {
        answer: Some(answer.with_surface(&approved.surface)),
        status: None,
        startup: answer.startup_record(),
    })
}

#[derive(PartialEq)]
enum SearchState {
    Done,
    LookFurther,
}

struct LastSeenSearch<'a> {
    dataset: &'a Dataset,
    baseline: &'a Baseline,
    index: LastSeenIndex,
    /// The findings file that was read last. Most servers last answered on the same date.
    findings: Option<DayFile<FindingsRun>>,
}

impl LastSeenSearch<'_> {
    fn look_in(
        &mut self,
        names: &mut ServerNames,
        date: NaiveDate,
        run: &Run,
    ) -> Result<SearchState> {
        let server = names.current().to_owned();
        let Some((name_then, observation)) = names.follow(run) else {
            if run.partial {
                return Ok(SearchState::LookFurther);
            }
            self.index.returned.insert(server);
            // A server that was never adopted has no history that is worth reading every day.
            return Ok(match names.entry_in(self.baseline) {
                Some(_) => SearchState::LookFurther,
                None => SearchState::Done,
            });
        };

        let mut answer = None;
        if let Some(digest) = observation.known_surface() {
            let surface = self.dataset.surface(name_then, digest)?;
            let finding = self.read_finding(date, run, name_then)?;
            self.keep_startup(&server, finding.startup_record());
            let assessed = finding.assessed_from.zip(finding.assessment);
            self.index.assessments.extend(assessed);
            let mut dates = Vec::new();
            if let Some(variation) = finding.variation {
                dates.clone_from(&variation.dates);
                self.index.variation.insert(server.clone(), variation);
            }
            answer = Some(LastAnswer {
                date,
                at: run.at,
                capture: finding.capture,
                surface,
                masks: finding.masks,
                dates,
            });
        } else if self.index.servers[&server].startup.is_none() {
            // A failure's finding is needed for nothing else, so losing it must not cost a day.
            let finding = self.read_finding(date, run, name_then).ok();
            self.keep_startup(&server, finding.and_then(|it| it.startup_record()));
        }
        let last_seen = self.index.servers.entry(server.clone()).or_default();
        last_seen.status.get_or_insert(observation.fetch_status);
        if answer.is_some() {
            last_seen.answer = answer;
            self.index.answered_at.insert(server, run.at);
            return Ok(SearchState::Done);
        }
        Ok(match observation.previous {
            Some(_) => SearchState::LookFurther,
            None => SearchState::Done,
        })
    }

    /// The search goes back in time, so the first record that it finds is the latest.
    fn keep_startup(&mut self, server: &str, record: Option<StartupRecord>) {
        if let Some(last_seen) = self.index.servers.get_mut(server)
            && last_seen.startup.is_none()
        {
            last_seen.startup = record;
        }
    }

    fn read_finding(&mut self, date: NaiveDate, run: &Run, server: &str) -> Result<Finding> {
        let findings = match self.findings.take() {
            Some(findings) if findings.date == date => findings,
            _ => self.dataset.day(date)?,
        };
        let findings = self.findings.insert(findings);
        let Some(finding) = self.dataset.finding_on(findings, &run.id, server)? else {
            let path = layout::day(layout::FINDINGS, date);
            return Err(self.dataset.missing(DatasetFile::Record(&path)));
        };
        Ok(finding)
    }
}
