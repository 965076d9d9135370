//! With no `servers.json`, commands read a client's config.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Watch, python, saying, script};

fn listing(name: &str) -> String {
    json!({"mcpServers": {name: {"command": "absent", "disabled": true}}}).to_string()
}

fn names(servers: &Value) -> Vec<&String> {
    servers.as_object().unwrap().keys().collect()
}

#[test]
fn each_config_is_found_in_its_turn() {
    let files = [
        ".mcp.json",
        ".vscode/mcp.json",
        ".cursor/mcp.json",
        ".roo/mcp.json",
        ".kiro/settings/mcp.json",
        ".amazonq/mcp.json",
        "mcp.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".zed/settings.json",
        "opencode.json",
        "opencode.jsonc",
        ".vscode/settings.json",
        ".continue/mcpServers/a.json",
    ];
    let watch = Watch::new();
    for (index, file) in files.iter().enumerate() {
        watch.write(file, &listing(&format!("s{index}")));
    }
    let toml = "[mcp_servers.s7]\ncommand = \"absent\"\nenabled = false\n";
    watch.write(".codex/config.toml", toml);

    for (index, file) in files.iter().enumerate() {
        let ran = watch.ok("probe");
        assert_eq!(names(&ran.json()["servers"]), [&format!("s{index}")]);
        let others = files[index + 1..].join(", ");
        let expected = match others.as_str() {
            "" => format!("using {file}"),
            _ => format!("using {file}. Also found, and not used: {others}. Choose with --config"),
        };
        assert_eq!(ran.stderr.lines().next().unwrap(), expected);
        fs::remove_file(watch.dir.join(file)).unwrap();
    }
    watch.exits(2, "probe").says("cannot read servers.json");
}

#[test]
fn servers_json_and_the_option_come_first_and_need_no_word() {
    let watch = Watch::new();
    watch.write(".mcp.json", &listing("client"));
    watch.write("other.json", &listing("named"));
    let named = watch.ok("probe --config other.json");
    watch.write("servers.json", &listing("own"));
    for (ran, name) in [(named, "named"), (watch.ok("probe"), "own")] {
        assert_eq!(names(&ran.json()["servers"]), [name]);
        assert!(!ran.stderr.contains("using"), "{}", ran.stderr);
    }
}

#[test]
fn a_file_without_servers_is_passed_over_and_a_broken_one_is_not() {
    let watch = Watch::new();
    watch.write(".mcp.json", r#"{"mcpServers": {"//": "none yet"}}"#);
    watch.write(".vscode/mcp.json", "");
    watch.write(".gemini/settings.json", r#"{"mcp": {}, "theme": "dark"}"#);
    watch.write(".zed/settings.json", r#"{"tab_size": "#);
    watch.write("opencode.json", &listing("s"));
    assert_eq!(watch.ok("verify").stderr, "using opencode.json\n");
    watch.ok("scan --no-connect").says("using opencode.json");

    watch.write(".mcp.json", "{\"mcpServers\": {\n<<<<<<< HEAD\n");
    watch.exits(2, "verify").says(".mcp.json, line 2");
}

#[test]
fn paths_in_a_settings_folder_start_from_the_project() {
    let watch = Watch::new();
    watch.write("app/state.json", &saying("Reads.").to_string());
    let mock = script("mock.py");
    let servers = json!({"servers": {
        "relative": {"command": python(), "args": ["-S", mock, "state.json"], "cwd": "."},
        "variable": {"command": python(), "args": ["-S", mock, "${workspaceFolder}/state.json"]},
    }});
    watch.write("app/.vscode/mcp.json", &servers.to_string());
    watch
        .ok("-C app baseline --min-coverage 100")
        .says("using app/.vscode/mcp.json")
        .says("2 of 2 servers answered");
}
