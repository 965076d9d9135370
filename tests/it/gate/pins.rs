//! A pin's move shows its two versions everywhere, and is our own change.

use std::fs;

use serde_json::json;

use super::commit_all;
use crate::support::{Registry, Watch, npm_package, pick};

const REWORD: &str = r#"tools[0].description = "Reads all."; tools.push({name: "u", title: "U"});"#;

/// 1.1.0 changes nothing, 1.2.0 has two changes, and 1.3.0 does not start.
fn pinned() -> (Watch, Registry) {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    for (version, start) in [
        ("1.0.0", ""),
        ("1.1.0", ""),
        ("1.2.0", REWORD),
        ("1.3.0", "process.exit(1);"),
    ] {
        registry.publish(npm_package("notes", version, start, json!({})));
    }
    pin(&mut watch, "1.0.0");
    (watch, registry)
}

fn pin(watch: &mut Watch, version: &str) {
    watch.day += 1;
    let entry = json!({"command": "npx", "args": ["-y", format!("notes@{version}")]});
    watch.list("notes", entry);
}

/// Checks each format of `check`, and then approves one change at a time.
fn assert_bump_is_shown(watch: &Watch, from: &str, options: &str) {
    let check = format!("check --fail-on none {options}");
    let text = watch.ok(&check).says("cause config");
    text.says(&format!("notes {from} → 1.2.0"));
    let format = |format: &str| watch.ok(&format!("{check} --format {format}"));
    format("markdown").says(&format!("{from} → 1.2.0"));
    format("sarif").says(&format!("({from} -> 1.2.0, cause config)"));
    assert_eq!(
        pick(
            &format("json").json(),
            "summaries/notes/from_version summaries/notes/version changes/0/cause drift_changes"
        ),
        json!([from, "1.2.0", "config", 0])
    );

    for (tool, summary) in [("t", "1 changed"), ("u", "1 added")] {
        watch.ok(&check).says(&format!("notes {from} → 1.2.0"));
        let subject = format!("notes {from} -> 1.2.0: {summary}");
        let approve = format!("approve notes/{tool} --commit {options}");
        watch.ok(&approve).says(&subject);
        let message = watch.git(&["log", "-1", "--format=%B"]);
        assert!(message.starts_with(&subject), "{message}");
        assert!(message.contains("Kind: config\nCause: config"), "{message}");
    }
}

#[test]
fn in_a_dataset_the_bump_starts_from_the_last_pin_and_is_in_no_rate() {
    let (mut watch, _registry) = pinned();
    watch.baseline();
    pin(&mut watch, "1.1.0");
    watch.ok("check").says("pin notes 1.0.0 -> 1.1.0");
    watch.ok("approve --commit");
    assert_eq!(
        watch.json("baseline.json")["servers"]["notes"]["version"],
        "1.0.0"
    );

    pin(&mut watch, "1.2.0");
    assert_bump_is_shown(&watch, "1.1.0", "--only notes");
    watch.ok("verify");
    assert!(crate::formats::validate(&watch.dir) > 0);
    assert_eq!(pick(&watch.analyse(), "changes change_days"), json!([0, 0]));
    let shows_both = |text: &str| text.contains("1.1.0 -> 1.2.0") || text.contains("1.1.0 → 1.2.0");
    assert!(shows_both(&watch.ok("log").stdout));

    watch.ok("report --out ../site --base-url https://example.invalid/");
    let mut endings = Vec::new();
    for path in crate::support::files_under(&watch.root.path().join("site")) {
        if shows_both(&fs::read_to_string(&path).unwrap().replace("&gt;", ">")) {
            endings.push(path.extension().unwrap().to_str().unwrap().to_owned());
        }
    }
    for ending in ["html", "xml"] {
        assert!(endings.contains(&ending.to_owned()), "{endings:?}");
    }
}

#[test]
fn a_standalone_baseline_follows_every_pin() {
    let (mut watch, _registry) = pinned();
    watch.ok("baseline --no-record");
    commit_all(&watch);
    pin(&mut watch, "1.1.0");
    watch.ok("check").says("pin notes 1.0.0 -> 1.1.0");
    watch
        .ok("approve --commit")
        .says("notes 1.0.0 -> 1.1.0: no definition changed");
    assert!(watch.git(&["log", "-1"]).contains("Kind: config"));

    pin(&mut watch, "1.2.0");
    assert_bump_is_shown(&watch, "1.1.0", "--no-record");

    pin(&mut watch, "1.3.0");
    watch
        .exits(1, "check --min-coverage 0")
        .says("notes 1.2.0 -> 1.3.0: its entry was edited, and it gave no answer");
}

#[test]
fn a_baseline_that_lost_its_days_still_knows_the_old_pin() {
    let (mut watch, _registry) = pinned();
    watch.ok("baseline");
    for records in ["observations", "findings", "surfaces", "dependencies"] {
        fs::remove_dir_all(watch.dir.join(records)).unwrap();
    }
    fs::remove_file(watch.dir.join("observations.csv")).unwrap();
    commit_all(&watch);
    pin(&mut watch, "1.2.0");
    watch
        .exits(1, "check --no-record")
        .says("pin notes 1.0.0 -> 1.2.0")
        .says("cause config");
    watch.ok("approve --no-record --commit");
    assert!(watch.git(&["log", "-1"]).contains("Kind: config"));
}

#[test]
fn new_bytes_under_a_pin_fail_until_they_are_approved() {
    let (watch, mut registry) = pinned();
    watch.ok("baseline --no-record");
    registry.publish(npm_package("notes", "1.0.0", "// More.", json!({})));
    watch.exits(1, "check").says("other bytes");
    watch.ok("approve --impact notation,compatible");
    watch.exits(1, "check");
    watch.ok("approve");
    watch.ok("check");
}
