//! The one way to read a dataset, whether it lies on disk or in a commit.

use chrono::NaiveDate;
use serde::de::DeserializeOwned;

use super::files::{
    self, Baseline, BaselineFile, BaselineIndex, BaselineLayout, Corrections, CountsTable, Damage,
    DayFile, DayRecord, EntryFile, Finding, FindingsRun, Releases, Run,
};
use super::identity::{Renames, ServerNames};
use super::layout;
use crate::surface::{Digest, Surface};

type DatedRun = (NaiveDate, Run);

#[derive(Clone, Copy)]
pub enum DatasetFile<'a> {
    /// It is apart from the records because `--baseline` can put it anywhere.
    Baseline,
    /// A path relative to the dataset's folder.
    Record(&'a str),
}

/// A source of a dataset's files. It supplies bytes and errors; the parsing is shared.
pub trait DatasetReader {
    type Error;

    /// `None` where the file does not exist.
    fn bytes(&self, file: DatasetFile) -> Result<Option<Vec<u8>>, Self::Error>;

    /// The names in one of the dataset's folders, in any order.
    fn list(&self, folder: &str) -> Result<Vec<String>, Self::Error>;

    fn damaged(&self, file: DatasetFile, damage: Damage) -> Self::Error;

    fn missing(&self, file: DatasetFile) -> Self::Error;

    /// A file that an earlier commit held at this path.
    fn read_from_history(&self, path: &str) -> Option<Vec<u8>>;

    /// A deleted file that is named by its digest, and so is the same in any commit that has it.
    /// Reverting a day deletes the surfaces that it stored, although later days refer to them.
    fn recover(&self, path: &str) -> Option<Vec<u8>> {
        if !layout::is_named_by_digest(path) {
            return None;
        }
        self.read_from_history(path)
    }

    /// `None` where the file does not exist.
    fn load<T>(
        &self,
        file: DatasetFile,
        parse: impl FnOnce(&[u8]) -> Result<T, Damage>,
    ) -> Result<Option<T>, Self::Error> {
        let Some(bytes) = self.bytes(file)? else {
            return Ok(None);
        };
        match parse(&bytes) {
            Ok(content) => Ok(Some(content)),
            Err(damage) => Err(self.damaged(file, damage)),
        }
    }

    /// Reads a JSON file that must exist, because another file refers to it.
    fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T, Self::Error> {
        let file = DatasetFile::Record(path);
        if let Some(content) = self.load(file, files::parse)? {
            return Ok(content);
        }
        let bytes = self.recover(path).ok_or_else(|| self.missing(file))?;
        files::parse(&bytes).map_err(|damage| self.damaged(file, damage))
    }

    fn corrections(&self) -> Result<Corrections, Self::Error> {
        let file = self.load(DatasetFile::Record(layout::CORRECTIONS), files::parse)?;
        Ok(file.unwrap_or_default())
    }

    /// A baseline that is missing or cannot be read has the default layout.
    fn baseline_layout(&self) -> BaselineLayout {
        let bytes = self.bytes(DatasetFile::Baseline).ok().flatten();
        match bytes.as_deref().and_then(BaselineIndex::parse) {
            Some(_) => BaselineLayout::PerServer,
            None => BaselineLayout::SingleFile,
        }
    }

    /// The whole baseline, in either layout.
    fn baseline(&self) -> Result<Option<Baseline>, Self::Error> {
        let Some(file) = self.load(DatasetFile::Baseline, BaselineFile::parse)? else {
            return Ok(None);
        };
        let mut baseline = file.baseline;
        if file.layout == BaselineLayout::SingleFile {
            return Ok(Some(baseline));
        }
        for path in self.baseline_entry_paths()? {
            let file = self.baseline_entry(&path)?;
            baseline.servers.insert(file.server, file.entry);
        }
        // `init` chooses the layout before there is a first baseline.
        let has_servers = baseline.server_names().next().is_some();
        Ok(has_servers.then_some(baseline))
    }

