//! Lists servers that are played by `streaming.mjs`, which describes their state.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Watch, project_root};

/// A dataset, and the hosted mocks on its list. They run until it is dropped.
pub struct StreamingWatch {
    pub watch: Watch,
    running: Vec<Child>,
}

impl StreamingWatch {
    pub fn new() -> Self {
        Self {
            watch: Watch::new(),
            running: Vec::new(),
        }
    }

    /// Sets what a mock serves from now on, and returns the file that says so.
    pub fn set_state(&self, name: &str, state: &Value) -> PathBuf {
        let file = self.watch.root.path().join(format!("{name}.json"));
        std::fs::write(&file, state.to_string()).unwrap();
        file
    }

    pub fn over_stdio(&mut self, name: &str, state: Value) {
        let args = [mock_script(), self.set_state(name, &state)];
        self.watch
            .list(name, json!({"command": "node", "args": args}));
    }

    pub fn over_http(&mut self, name: &str, state: Value) {
        self.host(name, "http", "/mcp", state);
    }

    pub fn over_sse(&mut self, name: &str, state: Value) {
        self.host(name, "sse", "/sse", state);
    }

    /// Starts a mock, and lists it with this `type` and path.
    pub fn host(&mut self, name: &str, transport: &str, path: &str, state: Value) {
        let mut child = self
            .watch
            .program("node")
            .args([mock_script(), self.set_state(name, &state), "http".into()])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        self.running.push(child);
        let port = lines.next().expect("the mock printed no port").unwrap();
        let url = format!("http://127.0.0.1:{port}{path}");
        self.watch
            .list(name, json!({"type": transport, "url": url}));
    }

    /// Makes the first baseline, and returns each server's status, detail, warnings, session and
    /// number of items of each kind.
    pub fn results(&self) -> Value {
        let mut results = self.watch.baseline()["servers"].take();
        let baseline = self.watch.json("baseline.json");
        let findings = self.watch.json("findings/2030-01-01.json");
        for (name, result) in results.as_object_mut().unwrap() {
            result["session"] = findings["runs"][0]["servers"][name]["capture"]["session"].clone();
            for part in ["prompts", "resource_templates"] {
                let items = baseline["servers"][name][part].as_object();
                result[part] = json!(items.map(|items| items.len()));
            }
        }
        results
    }
}

impl Drop for StreamingWatch {
    fn drop(&mut self) {
        for child in &mut self.running {
            if child.kill().is_ok() {
                let _ = child.wait();
            }
        }
    }
}

fn mock_script() -> PathBuf {
    project_root().join("tests/it/hosted/streaming.mjs")
}
