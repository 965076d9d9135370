//! `baseline`, `check`, `approve`, `probe` and the stored files.

use regex::Regex;
use serde_json::json;

use super::transcript::{Transcript, assert_all_match};
use super::week::{WEEK, exiting_with, notes_1_0, notes_2_0, portable_mock, watch_for_mocks};
use crate::support::{Hosted, Watch, saying, tool};

#[test]
fn the_daily_commands() {
    WEEK.days.assert_matches("days");
}

#[test]
fn check_in_each_format() {
    assert_all_match(&WEEK.formats);
}

#[test]
fn commit_messages() {
    let format = "--format=----- %an <%ae> %at%n%B";
    let mut transcript = Transcript::default();
    transcript.git(
        &WEEK.dataset(),
        &["log", "--reverse", "--name-only", format],
    );
    transcript.assert_matches("commits");
}

#[test]
fn stored_files() {
    let watch = WEEK.dataset();
    let mut transcripts = Vec::new();
    for (name, prefix) in [
        ("stored-baseline", "baseline.json"),
        ("stored-observations", "observations"),
        ("stored-findings", "findings"),
        ("stored-surfaces", "surfaces"),
    ] {
        let mut transcript = Transcript::default();
        transcript.files(&watch, prefix);
        transcripts.push((name, transcript));
    }
    assert_all_match(&transcripts);
}

#[test]
fn baseline_in_each_format() {
    let mut watch = watch_for_mocks();
    watch.list("notes", portable_mock(&watch, "notes", &notes_1_0()));
    watch.list("down", portable_mock(&watch, "down", &exiting_with("no")));
    let mut transcript = Transcript::of(&watch, &["baseline --by Ada --note First --format json"]);

    watch.day = 2;
    watch.mock("notes", &notes_2_0());
    transcript.run(&watch, "baseline --force --commit --format markdown");
    watch.day = 3;
    transcript.run(&watch, "baseline --force --only notes --format sarif");
    watch.mock("notes", &notes_1_0());
    transcript.run(&watch, "approve --refresh --commit --only notes");
    transcript.run(&watch, "approve");
    transcript.git(&watch, &["log", "--reverse", "--format=-----%n%B"]);
    transcript.assert_matches("baseline");
}

#[test]
fn shards_and_refused_captures() {
    let mut watch = watch_for_mocks();
    for name in ["a", "d"] {
        let state = json!({"tools": [tool(name, "Does nothing.")]});
        watch.list(name, portable_mock(&watch, name, &state));
    }
    watch.baseline();
    watch.day = 2;
    watch.write("../broken.json", "{\"format\": 1,");
    let lines = [
        "probe --shard 1/2 --out ../shards/1.json",
        "probe --shard 2/2 --out ../shards/2.json",
        "check --no-record --from ../shards/1.json",
        "check --no-record --from ../shards ../broken.json",
        "check --commit --from ../shards",
        "check --commit --from ../shards",
    ];
    Transcript::of(&watch, &lines).assert_matches("shards");
}

/// The description holds a number that grows with each listing.
#[test]
fn a_description_that_varies() {
    let count = "sys.listings = getattr(sys, 'listings', 1000) + 1\n\
                 state['tools'][0]['description'] %= sys.listings";
    let state = |text| json!({"tools": [tool("t", text)], "on": {"tools/list": count}});
    let mut watch = Watch::new();
    let hosted = Hosted::start(&watch, "counter", &state("Reads, as request %d."));
    watch.set_env("PORT", hosted.port());
    watch.list("counter", json!({"url": "http://127.0.0.1:${PORT}/mcp"}));

    let mut transcript = Transcript::of(&watch, &["baseline --commit --pass-env PORT"]);
    watch.day = 2;
    transcript.run(&watch, "check --commit --pass-env PORT");
    watch.day = 3;
    watch.mock("counter", &state("Writes, as request %d."));
    transcript.run(&watch, "check --commit --pass-env PORT");
    transcript.files(&watch, "findings");
    transcript.assert_matches("masks");
}

/// The snapshots hide these ids, which depend on the runtime's version. A hosted server has no runtime.
#[test]
fn ids_of_runs_and_feeds() {
    let mut watch = Watch::new();
    let hosted = Hosted::start(&watch, "h", &saying("one"));
    watch.set_env("PORT", hosted.port());
    watch.list("h", json!({"url": "http://127.0.0.1:${PORT}/mcp"}));
    watch.ok("baseline --commit --pass-env PORT");
    watch.day = 2;
    watch.mock("h", &saying("two"));
    watch.exits(1, "check --commit --pass-env PORT");
    watch.ok("report");

    let mut transcript = Transcript::default();
    let run = &watch.json("observations/2030-01-02.json")["runs"][0];
    transcript.heading(&format!("The second run is {}", run["id"]));
    let feed_id = Regex::new(r"urn:driftlog:(\w+)").unwrap();
    for feed in ["site/feed.xml", "site/servers/h/feed.xml"] {
        for found in feed_id.captures_iter(&watch.read(feed)) {
            transcript.heading(&format!("{feed} has {}", &found[1]));
        }
    }
    transcript.assert_matches("ids");
}
