//! Everything that is known of one server: its rates, events, definitions, costs and versions.

use std::rc::Rc;

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::counts::tool_count;
use super::coverage::PastDayCounts;
use super::definitions::{DefinitionHistory, definition_histories};
use super::events::ServerEvent;
use super::evidence::{ChangeShare, by_evidence};
use super::periods::DateRange;
use super::rates::ServerFigures;
use super::releases::{PastRelease, ReleaseCounts};
use super::versions::StoredVersion;
use crate::assess::Assessment;
use crate::dataset::files::Finding;
use crate::history::{Timeline, TimelineEntry};
use crate::surface::Surface;

pub struct ServerProfile<'a> {
    pub timeline: &'a Timeline,
    pub rates: &'a ServerFigures<'a>,
    /// The same figures, from what was reconstructed.
    pub past_rates: Option<&'a ServerFigures<'a>>,
    /// Oldest first.
    pub events: Vec<ServerEvent>,
    pub latest: LatestRecords,
    /// The surface of its last answer.
    pub(super) last_surface: Option<Rc<Surface>>,
    /// Oldest first, so that the last is the newest.
    pub versions: Vec<StoredVersion<'a>>,
    /// Oldest first.
    pub past_releases: Vec<PastRelease>,
    pub past_days: PastDayCounts,
}

/// What the files that all servers share say of one server.
#[derive(Default)]
pub struct LatestRecords {
    /// At its first answer, at each answer with a different surface, and at its last answer.
    pub token_costs: Vec<TokenCost>,
    /// The finding of its last answer.
    pub finding: Option<Finding>,
    /// Why its last probe got no answer.
    pub failure_detail: Option<String>,
}

/// What a server's tools cost in a model's context on one date.
#[derive(Clone, Copy, Serialize)]
pub struct TokenCost {
    pub date: NaiveDate,
    pub tokens: usize,
}

/// One event, together with its server.
#[derive(Clone, Copy)]
pub struct EventOfServer<'a> {
    pub server: &'a ServerProfile<'a>,
    pub event: &'a ServerEvent,
}

impl<'a> ServerProfile<'a> {
    pub fn name(&self) -> &str {
        &self.timeline.name
    }

    pub fn first_entry(&self) -> Option<&TimelineEntry> {
        self.timeline.entries.first()
    }

    pub fn last_entry(&self) -> Option<&TimelineEntry> {
        self.timeline.entries.last()
    }

    pub fn last_answer(&self) -> Option<&TimelineEntry> {
        self.timeline.last_answer()
    }

    /// At its last answer.
    pub fn version(&self) -> Option<&str> {
        self.last_answer()?.version.as_deref()
    }

    /// At its last answer.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.latest.finding.as_ref()?.assessment.as_ref()
    }

    /// At its last answer.
    pub fn tool_count(&self) -> Option<usize> {
        self.assessment().map(tool_count)
    }

    /// Keeps what the pages about all servers need: the figures, and the record of each change.
    pub fn without_text(mut self) -> Self {
        self.last_surface = None;
        self.versions = Vec::new();
        for arrival in self.events.iter_mut().filter(|event| event.is_arrival()) {
            arrival.revision.edits = Vec::new();
        }
        let of_events = self.events.iter_mut().map(|event| &mut event.revision);
        let releases = self.past_releases.iter_mut();
        let of_releases = releases.filter_map(|release| release.revision.as_mut());
        for revision in of_events.chain(of_releases) {
            revision.drop_text();
        }
        self
    }

    /// The release whose definitions stand in as the current ones, if none were ever observed.
    pub fn stand_in_release(&self) -> Option<&StoredVersion<'a>> {
        self.versions.last().filter(|_| self.last_surface.is_none())
    }

    /// False where its records hold only hashes, so that no definition is known to be gone.
    pub fn has_known_surface(&self) -> bool {
        self.last_surface.is_some() || !self.versions.is_empty()
    }

    pub fn definitions(&self) -> Vec<DefinitionHistory<'_>> {
        let stand_in = self.stand_in_release().map(|release| &release.surface);
        let current = self.last_surface.as_ref().or(stand_in);
        definition_histories(current.map(Rc::as_ref), &self.events)
    }

    /// How often it changes, the best founded answer first.
    pub fn shares(&self) -> Vec<ChangeShare> {
        let past = self.past_rates.map(|rates| &rates.figures);
        by_evidence(&self.rates.figures, past)
    }

    /// Its own part of a share over all servers.
    pub fn part_of(&self, whole: &ChangeShare) -> Option<ChangeShare> {
        let rates = if whole.reconstructed {
            self.past_rates?
        } else {
            self.rates
        };
        let part = ChangeShare::of(&rates.figures, whole.unit, whole.reconstructed);
        (!rates.is_control()).then_some(part)
    }

    pub fn events_newest_first(&self) -> impl Iterator<Item = EventOfServer<'_>> {
        let events = self.events.iter().rev();
        events.map(|event| EventOfServer {
            server: self,
            event,
        })
    }

    /// Oldest first.
    pub fn events_within(&self, dates: DateRange) -> &[ServerEvent] {
        let events = &self.events;
        let start = events.partition_point(|it| it.revision.date < dates.first);
        let end = events.partition_point(|it| it.revision.date <= dates.last);
        &events[start..end]
    }

    /// The years that have an event, newest first.
    pub fn years(&self) -> Vec<i32> {
        let newest_first = self.events.iter().rev();
        let mut years: Vec<i32> = newest_first.map(|it| it.revision.date.year()).collect();
        years.dedup();
        years
    }

    pub fn release_counts(&self) -> ReleaseCounts {
        ReleaseCounts::of(&self.past_releases)
    }

    /// The cost of each past release that started, on the date of its publication.
    pub fn release_token_costs(&self) -> Vec<TokenCost> {
        let mut costs = Vec::new();
        for past in &self.past_releases {
            if let Some(tokens) = past.tokens {
                let date = past.release.published.date_naive();
                costs.push(TokenCost { date, tokens });
            }
        }
        costs
    }
}
