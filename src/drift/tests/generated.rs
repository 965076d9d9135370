//! Properties of seeded random definitions, and of very large ones.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{SERVER, compare_checked, compare_tools};
use crate::assess::ToolOwners;
use crate::drift::{Op, Span, compare, word_diff};
use crate::testing::{random_json, surface_of};

/// A schema that is often malformed.
fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    if depth == 0 || rng.u8(..8) == 0 {
        return random_json(rng, 1);
    }
    let mut schema = json!({});
    for _ in 0..rng.u8(..4) {
        add_random_keyword(rng, &mut schema, depth);
    }
    schema
}

fn add_random_keyword(rng: &mut Rng, schema: &mut Value, depth: usize) {
    let a = random_schema(&mut rng.fork(), depth - 1);
    let b = random_schema(&mut rng.fork(), depth - 1);
    let (keywords, value) = match rng.u8(..7) {
        0 => (
            "properties $defs patternProperties",
            json!({"a": a, "b/~": b}),
        ),
        1 => ("anyOf oneOf allOf prefixItems", json!([a, b])),
        2 => ("items not if additionalProperties anyOf properties", a),
        3 => {
            let target = rng.choice(["#", "#/$defs/a", "#/properties/a", "#/anyOf", "x"]);
            ("$ref", json!(target))
        }
        4 => {
            let names = rng.choose_multiple(["null", "string", "a"], 2);
            ("type required enum", json!(names))
        }
        _ => (
            "type enum const default description maximum required",
            random_json(rng, 2),
        ),
    };
    let keywords: Vec<&str> = keywords.split(' ').collect();
    schema[rng.choice(keywords).unwrap()] = value;
}

fn random_tool(rng: &mut Rng) -> Value {
    json!({
        "name": rng.choice(["a", "b", "c"]),
        "annotations": random_json(rng, 1),
        "inputSchema": random_schema(rng, 3),
        "outputSchema": random_schema(rng, 2),
    })
}

/// Makes one random edit somewhere inside the value.
fn mutate(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Array(items) if rng.u8(..3) == 0 => rng.shuffle(items),
        Value::Array(items) if rng.u8(..3) == 0 => {
            items.insert(rng.usize(..=items.len()), random_json(rng, 1));
        }
        Value::Array(items) if !items.is_empty() => {
            let index = rng.usize(..items.len());
            if rng.u8(..4) == 0 {
                items.remove(index);
            } else {
                mutate(rng, &mut items[index]);
            }
        }
        Value::Object(members) if !members.is_empty() && rng.u8(..8) > 0 => {
            let member = rng.choice(members.values_mut()).unwrap();
            mutate(rng, member);
        }
        _ => *value = random_schema(rng, 2),
    }
}

#[test]
fn diffs_replay_and_a_change_is_reported_exactly_when_digests_differ() {
    let mut rng = Rng::with_seed(4);
    let tool_owners = ToolOwners::default();
    for _ in 0..1_000 {
        let mut tools = [random_tool(&mut rng), random_tool(&mut rng)];
        let before = surface_of(&tools);
        for _ in 0..rng.u8(1..4) {
            let index = rng.usize(..tools.len());
            mutate(&mut rng, &mut tools[index]);
        }
        let after = surface_of(&tools);

        let changes = compare_checked(&before, &after, &tool_owners);
        assert_eq!(changes.is_empty(), before.digest() == after.digest());
        let repeated = compare(&before, &after, SERVER, &tool_owners);
        assert_eq!(changes, repeated);
        let count = |op| changes.iter().filter(|change| change.op == op).count();
        assert_eq!(
            before.tools().len() + count(Op::Added),
            after.tools().len() + count(Op::Removed)
        );
    }
}

fn assert_word_diff_rebuilds_both(before: &str, after: &str) {
    let mut old = String::new();
    let mut new = String::new();
    for span in word_diff(before, after) {
        match span {
            Span::Same(text) => {
                old.push_str(&text);
                new.push_str(&text);
            }
            Span::Removed(text) => old.push_str(&text),
            Span::Added(text) => new.push_str(&text),
        }
    }
    // `assert_eq` would print megabytes on failure.
    assert!(old == before);
    assert!(new == after);
}

fn random_text(rng: &mut Rng, pieces: usize) -> String {
    let mut text = String::new();
    for _ in 0..pieces {
        text.push_str(rng.choice(["a", "bé", " ", " ", "\n", ".", "🦀"]).unwrap());
    }
    text
}

#[test]
fn a_word_diff_rebuilds_both_texts() {
    let mut rng = Rng::with_seed(5);
    let short_lengths = (0..300).map(|round| round % 30);
    for length in short_lengths.chain([3_000, 300_000]) {
        let before = random_text(&mut rng, length);
        let after = random_text(&mut rng, length);
        assert_word_diff_rebuilds_both(&before, &after);
    }
    assert_word_diff_rebuilds_both(&"a".repeat(1 << 20), &"b".repeat(1 << 20));
}

fn tool_with_huge_key(maximum: usize) -> Value {
    let properties: Map<_, _> = (0..2_000)
        .map(|index| (index.to_string(), json!({"maximum": maximum})))
        .collect();
    let huge_key = "k".repeat(100_000);
    json!({"name": "t", "inputSchema": {"properties": {huge_key: {"properties": properties}}}})
}

#[test]
fn a_huge_key_is_not_repeated_for_everything_below_it() {
    let change = &compare_tools(&[tool_with_huge_key(1)], &[tool_with_huge_key(2)])[0];
    let diff_path_bytes: usize = change.diffs.iter().map(|diff| diff.path.len()).sum();
    let hit_path_bytes: usize = change.hits.iter().map(|hit| hit.path.len()).sum();
    assert!(diff_path_bytes + hit_path_bytes < 500_000);
}

fn numbered_tools(prefix: &str) -> Vec<Value> {
    (0..3_000)
        .map(|n| json!({"name": format!("{prefix}{n}"), "description": n.to_string()}))
        .collect()
}

#[test]
fn thousands_of_renames_are_all_paired() {
    let changes = compare_tools(&numbered_tools("a"), &numbered_tools("b"));
    assert_eq!(changes.len(), 3_000);
    assert!(changes.iter().all(|change| change.op == Op::Renamed));
}
