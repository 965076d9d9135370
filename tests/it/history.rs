//! `analyse`, `log` and `diff`, on repositories as people really treat them.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, saying, tool};

const COUNTS: &str = "observed_days changes change_days adopted_tools servers/s/first_observed";

/// Four days, on the third of which `s` changes.
fn four_days() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", saying("Reads one note."));
    watch.edit("s", "watch", json!({"tier": "vendor"}));
    watch.serve("control", saying("Never changes."));
    watch.edit("control", "watch", json!({"tier": "frozen-control"}));
    watch.baseline();
    watch.daily(2);
    watch.serve(
        "s",
        json!({"version": "1.1.0", "tools": [tool("t", "Reads every note."), tool("u", "Lists tags.")]}),
    );
    watch.daily(3);
    watch.daily(4);
    watch
}

fn expected() -> Value {
    json!([6, 2, 1, 2, "2030-01-01"])
}

#[test]
fn figures_filters_and_formats() {
    let mut watch = four_days();
    let (analysis, head) = (watch.analyse(), watch.git(&["rev-parse", "HEAD"]));
    assert_eq!(
        (pick(&analysis, COUNTS), &analysis["commit"]),
        (expected(), &json!(head.trim()))
    );
    assert_eq!(
        pick(
            &analysis,
            "headline/observed_days tiers/vendor/changes tiers/frozen-control/rate"
        ),
        json!([3, 2, 0.0])
    );
    assert_eq!(
        pick(&analysis, "by_severity by_rule by_cause"),
        json!([{"medium": 1, "high": 1}, {"DRIFT-003": 1, "DRIFT-007": 1}, {"release": 2}])
    );
    for (flags, counts) in [
        ("--since 2030-01-04", json!([2, 0])),
        ("--until 2030-01-03", json!([4, 2])),
        ("--tier frozen-control", json!([3, 0])),
        ("--severity high", json!([6, 1])),
        ("--cause dependency,hosted", json!([6, 0])),
        ("--rev HEAD~3", json!([2, 0])),
    ] {
        assert_eq!(
            pick(
                &watch.ok(&format!("analyze --format json {flags}")).json(),
                "observed_days changes"
            ),
            counts,
            "{flags}"
        );
    }
    assert_eq!(
        pick(
            &watch.ok("analyse --format json --until 2030-01-01").json(),
            "rate servers/s/interval"
        ),
        json!([null, null])
    );
    watch.exits(2, "analyse --tier vendr").says("\"vendor\"");

    for (rows, count, row) in [
        ("server", 2, "s,vendor,2030-01-01,3,2,1,0.3333333333333333,"),
        (
            "day",
            8,
            "s,2030-01-03,vendor,ok,observed,TRUE,TRUE,2,TRUE,1,",
        ),
        (
            "change",
            2,
            "s,2030-01-03,vendor,1.1.0,tool,u,added,medium,DRIFT-007,DRIFT-007,release,TRUE,TRUE,TRUE,",
        ),
    ] {
        assert_eq!(
            watch
                .ok(&format!("analyse --format csv --rows {rows}"))
                .says(row)
                .stdout
                .lines()
                .count(),
            count + 1
        );
    }
    watch.day = 74;
    watch
        .ok("analyse --by-server --by-tier")
        .says("70 days old")
        .says("33.3% (95% interval 0.8% to 90.6%): 1 of 3");
    watch.check();
    watch.git(&["reset", "--quiet", "HEAD~"]);
    assert_eq!(pick(&watch.analyse(), COUNTS), expected());
}

