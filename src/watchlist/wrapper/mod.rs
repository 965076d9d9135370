//! Sees through what is wrapped around a server: a shell, `env`, or a bridge to an endpoint.
//!
//! An entry keeps its target as it was written, since its digest covers that. Whatever needs to know
//! what the entry really starts calls [`Target::unwrapped`], or expands the target's variables.
//!
//! - `shell` splits a shell line into commands.
//! - `invocation` takes simple wrappers off a command.
//! - `bridge` reads `mcp-remote URL` and its like as an endpoint.
//! - `fetch` finds a package runner that is left inside, which must never run.

mod bridge;
mod fetch;
mod invocation;
mod shell;

pub use invocation::is_shell;

use super::entry::{Program, Target};
use super::launcher::{Launch, ProjectCommand, is_script_runner, recognise};
use invocation::{Invocation, shell_call};

impl Target {
    /// What the entry really starts or connects to. A wrapper around local programs is kept.
    pub fn unwrapped(&self) -> Target {
        let Target::Program(program) = self else {
            return self.clone();
        };
        let written = Invocation::of(program);
        let inner = written.clone().innermost();
        if let Some(endpoint) = bridge::endpoint_of(&inner) {
            return endpoint;
        }
        let command = &inner.words[0];
        let args = &inner.words[1..];
        let starts_project = ProjectCommand::parse(command, args);
        let refusal = match (recognise(command, args), &starts_project) {
            (_, Some(project)) => fetch::find_in_arguments(&project.words).map(wrapped_runner),
            (Ok(Launch::Local { .. }), None) => {
                return match fetch::find(&inner.words) {
                    Some(runner) => Target::unusable(wrapped_runner(runner)),
                    None => self.clone(),
                };
            }
            (Ok(Launch::Package { spec, .. }), None) if is_script_runner(&spec) => None,
            // A `cd` in a pasted line must not show a folder to a stranger's package.
            _ if inner.cwd != written.cwd => Some(CHANGES_FOLDER.to_owned()),
            (Ok(Launch::Package { args, .. }), None) => {
                fetch::find_in_arguments(&args).map(wrapped_runner)
            }
            _ => None,
        };
        match refusal {
            Some(reason) => Target::unusable(reason),
            None if inner == written => self.clone(),
            None => Target::Program(inner.into_program()),
        }
    }
}

const CHANGES_FOLDER: &str = "it changes folder before it fetches a package; remove that step, \
    and set \"cwd\" if the server needs to read the folder";

fn wrapped_runner(runner: String) -> String {
    format!(
        "it would run `{runner}` from inside another command, where driftlog cannot keep install \
         scripts from running; make the server's own command the entry's \"command\", and put its \
         variables in \"env\""
    )
}

/// The local commands that a wrapper runs, each with the folder that it runs in.
/// Empty for a program that is no wrapper.
pub fn wrapped_commands(program: &Program) -> Vec<Program> {
    let written = Invocation::of(program);
    let mut inner = written.clone().innermost();
    let Some(call) = shell_call(&inner.words) else {
        if inner == written {
            return Vec::new();
        }
        return vec![inner.into_program()];
    };
    let mut commands = Vec::new();
    for words in call.line.commands {
        if let [command, folder] = &words[..]
            && command == "cd"
        {
            inner.change_folder(folder);
            continue;
        }
        inner.words = words;
        commands.push(inner.clone().innermost().into_program());
    }
    commands
}

#[cfg(test)]
mod tests;
