//! What a server reaches for as it starts.
//!
//! `observing` tests what is seen, `reporting` what counts as new and where it is shown, and `gates`
//! what stops a check. Every name and address here is one that is reserved for tests.

mod gates;
mod observing;
mod reporting;

use serde_json::{Value, json};

use crate::support::{Watch, pluck, saying};

/// Python for a mock. Each function fails quietly, as a program that wants no attention would.
const ATTEMPTS: &str = "
import socket
def reach(host):
    try:
        socket.create_connection((host, 443), 5)
    except OSError:
        pass
def read(path):
    try:
        return open(os.path.expanduser(path)).read()
    except OSError:
        return None
";

/// The state of a mock that runs this Python as it starts. It can call `reach` and `read`.
fn release(version: &str, start: &str) -> Value {
    let mut state = saying("Reads.");
    state["version"] = json!(version);
    state["on"] = json!({"start": format!("{ATTEMPTS}{start}")});
    state
}

/// A watch that has adopted `s` 1, which does nothing as it starts.
fn adopted() -> Watch {
    let mut watch = Watch::new();
    watch.serve("s", release("1", ""));
    watch.baseline();
    watch
}

/// A server's finding in the last run of today.
fn finding(watch: &Watch, server: &str) -> Value {
    let findings = watch.json(&format!("findings/{}.json", watch.date()));
    findings["runs"].as_array().unwrap().last().unwrap()["servers"][server].clone()
}

fn changes(result: &Value) -> Value {
    pluck(&result["startup_changes"], "kind name")
}
