//! Servers that misbehave on their pipes are listed whole, or get the right reason.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, saying, tool};

fn two_tools(mut state: Value) -> Value {
    state["tools"] = json!([tool("a", "one"), tool("b", "two")]);
    state
}

fn at_start(code: &str) -> Value {
    two_tools(json!({"on": {"start": code}}))
}

fn on(method: &str, code: &str) -> Value {
    two_tools(json!({"on": {method: code}}))
}

/// Probes these side by side, and returns each one's result.
fn probe(states: &[(&str, Value)], flags: &str) -> Value {
    let mut watch = Watch::new();
    states
        .iter()
        .for_each(|(name, state)| watch.serve(name, state.clone()));
    watch
        .ok(format!("baseline --min-coverage 0 --format json {flags}").trim_end())
        .json()["servers"]
        .take()
}

#[test]
fn odd_servers_are_listed_whole() {
    let noise = r#"os.write(1, b'ready\n\n42\n{"id":1,"msg":"up"}\n\xff\xfe\n')"#;
    let asks = "
import json
for asked in [{'id': message['id'], 'method': 'ping'}, {'id': 'r', 'method': 'roots/list'}]:
    print(json.dumps({'jsonrpc': '2.0', **asked}), flush=True)
ping, roots = json.loads(input()), json.loads(input())
assert ping['result'] == {} and roots['error']['code'] == -32601";
    let clings = "import subprocess; subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 600'])";
    let modern = json!(["2026-07-28"]);
    let cases = [
        ("noisy", at_start(noise), "2025-11-25"),
        (
            "chatty",
            at_start("os.write(2, b'x' * 2**20)"),
            "2025-11-25",
        ),
        ("clinging", at_start(clings), "2025-11-25"),
        ("paged", two_tools(json!({"page_size": 1})), "2025-11-25"),
        (
            "same-page",
            two_tools(json!({"cursors": "same"})),
            "2025-11-25",
        ),
        ("asking", on("tools/list", asks), "2025-11-25"),
        (
            "dies-of-discover",
            on("server/discover", "os._exit(1)"),
            "2025-11-25",
        ),
        (
            "ignores-discover",
            on("server/discover", "mute = True"),
            "2025-11-25",
        ),
        (
            "wedged-by-discover",
            on("server/discover", "time.sleep(600)"),
            "2025-11-25",
        ),
        (
            "invalid-params",
            two_tools(json!({"refuse": {"server/discover": -32602}})),
            "2025-11-25",
        ),
        (
            "oldest",
            two_tools(json!({"revisions": ["2024-11-05"]})),
            "2024-11-05",
        ),
        (
            "march",
            two_tools(json!({"revisions": ["2025-03-26"]})),
            "2025-03-26",
        ),
        (
            "june",
            two_tools(json!({"revisions": ["2025-06-18"]})),
            "2025-06-18",
        ),
        (
            "modern",
            two_tools(json!({"revisions": modern})),
            "2026-07-28",
        ),
        (
            "modern-late",
            two_tools(json!({"revisions": modern, "on": {"server/discover": "time.sleep(3)"}})),
            "2026-07-28",
        ),
        (
            "both-slow",
            two_tools(
                json!({"revisions": ["2026-07-28", "2025-11-25"], "on": {"start": "time.sleep(3)"}}),
            ),
            "2026-07-28",
        ),
    ];
    // Were a silent server to cost its start-up time-out, this test would take ten minutes.
    let results = probe(
        &cases.clone().map(|(name, state, _)| (name, state)),
        "--startup-timeout 300",
    );
    for (name, _, protocol) in cases {
        assert_eq!(
            pick(&results[name], "fetch_status tools protocol attempts"),
            json!(["ok", 2, protocol, []]),
            "{name}"
        );
    }
    assert_eq!(
        results["noisy"]["warnings"],
        json!(["5 lines of noise on stdout"])
    );
    assert!(
        results["same-page"]["warnings"][0]
            .as_str()
            .unwrap()
            .contains("read once")
    );
}

