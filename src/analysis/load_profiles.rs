//! Reads from git what the site needs beyond the figures. A file that all servers share is parsed
//! once, however many servers there are.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use chrono::NaiveDate;

use super::coverage::PastDayCounts;
use super::events::server_events;
use super::rates::Analysis;
use super::releases::past_releases;
use super::server_profile::{LatestRecords, ServerProfile, TokenCost};
use super::versions::{StoredVersion, VersionSource, sort_versions};
use crate::dataset::DatasetReader;
use crate::dataset::files::{Baseline, BaselineLayout, FindingsRun, Run};
use crate::history::past::{PackagePast, PastHistory};
use crate::history::{CommittedDataset, History, Result, Timeline, TimelineEntry};
use crate::surface::Surface;

/// The profile of each server in `analysis`, sorted by name. Each is read when it is reached, since
/// all of them with their text may not fit in memory. `past_analysis` is that of `past`.
pub fn server_profiles<'a>(
    dataset: &CommittedDataset,
    (history, analysis): (&'a History, &'a Analysis<'a>),
    (past, past_analysis): (&'a PastHistory, &'a Analysis<'a>),
) -> Result<impl Iterator<Item = Result<ServerProfile<'a>>>> {
    let single_baseline = match dataset.baseline_layout() {
        BaselineLayout::SingleFile => Some(readable(dataset.baseline())),
        BaselineLayout::PerServer => None,
    };
    let profile_of = move |timeline: &'a Timeline, rates, latest| {
        let name = timeline.name.as_str();
        let package = past.packages.get(name);
        let baseline = match &single_baseline {
            Some(baseline) => baseline,
            None => &readable(dataset.baseline_of(timeline.names().iter())),
        };
        let mut versions = package.map(reconstructed_versions).unwrap_or_default();
        add_observed_versions(&mut versions, dataset, timeline, baseline)?;
        sort_versions(&mut versions);
        Ok(ServerProfile {
            timeline,
            rates,
            past_rates: past_analysis.servers.get(name),
            events: server_events(timeline, dataset.revisions(timeline)?, package),
            latest,
            last_surface: last_surface(dataset, timeline)?,
            versions,
            past_releases: package.map(past_releases).unwrap_or_default(),
            past_days: package
                .map(|it| PastDayCounts::of(&it.days))
                .unwrap_or_default(),
        })
    };
    let records = latest_records(dataset, &history.servers)?;
    let timelines = history.servers.iter().zip(records);
    Ok(timelines.filter_map(move |(timeline, latest)| {
        let rates = analysis.servers.get(timeline.name.as_str())?;
        Some(profile_of(timeline, rates, latest))
    }))
}

/// `history` has already reported a damaged baseline, whose surfaces the days hold too.
fn readable(baseline: Result<Option<Baseline>>) -> Baseline {
    baseline.ok().flatten().unwrap_or_default()
}

/// For each date, entries with the position of their timeline.
type EntriesByDate<'a> = BTreeMap<NaiveDate, Vec<(usize, &'a TimelineEntry)>>;

fn entries_by_date<'a>(
    timelines: &'a [Timeline],
    choose: impl Fn(&'a Timeline) -> Vec<&'a TimelineEntry>,
) -> EntriesByDate<'a> {
    let mut by_date = EntriesByDate::new();
    for (position, timeline) in timelines.iter().enumerate() {
        for entry in choose(timeline) {
            if !entry.is_imported() {
                let of_date = by_date.entry(entry.date).or_default();
                of_date.push((position, entry));
            }
        }
    }
    by_date
}

