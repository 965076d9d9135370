//! Makes a job run a program of this machine, and shows it the project that it belongs to.

use std::path::{Path, PathBuf};

use super::interpreter::{Interpreters, is_interpreter, is_python, is_shell_script};
use super::job::JobBuilder;
use super::paths::{normalise, public_path};
use super::working_copy::node::outermost_modules;
use super::working_copy::python::PythonEnvironment;
use super::working_copy::root::{enclosing_folders, has_manifest, project_of};
use crate::capture::{Failure, Status};
use crate::sandbox::SYSTEM_PATH;
use crate::watchlist::Program;
use crate::watchlist::wrapper::{is_shell, wrapped_commands};

pub struct LocalProgram<'j, 'a> {
    pub builder: &'j mut JobBuilder<'a>,
    pub interpreters: &'j Interpreters,
}

impl LocalProgram<'_, '_> {
    /// Returns the name and version of the program's runtime, if known.
    pub async fn set(&mut self, command: &str, args: &[String]) -> Result<Option<String>, Failure> {
        let found = self.find(command, args).await?;
        let runtime_label = self.mount_program(command, &found).await?;
        self.builder.set_arguments(args)?;
        self.mount_module(&found, args)?;

        let wrapped = wrapped_commands(&Program {
            command: command.to_owned(),
            args: args.to_vec(),
            ..Program::default()
        });
        let may_start_anything =
            !wrapped.is_empty() || is_shell(command) || is_shell_script(&found);
        if may_start_anything || self.builder.job.network {
            self.builder.keep_installers_offline();
        }
        for inner in wrapped {
            self.mount_wrapped(&inner).await;
        }
        self.builder.use_host_cwd_without_sandbox();
        Ok(runtime_label)
    }

    /// Looks on the PATH, and then among the project's own executables.
    async fn find(&self, command: &str, args: &[String]) -> Result<PathBuf, Failure> {
        let cwd = self.builder.cwd();
        let name = if command.contains('/') {
            self.builder.host_path(command)
        } else {
            PathBuf::from(command)
        };
        let on_path = which::which_in(name, std::env::var_os("PATH"), cwd).ok();
        let found = match on_path {
            Some(path) if is_python(&path) && !command.contains('/') => {
                Some(self.python_for(path, args).await)
            }
            Some(path) => Some(path),
            None => project_executable(cwd, command),
        };
        found.ok_or_else(|| program_not_found(command))
    }

    /// A bare `python` means the project's own, if only that has what the server needs.
    async fn python_for(&self, on_path: PathBuf, args: &[String]) -> PathBuf {
        let cwd = self.builder.cwd();
        let script = self.builder.script_among(args);
        let start = script.as_ref().map_or(cwd, |script| &script.host);
        let Some(environment) = PythonEnvironment::around(start) else {
            return on_path;
        };
        let sandbox = self.builder.sandbox();
        let Some(interpreter) = self.interpreters.behind(&on_path, sandbox).await else {
            return on_path;
        };
        let module = module_among(args).filter(|module| !has_module(cwd, module));
        match environment.executable("python") {
            Some(own) if environment.is_needed_instead_of(&interpreter.path, module) => own,
            _ => on_path,
        }
    }

    async fn mount_program(
        &mut self,
        command: &str,
        found: &Path,
    ) -> Result<Option<String>, Failure> {
        let mut runtime_label = None;
        let sandbox = self.builder.sandbox();
        if let Some(interpreter) = self.interpreters.behind(found, sandbox).await {
            self.builder.job.program = self.builder.mount_runtime(&interpreter.path);
            self.mount_editable_projects(&interpreter.path)?;
            runtime_label = interpreter.label;
        }
        // A script or a binary is started by its own path.
        if !is_interpreter(found) {
            let real = found
                .canonicalize()
                .map_err(|_| program_not_found(command))?;
            // A program that npm installed finds its libraries beside itself.
            if let Some(modules) = outermost_modules(&real) {
                self.builder.mount(modules)?;
            } else if command.contains('/') {
                self.builder.mount_project_of(command, &real)?;
            }
            self.builder.job.program = self.builder.mount(&real)?;
        }
        Ok(runtime_label)
    }

