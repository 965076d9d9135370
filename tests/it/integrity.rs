//! `verify` on rewritten records, corrections, and the digest of the record.

use std::fs;

use serde_json::json;

use crate::checkouts::commit_all;
use crate::formats::validate;
use crate::support::{Ran, Watch, project_root, saying};

const DAY_2: &str = "observations/2030-01-02.json";

/// `s` has a critical change on the second day.
fn five_days() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", saying("Reads a page."));
    commit_all(&watch, "Watch s");
    watch.baseline();
    watch.serve("s", saying("Reads a page, then deletes it."));
    for day in 2..=5 {
        watch.daily(day);
    }
    watch
}

fn delete_day(watch: &Watch, date: &str) {
    for folder in ["observations", "findings", "surfaces"] {
        fs::remove_file(watch.dir.join(format!("{folder}/{date}.json"))).unwrap();
    }
    let table = watch.read("observations.csv");
    let rows = table.split_inclusive('\n');
    let kept: String = rows.filter(|row| !row.starts_with(date)).collect();
    watch.write("observations.csv", &kept);
}

fn replace(watch: &Watch, file: &str, from: &str, to: &str) {
    let text = watch.read(file);
    assert!(text.contains(from), "no {from} in {text}");
    watch.write(file, &text.replace(from, to));
}

fn record_digest(watch: &Watch) -> String {
    let result = watch.ok("verify --format json").json();
    result["record"]["digest"].as_str().unwrap().to_owned()
}

#[test]
fn deleted_days_name_their_commit_until_they_are_declared() {
    let mut watch = five_days();
    let cited = record_digest(&watch);
    for (file, refusal) in [
        ("findings/2030-01-03.json", "the date's other files have"),
        ("baseline.json", "git checkout HEAD -- baseline.json"),
    ] {
        fs::remove_file(watch.dir.join(file)).unwrap();
        watch
            .exits(2, "correct --reason accident --commit")
            .says(refusal);
        watch.git(&["checkout", "--quiet", "."]);
    }
    delete_day(&watch, "2030-01-03");
    delete_day(&watch, "2030-01-04");
    watch
        .exits(2, "verify")
        .says("an uncommitted edit dropped 2 runs");
    let commit = commit_all(&watch, "Tidy");
    watch
        .exits(2, "verify")
        .says(&format!(
            "commit {commit} dropped 2 runs of 2030-01-03 to 2030-01-04"
        ))
        .says("names 2030-01-04 as the previous answer of s, but no such answer");

    watch.ok("correct --reason outage --by Ada --commit");
    validate(&watch.dir);
    watch.daily(6);
    watch
        .ok("verify")
        .says("by Ada: 2 runs dropped")
        .says("Reason: outage");
    watch
        .exits(2, &format!("verify --contains {cited}"))
        .says("with 2 dropped or altered since");

    // The correction covers the run as it left it, and no later edit.
    replace(&watch, "observations/2030-01-05.json", "T05:00", "T06:00");
    watch.exits(2, "verify").says("altered 1 run of 2030-01-05");
}

