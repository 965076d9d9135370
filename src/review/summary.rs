//! One server's changes in a few figures. Exceptions do not alter these.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ServerChanges;
use crate::assess::tokens;
use crate::drift::rules::CREDENTIAL_FILE;
use crate::drift::{Change, Impact, Impacts, Op, REPUBLISHED};
use crate::surface::{Item, Kind};

/// The step in a semantic version that changes call for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum VersionStep {
    None,
    Patch,
    Minor,
    Major,
}

#[derive(Serialize)]
pub struct ServerSummary<'a> {
    pub from_version: Option<&'a str>,
    pub version: Option<&'a str>,
    pub impacts: Impacts,
    pub bump: VersionStep,
    pub tokens_before: Option<usize>,
    pub tokens_after: Option<usize>,
    /// `None` where only hashes of the earlier tools were kept.
    #[serde(skip)]
    pub tokens_gained: Option<isize>,
}

impl<'a> ServerSummary<'a> {
    pub fn of(server: &ServerChanges<'a>) -> Self {
        let changes: Vec<&Change> = server
            .changes
            .iter()
            .map(|reviewed| reviewed.change)
            .collect();
        let impacts = changes
            .iter()
            .flat_map(|change| change.grades())
            .map(|grade| grade.impact);
        let of_package = server.is_republished.then_some(REPUBLISHED.impact);
        let of_startup = server.opened_files.first().map(|_| CREDENTIAL_FILE.impact);
        let tokens_gained: Option<isize> = changes.iter().map(|change| tokens_gained(change)).sum();
        let tokens_before = match (server.tokens_after, tokens_gained) {
            (Some(after), Some(gained)) => after.checked_add_signed(-gained),
            _ => None,
        };
        Self {
            from_version: server.from_version,
            version: server.version,
            impacts: impacts.chain(of_package).chain(of_startup).collect(),
            bump: changes
                .iter()
                .map(|change| step_for(change))
                .max()
                .unwrap_or(VersionStep::None),
            tokens_before,
            tokens_after: server.tokens_after,
            tokens_gained,
        }
    }
}

pub fn summaries<'a>(servers: &[ServerChanges<'a>]) -> BTreeMap<&'a str, ServerSummary<'a>> {
    servers
        .iter()
        .map(|server| (server.server, ServerSummary::of(server)))
        .collect()
}

fn step_for(change: &Change) -> VersionStep {
    let is_new_feature = change.op == Op::Added && change.kind != Kind::Instructions;
    let step_for_impact = |impact| match impact {
        Impact::Breaking => VersionStep::Major,
        Impact::Permissions | Impact::Compatible => VersionStep::Minor,
        _ if is_new_feature => VersionStep::Minor,
        Impact::Suspicious | Impact::Text | Impact::Stricter => VersionStep::Patch,
        Impact::Notation => VersionStep::None,
    };
    change
        .impacts()
        .iter()
        .map(step_for_impact)
        .max()
        .unwrap_or(VersionStep::None)
}

fn tokens_gained(change: &Change) -> Option<isize> {
    if change.kind != Kind::Tool {
        return Some(0);
    }
    if change.op != Op::Added && change.before.is_none() {
        return None;
    }
    let cost = |tool: &Option<Item>| tool.as_ref().map_or(0, tokens).cast_signed();
    Some(cost(&change.after) - cost(&change.before))
}
