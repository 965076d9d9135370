//! A dataset in a temporary git repository, driven through the real binary.

mod listener;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use listener::{Hosted, Registry};

/// Debian's own where there is one: a version manager's shim would slow every start.
pub fn python() -> &'static str {
    if Path::new("/usr/bin/python3").exists() {
        "/usr/bin/python3"
    } else {
        "python3"
    }
}

pub fn script(name: &str) -> String {
    format!("{}/tests/it/support/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A path under `../shared`, or `None`, with a notice, where that folder is missing.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    if !path.exists() {
        eprintln!("skipped: {} is missing", path.display());
    }
    path.exists().then_some(path)
}

/// A path under `../shared`. A test that calls this is marked `#[ignore = "needs ../shared"]`.
pub fn shared_file(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    let bytes =
        std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()));
    serde_json::from_slice(&bytes).unwrap()
}

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

/// A mock's state with one tool, `t`.
pub fn saying(description: &str) -> Value {
    json!({"tools": [tool("t", description)]})
}

pub struct Watch {
    /// Holds the dataset, the home folder and the package cache, side by side.
    pub root: TempDir,
    pub dir: PathBuf,
    /// Of January 2030, counting on past its end.
    pub day: u64,
    pub env: Vec<(String, String)>,
    servers: serde_json::Map<String, Value>,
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
            servers: Default::default(),
        };
        watch.git(&["init", "--quiet", "--initial-branch=main"]);
        watch.git(&["config", "user.name", "Tester"]);
        watch.git(&["config", "user.email", "tester@example.invalid"]);
        watch
    }

    /// Lists a server with this entry.
    pub fn list(&mut self, name: &str, entry: Value) {
        self.servers.insert(name.to_owned(), entry);
        self.write(
            "servers.json",
            &json!({"mcpServers": self.servers}).to_string(),
        );
    }

    pub fn unlist(&mut self, name: &str) -> Value {
        let entry = self.servers.remove(name).unwrap();
        self.write(
            "servers.json",
            &json!({"mcpServers": self.servers}).to_string(),
        );
        entry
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

    /// Sets one field of a listed entry.
    pub fn edit(&mut self, name: &str, field: &str, value: Value) {
        let mut entry = self.unlist(name);
        entry[field] = value;
        self.list(name, entry);
    }

    pub fn date(&self) -> String {
        (chrono::NaiveDate::from_ymd_opt(2029, 12, 31).unwrap() + chrono::Days::new(self.day))
            .to_string()
    }

    /// Any program, in the dataset's folder, with the test's own home, cache and clock.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let data = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env("HOME", self.root.path().join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env(
            "XDG_DATA_HOME",
            data.unwrap_or_else(|| std::env::home_dir().unwrap().join(".local/share")),
        );
        command
            .env("DRIFTLOG_CACHE", self.root.path().join("cache"))
            .env("NO_PROXY", "127.0.0.1,localhost");
        command
            .env("DRIFTLOG_NOW", format!("{}T05:00:00Z", self.date()))
            .envs(self.env.iter().cloned());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_driftlog"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs a command line that needs no quoting, and requires status 0.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.exits(0, line)
    }

    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Ran {
        self.run(&line.split(' ').collect::<Vec<_>>())
            .exited(status)
    }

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

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::from(self.program("git").args(args).output().unwrap())
            .exited(0)
            .stdout
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::create_dir_all(self.dir.join(file).parent().unwrap()).unwrap();
        std::fs::write(self.dir.join(file), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.dir.join(file)).unwrap()
    }

    pub fn json(&self, file: &str) -> Value {
        read_json(self.dir.join(file))
    }

    /// Every file outside `.git`, with its text.
    pub fn files(&self) -> std::collections::BTreeMap<PathBuf, String> {
        let entries = walkdir::WalkDir::new(&self.dir)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path);
        files
            .map(|path| {
                (
                    path.strip_prefix(&self.dir).unwrap().to_owned(),
                    std::fs::read_to_string(&path).unwrap(),
                )
            })
            .collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exited(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "\nstdout: {}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Requires this text on stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// These fields of an object, as an array.
pub fn pick(object: &Value, fields: &str) -> Value {
    fields
        .split(' ')
        .map(|field| {
            object
                .pointer(&format!("/{field}"))
                .cloned()
                .unwrap_or_default()
        })
        .collect()
}

/// These fields of each object in an array.
pub fn pluck(objects: &Value, fields: &str) -> Value {
    objects
        .as_array()
        .unwrap()
        .iter()
        .map(|object| pick(object, fields))
        .collect()
}
