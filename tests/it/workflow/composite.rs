//! Runs a gate's workflow and the steps of `action.yml`, as GitHub's runner would.
//!
//! driftlog's source is a stand-in with the real action and scripts, and a tiny crate that starts
//! the binary under test. A folder stands for the host of the releases.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::expression::{expand_map, holds};
use crate::support::{Ran, Watch, project_root};

/// The id of the one step that is skipped. It installs tools that a test machine already has.
const MACHINE_SETUP: &str = "tools";
const ACTION_FILES: [&str; 4] = [
    "action.yml",
    "scripts/setup",
    "scripts/action/gate",
    "scripts/action/install",
];

/// Where the stand-in for driftlog's source lies.
pub fn source_folder(watch: &Watch) -> PathBuf {
    watch.root.path().join("source")
}

/// Makes the stand-in, as a git repository.
pub fn publish_source(watch: &Watch) {
    for file in ACTION_FILES {
        let text = fs::read_to_string(project_root().join(file)).unwrap();
        watch.write(&format!("../source/{file}"), &text);
    }
    let package = "name = \"driftlog\"\nversion = \"0.1.0\"\n";
    let manifest = format!("[package]\n{package}edition = \"2024\"\n");
    let main = format!(
        "use std::os::unix::process::CommandExt;\n\
         fn main() {{ let _ = std::process::Command::new({:?}).args(std::env::args_os().skip(1)).exec(); }}\n",
        env!("CARGO_BIN_EXE_driftlog")
    );
    watch.write("../source/Cargo.toml", &manifest);
    watch.write(
        "../source/Cargo.lock",
        &format!("version = 4\n\n[[package]]\n{package}"),
    );
    watch.write("../source/src/main.rs", &main);
    let as_tester = [
        "-c",
        "user.name=Tester",
        "-c",
        "user.email=tester@example.invalid",
    ];
    for args in [
        &["init", "--quiet"][..],
        &["add", "--all"],
        &["commit", "-qm", "Start"],
    ] {
        watch.git(&[&["-C", "../source"], &as_tester[..], args].concat());
    }
}

/// One run of a gate's job, on a fresh machine.
pub struct GateJob<'w> {
    watch: &'w Watch,
    pub workflow: Value,
    pub event: &'static str,
    /// The repository's variables.
    pub vars: Value,
    machine: tempfile::TempDir,
    pub log: String,
    pub outputs: Value,
    /// The ids of the action's steps that ran.
    pub steps: Vec<String>,
}

impl<'w> GateJob<'w> {
    pub fn new(watch: &'w Watch, workflow_file: &str) -> Self {
        let text = watch.read(&format!(".github/workflows/{workflow_file}"));
        let machine = tempfile::tempdir_in(watch.root.path()).unwrap();
        fs::create_dir(machine.path().join("temp")).unwrap();
        Self {
            watch,
            workflow: yaml_serde::from_str(&text).unwrap(),
            event: "pull_request",
            vars: json!({}),
            machine,
            log: String::new(),
            outputs: Value::Null,
            steps: Vec::new(),
        }
    }

    pub fn set_input(&mut self, name: &str, value: &str) {
        let steps = self.workflow["jobs"]["gate"]["steps"].as_array_mut();
        steps.unwrap().last_mut().unwrap()["with"][name] = json!(value);
    }

    pub fn summary(&self) -> String {
        fs::read_to_string(self.machine.path().join("summary")).unwrap_or_default()
    }

    pub fn workspace(&self) -> PathBuf {
        self.machine.path().join("work")
    }

    /// Runs the job on the commit that the watch has checked out. Returns whether it succeeded.
    pub fn run(&mut self) -> bool {
        let steps = self.workflow["jobs"]["gate"]["steps"].clone();
        let context = json!({"vars": self.vars});
        for step in steps.as_array().unwrap() {
            let has_succeeded = match step["uses"].as_str() {
                None => self.run_script(step, &context, Path::new("")).0,
                Some(uses) if uses.starts_with("actions/checkout@") => self.check_out(step),
                Some(uses) => self.run_action(uses, &step["with"]),
            };
            if !has_succeeded {
                return false;
            }
        }
        true
    }

