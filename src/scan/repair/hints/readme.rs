//! Finds the config snippets and command lines in a README's code blocks.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::example::LaunchExample;
use crate::package::PackageContents;
use crate::scan::repair::draft::HintSource;
use crate::text::pattern;
use crate::watchlist::launcher::{Launch, recognise};

const MAX_BLOCK_BYTES: usize = 16 << 10;
const LAUNCHERS: [&str; 5] = ["npx", "uvx", "bunx", "pnpm", "pipx"];
/// In a command line, what follows one of these is not the server's.
const SHELL_OPERATORS: [&str; 6] = ["|", "||", "&&", "&", ">", ";"];

static CODE_BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)```[^\n]*\n(.*?)```"));
/// Snippets are often fragments, with comments and dots, so their members are picked out one by
/// one. This matches `"command": "…"`, `"args": […]` and `"env": {…}`.
static SNIPPET_MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) "(?<key>command|args|env|environment)" \s*:\s*
        (?<value> "(?:[^"\\]|\\.)*" | \[ (?:"(?:[^"\\]|\\.)*"|[^"\]])* \] | \{ (?:"(?:[^"\\]|\\.)*"|[^"}])* \} )"#,
    )
});
/// A string or a comment. A comment is matched only so that the strings in it are skipped.
static STRING_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|(?://|#)[^\n]*"#));
static VARIABLE_MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?://|#)[^\n]*|"(?<name>\w+)"\s*:\s*(?:"(?<text>(?:[^"\\]|\\.)*)"|(?<word>\w+))"#)
});
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Z][A-Z0-9_]+)=(.*)$"));
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(?:[cm]?js|ts|py)$"));

/// A command as a README gives it, whatever it starts.
#[derive(Default)]
struct ShownCommand {
    words: Vec<String>,
    variables: Vec<(String, String)>,
}

/// Config snippets come first, because a command line may start the program for another purpose.
pub fn examples(contents: &PackageContents, package_name: &str) -> Vec<LaunchExample> {
    let own = OwnNames {
        package: package_name,
        executables: &contents.executables,
    };
    let mut from_snippets = Vec::new();
    let mut from_lines = Vec::new();
    for block in CODE_BLOCK.captures_iter(&contents.readme) {
        let block = &block[1];
        if block.len() > MAX_BLOCK_BYTES {
            continue;
        }
        for command in snippets(block) {
            from_snippets.extend(own.launch_in(&command).or_else(|| other_build(&command)));
        }
        for line in block.replace("\\\n", " ").lines() {
            from_lines.extend(command_line(line).and_then(|command| own.launch_in(&command)));
        }
    }
    from_snippets.extend(from_lines);
    from_snippets
}

fn snippets(block: &str) -> Vec<ShownCommand> {
    let mut commands = Vec::new();
    let mut command = ShownCommand::default();
    let mut end_of_previous = 0;
    for member in SNIPPET_MEMBER.captures_iter(block) {
        let whole = member.get_match();
        // An entry's members come in any order, and the next entry is in another object.
        let between = STRING_OR_COMMENT.replace_all(&block[end_of_previous..whole.start()], "");
        if end_of_previous > 0 && leaves_object(&between) {
            commands.push(std::mem::take(&mut command));
        }
        end_of_previous = whole.end();

        let value = &member["value"];
        match &member["key"] {
            "command" => command.words = [strings_in(value), command.words].concat(),
            "args" => command.words.extend(strings_in(value)),
            _ => command.variables.extend(variables_in(value)),
        }
    }
    if end_of_previous > 0 {
        commands.push(command);
    }
    commands
}

/// Whether this punctuation closes the object that it starts in.
fn leaves_object(punctuation: &str) -> bool {
    let mut depth = 0;
    for character in punctuation.chars() {
        match character {
            '{' => depth += 1,
            '}' if depth == 0 => return true,
            '}' => depth -= 1,
            _ => {}
        }
    }
    false
}

fn variables_in(json: &str) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for variable in VARIABLE_MEMBER.captures_iter(json) {
        if let Some(name) = variable.name("name")
            && let Some(value) = variable.name("text").or(variable.name("word"))
        {
            variables.push((name.as_str().to_owned(), value.as_str().to_owned()));
        }
    }
    variables
}

fn strings_in(json: &str) -> Vec<String> {
    let mut strings = Vec::new();
    for found in STRING_OR_COMMENT.find_iter(json) {
        if let Ok(Value::String(text)) = serde_json::from_str(found.as_str()) {
            strings.push(text);
        }
    }
    strings
}

fn command_line(line: &str) -> Option<ShownCommand> {
    let mut command = ShownCommand::default();
    for word in shlex::split(line.trim_start().trim_start_matches("$ "))? {
        if SHELL_OPERATORS.contains(&word.as_str()) {
            break;
        }
        match ASSIGNMENT.captures(&word) {
            Some(found) => command.variables.push((found[1].into(), found[2].into())),
            None => command.words.push(word),
        }
    }
    Some(command)
}

struct OwnNames<'a> {
    package: &'a str,
    executables: &'a [String],
}

impl OwnNames<'_> {
    /// `None` unless the command starts this package, through a launcher or by an executable's name.
    fn launch_in(&self, command: &ShownCommand) -> Option<LaunchExample> {
        let words = &command.words;
        let mut example = LaunchExample {
            source: HintSource::Readme,
            variables: command.variables.clone(),
            ..LaunchExample::default()
        };
        let is_launcher = |word: &String| LAUNCHERS.contains(&word.as_str());
        if let Some(start) = words.iter().position(is_launcher) {
            let launch = recognise(&words[start], &words[start + 1..]).ok()?;
            let Launch::Package {
                spec,
                executable,
                args,
                ..
            } = launch
            else {
                return None;
            };
            if comparable(&spec.main.name) != comparable(self.package) {
                return None;
            }
            example.executable = executable.filter(|name| self.executables.contains(name));
            example.arguments = args;
            return Some(example);
        }

        // As in `uv --directory FOLDER run NAME`, or else the first word.
        let run = words.iter().position(|word| word == "run");
        let start = match run {
            Some(index) if words[0] == "uv" => index + 1,
            _ => 0,
        };
        let name = words.get(start)?.rsplit('/').next()?;
        let executable = self.executables.iter().find(|own| *own == name)?;
        example.executable = Some(executable.clone());
        example.arguments = words[start + 1..].to_vec();
        Some(example)
    }
}

/// A snippet for a working copy or an image of the server has the same variables. A script's
/// arguments are the same too.
fn other_build(command: &ShownCommand) -> Option<LaunchExample> {
    let words = &command.words;
    if words.iter().any(|word| LAUNCHERS.contains(&word.as_str())) {
        return None;
    }
    let script = words.iter().position(|word| SCRIPT.is_match(word));
    Some(LaunchExample {
        source: HintSource::Readme,
        executable: None,
        arguments: script.map_or(Vec::new(), |index| words[index + 1..].to_vec()),
        variables: command.variables.clone(),
    })
}

fn comparable(package_name: &str) -> String {
    package_name.to_lowercase().replace(['_', '.'], "-")
}
