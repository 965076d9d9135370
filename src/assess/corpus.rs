//! Real servers' answers, for tests.

use std::fs;

use serde_json::Value;

use crate::surface::{Kind, Surface};

/// Each package with its surfaces, oldest first. None where the shared folder is missing.
pub fn corpus() -> Option<Vec<(String, Vec<Surface>)>> {
    let mut packages = Vec::new();
    for folder in fs::read_dir(crate::testing::shared("corpus")?)
        .unwrap()
        .map(Result::unwrap)
    {
        let mut files: Vec<_> = fs::read_dir(folder.path())
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect();
        files.sort_by_key(|file| {
            let version = file.file_stem().unwrap().to_str().unwrap();
            version
                .split(['.', '-'])
                .map(|number| number.parse::<u64>().ok())
                .collect::<Vec<_>>()
        });
        let surfaces = files
            .iter()
            .map(|file| surface(&serde_json::from_slice(&fs::read(file).unwrap()).unwrap()));
        packages.push((
            folder.file_name().into_string().unwrap(),
            surfaces.collect(),
        ));
    }
    packages.sort_by(|a: &(String, _), b| a.0.cmp(&b.0));
    Some(packages)
}

/// A surface that covers every part, from an object in the corpus's format.
pub fn surface(answer: &Value) -> Surface {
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
