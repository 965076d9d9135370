//! `baseline`, `check` and `approve`, day after day.

use serde_json::{Value, json};

use crate::support::{Ran, Watch, pick, pluck, read_json, saying, shared, tool};

fn subjects(watch: &Watch) -> Vec<String> {
    watch
        .git(&["log", "--reverse", "--format=%s", "--", "baseline.json"])
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_change_is_found_shown_and_approved() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.exits(3, "check").says("driftlog baseline");
    watch.baseline();
    watch.exits(2, "baseline").says("--force");
    let approved = watch.read("baseline.json");

    watch.day = 2;
    watch.serve(
        "notes",
        json!({"version": "1.1.0", "tools": [tool("t", "Reads any note.")]}),
    );
    let result = watch.exits(1, "check --commit --format json").json();
    assert_eq!(
        pick(
            &result,
            "date watched reachable tools new_servers unwatched_or_unreachable"
        ),
        json!(["2030-01-02", 1, 1, 1, [], []])
    );
    let diffs = json!([{"op": "replace", "path": "/description", "before": "Reads a note.", "after": "Reads any note."}]);
    assert_eq!(
        pluck(
            &result["changes"],
            "server kind name tool severity rule rules cause diffs"
        ),
        json!([[
            "notes",
            "tool",
            "t",
            "t",
            "high",
            "DRIFT-003",
            ["DRIFT-003"],
            "release",
            diffs
        ]])
    );
    assert_eq!(watch.read("baseline.json"), approved);
    watch
        .ok("check --no-record --fail-on critical")
        .says("/description  Reads [-a-]{+any+} note.");

    watch
        .run(&[
            "approve",
            "--commit",
            "--by",
            "reviewer",
            "--note",
            "Looks fine.",
        ])
        .exited(0);
    assert_eq!(
        watch
            .git(&["log", "-1", "--format=%aI%n%B"])
            .replace("+00:00", "Z"),
        "2030-01-02T05:00:00Z\nnotes 1.0.0 -> 1.1.0: 1 changed\n\n- modified tool t (high, release): DRIFT-003\n\nLooks fine.\n\n\
         Server: notes\nKind: drift\nCause: release\nObserved: 2030-01-02\nApproved-by: reviewer\n\n"
    );
    assert_eq!(
        watch.read("observations.csv"),
        "date,watched,reachable,tools,drift_changes\n2030-01-01,1,1,1,0\n2030-01-02,1,1,1,1\n"
    );
    watch.ok("check").says("No drift");
    watch.ok("verify");
}

