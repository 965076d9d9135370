//! Turns an entry's program into a job: what runs, and which of this machine's files it can see.
//!
//! A *host* path is a file's path on this machine, and its *inside* path is the one in the sandbox.

use std::path::{Component, Path, PathBuf};

use super::interpreter::{Interpreters, is_interpreter, mount_interpreter};
use crate::capture::{Failure, Status};
use crate::mcp::Redactor;
use crate::package::{Installed, Resolution};
use crate::sandbox::{Job, Sandbox, WORK_FOLDER};
use crate::text::shorten;

/// The inside path of an installed package.
const PACKAGE_FOLDER: &str = "/opt/package";

/// What no entry may mount.
#[derive(Debug, Clone, Default)]
pub struct OffLimits {
    /// These and everything in them: the dataset's files, git's, and the package cache.
    pub private: Vec<PathBuf>,
    /// Only as a whole: an entry may name things in it.
    pub home: Option<PathBuf>,
}

impl OffLimits {
    fn forbids(&self, host: &Path) -> bool {
        let real = host.canonicalize().unwrap_or_else(|_| host.to_owned());
        let is_root = real.parent().is_none();
        let is_home = self.home.as_ref() == Some(&real);
        let is_private = self.private.iter().any(|path| real.starts_with(path));
        is_root || is_home || is_private
    }
}

pub struct JobBuilder<'a> {
    pub job: Job,
    /// Learns each host path that has to be kept out of the server's answers.
    pub redactor: Redactor,
    sandbox: &'a Sandbox,
    off_limits: &'a OffLimits,
    /// The host path of the config file's folder. Its inside path is [`WORK_FOLDER`].
    config_folder: PathBuf,
    /// The host path that the program's relative paths start from.
    cwd: PathBuf,
}

impl<'a> JobBuilder<'a> {
    pub fn new(
        job: Job,
        mut redactor: Redactor,
        sandbox: &'a Sandbox,
        off_limits: &'a OffLimits,
        config_folder: PathBuf,
    ) -> Self {
        redactor.path(&config_folder, WORK_FOLDER);
        Self {
            job,
            redactor,
            sandbox,
            off_limits,
            cwd: config_folder.clone(),
            config_folder,
        }
    }

    pub fn add_mount(&mut self, path: &str) -> Result<(), Failure> {
        self.mount_field("watch.mounts", path)?;
        Ok(())
    }

    pub fn set_cwd(&mut self, cwd: &str) -> Result<(), Failure> {
        self.cwd = normalise(&self.config_folder.join(cwd));
        if self.cwd.is_file() {
            let detail = format!("its cwd {:?} is a file, not a folder", public_path(cwd));
            return Err(Failure::new(Status::NotTestable, detail));
        }
        self.job.cwd = Some(self.mount_field("cwd", cwd)?);
        Ok(())
    }

    /// Makes the job run a package's executable: the one that is named, or else its default.
    pub fn set_package(
        &mut self,
        installed: &Installed,
        executable: Option<&str>,
        args: &[String],
    ) -> Result<(), Failure> {
        let executable = choose_executable(installed, executable)?;
        let files = installed.files();
        self.redactor.path(files, PACKAGE_FOLDER);
        let inside = self
            .sandbox
            .show(&mut self.job, files, Path::new(PACKAGE_FOLDER));
        let bin_folder = inside.join(installed.bin_folder);
        self.job.program = bin_folder.join(executable);
        self.job.args = args.to_vec();
        self.job.path.push(bin_folder);
        self.mount_runtime(&installed.runtime.path);
        Ok(())
    }

    /// Makes the job run a program of this machine. Returns its runtime's name and version, if known.
    pub async fn set_local_program(
        &mut self,
        command: &str,
        args: &[String],
        interpreters: &Interpreters,
    ) -> Result<Option<String>, Failure> {
        let Ok(found) = which::which_in(command, std::env::var_os("PATH"), &self.cwd) else {
            return Err(program_not_found(command));
        };
        let mut runtime_label = None;
        if let Some(interpreter) = interpreters.behind(&found, self.sandbox).await {
            self.job.program = self.mount_runtime(&interpreter.path);
            runtime_label = interpreter.label;
        }
        // A script or a binary is started by its own path.
        if !is_interpreter(&found) {
            let real = found
                .canonicalize()
                .map_err(|_| program_not_found(command))?;
            // A program that npm installed globally finds its libraries beside itself.
            if let Some(modules) = outermost_node_modules(&real) {
                self.mount(modules)?;
            }
            self.job.program = self.mount(&real)?;
        }
        if matches!(self.sandbox, Sandbox::None) {
            self.job.cwd = Some(self.cwd.clone());
        }
        for arg in args {
            let arg = self.mount_argument(arg)?;
            self.job.args.push(arg);
        }
        Ok(runtime_label)
    }

