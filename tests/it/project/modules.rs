//! Reads the modules in `src`, with their imports and types.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{WrittenPath, is_word, items, paths, tokenise};
use crate::support::{files_under, project_root};

/// A module's path from the crate's root: `["drift", "schema"]`.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// The paths and the types of the code that is not test code.
    pub paths: Vec<WrittenPath>,
    pub types: Vec<String>,
    /// The paths under `#[cfg(test)]`.
    pub test_paths: Vec<WrittenPath>,
}

pub struct Library {
    /// The text of each file, by its path from `src`.
    files: BTreeMap<String, String>,
    pub modules: BTreeMap<ModulePath, Module>,
}

impl Library {
    pub fn of_project() -> Self {
        let src = project_root().join("src");
        let mut files = BTreeMap::new();
        for path in files_under(&src) {
            if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(&src).unwrap().display().to_string();
                files.insert(name, std::fs::read_to_string(path).unwrap());
            }
        }
        Self::read(files)
    }

    /// An invented library, from each file's name and text.
    pub fn of_files(files: &[(&str, &str)]) -> Self {
        let owned = files
            .iter()
            .map(|(name, text)| (name.to_string(), text.to_string()));
        Self::read(owned.collect())
    }

    fn read(files: BTreeMap<String, String>) -> Self {
        let tokens = tokenise(&files["lib.rs"]);
        let mut library = Self {
            files,
            modules: BTreeMap::new(),
        };
        library.add_module(&[], &tokens, false);
        library
    }

    fn add_module(&mut self, path: &[String], tokens: &[String], is_test_module: bool) {
        let mut module = Module::default();
        for item in items(tokens) {
            let is_test = is_test_module || is_marked_as_test(item);
            if let Some(declaration) = module_declaration(item) {
                self.add_child(path, declaration, is_test);
            } else if is_test {
                module.test_paths.extend(paths(item));
            } else {
                module.paths.extend(paths(item));
                module.types.extend(declared_types(item));
            }
        }
        self.modules.insert(path.to_vec(), module);
    }

    /// Adds the module that `NAME;` or `NAME {…}` declares.
    fn add_child(&mut self, parent: &[String], declaration: &[String], is_test: bool) {
        let path = [parent, &declaration[..1]].concat();
        if let [_name, _open, body @ .., _close] = declaration {
            self.add_module(&path, body, is_test);
            return;
        }
        let stem = path.join("/");
        let text = self
            .files
            .get(&format!("{stem}.rs"))
            .or(self.files.get(&format!("{stem}/mod.rs")))
            .unwrap_or_else(|| panic!("the module {stem} has no file"));
        self.add_module(&path, &tokenise(text), is_test);
    }

    /// The modules on which a path depends: the one that it names and, where that module only
    /// re-exports the item, those that the item comes from.
    pub fn targets(&self, from: &[String], segments: &[String]) -> BTreeSet<ModulePath> {
        let mut module = from.to_vec();
        let mut item = None;
        for segment in segments {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => module.truncate(module.len() - 1),
                "self" => {}
                _ if self.modules.contains_key(&child) => module = child,
                _ => {
                    item = Some(segment);
                    break;
                }
            }
        }

        let mut targets = BTreeSet::new();
        // A module's own imports are counted where they are written.
        if module == from {
            return targets;
        }
        for import in &self.modules[&module].paths {
            if item.is_some() && import.imported_as.as_ref() == item {
                targets.extend(self.targets(&module, &import.segments));
            }
        }
        targets.insert(module);
        targets
    }
}

fn is_marked_as_test(item: &[String]) -> bool {
    let marker = ["#", "[", "cfg", "(", "test", ")", "]"];
    header(item).windows(marker.len()).any(|run| run == marker)
}

/// The tokens before an item's body.
fn header(item: &[String]) -> &[String] {
    let body = item.iter().position(|token| token == "{");
    &item[..body.unwrap_or(item.len())]
}

/// What follows `mod`, if this item declares a module.
fn module_declaration(item: &[String]) -> Option<&[String]> {
    let keyword = header(item).iter().position(|token| token == "mod")?;
    Some(&item[keyword + 1..])
}

fn declared_types(item: &[String]) -> Vec<String> {
    let header_length = header(item).len();
    let mut names = Vec::new();
    for (index, pair) in item.windows(2).enumerate() {
        let declares_type = match pair[0].as_str() {
            "struct" | "enum" | "trait" => true,
            // Inside a body it is an associated type, whose name a trait dictates.
            "type" => index < header_length,
            _ => false,
        };
        if declares_type && is_word(&pair[1]) {
            names.push(pair[1].clone());
        }
    }
    names
}
