//! Which of a registry's declared secrets, switches and images an entry gets.

use serde_json::{Value, json};

use super::entries::{PLACEHOLDER, draw_all, hosted, packaged};
use crate::support::{Watch, pluck};

fn named(name: &str, mut fields: Value) -> Value {
    fields["type"] = json!("named");
    fields["name"] = json!(name);
    fields
}

fn image(name: &str, identifier: &str, mut fields: Value) -> Value {
    fields["registryType"] = json!("oci");
    fields["identifier"] = json!(identifier);
    packaged(name, &fields)
}

#[test]
fn only_a_required_secret_is_supplied() {
    let declared = json!([
        {"name": "Marked", "isSecret": true},
        {"name": "Declined", "isSecret": true, "isRequired": false},
        {"name": "Authorization", "value": "Bearer {token}"},
        {"name": "Blank", "value": "{a}", "variables": {"a": {"isSecret": true}}},
        {"name": "X_API_KEY", "value": "YOUR_KEY"},
        {"name": "Required", "isSecret": true, "isRequired": true},
        {"name": "Inner", "value": "{a}", "variables": {"a": {"isSecret": true, "isRequired": true}}},
        {"name": "Fixed", "value": "eu"},
    ]);
    let remote = json!({"type": "sse", "url": "https://h.invalid/sse", "headers": declared});
    let package = json!({"environmentVariables": declared});
    let entries = draw_all(
        &Watch::new(),
        &[hosted("a", &remote), packaged("b", &package)],
        "",
    );

    let expected = json!({"Required": PLACEHOLDER, "Inner": PLACEHOLDER, "Fixed": "eu"});
    assert_eq!(entries["a"]["headers"], expected);
    assert_eq!(entries["b"]["env"], expected);
}

#[test]
fn a_switch_gets_no_value_and_an_option_keeps_its_own() {
    let required = json!({"isRequired": true});
    let boolean =
        |default: Value| json!({"isRequired": true, "format": "boolean", "default": default});
    let cases = [
        ("--stdio", json!({}), vec!["--stdio"]),
        ("--stdio", required.clone(), vec!["--stdio"]),
        (
            "--stdio",
            json!({"description": "Use stdio"}),
            vec!["--stdio"],
        ),
        ("--lean", json!({}), vec!["--lean"]),
        ("--lean", json!({"isRequired": false}), vec![]),
        ("--no-cache-dir", required.clone(), vec!["--no-cache-dir"]),
        (
            "--read-only",
            json!({"description": "Hide tools that write"}),
            vec![],
        ),
        ("--http", json!({}), vec![]),
        ("--port", json!({}), vec![]),
        ("--port", required.clone(), vec!["--port", "8080"]),
        (
            "--api-key",
            required.clone(),
            vec!["--api-key", PLACEHOLDER],
        ),
        ("--project", required, vec!["--project", PLACEHOLDER]),
        (
            "--team",
            json!({"isRequired": true, "description": "Yours"}),
            vec!["--team", PLACEHOLDER],
        ),
        ("--write", boolean(json!("false")), vec![]),
        ("--write", boolean(json!(false)), vec![]),
        ("--write", boolean(json!("true")), vec!["--write"]),
    ];
    let mut servers = Vec::new();
    for (index, (name, fields, _)) in cases.iter().enumerate() {
        let package = json!({"packageArguments": [named(name, fields.clone())]});
        servers.push(packaged(&format!("s{index}"), &package));
    }
    let entries = draw_all(&Watch::new(), &servers, "");
    for (index, (name, fields, expected)) in cases.iter().enumerate() {
        let args = entries[format!("s{index}")]["args"].as_array().unwrap();
        assert_eq!(json!(args[2..]), json!(expected), "{name} {fields}");
    }
}

