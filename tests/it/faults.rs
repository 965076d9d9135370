//! Kills, full disks and damaged files.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Ran, Watch, files_under, pick, read_json, saying};

const SERVERS: [&str; 3] = ["a", "b", "c"];
const CHECK: &[&str] = &["check", "--commit", "--fail-on", "none"];
const APPROVE: &[&str] = &["approve", "--commit"];

/// Every run that is recorded, as its file and id.
fn recorded_runs(watch: &Watch) -> Vec<String> {
    let mut runs = Vec::new();
    for path in files_under(&watch.dir.join("observations")) {
        for run in read_json(&path)["runs"].as_array().unwrap() {
            runs.push(format!("{} {}", path.display(), run["id"]));
        }
    }
    runs
}

/// Moves to the next day, on which every server has changed.
fn next_day(watch: &mut Watch) {
    watch.day += 1;
    let state = json!({"prompts": [{"name": "p", "description": watch.day}]});
    watch.serve_all(&SERVERS, &state);
}

fn start(watch: &Watch, args: &[&str]) -> Child {
    watch.command(args).stdout(Stdio::null()).spawn().unwrap()
}

/// Runs a command to its end, and returns how long it took.
fn time(watch: &Watch, args: &[&str]) -> Duration {
    let started = Instant::now();
    assert!(start(watch, args).wait().unwrap().success());
    started.elapsed()
}

/// Starts a command and kills it after a delay. Returns false if it had ended by then.
fn kill_after(watch: &Watch, args: &[&str], delay: Duration) -> bool {
    let mut child = start(watch, args);
    std::thread::sleep(delay);
    child.kill().unwrap();
    child.wait().unwrap().code().is_none()
}

/// Runs the day's job again, and requires a sound dataset that has lost no run.
fn assert_recovers(watch: &mut Watch) {
    let runs_before = recorded_runs(watch);
    assert!(watch.json("baseline.json").is_object());
    watch.daily(watch.day);
    let runs_after = recorded_runs(watch);
    assert!(runs_before.iter().all(|run| runs_after.contains(run)));
    watch.ok("verify");
    watch.git(&["fsck", "--strict"]);
    assert_eq!(
        watch.git(&["status", "--porcelain", "--ignored"]),
        "?? servers.json\n"
    );
}

/// `DRIFTLOG_KILLS=200` makes it the long version.
#[test]
fn a_job_killed_at_any_point_loses_nothing() {
    let wanted_kills: u64 = match std::env::var("DRIFTLOG_KILLS") {
        Ok(number) => number.parse().unwrap(),
        Err(_) => 6,
    };
    let mut watch = Watch::new();
    watch.serve_all(&SERVERS, &json!({"prompts": [{"name": "p"}]}));
    watch.baseline();

    // One undisturbed day shows how long each command takes.
    next_day(&mut watch);
    let mut check_time = time(&watch, CHECK);
    let mut approve_time = time(&watch, APPROVE);

    let mut rng = fastrand::Rng::with_seed(8);
    let mut kills = 0;
    while kills < wanted_kills {
        next_day(&mut watch);
        let was_killed = if rng.bool() {
            // A check writes at its end, so late moments are drawn more often.
            kill_after(&watch, CHECK, check_time.mul_f64(rng.f64().powf(0.25)))
        } else {
            check_time = time(&watch, CHECK);
            kill_after(&watch, APPROVE, approve_time.mul_f64(rng.f64()))
        };
        if was_killed {
            kills += 1;
        } else {
            // The machine may have been busier when the approval was timed.
            approve_time = approve_time.mul_f64(0.9);
        }
        assert_recovers(&mut watch);
    }

    let changes = SERVERS.len() * (watch.day as usize - 1);
    assert_eq!(
        pick(&watch.analyse(), "changes never_approved"),
        json!([changes, 0])
    );
    let baseline_commits = watch.git(&["log", "--oneline", "--", "baseline.json"]);
    assert_eq!(baseline_commits.lines().count(), changes + 1);
}

/// Runs eleven days on the small disk at `/mnt`, which has more room left each day. Each day's job
/// runs once with the disk nearly full, and again after room is made.
const FULL_DISK_JOB: &str = r#"
    set -e
    driftlog=$1 state=$2 capture=$3
    record() { "$driftlog" check --from "$capture" --commit --fail-on none && "$driftlog" approve --commit; }

    cp -a . /mnt/dataset
    cd /mnt/dataset
    failures=0
    for free_pages in 0 2 4 6 8 10 12 14 17 20 24; do
        export DRIFTLOG_NOW="2030-02-$(printf %02d $((free_pages + 1)))T05:00:00Z"
        echo "{\"instructions\": \"text $free_pages\"}" > "$state"
        "$driftlog" probe --out "$capture" 2> /dev/null

        head -c $((free_pages * 4096)) /dev/zero > /mnt/room
        cat /dev/zero > /mnt/filler 2> /dev/null || rm /mnt/room
        status=0
        record > /dev/null || status=$?
        case $status in
            0) ;;
            2) failures=$((failures + 1)) ;;
            *) exit 9 ;;
        esac

        rm /mnt/filler
        record > /dev/null
        "$driftlog" verify > /dev/null
        git fsck --strict --no-dangling
        test "$(git status --porcelain)" = '?? servers.json'
    done
    test $failures -ge 5
    "$driftlog" analyse --format json"#;

