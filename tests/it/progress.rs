//! Lines of progress, read from a stderr that is not a terminal.
//!
//! Each test makes the work wait for ever, and reads until the line comes. So none depends on speed.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Registry, Watch, npm_package, saying};

/// A port that takes connections and never answers, with its URL.
fn silent_server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Runs a command until it prints a line of progress with this ending, and then stops it.
#[track_caller]
fn assert_reports(watch: &Watch, line: &str, ending: &str) {
    let args: Vec<&str> = line.split(' ').collect();
    let mut command = watch.command(&args);
    command.env("DRIFTLOG_PROGRESS", "0.05");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();

    let mut printed = Vec::new();
    let mut was_found = false;
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        let line = line.unwrap();
        was_found = line.starts_with("after ") && line.ends_with(ending);
        if was_found {
            break;
        }
        printed.push(line);
    }
    let process = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(process, rustix::process::Signal::TERM).unwrap();
    child.wait().unwrap();
    printed.dedup();
    assert!(was_found, "no {ending:?} in\n{}", printed.join("\n"));
}

#[test]
fn a_server_that_does_not_answer_is_named_and_its_name_stays_text() {
    let mut watch = Watch::new();
    watch.serve("quick", saying("One."));
    watch.baseline();
    let stuck = watch.mock("stuck", &json!({"on": {"start": "time.sleep(3600)"}}));
    watch.list("stuck ##[error]", stuck);
    for command in ["baseline --force", "check", "probe --out capture.json"] {
        assert_reports(
            &watch,
            command,
            r"1 of 2 probed; waiting for stuck ##\u005berror] to answer",
        );
    }
}

#[test]
fn an_install_that_blocks_everything_is_named() {
    let mut watch = Watch::new();
    let (_registry, url) = silent_server();
    watch.set_env("npm_config_registry", url);
    watch.list(
        "slow",
        json!({"command": "npx", "args": ["-y", "slow-mcp"]}),
    );
    for command in ["baseline", "scan --config servers.json"] {
        assert_reports(
            &watch,
            command,
            "0 of 1 probed; waiting for slow to install",
        );
    }
    assert_reports(
        &watch,
        "backfill slow",
        "waiting for the list of releases of slow-mcp",
    );
}

#[test]
fn a_slow_tidying_of_the_cache_is_named_and_can_be_stopped() {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    registry.publish(npm_package("notes", "1.0.0", "", json!({})));
    watch.list("notes", json!({"command": "npx", "args": ["-y", "notes"]}));
    watch.baseline();
    // Tidying reads each install's size from its file `bytes`. A named pipe blocks that read.
    let stuck_install = watch.root.path().join("cache/installs/stuck");
    std::fs::create_dir(&stuck_install).unwrap();
    let mut mkfifo = watch.program("mkfifo");
    let made = mkfifo.arg(stuck_install.join("bytes")).status().unwrap();
    assert!(made.success());

    let ending = "waiting for the package cache to be tidied";
    assert_reports(&watch, "check", ending);
}

#[test]
fn a_census_names_the_page_that_it_waits_for() {
    let (_registry, url) = silent_server();
    assert_reports(
        &Watch::new(),
        &format!("sample census --registry {url}"),
        "waiting for page 1 of the registry, with 0 read",
    );
}

#[test]
fn work_that_ends_before_the_first_line_is_silent_and_does_not_wait_for_it() {
    let mut watch = Watch::new();
    watch.serve("quick", saying("One."));
    watch.set_env("DRIFTLOG_PROGRESS", "86400");
    let printed = watch.ok("baseline").stderr;
    assert_eq!(printed, "wrote ./baseline.json with 1 server\n");
}

#[test]
fn an_interval_that_is_no_number_of_seconds_is_refused() {
    let mut watch = Watch::new();
    watch.serve("quick", saying("One."));
    for value in ["often", "-1", "NaN", "1e300"] {
        watch.set_env("DRIFTLOG_PROGRESS", value);
        watch.exits(2, "baseline").says("Write the seconds between");
    }
}
