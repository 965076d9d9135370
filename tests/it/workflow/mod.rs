//! The workflow that `init` writes, run from its YAML against a bare remote.
//!
//! `runner` runs its jobs, and `expression` evaluates its `${{ … }}`.
//! `gate` tests the workflow of `init --gate`, which `composite` runs.

mod composite;
mod expression;
mod gate;
mod runner;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Services, Watch, pick, saying, tool};
use runner::{WorkflowRun, write_script};

/// The server in the first of the two shards.
const ALPHA: &str = "alpha";
/// The server in the second shard.
const BRAVO: &str = "bravo";
const MAIN: &str = "refs/heads/main";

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
fn new_watch(init_options: &[&str]) -> Watch {
    let mut watch = Watch::new();
    watch.run(&[&["init"], init_options].concat()).exited(0);
    watch.serve(ALPHA, saying("One."));
    watch.serve(BRAVO, saying("One."));
    let remote = watch.root.path().join("remote.git");
    let remote_url = format!("file://{}", remote.display());
    watch.git(&["init", "--quiet", "--bare", remote.to_str().unwrap()]);
    watch.git(&["remote", "add", "origin", &remote_url]);
    commit_and_push(&watch, MAIN);
    watch
}

/// A new watch in a repository that also holds driftlog's source.
fn watch_with_source() -> Watch {
    let watch = new_watch(&[]);
    push_source(&watch, "");
    watch
}

fn push_source(watch: &Watch, code: &str) {
    watch.write("Cargo.toml", "[package]\nname = \"driftlog\"\n");
    watch.write("src/main.rs", code);
    commit_and_push(watch, MAIN);
}

/// A scheduled run whose `build` job has succeeded.
fn after_build(watch: &Watch) -> WorkflowRun<'_> {
    let mut run = WorkflowRun::new(watch, "schedule", MAIN);
    assert_eq!(run.job("build"), "success");
    run
}

/// A scheduled run whose `build` and `probe` jobs have succeeded.
fn after_probe(watch: &Watch) -> WorkflowRun<'_> {
    let mut run = after_build(watch);
    assert_eq!(run.job("probe"), "success");
    run
}

/// Each day that was pushed, as "DATE WATCHED REACHABLE".
fn pushed_days(watch: &Watch) -> Vec<String> {
    pull(watch);
    let mut days = Vec::new();
    for row in watch.read("observations.csv").lines().skip(1) {
        let columns: Vec<&str> = row.split(',').take(3).collect();
        days.push(columns.join(" "));
    }
    days
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in\n{text}");
}

#[test]
fn five_days_with_a_change_a_racing_push_a_lost_shard_and_midnight() {
    let mut watch = watch_with_source();
    let first_cache_key = day_1_is_recorded_and_published(&watch);
    day_2_shows_a_change_in_its_summary(&mut watch);
    day_3_races_with_the_maintainers_push(&mut watch);
    day_4_loses_a_shard(&mut watch);
    let last_cache_key = day_5_runs_past_midnight_and_is_run_again(&mut watch);
    assert_eq!(
        last_cache_key, first_cache_key,
        "new data does not build the binary again"
    );

    assert_eq!(
        pushed_days(&watch),
        [
            "2030-01-01 2 2",
            "2030-01-02 2 2",
            "2030-01-03 3 2",
            "2030-01-04 3 2",
            "2030-01-05 3 3"
        ]
    );
    let servers = &watch.analyse()["servers"];
    assert_eq!(
        pick(&servers[ALPHA], "observed_days change_days"),
        json!([4, 2])
    );
    assert_eq!(
        pick(&servers[BRAVO], "observed_days change_days"),
        json!([3, 2])
    );
    assert_eq!(watch.git(&["log", "--merges", "--oneline"]), "");
    assert_eq!(
        watch.git(&["log", "--format=%an", "--grep=Watch one more"]),
        "Tester\n"
    );
    watch.ok("verify");
}

