//! Sets a monitor up from outside, and reads what it saw.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::{HOME_DECOYS, WORK_DECOYS, decoy_path};
use super::program::MONITOR_OPTION;
use super::report::Sightings;
use crate::sandbox::job::{HOME, Job, WORK_FOLDER, tmpfs_options};
use crate::startup::DECOYS;

/// The capabilities hold only in the new namespaces. They add the routes, read the packets, and
/// let the inner bubblewrap map its user.
const MONITOR_OPTIONS: &str = "--unshare-user --unshare-net --uid 0 --gid 0 --cap-drop ALL \
    --cap-add CAP_NET_ADMIN --cap-add CAP_NET_RAW --cap-add CAP_SETFCAP --die-with-parent \
    --dev-bind / / --chdir /";

/// Gathers what is seen in any number of starts of one job.
pub struct Monitor {
    /// Holds the report, and the mount points of the decoys' folders.
    folder: TempDir,
    program: PathBuf,
    decoys: Vec<&'static str>,
}

impl Monitor {
    pub fn new(job: &Job) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("driftlog-monitor-")
            .tempdir_in(std::env::temp_dir().canonicalize()?)?;
        for name in [HOME_DECOYS, WORK_DECOYS] {
            std::fs::create_dir(folder.path().join(name))?;
        }
        let mut decoys = Vec::from(DECOYS.map(|decoy| decoy.name));
        decoys.retain(|name| has_room_for(job, name));
        Ok(Self {
            folder,
            program: std::env::current_exe()?,
            decoys,
        })
    }

    /// The folder with decoys that takes the place of this empty one of the sandbox, if any.
    pub fn folder_for(&self, inside: &Path) -> Option<PathBuf> {
        if inside == Path::new(HOME) {
            Some(self.folder.path().join(HOME_DECOYS))
        } else if inside == Path::new(WORK_FOLDER) {
            Some(self.folder.path().join(WORK_DECOYS))
        } else {
            None
        }
    }

    /// The words that run the rest of a command line under a monitor, cut off from the network.
    pub fn command_words(&self, bubblewrap: &Path, can_limit_size: bool) -> Vec<OsString> {
        let mut words = vec![OsString::from(bubblewrap)];
        words.extend(MONITOR_OPTIONS.split_whitespace().map(OsString::from));
        for name in [HOME_DECOYS, WORK_DECOYS] {
            words.extend(tmpfs_options(can_limit_size));
            words.push(self.folder.path().join(name).into());
        }
        words.extend([
            "--".into(),
            self.program.clone().into(),
            MONITOR_OPTION.into(),
            self.folder.path().into(),
            self.decoys.join(",").into(),
        ]);
        words
    }

    pub fn sightings(&self) -> Sightings {
        Sightings::read(self.folder.path())
    }
}

/// What the entry itself mounts stays as it is, so no decoy lies in its way.
fn has_room_for(job: &Job, decoy: &str) -> bool {
    let inside = decoy_path(decoy, Path::new(HOME), Path::new(WORK_FOLDER));
    let works_elsewhere = job.cwd.as_ref().is_some_and(|cwd| cwd != WORK_FOLDER);
    if works_elsewhere && inside.starts_with(WORK_FOLDER) {
        return false;
    }
    let mut mounted = job.binds.iter().map(|bind| &bind.inside);
    !mounted.any(|path| inside.starts_with(path) || path.starts_with(&inside))
}