    fn check_out(&self, step: &Value) -> bool {
        assert_eq!(step["with"]["persist-credentials"], false);
        let depth = format!("--depth={}", step["with"]["fetch-depth"]);
        let origin = format!("file://{}", self.watch.dir.display());
        let workspace = self.workspace().display().to_string();
        self.watch
            .git(&["clone", "--quiet", &depth, &origin, &workspace]);
        true
    }

    fn run_action(&mut self, uses: &str, given: &Value) -> bool {
        let (folder, (repository, git_ref)) = match uses.split_once('@') {
            Some(name) => (source_folder(self.watch), name),
            None => (self.workspace().join(uses), ("", "")),
        };
        let text = fs::read_to_string(folder.join("action.yml")).unwrap();
        let action: Value = yaml_serde::from_str(&text).unwrap();
        let mut context = json!({
            "github": {"action_repository": repository, "action_ref": git_ref},
            "runner": {"temp": self.machine.path().join("temp")},
            "inputs": {},
            "steps": {},
        });
        for (name, input) in action["inputs"].as_object().unwrap() {
            context["inputs"][name] = input["default"].clone();
        }
        for (name, value) in given.as_object().unwrap() {
            assert!(
                action["inputs"][name].is_object(),
                "there is no input {name}"
            );
            context["inputs"][name] = value.clone();
        }

        let mut all_succeeded = true;
        for step in action["runs"]["steps"].as_array().unwrap() {
            let id = step["id"].as_str().unwrap_or("save");
            if id == MACHINE_SETUP || !holds(&context, &step["if"], all_succeeded) {
                continue;
            }
            let (has_succeeded, outputs) = match step["uses"].as_str() {
                Some(uses) => (true, self.use_cache(uses, step, &context)),
                None => self.run_script(step, &context, &folder),
            };
            all_succeeded &= has_succeeded;
            let outcome = if has_succeeded { "success" } else { "failure" };
            context["steps"][id] = json!({"outcome": outcome, "outputs": outputs});
            self.steps.push(id.to_owned());
        }
        for (name, output) in action["outputs"].as_object().unwrap() {
            self.outputs[name] = json!(expand_map(&context, output)["value"]);
        }
        all_succeeded
    }

    fn use_cache(&self, uses: &str, step: &Value, context: &Value) -> Value {
        let inputs = expand_map(context, &step["with"]);
        let cached = self.watch.root.path().join(&inputs["key"]);
        let path = Path::new(&inputs["path"]);
        let (from, to) = match uses.split_once('@').unwrap().0 {
            "actions/cache/restore" if !cached.exists() => return json!({}),
            "actions/cache/restore" => (cached.as_path(), path),
            "actions/cache/save" => (path, cached.as_path()),
            other => panic!("the action {other} is not imitated"),
        };
        Ran::of(self.watch.program("cp").arg("-r").arg(from).arg(to)).exited(0);
        json!({"cache-hit": "true"})
    }

    fn run_script(&mut self, step: &Value, context: &Value, action: &Path) -> (bool, Value) {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an expression could inject code");
        let machine = self.machine.path();
        let releases = format!("file://{}/host", self.watch.root.path().display());
        // The test's home folder is empty, so rustup would find no toolchain there.
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        let path = format!("{toolchain}:{}", std::env::var("PATH").unwrap());
        fs::write(machine.join("outputs"), "").unwrap();

        let mut bash = self.watch.program("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(self.workspace())
            .env("PATH", path)
            .env("CARGO_HOME", machine.join("cargo"))
            .env("DRIFTLOG_CACHE", machine.join("cache"))
            .env("RUNNER_TEMP", machine.join("temp"))
            .env("GITHUB_ACTION_PATH", action)
            .env("GITHUB_EVENT_NAME", self.event)
            .env("GITHUB_SERVER_URL", releases)
            .env("GITHUB_OUTPUT", machine.join("outputs"))
            .env("GITHUB_STEP_SUMMARY", machine.join("summary"))
            .envs(expand_map(context, &step["env"]));
        let ran = Ran::of(&mut bash);
        let printed = ran.stdout + &ran.stderr;
        print!("{printed}");
        self.log += &printed;
        let outputs = fs::read_to_string(machine.join("outputs")).unwrap();
        let outputs = outputs.lines().filter_map(|line| line.split_once('='));
        (ran.status == Some(0), outputs.collect())
    }
}
