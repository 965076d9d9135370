//! Reads all that the site shows, so that the pages are functions of values.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use crate::analysis::releases::steps;
use crate::analysis::{Analysis, ServerFigures};
use crate::assess;
use crate::dataset::files::{Finding, Release};
use crate::history::{
    CommittedDataset, Edit, History, Result, Revision, RevisionKind, Timeline, TimelineEntry,
};
use crate::report::chart::ReleaseCounts;
use crate::surface::{Item, Kind};

pub struct Report<'a> {
    pub analysis: &'a Analysis<'a>,
    pub servers: Vec<Server<'a>>,
}

pub struct Server<'a> {
    pub series: &'a Timeline,
    pub rates: &'a ServerFigures<'a>,
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// Its tokens on each date when its surface changed, and at its last answer.
    pub costs: Vec<(NaiveDate, usize)>,
    /// Of its last answer.
    pub finding: Option<Finding>,
    /// Reconstructed, oldest first.
    pub releases: Vec<PastRelease>,
}

pub struct PastRelease {
    pub release: Release,
    /// `None` where it would not start.
    pub revision: Option<Revision>,
    pub tokens: Option<usize>,
    is_step: bool,
}

impl PastRelease {
    /// Its changes against the release just before it, where both started.
    pub fn step(&self) -> Option<&Revision> {
        self.revision.as_ref().filter(|_| self.is_step)
    }
}

impl<'a> Report<'a> {
    pub fn gather(
        archive: &CommittedDataset,
        history: &'a History,
        analysis: &'a Analysis<'a>,
    ) -> Result<Self> {
        let analysed = history
            .servers
            .iter()
            .filter_map(|series| Some((series, analysis.servers.get(series.name.as_str())?)));
        let servers = analysed.map(|(series, rates)| Server::gather(archive, series, rates));
        Ok(Self {
            analysis,
            servers: servers.collect::<Result<_>>()?,
        })
    }

    pub fn period(&self) -> Option<(NaiveDate, NaiveDate)> {
        self.analysis.first_date.zip(self.analysis.last_date)
    }

    /// The steps in which a server's own drift was seen, newest first.
    pub fn drift(&self) -> Vec<(&Server<'a>, usize)> {
        let mut all: Vec<_> = self
            .servers
            .iter()
            .flat_map(|server| server.drift().map(move |step| (server, step)))
            .collect();
        all.sort_by_key(|(server, step)| std::cmp::Reverse(server.revisions[*step].date));
        all
    }

    pub fn release_counts(&self) -> Vec<(&str, ReleaseCounts)> {
        let reconstructed = self
            .servers
            .iter()
            .filter(|server| !server.releases.is_empty());
        reconstructed
            .map(|server| (server.name(), server.release_counts()))
            .collect()
    }

    pub fn release_edits(&self) -> impl Iterator<Item = &Edit> {
        let releases = self.servers.iter().flat_map(|server| &server.releases);
        releases
            .filter_map(PastRelease::step)
            .flat_map(|step| &step.edits)
    }

    pub fn release_rules(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        self.release_edits()
            .flat_map(|edit| &edit.recorded.rules)
            .for_each(|rule| *counts.entry(rule.clone()).or_default() += 1);
        counts
    }
}

impl<'a> Server<'a> {
    fn gather(
        archive: &CommittedDataset,
        series: &'a Timeline,
        rates: &'a ServerFigures<'a>,
    ) -> Result<Self> {
        let answers: Vec<&TimelineEntry> =
            series.looks.iter().filter(|look| look.answered()).collect();
        let (mut costs, mut finding) = (Vec::new(), None);
        // A findings file holds every server, so only those that can say something new are read.
        for (index, look) in answers.iter().enumerate() {
            if index == 0
                || index + 1 == answers.len()
                || answers[index - 1].surface != look.surface
            {
                finding = archive.finding(look)?;
                costs.extend(
                    finding
                        .iter()
                        .flat_map(|found| &found.assessment)
                        .map(|assessed| (look.date, assessed.tokens)),
                );
            }
        }
        let (revisions, releases) = (archive.revisions(series)?, past_releases(archive, series)?);
        Ok(Self {
            series,
            rates,
            revisions,
            costs,
            finding,
            releases,
        })
    }

    pub fn name(&self) -> &'a str {
        &self.series.name
    }

    pub fn last_answer(&self) -> Option<&'a TimelineEntry> {
        self.series.looks.iter().rfind(|look| look.answered())
    }

    pub fn assessment(&self) -> Option<&assess::Assessment> {
        self.finding.as_ref()?.assessment.as_ref()
    }

    pub fn tools(&self) -> Option<usize> {
        Some(
            self.assessment()?
                .effects
                .values()
                .flat_map(BTreeMap::values)
                .map(|tools| tools.count)
                .sum(),
        )
    }

    /// The places in `revisions` of its own drift, newest first.
    pub fn drift(&self) -> impl Iterator<Item = usize> {
        (0..self.revisions.len()).rev().filter(|step| {
            let revision = &self.revisions[*step];
            revision.occasion == RevisionKind::Change
                && revision
                    .edits
                    .iter()
                    .any(|edit| edit.recorded.cause.counts_as_drift())
        })
    }

    pub fn release_counts(&self) -> ReleaseCounts {
        let mut counts = ReleaseCounts::default();
        for past in &self.releases {
            *match past.step() {
                Some(step) if step.edits.is_empty() => &mut counts.unchanged,
                Some(_) => &mut counts.changed,
                None if past.revision.is_some() => &mut counts.uncompared,
                None => &mut counts.failed,
            } += 1;
        }
        counts
    }
}

fn past_releases(archive: &CommittedDataset, series: &Timeline) -> Result<Vec<PastRelease>> {
    let Some(releases) = archive.releases(series)? else {
        return Ok(Vec::new());
    };
    let revisions = archive.reconstructed(&releases)?;
    let steps = steps(&releases, &revisions);
    let mut revisions = revisions.into_iter();
    let cost = |item: &Option<Item>| {
        item.as_ref()
            .filter(|item| item.kind() == Kind::Tool)
            .map_or(0, assess::tokens)
    };
    // The earliest release's edits add everything, so a running sum counts each definition once.
    let mut total = 0_usize;
    let past = |release: Release| {
        let revision = release.surface.and_then(|_| revisions.next());
        for change in revision
            .iter()
            .flat_map(|revision| &revision.edits)
            .flat_map(|edit| &edit.change)
        {
            total = (total + cost(&change.after)).saturating_sub(cost(&change.before));
        }
        let is_step = steps.iter().any(|step| step.to == release.version);
        PastRelease {
            release,
            is_step,
            tokens: revision.is_some().then_some(total),
            revision,
        }
    };
    Ok(releases.releases.into_iter().map(past).collect())
}
