//! Supplies what a usage text asks for: a subcommand, required arguments, or the stdio transport.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::repair::complaints::{ServerOutput, mentions, variables_in};
use crate::scan::repair::draft::{Draft, HintSource};
use crate::scan::repair::hints::PackageHints;
use crate::scan::repair::values::{STDIO, first_value};
use crate::text::pattern;

/// The only subcommands that are taken from a usage text, the likeliest first.
const SERVING_SUBCOMMANDS: [&str; 6] = ["stdio", "serve", "mcp", "server", "start", "run"];
/// In a synopsis, these stand for other words and not for a value.
const NOT_VALUES: [&str; 4] = ["command", "subcommand", "cmd", "options"];

/// An error that names missing positional arguments. Each group is one way to word it.
static MISSING_POSITIONALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)missing (?:required )?argument:? ['"<]?(?<a>[a-z][\w-]*)|arguments are required: (?<b>[a-z][\w-]*(?:, [a-z][\w-]*)*)|(?:provide|specify|pass) (?:an? |the )?(?<c>[\w -]{1,40}?) as (?:an? |the )?(?:first )?(?:command[- ]line )?arg"#,
    )
});
/// The group is what follows `Usage:`.
static SYNOPSIS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^\W*usage:?\s+(.*)"));
static SYNOPSIS_OPTIONAL_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\[\]]*\]"));
/// `<name>` or `--flag <name>`.
static SYNOPSIS_ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:(?<flag>--[a-z][\w-]{0,40})[ =])?<(?<name>[A-Za-z][\w -]*)>"));
static MENTIONS_SUBCOMMANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:sub)?commands?\b|\{\w+(?:,[\w-]+)+\}"));
/// `{a,b}`, `<a|b>` or `(a, b)`.
static LIST_OF_CHOICES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[{<(]([\w-]+(?:[,|] ?[\w-]+)+)[}>)]"));

/// For a server that starts on HTTP. Its output or its README may show how to choose stdio.
pub fn select_stdio(draft: &Draft, output: &ServerOutput, hints: &PackageHints) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (text, source) in [
        (output.text, HintSource::Output),
        (hints.readme.as_str(), HintSource::Readme),
    ] {
        for (flag, value) in [("--stdio", None), ("--transport", Some(STDIO))] {
            if text.contains(flag) {
                let mut next = draft.next(source);
                next.add_flag(flag, value.map(str::to_owned));
                drafts.push(next);
            }
        }
        if let Some(name) = variables_in(text).find(|name| name.contains("TRANSPORT")) {
            let mut next = draft.next(source);
            next.set_variable(name, STDIO.to_owned());
            drafts.push(next);
        }
    }
    drafts
}

/// A program that only lists its subcommands wants the one that starts the server.
pub fn subcommand(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    if !MENTIONS_SUBCOMMANDS.is_match(output.text) {
        return Vec::new();
    }
    let offered = offered_subcommands(output.text);
    let mut drafts = Vec::new();
    for subcommand in SERVING_SUBCOMMANDS {
        if offered.contains(&subcommand) {
            let mut next = draft.next(HintSource::Output);
            next.add_subcommand(subcommand);
            drafts.push(next);
        }
    }
    drafts
}

/// The word that each indented row is about, and each word in a list of choices.
fn offered_subcommands(text: &str) -> Vec<&str> {
    let mut offered = Vec::new();
    for row in text.lines().filter(|line| line.starts_with([' ', '\t'])) {
        // The first column may start with the program's name, and end with arguments.
        let first_column = row.trim().split("  ").next().unwrap_or_default();
        let words = first_column.split(' ').take(3);
        let names = words.take_while(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
        let names: Vec<&str> = names.collect();
        let is_synopsis_of_program = names.len() == 1 && first_column.contains(" -");
        if !is_synopsis_of_program {
            offered.extend(names.last());
        }
    }
    for found in LIST_OF_CHOICES.captures_iter(text) {
        if let Some(choices) = found.get(1) {
            offered.extend(choices.as_str().split([',', '|', ' ']));
        }
    }
    offered
}

/// Those that an error names, or else those that the usage text requires.
pub fn required_arguments(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut next = draft.next(HintSource::Output);
    if let Some(error) = MISSING_POSITIONALS.captures(output.text) {
        let matched_groups = error.iter().skip(1).flatten();
        for name in matched_groups.flat_map(|names| names.as_str().split(", ")) {
            add_positional(&mut next, name, output);
        }
    } else if let Some(synopsis) = SYNOPSIS.captures(output.text) {
        let required_part = SYNOPSIS_OPTIONAL_PART.replace_all(&synopsis[1], "");
        for found in SYNOPSIS_ARGUMENT.captures_iter(&required_part) {
            match found.name("flag").map(|flag| flag.as_str()) {
                Some(flag) => next.add_flag(flag, Some(first_value(flag, output.text))),
                None => add_positional(&mut next, &found["name"], output),
            }
        }
    }
    vec![next]
}

fn add_positional(draft: &mut Draft, name: &str, output: &ServerOutput) {
    if !NOT_VALUES.iter().any(|word| mentions(name, word)) {
        draft.add_positional(name, first_value(name, output.text));
    }
}
