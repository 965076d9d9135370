//! `data/servers/NAME.json`: all that one server's pages show.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::Value;

use super::overview::StandingJson;
use crate::analysis::{
    DefinitionHistory, ServerEvent, ServerEventKind, ServerFigures, ServerProfile, TokenCost,
};
use crate::assess::Assessment;
use crate::assess::effect::Effect;
use crate::capture::{Package, Status};
use crate::dataset::files::Versioned;
use crate::json::compact;
use crate::report::change::ChangeJson;
use crate::report::log::{RevisionJson, revision_json};
use crate::report::site::comparison::VersionComparisons;
use crate::report::site::paths::{
    SiteFile, comparison_address, definition_address, event_address, server_data_path, server_link,
};
use crate::report::site::server::ServerPages;
use crate::review::ServerSummary;
use crate::surface::{Digest, Kind};

#[derive(Serialize)]
struct SiteServerJson<'a> {
    commit: &'a str,
    server: &'a str,
    #[serde(flatten)]
    standing: StandingJson<'a>,
    package: Option<&'a Package>,
    assessment: Option<&'a Assessment>,
    observed: SourceJson<'a>,
    reconstructed: Option<SourceJson<'a>>,
    definitions_reconstructed: bool,
    definitions: Vec<DefinitionJson<'a>>,
    revisions: Vec<EventJson<'a>>,
    comparison: Option<ComparisonsJson<'a>>,
}

/// The observed figures, or the reconstructed ones.
#[derive(Serialize)]
struct SourceJson<'a> {
    #[serde(flatten)]
    figures: &'a ServerFigures<'a>,
    token_costs: Vec<TokenCost>,
}

#[derive(Serialize)]
struct DefinitionJson<'a> {
    kind: Kind,
    name: &'a str,
    url: String,
    observed_changes: usize,
    reconstructed_changes: usize,
    current: Vec<CurrentDefinitionJson>,
}

#[derive(Serialize)]
struct CurrentDefinitionJson {
    digest: Digest,
    tokens: Option<usize>,
    effect: Option<Effect>,
    definition: Value,
}

#[derive(Serialize)]
struct EventJson<'a> {
    url: String,
    fetch_status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    fetch_detail: Option<&'a str>,
    #[serde(flatten)]
    revision: RevisionJson<'a>,
}

#[derive(Serialize)]
struct ComparisonsJson<'a> {
    version: &'a str,
    summaries: Vec<ComparisonJson<'a>>,
    changes: Vec<WovenChangeJson<'a>>,
}

#[derive(Serialize)]
struct ComparisonJson<'a> {
    url: String,
    date: NaiveDate,
    reconstructed: bool,
    #[serde(flatten)]
    summary: &'a ServerSummary<'a>,
    changes: usize,
    notes: &'a [String],
}

#[derive(Serialize)]
struct WovenChangeJson<'a> {
    /// The positions of the first and the last summary that have this change.
    first_summary: usize,
    last_summary: usize,
    #[serde(flatten)]
    change: ChangeJson<'a>,
}

pub fn server_file(pages: &ServerPages) -> SiteFile {
    let server = pages.server;
    let finding = server.latest.finding.as_ref();
    let definitions = pages.definitions.iter();
    let events = server.events.iter();
    let json = SiteServerJson {
        commit: pages.analysis.commit,
        server: server.name(),
        standing: StandingJson::of(server),
        package: finding.and_then(|it| it.capture.package.as_ref()),
        assessment: server.assessment(),
        observed: SourceJson {
            figures: server.rates,
            token_costs: server.latest.token_costs.clone(),
        },
        reconstructed: server.past_rates.map(|figures| SourceJson {
            figures,
            token_costs: server.release_token_costs(),
        }),
        definitions_reconstructed: server.stand_in_release().is_some(),
        definitions: definitions.map(|it| definition_json(server, it)).collect(),
        revisions: events.map(|it| event_json(server, it)).collect(),
        comparison: pages.comparisons.map(|it| comparisons_json(server, it)),
    };
    let text = compact(&Versioned::from(json)) + "\n";
    SiteFile::new(server_data_path(server), text)
}

fn definition_json<'a>(
    server: &ServerProfile,
    history: &DefinitionHistory<'a>,
) -> DefinitionJson<'a> {
    let current = history.current.iter().map(|it| CurrentDefinitionJson {
        digest: it.item.digest(),
        tokens: it.tokens,
        effect: it.effect,
        definition: it.item.definition(),
    });
    DefinitionJson {
        kind: history.kind,
        name: history.name,
        url: server_link(server, &definition_address(history.kind, history.name)),
        observed_changes: history.change_count(false),
        reconstructed_changes: history.change_count(true),
        current: current.collect(),
    }
}

fn event_json<'a>(server: &ServerProfile, event: &'a ServerEvent) -> EventJson<'a> {
    let (fetch_status, fetch_detail) = match &event.kind {
        ServerEventKind::FailedRelease(it) => (it.fetch_status, it.fetch_detail.as_deref()),
        _ => (Status::Ok, None),
    };
    let mut revision = revision_json(&event.revision);
    // An arrival's diffs would be every definition over again.
    if event.is_arrival() {
        revision.drop_diffs();
    }
    EventJson {
        url: server_link(server, &event_address(event)),
        fetch_status,
        fetch_detail,
        revision,
    }
}

fn comparisons_json<'a>(
    server: &'a ServerProfile,
    all: &'a VersionComparisons<'a>,
) -> ComparisonsJson<'a> {
    let summaries = all.versions.iter().map(|it| ComparisonJson {
        url: server_link(server, &comparison_address(it.from.version)),
        date: it.from.date,
        reconstructed: it.from.is_reconstructed(),
        summary: &it.summary,
        changes: it.change_count,
        notes: &it.notes,
    });
    let changes = all.changes.parts.iter().map(|part| WovenChangeJson {
        first_summary: part.first,
        last_summary: part.last,
        change: ChangeJson::new(server.name(), &part.content, None),
    });
    ComparisonsJson {
        version: all.newest.version,
        summaries: summaries.collect(),
        changes: changes.collect(),
    }
}
