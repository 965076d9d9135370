//! Runs a workflow's own `run:` steps, as GitHub's runner would, against a bare repository.
//!
//! Actions are stood in for by their effect on files. An expression or action that is not known here
//! fails the test, so that the workflow cannot outgrow it unnoticed.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, Watch};

/// The one step that is left out: it sets up a runner's machine, as `./test` has set up this one.
const MACHINE_SETUP: &str = "tools";

pub fn write_script(path: &Path, body: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// One run of the workflow. Its jobs are started by the test, in order.
pub struct Run<'w> {
    watch: &'w Watch,
    workflow: Value,
    folder: TempDir,
    context: Value,
    /// What every job printed, and added to the summary.
    pub log: String,
    pub summary: String,
    /// The clock, where it is not the watch's.
    pub now: Option<String>,
    /// A script that runs whenever a job is about to push.
    pub before_push: Option<String>,
    pub cache_key: String,
}

impl<'w> Run<'w> {
    pub fn new(watch: &'w Watch, event: &str, git_ref: &str) -> Self {
        let github = json!({"event_name": event, "ref": git_ref, "server_url": "https://example.invalid", "repository": "Owner/watch"});
        Self {
            watch,
            workflow: yaml_serde::from_str(&watch.read(".github/workflows/watch.yml")).unwrap(),
            folder: tempfile::tempdir_in(watch.root.path()).unwrap(),
            context: json!({"github": github, "vars": {}, "needs": {}}),
            log: String::new(),
            summary: String::new(),
            now: None,
            before_push: None,
            cache_key: String::new(),
        }
    }

    pub fn artifact(&self, name: &str) -> PathBuf {
        self.folder.path().join("artifacts").join(name)
    }

