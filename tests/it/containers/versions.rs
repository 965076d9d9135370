//! An image's digest as its version: releases, the cache, `backfill` and `scan`.

use std::fs;

use serde_json::json;

use super::registry::{ImageRegistry, TestImage};
use super::{assert_fails, description, docker_run, probe};
use crate::support::{Watch, pluck};

#[test]
fn a_moved_tag_is_a_release_and_a_pinned_digest_stays() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("echo one");
    let first = registry.push(&image, "a");
    watch.list("moving", docker_run(&registry.reference("a")));
    let pinned = registry.reference(&format!("a:latest@{first}"));
    watch.list("pinned", docker_run(&pinned));
    watch.ok("baseline --commit --no-remote");

    let layer_requests = || registry.log().matches("\"GET /v2/a/blobs/").count();
    let before = layer_requests();
    assert_eq!(watch.daily(2)["changes"], json!([]));
    // Each entry reads its config again, and no layer.
    assert_eq!(layer_requests() - before, 2);

    image.write("/describe", "echo two");
    let second = registry.push(&image, "a");
    let changes = watch.daily(3)["changes"].take();
    assert_eq!(pluck(&changes, "server"), json!([["moving"]]));
    assert_eq!(changes[0]["cause"], "release");
    assert_eq!(description(&watch, "moving"), "two");
    assert!(watch.read("findings/2030-01-03.json").contains(&second));
    watch.ok("verify");
}

#[test]
fn an_image_runs_offline_for_as_long_as_the_cache_keeps_it() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    registry.push(&TestImage::new("echo one"), "a");
    watch.list("a", docker_run(&registry.reference("a")));
    assert_fails(
        &probe(&watch, "--offline")["a"],
        "not_installed",
        "--offline",
    );
    assert_eq!(probe(&watch, "")["a"]["fetch_status"], "ok");

    let log = registry.log();
    assert_eq!(probe(&watch, "--offline")["a"]["fetch_status"], "ok");
    assert_eq!(registry.log(), log);

    assert_eq!(probe(&watch, "--cache-size 0")["a"]["fetch_status"], "ok");
    let installs = fs::read_dir(watch.root.path().join("cache/installs")).unwrap();
    assert_eq!(installs.count(), 0);
}

#[test]
fn backfill_walks_the_version_tags() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("");
    let releases = [
        ("0.1.0", "1970-01-01", "undated"),
        ("1.2.0", "2029-01-01", "one"),
        ("1.9.0", "2029-02-01", "two"),
        ("1.10.0", "2029-02-01", "three"),
    ];
    for (tag, date, text) in releases {
        image.write("/describe", &format!("echo {text}"));
        image.configure(&format!("--created {date}T00:00:00Z"));
        registry.push(&image, &format!("a:{tag}"));
    }
    for tag in ["latest", "1.10", "2.0.0-rc1"] {
        registry.push(&image, &format!("a:{tag}"));
    }
    watch.list("a", docker_run(&registry.reference("a")));

    watch.ok("backfill a");
    let releases = &watch.json("releases/a.json")["releases"];
    assert_eq!(
        pluck(releases, "version follows fetch_status"),
        json!([
            ["1.2.0", null, "ok"],
            ["1.9.0", "1.2.0", "ok"],
            ["1.10.0", "1.9.0", "ok"]
        ])
    );
    assert_ne!(releases[1]["surface"], releases[2]["surface"]);
    assert_eq!(releases[0]["published"], "2029-01-01T00:00:00Z");
}

#[test]
fn scan_takes_an_images_name_and_adds_its_entry() {
    let watch = Watch::new();
    let registry = ImageRegistry::start();
    registry.push(&TestImage::new("echo one"), "acme/notes-mcp:1");
    let image = registry.reference("acme/notes-mcp:1");
    watch.write("servers.json", r#"{"mcpServers": {}}"#);

    watch.ok(&format!("scan docker:{image} --add"));
    watch.ok(&format!("scan oci:{image} --add"));
    let listed = &watch.json("servers.json")["mcpServers"];
    assert_eq!(*listed, json!({"notes": docker_run(&image)}));
}
