use std::fs;

use serde_json::{Value, json};

use super::{Digest, Item, Kind, Surface};
use crate::json::{canonical, pretty, wire};
use crate::testing::{random_json, shared_file, surface_of};

fn tool_with_schema(schema: Value) -> Item {
    Item::new(Kind::Tool, &json!({"name": "t", "inputSchema": schema}))
}

/// Whether reversing a list changes the tool whose schema is built around that list.
fn order_matters(schema_around: fn(Value) -> Value) -> bool {
    let forwards = tool_with_schema(schema_around(json!(["a", "b"])));
    let backwards = tool_with_schema(schema_around(json!(["b", "a"])));
    forwards != backwards
}

#[test]
fn a_digest_is_the_sha256_of_the_canonical_form_with_sets_sorted() {
    let tool = tool_with_schema(json!({"required": ["b", "a"], "enum": [9.0, "a", 10]}));
    let hashed = r#"{"inputSchema":{"enum":["a",10,9],"required":["a","b"]},"name":"t"}"#;
    assert_eq!(tool.digest(), Digest::of_bytes(hashed));
}

#[test]
fn order_does_not_matter_in_a_schemas_sets() {
    assert!(!order_matters(
        |list| json!({"properties": {"default": {"enum": list}}})
    ));
    assert!(!order_matters(|list| json!({"anyOf": [{"type": list}]})));
    assert!(!order_matters(
        |list| json!({"$defs": {"x": {"items": {"required": list}}}})
    ));
}

#[test]
fn order_matters_everywhere_else() {
    assert!(order_matters(|list| json!({"default": {"required": list}})));
    assert!(order_matters(|list| json!({"const": {"enum": list}})));
    assert!(order_matters(|list| json!({"enum": [{"required": list}]})));
    assert!(order_matters(|list| json!({"examples": [{"type": list}]})));
    assert!(order_matters(|list| json!({"prefixItems": list})));
}

#[test]
fn integers_that_share_a_digest_are_still_told_apart() {
    let exact = tool_with_schema(json!({"maximum": 1_u64 << 53}));
    let rounded = tool_with_schema(json!({"maximum": (1_u64 << 53) + 1}));
    assert_eq!(exact.digest(), rounded.digest());
    assert_ne!(exact, rounded);

    let hashed = format!(r#"["{}",[[1,"9007199254740993"]]]"#, rounded.digest());
    assert_eq!(rounded.identity(), Digest::of_bytes(hashed));
}

#[test]
fn a_large_integer_equals_the_double_with_the_same_digits() {
    let integer = tool_with_schema(json!({"maximum": 10_u64.pow(18)}));
    let double = tool_with_schema(json!({"maximum": 1e18}));
    assert_eq!(integer, double);
}

#[test]
fn repeated_and_missing_names_survive_a_file() {
    let surface = surface_of(&[
        json!({"name": "a"}),
        json!({"name": "a", "x": 1}),
        json!({"name": "a #2"}),
        json!(7),
        json!(null),
    ]);
    let text = pretty(&surface);
    let file: Value = serde_json::from_str(&text).unwrap();
    let keys: Vec<&String> = file["tools"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["", " #2", "a", "a #2", "a #3"]);
    assert_eq!(serde_json::from_str::<Surface>(&text).unwrap(), surface);
}

#[test]
fn any_surface_is_written_one_way_whatever_the_order_served() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut tools = Vec::new();
        for _ in 0..5 {
            let name = random_json(&mut rng, 0);
            let schema = random_json(&mut rng, 3);
            tools.push(json!({"name": name, "inputSchema": schema}));
        }
        let text = pretty(&surface_of(&tools));

        rng.shuffle(&mut tools);
        assert_eq!(pretty(&surface_of(&tools)), text);

        let read_back: Surface = serde_json::from_str(&text).unwrap();
        assert_eq!(pretty(&read_back), text);
    }
}

#[test]
fn an_empty_part_differs_from_an_uncovered_one() {
    let uncovered = Surface::default();
    let empty = surface_of(&[]);
    let one_tool = surface_of(&[json!({})]);
    assert_ne!(empty.digest(), uncovered.digest());
    assert!(one_tool.agrees_with(&uncovered));
    assert!(!one_tool.agrees_with(&empty));
}

#[test]
#[ignore = "needs ../shared"]
fn the_canonical_form_matches_the_rfc_8785_data() {
    let folder = shared_file("rfc8785");
    for name in [
        "arrays",
        "french",
        "structures",
        "unicode",
        "values",
        "weird",
    ] {
        let input = fs::read(folder.join(format!("input/{name}.json"))).unwrap();
        let expected = fs::read_to_string(folder.join(format!("output/{name}.json"))).unwrap();
        assert_eq!(canonical(&wire::parse(&input).unwrap()), expected);
    }
}
