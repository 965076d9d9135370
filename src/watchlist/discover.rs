//! Finds a folder's list of servers: `servers.json`, or else a client's config for that project.

use std::path::{Path, PathBuf};

use super::{Source, forms};

/// driftlog's own list. Where it exists, no other file is looked at.
pub const WATCHLIST_FILE: &str = "servers.json";

/// The files that hold nothing but servers, in the order in which they are preferred.
const SERVER_FILES: [&str; 7] = [
    ".mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    ".roo/mcp.json",
    ".kiro/settings/mcp.json",
    ".amazonq/mcp.json",
    "mcp.json",
];
/// The files that hold a client's other settings too. They come after those above.
const SETTINGS_FILES: [&str; 6] = [
    ".codex/config.toml",
    ".gemini/settings.json",
    ".zed/settings.json",
    "opencode.json",
    "opencode.jsonc",
    ".vscode/settings.json",
];
/// Continue keeps a file for each server here. Together they are one list, which comes last.
const CONTINUE_FOLDER: &str = ".continue/mcpServers";
const CONTINUE_ENDINGS: [&str; 3] = ["yaml", "yml", "json"];

/// Paths are relative to the folder that was searched.
pub struct FoundConfigs {
    /// `servers.json` where nothing was found, so that reading it gives the usual error.
    pub used: Vec<PathBuf>,
    /// Other clients' configs that list servers.
    pub unused: Vec<PathBuf>,
}

impl FoundConfigs {
    pub fn in_folder(folder: &Path) -> Self {
        let mut lists = Vec::new();
        // A broken symbolic link counts, so that another list never silently takes its place.
        if folder.join(WATCHLIST_FILE).symlink_metadata().is_err() {
            lists = client_lists(folder);
        }
        let mut lists = lists.into_iter();
        Self {
            used: lists.next().unwrap_or(vec![WATCHLIST_FILE.into()]),
            unused: lists.flatten().collect(),
        }
    }

    pub fn is_of_a_client(&self) -> bool {
        self.used != [Path::new(WATCHLIST_FILE)]
    }
}

/// Each client's list, as the files that make it up, the preferred one first.
fn client_lists(folder: &Path) -> Vec<Vec<PathBuf>> {
    let mut lists = Vec::new();
    for file in SERVER_FILES {
        if may_list_servers(&folder.join(file), |_| true) {
            lists.push(vec![file.into()]);
        }
    }
    for file in SETTINGS_FILES {
        if may_list_servers(&folder.join(file), mentions_servers) {
            lists.push(vec![file.into()]);
        }
    }
    let of_continue = continue_files(folder);
    if !of_continue.is_empty() {
        lists.push(of_continue);
    }
    lists
}

/// A file that does not parse counts if `is_about_servers` says so of its text. Its mistake is
/// then reported, where passing it over would check some other list in its place.
fn may_list_servers(path: &Path, is_about_servers: fn(&str) -> bool) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(source) = Source::read(path) else {
        return is_about_servers("");
    };
    if source.text().trim().is_empty() {
        return false;
    }
    match source.syntax_tree() {
        Ok(tree) => forms::lists_servers(&tree),
        Err(_) => is_about_servers(source.text()),
    }
}

fn mentions_servers(text: &str) -> bool {
    text.contains("mcp") || text.contains("context_servers")
}

fn continue_files(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder.join(CONTINUE_FOLDER)) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for entry in entries.flatten() {
        let file = Path::new(CONTINUE_FOLDER).join(entry.file_name());
        let ending = file.extension().unwrap_or_default();
        let is_config = CONTINUE_ENDINGS.iter().any(|known| ending == *known);
        if is_config && may_list_servers(&entry.path(), |_| true) {
            files.push(file);
        }
    }
    files.sort();
    files
}
