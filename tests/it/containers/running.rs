//! What a container is given, and what it is not.

use serde_json::json;

use super::registry::{ImageRegistry, TestImage};
use super::{assert_fails, description, docker_run, probe};
use crate::support::Watch;

#[test]
fn the_command_line_and_the_images_config_combine_as_in_docker() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new(r#"echo "[$*] $PWD $PATH $A $B $C $API_TOKEN""#);
    image.configure("--config.cmd stdio --config.workingdir /app");
    image.configure("--config.env PATH=/x:/bin --config.env A=image --config.env B=image");
    registry.push(&image, "a");
    let cases = [
        ("plain", "IMAGE", "[stdio] /app /x:/bin image image  "),
        (
            "args",
            "-w /bin IMAGE -e x",
            "[-e x] /bin /x:/bin image image  ",
        ),
        (
            "entrypoint",
            "--entrypoint /bin/server -w /absent IMAGE",
            "[] /srv/probe /x:/bin image image  ",
        ),
        (
            "variables",
            "-e A=written -e B -e C -e API_TOKEN IMAGE",
            "[stdio] /app /x:/bin written entry  not-a-real-key-0000000000",
        ),
    ];
    for (name, words, _) in cases {
        let mut entry = docker_run(&words.replace("IMAGE", &registry.reference("a")));
        entry["env"] = json!({"B": "entry"});
        watch.list(name, entry);
    }
    watch.edit("args", "command", json!("podman"));
    watch.set_env("C", "the user's own");
    watch.baseline();
    for (name, _, expected) in cases {
        assert_eq!(description(&watch, name), expected, "{name}");
    }
}

#[test]
fn a_container_gets_no_volume_no_privilege_and_no_network() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    watch.write("../shared/.env", "SECRET=leaked");
    let shared = watch.root.path().join("shared").display().to_string();
    let image = TestImage::new(&format!(
        "id -u; cat /data/.env {shared}/.env; echo $SECRET; ls /usr
        grep CapEff /proc/self/status | tr -d '\\t'
        grep -o '[a-z0-9]*:' /proc/net/dev | grep -v -e tunl -e sit
        for folder in / /bin /dev /tmp $HOME; do touch $folder/x && echo wrote $folder; done"
    ));
    registry.push(&image, "a");
    let mut entry = docker_run(&format!(
        "-v {shared}:/data --env-file {shared}/.env --privileged --network host -u 0 {}",
        registry.reference("a")
    ));
    entry["watch"] = json!({"network": true, "mounts": [shared]});
    watch.list("a", entry);

    watch.baseline();
    assert_eq!(
        description(&watch, "a"),
        "1000  CapEff:0000000000000000 lo: wrote /tmp wrote /home/probe"
    );
    let note = "not granted to its container: --env-file, --network, --privileged, -u, -v, \
        watch.mounts, watch.network";
    let result = &probe(&watch, "")["a"];
    assert!(
        result["warnings"]
            .as_array()
            .unwrap()
            .contains(&json!(note))
    );
    assert_eq!(result["capture"]["network"], false);
}

#[test]
fn a_static_binary_in_an_image_is_observed_as_it_starts() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let attempts =
        "cat ~/.docker/config.json; busybox nc image.invalid 80; busybox nc 192.0.2.1 80";
    let reference = registry.reference("a");
    registry.push(
        &TestImage::new(&format!("({attempts}) </dev/null >/dev/null")),
        "a",
    );
    watch.list("s", docker_run(&reference));
    let expected = json!({
        "hosts": ["192.0.2.1", "image.invalid"],
        "files": ["~/.docker/config.json"],
        "install_scripts": null,
    });
    assert_eq!(probe(&watch, "")["s"]["startup"], expected);
}

#[test]
fn a_failed_start_says_what_was_not_granted() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    let image = TestImage::new("echo 'getaddrinfo EAI_AGAIN' >&2");
    registry.push(&image, "a");
    let cases = [
        ("volume", "-v /a:/b --entrypoint ls IMAGE /b"),
        ("network", "--entrypoint sh IMAGE /describe"),
        ("program", "--entrypoint absent IMAGE"),
        ("nothing", "--entrypoint= IMAGE"),
    ];
    for (name, words) in cases {
        let words = words.replace("IMAGE", &registry.reference("a"));
        watch.list(name, docker_run(&words));
    }
    watch.list("blank", docker_run(&registry.reference("${IMAGE_NAME}")));
    let results = probe(&watch, "");
    assert_fails(&results["blank"], "not_testable", "write the name out");
    assert_fails(
        &results["volume"],
        "crashed",
        "not granted to its container: -v",
    );
    assert_fails(
        &results["network"],
        "needs_network",
        "a container never gets",
    );
    assert_fails(&results["program"], "missing_program", "absent");
    assert_fails(&results["nothing"], "missing_program", "names no program");
}

#[test]
fn without_the_sandbox_an_image_is_neither_pulled_nor_run() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    watch.list("a", docker_run(&registry.reference("a")));
    let results = probe(&watch, "--sandbox none");
    assert_fails(&results["a"], "not_testable", "only in the sandbox");
    assert!(!registry.log().contains("/v2/"));
}

#[test]
fn a_real_secret_reaches_a_container_only_through_pass_env_and_is_never_stored() {
    let mut watch = Watch::new();
    let registry = ImageRegistry::start();
    registry.push(&TestImage::new("echo ${#API_TOKEN} $API_TOKEN"), "a");
    let image = registry.reference("a");
    let secret = "q8f3k2m9x7w1z5v4";

    watch.list("a", docker_run(&format!("-e API_TOKEN={secret} {image}")));
    let refused = watch
        .exits(2, "baseline")
        .says("literal credential in args[4]");
    assert!(!refused.stderr.contains(secret));

    watch.list("a", docker_run(&format!("-e API_TOKEN {image}")));
    watch.set_env("API_TOKEN", secret);
    watch.ok("baseline --pass-env API_TOKEN");
    assert!(description(&watch, "a").starts_with("16 "));
    assert!(watch.files().values().all(|text| !text.contains(secret)));
}
