//! Changes against a toolprint baseline. With hashes for the old side, a change can be found and placed in a
//! tool's description, schema or annotations, but not shown.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::hashes::{HashedServer, HashedTool};
use crate::assess::ToolOwners;
use crate::drift::{Change, Hit, Op, Rule, compare, rank, rules};
use crate::surface::{Item, Kind, Surface};

pub fn compare_hashed(
    before: &HashedServer,
    after: &Surface,
    server: &str,
    tool_owners: &ToolOwners,
) -> Vec<Change> {
    let graded = |old: &[Value], new: &[Item]| {
        let (mut before, mut after) = (Surface::default(), Surface::default());
        before.set_definitions(Kind::Tool, old);
        after.set(Kind::Tool, new.to_vec());
        compare(&before, &after, server, tool_owners)
    };
    let mut changes = Vec::new();
    // toolprint keeps one tool of each name, and none without a name.
    for namesakes in after
        .tools()
        .chunk_by(|a, b| a.name() == b.name())
        .filter(|group| !group[0].name().is_empty())
    {
        let Some(old) = before.tools.get(namesakes[0].name()) else {
            changes.extend(graded(&[], namesakes));
            continue;
        };
        if namesakes
            .iter()
            .any(|tool| HashedTool::of(&tool.definition()).composite_hash == old.composite_hash)
        {
            continue;
        }
        let (tool, definition) = (&namesakes[..1], namesakes[0].definition());
        let mut hits = hits(old, &definition);
        if HashedTool::of(&definition).annotations_hash != old.annotations_hash {
            let mut former = definition.clone();
            former["annotations"] = old.other.get("annotations").cloned().unwrap_or(json!({}));
            let hints = graded(&[former], tool).pop().map(|change| change.hits);
            hits.extend(hints.unwrap_or(vec![Hit::new(
                rules::ANNOTATION,
                "/annotations",
                "the annotations changed",
            )]));
        }
        if hits.is_empty() {
            hits.push(Hit::new(rules::OTHER_FIELD, "", "the tool's hash changed"));
        }
        hits.sort_by_key(|hit| rank(hit.rule));
        changes.extend(graded(&[], tool).pop().map(|added| Change {
            op: Op::Modified,
            hits,
            ..added
        }));
    }
    for name in before
        .tools
        .keys()
        .filter(|name| after.named(Kind::Tool, name).is_empty())
    {
        let removed = graded(&[json!({"name": name})], &[]).pop();
        changes.extend(removed.map(|removed| Change {
            before: None,
            ..removed
        }));
    }
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    changes
}

/// What can be said of a change with hashes on both sides, most severe first. Nothing where there is none.
pub fn rules_between(old: Option<&HashedTool>, new: Option<&HashedTool>) -> Vec<&'static Rule> {
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => (old, new),
        (None, _) => return vec![rules::TOOL_ADDED],
        (_, None) => return vec![rules::TOOL_REMOVED],
    };
    let parts = [
        (
            old.description_hash != new.description_hash,
            rules::DESCRIPTION,
        ),
        (old.schema_hash != new.schema_hash, rules::SCHEMA_OTHER),
        (
            old.annotations_hash != new.annotations_hash,
            rules::ANNOTATION,
        ),
    ];
    parts
        .into_iter()
        .filter_map(|(differs, rule)| differs.then_some(rule))
        .collect()
}

fn hits(old: &HashedTool, definition: &Value) -> Vec<Hit> {
    let (new, mut hits) = (HashedTool::of(definition), Vec::new());
    if new.description_hash != old.description_hash {
        hits.push(Hit::new(
            rules::DESCRIPTION,
            "/description",
            "the description or title changed",
        ));
    }
    if new.schema_hash != old.schema_hash {
        let (was, is) = (
            old.other.get("schema_shape").unwrap_or(&Value::Null),
            &definition["inputSchema"],
        );
        let gained =
            |from: &Value, to: &Value, key: &str| !names(&to[key]).is_subset(&names(&from[key]));
        hits.push(
            if gained(was, is, "required") || gained(is, was, "properties") {
                Hit::new(
                    rules::INPUT_BREAKING,
                    "/inputSchema",
                    "a parameter was removed or became required",
                )
            } else if gained(was, is, "properties") {
                Hit::new(
                    rules::INPUT_ADDITIVE,
                    "/inputSchema",
                    "a parameter was added",
                )
            } else {
                Hit::new(
                    rules::SCHEMA_OTHER,
                    "/inputSchema",
                    "something inside a schema changed",
                )
            },
        );
    }
    hits
}

fn names(list_or_map: &Value) -> BTreeSet<&str> {
    match list_or_map {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        Value::Object(named) => named.keys().map(String::as_str).collect(),
        _ => BTreeSet::new(),
    }
}
