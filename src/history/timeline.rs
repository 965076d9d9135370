//! Follows each server through the observations, under whatever names it has had.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use chrono::NaiveDate;

use super::{Approval, CommittedDataset, HistoryError, Result, SkippedFile};
use crate::assess::{Assessment, ToolOwners};
use crate::capture::Status;
use crate::dataset::files::{Damage, DayFile, FindingsRun, Observation, RecordedChange, Run};
use crate::dataset::layout;
use crate::drift::{Cause, CauseEvidence, compare};
use crate::surface::Digest;

pub struct History {
    pub commit: String,
    /// Sorted by name.
    pub servers: Vec<Timeline>,
    /// Every date on which anything was recorded, oldest first.
    pub dates: Vec<NaiveDate>,
    /// The last date that toolprint recorded, where it recorded any.
    pub toolprint_until: Option<NaiveDate>,
    pub skipped: Vec<SkippedFile>,
}

#[derive(Default)]
pub struct Timeline {
    /// Its latest name.
    pub name: String,
    /// Oldest first.
    pub looks: Vec<TimelineEntry>,
    /// The date of the first observation that a commit adopted.
    pub adopted: Option<NaiveDate>,
    pub adopted_tools: usize,
    /// Its assessment on that date.
    pub arrival: Option<Assessment>,
    pub approvals: Vec<Approval>,
}

/// One server in one run.
#[derive(Debug, Clone)]
pub struct TimelineEntry {
    pub date: NaiveDate,
    /// Empty where toolprint looked.
    pub run: Rc<str>,
    /// The server's name at the time.
    pub key: Rc<str>,
    pub tier: Option<Rc<str>>,
    pub status: Status,
    /// The run before this one that listed every server did not list this one.
    pub follows_absence: bool,
    pub unadopted: bool,
    pub version: Option<Rc<str>>,
    pub is_release: bool,
    /// With any part that could not be listed as it was last seen.
    pub surface: Option<Digest>,
    pub changes: Vec<RecordedChange>,
}

impl TimelineEntry {
    pub fn answered(&self) -> bool {
        self.status == Status::Ok
    }

    pub fn is_imported(&self) -> bool {
        self.run.is_empty()
    }
}

impl Timeline {
    pub fn has_been(&self, key: &str) -> bool {
        self.name == key || self.looks.iter().any(|look| &*look.key == key)
    }
}

#[derive(Default)]
pub(super) struct Timelines {
    pub servers: BTreeMap<String, Timeline>,
    absent: HashSet<String>,
    /// A few names, tiers and versions make up most of the text of years of looks.
    texts: HashSet<Rc<str>>,
}

impl Timelines {
    pub fn shared(&mut self, text: &str) -> Rc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Rc::<str>::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub fn series(&mut self, name: &str) -> &mut Timeline {
        self.servers
            .entry(name.to_owned())
            .or_insert_with(|| Timeline {
                name: name.to_owned(),
                ..Timeline::default()
            })
    }

    fn rename(&mut self, was: &str, name: &str) {
        let Some(mut series) = self.servers.remove(was) else {
            return;
        };
        // `was` may be added days late, when the new name has looks of its own.
        if let Some(mut own) = self.servers.remove(name) {
            own.looks
                .iter_mut()
                .take(1)
                .for_each(|first| first.follows_absence = true);
            series.looks.extend(own.looks);
            series.looks.sort_by_key(|look| look.date);
            self.absent.remove(was);
        }
        if self.absent.remove(was) {
            self.absent.insert(name.to_owned());
        }
        self.servers.insert(
            name.to_owned(),
            Timeline {
                name: name.to_owned(),
                ..series
            },
        );
    }

    fn add_run(&mut self, archive: &CommittedDataset, date: NaiveDate, run: Run) -> Result<()> {
        let id: Rc<str> = run.id.into();
        let mut changes = HashMap::<String, Vec<RecordedChange>>::new();
        run.changes.into_iter().for_each(|change| {
            changes
                .entry(change.server.clone())
                .or_default()
                .push(change)
        });
        for (name, seen) in &run.servers {
            if let Some(was) = seen
                .was
                .as_ref()
                .filter(|was| !run.servers.contains_key(*was))
            {
                self.rename(was, name);
            }
            let mut look = TimelineEntry {
                date,
                run: id.clone(),
                key: self.shared(name),
                tier: seen.tier.as_deref().map(|tier| self.shared(tier)),
                status: seen.fetch_status,
                follows_absence: self.absent.remove(name) || seen.returned,
                unadopted: seen.unadopted,
                version: seen.version.as_deref().map(|version| self.shared(version)),
                is_release: seen.moved.release.is_some(),
                surface: seen.known_surface(),
                changes: changes.remove(name).unwrap_or_default(),
            };
            let series = self.series(name);
            if let Some(last) = series.looks.iter().rfind(|look| look.answered()) {
                archive.reconcile(&mut look, seen, last)?;
            }
            series.looks.push(look);
        }
        if !run.partial {
            self.absent.extend(
                self.servers
                    .keys()
                    .filter(|name| !run.servers.contains_key(*name))
                    .cloned(),
            );
        }
        Ok(())
    }
}

