//! Chooses the release and the interpreter as `uvx` does.
//!
//! A bare name gets the newest release that works with the default Python, and `NAME@latest` gets
//! the newest of all. Another Python is taken only where the default one allows no resolution.

use pep440_rs::{Version, VersionSpecifiers};

use super::failure::UvError;
use super::index::{self, NewestRelease};
use super::lockfile::{self, UvLock};
use super::python::{PythonSearch, Pythons};
use super::uv;
use crate::capture::{Failure, PassedOver, PassedOverReason};
use crate::package::manager::{InstallTask, Locked};
use crate::package::tools::Executable;
use crate::text::shorten;
use crate::watchlist::launcher::PackageSpec;

/// A package may need a newer Python, and one of its dependencies a still newer one.
const MAX_PYTHON_CHANGES: usize = 3;
const MAX_QUOTED_CHARS: usize = 60;

pub struct PypiResolver<'a> {
    pub task: &'a InstallTask<'a>,
    pub pythons: &'a Pythons,
}

/// A resolution, and the interpreter that it is for.
struct Solution {
    lock: UvLock,
    python: Executable,
}

impl PypiResolver<'_> {
    pub async fn resolve(&self) -> Result<Locked, Failure> {
        let spec = self.task.spec;
        let mut solution = self.solve(spec).await?;
        let mut passed_over = None;
        if let Some(newest) = self.newer_release(&solution).await
            && let Ok(pinned) = spec.pinned(&newest.version.to_string())
            && !self.is_hidden(&pinned).await
        {
            if spec.main.is_latest() {
                solution = self.solve(&pinned).await?;
            } else {
                passed_over = Some(explain_passing_over(&newest, &solution.python));
            }
        }

        let mut locked = solution.lock.locked;
        locked.resolution.package.passed_over = passed_over;
        if solution.python.path != self.task.runtime.path {
            locked.resolution.newer_runtime = Some(solution.python.version.to_string());
        }
        Ok(locked)
    }

    /// Whether uv's settings, such as a date cut-off, keep it from seeing the pinned release at all.
    async fn is_hidden(&self, pinned: &PackageSpec) -> bool {
        let outcome = uv::resolve(self.task, pinned, self.task.runtime).await;
        matches!(outcome, Ok(Err(error)) if error.says_release_is_absent(pinned))
    }

    async fn solve(&self, spec: &PackageSpec) -> Result<Solution, Failure> {
        let mut python = self.task.runtime.clone();
        let mut changes = 0;
        loop {
            let error = match uv::resolve(self.task, spec, &python).await? {
                Ok(printed) => {
                    let lock = lockfile::read(self.task, &printed)?;
                    return Ok(Solution { lock, python });
                }
                Err(error) => error,
            };
            changes += 1;
            match self.python_for(&error, &python).await {
                Some(newer) if changes <= MAX_PYTHON_CHANGES => python = newer,
                _ => return Err(error.explain(spec, &python)),
            }
        }
    }

    /// The interpreter that the error asks for. An entry that names its Python keeps that one.
    async fn python_for(&self, error: &UvError, tried: &Executable) -> Option<Executable> {
        if self.task.spec.python.is_some() {
            return None;
        }
        let lowest = error.python_needed(&tried.version)?;
        let search = PythonSearch {
            uv: &self.task.installer,
            workspace: self.task.workspace,
        };
        self.pythons.at_least(&search, &lowest).await
    }

    /// The newest release, if the entry leaves the version open and got an older one.
    async fn newer_release(&self, solution: &Solution) -> Option<NewestRelease> {
        let main = &self.task.spec.main;
        let is_open = main.is_bare() || main.is_latest();
        if !is_open || self.task.as_of.is_some() {
            return None;
        }
        let mut newest = None;
        if let Some(index_url) = &solution.lock.index_url {
            newest = index::newest_release(index_url, &main.name).await;
        }
        if newest.is_none() {
            newest = self.newest_known_to_uv().await;
        }
        let taken = &solution.lock.locked.resolution.package.version;
        let taken: Version = taken.parse().ok()?;
        newest.filter(|newest| newest.version > taken)
    }

    /// For an index that only uv can read, because it needs a password or serves no JSON.
    async fn newest_known_to_uv(&self) -> Option<NewestRelease> {
        let printed = uv::resolve_for_any_python(self.task).await?;
        let lock = lockfile::read(self.task, &printed).ok()?;
        Some(NewestRelease {
            version: lock.locked.resolution.package.version.parse().ok()?,
            requires_python: None,
            has_wheel: true,
        })
    }
}

fn explain_passing_over(newest: &NewestRelease, python: &Executable) -> PassedOver {
    let mut passed_over = PassedOver {
        version: shorten(&newest.version.to_string(), MAX_QUOTED_CHARS).into_owned(),
        reason: PassedOverReason::Other,
        requires: None,
    };
    if !newest.has_wheel {
        passed_over.reason = PassedOverReason::NoWheel;
    } else if let Some(wanted) = &newest.requires_python
        && leaves_out(wanted, python)
    {
        passed_over.reason = PassedOverReason::Runtime;
        passed_over.requires = Some(format!("python {}", shorten(wanted, MAX_QUOTED_CHARS)));
    }
    passed_over
}

pub fn leaves_out(requires_python: &str, python: &Executable) -> bool {
    let own = &python.version;
    let own = Version::new([own.major, own.minor, own.patch]);
    let specifiers = requires_python.parse::<VersionSpecifiers>();
    specifiers.is_ok_and(|specifiers| !specifiers.contains(&own))
}
