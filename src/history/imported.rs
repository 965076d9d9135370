//! Adds the days from before driftlog took a dataset over, as the `toolprint` module reads them.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::timeline::{EntrySource, TimelineEntry, Timelines};
use super::{CommittedDataset, Result, SkippedFile, skip_if_damaged};
use crate::capture::Status;
use crate::dataset::files::{self, RecordedChange, Run};
use crate::dataset::{DatasetFile, DatasetReader, layout};
use crate::surface::Kind;
use crate::toolprint::{
    HashedBaseline, ImportedChange, ImportedDay, InheritedReport, TIER_FILE, TierFile, replay,
};

impl CommittedDataset {
    /// Returns the dates that were imported.
    pub(super) fn import(
        &self,
        baselines: Vec<HashedBaseline>,
        timelines: &mut Timelines,
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<BTreeSet<NaiveDate>> {
        if baselines.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut reports = self.inherited_reports(skipped)?;
        for date in baselines.iter().filter_map(HashedBaseline::date) {
            reports.entry(date).or_default();
        }
        let tier_by_server = self.inherited_tiers()?;

        for (name, server) in replay(baselines, &reports) {
            let tier = tier_by_server.get(&name).map(String::as_str);
            for day in server.days {
                let entry = timeline_entry(timelines, &name, tier, day);
                timelines.timeline(&name).entries.push(entry);
            }
            let timeline = timelines.timeline(&name);
            timeline.adopted = Some(server.adopted);
            timeline.adopted_tools = server.adopted_tools;
        }
        Ok(reports.into_keys().collect())
    }

    /// Has each date in `observations/` or in the CSV, up to driftlog's first run.
    fn inherited_reports(
        &self,
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<BTreeMap<NaiveDate, InheritedReport>> {
        let mut reports = BTreeMap::new();
        let mut first_own_date = None;
        for date in self.dates(layout::OBSERVATIONS)? {
            // A damaged day is reported later, when the runs are read.
            let Some(day) = skip_if_damaged(self.day::<Run>(date), &mut Vec::new())? else {
                continue;
            };
            if day.inherited.is_present() {
                reports.insert(date, day.inherited);
            }
            if !day.runs.is_empty() {
                first_own_date = Some(date);
                break;
            }
        }

        let table = skip_if_damaged(self.counts_table(), skipped)?.unwrap_or_default();
        for row in table.rows {
            let is_inherited = first_own_date.is_none_or(|first| row.date < first);
            if is_inherited && row.reachable != Some(0) {
                reports.entry(row.date).or_default();
            }
        }
        Ok(reports)
    }

    fn inherited_tiers(&self) -> Result<BTreeMap<String, String>> {
        let bytes = self
            .bytes(DatasetFile::Record(TIER_FILE))?
            .unwrap_or_default();
        Ok(files::parse(&bytes)
            .map(TierFile::by_server)
            .unwrap_or_default())
    }
}

fn timeline_entry(
    timelines: &mut Timelines,
    server: &str,
    tier: Option<&str>,
    day: ImportedDay,
) -> TimelineEntry {
    TimelineEntry {
        date: day.date,
        source: EntrySource::Imported,
        key: timelines.intern(server),
        tier: tier.map(|tier| timelines.intern(tier)),
        status: if day.has_answered {
            Status::Ok
        } else {
            Status::Unreachable
        },
        follows_absence: false,
        unadopted: false,
        version: day.version.map(|version| timelines.intern(&version)),
        is_release: day.is_release,
        surface: None,
        dependencies: None,
        changes: day
            .changes
            .into_iter()
            .map(|change| recorded_change(server, change))
            .collect(),
    }
}

fn recorded_change(server: &str, change: ImportedChange) -> RecordedChange {
    RecordedChange {
        server: server.to_owned(),
        kind: Kind::Tool,
        name: change.tool,
        op: change.op,
        was: None,
        severity: change.rules[0].severity,
        rules: change.rules.iter().map(|rule| rule.id.to_owned()).collect(),
        impacts: change.rules.iter().map(|rule| rule.impact).collect(),
        cause: change.cause,
        before: None,
        after: None,
        paths: Vec::new(),
    }
}
