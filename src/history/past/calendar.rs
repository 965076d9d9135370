//! Derives what a daily `check` would have recorded on each past day.

use std::rc::Rc;

use chrono::NaiveDate;

use super::answer::{PastAnswer, PastAnswers};
use crate::capture::Status;
use crate::dataset::DatasetReader;
use crate::dataset::files::{Attribution, DailyRecord, DayProbe, PastOutcome};
use crate::drift::Cause;
use crate::history::revisions::{Edit, edits_between};
use crate::history::timeline::DayBasis;
use crate::surface::Surface;

/// No day is inferred between two probes that are further apart than this.
const MAX_INFERRED_DAYS: i64 = 31;
const DAYS_IN_WEEK: i64 = 7;

#[derive(Debug, Clone)]
pub struct PastDay {
    pub date: NaiveDate,
    pub version: String,
    pub basis: DayBasis,
    /// `not_probed` where the day is not settled.
    pub status: Status,
    pub detail: Option<String>,
    /// The version of the previous answer.
    pub from_version: Option<String>,
    /// Every day since the previous answer is settled, so what differs from it changed on this day.
    pub is_comparable: bool,
    pub surface: Option<Rc<Surface>>,
    /// Against the previous answer.
    pub edits: Vec<Edit>,
    /// Where a dependency changed the surface, or stopped or resumed the start, on this day.
    pub attribution: Option<Attribution>,
    /// The previous answer is that of the day before.
    pub follows_answer: bool,
}

impl PastDay {
    /// After days without a start, the attribution explains the start, and not what differs.
    pub fn attribution_of_changes(&self) -> Option<&Attribution> {
        self.attribution.as_ref().filter(|_| self.follows_answer)
    }
}

/// Every day of the record, oldest first.
pub fn past_days<D: DatasetReader>(
    answers: &PastAnswers<D>,
    record: &DailyRecord,
) -> Result<Vec<PastDay>, D::Error> {
    let mut walk = CalendarWalk {
        answers,
        record,
        last_answer: None,
        has_hole: false,
    };
    let probes = record.probes_of_picks();
    let mut days = Vec::new();
    for date in record.from.iter_days() {
        if date > record.until {
            break;
        }
        let following = probes.partition_point(|probe| probe.date < date);
        let earlier = probes[..following].last().copied();
        let mut day = pending_day(record, date);
        match (earlier, probes.get(following)) {
            (_, Some(probe)) if probe.date == date => walk.fill_probed(&mut day, earlier, probe)?,
            (Some(earlier), Some(later)) => walk.fill_between(&mut day, earlier, later)?,
            _ => {}
        }
        day.follows_answer = days
            .last()
            .is_some_and(|it: &PastDay| it.status == Status::Ok);
        walk.has_hole |= day.status == Status::NotProbed;
        days.push(day);
    }
    Ok(days)
}

fn pending_day(record: &DailyRecord, date: NaiveDate) -> PastDay {
    PastDay {
        date,
        version: record.pick_on(date).unwrap_or_default().to_owned(),
        basis: DayBasis::Pending,
        status: Status::NotProbed,
        detail: None,
        from_version: None,
        is_comparable: false,
        surface: None,
        edits: Vec::new(),
        attribution: None,
        follows_answer: false,
    }
}

struct CalendarWalk<'a, D> {
    answers: &'a PastAnswers<'a, D>,
    record: &'a DailyRecord,
    last_answer: Option<(&'a DayProbe, PastAnswer)>,
    /// Some day since the last answer is not settled.
    has_hole: bool,
}

impl<'a, D: DatasetReader> CalendarWalk<'a, D> {
    fn fill_between(
        &self,
        day: &mut PastDay,
        earlier: &DayProbe,
        later: &DayProbe,
    ) -> Result<(), D::Error> {
        let days_apart = (later.date - earlier.date).num_days();
        if self.record.weekly && days_apart <= DAYS_IN_WEEK {
            day.basis = DayBasis::Sampled;
            return Ok(());
        }
        let is_one_release = earlier.version == day.version && later.version == day.version;
        if self.record.weekly
            || !is_one_release
            || days_apart > MAX_INFERRED_DAYS
            || !self.answers.agree(earlier, later)?
        {
            return Ok(());
        }
        take_outcome(day, earlier, DayBasis::Inferred);
        if let Some((answered, answer)) = &self.last_answer
            && day.status == Status::Ok
        {
            day.from_version = Some(answered.version.clone());
            day.is_comparable = !self.has_hole;
            day.surface = Some(Rc::clone(&answer.surface));
        }
        Ok(())
    }