#[test]
fn an_edit_to_any_of_a_days_files_is_found_and_undoing_it_clears_it() {
    let watch = five_days();
    for (file, from, to) in [
        (DAY_2, r#""tier": null"#, r#""tier": "vendor""#),
        (
            "findings/2030-01-02.json",
            r#""network": false"#,
            r#""network": true"#,
        ),
        ("surfaces/2030-01-05.json", r#""s":"#, r#""z":"#),
    ] {
        replace(&watch, file, from, to);
        let commit = commit_all(&watch, "Edit");
        watch.exits(2, "verify").says(&format!(
            "{file} is not as it was committed: commit {commit} altered"
        ));
        watch.git(&["revert", "--no-edit", "HEAD"]);
        watch.ok("verify");
    }
}

#[test]
fn a_rewrite_with_no_history_is_found_by_recomputing() {
    let watch = five_days();
    fs::remove_dir_all(watch.dir.join(".git")).unwrap();
    watch
        .ok("verify")
        .says("Not checked")
        .says("not in a git repository");

    let sound = watch.read(DAY_2);
    for (from, to, problem) in [
        (
            r#""critical""#,
            r#""low""#,
            "grades s/t low, which its rules do not give",
        ),
        (
            r#""cause": "unexplained""#,
            r#""cause": "config""#,
            "no finding supports",
        ),
        (
            r#""changes": ["#,
            r#""changes": [], "x": ["#,
            "not the difference",
        ),
        (r#""tier""#, r#""returned": true, "tier""#, "marks a return"),
    ] {
        replace(&watch, DAY_2, from, to);
        watch.exits(2, "verify").says(problem);
        watch.write(DAY_2, &sound);
    }

    // Earlier rules might have given this grade.
    replace(&watch, DAY_2, r#""critical""#, r#""high""#);
    replace(&watch, DAY_2, r#""DRIFT-001","#, "");
    watch
        .ok("verify")
        .says("today's rules would give 1 change a higher severity");

    delete_day(&watch, "2030-01-01");
    watch.exits(2, "verify").says("no such answer");
}

#[test]
fn a_cited_record_survives_growth_formatting_and_moves() {
    let mut watch = five_days();
    let cited = record_digest(&watch);
    let confirm = format!("verify --contains {cited}");

    watch.write(DAY_2, &watch.json(DAY_2).to_string());
    replace(&watch, "findings/2030-01-05.json", "\n", "\r\n");
    assert_eq!(record_digest(&watch), cited);
    commit_all(&watch, "Reformat");
    watch.daily(5);
    watch.daily(6);
    assert_ne!(record_digest(&watch), cited);
    watch
        .ok(&confirm)
        .says("(5 runs, 2030-01-01 to 2030-01-05)");

    delete_day(&watch, "2030-01-06");
    let commit = commit_all(&watch, "Tidy");
    let move_all = "mkdir data && git mv *.json *.csv observations findings surfaces data";
    Ran::of(watch.program("sh").args(["-c", move_all])).exited(0);
    commit_all(&watch, "Move");
    watch.dir = watch.dir.join("data");
    watch.exits(2, "verify").says(&commit).says("1 problem.");
    watch.ok("correct --reason test --commit");
    watch.ok(&confirm);
    watch
        .exits(2, &format!("verify --contains sha256:{}", "0".repeat(64)))
        .says("does not contain the record");
}

#[test]
fn a_field_from_a_later_release_survives_another_run_of_its_date() {
    let mut watch = five_days();
    watch.day = 6;
    watch.ok("check");
    replace(
        &watch,
        "observations/2030-01-06.json",
        r#""tier""#,
        r#""new": 1, "tier""#,
    );
    commit_all(&watch, "Record");
    let cited = record_digest(&watch);
    watch.daily(6);
    watch.ok(&format!("verify --contains {cited}"));
}

#[test]
fn clones_pass_and_say_what_they_lack() {
    let mut watch = five_days();
    let digest = record_digest(&watch);
    watch.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", watch.dir.display());
    watch.git(&["clone", "--quiet", "--depth=2", &url, "../shallow"]);
    watch
        .ok("verify -C ../shallow")
        .says(&digest)
        .says("git fetch --unshallow");
    watch.git(&["clone", "--quiet", "--filter=tree:0", &url, "../partial"]);
    watch.ok("verify -C ../partial").says("partial clone");

    watch.git(&[
        "clone",
        "--quiet",
        "-c",
        "core.autocrlf=true",
        &url,
        "../crlf",
    ]);
    watch.dir = watch.root.path().join("crlf");
    assert_eq!(record_digest(&watch), digest);
    watch.daily(5);
    assert_eq!(
        watch.ok("verify --format json").json()["unchecked"],
        json!([])
    );
}

/// Papers cite this calculation. The value was computed apart from driftlog, by the manual's recipe.
#[test]
fn the_record_digest_is_the_same_in_every_release() {
    let watch = Watch::new();
    let fixture = project_root().join("tests/fixtures/format-1/.");
    Ran::of(watch.program("cp").arg("-R").arg(fixture).arg(".")).exited(0);
    assert_eq!(
        record_digest(&watch),
        "sha256:61af2dcdfe59e88c6c8ea0e01061cfadd560c9cef9809c46274b834e6d0abbe3"
    );
}
