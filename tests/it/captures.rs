//! `probe` and `check --from`: captures are untrusted input.

use serde_json::{Value, json};

use crate::support::{Watch, crashing, pick, saying};

const SERVERS: [&str; 4] = ["a", "b", "c", "d"];

/// A watch on its second day, with every server changed and probed in two shards.
fn probed() -> Watch {
    let mut watch = Watch::new();
    watch.serve_all(&SERVERS, &saying("one"));
    watch.baseline();
    watch.day = 2;
    watch.serve_all(&SERVERS, &saying("two"));
    watch.ok("probe --shard 1/2 --out ../shards/1.json");
    watch.ok("probe --shard 2/2 --out ../shards/nested/2.json");
    watch
}

fn server_names(capture: &Value) -> Vec<&str> {
    capture["servers"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

/// Sets the time at which a capture says that it was made.
fn set_time(watch: &Watch, file: &str, time: &str) {
    let mut capture = watch.json(file);
    capture["at"] = time.into();
    watch.write(file, &capture.to_string());
}

#[test]
fn shards_make_one_run_once_even_after_midnight() {
    let mut watch = probed();
    // A server's shard comes from the first eight bytes of its name's SHA-256, and must never change.
    assert_eq!(
        server_names(&watch.json("../shards/1.json")),
        ["a", "b", "c"]
    );
    watch.serve_all(&SERVERS, &crashing());
    set_time(&watch, "../shards/1.json", "2030-01-02T23:59:00Z");
    set_time(&watch, "../shards/nested/2.json", "2030-01-03T00:01:00Z");

    watch.day = 3;
    let result = watch
        .ok("check --from ../shards --commit --fail-on none --format json")
        .json();
    assert_eq!(
        pick(&result, "date reachable drift_changes"),
        json!(["2030-01-02", 4, 4])
    );

    let files = watch.files();
    let head = watch.git(&["rev-parse", "HEAD"]);
    watch
        .ok("check --from ../shards --commit --fail-on none")
        .says("already recorded");
    assert_eq!(watch.files(), files);
    assert_eq!(watch.git(&["rev-parse", "HEAD"]), head);
}

#[test]
fn a_lost_or_bad_shard_costs_only_its_servers() {
    let watch = probed();
    let ran = watch
        .exits(
            1,
            "check --from ../shards/1.json --no-record --fail-on none --format json",
        )
        .says("coverage is 75%");
    assert_eq!(
        pick(
            &ran.json(),
            "watched servers/d/fetch_status unwatched_or_unreachable"
        ),
        json!([4, "not_probed", ["d"]])
    );

    watch.write("../shards/nested/2.json", "{\"format\": 1,");
    watch
        .exits(2, "check --from ../shards --commit")
        .says("2.json: it is not a capture");
    assert_eq!(
        pick(&watch.analyse(), "observed_days changes availability/share"),
        json!([3, 3, 1.0])
    );
}

#[test]
fn a_forged_capture_is_refused() {
    let watch = probed();
    let sound = watch.json("../shards/1.json");
    let files = watch.files();
    let edits: [(&str, Value, &str); 8] = [
        ("/at", "2030-01-01T06:00:00Z".into(), "stale"),
        ("/at", "2030-01-09T06:00:00Z".into(), "in the future"),
        ("/after/run", "0000000000000000".into(), "foreign"),
        ("/shard", "2/2".into(), "outside its shard"),
        ("/format", 2.into(), "upgrade driftlog"),
        (
            "/servers/a/samples/surfaces",
            json!([]),
            "not one that a probe gives",
        ),
        (
            "/servers/a/samples/surfaces/0/covers",
            json!(["prompts"]),
            "not one that a probe gives",
        ),
        (
            "/servers/a/capture/entry",
            "sha256:../../x".into(),
            "64 hex digits",
        ),
    ];
    for (pointer, value, reason) in edits {
        let mut forged = sound.clone();
        *forged.pointer_mut(pointer).unwrap() = value;
        watch.write("../forged.json", &forged.to_string());
        watch.exits(2, "check --from ../forged.json").says(reason);
    }
    assert_eq!(watch.files(), files);
}

#[test]
fn foreign_repeated_and_stale_captures_are_refused() {
    let mut watch = probed();
    let files = watch.files();

    let mut other = Watch::new();
    other.serve("a", saying("other"));
    other.day = 2;
    watch.write("../other.json", &other.ok("probe").stdout);
    watch.exits(2, "check --from ../other.json").says("foreign");

    watch.write("../again.json", &watch.read("../shards/1.json"));
    watch
        .exits(2, "check --no-record --from ../shards ../again.json")
        .says("repeats server a");
    assert_eq!(watch.files(), files);

    // A later run of the same day makes the shards stale.
    watch.set_env("DRIFTLOG_NOW", "2030-01-02T09:00:00Z");
    watch.check();
    watch.exits(2, "check --from ../shards").says("stale");
}

#[test]
fn an_entry_edited_since_the_probe_is_unobserved() {
    let mut watch = probed();
    watch.write("../older.json", &watch.read("servers.json"));
    watch.edit("a", "env", json!({"MODE": "x"}));
    watch.unlist("d");
    let result = watch
        .ok("check --from ../shards --fail-on none --min-coverage 0 --format json")
        .json();
    assert_eq!(
        pick(&result, "watched reachable servers/a/fetch_status"),
        json!([3, 2, "not_probed"])
    );
    assert_eq!(
        server_names(&watch.ok("probe --changed-from ../older.json").json()),
        ["a"]
    );
}
