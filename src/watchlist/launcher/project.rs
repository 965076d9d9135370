//! Recognises commands that start a working copy through its package manager, such as `uv run NAME`.

use super::spec::PackageSpec;

/// Packages that only run a source file which they are given.
const SCRIPT_RUNNERS: [&str; 7] = [
    "tsx",
    "ts-node",
    "vite-node",
    "jiti",
    "bun",
    "mcp",
    "fastmcp",
];
/// The options of `uv run` that take a value, and matter only when an environment is made.
const UV_SYNC_OPTIONS: [&str; 22] = [
    "-p",
    "--python",
    "--package",
    "--extra",
    "--no-extra",
    "--group",
    "--no-group",
    "--only-group",
    "--env-file",
    "--with-requirements",
    "--with-editable",
    "--index",
    "--default-index",
    "--index-url",
    "--extra-index-url",
    "--index-strategy",
    "--prerelease",
    "--cache-dir",
    "--config-file",
    "--link-mode",
    "--color",
    "--python-preference",
];
/// The options by which npm, pnpm and yarn name the project's folder.
const NODE_FOLDER_OPTIONS: [&str; 4] = ["--prefix", "-C", "--dir", "--cwd"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProjectTool {
    /// `uv run COMMAND`, or `uvx --from FOLDER COMMAND`.
    Uv,
    /// `npm start`, `npm run NAME`, and the same with pnpm or yarn.
    NodeScript,
    /// `npx FOLDER`.
    NodeExecutable,
}

#[derive(Debug)]
pub struct ProjectCommand {
    pub tool: ProjectTool,
    /// The folder to change to first.
    pub directory: Option<String>,
    /// The project's folder, where that is not the working folder.
    pub project: Option<String>,
    /// The requirements that `--with` adds.
    pub with: Vec<String>,
    /// What is left once the tool and the options above are taken out.
    pub words: Vec<String>,
}

pub fn is_script_runner(spec: &PackageSpec) -> bool {
    SCRIPT_RUNNERS.contains(&spec.main.name.as_str())
}

/// `program` is a program's bare name.
pub(super) fn parse(program: &str, args: &[String]) -> Option<ProjectCommand> {
    match program {
        "uv" => uv_run(args),
        "uvx" => uvx_from_folder(args),
        "npx" => npx_folder(args),
        "npm" | "pnpm" | "yarn" => node_script(args),
        _ => None,
    }
}

fn command_of(tool: ProjectTool) -> ProjectCommand {
    ProjectCommand {
        tool,
        directory: None,
        project: None,
        with: Vec::new(),
        words: Vec::new(),
    }
}

fn uv_run(mut args: &[String]) -> Option<ProjectCommand> {
    let mut command = command_of(ProjectTool::Uv);
    let mut has_run = false;
    loop {
        let word = args.split_off_first()?;
        let (option, attached) = split_option(word);
        match option {
            "run" if !has_run => has_run = true,
            "--directory" => command.directory = Some(value_of(attached, &mut args)?),
            "--project" => command.project = Some(value_of(attached, &mut args)?),
            "-w" | "--with" => command.with.push(value_of(attached, &mut args)?),
            "-m" | "--module" => command.words = vec!["python".to_owned(), "-m".to_owned()],
            "-s" | "--script" => command.words = vec!["python".to_owned()],
            _ if UV_SYNC_OPTIONS.contains(&option) => drop(value_of(attached, &mut args)?),
            _ if option.starts_with('-') => {}
            _ if !has_run => return None,
            _ => {
                if command.words.is_empty() && word.ends_with(".py") {
                    command.words.push("python".to_owned());
                }
                command.words.push(word.clone());
                command.words.extend_from_slice(args);
                return Some(command);
            }
        }
    }
}

fn uvx_from_folder(mut args: &[String]) -> Option<ProjectCommand> {
    let mut command = command_of(ProjectTool::Uv);
    while args.first()?.starts_with('-') {
        let (option, attached) = split_option(args.split_off_first()?);
        if option == "--from" {
            command.project = Some(folder_source(&value_of(attached, &mut args)?)?);
        } else if matches!(option, "-w" | "--with") {
            command.with.push(value_of(attached, &mut args)?);
        } else if UV_SYNC_OPTIONS.contains(&option) {
            value_of(attached, &mut args)?;
        }
    }
    command.words = args.to_vec();
    command.project.is_some().then_some(command)
}

fn npx_folder(mut args: &[String]) -> Option<ProjectCommand> {
    while matches!(
        args.first()?.as_str(),
        "-y" | "--yes" | "-q" | "--quiet" | "--"
    ) {
        args = &args[1..];
    }
    Some(ProjectCommand {
        project: Some(folder_source(&args[0])?),
        words: args[1..].to_vec(),
        ..command_of(ProjectTool::NodeExecutable)
    })
}

fn node_script(mut args: &[String]) -> Option<ProjectCommand> {
    let mut command = command_of(ProjectTool::NodeScript);
    while let Some(word) = args.split_off_first() {
        let (option, attached) = split_option(word);
        if NODE_FOLDER_OPTIONS.contains(&option) {
            command.directory = Some(value_of(attached, &mut args)?);
            continue;
        }
        command.words.push(word.clone());
        if word == "--" {
            command.words.extend_from_slice(args);
            break;
        }
    }
    let subcommand = command.words.iter().find(|word| !word.starts_with('-'))?;
    let runs_script = matches!(subcommand.as_str(), "start" | "run" | "run-script");
    runs_script.then_some(command)
}

/// The folder that a runner is given in place of a package's name.
fn folder_source(source: &str) -> Option<String> {
    let path = source.strip_prefix("file:").unwrap_or(source);
    let is_path = path.starts_with(['.', '/', '~']) || path.starts_with("${workspace");
    let is_archive = [".tgz", ".tar", ".gz", ".whl", ".zip"]
        .iter()
        .any(|ending| path.ends_with(ending));
    (is_path && !is_archive).then(|| path.to_owned())
}

fn split_option(word: &str) -> (&str, Option<&str>) {
    match word.split_once('=') {
        Some((option, value)) if word.starts_with('-') => (option, Some(value)),
        _ => (word, None),
    }
}

/// An option's value: the one after its `=`, or else the next word.
fn value_of(attached: Option<&str>, rest: &mut &[String]) -> Option<String> {
    match attached {
        Some(value) => Some(value.to_owned()),
        None => rest.split_off_first().cloned(),
    }
}
