//! The workflow that `init` writes, run from its YAML against a bare remote.

mod runner;

use serde_json::{Value, json};

use crate::support::{Watch, pick, saying, tool};
use runner::{Run, write_script};

/// Of two shards, the first holds `alpha` and the second `bravo`.
const SERVERS: [&str; 2] = ["alpha", "bravo"];

/// A change that a new version explains, so that it raises no alarm.
fn release(name: &str) -> Value {
    json!({"version": name, "tools": [tool("t", name)]})
}

fn commit_and_push(watch: &Watch, git_ref: &str) {
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "--message=Edit"]);
    watch.git(&["push", "--quiet", "origin", &format!("HEAD:{git_ref}")]);
}

fn pull(watch: &Watch) {
    watch.git(&["pull", "--quiet", "--ff-only", "origin", "main"]);
}

/// A maintainer's clone of a new watch, made by `init` with these options.
fn started(init: &[&str]) -> Watch {
    let mut watch = Watch::new();
    watch.run(&[&["init"], init].concat()).exited(0);
    SERVERS
        .iter()
        .for_each(|name| watch.serve(name, saying("One.")));
    let remote = watch.root.path().join("remote.git");
    watch.git(&["init", "--quiet", "--bare", remote.to_str().unwrap()]);
    watch.git(&[
        "remote",
        "add",
        "origin",
        &format!("file://{}", remote.display()),
    ]);
    commit_and_push(&watch, "refs/heads/main");
    watch
}

/// As [`started`], in a repository that is driftlog's own.
fn own() -> Watch {
    let watch = started(&[]);
    add_source(&watch, "");
    commit_and_push(&watch, "refs/heads/main");
    watch
}

fn add_source(watch: &Watch, code: &str) {
    watch.write("Cargo.toml", "[package]\nname = \"driftlog\"\n");
    watch.write("src/main.rs", code);
}

fn built(watch: &Watch) -> Run<'_> {
    let mut run = Run::new(watch, "schedule", "refs/heads/main");
    assert_eq!(run.job("build"), "success");
    run
}

fn probed(watch: &Watch) -> Run<'_> {
    let mut run = built(watch);
    assert_eq!(run.job("probe"), "success");
    run
}

