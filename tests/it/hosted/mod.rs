//! Hosted endpoints, on loopback. A mock's `routes` table overrides its responses: see `mock.py`.
//!
//! - `changing`: servers that send `list_changed`, over stdio too.
//! - `streams`: compressed replies, resumed streams and a stream that stays silent.
//! - `discover`: a `server/discover` that fails for a while.
//! - `conformance`: the protocol's own test scenarios.
//! - `streaming`: starts `streaming.mjs`, the mock that the first three use.

mod changing;
mod conformance;
mod discover;
mod streaming;
mod streams;

use serde_json::{Value, json};

use crate::support::{Hosted, Watch, pick, pluck, saying, tool};

const MODERN: &str = "2026-07-28";
const NEWEST_LEGACY: &str = "2025-11-25";

/// Starts a hosted mock with one tool, and lists it at this path. It runs until it is dropped.
fn host(watch: &mut Watch, name: &str, path: &str, mut state: Value) -> Hosted {
    state["tools"] = json!([tool("t", "one")]);
    let hosted = Hosted::start(watch, name, &state);
    let entry = json!({"url": hosted.url(path), "headers": {"X-Api-Key": "${KEY}"}});
    watch.list(name, entry);
    hosted
}

/// A mock that answers every request for this path with this status and these headers.
fn responding(path: &str, status: u16, headers: Value) -> Value {
    json!({"routes": {path: {"status": status, "headers": headers}}})
}

/// Runs `probe`, and returns its results by name.
fn probe(watch: &Watch, flags: &str) -> Value {
    let command = format!("probe {flags}");
    watch.ok(command.trim_end()).json()["servers"].take()
}

/// Requires a listing at the first attempt, over this transport and under this revision.
#[track_caller]
fn assert_listed(results: &Value, name: &str, transport: &str, revision: &str) {
    let result = &results[name];
    assert_eq!(
        pick(result, "fetch_detail attempts"),
        json!([null, null]),
        "{name}"
    );
    let session = &result["capture"]["session"];
    assert_eq!(
        pick(session, "transport protocol"),
        json!([transport, revision]),
        "{name}"
    );
}

/// The HTTP verb, the JSON-RPC method and the MCP headers of a mock's first requests.
fn first_requests(hosted: &Hosted, count: usize) -> Value {
    let fields =
        "verb method headers/mcp-protocol-version headers/mcp-session-id headers/mcp-method";
    pluck(&json!(hosted.requests()[..count]), fields)
}

#[test]
fn a_legacy_server_gets_its_session_id_back() {
    let mut watch = Watch::new();
    let state =
        json!({"session": true, "events": true, "notified": 204, "revisions": ["2025-06-18"]});
    let hosted = host(&mut watch, "legacy", "/mcp", state);
    assert_listed(&probe(&watch, ""), "legacy", "http", "2025-06-18");

    let expected = json!([
        ["POST", "initialize", null, null, "initialize"],
        [
            "POST",
            "notifications/initialized",
            "2025-06-18",
            "s1",
            "notifications/initialized"
        ],
        ["POST", "server/discover", MODERN, null, "server/discover"],
        ["POST", "tools/list", "2025-06-18", "s1", "tools/list"],
        ["POST", "prompts/list", "2025-06-18", "s1", "prompts/list"],
        [
            "POST",
            "resources/templates/list",
            "2025-06-18",
            "s1",
            "resources/templates/list"
        ],
        ["DELETE", null, "2025-06-18", "s1", null],
    ]);
    assert_eq!(first_requests(&hosted, 7), expected);
}

