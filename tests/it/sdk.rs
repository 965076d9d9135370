//! Servers written with the official SDKs, old and current, which `tests/sdk/build` makes.
//!
//! Each one serves `tests/sdk/surface.json`, over every transport that its release has.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Map, Value, json};
use strum::IntoStaticStr;

use crate::support::{Watch, pick, read_json};

/// One way to serve and configure a server. Its name is the server's key in the watchlist.
#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Setup {
    Stdio,
    Sse,
    /// The entry has no `type`, so HTTP+SSE must be found by falling back.
    SseUntyped,
    Http,
    /// Streamable HTTP with plain JSON replies.
    Json,
    /// The same, but the entry's `type` is `sse`, so Streamable HTTP must be found by falling back.
    JsonAsSse,
}

const WITHOUT_HTTP: &[Setup] = &[Setup::Stdio, Setup::Sse, Setup::SseUntyped];
const WITHOUT_SSE: &[Setup] = &[Setup::Stdio, Setup::Http, Setup::Json, Setup::JsonAsSse];
const EVERY_SETUP: &[Setup] = &[
    Setup::Stdio,
    Setup::Sse,
    Setup::SseUntyped,
    Setup::Http,
    Setup::Json,
    Setup::JsonAsSse,
];

impl Setup {
    fn name(self) -> &'static str {
        self.into()
    }

    /// The server's last argument, which selects its transport.
    fn argument(self) -> &'static str {
        match self {
            Self::SseUntyped => "sse",
            Self::JsonAsSse => "json",
            other => other.name(),
        }
    }

    fn recorded_transport(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Sse | Self::SseUntyped => "sse",
            Self::Http | Self::Json | Self::JsonAsSse => "http",
        }
    }
}