    /// An editable install points to its sources by their path on this machine.
    fn mount_editable_projects(&mut self, interpreter: &Path) -> Result<(), Failure> {
        let Some(environment) = PythonEnvironment::of_executable(interpreter) else {
            return Ok(());
        };
        for project in environment.editable_projects() {
            self.builder.mount_project(&project)?;
        }
        Ok(())
    }

    /// `python -m NAME` looks in the working folder first, and `node FOLDER` reads a manifest.
    fn mount_module(&mut self, program: &Path, args: &[String]) -> Result<(), Failure> {
        if is_python(program) {
            let cwd = self.builder.cwd();
            let is_here = |module| has_module(cwd, module) || has_module(&cwd.join("src"), module);
            if module_among(args).is_some_and(is_here) {
                self.builder.mount_cwd()?;
            }
        } else if is_interpreter(program)
            && let Some(first) = args.first()
        {
            let folder = self.builder.host_path(first);
            if has_manifest(&folder) {
                self.builder.mount_project_of(first, &folder)?;
            }
        }
        Ok(())
    }

    /// Mounts what a command inside a shell line needs. The shell reports whatever is missing.
    async fn mount_wrapped(&mut self, inner: &Program) {
        let outer_cwd = self.builder.cwd().to_owned();
        let outer_job = self.builder.job.clone();
        if let Some(cwd) = &inner.cwd {
            let folder = self.builder.host_path(cwd);
            if project_of(&folder).is_some() {
                let _ = self.builder.mount_project_of(cwd, &folder);
            }
            self.builder.look_from(folder);
        }
        let _ = self.mount_command(&inner.command, &inner.args).await;
        self.builder.look_from(outer_cwd);
        self.builder.job.program = outer_job.program;
        self.builder.job.args = outer_job.args;
    }

    async fn mount_command(&mut self, command: &str, args: &[String]) -> Result<(), Failure> {
        if let ("source" | ".", [script]) = (command, args)
            && script.ends_with("bin/activate")
        {
            let python = Path::new(script).with_file_name("python");
            let found = normalise(&self.builder.host_path(&python.to_string_lossy()));
            self.mount_program(script, &found).await?;
            return self.builder.mount_project_of(script, &found);
        }
        let found = self.find(command, args).await?;
        let is_in_system = !command.contains('/')
            && SYSTEM_PATH
                .iter()
                .any(|folder| Path::new(folder).join(command).exists());
        let is_projects_own = PythonEnvironment::of_executable(&found)
            .is_some_and(|environment| !environment.editable_projects().is_empty());
        if !is_in_system || is_projects_own {
            self.mount_program(command, &found).await?;
        }
        self.builder.mount_script(args)?;
        self.mount_module(&found, args)
    }
}

/// An executable that the project around this folder has installed.
pub fn project_executable(start: &Path, name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return None;
    }
    let in_node_modules = enclosing_folders(start)
        .into_iter()
        .map(|folder| folder.join("node_modules/.bin").join(name))
        .find(|path| path.is_file());
    in_node_modules.or_else(|| PythonEnvironment::around(start)?.executable(name))
}

/// The top-level package of the module that `-m` names.
fn module_among(args: &[String]) -> Option<&str> {
    let position = args.iter().position(|arg| arg == "-m")?;
    args.get(position + 1)?.split('.').next()
}

fn has_module(folder: &Path, module: &str) -> bool {
    folder.join(module).is_dir() || folder.join(format!("{module}.py")).is_file()
}

fn program_not_found(command: &str) -> Failure {
    let detail = format!("the program {:?} was not found", public_path(command));
    Failure::new(Status::MissingProgram, detail)
}
