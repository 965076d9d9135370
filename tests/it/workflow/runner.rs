//! Runs a workflow's own `run:` steps, as GitHub's runner would, against a bare repository.
//!
//! Each action is imitated by its effect on files. One that is not known here fails the test, so
//! that the workflow cannot outgrow this runner unnoticed.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::expression::{expand_map, from_json, holds, look_up};
use crate::support::{Ran, Services, Watch};

/// The id of the one step that is skipped. It installs tools that a test machine already has.
const MACHINE_SETUP: &str = "tools";
/// Files that a script writes to, each named by the variable of the same name.
const PATH_FILE: &str = "GITHUB_PATH";
const OUTPUT_FILE: &str = "GITHUB_OUTPUT";
const SUMMARY_FILE: &str = "GITHUB_STEP_SUMMARY";

/// An action's `with`, once its expressions are evaluated.
type ActionInputs = BTreeMap<String, String>;

pub fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

struct StepResult {
    succeeded: bool,
    outputs: Value,
}

/// One run of the workflow. The test starts its jobs, in order.
pub struct WorkflowRun<'w> {
    watch: &'w Watch,
    workflow: Value,
    folder: TempDir,
    /// What expressions can refer to: `github`, `needs`, `steps` and so on.
    context: Value,
    /// What every job printed.
    pub log: String,
    /// What every job added to the run's summary.
    pub summary: String,
    /// Overrides the watch's clock.
    pub now: Option<String>,
    /// A script that runs whenever a job is about to push.
    pub before_push: Option<String>,
    /// The key under which the binary would be cached.
    pub cache_key: String,
}

impl<'w> WorkflowRun<'w> {
    pub fn new(watch: &'w Watch, event: &str, git_ref: &str) -> Self {
        let github = json!({
            "event_name": event,
            "ref": git_ref,
            "run_attempt": 1,
            "server_url": "https://example.invalid",
            "repository": "Owner/watch",
        });
        Self {
            watch,
            workflow: yaml_serde::from_str(&watch.read(".github/workflows/watch.yml")).unwrap(),
            folder: tempfile::tempdir_in(watch.root.path()).unwrap(),
            context: json!({"github": github, "vars": {}, "secrets": {}, "needs": {}}),
            log: String::new(),
            summary: String::new(),
            now: None,
            before_push: None,
            cache_key: String::new(),
        }
    }

    /// The jobs that follow are re-runs. Artifacts and other jobs' outputs stay.
    pub fn start_attempt(&mut self, number: u8) {
        self.context["github"]["run_attempt"] = json!(number);
    }

    /// Sets one of the repository's `vars` or `secrets`, or a field of `github`.
    pub fn set(&mut self, context: &str, name: &str, value: &str) {
        self.context[context][name] = json!(value);
    }

    /// Gives the run a token and a webhook. Without this, it has nowhere to send a request.
    pub fn connect(&mut self, services: &Services) {
        self.set("github", "api_url", &services.api_url());
        self.set("github", "token", Services::TOKEN);
        self.set("secrets", "DRIFTLOG_WEBHOOK_URL", &services.webhook_url());
    }

    pub fn artifact(&self, name: &str) -> PathBuf {
        self.folder.path().join("artifacts").join(name)
    }

