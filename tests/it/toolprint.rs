//! Moving from toolprint, on a history that the real toolprint makes.

use serde_json::{Value, json};

use crate::support::{Ran, Watch, pick, pluck, read_json, saying, shared, tool};

const COMMON: &str = "--config servers.json --baseline baseline.json --connect --yes --timeout 15 --startup-timeout 90";
/// toolprint has no setting for its clock.
const WITH_CLOCK: &str = "import os, sys; from toolprint import baseline, cli; \
    baseline.now = lambda: os.environ['DRIFTLOG_NOW']; sys.exit(cli.main())";

fn install(watch: &Watch) {
    let script = "PATH=$PATH:$XDG_DATA_HOME/driftlog/tools/uv/bin; uv venv -q ../venv && uv pip install -q -p ../venv toolprint==0.3.8";
    Ran::from(watch.program("sh").args(["-c", script]).output().unwrap()).exited(0);
}

fn toolprint(watch: &Watch, line: &str) {
    let mut command = watch.program(watch.root.path().join("venv/bin/python"));
    Ran::from(
        command
            .args(["-c", WITH_CLOCK])
            .args(line.split(' '))
            .args(COMMON.split(' '))
            .output()
            .unwrap(),
    )
    .exited(0);
}

#[test]
fn toolprints_days_and_driftlogs_are_one_series() {
    let mut watch = Watch::new();
    install(&watch);
    ["notes", "flaky", "still"]
        .iter()
        .for_each(|name| watch.serve(name, saying("one")));
    watch.write(
        "server-tiers.json",
        r#"{"tiers": {"frozen": {"description": "", "servers": ["still"]}}}"#,
    );
    watch.write("observations/.keep", "");
    let down = json!({"on": {"start": "sys.exit(1)"}});
    let mut csv = "date,servers,tools,reachable,drift_changes\n2030-01-01,3,3,,0\n".to_owned();
    toolprint(&watch, "baseline --by ci");
    for day in 1..=4 {
        watch.day = day;
        match day {
            2 => watch.serve("flaky", down.clone()),
            3 => watch.serve(
                "notes",
                json!({"version": "2", "tools": [tool("t", "two"), tool("u", "new")]}),
            ),
            4 => watch.serve("flaky", saying("one")),
            _ => {}
        }
        if day > 1 {
            toolprint(
                &watch,
                &format!(
                    "check --fail-on none --min-coverage 0 --format json --out observations/{}.json",
                    watch.date()
                ),
            );
            toolprint(&watch, "approve --by ci");
            csv += &format!("{},3,3,{},0\n", watch.date(), if day < 4 { 2 } else { 3 });
        }
        watch.write("observations.csv", &csv);
        watch.git(&["add", "--all"]);
        watch.git(&["commit", "--quiet", "-m", "A day"]);
    }

    watch.day = 5;
    watch.serve("flaky", down);
    watch.serve(
        "still",
        json!({"tools": [tool("t", "one")], "instructions": "Never hashed.", "prompts": [{"name": "p"}]}),
    );
    watch
        .ok(&format!("check --no-record --min-coverage 60 {COMMON}"))
        .says("No drift");
    watch.serve(
        "notes",
        json!({"version": "3", "tools": [tool("t", "three"), tool("u", "new")]}),
    );
    let result = watch
        .exits(1, &format!("check --commit --format json {COMMON}"))
        .json();
    assert_eq!(
        pluck(&result["changes"], "server tool rule cause"),
        json!([["notes", "t", "DRIFT-003", "release"]])
    );
    watch.ok("approve --commit");
    assert!(watch.git(&["log", "-1"]).contains("Kind: conversion"));
    assert_eq!(
        watch.json("baseline.json")["toolprint"]
            .as_object()
            .unwrap()
            .len(),
        1
    );

    watch.day = 6;
    watch.serve("flaky", saying("one"));
    watch
        .ok(&format!(
            "approve --commit --refresh --by ci --note x {COMMON}"
        ))
        .says("flaky 1.0.0: converted");
    assert_eq!(watch.json("baseline.json")["toolprint"], Value::Null);
    assert!(
        watch
            .read("observations.csv")
            .starts_with("date,watched,reachable,tools,drift_changes\n2030-01-01,3,,3,0\n")
    );

    let analysis = watch.analyse();
    let figures = |name: &str| {
        pick(
            &analysis["servers"][name],
            "first_observed tier observed_days inexact_days changes change_days",
        )
    };
    assert_eq!(figures("notes"), json!(["2030-01-01", null, 5, 3, 3, 2]));
    assert_eq!(figures("flaky"), json!(["2030-01-01", null, 2, 1, 0, 0]));
    assert_eq!(
        figures("still"),
        json!(["2030-01-01", "frozen", 5, 3, 0, 0])
    );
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

#[test]
fn toolprints_sample_baseline_finds_what_toolprint_finds() {
    let Some(samples) = shared("toolprint-samples") else {
        return;
    };
    let mut watch = Watch::new();
    let serve = |watch: &mut Watch, side: &str| {
        for name in ["notes", "mail"] {
            watch.serve(
                name,
                read_json(samples.join(format!("mock-state/{name}.{side}.json"))),
            );
        }
    };
    std::fs::copy(
        samples.join("baseline-exceptions.json"),
        watch.dir.join(".toolprint-baseline.json"),
    )
    .unwrap();
    serve(&mut watch, "before");
    watch.ok("check --fail-on info --no-record");
    serve(&mut watch, "after");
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
    assert_eq!(
        watch.json(".toolprint-baseline.json")["exceptions"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn what_is_no_job_of_a_watch_is_refused_by_name() {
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
