//! npm and PyPI packages, from a registry on loopback, through the real npm and uv.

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
const PYTHON_SERVER: &str = r#"
import json, sys
def main():
    for line in sys.stdin:
        message = json.loads(line)
        result = {"tools": [{"name": "t", "description": "TEXT"}], "protocolVersion": "2025-11-25"}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"#;

fn npm(name: &str, version: &str, tools: &str, mut manifest: Value) -> Value {
    manifest["bin"] = json!({"run": "main.js"});
    json!({"ecosystem": "npm", "name": name, "version": version, "manifest": manifest, "files": {"main.js": NODE_SERVER.replace("TOOLS", tools)}})
}

fn library(version: &str, text: &str) -> Value {
    json!({"ecosystem": "npm", "name": "words", "version": version, "files": {"index.js": format!("module.exports = {text:?}")}})
}

fn wheel(version: &str, text: &str) -> Value {
    json!({"ecosystem": "pypi", "name": "snake", "version": version, "files": {"snake.py": PYTHON_SERVER.replace("TEXT", text)}})
}

fn on(published: &str, mut package: Value) -> Value {
    package["published"] = published.into();
    package
}

fn npx(spec: &str) -> Value {
    json!({"command": "npx", "args": ["-y", spec]})
}

#[test]
fn no_package_code_runs_while_installing() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let mark = watch.root.path().join("mark");
    let touch = format!("touch {}", mark.display());
    let scripts =
        json!({"preinstall": touch, "install": touch, "postinstall": touch, "prepare": touch});

    let source = watch.root.path().join("source");
    std::fs::create_dir(&source).unwrap();
    std::fs::write(
        source.join("package.json"),
        json!({"name": "from-git", "version": "1.0.0", "scripts": scripts}).to_string(),
    )
    .unwrap();
    for words in [
        &["init", "-q"][..],
        &["add", "."],
        &[
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.invalid",
            "commit",
            "-qm",
            "x",
        ],
    ] {
        watch.git(&[&["-C", source.to_str().unwrap()], words].concat());
    }
    let depending = |on: String| json!({"dependencies": {"from-git": on}});
    registry.publish(npm(
        "scripted",
        "1.0.0",
        "{t: 'one'}",
        json!({"scripts": scripts}),
    ));
    registry.publish(npm(
        "unbuilt",
        "1.0.0",
        "require('./built.node')",
        json!({"scripts": scripts}),
    ));
    registry.publish(npm(
        "git",
        "1.0.0",
        "{}",
        depending(format!("git+file://{}", source.display())),
    ));
    registry.publish(npm(
        "folder",
        "1.0.0",
        "{}",
        depending(format!("file:{}", source.display())),
    ));
    let plant = format!("import os; os.system({touch:?})\n");
    registry.publish(
        json!({"ecosystem": "pypi", "name": "sdist", "version": "1.0", "files": {"setup.py": plant}}),
    );
    let mut hooked = wheel("1.0", "one");
    hooked["files"]["hook.pth"] = plant.into();
    registry.publish(hooked);
    ["scripted", "unbuilt", "git", "folder"]
        .iter()
        .for_each(|name| watch.list(name, npx(name)));
    ["sdist", "snake"]
        .iter()
        .for_each(|name| watch.list(name, json!({"command": "uvx", "args": [name]})));

    let results = watch.baseline()["servers"].take();
    for (name, status) in [
        ("scripted", "ok"),
        ("snake", "ok"),
        ("unbuilt", "needs_install_script"),
        ("sdist", "needs_install_script"),
        ("git", "install_failed"),
        ("folder", "install_failed"),
    ] {
        assert_eq!(
            results[name]["fetch_status"], status,
            "{name}: {}",
            results[name]
        );
    }
    assert!(!mark.exists());
}

