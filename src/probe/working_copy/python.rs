//! Reads a Python project's virtual environment, and what a script says that it needs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use toml::de::{DeTable, DeValue};
use url::Url;

use super::root::{enclosing_folders, has_manifest};
use crate::text::pattern;

const ENVIRONMENT_NAMES: [&str; 2] = [".venv", "venv"];
const SDK_MODULES: [&str; 2] = ["mcp", "fastmcp"];

/// A script's inline metadata, as PEP 723 defines it.
static INLINE_METADATA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^# /// script\r?\n(?<body>(?:#.*\n)*?)# ///\s*$"));
static COMMENT_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^# ?"));

/// A virtual environment, or the prefix that an interpreter is installed in.
pub struct PythonEnvironment {
    pub folder: PathBuf,
}

impl PythonEnvironment {
    /// The environment of the project that this folder is in.
    pub fn around(start: &Path) -> Option<Self> {
        for folder in enclosing_folders(start) {
            for name in ENVIRONMENT_NAMES {
                if let Some(environment) = Self::at(&folder.join(name)) {
                    return Some(environment);
                }
            }
        }
        None
    }

    pub fn at(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        folder
            .join("pyvenv.cfg")
            .is_file()
            .then_some(Self { folder })
    }

    /// The virtual environment that has this executable in its `bin` folder.
    pub fn of_executable(executable: &Path) -> Option<Self> {
        Self::at(executable.parent()?.parent()?)
    }

    pub fn executable(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join("bin").join(name);
        (!name.contains('/') && path.is_file()).then_some(path)
    }

    /// The source folders of the projects that are installed as editable.
    pub fn editable_projects(&self) -> Vec<PathBuf> {
        let mut projects = Vec::new();
        for path in installed_in(&self.folder) {
            if let Some(project) = editable_source(&path)
                && has_manifest(&project)
            {
                projects.push(project);
            }
        }
        projects
    }

    /// Goes by the package's name alone, whatever versions the requirement asks for.
    pub fn has_package(&self, requirement: &str) -> bool {
        let is_in_name = |c: &char| c.is_ascii_alphanumeric() || "-_.".contains(*c);
        let name: String = requirement.chars().take_while(is_in_name).collect();
        let prefix = format!("{}-", name.to_lowercase().replace(['-', '.'], "_"));
        installed_names(&self.folder)
            .iter()
            .any(|found| found.starts_with(&prefix) && found.ends_with(".dist-info"))
    }

    /// Whether this environment has what a server needs, and the given interpreter lacks it.
    /// `module` is what `-m` names, unless the working folder has it.
    pub fn is_needed_instead_of(&self, interpreter: &Path, module: Option<&str>) -> bool {
        let own = installed_names(&self.folder);
        let mut other = Vec::new();
        if let Some(prefix) = interpreter.parent().and_then(Path::parent) {
            other.extend(installed_names(prefix));
            other.extend(installed_names(&prefix.join("local")));
        }
        let has_sdk = |names: &[String]| names.iter().any(|name| SDK_MODULES.contains(&&**name));
        if has_sdk(&own) && !has_sdk(&other) {
            return true;
        }
        let Some(module) = module.map(str::to_lowercase) else {
            return false;
        };
        let is_module = |name: &String| name.trim_end_matches(".py") == module;
        let may_be_here = own.iter().any(is_module) || !self.editable_projects().is_empty();
        may_be_here && !other.iter().any(is_module)
    }
}

/// Everything in the `site-packages` folders under a prefix.
fn installed_in(prefix: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for library in children(&prefix.join("lib")) {
        paths.extend(children(&library.join("site-packages")));
        paths.extend(children(&library.join("dist-packages")));
    }
    paths
}

fn installed_names(prefix: &Path) -> Vec<String> {
    installed_in(prefix)
        .iter()
        .filter_map(|path| Some(path.file_name()?.to_str()?.to_lowercase()))
        .collect()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Installers record where a package came from as PEP 610 says.
fn editable_source(dist_info: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(dist_info.join("direct_url.json")).ok()?;
    let origin: Value = serde_json::from_str(&text).ok()?;
    if origin["dir_info"]["editable"] != true {
        return None;
    }
    Url::parse(origin["url"].as_str()?)
        .ok()?
        .to_file_path()
        .ok()
}

/// The requirements in a script's inline metadata.
pub fn inline_requirements(script: &Path) -> Vec<String> {
    let text = fs::read_to_string(script).unwrap_or_default();
    let Some(block) = INLINE_METADATA.captures(&text) else {
        return Vec::new();
    };
    let metadata = COMMENT_MARK.replace_all(&block["body"], "");
    strings_at(&metadata, &["dependencies"])
}

/// Whether the nearest `pyproject.toml` names anything that has to be installed.
pub fn needs_environment(start: &Path) -> bool {
    let manifest = enclosing_folders(start)
        .iter()
        .find_map(|folder| fs::read_to_string(folder.join("pyproject.toml")).ok());
    let Some(manifest) = manifest else {
        return false;
    };
    manifest.contains("[build-system]")
        || !strings_at(&manifest, &["project", "dependencies"]).is_empty()
}

/// The strings of the array at this path of keys in a TOML text.
fn strings_at(text: &str, keys: &[&str]) -> Vec<String> {
    let Ok(table) = DeTable::parse(text) else {
        return Vec::new();
    };
    let root = DeValue::Table(table.into_inner());
    let found = keys
        .iter()
        .try_fold(&root, |value, key| Some(value.get(*key)?.get_ref()));
    let Some(DeValue::Array(items)) = found else {
        return Vec::new();
    };
    items
        .iter()
        .filter_map(|item| Some(item.get_ref().as_str()?.to_owned()))
        .collect()
}
