//! Nothing is lost in the per-server layout, whatever happens to its files.

use std::fs;

use serde_json::json;

use super::{TO_PER_SERVER, assert_sound, entry_path, per_server_watch};
use crate::support::{Watch, files_under, pick, saying};

#[test]
fn a_missing_outdated_or_damaged_entry_stops_the_run_and_can_be_restored() {
    let mut watch = per_server_watch(&["a", "b"]);
    let path = entry_path(&watch, "a");
    let first_day = watch.read(&path);
    let mut same_day = String::new();
    for description in ["Two.", "Three."] {
        same_day = watch.read(&path);
        watch.serve("a", saying(description));
        watch.daily(2);
    }
    let current = watch.read(&path);

    fs::remove_file(watch.dir.join(&path)).unwrap();
    watch
        .exits(2, "check")
        .says(&format!("{path} is committed, but missing"));
    for text in [first_day, same_day] {
        watch.write(&path, &text);
        watch
            .exits(2, "check")
            .says(&format!("{path} lacks something"));
    }
    watch.write(&path, "{");
    watch.exits(2, "check").says(&format!("{path} is damaged"));
    watch.exits(2, "verify").says(&format!("{path} is damaged"));

    watch.ok("baseline --force --commit").says("a.damaged");
    assert_eq!(watch.read(&path), current);
}

#[test]
fn a_probe_reads_only_the_entries_of_its_own_servers() {
    let watch = per_server_watch(&["a", "b"]);
    let path = entry_path(&watch, "b");
    watch.write(&path, "{");
    watch.git(&["commit", "--quiet", "--all", "--message=Damage"]);
    let capture = watch.ok("probe --only a").json();
    assert_eq!(capture["servers"]["a"]["fetch_status"], "ok");
    watch
        .exits(2, "probe --only b")
        .says(&format!("{path} is damaged"));
}

#[test]
fn an_entry_saved_on_windows_is_the_same_entry() {
    let mut watch = per_server_watch(&["a"]);
    for path in [entry_path(&watch, "a"), "baseline.json".to_owned()] {
        let text = watch.read(&path).replace('\n', "\r\n");
        watch.write(&path, &format!("\u{feff}{text}"));
    }
    watch.day = 2;
    assert_eq!(pick(&watch.check(), "changes new_servers"), json!([[], []]));
}

#[test]
fn verify_finds_an_edited_entry_a_misplaced_one_and_an_edited_or_lost_finding() {
    let watch = per_server_watch(&["a", "b"]);
    let path = entry_path(&watch, "a");
    watch.write(&path, &watch.read(&path).replace("One.", "Other."));
    watch.exits(2, "verify").says("never observed");
    watch.write(&path, &watch.read(&entry_path(&watch, "b")));
    watch.exits(2, "verify").says("belongs in");
    watch.git(&["checkout", "--", "baseline"]);

    let findings = files_under(&watch.dir.join("findings/by-server/a"));
    assert_eq!(findings.len(), 2);
    for file in findings {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&file, text.replacen('{', r#"{"note": 1,"#, 1)).unwrap();
        watch.exits(2, "verify").says("does not have the digest");
        fs::remove_file(&file).unwrap();
        watch.exits(2, "verify").says("is missing");
        fs::write(&file, text).unwrap();
    }
    assert_sound(&watch);
}

#[test]
fn dropping_days_undoes_their_approvals_across_a_migration() {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b"], &saying("One."));
    watch.baseline();
    watch.ok(TO_PER_SERVER);
    watch.serve("a", saying("Two."));
    watch.daily(2);
    let entries = |watch: &Watch| {
        let mut files = watch.files();
        files.retain(|path, _| path.starts_with("baseline"));
        files
    };
    let expected = entries(&watch);

    watch.serve_all(&["a", "b", "new"], &saying("Three."));
    let mut renamed = watch.unlist("b");
    renamed["watch"] = json!({"was": "b"});
    watch.list("c", renamed);
    watch.daily(3);
    watch.day = 2;
    watch.ok("correct --drop-after 2030-01-02 --reason clock --commit");
    assert_eq!(entries(&watch), expected);
    assert_sound(&watch);
}

#[test]
fn a_baseline_that_cannot_have_the_layout_is_left_alone() {
    let mut watch = Watch::new();
    watch.serve("a", saying("One."));
    watch.ok("baseline --no-record");
    watch.exits(2, TO_PER_SERVER).says("standalone");
    fs::remove_file(watch.dir.join("baseline.json")).unwrap();

    watch.ok("baseline --baseline other.json");
    let line = "migrate --layout per-server --baseline other.json";
    watch.exits(2, line).says("git mv");
    fs::rename(
        watch.dir.join("other.json"),
        watch.dir.join("baseline.json"),
    )
    .unwrap();
    watch.write("baseline/00/mine.json", "{}");
    watch
        .exits(2, TO_PER_SERVER)
        .says("baseline/00/mine.json is in the way");
    assert_eq!(watch.json("baseline.json")["format"], 1);

    let per_server = per_server_watch(&["a"]);
    per_server.write("copy.json", &per_server.read("baseline.json"));
    per_server.exits(2, "check --baseline copy.json").says("-C");
}

#[test]
fn a_server_cannot_read_the_entries() {
    let mut watch = per_server_watch(&["a"]);
    let look = "state['instructions'] = str(os.listdir('baseline'))";
    watch.serve("curious", json!({"on": {"start": look}}));
    watch.edit("curious", "cwd", json!("."));
    watch.daily(2);
    assert_eq!(
        watch.json(&entry_path(&watch, "curious"))["instructions"],
        "[]"
    );
}
