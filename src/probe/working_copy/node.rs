//! Reads a Node.js project's manifest.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn outermost_modules(path: &Path) -> Option<&Path> {
    path.ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last()
}

/// The file that `npx FOLDER` runs: the only one in `bin`, or the one named as the package is.
pub fn executable(folder: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(folder.join("package.json")).ok()?;
    let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let file = match &manifest["bin"] {
        Value::Object(by_name) => {
            let files: BTreeSet<&str> = by_name.values().filter_map(Value::as_str).collect();
            if files.len() == 1 {
                files.first()?
            } else {
                let unscoped = manifest["name"].as_str()?.rsplit('/').next()?;
                by_name.get(unscoped)?.as_str()?
            }
            .to_owned()
        }
        single => single.as_str()?.to_owned(),
    };
    Some(folder.join(file))
}
