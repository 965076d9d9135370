//! Which files a sandboxed program sees, and the bubblewrap options that arrange it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use super::job::{BindMount, HOME, Job, WORK_FOLDER, tmpfs_options};
use super::monitor::Monitor;

const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
];
/// Not all of `/etc`: it holds registry tokens, keys and the machine's name.
const SYSTEM_SETTINGS: [&str; 4] = [
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];
const NETWORK_SETTINGS: [&str; 2] = ["/etc/resolv.conf", "/etc/pki/tls/certs"];
pub const WRITABLE_FOLDERS: [&str; 4] = ["/tmp", "/dev/shm", HOME, WORK_FOLDER];

enum Mount {
    /// This path of the host, read-only.
    Host(PathBuf),
    /// A symbolic link to this target.
    Symlink(PathBuf),
    /// An empty folder in memory, which the program may write to.
    WritableFolder,
    /// An empty, read-only folder.
    EmptyFolder,
    /// A file that has no size, and cannot be opened.
    EmptyFile,
    /// An empty file that can be read, for a program that insists on loading its `.env`.
    BlankFile,
}

pub struct MountTable<'h> {
    /// By path inside the sandbox. The map's order puts each folder before what is mounted in it.
    mounts: BTreeMap<PathBuf, Mount>,
    /// Host paths to cover up wherever a mounted folder would show them.
    hidden: &'h [PathBuf],
    secrets: &'h BTreeSet<PathBuf>,
}

impl<'h> MountTable<'h> {
    pub fn for_job(job: &'h Job, hidden: &'h [PathBuf]) -> Self {
        let mut table = Self {
            mounts: BTreeMap::new(),
            hidden,
            secrets: &job.secrets,
        };
        for folder in WRITABLE_FOLDERS {
            table.mounts.insert(folder.into(), Mount::WritableFolder);
        }
        for folder in SYSTEM_FOLDERS {
            table.add_system_folder(Path::new(folder));
        }
        for path in SYSTEM_SETTINGS {
            table.bind_if_present(Path::new(path));
        }
        if job.network {
            for path in NETWORK_SETTINGS {
                table.bind_if_present(Path::new(path));
            }
        }

        // Folders first, so that a path inside a mounted folder is not mounted again.
        let mut binds: Vec<&BindMount> = job.binds.iter().collect();
        binds.sort_by_key(|bind| &bind.inside);
        for bind in binds {
            table.bind(&bind.host, &bind.inside);
        }
        table
    }

    /// On most systems `/bin` and `/lib` are links into `/usr`, and they stay links.
    fn add_system_folder(&mut self, folder: &Path) {
        if let Ok(target) = folder.read_link() {
            self.mounts.insert(folder.into(), Mount::Symlink(target));
        } else {
            self.bind_if_present(folder);
        }
    }

    fn bind_if_present(&mut self, path: &Path) {
        if let Ok(real_path) = path.canonicalize() {
            self.bind(&real_path, path);
        }
    }

    fn bind(&mut self, host: &Path, inside: &Path) {
        let enclosing = inside
            .ancestors()
            .find_map(|folder| self.mounts.get_key_value(folder));
        match enclosing {
            // The path is already visible, or is a hidden file.
            Some((_, Mount::Host(_) | Mount::Symlink(_) | Mount::EmptyFile | Mount::BlankFile)) => {
                return;
            }
            // Mounting /tmp/a/b creates /tmp/a. That stands for a folder of the host, so it must be
            // read-only although /tmp is writable.
            Some((folder, Mount::WritableFolder)) if folder == Path::new("/tmp") => {
                let folder_in_tmp = inside.components().take(3).collect();
                self.mounts.insert(folder_in_tmp, Mount::EmptyFolder);
            }
            _ => {}
        }
        self.mounts.insert(inside.into(), Mount::Host(host.into()));
        self.cover_hidden_paths(host, inside);
        self.cover_secrets(host, inside);
    }

    fn cover_secrets(&mut self, host: &Path, inside: &Path) {
        for path in self.secrets {
            let Ok(relative) = path.strip_prefix(host) else {
                continue;
            };
            let mut covered = inside.to_owned();
            covered.extend(relative);
            let enclosing = covered.ancestors().find_map(|at| self.mounts.get(at));
            if !matches!(enclosing, Some(Mount::Host(_))) {
                continue;
            }
            if path.is_dir() {
                self.mounts.insert(covered, Mount::EmptyFolder);
            } else if path.is_file() {
                self.mounts.insert(covered, Mount::BlankFile);
            }
        }
    }

    /// How many file descriptors [`Self::into_options`] reads blank files from.
    pub fn blank_files(&self) -> usize {
        let is_blank = |mount: &&Mount| matches!(mount, Mount::BlankFile);
        self.mounts.values().filter(is_blank).count()
    }

    /// Mounts something empty over each hidden path in the folder `host`.
    fn cover_hidden_paths(&mut self, host: &Path, inside: &Path) {
        for path in self.hidden {
            let Ok(relative) = path.strip_prefix(host) else {
                continue;
            };
            if path == host || !path.exists() {
                continue;
            }
            let is_covered_by_outer_folder = self
                .hidden
                .iter()
                .any(|outer| is_below(outer, host) && is_below(path, outer));
            if is_covered_by_outer_folder {
                continue;
            }
            let cover = if path.is_dir() {
                Mount::EmptyFolder
            } else {
                Mount::EmptyFile
            };
            self.mounts.insert(inside.join(relative), cover);
        }
    }

    pub fn into_options(
        self,
        can_limit_size: bool,
        first_blank_fd: RawFd,
        monitor: Option<&Monitor>,
    ) -> Vec<OsString> {
        let mut options: Vec<OsString> = Vec::new();
        let mut read_only = vec![PathBuf::from("/dev"), PathBuf::from("/")];
        let mut blank_fd = first_blank_fd;
        for (inside, mount) in self.mounts {
            match mount {
                Mount::Host(host) => options.extend(["--ro-bind".into(), host.into()]),
                Mount::Symlink(target) => options.extend(["--symlink".into(), target.into()]),
                Mount::EmptyFile => options.extend(["--ro-bind".into(), "/dev/null".into()]),
                Mount::BlankFile => {
                    options.extend(["--ro-bind-data".into(), blank_fd.to_string().into()]);
                    blank_fd += 1;
                }
                Mount::WritableFolder => {
                    options.extend(writable_folder_options(&inside, can_limit_size, monitor));
                }
                Mount::EmptyFolder => {
                    options.push("--tmpfs".into());
                    read_only.push(inside.clone());
                }
            }
            options.push(inside.into());
        }
        // These come last, because bubblewrap must first create mount points in them.
        for folder in read_only {
            options.extend(["--remount-ro".into(), folder.into()]);
        }
        options
    }
}

/// The options that come before a writable folder's path. A monitor supplies those with decoys.
pub fn writable_folder_options(
    inside: &Path,
    can_limit_size: bool,
    monitor: Option<&Monitor>,
) -> Vec<OsString> {
    match monitor.and_then(|monitor| monitor.folder_for(inside)) {
        Some(decoys) => vec!["--bind".into(), decoys.into()],
        None => tmpfs_options(can_limit_size),
    }
}

fn is_below(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}
