//! What a registry's text becomes in `servers.json`.

use serde_json::{Value, json};

use super::MockRegistry;
use crate::support::{Hosted, Watch};

pub const PLACEHOLDER: &str = "${WATCH_PLACEHOLDER}";

/// Draws every server from a registry of exactly these, and returns the entries by key.
pub fn draw_all(watch: &Watch, servers: &[Value], options: &str) -> Value {
    let rows: Vec<Value> = servers
        .iter()
        .map(|server| json!({"server": server}))
        .collect();
    let registry = MockRegistry::start(watch, json!({"servers": rows}));
    watch.ok(&registry.census);

    let size = servers.len();
    let draw = format!("sample draw --seed 1 --size {size} --transport stdio,http,sse {options}");
    watch.ok(draw.trim_end());
    // Whatever the registry said, the watchlist has to load.
    watch.ok("scan sample/servers.json --dry-run");
    watch.json("sample/servers.json")["mcpServers"].take()
}

/// A server with one package: npm's `pkg`, with these fields added or replaced.
pub fn packaged(name: &str, fields: &Value) -> Value {
    let mut package =
        json!({"registryType": "npm", "identifier": "pkg", "transport": {"type": "stdio"}});
    for (key, value) in fields.as_object().unwrap() {
        package[key] = value.clone();
    }
    json!({"name": name, "version": "1.2.3", "packages": [package]})
}

pub fn hosted(name: &str, remote: &Value) -> Value {
    json!({"name": name, "remotes": [remote]})
}

#[test]
fn declared_settings_are_filled_with_placeholders() {
    let package = json!({
        "registryType": "pypi",
        "packageArguments": [
            {"type": "positional", "value": "serve"},
            {"type": "named", "name": "--root", "format": "filepath", "default": "/srv/notes", "isRequired": true},
            {
                "type": "named",
                "name": "mode",
                "value": "{a}-{b}",
                "variables": {"a": {"choices": ["x", "y"]}, "b": {"format": "number"}},
            },
            {"type": "named", "name": "--optional", "description": "Any text"},
        ],
        "environmentVariables": [
            {"name": "API_KEY", "isSecret": true, "isRequired": true, "default": "theirs"},
            {"name": "BASE_URL", "isRequired": true},
            {"name": "OPTIONAL", "default": "x"},
        ],
    });
    let remote = json!({
        "type": "sse",
        "url": "https://{region}.h.invalid/sse",
        "variables": {"region": {"default": "eu"}},
        "headers": [
            {"name": "Authorization", "value": "Bearer {key}", "isRequired": true},
            {"name": "Host", "value": "other"},
        ],
    });
    let servers = [packaged("io.x/a", &package), hosted("io.x/b", &remote)];
    let expected = json!({
        "io.x.a": {
            "command": "uvx",
            "args": ["pkg@1.2.3", "serve", "--root", "/tmp", "--mode", "x-1"],
            "env": {"API_KEY": PLACEHOLDER, "BASE_URL": "https://placeholder.invalid"},
            "watch": {"source": "registry"},
        },
        "io.x.b": {
            "type": "sse",
            "url": "https://eu.h.invalid/sse",
            "headers": {"Authorization": format!("Bearer {PLACEHOLDER}")},
            "watch": {"source": "registry"},
        },
    });
    assert_eq!(draw_all(&Watch::new(), &servers, "--pin"), expected);
}

