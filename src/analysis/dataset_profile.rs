//! Totals and rankings over the profiles of all servers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::periods::DateRange;
use super::rates::Analysis;
use super::releases::{PastRelease, ReleaseCounts};
use super::server_profile::{ServerProfile, ServerRevision};
use crate::history::Edit;

pub struct DatasetProfile<'a> {
    pub analysis: &'a Analysis<'a>,
    /// Sorted by name. Every ranking keeps that order among equals.
    pub servers: Vec<ServerProfile<'a>>,
}

impl<'a> DatasetProfile<'a> {
    /// The sum over each server's last answer.
    pub fn tool_count(&self) -> usize {
        let servers = self.servers.iter();
        servers.filter_map(ServerProfile::tool_count).sum()
    }

    /// The revisions that hold a change of a server's own.
    pub fn drift_newest_first(&self) -> Vec<ServerRevision<'_>> {
        let mut drift = Vec::new();
        for server in &self.servers {
            drift.extend(server.drift_newest_first());
        }
        drift.sort_by_key(|found| Reverse(found.revision.date));
        drift
    }

    /// Every server's drift and bumped pins.
    pub fn news_newest_first(&self) -> Vec<ServerRevision<'_>> {
        let servers = self.servers.iter();
        let mut news: Vec<_> = servers.flat_map(ServerProfile::news_newest_first).collect();
        news.sort_by_key(|found| Reverse(found.revision.date));
        news
    }

    /// Every server, with the most change days first.
    pub fn servers_by_change_days(&self) -> Vec<&ServerProfile<'a>> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.sort_by_key(|server| Reverse(server.rates.figures.change_days));
        servers
    }

    /// The servers that have a change day, with the most first. Frozen controls are left out.
    pub fn changed_servers(&self) -> Vec<&ServerProfile<'a>> {
        let mut servers = self.servers_by_change_days();
        servers.retain(|server| server.rates.figures.change_days > 0 && !server.rates.is_control());
        servers
    }

    /// The number of servers that have an observed day. Frozen controls are left out.
    pub fn observed_server_count(&self) -> usize {
        self.servers
            .iter()
            .filter(|server| server.rates.figures.observed_days > 0 && !server.rates.is_control())
            .count()
    }

    pub fn has_past_releases(&self) -> bool {
        self.past_releases().next().is_some()
    }

    /// From the publication of the earliest past release to that of the latest.
    pub fn publication_range(&self) -> Option<DateRange> {
        let releases = self.past_releases();
        DateRange::covering(releases.map(|past| past.release.published.date_naive()))
    }

    pub fn release_counts(&self) -> ReleaseCounts {
        ReleaseCounts::of(self.past_releases())
    }

    /// The servers that have past releases, with the most releases that changed something first.
    pub fn servers_by_changed_releases(&self) -> Vec<&ServerProfile<'a>> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.retain(|server| !server.past_releases.is_empty());
        servers.sort_by_cached_key(|server| {
            let counts = server.release_counts();
            Reverse((counts.changed, counts.compared()))
        });
        servers
    }

    /// The number of changes between consecutive past releases.
    pub fn release_change_count(&self) -> usize {
        self.release_edits().count()
    }

    /// How many changes between consecutive past releases fired each rule.
    pub fn release_changes_by_rule(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for edit in self.release_edits() {
            for rule in &edit.recorded.rules {
                *counts.entry(rule.clone()).or_default() += 1;
            }
        }
        counts
    }

    fn past_releases(&self) -> impl Iterator<Item = &PastRelease> + Clone {
        self.servers.iter().flat_map(|server| &server.past_releases)
    }

    fn release_edits(&self) -> impl Iterator<Item = &Edit> {
        self.past_releases()
            .filter_map(PastRelease::step)
            .flat_map(|step| &step.edits)
    }
}
