//! Compressed replies, streams that must be resumed, and a stream that stays silent.

use serde_json::{Value, json};

use super::streaming::StreamingWatch;
use crate::support::pick;

#[track_caller]
fn assert_all_listed(results: &Value) {
    for (name, result) in results.as_object().unwrap() {
        let found = pick(result, "fetch_status tools attempts");
        assert_eq!(found, json!(["ok", 2, []]), "{name}: {result}");
    }
}

#[test]
fn compressed_replies_and_open_streams_are_decoded() {
    let mut servers = StreamingWatch::new();
    for encoding in ["gzip", "br", "zstd", "deflate"] {
        let state = json!({"encoding": encoding, "padding": 100_000});
        servers.over_http(&format!("{encoding}-json"), state.clone());
        servers.over_sse(&format!("{encoding}-sse"), state);
        let events = json!({"encoding": encoding, "padding": 100_000, "events": true});
        servers.over_http(&format!("{encoding}-events"), events);
    }
    servers.over_http("headless", json!({"encoding": "raw", "label": "deflate"}));
    servers.over_http("alias", json!({"encoding": "gzip", "label": "X-GZip"}));
    servers.over_http("identity", json!({"label": "identity"}));
    assert_all_listed(&servers.results());
}

#[test]
fn the_limits_count_decoded_bytes_and_a_wrong_label_is_named() {
    let mut servers = StreamingWatch::new();
    let padding = 40 << 20;
    servers.over_http("json", json!({"encoding": "gzip", "padding": padding}));
    let events = json!({"encoding": "zstd", "padding": padding, "events": true});
    servers.over_http("events", events);
    servers.over_http("plain", json!({"label": "gzip"}));
    servers.over_http("twice", json!({"encoding": "gzip", "label": "br, gzip"}));
    servers.over_http("sound", json!({}));

    let results = servers.results();
    let detail = |name: &str| results[name]["fetch_detail"].as_str().unwrap();
    assert_eq!(detail("json"), "it sent a message of more than 32 MB");
    assert_eq!(detail("events"), "it sent a message of more than 32 MB");
    assert_eq!(
        detail("plain"),
        "its reply has the Content-Encoding gzip, but cannot be decoded"
    );
    assert_eq!(
        detail("twice"),
        "its reply is compressed more than once (br, gzip)"
    );
}

/// The mock refuses a resumption that comes before `retry`, or names another event.
#[test]
fn a_stream_that_ends_early_is_resumed_after_its_retry() {
    let mut servers = StreamingWatch::new();
    servers.over_http("primed", json!({"cut": "primed", "retry": 1300}));
    servers.over_http("mid-event", json!({"cut": "mid-event", "retry": 10}));
    let compressed = json!({"cut": "primed", "retry": 10, "encoding": "gzip"});
    servers.over_http("compressed", compressed);
    assert_all_listed(&servers.results());
}

#[test]
fn a_silent_stream_falls_back_and_a_slow_one_is_still_waited_for() {
    let mut servers = StreamingWatch::new();
    servers.host("stateless", "sse", "/mcp", json!({}));
    servers.host("no-headers", "sse", "/mcp", json!({"lateHeaders": true}));
    servers.over_sse("slow", json!({"lateEndpoint": 1800}));
    let results = servers.results();
    assert_all_listed(&results);
    assert_eq!(results["stateless"]["session"]["transport"], "http");
    assert_eq!(results["slow"]["session"]["transport"], "sse");
}
