//! Registries, formats, digests and unpacking.

use std::{fs, io};

use serde_json::json;
use tar::{Builder, EntryType, Header};

use super::registry::{ImageRegistry, TestImage};
use super::{assert_fails, description, docker_run, probe};
use crate::support::{Watch, read_json};

/// An archive of empty entries, each given by its kind, its path and a link's target.
fn archive(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = Builder::new(Vec::new());
    for (kind, path, target) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, io::empty()).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn an_anonymous_token_opens_a_public_image_and_no_other() {
    let mut watch = Watch::new();
    let (registry, tokens) = ImageRegistry::with_tokens(&watch);
    let image = TestImage::new("echo hello");
    registry.push(&image, "public/a");
    registry.push(&image, "private/a");
    watch.list("open", docker_run(&registry.reference("public/a")));
    watch.list("closed", docker_run(&registry.reference("private/a")));
    watch.list("absent", docker_run(&registry.reference("public/a:9")));

    let results = &watch.baseline()["servers"];
    assert_eq!(description(&watch, "open"), "hello");
    assert_fails(&results["closed"], "package_missing", "after a sign-in");
    assert_fails(&results["absent"], "package_missing", "this image or tag");
    let mut requests = tokens.requests();
    requests.retain(|request| request["agent"].as_str().unwrap().starts_with("driftlog"));
    let wanted = "/token?service=registry&scope=repository%3Apublic%2Fa%3Apull";
    assert!(requests.iter().any(|request| request["path"] == wanted));
}

#[test]
fn dockers_format_and_zstd_layers_are_read() {
    let mut watch = Watch::new();
    let image = TestImage::new("echo hello");
    let formats = [
        ("docker", "--format v2s2", "rootfs.diff.tar.gzip"),
        ("zstd", "--dest-compress-format zstd", "tar+zstd"),
    ];
    // Each has its own registry, or skopeo would reuse the layers that are there.
    let mut registries = Vec::new();
    for (name, options, media_type) in formats {
        let registry = ImageRegistry::start();
        let digest = registry.push_with(&image, name, options);
        let manifest = fs::read_to_string(registry.blob_file(&digest)).unwrap();
        assert!(manifest.contains(media_type), "{manifest}");
        watch.list(name, docker_run(&registry.reference(name)));
        registries.push(registry);
    }
    watch.baseline();
    for (name, _, _) in formats {
        assert_eq!(description(&watch, name), "hello");
    }
}

#[test]
fn this_machines_image_is_chosen_from_an_index() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("echo own");
    let own = registry.push(&image, "a:own");
    image.configure("--architecture s390x");
    let other = registry.push(&image, "a:other");
    let processor = std::env::consts::ARCH;
    let platform = format!("linux/{processor}")
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64");
    let foreign = [(other.as_str(), "unknown/unknown"), (&other, "linux/s390x")];
    let index = registry.push_index("a:all", &[foreign[0], foreign[1], (&own, &platform)]);
    registry.push_index("a:foreign", &foreign);
    for tag in ["all", "foreign", "other"] {
        watch.list(tag, docker_run(&registry.reference(&format!("a:{tag}"))));
    }

    let results = probe(&watch, "");
    assert_eq!(results["all"]["fetch_status"], "ok");
    assert_eq!(results["all"]["capture"]["runtime"], platform);
    assert_eq!(
        results["all"]["capture"]["package"],
        json!({
            "ecosystem": "oci",
            "name": registry.reference("a"),
            "version": index,
            "integrity": format!("{index} {own}"),
            "installer": "driftlog",
        })
    );
    for tag in ["foreign", "other"] {
        assert_fails(&results[tag], "not_testable", "it has no image for linux/");
    }
}

