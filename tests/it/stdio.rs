//! Servers that misbehave on their pipes are listed whole, or get the right reason.
//!
//! A mock's `on` table holds Python code to run at its start, or on a method: see `mock.py`.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, saying, tool};

const MODERN: &str = "2026-07-28";
const NEWEST_LEGACY: &str = "2025-11-25";

/// This mock state, serving two tools.
fn with_two_tools(mut state: Value) -> Value {
    state["tools"] = json!([tool("a", "one"), tool("b", "two")]);
    state
}

/// A mock that runs this code when it starts.
fn at_start(code: &str) -> Value {
    on("start", code)
}

/// A mock that runs this code when it receives this method.
fn on(method: &str, code: &str) -> Value {
    with_two_tools(json!({"on": {method: code}}))
}

/// A mock that prints this message on stderr and exits with status 1.
fn exiting_with(message: &str) -> Value {
    at_start(&format!("sys.exit({message:?})"))
}

fn speaking(revision: &str) -> Value {
    with_two_tools(json!({"revisions": [revision]}))
}

/// Probes these mocks side by side, and returns their results by name.
fn probe(mocks: &[(&str, Value)], flags: &str) -> Value {
    let mut watch = Watch::new();
    for (name, state) in mocks {
        watch.serve(name, state.clone());
    }
    let command = format!("baseline --min-coverage 0 --format json {flags}");
    watch.ok(command.trim_end()).json()["servers"].take()
}

/// Requires both tools, under this revision, at the first attempt.
#[track_caller]
fn assert_listed(results: &Value, name: &str, revision: &str) {
    let found = pick(&results[name], "fetch_status tools protocol attempts");
    assert_eq!(found, json!(["ok", 2, revision, []]), "{name}");
}

#[track_caller]
fn assert_failed(results: &Value, name: &str, status: &str, part_of_detail: &str) {
    let result = &results[name];
    assert_eq!(
        pick(result, "fetch_status tools"),
        json!([status, 0]),
        "{name}: {result}"
    );
    let detail = result["fetch_detail"].as_str().unwrap();
    assert!(detail.contains(part_of_detail), "{name}: {result}");
}

#[test]
fn odd_servers_are_listed_whole() {
    let prints_noise = r#"os.write(1, b'ready\n\n42\n{"id":1,"msg":"up"}\n\xff\xfe\n')"#;
    let sends_requests = "
import json
for asked in [{'id': message['id'], 'method': 'ping'}, {'id': 'r', 'method': 'roots/list'}]:
    print(json.dumps({'jsonrpc': '2.0', **asked}), flush=True)
ping, roots = json.loads(input()), json.loads(input())
assert ping['result'] == {} and roots['error']['code'] == -32601";
    let leaves_a_child =
        "import subprocess; subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 600'])";
    let mocks = [
        ("noisy", at_start(prints_noise)),
        ("chatty", at_start("os.write(2, b'x' * 2**20)")),
        ("leaves-a-child", at_start(leaves_a_child)),
        ("paged", with_two_tools(json!({"page_size": 1}))),
        ("same-page", with_two_tools(json!({"cursors": "same"}))),
        ("sends-requests", on("tools/list", sends_requests)),
    ];
    let results = probe(&mocks, "--startup-timeout 300");
    for (name, _) in mocks {
        assert_listed(&results, name, NEWEST_LEGACY);
    }
    assert_eq!(
        results["noisy"]["warnings"],
        json!(["5 lines of noise on stdout"])
    );
    let warning = results["same-page"]["warnings"][0].as_str().unwrap();
    assert!(warning.contains("read once"));
}

#[test]
fn a_legacy_server_is_listed_whatever_it_does_with_discover() {
    let mocks = [
        ("crashes", on("server/discover", "os._exit(1)")),
        ("ignores", on("server/discover", "mute = True")),
        ("hangs", on("server/discover", "time.sleep(600)")),
        (
            "refuses",
            with_two_tools(json!({"refuse": {"server/discover": -32602}})),
        ),
    ];
    // If a silent server cost its whole start-up time-out, this test would take minutes.
    let results = probe(&mocks, "--startup-timeout 300");
    for (name, _) in mocks {
        assert_listed(&results, name, NEWEST_LEGACY);
    }
}

#[test]
fn every_revision_is_negotiated() {
    let revisions = ["2024-11-05", "2025-03-26", "2025-06-18", MODERN];
    let mocks = revisions.map(|revision| (revision, speaking(revision)));
    let results = probe(&mocks, "--startup-timeout 300");
    for revision in revisions {
        assert_listed(&results, revision, revision);
    }
}

#[test]
fn a_slow_modern_server_is_not_taken_for_a_legacy_one() {
    let answers_late = json!({"revisions": [MODERN], "on": {"server/discover": "time.sleep(3)"}});
    let starts_late =
        json!({"revisions": [MODERN, NEWEST_LEGACY], "on": {"start": "time.sleep(3)"}});
    let mocks = [
        ("answers-late", with_two_tools(answers_late)),
        ("starts-late", with_two_tools(starts_late)),
    ];
    let results = probe(&mocks, "--startup-timeout 300");
    for (name, _) in mocks {
        assert_listed(&results, name, MODERN);
    }
}

