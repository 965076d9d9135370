//! Chooses which of an installed package's executables runs.

use super::paths::public_path;
use crate::capture::{Failure, Status};
use crate::package::{Installed, Resolution};

/// The one that is `named`, or else the package's default.
pub fn choose_executable<'a>(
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
