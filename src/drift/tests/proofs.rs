//! The impact and the proof that each kind of schema edit gets.

use serde_json::{Value, json};

use super::grade_schema;
use super::oracle::witness_of;
use crate::drift::schema::SchemaRole;
use crate::drift::{BreakProof, Impact, RuleHit};

fn input_hits(before: &Value, after: &Value) -> Vec<RuleHit> {
    grade_schema(SchemaRole::Input, Some(before), Some(after))
}

fn impact_of_parameter(role: SchemaRole, before: &Value, after: &Value) -> Impact {
    let object = |schema| json!({"type": "object", "properties": {"p": schema}});
    let hits = grade_schema(role, Some(&object(before)), Some(&object(after)));
    hits.iter().map(|hit| hit.impact).min().unwrap()
}

/// Each line has an impact, and then the schema before and after.
const INPUT_EDITS: &str = r#"
    breaking [{"items": [{}, {}], "additionalItems": false}, {"items": [{}], "additionalItems": false}]
    breaking [{"additionalProperties": {"type": "string"}}, {"additionalProperties": {"type": "string"}, "properties": {"n": {"type": "number"}}}]
    breaking [{"patternProperties": {"^x": {}}, "additionalProperties": false}, {"additionalProperties": false}]
    breaking [{"type": "object"}, {"type": "object", "additionalProperties": false}]
    breaking [{"default": ""}, {"default": "", "minLength": 1}]
    breaking [{"type": "number"}, {"type": "integer"}]
    breaking [{"oneOf": [{"type": "integer"}, {"type": "string"}]}, {"oneOf": [{"type": "integer"}, {"type": "string"}, {"const": 1}]}]
    stricter [{"properties": {"a": {}}}, {"properties": {"a": {}}, "additionalProperties": false}]
    breaking [{"properties": {"a": {}}, "if": {}, "then": {}}, {"properties": {"a": {}}, "if": {}, "then": {"properties": {"a": {"maximum": 1}}}}]
    stricter [{"type": "object"}, {"type": "object", "properties": {"a": {"type": "string"}}}]
    stricter [{"type": "string"}, {"type": "string", "minLength": 1}]
    stricter [{"type": "array"}, {"type": "array", "minItems": 1}]
    stricter [{"format": "email"}, {"format": "email", "pattern": "^[a-z]+@"}]
    stricter [{"properties": {"a": {"default": 1}}}, {"properties": {"a": {"default": 1}}, "required": ["a"]}]
    stricter [{"type": "number", "description": "The first N lines"}, {"type": "integer", "minimum": 0, "description": "The first N lines"}]
    compatible [{"enum": ["a"]}, {"type": "string"}]
    compatible [{"pattern": "^[a-c]+$"}, {"pattern": "^\\w+$"}]
    compatible [{"type": "integer"}, {"type": "integer", "format": "int32"}]
    notation [{"items": [{"type": "number"}], "additionalItems": false}, {"prefixItems": [{"type": "number"}], "items": false}]
    notation [{"anyOf": [{"type": "integer"}, {"type": "number"}]}, {"type": "number"}]
    notation [{"type": "integer", "exclusiveMinimum": 0}, {"type": "integer", "minimum": 1}]
    notation [{"minimum": 0, "exclusiveMinimum": true}, {"exclusiveMinimum": 0}]
    notation [{"properties": []}, {"properties": {}}]
    notation [{"description": "An enumeration.", "title": "P"}, {"default": null}]
"#;

const OUTPUT_EDITS: &str = r#"
    breaking [{"properties": {"a": {}}}, {"properties": {}}]
    breaking [{"required": ["a"]}, {}]
    breaking [{"enum": [1]}, {"enum": [1, 2]}]
    compatible [{"additionalProperties": false}, {"additionalProperties": false, "properties": {"a": {}}}]
    compatible [{"additionalProperties": false}, {}]
"#;

#[test]
fn each_kind_of_edit_has_its_impact() {
    for (role, table) in [
        (SchemaRole::Input, INPUT_EDITS),
        (SchemaRole::Output, OUTPUT_EDITS),
    ] {
        for line in table.trim().lines() {
            let (expected, schemas) = line.trim().split_once(' ').unwrap();
            let [before, after]: [Value; 2] = serde_json::from_str(schemas).unwrap();
            assert_eq!(
                impact_of_parameter(role, &before, &after).to_string(),
                expected,
                "{line}"
            );
        }
    }
}

#[test]
fn each_witness_is_a_small_realistic_call_that_shows_its_own_hit() {
    let schema = |limit: u32, required: Value| {
        let properties = json!({
            "url": {"type": "string"},
            "pageId": {"type": "integer"},
            "options": {"type": "object", "properties": {"limit": {"type": "integer", "maximum": limit}}},
        });
        json!({"type": "object", "properties": properties, "required": required})
    };
    let hits = input_hits(
        &schema(500, json!(["url"])),
        &schema(100, json!(["pageId", "url"])),
    );
    assert_eq!(hits[0].detail, "`pageId` is now required");
    assert_eq!(
        witness_of(&hits[0]),
        Some(&json!({"url": "https://example.com/"}))
    );
    assert_eq!(
        hits[1].detail,
        "the maximum of `options.limit` went from 500 to 100"
    );
    let call = json!({"url": "https://example.com/", "options": {"limit": 101}});
    assert_eq!(witness_of(&hits[1]), Some(&call));
}

#[test]
fn a_removed_parameter_is_refused_or_silently_ignored() {
    let before = json!({"properties": {"days": {"type": "integer", "default": 3}}});
    let open = input_hits(&before, &json!({}));
    assert_eq!(open[0].proof, Some(BreakProof::SilentlyIgnored));
    let closed = input_hits(&before, &json!({"additionalProperties": false}));
    assert_eq!(witness_of(&closed[0]), Some(&json!({"days": 3})));
}

#[test]
fn a_break_that_no_validator_can_confirm_has_no_witness() {
    let text = json!({"type": "string"});
    for (before, after) in [
        (&text, json!({"type": "string", "format": "email"})),
        (&text, json!({"type": "string", "pattern": "^(?!a)"})),
        (
            &text,
            json!({"type": "string", "pattern": "((a{999}){999}){999}"}),
        ),
        (&text, json!({"type": "string", "maxLength": 1e12})),
        (
            &text,
            json!({"type": "string", "$ref": "file:///missing.json"}),
        ),
        (&json!({"type": "string", "nullable": true}), text.clone()),
    ] {
        let hits = input_hits(before, &after);
        assert_eq!(hits[0].impact, Impact::Breaking, "{after}");
        assert_eq!(hits[0].proof, Some(BreakProof::NotFound), "{after}");
    }
}

#[test]
fn a_call_that_would_be_huge_is_not_built() {
    let schema = |kind: &str| {
        let mut schema = json!({"type": kind});
        for _ in 0..8 {
            schema = json!({"type": "array", "minItems": 1_000, "items": schema});
        }
        schema
    };
    let hits = input_hits(&schema("number"), &schema("integer"));
    assert_eq!(hits[0].proof, Some(BreakProof::NotFound));
}
