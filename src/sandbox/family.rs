//! Finds a process's descendants and threads, through `/proc`.

use std::fs;

/// In a sandbox, an orphan passes to the sandbox's first process, so none is lost.
pub fn with_descendants(pid: u32) -> Vec<u32> {
    let mut family = vec![pid];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        next += 1;
        for thread in entries_of(parent, "task") {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().flat_map(str::parse::<u32>));
        }
    }
    family
}

/// Empty where the process has gone, or the system has no `/proc`.
pub fn entries_of(pid: u32, folder: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let entries = fs::read_dir(format!("/proc/{pid}/{folder}"));
    entries.into_iter().flatten().flatten()
}
