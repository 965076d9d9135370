//! An unfinished census on disk, as JSON Lines: a header, then each page as it arrived.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::page::RegistryPage;
use crate::json::FormatVersion;
use crate::registry::error::{RegistryError, failed_to};
use crate::registry::lines::{parse_header, parse_records, to_line};
use crate::registry::snapshot::{FinishedCensus, Snapshot};

#[derive(Serialize, Deserialize)]
struct PartialHeader {
    format: FormatVersion,
    registry: String,
    started: DateTime<Utc>,
    /// A census that began without deleted servers ends without them, or it would have only some.
    #[serde(default)]
    include_deleted: bool,
}

pub struct PartialCensus {
    path: PathBuf,
    /// Locked for as long as it is open.
    file: File,
    header: PartialHeader,
    pages: Vec<RegistryPage>,
}

impl PartialCensus {
    /// Resumes the census in this file. Starts a new one if it has no page, or if `restart` is set.
    pub fn open(
        path: &Path,
        registry: &str,
        now: DateTime<Utc>,
        restart: bool,
    ) -> Result<Self, RegistryError> {
        let mut file = open_locked(path)?;
        let text = read_whole_lines(&mut file, path)?;
        let has_pages = text.lines().nth(1).is_some();

        let header: PartialHeader;
        let mut pages = Vec::new();
        if has_pages && !restart {
            header = parse_header(path, &text)?;
            if header.registry != registry {
                return Err(RegistryError::OtherCensus {
                    path: path.to_owned(),
                    registry: header.registry,
                });
            }
            pages = parse_records(path, &text)?;
        } else {
            header = PartialHeader {
                format: FormatVersion,
                registry: registry.to_owned(),
                started: now,
                include_deleted: true,
            };
            file.set_len(0).map_err(failed_to("write", path))?;
            append_line(&mut file, path, &header)?;
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            header,
            pages,
        })
    }

    pub fn started(&self) -> DateTime<Utc> {
        self.header.started
    }

    pub fn includes_deleted(&self) -> bool {
        self.header.include_deleted
    }

    pub fn pages(&self) -> &[RegistryPage] {
        &self.pages
    }

    pub fn next_cursor(&self) -> Option<&str> {
        self.pages.last()?.next.as_deref()
    }

    pub fn has_last_page(&self) -> bool {
        self.pages.last().is_some_and(|page| page.next.is_none())
    }

    pub fn size_in_bytes(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn add(&mut self, page: RegistryPage) -> Result<(), RegistryError> {
        append_line(&mut self.file, &self.path, &page)?;
        self.pages.push(page);
        Ok(())
    }

    /// Writes the pages as a snapshot, and only then removes this file.
    pub fn finish(
        self,
        snapshot_path: &Path,
        now: DateTime<Utc>,
    ) -> Result<Snapshot, RegistryError> {
        let snapshot = Snapshot::new(FinishedCensus {
            registry: self.header.registry,
            started: self.header.started,
            finished: now,
            pages: self.pages.len(),
            nameless: self.pages.iter().map(|page| page.nameless).sum(),
            asked_for_deleted: self.header.include_deleted,
            listed: self
                .pages
                .into_iter()
                .flat_map(|page| page.servers)
                .collect(),
        });
        snapshot.write(snapshot_path)?;
        fs::remove_file(&self.path).map_err(failed_to("remove", &self.path))?;
        Ok(snapshot)
    }
}

fn open_locked(path: &Path) -> Result<File, RegistryError> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(failed_to("write", path))?;
    }
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
        .map_err(failed_to("write", path))?;
    // Any other error means that the file system has no locks, and the census goes ahead without one.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(RegistryError::Busy(path.to_owned()));
    }
    Ok(file)
}

/// A run that was killed may have left half a line at the end. That is cut off the file.
fn read_whole_lines(file: &mut File, path: &Path) -> Result<String, RegistryError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(failed_to("read", path))?;
    let length = memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1);
    file.set_len(length as u64)
        .map_err(failed_to("write", path))?;
    Ok(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

fn append_line(file: &mut File, path: &Path, value: &impl Serialize) -> Result<(), RegistryError> {
    file.write_all(to_line(value).as_bytes())
        .map_err(failed_to("write", path))
}
