//! The bubblewrap options that make an unpacked image the whole of a sandbox's files.

use std::ffi::OsString;
use std::path::Path;

use super::job::{HOME, WORK_FOLDER};

/// An image's root must have these as folders, with no link on the way. Bubblewrap would follow a
/// link while it can still reach this machine's files.
pub const IMAGE_MOUNT_POINTS: [&str; 5] = ["/proc", "/dev", "/tmp", HOME, WORK_FOLDER];

const WRITABLE_FOLDERS: [&str; 4] = ["/tmp", "/dev/shm", HOME, WORK_FOLDER];
const MAX_WRITABLE_FOLDER_BYTES: usize = 1 << 30;

/// Nothing of this machine is mounted but `root`, which is read-only.
pub(super) fn image_mount_options(root: &Path, can_limit_size: bool) -> Vec<OsString> {
    let mut options = vec!["--ro-bind".into(), root.into(), "/".into()];
    options.extend(["--proc", "/proc", "--dev", "/dev"].map(OsString::from));
    for folder in WRITABLE_FOLDERS {
        if can_limit_size {
            let size = MAX_WRITABLE_FOLDER_BYTES.to_string();
            options.extend(["--size".into(), size.into()]);
        }
        options.extend(["--tmpfs".into(), folder.into()]);
    }
    options.extend(["--remount-ro".into(), "/dev".into()]);
    options
}
