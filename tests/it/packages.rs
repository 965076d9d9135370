//! npm and PyPI packages, from a registry on loopback, through the real npm and uv.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Registry, Watch, pick, pluck};

/// Serves a tool for each key of `TOOLS`, which is JavaScript.
const NODE_SERVER: &str = r#"#!/usr/bin/env node
const tools = Object.entries(TOOLS).map(([name, description]) => ({ name, description }));
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "tools/list" ? { tools } : { protocolVersion: "2025-11-25", capabilities: {} };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;
/// Serves one tool, whose description is `TEXT`.
const PYTHON_SERVER: &str = r#"
import json, sys
def main():
    for line in sys.stdin:
        message = json.loads(line)
        result = {"tools": [{"name": "t", "description": "TEXT"}], "protocolVersion": "2025-11-25"}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"#;

/// An npm package that runs [`NODE_SERVER`] with these tools.
fn npm_server(name: &str, version: &str, tools: &str, mut manifest: Value) -> Value {
    manifest["bin"] = json!({"run": "main.js"});
    json!({
        "ecosystem": "npm",
        "name": name,
        "version": version,
        "manifest": manifest,
        "files": {"main.js": NODE_SERVER.replace("TOOLS", tools)},
    })
}

/// The npm package `words`, which exports this text.
fn words_library(version: &str, text: &str) -> Value {
    json!({
        "ecosystem": "npm",
        "name": "words",
        "version": version,
        "files": {"index.js": format!("module.exports = {text:?}")},
    })
}

/// The npm package `server`, which depends on this range of `words`.
fn server_using_words(version: &str, tools: &str, range: &str) -> Value {
    npm_server(
        "server",
        version,
        tools,
        json!({"dependencies": {"words": range}}),
    )
}

/// The PyPI package `snake`, which runs [`PYTHON_SERVER`] with this description.
fn snake_wheel(version: &str, description: &str) -> Value {
    json!({
        "ecosystem": "pypi",
        "name": "snake",
        "version": version,
        "files": {"snake.py": PYTHON_SERVER.replace("TEXT", description)},
    })
}

fn published_on(date: &str, mut package: Value) -> Value {
    package["published"] = date.into();
    package
}

fn npx(spec: &str) -> Value {
    json!({"command": "npx", "args": ["-y", spec]})
}

fn uvx(args: &[&str]) -> Value {
    json!({"command": "uvx", "args": args})
}

/// How many items a folder of the package cache holds.
fn cached_count(watch: &Watch, folder: &str) -> usize {
    let path = watch.root.path().join("cache").join(folder);
    fs::read_dir(path).unwrap().count()
}

/// Makes a git repository that holds an npm package with these scripts.
fn git_package(watch: &Watch, scripts: &Value) -> PathBuf {
    let folder = watch.root.path().join("source");
    fs::create_dir(&folder).unwrap();
    let manifest = json!({"name": "from-git", "version": "1.0.0", "scripts": scripts});
    fs::write(folder.join("package.json"), manifest.to_string()).unwrap();
    for command in [
        "init -q",
        "add .",
        "-c user.name=t -c user.email=t@example.invalid commit -qm x",
    ] {
        let mut args = vec!["-C", folder.to_str().unwrap()];
        args.extend(command.split(' '));
        watch.git(&args);
    }
    folder
}

#[test]
fn no_package_code_runs_while_installing() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let mark = watch.root.path().join("mark");
    let touch = format!("touch {}", mark.display());

    let scripts =
        json!({"preinstall": touch, "install": touch, "postinstall": touch, "prepare": touch});
    let source = git_package(&watch, &scripts);
    let with_scripts = json!({"scripts": scripts});
    let from_git =
        json!({"dependencies": {"from-git": format!("git+file://{}", source.display())}});
    let from_folder = json!({"dependencies": {"from-git": format!("file:{}", source.display())}});
    for (name, tools, manifest) in [
        ("scripted", "{t: 'one'}", with_scripts.clone()),
        ("unbuilt", "require('./built.node')", with_scripts),
        ("git", "{}", from_git),
        ("folder", "{}", from_folder),
    ] {
        registry.publish(npm_server(name, "1.0.0", tools, manifest));
        watch.list(name, npx(name));
    }

    let python_touch = format!("import os; os.system({touch:?})\n");
    let files = json!({"setup.py": python_touch});
    registry
        .publish(json!({"ecosystem": "pypi", "name": "sdist", "version": "1.0", "files": files}));
    watch.list("sdist", uvx(&["sdist"]));
    let mut with_hook = snake_wheel("1.0", "one");
    with_hook["files"]["hook.pth"] = python_touch.into();
    registry.publish(with_hook);
    watch.list("snake", uvx(&["snake"]));

    let results = watch.baseline()["servers"].take();
    for (name, status) in [
        ("scripted", "ok"),
        ("snake", "ok"),
        ("unbuilt", "needs_install_script"),
        ("sdist", "needs_install_script"),
        ("git", "install_failed"),
        ("folder", "install_failed"),
    ] {
        let result = &results[name];
        assert_eq!(result["fetch_status"], status, "{name}: {result}");
    }
    assert!(!mark.exists());
}

