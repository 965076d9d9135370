//! Turns an entry's program into a job: what runs, and which of this machine's files it is shown.

use std::path::{Component, Path, PathBuf};

use super::runtime::{self, Runtimes};
use crate::capture::{Failure, Status};
use crate::mcp::Scrub;
use crate::package::Installed;
use crate::sandbox::{Job, Sandbox, WORK};
use crate::text::shorten;

const PACKAGE: &str = "/opt/package";

/// What no entry may be shown.
#[derive(Debug, Clone, Default)]
pub struct OffLimits {
    /// Neither these nor anything in them: the dataset's files, git's, the package cache.
    pub sealed: Vec<PathBuf>,
    /// Not as a whole, though an entry may name things in it.
    pub home: Option<PathBuf>,
}

pub struct JobBuilder<'a> {
    pub job: Job,
    pub scrub: Scrub,
    sandbox: &'a Sandbox,
    off_limits: &'a OffLimits,
    /// The config file's folder, which the sandbox knows as its working folder.
    folder: PathBuf,
    /// What the program's relative paths start from.
    cwd: PathBuf,
}

impl<'a> JobBuilder<'a> {
    pub fn new(
        job: Job,
        mut scrub: Scrub,
        sandbox: &'a Sandbox,
        off_limits: &'a OffLimits,
        folder: PathBuf,
    ) -> Self {
        scrub.path(&folder, WORK);
        Self {
            job,
            scrub,
            sandbox,
            off_limits,
            cwd: folder.clone(),
            folder,
        }
    }

    pub fn mount(&mut self, path: &str) -> Result<(), Failure> {
        self.show_existing("watch.mounts", path).map(drop)
    }

    pub fn enter(&mut self, cwd: &str) -> Result<(), Failure> {
        self.cwd = tidy(&self.folder.join(cwd));
        if self.cwd.is_file() {
            return Err(Failure::new(
                Status::NotTestable,
                format!("its cwd {:?} is a file, not a folder", brief(cwd)),
            ));
        }
        self.job.cwd = Some(self.show_existing("cwd", cwd)?);
        Ok(())
    }

    pub fn package(
        &mut self,
        installed: &Installed,
        executable: Option<&str>,
        args: &[String],
    ) -> Result<(), Failure> {
        let resolution = installed.resolution();
        let executable = executable
            .or(resolution.executable.as_deref())
            .filter(|name| !name.contains('/'));
        let bin = installed.files().join(installed.bin());
        let Some(executable) = executable.filter(|name| bin.join(name).symlink_metadata().is_ok())
        else {
            let name = &resolution.package.name;
            return Err(match resolution.skipped_scripts.contains(name) {
                true => Failure::new(
                    Status::NeedsInstallScript,
                    format!("{name} has no executable without its install script"),
                ),
                false => Failure::new(
                    Status::MissingProgram,
                    format!(
                        "{name} has no executable {}; name one with npx -p or uvx --from",
                        brief(executable.unwrap_or("to run"))
                    ),
                ),
            });
        };
        self.scrub.path(installed.files(), PACKAGE);
        let bin = self
            .sandbox
            .show(&mut self.job, installed.files(), Path::new(PACKAGE))
            .join(installed.bin());
        self.job.program = bin.join(executable);
        self.job.args = args.to_vec();
        self.job.path.push(bin);
        runtime::show(
            self.sandbox,
            &mut self.job,
            &mut self.scrub,
            &installed.runtime.path,
        );
        Ok(())
    }

