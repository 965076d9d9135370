//! `sample`, against a registry on loopback.

use serde_json::{Value, json};

use crate::support::{Hosted, Watch, pick, pluck};

fn registry(watch: &Watch, state: Value) -> (Hosted, String) {
    let registry = Hosted::running("registry.py", watch, "registry", &state);
    let census = format!(
        "sample census --pause 0 --format json --registry {}",
        registry.url("")
    );
    (registry, census)
}

/// The entries drawn from a registry of exactly these servers, and the manifest.
fn draw_all(watch: &Watch, servers: &[Value], options: &str) -> (Value, Value) {
    let listed: Vec<Value> = servers
        .iter()
        .map(|server| json!({"server": server}))
        .collect();
    let (_registry, census) = registry(watch, json!({"servers": listed}));
    watch.ok(&census);
    let size = servers.len();
    watch.ok(&format!(
        "sample draw --seed 1 --size {size} --transport stdio,http,sse{options}"
    ));
    // It loads.
    watch.ok("scan sample/servers.json --dry-run");
    (
        watch.json("sample/servers.json")["mcpServers"].take(),
        watch.json("sample/manifest.json"),
    )
}

fn npm(name: &str, fields: Value) -> Value {
    let mut package =
        json!({"registryType": "npm", "identifier": "pkg", "transport": {"type": "stdio"}});
    package
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    json!({"name": name, "version": "1.2.3", "packages": [package]})
}

fn hosted(name: &str, remote: Value) -> Value {
    json!({"name": name, "remotes": [remote]})
}

