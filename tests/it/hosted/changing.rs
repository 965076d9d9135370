//! A server that answers with a short list, and then sends `list_changed`, is listed again.

use serde_json::{Value, json};

use super::streaming::StreamingWatch;
use crate::support::{Watch, pick, pluck, saying};

/// When the notification comes: see `schedule` in `streaming.mjs`.
const MOMENTS: [&str; 6] = ["before", "after", "late", "paging", "refusing", "burst"];

/// Requires of every server its three tools, and no trace of the readings that it took.
#[track_caller]
fn assert_all_whole(results: &Value) {
    for (name, result) in results.as_object().unwrap() {
        let found = pick(result, "fetch_status tools session/pages warnings attempts");
        assert_eq!(found, json!(["ok", 3, 4, [], []]), "{name}: {result}");
    }
}

#[test]
fn a_change_at_any_moment_is_followed_over_stdio() {
    let mut servers = StreamingWatch::new();
    for moment in MOMENTS {
        servers.over_stdio(moment, json!({"changes": moment}));
    }
    servers.over_stdio("modern", json!({"changes": "late", "modern": true}));
    servers.over_stdio(
        "undeclared",
        json!({"changes": "after", "undeclared": true}),
    );
    assert_all_whole(&servers.results());
}

#[test]
fn a_change_is_followed_on_every_hosted_stream() {
    let mut servers = StreamingWatch::new();
    for moment in ["before", "late", "paging"] {
        let state = json!({"changes": moment});
        servers.over_http(&format!("get-{moment}"), state.clone());
        servers.over_sse(&format!("sse-{moment}"), state);
        let in_reply = json!({"changes": moment, "via": "reply", "undeclared": true});
        servers.over_http(&format!("reply-{moment}"), in_reply);
    }
    servers.over_http("modern", json!({"changes": "late", "modern": true}));
    servers.over_http(
        "no-headers",
        json!({"changes": "late", "lateHeaders": true}),
    );
    assert_all_whole(&servers.results());
}

#[test]
fn prompts_and_templates_are_followed_too() {
    let mut servers = StreamingWatch::new();
    servers.over_stdio("p", json!({"changes": "late", "key": "prompts"}));
    servers.over_stdio("t", json!({"changes": "late", "key": "resourceTemplates"}));
    let results = servers.results();
    assert_eq!(results["p"]["prompts"], 3);
    assert_eq!(results["t"]["resource_templates"], 3);
}

#[test]
fn further_readings_add_no_noise() {
    let mut servers = StreamingWatch::new();
    servers.over_stdio("quiet", json!({"noisy": true}));
    servers.over_stdio("changing", json!({"noisy": true, "changes": "burst"}));
    let results = servers.results();
    assert_eq!(results["changing"]["tools"], 3);
    assert_eq!(
        results["changing"]["warnings"],
        results["quiet"]["warnings"]
    );
}

#[test]
fn a_server_that_never_stops_gives_a_whole_list_or_none() {
    let mut servers = StreamingWatch::new();
    servers.over_stdio("forever", json!({"changes": "forever"}));
    servers.over_stdio("ticking", json!({"changes": "ticking"}));
    servers.over_stdio("growing", json!({"changes": "growing"}));
    servers.over_stdio("prompts", json!({"changes": "growing", "key": "prompts"}));
    let results = servers.results();

    let warning = "it keeps sending list_changed, but lists the same tools each time";
    for name in ["forever", "ticking"] {
        let found = pick(&results[name], "fetch_status tools session/pages warnings");
        assert_eq!(found, json!(["ok", 2, 4, [warning]]), "{name}");
    }
    assert_eq!(
        pick(&results["growing"], "fetch_status fetch_detail"),
        json!([
            "too_large",
            "it sent list_changed and different tools without end"
        ])
    );
    let uncovered = "prompts/list failed (too_large), so prompts are not covered";
    assert_eq!(
        pick(&results["prompts"], "fetch_status prompts warnings"),
        json!(["ok", 0, [uncovered]])
    );
}

/// Lists one tool. If it `is_late`, it then announces a second one.
fn late_server(version: &str, is_late: bool) -> Value {
    let announce = "\
if len(state['tools']) == 1:
    raw = __import__('json').dumps({'tools': state['tools']}).encode()
    state['tools'].append({'name': 'late', 'inputSchema': {'type': 'object'}})
    print('{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}', flush=True)
";
    let mut state = saying("Early.");
    state["version"] = json!(version);
    if is_late {
        state["on"] = json!({"tools/list": announce});
    }
    state
}

#[test]
fn late_tools_are_drift_unless_the_earlier_record_did_not_wait_for_them() {
    for (did_wait, cause) in [(true, "release"), (false, "environment")] {
        let mut watch = Watch::new();
        watch.serve("s", late_server("1.0.0", false));
        watch.ok("baseline");
        if !did_wait {
            let file = "findings/2030-01-01.json";
            let mut findings = watch.json(file);
            let session = &mut findings["runs"][0]["servers"]["s"]["capture"]["session"];
            session
                .as_object_mut()
                .unwrap()
                .remove("listed_late")
                .unwrap();
            watch.write(file, &findings.to_string());
        }
        watch.serve("s", late_server("1.0.1", true));
        watch.day = 2;
        let changes = &watch.check()["changes"];
        assert_eq!(
            pluck(changes, "name op cause"),
            json!([["late", "added", cause]])
        );
    }
}