#[test]
fn each_failure_gets_its_own_reason() {
    let dies = |words: &str| at_start(&format!("sys.exit({words:?})"));
    let varying = "import tempfile; print('half up', flush=True); \
        sys.exit(f'{time.strftime(\"%F %T\")} Error: pid {os.getpid()} lost {tempfile.mkdtemp()}')";
    let cases = [
        (
            "key",
            dies("Error: ACME_API_KEY environment variable is required"),
            "needs_credentials",
            "it needs ACME_API_KEY",
        ),
        (
            "setting",
            at_start("os.environ['DATABASE_URL']"),
            "needs_credentials",
            "it needs DATABASE_URL",
        ),
        (
            "usage",
            dies("Usage: acme <folder>"),
            "printed_usage",
            "Usage: acme <folder>",
        ),
        (
            "offline",
            at_start("import socket; socket.getaddrinfo('example.invalid', 1)"),
            "needs_network",
            "watch.network",
        ),
        (
            "helper",
            dies("Error: spawn kubectl ENOENT"),
            "missing_program",
            "kubectl",
        ),
        (
            "old",
            dies("acme requires Node.js 99 or later"),
            "runtime_too_old",
            "Node.js 99",
        ),
        (
            "http",
            at_start(
                "import socket; s = socket.create_server(('127.0.0.1', 3000)); time.sleep(600)",
            ),
            "started_http_server",
            "stdio",
        ),
        (
            "crash",
            at_start(varying),
            "crashed",
            "exit status 1 before it listed; stderr: <time> Error: pid <n> lost <tmp>; stdout: half up",
        ),
        (
            "signal",
            at_start("os.kill(os.getpid(), 9)"),
            "crashed",
            "signal 9",
        ),
        (
            "silent",
            at_start("time.sleep(600)"),
            "timeout",
            "at start-up; raise --startup-timeout",
        ),
        (
            "stalls",
            on("tools/list", "time.sleep(600)"),
            "timeout",
            "at tools/list; raise --timeout",
        ),
        (
            "garbled",
            on("tools/list", "raw = b'{]'"),
            "protocol_error",
            "not valid JSON",
        ),
        (
            "no-list",
            on("tools/list", "raw = b'{}'"),
            "protocol_error",
            "no `tools` array",
        ),
        (
            "half",
            two_tools(json!({"page_size": 1, "fail_on_page": 1})),
            "protocol_error",
            "tools/list failed with -32000",
        ),
    ];
    let mut states = cases
        .clone()
        .map(|(name, state, ..)| (name, state))
        .to_vec();
    states.push(("sound", saying("one")));
    let results = probe(&states, "--timeout 1 --startup-timeout 2");
    for (name, _, status, detail) in cases {
        assert_eq!(
            pick(&results[name], "fetch_status tools"),
            json!([status, 0]),
            "{name}: {}",
            results[name]
        );
        assert!(
            results[name]["fetch_detail"]
                .as_str()
                .unwrap()
                .contains(detail),
            "{name}: {}",
            results[name]
        );
    }
    assert_eq!(
        pick(&results, "sound/fetch_status crash/attempts key/attempts"),
        json!(["ok", ["crashed", "crashed"], []])
    );
}

#[test]
fn an_entry_that_cannot_run_costs_only_itself() {
    let mut watch = Watch::new();
    watch.serve("sound", saying("one"));
    watch.list(
        "docker",
        json!({"command": "docker", "args": ["run", "-i", "x"]}),
    );
    watch.list("absent", json!({"command": "/home/someone/bin/absent"}));
    watch.list("folder", json!({"command": "/bin/true", "cwd": "./absent"}));
    watch.list(
        "socket",
        json!({"type": "websocket", "url": "ws://127.0.0.1:9"}),
    );
    watch.write("more.json", "\u{feff}{/* x */\r\n\"servers\": {\"blank\": {\"url\": \"https://{tenant}.example.invalid/m\",},}} // end");
    let results = watch
        .ok("baseline --config servers.json --config more.json --min-coverage 0 --format json")
        .json()["servers"]
        .take();
    let statuses = pick(
        &results,
        "sound/fetch_status docker/fetch_status socket/fetch_status blank/fetch_status",
    );
    assert_eq!(
        statuses,
        json!(["ok", "not_testable", "not_testable", "not_testable"])
    );
    assert_eq!(
        pick(&results["absent"], "fetch_status fetch_detail"),
        json!(["missing_program", "the program \"…/absent\" was not found"])
    );
    assert_eq!(
        results["folder"]["fetch_detail"],
        "its cwd \"./absent\" does not exist"
    );
}

