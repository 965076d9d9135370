//! toolprint's hashes, by which its baselines are verified: it kept no text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::json::canonical;
use crate::surface::Digest;

const MAX_DEPTH: usize = 16;
/// Inlining can grow a schema exponentially. Past this a hash is wrong, which reads as a change, not as none.
const MAX_VALUES: usize = 200_000;

/// One server in a toolprint baseline. Fields that driftlog does not use are kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HashedServer {
    pub tools: BTreeMap<String, HashedTool>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HashedTool {
    pub composite_hash: String,
    pub description_hash: String,
    pub schema_hash: String,
    pub annotations_hash: String,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl HashedServer {
    pub fn text(&self, field: &str) -> Option<&str> {
        self.other.get(field)?.as_str()
    }
}

/// The watchlist key in an identity, which is `KEY@stdio:COMMAND` or `KEY@http:HOST`.
pub fn key_of(identity: &str) -> &str {
    let start = ["@stdio:", "@http:", "@sse:"]
        .iter()
        .filter_map(|transport| identity.rfind(transport))
        .max();
    &identity[..start.unwrap_or(identity.len())]
}

impl HashedTool {
    pub fn of(tool: &Value) -> Self {
        let hash = |value: Value| Digest::of_json(&value).hex();
        let schema = |key: &str| normal(&resolved(&tool[key]));
        let description_hash = hash(normal(
            &json!({"description": tool["description"], "title": tool["title"]}),
        ));
        let schema_hash = hash(
            json!({"inputSchema": schema("inputSchema"), "outputSchema": schema("outputSchema")}),
        );
        let annotations_hash = hash(normal(&json!({"annotations": tool["annotations"]})));
        let composite_hash = hash(
            json!({"name": tool["name"], "description_hash": description_hash,
                                         "schema_hash": schema_hash, "annotations_hash": annotations_hash}),
        );
        Self {
            composite_hash,
            description_hash,
            schema_hash,
            annotations_hash,
            other: Map::new(),
        }
    }
}

fn normal(value: &Value) -> Value {
    let is_dropped = |key: &str| {
        ["_meta", "ttlMs", "cacheScope"].contains(&key)
            || key.starts_with("io.modelcontextprotocol/")
    };
    match value {
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Object(members) => (members
            .iter()
            .filter(|(key, member)| !member.is_null() && !is_dropped(key)))
        .map(|(key, member)| {
            let mut member = normal(member);
            if let Value::Array(set) = &mut member
                && (key == "required"
                    || key == "enum"
                    || (key == "type" && set.iter().all(Value::is_string)))
            {
                set.sort_by_cached_key(canonical);
            }
            (key.clone(), member)
        })
        .collect(),
        other => other.clone(),
    }
}

fn resolved(schema: &Value) -> Value {
    let mut inlined = Inliner {
        root: schema,
        open: Vec::new(),
        budget: MAX_VALUES,
    }
    .inline(schema, 0);
    if let Value::Object(root) = &mut inlined {
        root.retain(|key, _| key != "$defs" && key != "definitions");
    }
    inlined
}

struct Inliner<'a> {
    root: &'a Value,
    open: Vec<&'a str>,
    budget: usize,
}

impl<'a> Inliner<'a> {
    fn inline(&mut self, node: &'a Value, depth: usize) -> Value {
        self.budget = self.budget.saturating_sub(1);
        if self.budget == 0 {
            return Value::Null;
        }
        let members = match node {
            _ if depth > MAX_DEPTH => return node.clone(),
            Value::Array(items) => {
                return items
                    .iter()
                    .map(|item| self.inline(item, depth + 1))
                    .collect();
            }
            Value::Object(members) => members,
            other => return other.clone(),
        };
        let mut merged = Map::new();
        let reference = node["$ref"].as_str();
        if let Some(reference) = reference {
            let target = reference
                .strip_prefix('#')
                .and_then(|pointer| self.root.pointer(pointer));
            let Some(target) = target.filter(|_| !self.open.contains(&reference)) else {
                return json!({"$ref": reference});
            };
            self.open.push(reference);
            let target = self.inline(target, depth + 1);
            self.open.pop();
            match target {
                Value::Object(target) => merged = target,
                other => return other,
            }
        }
        for (key, member) in members
            .iter()
            .filter(|(key, _)| reference.is_none() || *key != "$ref")
        {
            merged.insert(key.clone(), self.inline(member, depth + 1));
        }
        merged.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::shared;

    fn read(path: &str) -> Option<Value> {
        Some(serde_json::from_slice(&std::fs::read(shared(path)?).unwrap()).unwrap())
    }

    #[test]
    fn hashes_match_toolprints_own() {
        let Some(vectors) = read("toolprint-vectors.json") else {
            return;
        };
        for vector in vectors["tools"].as_array().unwrap() {
            assert_eq!(
                HashedTool::of(&vector["tool"]).composite_hash,
                vector["composite_hash"],
                "{vector}"
            );
        }
        for (file, expected) in vectors["toolset_hash"].as_object().unwrap() {
            let pair = |tool: &Value| {
                (
                    tool["name"].as_str().unwrap().to_owned(),
                    HashedTool::of(tool).composite_hash,
                )
            };
            let mut pairs: Vec<_> = read(file).unwrap()["tools"]
                .as_array()
                .unwrap()
                .iter()
                .map(pair)
                .collect();
            pairs.sort();
            assert_eq!(Digest::of_json(&json!(pairs)).hex(), *expected, "{file}");
        }
    }

    #[test]
    fn a_key_may_hold_an_at_sign() {
        assert_eq!(key_of("@scope/a@stdio:npx"), "@scope/a");
        assert_eq!(key_of("a"), "a");
    }
}
