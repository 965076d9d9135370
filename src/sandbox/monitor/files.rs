//! Lays out the decoys, and has the kernel say when one is opened, by whatever program or path.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::net::unix::pipe::Receiver;

use crate::startup::{DECOYS, Decoy};

/// Within the monitor's folder.
pub const HOME_DECOYS: &str = "home";
pub const WORK_DECOYS: &str = "work";

pub fn decoy_path(name: &str, home: &Path, work: &Path) -> PathBuf {
    match name.strip_prefix("~/") {
        Some(relative) => home.join(relative),
        None => work.join(name.trim_start_matches("./")),
    }
}

pub struct DecoyWatch {
    pub events: Receiver,
    name_by_watch: BTreeMap<i32, &'static str>,
}

impl DecoyWatch {
    pub fn start(folder: &Path, names: &[&str]) -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let (home, work) = (folder.join(HOME_DECOYS), folder.join(WORK_DECOYS));
        let mut name_by_watch = BTreeMap::new();
        for decoy in DECOYS.iter().filter(|decoy| names.contains(&decoy.name)) {
            let path = decoy_path(decoy.name, &home, &work);
            write_decoy(decoy, &path)?;
            // One event for each file, so that no server can fill the queue.
            let flags = WatchFlags::OPEN | WatchFlags::ONESHOT;
            name_by_watch.insert(inotify::add_watch(&events, path, flags)?, decoy.name);
        }
        Ok(Self {
            events: Receiver::from_owned_fd_unchecked(events)?,
            name_by_watch,
        })
    }

    /// The decoys that were opened since the last call.
    pub fn take_opened(&self) -> Vec<&'static str> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        let mut opened = Vec::new();
        while let Ok(event) = reader.next() {
            if event.events().contains(ReadFlags::OPEN) {
                opened.extend(self.name_by_watch.get(&event.wd()));
            }
        }
        opened
    }
}

/// Some libraries refuse a credential file that others could read.
fn write_decoy(decoy: &Decoy, path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    let mut file = options
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?;
    file.write_all(decoy.contents.as_bytes())
}
