//! `exceptions.json`: what an exception covers, and that no mistake makes it cover more.

use serde_json::{Value, json};

use crate::support::{Watch, saying};

/// The server `notes` has reworded its tool `t`.
fn reworded() -> Watch {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a page."));
    watch.baseline();
    watch.serve("notes", saying("Reads one page."));
    watch
}

/// Writes one exception for `notes`, with these members added or replaced.
fn except(watch: &Watch, members: Value) {
    let mut exception = json!({"server": "notes", "reason": "reviewed", "expires": "2031-01-01"});
    for (key, value) in members.as_object().unwrap() {
        exception[key] = value.clone();
    }
    watch.write("exceptions.json", &format!("[\n{exception}\n]"));
}

#[test]
fn a_mistake_is_an_error_with_its_place_and_its_fix() {
    let watch = reworded();
    for (members, advice) in [
        (json!({"rule": "*", "tools": "t"}), "did you mean \"tool\"?"),
        (json!({"rule": "*", "Tool": "t"}), "did you mean \"tool\"?"),
        (
            json!({"rule": "*", "only_for": "t"}),
            "the keys are rule, impact",
        ),
        (
            json!({"rule": "*", "tool": null}),
            "`tool` must be a string",
        ),
        (
            json!({"rule": "*", "tool": ["t"]}),
            "an exception for each item",
        ),
        (json!({"rule": "*", "tool": ""}), "`tool` is empty"),
        (
            json!({"rule": "description-change"}),
            "\"description-changed\"?",
        ),
        (json!({"rule": "text"}), "under the key \"impact\""),
        (json!({"rule": "", "impact": "text"}), "unknown rule"),
        (
            json!({"rule": "*", "impact": "txt"}),
            "one of suspicious, breaking",
        ),
        (json!({"rule": "*", "expires": "31-01-01"}), "YYYY-MM-DD"),
        (json!({"rule": "*", "expires": "2031-02-30"}), "YYYY-MM-DD"),
    ] {
        except(&watch, members);
        let ran = watch.exits(2, "check --no-record");
        ran.says("exceptions.json").says("line 2").says(advice);
    }
    for (text, advice) in [
        (r#"[{"tool": "t", "tool": "*"}]"#, "the second `tool`"),
        (r#"{"rule": "*"}"#, "in square brackets"),
        (r#"[["*", "*"]]"#, "in curly brackets"),
    ] {
        watch.write("exceptions.json", text);
        watch.exits(2, "check --no-record").says(advice);
    }
}

#[test]
fn an_exception_covers_what_all_of_its_keys_name() {
    let watch = reworded();
    for (members, status) in [
        (json!({"rule": "drift-003"}), 0),
        (json!({"rule": "Description-Changed"}), 0),
        (json!({"impact": "TEXT"}), 0),
        (
            json!({"impact": "text", "rule": "DRIFT-003", "tool": "t"}),
            0,
        ),
        (json!({"impact": "text", "rule": "DRIFT-017"}), 1),
        (json!({"impact": "breaking", "rule": "DRIFT-003"}), 1),
        (json!({"impact": "text", "tool": "other"}), 1),
        (json!({}), 1),
    ] {
        except(&watch, members);
        watch.exits(status, "check --no-record");
    }
}

#[test]
fn an_exception_for_text_excuses_nothing_suspicious() {
    let mut watch = reworded();
    watch.serve("notes", saying("Reads one\u{200b} page."));
    except(&watch, json!({"impact": "text"}));
    watch.exits(1, "check --no-record");
}

#[test]
fn an_exception_for_an_unwatched_server_gets_a_warning() {
    let watch = reworded();
    except(&watch, json!({"rule": "*", "server": "Notes"}));
    let ran = watch.exits(1, "check --no-record");
    ran.says("no such server. Did you mean \"notes\"?");
}
