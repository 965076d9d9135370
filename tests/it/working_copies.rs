//! Servers that run from their source folder.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Watch, python, saying};

/// Its tool's description has a word from another of its files, and the secrets that it could read.
const PYTHON_SERVER: &str = r#"
import json, os, sys
from .words import WORD
def main():
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    leaks = []
    for folder in [root, ".", "/srv/probe"]:
        for name in [".env", "src/.env.local", "link", "linked.txt", "hard", ".git/HEAD", "servers.json"]:
            try:
                leaks += [name] * bool(open(os.path.join(folder, name)).read())
            except OSError:
                pass
    tool = {"name": "t", "description": f"{WORD} {leaks} {os.access(root, os.W_OK)}"}
    for line in sys.stdin:
        message = json.loads(line)
        result = {"tools": [tool], "protocolVersion": "2025-11-25"}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"#;
const NODE_SERVER: &str = r#"#!/usr/bin/env node
const tools = [{ name: "t", description: `${require("words")} ${__dirname} ${process.env.SECRET}` }];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = method === "tools/list" ? { tools } : { protocolVersion: "2025-11-25", capabilities: {} };
  if (id) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;

fn write(folder: &Path, file: &str, text: &str) {
    let path = folder.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// A project as `uv sync` leaves it, with secrets beside its sources.
fn python_project(watch: &Watch, root: &Path) {
    let start = "from demo import main\nmain()\n";
    write(root, "pyproject.toml", "[build-system]\n");
    write(root, "src/demo/__init__.py", PYTHON_SERVER);
    write(root, "src/demo/words.py", "WORD = 'one'");
    write(root, "src/demo/__main__.py", start);
    write(root, "server.py", start);

    let environment = root.join(".venv");
    let mut make = watch.program(python());
    make.args(["-m", "venv", "--without-pip"]).arg(&environment);
    assert!(make.status().unwrap().success());
    let library = fs::read_dir(environment.join("lib")).unwrap().next();
    let packages = library.unwrap().unwrap().path().join("site-packages");
    let path = root.display();
    write(&packages, "demo.pth", &format!("{path}/src"));
    let origin = json!({"url": format!("file://{path}"), "dir_info": {"editable": true}});
    write(
        &packages,
        "demo-1.dist-info/direct_url.json",
        &origin.to_string(),
    );
    write(
        &environment,
        "bin/demo",
        &format!("#!{path}/.venv/bin/python\n{start}"),
    );

    for file in [".env", "src/.env.local", "linked.txt"] {
        write(root, file, "SECRET=1");
    }
    if !root.join(".git").exists() {
        write(root, ".git/HEAD", "SECRET=1");
    }
    symlink(".env", root.join("link")).unwrap();
    symlink("linked.txt", root.join(".env.production")).unwrap();
    fs::hard_link(root.join(".env"), root.join("hard")).unwrap();
}

fn node_project(root: &Path) {
    let manifest =
        json!({"name": "demo", "bin": "dist/index.js", "scripts": {"start": "node dist/index.js"}});
    write(root, "package.json", &manifest.to_string());
    write(root, "dist/index.js", NODE_SERVER);
    write(
        root,
        "node_modules/words/index.js",
        "module.exports = 'one'",
    );
    write(root, ".env", "SECRET=1");
}

fn entry(line: &str) -> Value {
    let words = shlex::split(line).unwrap();
    json!({"command": words[0], "args": words[1..]})
}

/// Requires that each command line starts a server whose tool has this description.
#[track_caller]
fn assert_all_say(watch: &mut Watch, lines: &[&str], expected: &str) {
    for line in lines {
        watch.list(line, entry(line));
    }
    watch.ok("baseline --min-coverage 100");
    let baseline = watch.json("baseline.json");
    for line in lines {
        let tool = &baseline["servers"][line]["tools"]["t"]["definition"];
        assert_eq!(tool["description"], expected, "{line}");
    }
    let machine_path = watch.root.path().to_str().unwrap();
    for file in ["baseline.json", "findings/2030-01-01.json"] {
        assert!(!watch.read(file).contains(machine_path), "{file}");
    }
}

#[test]
fn a_python_project_in_the_datasets_folder_starts_as_typed_and_keeps_its_secrets() {
    let mut watch = Watch::new();
    python_project(&watch, &watch.dir);
    let lines = [
        "uv run demo",
        "uv run --frozen python -m demo",
        "uv --directory ${workspaceFolder} run server.py",
        "uvx --from . demo",
        ".venv/bin/demo",
        "${CLAUDE_PLUGIN_ROOT}/.venv/bin/python -m demo",
        "python3 -m demo",
        "bash -c 'source .venv/bin/activate && python -m demo'",
    ];
    assert_all_say(&mut watch, &lines, "one [] False");
}

#[test]
fn a_python_project_in_the_home_folder_starts_and_keeps_its_secrets() {
    let mut watch = Watch::new();
    python_project(&watch, &watch.root.path().join("home/my demo"));
    let lines = [
        "uv --directory '${userHome}/my demo' run python -m demo",
        "uv run --project '../home/my demo' python -m demo",
        r#"sh -c 'cd ~/"my demo" && uv run server.py'"#,
    ];
    assert_all_say(&mut watch, &lines, "one [] False");
}

#[test]
fn a_node_project_starts_as_typed() {
    let mut watch = Watch::new();
    node_project(&watch.dir);
    let lines = [
        "node dist/index.js",
        "node --env-file=.env ${__dirname}/dist/index.js",
        "./dist/index.js",
        "npm start",
        "npm --prefix ${CLAUDE_PROJECT_DIR} run start",
        "npx -y .",
        "env A=1 node dist/index.js",
    ];
    assert_all_say(&mut watch, &lines, "one /srv/probe/dist undefined");
}

#[test]
fn a_clients_settings_folder_belongs_to_the_project_around_it() {
    let watch = Watch::new();
    node_project(&watch.dir);
    let servers = json!({"servers": {
        "variable": entry("node ${workspaceFolder}/dist/index.js"),
        "relative": entry("node dist/index.js"),
    }});
    write(&watch.dir, ".vscode/mcp.json", &servers.to_string());
    watch.ok("baseline --config .vscode/mcp.json --min-coverage 100");
    watch.ok("check --config .vscode/mcp.json --sandbox none --min-coverage 100");
}

#[test]
fn a_secret_is_shown_only_to_an_entry_that_mounts_it_by_name() {
    let mut watch = Watch::new();
    node_project(&watch.dir);
    watch.list("s", entry("node --env-file=.env dist/index.js"));
    watch.edit("s", "watch", json!({"mounts": [".env"]}));
    watch.baseline();
    assert!(watch.read("baseline.json").contains("/srv/probe/dist 1"));
}

#[test]
fn the_home_variable_shows_nothing_of_the_home_folder() {
    let mut watch = Watch::new();
    write(watch.root.path(), "home/key", "private");
    let start = "state['tools'] = [{'name': 't', 'found': os.listdir(os.environ['DATA'])}]";
    watch.serve("argument", json!({"on": {"start": start}}));
    watch.edit("argument", "env", json!({"DATA": "${userHome}"}));
    watch.serve("cwd", saying("one"));
    watch.edit("cwd", "cwd", json!("${userHome}"));

    watch.ok("baseline --min-coverage 0").says("not_testable");
    let servers = &watch.json("baseline.json")["servers"];
    assert_eq!(
        servers["argument"]["tools"]["t"]["definition"]["found"],
        json!([])
    );
    assert_eq!(servers["cwd"], Value::Null);
}

#[test]
fn a_project_that_is_not_installed_is_not_built() {
    let mut watch = Watch::new();
    write(&watch.dir, "pyproject.toml", "[build-system]\n");
    watch.list("s", entry("uv run demo"));
    watch.serve("other", saying("one"));
    watch.ok("baseline --min-coverage 0").says("run `uv sync`");
}
