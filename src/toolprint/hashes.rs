//! toolprint's hashes, by which its baselines are verified: it kept no text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::json::canonical;
use crate::surface::{Digest, Item};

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
    /// The version that the server reported.
    pub(super) fn version(&self) -> Option<&str> {
        self.other.get("server_version")?.as_str()
    }

    pub(super) fn first_observed(&self) -> Option<&str> {
        self.other.get("first_observed")?.as_str()
    }
}

/// The watchlist key in an identity, which is `KEY@stdio:COMMAND` or `KEY@http:HOST`.
pub fn server_name(identity: &str) -> &str {
    let markers = ["@stdio:", "@http:", "@sse:"];
    let end = markers
        .iter()
        .filter_map(|marker| identity.rfind(marker))
        .max();
    &identity[..end.unwrap_or(identity.len())]
}

pub(super) fn is_local_program(identity: &str) -> bool {
    identity.contains("@stdio:")
}

impl HashedTool {
    pub(super) fn of(tool: &Value) -> Self {
        let hash = |value: Value| Digest::of_json(&value).hex();
        let schema = |key: &str| normalise(&inline_references(&tool[key]));
        let texts = json!({"description": tool["description"], "title": tool["title"]});
        let description_hash = hash(normalise(&texts));
        let schema_hash = hash(json!({
            "inputSchema": schema("inputSchema"),
            "outputSchema": schema("outputSchema"),
        }));
        let annotations_hash = hash(normalise(&json!({"annotations": tool["annotations"]})));
        let composite_hash = hash(json!({
            "name": tool["name"],
            "description_hash": description_hash,
            "schema_hash": schema_hash,
            "annotations_hash": annotations_hash,
        }));
        Self {
            composite_hash,
            description_hash,
            schema_hash,
            annotations_hash,
            other: Map::new(),
        }
    }

    pub(super) fn matches(&self, tool: &Item) -> bool {
        Self::of(&tool.definition()).composite_hash == self.composite_hash
    }

    pub(super) fn schema_shape(&self) -> &Value {
        self.other.get("schema_shape").unwrap_or(&Value::Null)
    }

    pub(super) fn annotations(&self) -> Value {
        self.other.get("annotations").cloned().unwrap_or(json!({}))
    }
}

/// Drops nulls and protocol metadata, and sorts the arrays that toolprint takes for sets.
fn normalise(value: &Value) -> Value {
    let members = match value {
        Value::Object(members) => members,
        Value::Array(items) => return items.iter().map(normalise).collect(),
        other => return other.clone(),
    };
    let mut normalised = Map::new();
    for (key, member) in members {
        if member.is_null() || is_metadata(key) {
            continue;
        }
        let mut member = normalise(member);
        if let Value::Array(items) = &mut member
            && is_set(key, items)
        {
            items.sort_by_cached_key(canonical);
        }
        normalised.insert(key.clone(), member);
    }
    normalised.into()
}

fn is_metadata(key: &str) -> bool {
    ["_meta", "ttlMs", "cacheScope"].contains(&key) || key.starts_with("io.modelcontextprotocol/")
}

fn is_set(key: &str, items: &[Value]) -> bool {
    match key {
        "required" | "enum" => true,
        "type" => items.iter().all(Value::is_string),
        _ => false,
    }
}

fn inline_references(schema: &Value) -> Value {
    let mut inliner = Inliner {
        root: schema,
        references_being_inlined: Vec::new(),
        budget: MAX_VALUES,
    };
    let mut inlined = inliner.inline(schema, 0);
    if let Value::Object(root) = &mut inlined {
        root.retain(|key, _| key != "$defs" && key != "definitions");
    }
    inlined
}

struct Inliner<'a> {
    root: &'a Value,
    references_being_inlined: Vec<&'a str>,
    budget: usize,
}

impl<'a> Inliner<'a> {
    fn inline(&mut self, node: &'a Value, depth: usize) -> Value {
        self.budget = self.budget.saturating_sub(1);
        if self.budget == 0 {
            return Value::Null;
        }
        if depth > MAX_DEPTH {
            return node.clone();
        }
        match node {
            Value::Array(items) => items
                .iter()
                .map(|item| self.inline(item, depth + 1))
                .collect(),
            Value::Object(members) => self.inline_object(members, depth),
            other => other.clone(),
        }
    }

    /// Members beside a `$ref` win over those of its target.
    fn inline_object(&mut self, members: &'a Map<String, Value>, depth: usize) -> Value {
        let mut merged = Map::new();
        let reference = members.get("$ref").and_then(Value::as_str);
        if let Some(reference) = reference {
            match self.inline_target(reference, depth) {
                Some(Value::Object(target)) => merged = target,
                Some(other) => return other,
                None => return json!({"$ref": reference}),
            }
        }
        for (key, member) in members {
            let is_inlined_reference = reference.is_some() && key == "$ref";
            if !is_inlined_reference {
                merged.insert(key.clone(), self.inline(member, depth + 1));
            }
        }
        merged.into()
    }

    /// `None` for a reference that is cyclic, or that points outside the schema.
    fn inline_target(&mut self, reference: &'a str, depth: usize) -> Option<Value> {
        let target = self.root.pointer(reference.strip_prefix('#')?)?;
        if self.references_being_inlined.contains(&reference) {
            return None;
        }
        self.references_being_inlined.push(reference);
        let inlined = self.inline(target, depth + 1);
        self.references_being_inlined.pop();
        Some(inlined)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::shared_file;

    fn read_shared(path: &str) -> Value {
        serde_json::from_slice(&std::fs::read(shared_file(path)).unwrap()).unwrap()
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn hashes_match_toolprints_own() {
        let vectors = read_shared("toolprint-vectors.json");
        for vector in vectors["tools"].as_array().unwrap() {
            assert_eq!(
                HashedTool::of(&vector["tool"]).composite_hash,
                vector["composite_hash"],
                "{vector}"
            );
        }
        for (file, expected) in vectors["toolset_hash"].as_object().unwrap() {
            let mut pairs = Vec::new();
            for tool in read_shared(file)["tools"].as_array().unwrap() {
                let name = tool["name"].as_str().unwrap().to_owned();
                pairs.push((name, HashedTool::of(tool).composite_hash));
            }
            pairs.sort();
            assert_eq!(Digest::of_json(&json!(pairs)).hex(), *expected, "{file}");
        }
    }

    #[test]
    fn a_name_may_hold_an_at_sign() {
        assert_eq!(server_name("@scope/a@stdio:npx"), "@scope/a");
        assert_eq!(server_name("a"), "a");
    }
}
