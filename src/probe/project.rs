//! Does what `uv run`, `npm start` or `npx .` would do in a working copy, short of installing.

use std::path::{Path, PathBuf};

use super::job::JobBuilder;
use super::local::project_executable;
use super::paths::public_path;
use super::working_copy::node;
use super::working_copy::python::{PythonEnvironment, inline_requirements, needs_environment};
use super::working_copy::root::enclosing_folders;
use crate::capture::{Failure, Status};
use crate::watchlist::launcher::{
    Launch, ProjectCommand, ProjectTool, is_script_runner, recognise,
};

/// Mounts the project that a launch starts, if any, and returns what is then left to run.
pub fn resolve(launch: Launch, builder: &mut JobBuilder) -> Result<Launch, Failure> {
    let Launch::Local { command, args } = &launch else {
        return resolve_script_runner(launch, builder);
    };
    let Some(project) = ProjectCommand::parse(command, args) else {
        return Ok(launch);
    };
    if let Some(directory) = &project.directory {
        builder.change_folder(directory)?;
    }
    match project.tool {
        ProjectTool::Uv => resolve_uv(command, project, builder),
        ProjectTool::NodeScript => resolve_node_script(command, project, builder),
        ProjectTool::NodeExecutable => resolve_node_executable(project, builder),
    }
}

/// The records of `uv run` name no runtime. One that appeared would read as a change of environment.
pub fn records_runtime(launch: &Launch) -> bool {
    let Launch::Local { command, args } = launch else {
        return true;
    };
    ProjectCommand::parse(command, args).is_none_or(|project| project.tool != ProjectTool::Uv)
}

/// `npx tsx server.ts` runs the project's own `tsx`. An entry with a `cwd` or a mount gets the
/// registry's, since its records already name that package.
fn resolve_script_runner(mut launch: Launch, builder: &mut JobBuilder) -> Result<Launch, Failure> {
    let Launch::Package { spec, args, .. } = &mut launch else {
        return Ok(launch);
    };
    let Some(script) = builder.script_among(args) else {
        return Ok(launch);
    };
    if !is_script_runner(spec) {
        return Ok(launch);
    }
    if !builder.has_mounts()
        && let Some(own) = project_executable(&script.host, &spec.main.name)
    {
        return Ok(local(&own, args));
    }
    *args = builder.mount_arguments(args)?;
    Ok(launch)
}

fn resolve_uv(
    uv: &str,
    command: ProjectCommand,
    builder: &mut JobBuilder,
) -> Result<Launch, Failure> {
    let script = builder.script_among(&command.words);
    let folder = match &command.project {
        Some(project) => builder.existing_folder(project)?,
        None => builder.cwd().to_owned(),
    };
    let mut requirements = command.with.clone();
    if let Some(script) = &script {
        requirements.extend(inline_requirements(&script.host));
    }

    let chosen = builder.job.env.get("UV_PROJECT_ENVIRONMENT");
    let environment = chosen
        .and_then(|path| PythonEnvironment::at(&folder.join(builder.map_path(path))))
        .or_else(|| PythonEnvironment::around(&folder))
        .or_else(|| PythonEnvironment::around(&script.as_ref()?.host));
    if let Some(environment) = environment
        && requirements
            .iter()
            .all(|name| environment.has_package(name))
    {
        return run_in_environment(&environment, &command.words, builder);
    }
    if !requirements.is_empty() {
        return run_with_packages(&requirements, &command.words, builder);
    }
    if script.is_none() || needs_environment(&folder) {
        return Err(not_testable(
            "its project has no virtual environment; run `uv sync` there, since driftlog builds nothing",
        ));
    }
    // A script that needs no package is left to uv, which chooses its Python.
    builder.keep_installers_offline();
    let args = [&["run".to_owned()], &command.words[..]].concat();
    Ok(local(Path::new(uv), &args))
}

fn run_in_environment(
    environment: &PythonEnvironment,
    words: &[String],
    builder: &mut JobBuilder,
) -> Result<Launch, Failure> {
    let (name, args) = words
        .split_first()
        .ok_or_else(|| not_testable("uv is given no command to run"))?;
    if environment.executable("python").is_none() {
        return Err(not_testable(
            "its virtual environment has no Python that runs here; run `uv sync` in its project",
        ));
    }
    let project = environment.folder.parent().unwrap_or(&environment.folder);
    if builder.cwd().starts_with(project) {
        builder.mount_cwd()?;
    }
    builder.activate(environment);
    let program = environment.executable(name).unwrap_or(PathBuf::from(name));
    Ok(local(&program, args))
}

/// The packages are installed as for `uvx`, so that none of their code runs meanwhile.
fn run_with_packages(
    requirements: &[String],
    words: &[String],
    builder: &mut JobBuilder,
) -> Result<Launch, Failure> {
    let mut args = Vec::new();
    for (index, requirement) in requirements.iter().enumerate() {
        let option = if index == 0 { "--from" } else { "--with" };
        args.extend([option.to_owned(), requirement.clone()]);
    }
    args.extend(builder.mount_arguments(words)?);
    match recognise("uvx", &args) {
        Ok(launch @ Launch::Package { .. }) => Ok(launch),
        Ok(_) => Err(not_testable(
            "`--with` names a folder; add that to the project with `uv add`",
        )),
        Err(error) => Err(not_testable(&error.to_string())),
    }
}

fn resolve_node_script(
    tool: &str,
    command: ProjectCommand,
    builder: &mut JobBuilder,
) -> Result<Launch, Failure> {
    let has_manifest = |folder: &Path| folder.join("package.json").is_file();
    let cwd = builder.cwd();
    if !has_manifest(cwd) && !enclosing_folders(cwd).into_iter().any(has_manifest) {
        return Err(not_testable(
            "there is no package.json where it runs; set \"cwd\" to its project's folder",
        ));
    }
    builder.mount_cwd()?;
    builder.keep_installers_offline();
    Ok(local(Path::new(tool), &command.words))
}

fn resolve_node_executable(
    command: ProjectCommand,
    builder: &mut JobBuilder,
) -> Result<Launch, Failure> {
    let written = command.project.unwrap_or_default();
    let folder = builder.existing_folder(&written)?;
    let file = node::executable(&folder).and_then(|file| file.canonicalize().ok());
    let Some(file) = file.filter(|file| file.starts_with(&folder)) else {
        let detail = format!(
            "the package.json in {:?} names no executable that exists; build the project, or set its \"bin\"",
            public_path(&written)
        );
        return Err(Failure::new(Status::MissingProgram, detail));
    };
    builder.mount_project_of(&written, &folder)?;
    let inside = builder.mount(&file)?.to_string_lossy().into_owned();
    let args = [&[inside], &command.words[..]].concat();
    Ok(local(Path::new("node"), &args))
}

fn local(program: &Path, args: &[String]) -> Launch {
    Launch::Local {
        command: program.to_string_lossy().into_owned(),
        args: args.to_vec(),
    }
}

fn not_testable(detail: &str) -> Failure {
    Failure::new(Status::NotTestable, detail)
}