    fn mount_runtime(&mut self, interpreter: &Path) -> PathBuf {
        mount_interpreter(self.sandbox, &mut self.job, &mut self.redactor, interpreter)
    }

    /// Mounts the file that an argument names, if any, and returns the argument to pass. A folder
    /// is mounted only by `cwd` and `mounts`.
    fn mount_argument(&mut self, arg: &str) -> Result<String, Failure> {
        // In `--config=file`, the prefix is `--config=`.
        let prefix_length = match arg.find('=') {
            Some(index) if arg.starts_with('-') => index + 1,
            _ => 0,
        };
        let (prefix, path) = arg.split_at(prefix_length);
        let host = normalise(&self.cwd.join(path));
        if !host.is_file() || self.off_limits.forbids(&host) {
            return Ok(arg.to_owned());
        }
        if Path::new(path).is_absolute() {
            self.mount_at(&host, &host)?;
            return Ok(arg.to_owned());
        }

        let inside = self.mount(&host)?;
        let stays_in_config_folder = host.starts_with(&self.config_folder)
            && self.cwd.starts_with(&self.config_folder)
            && !path.contains("..");
        if stays_in_config_folder {
            Ok(arg.to_owned())
        } else {
            Ok(format!("{prefix}{}", inside.display()))
        }
    }

    /// Mounts the path that a field of the entry gives. It has to exist.
    fn mount_field(&mut self, field: &str, written: &str) -> Result<PathBuf, Failure> {
        let host = normalise(&self.config_folder.join(written));
        if !host.exists() {
            let detail = format!("its {field} {:?} does not exist", public_path(written));
            return Err(Failure::new(Status::NotTestable, detail));
        }
        if Path::new(written).is_absolute() {
            // The server may look for it exactly where the entry says.
            self.mount_at(&host, &host)?;
        }
        self.mount(&host)
    }

    /// Returns the inside path. What is in the config's folder goes under [`WORK_FOLDER`], so that the
    /// server sees the same paths wherever the dataset is.
    fn mount(&mut self, host: &Path) -> Result<PathBuf, Failure> {
        let inside = match host.strip_prefix(&self.config_folder) {
            Ok(relative) => normalise(&Path::new(WORK_FOLDER).join(relative)),
            Err(_) => host.to_owned(),
        };
        self.mount_at(host, &inside)
    }

    fn mount_at(&mut self, host: &Path, inside: &Path) -> Result<PathBuf, Failure> {
        if self.off_limits.forbids(host) {
            let detail = "it names the whole machine, the home folder or the dataset's own files, which no server may see";
            return Err(Failure::new(Status::NotTestable, detail));
        }
        Ok(self.sandbox.show(&mut self.job, host, inside))
    }
}

fn choose_executable<'a>(
    installed: &'a Installed,
    named: Option<&'a str>,
) -> Result<&'a str, Failure> {
    let resolution = installed.resolution();
    let name = match named.or(resolution.executable.as_deref()) {
        // A name with a slash could lead out of the folder of executables.
        Some(name) if !name.contains('/') => name,
        _ => return Err(no_executable(resolution, "to run")),
    };
    let path = installed.files().join(installed.bin_folder).join(name);
    if path.symlink_metadata().is_err() {
        return Err(no_executable(resolution, name));
    }
    Ok(name)
}

fn no_executable(resolution: &Resolution, wanted: &str) -> Failure {
    let package = &resolution.package.name;
    if resolution.skipped_scripts.contains(package) {
        let detail = format!("{package} has no executable without its install script");
        return Failure::new(Status::NeedsInstallScript, detail);
    }
    let wanted = public_path(wanted);
    let detail =
        format!("{package} has no executable {wanted}; name one with npx -p or uvx --from");
    Failure::new(Status::MissingProgram, detail)
}

fn program_not_found(command: &str) -> Failure {
    let detail = format!("the program {:?} was not found", public_path(command));
    Failure::new(Status::MissingProgram, detail)
}

fn outermost_node_modules(path: &Path) -> Option<&Path> {
    path.ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last()
}

/// Resolves `.` and `..` without following links.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// A path as it may be stored. An absolute one can hold a user's name, so only its end is kept.
fn public_path(written: &str) -> String {
    let path = Path::new(written);
    let public = match path.file_name() {
        Some(name) if path.is_absolute() => format!("…/{}", name.to_string_lossy()),
        _ => written.to_owned(),
    };
    shorten(&public, 120).into_owned()
}
