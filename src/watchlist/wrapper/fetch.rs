//! Finds a command that would download a package, wherever in a command line it is.

use super::invocation::{MAX_WRAPPERS, shell_call};
use super::shell::ShellLine;
use crate::watchlist::launcher::program_name;

/// Programs that fetch whatever their arguments are.
const RUNNERS: [&str; 4] = ["npx", "pnpx", "bunx", "uvx"];
const NODE_SUBCOMMANDS: &[&str] = &[
    "exec", "x", "dlx", "install", "i", "ci", "add", "update", "rebuild", "create", "init",
];
/// Programs that fetch when they are given one of these subcommands.
const INSTALLERS: [(&str, &[&str]); 11] = [
    ("npm", NODE_SUBCOMMANDS),
    ("pnpm", &["dlx", "install", "i", "add", "update", "create"]),
    ("yarn", &["dlx", "install", "add", "upgrade", "create"]),
    ("bun", &["x", "install", "i", "add", "update", "create"]),
    ("uv", &["run", "tool", "sync", "add", "pip"]),
    ("pipx", &["run", "install"]),
    ("pip", &["install", "download"]),
    ("pip3", &["install", "download"]),
    ("docker", &["run", "pull", "compose", "container"]),
    ("podman", &["run", "pull", "compose", "container"]),
    ("nerdctl", &["run", "pull", "compose", "container"]),
];
/// Programs that only print or test their arguments.
const INERT_PROGRAMS: [&str; 8] = ["echo", "printf", "which", "type", "test", "[", "[[", "grep"];
/// Options whose value is a command line to run.
const COMMAND_OPTIONS: [&str; 4] = ["-c", "--command", "--stdio", "--run"];
/// How many words after a program are searched for its subcommand.
const MAX_WORDS_TO_SUBCOMMAND: usize = 16;

/// The name of the first command among these words that fetches, such as `npx` or `pip install`.
pub fn find(words: &[String]) -> Option<String> {
    find_nested(words, 0)
}

/// As [`find`], for the arguments of a program that is itself known.
pub fn find_in_arguments(args: &[String]) -> Option<String> {
    search_arguments(args, 0)
}

fn find_nested(words: &[String], depth: usize) -> Option<String> {
    let (program, args) = words.split_first()?;
    let asks_where = program == "command" && args.first().is_some_and(|arg| arg == "-v");
    if depth > MAX_WRAPPERS || asks_where || INERT_PROGRAMS.contains(&program.as_str()) {
        return None;
    }
    if let Some(call) = shell_call(words) {
        return search_line(&call.line, depth).or_else(|| search_arguments(args, depth));
    }
    fetching_command(words).or_else(|| search_arguments(args, depth))
}

fn search_line(line: &ShellLine, depth: usize) -> Option<String> {
    line.commands
        .iter()
        .find_map(|command| find_nested(command, depth + 1))
}

/// Many programs run their arguments, as `sudo npx …` and `op run -- npx …` do.
fn search_arguments(args: &[String], depth: usize) -> Option<String> {
    let mut previous = "";
    for (index, arg) in args.iter().enumerate() {
        // `--installer npx` only names a program, as does a last word.
        let is_option_value = previous.len() > 2 && previous.starts_with("--");
        let is_last = index + 1 == args.len();
        let is_query = previous == "-v" || INERT_PROGRAMS.contains(&previous);
        let is_command_option = COMMAND_OPTIONS.contains(&previous) || previous == "-lc";
        let found = if is_command_option && arg.contains(' ') {
            search_line(&ShellLine::parse(arg), depth)
        } else if is_last || is_query || (is_option_value && !is_command_option) {
            None
        } else {
            fetching_command(&args[index..])
        };
        if found.is_some() {
            return found;
        }
        previous = arg;
    }
    None
}

fn fetching_command(words: &[String]) -> Option<String> {
    let (command, args) = words.split_first()?;
    let program = program_name(command);
    if RUNNERS.contains(&program.as_str()) {
        return Some(program);
    }
    let (_, subcommands) = INSTALLERS.iter().find(|(name, _)| *name == program)?;
    let mut may_be_option_value = false;
    for arg in args.iter().take(MAX_WORDS_TO_SUBCOMMAND) {
        if subcommands.contains(&arg.as_str()) {
            return Some(format!("{program} {arg}"));
        }
        let is_option = arg.starts_with('-');
        if !is_option && (!may_be_option_value || arg == "run") {
            break;
        }
        may_be_option_value = is_option;
    }
    None
}
