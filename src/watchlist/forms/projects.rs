//! Adds the servers that Claude Code's `~/.claude.json` lists under `projects`.

use std::path::Path;

use crate::watchlist::Entry;

/// Adds a project's server to the file's entries, under a name that is free.
///
/// A server that is listed alike in several places is one entry. Otherwise the first keeps the name,
/// and a later one has its project's name added.
pub fn add(entries: &mut Vec<Entry>, mut entry: Entry, project: &Path) {
    entry.project = Some(project.to_owned());
    let written_name = entry.name.clone();
    let with_project = format!("{written_name}-{}", public_name(project));
    for attempt in 1.. {
        let name = entry.name.to_lowercase();
        let Some(holder) = entries
            .iter_mut()
            .find(|other| other.name.to_lowercase() == name)
        else {
            break;
        };
        if holder.digest() == entry.digest() && !entry.names_files_in(project) {
            holder.disabled &= entry.disabled;
            return;
        }
        entry.name = match attempt {
            1 => with_project.clone(),
            _ => format!("{with_project}-{attempt}"),
        };
    }
    entries.push(entry);
}

/// The home folder's name is the user's, which is never recorded.
fn public_name(project: &Path) -> String {
    let path = project.to_string_lossy().replace('\\', "/");
    let mut parts = path.trim_end_matches('/').rsplit('/');
    let name = parts.next().unwrap_or_default();
    let is_home = matches!(parts.next(), Some("home" | "Users"))
        || std::env::home_dir().is_some_and(|home| home == project);
    if is_home || name.is_empty() {
        return "home".to_owned();
    }
    name.to_owned()
}
