//! `analyse`, `log`, `diff`, `digest`, `verify` and `report`, on the shared week.

use serde_json::json;

use super::transcript::{Transcript, assert_all_match};
use super::week::{WEEK, notes_1_0, notes_2_0};
use crate::support::Watch;

fn assert_prints(name: &str, lines: &[&str]) {
    Transcript::of(&WEEK.dataset(), lines).assert_matches(name);
}

#[test]
fn analyse_as_text() {
    let lines = [
        "analyse",
        "analyse --by-server --by-tier --missed",
        "analyse --since 2030-01-03 --until 2030-01-05 --tier vendor",
        "analyse --severity high --cause release",
        "analyse --until 2030-01-01",
        "analyse --rev HEAD~8",
    ];
    assert_prints("analyse-text", &lines);
}

#[test]
fn analyse_as_json() {
    let line = "analyse --by-server --by-tier --missed --format json";
    assert_prints("analyse-json", &[line]);
}

#[test]
fn analyse_as_csv() {
    let lines = [
        "analyse --format csv --rows server",
        "analyse --format csv --rows tier",
        "analyse --format csv --rows day",
        "analyse --format csv --rows change",
    ];
    assert_prints("analyse-csv", &lines);
}

#[test]
fn log_as_text() {
    let lines = [
        "log",
        "log post",
        "log mail",
        "log notes/get_tags",
        "log --grep 'ANY note'",
        "log --since 2030-01-07 --until 2030-01-07 --observed",
        "log --grep 'never said'",
    ];
    assert_prints("log-text", &lines);
}

#[test]
fn log_as_json() {
    assert_prints("log-json", &["log --format json"]);
}

/// The week's dataset, with two saved tool lists beside it.
fn with_saved_lists() -> Watch {
    let watch = WEEK.dataset();
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": notes_1_0()});
    watch.write("../old.json", &reply.to_string());
    watch.write("../new.json", &notes_2_0()["tools"].to_string());
    watch
}

#[test]
fn diff() {
    let lines = [
        "diff 2030-01-01 2030-01-08",
        "diff 2030-01-02 2030-01-04 --server post",
        "diff 2030-01-05 2030-01-06",
        "diff HEAD~4 HEAD",
        "diff HEAD 2030-01-08 --fail-on high",
        "diff ../old.json ../new.json",
        "diff ../old.json 2030-01-02 --server notes",
        "diff baseline.json 2030-01-08",
        "diff 2030-01-02 2030-01-05 --format json",
    ];
    Transcript::of(&with_saved_lists(), &lines).assert_matches("diff");
}

#[test]
fn digest() {
    let watch = with_saved_lists();
    let baseline = watch.json("baseline.json");
    let approved = baseline["servers"]["post"]["digest"].as_str().unwrap();
    let lines = [
        "digest notes",
        "digest notes --date 2030-01-01 --format json",
        "digest notes --tool read_note",
        "digest ../old.json",
        &format!("digest post --expect {approved}"),
        &format!("digest notes --expect {approved}"),
    ];
    Transcript::of(&watch, &lines).assert_matches("digest");
}

#[test]
fn verify() {
    let watch = WEEK.dataset();
    let lines = ["verify", "verify --format json"];
    let mut transcript = Transcript::of(&watch, &lines);

    transcript.heading("After several kinds of damage");
    for (file, from, to) in [
        ("baseline.json", "Runs any statement.", "Runs nothing."),
        ("observations.csv", "2030-01-02,8", "2030-01-02,9"),
        ("findings/2030-01-03.json", "\"ok\"", "\"crashed\""),
        ("surfaces/2030-01-04.json", "  \"runs", "<<<<<<< HEAD\n"),
    ] {
        watch.write(file, &watch.read(file).replacen(from, to, 1));
    }
    std::fs::remove_dir_all(watch.dir.join("surfaces/by-server/archive")).unwrap();
    for line in lines {
        transcript.run(&watch, line);
    }
    transcript.assert_matches("verify");
}

#[test]
fn report() {
    let watch = WEEK.dataset();
    let mut summary = Transcript::of(
        &watch,
        &["report --commit --base-url https://example.invalid/watch/"],
    );
    summary.git(&watch, &["log", "-1", "--name-only", "--format=%B"]);
    summary.file_names(&watch);

    let mut transcripts = vec![("report", summary)];
    for (name, prefixes) in [
        ("report-index", "site/index.html"),
        ("report-feed", "site/feed.xml site/serious.xml"),
        ("report-changes", "site/changes-"),
        (
            "report-servers",
            "site/servers/notes/ site/servers/edited/2030 site/servers/flaky/index \
             site/servers/locked/index site/servers/remote/feed",
        ),
        (
            "report-data",
            "site/data/analysis site/data/changes site/data/days site/data/servers.csv \
             site/data/tiers site/data/releases site/data/overview",
        ),
        ("report-charts", "charts"),
    ] {
        let mut transcript = Transcript::default();
        for prefix in prefixes.split(' ') {
            transcript.files(&watch, prefix);
        }
        transcripts.push((name, transcript));
    }
    assert_all_match(&transcripts);
}
