//! Every command and option is documented.

use regex::Regex;

use super::assert_no_problems;
use crate::support::{Watch, command_names, files_under, project_root};

fn all_docs() -> String {
    let mut docs = String::new();
    for path in files_under(&project_root().join("docs")) {
        if path.extension().is_some_and(|extension| extension == "md") {
            docs += &std::fs::read_to_string(path).unwrap();
        }
    }
    docs
}

/// The long options that a help text defines. Those that a description mentions are indented further.
fn long_options(help: &str) -> Vec<&str> {
    let definition = Regex::new(r"(?m)^(?: {6}|  -\w, )(--[\w-]+)").unwrap();
    definition
        .captures_iter(help)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

/// Whether `text` follows something that matches `before`, and is not the start of a longer word or option.
fn mentions(docs: &str, before: &str, text: &str) -> bool {
    let pattern = format!(r"(?:{before}){}(?:$|[^\w-])", regex::escape(text));
    Regex::new(&pattern).unwrap().is_match(docs)
}

/// What the docs lack of a command and its options.
fn undocumented(command: &str, help: &str, docs: &str) -> Vec<String> {
    let mut missing = Vec::new();
    // Many commands are ordinary words, so only a mention as code counts.
    if !mentions(docs, "`|driftlog ", command) {
        missing.push(command.to_owned());
    }
    for option in long_options(help) {
        if !mentions(docs, r"^|[^\w-]", option) {
            missing.push(format!("{command} {option}"));
        }
    }
    missing
}

#[test]
fn every_command_and_option_is_documented() {
    let watch = Watch::new();
    let commands = command_names(&watch);
    assert!(commands.contains(&"check".to_owned()));
    assert!(commands.contains(&"sample draw".to_owned()));

    let docs = all_docs();
    let mut missing = Vec::new();
    for command in commands {
        let help = watch.ok(&format!("{command} --help")).stdout;
        assert!(long_options(&help).contains(&"--help"), "{help}");
        missing.extend(undocumented(&command, &help, &docs));
    }
    assert_no_problems(&missing);
}

#[test]
fn part_of_a_longer_word_is_not_documentation() {
    let help = "Options:
      --by <NAME>    Who approves
      --fail-on      When to fail; see
                     --mentioned
  -j, --jobs <JOBS>  How many
      --note         Why";
    let docs = "We check with `checked`, `--by-server`, `--fail-on-alarm` and `--note`.";
    assert_eq!(
        undocumented("check", help, docs),
        ["check", "check --by", "check --fail-on", "check --jobs"]
    );
    let docs = "`driftlog check --by NAME --fail-on=high [--jobs N] --note`";
    assert_no_problems(&undocumented("check", help, docs));
}

#[test]
fn completions_and_the_man_page_are_printed() {
    let watch = Watch::new();
    watch.ok("completions bash").says("--fail-on");
    watch.ok("man").says(".TH driftlog 1");
}
