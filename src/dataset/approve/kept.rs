//! The last check of a folder that records no days. It is kept in the cache, outside the
//! repository, so that `approve` takes what was reviewed and not what a new probe finds.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::capture::Capture;
use crate::dataset::{Dataset, files};
use crate::json::FormatVersion;
use crate::surface::Digest;
use crate::watchlist::Entry;
use crate::watchlist::edit::replace_file;

const FOLDER_IN_CACHE: &str = "checks";
const MAX_AGE: Duration = Duration::from_secs(90 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
pub struct KeptCheck {
    format: FormatVersion,
    /// The digest of the baseline's file, when the check was made or last approved from.
    baseline: Digest,
    /// Whether it shows something that has not been approved.
    pub is_awaiting_approval: bool,
    pub capture: Capture,
}

/// Where one baseline's last check is kept.
pub struct CheckStore<'d> {
    dataset: &'d Dataset,
    pub path: PathBuf,
}

/// Why a kept check does not describe the folder as it is now.
pub enum CheckMismatch {
    Baseline,
    Entry(String),
}

impl<'d> CheckStore<'d> {
    /// The baseline must exist.
    pub fn new(cache: &Path, dataset: &'d Dataset) -> Self {
        let given_path = &dataset.baseline_path;
        let real_path = given_path.canonicalize().unwrap_or(given_path.clone());
        let key = Digest::of_bytes(real_path.as_os_str().as_encoded_bytes()).hex();
        Self {
            dataset,
            path: cache.join(FOLDER_IN_CACHE).join(format!("{key}.json")),
        }
    }

    /// A file that cannot be read counts as none, like anything else in a cache.
    pub fn load(&self) -> Option<KeptCheck> {
        files::parse(&fs::read(&self.path).ok()?).ok()
    }

    pub fn save(&self, capture: Capture, is_awaiting_approval: bool) -> io::Result<()> {
        // If the writing fails, an older check must not pass for this one.
        self.clear();
        self.remove_old_checks();
        let check = KeptCheck {
            format: FormatVersion,
            baseline: self.baseline_digest(),
            is_awaiting_approval,
            capture,
        };
        replace_file(&self.path, &serde_json::to_string(&check)?)
    }

    pub fn clear(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// A check of part of the list need not hold the entries, unless they were `chosen` by name.
    pub fn mismatch(
        &self,
        check: &KeptCheck,
        entries: &[&Entry],
        are_chosen: bool,
    ) -> Option<CheckMismatch> {
        if check.baseline != self.baseline_digest() {
            return Some(CheckMismatch::Baseline);
        }
        let differs = |entry: &&&Entry| match check.capture.servers.get(&entry.name) {
            Some(result) => result.capture.entry != entry.digest(),
            None => are_chosen || !check.capture.partial,
        };
        let entry = entries.iter().find(differs)?;
        Some(CheckMismatch::Entry(entry.name.clone()))
    }

    /// Git may change a file's line ends when it checks it out again.
    fn baseline_digest(&self) -> Digest {
        let mut bytes = fs::read(&self.dataset.baseline_path).unwrap_or_default();
        bytes.retain(|byte| *byte != b'\r');
        Digest::of_bytes(&bytes)
    }

    /// Folders come and go, and nothing else would remove their checks.
    fn remove_old_checks(&self) {
        let Some(Ok(entries)) = self.path.parent().map(fs::read_dir) else {
            return;
        };
        for entry in entries.flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
