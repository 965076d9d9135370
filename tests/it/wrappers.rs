//! Servers inside a shell line, `env` or a bridge.

use serde_json::{Value, json};

use crate::support::{Hosted, Registry, Watch, pick, pluck, python, saying, script};

const SERVER: &str = r#"#!/usr/bin/env node
const tools = [{ name: "t", description: `${process.env.WORD} ${process.argv.slice(2)}` }];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "tools/list" ? { tools } : { protocolVersion: "2025-11-25", capabilities: {} };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;

fn shell(line: &str) -> Value {
    json!({"command": "bash", "args": ["-lc", line]})
}

#[test]
fn a_wrapped_package_is_installed_without_its_scripts_even_with_the_network() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    // If the script ran, there would be no server left to list.
    let manifest = json!({"bin": {"run": "main.js"}, "scripts": {"postinstall": "rm main.js"}});
    registry.publish(json!({
        "ecosystem": "npm", "name": "server", "version": "1.0.0",
        "manifest": manifest, "files": {"main.js": SERVER},
    }));
    watch.list("shell", shell("WORD=one exec npx -y server 'a b'"));
    watch.edit("shell", "watch", json!({"network": true}));
    let args = ["WORD=one", "npx", "-y", "server", "a b"];
    watch.list("env", json!({"command": "env", "args": args}));

    assert_eq!(watch.baseline()["reachable"], 2);
    let baseline = watch.json("baseline.json");
    for name in ["shell", "env"] {
        let tool = &baseline["servers"][name]["tools"]["t"]["definition"];
        assert_eq!(tool["description"], "one a b");
    }
    watch.ok("backfill env").says("1.0.0");
}

#[test]
fn a_compound_line_is_refused_only_if_it_fetches() {
    let mut watch = Watch::new();
    watch.write("state.json", &saying("one").to_string());
    let mock = script("mock.py");
    let line = format!("echo up >&2; cat | {} -S {mock} state.json", python());
    watch.list("local", shell(&line));
    watch.edit("local", "cwd", json!("."));
    watch.list("fetching", shell("source ~/.profile && npx -y server"));
    watch.edit("fetching", "watch", json!({"network": true}));

    watch.ok("verify").says("it would run `npx`");
    watch.ok("baseline --min-coverage 0");
    let result = watch.ok("check --min-coverage 0 --format json").json();
    assert_eq!(result["servers"]["local"]["fetch_status"], "ok");
    let refused = &result["servers"]["fetching"];
    assert_eq!(refused["fetch_status"], "not_testable");
    assert!(!refused["fetch_detail"].to_string().contains("network"));
}

#[test]
fn a_runner_in_a_script_is_kept_offline() {
    let mut watch = Watch::new();
    let state =
        saying("{{env:npm_config_offline}} {{env:npm_config_ignore_scripts}} {{env:UV_OFFLINE}}");
    watch.serve("s", state);
    watch.edit("s", "watch", json!({"network": true}));
    watch.baseline();
    assert!(watch.read("baseline.json").contains("true true 1"));
}

#[test]
fn a_bridge_is_the_endpoint_that_it_names() {
    let mut watch = Watch::new();
    let hosted = Hosted::start(&watch, "h", &saying("one"));
    let args = json!([
        "-y",
        "mcp-remote",
        hosted.url("/mcp"),
        "--header",
        "X-Team:${TEAM}"
    ]);
    watch.list(
        "h",
        json!({"command": "npx", "args": args, "env": {"TEAM": "blue"}}),
    );
    watch.serve("local", saying("one"));

    assert_eq!(watch.baseline()["reachable"], 2);
    let requests = hosted.requests();
    assert!(requests[0]["headers"].to_string().contains("blue"));

    let result = watch.ok("check --no-remote --format json").json();
    assert_eq!(
        pick(&result["servers"]["h"], "fetch_status fetch_detail"),
        json!(["skipped", "it is a hosted endpoint (--no-remote)"])
    );
    assert_eq!(hosted.requests().len(), requests.len());
}

/// A record without `rewritten` stands for a release that gave `${workspaceFolder}` the placeholder.
#[test]
fn an_entry_that_an_upgrade_reads_in_a_new_way_is_no_drift() {
    for (was_rewritten, cause) in [(true, "release"), (false, "environment")] {
        let mut watch = Watch::new();
        watch.serve("s", saying("In a folder."));
        watch.edit("s", "env", json!({"ROOT": "${workspaceFolder}"}));
        watch.ok("baseline");
        if !was_rewritten {
            let file = "findings/2030-01-01.json";
            let mut findings = watch.json(file);
            let capture = findings["runs"][0]["servers"]["s"]["capture"].as_object_mut();
            capture.unwrap().remove("rewritten").unwrap();
            watch.write(file, &findings.to_string());
        }
        let mut state = saying("In {{env:ROOT}}.");
        state["version"] = json!("2.0.0");
        watch.serve("s", state);
        watch.day = 2;
        assert_eq!(pluck(&watch.check()["changes"], "cause"), json!([[cause]]));
    }
}