    /// Runs a job, once for each shard of its matrix. Returns `success`, `failure` or `skipped`.
    pub fn job(&mut self, name: &str) -> &'static str {
        self.run_job(name, None)
    }

    /// As [`Self::job`], but one shard's machine dies.
    pub fn job_losing_shard(&mut self, name: &str, shard: u64) -> &'static str {
        self.run_job(name, Some(shard))
    }

    fn run_job(&mut self, name: &str, lost_shard: Option<u64>) -> &'static str {
        let job = self.workflow["jobs"][name].clone();
        if !holds(&self.context, &job["if"], self.needs_succeeded(&job)) {
            self.context["needs"][name]["result"] = json!("skipped");
            return "skipped";
        }
        let shards = match &job["strategy"]["matrix"]["shard"] {
            Value::String(expression) => from_json(&self.context, expression),
            _ => vec![json!(0)],
        };
        self.context["strategy"] = json!({"job-total": shards.len()});
        let mut result = "success";
        for shard in shards {
            self.context["matrix"] = json!({"shard": shard});
            if shard.as_u64() == lost_shard || !self.run_steps(&job) {
                result = "failure";
            }
        }
        let outputs = expand_map(&self.context, &job["outputs"]);
        self.context["needs"][name] = json!({"result": result, "outputs": outputs});
        result
    }

    fn needs_succeeded(&self, job: &Value) -> bool {
        let succeeded =
            |name: &Value| self.context["needs"][name.as_str().unwrap()]["result"] == "success";
        match &job["needs"] {
            Value::Null => true,
            Value::Array(names) => names.iter().all(succeeded),
            name => succeeded(name),
        }
    }

    /// Runs a job's steps on a fresh machine, and returns whether they succeeded.
    fn run_steps(&mut self, job: &Value) -> bool {
        let machine = tempfile::tempdir_in(self.folder.path()).unwrap();
        let workspace = machine.path().join("work");
        let temp = machine.path().join("temp");
        fs::create_dir(&workspace).unwrap();
        fs::create_dir(&temp).unwrap();
        self.context["runner"] = json!({"temp": temp});
        self.context["steps"] = json!({});

        let mut all_succeeded = true;
        for step in job["steps"].as_array().unwrap() {
            let id = step["id"].as_str().unwrap_or_default();
            if id == MACHINE_SETUP || !holds(&self.context, &step["if"], all_succeeded) {
                continue;
            }
            let result = if step["uses"].is_string() {
                self.run_action(step, job, &workspace)
            } else {
                self.run_script(step, machine.path())
            };
            if !result.succeeded && step["continue-on-error"] != true {
                all_succeeded = false;
            }
            self.context["steps"][id] = if result.succeeded {
                json!({"outcome": "success", "outputs": result.outputs})
            } else {
                json!({"outcome": "failure"})
            };
        }
        all_succeeded
    }

    fn run_script(&mut self, step: &Value, machine: &Path) -> StepResult {
        let ran = Ran::from(self.bash_for(step, machine).output().unwrap());
        let printed = ran.stdout + &ran.stderr;
        print!("{printed}");
        self.log += &printed;
        self.summary += &take_text(&machine.join(SUMMARY_FILE));
        let outputs = take_text(&machine.join(OUTPUT_FILE));
        StepResult {
            succeeded: ran.status == Some(0),
            outputs: outputs
                .lines()
                .filter_map(|line| line.split_once('='))
                .collect(),
        }
    }

    fn bash_for(&self, step: &Value, machine: &Path) -> Command {
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "an expression in a script could inject code"
        );
        let added_paths = fs::read_to_string(machine.join(PATH_FILE)).unwrap_or_default();
        let path = added_paths.replace('\n', ":") + &std::env::var("PATH").unwrap();

        let mut bash = self.watch.program("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(machine.join("work"))
            .env("PATH", path)
            .env("RUNNER_TEMP", machine.join("temp"))
            .env("GITHUB_API_URL", look_up(&self.context, "github.api_url"))
            .env("GITHUB_REF", look_up(&self.context, "github.ref"))
            .env("GITHUB_REPOSITORY", "Owner/watch")
            .env("GITHUB_REPOSITORY_OWNER", "Owner");
        for file in [PATH_FILE, OUTPUT_FILE, SUMMARY_FILE] {
            bash.env(file, machine.join(file));
        }
        bash.envs(expand_map(&self.context, &self.workflow["env"]));
        bash.envs(expand_map(&self.context, &step["env"]));
        if let Some(now) = &self.now {
            bash.env("DRIFTLOG_NOW", now);
        }
        bash
    }

    fn run_action(&mut self, step: &Value, job: &Value, workspace: &Path) -> StepResult {
        let (action, _commit) = step["uses"].as_str().unwrap().split_once('@').unwrap();
        let inputs = expand_map(&self.context, &step["with"]);
        let path = || Path::new(&inputs["path"]);
        let mut outputs = json!({});
        let succeeded = match action {
            "actions/checkout" => {
                self.check_out(&inputs, job, workspace);
                true
            }
            "actions/setup-node" => true,
            // Always a hit, which restores the binary under test.
            "actions/cache" => {
                self.cache_key.clone_from(&inputs["key"]);
                let script = format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_driftlog"));
                write_script(&path().join("driftlog"), &script);
                outputs["cache-hit"] = json!("true");
                true
            }
            "actions/upload-artifact" => self.copy(path(), &self.artifact(&inputs["name"])),
            "actions/download-artifact" => self.download_artifacts(&inputs),
            // This action does not overwrite an artifact.
            "actions/upload-pages-artifact" => {
                let pages = self.artifact(&inputs["name"]);
                !pages.exists() && self.copy(path(), &pages)
            }
            "actions/deploy-pages" => {
                let pages = self.artifact(&inputs["artifact_name"]);
                pages.join("index.html").exists()
            }
            other => panic!("the action {other} is not imitated"),
        };
        StepResult { succeeded, outputs }
    }

    fn download_artifacts(&self, inputs: &ActionInputs) -> bool {
        let destination = Path::new(&inputs["path"]);
        if let Some(name) = inputs.get("name") {
            return self.copy(&self.artifact(name), destination);
        }
        let prefix = inputs["pattern"].trim_end_matches('*');
        let names: Vec<String> = fs::read_dir(self.artifact(""))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| name.starts_with(prefix))
            .collect();
        // A single match is extracted without its folder.
        if let [name] = &names[..] {
            return self.copy(&self.artifact(name), destination);
        }
        for name in &names {
            if !self.copy(&self.artifact(name), &destination.join(name)) {
                return false;
            }
        }
        true
    }

    /// Copies a file, or a folder's contents, into a folder. Returns whether that succeeded.
    fn copy(&self, from: &Path, into: &Path) -> bool {
        fs::create_dir_all(into).unwrap();
        let from = if from.is_dir() {
            from.join(".")
        } else {
            from.to_owned()
        };
        let mut cp = self.watch.program("cp");
        cp.arg("-r").arg(from).arg(into);
        cp.status().unwrap().success()
    }

    fn check_out(&self, inputs: &ActionInputs, job: &Value, workspace: &Path) {
        let in_workspace = ["-C", workspace.to_str().unwrap()];
        let git = |args: &[&str]| self.watch.git(&[&in_workspace, args].concat());
        let origin = self.watch.git(&["remote", "get-url", "origin"]);
        let git_ref = look_up(&self.context, "github.ref");
        let mut init = self.watch.program("git");
        init.args(in_workspace).args(["init", "--quiet"]);
        init.envs(expand_map(&self.context, &self.workflow["env"]));
        Ran::of(&mut init).exited(0);
        git(&["remote", "add", "origin", origin.trim()]);
        match inputs.get("fetch-depth").map_or("1", String::as_str) {
            "0" => git(&["fetch", "origin", &git_ref]),
            depth => git(&["fetch", "--depth", depth, "origin", &git_ref]),
        };
        git(&["checkout", "--quiet", "-B", "main", "FETCH_HEAD"]);

        let hook = workspace.join(".git/hooks/pre-push");
        let may_push =
            inputs["persist-credentials"] == "true" && job["permissions"]["contents"] == "write";
        if !may_push {
            write_script(&hook, "exit 1");
        } else if let Some(script) = &self.before_push {
            write_script(&hook, script);
        }
    }
}

/// Returns a file's text, and empties the file for the next step.
fn take_text(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap_or_default();
    fs::write(path, "").unwrap();
    text
}
