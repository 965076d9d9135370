//! Turns an entry's program into a job: what runs, and which of this machine's files it can see.
//!
//! A *host* path is a file's path on this machine, and its *inside* path is the one in the sandbox.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::executable::choose_executable;
use super::interpreter::mount_interpreter;
use super::paths::{OffLimits, normalise, public_path, within_home};
use super::working_copy::python::PythonEnvironment;
use super::working_copy::root::{has_installed_dependencies, is_source_file, project_of};
use super::working_copy::secrets;
use crate::capture::{Failure, Status};
use crate::mcp::Redactor;
use crate::package::Installed;
use crate::sandbox::{HOME, Job, Sandbox, WORK_FOLDER};

/// The inside path of an installed package.
const PACKAGE_FOLDER: &str = "/opt/package";
/// What stands in a server's answers for the path of a project outside the config's folder.
const PROJECT_FOLDER: &str = "/opt/project";

/// With these, a package manager that a server starts runs no package's install script.
const NO_INSTALL_SCRIPTS: [(&str, &str); 3] = [
    ("npm_config_ignore_scripts", "true"),
    ("UV_NO_BUILD", "1"),
    ("PIP_ONLY_BINARY", ":all:"),
];
/// With these, it downloads nothing, and says so at once.
const NO_DOWNLOADS: [(&str, &str); 4] = [
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("UV_OFFLINE", "1"),
    ("PIP_NO_INDEX", "1"),
];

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
    /// The real paths of the folders that have been searched for secrets.
    searched: Vec<PathBuf>,
    /// The real paths that `watch.mounts` names. A secret among them is shown.
    granted: BTreeSet<PathBuf>,
    /// The host paths that the entry itself gives. A project that has one is recorded by its path.
    named: Vec<PathBuf>,
}