#[test]
fn a_manifest_a_config_or_a_layer_with_another_digest_is_refused() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let digest = registry.push(&TestImage::new("echo hello"), "a");
    watch.list("a", docker_run(&registry.reference(&format!("a@{digest}"))));
    let manifest = read_json(registry.blob_file(&digest));
    let blobs = [
        ("a manifest", digest.as_str()),
        ("a config", manifest["config"]["digest"].as_str().unwrap()),
        ("a layer", manifest["layers"][1]["digest"].as_str().unwrap()),
    ];
    for (what, digest) in blobs {
        let file = registry.blob_file(digest);
        let original = fs::read(&file).unwrap();
        fs::write(&file, [&original[..], b" "].concat()).unwrap();
        let detail = format!("{what} that does not match its digest");
        assert_fails(&probe(&watch, "")["a"], "install_failed", &detail);
        fs::write(&file, original).unwrap();
    }
    assert_eq!(probe(&watch, "")["a"]["fetch_status"], "ok");
}

#[test]
fn whiteouts_remove_the_files_of_lower_layers() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("cd /app; ls -d */*");
    for path in ["/app/a/kept", "/app/a/removed", "/app/b/old"] {
        image.write(path, "");
    }
    image.umoci("insert", "--whiteout /app/a/removed");
    fs::create_dir(watch.root.path().join("b")).unwrap();
    watch.write("../b/new", "");
    let replacement = watch.root.path().join("b");
    let options = format!("--rootless --opaque {} /app/b", replacement.display());
    image.umoci("insert", &options);
    registry.push(&image, "a");
    watch.list("a", docker_run(&registry.reference("a")));
    watch.baseline();
    assert_eq!(description(&watch, "a"), "a/kept b/new");
}

#[test]
fn links_that_point_outside_the_root_reach_nothing() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    watch.write("../outside/secret", "kept");
    let folder = watch.root.path().join("outside");
    let outside = folder.to_str().unwrap();
    let secret = format!("{outside}/secret");
    // Bubblewrap has this machine's files at /oldroot while it makes its mounts.
    let during_setup = format!("/oldroot{outside}");

    let image = TestImage::new("cat /out/secret /peek /etc/passwd; echo end");
    image.add_layer(&archive(&[
        (EntryType::Symlink, "out", outside),
        (EntryType::Regular, "out/planted", ""),
        (EntryType::Regular, "out/.wh.secret", ""),
        (EntryType::Symlink, "peek", &secret),
        (EntryType::Symlink, "etc/passwd", &secret),
        (EntryType::Symlink, "home", &during_setup),
        (EntryType::Symlink, "tmp", &during_setup),
    ]));
    registry.push(&image, "soft");
    image.add_layer(&archive(&[(EntryType::Link, "hard", &secret)]));
    registry.push(&image, "hard");
    let image = TestImage::new("");
    image.add_layer(&archive(&[(EntryType::Regular, "a/../../planted", "")]));
    registry.push(&image, "dots");
    for name in ["soft", "hard", "dots"] {
        watch.list(name, docker_run(&registry.reference(name)));
    }

    let results = &watch.baseline()["servers"];
    let only_our_user = "probe:x:1000:1000::/home/probe:/bin/sh end";
    assert_eq!(description(&watch, "soft"), only_our_user);
    assert_fails(&results["hard"], "install_failed", "no file of the image");
    assert_fails(&results["dots"], "install_failed", "leads out of the image");
    assert_eq!(fs::read_to_string(&secret).unwrap(), "kept");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_image_that_unpacks_to_too_much_is_too_large_and_leaves_nothing() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let mut header = Header::new_gnu();
    header.set_path("huge").unwrap();
    header.set_size(5 << 30);
    header.set_cksum();
    let image = TestImage::new("");
    image.add_layer(header.as_bytes());
    registry.push(&image, "a");
    watch.list("a", docker_run(&registry.reference("a")));

    assert_fails(&probe(&watch, "")["a"], "too_large", "larger than 4 GB");
    for folder in ["cache/installs", "cache/scratch"] {
        let left = fs::read_dir(watch.root.path().join(folder)).unwrap();
        assert_eq!(left.count(), 0, "{folder}");
    }
}

#[test]
fn a_strangers_entry_cannot_name_a_private_registry() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let mut entry = docker_run(&registry.reference("a"));
    entry["watch"] = json!({"source": "registry"});
    watch.list("a", entry);
    assert_fails(&probe(&watch, "")["a"], "not_testable", "private address");
    watch.run(&["backfill", "a"]).says("private address");
    assert!(!registry.log().contains("/v2/"));
}