    fn fill_probed(
        &mut self,
        day: &mut PastDay,
        earlier: Option<&DayProbe>,
        probe: &'a DayProbe,
    ) -> Result<(), D::Error> {
        let record = self.record;
        let yesterday = earlier.filter(|it| it.date.succ_opt() == Some(probe.date));
        let mut is_explained = true;
        if let Some(yesterday) = yesterday {
            day.attribution = record.attribution(day.date, &yesterday.version).cloned();
            is_explained = record.weekly || self.is_explained(yesterday, probe)?;
        }
        if is_explained {
            let basis = if record.weekly {
                DayBasis::Sampled
            } else {
                DayBasis::Probed
            };
            take_outcome(day, probe, basis);
        }

        let Some(mut answer) = self.answers.of_probe(probe)? else {
            return Ok(());
        };
        if let Some((answered, previous)) = &self.last_answer {
            day.from_version = Some(answered.version.clone());
            day.is_comparable = !self.has_hole && !record.weekly && is_explained;
            if is_explained && previous.surface != answer.surface {
                day.edits = self.edits((answered, previous), (probe, &answer))?;
            }
            answer = answer.completed_from(previous);
        }
        day.surface = is_explained.then(|| Rc::clone(&answer.surface));
        self.last_answer = Some((probe, answer));
        self.has_hole = false;
        Ok(())
    }

    /// A difference from the day before counts only once its cause has been looked into.
    fn is_explained(&self, yesterday: &DayProbe, today: &DayProbe) -> Result<bool, D::Error> {
        let outcomes = [yesterday.outcome, today.outcome];
        if outcomes.contains(&PastOutcome::Inconclusive) || self.answers.agree(yesterday, today)? {
            return Ok(true);
        }
        if yesterday.version == today.version {
            let attribution = self.record.attribution(today.date, &today.version);
            return Ok(attribution.is_some());
        }
        let needs_control =
            outcomes == [PastOutcome::Served; 2] && yesterday.dependencies != today.dependencies;
        Ok(!needs_control || self.record.probe(today.date, &yesterday.version).is_some())
    }

    /// Each change gets its cause as in `check`.
    fn edits(
        &self,
        (before, previous): (&DayProbe, &PastAnswer),
        (now, answer): (&DayProbe, &PastAnswer),
    ) -> Result<Vec<Edit>, D::Error> {
        let is_release = before.version != now.version;
        let cause = if is_release {
            Cause::Release
        } else if before.dependencies != now.dependencies {
            Cause::Dependency
        } else if before.runtime != now.runtime {
            Cause::Environment
        } else {
            Cause::Unexplained
        };
        let pair = previous.masked_with(answer);
        let server = &self.answers.file.server;
        let mut edits = edits_between(Some(&pair.before), &pair.after, server, cause);

        if is_release
            && let Some(control) = self.record.probe(now.date, &before.version)
            && let Some(control) = self.answers.of_probe(control)?
        {
            let control = previous.masked_with(&control).after;
            for edit in &mut edits {
                let change = edit.change.as_ref();
                if change.is_some_and(|change| change.is_served_by(&control)) {
                    edit.recorded.cause = Cause::Dependency;
                }
            }
        }
        Ok(edits)
    }
}

fn take_outcome(day: &mut PastDay, probe: &DayProbe, basis: DayBasis) {
    day.detail.clone_from(&probe.fetch_detail);
    if probe.outcome == PastOutcome::Inconclusive {
        day.basis = DayBasis::Inconclusive;
    } else {
        day.basis = basis;
        day.status = probe.fetch_status;
    }
}
