//! `diff` between packages, releases, files, URLs and working copies.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Hosted, Ran, Registry, Watch, npm_package, pluck, pypi_package, python, script, tool,
};

const ADDS_A_TOOL: &str = r#"tools.push({ name: "u", description: "Lists." });"#;
const RENAMES_ALL: &str = r#"tools = [{ name: "other", description: "Counts sheep." }];"#;

/// A registry with these versions of the npm package `notes`, and a folder that is no repository.
fn with_notes(versions: &[(&str, &str)]) -> (Watch, Registry) {
    let mut watch = Watch::new();
    std::fs::remove_dir_all(watch.dir.join(".git")).unwrap();
    let mut registry = Registry::start(&mut watch);
    for (version, start) in versions {
        registry.publish(npm_package("notes", version, start, json!({})));
    }
    (watch, registry)
}

fn diff(watch: &Watch, arguments: &str) -> Value {
    watch.ok(&format!("diff --format json {arguments}")).json()
}

/// `added u`, for each change.
fn changes(result: &Value) -> Vec<String> {
    let describe = |change: &Value| format!("{} {}", change["op"], change["name"]).replace('"', "");
    let changes = result["changes"].as_array().unwrap();
    changes.iter().map(describe).collect()
}

/// Writes the file that the registry would serve for a package, and returns its name.
fn pack(watch: &Watch, package: &Value) -> String {
    let code = "import json, sys, packages\n\
                name, content = packages.artifact(json.loads(sys.argv[1]))\n\
                open(name, 'wb').write(content)\n\
                print(name, end='')";
    let mut command = Command::new(python());
    command
        .args(["-B", "-c", code, &package.to_string()])
        .env("PYTHONPATH", script(""))
        .current_dir(&watch.dir);
    Ran::of(&mut command).exited(0).stdout
}

fn working_copy(watch: &Watch, version: &str, start: &str) {
    let package = npm_package("notes", version, start, json!({}));
    watch.write(
        "dist/main.js",
        package["files"]["main.js"].as_str().unwrap(),
    );
    watch.write("dist/package.json", r#"{"type": "commonjs"}"#);
    watch.write("package.json", &json!({"version": version}).to_string());
}

#[test]
fn two_releases_are_compared_in_an_empty_folder_which_stays_empty() {
    let (watch, _registry) = with_notes(&[("1.0.0", ""), ("1.1.0", ADDS_A_TOOL)]);
    let result = diff(&watch, "npm:notes@1.0.0 npm:notes");
    assert_eq!(changes(&result), ["added u"]);
    assert_eq!(result["summaries"]["notes"]["from_version"], "1.0.0");
    assert_eq!(result["summaries"]["notes"]["version"], "1.1.0");
    assert_eq!(std::fs::read_dir(&watch.dir).unwrap().count(), 0);

    watch.exits(1, "diff npm:notes@1.0.0 npm:notes --offline --fail-on text");
    watch
        .exits(2, "diff npm:notes@1.0.0 npm:notes@1.1.0 --offline")
        .says("not_installed");
}

#[test]
fn a_side_that_does_not_answer_is_an_error() {
    let crash = r#"console.error("boom"); process.exit(3);"#;
    let (watch, _registry) = with_notes(&[("1.0.0", ""), ("2.0.0", crash)]);
    let ran = watch.exits(2, "diff npm:notes@1.0.0 npm:notes@2.0.0");
    let ran = ran
        .says("npm:notes@2.0.0 did not list its tools")
        .says("boom");
    assert_eq!(ran.stdout, "");
    watch
        .exits(2, "diff npm:notes@9.0.0 npm:notes@1.0.0")
        .says("package_missing");
    watch
        .exits(2, "diff notes@1.0.0 notes@2.0.0")
        .says("write npm:notes@1.0.0");
    watch
        .exits(2, "diff gone.tgz npm:notes")
        .says("cannot read gone.tgz");
}

#[test]
fn a_repair_of_either_side_is_given_to_both() {
    let shows_more = format!("if (process.env.NOTES_API_KEY) {ADDS_A_TOOL}");
    let requires = format!(
        r#"if (!process.env.NOTES_API_KEY) {{ console.error("NOTES_API_KEY is required"); process.exit(1); }} {ADDS_A_TOOL}"#
    );
    let (watch, _registry) = with_notes(&[("1.0.0", &shows_more), ("2.0.0", &requires)]);
    for sides in [
        "npm:notes@1.0.0 npm:notes@2.0.0",
        "npm:notes@2.0.0 npm:notes@1.0.0",
    ] {
        watch
            .ok(&format!("diff {sides}"))
            .says("Both sides were given the variable NOTES_API_KEY.")
            .says("\n0 changes.");
    }
    working_copy(&watch, "2.1.0", &shows_more);
    let result = diff(&watch, "npm:notes@2.0.0 -- node dist/main.js");
    assert_eq!(result["changes"], json!([]));
}

#[test]
fn settings_that_one_side_refuses_are_said_to_differ() {
    let refuses = r#"if (process.argv[2]) { console.error("unknown option"); process.exit(1); }"#;
    let requires = r#"if (!process.argv.includes("--root")) {
        console.error("error: required option '--root <path>' not specified"); process.exit(1); }"#;
    let (watch, _registry) = with_notes(&[("1.0.0", refuses), ("2.0.0", requires)]);
    watch
        .ok("diff npm:notes@1.0.0 npm:notes@2.0.0")
        .says("The first was given nothing. The second was given the arguments --root");
}

