//! The bubblewrap options that make an unpacked image the whole of a sandbox's files.

use std::ffi::OsString;
use std::path::Path;

use super::job::{HOME, WORK_FOLDER};
use super::monitor::Monitor;
use super::mounts::{WRITABLE_FOLDERS, writable_folder_options};

/// An image's root must have these as folders, with no link on the way. Bubblewrap would follow a
/// link while it can still reach this machine's files.
pub const IMAGE_MOUNT_POINTS: [&str; 5] = ["/proc", "/dev", "/tmp", HOME, WORK_FOLDER];

/// Nothing of this machine is mounted but `root`, which is read-only.
pub(super) fn image_mount_options(
    root: &Path,
    can_limit_size: bool,
    monitor: Option<&Monitor>,
) -> Vec<OsString> {
    let mut options = vec!["--ro-bind".into(), root.into(), "/".into()];
    options.extend(["--proc", "/proc", "--dev", "/dev"].map(OsString::from));
    for folder in WRITABLE_FOLDERS {
        options.extend(writable_folder_options(
            Path::new(folder),
            can_limit_size,
            monitor,
        ));
        options.push(folder.into());
    }
    options.extend(["--remount-ro".into(), "/dev".into()]);
    options
}
