//! Other clients' config files.

use serde_json::{Value, json};

use crate::support::Watch;

const CODEX: &str = r#"
model = "m"
[mcp_servers.local]
command = "npx"
args = ["-y", "p", 1.10]
env_vars = ["API_TOKEN"]
startup_timeout_sec = 20
[mcp_servers.local.env]
MODE = "no"
[mcp_servers.hosted]
url = "https://h.example/mcp"
bearer_token_env_var = "API_TOKEN"
http_headers = { "X-Mode" = "no" }
env_http_headers = { "X-Team" = "TEAM" }
enabled = false
[projects."/work/a"]
trust_level = "trusted"
"#;
const GOOSE: &str = r#"
GOOSE_MODEL: m
defaults: &defaults {timeout: 300, enabled: true}
extensions:
  developer: {type: builtin, name: developer, enabled: true}
  local:
    <<: *defaults
    type: stdio
    cmd: npx
    args: [-y, p, 1.10]
    envs: {MODE: no}
    env_keys: [API_TOKEN]
  hosted:
    <<: *defaults
    enabled: false
    type: streamable_http
    uri: https://h.example/mcp
    headers:
      Authorization: Bearer ${API_TOKEN}
      X-Mode: no
      X-Team: ${TEAM}
"#;
const CONTINUE: &str = r#"
name: Mine
mcpServers:
  - name: local
    command: npx
    args: [-y, p, 1.10]
    env:
      MODE: no
      API_TOKEN: ${{ secrets.API_TOKEN }}
  - name: hosted
    disabled: true
    type: streamable-http
    url: https://h.example/mcp
    apiKey: ${{ secrets.API_TOKEN }}
    requestOptions:
      headers: {X-Mode: no, X-Team: "${{ inputs.TEAM }}"}
"#;

/// The servers of the watchlist that `init` makes from this file.
fn imported(file: &str, text: &str) -> Value {
    let watch = Watch::new();
    watch.write(file, text);
    let ran = watch.ok(&format!("init --from {file}"));
    assert!(!ran.stderr.contains("is not read"), "{}", ran.stderr);
    watch.json("servers.json")["mcpServers"].clone()
}

#[test]
fn codex_goose_and_continue_say_the_same_as_json() {
    let expected = json!({
        "local": {
            "command": "npx",
            "args": ["-y", "p", "1.10"],
            "env": {"MODE": "no", "API_TOKEN": "${API_TOKEN}"},
        },
        "hosted": {
            "type": "http",
            "url": "https://h.example/mcp",
            "headers": {"Authorization": "Bearer ${API_TOKEN}", "X-Mode": "no", "X-Team": "${TEAM}"},
            "disabled": true,
        },
    });
    for (file, text) in [
        ("c.toml", CODEX),
        ("g.yaml", GOOSE),
        ("c.yml", CONTINUE),
        ("plain", CODEX),
    ] {
        assert_eq!(imported(file, text), expected, "{file}");
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(imported(file, &from_windows), expected, "{file}");
    }
}

#[test]
fn mistakes_in_toml_and_yaml_have_a_line_and_a_column() {
    let mut doubling = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        doubling += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    let watch = Watch::new();
    for (file, text, expected) in [
        (
            "c.toml",
            "[mcp_servers.a]\ncommand = npx",
            "line 2, column 11",
        ),
        (
            "c.toml",
            "[mcp_servers.a]\ncommand = 'é'\nargs = 'x'",
            "line 3, column 8: args must be",
        ),
        (
            "c.toml",
            "[mcp_servers.a]\nurl = 'u'\nbearer_token_env_var = 'a-b'",
            "not its value",
        ),
        (
            "c.yaml",
            "é: 1\nmcpServers:\n  - {name: é, command: x, args: y}",
            "line 3, column 33",
        ),
        ("c.yaml", "mcpServers:\n  a: b: c", "line 2, column 7"),
        ("c.yaml", "mcpServers:\n  - command: x", "with a \"name\""),
        (
            "c.yaml",
            "extensions:\n  a: {cmd: x}\n  a: {cmd: y}",
            "line 3, column 3: duplicate",
        ),
        ("c.yaml", &"- ".repeat(500), "nested too deeply"),
        ("c.toml", "```toml\n[mcp_servers.a]\n```", "Markdown fence"),
        ("c.toml", "a =\u{a0}1", "Line 1 has a no-break space"),
        ("c.yaml", &doubling, "too large"),
    ] {
        watch.write(file, text);
        watch
            .exits(2, &format!("verify --config {file}"))
            .says(expected);
    }
}

#[test]
fn the_servers_of_projects_are_read_and_keep_apart() {
    let server = |package: &str| json!({"command": "npx", "args": [package]});
    let config = json!({
        "mcpServers": {"a": server("one")},
        "projects": {
            "/home/ann": {"mcpServers": {"a": server("two")}},
            "/w/app": {"mcpServers": {"a": server("one"), "b": server("one")}},
            "/x/app": {"mcpServers": {"b": server("two")}},
            "/y/app": {"mcpServers": {"B": server("three")}},
            "/z": {"mcpServers": {}},
        },
    });
    let expected = json!({
        "a": server("one"),
        "a-home": server("two"),
        "b": server("one"),
        "b-app": server("two"),
        "B-app-2": server("three"),
    });
    assert_eq!(imported("claude.json", &config.to_string()), expected);
}

#[test]
fn a_nested_environment_is_read() {
    let config = json!({"mcp": {"a": {"transport": {"command": "npx", "args": ["p"], "environment": {"A": "1"}}}}});
    assert_eq!(
        imported("c.json", &config.to_string())["a"]["env"],
        json!({"A": "1"})
    );
}

#[test]
fn a_launch_setting_that_is_not_read_gets_a_warning() {
    let mut watch = Watch::new();
    watch.list(
        "a",
        json!({"command": "x", "arguments": ["y"], "autoApprove": ["t"], "timeout": 5}),
    );
    watch.list(
        "b",
        json!({"url": "https://h.example", "http_headers": {"A": "1"}}),
    );
    let ran = watch
        .ok("verify")
        .says(r#""arguments" of server "a" is not read. Use "args""#)
        .says(r#""http_headers" of server "b" is not read. Use "headers""#);
    assert_eq!(ran.stderr.matches("warning").count(), 2, "{}", ran.stderr);
}

#[test]
fn scan_adds_to_no_file_that_is_not_json() {
    let watch = Watch::new();
    for (file, text) in [("c.toml", CODEX), ("c.yaml", CONTINUE), ("plain", GOOSE)] {
        watch.write(file, text);
        watch
            .exits(2, &format!("scan --offline npm:p --add --config {file}"))
            .says("adds only to JSON files");
        assert_eq!(watch.read(file), text);
    }
    watch.exits(2, "scan --offline npm:p --add --config new.toml");
    assert!(!watch.dir.join("new.toml").exists());
}
