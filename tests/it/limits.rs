//! No server can cost the others their day: by size, by work or by memory.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Ran, Watch, pick, saying};

/// 0.4 MB on the wire, and over 30 MB once it is indented.
fn deeply_nested() -> Value {
    let tools = "\
deep = [0] * 50_000
for _ in range(90): deep = [deep]
state['tools'] = [{'name': str(n), 'x': deep} for n in range(4)]";
    json!({"on": {"start": tools}})
}

#[test]
fn a_server_that_is_too_large_to_store_loses_only_its_own_day() {
    let mut watch = Watch::new();
    watch.serve_all(&["healthy", "deep"], &saying("One."));
    watch.baseline();
    watch.serve("deep", deeply_nested());
    watch.day = 2;
    watch.ok("probe --out ../capture.json");
    let line = "check --from ../capture.json --commit --min-coverage 0 --format json";
    let result = watch.ok(line).json();
    assert_eq!(
        pick(
            &result,
            "servers/healthy/fetch_status servers/deep/fetch_status changes"
        ),
        json!(["ok", "too_large", []])
    );
    assert!(watch.files().values().all(|text| text.len() < 10_000));
    watch.ok("verify");
}

#[test]
fn a_capture_from_elsewhere_is_held_to_the_same_size() {
    let mut watch = Watch::new();
    watch.serve_all(&["healthy", "deep"], &saying("One."));
    watch.ok("probe --out ../capture.json");
    let mut deep = json!(vec![0; 150_000]);
    for _ in 0..90 {
        deep = Value::Array(vec![deep]);
    }
    let mut capture = watch.json("../capture.json");
    capture["servers"]["deep"]["samples"]["surfaces"][0]["tools"]["t"]["definition"]["x"] = deep;
    watch.write("../capture.json", &capture.to_string());
    let line = "baseline --from ../capture.json --min-coverage 0 --format json";
    let servers = &watch.ok(line).json()["servers"];
    assert_eq!(
        pick(servers, "healthy/fetch_status deep/fetch_status"),
        json!(["ok", "too_large"])
    );
}

#[test]
fn the_memory_of_all_a_servers_processes_is_bounded() {
    // No process reaches the limit by itself, and the helpers are orphans.
    let in_processes = "\
for _ in range(4):
    if os.fork() == 0:
        if os.fork() == 0:
            held = b'x' * (40 << 20)
            time.sleep(60)
        os._exit(0)
time.sleep(60)";
    let in_a_file = "\
file = os.memfd_create('m')
for _ in range(160): os.write(file, b'x' * (1 << 20))
time.sleep(60)";
    let shared_by_forks = "\
held = b'x' * (40 << 20)
for _ in range(4):
    if os.fork() == 0:
        time.sleep(60)
time.sleep(1)";
    let mut watch = Watch::new();
    for (name, code) in [
        ("processes", in_processes),
        ("file", in_a_file),
        ("shared", shared_by_forks),
    ] {
        watch.serve(name, json!({"on": {"start": code}}));
    }
    let servers = &watch.ok("probe --max-memory 128").json()["servers"];
    assert_eq!(
        pick(
            servers,
            "processes/fetch_status file/fetch_status shared/fetch_status"
        ),
        json!(["out_of_memory", "out_of_memory", "ok"])
    );
    let detail = "its processes held more than 128 MB; raise --max-memory";
    assert_eq!(servers["file"]["fetch_detail"], detail);
}

#[test]
fn probing_works_under_a_lower_hard_limit_than_its_own() {
    let mut watch = Watch::new();
    watch.serve("s", saying("One."));
    let mut limited = watch.program("prlimit");
    limited.args(["--data=2000000000", env!("CARGO_BIN_EXE_driftlog"), "probe"]);
    Ran::of(&mut limited)
        .exited(0)
        .says("1 of 1 server answered");
}

/// The output goes to a pipe that nobody reads, so the command is certain to be still running.
#[test]
fn a_signal_stops_a_command_that_has_finished_probing() {
    let mut watch = Watch::new();
    watch.serve("s", saying("One."));
    watch.baseline();
    watch.serve("s", saying(&"Two. ".repeat(40_000)));
    for (day, signal, status) in [(2, "INT", 130), (3, "TERM", 143)] {
        watch.day = day;
        let mut command = watch.command(&["check", "--commit", "--format", "json"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();

        let kill = format!("kill -{signal} {}", child.id());
        watch.program("sh").args(["-c", &kill]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        watch.ok("verify");
    }
}

#[test]
fn the_number_of_shards_follows_the_length_of_the_list() {
    let watch = Watch::new();
    for (servers, shards) in [(1, 2), (100, 2), (101, 3), (8_000, 160), (13_000, 256)] {
        let entries = (0..servers).map(|n| (format!("s{n}"), json!({"command": "x"})));
        let list = json!({"mcpServers": Value::Object(entries.collect())});
        watch.write("servers.json", &list.to_string());
        let expected: Vec<u32> = (1..=shards).collect();
        assert_eq!(watch.ok("probe --list-shards").json(), json!(expected));
    }
}