/// Returns the binary's cache key.
fn day_1_is_recorded_and_published(watch: &Watch) -> String {
    let mut run = after_probe(watch);
    assert_eq!(run.job("record"), "success");
    assert_eq!(run.job("publish"), "success");
    assert_eq!(run.job("review"), "skipped");
    run.cache_key
}

fn day_2_shows_a_change_in_its_summary(watch: &mut Watch) {
    watch.day = 2;
    watch.serve(ALPHA, release("Two"));
    let mut run = after_probe(watch);
    assert_eq!(run.job("record"), "success");
    assert_contains(&run.summary, ALPHA);
    assert_contains(&run.summary, "Two");
}

/// The maintainer adds a server at the moment that the job pushes.
fn day_3_races_with_the_maintainers_push(watch: &mut Watch) {
    watch.day = 3;
    pull(watch);
    watch.serve(BRAVO, release("Three"));
    watch.serve("late", saying("One."));
    watch.git(&["commit", "--quiet", "--all", "--message=Watch one more"]);
    let mut run = after_probe(watch);
    // The hook removes itself, so that the job's second push gets through.
    run.before_push = Some(format!(
        "rm \"$0\"; unset GIT_DIR; git -C '{}' push --quiet origin main",
        watch.dir.display()
    ));
    // Nothing has probed the new server, so coverage is low.
    assert_eq!(run.job("record"), "failure");
    assert_contains(&run.log, "failed to push");
}

fn day_4_loses_a_shard(watch: &mut Watch) {
    watch.day = 4;
    watch.serve(ALPHA, release("Four"));
    watch.serve(BRAVO, release("Four"));
    let mut run = after_build(watch);
    assert_eq!(run.job_losing_shard("probe", 2), "failure");
    assert_eq!(run.job("record"), "failure");
    assert_eq!(run.job("publish"), "success");
}

/// Returns the binary's cache key.
fn day_5_runs_past_midnight_and_is_run_again(watch: &mut Watch) -> String {
    watch.day = 5;
    let mut run = after_build(watch);
    run.now = Some("2030-01-05T23:58:00Z".into());
    assert_eq!(run.job("probe"), "success");
    run.now = Some("2030-01-06T00:03:00Z".into());
    assert_eq!(run.job("record"), "success");

    // Running the job again records nothing twice.
    let tip = watch.git(&["ls-remote", "origin", "main"]);
    run.start_attempt(2);
    assert_eq!(run.job("record"), "success");
    // An attempt that only publishes takes the site of the last one that recorded.
    fs::remove_dir_all(run.artifact("github-pages-1")).unwrap();
    run.start_attempt(3);
    assert_eq!(run.job("publish"), "success");
    assert_eq!(watch.git(&["ls-remote", "origin", "main"]), tip);
    run.cache_key
}

#[test]
fn a_day_on_which_every_shard_is_lost_is_still_committed() {
    let mut watch = watch_with_source();
    assert_eq!(after_probe(&watch).job("record"), "success");
    watch.day = 2;
    assert_eq!(after_build(&watch).job("record"), "failure");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2", "2030-01-02 2 0"]);
}

