//! A server that is renamed with `watch.was` stays one server, for every command.

use serde_json::{Value, json};

use crate::support::{Watch, pick, pluck, tool};

fn release(version: &str) -> Value {
    json!({"version": version, "tools": [tool("t", &format!("Reads {version}."))]})
}

/// A watch of one server, `a`, adopted on day 1. Its mock keeps the name `a` through every rename.
fn adopted() -> Watch {
    let mut watch = Watch::new();
    watch.serve("a", release("one"));
    watch.baseline();
    watch
}

fn rename(watch: &mut Watch, from: &str, to: &str) {
    let mut entry = watch.unlist(from);
    entry["watch"] = json!({"was": from});
    watch.list(to, entry);
}

fn remove_was(watch: &mut Watch, name: &str) {
    watch.edit(name, "watch", json!({}));
}

fn list_another_server(watch: &mut Watch, name: &str) {
    let entry = watch.mock("another", &json!({"tools": [tool("other", "Another.")]}));
    watch.list(name, entry);
}

fn check_on(watch: &mut Watch, day: u64) -> Value {
    watch.day = day;
    watch.check()
}

fn head(watch: &Watch) -> String {
    watch.git(&["rev-parse", "HEAD"]).trim().to_owned()
}

fn diff(watch: &Watch, arguments: &str) -> Value {
    let result = watch.ok(&format!("diff {arguments} --format json")).json();
    pluck(&result["changes"], "server name op")
}

fn approve(watch: &Watch, servers: &str) -> Value {
    let line = format!("approve --commit --format json {servers}");
    let result = watch.ok(line.trim_end()).json();
    pluck(&result["approved"], "server kind changes")
}

fn figures(watch: &Watch, server: &str) -> Value {
    pick(&watch.analyse()["servers"][server], "observed_days changes")
}

#[test]
fn every_command_follows_a_chain_of_renames_after_was_is_removed() {
    let mut watch = adopted();
    let first = head(&watch);
    rename(&mut watch, "a", "b");
    watch.mock("a", &release("two"));
    watch.daily(2);
    rename(&mut watch, "b", "c");
    watch.daily(3);
    remove_was(&mut watch, "c");
    watch.daily(4);

    let one_change = json!([["c", "t", "modified"]]);
    for sides in [format!("{first} HEAD"), "2030-01-01 2030-01-04".into()] {
        assert_eq!(diff(&watch, &sides), one_change);
        for name in ["a", "b", "c"] {
            assert_eq!(
                diff(&watch, &format!("{sides} --server {name}")),
                one_change
            );
        }
    }
    let digests = watch.ok("digest c --date 2030-01-01 --format json").json();
    assert_eq!(digests["date"], "2030-01-01");
    assert_eq!(figures(&watch, "c"), json!([3, 1]));
    assert_eq!(watch.analyse()["servers"].as_object().unwrap().len(), 1);
    for name in ["a", "c/t"] {
        watch.ok(&format!("log {name}")).says("c one -> two");
    }
    watch.ok("report");
    assert!(watch.read("site/servers/c/index.html").contains("<ins>two"));
    watch.ok("verify");
}

#[test]
fn an_unapproved_change_survives_renames_that_are_not_approved_either() {
    let mut watch = adopted();
    rename(&mut watch, "a", "b");
    watch.mock("a", &release("two"));
    check_on(&mut watch, 2);
    rename(&mut watch, "b", "c");
    let renamed_again = check_on(&mut watch, 3);
    remove_was(&mut watch, "c");
    let without_was = check_on(&mut watch, 4);
    let a_day_later = check_on(&mut watch, 5);
    for result in [renamed_again, without_was, a_day_later] {
        assert_eq!(
            pluck(&result["changes"], "server cause first_seen"),
            json!([["c", "release", "2030-01-02"]])
        );
    }

    assert_eq!(approve(&watch, ""), json!([["c", "drift", 1]]));
    let servers = watch.json("baseline.json")["servers"].clone();
    assert_eq!(servers.as_object().unwrap().len(), 1);
    assert_eq!(
        pick(&servers, "c/was c/adopted"),
        json!(["a", "2030-01-01"])
    );
    assert_eq!(figures(&watch, "c"), json!([4, 1]));
    watch.ok("verify");
}

#[test]
fn a_name_that_is_used_again_on_the_same_day_is_another_server() {
    let mut watch = adopted();
    let first = head(&watch);
    rename(&mut watch, "a", "b");
    watch.mock("a", &release("two"));
    watch.daily(1);
    remove_was(&mut watch, "b");
    list_another_server(&mut watch, "a");
    assert_eq!(watch.daily(1)["changes"], json!([]));
    watch.daily(2);

    let changes = diff(&watch, &format!("{first} HEAD"));
    assert_eq!(changes, json!([["b", "t", "modified"]]));
    assert_eq!(diff(&watch, "HEAD 2030-01-02"), json!([]));
    assert_eq!(figures(&watch, "a"), json!([1, 0]));
    assert_eq!(figures(&watch, "b"), json!([1, 1]));
    watch.ok("verify");
}