    /// The baseline, for a caller that needs only the entries with these keys. In the per-server
    /// layout, it holds no others.
    fn baseline_of<'k>(
        &self,
        keys: impl Iterator<Item = &'k str>,
    ) -> Result<Option<Baseline>, Self::Error> {
        let Some(file) = self.load(DatasetFile::Baseline, BaselineFile::parse)? else {
            return Ok(None);
        };
        let mut baseline = file.baseline;
        if file.layout == BaselineLayout::SingleFile {
            return Ok(Some(baseline));
        }
        for path in keys.map(layout::baseline_entry) {
            let file = self.load(DatasetFile::Record(&path), files::parse::<EntryFile>)?;
            baseline
                .servers
                .extend(file.map(|it| (it.server, it.entry)));
        }
        Ok(Some(baseline))
    }

    /// Sorted.
    fn baseline_entry_paths(&self) -> Result<Vec<String>, Self::Error> {
        let mut paths = Vec::new();
        let mut folders = self.list(layout::BASELINE_ENTRIES)?;
        folders.retain(|name| layout::is_fan_out_folder(name));
        for name in folders {
            let folder = format!("{}/{name}", layout::BASELINE_ENTRIES);
            let files = self.list(&folder)?.into_iter();
            paths.extend(files.map(|file| format!("{folder}/{file}")));
        }
        paths.retain(|path| layout::is_baseline_entry(path));
        paths.sort();
        Ok(paths)
    }

    fn baseline_entry(&self, path: &str) -> Result<EntryFile, Self::Error> {
        let file: EntryFile = self.read(path)?;
        let own_path = layout::baseline_entry(&file.server);
        if own_path != path {
            let why = format!("it holds the entry that belongs in {own_path}");
            return Err(self.damaged(DatasetFile::Record(path), Damage::Content(why)));
        }
        Ok(file)
    }

    /// A server's finding in a run, wherever it is stored. `None` where the run has none.
    fn finding_in(&self, run: &FindingsRun, server: &str) -> Result<Option<Finding>, Self::Error> {
        let Some(stored) = &run.stored else {
            return Ok(run.servers.get(server).cloned());
        };
        let Some(&digest) = stored.servers.get(server) else {
            return Ok(None);
        };
        let mut finding: Finding = self.read(&layout::stored_finding(server, digest))?;
        if let Some(digest) = finding.stored_assessment {
            finding.assessment = Some(self.read(&layout::stored_finding(server, digest))?);
        }
        Ok(Some(finding))
    }

    /// As [`Self::finding_in`], for the run of a day that has this id.
    fn finding_on(
        &self,
        day: &DayFile<FindingsRun>,
        run_id: &str,
        server: &str,
    ) -> Result<Option<Finding>, Self::Error> {
        match day.run(run_id) {
            Some(run) => self.finding_in(run, server),
            None => Ok(None),
        }
    }

    /// The dates that have a file in this folder, oldest first.
    fn dates(&self, folder: &str) -> Result<Vec<NaiveDate>, Self::Error> {
        let names = self.list(folder)?;
        let mut dates: Vec<_> = names
            .iter()
            .filter_map(|name| layout::date_of(name))
            .collect();
        dates.sort();
        Ok(dates)
    }

    /// One of a date's three files. It has no runs where the file does not exist.
    fn day<R: DayRecord>(&self, date: NaiveDate) -> Result<DayFile<R>, Self::Error> {
        let path = layout::day(R::FOLDER, date);
        let day = self.load(DatasetFile::Record(&path), |bytes| {
            DayFile::parse(bytes, date)
        })?;
        Ok(day.unwrap_or_else(|| DayFile::new(date)))
    }

    /// Every run with its date, newest first. A day's file is read only when it is reached.
    fn runs_newest_first(
        &self,
    ) -> Result<impl Iterator<Item = Result<DatedRun, Self::Error>>, Self::Error> {
        let dates = self.dates(layout::OBSERVATIONS)?;
        Ok(dates
            .into_iter()
            .rev()
            .flat_map(|date| match self.day::<Run>(date) {
                Ok(day) => day
                    .runs
                    .into_iter()
                    .rev()
                    .map(|run| Ok((date, run)))
                    .collect(),
                Err(error) => vec![Err(error)],
            }))
    }

    fn counts_table(&self) -> Result<CountsTable, Self::Error> {
        let known_dates = self.dates(layout::OBSERVATIONS)?;
        let file = DatasetFile::Record(layout::COUNTS_TABLE);
        let table = self.load(file, |bytes| CountsTable::parse(bytes, &known_dates))?;
        Ok(table.unwrap_or_default())
    }

    /// `server` is the name that the server had when the surface was recorded.
    fn surface(&self, server: &str, digest: Digest) -> Result<Surface, Self::Error> {
        self.read(&layout::surface(server, digest))
    }

    /// What `backfill` recorded for a server, under the latest of its names that has a file.
    fn releases_of(&self, names: &ServerNames) -> Result<Option<Releases>, Self::Error> {
        for name in names.iter() {
            let path = layout::releases(name);
            if let Some(releases) = self.load(DatasetFile::Record(&path), files::parse)? {
                return Ok(Some(releases));
            }
        }
        Ok(None)
    }

    fn release_surface(&self, releases: &Releases, digest: Digest) -> Result<Surface, Self::Error> {
        self.read(&layout::release_surface(&releases.server, digest))
    }

    /// Every rename in the observations. A damaged day is left out: a later run repeats `was`.
    fn renames(&self) -> Result<Renames, Self::Error> {
        let mut renames = Renames::default();
        for date in self.dates(layout::OBSERVATIONS)? {
            let Ok(day) = self.day::<Run>(date) else {
                continue;
            };
            for run in &day.runs {
                renames.add_run(date, run);
            }
        }
        Ok(renames)
    }
}
