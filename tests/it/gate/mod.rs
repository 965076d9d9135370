//! A gate in an application's repository.
//!
//! `discovery` finds its config, `standalone` keeps its one file, and `pins` bumps a version.
//! `choosing` approves by pattern and by impact, and `except` writes exceptions.
//! Its workflow and the action are tested in `workflow/gate.rs`.

mod choosing;
mod discovery;
mod except;
mod pins;
mod standalone;

use serde_json::{Value, json};

use crate::support::Watch;

fn commit_all(watch: &Watch) {
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "--message=Edit"]);
}

fn status(watch: &Watch) -> String {
    watch.git(&["status", "--short", "--ignored"])
}

/// Each unapproved change, as `SERVER/NAME`.
fn unapproved(watch: &Watch) -> Vec<String> {
    let result = watch.ok("check --no-record --fail-on none --format json");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let name = |change: &Value| format!("{}/{}", text(&change["server"]), text(&change["name"]));
    let changes = result.json()["changes"].take();
    changes.as_array().unwrap().iter().map(name).collect()
}

fn release(version: &str, tools: &[Value]) -> Value {
    json!({"version": version, "tools": tools})
}
