//! Servers of the tests' own, on loopback.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Watch, python, script};

/// A script that prints its port, and is ended with the test.
struct Listener {
    child: Child,
    port: String,
}

impl Listener {
    fn start(name: &str, args: &[&Path]) -> Self {
        let mut child = Command::new(python())
            .arg(script(name))
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let port = lines.next().expect("the script printed no port").unwrap();
        Self { child, port }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

/// `mock.py` over HTTP. Its state is changed with [`Watch::mock`], under the same name.
pub struct Hosted {
    listener: Listener,
    log: PathBuf,
}

impl Hosted {
    pub fn start(watch: &Watch, name: &str, state: &Value) -> Self {
        Self::running("mock.py", watch, name, state)
    }

    /// Like `start`, for another script that takes a state and a log.
    pub fn running(script: &str, watch: &Watch, name: &str, state: &Value) -> Self {
        watch.mock(name, state);
        let state_file = watch.root.path().join(format!("{name}.state.json"));
        let log = watch.root.path().join(format!("{name}.log"));
        Self {
            listener: Listener::start(script, &[&state_file, &log]),
            log,
        }
    }

    pub fn url(&self, path: &str) -> String {
        self.listener.url(path)
    }

    pub fn port(&self) -> &str {
        &self.listener.port
    }

    /// The requests so far. Each has `verb`, `path`, `method`, `headers` and `time`.
    pub fn requests(&self) -> Vec<Value> {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        log.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// `packages.py`, set as the watch's npm registry and PyPI index.
pub struct Registry {
    _listener: Listener,
    file: PathBuf,
    packages: Vec<Value>,
}

impl Registry {
    pub fn start(watch: &mut Watch) -> Self {
        let file = watch.root.path().join("packages.json");
        std::fs::write(&file, "[]").unwrap();
        let listener = Listener::start("packages.py", &[&file]);
        watch.set_env("npm_config_registry", listener.url(""));
        watch.set_env("UV_DEFAULT_INDEX", listener.url("/simple"));
        Self {
            _listener: listener,
            file,
            packages: Vec::new(),
        }
    }

    /// Adds a version of a package, or replaces that version if it is there.
    pub fn publish(&mut self, package: Value) {
        self.packages
            .retain(|old| old["name"] != package["name"] || old["version"] != package["version"]);
        self.packages.push(package);
        let packages = serde_json::to_string(&self.packages).unwrap();
        std::fs::write(&self.file, packages).unwrap();
    }
}
