//! One real change counts once, however two branches that recorded it are combined.

use serde_json::json;

use crate::checkouts::commit_all;
use crate::support::{Watch, pick, saying};

/// Each is a day, and the version that `s` served on it.
type Days = &'static [(u64, &'static str)];

fn record(watch: &mut Watch, days: Days, hour: u32) {
    for &(day, version) in days {
        let mut state = saying(version);
        state["version"] = version.into();
        watch.serve("s", state);
        watch.day = day;
        watch.set_env("DRIFTLOG_NOW", format!("{}T{hour:02}:00:00Z", watch.date()));
        watch.daily(day);
    }
}

fn first_day() -> Watch {
    let mut watch = Watch::new();
    let mut state = saying("1");
    state["version"] = "1".into();
    watch.serve("s", state);
    watch.baseline();
    commit_all(&watch, "Watch s");
    watch
}

fn two_branches(main: Days, side: Days) -> Watch {
    let mut watch = first_day();
    watch.git(&["checkout", "--quiet", "-b", "side"]);
    record(&mut watch, side, 6);
    watch.git(&["checkout", "--quiet", "main"]);
    record(&mut watch, main, 7);
    watch
}

#[track_caller]
fn assert_goes_on_with_one_change(watch: &mut Watch) {
    record(watch, &[(9, "2")], 8);
    assert_eq!(
        pick(&watch.analyse(), "changes by_cause"),
        json!([1, {"release": 1}])
    );
    watch.ok("verify");
}

const BRANCHES: [(Days, Days); 3] = [
    (&[(2, "2"), (3, "2")], &[(2, "1")]),
    (&[(2, "1"), (3, "2")], &[(2, "2")]),
    (&[(2, "2")], &[(3, "2")]),
];

#[test]
fn a_merge_passes_and_counts_the_change_once() {
    for (main, side) in BRANCHES {
        for choice in ["-Xtheirs", "-Xours"] {
            let mut watch = two_branches(main, side);
            let cited = watch.ok("verify --format json").json()["record"]["digest"].clone();
            watch.git(&["merge", "--quiet", "--no-edit", choice, "side"]);
            assert_eq!(watch.analyse()["changes"], 1, "{main:?} {choice}");

            let is_same_date = side[0].0 == 2;
            let note = if is_same_date {
                "left out 1 run"
            } else {
                "a later answer"
            };
            watch.ok("verify").says(note);
            let status = if is_same_date && choice == "-Xtheirs" {
                2
            } else {
                0
            };
            watch.exits(
                status,
                &format!("verify --contains {}", cited.as_str().unwrap()),
            );
            assert_goes_on_with_one_change(&mut watch);
        }
    }
}

#[test]
fn a_merge_that_discards_whole_days_must_be_declared() {
    let mut watch = two_branches(&[(2, "2")], &[(3, "2")]);
    watch.git(&["merge", "--quiet", "--no-edit", "-s", "ours", "side"]);
    watch.exits(2, "verify").says("dropped 1 run of 2030-01-03");
    watch.ok("correct --reason duplicate --commit");
    assert_goes_on_with_one_change(&mut watch);
}

#[test]
fn a_rebase_counts_the_change_once() {
    for (main, side) in BRANCHES {
        for choice in ["-Xtheirs", "-Xours"] {
            let mut watch = two_branches(main, side);
            watch.git(&["rebase", "--quiet", choice, "side"]);
            assert_eq!(watch.analyse()["changes"], 1, "{main:?} {choice}");
            watch.ok("correct --reason rebased --commit");
            assert_goes_on_with_one_change(&mut watch);
        }
    }
}

#[test]
fn reverting_the_day_of_a_change_moves_it_to_the_next() {
    let mut watch = first_day();
    record(&mut watch, &[(2, "2"), (3, "2")], 6);
    watch.git(&["revert", "--no-edit", "-Xours", "HEAD~2"]);
    assert_eq!(
        pick(&watch.analyse(), "observed_days changes"),
        json!([1, 1])
    );
    watch.exits(2, "verify").says("dropped 1 run of 2030-01-02");

    record(&mut watch, &[(4, "2")], 6);
    watch.ok("correct --reason reverted --commit");
    assert_goes_on_with_one_change(&mut watch);
}
