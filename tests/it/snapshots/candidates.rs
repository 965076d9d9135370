//! `scan`, `sample` and `init`.

use serde_json::json;

use super::transcript::{Transcript, assert_all_match};
use super::week::{exiting_with, mail_poisoned, notes_1_0, portable_mock, watch_for_mocks};
use crate::support::{Hosted, Watch, tool};

/// A watch with a list of candidates, `candidates.json`: one sound, one suspect, one to repair, and two that fail.
fn with_candidates() -> Watch {
    let watch = watch_for_mocks();
    let fussy = json!({
        "tools": [tool("read_note", "Reads a note.")],
        "on": {"start": "if 'A_KEY' not in os.environ: sys.exit('Error: A_KEY environment variable is required')"},
    });
    let candidates = json!({"mcpServers": {
        "notes": portable_mock(&watch, "notes", &notes_1_0()),
        "mail": portable_mock(&watch, "mail", &mail_poisoned()),
        "fussy": portable_mock(&watch, "fussy", &fussy),
        "down": portable_mock(&watch, "down", &exiting_with("out of memory")),
        "boxed": {"command": "docker", "args": ["exec", "-i", "server"]},
    }});
    watch.write("candidates.json", &candidates.to_string());
    watch
}

#[test]
fn scan_as_text() {
    let watch = with_candidates();
    let lines = [
        "scan candidates.json --dry-run",
        "scan candidates.json --no-connect",
        "scan candidates.json --once --window 1000 --price-per-mtok 3",
        "scan candidates.json --add --tier new",
    ];
    let mut transcript = Transcript::of(&watch, &lines);
    transcript.file(&watch, "servers.json");
    transcript.assert_matches("scan-text");
}

#[test]
fn scan_in_other_formats() {
    let watch = with_candidates();
    let line = "scan candidates.json --format json --findings findings.json --bundle bundle.json --html scan.html";
    let mut json = Transcript::of(&watch, &[line]);
    json.file(&watch, "findings.json");
    json.file(&watch, "bundle.json");
    let mut html = Transcript::default();
    html.file(&watch, "scan.html");
    let sarif = Transcript::of(&watch, &["scan candidates.json --once --format sarif"]);
    assert_all_match(&[
        ("scan-json", json),
        ("scan-html", html),
        ("scan-sarif", sarif),
    ]);
}

#[test]
fn sample() {
    let watch = Watch::new();
    let with_settings = json!({"server": {"name": "io.example/keyed", "version": "1.2.3", "packages": [{
        "registryType": "npm",
        "identifier": "keyed",
        "transport": {"type": "stdio"},
        "environmentVariables": [{"name": "KEYED_TOKEN", "isRequired": true, "isSecret": true}],
        "packageArguments": [{"type": "positional", "valueHint": "folder", "isRequired": true}],
    }]}});
    let state = json!({"servers": [with_settings], "generated": 8});
    let registry = Hosted::running("registry.py", &watch, "registry", &state);
    let census = format!("sample census --pause 0 --registry {}", registry.url(""));
    let lines = [
        "sample draw --seed a --size 1",
        &census,
        &census,
        &format!("{census} --force --format json"),
        "sample draw --seed a --size 8 --transport stdio,http",
        "sample draw --seed b --size 2",
        "sample draw --seed b --size 99 --into large",
        "sample draw --seed b --size 2 --into pinned --pin --format json",
        "sample redraw sample/manifest.json --into again",
        "sample redraw pinned/manifest.json --into pinned --format json",
    ];
    let mut transcript = Transcript::of(&watch, &lines);
    for prefix in ["registry.jsonl", "sample/", "pinned/servers.json"] {
        transcript.files(&watch, prefix);
    }
    transcript.assert_matches("sample");
}

/// `init.rs` compares the workflow with the project's own, so it is left out here.
#[test]
fn init() {
    let watch = Watch::new();
    let mut transcript = Transcript::of(&watch, &["init", "init"]);
    transcript.file_names(&watch);
    transcript.file(&watch, "README.md");
    transcript.file(&watch, "servers.json");

    transcript.heading("From a client's config");
    let watch = Watch::new();
    let client = json!({"servers": {
        "search": {"command": "npx", "args": ["-y", "search-mcp"], "env": {"SEARCH_API_KEY": "k9f2Lq7Zr4Xw8Tb1"}},
        "wiki": {"type": "http", "url": "https://wiki.example.invalid/mcp"},
    }});
    watch.write("../client.json", &client.to_string());
    let line = "init --from ../client.json --source https://example.invalid/driftlog.git --rev v1 --format json";
    transcript.run(&watch, line);
    transcript.file(&watch, "servers.json");
    transcript.assert_matches("init");
}
