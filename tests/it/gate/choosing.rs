//! `approve` takes patterns and impacts.

use serde_json::{Value, json};

use super::{release, unapproved};
use crate::support::{Watch, crashing, pick, tool};

const SERVERS: [&str; 4] = ["chrome-a", "chrome-b", "io.example/x", "star*"];
const TOOLS: [&str; 3] = ["browser_open", "read", "read*"];

/// Every tool of every server has been reworded, and a check has recorded that.
fn reworded() -> Watch {
    let state = |text| release(text, &TOOLS.map(|name| tool(name, text)));
    let mut watch = Watch::new();
    // The state of the mock with a slash in its name lies in this folder.
    watch.write("../io.example/x.state.json", "");
    watch.serve_all(&SERVERS, &state("Old."));
    watch.serve("starling", state("Old."));
    watch.serve("chrome-down", crashing());
    watch.baseline();
    watch.serve_all(&SERVERS, &state("Newer."));
    watch.serve("starling", state("Newer."));
    watch.check();
    watch
}

/// Runs `approve`, returns what it took as `SERVER/TOOL`, and undoes it.
fn approved_by(watch: &Watch, arguments: &str) -> String {
    watch.ok(&format!("approve {arguments}"));
    let mut approved = Vec::new();
    for (server, entry) in watch.json("baseline.json")["servers"].as_object().unwrap() {
        let is_new = |name: &&str| entry["tools"][name]["definition"]["description"] == "Newer.";
        let tools: Vec<&str> = TOOLS.into_iter().filter(is_new).collect();
        match tools.len() {
            3 => approved.push(server.clone()),
            _ => approved.extend(tools.iter().map(|name| format!("{server}/{name}"))),
        }
    }
    watch.git(&["checkout", "baseline.json"]);
    approved.join(" ")
}

#[test]
fn a_star_stands_for_any_text_unless_a_name_has_it() {
    let watch = reworded();
    for (arguments, approved) in [
        ("chrome-a/*", "chrome-a"),
        ("--tool chrome-a/*", "chrome-a"),
        ("chrome-*", "chrome-a chrome-b"),
        (
            "chrome-*/browser_*",
            "chrome-a/browser_open chrome-b/browser_open",
        ),
        ("*/browser_* --only starling", "starling/browser_open"),
        ("chrome-a chrome-b/read", "chrome-a chrome-b/read"),
        ("chrome-b --tool *_open", "chrome-b/browser_open"),
        ("io.example/x", "io.example/x"),
        ("io.example/*", "io.example/x"),
        ("io.example/x/br*", "io.example/x/browser_open"),
        ("star*", "star*"),
        ("star*/read", "star*/read"),
        ("star*/b*", "star*/browser_open"),
        ("sta*", "star* starling"),
        ("starling/read*", "starling/read*"),
        ("starling/rea*", "starling/read starling/read*"),
    ] {
        assert_eq!(approved_by(&watch, arguments), approved, "{arguments}");
    }

    let before = watch.files();
    for pattern in ["firefox/*", "*/write_*", "chrome-d*", "--tool write*"] {
        let line = format!("approve chrome-a {pattern}");
        watch.exits(2, &line).says("matches no server");
    }
    assert_eq!(watch.files(), before);
}

fn with_limit(name: &str, description: &str, limit: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"limit": limit}});
    json!({"name": name, "description": description, "inputSchema": schema})
}

#[test]
fn a_change_is_approved_only_if_all_of_its_impacts_are_listed() {
    for baseline in ["baseline", "baseline --no-record"] {
        let narrow = || json!({"type": "integer"});
        let wide = || json!({"type": "number"});
        let mut watch = Watch::new();
        let names = ["both", "foreign", "gone", "spelling", "wider"];
        let before = names.map(|name| with_limit(name, "Reads a page.", narrow()));
        watch.serve("s", release("1", &before));
        watch.serve("mail", release("1", &[tool("send_email_now", "Sends.")]));
        watch.ok(baseline);
        let after = [
            with_limit("both", "Reads two pages.", wide()),
            with_limit("foreign", "Reads a page. See `send_email_now`.", narrow()),
            with_limit("spelling", "Reads a page", narrow()),
            with_limit("wider", "Reads a page.", wide()),
        ];
        watch.serve("s", release("2", &after));
        watch.exits(1, "check");

        watch
            .ok("approve --impact notation,compatible")
            .says("approved s 1 -> 2: 2 changed")
            .says("Still unapproved: s (3 changes).");
        assert_eq!(unapproved(&watch), ["s/both", "s/foreign", "s/gone"]);
        watch
            .ok("approve --impact stricter")
            .says("no chosen change");
        let result = watch.ok("approve --impact text --impact compatible --format json");
        assert_eq!(pick(&result.json(), "remaining_changes/s"), json!([2]));
        assert_eq!(unapproved(&watch), ["s/foreign", "s/gone"]);
        watch.exits(2, "approve --impact high").says("or notation");
        watch.ok("verify");
    }
}
