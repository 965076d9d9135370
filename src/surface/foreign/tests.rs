use std::fs;

use serde_json::{Value, json};

use super::DigestFormat::{AgentAvow, Heldfast, Mtl1, Rugsnare, RugsnareBefore15, Vercel};
use super::refusal::DigestResult;
use super::{DigestFormat, agentavow_key, missed, plain};
use crate::json::wire;
use crate::surface::{Digest, Item, Kind};
use crate::testing::{shared_file, surface_of};

fn parse(text: &str) -> Value {
    wire::parse(text.as_bytes()).unwrap()
}

fn tool(text: &str) -> Item {
    Item::new(Kind::Tool, &parse(text))
}

fn tool_with_schema(schema: &str) -> Item {
    tool(&format!(r#"{{"name":"t","inputSchema":{schema}}}"#))
}

fn tool_with_field(field: &str) -> Item {
    tool(&format!(r#"{{"name":"t","inputSchema":{{}},{field}}}"#))
}

fn read_vectors() -> Value {
    let bytes = fs::read(shared_file("digest-vectors.json")).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// A result in the form that the file of test vectors uses.
fn as_in_vectors(result: DigestResult) -> Value {
    match result {
        Ok(digest) => json!(digest),
        Err(refusal) => json!({"refused": refusal.refused}),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_tool_vector_is_reproduced() {
    let keys = [
        (Mtl1, "mtl1_single_tool_set"),
        (Heldfast, "heldfast"),
        (AgentAvow, "agentavow_v1"),
        (Rugsnare, "rugsnare_hash"),
        (RugsnareBefore15, "rugsnare_hash_before_1_5"),
        (Vercel, "vercel_ai"),
    ];
    for case in read_vectors()["tools"].as_array().unwrap() {
        let id = &case["id"];
        let tool = tool(case["tool_json"].as_str().unwrap());
        assert_eq!(
            plain::canonical(tool.definition()).unwrap(),
            case["jcs"],
            "{id}"
        );
        assert_eq!(agentavow_key(tool.name()), case["agentavow_key"]);
        for (format, key) in keys {
            assert_eq!(
                as_in_vectors(format.of_tool(&tool)),
                case[key],
                "{key} of {id}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_set_vector_is_reproduced() {
    for case in read_vectors()["sets"].as_array().unwrap() {
        let tools = parse(case["tools_json"].as_str().unwrap());
        let surface = surface_of(tools.as_array().unwrap());
        for (format, key) in [(Mtl1, "mtl1"), (RugsnareBefore15, "rugsnare_surface")] {
            let result = format.of_set(surface.tools()).unwrap();
            assert_eq!(as_in_vectors(result), case[key], "{key} of {}", case["id"]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_hashed_text_is_rfc_8785() {
    let folder = shared_file("rfc8785");
    for input in fs::read_dir(folder.join("input")).unwrap() {
        let input = input.unwrap();
        let value = wire::parse(&fs::read(input.path()).unwrap()).unwrap();
        let expected = fs::read_to_string(folder.join("output").join(input.file_name())).unwrap();
        assert_eq!(plain::canonical(value).unwrap(), expected);
    }
}

#[test]
fn only_the_last_value_of_a_repeated_key_is_hashed() {
    let repeated = tool_with_schema(r#"{"a":1.5,"a":2}"#);
    let single = tool_with_schema(r#"{"a":2}"#);
    for format in DigestFormat::ALL {
        assert_eq!(format.of_tool(&repeated), format.of_tool(&single));
    }
}

#[test]
fn what_strict_json_cannot_hold_has_no_digest() {
    for format in DigestFormat::ALL {
        for schema in [r#"{"a":"\ud800"}"#, r#"{"\ud800":1}"#, r#"{"a":1e999}"#] {
            let result = format.of_tool(&tool_with_schema(schema));
            assert!(result.is_err(), "{} {schema}", format.as_str());
        }
    }
}

#[test]
fn a_served_mark_is_hashed_as_itself() {
    let served = parse(r#""\ufdd0r1""#);
    assert_eq!(plain::canonical(served).unwrap(), "\"\u{fdd0}r1\"");
}

#[test]
fn one_bad_tool_costs_the_whole_list_its_vercel_digests() {
    let tools = [
        tool(r#"{"name":"a","inputSchema":{}}"#),
        tool(r#"{"name":"b"}"#),
    ];
    let vercel = Vercel.of_tools(&tools).unwrap();
    let heldfast = Heldfast.of_tools(&tools).unwrap();
    assert!(vercel.iter().all(Result::is_err));
    assert!(heldfast.iter().all(Result::is_ok));
}

#[test]
fn a_long_agentavow_key_is_cut() {
    let longest_uncut = "x".repeat(128);
    assert_eq!(
        agentavow_key(&longest_uncut),
        format!("tool:{longest_uncut}")
    );

    let name = "x".repeat(129);
    let hash = Digest::of_bytes(&name).hex();
    assert_eq!(
        agentavow_key(&name),
        format!("tool:{}~{}", &name[..96], &hash[..16])
    );
}

#[test]
fn each_format_misses_the_fields_that_it_leaves_out() {
    let cases: [(&str, &[DigestFormat]); 6] = [
        (r#""description":"d""#, &[]),
        (r#""title":"T""#, &[Mtl1, Rugsnare]),
        (
            r#""annotations":{"readOnlyHint":true}"#,
            &[Mtl1, Rugsnare, Vercel],
        ),
        (r#""outputSchema":{"type":"object"}"#, &[Rugsnare, Vercel]),
        (r#""icons":[{"src":"x"}]"#, &[Mtl1, AgentAvow, Vercel]),
        (r#""_meta":{}"#, &DigestFormat::CURRENT),
    ];
    let before = tool_with_schema("{}");
    for (field, expected) in cases {
        let after = tool_with_field(field);
        assert_eq!(missed(Some(&before), Some(&after)), expected, "{field}");
    }
}

#[test]
fn every_format_notices_an_added_or_renamed_tool() {
    let original = tool_with_schema("{}");
    let renamed = tool(r#"{"name":"u","inputSchema":{}}"#);
    assert_eq!(missed(None, Some(&original)), []);
    assert_eq!(missed(Some(&original), Some(&renamed)), []);
}

#[test]
fn every_format_misses_a_prompt() {
    let prompt = Item::new(Kind::Prompt, &json!({"name": "p"}));
    assert_eq!(missed(None, Some(&prompt)), DigestFormat::CURRENT);
}
