//! `digest`.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, read_json, saying, shared, tool};

#[test]
fn a_saved_list_gives_every_vector() {
    let Some(path) = shared("digest-vectors.json") else {
        return;
    };
    let watch = Watch::new();
    let as_in_vectors = |cell: &Value| {
        cell.get("refused")
            .map_or(cell.clone(), |why| json!({"refused": why}))
    };
    for case in read_json(path)["tools"].as_array().unwrap() {
        watch.write(
            "list.json",
            &format!(
                r#"{{"result":{{"tools":[{}]}}}}"#,
                case["tool_json"].as_str().unwrap()
            ),
        );
        let result = watch.ok("digest list.json --format json").json();
        let ours = pick(
            &result["tools"][0]["digests"],
            "heldfast agentavow_v1 rugsnare vercel_ai",
        );
        let ours: Value = [&result["set"]["mtl1"]]
            .into_iter()
            .chain(ours.as_array().unwrap())
            .map(as_in_vectors)
            .collect();
        assert_eq!(
            ours,
            pick(
                case,
                "mtl1_single_tool_set heldfast agentavow_v1 rugsnare_hash vercel_ai"
            ),
            "{}",
            case["id"]
        );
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
    let [stored, saved] = ["s", "list.json"]
        .map(|subject| watch.ok(&format!("digest {subject} --format json")).json());
    assert_eq!(stored["tools"], saved["tools"]);
    assert_eq!(
        pick(&stored, "date capture/session/protocol set/mtl1/refused"),
        json!(["2030-01-01", "2025-11-25", "MTL-NUM-001"])
    );
    watch
        .ok("digest s")
        .says("none (MTL-NUM-001): t has a number")
        .says("\"sandbox\": \"bubblewrap\"");

    let first = stored["tools"][0]["digests"]["heldfast"].as_str().unwrap();
    watch.serve("s", saying("new"));
    watch.daily(3);
    watch.exits(1, &format!("digest s --expect {first}"));
    watch.ok(&format!("digest s --date 2030-01-02 --expect {first}"));
    watch
        .exits(2, "digest s --date 2029-01-01")
        .says("no answer of s is recorded on or before 2029-01-01");
    watch.exits(2, "digest z").says("Did you mean \"s\"");
}

#[test]
fn expect_names_the_format_and_the_tool() {
    let watch = Watch::new();
    watch.write(
        "list.json",
        &json!([tool("t", ""), tool("\u{1b}[2J", "")]).to_string(),
    );
    let line = "digest list.json --expect _hFXClpEim_uLzmdIa_1HjggjxPJA3hzJqTwlHMKk5k";
    let matches = &watch.ok(&format!("{line} --tool t --format json")).json()["matches"];
    assert_eq!(pluck(matches, "format tool"), json!([["vercel_ai", "t"]]));
    watch.ok(line).says("tool \\u001b[2J");
    watch.ok("digest list.json --expect sha256:8863DE3B0B25AD6F6F5955CAEFDD770D86239CA033733027CE0927B0BB2E8F9D").says("match: heldfast of t");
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