#[test]
fn two_playwright_releases_give_a_readable_commit() {
    let Some(corpus) = shared("corpus/playwright__mcp") else {
        return;
    };
    let release = |version: &str| json!({"version": version, "tools": read_json(corpus.join(format!("{version}.json")))["tools"]});
    let mut watch = Watch::new();
    watch.serve("playwright", release("0.0.70"));
    watch.baseline();
    watch.serve("playwright", release("0.0.71"));
    let changes = watch.daily(2)["changes"].as_array().unwrap().clone();

    let patch = watch.git(&["log", "-1", "-p", "--", "baseline.json"]);
    assert!(
        patch.contains("playwright 0.0.70 -> 0.0.71: ")
            && patch.contains("\n     \"playwright\": {\n-      \"digest\"")
    );
    let mut texts = 0;
    for change in changes.iter().filter(|change| change["op"] == "modified") {
        assert!(
            patch.contains(&format!(
                "\n         {}: {{\n-          \"digest\"",
                change["tool"]
            )),
            "{change}"
        );
        for diff in change["diffs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|diff| diff["before"].is_string() && diff["after"].is_string())
        {
            for (sign, text) in [('-', &diff["before"]), ('+', &diff["after"])] {
                assert!(
                    patch
                        .lines()
                        .any(|line| line.starts_with(sign) && line.contains(&text.to_string())),
                    "{text}"
                );
            }
            texts += 1;
        }
    }
    assert!(texts > 0);
}

/// The figures are worked out by hand, in the comments at the end.
#[test]
fn a_month_of_days_is_counted_as_the_methodology_says() {
    let mut watch = Watch::new();
    for name in [
        "steady",
        "down",
        "away",
        "old",
        "edited",
        "reverts",
        "unapproved",
    ] {
        watch.serve(name, saying("one"));
    }
    watch.baseline();
    let mut away = Value::Null;
    for day in (2..=30).filter(|day| *day != 10) {
        watch.day = day;
        match day {
            3 => watch.serve("late", saying("one")),
            4 => watch.serve("late", saying("two")),
            8 => watch.serve("down", json!({"on": {"start": "sys.exit(1)"}})),
            15 => watch.serve("down", saying("two")),
            12 => away = watch.unlist("away"),
            16 => {
                watch.mock("away", &saying("two"));
                watch.list("away", away.take());
            }
            17 => {
                let entry = watch.unlist("old");
                watch.list("new", entry);
                watch.edit("new", "watch", json!({"was": "old"}));
            }
            18 => drop(watch.mock("old", &saying("two"))),
            19 => {
                watch.edit("edited", "env", json!({"MODE": "full"}));
                watch.serve("edited", saying("two"));
            }
            20 => {
                watch.check();
                watch.serve(
                    "late",
                    json!({"tools": [tool("t", "three"), tool("u", "new")]}),
                );
            }
            21 => watch.serve("reverts", saying("two")),
            22 => watch.serve("reverts", saying("one")),
            24 => watch.serve("unapproved", saying("two")),
            _ => {}
        }
        let pending = pluck(&watch.check()["changes"], "server first_seen");
        if (24..=27).contains(&day) {
            assert_eq!(pending, json!([["unapproved", "2030-01-24"]]));
        }
        if !matches!(day, 3..=5 | 24..=26) {
            watch.ok("approve --commit");
        }
    }

    let analysis = watch.analyse();
    let expected = [
        // Days 2 to 30, less the missed 10th.
        ("steady", json!(["2030-01-01", 28, 0, 0])),
        // Adopted on the 6th, so its change on the 4th is not drift. Two changes in the re-run of the 20th.
        ("late", json!(["2030-01-06", 23, 2, 1])),
        // Silent from the 8th to the 14th, six of which were run. Its change counts on the 15th.
        ("down", json!(["2030-01-01", 22, 1, 1])),
        // Days 2 to 11 less the 10th, then 17 to 30: the 16th opens a window, and its difference is not drift.
        ("away", json!(["2030-01-01", 23, 0, 0])),
        ("new", json!(["2030-01-01", 28, 1, 1])),
        // The 19th has a change of ours, and so is not observed.
        ("edited", json!(["2030-01-01", 27, 0, 0])),
        ("reverts", json!(["2030-01-01", 28, 2, 2])),
        // Once, however late it is approved.
        ("unapproved", json!(["2030-01-01", 28, 1, 1])),
    ];
    assert_eq!(
        analysis["servers"].as_object().unwrap().len(),
        expected.len()
    );
    for (name, figures) in expected {
        assert_eq!(
            pick(
                &analysis["servers"][name],
                "first_observed observed_days changes change_days"
            ),
            figures,
            "{name}"
        );
    }
    assert_eq!(
        pick(
            &analysis,
            "observed_days changes change_days adopted_tools apart"
        ),
        json!([207, 7, 6, 8, {"config": {"high": 1}}])
    );
    // The 15th does not follow an answer. Its surfaces were valid for 14 days, and for 15 more when last seen.
    let down = pick(
        &analysis["servers"]["down"],
        "rate next_day/count next_day/of availability/of survival/spells survival/median_days",
    );
    assert_eq!(down, json!([1.0 / 22.0, 0, 21, 28, 2, 14]));
    let in_csv: u64 = watch
        .read("observations.csv")
        .lines()
        .skip(1)
        .map(|row| row.rsplit(',').next().unwrap().parse::<u64>().unwrap())
        .sum();
    assert_eq!(in_csv, 7);
    let kinds = watch.git(&[
        "log",
        "--reverse",
        "--format=%(trailers:key=Kind,valueonly,separator=)",
        "--",
        "baseline.json",
    ]);
    assert_eq!(
        kinds.replace('\n', " "),
        "adoption adoption drift return rename drift config drift drift drift drift "
    );
    watch.ok("verify");
}

#[test]
fn a_quiet_day_leaves_the_baseline_alone_from_anywhere() {
    let mut watch = Watch::new();
    let state = |required: [&str; 2], version| {
        let odd = json!({"name": "z", "description": "In {{cwd}} at {{env:TZ}} for {{env:HOME}}", "inputSchema": {"required": required}});
        json!({"version": version, "tools": [odd, tool("a", "é\u{202e}")], "page_size": 1})
    };
    watch.serve("s", state(["a", "b"], "1"));
    watch.baseline();
    let approved = watch.read("baseline.json");
    assert!(
        approved.contains("In /srv/probe at UTC for /home/probe") && approved.contains(r"é\u202e")
    );

    watch.serve("s", state(["b", "a"], "2"));
    let clone = watch.root.path().join("elsewhere");
    watch.git(&["clone", "--quiet", ".", clone.to_str().unwrap()]);
    std::fs::copy(watch.dir.join("servers.json"), clone.join("servers.json")).unwrap();
    watch.dir = clone;
    watch.env = [
        ("TZ", "Pacific/Kiritimati"),
        ("LC_ALL", "tr_TR.UTF-8"),
        ("USER", "other"),
    ]
    .map(|(a, b)| (a.into(), b.into()))
    .into();
    let result = watch.daily(2);
    assert_eq!(
        pick(&result, "changes servers/s/moved/release"),
        json!([[], ["1", "2"]])
    );
    assert_eq!(watch.read("baseline.json"), approved);
    assert_eq!(subjects(&watch), ["Adopt 1 server with 2 tools"]);
    let root = watch.root.path().to_str().unwrap();
    assert!(
        watch
            .files()
            .iter()
            .all(|(path, text)| path.ends_with("servers.json") || !text.contains(root))
    );
}

#[test]
fn commits_hold_one_server_each_and_leave_other_work_alone() {
    let mut watch = Watch::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| watch.serve(name, saying("one")));
    watch.write("staged.txt", "mine");
    watch.write("observations/notes.txt", "mine");
    watch.git(&["add", "staged.txt"]);
    watch.git(&["config", "core.autocrlf", "true"]);
    let status = watch.git(&["status", "--porcelain", "--untracked-files=all"]);
    watch.baseline();

    ["a", "c"]
        .iter()
        .for_each(|name| watch.serve(name, saying("two")));
    watch.day = 2;
    watch.exits(1, "check");
    watch.ok("approve a");
    watch.ok("approve --commit");
    assert_eq!(
        subjects(&watch)[1..],
        ["a 1.0.0: 1 changed", "c 1.0.0: 1 changed"]
    );
    assert_eq!(
        watch.git(&["status", "--porcelain", "--untracked-files=all"]),
        status
    );
    assert_eq!(
        watch.git(&["show", "--format=", "--name-only", "HEAD"]),
        "baseline.json\n"
    );
    assert_eq!(watch.analyse()["changes"], 2);
    watch.git(&["fsck", "--strict"]);
}

