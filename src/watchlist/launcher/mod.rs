//! Recognises commands that fetch a package and run it, so that driftlog can do each step itself.
//!
//! [`recognise`] finds the launcher in a command line, and `arguments` reads the words after it
//! into a `spec`. `ecosystem` holds all that differs between ecosystems: their launchers, their
//! options, and how they write a requirement. `container` reads a `docker run` command line,
//! and `image` the reference in it. `project` reads the commands that start a working copy.

mod arguments;
mod container;
mod ecosystem;
mod error;
mod image;
mod project;
mod spec;

use std::path::Path;

use strum::IntoEnumIterator;

pub use container::{ContainerOptions, forward_variable};
pub use ecosystem::Ecosystem;
pub use error::LaunchError;
pub use image::{PUBLIC_REGISTRY_ONLY, docker_reference, own_platform, require_public_registry};
pub use project::{ProjectCommand, ProjectTool, is_script_runner};
pub use spec::{PackageFile, PackageSpec, Requirement};

use container::CONTAINER_PROGRAMS;

/// What an entry's command line runs.
#[derive(Debug, PartialEq)]
pub enum Launch {
    Package {
        spec: PackageSpec,
        /// `None` where the package's manifest decides.
        executable: Option<String>,
        args: Vec<String>,
        /// Present where the package is an image.
        container: Option<Box<ContainerOptions>>,
    },
    /// A program that is already on this machine.
    Local { command: String, args: Vec<String> },
}

pub fn recognise(command: &str, args: &[String]) -> Result<Launch, LaunchError> {
    let mut words = split_command(command);
    words.extend_from_slice(args);
    let command = words.remove(0);
    let args = words;
    let program = program_name(&command);

    if program == "cmd"
        && let Some((inner_command, inner_args)) = command_run_by_cmd(&args)
    {
        return recognise(inner_command, inner_args);
    }
    if CONTAINER_PROGRAMS.contains(&program.as_str()) {
        return container::read(&program, &args);
    }
    if project::parse(&program, &args).is_some() {
        return Ok(Launch::Local { command, args });
    }
    for ecosystem in Ecosystem::iter() {
        if let Some(words) = ecosystem.words_after_launcher(&program, &args) {
            return arguments::read(ecosystem, words);
        }
    }
    Ok(Launch::Local { command, args })
}

impl ProjectCommand {
    /// `None` unless the command starts a working copy through its package manager.
    pub fn parse(command: &str, args: &[String]) -> Option<Self> {
        project::parse(&program_name(command), args)
    }
}

/// Some clients take a whole command line as the command. Returns at least one word.
pub(super) fn split_command(command: &str) -> Vec<String> {
    let is_command_line =
        command.contains(' ') && !command.contains('\\') && !Path::new(command).exists();
    if is_command_line
        && let Some(words) = shlex::split(command)
        && !words.is_empty()
    {
        return words;
    }
    vec![command.to_owned()]
}

/// The command and arguments that follow `/c` or `/k` in the arguments of Windows' `cmd`.
fn command_run_by_cmd(args: &[String]) -> Option<(&String, &[String])> {
    let switch = args
        .iter()
        .position(|arg| matches!(arg.to_lowercase().as_str(), "/c" | "/k"))?;
    args[switch + 1..].split_first()
}

/// `C:\nodejs\npx.cmd` and `/usr/bin/npx` are both `npx`.
pub(super) fn program_name(command: &str) -> String {
    let file_name = command.rsplit(['/', '\\']).next().unwrap_or(command);
    file_name
        .to_lowercase()
        .trim_end_matches(".cmd")
        .trim_end_matches(".exe")
        .to_owned()
}
