//! Settles a package's days in order, oldest first.
//!
//! Each difference is traced to its day and its cause before the next planned day is probed. Were
//! the quiet stretches settled first, a run that is half done would give too low a rate.

use chrono::{Days, NaiveDate};

use super::attribute::{DayDifference, DependencySearch};
use super::plan::{DailyPlan, planned_days};
use super::probing::{DayRequest, ProbedDay, probe_of_release, reused};
use super::{Backfill, BackfillError, BackfillEvent, OnEvent, end_of};
use crate::capture::{Dependencies, ProbeResult};
use crate::dataset::files::{DailyRecord, DayProbe, PastOutcome, ProbeReason, Release};
use crate::dataset::{Dataset, DatasetReader};
use crate::history::past::PastAnswers;
use crate::surface::Surface;

type DaysResult<T> = Result<T, BackfillError>;

impl Backfill<'_> {
    pub async fn reconstruct_days(&self, plan: DailyPlan, on_event: OnEvent<'_>) -> DaysResult<()> {
        // One at a time, since several packages are under way at once.
        for release in plan.releases.chunks(1) {
            self.reconstruct(release, on_event).await?;
        }
        let Some(mut file) = self.dataset.releases_of(&self.names)? else {
            return Ok(());
        };
        file.releases
            .retain(|release| release.capture.entry == plan.record.entry);
        // The plan may be hours old, and another run may have added to its record since.
        let mut stored = file.daily.iter();
        let record = stored.find(|record| record.entry == plan.record.entry);
        let mut run = DailyRun {
            backfill: self,
            on_event,
            answers: PastAnswers::new(self.dataset, &file),
            releases: &file.releases,
            record: record.cloned().unwrap_or(plan.record),
        };
        if plan.retry {
            run.retry_failures().await?;
        }
        run.settle_all().await
    }
}

struct DailyRun<'a> {
    backfill: &'a Backfill<'a>,
    on_event: OnEvent<'a>,
    answers: PastAnswers<'a, Dataset>,
    /// Those that were probed with this entry.
    releases: &'a [Release],
    record: DailyRecord,
}

