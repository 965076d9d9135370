//! Recording in a repository that is sparse, outdated, locked, in another format, or misdated.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Ran, Watch, pick, saying};

const DAY_2: &str = "observations/2030-01-02.json";
const WRITING_COMMANDS: [&str; 7] = [
    "check",
    "check --commit",
    "approve",
    "approve --commit",
    "backfill --all",
    "backfill --all --last 0 --commit",
    "probe --out ../capture.json",
];

/// `s` changes twice on the second day, and each change is approved.
fn three_runs() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", saying("one"));
    commit_all(&watch, "Watch s");
    watch.baseline();
    for text in ["two", "three"] {
        watch.serve("s", saying(text));
        watch.daily(2);
    }
    watch
}

pub fn commit_all(watch: &Watch, message: &str) -> String {
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "-m", message]);
    watch
        .git(&["rev-parse", "--short=12", "HEAD"])
        .trim()
        .to_owned()
}

/// Pastes the command that an error gives into a shell.
#[track_caller]
fn follow_advice(watch: &Watch, refusal: &Ran) {
    let command = refusal.stderr.split('`').nth(1).expect(&refusal.stderr);
    let folder = Path::new(env!("CARGO_BIN_EXE_driftlog")).parent().unwrap();
    let script = format!("PATH={}:$PATH; {command}", folder.display());
    Ran::of(watch.program("sh").args(["-c", &script])).exited(0);
}

/// Every command must refuse and write nothing, and the advice must bring every file back.
#[track_caller]
fn assert_refused_until_restored(watch: &Watch, harm: impl FnOnce()) {
    let sound = watch.files();
    let head = watch.git(&["rev-parse", "HEAD"]);
    harm();
    let harmed = watch.files();
    for line in WRITING_COMMANDS {
        let ran = watch.run(&line.split(' ').collect::<Vec<_>>());
        assert!(matches!(ran.status, Some(2 | 3)), "{line}: {ran:?}");
        ran.says("`git ");
    }
    assert_eq!(watch.files(), harmed);
    assert_eq!(watch.git(&["rev-parse", "HEAD"]), head);
    follow_advice(watch, &watch.run(&["check"]));
    assert_eq!(watch.files(), sound);
}

#[test]
fn a_missing_truncated_or_older_file_is_never_written_over() {
    let mut watch = three_runs();
    let digest = watch.json("baseline.json")["servers"]["s"]["digest"].clone();
    let surface = format!(
        "surfaces/by-server/s/{}.json",
        &digest.as_str().unwrap()[7..]
    );
    for file in [
        DAY_2,
        "findings/2030-01-02.json",
        "surfaces/2030-01-02.json",
        "observations.csv",
        "baseline.json",
        &surface,
    ] {
        let text = watch.read(file);
        assert_refused_until_restored(&watch, || fs::remove_file(watch.dir.join(file)).unwrap());
        assert_refused_until_restored(&watch, || watch.write(file, &text[..text.len() / 2]));
        if file != surface {
            let older = watch.git(&["show", &format!("HEAD~2:{file}")]);
            assert_refused_until_restored(&watch, || watch.write(file, &older));
        }
    }
    watch.daily(3);
    assert_eq!(watch.analyse()["changes"], 2);
    watch.ok("verify");
}

#[test]
fn files_that_git_was_told_to_skip_are_restored_by_the_advice() {
    let watch = three_runs();
    assert_refused_until_restored(&watch, || {
        watch.git(&["update-index", "--skip-worktree", DAY_2]);
        fs::remove_file(watch.dir.join(DAY_2)).unwrap();
    });
    for index in ["--no-sparse-index", "--sparse-index"] {
        assert_refused_until_restored(&watch, || {
            watch.git(&["sparse-checkout", "set", index, "findings"]);
            watch.exits(2, "verify").says("sparse-checkout disable");
        });
    }
}