/// One for each timeline.
fn latest_records(
    dataset: &CommittedDataset,
    timelines: &[Timeline],
) -> Result<Vec<LatestRecords>> {
    let mut records: Vec<_> = timelines.iter().map(|_| LatestRecords::default()).collect();
    for (date, entries) in entries_by_date(timelines, answers_worth_reading) {
        let findings = dataset.day::<FindingsRun>(date)?;
        for (position, entry) in entries {
            let finding = dataset.finding_among(&findings, entry)?;
            let record = &mut records[position];
            if let Some(assessment) = finding.as_ref().and_then(|it| it.assessment.as_ref()) {
                let tokens = assessment.tokens;
                record.token_costs.push(TokenCost { date, tokens });
            }
            record.finding = finding;
        }
    }
    for (date, entries) in entries_by_date(timelines, last_entry_if_unanswered) {
        let runs = dataset.day::<Run>(date)?.runs;
        for (position, entry) in entries {
            let run = runs.iter().find(|run| entry.run_id() == Some(&run.id));
            let observation = run.and_then(|run| run.servers.get(&*entry.key));
            records[position].failure_detail = observation.and_then(|it| it.fetch_detail.clone());
        }
    }
    Ok(records)
}

/// The first answer, the last, and each one whose surface differs from the one before it.
fn answers_worth_reading(timeline: &Timeline) -> Vec<&TimelineEntry> {
    let answers: Vec<&TimelineEntry> = timeline.answers().collect();
    let mut chosen = Vec::new();
    for (index, answer) in answers.iter().enumerate() {
        let has_new_surface = index == 0 || answers[index - 1].surface != answer.surface;
        let is_last = index + 1 == answers.len();
        if has_new_surface || is_last {
            chosen.push(*answer);
        }
    }
    chosen
}

fn last_entry_if_unanswered(timeline: &Timeline) -> Vec<&TimelineEntry> {
    Vec::from_iter(timeline.entries.last().filter(|entry| !entry.answered()))
}

fn last_surface(dataset: &CommittedDataset, timeline: &Timeline) -> Result<Option<Rc<Surface>>> {
    for entry in timeline.entries.iter().rev() {
        if let Some(digest) = entry.surface {
            return Ok(Some(Rc::new(dataset.surface(&entry.key, digest)?)));
        }
    }
    Ok(None)
}

fn reconstructed_versions(package: &PackagePast) -> Vec<StoredVersion<'_>> {
    let mut versions = Vec::new();
    for release in &package.file.releases {
        if let Some(surface) = package.surfaces.get(&release.version) {
            let is_side = package.file.is_side_release(&release.version);
            versions.push(StoredVersion {
                version: &release.version,
                date: release.published.date_naive(),
                surface: Rc::clone(surface),
                source: VersionSource::Reconstructed { release, is_side },
            });
        }
    }
    versions
}

/// Each version gets the surface that `diff NAME@VERSION` takes: the reconstructed release's, or
/// else the approved one, or else that of its last answer.
fn add_observed_versions<'a>(
    versions: &mut Vec<StoredVersion<'a>>,
    dataset: &CommittedDataset,
    timeline: &'a Timeline,
    baseline: &Baseline,
) -> Result<()> {
    let mut last_answers = HashMap::new();
    for entry in &timeline.entries {
        if let (Some(version), Some(digest)) = (entry.version.as_deref(), entry.surface) {
            last_answers.insert(version, (entry, digest));
        }
    }
    let approved = timeline.names().entry_in(baseline).map(|(_, entry)| entry);
    let mut known: HashSet<&str> = versions.iter().map(|it| it.version).collect();
    for first in &timeline.entries {
        if let Some(version) = first.version.as_deref()
            && let Some((last, digest)) = last_answers.get(version)
            && known.insert(version)
        {
            let (surface, observed) = match approved {
                Some(approved) if approved.version.as_deref() == Some(version) => {
                    (approved.surface.clone(), approved.observed)
                }
                _ => (dataset.surface(&last.key, *digest)?, last.date),
            };
            versions.push(StoredVersion {
                version,
                date: first.date,
                surface: Rc::new(surface),
                source: VersionSource::Observed(observed),
            });
        }
    }
    Ok(())
}