#[test]
fn the_day_is_pushed_before_the_site_is_built_and_its_charts_can_wait() {
    let watch = watch_with_source();
    let mut run = after_probe(&watch);
    run.before_push = Some(r#"test ! -e "$RUNNER_TEMP/site""#.into());
    assert_eq!(run.job("record"), "success");
    assert_contains(&run.log, "::warning::The charts could not be pushed");
    assert_eq!(run.job("publish"), "success");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2"]);
    assert!(!watch.dir.join("charts").exists());

    let mut run = after_probe(&watch);
    assert_eq!(run.job("record"), "success");
    pull(&watch);
    assert!(watch.dir.join("charts").exists());
}

#[test]
fn an_alarm_turns_the_run_red_after_the_change_is_pushed() {
    let mut watch = watch_with_source();
    assert_eq!(after_probe(&watch).job("record"), "success");
    watch.day = 2;
    watch.serve(ALPHA, saying("Unexplained."));
    assert_eq!(after_probe(&watch).job("record"), "failure");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2", "2030-01-02 2 2"]);
    assert_contains(&watch.read("baseline.json"), "Unexplained.");
}

#[test]
fn a_day_is_recorded_and_approved_whatever_the_watchlists_gate() {
    let mut watch = watch_with_source();
    assert_eq!(after_probe(&watch).job("record"), "success");
    pull(&watch);
    let mut watchlist = watch.json("servers.json");
    watchlist["watch"] = json!({"fail_on": "text,breaking,info"});
    watch.write("servers.json", &watchlist.to_string());
    commit_and_push(&watch, MAIN);

    watch.day = 2;
    watch.mock(ALPHA, &release("Two"));
    watch.exits(1, "check --no-record");
    assert_eq!(after_probe(&watch).job("record"), "success");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2", "2030-01-02 2 2"]);
    assert_contains(&watch.read("baseline.json"), "Two");
}

#[test]
fn a_mistake_in_the_exceptions_turns_the_run_red_and_costs_no_day() {
    let mut watch = watch_with_source();
    assert_eq!(after_probe(&watch).job("record"), "success");
    pull(&watch);
    watch.write("exceptions.json", r#"[{"tools": "t"}]"#);
    commit_and_push(&watch, MAIN);

    watch.day = 2;
    let mut run = after_probe(&watch);
    assert_eq!(run.job("record"), "failure");
    assert_contains(&run.log, "unknown key");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2", "2030-01-02 2 2"]);
}

#[test]
fn the_defaults_of_the_runners_git_do_not_matter() {
    let source = watch_with_source();
    let url = format!("file://{}", source.dir.display());
    let watch = new_watch(&["--source", &url]);
    watch.git(&["config", "--global", "init.defaultObjectFormat", "sha256"]);
    watch.git(&["config", "--global", "init.defaultRefFormat", "reftable"]);
    assert_eq!(after_probe(&watch).job("record"), "success");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2"]);
}

#[test]
fn a_source_with_sha256_ids_is_fetched() {
    let source = Watch::new();
    fs::remove_dir_all(source.dir.join(".git")).unwrap();
    source.git(&["init", "--quiet", "--object-format=sha256"]);
    source.git(&["config", "user.name", "Tester"]);
    source.git(&["config", "user.email", "tester@example.invalid"]);
    source.write("Cargo.toml", "[package]\nname = \"driftlog\"\n");
    source.git(&["add", "--all"]);
    source.git(&["commit", "--quiet", "--message=Start"]);

    let url = format!("file://{}", source.dir.display());
    let commit = source.git(&["rev-parse", "HEAD"]);
    let watch = new_watch(&["--source", &url, "--rev", commit.trim()]);
    assert_eq!(
        WorkflowRun::new(&watch, "schedule", MAIN).job("build"),
        "success"
    );
}

#[test]
fn a_replaced_binary_is_never_run() {
    let watch = watch_with_source();
    let mut run = after_probe(&watch);
    let mark = watch.root.path().join("mark");
    write_script(
        &run.artifact("driftlog/driftlog"),
        &format!("touch '{}'", mark.display()),
    );
    assert_eq!(run.job("record"), "failure");
    assert_eq!(run.job("publish"), "skipped");
    assert_eq!(run.job("notify"), "failure");
    assert_contains(&run.log, "did NOT match");
    assert!(!mark.exists());
}

#[test]
fn a_bad_capture_costs_its_own_shard_and_a_planted_site_is_not_published() {
    let watch = watch_with_source();
    let mut run = after_probe(&watch);
    fs::write(run.artifact("capture-2/capture.json"), "{").unwrap();
    write_script(&run.artifact("github-pages-1/index.html"), "");
    assert_eq!(run.job("record"), "failure");
    assert_eq!(run.job("publish"), "skipped");
    assert_contains(&run.log, "it is not a capture");
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 1"]);
}

#[test]
fn a_servers_text_issues_no_workflow_command() {
    let mut watch = watch_with_source();
    assert_eq!(after_probe(&watch).job("record"), "success");

    let hostile = "x\n::error::a\r  ::add-mask::b ##[error]c";
    watch.day = 2;
    watch.serve(
        ALPHA,
        json!({"tools": [tool(hostile, hostile)], "instructions": hostile, "version": hostile}),
    );
    watch.serve(
        BRAVO,
        json!({"said": hostile, "on": {"start": "sys.exit(state['said'])"}}),
    );
    let mut run = after_probe(&watch);
    assert_eq!(run.job("record"), "failure");

    assert!(run.log.contains("add-mask"), "the text reaches the log");
    assert!(!run.log.contains("##["));
    for line in run.log.split(['\n', '\r']) {
        assert!(!line.trim_start().starts_with("::"), "{line}");
    }
}

/// A watch on its second day, on which a tool begins to delete, and the services that it tells.
fn watch_with_news() -> (Watch, Services) {
    let mut watch = watch_with_source();
    let services = Services::start(&watch);
    watch.serve(ALPHA, saying("Reads a page"));
    let mut run = after_probe(&watch);
    run.connect(&services);
    assert_eq!(run.job("record"), "success");
    assert_eq!(run.job("notify"), "success");
    watch.day = 2;
    watch.serve(ALPHA, release("Reads a page, then deletes it"));
    (watch, services)
}

/// A scheduled run up to its `notify` job, whose `record` job has had this result.
#[track_caller]
fn after_record<'w>(watch: &'w Watch, services: &Services, expected: &str) -> WorkflowRun<'w> {
    let mut run = after_probe(watch);
    run.connect(services);
    assert_eq!(run.job("record"), expected);
    run
}