#[test]
fn a_lost_baseline_is_not_started_afresh() {
    let mut watch = three_runs();
    fs::remove_file(watch.dir.join("baseline.json")).unwrap();
    watch
        .exits(3, "check")
        .says("git checkout HEAD -- baseline.json");
    watch
        .exits(2, "baseline --commit")
        .says("git checkout HEAD");
    watch.day = 3;
    watch.ok("baseline --force --commit").says("restored");
    assert_eq!(
        watch.json("baseline.json")["servers"]["s"]["adopted"],
        "2030-01-01"
    );
}

#[test]
fn a_lock_file_stops_the_run_before_it_commits() {
    let mut watch = three_runs();
    watch.day = 3;
    let files = watch.files();
    for lock in [".git/index.lock", ".git/refs/heads/main.lock"] {
        watch.write(lock, "");
        watch
            .exits(2, "check --commit")
            .says(lock)
            .says("delete that file");
        assert_eq!(watch.files(), files);
        fs::remove_file(watch.dir.join(lock)).unwrap();
    }
}

#[test]
fn after_a_commit_that_failed_the_users_next_commit_deletes_nothing() {
    let mut watch = three_runs();
    watch.day = 3;
    let head = watch.git(&["rev-parse", "HEAD"]);
    watch.git(&["config", "commit.gpgSign", "true"]);
    watch.git(&["config", "gpg.program", "false"]);
    let ran = watch.exits(2, "check --commit").says("cannot commit");
    assert!(!ran.stderr.contains('{'), "{}", ran.stderr);
    assert_eq!(watch.git(&["rev-parse", "HEAD"]), head);

    watch.git(&["commit", "--quiet", "--no-gpg-sign", "-m", "Mine"]);
    assert_eq!(watch.git(&["status", "--porcelain"]), "");
    watch.ok("verify").says("4 runs");
}

#[test]
fn reftable_and_sha_256_repositories_work() {
    for formats in [
        &["--ref-format=reftable"][..],
        &["--object-format=sha256"],
        &["--ref-format=reftable", "--object-format=sha256"],
    ] {
        let mut watch = Watch::new();
        fs::remove_dir_all(watch.dir.join(".git")).unwrap();
        let init = Ran::of(watch.program("git").arg("init").args(formats));
        if init.stderr.contains("unknown option") {
            // Reftable came with git 2.45.
            continue;
        }
        watch.serve("s", saying("one"));
        watch.baseline();
        watch.serve("s", saying("two"));
        watch.daily(2);
        assert_eq!(
            pick(&watch.analyse(), "observed_days changes"),
            json!([1, 1])
        );
        watch.ok("log s").says("{+two+}");
        watch.ok("diff HEAD~1 HEAD").says("1 change");
        watch.ok("report --commit");
        assert_eq!(
            watch.ok("verify --format json").json()["unchecked"],
            json!([])
        );
        watch.git(&["fsck", "--strict"]);
        assert_eq!(watch.git(&["status", "--porcelain"]), "?? servers.json\n");
    }
}

#[test]
fn a_day_far_ahead_is_refused_and_can_be_dropped() {
    let mut watch = three_runs();
    let approved = watch.read("baseline.json");
    watch.day = 3653;
    watch
        .exits(2, "check --commit")
        .says("DRIFTLOG_CONFIRM_DATE=2040-01-01");

    watch.set_env("DRIFTLOG_CONFIRM_DATE", "2040-01-01");
    watch.serve_all(&["s", "new"], &saying("four"));
    commit_all(&watch, "Watch another");
    watch.daily(3653);
    watch.day = 3;
    follow_advice(&watch, &watch.exits(2, "check --commit"));
    assert_eq!(watch.read("baseline.json"), approved);
    assert_eq!(watch.git(&["status", "--porcelain"]), "");
    watch.ok("verify").says("1 run dropped").says("wrong clock");

    watch.daily(3);
    watch.ok("verify");
    assert_eq!(
        pick(
            &watch.analyse(),
            "observed_days changes servers/new/first_observed"
        ),
        json!([2, 3, "2030-01-03"])
    );
}
