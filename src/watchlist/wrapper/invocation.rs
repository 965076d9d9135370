//! A command line with its variables and folder, and how one wrapper is taken off it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::shell::ShellLine;
use crate::text::pattern;
use crate::watchlist::entry::Program;
use crate::watchlist::launcher::{program_name, split_command};

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ash", "ksh", "fish"];
/// More wrappers than this around one command are not taken off.
pub const MAX_WRAPPERS: usize = 16;

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)^(?<name>[A-Za-z_][A-Za-z0-9_]*)=(?<value>.*)$"));
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{(?<name>[A-Za-z0-9_]+)(?::-[^{}]*)?\}"));

#[derive(Clone, PartialEq)]
pub struct Invocation {
    /// The program, then its arguments. Never empty.
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
}

/// The line that a shell is given to run.
pub struct ShellCall {
    pub line: ShellLine,
    /// The values of `$0`, `$1` and so on.
    parameters: Vec<String>,
}

impl Invocation {
    pub fn of(program: &Program) -> Self {
        let mut words = split_command(&program.command);
        if words.len() > 1 && words.iter().any(|word| word == "&&") {
            words = vec!["sh".to_owned(), "-c".to_owned(), program.command.clone()];
            let quoted = shlex::try_join(program.args.iter().map(String::as_str));
            words[2] += &format!(" {}", quoted.unwrap_or_default());
        } else {
            words.extend_from_slice(&program.args);
        }
        Self {
            words,
            env: program.env.clone(),
            cwd: program.cwd.clone(),
        }
    }

    pub fn into_program(mut self) -> Program {
        Program {
            command: self.words.remove(0),
            args: self.words,
            env: self.env,
            cwd: self.cwd,
        }
    }

    /// The command inside all of the simple wrappers.
    pub fn innermost(mut self) -> Self {
        for _ in 0..MAX_WRAPPERS {
            match self.inner() {
                Some(inner) => self = inner,
                None => break,
            }
        }
        self
    }

    /// The one command that this one runs. `None` unless this is a simple wrapper.
    fn inner(&self) -> Option<Self> {
        if ASSIGNMENT.is_match(&self.words[0]) {
            return self.clone().after_assignments(&self.words);
        }
        if let Some(call) = shell_call(&self.words) {
            return self.inside_shell(&call);
        }
        let args = &self.words[1..];
        let rest = match program_name(&self.words[0]).as_str() {
            "env" | "cross-env" => return self.inside_env(args),
            "exec" | "command" | "nohup" | "time" | "call" => args,
            "nice" => without_option(args, &["-n"], 2),
            "wsl" => without_option(args, &["-e", "--exec", "--"], 1),
            "timeout" if !args.first()?.starts_with('-') => &args[1..],
            "cmd" => after_cmd_switch(args)?,
            _ => return None,
        };
        self.clone().running(rest)
    }

    /// Only `cd`, `export`, `set` and assignments may come before the line's last command.
    fn inside_shell(&self, call: &ShellCall) -> Option<Self> {
        let (last, earlier) = call.line.commands.split_last()?;
        if call.line.is_compound {
            return None;
        }
        let mut inner = self.clone();
        for command in earlier {
            let words = inner.substitute_words(command, &call.parameters);
            let (first, args) = words.split_first()?;
            match (first.as_str(), args) {
                ("cd", [folder]) => inner.change_folder(folder),
                ("set", [option, ..]) if option.starts_with('-') => {}
                ("export" | "set", _) => inner.assign_all(args)?,
                _ => inner.assign_all(&words)?,
            }
        }
        let words = inner.substitute_words(last, &call.parameters);
        inner.after_assignments(&words)
    }