    /// Runs each job of a matrix, or the only one, and returns `success`, `failure` or `skipped`.
    pub fn job(&mut self, name: &str) -> &'static str {
        self.job_losing(name, None)
    }

    /// As [`Self::job`], but one shard's machine dies.
    pub fn job_losing(&mut self, name: &str, lost: Option<u64>) -> &'static str {
        let job = self.workflow["jobs"][name].clone();
        let needs = job["needs"]
            .as_array()
            .cloned()
            .unwrap_or(job.get("needs").cloned().into_iter().collect());
        let is_fine = needs
            .iter()
            .all(|need| self.context["needs"][need.as_str().unwrap()]["result"] == "success");
        let mut result = "skipped";
        if self.holds(&job["if"], is_fine) {
            let shards = job["strategy"]["matrix"]["shard"]
                .as_array()
                .cloned()
                .unwrap_or(vec![json!(0)]);
            self.context["strategy"] = json!({"job-total": shards.len()});
            result = "success";
            for shard in shards {
                self.context["matrix"] = json!({"shard": shard});
                if shard.as_u64() == lost || !self.steps(&job) {
                    result = "failure";
                }
            }
            self.context["needs"][name] = json!({"outputs": self.expand_all(&job["outputs"])});
        }
        self.context["needs"][name]["result"] = result.into();
        result
    }

    fn steps(&mut self, job: &Value) -> bool {
        let machine = tempfile::tempdir_in(self.folder.path()).unwrap();
        let [work, temp] = ["work", "temp"].map(|name| machine.path().join(name));
        [&work, &temp]
            .iter()
            .for_each(|folder| std::fs::create_dir(folder).unwrap());
        (self.context["runner"], self.context["steps"]) = (json!({"temp": temp}), json!({}));

        let mut is_fine = true;
        for step in job["steps"].as_array().unwrap() {
            let id = step["id"].as_str().unwrap_or_default();
            if id == MACHINE_SETUP || !self.holds(&step["if"], is_fine) {
                continue;
            }
            let outputs = match step["uses"].as_str() {
                Some(action) => self.action(action, &self.expand_all(&step["with"]), job, &work),
                None => self.script(step, machine.path()),
            };
            is_fine &= outputs.is_some() || step["continue-on-error"] == true;
            let outcome = if outputs.is_some() {
                "success"
            } else {
                "failure"
            };
            self.context["steps"][id] = json!({"outcome": outcome, "outputs": outputs});
        }
        is_fine
    }

    fn script(&mut self, step: &Value, machine: &Path) -> Option<Value> {
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "an expression in a script could inject code"
        );
        let read = |file: &str| std::fs::read_to_string(machine.join(file)).unwrap_or_default();
        let path = read("GITHUB_PATH").replace('\n', ":") + &std::env::var("PATH").unwrap();
        let mut bash = self.watch.program("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(machine.join("work"));
        bash.env("PATH", path)
            .env("RUNNER_TEMP", machine.join("temp"))
            .env("GITHUB_REF", self.value("github.ref"));
        bash.env("GITHUB_REPOSITORY", "Owner/watch")
            .env("GITHUB_REPOSITORY_OWNER", "Owner");
        bash.envs(
            ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"]
                .map(|name| (name, machine.join(name))),
        );
        bash.envs(self.expand_all(&self.workflow["env"]))
            .envs(self.expand_all(&step["env"]));
        bash.envs(self.now.iter().map(|now| ("DRIFTLOG_NOW", now)));

        let ran = Ran::from(bash.output().unwrap());
        print!("{}{}", ran.stdout, ran.stderr);
        self.log += &(ran.stdout + &ran.stderr);
        self.summary += &read("GITHUB_STEP_SUMMARY");
        let outputs = read("GITHUB_OUTPUT");
        for file in ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"] {
            std::fs::write(machine.join(file), "").unwrap();
        }
        (ran.status == Some(0)).then(|| {
            outputs
                .lines()
                .filter_map(|line| line.split_once('='))
                .collect()
        })
    }

    fn action(
        &mut self,
        action: &str,
        with: &BTreeMap<String, String>,
        job: &Value,
        work: &Path,
    ) -> Option<Value> {
        let copy = |from: &Path, to: &Path| {
            std::fs::create_dir_all(to).unwrap();
            let from = if from.is_dir() {
                from.join(".")
            } else {
                from.to_owned()
            };
            self.watch
                .program("cp")
                .arg("-r")
                .args([&from, to])
                .status()
                .unwrap()
                .success()
                .then(|| json!({}))
        };
        let path = || Path::new(&with["path"]);
        match action
            .split_once('@')
            .unwrap()
            .0
            .trim_start_matches("actions/")
        {
            "checkout" => self.check_out(with, job, work),
            "setup-node" => {}
            "cache" => {
                self.cache_key.clone_from(&with["key"]);
                write_script(
                    &path().join("driftlog"),
                    &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_driftlog")),
                );
                return Some(json!({"cache-hit": "true"}));
            }
            "upload-artifact" => return copy(path(), &self.artifact(&with["name"])),
            "upload-pages-artifact" if self.artifact("github-pages").exists() => return None,
            "upload-pages-artifact" => return copy(path(), &self.artifact("github-pages")),
            "deploy-pages" => {
                return self
                    .artifact("github-pages/index.html")
                    .exists()
                    .then(|| json!({}));
            }
            "download-artifact" if with.contains_key("name") => {
                return copy(&self.artifact(&with["name"]), path());
            }
            "download-artifact" => {
                let names = std::fs::read_dir(self.artifact(""))
                    .unwrap()
                    .map(|one| one.unwrap().file_name().into_string().unwrap());
                let names: Vec<_> = names
                    .filter(|name| name.starts_with(with["pattern"].trim_end_matches('*')))
                    .collect();
                for name in &names {
                    // A single match is extracted without its folder.
                    copy(
                        &self.artifact(name),
                        &path().join(if names.len() == 1 { "" } else { name }),
                    )?;
                }
            }
            other => panic!("the action {other} has no stand-in"),
        }
        Some(json!({}))
    }

    fn check_out(&self, with: &BTreeMap<String, String>, job: &Value, work: &Path) {
        let git = |args: &[&str]| {
            self.watch
                .git(&[&["-C", work.to_str().unwrap()], args].concat())
        };
        git(&["init", "--quiet"]);
        git(&[
            "remote",
            "add",
            "origin",
            self.watch.git(&["remote", "get-url", "origin"]).trim(),
        ]);
        let depth = format!(
            "--depth={}",
            with.get("fetch-depth").map_or("1", String::as_str)
        );
        git(&[
            "fetch",
            if depth == "--depth=0" {
                "--quiet"
            } else {
                &depth
            },
            "origin",
            &self.value("github.ref"),
        ]);
        git(&["checkout", "--quiet", "-B", "main", "FETCH_HEAD"]);
        if with["persist-credentials"] != "true" || job["permissions"]["contents"] != "write" {
            write_script(&work.join(".git/hooks/pre-push"), "exit 1");
        } else if let Some(script) = &self.before_push {
            write_script(&work.join(".git/hooks/pre-push"), script);
        }
    }

    /// A step's or a job's `if`. Without `!cancelled()`, all before it must have succeeded.
    fn holds(&self, condition: &Value, is_fine: bool) -> bool {
        let Some(condition) = condition.as_str() else {
            return is_fine;
        };
        let terms: Vec<&str> = condition
            .trim_start_matches("${{ ")
            .trim_end_matches(" }}")
            .split(" && ")
            .collect();
        (is_fine || terms.contains(&"!cancelled()"))
            && terms
                .iter()
                .all(|term| match term.split(' ').collect::<Vec<_>>()[..] {
                    ["!cancelled()"] => true,
                    [name, operator @ ("==" | "!="), text] => {
                        (self.value(name) == text.trim_matches('\'')) == (operator == "==")
                    }
                    _ => panic!("the condition {term} is not understood"),
                })
    }

    fn value(&self, name: &str) -> String {
        let is_name = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        assert!(
            is_name && self.context.get(name.split('.').next().unwrap()).is_some(),
            "{name} is not understood"
        );
        self.context
            .pointer(&format!("/{}", name.replace('.', "/")))
            .map(text)
            .unwrap_or_default()
    }

    fn expand_all(&self, map: &Value) -> BTreeMap<String, String> {
        let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        let expand = |value| {
            expression
                .replace_all(&text(value), |found: &Captures| self.value(&found[1]))
                .into_owned()
        };
        map.as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), expand(value)))
            .collect()
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
