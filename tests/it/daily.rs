//! `baseline`, `check` and `approve`, day after day.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{
    Hosted, Ran, Watch, crashing, pick, pluck, project_root, read_json, saying, tool,
};

/// The subjects of the commits that changed the baseline, oldest first.
fn baseline_commits(watch: &Watch) -> Vec<String> {
    let log = watch.git(&["log", "--reverse", "--format=%s", "--", "baseline.json"]);
    log.lines().map(str::to_owned).collect()
}

const APPROVAL_COMMIT: &str = "\
2030-01-02T05:00:00Z
notes 1.0.0 -> 1.1.0: 1 changed

- text: modified tool t (high, release): DRIFT-003 description-changed

Looks fine.

Server: notes
Kind: drift
Cause: release
Impact: text
Observed: 2030-01-02
Approved-by: reviewer

";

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
    let changes = &result["changes"];
    assert_eq!(
        pluck(changes, "server kind name tool"),
        json!([["notes", "tool", "t", "t"]])
    );
    assert_eq!(
        pluck(changes, "severity rule rules cause diffs"),
        json!([["high", "DRIFT-003", ["DRIFT-003"], "release", diffs]])
    );
    assert_eq!(watch.read("baseline.json"), approved);
    watch
        .ok("check --no-record --fail-on critical")
        .says("Reads [-a-]{+any+} note.");

    let mut approve = watch.command(&["approve", "--commit", "--by", "reviewer"]);
    Ran::of(approve.args(["--note", "Looks fine."])).exited(0);
    let commit = watch.git(&["log", "-1", "--format=%aI%n%B"]);
    // Versions of git differ in how they write UTC.
    assert_eq!(commit.replace("+00:00", "Z"), APPROVAL_COMMIT);
    assert_eq!(
        watch.read("observations.csv"),
        "date,watched,reachable,tools,drift_changes\n2030-01-01,1,1,1,0\n2030-01-02,1,1,1,1\n"
    );
    watch.ok("check").says("No drift");
    watch.ok("verify");
}

/// A mock's state with the tools of a real release, from the project's own dataset.
fn playwright_release(version: &str) -> Value {
    let folder = project_root().join("releases");
    let index = read_json(folder.join("playwright.json"));
    let releases = index["releases"].as_array().unwrap();
    let release = releases
        .iter()
        .find(|release| release["version"] == version);
    let digest = release.unwrap()["surface"].as_str().unwrap();
    let hex = digest.trim_start_matches("sha256:");
    let surface = read_json(folder.join(format!("playwright/{hex}.json")));
    let stored_tools = surface["tools"].as_object().unwrap().values();
    let tools: Vec<&Value> = stored_tools.map(|tool| &tool["definition"]).collect();
    json!({"version": version, "tools": tools})
}

/// Whether a patch has a line that starts with this sign and holds this JSON value.
fn has_line(patch: &str, sign: char, value: &Value) -> bool {
    let text = value.to_string();
    patch
        .lines()
        .any(|line| line.starts_with(sign) && line.contains(&text))
}

#[test]
fn two_playwright_releases_give_a_readable_commit() {
    let mut watch = Watch::new();
    watch.serve("playwright", playwright_release("0.0.70"));
    watch.baseline();
    watch.serve("playwright", playwright_release("0.0.71"));
    let result = watch.daily(2);

    let patch = watch.git(&["log", "-1", "-p", "--", "baseline.json"]);
    assert!(patch.contains("playwright 0.0.70 -> 0.0.71: "));
    // The name of the server, and of each changed tool, is the line above its changed digest.
    assert!(patch.contains("\n     \"playwright\": {\n-      \"digest\""));
    let changes = result["changes"].as_array().unwrap();
    let mut changed_texts = 0;
    for change in changes.iter().filter(|change| change["op"] == "modified") {
        let name_above_digest = format!("\n         {}: {{\n-          \"digest\"", change["tool"]);
        assert!(patch.contains(&name_above_digest), "{change}");
        for diff in change["diffs"].as_array().unwrap() {
            if diff["before"].is_string() && diff["after"].is_string() {
                assert!(has_line(&patch, '-', &diff["before"]), "{diff}");
                assert!(has_line(&patch, '+', &diff["after"]), "{diff}");
                changed_texts += 1;
            }
        }
    }
    assert!(changed_texts > 0);
}