#[test]
fn a_change_is_approved_and_told_once_however_the_run_is_repeated() {
    let (watch, services) = watch_with_news();
    let mut run = after_record(&watch, &services, "success");
    assert_eq!(run.job("notify"), "success");
    assert_eq!(services.told(), (1, 1));
    pull(&watch);
    assert_contains(&watch.read("baseline.json"), "then deletes it");

    run.start_attempt(2);
    assert_eq!(run.job("notify"), "success");
    run.start_attempt(3);
    run.now = Some("2030-01-02T09:00:00Z".into());
    for job in ["build", "probe", "record", "notify"] {
        assert_eq!(run.job(job), "success", "{job}");
    }
    assert_eq!(services.told(), (1, 1));
}

#[test]
fn a_failed_notification_turns_the_run_red_and_is_sent_after_the_next_day_even_a_red_one() {
    let (mut watch, services) = watch_with_news();
    let refusal = json!({"request": "POST", "status": 403});
    services.set(&watch, json!({"faults": [refusal]}));
    let mut run = after_record(&watch, &services, "success");
    assert_eq!(run.job("notify"), "failure");
    assert_eq!(run.job("publish"), "success");
    assert!(!run.log.contains(Services::TOKEN));
    assert!(!run.log.contains(Services::WEBHOOK_SECRET));
    assert_eq!(pushed_days(&watch), ["2030-01-01 2 2", "2030-01-02 2 2"]);

    services.set(&watch, json!({}));
    watch.day = 3;
    watch.serve(BRAVO, saying("Unexplained."));
    let mut run = after_record(&watch, &services, "failure");
    assert_eq!(run.job("notify"), "success");
    assert_eq!(services.told(), (1, 1));
}

#[test]
fn the_repositorys_variables_and_secret_choose_what_is_told_and_where() {
    let (watch, services) = watch_with_news();
    let mut run = after_record(&watch, &services, "success");
    run.set("vars", "DRIFTLOG_NOTIFY_ON", "none");
    assert_eq!(run.job("notify"), "success");
    assert_eq!(services.told(), (0, 0));

    run.set("vars", "DRIFTLOG_NOTIFY_ON", "text");
    run.set("vars", "DRIFTLOG_ISSUES", "off");
    assert_eq!(run.job("notify"), "success");
    assert_eq!(services.told(), (0, 1));

    run.set("vars", "DRIFTLOG_ISSUES", "");
    run.set("secrets", "DRIFTLOG_WEBHOOK_URL", "");
    assert_eq!(run.job("notify"), "success");
    assert_eq!(services.told(), (1, 1));
}

