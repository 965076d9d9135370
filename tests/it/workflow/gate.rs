//! The workflow that `init --gate` writes, and the action that it uses.

use std::fs;

use serde_json::{Value, json};

use super::assert_contains;
use super::composite::{GateJob, publish_source};
use super::runner::write_script;
use crate::support::{Ran, Watch, crashing, pick, read_json, saying, tool};

const WORKFLOW: &str = "driftlog-gate.yml";
const AT_A_RELEASE: &str = "--source https://github.com/Owner/driftlog.git --rev v1.2.3";

fn commit(watch: &Watch) {
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "--message=Edit"]);
}

/// Merges the working tree's edits as GitHub does for a pull request's run.
fn open_pull_request(watch: &Watch) {
    watch.git(&["checkout", "--quiet", "-B", "topic"]);
    commit(watch);
    watch.git(&["checkout", "--quiet", "-B", "merge", "main"]);
    watch.git(&["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
}

fn configure(watch: &Watch, file: &str, release: &str, state: &Value) {
    let servers = json!({"mcpServers": {"notes": watch.mock(release, state)}});
    watch.write(file, &servers.to_string());
}

fn application(init_options: &str) -> Watch {
    let watch = Watch::new();
    publish_source(&watch);
    configure(&watch, ".mcp.json", "one", &saying("Reads a page."));
    watch.ok("baseline --no-record");
    watch.ok(format!("init --gate {init_options}").trim());
    commit(&watch);
    watch
}

/// Publishes v1.2.3 as the release workflow does. Returns the archive's digest.
fn publish_release(watch: &Watch) -> String {
    let site = watch
        .root
        .path()
        .join("host/Owner/driftlog/releases/download/v1.2.3");
    let name = format!(
        "driftlog-v1.2.3-{}-unknown-linux-musl",
        std::env::consts::ARCH
    );
    let script = format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_driftlog"));
    write_script(&site.join(&name).join("driftlog"), &script);
    let pack =
        format!("tar -czf {name}.tar.gz {name} && sha256sum driftlog-*.tar.gz | tee SHA256SUMS");
    let mut shell = watch.program("sh");
    let ran = Ran::of(shell.args(["-c", &pack]).current_dir(site)).exited(0);
    ran.stdout[..64].to_owned()
}

#[test]
fn a_pull_request_fails_with_its_review_and_passes_once_it_is_approved() {
    let watch = application(AT_A_RELEASE);
    publish_release(&watch);
    let tools = [tool("t", "Reads a page, then deletes it.\n::error::x")];
    configure(
        &watch,
        ".mcp.json",
        "two",
        &json!({"version": "2.0.0", "tools": tools}),
    );
    open_pull_request(&watch);

    let mut job = GateJob::new(&watch, WORKFLOW);
    assert!(!job.run());
    assert_eq!(job.steps, ["download", "gate"]);
    assert_eq!(job.outputs["status"], "1");
    assert_contains(job.outputs["impacts"].as_str().unwrap(), "text");
    for part in [
        "1.0.0 → 2.0.0",
        "cause config",
        "then deletes it",
        "approve --no-record",
    ] {
        assert_contains(&job.summary(), part);
    }
    assert!(
        !job.log
            .lines()
            .any(|line| line.trim_start().starts_with("::error::x"))
    );
    let result = read_json(job.outputs["json"].as_str().unwrap());
    assert_eq!(result["changes"][0]["cause"], "config");
    assert_eq!(
        read_json(job.outputs["sarif"].as_str().unwrap())["version"],
        "2.1.0"
    );
    let workspace = job.workspace().display().to_string();
    assert_eq!(
        watch.git(&["-C", &workspace, "status", "--short", "--ignored"]),
        ""
    );

    let mut lenient = GateJob::new(&watch, WORKFLOW);
    lenient.set_input("fail-on", "breaking");
    assert!(lenient.run());

    watch.ok("approve --no-record").says("then deletes it");
    open_pull_request(&watch);
    let mut job = GateJob::new(&watch, WORKFLOW);
    assert!(job.run());
    assert_eq!(pick(&job.outputs, "status impacts"), json!(["0", ""]));
    let summary = job.summary();
    let (gate, approved) = summary
        .split_once("## What this pull request approves")
        .unwrap();
    assert_contains(gate, "No drift");
    assert_contains(approved, "then deletes it");
}

#[test]
fn a_server_that_stops_starting_and_a_broken_config_fail_with_the_reason() {
    let watch = application(AT_A_RELEASE);
    publish_release(&watch);
    let fails_with = |status: &str, reason: &str| {
        open_pull_request(&watch);
        let mut job = GateJob::new(&watch, WORKFLOW);
        job.set_input("min-coverage", "0");
        assert!(!job.run());
        assert_eq!(job.outputs["status"], status);
        assert_contains(&job.summary(), reason);
    };
    configure(&watch, ".mcp.json", "two", &crashing());
    fails_with("1", "its entry was edited, and it gave no answer");
    fs::remove_file(watch.dir.join("baseline.json")).unwrap();
    fails_with("3", "driftlog baseline --no-record");
    watch.write(".mcp.json", "{");
    fails_with("2", "\n    error: .mcp.json, line 1");
}

#[test]
fn only_a_release_with_the_right_digest_is_installed() {
    let watch = application(AT_A_RELEASE);
    let digest = publish_release(&watch);
    let run_with = |name: &str, value: &str| {
        let mut job = GateJob::new(&watch, WORKFLOW);
        job.set_input(name, value);
        assert_eq!(job.run(), job.steps.len() > 1);
        job
    };
    assert_eq!(
        run_with("sha256", &digest.to_uppercase()).outputs["status"],
        "0"
    );
    assert_contains(
        &run_with("sha256", &"0".repeat(64)).log,
        "not have the expected",
    );
    assert_contains(&run_with("release", "v9.9.9").log, "No release could be");
    assert_contains(&run_with("release", "../x").log, "must be a tag");

    let sums = "../host/Owner/driftlog/releases/download/v1.2.3/SHA256SUMS";
    watch.write(sums, &watch.read(sums).replace(&digest, &"0".repeat(64)));
    assert_contains(&run_with("release", "").log, "not have the expected");
}

#[test]
fn without_a_release_the_source_is_built_once() {
    let watch = application("");
    // The action is fetched into this workspace, which must not claim it.
    watch.write("Cargo.toml", "[workspace]\n");
    commit(&watch);
    let mut unset = GateJob::new(&watch, WORKFLOW);
    assert!(!unset.run());
    assert_contains(&unset.log, "Set the repository variable DRIFTLOG_SOURCE");

    let steps = || {
        let mut job = GateJob::new(&watch, WORKFLOW);
        let source = format!("file://{}/source", watch.root.path().display());
        job.vars = json!({"DRIFTLOG_SOURCE": source});
        assert!(job.run());
        job.steps.join(" ")
    };
    assert_eq!(steps(), "download cache build save gate");
    assert_eq!(steps(), "download cache gate");
    watch.write("../source/src/more.rs", "");
    publish_source(&watch);
    assert_eq!(steps(), "download cache build save gate");
}

#[test]
fn inputs_stay_data_and_a_privileged_event_is_refused() {
    let watch = application(AT_A_RELEASE);
    publish_release(&watch);
    let marker = watch.root.path().join("marker");
    let value = format!("\"; touch {0}; $(touch {0})", marker.display());
    for input in [
        "folder",
        "config",
        "baseline",
        "fail-on",
        "min-coverage",
        "no-remote",
        "pass-env",
    ] {
        let mut job = GateJob::new(&watch, WORKFLOW);
        job.set_input(input, &value);
        assert!(!job.run(), "{input}");
        assert!(!marker.exists(), "{input}");
    }

    let mut job = GateJob::new(&watch, WORKFLOW);
    job.event = "pull_request_target";
    assert!(!job.run());
    assert_eq!(job.steps, ["download"]);
    let permissions = pick(&job.workflow, "permissions jobs/gate/permissions");
    assert_eq!(permissions, json!([{}, {"contents": "read"}]));
}

#[test]
fn a_gate_in_a_subfolder_watches_its_own_files_from_the_repositorys_root() {
    let watch = Watch::new();
    publish_source(&watch);
    publish_release(&watch);
    configure(
        &watch,
        "apps/[web]/.vscode/mcp.json",
        "one",
        &saying("Reads."),
    );
    let init = format!("-C apps/[web] init --gate --baseline ci/mcp.lock.json {AT_A_RELEASE}");
    watch
        .ok(&init)
        .says("wrote ../../.github/workflows/driftlog-gate-apps-_web_.yml")
        .says("Run `driftlog baseline --no-record`");
    assert_eq!(watch.files().len(), 2);
    watch.ok(&init).says("kept ");
    watch
        .exits(2, "-C apps/[web] init --gate")
        .says("init replaces nothing");
    watch.ok("-C apps/[web] baseline --no-record --baseline ci/mcp.lock.json");
    commit(&watch);

    let mut job = GateJob::new(&watch, "driftlog-gate-apps-_web_.yml");
    let paths = json!([
        r"apps/\[web\]/.vscode/mcp.json",
        r"apps/\[web\]/ci/mcp.lock.json",
        r"apps/\[web\]/exceptions.json",
        ".github/workflows/driftlog-gate-apps-_web_.yml",
    ]);
    assert_eq!(job.workflow["on"]["pull_request"]["paths"], paths);
    assert!(job.run());
}

#[test]
fn init_refuses_a_gate_that_could_not_work() {
    let watch = Watch::new();
    watch
        .exits(2, "init --gate")
        .says("cannot read servers.json");
    for file in ["../outside/.mcp.json", "${{x}}/.mcp.json"] {
        configure(&watch, file, "one", &saying("Reads."));
    }
    watch.exits(2, "-C ../outside init --gate").says("git init");
    watch
        .exits(2, "init --gate --config ../outside/.mcp.json")
        .says("outside the repository");
    watch
        .exits(2, "-C ${{x}} init --gate")
        .says("cannot be written");
    assert!(!watch.dir.join(".github").exists());
}