impl DailyRun<'_> {
    async fn settle_all(&mut self) -> DaysResult<()> {
        let mut settled_until = None;
        for (date, reason) in planned_days(&self.record) {
            let version = self.pick_on(date);
            if self.record.probe(date, &version).is_none() {
                let result = self.add_probe(date, &version, reason).await?;
                (self.on_event)(BackfillEvent::Probed {
                    version: &version,
                    result: &result,
                });
            }
            if let Some(start) = settled_until
                && !self.record.weekly
            {
                self.settle_between(start, date).await?;
            }
            settled_until = Some(date);
        }
        Ok(())
    }

    /// Both dates have been probed.
    async fn settle_between(&mut self, mut start: NaiveDate, end: NaiveDate) -> DaysResult<()> {
        while start < end {
            let probes = self.record.probes_of_picks();
            let index = probes.partition_point(|probe| probe.date < start);
            let [earlier, later, ..] = probes[index..] else {
                break;
            };
            let (earlier, later) = (earlier.clone(), later.clone());
            let days_apart = (later.date - earlier.date).num_days().unsigned_abs();
            if earlier.version != later.version {
                self.explain_release(&later).await?;
            } else if self.answers.agree(&earlier, &later)? {
                // The days between them are inferred.
            } else if days_apart == 1 {
                self.explain_difference(&earlier, &later).await?;
            } else {
                let halfway = earlier.date + Days::new(days_apart / 2);
                self.add_probe(halfway, &earlier.version, ProbeReason::Bisection)
                    .await?;
                continue;
            }
            start = later.date;
        }
        Ok(())
    }

    /// As `check` does where the version and the dependencies have both moved, probes the previous
    /// release with the day's dependencies.
    async fn explain_release(&mut self, today: &DayProbe) -> DaysResult<()> {
        let Some(previous) = self.last_answer_before(today.date).cloned() else {
            return Ok(());
        };
        let both_moved =
            previous.version != today.version && previous.dependencies != today.dependencies;
        if today.surface.is_none() || !both_moved || self.answers.agree(&previous, today)? {
            return Ok(());
        }
        if self.record.probe(today.date, &previous.version).is_none() {
            self.add_probe(today.date, &previous.version, ProbeReason::Control)
                .await?;
        }
        if let Some(control) = self.record.probe(today.date, &previous.version).cloned()
            && control.surface.is_some()
            && previous.date.succ_opt() == Some(today.date)
            && !self.answers.agree(&previous, &control)?
        {
            self.explain_difference(&previous, &control).await?;
        }
        Ok(())
    }

    /// For one release that differs between two consecutive days.
    async fn explain_difference(&mut self, before: &DayProbe, after: &DayProbe) -> DaysResult<()> {
        let is_done = self
            .record
            .attribution(after.date, &after.version)
            .is_some();
        if is_done || [before.outcome, after.outcome].contains(&PastOutcome::Inconclusive) {
            return Ok(());
        }
        let mut after = after.clone();
        if before.surface.is_some() && after.surface.is_some() {
            let request = DayRequest {
                is_thorough: true,
                ..request_for(&after, &[])
            };
            let again = self.backfill.probe_day(request).await?;
            if again.surface.is_some() {
                after = again.probe.clone();
                self.store(again.probe, again.surface.as_ref())?;
            }
            if self.answers.agree(before, &after)? {
                return Ok(());
            }
        }

        let set_before = self.dependencies_of(before).await?;
        let set_after = self.dependencies_of(&after).await?;
        let difference = DayDifference {
            before,
            after: &after,
            set_before: &set_before,
            set_after: &set_after,
        };
        let search = DependencySearch::new(self.backfill, &self.answers, difference);
        let attribution = search.run().await?;
        self.record.attributions.push(attribution);
        self.record.attributions.sort_by_key(|it| it.date);
        self.save(None, &[&set_before, &set_after])
    }

    /// Resolves again, since a probe stores only the digest of its set.
    async fn dependencies_of(&self, probe: &DayProbe) -> DaysResult<Dependencies> {
        let request = request_for(probe, std::slice::from_ref(probe));
        let result = self.backfill.probe_day(request).await?.result;
        result.dependencies.ok_or_else(|| {
            let detail = result.fetch_detail.unwrap_or_default();
            let date = probe.date;
            BackfillError::Stopped(format!("cannot resolve it as of {date} again: {detail}"))
        })
    }

    async fn retry_failures(&mut self) -> DaysResult<()> {
        let mut failures = self.record.probes.clone();
        failures.retain(|probe| probe.outcome != PastOutcome::Served);
        let mut tried_again: Vec<DayProbe> = Vec::new();
        for failure in failures {
            tried_again.retain(|probe| {
                probe.version == failure.version && probe.outcome != PastOutcome::Inconclusive
            });
            let request = request_for(&failure, &tried_again);
            let ProbedDay { probe, surface, .. } = self.backfill.probe_day(request).await?;
            if probe.outcome == PastOutcome::Inconclusive {
                continue;
            }
            if probe.outcome != failure.outcome {
                let touched = [Some(probe.date), probe.date.succ_opt()];
                let attributions = &mut self.record.attributions;
                attributions.retain(|it| !touched.contains(&Some(it.date)));
            }
            tried_again.push(probe.clone());
            self.store(probe, surface.as_ref())?;
        }
        Ok(())
    }

    async fn add_probe(
        &mut self,
        date: NaiveDate,
        version: &str,
        reason: ProbeReason,
    ) -> DaysResult<ProbeResult> {
        let neighbour = self.last_answer_before(date).cloned();
        let mut known = self.record.probes.clone();
        known.retain(|it| it.version == version && it.outcome != PastOutcome::Inconclusive);

        // A release had too few starts to show whether a variation has ended.
        let varies = neighbour.as_ref().is_some_and(|it| !it.masks.is_empty());
        if let Some(release) = self.releases.iter().find(|it| it.version == version)
            && let Some(probe) = probe_of_release(release)
            && !varies
        {
            if release.dependencies_as_of == end_of(date) {
                self.store(reused(&probe, date, reason), None)?;
                return Ok(ProbeResult::unseen(
                    self.backfill.entry,
                    probe.fetch_status,
                    "",
                ));
            }
            known.push(probe);
        }

        let request = DayRequest {
            date,
            version,
            reason,
            advanced: &[],
            known: &known,
            neighbour: neighbour.as_ref(),
            is_thorough: false,
        };
        let probed = self.backfill.probe_day(request).await?;
        self.store(probed.probe, probed.surface.as_ref())?;
        Ok(probed.result)
    }

    fn pick_on(&self, date: NaiveDate) -> String {
        self.record.pick_on(date).unwrap_or_default().to_owned()
    }

    fn last_answer_before(&self, date: NaiveDate) -> Option<&DayProbe> {
        let mut probes = self.record.probes_of_picks().into_iter();
        probes.rfind(|probe| probe.date < date && probe.surface.is_some())
    }

    fn store(&mut self, probe: DayProbe, surface: Option<&Surface>) -> DaysResult<()> {
        self.record.insert(probe);
        self.save(surface, &[])
    }

    fn save(&self, surface: Option<&Surface>, sets: &[&Dependencies]) -> DaysResult<()> {
        let record = self.record.clone();
        self.backfill
            .write(self.on_event, surface, sets, |file| file.set_daily(record))?;
        Ok(())
    }
}

/// Asks for the same date and version again.
fn request_for<'a>(probe: &'a DayProbe, known: &'a [DayProbe]) -> DayRequest<'a> {
    DayRequest {
        date: probe.date,
        version: &probe.version,
        reason: probe.reason,
        advanced: &[],
        known,
        neighbour: None,
        is_thorough: false,
    }
}