/// What happens before the check on each day of [`a_month`].
fn change_servers(watch: &mut Watch) {
    match watch.day {
        3 => watch.serve("late", saying("one")),
        4 => watch.serve("late", saying("two")),
        8 => watch.serve("down", crashing()),
        12 => {
            watch.unlist("away");
        }
        15 => watch.serve("down", saying("two")),
        16 => watch.serve("away", saying("two")),
        17 => {
            let entry = watch.unlist("old");
            watch.list("new", entry);
            watch.edit("new", "watch", json!({"was": "old"}));
        }
        18 => {
            // The entry of `new` still starts the mock called `old`.
            watch.mock("old", &saying("two"));
        }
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
}

/// Thirty days. Nothing runs on the 10th, and nobody approves from the 3rd to the 5th or the 24th to the 26th.
fn a_month() -> Watch {
    let mut watch = Watch::new();
    let servers = [
        "steady",
        "down",
        "away",
        "old",
        "edited",
        "reverts",
        "unapproved",
    ];
    watch.serve_all(&servers, &saying("one"));
    watch.baseline();
    for day in (2..=30).filter(|day| *day != 10) {
        watch.day = day;
        change_servers(&mut watch);
        let pending = pluck(&watch.check()["changes"], "server first_seen");
        if (24..=27).contains(&day) {
            assert_eq!(pending, json!([["unapproved", "2030-01-24"]]));
        }
        if !matches!(day, 3..=5 | 24..=26) {
            watch.ok("approve --commit");
        }
    }
    watch
}

/// The figures are worked out by hand, in the comments.
fn assert_each_servers_month(servers: &Value) {
    let expected = [
        // Days 2 to 30, less the missed 10th.
        ("steady", json!(["2030-01-01", 28, 0, 0])),
        // Adopted on the 6th, so its change on the 4th is not drift. Two changes in the re-run of the 20th.
        ("late", json!(["2030-01-06", 23, 2, 1])),
        // No answer from the 8th to the 14th, in six runs. Its change counts on the 15th.
        ("down", json!(["2030-01-01", 22, 1, 1])),
        // Days 2 to 11 less the 10th, then 17 to 30: the 16th opens a window, and its difference is not drift.
        ("away", json!(["2030-01-01", 23, 0, 0])),
        ("new", json!(["2030-01-01", 28, 1, 1])),
        // The entry was edited on the 19th, so that day is not observed.
        ("edited", json!(["2030-01-01", 27, 0, 0])),
        ("reverts", json!(["2030-01-01", 28, 2, 2])),
        // Its change counts once, however late it is approved.
        ("unapproved", json!(["2030-01-01", 28, 1, 1])),
    ];
    assert_eq!(servers.as_object().unwrap().len(), expected.len());
    let fields = "first_observed observed_days changes change_days";
    for (name, figures) in expected {
        assert_eq!(pick(&servers[name], fields), figures, "{name}");
    }

    // The change on the 15th follows a day without an answer, so it is no next-day change.
    let down = &servers["down"];
    assert_eq!(
        pick(down, "rate next_day/count next_day/of availability/of"),
        json!([1.0 / 22.0, 0, 21, 28])
    );
    // Its first surface lasted 14 days, and its second had lasted 15 when it was last seen.
    assert_eq!(
        pick(&down["survival"], "spells median_days"),
        json!([2, 14])
    );
}

#[test]
fn a_month_of_days_is_counted_as_the_methodology_says() {
    let watch = a_month();
    let analysis = watch.analyse();
    assert_each_servers_month(&analysis["servers"]);
    assert_eq!(
        pick(
            &analysis,
            "observed_days changes change_days adopted_tools apart"
        ),
        json!([207, 7, 6, 8, {"config": {"high": 1}}])
    );

    let mut changes_in_csv = 0;
    for row in watch.read("observations.csv").lines().skip(1) {
        let (_, drift_changes) = row.rsplit_once(',').unwrap();
        changes_in_csv += drift_changes.parse::<u64>().unwrap();
    }
    assert_eq!(changes_in_csv, 7);

    let kind_only = "--format=%(trailers:key=Kind,valueonly,separator=)";
    let kinds = watch.git(&["log", "--reverse", kind_only, "--", "baseline.json"]);
    assert_eq!(
        kinds.replace('\n', " "),
        "adoption adoption drift return rename drift config drift drift drift drift "
    );
    watch.ok("verify");
}

/// A server that repeats its surroundings, and lists the required properties in this order.
fn echoing(version: &str, required: [&str; 2]) -> Value {
    let echo = json!({
        "name": "z",
        "description": "In {{cwd}} at {{env:TZ}} for {{env:HOME}}",
        "inputSchema": {"required": required},
    });
    json!({"version": version, "tools": [echo, tool("a", "é\u{202e}")], "page_size": 1})
}

#[test]
fn a_quiet_day_leaves_the_baseline_alone_from_anywhere() {
    let mut watch = Watch::new();
    watch.serve("s", echoing("1", ["a", "b"]));
    watch.baseline();
    let approved = watch.read("baseline.json");
    assert!(approved.contains("In /srv/probe at UTC for /home/probe"));
    assert!(approved.contains(r"é\u202e"));

    watch.serve("s", echoing("2", ["b", "a"]));
    let clone = watch.root.path().join("elsewhere");
    watch.git(&["clone", "--quiet", ".", clone.to_str().unwrap()]);
    std::fs::copy(watch.dir.join("servers.json"), clone.join("servers.json")).unwrap();
    watch.dir = clone;
    watch.set_env("TZ", "Pacific/Kiritimati");
    watch.set_env("LC_ALL", "tr_TR.UTF-8");
    watch.set_env("USER", "other");
    let result = watch.daily(2);
    assert_eq!(
        pick(&result, "changes servers/s/moved/release"),
        json!([[], ["1", "2"]])
    );
    assert_eq!(watch.read("baseline.json"), approved);
    assert_eq!(baseline_commits(&watch), ["Adopt 1 server with 2 tools"]);

    let root = watch.root.path().to_str().unwrap();
    for (path, text) in watch.files() {
        if !path.ends_with("servers.json") {
            assert!(!text.contains(root), "{}", path.display());
        }
    }
}

#[test]
fn commits_hold_one_server_each_and_leave_other_work_alone() {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b", "c"], &saying("one"));
    watch.write("staged.txt", "mine");
    watch.write("observations/notes.txt", "mine");
    watch.git(&["add", "staged.txt"]);
    watch.git(&["config", "core.autocrlf", "true"]);
    let status = watch.git(&["status", "--porcelain", "--untracked-files=all"]);
    watch.baseline();

    watch.serve_all(&["a", "c"], &saying("two"));
    watch.day = 2;
    watch.exits(1, "check");
    watch.ok("approve a");
    watch.ok("approve --commit");
    assert_eq!(
        baseline_commits(&watch)[1..],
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
fn later_runs_add_to_a_day_and_a_partial_run_says_nothing_of_other_servers() {
    let mut watch = Watch::new();
    watch.serve_all(&["a", "b"], &saying("one"));
    watch.baseline();
    watch.day = 2;
    watch.serve("a", saying("two"));
    watch.check();
    watch.serve("a", crashing());
    watch.exits(1, "check --commit").says("coverage is 50%");
    watch.day = 3;
    let only_b = watch.ok("check --commit --only b --format json").json();
    assert_eq!(
        pick(&only_b, "watched unwatched_or_unreachable"),
        json!([1, []])
    );
    watch.ok("approve --commit").says("approved a ");
    watch.exits(2, "check --only bb").says("Did you mean \"b\"");
    watch.serve("a", saying("two"));
    watch.daily(4);

    let second_day = watch.json("observations/2030-01-02.json");
    assert_eq!(second_day["runs"].as_array().unwrap().len(), 2);
    let csv = watch.read("observations.csv");
    assert!(csv.ends_with("2030-01-02,2,2,2,1\n2030-01-03,1,1,1,0\n2030-01-04,2,2,2,0\n"));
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
    let hosted = Hosted::start(&watch, "hosted", &saying("one"));
    watch.list("hosted", json!({"url": hosted.url("/mcp")}));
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
    assert!(hosted.requests().is_empty());
}

#[test]
fn a_listing_that_fails_is_no_removal_and_hides_no_change() {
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
fn runs_at_once_take_turns() {
    let mut watch = Watch::new();
    watch.serve("s", saying("one"));
    watch.baseline();
    watch.day = 2;
    watch.serve(
        "s",
        json!({"tools": [tool("t", "two")], "on": {"start": "time.sleep(0.3)"}}),
    );
    let mut runs = Vec::new();
    for _ in 0..3 {
        let mut check = watch.command(&["check", "--commit"]);
        check.stdout(Stdio::piped()).stderr(Stdio::piped());
        runs.push(check.spawn().unwrap());
    }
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
