use serde_json::{Value, json};

use super::*;
use crate::json::{canonical, pretty, wire};
use crate::testing::{random_json, shared, surface_of};

fn tool(schema: Value) -> Item {
    Item::new(Kind::Tool, &json!({"name": "t", "inputSchema": schema}))
}

#[test]
fn a_digest_is_the_sha256_of_the_canonical_form_with_sets_sorted() {
    let expected = r#"{"inputSchema":{"enum":["a",10,9],"required":["a","b"]},"name":"t"}"#;
    assert_eq!(
        tool(json!({"required": ["b", "a"], "enum": [9.0, "a", 10]})).digest(),
        Digest::of_bytes(expected)
    );
}

#[test]
fn order_counts_everywhere_but_in_a_schemas_sets() {
    type Wrap = fn(Value) -> Value;
    let cases: [(Wrap, bool); 8] = [
        (
            |list| json!({"properties": {"default": {"enum": list}}}),
            true,
        ),
        (|list| json!({"anyOf": [{"type": list}]}), true),
        (
            |list| json!({"$defs": {"x": {"items": {"required": list}}}}),
            true,
        ),
        (|list| json!({"default": {"required": list}}), false),
        (|list| json!({"const": {"enum": list}}), false),
        (|list| json!({"enum": [{"required": list}]}), false),
        (|list| json!({"examples": [{"type": list}]}), false),
        (|list| json!({"prefixItems": list}), false),
    ];
    for (wrap, same) in cases {
        assert_eq!(
            tool(wrap(json!(["a", "b"]))) == tool(wrap(json!(["b", "a"]))),
            same,
            "{}",
            wrap(json!([]))
        );
    }
}

#[test]
fn integers_that_share_a_digest_are_still_told_apart() {
    let [low, high] = [1u64 << 53, (1 << 53) + 1].map(|n| tool(json!({"maximum": n})));
    assert_eq!(low.digest(), high.digest());
    assert_ne!(low, high);
    assert_eq!(
        tool(json!({"maximum": 10_u64.pow(18)})),
        tool(json!({"maximum": 1e18}))
    );
}

#[test]
fn repeated_and_missing_names_survive_a_file() {
    let tools = [
        json!({"name": "a"}),
        json!({"name": "a", "x": 1}),
        json!({"name": "a #2"}),
        json!(7),
        json!(null),
    ];
    let text = pretty(&surface_of(&tools));
    let keys: Vec<String> = serde_json::from_str::<Value>(&text).unwrap()["tools"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect();
    assert_eq!(keys, ["", " #2", "a", "a #2", "a #3"]);
    assert_eq!(
        serde_json::from_str::<Surface>(&text).unwrap(),
        surface_of(&tools)
    );
}

#[test]
fn any_surface_is_written_one_way_whatever_the_order_served() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut tools: Vec<Value> = (0..5)
            .map(|_| json!({"name": random_json(&mut rng, 0), "inputSchema": random_json(&mut rng, 3)}))
            .collect();
        let text = pretty(&surface_of(&tools));
        rng.shuffle(&mut tools);
        assert_eq!(pretty(&surface_of(&tools)), text);
        assert_eq!(
            pretty(&serde_json::from_str::<Surface>(&text).unwrap()),
            text
        );
    }
}

#[test]
fn an_empty_part_differs_from_an_uncovered_one() {
    assert_ne!(surface_of(&[]).digest(), Surface::default().digest());
    assert!(surface_of(&[json!({})]).agrees_with(&Surface::default()));
    assert!(!surface_of(&[json!({})]).agrees_with(&surface_of(&[])));
}

#[test]
fn the_canonical_form_matches_the_rfc_8785_data() {
    let Some(folder) = shared("rfc8785") else {
        return;
    };
    for name in [
        "arrays",
        "french",
        "structures",
        "unicode",
        "values",
        "weird",
    ] {
        let read = |side: &str| {
            std::fs::read_to_string(folder.join(format!("{side}/{name}.json"))).unwrap()
        };
        assert_eq!(
            canonical(&wire::parse(read("input").as_bytes()).unwrap()),
            read("output")
        );
    }
}