#[test]
fn a_modern_server_gets_the_method_the_contact_and_a_placeholder_key() {
    let mut watch = Watch::new();
    let hosted = host(&mut watch, "modern", "/mcp", json!({"revisions": [MODERN]}));
    let results = probe(&watch, "--contact https://example.invalid/watch");
    assert_listed(&results, "modern", "http", MODERN);
    assert_eq!(
        first_requests(&hosted, 3)[2],
        json!(["POST", "tools/list", MODERN, null, "tools/list"])
    );

    let headers = &hosted.requests()[0]["headers"];
    let version = env!("CARGO_PKG_VERSION");
    let user_agent = format!("driftlog/{version} (+https://example.invalid/watch)");
    assert_eq!(headers["user-agent"], user_agent);
    assert_eq!(headers["x-api-key"], "not-a-real-key-0000000000");
}

#[test]
fn each_transport_falls_back_on_the_other() {
    let mut watch = Watch::new();
    let _sse = host(
        &mut watch,
        "sse",
        "/sse",
        json!({"revisions": ["2024-11-05"]}),
    );
    let _mislabelled = host(&mut watch, "mislabelled", "/mcp", json!({}));
    watch.edit("mislabelled", "type", json!("sse"));

    let results = probe(&watch, "");
    assert_listed(&results, "sse", "sse", "2024-11-05");
    assert_listed(&results, "mislabelled", "http", NEWEST_LEGACY);
}

#[test]
fn a_lost_session_and_an_unanswered_discover_are_survived() {
    let mut watch = Watch::new();
    let loses_session =
        json!({"session": true, "routes": {"/mcp": {"status": 404, "requests": [3]}}});
    let ignores_discover = json!({"on": {"server/discover": "time.sleep(600)"}});
    let _forgetful = host(&mut watch, "forgetful", "/mcp", loses_session);
    let _silent = host(&mut watch, "silent", "/mcp", ignores_discover);

    let results = probe(&watch, "");
    assert_listed(&results, "forgetful", "http", NEWEST_LEGACY);
    assert_listed(&results, "silent", "http", NEWEST_LEGACY);
}

#[test]
fn discover_is_kept_from_an_early_server_and_goes_first_to_a_known_modern_one() {
    let mut watch = Watch::new();
    let early = host(
        &mut watch,
        "early",
        "/mcp",
        json!({"revisions": ["2025-03-26"]}),
    );
    let both = host(
        &mut watch,
        "both",
        "/mcp",
        json!({"revisions": [MODERN, NEWEST_LEGACY]}),
    );
    watch.baseline();
    let baseline_requests = both.requests().len();

    let results = probe(&watch, "");
    assert_eq!(results["both"]["capture"]["session"]["protocol"], MODERN);
    assert_eq!(
        both.requests()[baseline_requests]["method"],
        "server/discover"
    );
    for request in early.requests() {
        assert_ne!(request["method"], "server/discover");
    }
}

#[test]
fn http_errors_are_told_apart() {
    let always = |status, headers| responding("/mcp", status, headers);
    let fails_once = json!({"routes": {"/mcp": {"status": 502, "requests": [0]}}});
    let mocks = [
        (
            "sign-in",
            always(401, json!({"WWW-Authenticate": "Bearer realm=\"x\""})),
        ),
        ("forbidden", always(403, json!({}))),
        ("absent", always(404, json!({}))),
        ("page", always(200, json!({"Content-Type": "text/html"}))),
        ("down", always(503, json!({}))),
        ("busy", always(429, json!({"Retry-After": "3600"}))),
        ("loop", always(307, json!({"Location": "/mcp"}))),
        ("fails-once", fails_once),
    ];
    let mut watch = Watch::new();
    let mut running = Vec::new();
    for (name, state) in mocks {
        running.push(host(&mut watch, name, "/mcp", state));
    }

    let results = probe(&watch, "");
    let outcome = |name: &str| pick(&results[name], "fetch_status challenge attempts");
    assert_eq!(
        outcome("sign-in"),
        json!(["needs_credentials", "Bearer", null])
    );
    assert_eq!(
        outcome("forbidden"),
        json!(["needs_credentials", null, null])
    );
    assert_eq!(outcome("absent"), json!(["protocol_error", null, null]));
    assert_eq!(outcome("page"), json!(["protocol_error", null, null]));
    assert_eq!(
        outcome("down"),
        json!(["unreachable", null, ["unreachable", "unreachable"]])
    );
    assert_eq!(outcome("busy"), json!(["unreachable", null, null]));
    assert_eq!(outcome("loop"), json!(["unreachable", null, null]));
    assert_eq!(
        outcome("fails-once"),
        json!(["ok", null, ["unreachable", "ok"]])
    );
}

