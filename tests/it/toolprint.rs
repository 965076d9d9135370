//! Moving from toolprint, on a history that the real toolprint makes.

use serde_json::{Value, json};

use crate::support::{Ran, Watch, crashing, pick, pluck, read_json, saying, shared_file, tool};

/// The options of a toolprint job, which driftlog accepts too.
const JOB_OPTIONS: &str = "--config servers.json --baseline baseline.json --connect --yes --timeout 15 --startup-timeout 90";

/// Runs toolprint with the test's clock, for which it has no setting.
const TOOLPRINT_WITH_CLOCK: &str = "
import os, sys
from toolprint import baseline, cli
baseline.now = lambda: os.environ['DRIFTLOG_NOW']
sys.exit(cli.main())";

const INSTALL_TOOLPRINT: &str = "
PATH=$PATH:$XDG_DATA_HOME/driftlog/tools/uv/bin
uv venv -q ../venv && uv pip install -q -p ../venv toolprint==0.3.8";

fn toolprint(watch: &Watch, line: &str) {
    let mut command = watch.program(watch.root.path().join("venv/bin/python"));
    command
        .args(["-c", TOOLPRINT_WITH_CLOCK])
        .args(line.split(' '))
        .args(JOB_OPTIONS.split(' '));
    Ran::of(&mut command).exited(0);
}

fn commit_all(watch: &Watch) {
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "-m", "A day"]);
}

/// toolprint's daily job: a check, an approval, a row in the CSV and a commit.
fn toolprint_day(watch: &mut Watch, day: u64, reachable: usize) {
    watch.day = day;
    let date = watch.date();
    let check = "check --fail-on none --min-coverage 0 --format json";
    toolprint(watch, &format!("{check} --out observations/{date}.json"));
    toolprint(watch, "approve --by ci");
    let csv = watch.read("observations.csv");
    watch.write(
        "observations.csv",
        &format!("{csv}{date},3,3,{reachable},0\n"),
    );
    commit_all(watch);
}

/// Four days that toolprint recorded. `flaky` is down on the 2nd and 3rd, and `notes` changes on the 3rd.
fn four_days_of_toolprint() -> Watch {
    let mut watch = Watch::new();
    Ran::of(watch.program("sh").args(["-c", INSTALL_TOOLPRINT])).exited(0);
    watch.serve_all(&["notes", "flaky", "still"], &saying("one"));
    let tiers = json!({"tiers": {"frozen": {"description": "", "servers": ["still"]}}});
    watch.write("server-tiers.json", &tiers.to_string());
    watch.write("observations/.keep", "");
    toolprint(&watch, "baseline --by ci");
    watch.write(
        "observations.csv",
        "date,servers,tools,reachable,drift_changes\n2030-01-01,3,3,,0\n",
    );
    commit_all(&watch);

    watch.serve("flaky", crashing());
    toolprint_day(&mut watch, 2, 2);
    watch.serve(
        "notes",
        json!({"version": "2", "tools": [tool("t", "two"), tool("u", "new")]}),
    );
    toolprint_day(&mut watch, 3, 2);
    watch.serve("flaky", saying("one"));
    toolprint_day(&mut watch, 4, 3);
    watch
}

/// driftlog's first day converts the servers that answer, and `flaky` is not among them.
fn convert_all_but_flaky(watch: &mut Watch) {
    watch.day = 5;
    watch.serve("flaky", crashing());
    // toolprint never recorded instructions or prompts, so these are not drift.
    watch.serve(
        "still",
        json!({"tools": [tool("t", "one")], "instructions": "Never hashed.", "prompts": [{"name": "p"}]}),
    );
    watch
        .ok(&format!(
            "check --no-record --min-coverage 60 {JOB_OPTIONS}"
        ))
        .says("No drift");

    watch.serve(
        "notes",
        json!({"version": "3", "tools": [tool("t", "three"), tool("u", "new")]}),
    );
    let result = watch
        .exits(1, &format!("check --commit --format json {JOB_OPTIONS}"))
        .json();
    assert_eq!(
        pluck(&result["changes"], "server tool rule cause"),
        json!([["notes", "t", "DRIFT-003", "release"]])
    );
    watch.ok("approve --commit");
    assert!(watch.git(&["log", "-1"]).contains("Kind: conversion"));
    let unconverted = &watch.json("baseline.json")["toolprint"];
    assert_eq!(unconverted.as_object().unwrap().len(), 1);
}

fn convert_flaky(watch: &mut Watch) {
    watch.day = 6;
    watch.serve("flaky", saying("one"));
    watch
        .ok(&format!(
            "approve --commit --refresh --by ci --note x {JOB_OPTIONS}"
        ))
        .says("flaky 1.0.0: converted");
    assert_eq!(watch.json("baseline.json")["toolprint"], Value::Null);
}

#[test]
fn toolprints_days_and_driftlogs_are_one_series() {
    let mut watch = four_days_of_toolprint();
    convert_all_but_flaky(&mut watch);
    convert_flaky(&mut watch);

    let csv = watch.read("observations.csv");
    assert!(csv.starts_with("date,watched,reachable,tools,drift_changes\n2030-01-01,3,,3,0\n"));

    let analysis = watch.analyse();
    let fields = "first_observed tier observed_days inexact_days changes change_days";
    for (name, figures) in [
        ("notes", json!(["2030-01-01", null, 5, 3, 3, 2])),
        ("flaky", json!(["2030-01-01", null, 2, 1, 0, 0])),
        ("still", json!(["2030-01-01", "frozen", 5, 3, 0, 0])),
    ] {
        assert_eq!(pick(&analysis["servers"][name], fields), figures, "{name}");
    }
    assert_eq!(
        pick(
            &analysis,
            "toolprint_until adopted_tools headline/observed_days"
        ),
        json!(["2030-01-04", 3, 7])
    );
    watch.ok("analyse").says("less exact");
    watch.ok("log notes").says("kept only hashes");
    watch.ok("verify");
}

/// Serves the servers of toolprint's samples as they were `before` or `after` their changes.
fn serve_samples(watch: &mut Watch, side: &str) {
    for name in ["notes", "mail"] {
        let state = shared_file(&format!("toolprint-samples/mock-state/{name}.{side}.json"));
        watch.serve(name, read_json(state));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn toolprints_sample_baseline_finds_what_toolprint_finds() {
    let mut watch = Watch::new();
    std::fs::copy(
        shared_file("toolprint-samples/baseline-exceptions.json"),
        watch.dir.join(".toolprint-baseline.json"),
    )
    .unwrap();
    serve_samples(&mut watch, "before");
    watch.ok("check --fail-on info --no-record");
    serve_samples(&mut watch, "after");
    let result = watch.ok("check --format json").json();
    assert_eq!(
        pluck(&result["changes"], "tool rule excepted"),
        json!([
            ["send_mail", "DRIFT-006", false],
            ["get_note", "DRIFT-003", true],
            ["list_notes", "DRIFT-009", false],
            ["share_note", "DRIFT-007", false]
        ])
    );
    watch.ok("approve");
    let exceptions = &watch.json(".toolprint-baseline.json")["exceptions"];
    assert_eq!(exceptions.as_array().unwrap().len(), 5);
}

#[test]
fn toolprints_other_options_and_commands_are_refused_by_name() {
    let watch = Watch::new();
    for line in [
        "check --client cursor",
        "baseline --project .",
        "check --anonymize",
        "viewer",
    ] {
        watch.exits(2, line).says("toolprint's");
    }
}
