//! Servers written with the official SDKs, old and current, which `tests/sdk/build` makes.
//!
//! Every one serves `tests/sdk/surface.json`, through each transport that its release has.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Watch, pick, read_json};

/// The entry's `type` is left out once, so that HTTP+SSE must be found by falling back.
const OLDEST: &[&str] = &["stdio", "sse", "sse-unnamed"];
const ALL: &[&str] = &["stdio", "sse", "sse-unnamed", "http", "json"];
const WITHOUT_SSE: &[&str] = &["stdio", "http", "json"];

struct Sdk {
    words: Vec<String>,
    env: Vec<(&'static str, String)>,
    /// Whether it serves schemas as they are written, where others derive them from functions.
    is_verbatim: bool,
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn built(path: &str) -> String {
    format!("{}/target/sdk/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn typescript(script: &str, release: Option<&str>) -> Sdk {
    let words = ["node".into(), built(&format!("typescript/{script}"))]
        .into_iter()
        .chain(release.map(Into::into));
    Sdk {
        words: words.collect(),
        env: Vec::new(),
        is_verbatim: true,
    }
}

fn python(release: &str) -> Sdk {
    let interpreter: PathBuf = Path::new(&built("python/python3"))
        .canonicalize()
        .unwrap_or_default();
    let words = vec![
        interpreter.display().to_string(),
        "-S".into(),
        built("python/server.py"),
    ];
    Sdk {
        words,
        env: vec![("PYTHONPATH", built(&format!("python/{release}")))],
        is_verbatim: false,
    }
}

fn rust(binary: &str) -> Sdk {
    Sdk {
        words: vec![built(&format!("rust/{binary}"))],
        env: Vec::new(),
        is_verbatim: true,
    }
}

impl Sdk {
    fn entry(&self, watch: &Watch, name: &str, running: &mut Vec<Running>) -> Value {
        let transport = name.trim_end_matches("-unnamed");
        let args = [&self.words[1..], &[transport.to_owned()]].concat();
        if transport == "stdio" {
            let env: serde_json::Map<_, _> = self
                .env
                .iter()
                .map(|(name, value)| ((*name).into(), json!(value)))
                .collect();
            return json!({"command": self.words[0], "args": args, "env": env, "watch": {"mounts": [built("")]}});
        }
        let (mut command, log) = (watch.program(&self.words[0]), watch.root.path().join(name));
        command.stderr(std::fs::File::create(&log).unwrap());
        let mut child = command
            .args(args)
            .envs(self.env.clone())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = child.stdout.take().unwrap();
        running.push(Running(child));
        let port = BufReader::new(stdout).lines().next();
        let port = port
            .unwrap_or_else(|| panic!("{}", std::fs::read_to_string(log).unwrap()))
            .unwrap();
        match name {
            "sse" => json!({"type": "sse", "url": format!("http://127.0.0.1:{port}/sse")}),
            "sse-unnamed" => json!({"url": format!("http://127.0.0.1:{port}/sse")}),
            _ => json!({"type": "http", "url": format!("http://127.0.0.1:{port}/mcp")}),
        }
    }

    /// Requires the whole surface, at this revision, with one digest on every transport and on a second day.
    fn speaks(&self, revision: &str, transports: &[&str]) {
        if !Path::new(&built("sources")).exists() {
            assert!(
                std::env::var("CI").as_deref() != Ok("true"),
                "run tests/sdk/build first"
            );
            return eprintln!("skipped: run tests/sdk/build first");
        }
        let (mut watch, mut running) = (Watch::new(), Vec::new());
        for name in transports {
            let entry = self.entry(&watch, name, &mut running);
            watch.list(name, entry);
        }
        let (result, expected) = (watch.baseline(), read_json(built("surface.json")));
        let (baseline, findings) = (
            watch.json("baseline.json"),
            watch.json("findings/2030-01-01.json"),
        );
        for &name in transports {
            assert_eq!(
                result["servers"][name]["fetch_status"], "ok",
                "{name}: {}",
                result["servers"][name]
            );
            let session = &findings["runs"][0]["servers"][name]["capture"]["session"];
            let transport = if name == "json" {
                "http"
            } else {
                name.trim_end_matches("-unnamed")
            };
            assert_eq!(
                pick(session, "transport protocol"),
                json!([transport, revision]),
                "{name}"
            );
            assert_eq!(
                baseline["servers"][name]["digest"], baseline["servers"]["stdio"]["digest"],
                "{name}"
            );
        }

        let server = &baseline["servers"]["stdio"];
        assert_eq!(server["instructions"], expected["instructions"]);
        for (part, key) in [
            ("tools", "tools"),
            ("prompts", "prompts"),
            ("resource_templates", "resourceTemplates"),
        ] {
            let seen = server[part]
                .as_object()
                .unwrap()
                .values()
                .map(|item| &item["definition"]);
            let compared = |item: &Value| match self.is_verbatim {
                true => item.clone(),
                false => pick(item, "name description uriTemplate inputSchema/required"),
            };
            let expected: Value = expected[key]
                .as_array()
                .unwrap()
                .iter()
                .map(compared)
                .collect();
            assert_eq!(seen.map(compared).collect::<Value>(), expected);
        }
        assert_eq!(
            pick(&watch.daily(2), "reachable changes"),
            json!([transports.len(), []])
        );
    }
}

macro_rules! proofs {
    ($($name:ident: $sdk:expr, $revision:literal, $transports:expr;)*) => {$(
        #[test]
        fn $name() {
            $sdk.speaks($revision, $transports);
        }
    )*};
}

proofs! {
    typescript_1_4: typescript("v1.mjs", Some("1.4.1")), "2024-11-05", OLDEST;
    typescript_1_12: typescript("v1.mjs", Some("1.12.3")), "2025-03-26", ALL;
    typescript_1_17: typescript("v1.mjs", Some("1.17.5")), "2025-06-18", ALL;
    typescript_1_32: typescript("v1.mjs", Some("1.32.3")), "2025-11-25", ALL;
    typescript_2: typescript("v2.mjs", None), "2026-07-28", WITHOUT_SSE;
    python_1_6: python("1.6.0"), "2024-11-05", OLDEST;
    python_1_9: python("1.9.2"), "2025-03-26", ALL;
    python_1_12: python("1.12.4"), "2025-06-18", ALL;
    python_1_30: python("1.30.0"), "2025-11-25", ALL;
    python_2: python("2.4.1"), "2026-07-28", ALL;
    rust_0_1: rust("old"), "2024-11-05", OLDEST;
    rust_3: rust("current"), "2026-07-28", WITHOUT_SSE;
}
