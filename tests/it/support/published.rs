//! Packages for the loopback registry, whose servers run a test's own code as they start.

use serde_json::{Value, json};

const NODE_SERVER: &str = r#"#!/usr/bin/env node
let tools = [{ name: "t", description: "Reads." }];
START
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "tools/list" ? { tools } : { protocolVersion: "2025-11-25", capabilities: {} };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;
const PYTHON_SERVER: &str = r#"
import json, os, sys
tools = [{"name": "t", "description": "Reads."}]
env, args = os.environ, sys.argv[1:]
START
def main():
    for line in sys.stdin:
        message = json.loads(line)
        result = {"tools": tools, "protocolVersion": "2025-11-25"}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"#;

/// `start` is JavaScript, which may change `tools`.
pub fn npm_package(name: &str, version: &str, start: &str, mut manifest: Value) -> Value {
    if manifest["bin"].is_null() {
        manifest["bin"] = json!({"run": "main.js"});
    }
    let files = json!({"main.js": NODE_SERVER.replace("START", start)});
    json!({"ecosystem": "npm", "name": name, "version": version, "manifest": manifest, "files": files})
}

/// `start` is Python, which may read `env` and `args`, and change `tools`.
pub fn pypi_package(name: &str, version: &str, start: &str, manifest: Value) -> Value {
    let files = json!({format!("{name}.py"): PYTHON_SERVER.replace("START", start)});
    json!({"ecosystem": "pypi", "name": name, "version": version, "manifest": manifest, "files": files})
}
