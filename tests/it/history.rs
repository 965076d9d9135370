//! `analyse`, `log` and `diff`, on repositories as people really treat them.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, saying, tool};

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

/// Requires the figures of [`four_days`].
#[track_caller]
fn assert_four_days(analysis: &Value) {
    let fields = "observed_days changes change_days adopted_tools servers/s/first_observed";
    assert_eq!(pick(analysis, fields), json!([6, 2, 1, 2, "2030-01-01"]));
}

#[track_caller]
fn analyse_with(watch: &Watch, options: &str) -> Value {
    watch.ok(&format!("analyse --format json {options}")).json()
}

#[test]
fn the_figures_are_those_of_the_head_commit() {
    let mut watch = four_days();
    let analysis = watch.analyse();
    assert_four_days(&analysis);
    assert_eq!(analysis["commit"], watch.git(&["rev-parse", "HEAD"]).trim());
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

    watch.day = 74;
    watch
        .ok("analyse --by-server --by-tier")
        .says("70 days old")
        .says("33.3% (95% interval 0.8% to 90.6%): 1 of 3");

    // A day that is on disk but in no commit does not count.
    watch.check();
    watch.git(&["reset", "--quiet", "HEAD~"]);
    assert_four_days(&watch.analyse());
}

#[test]
fn filters_narrow_the_days_and_the_changes() {
    let watch = four_days();
    for (options, days, changes) in [
        ("--since 2030-01-04", 2, 0),
        ("--until 2030-01-03", 4, 2),
        ("--tier frozen-control", 3, 0),
        ("--severity high", 6, 1),
        ("--cause dependency,hosted", 6, 0),
        ("--rev HEAD~3", 2, 0),
    ] {
        let analysis = analyse_with(&watch, options);
        assert_eq!(
            pick(&analysis, "observed_days changes"),
            json!([days, changes]),
            "{options}"
        );
    }
    let first_day = analyse_with(&watch, "--until 2030-01-01");
    assert_eq!(
        pick(&first_day, "rate servers/s/interval"),
        json!([null, null])
    );
    watch
        .exits(2, "analyse --tier vendr")
        .says("The tiers are: frozen-control, vendor");
    assert_four_days(&watch.ok("analyze --format json").json());
}

#[test]
fn the_csv_has_a_row_for_each_server_day_or_change() {
    let watch = four_days();
    for (kind, row_count, one_row) in [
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
        let ran = watch.ok(&format!("analyse --format csv --rows {kind}"));
        let csv = ran.says(one_row).stdout;
        assert_eq!(csv.lines().skip(1).count(), row_count);
    }
}

