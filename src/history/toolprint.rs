//! The days that toolprint recorded, before driftlog took the dataset over.
//!
//! It kept less, so these looks are less exact. A change is dated by the revision of the baseline that
//! approved it, and a server answered on a date unless that date's file says that it did not.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::Value;

use super::timeline::{TimelineEntry, Timelines};
use super::{CommittedDataset, Result, SkippedFile};
use crate::capture::Status;
use crate::dataset::files::{self, CountsTable, RecordedChange, Run};
use crate::dataset::layout;
use crate::drift::{Cause, Op, Severity, rule};
use crate::surface::Kind;
use crate::toolprint::{HashedServer, key_of};
use crate::toolprint::{TierFile, rules_between};

#[derive(Deserialize)]
pub(super) struct OldBaseline {
    #[serde(rename = "baseline_version")]
    _version: u64,
    approved_at: Option<String>,
    created_at: String,
    servers: BTreeMap<String, HashedServer>,
}

impl OldBaseline {
    fn time(&self) -> &str {
        self.approved_at.as_ref().unwrap_or(&self.created_at)
    }
}

fn date_in(time: &str) -> Option<NaiveDate> {
    time.get(..10)?.parse().ok()
}

impl CommittedDataset {
    /// Returns the dates that toolprint recorded.
    pub(super) fn add_toolprints(
        &self,
        timelines: &mut Timelines,
        mut baselines: Vec<OldBaseline>,
        file_dates: &[NaiveDate],
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<Vec<NaiveDate>> {
        if baselines.is_empty() {
            return Ok(Vec::new());
        }
        baselines.reverse();
        baselines.sort_by(|a, b| a.time().cmp(b.time()));
        let mut reports = self.toolprint_days(file_dates, skipped)?;
        for date in baselines
            .iter()
            .filter_map(|baseline| date_in(baseline.time()))
        {
            reports.entry(date).or_default();
        }
        let tiers = self
            .bytes(crate::toolprint::TIER_FILE)?
            .and_then(|bytes| files::parse(&bytes).ok())
            .map(TierFile::by_server);

        // By key: the identity that toolprint gave it, and its latest entry.
        let mut known = BTreeMap::<&str, (&str, &HashedServer)>::new();
        let mut pending = baselines.iter().peekable();
        for (date, report) in &reports {
            let mut news = BTreeMap::<&str, (Vec<RecordedChange>, bool)>::new();
            while let Some(baseline) = pending
                .next_if(|next| date_in(next.time()).is_none_or(|approved| approved <= *date))
            {
                for (identity, entry) in &baseline.servers {
                    let key = key_of(identity);
                    match known.insert(key, (identity, entry)) {
                        Some((former, old)) => {
                            let (changes, is_release) = news.entry(key).or_default();
                            *is_release |=
                                old.text("server_version") != entry.text("server_version");
                            changes.extend(changes_between(
                                key,
                                (former, old),
                                (identity, entry),
                                report,
                            ));
                        }
                        None => {
                            let series = timelines.series(key);
                            let first = entry
                                .text("first_observed")
                                .and_then(date_in)
                                .unwrap_or(*date);
                            (series.adopted, series.adopted_tools) =
                                (Some(first.min(*date)), entry.tools.len());
                        }
                    }
                }
            }
            for (key, (identity, entry)) in &known {
                let (changes, is_release) = news.remove(key).unwrap_or_default();
                let unseen = report["unwatched_or_unreachable"]
                    .as_array()
                    .is_some_and(|all| all.iter().any(|one| one == identity));
                let look = TimelineEntry {
                    date: *date,
                    run: timelines.shared(""),
                    key: timelines.shared(key),
                    tier: tiers
                        .as_ref()
                        .and_then(|tiers| tiers.get(*key))
                        .map(|tier| timelines.shared(tier)),
                    status: if unseen && changes.is_empty() {
                        Status::Unreachable
                    } else {
                        Status::Ok
                    },
                    follows_absence: false,
                    unadopted: false,
                    version: entry
                        .text("server_version")
                        .map(|version| timelines.shared(version)),
                    is_release,
                    surface: None,
                    changes,
                };
                timelines.series(key).looks.push(look);
            }
        }
        Ok(reports.into_keys().collect())
    }

    /// Each date in the CSV or in `observations/` up to driftlog's first run, with toolprint's report of it or null.
    fn toolprint_days(
        &self,
        file_dates: &[NaiveDate],
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<BTreeMap<NaiveDate, Value>> {
        let (mut reports, mut taken_over) = (BTreeMap::new(), None);
        for date in file_dates {
            // The main pass names a damaged day.
            let Some(day) = self.or_skip(
                self.day::<Run>(layout::OBSERVATIONS, *date),
                &mut Vec::new(),
            )?
            else {
                continue;
            };
            reports.extend(day.toolprint.map(|report| (*date, report)));
            if !day.runs.is_empty() {
                taken_over = Some(*date);
                break;
            }
        }
        let bytes = self.bytes(layout::COUNTS_TABLE)?.unwrap_or_default();
        let tally = CountsTable::parse(&bytes, file_dates)
            .map_err(|damage| self.damaged(layout::COUNTS_TABLE, damage));
        for row in self.or_skip(tally, skipped)?.unwrap_or_default().rows {
            // A row in which nothing was reachable is no answer from anyone.
            if taken_over.is_none_or(|first| row.date < first) && row.counts[1] != Some(0) {
                reports.entry(row.date).or_default();
            }
        }
        Ok(reports)
    }
}

fn changes_between(
    server: &str,
    (former, old): (&str, &HashedServer),
    (identity, new): (&str, &HashedServer),
    report: &Value,
) -> Vec<RecordedChange> {
    let cause = match () {
        () if former != identity => Cause::Config,
        () if !identity.contains("@stdio:") => Cause::Hosted,
        () if old.text("server_version") != new.text("server_version") => Cause::Release,
        () => Cause::Unwatched,
    };
    let names: BTreeSet<&String> = old.tools.keys().chain(new.tools.keys()).collect();
    let change = |name: &String| {
        let (before, after) = (old.tools.get(name), new.tools.get(name));
        let mut reported = report["changes"].as_array().into_iter().flatten();
        let reported = reported.find(|one| one["server"] == identity && one["tool"] == **name);
        let mut rules = rules_between(before, after);
        if let Some(reported) = reported
            .and_then(|one| rule(one["rule"].as_str()?))
            .filter(|_| !rules.is_empty())
        {
            rules = vec![reported];
        }
        let severity: Severity = rules.first()?.severity;
        Some(RecordedChange {
            server: server.to_owned(),
            kind: Kind::Tool,
            name: name.clone(),
            op: if before.is_none() {
                Op::Added
            } else if after.is_none() {
                Op::Removed
            } else {
                Op::Modified
            },
            was: None,
            severity,
            rules: rules.iter().map(|rule| rule.id.to_owned()).collect(),
            cause,
            before: None,
            after: None,
            paths: Vec::new(),
        })
    };
    names.into_iter().filter_map(change).collect()
}
