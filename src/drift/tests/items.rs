//! How items are paired, and what their diffs look like.

use serde_json::{Value, json};

use super::{SERVER, compare_tools};
use crate::assess::ToolOwners;
use crate::drift::{Op, Span, compare, word_diff};
use crate::surface::Surface;
use crate::testing::surface_of;

fn tool(name: &str, description: &str) -> Value {
    let schema = json!({"properties": {"id": {}}});
    json!({"name": name, "description": description, "inputSchema": schema})
}

fn ops(before: &[Value], after: &[Value]) -> Vec<Op> {
    let changes = compare_tools(before, after);
    changes.iter().map(|change| change.op).collect()
}

#[test]
fn tools_that_share_a_name_are_paired_by_their_contents() {
    let first = tool("a", "x");
    let second = tool("a", "y");
    assert_eq!(ops(&[first, second.clone()], &[second]), [Op::Removed]);
    assert_eq!(
        ops(&[tool("a", "x")], &[tool("a", "x"), tool("a", "x")]),
        [Op::Added]
    );
}

#[test]
fn malformed_tools_are_paired_too() {
    let before = [json!(7), json!(null)];
    let after = [json!(null), json!({}), json!([])];
    assert_eq!(ops(&before, &after), [Op::Added, Op::Modified]);
}

#[test]
fn a_respelled_or_extended_name_is_a_rename() {
    for (old_name, new_name) in [("get-page", "getPage"), ("run_code", "run_code_unsafe")] {
        assert_eq!(
            ops(&[tool(old_name, "One.")], &[tool(new_name, "Two.")]),
            [Op::Renamed]
        );
    }
}

#[test]
fn a_name_with_another_effect_is_not_a_rename() {
    let before = tool("get_page", "Get the page with this id.");
    let after = tool("delete_page", "Delete the page with this id.");
    assert_eq!(ops(&[before], &[after]), [Op::Added, Op::Removed]);
}

#[test]
fn a_tool_with_only_a_name_is_never_renamed() {
    assert_eq!(
        ops(&[json!({"name": "a"})], &[json!({"name": "b"})]),
        [Op::Removed, Op::Added]
    );
}

#[test]
fn a_part_covered_on_one_side_only_is_not_compared() {
    let tools = surface_of(&[json!({"name": "a"})]);
    assert!(compare(&tools, &Surface::default(), SERVER, &ToolOwners::default()).is_empty());
    assert!(compare(&Surface::default(), &tools, SERVER, &ToolOwners::default()).is_empty());
}

#[test]
fn a_diff_omits_an_absent_side_and_keeps_a_null() {
    let changes = compare_tools(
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
    let changes = compare_tools(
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