/// A server with one description of its own, and one borrowed from its dependency.
fn borrowing_server(version: &str, own: &str) -> Value {
    let tools = format!("{{own: {own:?}, borrowed: require('words')}}");
    server_using_words(version, &tools, "^1")
}

fn causes(result: &Value) -> Value {
    pluck(&result["changes"], "name cause")
}

#[test]
fn each_change_gets_the_first_cause_that_fits() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(words_library("1.0.0", "one"));
    registry.publish(borrowing_server("1.0.0", "one"));
    watch.list("s", npx("server"));
    watch.edit("s", "watch", json!({"tier": "frozen-control"}));
    assert_eq!(watch.baseline()["reachable"], 1);

    // Only the dependency moves.
    registry.publish(words_library("1.1.0", "two"));
    let result = watch.daily(2);
    assert_eq!(causes(&result), json!([["borrowed", "dependency"]]));
    assert_eq!(
        pick(&result, "servers/s/moved/dependencies alarms"),
        json!([["words 1.0.0 -> 1.1.0"], []])
    );

    // The server and its dependency move on the same day.
    registry.publish(words_library("1.2.0", "three"));
    registry.publish(borrowing_server("1.0.1", "two"));
    let result = watch.daily(3);
    assert_eq!(
        causes(&result),
        json!([["borrowed", "dependency"], ["own", "release"]])
    );
    assert_eq!(
        pluck(&result["alarms"], "alarm"),
        json!([["control-release"]])
    );

    // A release changes no definition.
    registry.publish(borrowing_server("1.0.2", "two"));
    assert_eq!(
        pick(&watch.daily(4), "changes servers/s/moved/release"),
        json!([[], ["1.0.1", "1.0.2"]])
    );

    // The same version is published again with other files.
    let mut republished = borrowing_server("1.0.2", "two");
    republished["files"]["extra.js"] = "".into();
    registry.publish(republished);
    watch.day = 5;
    watch
        .exits(1, "check --commit --fail-on critical")
        .says("ALARM same-version-different-bytes");

    // The maintainer pins an older version.
    watch.edit("s", "args", json!(["-y", "server@1.0.0"]));
    assert_eq!(causes(&watch.daily(6)), json!([["own", "config"]]));

    let analysis = watch.analyse();
    assert_eq!(analysis["by_cause"], json!({"release": 1, "dependency": 2}));
    assert_eq!(pick(&analysis["releases"], "count of"), json!([1, 2]));
    assert_eq!(analysis["observed_days"], 4);
    assert_eq!(analysis["headline"]["observed_days"], 0);
    watch.ok("verify");
}

/// Loaded into every Node.js process. It adds an `x` to the file `installs` each time that npm's
/// command line resolves, and ends the shared resolver if `BREAK_RESOLVER` is set.
const NODE_SPY: &str = "
if (process.argv.includes('--package-lock-only')) require('fs').appendFileSync(__dirname + '/installs', 'x');
if (process.env.BREAK_RESOLVER && process.execArgv.includes('--eval')) process.exit(1);";

