//! Finds the project that a file or folder belongs to.

use std::fs;
use std::path::Path;

use super::node;

const MANIFESTS: [&str; 5] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "requirements.txt",
    "deno.json",
];
const SOURCE_EXTENSIONS: [&str; 11] = [
    "py", "js", "mjs", "cjs", "ts", "mts", "cts", "tsx", "rb", "php", "sh",
];
/// A manifest that was left in one of these does not make it a project.
const SHARED_FOLDERS: [&str; 6] = ["/tmp", "/var/tmp", "/opt", "/srv", "/mnt", "/usr/local"];

pub fn is_source_file(path: &Path) -> bool {
    let has_extension = |known: &&str| path.extension().is_some_and(|found| found == *known);
    SOURCE_EXTENSIONS.iter().any(has_extension) && path.is_file()
}

pub fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|name| folder.join(name).is_file())
}

pub fn has_installed_dependencies(folder: &Path) -> bool {
    folder.join("node_modules").is_dir() || folder.join(".venv/pyvenv.cfg").is_file()
}

/// This folder and those around it, up to the top of its repository. It stops short of the home
/// folder, and of any folder that holds more than one project's files.
pub fn enclosing_folders(start: &Path) -> Vec<&Path> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let mut folders = Vec::new();
    for folder in start.ancestors() {
        let holds_home = home.as_ref().is_some_and(|home| home.starts_with(folder));
        let is_shared = SHARED_FOLDERS.iter().any(|path| folder == Path::new(path));
        if holds_home || is_shared || folder.parent().is_none() {
            break;
        }
        folders.push(folder);
        if folder.join(".git").exists() {
            break;
        }
    }
    folders
}

/// The nearest folder with a manifest, or the one around it that holds its dependencies.
pub fn project_of(path: &Path) -> Option<&Path> {
    if let Some(modules) = node::outermost_modules(path) {
        return Some(modules);
    }
    let mut root: Option<&Path> = None;
    for folder in enclosing_folders(path) {
        let has_dependencies = has_installed_dependencies(folder);
        let is_better = match root {
            None => has_manifest(folder) || has_dependencies,
            Some(inner) => {
                let lends_dependencies = has_dependencies && !has_installed_dependencies(inner);
                lends_dependencies || is_workspace(folder)
            }
        };
        if is_better {
            root = Some(folder);
        }
    }
    root
}

/// Whether the folder declares that the projects in it are installed together.
fn is_workspace(folder: &Path) -> bool {
    let mentions = |file: &str, text: &str| {
        let path = folder.join(file);
        path.is_file() && fs::read_to_string(path).is_ok_and(|found| found.contains(text))
    };
    mentions("package.json", "\"workspaces\"")
        || mentions("pnpm-workspace.yaml", "packages")
        || mentions("pyproject.toml", "[tool.uv.workspace]")
}
