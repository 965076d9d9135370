//! `driftlog init`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Watch;

const WORKFLOW: &str = ".github/workflows/watch.yml";

#[test]
fn an_empty_repository_gets_a_valid_watchlist_and_this_repositorys_workflow() {
    let watch = Watch::new();
    watch
        .ok("init")
        .says("Settings > Pages > Source to \"GitHub Actions\"")
        .says("DRIFTLOG_SOURCE");
    let files: Vec<_> = watch.files().into_keys().collect();
    assert_eq!(
        files,
        [WORKFLOW, "README.md", "servers.json"].map(Path::new)
    );
    assert_eq!(watch.ok("verify").says("3 servers").stderr, "");

    let own_workflow = Path::new(env!("CARGO_MANIFEST_DIR")).join(WORKFLOW);
    assert!(
        watch.read(WORKFLOW) == fs::read_to_string(own_workflow).unwrap(),
        "copy src/scaffold/watch.yml to {WORKFLOW}"
    );
}

#[test]
fn the_source_is_written_into_the_workflow() {
    let watch = Watch::new();
    watch.ok("init --source https://example.invalid/driftlog.git --rev 1.10");
    let workflow: Value = yaml_serde::from_str(&watch.read(WORKFLOW)).unwrap();
    let env = &workflow["env"];
    assert_eq!(
        env["DRIFTLOG_SOURCE"],
        "https://example.invalid/driftlog.git"
    );
    assert_eq!(env["DRIFTLOG_REV"], "1.10");
}

#[test]
fn a_source_that_is_not_plain_and_public_is_refused() {
    let watch = Watch::new();
    for source in [
        "driftlog",
        "https://me:hunter2@example.invalid/x",
        "https://example.invalid/${{github.token}}",
        "https://example.invalid/\"",
    ] {
        let ran = watch
            .run(&["init", "--source", source])
            .exited(2)
            .says("public git URL");
        assert!(!ran.stderr.contains("hunter2"));
    }
    watch.exits(2, "init --rev 1a2b3c4").says("full id");
    assert_eq!(watch.files().len(), 0);
}

#[test]
fn a_clients_config_is_imported_without_its_secrets() {
    let watch = Watch::new();
    let secret = "q7Lm2Xv9Rt4Kp8Zw3Nc6";
    let config = json!({
        "userId": "private",
        "watch": {"notify_on": "text"},
        "servers": {
            "search": {
                "command": "npx",
                "args": ["-y", "search"],
                "env": {"API_KEY": secret, "REGION": "eu"},
                "watch": {"tier": "a", "timeout": 30},
            },
            "hosted": {
                "serverUrl": "https://example.invalid/mcp",
                "headers": {"Authorization": format!("Bearer {secret}")},
                "disabled": true,
            },
            "socket": {"type": "websocket"},
        },
    });
    let config_path = watch.root.path().join("client.json");
    fs::write(config_path, format!("// mine\n{config}")).unwrap();

    let ran = watch
        .ok("init --from ../client.json")
        .says("search: the secret in env[API_KEY]")
        .says("socket is left out");
    assert!(!ran.stdout.contains(secret));
    assert!(!ran.stderr.contains(secret));
    let expected = json!({"mcpServers": {
        "search": {
            "command": "npx",
            "args": ["-y", "search"],
            "env": {"API_KEY": "${WATCH_PLACEHOLDER}", "REGION": "eu"},
            "watch": {"tier": "a", "timeout": 30.0},
        },
        "hosted": {
            "type": "http",
            "url": "https://example.invalid/mcp",
            "headers": {"Authorization": "Bearer ${WATCH_PLACEHOLDER}"},
            "disabled": true,
        },
    }, "watch": {"fail_on": "suspicious,breaking,permissions,text", "notify_on": "text"}});
    assert_eq!(watch.json("servers.json"), expected);
    watch.ok("verify");
}

#[test]
fn nothing_is_replaced() {
    let watch = Watch::new();
    watch.write("README.md", "mine");
    let result = watch.ok("init --format json").json();
    assert_eq!(result["written"], json!(["servers.json", WORKFLOW]));
    assert_eq!(result["kept"], json!(["README.md"]));

    let before = watch.files();
    watch.ok("init");
    watch
        .exits(2, "init --from servers.json")
        .says("servers.json exists");
    watch.exits(2, "init --rev v1").says("watch.yml exists");
    assert_eq!(watch.files(), before);
    assert_eq!(watch.read("README.md"), "mine");
}

#[test]
fn a_missing_folder_is_made_and_a_broken_config_writes_nothing() {
    let watch = Watch::new();
    watch.write("broken.json", "{\n  \"mcpServers\": ]");
    watch
        .exits(2, "-C new init --from broken.json")
        .says("line 2");
    assert!(!watch.dir.join("new").exists());
    watch.ok("-C new init").says("git init");
    watch.ok("-C new verify");
}