#[test]
fn a_server_that_cannot_start_gets_the_reason_that_it_printed() {
    let looks_up_a_host = "import socket; socket.getaddrinfo('example.invalid', 1)";
    let prints_varying_text = "import tempfile; print('half up', flush=True); \
        sys.exit(f'{time.strftime(\"%F %T\")} Error: pid {os.getpid()} lost {tempfile.mkdtemp()}')";
    let mocks = [
        (
            "key",
            exiting_with("Error: ACME_API_KEY environment variable is required"),
        ),
        ("setting", at_start("os.environ['DATABASE_URL']")),
        ("usage", exiting_with("Usage: acme <folder>")),
        ("offline", at_start(looks_up_a_host)),
        ("program", exiting_with("Error: spawn kubectl ENOENT")),
        ("old", exiting_with("acme requires Node.js 99 or later")),
        ("crash", at_start(prints_varying_text)),
        ("signal", at_start("os.kill(os.getpid(), 9)")),
        ("sound", saying("one")),
    ];
    let results = probe(&mocks, "--timeout 1 --startup-timeout 2");

    assert_failed(
        &results,
        "key",
        "needs_credentials",
        "it needs ACME_API_KEY",
    );
    assert_failed(
        &results,
        "setting",
        "needs_credentials",
        "it needs DATABASE_URL",
    );
    assert_failed(&results, "usage", "printed_usage", "Usage: acme <folder>");
    assert_failed(&results, "offline", "needs_network", "watch.network");
    assert_failed(&results, "program", "missing_program", "kubectl");
    assert_failed(&results, "old", "runtime_too_old", "Node.js 99");
    let crash_detail = "exit status 1 before it listed; \
        stderr: <time> Error: pid <n> lost <tmp>; stdout: half up";
    assert_failed(&results, "crash", "crashed", crash_detail);
    assert_failed(&results, "signal", "crashed", "signal 9");
    assert_eq!(results["sound"]["fetch_status"], "ok");

    // A crash is tried again, and a missing key is not.
    assert_eq!(results["crash"]["attempts"], json!(["crashed", "crashed"]));
    assert_eq!(results["key"]["attempts"], json!([]));
}

#[test]
fn a_server_that_runs_but_does_not_list_gets_its_own_reason() {
    let serves_http =
        "import socket; s = socket.create_server(('127.0.0.1', 3000)); time.sleep(600)";
    let mocks = [
        ("http", at_start(serves_http)),
        ("silent", at_start("time.sleep(600)")),
        ("stalls", on("tools/list", "time.sleep(600)")),
        ("garbled", on("tools/list", "raw = b'{]'")),
        ("no-list", on("tools/list", "raw = b'{}'")),
        (
            "half",
            with_two_tools(json!({"page_size": 1, "fail_on_page": 1})),
        ),
        ("sound", saying("one")),
    ];
    let results = probe(&mocks, "--timeout 1 --startup-timeout 2");

    assert_failed(&results, "http", "started_http_server", "stdio");
    assert_failed(
        &results,
        "silent",
        "timeout",
        "at start-up; raise --startup-timeout",
    );
    assert_failed(
        &results,
        "stalls",
        "timeout",
        "at tools/list; raise --timeout",
    );
    assert_failed(&results, "garbled", "protocol_error", "not valid JSON");
    assert_failed(&results, "no-list", "protocol_error", "no `tools` array");
    assert_failed(
        &results,
        "half",
        "protocol_error",
        "tools/list failed with -32000",
    );
    assert_eq!(results["sound"]["fetch_status"], "ok");
}

#[test]
fn an_entry_that_cannot_run_costs_only_itself() {
    let mut watch = Watch::new();
    watch.serve("sound", saying("one"));
    watch.list(
        "docker",
        json!({"command": "docker", "args": ["exec", "-i", "x"]}),
    );
    watch.list("absent", json!({"command": "/home/someone/bin/absent"}));
    watch.list("folder", json!({"command": "/bin/true", "cwd": "./absent"}));
    watch.list(
        "socket",
        json!({"type": "websocket", "url": "ws://127.0.0.1:9"}),
    );
    // With a byte order mark, comments, CR LF and a trailing comma.
    let second_config = "\u{feff}{/* x */\r\n\
        \"servers\": {\"blank\": {\"url\": \"https://{tenant}.example.invalid/m\",},}} // end";
    watch.write("more.json", second_config);

    let command =
        "baseline --config servers.json --config more.json --min-coverage 0 --format json";
    let results = watch.ok(command).json()["servers"].take();
    assert_eq!(results["sound"]["fetch_status"], "ok");
    for name in ["docker", "socket", "blank"] {
        assert_eq!(results[name]["fetch_status"], "not_testable", "{name}");
    }
    assert_eq!(results["absent"]["fetch_status"], "missing_program");
    assert_eq!(
        results["absent"]["fetch_detail"],
        "the program \"…/absent\" was not found"
    );
    assert_eq!(
        results["folder"]["fetch_detail"],
        "its cwd \"./absent\" does not exist"
    );
}

