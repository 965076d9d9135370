//! `docker run` entries, against a real registry server on loopback.
//!
//! `pulling` tests how an image arrives, `running` what it is given, and `versions` its history.
//! `upgrades` tests it in `diff` and `outdated`.

mod pulling;
mod registry;
mod running;
mod upgrades;
mod versions;

use serde_json::{Value, json};

use crate::support::Watch;

/// An entry for `docker run -i --rm` and these words.
fn docker_run(words: &str) -> Value {
    let mut args = vec!["run", "-i", "--rm"];
    args.extend(words.split(' '));
    json!({"command": "docker", "args": args})
}

/// What the baseline has as the description of a server's one tool.
#[track_caller]
fn description(watch: &Watch, server: &str) -> String {
    let baseline = watch.json("baseline.json");
    let tool = &baseline["servers"][server]["tools"]["t"];
    let text = tool["definition"]["description"].as_str();
    let observations = format!("observations/{}.json", watch.date());
    text.unwrap_or_else(|| panic!("no answer from {server}: {}", watch.read(&observations)))
        .to_owned()
}

/// Every server's result, as `probe` writes it.
#[track_caller]
fn probe(watch: &Watch, options: &str) -> Value {
    watch.ok(format!("probe --out ../capture.json {options}").trim());
    watch.json("../capture.json")["servers"].take()
}

#[track_caller]
fn assert_fails(result: &Value, status: &str, detail: &str) {
    assert_eq!(result["fetch_status"], status, "{result}");
    let found = result["fetch_detail"].as_str().unwrap();
    assert!(found.contains(detail), "{found}");
}