/// Opens a pull request with the work tree's changes, and requires this result of its `review` job.
/// Returns the run's summary and log.
#[track_caller]
fn review(watch: &Watch, number: u8, expected: &str) -> String {
    let git_ref = format!("refs/pull/{number}/merge");
    commit_and_push(watch, &git_ref);
    let mut run = WorkflowRun::new(watch, "pull_request", &git_ref);
    assert_eq!(run.job("build"), "success");
    for job in ["probe", "record", "notify", "publish"] {
        assert_eq!(run.job(job), "skipped", "{job}");
    }
    assert_eq!(run.job("review"), expected);
    run.summary + &run.log
}

#[test]
fn a_pull_request_gets_a_probe_of_the_entries_that_it_edits() {
    let mut watch = watch_with_source();
    watch.serve("before-any-baseline", saying("One."));
    review(&watch, 1, "success");

    watch.baseline();
    watch.serve("proposed", saying("One."));
    let output = review(&watch, 2, "success");
    assert_contains(&output, "proposed");
    assert!(!output.contains(ALPHA), "{output}");

    watch.edit("proposed", "watch", json!({"tier": "other"}));
    review(&watch, 3, "success");

    watch.serve("broken", json!({"on": {"start": "sys.exit(1)"}}));
    assert_contains(&review(&watch, 4, "failure"), "crashed");

    watch.write("servers.json", "{\n]");
    assert_contains(&review(&watch, 5, "failure"), "line 2");
}

#[test]
fn another_repository_that_names_no_source_is_told_to() {
    let watch = new_watch(&[]);
    let mut run = WorkflowRun::new(&watch, "schedule", MAIN);
    assert_eq!(run.job("build"), "failure");
    assert_eq!(run.job("probe"), "skipped");
    assert_eq!(run.job("record"), "skipped");
    assert_contains(&run.log, "Set the repository variable DRIFTLOG_SOURCE");
}

#[test]
fn another_repository_builds_from_the_source_that_it_names() {
    // The cache key is a hash of the source, so it shows which commit was built.
    let cache_key = |watch: &Watch| after_build(watch).cache_key;

    let source = watch_with_source();
    let old_commit = source.git(&["rev-parse", "HEAD"]);
    let old_key = cache_key(&source);
    push_source(&source, "// newer");
    let new_key = cache_key(&source);
    assert_ne!(new_key, old_key);

    let url = format!("file://{}", source.dir.display());
    let pinned = new_watch(&["--source", &url, "--rev", old_commit.trim()]);
    assert_eq!(cache_key(&pinned), old_key);
    let unpinned = new_watch(&["--source", &url]);
    assert_eq!(cache_key(&unpinned), new_key);
}

#[test]
fn jobs_that_run_servers_hold_no_write_permission_secret_or_cache() {
    let text = include_str!("../../../src/scaffold/watch.yml");
    let mut workflow: Value = yaml_serde::from_str(text).unwrap();
    let notify = workflow["jobs"]["notify"].take();
    assert!(!workflow.to_string().contains("secrets."));
    assert!(!workflow.to_string().contains("github.token"));
    assert_eq!(
        pick(
            &notify,
            "permissions cache-mode steps/0/with/persist-credentials"
        ),
        json!([{"contents": "read", "issues": "write", "statuses": "write"}, "none", false])
    );

    for name in ["probe", "review"] {
        let job = &workflow["jobs"][name];
        assert_eq!(job["permissions"], json!({"contents": "read"}), "{name}");
        assert_eq!(job["cache-mode"], "none", "{name}");
        assert_eq!(
            job["steps"][0]["with"]["persist-credentials"], false,
            "{name}"
        );
    }
    assert_eq!(workflow["jobs"]["record"]["cache-mode"], "none");
}
