//! The `digest` command.

use serde_json::{Value, json};

use crate::support::{Watch, pluck, read_json, saying, shared_file, tool};

/// A digest or a refusal, in the form that the file of test vectors uses.
fn as_in_vectors(result: &Value) -> Value {
    match result.get("refused") {
        Some(code) => json!({"refused": code}),
        None => result.clone(),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_saved_list_gives_every_vector() {
    let vectors = read_json(shared_file("digest-vectors.json"));
    let watch = Watch::new();
    for case in vectors["tools"].as_array().unwrap() {
        let tool = case["tool_json"].as_str().unwrap();
        watch.write(
            "list.json",
            &format!(r#"{{"result":{{"tools":[{tool}]}}}}"#),
        );
        let result = watch.ok("digest list.json --format json").json();
        let digests = &result["tools"][0]["digests"];
        for (ours, key) in [
            (&result["set"]["mtl1"], "mtl1_single_tool_set"),
            (&digests["heldfast"], "heldfast"),
            (&digests["agentavow_v1"], "agentavow_v1"),
            (&digests["rugsnare"], "rugsnare_hash"),
            (&digests["vercel_ai"], "vercel_ai"),
        ] {
            assert_eq!(as_in_vectors(ours), case[key], "{key} of {}", case["id"]);
        }
    }
}

#[test]
fn a_stored_surface_keeps_the_order_and_numbers_that_were_served() {
    let mut watch = Watch::new();
    let schema =
        json!({"type": "object", "required": ["b", "a"], "maximum": 1.0, "minimum": u64::MAX});
    let list = json!({"tools": [{"name": "t", "inputSchema": schema}]});
    watch.write("list.json", &list.to_string());
    watch.serve("s", list);
    watch.baseline();

    let from_dataset = watch.ok("digest s --format json").json();
    let from_file = watch.ok("digest list.json --format json").json();
    assert_eq!(from_dataset["tools"], from_file["tools"]);
    assert_eq!(from_dataset["date"], "2030-01-01");
    assert_eq!(from_dataset["capture"]["session"]["protocol"], "2025-11-25");
    assert_eq!(from_dataset["set"]["mtl1"]["refused"], "MTL-NUM-001");
    watch
        .ok("digest s")
        .says("none (MTL-NUM-001): t has a number")
        .says("\"sandbox\": \"bubblewrap\"");
}

#[test]
fn a_date_selects_the_last_answer_on_or_before_it() {
    let mut watch = Watch::new();
    watch.serve("s", saying("old"));
    watch.baseline();
    let first_day = watch.ok("digest s --format json").json();
    let old_digest = first_day["tools"][0]["digests"]["heldfast"]
        .as_str()
        .unwrap();

    watch.serve("s", saying("new"));
    watch.daily(3);
    watch.exits(1, &format!("digest s --expect {old_digest}"));
    watch.ok(&format!("digest s --date 2030-01-02 --expect {old_digest}"));
    watch
        .exits(2, "digest s --date 2029-01-01")
        .says("no answer of s is recorded on or before 2029-01-01");
    watch.exits(2, "digest z").says("Did you mean \"s\"");
}

#[test]
fn expect_names_the_format_and_the_tool() {
    let watch = Watch::new();
    let tools = json!([tool("t", ""), tool("\u{1b}[2J", "")]);
    watch.write("list.json", &tools.to_string());

    let expect_vercel = "digest list.json --expect _hFXClpEim_uLzmdIa_1HjggjxPJA3hzJqTwlHMKk5k";
    let result = watch
        .ok(&format!("{expect_vercel} --tool t --format json"))
        .json();
    assert_eq!(
        pluck(&result["matches"], "format tool"),
        json!([["vercel_ai", "t"]])
    );
    watch.ok(expect_vercel).says("tool \\u001b[2J");

    let upper_case_hex = "8863DE3B0B25AD6F6F5955CAEFDD770D86239CA033733027CE0927B0BB2E8F9D";
    watch
        .ok(&format!(
            "digest list.json --expect sha256:{upper_case_hex}"
        ))
        .says("match: heldfast of t");

    watch
        .exits(1, "digest list.json --expect -nothing")
        .says("no digest matches");
    watch
        .exits(2, "digest list.json --tool u")
        .says("there is no tool \"u\"");
    watch
        .exits(2, "digest absent.json")
        .says("neither a file nor a recorded server");
}
