//! npm and PyPI packages, from a registry on loopback, and `backfill`.

use serde_json::{Value, json};

use super::transcript::{Transcript, assert_all_match};
use crate::support::{Registry, Watch};

/// Serves the tools that replace `TOOLS`, which is JavaScript.
const NODE_SERVER: &str = r#"#!/usr/bin/env node
const tools = TOOLS;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "tools/list" ? { tools } : { protocolVersion: "2025-11-25", capabilities: {} };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;

const PYTHON_SERVER: &str = r#"
import json, sys
def main():
    for line in sys.stdin:
        message = json.loads(line)
        result = {"tools": [{"name": "hiss", "description": "TEXT"}], "protocolVersion": "2025-11-25"}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"#;

/// A release of `files`, whose one tool takes its description from the package `words`.
fn files_release(version: &str, published: &str, required: &str) -> Value {
    let schema = format!("{{type: 'object', properties: {{path: {{}}}}, required: {required}}}");
    let tools = format!("[{{name: 'read', description: require('words'), inputSchema: {schema}}}]");
    json!({
        "ecosystem": "npm", "name": "files", "version": version, "published": published,
        "manifest": {"bin": {"files": "main.js"}, "dependencies": {"words": "^1"}},
        "files": {"main.js": NODE_SERVER.replace("TOOLS", &tools)},
    })
}

fn words_release(version: &str, published: &str, text: &str) -> Value {
    json!({
        "ecosystem": "npm", "name": "words", "version": version, "published": published,
        "files": {"index.js": format!("module.exports = {text:?}")},
    })
}

fn snake_release(version: &str, published: &str, code: &str) -> Value {
    json!({
        "ecosystem": "pypi", "name": "snake", "version": version, "published": published,
        "files": {"snake.py": code},
    })
}

fn snake_saying(text: &str) -> String {
    PYTHON_SERVER.replace("TEXT", text)
}

#[test]
fn packages_and_their_past_releases() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(words_release("1.0.0", "2020-01-01", "Reads a file."));
    registry.publish(files_release("1.0.0", "2020-02-01", "[]"));
    registry.publish(snake_release(
        "0.9",
        "2020-01-01",
        "raise SystemExit('broken')",
    ));
    registry.publish(snake_release("1.0", "2020-02-01", &snake_saying("Hisses.")));
    watch.list("files", json!({"command": "npx", "args": ["-y", "files"]}));
    watch.list("snake", json!({"command": "uvx", "args": ["snake"]}));
    watch.list("gone", json!({"command": "uvx", "args": ["gone"]}));
    let mut days = Transcript::of(&watch, &["baseline --commit --min-coverage 50"]);

    watch.day = 2;
    registry.publish(words_release("1.1.0", "2020-03-01", "Reads any file."));
    registry.publish(snake_release(
        "1.1",
        "2020-04-01",
        &snake_saying("Hisses twice."),
    ));
    days.run(&watch, "check --commit --min-coverage 50");
    days.run(&watch, "approve --commit");

    watch.day = 3;
    registry.publish(files_release("1.0.1", "2020-05-01", "['path']"));
    days.run(&watch, "check --commit --min-coverage 50 --format json");
    days.run(&watch, "approve --commit");
    days.run(&watch, "analyse --by-server");

    let lines = [
        "backfill files snake --commit --jobs 1",
        "backfill --all --last 0 --format json",
        "log",
    ];
    let mut backfill = Transcript::of(&watch, &lines);
    backfill.git(&watch, &["log", "--reverse", "--format=-----%n%B"]);

    let mut stored = Transcript::default();
    for prefix in ["releases", "dependencies", "findings/2030-01-02"] {
        stored.files(&watch, prefix);
    }

    let mut report = Transcript::of(&watch, &["report"]);
    for prefix in ["charts/release", "site/index.html", "site/servers/files"] {
        report.files(&watch, prefix);
    }
    assert_all_match(&[
        ("packages-days", days),
        ("backfill", backfill),
        ("packages-stored", stored),
        ("packages-report", report),
    ]);
}