#[test]
fn a_new_server_does_not_take_the_entry_of_an_unapproved_rename() {
    for (chosen, expected) in [
        ("", json!([["b", "drift", 1], ["a", "adoption", 0]])),
        ("a", json!([["b", "rename", 0], ["a", "adoption", 0]])),
    ] {
        let mut watch = adopted();
        rename(&mut watch, "a", "b");
        watch.mock("a", &release("two"));
        check_on(&mut watch, 2);
        remove_was(&mut watch, "b");
        list_another_server(&mut watch, "a");
        let result = check_on(&mut watch, 3);
        assert_eq!(
            pluck(&result["changes"], "server name"),
            json!([["b", "t"]])
        );

        assert_eq!(approve(&watch, chosen), expected);
        let still_pending = check_on(&mut watch, 4)["changes"].clone();
        assert_eq!(still_pending.as_array().unwrap().len(), chosen.len());
        watch.ok("verify");
    }
}

#[test]
fn a_server_can_take_the_name_of_one_that_leaves_the_list() {
    let mut watch = adopted();
    list_another_server(&mut watch, "b");
    watch.daily(1);
    watch.daily(2);
    let before = head(&watch);
    watch.unlist("b");
    rename(&mut watch, "a", "b");
    let result = watch.daily(3);
    assert_eq!(pick(&result, "changes drift_changes"), json!([[], 0]));
    watch.daily(4);

    assert_eq!(diff(&watch, &format!("{before} HEAD")), json!([]));
    assert_eq!(figures(&watch, "b"), json!([3, 0]));
    assert_eq!(figures(&watch, "b (until 2030-01-02)"), json!([1, 0]));
    watch.ok("digest b --date 2030-01-01 --tool t");
    watch.ok("verify");
}

#[test]
fn a_server_can_get_its_first_name_back() {
    let mut watch = adopted();
    let first = head(&watch);
    rename(&mut watch, "a", "b");
    watch.daily(2);
    rename(&mut watch, "b", "a");
    watch.mock("a", &release("two"));
    watch.daily(3);

    let changes = diff(&watch, &format!("{first} HEAD"));
    assert_eq!(changes, json!([["a", "t", "modified"]]));
    watch.ok("digest a --date 2030-01-01").says("2030-01-01");
    assert_eq!(figures(&watch, "a"), json!([2, 1]));
}

#[test]
fn an_exception_follows_its_server_until_another_takes_the_name() {
    let mut watch = adopted();
    let exception = json!({"rule": "*", "server": "a", "reason": "ours", "expires": "2031-01-01"});
    watch.write("exceptions.json", &json!([exception]).to_string());
    let is_excepted = |result: Value| result["changes"][0]["excepted"].clone();

    rename(&mut watch, "a", "b");
    watch.mock("a", &release("two"));
    assert_eq!(is_excepted(check_on(&mut watch, 2)), true);
    remove_was(&mut watch, "b");
    assert_eq!(is_excepted(check_on(&mut watch, 3)), true);
    list_another_server(&mut watch, "a");
    assert_eq!(is_excepted(check_on(&mut watch, 4)), false);
}

#[test]
fn reconstructed_releases_stay_with_their_server() {
    let mut watch = Watch::new();
    watch.serve("fetch", release("one"));
    let releases = concat!(env!("CARGO_MANIFEST_DIR"), "/releases");
    std::fs::create_dir(watch.dir.join("releases")).unwrap();
    for name in ["fetch", "fetch.json"] {
        let mut copy = watch.program("cp");
        copy.args(["-r", &format!("{releases}/{name}"), "releases"]);
        assert!(copy.status().unwrap().success());
    }
    watch.baseline();
    rename(&mut watch, "fetch", "b");
    watch.daily(2);
    rename(&mut watch, "b", "c");
    watch.daily(3);
    remove_was(&mut watch, "c");
    list_another_server(&mut watch, "fetch");
    watch.daily(4);

    watch.ok("log c").says("reconstructed");
    assert!(!watch.ok("log fetch").stdout.contains("reconstructed"));
    // With `--last 0`, the packages are not looked up.
    for name in ["c", "fetch"] {
        watch.list(
            name,
            json!({"command": "uvx", "args": ["mcp-server-fetch"]}),
        );
    }
    let result = watch.ok("backfill --all --last 0 --format json").json();
    let servers: Vec<&String> = result["servers"].as_object().unwrap().keys().collect();
    assert_eq!(servers, ["c"]);
}
