//! SARIF, held to what GitHub's code scanning needs of it.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, tool};

const HASH: &str = "partialFingerprints/primaryLocationLineHash";
const URI: &str = "locations/0/physicalLocation/artifactLocation/uri";

/// Requires what GitHub requires of a file, and returns its one run.
#[track_caller]
fn valid_run(watch: &Watch, line: &str) -> Value {
    let args: Vec<&str> = line.split(' ').chain(["--format", "sarif"]).collect();
    let sarif = watch.run(&args).json();
    assert_eq!(sarif["version"], "2.1.0");
    let run = &sarif["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let mut hashes = HashSet::new();
    for result in run["results"].as_array().unwrap() {
        let rule = rules
            .iter()
            .find(|it| it["id"] == result["ruleId"])
            .unwrap();
        for key in ["shortDescription", "fullDescription", "help"] {
            assert_ne!(rule[key]["text"].as_str().unwrap(), "");
        }
        assert!(["error", "warning", "note"].contains(&result["level"].as_str().unwrap()));
        assert_ne!(result["message"]["text"].as_str().unwrap(), "");
        assert!(result["suppressions"].is_null());

        let hash = pick(result, HASH)[0].as_str().unwrap().to_owned();
        assert!(hashes.insert(hash), "two results would be one alert");
        let uri = pick(result, URI)[0].as_str().unwrap().replace("%20", " ");
        let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
        assert!(
            (1..=watch.read(&uri).lines().count()).contains(&(line.as_u64().unwrap() as usize))
        );
    }
    run.clone()
}

/// On one server, `gone` was removed, and `one` and `two` were reworded.
fn three_changes() -> Watch {
    let mut watch = Watch::new();
    let before = [tool("gone", "Lists."), tool("one", "A."), tool("two", "B.")];
    watch.serve("s", json!({"tools": before}));
    watch.baseline();
    let after = [tool("one", "Reads."), tool("two", "Gets.")];
    watch.serve("s", json!({"version": "2", "tools": after}));
    watch
}

#[test]
fn each_change_is_an_alert_that_leads_with_its_impacts() {
    let watch = three_changes();
    let results = &valid_run(&watch, "check --no-record")["results"];
    assert_eq!(
        pluck(results, "level properties/impacts properties/causes"),
        json!([
            ["error", ["breaking"], ["release"]],
            ["warning", ["text"], ["release"]],
            ["warning", ["text"], ["release"]]
        ])
    );
    let message = results[0]["message"]["text"].as_str().unwrap();
    assert!(message.starts_with("breaking: s/gone removed"), "{message}");

    watch.write(
        "servers.json",
        &format!("\n\n{}", watch.read("servers.json")),
    );
    let moved = &valid_run(&watch, "check --no-record")["results"];
    assert_eq!(pluck(moved, HASH), pluck(results, HASH));
}

#[test]
fn an_excepted_change_is_no_alert() {
    let watch = three_changes();
    let exception =
        json!({"impact": "text", "server": "s", "reason": "ours", "expires": "2031-01-01"});
    watch.write("exceptions.json", &json!([exception]).to_string());
    let run = valid_run(&watch, "check --no-record");
    assert_eq!(pluck(&run["results"], "ruleId"), json!([["DRIFT-010"]]));
    assert_eq!(
        pluck(
            &run["properties"]["excepted"],
            "suppressions/0/justification"
        ),
        json!([["ours"], ["ours"]])
    );
}

#[test]
fn paths_start_from_the_repositorys_root() {
    let mut watch = three_changes();
    for file in ["servers.json", "baseline.json"] {
        watch.write(&format!("team/watch/{file}"), &watch.read(file));
    }
    let hidden = [tool("one", "Reads\u{200b}."), tool("two", "Gets\u{200b}.")];
    watch.mock("s", &json!({"tools": hidden}));

    let root = watch.dir.clone();
    let absolute = root.join("team/watch").display().to_string();
    for (from, folder) in [
        ("", "team/watch"),
        ("", &absolute),
        ("team", "watch"),
        ("team/watch", "."),
    ] {
        for command in ["check --no-record", "scan servers.json --once"] {
            watch.dir = root.join(from);
            let line = format!("-C {folder} {command} --format sarif");
            let sarif = watch.run(&line.split(' ').collect::<Vec<_>>()).json();
            let uri = pick(&sarif["runs"][0]["results"][0], URI);
            assert_eq!(uri, json!(["team/watch/servers.json"]), "{line}");
        }
    }
    watch.dir = root;
    let run = valid_run(&watch, "-C team/watch scan servers.json --once");
    assert!(run["results"].as_array().unwrap().len() >= 2);
}