#[test]
fn each_change_gets_the_first_cause_that_fits() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let server = |version, own: &str| {
        npm(
            "server",
            version,
            &format!("{{own: {own:?}, borrowed: require('words')}}"),
            json!({"dependencies": {"words": "^1"}}),
        )
    };
    registry.publish(library("1.0.0", "one"));
    registry.publish(server("1.0.0", "one"));
    watch.list("s", npx("server"));
    watch.edit("s", "watch", json!({"tier": "frozen-control"}));
    assert_eq!(watch.baseline()["reachable"], 1);
    let causes = |result: &Value| pluck(&result["changes"], "name cause");

    registry.publish(library("1.1.0", "two"));
    let result = watch.daily(2);
    assert_eq!(causes(&result), json!([["borrowed", "dependency"]]));
    assert_eq!(
        pick(&result, "servers/s/moved/dependencies alarms"),
        json!([["words 1.0.0 -> 1.1.0"], []])
    );

    registry.publish(library("1.2.0", "three"));
    registry.publish(server("1.0.1", "two"));
    let result = watch.daily(3);
    assert_eq!(
        causes(&result),
        json!([["borrowed", "dependency"], ["own", "release"]])
    );
    assert_eq!(
        pluck(&result["alarms"], "alarm"),
        json!([["control-release"]])
    );

    registry.publish(server("1.0.2", "two"));
    assert_eq!(
        pick(&watch.daily(4), "changes servers/s/moved/release"),
        json!([[], ["1.0.1", "1.0.2"]])
    );

    let mut republished = server("1.0.2", "two");
    republished["files"]["extra.js"] = "".into();
    registry.publish(republished);
    watch.day = 5;
    watch
        .exits(1, "check --commit --fail-on critical")
        .says("ALARM same-version-different-bytes");

    watch.edit("s", "args", json!(["-y", "server@1.0.0"]));
    assert_eq!(causes(&watch.daily(6)), json!([["own", "config"]]));
    let figures = pick(
        &watch.analyse(),
        "by_cause releases/count releases/of observed_days headline/observed_days",
    );
    assert_eq!(
        figures,
        json!([{"release": 1, "dependency": 2}, 1, 2, 4, 0])
    );
    watch.ok("verify");
}

#[test]
fn the_shared_resolver_locks_what_npm_locks_and_may_die() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    ["1.0.0", "1.1.0", "2.0.0"]
        .iter()
        .for_each(|version| registry.publish(library(version, version)));
    for (name, manifest) in [
        ("peer", json!({"peerDependencies": {"words": "~1.0"}})),
        ("newest", json!({"dependencies": {"words": "*"}})),
    ] {
        registry.publish(
            json!({"ecosystem": "npm", "name": name, "version": "1.0.0", "manifest": manifest, "files": {}}),
        );
    }
    let needs = [
        json!({"dependencies": {"words": "^1", "newest": "1"}}),
        json!({"dependencies": {"peer": "1"}}),
        json!({"dependencies": {"words": "npm:words@1.0.0"}, "optionalDependencies": {"gone": "1"}}),
        json!({"optionalDependencies": {"words": "2", "gone": "1"}}),
    ];
    for (n, manifest) in needs.into_iter().enumerate() {
        registry.publish(npm(
            &format!("s{n}"),
            "1.0.0",
            "{t: require('words')}",
            manifest,
        ));
        watch.list(&format!("s{n}"), npx(&format!("s{n}")));
    }
    watch.write(
        "spy.cjs",
        "if (process.argv.includes('--package-lock-only')) require('fs').appendFileSync(__dirname + '/installs', 'x');
         if (process.env.SPOIL && process.execArgv.includes('--eval')) process.exit(1);",
    );
    watch.write("installs", "");
    watch.env.push((
        "NODE_OPTIONS".into(),
        format!("--require {}/spy.cjs", watch.dir.display()),
    ));
    let result = watch.baseline();
    assert_eq!(result["reachable"], 4, "{result}");
    assert_eq!(watch.read("installs"), "");
    let baseline = watch.json("baseline.json");
    let served =
        |n| baseline["servers"][format!("s{n}")]["tools"]["t"]["definition"]["description"].clone();
    assert_eq!(
        [0, 1, 2, 3].map(served),
        ["1.1.0", "1.0.0", "1.0.0", "2.0.0"]
    );

    watch.env.push(("SPOIL".into(), "1".into()));
    assert_eq!(pick(&watch.daily(2), "reachable changes"), json!([4, []]));
    assert_eq!(watch.read("installs"), "xxxx");
    // An install is kept by its lock file's bytes, so any difference would have made another.
    assert_eq!(
        std::fs::read_dir(watch.root.path().join("cache/installs"))
            .unwrap()
            .count(),
        4
    );
}

