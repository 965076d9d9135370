//! Tests of [`compare`]. Each goes through [`compare_checked`], which also replays the diffs.
//!
//! - `catalogue`: a before and after for each rule.
//! - `items`: how items are paired, and what their diffs look like.
//! - `schemas`: what differences between schemas mean.
//! - `proofs`: their impacts and witnesses.
//! - `oracle`: random schemas, judged by a validator.
//! - `pairs`: other projects' verdicts on pairs of schemas.
//! - `generated`: seeded random definitions, and very large ones.
//! - `budgets`: servers whose changes cost more than they may.
//! - `real`: the shared mutations, and real servers' releases.

mod budgets;
mod catalogue;
mod generated;
mod items;
mod oracle;
mod pairs;
mod proofs;
mod real;
mod schemas;

use serde_json::Value;

use super::budget::ServerBudget;
use super::diff::{Diff, DiffOp};
use super::schema::{self, SchemaRole};
use super::{Change, RuleHit, compare};
use crate::assess::ToolOwners;
use crate::surface::normal::same_value;
use crate::surface::{Item, Surface};
use crate::testing::surface_of;

/// The name of the server under test.
const SERVER: &str = "own";

/// Compares two surfaces, and asserts what must hold for any result.
fn compare_checked(before: &Surface, after: &Surface, tool_owners: &ToolOwners) -> Vec<Change> {
    let changes = compare(before, after, SERVER, tool_owners);
    for change in &changes {
        assert!(!change.hits.is_empty());
        assert!(!change.diffs.is_empty());
        assert_diffs_replay(change);
    }
    assert_eq!(changes.is_empty(), before.agrees_with(after));
    assert!(compare(after, after, SERVER, tool_owners).is_empty());
    changes
}

fn compare_tools(before: &[Value], after: &[Value]) -> Vec<Change> {
    let no_other_servers = ToolOwners::default();
    compare_checked(&surface_of(before), &surface_of(after), &no_other_servers)
}

/// Applies the diffs to the old definition, and asserts that they give the new one.
fn assert_diffs_replay(change: &Change) {
    let mut document = change.before.as_ref().map(Item::normal);
    for diff in &change.diffs {
        let displaced = apply(diff, &mut document);
        assert_eq!(displaced, diff.before, "{}", diff.path);
        assert_eq!(diff.op == DiffOp::Add, diff.before.is_none());
        assert_eq!(diff.op == DiffOp::Remove, diff.after.is_none());
    }
    match (document, change.after.as_ref().map(Item::normal)) {
        (Some(replayed), Some(expected)) => {
            assert!(same_value(&replayed, &expected), "{replayed} {expected}")
        }
        (replayed, expected) => assert_eq!(replayed, expected),
    }
}

/// Applies one step as RFC 6902 says, and returns the value that it removed or replaced.
fn apply(diff: &Diff, document: &mut Option<Value>) -> Option<Value> {
    let Some((parent_path, step)) = diff.path.rsplit_once('/') else {
        return std::mem::replace(document, diff.after.clone());
    };
    let key = step.replace("~1", "/").replace("~0", "~");
    let parent = document.as_mut().unwrap().pointer_mut(parent_path).unwrap();
    match (parent, diff.after.clone()) {
        (Value::Object(members), Some(value)) => members.insert(key, value),
        (Value::Object(members), None) => members.remove(&key),
        (Value::Array(items), value) => {
            let index: usize = key.parse().unwrap();
            let displaced = match diff.op {
                DiffOp::Add => None,
                DiffOp::Remove | DiffOp::Replace => Some(items.remove(index)),
            };
            if let Some(value) = value {
                items.insert(index, value);
            }
            displaced
        }
        _ => panic!("{parent_path} is neither an object nor an array"),
    }
}

/// For a server that changed no other schema.
fn grade_schema(role: SchemaRole, old: Option<&Value>, new: Option<&Value>) -> Vec<RuleHit> {
    let mut budget = ServerBudget::for_changes(0);
    schema::grade_schema(role, old, new, &mut budget.for_schemas)
}