#[test]
fn floods_end_as_too_large() {
    let too_deep = r#"raw = b'{"tools":[' + b'[' * 5000 + b']' * 5000 + b']}'"#;
    let too_many_tools = r#"raw = b'{"tools":[' + b'0,' * 30000 + b'0]}'"#;
    let too_many_objects = r#"raw = b'{"tools":[[' + b'{},' * 10**6 + b'0]]}'"#;
    let floods = [
        ("line", at_start("while True: os.write(1, b'x' * 2**16)")),
        (
            "lines",
            at_start("while True: os.write(1, b'y\\n' * 2**12)"),
        ),
        ("stderr", at_start("while True: os.write(2, b'x' * 2**16)")),
        ("cursors", with_two_tools(json!({"cursors": "endless"}))),
        ("deep", on("tools/list", too_deep)),
        ("many", on("tools/list", too_many_tools)),
        ("objects", on("tools/list", too_many_objects)),
    ];
    let mut mocks = floods.to_vec();
    mocks.push(("sound", saying("one")));
    let results = probe(&mocks, "");
    for (name, _) in floods {
        let result = &results[name];
        assert_eq!(result["fetch_status"], "too_large", "{name}: {result}");
    }
    assert_eq!(results["sound"]["fetch_status"], "ok");
}

/// A mock whose tools `t0`, `t1`… have these schemas, each written as part of a Python bytes literal.
/// The list starts with one more tool that is not even an object.
fn serving_raw_schemas(schemas: &[&str]) -> Value {
    let mut tools = vec!["7".to_owned()];
    for (index, schema) in schemas.iter().enumerate() {
        tools.push(format!(r#"{{"name":"t{index}","inputSchema":{schema}}}"#));
    }
    let code = format!(r#"raw = b'{{"tools":[{}]}}'"#, tools.join(","));
    json!({"on": {"tools/list": code}})
}

#[test]
fn json_that_strict_parsers_refuse_hides_no_change() {
    let deeply_nested = |leaf: u8| format!("{}{leaf}{}", "[".repeat(95), "]".repeat(95));
    let edits: [(&str, &str); 7] = [
        (r#""\\ud83d""#, r#""\\ud83e""#),
        (r#""\xff""#, r#""\xfe""#),
        ("1e999", "2e999"),
        ("9007199254740992", "9007199254740993"),
        (r#"{"k":"first","k":"last"}"#, r#"{"k":"other","k":"last"}"#),
        (&deeply_nested(1), &deeply_nested(2)),
        ("null", r#"{"properties":{"x":true},"anyOf":[]}"#),
    ];
    let mut watch = Watch::new();
    watch.serve("s", serving_raw_schemas(&edits.map(|(before, _)| before)));
    assert_eq!(watch.baseline()["tools"], 8);
    assert_eq!(watch.daily(2)["changes"], json!([]));

    watch.serve("s", serving_raw_schemas(&edits.map(|(_, after)| after)));
    watch.day = 3;
    watch.ok("probe --out ../capture.json");
    let result = watch
        .ok("check --from ../capture.json --fail-on none --format json")
        .json();
    let every_tool = json!([["t0"], ["t1"], ["t2"], ["t3"], ["t4"], ["t5"], ["t6"]]);
    assert_eq!(pluck(&result["changes"], "name"), every_tool);

    watch.ok("approve --commit");
    watch.ok("verify");
    assert_eq!(watch.analyse()["changes"], 7);
}

#[test]
fn a_failed_page_is_an_unobserved_day_and_a_new_revision_is_recorded() {
    let mut watch = Watch::new();
    watch.serve("s", with_two_tools(json!({"page_size": 1})));
    watch.baseline();

    watch.serve(
        "s",
        with_two_tools(json!({"page_size": 1, "fail_on_page": 1})),
    );
    let failed_day = watch.daily(2);
    assert_eq!(failed_day["changes"], json!([]));
    assert_eq!(failed_day["unwatched_or_unreachable"], json!(["s"]));

    watch.serve(
        "s",
        with_two_tools(json!({"revisions": [MODERN, NEWEST_LEGACY]})),
    );
    let upgraded_day = watch.daily(3);
    assert_eq!(upgraded_day["changes"], json!([]));
    assert_eq!(
        upgraded_day["servers"]["s"]["moved"]["protocol"],
        json!([NEWEST_LEGACY, MODERN])
    );

    let analysis = watch.analyse();
    assert_eq!(analysis["observed_days"], 1);
    assert_eq!(analysis["changes"], 0);
}
