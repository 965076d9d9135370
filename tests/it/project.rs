//! The docs keep up with the command line, and imports follow the flow.

use std::path::Path;

use crate::support::Watch;

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn files(folder: &str) -> Vec<std::path::PathBuf> {
    let all = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    all.into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect()
}

#[test]
fn every_command_and_option_is_documented() {
    let docs: String = files("docs")
        .iter()
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .map(read)
        .collect();
    let watch = Watch::new();
    let help = watch.ok("--help").stdout;
    let lines = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = lines
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.len() > 12);
    let mut missing = Vec::new();
    for command in commands.into_iter().filter(|command| *command != "help") {
        let help = watch.ok(&format!("{command} --help")).stdout;
        let options = help
            .split_whitespace()
            .filter(|word| word.starts_with("--"))
            .map(|word| word.trim_end_matches(|c: char| !c.is_alphabetic()));
        missing.extend(
            options
                .chain([command])
                .filter(|word| !docs.contains(word))
                .map(|word| format!("{command} {word}")),
        );
    }
    assert_eq!(missing, [""; 0]);
    watch.ok("completions bash").says("--fail-on");
    watch.ok("man").says(".TH driftlog 1");
}

#[test]
fn no_module_imports_against_the_flow() {
    let architecture = read("ARCHITECTURE.md");
    let rows = architecture
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let order: Vec<&str> = rows.collect();
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in files("src")
        .iter()
        .filter(|path| path.extension().is_some_and(|end| end == "rs"))
    {
        let module = path
            .strip_prefix(&src)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        if ["lib", "main", "testing"].contains(&module) {
            continue;
        }
        let rank = order
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("ARCHITECTURE.md lacks {module}"));
        let text = read(path);
        for later in &order[rank + 1..] {
            let imports = ["::", ";"]
                .iter()
                .any(|end| text.contains(&format!("crate::{later}{end}")));
            assert!(!imports, "{} imports {later}", path.display());
        }
        if ["assess", "drift", "analysis"].contains(&module)
            && !path.to_str().unwrap().contains("test")
            && !path.ends_with("corpus.rs")
        {
            assert!(
                ["std::fs", "std::process", "::now()", "std::env"]
                    .iter()
                    .all(|impure| !text.contains(impure)),
                "{}",
                path.display()
            );
        }
    }
}
