//! Totals and rankings over the profiles of all servers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::coverage::PastDayCounts;
use super::evidence::{ChangeShare, CountedUnit, by_evidence};
use super::periods::DateRange;
use super::rates::Analysis;
use super::releases::{PastRelease, ReleaseCounts};
use super::server_profile::{EventOfServer, ServerProfile};
use crate::drift::Cause;
use crate::history::Edit;

pub struct DatasetProfile<'a> {
    pub analysis: &'a Analysis<'a>,
    /// The same analysis of what was reconstructed, where anything was.
    pub past: Option<&'a Analysis<'a>>,
    /// Without their text, and sorted by name. Every ranking keeps that order among equals.
    pub servers: Vec<ServerProfile<'a>>,
}

impl<'a> DatasetProfile<'a> {
    /// The sum over each server's last answer.
    pub fn tool_count(&self) -> usize {
        let servers = self.servers.iter();
        servers.filter_map(ServerProfile::tool_count).sum()
    }

    pub fn server(&self, name: &str) -> Option<&ServerProfile<'a>> {
        let position = self.servers.binary_search_by(|it| it.name().cmp(name));
        position.ok().map(|position| &self.servers[position])
    }

    /// Every server's events, observed and reconstructed.
    pub fn events_newest_first(&self) -> Vec<EventOfServer<'_>> {
        let servers = self.servers.iter();
        let mut events: Vec<_> = servers
            .flat_map(ServerProfile::events_newest_first)
            .collect();
        events.sort_by_key(|found| Reverse(found.event.revision.date));
        events
    }

    /// How often servers change, the best founded answer first. Frozen controls are left out.
    pub fn shares(&self) -> Vec<ChangeShare> {
        let past = self.past.map(|past| &past.headline);
        by_evidence(&self.analysis.headline, past)
    }

    /// The number of servers that one of the [`Self::shares`] rests on.
    pub fn servers_behind(&self, whole: &ChangeShare) -> usize {
        let analysis = match self.past {
            Some(past) if whole.reconstructed => past,
            _ => self.analysis,
        };
        if whole.unit == CountedUnit::Days {
            let pooled = analysis.headline.pooled.as_ref();
            return pooled.map_or(0, |pooled| pooled.servers);
        }
        let servers = analysis.servers.values().filter(|it| !it.is_control());
        servers
            .map(|it| ChangeShare::of(&it.figures, whole.unit, whole.reconstructed))
            .filter(|part| part.share.of > 0)
            .count()
    }

    /// The servers that changed in one of the [`Self::shares`], the highest share first. Among equal
    /// shares, the one that rests on more comes first.
    pub fn ranking(&self, whole: &ChangeShare) -> Vec<(&ServerProfile<'a>, ChangeShare)> {
        let mut ranked = Vec::new();
        for server in &self.servers {
            if let Some(part) = server.part_of(whole)
                && part.share.count > 0
            {
                ranked.push((server, part));
            }
        }
        ranked.sort_by(|(_, a), (_, b)| {
            let (a, b) = (a.share, b.share);
            (b.count * a.of, b.of).cmp(&(a.count * b.of, a.of))
        });
        ranked
    }

    /// The reconstructed changes by cause, without the frozen controls. Only reconstructed days can
    /// tell a dependency from a release. Where those saw no change, the releases' changes count.
    pub fn past_changes_by_cause(&self) -> BTreeMap<Cause, usize> {
        let Some(past) = self.past else {
            return BTreeMap::new();
        };
        let servers = past.servers.values().filter(|it| !it.is_control());
        let of_steps: usize = servers.flat_map(|it| &it.steps).map(|it| it.changes).sum();
        if past.headline.changes == 0 && of_steps > 0 {
            return BTreeMap::from([(Cause::Release, of_steps)]);
        }
        past.headline.by_cause.clone()
    }

    /// The sum over every server.
    pub fn past_day_counts(&self) -> PastDayCounts {
        let mut sum = PastDayCounts::default();
        for server in &self.servers {
            sum.compared += server.past_days.compared;
            sum.with_release += server.past_days.with_release;
            sum.without_release += server.past_days.without_release;
        }
        sum
    }

    /// Every server, with the most change days first, and then the most reconstructed ones.
    pub fn servers_by_change_days(&self) -> Vec<&ServerProfile<'a>> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.sort_by_key(|server| {
            Reverse((server.rates.figures.change_days, server.past_days.changed()))
        });
        servers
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