impl CommittedDataset {
    pub fn history(&self) -> Result<History> {
        let approvals = self.approvals()?;
        let (mut timelines, mut skipped) = (Timelines::default(), approvals.skipped);
        let mut dates: Vec<NaiveDate> = self
            .list(layout::OBSERVATIONS)?
            .iter()
            .filter_map(|name| layout::date_of(name))
            .collect();
        let old_dates =
            self.add_toolprints(&mut timelines, approvals.toolprint, &dates, &mut skipped)?;
        let mut recorded = Vec::new();
        for date in dates.drain(..) {
            let runs = self
                .or_skip(self.day::<Run>(layout::OBSERVATIONS, date), &mut skipped)?
                .map(|day| day.runs);
            for run in runs.into_iter().flatten() {
                recorded.push(date);
                timelines.add_run(self, date, run)?;
            }
        }
        let mut dates = [old_dates.clone(), recorded].concat();
        dates.sort();
        dates.dedup();

        let mut servers: Vec<Timeline> = timelines.servers.into_values().collect();
        attach(&mut servers, approvals.entries);
        self.add_arrivals(&mut servers, &mut skipped)?;
        Ok(History {
            commit: self.commit(),
            servers,
            dates,
            toolprint_until: old_dates.last().copied(),
            skipped,
        })
    }

    /// A damaged file is named and left out. One from a newer release would be misread, so it is an error.
    pub(super) fn or_skip<T>(
        &self,
        read: Result<T>,
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<Option<T>> {
        match read {
            Err(HistoryError::Damaged {
                file,
                commit,
                damage,
            }) if !matches!(damage, Damage::Newer(_)) => {
                skipped.push(SkippedFile {
                    commit,
                    file,
                    problem: damage.to_string(),
                });
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// After a merge or a revert, a look may have been compared with another answer than the one that now
    /// precedes it. Its changes would then count twice, or not at all, so they are worked out again.
    fn reconcile(
        &self,
        look: &mut TimelineEntry,
        seen: &Observation,
        last: &TimelineEntry,
    ) -> Result<()> {
        let Some((before, after)) = last
            .surface
            .zip(look.surface)
            .filter(|_| seen.previous != Some(last.date) && !seen.returned)
        else {
            return Ok(());
        };
        look.is_release = look.version != last.version;
        let recorded = std::mem::take(&mut look.changes);
        if before == after {
            return Ok(());
        }
        let blocks = self.finding(last)?.zip(self.finding(look)?);
        let (before, after) = (
            self.surface(&last.key, before)?,
            self.surface(&look.key, after)?,
        );
        for change in compare(&before, &after, &look.key, &ToolOwners::default()) {
            let same = recorded
                .iter()
                .find(|one| (one.kind, &one.name) == (change.kind, &change.name));
            let inferred = blocks.as_ref().map(|(a, b)| {
                CauseEvidence {
                    before: &a.capture,
                    now: &b.capture,
                    control: None,
                }
                .cause(&change, false)
            });
            look.changes.push(RecordedChange::new(
                &look.key,
                &change,
                same.map(|one| one.cause)
                    .or(inferred)
                    .unwrap_or(Cause::Unwatched),
            ));
        }
        Ok(())
    }

    fn add_arrivals(&self, servers: &mut [Timeline], skipped: &mut Vec<SkippedFile>) -> Result<()> {
        let mut by_date = BTreeMap::<NaiveDate, Vec<&mut Timeline>>::new();
        for series in servers {
            if let Some(date) = series.adopted {
                by_date.entry(date).or_default().push(series);
            }
        }
        for (date, adopted) in by_date {
            let Some(day): Option<DayFile<FindingsRun>> =
                self.or_skip(self.day(layout::FINDINGS, date), skipped)?
            else {
                continue;
            };
            for series in adopted {
                let look = series
                    .looks
                    .iter()
                    .rfind(|look| look.date == date && look.answered() && look.unadopted);
                let finding = look.and_then(|look| day.finding(&look.run, &look.key));
                series.arrival = finding.and_then(|finding| finding.assessment.clone());
            }
        }
        Ok(())
    }
}

/// Gives each approval to the server that had its key on its date: a key can pass from one server to another.
fn attach(servers: &mut Vec<Timeline>, approvals: Vec<Approval>) {
    let mut holders = HashMap::<String, Vec<(usize, NaiveDate)>>::new();
    for (index, series) in servers.iter().enumerate() {
        for run in series.looks.chunk_by(|a, b| a.key == b.key) {
            holders
                .entry(run[0].key.to_string())
                .or_default()
                .push((index, run[0].date));
        }
    }
    for approval in approvals {
        let holders = holders.entry(approval.key.clone()).or_insert_with(|| {
            servers.push(Timeline {
                name: approval.key.clone(),
                ..Timeline::default()
            });
            vec![(servers.len() - 1, approval.adopted)]
        });
        let holder = holders
            .iter()
            .filter(|(_, since)| *since <= approval.observed)
            .max_by_key(|(_, since)| *since);
        servers[holder.unwrap_or(&holders[0]).0]
            .approvals
            .push(approval);
    }
    for series in servers.iter_mut() {
        // They were read newest first.
        series.approvals.reverse();
        series
            .approvals
            .sort_by_key(|approval| (approval.adopted, approval.observed));
        if let Some(first) = series
            .approvals
            .first()
            .filter(|first| series.adopted.is_none_or(|old| first.adopted < old))
        {
            (series.adopted, series.adopted_tools) = (Some(first.adopted), first.tools);
        }
    }
    servers.sort_by(|a, b| a.name.cmp(&b.name));
}
