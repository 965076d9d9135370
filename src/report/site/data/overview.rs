//! `data/overview.json`: the front page's own figures, and where each server stands.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use crate::analysis::coverage::PastDayCounts;
use crate::analysis::releases::ReleaseCounts;
use crate::analysis::{ChangeShare, DatasetProfile, ServerProfile};
use crate::capture::Status;
use crate::dataset::files::Versioned;
use crate::drift::Cause;
use crate::json::pretty;
use crate::report::site::paths::{INDEX_PAGE, path_as_link, server_data_path, server_link};

#[derive(Serialize)]
struct OverviewJson<'a> {
    commit: &'a str,
    server_count: usize,
    tools: usize,
    shares: Vec<OverviewShareJson>,
    frozen_controls: ControlsJson,
    reconstructed: Option<PastTotalsJson>,
    servers: BTreeMap<&'a str, StandingJson<'a>>,
}

#[derive(Serialize)]
struct OverviewShareJson {
    #[serde(flatten)]
    share: ChangeShare,
    servers: usize,
    changed_servers: usize,
}

#[derive(Serialize)]
struct ControlsJson {
    changes: usize,
    observed_days: usize,
}

#[derive(Serialize)]
struct PastTotalsJson {
    changes: usize,
    by_cause: BTreeMap<Cause, usize>,
    counts: PastCountsJson,
    release_changes: usize,
    release_changes_by_rule: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct PastCountsJson {
    compared_releases: usize,
    release_counts: ReleaseCounts,
    change_days: usize,
    day_counts: PastDayCounts,
}

impl PastCountsJson {
    fn new(release_counts: ReleaseCounts, day_counts: PastDayCounts) -> Self {
        Self {
            compared_releases: release_counts.compared(),
            release_counts,
            change_days: day_counts.changed(),
            day_counts,
        }
    }
}

/// Where one server stands. Its own file starts with the same fields.
#[derive(Serialize)]
pub(super) struct StandingJson<'a> {
    url: String,
    data_url: String,
    tier: Option<&'a str>,
    last_probed: Option<NaiveDate>,
    fetch_status: Option<Status>,
    fetch_detail: Option<&'a str>,
    last_answered: Option<NaiveDate>,
    version: Option<&'a str>,
    tools: Option<usize>,
    tokens: Option<usize>,
    shares: Vec<ChangeShare>,
    reconstructed_counts: Option<PastCountsJson>,
}

impl<'a> StandingJson<'a> {
    pub fn of(server: &'a ServerProfile) -> Self {
        Self {
            url: server_link(server, INDEX_PAGE),
            data_url: path_as_link(&server_data_path(server)),
            tier: server.rates.tier.as_deref(),
            last_probed: server.last_entry().map(|entry| entry.date),
            fetch_status: server.last_entry().map(|entry| entry.status),
            fetch_detail: server.latest.failure_detail.as_deref(),
            last_answered: server.last_answer().map(|entry| entry.date),
            version: server.version(),
            tools: server.tool_count(),
            tokens: server.assessment().map(|assessment| assessment.tokens),
            shares: server.shares(),
            reconstructed_counts: server
                .past_rates
                .map(|_| PastCountsJson::new(server.release_counts(), server.past_days)),
        }
    }
}

pub fn json(dataset: &DatasetProfile) -> String {
    let shares = dataset.shares().into_iter().map(|share| OverviewShareJson {
        share,
        servers: dataset.servers_behind(&share),
        changed_servers: dataset.ranking(&share).len(),
    });
    let controls = dataset.analysis.controls();
    let servers = dataset.servers.iter();
    pretty(&Versioned::from(OverviewJson {
        commit: dataset.analysis.commit,
        server_count: dataset.servers.len(),
        tools: dataset.tool_count(),
        shares: shares.collect(),
        frozen_controls: ControlsJson {
            changes: controls.changes,
            observed_days: controls.observed_days,
        },
        reconstructed: dataset.past.map(|_| past_totals(dataset)),
        servers: servers
            .map(|it| (it.name(), StandingJson::of(it)))
            .collect(),
    }))
}

fn past_totals(dataset: &DatasetProfile) -> PastTotalsJson {
    let by_cause = dataset.past_changes_by_cause();
    PastTotalsJson {
        changes: by_cause.values().sum(),
        by_cause,
        counts: PastCountsJson::new(dataset.release_counts(), dataset.past_day_counts()),
        release_changes: dataset.release_change_count(),
        release_changes_by_rule: dataset.release_changes_by_rule(),
    }
}
