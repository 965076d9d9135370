//! What the tests share.
//!
//! - `watch`: a dataset in a temporary git repository, driven through the real binary.
//! - `ran`: a finished command, and assertions about it.
//! - `listener`: servers of the tests' own, on loopback.
//! - `published`: packages for the loopback registry.
//! - `services`, with `services.py`: GitHub's API and a Slack webhook.
//! - `values`: builds and picks apart JSON.
//! - `mock.py`, `packages.py` and `registry.py`: an MCP server, a package registry and an MCP registry.

mod listener;
mod published;
mod ran;
mod services;
mod values;
mod watch;

use std::path::{Path, PathBuf};

pub use listener::{Hosted, Registry};
pub use published::{npm_package, pypi_package};
pub use ran::Ran;
pub use services::Services;
pub use values::{crashing, pick, pluck, read_json, saying, tool};
pub use watch::Watch;

/// The root of this repository.
pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Debian's own where there is one: a version manager's shim would slow every start.
pub fn python() -> &'static str {
    if Path::new("/usr/bin/python3").exists() {
        "/usr/bin/python3"
    } else {
        "python3"
    }
}

/// The path of a script in this folder.
pub fn script(name: &str) -> String {
    format!("{}/tests/it/support/{name}", project_root().display())
}

/// A path under `../shared`. A test that calls this is marked `#[ignore = "needs ../shared"]`.
pub fn shared_file(path: &str) -> PathBuf {
    let path = project_root().join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Every file under a folder, sorted, without looking inside `.git` or `target`.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "target");
    entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Every command that the help lists, with subcommands written as in `sample draw`.
pub fn command_names(watch: &Watch) -> Vec<String> {
    let mut names = Vec::new();
    for command in listed_commands(&watch.ok("--help").stdout) {
        names.push(command.to_owned());
        let help = watch.ok(&format!("{command} --help")).stdout;
        for subcommand in listed_commands(&help) {
            names.push(format!("{command} {subcommand}"));
        }
    }
    names
}

fn listed_commands(help: &str) -> Vec<&str> {
    let section = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    // A line with a deeper indent continues a description.
    section
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}
