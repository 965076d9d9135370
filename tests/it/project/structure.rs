//! Imports follow the layers and form no cycle, and every type has a name of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::assert_no_problems;
use super::modules::{Library, ModulePath};
use crate::support::project_root;

/// Modules that touch no file, process, variable or clock.
const PURE_MODULES: [&str; 3] = ["assess", "drift", "analysis"];

/// Names that several modules use by convention, each for a type of its own.
const CONVENTIONAL_NAMES: [&str; 2] = ["Args", "Result"];

/// The modules in ARCHITECTURE.md's table, from the lowest layer to the highest.
fn documented_layers() -> Vec<String> {
    let architecture = std::fs::read_to_string(project_root().join("ARCHITECTURE.md")).unwrap();
    let rows = architecture
        .lines()
        .skip_while(|line| !line.starts_with("| module |"))
        .take_while(|line| line.starts_with('|'));
    rows.filter_map(|row| row.split('`').nth(1))
        .map(str::to_owned)
        .collect()
}

fn layering_problems(library: &Library, layers: &[String]) -> Vec<String> {
    let layer_of = |path: &ModulePath| layers.iter().position(|name| path.first() == Some(name));
    let mut problems = BTreeSet::new();
    for (path, module) in &library.modules {
        // The root and the unit tests' helpers belong to no layer.
        if path.is_empty() || path[0] == "testing" {
            continue;
        }
        let Some(layer) = layer_of(path) else {
            problems.insert(format!("ARCHITECTURE.md lacks {}", path[0]));
            continue;
        };
        for written in module.paths.iter().chain(&module.test_paths) {
            for target in library.targets(path, &written.segments) {
                if layer_of(&target) > Some(layer) {
                    problems.insert(format!("{} imports {}", path.join("::"), target[0]));
                }
            }
        }
    }
    problems.into_iter().collect()
}

fn impurities(library: &Library) -> Vec<String> {
    let mut problems = Vec::new();
    for (path, module) in &library.modules {
        if !PURE_MODULES
            .iter()
            .any(|name| path.starts_with(&[name.to_string()]))
        {
            continue;
        }
        for written in &module.paths {
            let segments: Vec<&str> = written.segments.iter().map(String::as_str).collect();
            if matches!(
                segments[..],
                ["std", "fs" | "process" | "env", ..] | [.., "now"]
            ) {
                problems.push(format!("{} uses {}", path.join("::"), segments.join("::")));
            }
        }
    }
    problems
}

/// For each module, the siblings that it imports, each with one of the paths that do so.
type SiblingImports = BTreeMap<ModulePath, BTreeMap<ModulePath, String>>;

/// An import anywhere inside a module counts as that module's. A parent is no sibling of its child.
fn sibling_imports(library: &Library) -> SiblingImports {
    let mut imports = SiblingImports::new();
    for (path, module) in &library.modules {
        for written in &module.paths {
            for target in library.targets(path, &written.segments) {
                let Some(fork) = path.iter().zip(&target).position(|(a, b)| a != b) else {
                    continue;
                };
                let example = format!("{} uses {}", path.join("::"), written.segments.join("::"));
                let siblings = imports.entry(path[..=fork].to_vec()).or_default();
                siblings.entry(target[..=fork].to_vec()).or_insert(example);
            }
        }
    }
    imports
}

fn leads_to(imports: &SiblingImports, start: &ModulePath, goal: &ModulePath) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        if seen.insert(module)
            && let Some(siblings) = imports.get(module)
        {
            pending.extend(siblings.keys());
        }
    }
    seen.contains(goal)
}

/// The imports that are part of a cycle.
fn cyclic_imports(library: &Library) -> Vec<String> {
    let imports = sibling_imports(library);
    let mut problems = Vec::new();
    for (module, siblings) in &imports {
        for (sibling, example) in siblings {
            if leads_to(&imports, sibling, module) {
                problems.push(example.clone());
            }
        }
    }
    problems
}

fn repeated_type_names(library: &Library) -> Vec<String> {
    let mut modules_by_name = BTreeMap::<&str, Vec<String>>::new();
    for (path, module) in &library.modules {
        for name in &module.types {
            modules_by_name
                .entry(name)
                .or_default()
                .push(path.join("::"));
        }
    }
    modules_by_name
        .into_iter()
        .filter(|(name, modules)| modules.len() > 1 && !CONVENTIONAL_NAMES.contains(name))
        .map(|(name, modules)| format!("{name} is in {}", modules.join(", ")))
        .collect()
}

