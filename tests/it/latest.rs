//! Which release and which Python a package gets. The expected ones are those that the real `npx`
//! and `uvx` take from the same registry.

use serde_json::{Value, json};

use crate::support::{Registry, Watch, npm_package, pick, pypi_package};

const OUTCOME: &str = "fetch_status capture/package/version capture/package/passed_over";

fn scan(watch: &Watch, candidate: &str) -> Value {
    let scanned = watch.ok(&format!("scan {candidate} --once --format json"));
    let servers = scanned.json()["servers"].take();
    let server = servers.as_object().unwrap().values().next();
    server.unwrap().clone()
}

#[test]
fn npm_passes_over_a_release_only_for_a_bare_name() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    for (name, manifest) in [
        ("retired", json!({"deprecated": "Use another."})),
        ("modern", json!({"engines": {"node": ">=99"}})),
        ("plain", json!({})),
    ] {
        registry.publish(npm_package(name, "1.0.0", "", json!({})));
        registry.publish(npm_package(name, "2.0.0", "", manifest));
    }
    let deprecated = json!({"version": "2.0.0", "reason": "deprecated"});
    let runtime = json!({"version": "2.0.0", "reason": "runtime", "requires": "node >=99"});
    for (candidate, expected) in [
        ("npm:retired", json!(["ok", "1.0.0", deprecated])),
        ("npm:modern", json!(["ok", "1.0.0", runtime])),
        ("npm:retired@latest", json!(["ok", "2.0.0", null])),
        ("npm:modern@latest", json!(["ok", "2.0.0", null])),
        ("npm:plain", json!(["ok", "2.0.0", null])),
        ("npm:plain@1", json!(["ok", "1.0.0", null])),
    ] {
        let server = scan(&watch, candidate);
        assert_eq!(pick(&server, OUTCOME), expected, "{candidate}");
    }

    // npm's command line gives the same answer as the shared resolver.
    let script = "if (process.execArgv.includes('--eval')) process.exit(1);";
    watch.write("break.cjs", script);
    let option = format!("--require {}/break.cjs", watch.dir.display());
    watch.set_env("NODE_OPTIONS", option);
    let server = scan(&watch, "npm:modern");
    assert_eq!(pick(&server, OUTCOME), json!(["ok", "1.0.0", runtime]));
}

#[test]
fn uv_passes_over_a_release_only_for_a_bare_name() {
    let mut watch = Watch::new();
    watch.set_env("UV_PYTHON_DOWNLOADS", "never");
    let mut registry = Registry::start(&mut watch);
    let mut source_only = pypi_package("source", "2.0", "", json!({}));
    source_only["files"] = json!({"setup.py": ""});
    for newer in [
        pypi_package("modern", "2.0", "", json!({"requires_python": ">=3.98"})),
        pypi_package("stuck", "2.0", "", json!({"dependencies": ["absent"]})),
        pypi_package("pulled", "2.0", "", json!({"yanked": true})),
        pypi_package("early", "2.0rc1", "", json!({})),
        source_only,
    ] {
        let name = newer["name"].as_str().unwrap();
        registry.publish(pypi_package(name, "1.0", "", json!({})));
        registry.publish(newer);
    }
    let runtime = json!({"version": "2.0", "reason": "runtime", "requires": "python >=3.98"});
    let because = |reason| json!({"version": "2.0", "reason": reason});
    for (candidate, expected) in [
        ("modern", json!(["ok", "1.0", runtime])),
        ("stuck", json!(["ok", "1.0", because("other")])),
        ("source", json!(["ok", "1.0", because("no_wheel")])),
        ("modern@latest", json!(["runtime_too_old", null, null])),
        ("stuck@latest", json!(["install_failed", null, null])),
        ("source@latest", json!(["needs_install_script", null, null])),
        ("pulled@latest", json!(["ok", "1.0", null])),
        ("early@latest", json!(["ok", "1.0", null])),
        ("modern<2", json!(["ok", "1.0", null])),
    ] {
        let server = scan(&watch, &format!("pypi:{candidate}"));
        assert_eq!(pick(&server, OUTCOME), expected, "{candidate}");
    }
}

#[test]
fn a_release_that_is_passed_over_is_a_warning_and_no_change() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(npm_package("notes", "1.0.0", "", json!({})));
    watch.list("notes", json!({"command": "npx", "args": ["-y", "notes"]}));
    watch.baseline();

    let retired = json!({"deprecated": "Use another."});
    registry.publish(npm_package("notes", "2.0.0", "tools = []", retired));
    let result = watch.daily(2);
    assert_eq!(pick(&result, "changes alarms"), json!([[], []]));
    let warning = result["servers"]["notes"]["warnings"][0].as_str().unwrap();
    assert!(warning.starts_with("the newer release 2.0.0 was passed over: it is deprecated"));
    watch
        .ok("check --no-record --offline --format json")
        .says(warning);
    watch.ok("verify");
}

#[test]
fn a_release_after_the_installers_cut_off_does_not_exist() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(npm_package("left", "1.0.0", "", json!({})));
    registry.publish(pypi_package("right", "1.0", "", json!({})));
    for mut later in [
        npm_package("left", "2.0.0", "", json!({"deprecated": "Use another."})),
        pypi_package("right", "2.0", "", json!({})),
    ] {
        later["published"] = "2022-01-01".into();
        registry.publish(later);
    }
    watch.set_env("npm_config_before", "2021-01-01");
    watch.set_env("UV_EXCLUDE_NEWER", "2021-01-01");
    for (candidate, version) in [
        ("npm:left", "1.0.0"),
        ("pypi:right", "1.0"),
        ("pypi:right@latest", "1.0"),
    ] {
        let server = scan(&watch, candidate);
        assert_eq!(pick(&server, OUTCOME), json!(["ok", version, null]));
    }
}

#[test]
fn a_newer_python_is_taken_only_where_the_default_one_will_not_do() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(pypi_package("notes", "1.0", "", json!({})));
    let default = scan(&watch, "pypi:notes")["capture"]["runtime"].take();
    let minor = default.as_str().unwrap().split('.').nth(1).unwrap();
    let newer = format!(">=3.{}", minor.parse::<u32>().unwrap() + 1);

    let needs_newer = json!({"requires_python": newer});
    registry.publish(pypi_package("notes", "2.0", "", needs_newer.clone()));
    registry.publish(pypi_package("young", "1.0", "", needs_newer));
    let needs_young = json!({"dependencies": ["young"]});
    registry.publish(pypi_package("user", "1.0", "", needs_young));
    for candidate in ["notes@latest", "young", "user", "young --offline"] {
        let server = scan(&watch, &format!("pypi:{candidate}"));
        let why = "it needs the further Pythons of scripts/setup";
        assert_eq!(server["fetch_status"], "ok", "{why}: {server}");
        assert_ne!(server["capture"]["runtime"], default, "{candidate}");
    }
    let bare = scan(&watch, "pypi:notes");
    assert_eq!(
        pick(&bare, "capture/runtime capture/package/version"),
        json!([default, "1.0"])
    );

    let args = json!(["--python", format!("3.{minor}"), "young"]);
    watch.list("young", json!({"command": "uvx", "args": args}));
    watch.ok("scan --once").says("change --python in its args");
}
