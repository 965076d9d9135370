//! Says which folder an entry's relative paths and `${workspaceFolder}` start from.

use std::path::{Component, Path, PathBuf};

use super::entry::{Entry, Target};
use super::expand::names_workspace;
use super::launcher::ProjectCommand;

/// The folders in which clients keep a project's settings.
const SETTINGS_FOLDERS: [&str; 14] = [
    ".vscode",
    ".cursor",
    ".amazonq",
    ".claude",
    ".claude-plugin",
    ".cursor-plugin",
    ".codex",
    ".continue",
    ".gemini",
    ".kiro",
    ".opencode",
    ".roo",
    ".windsurf",
    ".zed",
];

impl Entry {
    /// The config file's folder, or the project that the file is a client's setting of.
    pub fn workspace(&self) -> PathBuf {
        if let Some(project) = &self.project
            && let Ok(project) = project.canonicalize()
        {
            return project;
        }
        let folder = self.folder();
        let Some(project) = project_around(&folder) else {
            return folder;
        };
        let paths = self.possible_paths();
        let names_project = paths.iter().any(|path| names_workspace(path));
        let is_written_from_folder = paths
            .iter()
            .any(|path| tells_its_origin(Path::new(path)) && folder.join(path).exists());
        if is_written_from_folder && !names_project {
            return folder;
        }
        project.to_owned()
    }

    /// Whether the entry would start something else if it were moved to another folder.
    pub fn needs_its_folder(&self) -> bool {
        if self
            .possible_paths()
            .iter()
            .any(|path| names_workspace(path))
        {
            return true;
        }
        let Target::Program(program) = self.target.unwrapped() else {
            return false;
        };
        let Some(command) = ProjectCommand::parse(&program.command, &program.args) else {
            return false;
        };
        let folders = [command.project, command.directory, program.cwd];
        !folders.iter().flatten().any(|path| path.starts_with('/'))
    }

    /// Whether the entry starts something in this folder by a relative path.
    pub(super) fn names_files_in(&self, folder: &Path) -> bool {
        let is_in_folder = |path: &&str| {
            !path.is_empty() && Path::new(path).is_relative() && folder.join(path).is_file()
        };
        self.needs_its_folder() || self.possible_paths().iter().any(is_in_folder)
    }

    fn possible_paths(&self) -> Vec<&str> {
        let mut paths: Vec<&str> = self.mounts.iter().map(String::as_str).collect();
        if let Target::Program(program) = &self.target {
            paths.push(&program.command);
            paths.extend(program.args.iter().map(String::as_str));
            paths.extend(program.cwd.as_deref());
        }
        paths
    }
}

/// An absolute path and `.` exist from every folder, so they do not show which one was meant.
fn tells_its_origin(path: &Path) -> bool {
    path.is_relative() && path.components().any(|part| part != Component::CurDir)
}

/// `project` for `project/.vscode` or `project/.continue/mcpServers`. Settings in the home folder
/// belong to no project.
fn project_around(folder: &Path) -> Option<&Path> {
    let is_settings_folder =
        |path: &&Path| SETTINGS_FOLDERS.iter().any(|name| path.ends_with(name));
    let project = folder
        .ancestors()
        .take(2)
        .find(is_settings_folder)?
        .parent()?;
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    (home.as_deref() != Some(project)).then_some(project)
}