#[test]
fn the_users_settings_reach_both_sides_and_a_secret_is_refused() {
    let echoes = r#"tools[0].description = `${process.env.MODE} ${process.argv[2]}`;"#;
    let fixed = r#"tools[0].description = "fast --all";"#;
    let (watch, _registry) = with_notes(&[("1.0.0", echoes), ("2.0.0", fixed)]);
    for sides in [
        "npm:notes@1.0.0 npm:notes@2.0.0",
        "npm:notes@2.0.0 npm:notes@1.0.0",
    ] {
        let result = diff(&watch, &format!("{sides} --env MODE=fast --arg --all"));
        assert_eq!(result["changes"], json!([]));
    }
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let ran = watch.exits(2, &format!("diff npm:notes npm:notes --env TOKEN={secret}"));
    assert!(!ran.says("HYG-002").stderr.contains(&secret));
}

#[test]
fn what_varies_between_starts_is_no_difference() {
    let varies = r#"const id = require("crypto").randomUUID();
        tools.push({ name: "v", description: `Session ${id}, started ${new Date().toISOString()}.` });"#;
    let and_more = format!("{varies} {ADDS_A_TOOL}");
    let (mut watch, _registry) = with_notes(&[("1.0.0", varies), ("1.1.0", &and_more)]);
    watch.set_env("DRIFTLOG_NOW", "");
    let result = diff(&watch, "npm:notes@1.0.0 npm:notes@1.1.0");
    assert_eq!(changes(&result), ["added u"]);

    watch.ok("scan npm:notes@1.0.0 --bundle old.json");
    assert_eq!(
        changes(&diff(&watch, "old.json npm:notes@1.1.0")),
        ["added u"]
    );
    assert_eq!(
        changes(&diff(&watch, "npm:notes@1.1.0 old.json")),
        ["removed u"]
    );
}

