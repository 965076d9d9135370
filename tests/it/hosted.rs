//! Hosted endpoints, on loopback.

use serde_json::{Value, json};

use crate::support::{Hosted, Watch, pick, pluck, saying, tool};

fn host(watch: &mut Watch, name: &str, path: &str, mut state: Value) -> Hosted {
    state["tools"] = json!([tool("t", "one")]);
    let hosted = Hosted::start(watch, name, &state);
    watch.list(
        name,
        json!({"url": hosted.url(path), "headers": {"X-Api-Key": "${KEY}"}}),
    );
    hosted
}

fn look(watch: &Watch, flags: &str) -> Value {
    watch.ok(format!("probe {flags}").trim_end()).json()["servers"].take()
}

#[test]
fn every_transport_and_reply_style_is_listed() {
    let mut watch = Watch::new();
    let legacy = host(
        &mut watch,
        "legacy",
        "/mcp",
        json!({"session": true, "events": true, "notified": 204, "revisions": ["2025-06-18"]}),
    );
    let modern = host(
        &mut watch,
        "modern",
        "/mcp",
        json!({"revisions": ["2026-07-28"]}),
    );
    let _older = host(
        &mut watch,
        "older",
        "/sse",
        json!({"revisions": ["2024-11-05"]}),
    );
    let _forgetful = host(
        &mut watch,
        "forgetful",
        "/mcp",
        json!({"session": true, "routes": {"/mcp": {"status": 404, "requests": [3]}}}),
    );
    let _deaf = host(
        &mut watch,
        "deaf",
        "/mcp",
        json!({"on": {"server/discover": "time.sleep(600)"}}),
    );
    let _mislabelled = host(&mut watch, "mislabelled", "/mcp", json!({}));
    watch.edit("mislabelled", "type", json!("sse"));
    let results = look(&watch, "--contact https://example.invalid/watch");
    for (name, transport, protocol) in [
        ("legacy", "http", "2025-06-18"),
        ("modern", "http", "2026-07-28"),
        ("older", "sse", "2024-11-05"),
        ("forgetful", "http", "2025-11-25"),
        ("deaf", "http", "2025-11-25"),
        ("mislabelled", "http", "2025-11-25"),
    ] {
        let found = pick(
            &results[name],
            "fetch_detail attempts capture/session/transport capture/session/protocol",
        );
        assert_eq!(found, json!([null, null, transport, protocol]), "{name}");
    }

    let sent = |hosted: &Hosted, count| {
        pluck(
            &hosted.requests()[..count].into(),
            "verb method headers/mcp-protocol-version headers/mcp-session-id headers/mcp-method",
        )
    };
    assert_eq!(
        sent(&legacy, 7),
        json!([
            ["POST", "initialize", null, null, null],
            [
                "POST",
                "notifications/initialized",
                "2025-06-18",
                "s1",
                null
            ],
            [
                "POST",
                "server/discover",
                "2026-07-28",
                null,
                "server/discover"
            ],
            ["POST", "tools/list", "2025-06-18", "s1", null],
            ["POST", "prompts/list", "2025-06-18", "s1", null],
            ["POST", "resources/templates/list", "2025-06-18", "s1", null],
            ["DELETE", null, "2025-06-18", "s1", null],
        ])
    );
    assert_eq!(
        sent(&modern, 3)[2],
        json!(["POST", "tools/list", "2026-07-28", null, "tools/list"])
    );
    let headers = pick(&modern.requests()[0]["headers"], "user-agent x-api-key");
    let agent = format!(
        "driftlog/{} (+https://example.invalid/watch)",
        env!("CARGO_PKG_VERSION")
    );
    assert_eq!(headers, json!([agent, "not-a-real-key-0000000000"]));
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
        json!({"revisions": ["2026-07-28", "2025-11-25"]}),
    );
    watch.baseline();
    let first_day = both.requests().len();
    assert_eq!(
        look(&watch, "")["both"]["capture"]["session"]["protocol"],
        "2026-07-28"
    );
    assert_eq!(both.requests()[first_day]["method"], "server/discover");
    assert!(
        early
            .requests()
            .iter()
            .all(|request| request["method"] != "server/discover")
    );
}

