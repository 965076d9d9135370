//! `scan`.

use serde_json::{Value, json};

use crate::support::{Hosted, Registry, Watch, pick, pluck, saying, script, tool};

/// A mock that runs this Python before it serves.
fn starting_with(code: &str) -> Value {
    json!({"tools": [tool("t", "Reads.")], "on": {"start": code}})
}

/// Refuses to start five times, each time for another reason.
const FUSSY: &str = "
e = os.environ
if 'A_KEY' not in e: sys.exit('Error: A_KEY environment variable is required')
if not e['A_KEY'].startswith('ak_'): sys.exit('A_KEY must start with ak_')
if 'A_BASE' not in e: sys.exit('A_BASE is not set')
if '://' not in e['A_BASE']: sys.exit('TypeError: Invalid URL')
if not os.path.isdir(sys.argv[-1]): sys.exit('Usage: a <directory>')";

#[test]
fn a_bare_package_is_repaired_added_and_then_watched() {
    let mut watch = Watch::new();
    let mock = std::fs::read_to_string(script("mock.py")).unwrap();
    let main = "import mock, os, sys\ndef main():\n    mock.load = lambda: STATE\n    mock.serve_stdio()\n";
    let files =
        json!({"mock.py": mock, "fussy.py": format!("{main}STATE = {}\n", starting_with(FUSSY))});
    let mut registry = Registry::start(&mut watch);
    registry
        .publish(json!({"ecosystem": "pypi", "name": "fussy", "version": "1.0", "files": files}));

    let once = watch.ok("scan pypi:fussy --once --format json").json();
    assert_eq!(
        pick(&once["servers"]["fussy"], "fetch_status repairs"),
        json!(["needs_credentials", []])
    );
    assert!(watch.files().is_empty());

    let ran = watch
        .ok("scan pypi:fussy --add --tier new")
        .says("fussy 1.0: ok: 1 tool")
        .says("with placeholders");
    ran.says(r#""fussy": {"command":"uvx","args":["fussy","/tmp"]"#);
    let env = json!({"A_KEY": "ak_${WATCH_PLACEHOLDER}", "A_BASE": "https://placeholder.invalid"});
    let entry =
        json!({"command": "uvx", "args": ["fussy", "/tmp"], "env": env, "watch": {"tier": "new"}});
    assert_eq!(
        watch.json("servers.json"),
        json!({"mcpServers": {"fussy": entry}})
    );
    assert_eq!(watch.baseline()["reachable"], 1);

    let before = watch.files();
    watch
        .exits(1, "scan pypi:fussy pypi:absent --add --no-repair")
        .says("fussy is listed already")
        .says("absent is not added");
    assert_eq!(watch.files(), before);
}

#[test]
fn repair_gives_up_after_a_few_rounds() {
    let mut watch = Watch::new();
    watch.serve(
        "greedy",
        starting_with("sys.exit('KEY_%d is required' % len(os.environ))"),
    );
    let server = &watch.ok("scan --format json").json()["servers"]["greedy"];
    assert_eq!(server["repairs"].as_array().unwrap().len(), 16);
    assert!(server["tools"].is_null());
}

#[test]
fn adding_keeps_comments_and_layout() {
    let watch = Watch::new();
    let hosted = Hosted::start(&watch, "h", &saying("Reads."));
    let url = hosted.url("/mcp");
    let start = "\u{feff}// mine\r\n{\"mcp\": {\r\n\t\"servers\": {\r\n\t\t\"127.0.0.1\":   {\"command\": \"x\"}, /* kept */\r\n";
    watch.write("list.json", &format!("{start}\t}}\r\n}}}}"));
    watch.ok(&format!("scan {url} --add --config list.json"));
    let added = format!(
        "\t\t\"127.0.0.1-2\": {{\r\n\t\t\t\"type\": \"http\",\r\n\t\t\t\"url\": \"{url}\",\r\n\t\t}},\r\n"
    );
    assert_eq!(
        watch.read("list.json"),
        format!("{start}{added}\t}}\r\n}}}}")
    );

    // A list that cannot be read stops the scan before it contacts anything.
    let requests = hosted.requests().len();
    watch.write("servers.json", "{\"mcpServers\": {");
    watch
        .exits(2, &format!("scan {url} --add"))
        .says("servers.json, line 1");
    assert_eq!(watch.read("servers.json"), "{\"mcpServers\": {");
    assert_eq!(hosted.requests().len(), requests);
}

#[test]
fn an_entry_with_a_relative_path_is_not_added_to_another_folder() {
    let watch = Watch::new();
    let mut entry = watch.mock("a", &saying("Reads."));
    entry["watch"] = json!({"mounts": ["data"]});
    watch.write("other/data/notes", "");
    watch.write(
        "other/list.json",
        &json!({"mcpServers": {"a": entry}}).to_string(),
    );
    watch
        .exits(1, "scan other/list.json --add")
        .says("a 1.0.0: ok")
        .says("is relative to another folder");
}

#[test]
fn once_starts_a_server_once() {
    let mut watch = Watch::new();
    let log = watch.root.path().join("starts");
    // It fails after the opening, so that the protocol's own fallback has no reason to start it again.
    let on = json!({"start": format!("open({log:?}, 'a').write('x')"), "tools/list": "sys.exit('A_KEY is required')"});
    watch.serve("a", json!({"on": on}));
    watch
        .ok("scan --once --sandbox none")
        .says("a: needs_credentials");
    assert_eq!(std::fs::read_to_string(log).unwrap(), "x");
}

fn annotated(name: &str, description: &str) -> Value {
    let mut tool = tool(name, description);
    tool["annotations"] = json!({"readOnlyHint": true});
    tool
}

/// Four servers that answer, with exact and near duplicates; one that crashes; one that is disabled.
fn small_sample() -> Watch {
    let mut watch = Watch::new();
    let long = "Finds the notes that match a query and returns each with its title and date and author and tags";
    watch.serve(
        "a",
        json!({"tools": [annotated("a1", "Same."), annotated("a2", "Same."), annotated("a3", long)]}),
    );
    let entry = watch.mock(
        "b",
        &json!({"tools": [annotated("b1", &format!("{long} too")), json!({"name": "b2"})]}),
    );
    watch.list("b/c", entry);
    watch.serve("d", json!({"tools": [tool("d1", "Same.")]}));
    watch.serve("empty", json!({"tools": []}));
    watch.serve("crash", starting_with("sys.exit(3)"));
    watch.list("off", json!({"command": "x", "disabled": true}));
    watch
}

#[test]
fn a_sample_is_summed_up() {
    let watch = small_sample();
    let summary = &watch
        .ok("scan --once --format json --findings out.json")
        .json()["summary"];
    assert_eq!(watch.json("out.json")["summary"], *summary);
    assert_eq!(pick(summary, "servers skipped"), json!([6, 1]));
    assert_eq!(
        pick(&summary["outcomes"], "ok/count crashed/of"),
        json!([4, 5])
    );
    assert_eq!(summary["hosted"], json!({}));
    assert_eq!(
        summary["tools"],
        json!({"median": 1.5, "p90": 3, "max": 3, "total": 6})
    );
    let counts = "tools/count tools/of all/count some/count none/count all/of";
    assert_eq!(
        pick(&summary["annotations"], counts),
        json!([4, 6, 1, 1, 1, 3])
    );
    assert_eq!(
        pick(&summary["conformance"], counts),
        json!([5, 6, 2, 1, 0, 3])
    );
    let counts = "exact_within/count exact_across/count near_within/count near_across/count";
    assert_eq!(pick(&summary["duplicates"], counts), json!([2, 3, 2, 5]));
    watch
        .ok("scan --once")
        .says("4 of 5, 80.0% (28.4% to 99.5%)")
        .says("median 1.5, p90 3, maximum 3");
}

#[test]
fn hosted_endpoints_fall_into_five_classes() {
    let mut watch = Watch::new();
    let routes =
        json!({"/in": {"status": 401}, "/gone": {"status": 404}, "/error": {"status": 500}});
    let hosted = Hosted::start(&watch, "h", &json!({"tools": [], "routes": routes}));
    for path in ["mcp", "in", "gone", "error", "{blank}"] {
        watch.list(path, json!({"url": hosted.url(&format!("/{path}"))}));
    }
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    watch.list(
        "silent",
        json!({"url": format!("http://{}", silent.local_addr().unwrap()), "watch": {"timeout": 0.3}}),
    );
    let classes = &watch.ok("scan --once --format json").json()["summary"]["hosted"];
    let counts = "works/count needs_sign_in/count broken/count unreachable/count not_testable/count works/of";
    assert_eq!(pick(classes, counts), json!([1, 1, 2, 1, 1, 6]));
}

#[test]
fn toolprints_command_lines_work() {
    let watch = Watch::new();
    for (file, name, description) in [
        ("one.json", "<b>", "Reads.\u{200b}\u{e0041}\u{1b}[2J"),
        ("two.json", "plain", "Reads."),
    ] {
        let entry = watch.mock(file, &saying(description));
        watch.write(file, &json!({"mcpServers": {name: entry}}).to_string());
    }
    let scan = "scan --config one.json --config two.json";
    let line = format!(
        "{scan} --connect --yes --timeout 15 --startup-timeout 90 --window 1000 --price-per-mtok 3"
    );
    let ran = watch
        .exits(
            1,
            &format!("{line} --findings f.json --bundle b.json --html r.html"),
        )
        .says("high hidden-characters")
        .says("of a context of 1000, $0.0001 a request");
    assert!(!ran.stdout.contains(['\u{1b}', '\u{200b}']));
    assert_eq!(
        watch.json("b.json")["servers"]["plain"]["tools"]["t"]["definition"],
        tool("t", "Reads.")
    );
    assert!(watch.read("r.html").contains("<h3>&lt;b&gt; 1.0.0: ok"));
    watch.ok(&format!(
        "{line} --fail-on critical --format sarif --out r.sarif"
    ));
    let first = pick(
        &watch.json("r.sarif")["runs"][0]["results"][0],
        "ruleId level locations/0/physicalLocation/artifactLocation/uri",
    );
    assert_eq!(first, json!(["hidden-characters", "error", "one.json"]));

    watch
        .ok(&format!("{scan} --connect --dry-run"))
        .says("plain: start ");
    watch
        .ok(&format!("{scan} --no-connect"))
        .says("0 of 0 servers answered, and 2 more skipped");
}

#[test]
fn a_literal_credential_is_never_started_or_shown() {
    let mut watch = Watch::new();
    let secret = "a1b2c3d4e5f6a7b8";
    watch.list("a", json!({"command": "x", "env": {"API_KEY": secret}}));
    let url = format!("scan https://h.invalid/?api_key={secret} --no-remote");
    for (status, line) in [
        (2, "scan"),
        (2, "scan --dry-run"),
        (2, &url),
        (1, "scan --no-connect --format json"),
    ] {
        let ran = watch.exits(status, line).says("HYG-002");
        assert!(!format!("{ran:?}").contains(secret));
    }
}

#[test]
fn specs_get_short_distinct_names_and_mistakes_get_advice() {
    let watch = Watch::new();
    let specs =
        "npm:@acme/server-notes@2 npm:@acme/mcp pypi:mcp-server-notes https://mcp.wiki.invalid/mcp";
    let entries = &watch
        .ok(&format!("scan {specs} --dry-run --format json"))
        .json()["mcpServers"];
    let found = pick(entries, "notes acme mcp-server-notes wiki");
    let expected = json!([
        [["-y", "@acme/server-notes@2"]],
        [["-y", "@acme/mcp"]],
        [["mcp-server-notes"]],
        [null]
    ]);
    assert_eq!(pluck(&found, "args"), expected);
    assert_eq!(entries["wiki"]["type"], "http");
    watch
        .exits(2, "scan notes")
        .says("write npm:notes or pypi:notes");
    watch
        .exits(2, "scan npm:--package=x")
        .says("is not a registry package");
}
