//! `except` writes exceptions.

use serde_json::json;

use super::{commit_all, release, status};
use crate::support::{Watch, pick, saying, tool};

fn reworded(baseline: &str) -> Watch {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a page."));
    watch.ok(baseline);
    commit_all(&watch);
    watch.serve("notes", release("2", &[tool("t", "Reads one page.")]));
    watch
}

#[test]
fn it_excepts_what_was_seen_for_a_time_and_no_more() {
    for baseline in ["baseline", "baseline --no-record"] {
        let mut watch = reworded(baseline);
        watch.exits(1, "check");
        watch.ok("except notes/t --reason Reviewed").says(
            "added the exception for text on notes/t, until 2030-01-31: it applies to 1 change",
        );
        let written = json!([{
            "impact": "text", "server": "notes", "tool": "t",
            "reason": "Reviewed", "added": "2030-01-01", "expires": "2030-01-31",
        }]);
        assert_eq!(watch.json("exceptions.json"), written);
        watch.ok("check");

        watch.day = 32;
        watch.exits(1, "check").says("expired");
        watch
            .ok("except notes/t --reason Again --days 1")
            .says("renewed");
        assert_eq!(
            pick(
                &watch.json("exceptions.json"),
                "0/reason 0/added 0/expires 1"
            ),
            json!(["Again", "2030-02-01", "2030-02-02", null])
        );
        watch.ok("check");
        watch.serve("notes", release("3", &[tool("t", "Reads\u{200b} it.")]));
        watch.exits(1, "check");
    }
}

#[test]
fn one_that_would_have_no_effect_is_refused() {
    let watch = reworded("baseline --no-record");
    for (arguments, advice) in [
        ("notes/other", "matches no unapproved change"),
        (
            "notes --impact text,breaking",
            "for breaking on notes matches no",
        ),
        ("notes --rule DRIFT-001", "add --allow-unmatched"),
        (
            "notes --rule description-change",
            "\"description-changed\"?",
        ),
        ("note/t", "Did you mean \"notes\"?"),
        ("notes --expires 2029-12-31", "has passed"),
        ("notes --expires 31-01-01", "YYYY-MM-DD"),
        ("notes --allow-unmatched", "needs --impact or --rule"),
    ] {
        let line = format!("except {arguments} --reason Fine");
        watch.exits(2, &line).says(advice);
    }
    watch.run(&["except", "notes", "--reason", " "]).exited(2);
    assert_eq!(status(&watch), "");

    let line = "except * --impact breaking --allow-unmatched --reason Soon --format json";
    let result = watch.ok(line).json();
    assert_eq!(
        pick(&result["exceptions"][0], "action server matches"),
        json!(["added", "*", null])
    );
}

#[test]
fn the_file_keeps_its_comments_and_its_layout() {
    let watch = reworded("baseline --no-record");
    let start = "\u{feff}// Ask before adding: é\r\n{\"exceptions\": [\r\n\t/* old, */ {\"rule\": \"DRIFT-001\", \
                 \"server\": \"*\", \"reason\": \"a // b,]\", \"expires\": \"2031-01-01\"}, // kept\r\n";
    watch.write("exceptions.json", &format!("{start}]}}\r\n"));
    watch.exits(1, "check");
    let reason = "Said \"fine\" \\ twice";
    let except = ["except", "notes", "--rule", "drift-003", "--reason", reason];
    watch.run(&except).exited(0);

    let text = watch.read("exceptions.json");
    assert!(
        text.starts_with(start) && text.ends_with("]}\r\n"),
        "{text}"
    );
    assert!(!text.replace("\r\n", "").contains('\n'), "{text}");
    let result = watch.ok("check --format json").json();
    assert_eq!(result["changes"][0]["exception_reason"], reason);

    let broken = "// One.\n[\n/* é */ {\"tools\": 1}]";
    watch.write("exceptions.json", broken);
    watch.run(&except).exited(2).says("line 3");
    assert_eq!(watch.read("exceptions.json"), broken);
}
