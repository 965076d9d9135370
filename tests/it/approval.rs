//! What `approve` takes, what it says of that, and the causes that it commits.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, tool};

fn state(version: &str, description: &str) -> Value {
    json!({"version": version, "tools": [tool("t", description)]})
}

/// One event in the life of the server `s`, with the description that it serves afterwards.
#[derive(Clone, Copy)]
enum Event {
    Release(&'static str),
    ConfigEdit(&'static str),
    /// It leaves the list for a day, and comes back.
    Absence(&'static str),
    Approval,
}

/// Plays one event a day, starting from "A.", and approves. Returns the causes that the last check
/// gave, and the trailers of the approval.
fn causes_after(events: &[Event]) -> (Value, String) {
    let mut watch = Watch::new();
    watch.serve_all(&["s", "other"], &state("0", "A."));
    watch.baseline();
    let mut version = 0;
    let mut result = Value::Null;
    for event in events {
        watch.day += 1;
        let description = match *event {
            Event::Release(description) => {
                version += 1;
                description
            }
            Event::ConfigEdit(description) => {
                watch.edit("s", "env", json!({"MODE": watch.date()}));
                description
            }
            Event::Absence(description) => {
                let entry = watch.unlist("s");
                watch.check();
                watch.list("s", entry);
                description
            }
            Event::Approval => {
                watch.ok("approve --commit");
                continue;
            }
        };
        watch.serve("s", state(&version.to_string(), description));
        result = watch.check();
    }
    watch.ok("approve --commit");
    let format = "--format=%(trailers:key=Kind,key=Cause,valueonly,separator=%x20)";
    let trailers = watch.git(&["log", "-1", format]);
    (
        result["changes"][0]["causes"].clone(),
        trailers.trim().to_owned(),
    )
}

#[track_caller]
fn assert_causes(events: &[Event], causes: &[&str], trailers: &str) {
    assert_eq!(causes_after(events), (json!(causes), trailers.to_owned()));
}

#[test]
fn a_release_and_a_config_edit_of_one_tool_are_drift_in_either_order() {
    use Event::{ConfigEdit, Release};
    let trailers = "drift config release";
    assert_causes(
        &[Release("B."), ConfigEdit("C.")],
        &["release", "config"],
        trailers,
    );
    assert_causes(
        &[ConfigEdit("B."), Release("C.")],
        &["config", "release"],
        trailers,
    );
}

#[test]
fn what_was_approved_or_undone_is_no_cause() {
    use Event::{Approval, ConfigEdit, Release};
    for events in [
        [Release("B."), Approval, ConfigEdit("C.")],
        [Release("B."), Release("A."), ConfigEdit("C.")],
        [ConfigEdit("B."), Release("C."), Release("B.")],
    ] {
        assert_causes(&events, &["config"], "config config");
    }
}

#[test]
fn an_absence_hides_no_earlier_cause() {
    use Event::{Absence, Approval, ConfigEdit, Release};
    assert_causes(
        &[Release("B."), Absence("B.")],
        &["release"],
        "drift release",
    );
    assert_causes(
        &[Release("B."), Absence("C.")],
        &["release", "unwatched"],
        "drift release unwatched",
    );
    assert_causes(
        &[Release("B."), Approval, Absence("C.")],
        &["unwatched"],
        "return unwatched",
    );
    assert_causes(
        &[Absence("B."), ConfigEdit("C.")],
        &["unwatched", "config"],
        "config config unwatched",
    );
}

/// Three servers, each with a release that day 2 recorded.
fn three_pending() -> Watch {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b", "c"], &state("1", "One."));
    watch.baseline();
    watch.day = 2;
    watch.serve_all(&["a", "b", "c"], &state("2", "Two."));
    watch.check();
    watch
}

fn approved(watch: &Watch, options: &str) -> Value {
    let result = watch.ok(&format!("approve --format json {options}")).json();
    pluck(&result["approved"], "server")
}

#[test]
fn only_limits_what_is_approved() {
    let watch = three_pending();
    watch
        .exits(2, "approve --only typo")
        .says("no server \"typo\"");
    watch.exits(2, "approve b --only a").says("leaves it out");
    watch
        .exits(2, "approve --tool b/t --only a")
        .says("leaves it out");
    assert_eq!(approved(&watch, "--only a --tool t"), json!([["a"]]));
    assert_eq!(approved(&watch, "--only a,b --refresh"), json!([["b"]]));
    watch
        .ok("approve --only a")
        .says("Nothing to approve among those chosen");
    assert_eq!(approved(&watch, "--only c"), json!([["c"]]));
}

#[test]
fn changed_from_limits_it_too_and_other_probing_options_get_a_warning() {
    let watch = three_pending();
    assert_eq!(approved(&watch, "--changed-from servers.json"), json!([]));
    let mut older = watch.json("servers.json");
    older["mcpServers"].as_object_mut().unwrap().remove("b");
    watch.write("../older.json", &older.to_string());
    assert_eq!(
        approved(&watch, "--changed-from ../older.json"),
        json!([["b"]])
    );

    let ran = watch.ok("approve a --no-remote --config servers.json");
    ran.says("ignored --config, --no-remote");
    assert_eq!(watch.ok("approve c").stderr, "");
}

#[test]
fn approve_names_the_recorded_check_that_it_used() {
    let mut watch = three_pending();
    watch.day = 3;
    watch.serve("a", state("3", "Three."));
    let files = watch.files();
    watch.ok("check --no-record --fail-on none");
    assert_eq!(watch.files(), files);

    let check = "the check recorded at 2030-01-02 05:00 UTC";
    watch.ok("approve").says("approved a 1 -> 2").says(check);
    watch
        .ok("approve")
        .says(check)
        .says("`check --no-record` leaves nothing to approve");

    watch.ok("check --only a --fail-on none");
    let result = watch.ok("approve --format json").json();
    assert_eq!(
        pick(&result, "checks/0/at checks/1/at"),
        json!(["2030-01-02T05:00:00Z", "2030-01-03T05:00:00Z"])
    );
}