/// The disk is a small tmpfs in a namespace of the test's own.
#[test]
fn a_full_disk_loses_nothing() {
    let mut watch = Watch::new();
    watch.serve("a", json!({"instructions": "{{env:TEXT}}"}));
    watch.baseline();

    let mut command = watch.program("bwrap");
    command
        .args(["--dev-bind", "/", "/"])
        .args(["--size", "4194304", "--tmpfs", "/mnt"])
        .args(["sh", "-c", FULL_DISK_JOB, "job"])
        .arg(env!("CARGO_BIN_EXE_driftlog"))
        .arg(watch.root.path().join("a.state.json"))
        .arg(watch.root.path().join("capture.json"));
    let ran = Ran::of(&mut command)
        .exited(0)
        .says("No space left on device");
    assert_eq!(
        pick(&ran.json(), "observed_days changes never_approved"),
        json!([11, 11, 0])
    );
}

fn two_days() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", saying("one"));
    watch.baseline();
    watch.serve("s", saying("two"));
    watch.daily(2);
    watch
}

/// Replaces some text in a file, runs `verify`, requires it to fail, and restores the file.
#[track_caller]
fn verify_after_edit(watch: &Watch, file: &str, from: &str, to: &str) -> Ran {
    let sound = watch.read(file);
    watch.write(file, &sound.replacen(from, to, 1));
    let ran = watch.exits(2, "verify");
    watch.write(file, &sound);
    ran
}

#[test]
fn verify_names_each_kind_of_damage() {
    let watch = two_days();
    let baseline = watch.json("baseline.json");
    let digest = baseline["servers"]["s"]["digest"].as_str().unwrap();
    let hex = digest.trim_start_matches("sha256:");
    let surface = format!("surfaces/by-server/s/{hex}.json");

    verify_after_edit(&watch, "baseline.json", r#""two""#, r#""2""#)
        .says("baseline.json has a wrong digest or key for tool s/t")
        .says("approves a s/t that was never observed");
    verify_after_edit(
        &watch,
        "baseline.json",
        r#""observed": "2030-01-02"#,
        r#""observed": "2030-01-07"#,
    )
    .says("when no answer of it is recorded");
    verify_after_edit(&watch, "observations.csv", "02,1,1,1,1", "02,1,1,1,0")
        .says("should have the row 2030-01-02,1,1,1,1");
    verify_after_edit(
        &watch,
        "observations/2030-01-01.json",
        "  \"runs",
        "<<<<<<< HEAD\n  \"runs",
    )
    .says("2030-01-01.json has an unresolved merge conflict at line 4");
    verify_after_edit(
        &watch,
        "findings/2030-01-02.json",
        r#""ok""#,
        r#""crashed""#,
    )
    .says("findings/2030-01-02.json is missing or does not list the same runs");
    verify_after_edit(&watch, "surfaces/2030-01-02.json", hex, &"0".repeat(64))
        .says("surfaces/2030-01-02.json is missing or does not list the same runs");
    verify_after_edit(&watch, &surface, r#""two""#, r#""2""#)
        .says("does not have the digest that its name gives");
    watch.ok("verify").says("0 problems");

    std::fs::remove_file(watch.dir.join(&surface)).unwrap();
    watch
        .exits(2, "verify")
        .says(&format!("{surface} is missing"));
}

#[test]
fn a_damaged_file_is_named_and_never_overwritten() {
    let watch = two_days();
    for (file, status) in [
        ("baseline.json", 3),
        ("observations.csv", 2),
        ("observations/2030-01-02.json", 2),
        ("findings/2030-01-02.json", 2),
        ("servers.json", 2),
    ] {
        let sound = watch.read(file);
        watch.write(file, &format!("<<<<<<< HEAD\n{sound}"));
        let files = watch.files();
        watch
            .exits(status, "check --commit")
            .says(file)
            .says("merge conflict");
        assert_eq!(watch.files(), files);
        watch.write(file, &sound);
    }

    let sound = watch.read("baseline.json");
    watch.write(
        "baseline.json",
        &sound.replace(r#""format": 1"#, r#""format": 2"#),
    );
    watch.exits(3, "check").says("upgrade driftlog");
    watch.exits(2, "baseline --force").says("upgrade driftlog");
}

#[test]
fn a_csv_that_a_spreadsheet_saved_is_read_and_rewritten() {
    let mut watch = two_days();
    let plain = watch.read("observations.csv");
    watch.write(
        "observations.csv",
        "\u{feff}date;watched;reachable;tools;drift_changes\r\n01/01/2030;1;1;1;0\r\n02/01/2030;1;1;1;1\r\n",
    );
    watch.ok("verify");
    watch.daily(3);
    assert_eq!(
        watch.read("observations.csv"),
        plain + "2030-01-03,1,1,1,0\n"
    );
}