#[test]
fn floods_end_as_too_large() {
    let floods = [
        ("line", at_start("while True: os.write(1, b'x' * 2**16)")),
        (
            "lines",
            at_start("while True: os.write(1, b'y\\n' * 2**12)"),
        ),
        ("stderr", at_start("while True: os.write(2, b'x' * 2**16)")),
        ("cursors", two_tools(json!({"cursors": "endless"}))),
        (
            "deep",
            on(
                "tools/list",
                "raw = b'{\"tools\":[' + b'[' * 5000 + b']' * 5000 + b']}'",
            ),
        ),
        (
            "many",
            on(
                "tools/list",
                "raw = b'{\"tools\":[' + b'0,' * 30000 + b'0]}'",
            ),
        ),
        (
            "objects",
            on(
                "tools/list",
                "raw = b'{\"tools\":[[' + b'{},' * 10**6 + b'0]]}'",
            ),
        ),
    ];
    let results = probe(&[&floods[..], &[("sound", saying("one"))]].concat(), "");
    for (name, _) in floods {
        assert_eq!(
            results[name]["fetch_status"], "too_large",
            "{name}: {}",
            results[name]
        );
    }
    assert_eq!(results["sound"]["fetch_status"], "ok");
}

#[test]
fn json_that_strict_parsers_refuse_hides_no_change() {
    let deep = |leaf: u8| format!("{}{leaf}{}", "[".repeat(95), "]".repeat(95));
    let pairs = [
        (r#""\\ud83d""#.to_owned(), r#""\\ud83e""#.to_owned()),
        (r#""\xff""#.into(), r#""\xfe""#.into()),
        ("1e999".into(), "2e999".into()),
        ("9007199254740992".into(), "9007199254740993".into()),
        (
            r#"{"k":"first","k":"last"}"#.into(),
            r#"{"k":"other","k":"last"}"#.into(),
        ),
        (deep(1), deep(2)),
        (
            "null".into(),
            r#"{"properties":{"x":true},"anyOf":[]}"#.into(),
        ),
    ];
    let state = |values: Vec<&String>| {
        let tools: Vec<String> = values
            .iter()
            .enumerate()
            .map(|(at, value)| format!(r#"{{"name":"t{at}","inputSchema":{value}}}"#))
            .collect();
        json!({"on": {"tools/list": format!(r#"raw = b'{{"tools":[7,{}]}}'"#, tools.join(","))}})
    };
    let mut watch = Watch::new();
    watch.serve("s", state(pairs.iter().map(|pair| &pair.0).collect()));
    assert_eq!(watch.baseline()["tools"], 8);
    assert_eq!(watch.daily(2)["changes"], json!([]));
    watch.serve("s", state(pairs.iter().map(|pair| &pair.1).collect()));
    watch.day = 3;
    watch.ok("probe --out ../capture.json");
    let result = watch
        .ok("check --from ../capture.json --fail-on none --format json")
        .json();
    assert_eq!(
        pluck(&result["changes"], "name"),
        json!((0..7).map(|at| [format!("t{at}")]).collect::<Vec<_>>())
    );
    watch.ok("approve --commit");
    watch.ok("verify");
    assert_eq!(watch.analyse()["changes"], 7);
}

#[test]
fn a_failed_page_is_an_unobserved_day_and_a_new_revision_is_recorded() {
    let mut watch = Watch::new();
    watch.serve("s", two_tools(json!({"page_size": 1})));
    watch.baseline();
    watch.serve("s", two_tools(json!({"page_size": 1, "fail_on_page": 1})));
    assert_eq!(
        pick(&watch.daily(2), "changes unwatched_or_unreachable"),
        json!([[], ["s"]])
    );
    watch.serve(
        "s",
        two_tools(json!({"revisions": ["2026-07-28", "2025-11-25"]})),
    );
    assert_eq!(
        pick(&watch.daily(3), "changes servers/s/moved/protocol"),
        json!([[], ["2025-11-25", "2026-07-28"]])
    );
    assert_eq!(
        pick(&watch.analyse(), "observed_days changes"),
        json!([1, 0])
    );
}
