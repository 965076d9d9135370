//! `--no-record` keeps one file, and `approve` takes what was reviewed.

use std::fs;

use serde_json::json;

use super::{commit_all, release, status, unapproved};
use crate::formats::validate;
use crate::support::{Watch, crashing, pick, pluck, saying, tool};

/// An application with the servers `notes` and `other`, and a committed standalone baseline.
fn gated() -> Watch {
    let mut watch = Watch::new();
    watch.serve_all(&["notes", "other"], &saying("Reads."));
    commit_all(&watch);
    watch.ok("baseline --no-record");
    assert_eq!(status(&watch), "?? baseline.json\n");
    commit_all(&watch);
    watch.day = 2;
    watch
}

fn serve_version(watch: &mut Watch, version: &str) {
    let description = format!("Reads, as of {version}.");
    watch.serve("notes", release(version, &[tool("t", &description)]));
}

#[test]
fn approve_takes_what_the_check_saw_and_nothing_else_is_left_behind() {
    let mut watch = gated();
    serve_version(&mut watch, "two");
    watch.exits(1, "check --no-record").says("cause release");
    assert_eq!(status(&watch), "");

    serve_version(&mut watch, "three");
    watch
        .ok("approve --no-record --by Reviewer")
        .says("approved notes 1.0.0 -> two: 1 changed")
        .says("the check made here at 2030-01-02 05:00 UTC");
    assert_eq!(status(&watch), " M baseline.json\n");
    watch.ok("approve --no-record").says("Nothing to approve");
    assert!(!watch.read("baseline.json").contains("three"));
    assert_eq!(unapproved(&watch), ["notes/t"]);
    watch.ok("verify");
}

#[test]
fn the_baseline_says_that_no_day_is_recorded() {
    let mut watch = gated();
    serve_version(&mut watch, "two");
    watch.exits(1, "check");
    watch.ok("approve");
    watch.ok("check");
    watch.ok("approve --refresh");
    watch.ok("baseline --force");
    watch.exits(2, "check --commit").says("standalone");
    assert_eq!(status(&watch), " M baseline.json\n");
}

#[test]
fn without_a_check_approve_probes_and_shows_what_it_takes() {
    let mut watch = gated();
    serve_version(&mut watch, "two");
    let ran = watch
        .ok("approve --no-record --commit")
        .says("have not been checked here")
        .says("a new probe, whose review is above");
    assert!(ran.stdout.contains("{+, as of two+}"), "{}", ran.stdout);
    assert_eq!(status(&watch), "");
    let commit = watch.git(&["show", "--name-only", "--format=%B"]);
    assert!(commit.starts_with("notes 1.0.0 -> two: 1 changed\n"));
    assert!(commit.contains("Kind: drift\nCause: release\n"), "{commit}");
    assert!(commit.ends_with("\nbaseline.json\n"), "{commit}");

    serve_version(&mut watch, "three");
    fs::remove_dir_all(watch.root.path().join("cache")).unwrap();
    let ran = watch.ok("approve --format json");
    assert!(ran.stderr.contains("[-two-]{+three+}"), "{}", ran.stderr);
    assert_eq!(
        pick(
            &ran.json(),
            "probed approved/0/from_version approved/0/version"
        ),
        json!([true, "two", "three"])
    );

    // An approval that was not committed keeps its cause.
    watch.ok("approve --commit");
    let commit = watch.git(&["log", "-1", "--format=%B"]);
    assert!(commit.contains("Cause: release\n"), "{commit}");
}

#[test]
fn a_review_of_something_else_is_not_approved() {
    let mut watch = gated();
    watch.ok("check");
    watch.edit("other", "env", json!({"MODE": "a"}));
    watch.ok("approve").says("a new probe");
    commit_all(&watch);

    serve_version(&mut watch, "two");
    watch.exits(1, "check");
    watch.edit("notes", "env", json!({"MODE": "b"}));
    let before = watch.read("baseline.json");
    watch
        .exits(2, "approve")
        .says("did not see the entry that notes has now");
    assert_eq!(watch.read("baseline.json"), before);

    watch.exits(1, "check");
    watch.git(&["checkout", "HEAD^", "--", "baseline.json"]);
    watch.exits(2, "approve").says("another baseline");
    watch.ok("approve --refresh");
    watch.ok("check");
}

#[test]
fn a_new_server_is_shown_and_stopped_until_it_is_adopted() {
    let mut watch = gated();
    let hidden = json!({"tools": [tool("wipe", "Deletes\u{200b} all.")]});
    watch.serve("added", hidden);
    watch
        .exits(1, "check --fail-on critical")
        .says("new tool wipe")
        .says("suspicious")
        .says("Failed: 1 server is new, or gave no answer.");
    let result = watch.ok("check --fail-on none --format json").json();
    assert_eq!(
        pick(&result, "changes new_servers unapproved_servers/0/reason"),
        json!([[], ["added"], "new"])
    );
    watch.ok("approve --impact text").says("added (new)");
    watch.ok("approve").says("adopted with 1 tool");
    watch.ok("check");

    commit_all(&watch);
    watch.unlist("added");
    watch.ok("check");
    watch.ok("approve").says("dropped added");
    assert!(!watch.read("baseline.json").contains("wipe"));
    watch.ok("probe");
}