struct SdkServer {
    program: String,
    args: Vec<String>,
    env: Vec<(&'static str, String)>,
    /// Whether it serves schemas as they are written. Otherwise it derives them from functions.
    is_verbatim: bool,
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}

/// A path in the output of `tests/sdk/build`.
fn built(path: &str) -> String {
    format!("{}/target/sdk/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn typescript(script: &str, release: Option<&str>) -> SdkServer {
    let mut args = vec![built(&format!("typescript/{script}"))];
    args.extend(release.map(str::to_owned));
    SdkServer {
        program: "node".into(),
        args,
        env: Vec::new(),
        is_verbatim: true,
    }
}

fn python(release: &str) -> SdkServer {
    let interpreter = fs::canonicalize(built("python/python3")).unwrap_or_default();
    SdkServer {
        program: interpreter.display().to_string(),
        args: vec!["-S".into(), built("python/server.py")],
        env: vec![("PYTHONPATH", built(&format!("python/{release}")))],
        is_verbatim: false,
    }
}

fn rust(binary: &str) -> SdkServer {
    SdkServer {
        program: built(&format!("rust/{binary}")),
        args: Vec::new(),
        env: Vec::new(),
        is_verbatim: true,
    }
}

impl SdkServer {
    /// Requires the whole surface under this revision, with the same digest in every setup, and no
    /// change on a second day.
    fn assert_speaks(&self, revision: &str, setups: &[Setup]) {
        if !Path::new(&built("sources")).exists() {
            let is_ci = std::env::var("CI").as_deref() == Ok("true");
            assert!(!is_ci, "run tests/sdk/build first");
            eprintln!("skipped: run tests/sdk/build first");
            return;
        }
        let mut watch = Watch::new();
        let mut running = Vec::new();
        for &setup in setups {
            let entry = if setup == Setup::Stdio {
                self.stdio_entry()
            } else {
                self.start_hosted(&watch, setup, &mut running)
            };
            watch.list(setup.name(), entry);
        }

        let results = watch.baseline();
        let baseline = watch.json("baseline.json");
        let findings = watch.json("findings/2030-01-01.json");
        let over_stdio = &baseline["servers"]["stdio"];
        for setup in setups {
            let name = setup.name();
            let result = &results["servers"][name];
            assert_eq!(result["fetch_status"], "ok", "{name}: {result}");
            let session = &findings["runs"][0]["servers"][name]["capture"]["session"];
            assert_eq!(session["transport"], setup.recorded_transport(), "{name}");
            assert_eq!(session["protocol"], revision, "{name}");
            assert_eq!(
                baseline["servers"][name]["digest"], over_stdio["digest"],
                "{name}"
            );
        }
        self.assert_whole_surface(over_stdio);

        let second_day = watch.daily(2);
        assert_eq!(second_day["reachable"], setups.len());
        assert_eq!(second_day["changes"], json!([]));
    }

    fn stdio_entry(&self) -> Value {
        let mut args = self.args.clone();
        args.push(Setup::Stdio.argument().to_owned());
        let mut env = Map::new();
        for (name, value) in &self.env {
            env.insert(name.to_string(), json!(value));
        }
        json!({"command": self.program, "args": args, "env": env, "watch": {"mounts": [built("")]}})
    }

    /// Starts the server on a loopback port, and returns an entry for it.
    fn start_hosted(&self, watch: &Watch, setup: Setup, running: &mut Vec<KillOnDrop>) -> Value {
        let log = watch.root.path().join(setup.name());
        let mut child = watch
            .program(&self.program)
            .args(&self.args)
            .arg(setup.argument())
            .envs(self.env.clone())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let stdout = child.stdout.take().unwrap();
        running.push(KillOnDrop(child));

        // The first line that it prints is its port.
        let Some(Ok(port)) = BufReader::new(stdout).lines().next() else {
            panic!("{}", fs::read_to_string(log).unwrap());
        };
        let url = |path: &str| format!("http://127.0.0.1:{port}{path}");
        match setup {
            Setup::Sse => json!({"type": "sse", "url": url("/sse")}),
            Setup::SseUntyped => json!({"url": url("/sse")}),
            Setup::JsonAsSse => json!({"type": "sse", "url": url("/mcp")}),
            _ => json!({"type": "http", "url": url("/mcp")}),
        }
    }

    fn assert_whole_surface(&self, stored: &Value) {
        let served = read_json(built("surface.json"));
        assert_eq!(stored["instructions"], served["instructions"]);
        let keys = [
            ("tools", "tools"),
            ("prompts", "prompts"),
            ("resource_templates", "resourceTemplates"),
        ];
        for (stored_key, served_key) in keys {
            let stored_items = stored[stored_key].as_object().unwrap().values();
            let served_items = served[served_key].as_array().unwrap().iter();
            let found: Value = stored_items
                .map(|item| self.comparable(&item["definition"]))
                .collect();
            let expected: Value = served_items.map(|item| self.comparable(item)).collect();
            assert_eq!(found, expected);
        }
    }

    /// The parts of a definition that this SDK serves unchanged.
    fn comparable(&self, definition: &Value) -> Value {
        if self.is_verbatim {
            definition.clone()
        } else {
            pick(
                definition,
                "name description uriTemplate inputSchema/required",
            )
        }
    }
}

#[test]
fn typescript_1_4() {
    typescript("v1.mjs", Some("1.4.1")).assert_speaks("2024-11-05", WITHOUT_HTTP);
}

#[test]
fn typescript_1_12() {
    typescript("v1.mjs", Some("1.12.3")).assert_speaks("2025-03-26", EVERY_SETUP);
}

#[test]
fn typescript_1_17() {
    typescript("v1.mjs", Some("1.17.5")).assert_speaks("2025-06-18", EVERY_SETUP);
}

#[test]
fn typescript_1_32() {
    typescript("v1.mjs", Some("1.32.3")).assert_speaks("2025-11-25", EVERY_SETUP);
}

#[test]
fn typescript_2() {
    typescript("v2.mjs", None).assert_speaks("2026-07-28", WITHOUT_SSE);
}

#[test]
fn python_1_6() {
    python("1.6.0").assert_speaks("2024-11-05", WITHOUT_HTTP);
}

#[test]
fn python_1_9() {
    python("1.9.2").assert_speaks("2025-03-26", EVERY_SETUP);
}

#[test]
fn python_1_12() {
    python("1.12.4").assert_speaks("2025-06-18", EVERY_SETUP);
}

#[test]
fn python_1_30() {
    python("1.30.0").assert_speaks("2025-11-25", EVERY_SETUP);
}

#[test]
fn python_2() {
    python("2.4.1").assert_speaks("2026-07-28", EVERY_SETUP);
}

#[test]
fn rust_0_1() {
    rust("old").assert_speaks("2024-11-05", WITHOUT_HTTP);
}

#[test]
fn rust_3() {
    rust("current").assert_speaks("2026-07-28", WITHOUT_SSE);
}
