//! Properties of seeded random definitions, and very large ones.

use fastrand::Rng;

use super::*;
use crate::testing::random_json;

fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    if depth == 0 || rng.u8(..8) == 0 {
        return random_json(rng, 1);
    }
    let mut schema = json!({});
    for _ in 0..rng.u8(..4) {
        let mut inner = || random_schema(&mut rng.fork(), depth - 1);
        let (a, b) = (inner(), inner());
        let (keywords, value): (&[&str], Value) = match rng.u8(..7) {
            0 => (
                &["properties", "$defs", "patternProperties"],
                json!({"a": a, "b/~": b}),
            ),
            1 => (&["anyOf", "oneOf", "allOf", "prefixItems"], json!([a, b])),
            2 => (
                &[
                    "items",
                    "not",
                    "if",
                    "additionalProperties",
                    "anyOf",
                    "properties",
                ],
                a,
            ),
            3 => (
                &["$ref"],
                json!(rng.choice(["#", "#/$defs/a", "#/properties/a", "#/anyOf", "x"])),
            ),
            4 => (
                &["type", "required", "enum"],
                json!(rng.choose_multiple(["null", "string", "a"], 2)),
            ),
            _ => (
                &[
                    "type",
                    "enum",
                    "const",
                    "default",
                    "description",
                    "maximum",
                    "required",
                ],
                random_json(rng, 2),
            ),
        };
        schema[*rng.choice(keywords).unwrap()] = value;
    }
    schema
}

fn mutate(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Array(items) if rng.u8(..3) == 0 => rng.shuffle(items),
        Value::Array(items) if rng.u8(..3) == 0 => {
            items.insert(rng.usize(..=items.len()), random_json(rng, 1))
        }
        Value::Array(items) if !items.is_empty() => {
            let index = rng.usize(..items.len());
            if rng.u8(..4) == 0 {
                drop(items.remove(index))
            } else {
                mutate(rng, &mut items[index])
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
    for _ in 0..1_000 {
        let tool = |_| {
            json!({
                "name": rng.choice(["a", "b", "c"]),
                "annotations": random_json(&mut rng, 1),
                "inputSchema": random_schema(&mut rng, 3),
                "outputSchema": random_schema(&mut rng, 2),
            })
        };
        let before: Value = (0..2).map(tool).collect();
        let mut after = before.clone();
        for _ in 0..rng.u8(1..4) {
            let index = rng.usize(..2);
            mutate(&mut rng, &mut after[index]);
        }
        let [before, after] = [before, after].map(|tools| surface_of(tools.as_array().unwrap()));
        let changes = checked(&before, &after, &ToolOwners::default());
        assert_eq!(changes.is_empty(), before.digest() == after.digest());
        assert_eq!(
            changes,
            compare(&before, &after, "own", &ToolOwners::default())
        );
        let net = |op| changes.iter().filter(|change| change.op == op).count();
        assert_eq!(
            before.tools().len() + net(Op::Added),
            after.tools().len() + net(Op::Removed)
        );
    }
}

fn assert_spells_both(before: &str, after: &str) {
    let (mut old, mut new) = (String::new(), String::new());
    for span in word_diff(before, after) {
        match span {
            Span::Same(text) => [&mut old, &mut new]
                .into_iter()
                .for_each(|side| side.push_str(&text)),
            Span::Removed(text) => old.push_str(&text),
            Span::Added(text) => new.push_str(&text),
        }
    }
    assert!(old == before && new == after);
}

#[test]
fn word_diffs_spell_both_texts() {
    let mut rng = Rng::with_seed(5);
    let mut text = |length| -> String {
        (0..length)
            .map(|_| rng.choice(["a", "bé", " ", " ", "\n", ".", "🦀"]).unwrap())
            .collect()
    };
    for length in (0..300).map(|round| round % 30).chain([3_000, 300_000]) {
        assert_spells_both(&text(length), &text(length));
    }
    assert_spells_both(&"a".repeat(1 << 20), &"b".repeat(1 << 20));
}

#[test]
fn a_huge_key_is_not_repeated_for_everything_below_it() {
    let tool = |value: usize| {
        let members: serde_json::Map<_, _> = (0..2_000)
            .map(|index| (index.to_string(), json!({"maximum": value})))
            .collect();
        [
            json!({"name": "t", "inputSchema": {"properties": {"k".repeat(100_000): {"properties": members}}}}),
        ]
    };
    let change = &between(&tool(1), &tool(2))[0];
    let paths = change
        .diffs
        .iter()
        .map(|diff| &diff.path)
        .chain(change.hits.iter().map(|hit| &hit.path));
    assert!(paths.map(String::len).sum::<usize>() < 500_000);
}

#[test]
fn thousands_of_renames_are_all_paired() {
    let tools = |prefix: &str| -> Vec<Value> {
        (0..3_000)
            .map(|n| json!({"name": format!("{prefix}{n}"), "description": n.to_string()}))
            .collect()
    };
    assert!(
        between(&tools("a"), &tools("b"))
            .iter()
            .all(|change| change.op == Op::Renamed)
    );
}
