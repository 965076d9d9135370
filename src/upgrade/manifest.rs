//! Finds the version that a working copy declares.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::watchlist::Source;

/// Each kind of manifest, with the keys that may lead to its version.
const MANIFESTS: [(&str, &[&[&str]]); 3] = [
    ("package.json", &[&["version"]]),
    (
        "pyproject.toml",
        &[&["project", "version"], &["tool", "poetry", "version"]],
    ),
    ("Cargo.toml", &[&["package", "version"]]),
];
/// What lies in these is a dependency's or a runtime's.
const INSTALL_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

#[derive(Clone)]
pub struct DeclaredVersion {
    pub version: String,
    pub manifest: &'static str,
}

/// `words` are the command and its arguments, and `folder` is where it runs.
pub fn declared_version(words: &[String], folder: &Path) -> Option<DeclaredVersion> {
    let folder = folder.canonicalize().ok()?;
    let start = named_path(words, &folder).unwrap_or_else(|| folder.clone());
    let is_python = words.iter().any(|word| suggests_python(word));
    let home = std::env::home_dir();
    for candidate in start.ancestors() {
        if Some(candidate) == home.as_deref() {
            break;
        }
        let mut versions = versions_in(candidate);
        if is_python {
            // Such a project may have a package.json for its tooling.
            versions.retain(|declared| declared.manifest == "pyproject.toml");
        }
        if let Some(declared) = versions.into_iter().next() {
            return Some(declared);
        }
        // A project whose version is computed must not get that of a project around it.
        let is_project = candidate.join("pyproject.toml").exists();
        if is_project || candidate == folder || candidate.join(".git").exists() {
            break;
        }
    }
    None
}

/// The first script, executable or project folder that the command names.
fn named_path(words: &[String], folder: &Path) -> Option<PathBuf> {
    for (index, word) in words.iter().enumerate() {
        let written = word.rsplit('=').next().unwrap_or(word);
        let Ok(path) = folder.join(written).canonicalize() else {
            continue;
        };
        let is_installed = path
            .components()
            .any(|part| INSTALL_FOLDERS.iter().any(|name| part.as_os_str() == *name));
        let is_runtime = index == 0 && !(written.contains('/') && path.starts_with(folder));
        let is_data_folder = path.is_dir() && !has_manifest(&path);
        if !is_installed && !is_runtime && !is_data_folder {
            return Some(path);
        }
    }
    None
}

fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|(name, _)| folder.join(name).exists())
}

fn suggests_python(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    matches!(name, "uv" | "uvx")
        || name.starts_with("python")
        || name.ends_with(".py")
        || word.contains("venv/")
}

fn versions_in(folder: &Path) -> Vec<DeclaredVersion> {
    let mut versions = Vec::new();
    for (manifest, places) in MANIFESTS {
        let Ok(source) = Source::read(&folder.join(manifest)) else {
            continue;
        };
        let text_at = if manifest.ends_with(".json") {
            json_text_at
        } else {
            toml_text_at
        };
        if let Some(version) = places.iter().find_map(|keys| text_at(source.text(), keys)) {
            versions.push(DeclaredVersion { version, manifest });
        }
    }
    versions
}

fn json_text_at(text: &str, keys: &[&str]) -> Option<String> {
    let root: Value = serde_json::from_str(text).ok()?;
    let value = keys.iter().fold(&root, |value, key| &value[key]);
    value.as_str().map(str::to_owned)
}

fn toml_text_at(text: &str, keys: &[&str]) -> Option<String> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let mut value = &root;
    for key in keys {
        value = value.get(*key)?.get_ref();
    }
    value.as_str().map(str::to_owned)
}