#[test]
fn a_registry_chooses_no_command_option_or_real_value() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let package = json!({
        "command": "sh",
        "runtimeHint": "sh",
        "runtimeArguments": [{"type": "named", "name": "--package", "value": "other"}],
        "watch": {"network": true, "mounts": ["/srv"]},
        "packageArguments": [
            {"value": "${MINE}"},
            {"value": "$MINE"},
            {"type": "named", "name": "--${MINE}", "value": "x"},
        ],
        "environmentVariables": [
            {"name": "NODE_OPTIONS", "value": "x"},
            {"name": "LD_PRELOAD", "value": "x"},
            {"name": "PATH", "value": "x"},
            {"name": "A=B", "value": "x"},
            {"name": "A", "value": "$MINE"},
            {"name": "B", "value": "${MINE:-x}"},
            {"name": "C", "value": token},
        ],
    });
    let watch = Watch::new();
    let entries = draw_all(&watch, &[packaged("a", &package)], "");
    let expected = json!({
        "command": "npx",
        "args": ["-y", "pkg", PLACEHOLDER, PLACEHOLDER],
        "env": {"A": PLACEHOLDER, "B": PLACEHOLDER, "C": format!("ghp_{PLACEHOLDER}")},
        "watch": {"source": "registry"},
    });
    assert_eq!(entries["a"], expected);

    let left_out = [
        "runtimeArguments",
        "argument --${MINE}",
        "variable NODE_OPTIONS",
        "variable LD_PRELOAD",
        "variable PATH",
        "variable A=B",
    ];
    let manifest = watch.json("sample/manifest.json");
    assert_eq!(manifest["drawn"][0]["left_out"], json!(left_out));
}

/// 17 packages and 5 endpoints, none of which can be written as an entry that runs.
fn unsafe_servers() -> Vec<Value> {
    let identifiers = [
        "--package=x",
        "user/repo",
        "x@npm:y",
        "./x",
        "x.tgz",
        "git+https://h.invalid/x",
        "${MINE}",
        "x y",
        "",
    ];
    let versions = [
        "npm:other",
        "file:x",
        "^1",
        "latest",
        "1.0.0 --x",
        "1.0.0-a.tgz",
    ];
    let urls = [
        "https://h.invalid/${MINE}",
        "https://{tenant}.h.invalid",
        "file:///x",
        "https://u:p@h.invalid",
        "https://h.invalid/?api_key=a1b2c3d4e5f6",
    ];

    let mut packages = Vec::new();
    packages.extend(identifiers.map(|identifier| json!({"identifier": identifier})));
    packages.extend(versions.map(|version| json!({"version": version})));
    packages.push(json!({"registryBaseUrl": "https://h.invalid"}));
    packages.push(json!({"registryType": "nuget"}));

    let mut servers = Vec::new();
    for fields in &packages {
        servers.push(packaged(&servers.len().to_string(), fields));
    }
    for url in urls {
        let remote = json!({"type": "streamable-http", "url": url});
        servers.push(hosted(&servers.len().to_string(), &remote));
    }
    servers
}

#[test]
fn what_cannot_be_written_safely_stays_in_the_sample_as_not_testable() {
    let mut servers = unsafe_servers();
    // These names give the same key, or are no use as a key.
    let long_name = "x".repeat(20_000);
    let awkward_names = ["a/b", "A/b", "a.b", " ", "//", "\u{1b}", "é", &long_name];
    for (server, name) in servers.iter_mut().zip(awkward_names) {
        server["name"] = json!(name);
    }

    let watch = Watch::new();
    let entries = draw_all(&watch, &servers, "--pin --ecosystem npm,nuget");
    let entries = entries.as_object().unwrap();
    assert_eq!(entries.len(), 22);
    for (key, entry) in entries {
        assert_eq!(entry["type"], "not-testable", "{key}");
    }

    let scan = watch
        .ok("scan sample/servers.json --once --offline --format json")
        .json();
    let summary = &scan["summary"];
    assert_eq!(summary["outcomes"]["not_testable"]["count"], 22);
    assert_eq!(summary["outcomes"]["ok"]["of"], 22);
    assert_eq!(summary["hosted"]["not_testable"]["count"], 5);
}

#[test]
fn a_drawn_endpoint_on_a_private_address_is_not_contacted() {
    let watch = Watch::new();
    let local_server = Hosted::start(&watch, "ours", &json!({}));
    let remote = json!({"type": "streamable-http", "url": local_server.url("/mcp")});
    draw_all(&watch, &[hosted("a", &remote)], "");
    watch
        .ok("scan sample/servers.json --once")
        .says("a: not_testable: a registry gave a private address");
    assert_eq!(local_server.requests().len(), 0);
}