#[test]
fn the_cache_serves_offline_and_prunes_itself() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(wheel("1.0", "one"));
    watch.list("s", json!({"command": "pipx", "args": ["run", "snake"]}));
    watch.exits(1, "baseline --offline").says("not_installed");
    watch.daily(2);
    registry.publish(wheel("1.1", "two"));
    watch.ok("check --offline");
    assert_eq!(
        pick(&watch.daily(3), "changes/0/cause servers/s/version"),
        json!(["release", "1.1"])
    );

    let held = |folder: &str| {
        std::fs::read_dir(watch.root.path().join("cache").join(folder))
            .unwrap()
            .count()
    };
    assert_eq!([held("installs"), held("scratch")], [2, 0]);
    watch.ok("check --cache-size 0");
    assert_eq!([held("installs"), held("latest")], [0, 0]);
}

#[test]
fn install_failures_name_the_cause_and_no_host() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(npm(
        "needy",
        "1.0.0",
        "{}",
        json!({"dependencies": {"gone": "^2"}}),
    ));
    registry.publish(npm(
        "future",
        "1.0.0",
        "null.x",
        json!({"engines": {"node": ">=99"}}),
    ));
    registry.publish(wheel("1.0", "one"));
    let uvx = |args: &[&str]| json!({"command": "uvx", "args": args});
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
    cases
        .iter()
        .for_each(|(name, entry, ..)| watch.list(name, entry.clone()));
    let results = watch.baseline()["servers"].take();
    for (name, _, status, detail) in cases {
        assert_eq!(
            results[name]["fetch_status"], status,
            "{name}: {}",
            results[name]
        );
        assert!(
            results[name]["fetch_detail"]
                .as_str()
                .unwrap()
                .contains(detail),
            "{name}: {}",
            results[name]
        );
    }
    assert!(
        watch
            .files()
            .values()
            .all(|text| !text.contains("127.0.0.1"))
    );
}

#[test]
fn a_missing_or_old_tool_says_how_to_install_it() {
    let mut watch = Watch::new();
    watch.list("node", npx("x"));
    watch.list("uv", json!({"command": "uvx", "args": ["x"]}));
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
    let server = |version, tools, words| {
        npm(
            "server",
            version,
            tools,
            json!({"dependencies": {"words": words}}),
        )
    };
    registry.publish(on("2020-01-01", library("1.0.0", "early")));
    registry.publish(on("2020-04-05", library("1.1.0", "late")));
    registry.publish(on(
        "2020-02-01",
        server("1.0.0", "{t: require('words')}", "^1"),
    ));
    registry.publish(on(
        "2020-03-01",
        server("1.0.1", "{t: require('words'), u: 'new'}", "^1"),
    ));
    registry.publish(on("2020-03-15", server("1.0.2-beta", "{}", "^1")));
    registry.publish(on(
        "2020-04-01",
        server("1.1.0", "{t: require('words')}", "^1.1"),
    ));
    registry.publish(on("2020-05-01", server("1.1.1", "null.x", "^1")));
    registry.publish(on("2020-01-01", wheel("1.0", "one")));
    registry.publish(on("2020-02-01", wheel("1.1", "two")));
    watch.list("s", npx("server@1.1.0"));
    watch.list("snake", json!({"command": "uvx", "args": ["snake"]}));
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