#[test]
fn no_module_imports_a_higher_layer() {
    let problems = layering_problems(&Library::of_project(), &documented_layers());
    assert_no_problems(&problems);
}

#[test]
fn pure_modules_touch_nothing_outside() {
    assert_no_problems(&impurities(&Library::of_project()));
}

#[test]
fn sibling_modules_form_no_import_cycle() {
    assert_no_problems(&cyclic_imports(&Library::of_project()));
}

#[test]
fn no_two_types_share_a_name() {
    assert_no_problems(&repeated_type_names(&Library::of_project()));
}

#[test]
fn an_import_of_a_higher_layer_is_found_however_it_is_written() {
    let problems_with = |source: &str| {
        let library = Library::of_files(&[
            ("lib.rs", "mod low; mod middle; mod high;"),
            ("low.rs", "pub struct A;"),
            ("middle.rs", source),
            ("high.rs", "pub use crate::low::A; pub struct B;"),
        ]);
        layering_problems(&library, &["low", "middle", "high"].map(str::to_owned))
    };
    for source in [
        "use crate::high;",
        "use crate::high::*;",
        "use crate::high::A;",
        "use super::high as other;",
        "use crate::{low, high};",
        "use crate::{\n    low::{self, A as C},\n    high::{B},\n};",
        "use {std::fmt, crate::{high::B}};",
        "fn f() { let quote = '\"'; println!(\"{}\", crate::high::B); }",
        "fn f<'a>(_: &'a str) -> Vec<crate::high::B> { todo!() }",
        "#[cfg(test)] use crate::high::B;",
    ] {
        assert_eq!(problems_with(source), ["middle imports high"], "{source}");
    }
    for source in [
        "use crate::{low::{high, A}};",
        "// use crate::high::B;",
        "const TEXT: &str = r#\"\" crate::high::B\"#;",
    ] {
        assert_no_problems(&problems_with(source));
    }
}

#[test]
fn a_module_that_the_architecture_lacks_is_found() {
    let library = Library::of_files(&[("lib.rs", "mod new {}")]);
    assert_eq!(
        layering_problems(&library, &[]),
        ["ARCHITECTURE.md lacks new"]
    );
}

#[test]
fn an_impure_module_is_found() {
    let source = "
        mod drift { use std::{fmt, fs}; fn f() { Utc::now(); } #[cfg(test)] use std::env; }
        mod cli { use std::fs; }";
    assert_eq!(
        impurities(&Library::of_files(&[("lib.rs", source)])),
        ["drift uses std::fs", "drift uses Utc::now"]
    );
}

#[test]
fn a_cycle_is_found_through_re_exports_and_submodules() {
    let problems_with = |source: &str| {
        cyclic_imports(&Library::of_files(&[
            ("lib.rs", "mod m;"),
            (
                "m/mod.rs",
                "mod a; mod b; mod c; pub use a::A; pub struct Own;",
            ),
            ("m/a.rs", "use super::b::B; pub struct A;"),
            ("m/b.rs", "mod inner { use crate::m::c::C; } pub struct B;"),
            ("m/c.rs", source),
        ]))
    };
    for (source, path) in [
        ("use super::a::A;", "super::a::A"),
        ("use super::{A, Own};", "super::A"),
        ("fn f(_: crate::m::A) {}", "crate::m::A"),
    ] {
        let closing = format!("m::c uses {path}");
        assert_eq!(
            problems_with(source),
            [
                "m::a uses super::b::B",
                "m::b::inner uses crate::m::c::C",
                &closing
            ]
        );
    }
    assert_no_problems(&problems_with("use super::Own;"));
    assert_no_problems(&problems_with(
        "#[cfg(test)] mod tests { use crate::m::A; }",
    ));
}

#[test]
fn a_repeated_type_name_is_found_outside_test_code() {
    let source = "
        mod a { struct Step; struct Args; struct Once; type Day = u8; impl T for Step { type Err = (); } }
        mod b { enum Step {} struct Args; fn f() { struct Day; } impl T for Step { type Err = (); } }
        #[cfg(test)] mod tests { struct Once; }";
    assert_eq!(
        repeated_type_names(&Library::of_files(&[("lib.rs", source)])),
        ["Day is in a, b", "Step is in a, b"]
    );
}
