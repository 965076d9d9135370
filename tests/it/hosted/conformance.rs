//! The client scenarios of `@modelcontextprotocol/conformance` that apply to a client that only
//! lists. `tests/conformance/build` installs them, and `docs/protocol.md` says why the rest do not apply.
//!
//! The suite is third-party code, so it runs together with driftlog in a sandbox that has nothing
//! but its own loopback.

use std::path::Path;

use serde_json::{Value, json};

use super::MODERN;
use crate::support::{Ran, Watch, files_under, project_root, read_json};

/// Run by the suite, with its server's URL as the argument.
const CLIENT_SCRIPT: &str = r#"
printf '{"mcpServers": {"s": {"url": "%s"}}}' "$1" >servers.json
exec "$DRIFTLOG" probe --out capture.json
"#;

/// Runs a scenario, and returns the checks that it made. `None` means that the suite is not installed.
fn run_scenario(watch: &Watch, scenario: &str) -> Option<Vec<Value>> {
    let suite = project_root()
        .join("target/conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js");
    if !suite.exists() {
        let is_ci = std::env::var("CI").as_deref() == Ok("true");
        assert!(!is_ci, "run tests/conformance/build first");
        eprintln!("skipped: run tests/conformance/build first");
        return None;
    }
    watch.write("client.sh", CLIENT_SCRIPT);
    let root = watch.root.path();
    let mut command = watch.program("bwrap");
    command
        .env("DRIFTLOG", env!("CARGO_BIN_EXE_driftlog"))
        .args(["--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"])
        .args(["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"])
        .args([Path::new("--bind"), root, root])
        .args([Path::new("node"), &suite])
        .args([
            "client",
            "--command",
            "sh client.sh",
            "--scenario",
            scenario,
        ])
        .args(["--output-dir", "results"]);
    let ran = Ran::of(&mut command);

    let results = files_under(&watch.dir.join("results"));
    let Some(checks) = results.iter().find(|path| path.ends_with("checks.json")) else {
        panic!("{}\n{}", ran.stdout, ran.stderr);
    };
    let listed = &watch.json("capture.json")["servers"]["s"];
    assert_eq!(listed["fetch_status"], "ok", "{listed}");
    read_json(checks).as_array().cloned()
}

/// The names of the checks that ended in one of these statuses.
fn names_with<'a>(checks: &'a [Value], statuses: &[&str]) -> Vec<&'a str> {
    checks
        .iter()
        .filter(|check| statuses.iter().any(|status| check["status"] == *status))
        .map(|check| check["name"].as_str().unwrap())
        .collect()
}

/// Requires these checks to fail or warn, and no others. At least one must succeed.
#[track_caller]
fn assert_departures(watch: &Watch, scenario: &str, expected: &[&str]) {
    let Some(checks) = run_scenario(watch, scenario) else {
        return;
    };
    let report = json!(checks);
    assert_eq!(
        names_with(&checks, &["FAILURE", "WARNING"]),
        expected,
        "{report:#}"
    );
    assert!(!names_with(&checks, &["SUCCESS"]).is_empty(), "{report:#}");
}

#[test]
fn initialize() {
    assert_departures(&Watch::new(), "initialize", &[]);
}

#[test]
fn http_standard_headers() {
    assert_departures(&Watch::new(), "http-standard-headers", &[]);
}

#[test]
fn json_schema_ref_no_deref() {
    assert_departures(&Watch::new(), "json-schema-ref-no-deref", &[]);
}

#[test]
fn request_metadata_for_a_server_known_to_be_modern() {
    let mut watch = Watch::new();
    watch.serve("s", json!({"revisions": [MODERN]}));
    watch.baseline();
    assert_departures(&watch, "request-metadata", &[]);
}

/// The first request to an unknown server is a legacy `initialize`, which has no modern metadata.
#[test]
fn request_metadata_for_an_unknown_server() {
    let on_initialize = [
        "ClientSendsVersionHeader",
        "ClientPopulatesMeta",
        "ClientSendsClientInfo",
    ];
    assert_departures(&Watch::new(), "request-metadata", &on_initialize);
}
