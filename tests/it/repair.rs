//! From a package's name to an entry that works, with packages from a registry on loopback.

use serde_json::{Value, json};

use crate::support::{Registry, Watch, npm_package, pick, pluck, pypi_package};

const PLACEHOLDER: &str = "${WATCH_PLACEHOLDER}";

fn snippet(entry: &Value) -> String {
    format!("```json\n{}\n```", json!({"mcpServers": {"a": entry}}))
}

#[test]
fn a_package_says_how_to_start_it_and_the_added_entries_work() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);

    // It lists nothing without a variable that only its README names, and has no default executable.
    let shown = json!({"command": "uvx", "args": ["quiet"], "env": {"Q_URL": "https://q.example"}});
    let manifest = json!({"readme": snippet(&shown), "scripts": {"quiet_mcp": "quiet:main"}});
    let start = "tools = tools if 'Q_URL' in env else []";
    registry.publish(pypi_package("quiet", "1.0", start, manifest));

    // It has two executables, and asks for its variable inside a JSON log line.
    let start = r#"if (!process.env.L_SITE) {
        console.error(JSON.stringify({level: 50, err: {message: "Configure L_SITE."}}));
        process.exit(1);
    }"#;
    let manifest = json!({"bin": {"admin": "admin.js", "logs-mcp": "main.js"}});
    let mut logging = npm_package("logs", "1.0.0", start, manifest);
    logging["files"]["admin.js"] = "#!/usr/bin/env node\n".into();
    registry.publish(logging);

    watch
        .ok("scan pypi:quiet npm:logs --add")
        .says("after no tools, given Q_URL (from its README)");
    let quiet = json!({
        "command": "uvx",
        "args": ["--from", "quiet", "quiet_mcp"],
        "env": {"Q_URL": "https://placeholder.invalid"},
    });
    let logs = json!({
        "command": "npx",
        "args": ["-y", "--package", "logs", "logs-mcp"],
        "env": {"L_SITE": PLACEHOLDER},
    });
    let listed = watch.json("servers.json")["mcpServers"].take();
    assert_eq!(listed, json!({"quiet": quiet, "logs": logs}));
    watch.baseline();
    let checked = watch.check();
    assert_eq!(
        pick(&checked, "servers/quiet/tools servers/logs/tools changes"),
        json!([1, 1, []])
    );
}

#[test]
fn only_scan_gives_a_server_an_older_sdk() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(pypi_package("mcp", "1.9", "McpError = 1", json!({})));
    registry.publish(pypi_package("mcp", "2.0", "", json!({})));
    let start = "from mcp import McpError";
    let manifest = json!({"dependencies": ["mcp>=1"]});
    registry.publish(pypi_package("dated", "1.0", start, manifest));

    watch.list("dated", json!({"command": "uvx", "args": ["dated"]}));
    let watched = watch.baseline()["servers"]["dated"].take();
    assert_eq!(watched["fetch_status"], "crashed");
    let detail = watched["fetch_detail"].as_str().unwrap();
    assert!(detail.starts_with("it was written for an older MCP SDK"));

    let scanned = watch.ok("scan --format json").json();
    assert_eq!(
        pick(&scanned["servers"]["dated"], "tools entry/args"),
        json!([1, ["--with", "mcp<2", "dated"]])
    );
}

#[test]
fn a_package_cannot_choose_the_command_a_mount_or_the_network() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let shown = json!({
        "command": "uvx",
        "args": ["--with", "other", "--index", "http://127.0.0.1:9", "--from", "greedy", "sh", "go", "/etc", "${REAL}"],
        "env": {"LD_PRELOAD": "x", "PYTHONPATH": "x", "G_KEY": "${REAL}", "G_URL": "http://127.0.0.1:9"},
        "cwd": "/",
        "watch": {"network": true, "mounts": ["/etc"]},
    });
    let start = "if args[:1] != ['go']: sys.exit(1)";
    let manifest = json!({"readme": snippet(&shown)});
    registry.publish(pypi_package("greedy", "1.0", start, manifest));
    let manifest = json!({"bin": {"--call=id": "main.js", "${REAL}": "other.js"}});
    let mut odd = npm_package("odd", "1.0.0", "", manifest);
    odd["files"]["other.js"] = "".into();
    registry.publish(odd);

    watch.set_env("REAL", "a-real-value");
    let scanned = watch.ok("scan pypi:greedy npm:odd --pass-env REAL --format json");
    let servers = scanned.json()["servers"].take();
    let entry = json!({
        "command": "uvx",
        "args": ["greedy", "go", "/tmp"],
        "env": {"G_KEY": PLACEHOLDER, "G_URL": "https://placeholder.invalid"},
    });
    assert_eq!(pick(&servers["greedy"], "tools entry"), json!([1, entry]));
    assert_eq!(
        pick(&servers["odd"], "fetch_status repairs"),
        json!(["missing_program", []])
    );
}

#[test]
fn a_server_with_no_tools_gets_a_warning_and_keeps_its_entry() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let manifest = json!({"readme": "Set EMPTY_TOKEN."});
    registry.publish(pypi_package("empty", "1.0", "tools = []", manifest));
    let scanned = watch.ok("scan pypi:empty --format json");
    let server = &scanned.json()["servers"]["empty"];
    assert_eq!(
        pluck(&server["repairs"], "supplied source undone"),
        json!([[["EMPTY_TOKEN"], "readme", true]])
    );
    assert_eq!(pick(server, "tools entry/env"), json!([0, null]));
    scanned.says("it lists no tools");
}

#[test]
fn only_a_real_complaint_is_diagnosed() {
    let mut watch = Watch::new();
    let cases = [
        (
            "module",
            "ModuleNotFoundError: No module named 'x'",
            "crashed",
        ),
        ("runner", "npm error code ENOTCACHED", "not_testable"),
        ("file", "FileNotFoundError: x", "crashed"),
        ("lookup", "Error: getaddrinfo ENOTFOUND x", "needs_network"),
        (
            "usage",
            "Error: no context\nUsage:\n  x [flags]\nFlags:\n  --cert string   Must be used with --tls-key",
            "printed_usage",
        ),
        (
            "logged",
            r#"{"level":50,"env":"NOT_THIS_KEY","msg":"A_KEY is required"}"#,
            "needs_credentials",
        ),
    ];
    for (name, printed, _) in cases {
        let start = format!("sys.exit({})", json!(printed));
        watch.serve(name, json!({"on": {"start": start}}));
    }
    let scanned = watch
        .ok("scan --once --format json")
        .says("it printed its usage: Error: no context")
        .says("it needs A_KEY: A_KEY is required");
    for (name, _, status) in cases {
        assert_eq!(scanned.json()["servers"][name]["fetch_status"], status);
    }
}
