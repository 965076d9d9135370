//! The monitor's report: one line for each event, written at once, since it ends by being killed.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::startup::{StartupKind, TOO_MANY};

const FILE_NAME: &str = "report";
/// Far more than is stored, because many may collapse into one name.
const MAX_HOSTS: usize = 2_000;

#[derive(PartialEq, Serialize, Deserialize)]
enum MonitorEvent {
    Watching(StartupKind, bool),
    Saw(StartupKind, String),
}

pub struct ReportWriter {
    file: File,
    hosts: BTreeSet<String>,
}

impl ReportWriter {
    /// A listing may start the server twice, and each start's monitor adds to one report.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(FILE_NAME);
        Ok(Self {
            file: OpenOptions::new().append(true).create(true).open(path)?,
            hosts: BTreeSet::new(),
        })
    }

    pub fn watching(&mut self, kind: StartupKind, is_watching: bool) -> io::Result<()> {
        self.write(&MonitorEvent::Watching(kind, is_watching))
    }

    pub fn file(&mut self, name: &str) -> io::Result<()> {
        self.write(&MonitorEvent::Saw(StartupKind::File, name.to_owned()))
    }

    pub fn host(&mut self, name: &str) -> io::Result<()> {
        let fits = self.hosts.len() < MAX_HOSTS || self.hosts.contains(name);
        let name = if fits { name } else { TOO_MANY };
        if !self.hosts.insert(name.to_owned()) {
            return Ok(());
        }
        self.write(&MonitorEvent::Saw(StartupKind::Host, name.to_owned()))
    }

    fn write(&mut self, event: &MonitorEvent) -> io::Result<()> {
        let line = serde_json::to_string(event)? + "\n";
        self.file.write_all(line.as_bytes())
    }
}

/// What a monitor saw. A list is `None` where it could not watch.
#[derive(Default)]
pub struct Sightings {
    pub hosts: Option<BTreeSet<String>>,
    pub files: Option<BTreeSet<String>>,
}

impl Sightings {
    pub(super) fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join(FILE_NAME)).unwrap_or_default();
        let events: Vec<MonitorEvent> = text.lines().flat_map(serde_json::from_str).collect();
        Self {
            hosts: names_among(&events, StartupKind::Host),
            files: names_among(&events, StartupKind::File),
        }
    }
}

fn names_among(events: &[MonitorEvent], wanted: StartupKind) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for event in events {
        if let MonitorEvent::Saw(kind, name) = event
            && *kind == wanted
        {
            names.insert(name.clone());
        }
    }
    let was_always_watching = events.contains(&MonitorEvent::Watching(wanted, true))
        && !events.contains(&MonitorEvent::Watching(wanted, false));
    (was_always_watching || !names.is_empty()).then_some(names)
}
