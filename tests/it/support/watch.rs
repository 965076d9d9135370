//! A dataset in a temporary git repository, driven through the real binary.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use chrono::{Days, NaiveDate};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::{Ran, files_under, python, read_json, script};

/// Variables of whoever runs the tests that would change what is printed, committed or sent.
const PERSONAL_SETTINGS: [&str; 16] = [
    "CLICOLOR_FORCE",
    "COLUMNS",
    "DRIFTLOG_CACHE_MB",
    "DRIFTLOG_CONTACT",
    "DRIFTLOG_ISSUES",
    "DRIFTLOG_NOTIFY_ON",
    "DRIFTLOG_WEBHOOK_URL",
    "GITHUB_API_URL",
    "GITHUB_REPOSITORY",
    "GITHUB_TOKEN",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_CONFIG_GLOBAL",
    "NO_COLOR",
];

pub struct Watch {
    /// Holds the dataset, the home folder and the package cache, side by side.
    pub root: TempDir,
    /// The dataset's folder.
    pub dir: PathBuf,
    /// Today, where day 1 is 2030-01-01.
    pub day: u64,
    /// Variables for every command.
    pub env: Vec<(String, String)>,
    servers: Map<String, Value>,
}

impl Watch {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("dataset");
        for folder in ["dataset", "home"] {
            std::fs::create_dir(root.path().join(folder)).unwrap();
        }
        let watch = Self {
            root,
            dir,
            day: 1,
            env: Vec::new(),
            servers: Map::new(),
        };
        watch.git(&["init", "--quiet", "--initial-branch=main"]);
        watch.git(&["config", "user.name", "Tester"]);
        watch.git(&["config", "user.email", "tester@example.invalid"]);
        watch
    }

    /// Adds a server to the watchlist, or replaces its entry.
    pub fn list(&mut self, name: &str, entry: Value) {
        self.servers.insert(name.to_owned(), entry);
        self.write_watchlist();
    }

    /// Removes a server from the watchlist, and returns its entry.
    pub fn unlist(&mut self, name: &str) -> Value {
        let entry = self.servers.remove(name).unwrap();
        self.write_watchlist();
        entry
    }

    fn write_watchlist(&self) {
        let watchlist = json!({"mcpServers": self.servers});
        self.write("servers.json", &watchlist.to_string());
    }

    /// Sets what a mock serves from now on (see `mock.py`), and returns an entry that starts it.
    pub fn mock(&self, name: &str, state: &Value) -> Value {
        let file = self.root.path().join(format!("{name}.state.json"));
        std::fs::write(&file, state.to_string()).unwrap();
        json!({"command": python(), "args": ["-S", script("mock.py"), file]})
    }

    /// Sets what a mock serves, and lists it unless it is listed.
    pub fn serve(&mut self, name: &str, state: Value) {
        let entry = self.mock(name, &state);
        if !self.servers.contains_key(name) {
            self.list(name, entry);
        }
    }

    /// Has each of these mocks serve the same state.
    pub fn serve_all(&mut self, names: &[&str], state: &Value) {
        for name in names {
            self.serve(name, state.clone());
        }
    }

    /// Sets one field of a listed entry.
    pub fn edit(&mut self, name: &str, field: &str, value: Value) {
        let mut entry = self.unlist(name);
        entry[field] = value;
        self.list(name, entry);
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, name: &str, value: impl Into<String>) {
        self.env.push((name.to_owned(), value.into()));
    }

    pub fn date(&self) -> String {
        let day_zero = NaiveDate::from_ymd_opt(2029, 12, 31).unwrap();
        (day_zero + Days::new(self.day)).to_string()
    }

    /// Any program, in the dataset's folder, with the test's own home, cache and clock.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in PERSONAL_SETTINGS {
            command.env_remove(name);
        }
        command
            .current_dir(&self.dir)
            .env("HOME", self.root.path().join("home"))
            .env("XDG_DATA_HOME", real_data_home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("NO_PROXY", "127.0.0.1,localhost")
            .env("DRIFTLOG_CACHE", self.root.path().join("cache"))
            // On a busy machine, a line of progress could appear in any output.
            .env("DRIFTLOG_PROGRESS", "0")
            .env("DRIFTLOG_NOW", format!("{}T05:00:00Z", self.date()))
            .envs(self.env.iter().cloned());
        command
    }

    /// driftlog with these arguments, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_driftlog"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs a command line that needs no quoting, and requires status 0.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.exits(0, line)
    }

    /// Runs a command line that needs no quoting, and requires this status.
    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Ran {
        let args: Vec<&str> = line.split(' ').collect();
        self.run(&args).exited(status)
    }

    /// Records and commits the first baseline, however few servers answer.
    #[track_caller]
    pub fn baseline(&self) -> Value {
        self.ok("baseline --commit --min-coverage 0 --format json")
            .json()
    }

    /// Records and commits a check, whatever it finds.
    #[track_caller]
    pub fn check(&self) -> Value {
        self.ok("check --commit --fail-on none --min-coverage 0 --format json")
            .json()
    }

    /// The scheduled job on this day: a check, then an approval. Returns the check's result.
    #[track_caller]
    pub fn daily(&mut self, day: u64) -> Value {
        self.day = day;
        let result = self.check();
        self.ok("approve --commit");
        result
    }

    #[track_caller]
    pub fn analyse(&self) -> Value {
        self.ok("analyse --by-server --format json").json()
    }

    /// Runs git, requires status 0, and returns its stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.program("git").args(args)).exited(0).stdout
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.dir.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.dir.join(file)).unwrap()
    }

    pub fn json(&self, file: &str) -> Value {
        read_json(self.dir.join(file))
    }

    /// Every file outside `.git`, with its text.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::new();
        for path in files_under(&self.dir) {
            let relative = path.strip_prefix(&self.dir).unwrap().to_owned();
            files.insert(relative, std::fs::read_to_string(&path).unwrap());
        }
        files
    }
}

/// The user's own data folder, where `scripts/setup` installs Node.js and uv.
fn real_data_home() -> PathBuf {
    match std::env::var_os("XDG_DATA_HOME") {
        Some(folder) => folder.into(),
        None => std::env::home_dir().unwrap().join(".local/share"),
    }
}