/// The source file that a program is given to run.
pub struct ScriptArgument {
    /// Its place among the arguments.
    index: usize,
    pub host: PathBuf,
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
            searched: Vec::new(),
            granted: BTreeSet::new(),
            named: Vec::new(),
        }
    }

    pub fn sandbox(&self) -> &'a Sandbox {
        self.sandbox
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    pub fn has_mounts(&self) -> bool {
        self.job.cwd.is_some() || !self.granted.is_empty()
    }

    /// The host path of a path that says where a program or its project is.
    pub fn host_path(&self, written: &str) -> PathBuf {
        match (within_home(written), &self.off_limits.home) {
            (Some(relative), Some(home)) => normalise(&home.join(relative)),
            _ => normalise(&self.cwd.join(self.map_path(written))),
        }
    }

    /// Undoes `${workspaceFolder}`. Any other path stays as it is.
    pub fn map_path(&self, written: &str) -> PathBuf {
        match Path::new(written).strip_prefix(WORK_FOLDER) {
            Ok(relative) => self.config_folder.join(relative),
            Err(_) => written.into(),
        }
    }

    pub fn existing_folder(&self, written: &str) -> Result<PathBuf, Failure> {
        match self.host_path(written).canonicalize() {
            Ok(folder) if folder.is_dir() => Ok(folder),
            _ => {
                let detail = format!("its folder {:?} does not exist", public_path(written));
                Err(Failure::new(Status::NotTestable, detail))
            }
        }
    }

    pub fn add_mount(&mut self, path: &str) -> Result<(), Failure> {
        self.mount_field("watch.mounts", path)?;
        self.granted.extend(self.host_path(path).canonicalize());
        Ok(())
    }

    pub fn set_cwd(&mut self, cwd: &str) -> Result<(), Failure> {
        let host = self.host_path(cwd);
        if host.is_file() {
            let detail = format!("its cwd {:?} is a file, not a folder", public_path(cwd));
            return Err(Failure::new(Status::NotTestable, detail));
        }
        self.job.cwd = Some(self.mount_field("cwd", cwd)?);
        self.cwd = host;
        Ok(())
    }

    /// As [`Self::set_cwd`], for a folder that an option of the command names.
    pub fn change_folder(&mut self, written: &str) -> Result<(), Failure> {
        self.existing_folder(written)?;
        self.set_cwd(written)?;
        self.named.retain(|path| *path != self.cwd);
        Ok(())
    }

    /// Makes relative paths start from this host path, without moving the job there.
    pub fn look_from(&mut self, folder: PathBuf) {
        self.cwd = folder;
    }

    /// Mounts the working folder and the project that it is in.
    pub fn mount_cwd(&mut self) -> Result<(), Failure> {
        let cwd = self.cwd.clone();
        if !self.off_limits.forbids(&cwd) {
            self.mount(&cwd)?;
        }
        self.mount_project_of(".", &cwd)
    }

    /// Mounts the project that `host` is in, if any, so that the path `written` leads into it.
    pub fn mount_project_of(&mut self, written: &str, host: &Path) -> Result<(), Failure> {
        let real = host.canonicalize().unwrap_or_else(|_| host.to_owned());
        let is_from_workspace = Path::new(written).starts_with(WORK_FOLDER);
        let root = match project_of(&real) {
            Some(root) => root.to_owned(),
            None if is_from_workspace => self.config_folder.clone(),
            None => return Ok(()),
        };
        if self.off_limits.forbids(&root) {
            return Ok(());
        }
        if Path::new(written).starts_with(&root) {
            self.named.push(real);
        }
        self.mount_project(&root)?;
        if within_home(written).is_some() {
            self.mount_in_home(&root)?;
        } else if is_from_workspace || Path::new(written).is_relative() {
            self.mount(&root)?;
            self.enter_from_above(&root)?;
        }
        Ok(())
    }

    /// Mounts a project at its host path, which is what its installed files refer to.
    pub fn mount_project(&mut self, root: &Path) -> Result<(), Failure> {
        if self.off_limits.forbids(root) {
            return Ok(());
        }
        let overlaps = |path: &PathBuf| root.starts_with(path) || path.starts_with(root);
        let is_named = self.named.iter().any(overlaps);
        if !is_named && !root.starts_with(&self.config_folder) {
            self.redactor.path(root, PROJECT_FOLDER);
        }
        self.mount_at(root, root)?;
        if let Ok(modules) = root.join("node_modules").canonicalize()
            && modules.ends_with("node_modules")
        {
            self.mount_at(&modules, &modules)?;
        }
        Ok(())
    }

    /// Nothing is above [`WORK_FOLDER`], so a project around the config's folder is entered by its
    /// host path.
    fn enter_from_above(&mut self, root: &Path) -> Result<(), Failure> {
        let config_folder = self.config_folder.clone();
        if root == config_folder || !config_folder.starts_with(root) {
            return Ok(());
        }
        self.mount_at(&config_folder, &config_folder)?;
        if has_installed_dependencies(root) {
            self.job.cwd = Some(self.cwd.clone());
        }
        Ok(())
    }

    /// Does what a virtual environment's `activate` script does.
    pub fn activate(&mut self, environment: &PythonEnvironment) {
        self.mount_runtime(&environment.folder.join("bin/python"));
        let folder = environment.folder.to_string_lossy().into_owned();
        self.job.env.insert("VIRTUAL_ENV".to_owned(), folder);
    }

    pub fn keep_installers_offline(&mut self) {
        self.set_variables(&NO_INSTALL_SCRIPTS);
        self.set_variables(&NO_DOWNLOADS);
    }

    fn set_variables(&mut self, variables: &[(&str, &str)]) {
        for (name, value) in variables {
            self.job
                .env
                .retain(|other, _| !other.eq_ignore_ascii_case(name));
            self.job.env.insert((*name).to_owned(), (*value).to_owned());
        }
    }

    pub fn use_host_cwd_without_sandbox(&mut self) {
        if matches!(self.sandbox, Sandbox::None) {
            self.job.cwd = Some(self.cwd.clone());
        }
    }

    /// The last step, once the program and all of its mounts are set.
    pub fn finish(&mut self) {
        self.job.secrets.retain(|path| !self.granted.contains(path));
        if self.job.network {
            self.set_variables(&NO_INSTALL_SCRIPTS);
        }
        if matches!(self.sandbox, Sandbox::None) {
            let folder = self.config_folder.to_string_lossy();
            for value in self.job.args.iter_mut().chain(self.job.env.values_mut()) {
                *value = value.replace(WORK_FOLDER, &folder);
            }
        }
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

    pub fn mount_runtime(&mut self, interpreter: &Path) -> PathBuf {
        mount_interpreter(self.sandbox, &mut self.job, &mut self.redactor, interpreter)
    }

    /// The first argument that names a source file, as `server.py` or `server.py:app` does.
    pub fn script_among(&self, args: &[String]) -> Option<ScriptArgument> {
        for (index, arg) in args.iter().enumerate() {
            let path = arg.split(':').next().unwrap_or(arg);
            let host = self.host_path(path);
            if is_source_file(&host) && !self.off_limits.forbids(&host) {
                return Some(ScriptArgument { index, host });
            }
        }
        None
    }

    /// Mounts the script among these arguments with its project, and returns the script.
    pub fn mount_script(&mut self, args: &[String]) -> Result<Option<ScriptArgument>, Failure> {
        let Some(script) = self.script_among(args) else {
            return Ok(None);
        };
        let written = &args[script.index];
        self.mount_project_of(written, &script.host)?;
        if within_home(written).is_some() {
            self.mount_in_home(&script.host)?;
        } else {
            self.mount_argument(written.split(':').next().unwrap_or(written))?;
        }
        Ok(Some(script))
    }

    pub fn set_arguments(&mut self, args: &[String]) -> Result<(), Failure> {
        self.job.args = self.mount_arguments(args)?;
        Ok(())
    }

    /// Mounts the files that the arguments name, and returns the arguments to pass.
    pub fn mount_arguments(&mut self, args: &[String]) -> Result<Vec<String>, Failure> {
        let mut passed = Vec::new();
        for arg in args {
            passed.push(self.mount_argument(arg)?);
        }
        if let Some(script) = self.mount_script(args)? {
            self.use_host_cwd_without_sandbox();
            if within_home(&args[script.index]).is_some() {
                let inside = self.mount_in_home(&script.host)?;
                passed[script.index] = inside.to_string_lossy().into_owned();
            }
        }
        Ok(passed)
    }

    /// Mounts the file that an argument names, if any, and returns the argument to pass. A folder
    /// is not mounted for being an argument, and neither is a file under `${userHome}`.
    fn mount_argument(&mut self, arg: &str) -> Result<String, Failure> {
        // In `--config=file`, the prefix is `--config=`.
        let prefix_length = match arg.find('=') {
            Some(index) if arg.starts_with('-') => index + 1,
            _ => 0,
        };
        let (prefix, path) = arg.split_at(prefix_length);
        let host = normalise(&self.cwd.join(self.map_path(path)));
        if !host.is_file() || self.off_limits.forbids(&host) {
            return Ok(arg.to_owned());
        }
        if Path::new(path).is_absolute() && !Path::new(path).starts_with(WORK_FOLDER) {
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
        let host = self.host_path(written);
        if !host.exists() {
            let detail = format!("its {field} {:?} does not exist", public_path(written));
            return Err(Failure::new(Status::NotTestable, detail));
        }
        if within_home(written).is_some() {
            self.mount_in_home(&host)?;
        } else if Path::new(written).is_absolute() {
            // The server may look for it exactly where the entry says.
            self.mount_at(&host, &host)?;
        }
        if within_home(written).is_none() {
            self.named.push(host.clone());
        }
        self.mount(&host)
    }

    /// Mounts a path of the user's home folder at the same place in the server's.
    fn mount_in_home(&mut self, host: &Path) -> Result<PathBuf, Failure> {
        let home = self.off_limits.home.as_deref();
        let Some(relative) = home.and_then(|home| host.strip_prefix(home).ok()) else {
            return self.mount_at(host, host);
        };
        let inside = Path::new(HOME).join(relative);
        self.redactor.path(host, &inside.to_string_lossy());
        self.mount_at(host, &inside)
    }

    /// Returns the inside path. What is in the config's folder goes under [`WORK_FOLDER`], so that the
    /// server sees the same paths wherever the dataset is.
    pub fn mount(&mut self, host: &Path) -> Result<PathBuf, Failure> {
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
        self.find_secrets(host);
        Ok(self.sandbox.show(&mut self.job, host, inside))
    }

    fn find_secrets(&mut self, host: &Path) {
        let Ok(real) = host.canonicalize() else {
            return;
        };
        if secrets::is_secret(host) || secrets::is_secret(&real) {
            self.job.secrets.insert(real.clone());
        }
        let is_searched = self.searched.iter().any(|folder| real.starts_with(folder));
        if real.is_dir() && !is_searched {
            self.job.secrets.extend(secrets::find(&real));
            self.searched.push(real);
        }
    }
}