#[test]
fn the_shared_resolver_locks_what_npm_locks_and_may_die() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        registry.publish(words_library(version, version));
    }
    for (name, manifest) in [
        ("peer", json!({"peerDependencies": {"words": "~1.0"}})),
        ("newest", json!({"dependencies": {"words": "*"}})),
    ] {
        registry.publish(
            json!({"ecosystem": "npm", "name": name, "version": "1.0.0", "manifest": manifest, "files": {}}),
        );
    }
    // Each server's description is the version of `words` that it gets.
    let servers = [
        (
            "s0",
            "1.1.0",
            json!({"dependencies": {"words": "^1", "newest": "1"}}),
        ),
        ("s1", "1.0.0", json!({"dependencies": {"peer": "1"}})),
        (
            "s2",
            "1.0.0",
            json!({"dependencies": {"words": "npm:words@1.0.0"}, "optionalDependencies": {"gone": "1"}}),
        ),
        (
            "s3",
            "2.0.0",
            json!({"optionalDependencies": {"words": "2", "gone": "1"}}),
        ),
    ];
    for (name, _, manifest) in &servers {
        let tools = "{t: require('words')}";
        registry.publish(npm_server(name, "1.0.0", tools, manifest.clone()));
        watch.list(name, npx(name));
    }
    watch.write("spy.cjs", NODE_SPY);
    watch.write("installs", "");
    let require_spy = format!("--require {}/spy.cjs", watch.dir.display());
    watch.env.push(("NODE_OPTIONS".into(), require_spy));

    let result = watch.baseline();
    assert_eq!(result["reachable"], 4, "{result}");
    assert_eq!(watch.read("installs"), "");
    let baseline = watch.json("baseline.json");
    for (name, words_version, _) in servers {
        let tool = &baseline["servers"][name]["tools"]["t"]["definition"];
        assert_eq!(tool["description"], words_version, "{name}");
    }

    watch.env.push(("BREAK_RESOLVER".into(), "1".into()));
    assert_eq!(pick(&watch.daily(2), "reachable changes"), json!([4, []]));
    assert_eq!(watch.read("installs"), "xxxx");
    // The lock file's bytes are part of an install's key, so any difference would add an install.
    assert_eq!(cached_count(&watch, "installs"), 4);
}

#[test]
fn the_cache_serves_offline_and_prunes_itself() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(snake_wheel("1.0", "one"));
    watch.list("s", json!({"command": "pipx", "args": ["run", "snake"]}));
    watch.exits(1, "baseline --offline").says("not_installed");
    watch.daily(2);
    registry.publish(snake_wheel("1.1", "two"));
    watch.ok("check --offline");
    assert_eq!(
        pick(&watch.daily(3), "changes/0/cause servers/s/version"),
        json!(["release", "1.1"])
    );
    assert_eq!(cached_count(&watch, "installs"), 2);
    assert_eq!(cached_count(&watch, "scratch"), 0);

    watch.ok("check --cache-size 0");
    assert_eq!(cached_count(&watch, "installs"), 0);
    assert_eq!(cached_count(&watch, "latest"), 0);
}

/// An install's size is a named pipe here, so pruning waits until the test writes to it.
#[test]
fn the_day_is_committed_before_the_cache_is_pruned() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(snake_wheel("1.0", "one"));
    watch.list("s", uvx(&["snake"]));
    watch.baseline();
    let other_install = watch.root.path().join("cache/installs/other");
    fs::create_dir(&other_install).unwrap();
    let pipe = other_install.join("bytes");
    assert!(
        watch
            .program("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );

    watch.day = 2;
    let mut check = watch.command(&["check", "--commit"]);
    let mut check = check.stdout(Stdio::null()).spawn().unwrap();
    let mut size = fs::File::create(pipe).unwrap();
    let subject = watch.git(&["log", "-1", "--format=%s"]);
    size.write_all(b"0").unwrap();
    drop(size);
    assert!(check.wait().unwrap().success());
    assert!(subject.starts_with("Record 2030-01-02"), "{subject}");
}

#[test]
fn a_full_cache_shares_equal_files_and_drops_a_scans_installs_first() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let megabyte = 1 << 20;
    registry.publish(words_library("1.0.0", &"w".repeat(megabyte)));
    for name in ["one", "two"] {
        let manifest = json!({"dependencies": {"words": "1"}});
        registry.publish(npm_server(name, "1.0.0", "{t: 'One.'}", manifest));
        watch.list(name, npx(name));
    }
    let mut scanned = npm_server("scanned", "1.0.0", "{t: 'One.'}", json!({}));
    scanned["files"]["large.txt"] = json!("s".repeat(megabyte));
    registry.publish(scanned);

    // The two watched installs fit only if they share their dependency.
    watch.ok("baseline --cache-size 2");
    assert_eq!(cached_count(&watch, "installs"), 2);
    watch.ok("scan npm:scanned --cache-size 2");
    assert_eq!(cached_count(&watch, "installs"), 2);
    watch.ok("check --offline --min-coverage 100");
}

