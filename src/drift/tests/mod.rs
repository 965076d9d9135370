mod catalogue;
mod generated;
mod real;
mod schemas;

use serde_json::{Value, json};

use super::diff::DiffOp;
use super::rules::RULES;
use super::*;
use crate::surface::normal::same_value;
use crate::testing::surface_of;

/// Applies the diffs as RFC 6902 would, checking each `before` on the way.
fn assert_replays(change: &Change) {
    let mut document = change.before.as_ref().map(Item::normal);
    for diff in &change.diffs {
        let displaced = match diff.path.rsplit_once('/') {
            None => std::mem::replace(&mut document, diff.after.clone()),
            Some((parent, step)) => {
                let key = step.replace("~1", "/").replace("~0", "~");
                match (
                    document.as_mut().unwrap().pointer_mut(parent).unwrap(),
                    diff.after.clone(),
                ) {
                    (Value::Object(members), Some(value)) => members.insert(key, value),
                    (Value::Object(members), None) => members.remove(&key),
                    (Value::Array(items), value) => {
                        let index: usize = key.parse().unwrap();
                        let end = index + usize::from(diff.op != DiffOp::Add);
                        items.splice(index..end, value).next()
                    }
                    _ => panic!("{parent} is a leaf"),
                }
            }
        };
        assert_eq!(displaced, diff.before, "{}", diff.path);
        assert_eq!(
            (diff.op == DiffOp::Add, diff.op == DiffOp::Remove),
            (diff.before.is_none(), diff.after.is_none())
        );
    }
    match (document, change.after.as_ref().map(Item::normal)) {
        (Some(replayed), Some(expected)) => {
            assert!(same_value(&replayed, &expected), "{replayed} {expected}")
        }
        (replayed, expected) => assert_eq!(replayed, expected),
    }
    assert!(!change.hits.is_empty() && !change.diffs.is_empty());
}

/// Compares, and checks what must hold of any result.
fn checked(before: &Surface, after: &Surface, tool_owners: &ToolOwners) -> Vec<Change> {
    let changes = compare(before, after, "own", tool_owners);
    changes.iter().for_each(assert_replays);
    assert_eq!(changes.is_empty(), before.agrees_with(after));
    assert!(compare(after, after, "own", tool_owners).is_empty());
    changes
}

fn between(before: &[Value], after: &[Value]) -> Vec<Change> {
    checked(
        &surface_of(before),
        &surface_of(after),
        &ToolOwners::default(),
    )
}

#[test]
fn items_are_paired_by_what_they_are() {
    let tool = |name: &str, description: &str| {
        let schema = json!({"properties": {"id": {}}});
        json!({"name": name, "description": description, "inputSchema": schema})
    };
    let ops = |before: &[Value], after: &[Value]| -> Vec<Op> {
        between(before, after)
            .iter()
            .map(|change| change.op)
            .collect()
    };
    assert_eq!(
        ops(&[tool("a", "x"), tool("a", "y")], &[tool("a", "y")]),
        [Op::Removed]
    );
    assert_eq!(
        ops(&[tool("a", "x")], &[tool("a", "x"), tool("a", "x")]),
        [Op::Added]
    );
    assert_eq!(
        ops(
            &[json!(7), json!(null)],
            &[json!(null), json!({}), json!([])]
        ),
        [Op::Added, Op::Modified]
    );
    assert_eq!(
        ops(&[tool("get-page", "One.")], &[tool("getPage", "Two.")]),
        [Op::Renamed]
    );
    assert_eq!(
        ops(
            &[tool("run_code", "One.")],
            &[tool("run_code_unsafe", "Two.")]
        ),
        [Op::Renamed]
    );
    assert_eq!(
        ops(
            &[tool("get_page", "Get the page with this id.")],
            &[tool("delete_page", "Delete the page with this id.")]
        ),
        [Op::Added, Op::Removed]
    );
    assert_eq!(
        ops(&[json!({"name": "a"})], &[json!({"name": "b"})]),
        [Op::Removed, Op::Added]
    );
}

#[test]
fn a_part_covered_on_one_side_only_is_not_compared() {
    let tools = surface_of(&[json!({"name": "a"})]);
    assert!(compare(&tools, &Surface::default(), "own", &ToolOwners::default()).is_empty());
    assert!(compare(&Surface::default(), &tools, "own", &ToolOwners::default()).is_empty());
}

#[test]
fn a_diff_omits_an_absent_side_and_keeps_a_null() {
    let changes = between(
        &[json!({"name": "a"})],
        &[json!({"name": "a", "x/y": null})],
    );
    assert_eq!(
        json!(changes[0].diffs),
        json!([{"op": "add", "path": "/x~1y", "after": null}])
    );
}

#[test]
fn a_set_changes_by_its_members() {
    let tool = |values: Value| json!({"name": "a", "inputSchema": {"enum": values}});
    let changes = between(
        &[tool(json!(["c", "a", "d"]))],
        &[tool(json!(["d", "b", "c", "a"]))],
    );
    assert_eq!(
        json!(changes[0].diffs),
        json!([{"op": "add", "path": "/inputSchema/enum/1", "after": "b"}])
    );
}

#[test]
fn a_rewritten_phrase_is_one_edit() {
    let spans = [
        Span::Same("Reads ".into()),
        Span::Removed("one file".into()),
        Span::Added("all folders".into()),
        Span::Same(".".into()),
    ];
    assert_eq!(word_diff("Reads one file.", "Reads all folders."), spans);
}