    /// Returns the runtime's name and version, where it has one.
    pub async fn local(
        &mut self,
        command: &str,
        args: &[String],
        runtimes: &Runtimes,
    ) -> Result<Option<String>, Failure> {
        let missing = || {
            Failure::new(
                Status::MissingProgram,
                format!("the program {:?} was not found", brief(command)),
            )
        };
        let found =
            which::which_in(command, std::env::var_os("PATH"), &self.cwd).map_err(|_| missing())?;
        let (runtime, is_interpreter) = runtimes.behind(&found, self.sandbox).await.unzip();
        if let Some(runtime) = &runtime {
            self.job.program =
                runtime::show(self.sandbox, &mut self.job, &mut self.scrub, &runtime.path);
        }
        if is_interpreter != Some(true) {
            let real = found.canonicalize().map_err(|_| missing())?;
            // A program that npm installed globally finds its libraries beside itself.
            if let Some(modules) = real
                .ancestors()
                .filter(|folder| folder.ends_with("node_modules"))
                .last()
            {
                self.show(modules)?;
            }
            self.job.program = self.show(&real)?;
        }
        if matches!(self.sandbox, Sandbox::None) {
            self.job.cwd = Some(self.cwd.clone());
        }
        self.job.args = args
            .iter()
            .map(|arg| self.argument(arg))
            .collect::<Result<_, _>>()?;
        Ok(runtime.and_then(|runtime| runtime.label))
    }

    /// Shows the file that an argument names, if it names one. Folders are shown only by `cwd` and `mounts`.
    fn argument(&mut self, arg: &str) -> Result<String, Failure> {
        let (flag, value) = match arg.split_once('=') {
            Some((flag, _)) if flag.starts_with('-') => arg.split_at(flag.len() + 1),
            _ => ("", arg),
        };
        let host = tidy(&self.cwd.join(value));
        if !host.is_file() || self.is_off_limits(&host) {
            return Ok(arg.to_owned());
        }
        if Path::new(value).is_absolute() {
            self.show_at(&host, &host)?;
            return Ok(arg.to_owned());
        }
        let inside = self.show(&host)?;
        let is_found_as_written = host.starts_with(&self.folder)
            && self.cwd.starts_with(&self.folder)
            && !value.contains("..");
        Ok(if is_found_as_written {
            arg.to_owned()
        } else {
            format!("{flag}{}", inside.display())
        })
    }

    fn show_existing(&mut self, field: &str, written: &str) -> Result<PathBuf, Failure> {
        let host = tidy(&self.folder.join(written));
        match (host.exists(), Path::new(written).is_absolute()) {
            (false, _) => Err(Failure::new(
                Status::NotTestable,
                format!("its {field} {:?} does not exist", brief(written)),
            )),
            (true, true) => self.show_at(&host, &host).and_then(|_| self.show(&host)),
            (true, false) => self.show(&host),
        }
    }

    /// What lies in the config's folder is shown under the fixed working folder, wherever the dataset is.
    fn show(&mut self, host: &Path) -> Result<PathBuf, Failure> {
        let inside = host
            .strip_prefix(&self.folder)
            .map_or(host.to_owned(), |rest| tidy(&Path::new(WORK).join(rest)));
        self.show_at(host, &inside)
    }

    fn show_at(&mut self, host: &Path, inside: &Path) -> Result<PathBuf, Failure> {
        if self.is_off_limits(host) {
            let detail = "it names the whole machine, the home folder or the dataset's own files, which no server may see";
            return Err(Failure::new(Status::NotTestable, detail));
        }
        Ok(self.sandbox.show(&mut self.job, host, inside))
    }

    fn is_off_limits(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or(path.into());
        real.parent().is_none()
            || self.off_limits.home.as_ref() == Some(&real)
            || self
                .off_limits
                .sealed
                .iter()
                .any(|sealed| real.starts_with(sealed))
    }
}

/// Resolves `.` and `..` by their spelling.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
        tidy
    })
}

/// An absolute path may hold a user's name, so a detail gives only its end.
fn brief(path: &str) -> String {
    let name = Path::new(path)
        .file_name()
        .filter(|_| Path::new(path).is_absolute());
    shorten(
        &name.map_or(path.to_owned(), |name| {
            format!("…/{}", name.to_string_lossy())
        }),
        120,
    )
    .into_owned()
}
