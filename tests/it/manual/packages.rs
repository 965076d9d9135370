//! Stand-ins for real npm packages, on the tests' loopback registry.
//!
//! A stand-in has the name, version and date of a release in `releases/`, and lists the definitions
//! that were recorded for that release.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::page::repository;
use crate::support::{Registry, Watch, read_json};

const SERVER: &str = r#"#!/usr/bin/env node
const { session, surface } = require("./recorded.json");
const definitions = (items) => Object.values(items ?? {}).map((item) => item.definition);
const results = {
  initialize: {
    protocolVersion: session.protocol,
    serverInfo: { name: session.server_name, version: session.server_version },
    capabilities: { tools: {}, prompts: {}, resources: {} },
    instructions: surface.instructions ?? undefined,
  },
  "tools/list": { tools: definitions(surface.tools) },
  "prompts/list": { prompts: definitions(surface.prompts) },
  "resources/templates/list": { resourceTemplates: definitions(surface.resource_templates) },
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  const error = { code: -32601, message: "Method not found" };
  const reply = method in results ? { result: results[method] } : { error };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});"#;

/// Points the watch at a registry with every recorded release of the packages that `script` names.
pub fn serve_those_named_in(script: &str, watch: &mut Watch) -> Registry {
    let mut registry = Registry::start(watch);
    for index in release_indexes() {
        for release in read_json(&index)["releases"].as_array().unwrap() {
            let package = &release["capture"]["package"];
            let started = release["fetch_status"] == "ok";
            let is_named = package["name"]
                .as_str()
                .is_some_and(|name| script.contains(name));
            if started && is_named && package["ecosystem"] == "npm" {
                registry.publish(stand_in(release, &index.with_extension("")));
            }
        }
    }
    registry
}

/// The files `releases/NAME.json`.
fn release_indexes() -> Vec<PathBuf> {
    std::fs::read_dir(repository().join("releases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect()
}

fn stand_in(release: &Value, surfaces_folder: &Path) -> Value {
    let name = release["capture"]["package"]["name"].as_str().unwrap();
    let published = release["published"].as_str().unwrap();
    let (date, _time) = published.split_once('T').unwrap();
    let digest = release["surface"].as_str().unwrap();
    let hex = digest.trim_start_matches("sha256:");
    let recorded = json!({
        "session": release["capture"]["session"],
        "surface": read_json(surfaces_folder.join(format!("{hex}.json"))),
    });
    json!({
        "ecosystem": "npm",
        "name": name,
        "version": release["version"],
        "published": date,
        "manifest": {"bin": {"server": "server.js"}},
        "files": {"server.js": SERVER, "recorded.json": recorded.to_string()},
    })
}