#[test]
fn install_failures_name_the_cause_and_no_host() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let needs_missing_package = json!({"dependencies": {"gone": "^2"}});
    registry.publish(npm_server("needy", "1.0.0", "{}", needs_missing_package));
    let needs_future_node = json!({"engines": {"node": ">=99"}});
    registry.publish(npm_server("future", "1.0.0", "null.x", needs_future_node));
    registry.publish(snake_wheel("1.0", "one"));
    let cases = [
        ("npm", npx("absent"), "package_missing", "has no absent"),
        (
            "npm-version",
            npx("needy@9"),
            "package_missing",
            "has no needy@9",
        ),
        ("needy", npx("needy"), "install_failed", "gone@^2"),
        ("future", npx("future"), "runtime_too_old", ">=99"),
        ("pypi", uvx(&["absent"]), "package_missing", "has no absent"),
        (
            "pypi-version",
            uvx(&["snake@9"]),
            "package_missing",
            "has no snake==9",
        ),
        (
            "executable",
            uvx(&["--from", "snake", "other"]),
            "missing_program",
            "no executable other",
        ),
    ];
    for (name, entry, ..) in &cases {
        watch.list(name, entry.clone());
    }

    let results = watch.baseline()["servers"].take();
    for (name, _, status, expected_detail) in cases {
        let result = &results[name];
        assert_eq!(result["fetch_status"], status, "{name}: {result}");
        let detail = result["fetch_detail"].as_str().unwrap();
        assert!(detail.contains(expected_detail), "{name}: {result}");
    }
    for text in watch.files().values() {
        assert!(!text.contains("127.0.0.1"), "{text}");
    }
}

#[test]
fn a_missing_or_old_tool_says_how_to_install_it() {
    let mut watch = Watch::new();
    watch.list("node", npx("x"));
    watch.list("uv", uvx(&["x"]));
    watch.write("bin/node", "#!/bin/sh\necho 20.1.0\n");
    watch
        .program("chmod")
        .args(["+x", "bin/node"])
        .status()
        .unwrap();
    watch.env = vec![
        ("PATH".into(), watch.dir.join("bin").display().to_string()),
        ("XDG_DATA_HOME".into(), "/nonexistent".into()),
    ];
    let ran = watch.exits(1, "baseline --sandbox none");
    ran.says("Node.js 22.19 or later is needed, and this is 20.1.0. Install it from")
        .says("pipx install uv");
}

#[test]
fn backfill_uses_each_releases_own_dependencies_and_resumes() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let one_tool = "{t: require('words')}";
    let two_tools = "{t: require('words'), u: 'new'}";
    for (date, package) in [
        ("2020-01-01", words_library("1.0.0", "early")),
        ("2020-04-05", words_library("1.1.0", "late")),
        ("2020-02-01", server_using_words("1.0.0", one_tool, "^1")),
        ("2020-03-01", server_using_words("1.0.1", two_tools, "^1")),
        ("2020-03-15", server_using_words("1.0.2-beta", "{}", "^1")),
        ("2020-04-01", server_using_words("1.1.0", one_tool, "^1.1")),
        ("2020-05-01", server_using_words("1.1.1", "null.x", "^1")),
        ("2020-01-01", snake_wheel("1.0", "one")),
        ("2020-02-01", snake_wheel("1.1", "two")),
    ] {
        registry.publish(published_on(date, package));
    }
    watch.list("s", npx("server@1.1.0"));
    watch.list("snake", uvx(&["snake"]));
    watch.baseline();

    watch.ok("backfill s --last 2");
    watch.day = 2;
    let result = watch.ok("backfill --all --commit --format json").json();
    assert_eq!(
        pluck(
            &result["servers"]["s"]["releases"],
            "version fetch_status widened probed"
        ),
        json!([
            ["1.0.0", "ok", null, "2030-01-02"],
            ["1.0.1", "ok", null, "2030-01-02"],
            ["1.1.0", "ok", true, "2030-01-01"],
            ["1.1.1", "crashed", null, "2030-01-01"]
        ])
    );
    assert_eq!(
        pluck(&result["servers"]["s"]["steps"], "to is_patch changes"),
        json!([["1.0.1", true, 1], ["1.1.0", false, 2]])
    );
    assert_eq!(
        pick(&result, "releases changed/count patches_broke_schema/of"),
        json!([6, 3, 1])
    );
    watch
        .ok("log s/t")
        .says("2020-04-01 s 1.0.1 -> 1.1.0: 1 change (reconstructed)")
        .says("[-early-]{+late+}");
    assert_eq!(
        pick(&watch.analyse(), "changes observed_days"),
        json!([0, 0])
    );
    watch.ok("verify");
}