#[test]
fn rewritten_and_rearranged_history_gives_the_same_figures() {
    let mut watch = four_days();
    let same = |watch: &Watch, flags: &str| {
        assert_eq!(
            pick(
                &watch
                    .ok(format!("analyse --format json {flags}").trim_end())
                    .json(),
                COUNTS
            ),
            expected(),
            "{flags}"
        );
    };
    watch.git(&[
        "rebase",
        "--quiet",
        "--force-rebase",
        "--root",
        "--reset-author-date",
    ]);
    same(&watch, "");

    let sound = watch.read("baseline.json");
    watch.write(
        "baseline.json",
        &sound.replace("\"tools\": {", "<<<<<<< HEAD"),
    );
    watch.git(&["commit", "--quiet", "-am", "A bad merge"]);
    let bad = watch.git(&["rev-parse", "HEAD"]);
    watch.git(&["revert", "--no-edit", "HEAD"]);
    watch.write(
        "baseline.json",
        &serde_json::from_str::<Value>(&sound).unwrap().to_string(),
    );
    watch.git(&["commit", "--quiet", "-am", "Reformat by hand"]);
    assert_eq!(
        pluck(&watch.analyse()["skipped"], "commit file"),
        json!([[bad.trim(), "baseline.json"]])
    );
    same(&watch, "");

    watch.git(&["mv", "baseline.json", "approved.json"]);
    watch.git(&["commit", "--quiet", "-m", "Rename"]);
    same(&watch, "");
    same(&watch, "--baseline approved.json");

    std::fs::create_dir_all(watch.dir.join("w/x")).unwrap();
    watch.git(&[
        "mv",
        "observations",
        "observations.csv",
        "findings",
        "surfaces",
        "w/x",
    ]);
    watch.git(&["mv", "approved.json", "w/x/baseline.json"]);
    watch.git(&["commit", "--quiet", "-m", "Move"]);
    watch.git(&["branch", "-m", "trunk"]);
    watch.git(&["gc", "--quiet", "--aggressive"]);
    same(&watch, "-C w/x");
    assert_eq!(
        watch.ok("analyse -C w/x --format json").json()["skipped"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    watch.git(&["worktree", "add", "--quiet", "-b", "side", "../linked"]);
    std::fs::copy(
        watch.dir.join("servers.json"),
        watch.dir.join("../linked/w/x/servers.json"),
    )
    .unwrap();
    watch.dir = watch.root.path().join("linked/w/x");
    same(&watch, "");
    watch.daily(5);
    assert_eq!(watch.analyse()["observed_days"], 8);
    assert_eq!(
        watch.git(&["status", "--porcelain"]),
        "?? w/x/servers.json\n"
    );

    watch.git(&["checkout", "--quiet", "--orphan", "squashed"]);
    watch.git(&["commit", "--quiet", "-m", "Everything"]);
    assert_eq!(
        pick(
            &watch.analyse(),
            "observed_days changes servers/s/first_observed"
        ),
        json!([8, 2, "2030-01-01"])
    );
}

#[test]
fn a_change_seen_on_both_sides_of_a_merge_counts_once() {
    let mut watch = Watch::new();
    watch.serve("s", saying("one"));
    watch.baseline();
    watch.serve("s", saying("two"));
    watch.git(&["checkout", "--quiet", "-b", "side"]);
    watch.daily(2);
    watch.git(&["checkout", "--quiet", "main"]);
    watch.daily(3);
    watch.git(&["merge", "--quiet", "--no-edit", "-X", "ours", "side"]);
    watch.daily(5);
    assert_eq!(
        pick(&watch.analyse(), "observed_days changes never_approved"),
        json!([3, 1, 0])
    );
    watch
        .ok("analyse --format csv --rows change")
        .says("s,2030-01-02,");
    watch.ok("verify");
}

#[test]
fn a_clone_without_its_history_is_refused() {
    let watch = four_days();
    watch.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", watch.dir.display());
    watch.git(&["clone", "--quiet", "--depth=1", &url, "../shallow"]);
    watch
        .exits(2, "analyse -C ../shallow")
        .says("git fetch --unshallow")
        .says("fetch-depth: 0");
    watch.git(&["clone", "--quiet", "--filter=blob:none", &url, "../partial"]);
    watch
        .exits(2, "analyse -C ../partial")
        .says("git fetch --refetch --no-filter");
    watch.git(&[
        "-C",
        "../partial",
        "fetch",
        "--quiet",
        "--refetch",
        "--no-filter",
    ]);
    watch.ok("analyse -C ../partial");

    let empty = Watch::new();
    empty.exits(2, "analyse").says("baseline --commit");
    empty.git(&["commit", "--quiet", "--allow-empty", "-m", "Nothing"]);
    empty.exits(2, "analyse").says("no commit holds");
}

#[test]
fn log_and_diff_show_the_text() {
    let mut watch = four_days();
    watch.serve("s", json!({"version": "1.2.0", "tools": [tool("renamed", "Reads every note."), tool("u", "Lists tags.")]}));
    watch.daily(5);
    let log = watch
        .ok("log s")
        .says("2030-01-03 s 1.0.0 -> 1.1.0: 2 changes")
        .says("high s/t modified (cause release; DRIFT-003)");
    log.says("Reads [-one-]{+every+} note.")
        .says("s/renamed renamed from t");
    let dates = |flags: &[&str]| {
        pluck(
            &watch
                .run(&[&["log", "--format", "json"], flags].concat())
                .json()["revisions"],
            "date changes/0/op",
        )
    };
    assert_eq!(
        dates(&["s/renamed"]),
        json!([
            ["2030-01-05", "renamed"],
            ["2030-01-03", "modified"],
            ["2030-01-01", "added"]
        ])
    );
    assert_eq!(
        dates(&["--grep", "READS one"]),
        json!([["2030-01-03", "modified"], ["2030-01-01", "added"]])
    );
    watch.exits(2, "log ss").says("Did you mean \"s\"");
    let coloured = watch
        .command(&["log", "s"])
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&coloured.stdout).contains("\u{1b}[31m[-one-]"));

    watch.write(
        "../a.json",
        &json!({"jsonrpc": "2.0", "id": 1, "result": saying("Reads one note.")}).to_string(),
    );
    watch.write(
        "../b.json",
        &json!([tool("t", "Reads every note."), tool("u", "Lists tags.")]).to_string(),
    );
    for sides in [
        "2030-01-02 2030-01-04",
        "HEAD~6 HEAD~2",
        "../a.json ../b.json",
        "../a.json 2030-01-03 --server s",
    ] {
        let changes = watch.ok(&format!("diff {sides} --format json")).json()["changes"].take();
        assert_eq!(
            pluck(&changes, "name op"),
            json!([["t", "modified"], ["u", "added"]]),
            "{sides}"
        );
    }
    watch
        .exits(1, "diff ../a.json ../b.json --fail-on high")
        .says("[-one-]{+every+}");
}

#[test]
fn other_records_digests_miss_what_they_do_not_cover() {
    let mut watch = four_days();
    let mut hinted = tool("t", "Reads every note.");
    hinted["annotations"] = json!({"readOnlyHint": true});
    watch.serve(
        "s",
        json!({"tools": [hinted, tool("u", "Lists tags.")], "instructions": "New."}),
    );
    watch.daily(5);
    let missed = watch.ok("analyse --missed --format json").json()["missed"].take();
    // None covers instructions, and only two cover hints.
    let counts: Vec<&Value> = missed["by_format"].as_object().unwrap().values().collect();
    assert_eq!(
        json!([missed["of"], counts]),
        json!([4, [1, 1, 2, 2, 2]]),
        "{missed}"
    );
    watch
        .ok("analyse --missed --since 2030-01-05")
        .says("Of 2 changes");
}