#[test]
fn rewritten_and_rearranged_history_gives_the_same_figures() {
    let mut watch = four_days();
    watch.git(&[
        "rebase",
        "--quiet",
        "--force-rebase",
        "--root",
        "--reset-author-date",
    ]);
    assert_four_days(&watch.analyse());

    break_and_restore_the_baseline(&watch);
    rename_the_baseline(&watch);
    move_the_dataset_into_a_folder(&watch);
    continue_in_a_linked_worktree(&mut watch);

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

fn break_and_restore_the_baseline(watch: &Watch) {
    let conflicted = watch
        .read("baseline.json")
        .replace("\"tools\": {", "<<<<<<< HEAD");
    watch.write("baseline.json", &conflicted);
    watch.git(&["commit", "--quiet", "-am", "A bad merge"]);
    let bad_commit = watch.git(&["rev-parse", "HEAD"]);
    watch.git(&["revert", "--no-edit", "HEAD"]);
    watch.write("baseline.json", &watch.json("baseline.json").to_string());
    watch.git(&["commit", "--quiet", "-am", "Reformat by hand"]);

    let analysis = watch.analyse();
    assert_four_days(&analysis);
    assert_eq!(
        pluck(&analysis["skipped"], "commit file"),
        json!([[bad_commit.trim(), "baseline.json"]])
    );
}

fn rename_the_baseline(watch: &Watch) {
    watch.git(&["mv", "baseline.json", "approved.json"]);
    watch.git(&["commit", "--quiet", "-m", "Rename"]);
    assert_four_days(&watch.analyse());
    assert_four_days(&analyse_with(watch, "--baseline approved.json"));
}

fn move_the_dataset_into_a_folder(watch: &Watch) {
    std::fs::create_dir_all(watch.dir.join("w/x")).unwrap();
    for path in ["observations", "observations.csv", "findings", "surfaces"] {
        watch.git(&["mv", path, "w/x"]);
    }
    watch.git(&["mv", "approved.json", "w/x/baseline.json"]);
    watch.git(&["commit", "--quiet", "-m", "Move"]);
    watch.git(&["branch", "-m", "trunk"]);
    watch.git(&["gc", "--quiet", "--aggressive"]);

    let analysis = analyse_with(watch, "-C w/x");
    assert_four_days(&analysis);
    assert_eq!(analysis["skipped"].as_array().unwrap().len(), 1);
}

fn continue_in_a_linked_worktree(watch: &mut Watch) {
    watch.git(&["worktree", "add", "--quiet", "-b", "side", "../linked"]);
    let watchlist = watch.read("servers.json");
    watch.dir = watch.root.path().join("linked/w/x");
    watch.write("servers.json", &watchlist);
    assert_four_days(&watch.analyse());

    watch.daily(5);
    assert_eq!(watch.analyse()["observed_days"], 8);
    assert_eq!(
        watch.git(&["status", "--porcelain"]),
        "?? w/x/servers.json\n"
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
    let refetch = ["fetch", "--quiet", "--refetch", "--no-filter"];
    watch.git(&[&["-C", "../partial"], &refetch[..]].concat());
    watch.ok("analyse -C ../partial");
}

#[test]
fn a_repository_without_a_dataset_is_refused() {
    let empty = Watch::new();
    empty.exits(2, "analyse").says("baseline --commit");
    empty.git(&["commit", "--quiet", "--allow-empty", "-m", "Nothing"]);
    empty.exits(2, "analyse").says("no commit holds");
}

/// [`four_days`], and a fifth on which `s` renames its tool `t`.
fn five_days() -> Watch {
    let mut watch = four_days();
    let tools = [
        tool("renamed", "Reads every note."),
        tool("u", "Lists tags."),
    ];
    watch.serve("s", json!({"version": "1.2.0", "tools": tools}));
    watch.daily(5);
    watch
}

/// The date of each revision that `log` gives, with what happened in its first change.
fn logged(watch: &Watch, args: &[&str]) -> Value {
    let ran = watch.run(&[&["log", "--format", "json"], args].concat());
    pluck(&ran.json()["revisions"], "date changes/0/op")
}

#[test]
fn log_shows_the_text_and_follows_a_renamed_tool() {
    let mut watch = five_days();
    watch
        .ok("log s")
        .says("breaking (t renamed)")
        .says("t → renamed");
    watch
        .ok("log s --verbose")
        .says("2030-01-03 s 1.0.0 -> 1.1.0: 2 changes")
        .says("text (high) s/t modified (cause release; DRIFT-003)")
        .says("Reads [-one-]{+every+} note.")
        .says("s/renamed renamed from t");
    assert_eq!(
        logged(&watch, &["s/renamed"]),
        json!([
            ["2030-01-05", "renamed"],
            ["2030-01-03", "modified"],
            ["2030-01-01", "added"]
        ])
    );
    assert_eq!(
        logged(&watch, &["--grep", "READS one"]),
        json!([["2030-01-03", "modified"], ["2030-01-01", "added"]])
    );
    watch.exits(2, "log ss").says("Did you mean \"s\"");

    watch.set_env("CLICOLOR_FORCE", "1");
    assert!(watch.ok("log s").stdout.contains("\u{1b}[31m[-one-]"));
}

#[test]
fn diff_compares_dates_commits_and_saved_lists() {
    let watch = five_days();
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": saying("Reads one note.")});
    watch.write("../a.json", &reply.to_string());
    let bare_list = json!([tool("t", "Reads every note."), tool("u", "Lists tags.")]);
    watch.write("../b.json", &bare_list.to_string());
    for sides in [
        "2030-01-02 2030-01-04",
        "HEAD~6 HEAD~2",
        "../a.json ../b.json",
        "../a.json 2030-01-03 --server s",
    ] {
        let result = watch.ok(&format!("diff {sides} --format json")).json();
        assert_eq!(
            pluck(&result["changes"], "name op"),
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
    let missed = &analyse_with(&watch, "--missed")["missed"];
    assert_eq!(missed["of"], 4);
    // No format covers instructions, and only two cover hints.
    let counts: Vec<&Value> = missed["by_format"].as_object().unwrap().values().collect();
    assert_eq!(json!(counts), json!([1, 1, 2, 2, 2]), "{missed}");
    watch
        .ok("analyse --missed --since 2030-01-05")
        .says("Of 2 changes");
}