    fn inside_env(&self, mut args: &[String]) -> Option<Self> {
        let mut inner = self.clone();
        while let Some((option, rest)) = args.split_first()
            && option.starts_with('-')
        {
            args = rest;
            let (name, attached) = match option.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (option.as_str(), None),
            };
            if name == "--" {
                break;
            }
            if matches!(name, "-" | "-i" | "--ignore-environment") {
                inner.env.clear();
                continue;
            }
            let value = match attached {
                Some(value) => value,
                None => args.split_off_first()?,
            };
            match name {
                "-u" | "--unset" => drop(inner.env.remove(value)),
                "-C" | "--chdir" => inner.change_folder(value),
                "-S" | "--split-string" => {
                    let words = [&["env".to_owned()], &shlex::split(value)?[..], args].concat();
                    return inner.running(&words);
                }
                _ => return None,
            }
        }
        inner.after_assignments(args)
    }

    fn after_assignments(mut self, words: &[String]) -> Option<Self> {
        let program = words.iter().position(|word| !ASSIGNMENT.is_match(word))?;
        self.assign_all(&words[..program])?;
        self.running(&words[program..])
    }

    /// `None` if one of the words is not `NAME=VALUE`.
    fn assign_all(&mut self, words: &[String]) -> Option<()> {
        for word in words {
            let parts = ASSIGNMENT.captures(word)?;
            self.env
                .insert(parts["name"].to_owned(), parts["value"].to_owned());
        }
        Some(())
    }

    fn running(mut self, words: &[String]) -> Option<Self> {
        let (program, args) = words.split_first()?;
        if program.starts_with('-') {
            return None;
        }
        self.words = split_command(program);
        self.words.extend_from_slice(args);
        Some(self)
    }

    pub fn change_folder(&mut self, folder: &str) {
        let path = match &self.cwd {
            Some(cwd) if !folder.starts_with("${") => Path::new(cwd).join(folder),
            _ => folder.into(),
        };
        self.cwd = Some(path.to_string_lossy().into_owned());
    }

    fn substitute_words(&self, words: &[String], parameters: &[String]) -> Vec<String> {
        let mut substituted = Vec::new();
        for word in words {
            if word == "${@}" {
                substituted.extend(parameters.iter().skip(1).cloned());
            } else {
                substituted.push(self.substitute(word, parameters));
            }
        }
        substituted
    }

    /// Fills in the variables that the entry itself sets. Any other stays a reference.
    pub fn substitute(&self, text: &str, parameters: &[String]) -> String {
        let value_of = |found: &Captures| {
            let value = match found["name"].parse::<usize>() {
                Ok(position) => Some(parameters.get(position).map_or("", String::as_str)),
                Err(_) => self.env.get(&found["name"]).map(String::as_str),
            };
            value.unwrap_or(&found[0]).to_owned()
        };
        VARIABLE.replace_all(text, value_of).into_owned()
    }
}

pub fn is_shell(command: &str) -> bool {
    SHELLS.contains(&program_name(command).as_str())
}

/// `None` unless the words give a shell a line to run.
pub fn shell_call(words: &[String]) -> Option<ShellCall> {
    let (program, args) = words.split_first()?;
    if is_shell(program) {
        let (line, parameters) = after_command_option(args)?.split_first()?;
        return Some(ShellCall {
            line: ShellLine::parse(line),
            parameters: parameters.to_vec(),
        });
    }
    let line = match program_name(program).as_str() {
        "cmd" => {
            let line = after_cmd_switch(args)?.join(" ");
            // A lone `&` with no space around it is far more likely to be part of a URL.
            let has_operator = ["&&", " & ", " | "].iter().any(|sign| line.contains(sign));
            has_operator.then_some(line)?
        }
        "powershell" | "pwsh" => after_switch(args, &["-c", "-command"])?.join(" "),
        "eval" => args.join(" "),
        _ => return None,
    };
    Some(ShellCall {
        // On Windows a backslash is part of a path.
        line: ShellLine::parse(&line.replace('\\', r"\\")),
        parameters: Vec::new(),
    })
}

/// What follows a shell's options, if one of them is `-c`, alone or as in `-lc`.
fn after_command_option(mut args: &[String]) -> Option<&[String]> {
    let mut has_command_option = false;
    while let Some(option) = args.first()
        && option.starts_with(['-', '+'])
    {
        let is_short = !option.starts_with("--");
        has_command_option |= (is_short && option.contains('c')) || option == "--command";
        let takes_value = (is_short && option.ends_with(['o', 'O'])) || option == "--rcfile";
        args = args.get(1 + usize::from(takes_value)..)?;
    }
    has_command_option.then_some(args)
}

fn after_cmd_switch(args: &[String]) -> Option<&[String]> {
    after_switch(args, &["/c", "/k"])
}

fn after_switch<'a>(args: &'a [String], switches: &[&str]) -> Option<&'a [String]> {
    let position = args
        .iter()
        .position(|arg| switches.contains(&arg.to_lowercase().as_str()))?;
    Some(&args[position + 1..])
}

/// Drops a leading option that is `length` words long.
fn without_option<'a>(args: &'a [String], names: &[&str], length: usize) -> &'a [String] {
    match args.first() {
        Some(first) if names.contains(&first.as_str()) => args.get(length..).unwrap_or_default(),
        _ => args,
    }
}
