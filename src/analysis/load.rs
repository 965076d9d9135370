//! Reads from git what a timeline does not hold: surfaces, findings and past releases.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::coverage::PastDayCounts;
use super::dataset_profile::DatasetProfile;
use super::missed::MissedChanges;
use super::rates::{Analysis, ServerFigures};
use super::releases::past_releases;
use super::server_profile::{ServerProfile, TokenCost};
use super::sizes::{SurfaceSize, SurfaceSizes};
use crate::dataset::DatasetReader;
use crate::history::past::{PackagePast, PastHistory};
use crate::history::{
    CommittedDataset, Edit, History, Result, Revision, RevisionKind, Timeline, TimelineEntry,
};

/// What an analysis was counted from.
pub enum Records {
    Observed(History),
    Reconstructed(PastHistory),
}

/// By server, each change with its text and the date on which it is counted.
pub type DatedEdits = BTreeMap<String, Vec<(NaiveDate, Edit)>>;

impl Records {
    pub fn history(&self) -> &History {
        match self {
            Self::Observed(history) => history,
            Self::Reconstructed(past) => &past.history,
        }
    }

    /// Every tier that a server has been in.
    pub fn tiers(&self) -> impl Iterator<Item = Option<&str>> {
        let entries = self.history().servers.iter().flat_map(|it| &it.entries);
        let past = match self {
            Self::Observed(_) => None,
            Self::Reconstructed(past) => Some(past),
        };
        let of_packages = past.into_iter().flat_map(|past| {
            let names = past.packages.keys();
            names.map(|name| past.tiers.get(name).map(AsRef::as_ref))
        });
        entries.map(|it| it.tier.as_deref()).chain(of_packages)
    }

    /// The revisions behind the days of one timeline.
    fn revisions(&self, dataset: &CommittedDataset, timeline: &Timeline) -> Result<Vec<Revision>> {
        let Self::Reconstructed(past) = self else {
            return dataset.revisions(timeline);
        };
        let package = past.packages.get(&timeline.name);
        Ok(package
            .map(PackagePast::revisions_by_day)
            .unwrap_or_default())
    }

    pub fn missed_changes(
        &self,
        dataset: &CommittedDataset,
        analysis: &Analysis,
    ) -> Result<MissedChanges> {
        let mut missed = MissedChanges::default();
        for timeline in &self.history().servers {
            if let Some(server) = analysis.servers.get(timeline.name.as_str())
                && server.figures.changes > 0
            {
                missed.add_server(&server.days, &self.revisions(dataset, timeline)?);
            }
        }
        Ok(missed)
    }

    pub fn edits(&self, dataset: &CommittedDataset) -> Result<DatedEdits> {
        let mut by_server = DatedEdits::new();
        for timeline in &self.history().servers {
            let dated = by_server.entry(timeline.name.clone()).or_default();
            for revision in self.revisions(dataset, timeline)? {
                if revision.occasion == RevisionKind::Change {
                    dated.extend(revision.edits.into_iter().map(|it| (revision.date, it)));
                }
            }
        }
        Ok(by_server)
    }

    /// Each server's size at its first answer, and at each answer with another surface.
    pub fn sizes(&self, dataset: &CommittedDataset) -> Result<SurfaceSizes> {
        let mut sizes = SurfaceSizes::new();
        match self {
            Self::Observed(history) => {
                for timeline in &history.servers {
                    sizes.insert(timeline.name.clone(), observed_sizes(dataset, timeline)?);
                }
            }
            Self::Reconstructed(past) => {
                for (name, package) in &past.packages {
                    sizes.insert(name.clone(), reconstructed_sizes(package));
                }
            }
        }
        Ok(sizes)
    }
}

fn observed_sizes(dataset: &CommittedDataset, timeline: &Timeline) -> Result<Vec<SurfaceSize>> {
    let mut sizes = Vec::new();
    let mut last_digest = None;
    for entry in &timeline.entries {
        if let Some(digest) = entry.surface
            && last_digest != Some(digest)
        {
            let surface = dataset.surface(&entry.key, digest)?;
            sizes.push(SurfaceSize::of(
                entry.date,
                entry.version.as_deref(),
                &surface,
            ));
            last_digest = Some(digest);
        }
    }
    Ok(sizes)
}

fn reconstructed_sizes(package: &PackagePast) -> Vec<SurfaceSize> {
    let mut sizes = Vec::new();
    for day in &package.days {
        if let Some(surface) = &day.surface
            && (sizes.is_empty() || !day.edits.is_empty())
        {
            sizes.push(SurfaceSize::of(day.date, Some(&day.version), surface));
        }
    }
    sizes
}

/// A profile of each server in the analysis.
pub fn dataset_profile<'a>(
    dataset: &CommittedDataset,
    history: &'a History,
    analysis: &'a Analysis<'a>,
) -> Result<DatasetProfile<'a>> {
    let mut servers = Vec::new();
    for timeline in &history.servers {
        if let Some(rates) = analysis.servers.get(timeline.name.as_str()) {
            servers.push(server_profile(dataset, timeline, rates)?);
        }
    }
    Ok(DatasetProfile { analysis, servers })
}

fn server_profile<'a>(
    dataset: &CommittedDataset,
    timeline: &'a Timeline,
    rates: &'a ServerFigures<'a>,
) -> Result<ServerProfile<'a>> {
    let mut token_costs = Vec::new();
    let mut last_finding = None;
    for entry in answers_worth_reading(timeline) {
        last_finding = dataset.finding(entry)?;
        if let Some(finding) = &last_finding
            && let Some(assessment) = &finding.assessment
        {
            token_costs.push(TokenCost {
                date: entry.date,
                tokens: assessment.tokens,
            });
        }
    }

    let revisions = dataset.revisions(timeline)?;
    let (past_days, past_releases) = match dataset.releases(timeline)? {
        Some(file) => {
            let past = PackagePast::read(dataset, file)?;
            (PastDayCounts::of(&past.days), past_releases(past))
        }
        None => Default::default(),
    };
    Ok(ServerProfile {
        timeline,
        rates,
        revisions,
        token_costs,
        last_finding,
        past_releases,
        past_days,
    })
}

/// The first answer, the last, and each one whose surface differs from the one before it. A
/// findings file holds every server, so reading one for every answer would be slow.
fn answers_worth_reading(timeline: &Timeline) -> Vec<&TimelineEntry> {
    let entries = timeline.entries.iter();
    let answers: Vec<&TimelineEntry> = entries.filter(|entry| entry.answered()).collect();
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
