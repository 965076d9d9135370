use serde_json::json;

use super::*;
use crate::json::wire;
use crate::testing::{shared, surface_of};

fn tool(text: &str) -> Item {
    Item::new(Kind::Tool, &wire::parse(text.as_bytes()).unwrap())
}

fn as_in_vectors(answer: Answer) -> Value {
    answer.map_or_else(|why| json!({"refused": why.refused}), Value::from)
}

#[test]
fn every_vector_is_reproduced() {
    let Some(path) = shared("digest-vectors.json") else {
        return;
    };
    let vectors: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let keys = "mtl1_single_tool_set heldfast agentavow_v1 rugsnare_hash rugsnare_hash_before_1_5 vercel_ai";
    for case in vectors["tools"].as_array().unwrap() {
        let tool = tool(case["tool_json"].as_str().unwrap());
        assert_eq!(
            plain::canonical(tool.definition()).unwrap(),
            case["jcs"],
            "{}",
            case["id"]
        );
        assert_eq!(agentavow_key(tool.name()), case["agentavow_key"]);
        for (format, key) in DigestFormat::ALL.into_iter().zip(keys.split(' ')) {
            assert_eq!(
                as_in_vectors(format.of_tool(&tool)),
                case[key],
                "{key} of {}",
                case["id"]
            );
        }
    }
    for case in vectors["sets"].as_array().unwrap() {
        let tools = wire::parse(case["tools_json"].as_str().unwrap().as_bytes()).unwrap();
        let surface = surface_of(tools.as_array().unwrap());
        for (format, key) in [
            (DigestFormat::Mtl1, "mtl1"),
            (DigestFormat::RugsnareBefore15, "rugsnare_surface"),
        ] {
            let answer = format.of_set(surface.tools()).unwrap();
            assert_eq!(as_in_vectors(answer), case[key], "{key} of {}", case["id"]);
        }
    }
}

#[test]
fn the_hashed_text_is_rfc_8785() {
    let Some(folder) = shared("rfc8785") else {
        return;
    };
    for input in std::fs::read_dir(folder.join("input"))
        .unwrap()
        .map(Result::unwrap)
    {
        let value = wire::parse(&std::fs::read(input.path()).unwrap()).unwrap();
        let expected =
            std::fs::read_to_string(folder.join("output").join(input.file_name())).unwrap();
        assert_eq!(plain::canonical(value).unwrap(), expected);
    }
}

#[test]
fn what_only_driftlog_keeps_is_never_hashed() {
    let with = |schema: &str| tool(&format!(r#"{{"name":"t","inputSchema":{schema}}}"#));
    for format in DigestFormat::ALL {
        assert_eq!(
            format.of_tool(&with(r#"{"a":1.5,"a":2}"#)),
            format.of_tool(&with(r#"{"a":2}"#))
        );
        for schema in [r#"{"a":"\ud800"}"#, r#"{"\ud800":1}"#, r#"{"a":1e999}"#] {
            assert!(
                format.of_tool(&with(schema)).is_err(),
                "{format:?} {schema}"
            );
        }
    }
    assert_eq!(
        plain::canonical(wire::parse(br#""\ufdd0r1""#).unwrap()).unwrap(),
        "\"\u{fdd0}r1\""
    );
}

#[test]
fn one_bad_tool_costs_the_whole_list_its_vercel_digests() {
    let tools = [
        tool(r#"{"name":"a","inputSchema":{}}"#),
        tool(r#"{"name":"b"}"#),
    ];
    assert!(
        DigestFormat::Vercel
            .of_tools(&tools)
            .unwrap()
            .iter()
            .all(Result::is_err)
    );
    assert!(
        DigestFormat::Heldfast
            .of_tools(&tools)
            .unwrap()
            .iter()
            .all(Result::is_ok)
    );
}

#[test]
fn a_long_agentavow_key_is_cut() {
    let name = "x".repeat(129);
    assert_eq!(agentavow_key(&name[1..]).len(), 5 + 128);
    assert_eq!(
        agentavow_key(&name),
        format!(
            "tool:{}~{}",
            &name[..96],
            &Digest::of_bytes(&name).hex()[..16]
        )
    );
}

#[test]
fn each_format_misses_the_fields_that_it_leaves_out() {
    use DigestFormat::*;
    let with = |field: &str| tool(&format!(r#"{{"name":"t","inputSchema":{{}}{field}}}"#));
    let cases: [(&str, &[DigestFormat]); 6] = [
        (r#","description":"d""#, &[]),
        (r#","title":"T""#, &[Mtl1, Rugsnare]),
        (
            r#","annotations":{"readOnlyHint":true}"#,
            &[Mtl1, Rugsnare, Vercel],
        ),
        (r#","outputSchema":{"type":"object"}"#, &[Rugsnare, Vercel]),
        (r#","icons":[{"src":"x"}]"#, &[Mtl1, AgentAvow, Vercel]),
        (r#","_meta":{}"#, &DigestFormat::CURRENT),
    ];
    for (field, expected) in cases {
        assert_eq!(
            missed(Some(&with("")), Some(&with(field))),
            expected,
            "{field}"
        );
    }
    assert_eq!(missed(None, Some(&with(""))), []);
    assert_eq!(
        missed(
            Some(&with("")),
            Some(&tool(r#"{"name":"u","inputSchema":{}}"#))
        ),
        []
    );
    assert_eq!(
        missed(None, Some(&Item::new(Kind::Prompt, &json!({"name": "p"})))),
        DigestFormat::CURRENT
    );
}
