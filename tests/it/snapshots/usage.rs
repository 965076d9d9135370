//! The help, and the messages for common mistakes.

use serde_json::json;

use super::transcript::Transcript;
use super::week::WEEK;
use crate::support::{Watch, command_names};

#[test]
fn help() {
    let watch = Watch::new();
    let mut transcript = Transcript::of(&watch, &["--help"]);
    for command in command_names(&watch) {
        transcript.run(&watch, &format!("{command} --help"));
    }
    transcript.assert_matches("help");
}

#[test]
fn man_pages() {
    let watch = Watch::new();
    let mut transcript = Transcript::of(&watch, &["man", "man --out pages"]);
    transcript.file_names(&watch);
    transcript.assert_matches("man");
}

#[test]
fn mistakes_on_the_command_line() {
    let lines = [
        "chek",
        "check --fail-on severe",
        "check --format yaml",
        "check --min-coverage 101",
        "check --commit --no-record",
        "check --client cursor",
        "check --anonymize",
        "viewer",
        "probe --shard 3/2",
        "analyse --since yesterday",
        "analyse --cause luck",
        "backfill",
        "diff 2030-01-01",
        "init --source driftlog",
        "sample draw --size 1",
    ];
    Transcript::of(&Watch::new(), &lines).assert_matches("errors-usage");
}

#[test]
fn commands_in_an_empty_repository() {
    let mut watch = Watch::new();
    let lines = [
        "baseline", "check", "approve", "analyse", "log", "report", "verify", "scan",
    ];
    let mut transcript = Transcript::of(&watch, &lines);
    transcript.run(&watch, "analyse -C absent");
    transcript.heading("With a watchlist");
    watch.list("off", json!({"command": "absent", "disabled": true}));
    for line in ["check", "approve", "digest off", "verify"] {
        transcript.run(&watch, line);
    }
    transcript.assert_matches("errors-empty");
}

#[test]
fn mistakes_in_the_watchlist() {
    let watch = Watch::new();
    let mut transcript = Transcript::default();
    for watchlist in [
        r#"{"mcpServers": {"a": {"command": "x"}"#,
        r#"{"mcpServer": {"a": {"command": "x"}}}"#,
        r#"{"mcpServers": []}"#,
        r#"{"mcpServers": {"a": {"args": ["x"]}}}"#,
        r#"{"mcpServers": {"a": {"command": "x", "args": "y"}}}"#,
        r#"{"mcpServers": {"a": {"command": "x", "url": "https://example.invalid"}}}"#,
        r#"{"mcpServers": {"a": {"command": "x"}, "A": {"command": "y"}}}"#,
        r#"{"mcpServers": {"a": {"command": "x", "watch": {"teir": "new"}}}}"#,
        r#"{"mcpServers": {"a": {"command": "x", "watch": {"was": "b"}}, "b": {"command": "y"}}}"#,
        r#"{"mcpServers": {"a": {"command": "x", "env": {"API_KEY": "k9f2Lq7Zr4Xw8Tb1"}}}}"#,
        r#"{"mcpServers": {"a": {"command": "npx", "args": ["--odd", "x"]}}}"#,
        r#"{"mcpServers": {"a": {"command": "uvx", "args": ["--from", "git+https://example.invalid/x", "x"]}}}"#,
        r#"{"mcpServers": {"a": {"url": "ftp://example.invalid"}}}"#,
    ] {
        watch.write("servers.json", watchlist);
        transcript.heading(watchlist);
        transcript.run(&watch, "verify");
    }
    transcript.assert_matches("errors-watchlist");
}

#[test]
fn mistakes_with_a_dataset() {
    let mut watch = WEEK.dataset();
    watch.write("../empty.json", "{}");
    let lines = [
        "baseline",
        "check --only nots",
        "check --pass-env DRIFTLOG_NEVER_SET",
        "check --from ../absent.json",
        "approve nots",
        "approve --tool notes/absent",
        "approve locked",
        "analyse --tier vendr",
        "analyse --rev absent",
        "log nots",
        "log notes/absent",
        "diff 2029-01-01 2030-01-02",
        "diff absent HEAD",
        "diff ../empty.json HEAD --server notes",
        "digest nots",
        "digest notes --tool absent",
        "digest notes --date 2029-01-01",
        "backfill nots",
        "backfill notes",
    ];
    let mut transcript = Transcript::of(&watch, &lines);

    transcript.heading("With the clock set back");
    watch.day = 3;
    transcript.run(&watch, "check --only off");
    watch.day = 8;

    let sound = watch.read("baseline.json");
    for (damage, text) in [
        ("A merge conflict", format!("<<<<<<< HEAD\n{sound}")),
        (
            "A newer format",
            sound.replace("\"format\": 1", "\"format\": 2"),
        ),
        ("Cut short", sound[..40].to_owned()),
    ] {
        transcript.heading(damage);
        watch.write("baseline.json", &text);
        transcript.run(&watch, "check --only off");
    }
    transcript.assert_matches("errors-dataset");
}
