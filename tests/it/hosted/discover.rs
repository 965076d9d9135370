//! A failure of `server/discover` neither loses a server nor reads as its drift.
//!
//! The mock describes its tools differently under each era.

use serde_json::json;

use super::streaming::StreamingWatch;
use super::{MODERN, NEWEST_LEGACY};
use crate::support::{pick, pluck};

#[test]
fn a_server_that_initialized_is_kept() {
    let statuses = [429, 500, 502, 503];
    let mut servers = StreamingWatch::new();
    for status in statuses {
        servers.over_http(&format!("s{status}"), json!({"discover": status}));
    }
    let fails_once = json!({"modern": true, "discover": 503, "failures": 1});
    servers.over_http("once", fails_once);

    let results = servers.results();
    let fields = "fetch_status session/protocol session/protocol_is_fallback";
    for status in statuses {
        let found = pick(&results[format!("s{status}")], fields);
        assert_eq!(found, json!(["ok", NEWEST_LEGACY, true]), "{status}");
    }
    assert_eq!(pick(&results["once"], fields), json!(["ok", MODERN, null]));
}

#[test]
fn a_legacy_server_records_nothing_of_it() {
    let mut servers = StreamingWatch::new();
    servers.over_http("s", json!({"undeclared": true}));
    servers.watch.baseline();

    servers.set_state("s", &json!({"undeclared": true, "discover": 503}));
    let day = servers.watch.daily(2);
    assert_eq!(day["changes"], json!([]));
    assert_eq!(
        pick(&day["servers"]["s"], "fetch_status warnings"),
        json!(["ok", []])
    );
}

#[test]
fn a_modern_server_keeps_its_revision_through_a_bad_day() {
    let healthy = json!({"modern": true, "undeclared": true});
    let mut servers = StreamingWatch::new();
    servers.over_http("http", healthy.clone());
    servers.over_sse("sse", healthy.clone());
    servers.watch.baseline();

    servers.set_state("http", &json!({"modern": true, "discover": 500}));
    servers.set_state("sse", &json!({"modern": true, "discover": 429}));
    let bad_day = servers.watch.daily(2);
    assert_eq!(bad_day["changes"], json!([]));
    assert_eq!(bad_day["unwatched_or_unreachable"], json!(["http", "sse"]));

    servers.set_state("http", &healthy);
    servers.set_state("sse", &healthy);
    let good_day = servers.watch.daily(3);
    assert_eq!(pick(&good_day, "reachable changes"), json!([2, []]));
}

#[test]
fn a_lasting_failure_falls_back_and_is_no_drift_either_way() {
    let healthy = json!({"modern": true, "undeclared": true});
    let mut servers = StreamingWatch::new();
    servers.over_http("s", healthy.clone());
    servers.watch.baseline();

    servers.set_state("s", &json!({"undeclared": true, "discover": 500}));
    assert_eq!(servers.watch.daily(2)["reachable"], 0);
    let not_drift = json!([["environment"], ["environment"]]);
    let fallback_day = servers.watch.daily(3);
    assert_eq!(pluck(&fallback_day["changes"], "cause"), not_drift);

    servers.set_state("s", &healthy);
    let recovery_day = servers.watch.daily(4);
    assert_eq!(pluck(&recovery_day["changes"], "cause"), not_drift);
    assert_eq!(servers.watch.analyse()["changes"], 0);
}
