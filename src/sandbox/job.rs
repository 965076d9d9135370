//! A program to run, and the environment variables that it gets.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::watchlist::{SERVERS_HOME, SERVERS_WORKSPACE};

/// The home folder inside the sandbox.
pub const HOME: &str = SERVERS_HOME;
/// The default working folder inside the sandbox.
pub const WORK_FOLDER: &str = SERVERS_WORKSPACE;

/// For each folder in memory that a job can write to.
const MAX_WRITABLE_FOLDER_BYTES: usize = 1 << 30;

pub const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// The same on every machine, so that a server's answer cannot depend on where it was probed.
const FIXED_VARIABLES: [(&str, &str); 3] = [("LANG", "C.UTF-8"), ("TZ", "UTC"), ("USER", "probe")];

/// The options of bubblewrap that come before the path of a writable folder in memory.
pub fn tmpfs_options(can_limit_size: bool) -> Vec<OsString> {
    let mut options = Vec::new();
    if can_limit_size {
        let size = MAX_WRITABLE_FOLDER_BYTES.to_string();
        options.extend(["--size".into(), size.into()]);
    }
    options.push("--tmpfs".into());
    options
}

/// A host path, mounted read-only at `inside`.
#[derive(Debug, Clone)]
pub struct BindMount {
    pub host: PathBuf,
    pub inside: PathBuf,
}

/// A program to run. Its paths are the ones that the program will see, which
/// [`Sandbox::show`](super::Sandbox::show) returns.
#[derive(Debug, Clone, Default)]
pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Folders to put on `PATH`, before the system's.
    pub path: Vec<PathBuf>,
    /// `None` means an empty folder.
    pub cwd: Option<PathBuf>,
    pub binds: Vec<BindMount>,
    /// Real paths of the host that are empty to the program, wherever a mount would show them.
    pub secrets: BTreeSet<PathBuf>,
    pub network: bool,
    /// An unpacked image that is all the program sees, in place of this machine's files.
    pub image_root: Option<PathBuf>,
}

impl Job {
    /// Every variable that the program gets. None comes from driftlog's own environment.
    pub(super) fn environment(&self, home: &Path) -> BTreeMap<String, OsString> {
        let mut variables = BTreeMap::new();
        for (name, value) in FIXED_VARIABLES {
            variables.insert(name.to_owned(), OsString::from(value));
        }
        variables.insert("HOME".to_owned(), home.into());
        for (name, value) in &self.env {
            variables.insert(name.clone(), value.into());
        }
        if self.image_root.is_none() {
            variables.insert("PATH".to_owned(), self.search_path());
        }
        variables
    }

    fn search_path(&self) -> OsString {
        let mut folders = self.path.clone();
        folders.extend(SYSTEM_PATH.map(PathBuf::from));
        // An entry's PATH names folders on its author's machine, so it is added, not substituted.
        if let Some(entry_path) = self.env.get("PATH") {
            folders.extend(env::split_paths(entry_path));
        }
        env::join_paths(folders).unwrap_or_default()
    }
}