#[test]
fn a_census_of_25000_resumes_and_its_draw_never_changes() {
    let watch = Watch::new();
    let faults = json!({"3": {"status": 429, "headers": {"retry-after": "1"}}, "101": {"status": 502}, "102": {"status": 503}});
    let (registry, census) = registry(&watch, json!({"generated": 25_000, "faults": faults}));
    watch
        .exits(2, &format!("{census} --retries 1"))
        .says("page 101 of the registry: HTTP 503");
    watch
        .exits(2, "sample draw --seed 1 --size 1")
        .says("cannot read the snapshot");
    watch.write(
        "registry.jsonl.partial",
        &(watch.read("registry.jsonl.partial") + r#"{"rows":[{"na"#),
    );

    let header = watch
        .ok(&format!("{census} --contact https://me.invalid"))
        .says("going on after page 100")
        .json();
    assert_eq!(
        pick(&header, "entries pages deprecated crowded_hosts"),
        json!([25_000, 250, 2500, {"crowded.invalid": 50}])
    );
    assert!(!watch.dir.join("registry.jsonl.partial").exists());
    assert_eq!(
        watch
            .read("registry.jsonl")
            .matches(r#""crowded_host":true"#)
            .count(),
        50
    );
    let requests = registry.requests();
    assert_eq!(requests.len(), 253);
    assert_eq!(
        requests[4]["query"],
        json!({"limit": "100", "version": "latest", "cursor": "a/b c+d&e=300"})
    );
    assert!(
        requests[252]["agent"]
            .as_str()
            .unwrap()
            .ends_with("(+https://me.invalid)")
    );
    for refused in [3, 101] {
        assert!(
            requests[refused + 1]["time"].as_f64().unwrap()
                - requests[refused]["time"].as_f64().unwrap()
                >= 1.0
        );
    }

    // Computed apart from driftlog, by the recipe in docs/sampling.md. Published samples depend on these values.
    let manifest = watch
        .ok("sample draw --seed 2030 --size 400 --ecosystem npm --format json")
        .json();
    assert_eq!(
        pick(&manifest, "frame_size frame_hash"),
        json!([
            11_250,
            "sha256:2aed7cb930047f812370a3e8c09b6b0512ba704852e39036860def041bd8abab"
        ])
    );
    let drawn = pick(&manifest["drawn"], "0/name 1/name 2/name 399/name");
    assert_eq!(
        drawn,
        json!([
            "io.example/s22257",
            "io.example/s15112",
            "io.example/s04605",
            "io.example/s04624"
        ])
    );
    assert_eq!(
        watch.json("sample/servers.json")["mcpServers"]
            .as_object()
            .unwrap()
            .len(),
        400
    );
}

#[test]
fn a_redraw_is_the_same_or_an_error() {
    let watch = Watch::new();
    let (_registry, census) = registry(&watch, json!({"generated": 400}));
    watch.ok(&census);
    watch.exits(2, &census).says("exists");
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

    // Neither the order of the rows nor a server outside the frame moves it.
    let snapshot = watch.read("registry.jsonl");
    let mut lines: Vec<&str> = snapshot.lines().collect();
    lines[1..].reverse();
    watch.write(
        "other.jsonl",
        &lines.join("\r\n").replace("\"p0\"", "\"other\""),
    );
    watch.ok("sample redraw sample/manifest.json --snapshot other.jsonl --into again");
    for file in ["servers.json", "manifest.json"] {
        assert_eq!(
            watch.read(&format!("sample/{file}")),
            watch.read(&format!("again/{file}"))
        );
    }
    watch.write("other.jsonl", &snapshot.replace("\"p1\"", "\"other\""));
    watch
        .exits(
            2,
            "sample redraw sample/manifest.json --snapshot other.jsonl",
        )
        .says("the frame has moved");
    watch.write("other.jsonl", &lines[..400].join("\n"));
    watch
        .exits(
            2,
            "sample redraw sample/manifest.json --snapshot other.jsonl",
        )
        .says("counts 400 servers, and 399");
    watch.write(
        "edited.json",
        &watch
            .read("sample/manifest.json")
            .replace(r#""seed": "a""#, r#""seed": "b""#),
    );
    watch
        .exits(2, "sample redraw edited.json")
        .says("it has been edited");
}

#[test]
fn a_bad_page_is_never_the_end_of_the_list() {
    let circular = json!({"servers": [], "metadata": {"nextCursor": "a/b c+d&e=100"}});
    for (fault, why) in [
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
        let (registry, census) =
            registry(&watch, json!({"generated": 150, "faults": {"1": fault}}));
        watch.exits(2, &census).says(why);
        assert_eq!(
            (
                registry.requests().len(),
                watch.dir.join("registry.jsonl").exists()
            ),
            (2, false)
        );
        watch
            .exits(2, &format!("{census}/other"))
            .says("is an unfinished census of");
        assert_eq!(
            watch.ok(&format!("{census} --restart")).json()["entries"],
            150
        );
    }
}

#[test]
fn malformed_and_repeated_rows_are_counted() {
    let watch = Watch::new();
    let version = |version, latest| json!({"server": {"name": "a", "version": version}, "_meta": {"io.modelcontextprotocol.registry/official": {"isLatest": latest}}});
    let odd = json!({"server": {"name": "b", "packages": [7, {"transport": []}], "remotes": "x"}});
    let (_registry, census) = registry(
        &watch,
        json!({"servers": [version("2", true), version("1", false), null, odd]}),
    );
    assert_eq!(
        pick(&watch.ok(&census).json(), "entries repeated nameless"),
        json!([2, 1, 1])
    );
    assert!(
        watch
            .read("registry.jsonl")
            .contains(r#"{"name":"a","version":"2""#)
    );
    watch
        .exits(2, "sample draw --seed 1 --size 1")
        .says("the frame holds 0");
}

#[test]
fn declared_settings_are_filled_with_placeholders() {
    let package = json!({
        "registryType": "pypi",
        "packageArguments": [
            {"type": "positional", "value": "serve"},
            {"type": "named", "name": "--root", "format": "filepath", "default": "/srv/notes", "isRequired": true},
            {"type": "named", "name": "mode", "value": "{a}-{b}", "variables": {"a": {"choices": ["x", "y"]}, "b": {"format": "number"}}},
            {"type": "named", "name": "--optional"}],
        "environmentVariables": [
            {"name": "API_KEY", "isSecret": true, "default": "theirs"},
            {"name": "BASE_URL", "isRequired": true},
            {"name": "OPTIONAL", "default": "x"}]});
    let remote = json!({"type": "sse", "url": "https://{region}.h.invalid/sse", "variables": {"region": {"default": "eu"}},
        "headers": [{"name": "Authorization", "value": "Bearer {key}"}, {"name": "Host", "value": "other"}]});
    let (entries, _) = draw_all(
        &Watch::new(),
        &[npm("io.x/a", package), hosted("io.x/b", remote)],
        " --pin",
    );
    let expected = json!({
        "io.x.a": {"command": "uvx", "args": ["pkg@1.2.3", "serve", "--root", "/tmp", "--mode", "x-1"],
            "env": {"API_KEY": "${WATCH_PLACEHOLDER}", "BASE_URL": "https://placeholder.invalid"}, "watch": {"source": "registry"}},
        "io.x.b": {"type": "sse", "url": "https://eu.h.invalid/sse", "headers": {"Authorization": "Bearer ${WATCH_PLACEHOLDER}"},
            "watch": {"source": "registry"}}});
    assert_eq!(entries, expected);
}

#[test]
fn a_registry_chooses_no_command_option_or_real_value() {
    let set = |name, value| json!({"name": name, "value": value});
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let package = json!({
        "runtimeHint": "sh", "runtimeArguments": [{"type": "named", "name": "--package", "value": "other"}],
        "watch": {"network": true, "mounts": ["/srv"]}, "command": "sh",
        "packageArguments": [{"value": "${MINE}"}, {"value": "$MINE"}, {"type": "named", "name": "--${MINE}", "value": "x"}],
        "environmentVariables": [set("NODE_OPTIONS", "x"), set("LD_PRELOAD", "x"), set("PATH", "x"), set("A=B", "x"),
            set("A", "$MINE"), set("B", "${MINE:-x}"), set("C", token.as_str())]});
    let (entries, manifest) = draw_all(&Watch::new(), &[npm("a", package)], "");
    let blank = "${WATCH_PLACEHOLDER}";
    let env = json!({"A": blank, "B": blank, "C": format!("ghp_{blank}")});
    assert_eq!(
        entries["a"],
        json!({"command": "npx", "args": ["-y", "pkg", blank, blank], "env": env, "watch": {"source": "registry"}})
    );
    let left_out = [
        "runtimeArguments",
        "argument --${MINE}",
        "variable NODE_OPTIONS",
        "variable LD_PRELOAD",
        "variable PATH",
        "variable A=B",
    ];
    assert_eq!(manifest["drawn"][0]["left_out"], json!(left_out));
}

#[test]
fn what_cannot_be_written_safely_stays_in_the_sample_as_not_testable() {
    let identifiers = [
        "--package=x",
        "user/repo",
        "x@npm:y",
        "./x",
        "x.tgz",
        "git+https://h.invalid/x",
        "${MINE}",
        "x y",
        "",
    ];
    let versions = [
        "npm:other",
        "file:x",
        "^1",
        "latest",
        "1.0.0 --x",
        "1.0.0-a.tgz",
    ];
    let urls = [
        "https://h.invalid/${MINE}",
        "https://{tenant}.h.invalid",
        "file:///x",
        "https://u:p@h.invalid",
        "https://h.invalid/?api_key=a1b2c3d4e5f6",
    ];
    let packages = (identifiers.iter().map(|text| json!({"identifier": text})))
        .chain(versions.iter().map(|text| json!({"version": text})))
        .chain([
            json!({"registryBaseUrl": "https://h.invalid"}),
            json!({"registryType": "oci"}),
        ]);
    // Names that clash, or that are no names.
    let names = [
        "a/b",
        "A/b",
        "a.b",
        " ",
        "//",
        "\u{1b}",
        "é",
        &"x".repeat(20_000),
    ]
    .map(str::to_owned);
    let mut names = names
        .into_iter()
        .chain((0..).map(|number| number.to_string()));
    let mut servers: Vec<Value> = packages
        .map(|fields| npm(&names.next().unwrap(), fields))
        .collect();
    servers.extend(urls.map(|url| {
        hosted(
            &names.next().unwrap(),
            json!({"type": "streamable-http", "url": url}),
        )
    }));

    let watch = Watch::new();
    let (entries, _) = draw_all(&watch, &servers, " --pin --ecosystem npm,oci");
    let entries: Value = entries.as_object().unwrap().values().cloned().collect();
    assert_eq!(pluck(&entries, "type"), json!(vec![["not-testable"]; 22]));
    let summary = &watch
        .ok("scan sample/servers.json --once --offline --format json")
        .json()["summary"];
    assert_eq!(
        pick(
            summary,
            "outcomes/not_testable/count outcomes/ok/of hosted/not_testable/count"
        ),
        json!([22, 22, 5])
    );
}

#[test]
fn a_drawn_endpoint_on_a_private_address_is_not_contacted() {
    let watch = Watch::new();
    let ours = Hosted::start(&watch, "ours", &json!({}));
    draw_all(
        &watch,
        &[hosted(
            "a",
            json!({"type": "streamable-http", "url": ours.url("/mcp")}),
        )],
        "",
    );
    watch
        .ok("scan sample/servers.json --once")
        .says("a: not_testable: a registry gave a private address");
    assert_eq!(ours.requests().len(), 0);
}
