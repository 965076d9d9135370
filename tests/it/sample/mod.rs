//! `driftlog sample`, against a registry on loopback.
//!
//! This file tests the census and the draw. `entries` and `settings` test what a drawn server is
//! written as.

mod entries;
mod settings;

use serde_json::{Value, json};

use crate::support::{Hosted, Watch, pick};

struct MockRegistry {
    server: Hosted,
    /// The command line that takes a census of it. It ends with the registry's URL.
    census: String,
}

impl MockRegistry {
    /// `registry.py` describes the state.
    fn start(watch: &Watch, state: Value) -> Self {
        let server = Hosted::running("registry.py", watch, "registry", &state);
        let url = server.url("");
        let census = format!("sample census --pause 0 --format json --registry {url}");
        Self { server, census }
    }
}

#[test]
fn a_census_of_25000_resumes_and_its_draw_never_changes() {
    let watch = Watch::new();
    // By the number of the request, from 0.
    let faults = json!({
        "3": {"status": 429, "headers": {"retry-after": "1"}},
        "101": {"status": 502},
        "102": {"status": 503},
    });
    let registry = MockRegistry::start(&watch, json!({"generated": 25_000, "faults": faults}));
    let census = &registry.census;
    watch
        .exits(2, &format!("{census} --retries 1"))
        .says("page 101 of the registry: HTTP 503");
    watch
        .exits(2, "sample draw --seed 1 --size 1")
        .says("cannot read the snapshot");

    // A run that is killed may leave half a line.
    let partial = watch.read("registry.jsonl.partial") + r#"{"rows":[{"na"#;
    watch.write("registry.jsonl.partial", &partial);
    let header = watch
        .ok(&format!("{census} --contact https://me.invalid"))
        .says("resuming after page 100")
        .json();
    assert_eq!(header["entries"], 25_000);
    assert_eq!(header["pages"], 250);
    assert_eq!(header["deprecated"], 2500);
    assert_eq!(header["crowded_hosts"], json!({"crowded.invalid": 50}));
    assert!(!watch.dir.join("registry.jsonl.partial").exists());
    let snapshot = watch.read("registry.jsonl");
    assert_eq!(snapshot.matches(r#""crowded_host":true"#).count(), 50);

    assert_requests_were_polite(&registry.server.requests());
    assert_draw_is_the_known_one(&watch);
}

fn assert_requests_were_polite(requests: &[Value]) {
    // One for each page, and one for each fault.
    assert_eq!(requests.len(), 253);
    assert_eq!(
        requests[4]["query"],
        json!({"limit": "100", "version": "latest", "include_deleted": "true", "cursor": "a/b c+d&e=300"})
    );
    let user_agent = requests[252]["agent"].as_str().unwrap();
    assert!(user_agent.ends_with("(+https://me.invalid)"));

    let time_of = |request: usize| requests[request]["time"].as_f64().unwrap();
    for refused in [3, 101] {
        let seconds_waited = time_of(refused + 1) - time_of(refused);
        assert!(seconds_waited >= 1.0);
    }
}

/// These values were computed without driftlog, by the recipe in docs/sampling.md.
/// Published samples depend on them.
fn assert_draw_is_the_known_one(watch: &Watch) {
    let manifest = watch
        .ok("sample draw --seed 2030 --size 400 --ecosystem npm --format json")
        .json();
    assert_eq!(manifest["frame_size"], 11_250);
    assert_eq!(
        manifest["frame_hash"],
        "sha256:2aed7cb930047f812370a3e8c09b6b0512ba704852e39036860def041bd8abab"
    );
    let drawn = &manifest["drawn"];
    assert_eq!(drawn[0]["name"], "io.example/s22257");
    assert_eq!(drawn[1]["name"], "io.example/s15112");
    assert_eq!(drawn[2]["name"], "io.example/s04605");
    assert_eq!(drawn[399]["name"], "io.example/s04624");

    let watchlist = watch.json("sample/servers.json");
    assert_eq!(watchlist["mcpServers"].as_object().unwrap().len(), 400);
}

#[test]
fn filters_choose_the_frame_and_no_file_is_replaced() {
    let watch = Watch::new();
    let registry = MockRegistry::start(&watch, json!({"generated": 400}));
    watch.ok(&registry.census);
    watch.exits(2, &registry.census).says("exists");

    watch
        .ok("sample draw --seed a --size 20")
        .says("drew 20 of 260 servers");
    watch
        .exits(2, "sample draw --seed b --size 20")
        .says("exists, and differs");
    watch
        .exits(2, "sample draw --seed b --size 261 --into b")
        .says("the frame holds 260");
    watch
        .ok("sample draw --seed a --size 1 --into c --transport http --without-crowded-hosts")
        .says("of 50 servers");
    watch
        .ok("sample draw --seed a --size 1 --into d --status deprecated --ecosystem pypi")
        .says("of 20 servers");
}

#[test]
fn a_redraw_is_the_same_or_an_error() {
    let watch = Watch::new();
    let registry = MockRegistry::start(&watch, json!({"generated": 400}));
    watch.ok(&registry.census);
    watch.ok("sample draw --seed a --size 20");
    let snapshot = watch.read("registry.jsonl");
    let redraw = "sample redraw sample/manifest.json --snapshot other.jsonl";

    // The order of the rows does not matter, and nor does the package `p0`, which is outside the frame.
    let mut lines: Vec<&str> = snapshot.lines().collect();
    lines[1..].reverse();
    watch.write(
        "other.jsonl",
        &lines.join("\r\n").replace("\"p0\"", "\"other\""),
    );
    watch.ok(&format!("{redraw} --into again"));
    for file in ["servers.json", "manifest.json"] {
        assert_eq!(
            watch.read(&format!("sample/{file}")),
            watch.read(&format!("again/{file}"))
        );
    }

    // `p1` is in the frame.
    watch.write("other.jsonl", &snapshot.replace("\"p1\"", "\"other\""));
    watch.exits(2, redraw).says("the frame has moved");

    watch.write("other.jsonl", &lines[..400].join("\n"));
    watch.exits(2, redraw).says("counts 400 servers, and 399");

    let manifest = watch.read("sample/manifest.json");
    watch.write(
        "edited.json",
        &manifest.replace(r#""seed": "a""#, r#""seed": "b""#),
    );
    watch
        .exits(2, "sample redraw edited.json")
        .says("it has been edited");
}

#[test]
fn a_bad_page_is_never_the_end_of_the_list() {
    let circular = json!({"servers": [], "metadata": {"nextCursor": "a/b c+d&e=100"}});
    for (fault, message) in [
        (
            json!({"status": 200, "body": {"error": "x"}}),
            "it is not a list of servers",
        ),
        (
            json!({"status": 200, "body": circular}),
            "leads back to a page already read",
        ),
        (json!({"status": 404}), "HTTP 404"),
        (
            json!({"status": 429, "headers": {"retry-after": "86400"}}),
            "a wait of 86400 s",
        ),
    ] {
        let watch = Watch::new();
        let registry =
            MockRegistry::start(&watch, json!({"generated": 150, "faults": {"1": fault}}));
        let census = &registry.census;
        watch.exits(2, census).says(message);
        assert_eq!(registry.server.requests().len(), 2);
        assert!(!watch.dir.join("registry.jsonl").exists());

        watch
            .exits(2, &format!("{census}/other"))
            .says("is an unfinished census of");
        let header = watch.ok(&format!("{census} --restart")).json();
        assert_eq!(header["entries"], 150);
    }
}

#[test]
fn malformed_and_repeated_rows_are_counted() {
    let row_of_a = |version: &str, is_latest: bool| {
        json!({
            "server": {"name": "a", "version": version},
            "_meta": {"io.modelcontextprotocol.registry/official": {"isLatest": is_latest}},
        })
    };
    let malformed =
        json!({"server": {"name": "b", "packages": [7, {"transport": []}], "remotes": "x"}});
    let rows = json!([row_of_a("2", true), row_of_a("1", false), null, malformed]);

    let watch = Watch::new();
    let registry = MockRegistry::start(&watch, json!({"servers": rows}));
    let header = watch.ok(&registry.census).json();
    assert_eq!(pick(&header, "entries repeated nameless"), json!([2, 1, 1]));
    let snapshot = watch.read("registry.jsonl");
    assert!(snapshot.contains(r#"{"name":"a","version":"2""#));
    watch
        .exits(2, "sample draw --seed 1 --size 1")
        .says("the frame holds 0");
}

#[test]
fn deleted_servers_can_be_drawn_and_crowd_no_host() {
    let deleted = |number: usize| {
        let remote = json!({"type": "sse", "url": "https://busy.invalid/"});
        json!({
            "server": {"name": format!("gone/s{number}"), "remotes": [remote]},
            "_meta": {"io.modelcontextprotocol.registry/official": {"status": "deleted"}},
        })
    };
    let watch = Watch::new();
    let state = json!({"servers": [deleted(1), deleted(2)], "generated": 400});
    let registry = MockRegistry::start(&watch, state);
    let header = watch.ok(&registry.census).json();
    assert_eq!(header["deleted"], 2);
    assert_eq!(header["crowded_hosts"], json!({"crowded.invalid": 50}));

    let draw = "sample draw --seed a --size 2 --transport sse --status deleted";
    watch.ok(draw).says("drew 2 of 2 servers");

    let without_count = watch
        .read("registry.jsonl")
        .replacen(r#""deleted":2,"#, "", 1);
    watch.write("registry.jsonl", &without_count);
    watch.ok(draw).says("did not ask for deleted servers");
}
