//! Past a server's budget, a change is still recorded, and is graded cautiously.

use serde_json::{Map, Value, json};

use super::apply;
use crate::drift::Impact;
use crate::drift::budget::WorkBudget;
use crate::drift::diff::diff;
use crate::drift::schema::{SchemaRole, grade_schema};

/// Each level refers twice to the next, so the leaf is reached in 2^45 ways.
fn fan_of_references(maximum: u32) -> Value {
    let mut definitions = Map::new();
    for level in 0..45 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        let schema = json!({"type": "object", "properties": {"a": next, "b": next}});
        definitions.insert(level.to_string(), schema);
    }
    definitions.insert("45".into(), json!({"maximum": maximum}));
    json!({"$ref": "#/$defs/0", "$defs": definitions})
}

#[test]
fn a_widened_schema_is_possibly_breaking_once_others_have_spent_the_budget() {
    let (old, new) = (fan_of_references(1), fan_of_references(2));
    let mut budget = WorkBudget::of(10_000);
    let mut impacts = || {
        let hits = grade_schema(SchemaRole::Input, Some(&old), Some(&new), &mut budget);
        hits.iter().map(|hit| hit.impact).collect::<Vec<_>>()
    };
    assert_eq!(impacts(), [Impact::Compatible; 2]);
    assert_eq!(impacts(), [Impact::Breaking, Impact::Text]);
}

#[test]
fn a_diff_that_runs_out_of_budget_has_fewer_steps_and_still_replays() {
    let tool = |first: u32| {
        let array = |name: u32| (name.to_string(), json!(Vec::from_iter(first..first + 100)));
        json!({"x": Map::from_iter((0..50).map(array))})
    };
    let (old, new) = (tool(0), tool(1_000));
    let mut step_counts = Vec::new();
    for budget in [usize::MAX, 50_000, 0] {
        let diffs = diff(Some(&old), Some(&new), &mut WorkBudget::of(budget));
        let mut document = Some(old.clone());
        for step in &diffs {
            apply(step, &mut document);
        }
        assert_eq!(document.as_ref(), Some(&new));
        step_counts.push(diffs.len());
    }
    assert_eq!(step_counts, [5_000, 2 * 100 + 48, 1]);
}
