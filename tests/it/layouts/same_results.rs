//! The layout changes no result.

use regex::Regex;
use serde_json::{Value, json};

use super::{TO_PER_SERVER, TO_SINGLE_FILE, assert_sound, entry_path, per_server_watch, subjects};
use crate::formats::validate;
use crate::support::{Watch, crashing, pick, saying, tool};

fn release(version: &str, descriptions: &[&str]) -> Value {
    let numbered = descriptions.iter().enumerate();
    let tools: Vec<Value> = numbered
        .map(|(index, text)| tool(&format!("tool_{index}"), text))
        .collect();
    json!({"version": version, "tools": tools})
}

fn rename(watch: &mut Watch, from: &str, to: &str) {
    let mut entry = watch.unlist(from);
    entry["watch"] = json!({"was": from});
    watch.list(to, entry);
}

/// Five days. Each migration is run before its day. Returns all that a user was shown.
fn story(migrations: &[(u64, &str)]) -> Vec<String> {
    let mut watch = Watch::new();
    let mut shown = Vec::new();
    for day in 1..=5 {
        watch.day = day;
        for (_, line) in migrations.iter().filter(|(before, _)| *before == day) {
            watch.ok(line);
        }
        change_servers(&mut watch);
        let result = if day == 1 {
            watch.baseline()
        } else {
            watch.check()
        };
        shown.push(result.to_string());
        let approval = if day == 2 {
            "approve a/tool_0 b --commit"
        } else {
            "approve --commit"
        };
        shown.push(watch.ok(approval).stdout);
    }
    for line in [
        "analyse --by-server --format json",
        "analyse --rows day",
        "log",
        "diff 2030-01-01 HEAD",
        "diff 2030-01-02 baseline.json",
        "digest c",
    ] {
        shown.push(watch.run(&line.split(' ').collect::<Vec<_>>()).stdout);
    }
    let messages = [
        "log",
        "--format=%B",
        "--invert-grep",
        "--grep=Kind: migration",
    ];
    shown.push(watch.git(&messages));
    assert_sound(&watch);
    validate(&watch.dir);

    // Commit ids differ, and so do run ids, which cover the mocks' paths.
    let id = Regex::new(r"\b[0-9a-f]{12,64}\b").unwrap();
    let without_ids = |text: &String| id.replace_all(text, "ID").into_owned();
    shown.iter().map(without_ids).collect()
}

fn change_servers(watch: &mut Watch) {
    match watch.day {
        1 => watch.serve_all(&["a", "b"], &release("1", &["One.", "One."])),
        2 => watch.serve_all(&["a", "b"], &release("2", &["Two.", "Two."])),
        3 => {
            rename(watch, "b", "c");
            watch.serve("new one", saying("Use the tool_1 tool."));
        }
        4 => watch.serve("a", crashing()),
        _ => {
            watch.serve("a", release("3", &["Three."]));
            watch.mock("b", &release("3", &["Three.", "Two."]));
        }
    }
}

#[test]
fn one_story_reads_the_same_in_each_layout_and_across_migrations() {
    let expected = story(&[]);
    assert!(expected.iter().all(|text| !text.is_empty()));
    assert_eq!(story(&[(1, TO_PER_SERVER)]), expected);
    assert_eq!(story(&[(3, TO_PER_SERVER), (5, TO_SINGLE_FILE)]), expected);
}

#[test]
fn a_migration_there_and_back_gives_the_same_bytes_and_keeps_the_record() {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b"], &saying("Hidden\u{202e}."));
    watch.baseline();
    let single_file = watch.read("baseline.json");
    let record = watch.ok("verify --format json").json()["record"].clone();

    watch.ok(TO_PER_SERVER).says("with 2 servers");
    let index = json!({"format": 2, "layout": "per-server"});
    assert_eq!(watch.json("baseline.json"), index);
    assert_eq!(watch.json(&entry_path(&watch, "a"))["server"], "a");
    watch.ok(TO_PER_SERVER).says("already");
    assert_eq!(watch.ok("verify --format json").json()["record"], record);

    watch.ok(TO_SINGLE_FILE);
    assert_eq!(watch.read("baseline.json"), single_file);
    assert!(!watch.dir.join("baseline").exists());
    let expected = ["Use the per-server layout", "Use the single-file layout"];
    assert_eq!(subjects(&watch, 2), expected);
    assert_sound(&watch);
}

#[test]
fn an_uncommitted_approval_is_never_hidden_in_a_migration() {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b", "c"], &release("1", &["One."]));
    watch.baseline();
    for (day, layout) in [(2, "per-server"), (3, "single-file")] {
        watch.day = day;
        let version = day.to_string();
        watch.serve_all(&["a", "b"], &release(&version, &[layout]));
        watch.check();
        watch.ok("approve");
        watch.ok(&format!("migrate --layout {layout}"));
        watch.ok("approve --commit");
        let step = format!("{} -> {day}: 1 changed", day - 1);
        let expected = [
            format!("Use the {layout} layout"),
            format!("a {step}"),
            format!("b {step}"),
        ];
        assert_eq!(subjects(&watch, 3), expected);
        assert_sound(&watch);
    }
    assert_eq!(
        pick(&watch.analyse(), "changes never_approved"),
        json!([4, 0])
    );
}

#[test]
fn a_commit_holds_one_servers_file() {
    let mut watch = per_server_watch(&["a", "b", "c"]);
    watch.serve_all(&["a", "b"], &release("2", &["Two."]));
    watch.daily(2);
    for (revision, server) in [("HEAD~", "a"), ("HEAD", "b")] {
        let files = watch.git(&["show", "--format=", "--name-only", revision]);
        assert_eq!(files.trim(), entry_path(&watch, server));
    }
}

#[test]
fn init_chooses_the_layout_and_the_first_check_still_asks_for_a_baseline() {
    let mut watch = Watch::new();
    watch
        .ok("init --layout per-server")
        .says("wrote baseline.json");
    watch.exits(2, "init --layout per-server").says("migrate");
    watch.serve_all(&["a", "b"], &saying("One."));
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "--message=Start"]);
    watch.exits(3, "check");
    watch.exits(2, "baseline --no-record").says("one file");
    watch.baseline();
    assert_eq!(subjects(&watch, 1), ["Adopt 2 servers with 2 tools"]);
    assert_eq!(
        watch.json(&entry_path(&watch, "b"))["adopted"],
        "2030-01-01"
    );
    watch.exits(2, "baseline").says("exists");
}