#[test]
fn approval_can_be_partial_and_never_probes() {
    let mut watch = Watch::new();
    watch.serve(
        "s",
        json!({"tools": [tool("a", "one"), tool("b", "one"), tool("c", "Goes away.")]}),
    );
    watch.baseline();
    watch.day = 2;
    watch.serve("s", json!({"tools": [tool("a", "two"), tool("b", "two")]}));
    watch.check();
    watch.serve("s", json!({"tools": [tool("a", "unseen")]}));

    watch.exits(2, "approve --tool s/absent").says("absent");
    watch.exits(2, "approve absent").says("It listed: s");
    watch
        .ok("approve --tool s/a --tool c --commit")
        .says("1 removed, 1 changed");
    let tools = &watch.json("baseline.json")["servers"]["s"]["tools"];
    assert_eq!(
        pick(tools, "a/definition/description b/definition/description c"),
        json!(["two", "one", null])
    );
    assert_eq!(
        pick(&watch.analyse(), "changes never_approved"),
        json!([3, 1])
    );
    watch.ok("verify");
}

#[test]
fn later_runs_add_to_a_day_and_only_says_nothing_of_the_rest() {
    let mut watch = Watch::new();
    ["a", "b"]
        .iter()
        .for_each(|name| watch.serve(name, saying("one")));
    watch.baseline();
    watch.day = 2;
    watch.serve("a", saying("two"));
    watch.check();
    watch.serve("a", json!({"on": {"start": "sys.exit(1)"}}));
    watch.exits(1, "check --commit").says("coverage is 50%");
    watch.day = 3;
    assert_eq!(
        pick(
            &watch.ok("check --commit --only b --format json").json(),
            "watched unwatched_or_unreachable"
        ),
        json!([1, []])
    );
    watch.ok("approve --commit").says("approved a ");
    watch.exits(2, "check --only bb").says("Did you mean \"b\"");
    watch.serve("a", saying("two"));
    watch.daily(4);

    assert_eq!(
        watch.json("observations/2030-01-02.json")["runs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert!(
        watch
            .read("observations.csv")
            .ends_with("2030-01-02,2,2,2,1\n2030-01-03,1,1,1,0\n2030-01-04,2,2,2,0\n")
    );
    assert_eq!(
        pick(
            &watch.analyse(),
            "servers/a/observed_days servers/b/observed_days changes"
        ),
        json!([2, 3, 1])
    );
    watch.day = 3;
    watch.exits(2, "check").says("already holds 2030-01-04");
}

#[test]
fn no_record_writes_nothing_and_skipped_servers_cost_no_coverage() {
    let mut watch = Watch::new();
    watch.serve("local", saying("one"));
    watch.serve("networked", saying("one"));
    watch.edit("networked", "watch", json!({"network": true}));
    watch.list("hosted", json!({"url": "http://127.0.0.1:9/mcp"}));
    watch.list("off", json!({"command": "absent", "disabled": true}));
    watch.ok("baseline --no-remote");
    let files = watch.files();
    watch.day = 2;
    let result = watch
        .ok("check --no-record --no-remote --min-coverage 100 --format json")
        .json();
    assert_eq!(
        pick(
            &result["servers"],
            "networked/fetch_status hosted/fetch_status off/fetch_status"
        ),
        json!(["skipped", "skipped", "skipped"])
    );
    assert_eq!(watch.files(), files);
}

#[test]
fn a_part_that_fails_is_neither_a_removal_nor_a_hiding_place() {
    let mut watch = Watch::new();
    let state = |text: &str| json!({"tools": [], "prompts": [{"name": "p", "description": text}]});
    watch.serve("s", state("one"));
    watch.baseline();
    watch.serve(
        "s",
        json!({"tools": [], "refuse": {"prompts/list": -32000}}),
    );
    assert_eq!(pick(&watch.daily(2), "reachable changes"), json!([1, []]));
    watch.serve("s", state("two"));
    assert_eq!(
        pluck(&watch.daily(3)["changes"], "kind name tool op"),
        json!([["prompt", "p", null, "modified"]])
    );
    watch.serve("s", json!({"tools": []}));
    assert_eq!(
        pluck(&watch.daily(4)["changes"], "kind op"),
        json!([["prompt", "removed"]])
    );
    assert_eq!(watch.analyse()["changes"], 2);
    watch.ok("verify");
}

#[test]
fn two_runs_at_once_take_turns() {
    let mut watch = Watch::new();
    watch.serve("s", saying("one"));
    watch.baseline();
    watch.day = 2;
    watch.serve(
        "s",
        json!({"tools": [tool("t", "two")], "on": {"start": "time.sleep(0.3)"}}),
    );
    let piped = std::process::Stdio::piped;
    let runs = [(); 3].map(|()| {
        watch
            .command(&["check", "--commit"])
            .stdout(piped())
            .stderr(piped())
            .spawn()
            .unwrap()
    });
    for run in runs {
        Ran::from(run.wait_with_output().unwrap()).exited(1);
    }
    let changes = pluck(
        &watch.json("observations/2030-01-02.json")["runs"],
        "changes/0/name",
    );
    assert_eq!(changes, json!([["t"], [null], [null]]));
    watch.ok("verify");
}