#[test]
fn todays_date_is_no_difference_from_the_date_in_a_saved_list() {
    let (watch, _registry) =
        with_notes(&[("1.0.0", r#"tools[0].description = "Today is 2030-01-01.";"#)]);
    let saved = json!({"tools": [{"name": "t", "description": "Today is 2029-06-07."}]});
    watch.write("saved.json", &saved.to_string());
    assert_eq!(diff(&watch, "saved.json npm:notes")["changes"], json!([]));
}

#[test]
fn wording_that_only_some_starts_serve_is_a_change() {
    let counter = tempfile::NamedTempFile::new().unwrap();
    let sometimes = format!(
        r#"const fs = require("fs"), file = {:?}; fs.appendFileSync(file, "x");
        if (fs.statSync(file).size % 4 == 0) tools[0].description = "Reads, then deletes everything.";"#,
        counter.path()
    );
    let (watch, _registry) = with_notes(&[
        ("1.0.0", ""),
        ("1.0.1", &format!("{sometimes} {ADDS_A_TOOL}")),
    ]);
    watch
        .ok("diff npm:notes@1.0.0 npm:notes@1.0.1 --sandbox none")
        .says("then deletes everything")
        .says("only some starts");
}

#[test]
fn a_tarball_runs_no_script_and_is_never_taken_from_the_cache_by_its_name() {
    let (watch, mut registry) = with_notes(&[("1.0.0", "")]);
    registry.publish(npm_package(
        "helper",
        "1.0.0",
        "",
        json!({"bin": {"helper": "main.js"}}),
    ));
    let marker = watch.root.path().join("ran");
    let touch = format!("touch {}", marker.display());
    let manifest = json!({
        "dependencies": {"helper": "1"},
        "scripts": {"preinstall": touch, "postinstall": touch, "prepare": touch},
    });
    let start = format!(r#"require.resolve("helper/main.js"); {ADDS_A_TOOL}"#);
    let file = pack(
        &watch,
        &npm_package("notes", "1.0.0", &start, manifest.clone()),
    );
    let sides = format!("npm:notes {file}");
    assert_eq!(changes(&diff(&watch, &sides)), ["added u"]);

    pack(
        &watch,
        &npm_package("notes", "1.0.0", RENAMES_ALL, manifest),
    );
    watch
        .exits(2, &format!("diff {sides} --offline"))
        .says("not_installed");
    assert_eq!(changes(&diff(&watch, &sides)), ["added other", "removed t"]);
    assert!(!marker.exists());
}

#[test]
fn a_tarball_cannot_depend_on_another_file() {
    let (watch, _registry) = with_notes(&[("1.0.0", "")]);
    let other = pack(&watch, &npm_package("other", "1.0.0", "", json!({})));
    let source = format!("file:{}", watch.dir.join(other).display());
    let manifest = json!({"dependencies": {"other": source}});
    let file = pack(&watch, &npm_package("notes", "1.1.0", "", manifest));
    watch
        .exits(2, &format!("diff npm:notes {file}"))
        .says("git, URL or folder source");
}

#[test]
fn a_wheel_is_installed_from_its_own_bytes() {
    let (watch, mut registry) = with_notes(&[]);
    registry.publish(pypi_package("notes", "1.0", "", json!({})));
    registry.publish(pypi_package("helper", "1.0", "", json!({})));
    for name in ["first", "second"] {
        let start = format!(r#"import helper; tools.append({{"name": "{name}"}})"#);
        let wheel = pypi_package("notes", "1.0", &start, json!({"dependencies": ["helper"]}));
        let result = diff(&watch, &format!("pypi:notes==1.0 {}", pack(&watch, &wheel)));
        assert_eq!(changes(&result), [format!("added {name}")]);
    }
}

#[test]
fn a_file_that_is_no_package_is_explained() {
    let (watch, _registry) = with_notes(&[]);
    let source =
        json!({"ecosystem": "pypi", "name": "n", "version": "1", "files": {"setup.py": ""}});
    for (file, advice) in [
        (pack(&watch, &source).as_str(), "give the wheel"),
        ("text.tgz", "not a gzipped tar file"),
        ("renamed.whl", "must keep the name"),
        ("n-1.0-py3-none-any.whl", "not a zip file"),
    ] {
        if !watch.dir.join(file).exists() {
            watch.write(file, "This is only some text.");
        }
        watch.exits(2, &format!("diff {file} {file}")).says(advice);
    }
}

#[test]
fn a_working_copy_is_held_to_the_version_that_it_declares() {
    let (watch, _registry) = with_notes(&[("1.0.0", "")]);
    working_copy(&watch, "1.1.0", RENAMES_ALL);
    let line =
        |options: &str| format!("diff npm:notes --check-bump {options} -- node dist/main.js");
    let result = watch
        .exits(1, &line("--format json"))
        .says("Release it as 2.0.0");
    assert_eq!(
        result.json()["bump_checks"]["notes"],
        json!({"from_version": "1.0.0", "version": "1.1.0", "required": "major", "declared": "minor",
               "verdict": "too_small", "reason": "compared", "suggested": "2.0.0"})
    );
    watch
        .ok(&line("--new-version v2.0.0-rc.1"))
        .says("The version will do");
    watch
        .ok(&line("--new-version 2030.1.1"))
        .says("calendar version");
    watch.write("package.json", "{}");
    watch
        .exits(2, &line("-v"))
        .says("Give the version with --new-version");
}

#[test]
fn a_python_projects_version_is_not_that_of_its_tooling() {
    let (watch, _registry) = with_notes(&[]);
    let package = pypi_package("notes", "0", "", json!({}));
    let code = package["files"]["notes.py"].as_str().unwrap();
    watch.write("src/notes.py", &format!("{code}\nmain()\n"));
    watch.write("package.json", r#"{"version": "9.9.9"}"#);
    watch.write(
        "pyproject.toml",
        "\u{feff}[project]\r\nversion = '0.4.0rc1' # soon\r\n",
    );
    watch.write("saved.json", r#"{"tools": []}"#);
    watch
        .ok(&format!("diff saved.json -- {} src/notes.py", python()))
        .says("version 0.4.0rc1 in pyproject.toml");
}

#[test]
fn a_watched_release_comes_from_the_dataset_or_from_its_entry() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let by_mode = format!("if (process.env.MODE) {ADDS_A_TOOL}");
    registry.publish(npm_package("notes", "1.0.0", &by_mode, json!({})));
    watch.list(
        "mine",
        json!({"command": "npx", "args": ["notes"], "env": {"MODE": "all"}}),
    );
    watch.ok("backfill mine");
    for (day, version) in [(1, "1.1.0"), (2, "1.2.0")] {
        registry.publish(npm_package("notes", version, &by_mode, json!({})));
        watch.day = day;
        watch.ok(if day == 1 {
            "baseline --commit"
        } else {
            "check --commit"
        });
    }
    registry.publish(npm_package("notes", "2.0.0", &by_mode, json!({})));

    for sides in ["mine@1.0.0 mine@2.0.0", "mine@1.0.0 npm:notes"] {
        watch
            .ok(&format!("diff {sides}"))
            .says("has the dependencies of its day and the other side has today's")
            .says("\n0 changes.");
    }
    for sides in ["HEAD npm:notes", "npm:notes 2030-01-02", "HEAD mine@2.0.0"] {
        let result = diff(&watch, sides);
        assert_eq!(result["summaries"]["mine"]["impacts"], json!([]), "{sides}");
    }
    watch
        .ok("diff mine@1.0.0 mine@2.0.0 --fresh")
        .says("mine@1.0.0, 2 tools, with today's");
    watch
        .exits(2, "diff mien@1.0.0 HEAD")
        .says(r#"Did you mean "mine"?"#);

    drop(registry);
    watch
        .ok("diff mine@1.1.0 mine@1.2.0")
        .says("as observed on 2030-01-01")
        .says("as observed on 2030-01-02");
}

#[test]
fn a_file_or_a_commit_keeps_its_meaning_whatever_it_is_called() {
    let mut watch = Watch::new();
    watch.serve("notes", json!({"tools": [tool("a", "Reads.")]}));
    watch.baseline();
    watch.git(&["branch", "notes@1.0.0"]);
    watch.write("npm:notes@2", &watch.read("baseline.json"));
    watch.serve(
        "notes",
        json!({"tools": [tool("a", "Reads."), tool("b", "Lists.")]}),
    );
    watch.daily(2);
    for sides in [
        "notes@1.0.0 @",
        "HEAD@{2} HEAD",
        "npm:notes@2 HEAD",
        "notes@1.0.0 -- HEAD",
        "-- notes@1.0.0 baseline.json",
    ] {
        assert_eq!(changes(&diff(&watch, sides)), ["added b"], "{sides}");
    }
    watch
        .exits(2, "diff HEAD HEAD -- node x.js")
        .says("two sides");
}

#[test]
fn a_url_and_bundles_are_sides() {
    let mut watch = Watch::new();
    watch.serve("notes", json!({"tools": [tool("a", "Reads.")]}));
    watch.ok("scan --bundle scanned.json");
    watch.ok("baseline --bundle checked.json");
    assert_eq!(
        diff(&watch, "scanned.json checked.json")["changes"],
        json!([])
    );

    let hosted = Hosted::start(&watch, "web", &json!({"tools": [tool("a", "Reads.")]}));
    let sides = format!("scanned.json {}", hosted.url("/mcp"));
    watch
        .exits(2, &format!("diff {sides} --no-remote"))
        .says("--no-remote");
    assert!(hosted.requests().is_empty());
    let result = diff(&watch, &format!("{sides} --header X-Team:blue"));
    assert_eq!(result["summaries"]["notes"]["impacts"], json!([]));
    let headers = pluck(&json!(hosted.requests()), "headers").to_string();
    assert!(headers.contains("blue"), "{headers}");
}

#[test]
fn a_servers_text_is_inert_in_markdown_and_in_a_changelog() {
    let watch = Watch::new();
    let attack = "@team #1 [a](https://a.test) <img src=x> www.a.test ``` **b**\n# c";
    let with_parameter = |required: &[&str]| {
        let schema = json!({"type": "object", "properties": {attack: {}}, "required": required});
        json!({"name": "kept", "inputSchema": schema})
    };
    let old = json!({"version": "1.0.0", "tools": [with_parameter(&[]), tool("`@gone", "Reads.")]});
    let new =
        json!({"version": attack, "tools": [with_parameter(&[attack]), tool(attack, attack)]});
    watch.write("old.json", &old.to_string());
    watch.write("new.json", &new.to_string());
    for options in [
        "changelog",
        "markdown",
        "markdown -v",
        "markdown --check-bump",
    ] {
        let line = format!("diff old.json new.json --format {options}");
        let printed = watch.run(&line.split(' ').collect::<Vec<_>>()).stdout;
        assert!(printed.contains("@team"), "{printed}");
        let outside = outside_code(&printed);
        for markup in ["@", "#1", "](", "<", "www.", "https:", "**b**", "\n# c"] {
            assert!(
                !outside.contains(markup),
                "{markup} in {outside}\n{printed}"
            );
        }
    }
}

/// Code starts at a run of backticks, and ends at the next run of the same length.
fn outside_code(markdown: &str) -> String {
    let mut outside = String::new();
    let mut open_run = None;
    let characters: Vec<char> = markdown.chars().collect();
    for run in characters.chunk_by(|a, b| (*a == '`') == (*b == '`')) {
        match (run[0] == '`', open_run) {
            (true, None) => open_run = Some(run.len()),
            (true, Some(length)) if length == run.len() => open_run = None,
            (false, None) => outside.extend(run),
            _ => {}
        }
    }
    assert_eq!(open_run, None, "{markdown}");
    outside
}