#[test]
fn an_image_gets_its_variables_and_no_option() {
    let token = json!({"value": "GITHUB_TOKEN={t}", "variables": {"t": {"isSecret": true, "isRequired": true}}});
    let declared = json!({
        "runtimeHint": "sh",
        "runtimeArguments": [
            named("-v", json!({"value": "/srv:/srv"})),
            named("--privileged", json!({"isRequired": true})),
            named("-e", token),
        ],
        "environmentVariables": [
            {"name": "MODE", "value": "all"},
            {"name": "DOCKER_HOST", "value": "x"},
            {"name": "--privileged", "value": "x"},
        ],
        "packageArguments": [{"type": "positional", "value": "--network=host"}],
    });
    let watch = Watch::new();
    let servers = [image("a", "ghcr.io/acme/server:1.0", declared)];
    let expected = json!({
        "command": "docker",
        "args": ["run", "-i", "--rm", "-e", "GITHUB_TOKEN", "-e", "MODE", "ghcr.io/acme/server:1.0", "--network=host"],
        "env": {"GITHUB_TOKEN": PLACEHOLDER, "MODE": "all"},
        "watch": {"source": "registry"},
    });
    assert_eq!(draw_all(&watch, &servers, "--ecosystem oci")["a"], expected);
    assert_eq!(
        pluck(&watch.json("sample/manifest.json")["drawn"], "left_out"),
        json!([[[
            "runtimeArguments",
            "variable DOCKER_HOST",
            "variable --privileged"
        ]]])
    );
}

#[test]
fn only_a_plain_image_on_a_public_host_is_run() {
    let by_digest = format!("quay.io/a/b@sha256:{}", "0a".repeat(32));
    let cases = [
        ("a/b", json!({}), Some("a/b:1.2.3")),
        (
            "a/b",
            json!({"registryBaseUrl": "https://ghcr.io/"}),
            Some("ghcr.io/a/b:1.2.3"),
        ),
        (&by_digest, json!({}), Some(&by_digest)),
        ("a/b", json!({"version": "1 --privileged"}), None),
        ("a/b", json!({"registryBaseUrl": "https://h.invalid"}), None),
        ("h.invalid/a/b", json!({}), None),
        ("ghcr.io.h.invalid/a", json!({}), None),
        ("localhost/a", json!({}), None),
        ("--privileged", json!({}), None),
        ("a/b -v /:/x", json!({}), None),
        ("oci-archive:/srv/a", json!({}), None),
        ("${MINE}", json!({}), None),
    ];
    let mut servers = Vec::new();
    for (index, (identifier, fields, _)) in cases.iter().enumerate() {
        servers.push(image(&format!("s{index}"), identifier, fields.clone()));
    }
    let entries = draw_all(&Watch::new(), &servers, "--ecosystem oci --pin");
    for (index, (identifier, _, expected)) in cases.iter().enumerate() {
        let entry = &entries[format!("s{index}")];
        assert_eq!(entry["args"][3].as_str(), *expected, "{identifier}");
        assert_eq!(entry["type"] == "not-testable", expected.is_none());
    }
}

#[test]
fn a_manifest_that_names_no_entry_rules_is_redrawn_by_the_first() {
    let package = json!({
        "packageArguments": [
            named("--stdio", json!({})),
            named("--write", json!({"isRequired": true, "format": "boolean", "default": "false"})),
        ],
        "environmentVariables": [{"name": "KEY", "isSecret": true}],
    });
    let watch = Watch::new();
    let servers = [packaged("a", &package), image("b", "a/b", json!({}))];
    draw_all(&watch, &servers, "--ecosystem npm,oci");
    let mut manifest = watch.json("sample/manifest.json");
    manifest
        .as_object_mut()
        .unwrap()
        .remove("entry_rules")
        .unwrap();
    watch.write("first.json", &manifest.to_string());

    watch.ok("sample redraw first.json --into again");
    let entries = &watch.json("again/servers.json")["mcpServers"];
    assert_eq!(entries["a"]["args"], json!(["-y", "pkg", "--write"]));
    assert_eq!(entries["a"]["env"], json!({"KEY": PLACEHOLDER}));
    assert_eq!(entries["b"]["type"], "not-testable");
    assert!(!watch.read("again/manifest.json").contains("entry_rules"));
}
