//! Tools that say the same thing, within and across servers.
//!
//! Exact duplicates are grouped by digest. `minhash` then joins the groups that are nearly alike.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::minhash::{FeatureSet, cluster_leaders};
use crate::surface::{Digest, Surface};
use crate::text::label;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duplicates {
    /// Whether all the tools have the same description and input schema.
    pub exact: bool,
    /// Each tool as `SERVER/TOOL`, sorted.
    pub tools: Vec<String>,
}

/// One or more tools with the same description and input schema.
struct IdenticalTools {
    features: FeatureSet,
    tools: Vec<String>,
}

/// The groups of two or more tools, sorted. A tool is in one group at most.
pub fn duplicates(servers: &[(&str, &Surface)]) -> Vec<Duplicates> {
    let identical = group_identical_tools(servers);
    let feature_sets: Vec<&FeatureSet> = identical.iter().map(|group| &group.features).collect();
    let leaders = cluster_leaders(&feature_sets);

    let mut by_leader: BTreeMap<usize, Duplicates> = BTreeMap::new();
    for (leader, IdenticalTools { tools, .. }) in leaders.into_iter().zip(identical) {
        if let Some(group) = by_leader.get_mut(&leader) {
            group.exact = false;
            group.tools.extend(tools);
        } else {
            by_leader.insert(leader, Duplicates { exact: true, tools });
        }
    }

    let mut groups: Vec<Duplicates> = by_leader.into_values().collect();
    groups.retain(|group| group.tools.len() > 1);
    for group in &mut groups {
        group.tools.sort();
    }
    groups.sort_by(|a, b| a.tools.cmp(&b.tools));
    groups
}

/// The groups come in the order of their digests, which does not depend on the order of the servers.
fn group_identical_tools(servers: &[(&str, &Surface)]) -> Vec<IdenticalTools> {
    let mut by_digest: BTreeMap<Digest, IdenticalTools> = BTreeMap::new();
    for (server, surface) in servers {
        for tool in surface.tools() {
            let definition = tool.normal();
            let description = definition["description"].as_str().unwrap_or_default();
            // Without a description, only the name says what a tool does, so equal schemas prove nothing.
            if description.trim().is_empty() {
                continue;
            }
            let schema = &definition["inputSchema"];
            let digest = Digest::of_json(&json!([description, schema]));
            let group = by_digest.entry(digest).or_insert_with(|| IdenticalTools {
                features: FeatureSet::new(description, parameter_names(schema)),
                tools: Vec::new(),
            });
            group.tools.push(format!("{server}/{}", label(tool.name())));
        }
    }
    by_digest.into_values().collect()
}

fn parameter_names(schema: &Value) -> impl Iterator<Item = &str> {
    let parameters = schema["properties"].as_object().into_iter().flatten();
    parameters.map(|(name, _)| name.as_str())
}
