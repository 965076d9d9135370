//! Servers of the tests' own, on loopback.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Watch, python, script};

/// A script that prints its port, and is ended with the test.
struct Listener {
    child: Child,
    address: String,
}

impl Listener {
    fn start(name: &str, args: &[&Path]) -> Self {
        let mut command = Command::new(python());
        let mut child = command
            .arg(script(name))
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let port = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            child,
            address: format!("http://127.0.0.1:{port}"),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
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

    /// Another script that takes a state and a log.
    pub fn running(script: &str, watch: &Watch, name: &str, state: &Value) -> Self {
        watch.mock(name, state);
        let [state, log] =
            ["state.json", "log"].map(|end| watch.root.path().join(format!("{name}.{end}")));
        Self {
            listener: Listener::start(script, &[&state, &log]),
            log,
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.listener.address)
    }

    /// Each has `verb`, `path`, `method`, `headers` and `time`.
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
        watch
            .env
            .push(("npm_config_registry".into(), listener.address.clone()));
        watch.env.push((
            "UV_DEFAULT_INDEX".into(),
            format!("{}/simple", listener.address),
        ));
        Self {
            _listener: listener,
            file,
            packages: Vec::new(),
        }
    }

    /// Replaces a version that is there already.
    pub fn publish(&mut self, package: Value) {
        self.packages.retain(|old| {
            (&old["name"], &old["version"]) != (&package["name"], &package["version"])
        });
        self.packages.push(package);
        std::fs::write(&self.file, Value::from(self.packages.clone()).to_string()).unwrap();
    }
}