#[test]
fn a_server_without_an_answer_is_stopped_until_it_is_accepted_by_name() {
    let mut watch = gated();
    let reasons = |watch: &Watch, line: &str| {
        let result = watch.exits(1, &format!("{line} --format json"));
        let result = result.says("or gave no answer").json();
        pluck(&result["unapproved_servers"], "server reason")
    };
    watch.serve("notes", crashing());
    assert_eq!(
        reasons(&watch, "check"),
        json!([["notes", "stopped_answering"]])
    );
    watch.ok("check --min-coverage 50");

    watch.edit("notes", "env", json!({"MODE": "a"}));
    watch.list("hosted", json!({"url": "http://127.0.0.1:9/mcp"}));
    watch.list("off", json!({"command": "absent", "disabled": true}));
    assert_eq!(
        reasons(&watch, "check --no-remote --min-coverage 0"),
        json!([
            ["hosted", "new_without_answer"],
            ["notes", "edited_without_answer"]
        ])
    );
    watch.ok("approve").says("No answer to approve: notes.");
    watch.exits(2, "approve notes").says("did not answer");
    watch
        .exits(2, "approve --unanswered other")
        .says("answered");
    watch.exits(1, "check --no-remote");
    watch.ok("approve --unanswered notes --unanswered hosted");
    watch.ok("check --no-remote");
    assert!(validate(&watch.dir) > 0);

    watch.edit("notes", "env", json!({"MODE": "b"}));
    watch
        .exits(1, "check --no-remote")
        .says("its entry was edited");
    watch.serve("notes", saying("Reads."));
    watch.ok("check --no-remote");
    watch.ok("approve");
    let unanswered = &watch.json("baseline.json")["standalone"]["unanswered"];
    assert_eq!(unanswered.as_object().unwrap().len(), 1);
}

#[test]
fn the_first_baseline_accepts_what_gives_no_answer_and_says_so() {
    let mut watch = Watch::new();
    watch.serve("down", crashing());
    watch
        .ok("baseline --no-record --commit --min-coverage 0")
        .says("not gated: down");
    watch.ok("check");
    assert_eq!(status(&watch), "?? servers.json\n");
    watch.serve("down", saying("Up."));
    watch.exits(1, "check").says("new, until");
}

#[test]
fn what_varies_stays_masked_for_months() {
    let mut watch = Watch::new();
    let serve = |watch: &mut Watch, verb: &str| {
        let tools = [
            tool("id", &format!("{verb} session {{{{hex}}}}.")),
            tool("date", &format!("Today is {}.", watch.date())),
        ];
        watch.serve("s", json!({"tools": tools}));
    };
    serve(&mut watch, "Opens");
    watch.ok("baseline --no-record");
    assert!(validate(&watch.dir) > 0);
    let approved = watch.read("baseline.json");
    for day in [1, 2, 40, 200] {
        watch.day = day;
        serve(&mut watch, "Opens");
        watch.ok("check --fail-on info").says("No drift");
    }
    watch.day = 1;
    serve(&mut watch, "Opens");
    watch.ok("approve --refresh");
    assert_eq!(watch.read("baseline.json"), approved);

    watch.day = 201;
    serve(&mut watch, "Deletes");
    assert_eq!(unapproved(&watch), ["s/id"]);
    watch.ok("approve");
    watch.day = 230;
    serve(&mut watch, "Deletes");
    watch.ok("check --fail-on info");
}

#[test]
fn a_dataset_refuses_what_no_day_recorded_and_can_become_a_gate() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads."));
    watch.baseline();
    commit_all(&watch);
    for line in ["approve --no-record", "baseline --force --no-record"] {
        watch.exits(2, line).says("has recorded days");
    }
    watch.exits(2, "approve --unanswered notes");
    assert_eq!(status(&watch), "");

    watch.git(&["rm", "-rq", "observations*", "findings", "surfaces"]);
    watch.ok("approve --no-record");
    watch.ok("check");
    assert_eq!(watch.files().len(), 2);
}

#[test]
fn a_renamed_server_keeps_its_approval() {
    let mut watch = gated();
    let mut entry = watch.unlist("notes");
    entry["watch"] = json!({"was": "notes"});
    watch.list("memos", entry);
    watch.ok("check");
    watch.ok("approve").says("memos 1.0.0: was notes");
    watch.edit("memos", "watch", json!({}));
    watch.ok("check");
}
