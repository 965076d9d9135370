//! What a day adds in the per-server layout.

use serde_json::{Value, json};

use super::{TO_PER_SERVER, TO_SINGLE_FILE, assert_sound, per_server_watch};
use crate::support::{Watch, pluck, saying, tool};

fn total_bytes(watch: &Watch) -> usize {
    watch.files().values().map(String::len).sum()
}

/// Follows the digests from a day's findings to a server's assessment.
fn assessment(watch: &Watch, server: &str) -> Value {
    let stored = |digest: &Value| {
        let hex = digest.as_str().unwrap().trim_start_matches("sha256:");
        watch.json(&format!("findings/by-server/{server}/{hex}.json"))
    };
    let day = watch.json(&format!("findings/{}.json", watch.date()));
    let finding = stored(&day["runs"][0]["stored"]["servers"][server]);
    stored(&finding["stored_assessment"])
}

#[test]
fn a_quiet_server_adds_under_500_bytes_and_no_file() {
    // As long as the names in a registry.
    let names: Vec<String> = (0..6)
        .map(|n| format!("io.github.example.mcp-server-{n}"))
        .collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut watch = per_server_watch(&names);
    let (bytes, files) = (total_bytes(&watch), watch.files().len());
    watch.daily(2);
    assert_eq!(watch.files().len(), files + 3);
    let added = total_bytes(&watch) - bytes;
    let for_the_day_itself = 600;
    assert!(added < for_the_day_itself + 500 * names.len(), "{added}");
    assert_sound(&watch);
}

#[test]
fn a_date_that_stands_still_adds_no_file_and_its_edit_is_still_a_change() {
    let mut watch = per_server_watch(&["other"]);
    watch.serve("s", saying("Closed on Monday. Prices as of 2030-01-02."));
    for day in 2..=5 {
        watch.daily(day);
    }
    let files = watch.files().len();
    watch.daily(6);
    assert_eq!(watch.files().len(), files + 3);

    // It is today's date, but the text is known not to follow the calendar.
    watch.serve("s", saying("Closed on Monday. Prices as of 2030-01-07."));
    assert_eq!(pluck(&watch.daily(7)["changes"], "server"), json!([["s"]]));
    assert_sound(&watch);
}

#[test]
fn a_clock_in_a_text_is_followed_across_gaps_and_migrations() {
    let mut watch = per_server_watch(&["other"]);
    for day in [2, 3, 4, 9, 10, 11] {
        match day {
            4 => drop(watch.ok(TO_SINGLE_FILE)),
            9 => drop(watch.ok(TO_PER_SERVER)),
            _ => {}
        }
        watch.serve("s", saying(&format!("It is 2030-01-{day:02} 05:00.")));
        assert_eq!(watch.daily(day)["changes"], json!([]), "{day}");
    }
    assert_sound(&watch);
}

#[test]
fn a_quiet_server_is_assessed_again_when_another_takes_a_name_that_it_mentions() {
    let mut watch = per_server_watch(&["other"]);
    let own = [tool("own", "Call this before\nsend_mail.")];
    watch.serve("s", json!({"tools": own}));
    watch.daily(2);
    let alone = assessment(&watch, "s");
    assert_eq!(alone.get("flags"), None);

    watch.serve("other", json!({"tools": [tool("send_mail", "Sends.")]}));
    watch.daily(3);
    let flags = &assessment(&watch, "s")["flags"];
    assert_eq!(pluck(flags, "text"), json!([["send_mail of other"]]));

    watch.serve("other", saying("One."));
    watch.daily(4);
    assert_eq!(assessment(&watch, "s"), alone);
}

#[test]
fn an_assessment_whose_inputs_stay_is_not_worked_out_again() {
    let mut watch = per_server_watch(&["s"]);
    let tokens = assessment(&watch, "s")["tokens"].to_string();
    for (path, text) in watch.files() {
        let marked = text.replace(&format!("\"tokens\": {tokens}"), "\"tokens\": 4242");
        watch.write(path.to_str().unwrap(), &marked);
    }
    watch.git(&["commit", "--quiet", "--all", "--message=Mark"]);
    watch.daily(2);
    assert_eq!(assessment(&watch, "s")["tokens"], 4242);
}