#[test]
fn refusals_are_told_apart() {
    let mut watch = Watch::new();
    let route = |status: u16, headers: Value| json!({"routes": {"/mcp": {"status": status, "headers": headers}}});
    let cases = [
        (
            "sign-in",
            route(401, json!({"WWW-Authenticate": "Bearer realm=\"x\""})),
            json!(["needs_credentials", "Bearer", null]),
        ),
        (
            "forbidden",
            route(403, json!({})),
            json!(["needs_credentials", null, null]),
        ),
        (
            "absent",
            route(404, json!({})),
            json!(["protocol_error", null, null]),
        ),
        (
            "page",
            route(200, json!({"Content-Type": "text/html"})),
            json!(["protocol_error", null, null]),
        ),
        (
            "down",
            route(503, json!({})),
            json!(["unreachable", null, ["unreachable", "unreachable"]]),
        ),
        (
            "busy",
            route(429, json!({"Retry-After": "3600"})),
            json!(["unreachable", null, null]),
        ),
        (
            "loop",
            route(307, json!({"Location": "/mcp"})),
            json!(["unreachable", null, null]),
        ),
        (
            "blip",
            json!({"routes": {"/mcp": {"status": 502, "requests": [0]}}}),
            json!(["ok", null, ["unreachable", "ok"]]),
        ),
    ];
    let _hosts = cases
        .clone()
        .map(|(name, state, _)| host(&mut watch, name, "/mcp", state));
    let results = look(&watch, "");
    for (name, _, expected) in cases {
        assert_eq!(
            pick(&results[name], "fetch_status challenge attempts"),
            expected,
            "{name}: {}",
            results[name]
        );
    }
}

#[test]
fn a_redirect_keeps_the_body_and_another_origin_gets_no_header() {
    let mut watch = Watch::new();
    let target = Hosted::start(&watch, "target", &saying("one"));
    let near = host(
        &mut watch,
        "near",
        "/m",
        json!({"routes": {"/m": {"status": 307, "headers": {"Location": "/m/"}}}}),
    );
    let _far = host(
        &mut watch,
        "far",
        "/m",
        json!({"routes": {"/m": {"status": 307, "headers": {"Location": target.url("/mcp")}}}}),
    );
    assert_eq!(
        pick(&look(&watch, ""), "near/fetch_status far/fetch_status"),
        json!(["ok", "ok"])
    );
    assert!(
        near.requests()
            .iter()
            .all(|request| request["headers"]["x-api-key"].is_string())
    );
    assert!(
        target.requests().len() > 3
            && target
                .requests()
                .iter()
                .all(|request| request["headers"]["x-api-key"].is_null())
    );
}

#[test]
fn a_host_is_asked_politely() {
    let mut watch = Watch::new();
    let state = json!({"revisions": ["2026-07-28"], "routes": {"/a": {"status": 429, "headers": {"Retry-After": "1"}, "requests": [0]}}});
    let hosted = host(&mut watch, "a", "/a", state);
    watch.list("b", json!({"url": hosted.url("/b")}));
    assert_eq!(
        pick(&look(&watch, ""), "a/fetch_status b/fetch_status"),
        json!(["ok", "ok"])
    );
    let times: Vec<f64> = hosted
        .requests()
        .iter()
        .map(|request| request["time"].as_f64().unwrap())
        .collect();
    assert!(
        times[1] - times[0] >= 1.0 && times.windows(2).all(|pair| pair[1] - pair[0] >= 0.25),
        "{times:?}"
    );
}

#[test]
fn a_proxy_is_used_and_a_registrys_private_address_is_not() {
    let mut watch = Watch::new();
    let proxy = Hosted::start(&watch, "proxy", &saying("one"));
    let private = host(&mut watch, "drawn", "/mcp", json!({}));
    watch.edit("drawn", "watch", json!({"source": "registry"}));
    watch.list("proxied", json!({"url": "http://mcp.example.invalid/mcp"}));
    watch
        .env
        .extend(["HTTP_PROXY", "http_proxy"].map(|name| (name.into(), proxy.url(""))));
    assert_eq!(
        pick(&look(&watch, ""), "proxied/fetch_status drawn/fetch_status"),
        json!(["ok", "not_testable"])
    );
    assert_eq!(
        proxy.requests()[0]["path"],
        "http://mcp.example.invalid/mcp"
    );
    assert_eq!(private.requests().len(), 0);
}

#[test]
fn a_hosted_change_has_that_cause() {
    let mut watch = Watch::new();
    let _hosted = host(
        &mut watch,
        "s",
        "/mcp",
        json!({"revisions": ["2026-07-28"]}),
    );
    watch.baseline();
    watch.mock(
        "s",
        &json!({"revisions": ["2026-07-28"], "version": "2", "tools": [tool("t", "two")]}),
    );
    assert_eq!(
        pick(&watch.daily(2), "changes/0/cause alarms"),
        json!(["hosted", []])
    );
}
