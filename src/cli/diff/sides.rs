//! Reads an argument of `diff`.
//!
//! An existing file comes first, then a date, then a package or URL, then a commit, and last
//! `NAME@VERSION`. So a file or a branch keeps its meaning, whatever it is called.

use std::cell::OnceCell;
use std::path::Path;

use chrono::NaiveDate;

use crate::cli::probing::{ConfigOption, unknown_server};
use crate::cli::saved::{read_bundle, read_versioned_surface};
use crate::cli::{Context, Error, Result};
use crate::dataset::files::{Baseline, BaselineIndex};
use crate::dataset::identity::{Renames, ServerNames};
use crate::dataset::{Dataset, DatasetReader};
use crate::history::CommittedDataset;
use crate::history::sides::{SideOfComparison, VersionedSurface, approved_in};
use crate::text::label;
use crate::upgrade::{LiveSide, SideSource, find_release, is_archive_name};
use crate::watchlist::{Entry, Watchlist};

pub enum WrittenSide {
    /// A date, a commit, a baseline or a bundle.
    Servers(SideOfComparison),
    SavedList(VersionedSurface),
    /// `NAME@VERSION`, with the server's name.
    Release(String, SideSource),
    /// A package, a URL or a command.
    Bare(Box<LiveSide>),
}

pub struct SideReader<'a> {
    pub context: &'a Context,
    pub dataset: &'a Dataset,
    pub renames: &'a Renames,
    pub config: &'a ConfigOption,
    /// A release is started even if it is stored.
    pub must_probe: bool,
    /// Read on first use, since most comparisons need none.
    pub watchlist: OnceCell<Watchlist>,
}

impl SideReader<'_> {
    pub fn read(&self, written: &str) -> Result<WrittenSide> {
        let path = self.context.input(Path::new(written));
        if path.is_file() {
            return self.read_file(written, &path);
        }
        if let Ok(date) = written.parse() {
            return self.read_date(date);
        }
        if let Some(side) = LiveSide::of_address(written)? {
            return Ok(WrittenSide::Bare(Box::new(side)));
        }
        if written.ends_with(".json") {
            return self.read_file(written, &path);
        }
        let commit = CommittedDataset::open(self.dataset, written);
        let not_a_commit = match commit.and_then(|commit| commit.required_baseline()) {
            Ok(baseline) => return self.approved(written, baseline),
            Err(error) => error,
        };
        if is_archive_name(written) {
            return self.read_file(written, &path);
        }
        match split_release(written) {
            Some((name, version)) => self.read_release(written, name, version),
            None if written.starts_with('@') && written.contains('/') => Err(not_watched(written)),
            None => Err(not_a_commit.into()),
        }
    }

    /// Whether a word after `--` is a side, as it would be before it, and not a program.
    pub fn is_side(&self, word: &str) -> bool {
        if word.ends_with(".json") || is_archive_name(word) || word.parse::<NaiveDate>().is_ok() {
            return true;
        }
        let path = self.context.input(Path::new(word));
        let is_program = which::which(word).is_ok() || which::which(&path).is_ok();
        !is_program && (path.is_file() || CommittedDataset::open(self.dataset, word).is_ok())
    }

    /// It is empty in a folder that has none.
    pub fn watchlist(&self) -> Result<&Watchlist> {
        if let Some(watchlist) = self.watchlist.get() {
            return Ok(watchlist);
        }
        let is_given = !self.config.config.is_empty();
        let paths = self.config.paths(self.context);
        let watchlist = if is_given || paths.iter().any(|path| path.exists()) {
            self.config.load(self.context)?
        } else {
            Watchlist::default()
        };
        Ok(self.watchlist.get_or_init(|| watchlist))
    }

    fn read_date(&self, date: NaiveDate) -> Result<WrittenSide> {
        let served = CommittedDataset::open(self.dataset, "HEAD")?.served_on(date)?;
        if served.is_empty() {
            return Err(Error::Usage(format!(
                "no answer is committed for {date} or before it"
            )));
        }
        Ok(WrittenSide::Servers(served))
    }

    fn read_file(&self, written: &str, path: &Path) -> Result<WrittenSide> {
        if is_archive_name(written) {
            let side = LiveSide::of_archive(written, path)?;
            return Ok(WrittenSide::Bare(Box::new(side)));
        }
        let bytes = std::fs::read(path).unwrap_or_default();
        if let Ok(baseline) = Baseline::parse(&bytes) {
            return self.approved(written, baseline);
        }
        if BaselineIndex::parse(&bytes).is_some() {
            let folder = path.parent().unwrap_or(path).join(".");
            let dataset = Dataset::open(&folder, Some(path.to_owned()))?;
            let baseline = dataset.baseline()?;
            let baseline = baseline.ok_or_else(|| Error::NoBaseline(path.to_owned()))?;
            return self.approved(written, baseline);
        }
        match read_bundle(&bytes) {
            Some(servers) => Ok(WrittenSide::Servers(servers)),
            None => Ok(WrittenSide::SavedList(read_versioned_surface(path)?)),
        }
    }

    fn approved(&self, written: &str, baseline: Baseline) -> Result<WrittenSide> {
        if baseline.inherited.is_unconverted() {
            return Err(Error::Usage(format!(
                "{written} is a toolprint baseline, which holds hashes and no text to compare"
            )));
        }
        Ok(WrittenSide::Servers(approved_in(baseline, self.renames)))
    }

    fn read_release(&self, written: &str, name: &str, version: &str) -> Result<WrittenSide> {
        let watchlist = self.watchlist()?;
        let latest_name = self.renames.latest_name(name, NaiveDate::MIN);
        let entry: Option<&Entry> = watchlist.get(name).or(watchlist.get(latest_name));
        let names = entry.map_or_else(|| ServerNames::new(latest_name), ServerNames::of_entry);
        let names = self.renames.release_names(&names);
        let server = entry.map_or(latest_name, |entry| &entry.name).to_owned();

        if !self.must_probe
            && let Some(side) = find_release::<Error>(self.dataset, &names, entry, version)?
        {
            let written = written.to_owned();
            return Ok(WrittenSide::Release(
                server,
                SideSource::Stored { written, side },
            ));
        }
        match entry {
            Some(entry) => {
                let side = LiveSide::of_watched(entry, version)?;
                Ok(WrittenSide::Release(
                    server,
                    SideSource::Live(Box::new(side)),
                ))
            }
            None if watchlist.entries.is_empty() || name.contains('/') => Err(not_watched(written)),
            None => {
                let known = watchlist.entries.iter().map(|entry| entry.name.as_str());
                let unknown = unknown_server(name, known);
                Err(Error::Usage(format!("{unknown} {}", package_hint(written))))
            }
        }
    }
}

/// `None` for git's own uses of the sign, such as `@~1` and `HEAD@{1}`.
fn split_release(written: &str) -> Option<(&str, &str)> {
    let (name, version) = written.rsplit_once('@')?;
    let is_version = version.starts_with(|first: char| first.is_ascii_alphanumeric());
    (!name.is_empty() && is_version && !written.contains("@{")).then_some((name, version))
}

fn not_watched(written: &str) -> Error {
    Error::Usage(format!(
        "{:?} is no file, no commit with a baseline and no watched server's release. {}",
        label(written),
        package_hint(written)
    ))
}

fn package_hint(written: &str) -> String {
    let written = label(written);
    format!("For a package, write npm:{written} or pypi:{written}")
}