/// The first three columns of each pushed day: date, watched, reachable.
fn days(watch: &Watch) -> Vec<String> {
    pull(watch);
    let tally = watch.read("observations.csv");
    tally
        .lines()
        .skip(1)
        .map(|row| row.split(',').take(3).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn five_days_with_a_change_a_racing_push_a_lost_shard_and_midnight() {
    let ([first, second], mut watch) = (SERVERS, own());
    let mut run = probed(&watch);
    assert_eq!(
        ["record", "publish", "review"].map(|job| run.job(job)),
        ["success", "success", "skipped"]
    );
    let cache_key = run.cache_key.clone();
    drop(run);

    watch.day = 2;
    watch.serve(first, release("Two"));
    let mut run = probed(&watch);
    assert_eq!(run.job("record"), "success");
    assert!(
        run.summary.contains(first) && run.summary.contains("Two"),
        "{}",
        run.summary
    );
    drop(run);

    // The maintainer adds a server at the moment that the job pushes.
    watch.day = 3;
    pull(&watch);
    watch.serve(second, release("Three"));
    watch.serve("late", saying("One."));
    watch.git(&["commit", "--quiet", "--all", "--message=Watch one more"]);
    let mut run = probed(&watch);
    run.before_push = Some(format!(
        "rm \"$0\"; unset GIT_DIR; git -C '{}' push --quiet origin main",
        watch.dir.display()
    ));
    // Nothing has probed the new one, so coverage is low.
    assert_eq!(run.job("record"), "failure");
    assert!(run.log.contains("failed to push"));
    drop(run);

    watch.day = 4;
    watch.serve(first, release("Four"));
    watch.serve(second, release("Four"));
    let mut run = built(&watch);
    assert_eq!(run.job_losing("probe", Some(2)), "failure");
    assert_eq!(
        [run.job("record"), run.job("publish")],
        ["failure", "success"]
    );
    drop(run);

    watch.day = 5;
    let mut run = built(&watch);
    run.now = Some("2030-01-05T23:58:00Z".into());
    assert_eq!(run.job("probe"), "success");
    run.now = Some("2030-01-06T00:03:00Z".into());
    assert_eq!(run.job("record"), "success");
    // Running the job again records nothing twice.
    let tip = watch.git(&["ls-remote", "origin", "main"]);
    std::fs::remove_dir_all(run.artifact("github-pages")).unwrap();
    assert_eq!(
        (
            run.job("record"),
            watch.git(&["ls-remote", "origin", "main"])
        ),
        ("success", tip)
    );
    assert_eq!(
        run.cache_key, cache_key,
        "new data does not build the binary again"
    );

    assert_eq!(
        days(&watch),
        [
            "2030-01-01 2 2",
            "2030-01-02 2 2",
            "2030-01-03 3 2",
            "2030-01-04 3 2",
            "2030-01-05 3 3"
        ]
    );
    let figures = SERVERS.map(|name| {
        pick(
            &watch.analyse()["servers"][name],
            "observed_days change_days",
        )
    });
    assert_eq!(figures, [json!([4, 2]), json!([3, 2])]);
    assert_eq!(watch.git(&["log", "--merges", "--oneline"]), "");
    assert_eq!(
        watch.git(&["log", "--format=%an", "--grep=Watch one more"]),
        "Tester\n"
    );
    watch.ok("verify");
}

#[test]
fn a_day_on_which_every_shard_is_lost_is_still_committed() {
    let mut watch = own();
    assert_eq!(probed(&watch).job("record"), "success");
    watch.day = 2;
    assert_eq!(built(&watch).job("record"), "failure");
    assert_eq!(days(&watch), ["2030-01-01 2 2", "2030-01-02 2 0"]);
}

#[test]
fn an_alarm_turns_the_run_red_after_the_change_is_pushed() {
    let mut watch = own();
    assert_eq!(probed(&watch).job("record"), "success");
    watch.day = 2;
    watch.serve(SERVERS[0], saying("Unexplained."));
    assert_eq!(probed(&watch).job("record"), "failure");
    assert_eq!(days(&watch), ["2030-01-01 2 2", "2030-01-02 2 2"]);
    assert!(watch.read("baseline.json").contains("Unexplained."));
}

#[test]
fn a_replaced_binary_is_never_run() {
    let watch = own();
    let (mut run, mark) = (probed(&watch), watch.root.path().join("mark"));
    write_script(
        &run.artifact("driftlog/driftlog"),
        &format!("touch '{}'", mark.display()),
    );
    assert_eq!(
        [run.job("record"), run.job("publish")],
        ["failure", "skipped"]
    );
    assert!(run.log.contains("did NOT match") && !mark.exists());
}

#[test]
fn a_bad_capture_costs_its_own_shard_and_a_planted_site_is_not_published() {
    let watch = own();
    let mut run = probed(&watch);
    std::fs::write(run.artifact("capture-2/capture.json"), "{").unwrap();
    write_script(&run.artifact("github-pages/index.html"), "");
    assert_eq!(
        [run.job("record"), run.job("publish")],
        ["failure", "skipped"]
    );
    assert!(run.log.contains("it is not a capture"));
    assert_eq!(days(&watch), ["2030-01-01 2 1"]);
}

#[test]
fn a_servers_text_issues_no_workflow_command() {
    let (mut watch, hostile) = (own(), "x\n::error::a\r  ::add-mask::b ##[error]c");
    assert_eq!(probed(&watch).job("record"), "success");
    watch.day = 2;
    watch.serve(
        SERVERS[0],
        json!({"tools": [tool(hostile, hostile)], "instructions": hostile, "version": hostile}),
    );
    watch.serve(
        SERVERS[1],
        json!({"said": hostile, "on": {"start": "sys.exit(state['said'])"}}),
    );
    let mut run = probed(&watch);
    assert_eq!(run.job("record"), "failure");
    assert!(run.log.contains("add-mask"), "the text reaches the log");
    assert!(
        !run.log.contains("##[")
            && !run
                .log
                .split(['\n', '\r'])
                .any(|line| line.trim_start().starts_with("::"))
    );
}

#[test]
fn a_pull_request_gets_a_probe_of_the_entries_that_it_edits() {
    fn review(watch: &Watch, number: u8) -> (&'static str, String) {
        let git_ref = format!("refs/pull/{number}/merge");
        commit_and_push(watch, &git_ref);
        let mut run = Run::new(watch, "pull_request", &git_ref);
        assert_eq!(
            ["build", "probe", "record", "publish"].map(|job| run.job(job)),
            ["success", "skipped", "skipped", "skipped"]
        );
        (run.job("review"), run.summary.clone() + &run.log)
    }
    let mut watch = own();
    watch.serve("before-any-baseline", saying("One."));
    assert_eq!(review(&watch, 1).0, "success");

    watch.baseline();
    watch.serve("proposed", saying("One."));
    let (result, said) = review(&watch, 2);
    assert!(
        result == "success" && said.contains("proposed") && !said.contains(SERVERS[0]),
        "{said}"
    );

    watch.edit("proposed", "watch", json!({"tier": "other"}));
    assert_eq!(review(&watch, 3).0, "success");
    watch.serve("broken", json!({"on": {"start": "sys.exit(1)"}}));
    let (result, said) = review(&watch, 4);
    assert!(result == "failure" && said.contains("crashed"), "{said}");
    watch.write("servers.json", "{\n]");
    let (result, said) = review(&watch, 5);
    assert!(result == "failure" && said.contains("line 2"), "{said}");
}

#[test]
fn another_repository_builds_from_the_source_that_it_names() {
    let watch = started(&[]);
    let mut run = Run::new(&watch, "schedule", "refs/heads/main");
    assert_eq!(
        ["build", "probe", "record"].map(|job| run.job(job)),
        ["failure", "skipped", "skipped"]
    );
    assert!(
        run.log
            .contains("Set the repository variable DRIFTLOG_SOURCE")
    );

    let source = own();
    let (url, pinned) = (
        format!("file://{}", source.dir.display()),
        source.git(&["rev-parse", "HEAD"]),
    );
    let key = |watch: &Watch| built(watch).cache_key;
    let old = key(&source);
    add_source(&source, "// newer");
    commit_and_push(&source, "refs/heads/main");
    assert_ne!(key(&source), old);
    assert_eq!(
        key(&started(&["--source", &url, "--rev", pinned.trim()])),
        old
    );
    assert_eq!(key(&started(&["--source", &url])), key(&source));
}

#[test]
fn jobs_that_run_servers_hold_no_write_permission_secret_or_cache() {
    let text = include_str!("../../../src/scaffold/watch.yml");
    let workflow: Value = yaml_serde::from_str(text).unwrap();
    assert!(!text.contains("secrets.") && !text.contains("github.token"));
    for job in ["probe", "review"] {
        let held = pick(
            &workflow["jobs"][job],
            "permissions cache-mode steps/0/with/persist-credentials",
        );
        assert_eq!(held, json!([{"contents": "read"}, "none", false]));
    }
    assert_eq!(workflow["jobs"]["record"]["cache-mode"], "none");
}
