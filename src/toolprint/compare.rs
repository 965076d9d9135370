//! Changes against a toolprint baseline.
//!
//! With only hashes for the old side, a change can be found, and placed in a tool's description,
//! schema or annotations, but its text cannot be shown.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::hashes::{HashedServer, HashedTool};
use crate::assess::ToolOwners;
use crate::capture::CaptureBlock;
use crate::drift::{Cause, Change, Op, Rule, RuleHit, compare, rank, rules};
use crate::surface::{Item, Kind, Surface};

impl HashedServer {
    /// How the tools of `surface` differ from these hashes.
    pub fn changes(
        &self,
        surface: &Surface,
        server: &str,
        tool_owners: &ToolOwners,
    ) -> Vec<Change> {
        let grader = ToolListGrader {
            server,
            tool_owners,
        };
        let mut changes = Vec::new();
        // toolprint keeps one tool of each name, and none without a name.
        for namesakes in surface.tools().chunk_by(|a, b| a.name() == b.name()) {
            let name = namesakes[0].name();
            if name.is_empty() {
                continue;
            }
            match self.tools.get(name) {
                None => changes.extend(grader.compare(&[], namesakes)),
                Some(old) if namesakes.iter().any(|tool| old.matches(tool)) => {}
                Some(old) => changes.extend(grader.modification(old, &namesakes[0])),
            }
        }
        for name in self.tools.keys() {
            if surface.named(Kind::Tool, name).is_empty() {
                changes.extend(grader.removal(name));
            }
        }
        changes.sort_by(|a, b| a.name.cmp(&b.name));
        changes
    }

    /// toolprint kept no capture block, only the version that the server reported.
    pub fn cause_of_changes(&self, today: &CaptureBlock) -> Cause {
        let session = today.session.as_ref();
        let reported_version = session.and_then(|session| session.server_version.as_deref());
        if today.is_hosted() {
            Cause::Hosted
        } else if self.version() != reported_version {
            Cause::Release
        } else {
            Cause::Unwatched
        }
    }
}

/// Grades with the usual rules, by making up the old side from the little that is known of it.
struct ToolListGrader<'a> {
    server: &'a str,
    tool_owners: &'a ToolOwners,
}

impl ToolListGrader<'_> {
    fn compare(&self, old: &[Value], new: &[Item]) -> Vec<Change> {
        let mut before = Surface::default();
        before.set_definitions(Kind::Tool, old);
        let mut after = Surface::default();
        after.set(Kind::Tool, new.to_vec());
        compare(&before, &after, self.server, self.tool_owners)
    }

    fn removal(&self, name: &str) -> Option<Change> {
        let mut change = self.compare(&[json!({"name": name})], &[]).pop()?;
        change.before = None;
        Some(change)
    }

    fn modification(&self, old: &HashedTool, tool: &Item) -> Option<Change> {
        let definition = tool.definition();
        let new = HashedTool::of(&definition);
        let mut hits = Vec::new();
        if new.description_hash != old.description_hash {
            hits.push(RuleHit::new(
                rules::DESCRIPTION,
                "/description",
                "the description or title changed",
            ));
        }
        if new.schema_hash != old.schema_hash {
            hits.push(schema_hit(old.schema_shape(), &definition["inputSchema"]));
        }
        if new.annotations_hash != old.annotations_hash {
            hits.extend(self.annotation_hits(old, tool));
        }
        if hits.is_empty() {
            hits.push(RuleHit::new(
                rules::OTHER_FIELD,
                "",
                "the tool's hash changed",
            ));
        }
        hits.sort_by_key(|hit| rank(hit.rule));

        let mut change = self.compare(&[], std::slice::from_ref(tool)).pop()?;
        change.op = Op::Modified;
        change.hits = hits;
        Some(change)
    }

    /// toolprint did keep the annotations themselves.
    fn annotation_hits(&self, old: &HashedTool, tool: &Item) -> Vec<RuleHit> {
        let mut with_old_annotations = tool.definition();
        with_old_annotations["annotations"] = old.annotations();
        match self
            .compare(&[with_old_annotations], std::slice::from_ref(tool))
            .pop()
        {
            Some(change) => change.hits,
            None => vec![RuleHit::new(
                rules::ANNOTATION,
                "/annotations",
                "the annotations changed",
            )],
        }
    }
}

/// `shape` has only the names of the old parameters, and of those that were required.
fn schema_hit(shape: &Value, schema: &Value) -> RuleHit {
    let old_parameters = names(&shape["properties"]);
    let new_parameters = names(&schema["properties"]);
    let has_new_requirement = !names(&schema["required"]).is_subset(&names(&shape["required"]));
    let has_lost_parameter = !old_parameters.is_subset(&new_parameters);
    let (rule, detail) = if has_new_requirement || has_lost_parameter {
        (
            rules::INPUT_BREAKING,
            "a parameter was removed or became required",
        )
    } else if old_parameters != new_parameters {
        (rules::INPUT_ADDITIVE, "a parameter was added")
    } else {
        (rules::SCHEMA_OTHER, "something inside a schema changed")
    };
    RuleHit::new(rule, "/inputSchema", detail)
}

fn names(list_or_map: &Value) -> BTreeSet<&str> {
    match list_or_map {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        Value::Object(members) => members.keys().map(String::as_str).collect(),
        _ => BTreeSet::new(),
    }
}

/// The rules for a change with hashes on both sides, most severe first. Empty for no change.
pub fn rules_between(old: Option<&HashedTool>, new: Option<&HashedTool>) -> Vec<&'static Rule> {
    let Some(old) = old else {
        return vec![rules::TOOL_ADDED];
    };
    let Some(new) = new else {
        return vec![rules::TOOL_REMOVED];
    };
    let mut fired = Vec::new();
    if old.description_hash != new.description_hash {
        fired.push(rules::DESCRIPTION);
    }
    if old.schema_hash != new.schema_hash {
        fired.push(rules::SCHEMA_OTHER);
    }
    if old.annotations_hash != new.annotations_hash {
        fired.push(rules::ANNOTATION);
    }
    fired
}
