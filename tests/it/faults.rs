//! Kills, full disks and damaged files.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::support::{Ran, Watch, saying};

const SERVERS: [&str; 3] = ["a", "b", "c"];

/// Every run that is recorded, as its date and id.
fn recorded(watch: &Watch) -> Vec<String> {
    let days = watch
        .files()
        .into_iter()
        .filter(|(path, _)| path.starts_with("observations"));
    let ids = |(path, text): (std::path::PathBuf, String)| {
        let day: serde_json::Value = serde_json::from_str(&text).unwrap();
        day["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| format!("{} {}", path.display(), run["id"]))
            .collect::<Vec<_>>()
    };
    days.flat_map(ids).collect()
}

/// `DRIFTLOG_KILLS=200` makes it the long version.
#[test]
fn a_job_killed_at_any_point_loses_nothing() {
    let kills: u64 = std::env::var("DRIFTLOG_KILLS").map_or(6, |kills| kills.parse().unwrap());
    let mut watch = Watch::new();
    SERVERS
        .iter()
        .for_each(|name| watch.serve(name, json!({"prompts": [{"name": "p"}]})));
    watch.baseline();
    let steps = [
        &["check", "--commit", "--fail-on", "none"][..],
        &["approve", "--commit"],
    ];
    let (mut rng, mut durations, mut killed, mut days) =
        (fastrand::Rng::with_seed(8), [None; 2], 0, 0);
    while killed < kills {
        (watch.day, days) = (watch.day + 1, days + 1);
        SERVERS.iter().for_each(|name| {
            watch.serve(
                name,
                json!({"prompts": [{"name": "p", "description": watch.day}]}),
            )
        });
        let victim = rng.usize(..2);
        for (step, duration) in durations.iter_mut().enumerate() {
            let (start, mut run) = (
                Instant::now(),
                watch
                    .command(steps[step])
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap(),
            );
            let Some(usual): Option<std::time::Duration> = duration.filter(|_| step == victim)
            else {
                assert!(run.wait().unwrap().success());
                *duration = Some(start.elapsed());
                continue;
            };
            // The writing comes last, so late points are drawn more often.
            std::thread::sleep(usual.mul_f64(rng.f64().powf(if step == 0 { 0.25 } else { 1.0 })));
            run.kill().unwrap();
            killed += u64::from(run.wait().unwrap().code().is_none());
            break;
        }
        let before = recorded(&watch);
        watch.json("baseline.json");
        watch.daily(watch.day);
        let after = recorded(&watch);
        assert!(before.iter().all(|run| after.contains(run)));
        watch.ok("verify");
        watch.git(&["fsck", "--strict"]);
        assert_eq!(
            watch.git(&["status", "--porcelain", "--ignored"]),
            "?? servers.json\n"
        );
    }
    let changes = SERVERS.len() * days;
    assert_eq!(
        crate::support::pick(&watch.analyse(), "changes never_approved"),
        json!([changes, 0])
    );
    assert_eq!(
        watch
            .git(&["log", "--oneline", "--", "baseline.json"])
            .lines()
            .count(),
        changes + 1
    );
}

/// The disk is a small tmpfs in a namespace of the test's own, with more room left on each day.
#[test]
fn a_full_disk_loses_nothing() {
    let mut watch = Watch::new();
    watch.serve("a", json!({"instructions": "{{env:TEXT}}"}));
    watch.baseline();
    let job = r#"
        set -e; cp -a . /mnt/d; cd /mnt/d; failures=0
        for pages in 0 2 4 6 8 10 12 14 17 20 24; do
            export DRIFTLOG_NOW="2030-02-$(printf %02d $((pages + 1)))T05:00:00Z"
            echo "{\"instructions\": \"text $pages\"}" > "$2"
            "$1" probe --out "$3" 2> /dev/null
            head -c $((pages * 4096)) /dev/zero > /mnt/room
            cat /dev/zero > /mnt/filler 2> /dev/null || rm /mnt/room
            status=0; { "$1" check --from "$3" --commit --fail-on none && "$1" approve --commit; } > /dev/null || status=$?
            case $status in 0) ;; 2) failures=$((failures + 1)) ;; *) exit 9 ;; esac
            rm /mnt/filler
            "$1" check --from "$3" --commit --fail-on none > /dev/null
            "$1" approve --commit > /dev/null
            "$1" verify > /dev/null; git fsck --strict --no-dangling; test "$(git status --porcelain)" = '?? servers.json'
        done
        test $failures -ge 5; "$1" analyse --format json"#;
    let [state, capture] =
        ["a.state.json", "capture.json"].map(|file| watch.root.path().join(file));
    let mut command = watch.program("bwrap");
    command.args([
        "--dev-bind",
        "/",
        "/",
        "--size",
        "4194304",
        "--tmpfs",
        "/mnt",
        "sh",
        "-c",
        job,
        "job",
        env!("CARGO_BIN_EXE_driftlog"),
    ]);
    let ran = Ran::from(command.args([state, capture]).output().unwrap())
        .exited(0)
        .says("No space left on device");
    assert_eq!(
        crate::support::pick(&ran.json(), "observed_days changes never_approved"),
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

#[test]
fn verify_names_each_kind_of_damage() {
    let watch = two_days();
    let digest = watch.json("baseline.json")["servers"]["s"]["digest"]
        .as_str()
        .unwrap()
        .replace("sha256:", "");
    let surface = format!("surfaces/by-server/s/{digest}.json");
    for (file, from, to, expected) in [
        (
            "baseline.json",
            "\"two\"",
            "\"2\"",
            "baseline.json has a wrong digest or key for tool s/t",
        ),
        (
            "baseline.json",
            "\"two\"",
            "\"2\"",
            "approves a s/t that was never observed",
        ),
        (
            "baseline.json",
            "\"observed\": \"2030-01-02",
            "\"observed\": \"2030-01-07",
            "when no answer of it is recorded",
        ),
        (
            "observations.csv",
            "02,1,1,1,1",
            "02,1,1,1,0",
            "should have the row 2030-01-02,1,1,1,1",
        ),
        (
            "observations/2030-01-01.json",
            "  \"runs",
            "<<<<<<< HEAD\n  \"runs",
            "2030-01-01.json has an unresolved merge conflict at line 4",
        ),
        (
            "findings/2030-01-02.json",
            "\"ok\"",
            "\"crashed\"",
            "findings/2030-01-02.json is missing or does not list the same runs",
        ),
        (
            "surfaces/2030-01-02.json",
            &digest,
            &"0".repeat(64),
            "surfaces/2030-01-02.json is missing or does not list the same runs",
        ),
        (
            &surface,
            "\"two\"",
            "\"2\"",
            "does not have the digest that its name gives",
        ),
    ] {
        let sound = watch.read(file);
        watch.write(file, &sound.replacen(from, to, 1));
        watch.exits(2, "verify").says(expected);
        watch.write(file, &sound);
    }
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
    watch.write(
        "baseline.json",
        &watch
            .read("baseline.json")
            .replace("\"format\": 1", "\"format\": 2"),
    );
    watch.exits(3, "check").says("upgrade driftlog");
    watch.exits(2, "baseline --force").says("upgrade driftlog");
}

#[test]
fn a_csv_that_a_spreadsheet_saved_is_read_and_mended() {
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
