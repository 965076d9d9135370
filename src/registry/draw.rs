//! A seeded draw from a frame, without replacement, and the two files that it is saved as.
//!
//! Published samples depend on [`rank`], so it may never change. A different method needs its own
//! name in [`DrawMethod`].

use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::entry::{DrawnServer, EntryBuilder, EntryRules};
use super::error::{RegistryError, failed_to};
use super::frame::{Frame, FrameFilters};
use super::snapshot::Snapshot;
use crate::dataset::files;
use crate::json::{FormatVersion, pretty};
use crate::surface::Digest;
use crate::watchlist::{Entry, watchlist_json};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum DrawMethod {
    #[serde(rename = "sha256-rank-1")]
    Sha256Rank,
}

/// Everything that decides a draw, given a snapshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DrawDesign {
    pub method: DrawMethod,
    pub seed: String,
    pub size: usize,
    pub filters: FrameFilters,
    /// Whether entries name the version that the registry declares. Such entries never see a release.
    pub pinned: bool,
    #[serde(default, skip_serializing_if = "EntryRules::is_first")]
    pub entry_rules: EntryRules,
}

/// `manifest.json`: how a sample was drawn, and what it holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SampleManifest {
    pub format: FormatVersion,
    #[serde(flatten)]
    pub design: DrawDesign,
    pub registry: String,
    pub census_started: DateTime<Utc>,
    pub frame_size: usize,
    pub frame_hash: Digest,
    /// In the order drawn.
    pub drawn: Vec<DrawnServer>,
}

pub struct Sample {
    pub manifest: SampleManifest,
    entries: Vec<Entry>,
}

/// Where a sample was saved.
pub struct SamplePaths {
    pub watchlist: PathBuf,
    pub manifest: PathBuf,
}

/// A draw takes the servers of the lowest ranks, so it holds every smaller draw with the same seed.
fn rank(seed: &str, name: &str) -> Digest {
    Digest::of_bytes(format!("{seed}\n{name}"))
}

impl DrawDesign {
    pub fn draw(self, snapshot: &Snapshot) -> Result<Sample, RegistryError> {
        let frame = Frame::new(snapshot, &self.filters);
        let frame_size = frame.members.len();
        if frame_size < self.size {
            return Err(RegistryError::SmallFrame {
                frame: frame_size,
                size: self.size,
            });
        }
        let frame_hash = frame.digest();

        let mut ranked = frame.members;
        ranked.sort_by_cached_key(|member| rank(&self.seed, &member.server.name));
        let mut builder = EntryBuilder::new(self.pinned, self.entry_rules);
        let mut drawn = Vec::new();
        let mut entries = Vec::new();
        for member in &ranked[..self.size] {
            let (server, entry) = builder.build(member);
            drawn.push(server);
            entries.push(entry);
        }

        let manifest = SampleManifest {
            format: FormatVersion,
            design: self,
            registry: snapshot.header.registry.clone(),
            census_started: snapshot.header.started,
            frame_size,
            frame_hash,
            drawn,
        };
        Ok(Sample { manifest, entries })
    }
}

impl SampleManifest {
    pub fn read(path: &Path) -> Result<Self, RegistryError> {
        let bytes = fs::read(path).map_err(failed_to("read", path))?;
        files::parse(&bytes).map_err(|damage| RegistryError::DamagedManifest {
            path: path.to_owned(),
            damage: damage.to_string(),
        })
    }

    /// Draws again. It is an error unless that gives the same frame and the same servers.
    pub fn redraw(&self, snapshot: &Snapshot) -> Result<Sample, RegistryError> {
        let frame = Frame::new(snapshot, &self.design.filters);
        let frame_hash = frame.digest();
        if frame_hash != self.frame_hash {
            return Err(RegistryError::MovedFrame {
                expected: describe_frame(self.frame_size, self.frame_hash),
                found: describe_frame(frame.members.len(), frame_hash),
                census_date: self.census_started.date_naive().to_string(),
            });
        }
        let sample = self.design.clone().draw(snapshot)?;
        if sample.manifest.drawn_names() != self.drawn_names() {
            return Err(RegistryError::EditedManifest);
        }
        Ok(sample)
    }

    pub fn not_testable_count(&self) -> usize {
        self.drawn
            .iter()
            .filter(|server| server.not_testable.is_some())
            .count()
    }

    fn drawn_names(&self) -> Vec<&str> {
        self.drawn
            .iter()
            .map(|server| server.name.as_str())
            .collect()
    }
}

fn describe_frame(size: usize, hash: Digest) -> String {
    format!("{size} servers with hash {}", &hash.hex()[..12])
}

impl Sample {
    /// Writes `servers.json` and `manifest.json`. If either is there with other content, it writes
    /// neither, unless `replace` is set.
    pub fn save(&self, folder: &Path, replace: bool) -> Result<SamplePaths, RegistryError> {
        let paths = SamplePaths {
            watchlist: folder.join("servers.json"),
            manifest: folder.join("manifest.json"),
        };
        let contents = [
            (&paths.watchlist, watchlist_json(&self.entries, None)),
            (&paths.manifest, pretty(&self.manifest)),
        ];
        for (path, text) in &contents {
            let differs = fs::read(path).is_ok_and(|old| old != text.as_bytes());
            if differs && !replace {
                return Err(RegistryError::SampleExists(path.to_path_buf()));
            }
        }
        fs::create_dir_all(folder).map_err(failed_to("write", &paths.watchlist))?;
        for (path, text) in contents {
            fs::write(path, text).map_err(failed_to("write", path))?;
        }
        Ok(paths)
    }
}
