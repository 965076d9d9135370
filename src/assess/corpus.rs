//! Real servers' answers from `../shared/corpus`, for tests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::surface::{Kind, Surface};
use crate::testing::shared_file;

/// Each package's surfaces, oldest first.
pub fn corpus() -> BTreeMap<String, Vec<Surface>> {
    let mut packages = BTreeMap::new();
    for folder in paths_in(&shared_file("corpus")) {
        let mut files = paths_in(&folder);
        files.sort_by_key(|file| version_numbers(file));
        let surfaces = files.iter().map(|file| read_surface(file)).collect();
        let package = folder.file_name().unwrap().to_str().unwrap();
        packages.insert(package.to_owned(), surfaces);
    }
    packages
}

fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The numbers in a file name such as `1.2.10.json`.
fn version_numbers(file: &Path) -> Vec<Option<u64>> {
    let version = file.file_stem().unwrap().to_str().unwrap();
    let parts = version.split(['.', '-']);
    parts.map(|part| part.parse().ok()).collect()
}

fn read_surface(file: &Path) -> Surface {
    let answer = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    surface_of_answer(&answer)
}

/// A surface that covers every part, from an object in the corpus's format.
pub fn surface_of_answer(answer: &Value) -> Surface {
    let mut surface = Surface::default();
    let instructions = &answer["initialize"]["instructions"];
    surface.set_definitions(
        Kind::Instructions,
        instructions.is_string().then_some(instructions),
    );
    for (kind, key) in [
        (Kind::Tool, "tools"),
        (Kind::Prompt, "prompts"),
        (Kind::ResourceTemplate, "resourceTemplates"),
    ] {
        surface.set_definitions(kind, answer[key].as_array().into_iter().flatten());
    }
    surface
}
