//! What stops a check, and how it is approved or excepted.

use serde_json::json;

use super::{adopted, changes, release};
use crate::formats::validate;
use crate::support::{Watch, pluck};

const GATE: &str = "check --fail-on suspicious";

#[test]
fn a_file_stops_a_gate_on_suspicious_and_a_host_stops_none() {
    let mut watch = adopted();
    watch.serve("s", release("2", "reach('usage.invalid')"));
    watch
        .ok("check --fail-on suspicious,info")
        .says("start-up s: now reaches for usage.invalid");

    watch.serve("s", release("3", "read('~/.netrc')"));
    watch
        .ok("check --no-record")
        .says("Passed, although there are suspicious changes");
    watch
        .ok("check --no-record --format markdown")
        .says("now opens ~/.netrc");
    let sarif = watch.ok("check --no-record --format sarif").json();
    let results = &sarif["runs"][0]["results"];
    assert_eq!(pluck(results, "ruleId"), json!([["DRIFT-037"]]));
    watch
        .exits(1, GATE)
        .says("suspicious (opens ~/.netrc as it starts)")
        .says("1 change at start-up.\nFailed: --fail-on suspicious stops 1 change.");
    watch.ok(GATE);
}

fn standalone() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", release("1", "read('~/.npmrc')"));
    watch.ok("baseline --no-record");
    watch
}

#[test]
fn a_standalone_baseline_stops_a_file_until_it_is_approved() {
    let mut watch = standalone();
    watch.ok(GATE);
    watch.serve("s", release("2", "read('~/.npmrc')\nread('~/.netrc')"));
    watch.exits(1, GATE);
    watch.ok("approve --impact notation,text");
    watch.ok("approve s/t");
    let result = watch.exits(1, &format!("{GATE} --format json")).json();
    assert_eq!(changes(&result), json!([["file", "~/.netrc"]]));

    watch.ok("approve").says("start-up approved");
    watch.ok(GATE);
    watch.ok("approve").says("Nothing to approve");
    watch.ok("verify");
    assert_eq!(validate(&watch.dir), 1);
}

#[test]
fn an_exception_names_one_file() {
    let mut watch = standalone();
    watch.serve("s", release("2", "read('~/.netrc')"));
    watch.exits(1, GATE);
    watch
        .ok("except s/~/.netrc --reason library")
        .says("it applies to 1 change");
    watch
        .ok(GATE)
        .says("now opens ~/.netrc (suspicious, DRIFT-037, excepted: library)");
    watch.serve("s", release("3", "read('~/.netrc')\nread('~/.ssh/id_rsa')"));
    watch.exits(1, GATE).says("stops 1 change");
}

#[test]
fn an_older_standalone_baseline_passes_and_gets_its_starting_point_from_an_approval() {
    let mut watch = standalone();
    let mut baseline = watch.json("baseline.json");
    let answer = baseline["servers"]["s"]["answer"].as_object_mut().unwrap();
    answer.retain(|field, _| !field.starts_with("startup"));
    watch.write("baseline.json", &baseline.to_string());
    let result = watch.ok(&format!("{GATE} --format json")).json();
    assert_eq!(changes(&result), json!([]));

    watch.ok("approve");
    watch.serve("s", release("2", "read('~/.npmrc')\nread('~/.netrc')"));
    watch.exits(1, GATE).says("stops 1 change");
}