#[test]
fn a_redirect_keeps_the_body_and_another_origin_gets_no_header() {
    let mut watch = Watch::new();
    let other_origin = Hosted::start(&watch, "target", &saying("one"));
    let to_same_origin = responding("/m", 307, json!({"Location": "/m/"}));
    let to_other_origin = responding("/m", 307, json!({"Location": other_origin.url("/mcp")}));
    let near = host(&mut watch, "near", "/m", to_same_origin);
    let _far = host(&mut watch, "far", "/m", to_other_origin);

    let results = probe(&watch, "");
    assert_eq!(results["near"]["fetch_status"], "ok");
    assert_eq!(results["far"]["fetch_status"], "ok");
    for request in near.requests() {
        assert!(request["headers"]["x-api-key"].is_string());
    }
    assert!(other_origin.requests().len() > 3);
    for request in other_origin.requests() {
        assert!(request["headers"]["x-api-key"].is_null());
    }
}

#[test]
fn requests_to_one_host_are_spaced_and_obey_retry_after() {
    let mut watch = Watch::new();
    let busy_at_first = json!({"status": 429, "headers": {"Retry-After": "1"}, "requests": [0]});
    let state = json!({"revisions": [MODERN], "routes": {"/a": busy_at_first}});
    let hosted = host(&mut watch, "a", "/a", state);
    watch.list("b", json!({"url": hosted.url("/b")}));

    let results = probe(&watch, "");
    assert_eq!(results["a"]["fetch_status"], "ok");
    assert_eq!(results["b"]["fetch_status"], "ok");

    let seconds = |request: &Value| request["time"].as_f64().unwrap();
    let gaps: Vec<f64> = hosted
        .requests()
        .windows(2)
        .map(|pair| seconds(&pair[1]) - seconds(&pair[0]))
        .collect();
    assert!(gaps[0] >= 1.0, "{gaps:?}");
    assert!(gaps.iter().all(|gap| *gap >= 0.25), "{gaps:?}");
}

#[test]
fn a_proxy_is_used_and_a_registrys_private_address_is_not() {
    let mut watch = Watch::new();
    let proxy = Hosted::start(&watch, "proxy", &saying("one"));
    for variable in ["HTTP_PROXY", "http_proxy"] {
        watch.env.push((variable.into(), proxy.url("")));
    }
    watch.list("proxied", json!({"url": "http://mcp.example.invalid/mcp"}));
    let private = host(&mut watch, "drawn", "/mcp", json!({}));
    watch.edit("drawn", "watch", json!({"source": "registry"}));

    let results = probe(&watch, "");
    assert_eq!(results["proxied"]["fetch_status"], "ok");
    assert_eq!(
        proxy.requests()[0]["path"],
        "http://mcp.example.invalid/mcp"
    );
    assert_eq!(results["drawn"]["fetch_status"], "not_testable");
    assert!(private.requests().is_empty());
}

#[test]
fn a_hosted_change_has_that_cause() {
    let mut watch = Watch::new();
    let _hosted = host(&mut watch, "s", "/mcp", json!({"revisions": [MODERN]}));
    watch.baseline();

    let changed = json!({"revisions": [MODERN], "version": "2", "tools": [tool("t", "two")]});
    watch.mock("s", &changed);
    let result = watch.daily(2);
    assert_eq!(result["changes"][0]["cause"], "hosted");
    assert_eq!(result["alarms"], json!([]));
}
