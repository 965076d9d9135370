//! Adds a run to its date's files, or a reconstruction to its server's.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Value, json};

use super::files::{
    self, BaselineLayout, CountsTable, DailyCounts, DayRecord, FindingsRun, Releases, Run,
    SurfacesRun,
};
use super::identity::ServerNames;
use super::journal::{Batch, Lock};
use super::observe::ObservedRun;
use super::{Dataset, DatasetFile, DatasetReader, Result, layout};
use crate::capture::Dependencies;
use crate::json::{pretty, pretty_in_rows};
use crate::surface::Surface;

#[derive(Clone, Copy, PartialEq)]
pub enum Recording {
    New,
    /// The dataset holds this very run, so nothing was written.
    Already,
}

impl Dataset {
    /// Finds what would keep this date from being recorded, before minutes are spent on probing.
    pub fn check_recordable(&self, date: NaiveDate) -> Result<()> {
        self.check_in_order(date)?;
        self.day::<FindingsRun>(date)?;
        self.day::<SurfacesRun>(date)?;
        self.counts_table()?;
        Ok(())
    }
}

impl Lock<'_> {
    pub fn record(&self, observed: &ObservedRun) -> Result<Recording> {
        let dataset = self.dataset;
        let date = observed.date;
        let mut observations = dataset.day::<Run>(date)?;
        if observations
            .runs
            .iter()
            .any(|run| run.id == observed.run.id)
        {
            return Ok(Recording::Already);
        }
        // Probing takes minutes, in which files may have gone.
        dataset.require_complete_checkout()?;
        dataset.check_recordable(date)?;
        observations.runs.push(observed.run.clone());

        let mut batch = Batch::default();
        for (server, surface) in observed.surfaces.iter().chain(&observed.completed) {
            batch.add_once(dataset, layout::surface(server, surface.digest()), surface);
        }
        for served in &observed.served {
            let path = layout::surface(&served.server, served.surface.digest());
            batch.add_once(dataset, path, &served.surface);
        }
        for set in &observed.dependencies {
            batch.add_once(dataset, layout::dependencies(set.digest()), set);
        }
        if !dataset.has(layout::SURFACES_README) {
            batch.add(
                layout::SURFACES_README.into(),
                include_str!("surfaces-readme.md"),
            );
        }
        let baseline_layout = dataset.baseline_layout();
        let findings = match baseline_layout {
            BaselineLayout::SingleFile => observed.findings.clone(),
            BaselineLayout::PerServer => {
                let at = observed.run.at;
                observed.findings.store_apart(at, dataset, &mut batch)
            }
        };
        self.append(
            &mut batch,
            baseline_layout,
            date,
            SurfacesRun::of(&observed.run),
        )?;
        self.append(&mut batch, baseline_layout, date, findings)?;
        // This comes after the files that it refers to, for the sake of readers without the lock.
        self.append(&mut batch, baseline_layout, date, observed.run.clone())?;
        let mut table = self.derived_counts_table()?;
        table.set(date, DailyCounts::of(&observations));
        batch.add(layout::COUNTS_TABLE.into(), table.render());
        self.write(batch)?;
        Ok(Recording::New)
    }

    fn append<R: DayRecord>(
        &self,
        batch: &mut Batch,
        baseline_layout: BaselineLayout,
        date: NaiveDate,
        run: R,
    ) -> Result<()> {
        let mut day = self.dataset.day::<R>(date)?;
        let path = day.path();
        let stored = self
            .dataset
            .load(DatasetFile::Record(&path), files::parse::<Value>)?;

        // Another release may have written fields that this one would drop or spell differently.
        if let Some(mut stored) = stored
            && let Some(earlier_runs) = stored["runs"].as_array()
            && json!(day.runs).as_array() != Some(earlier_runs)
        {
            stored["runs"] = [earlier_runs.as_slice(), &[json!(run)]].concat().into();
            batch.add(path, day_text::<R>(&stored, baseline_layout));
            return Ok(());
        }
        day.runs.push(run);
        batch.add(path, day_text::<R>(&day, baseline_layout));
        Ok(())
    }

    /// The table with each row as its date's runs give it. A merge can lose a row, or keep an old one.
    pub(super) fn derived_counts_table(&self) -> Result<CountsTable> {
        let mut table = self.dataset.counts_table()?;
        for date in self.dataset.dates(layout::OBSERVATIONS)? {
            if let Ok(day) = self.dataset.day::<Run>(date)
                && !day.runs.is_empty()
            {
                table.set(date, DailyCounts::of(&day));
            }
        }
        Ok(table)
    }

    /// Edits a server's file in `releases/`, and stores the surface and the dependency sets that
    /// the edit refers to.
    pub fn record_reconstruction(
        &self,
        names: &ServerNames,
        surface: Option<&Surface>,
        dependencies: &[&Dependencies],
        edit: impl FnOnce(&mut Releases),
    ) -> Result<()> {
        self.dataset.require_complete_checkout()?;
        // A renamed server's releases stay in one file, under the name that it was started with.
        let recorded = self.dataset.releases_of(names)?;
        let mut file = recorded.unwrap_or_else(|| Releases::new(names.current()));
        edit(&mut file);

        let mut batch = Batch::default();
        if let Some(surface) = surface {
            let path = layout::release_surface(&file.server, surface.digest());
            batch.add_once(self.dataset, path, surface);
        }
        for set in dependencies {
            batch.add_once(self.dataset, layout::dependencies(set.digest()), *set);
        }
        batch.add(layout::releases(&file.server), pretty(&file));
        self.write(batch)
    }
}

/// The per-server layout is for long lists, so there each observation and change takes one line.
fn day_text<R: DayRecord>(day: &impl Serialize, baseline_layout: BaselineLayout) -> String {
    /// The file, its runs, a run, and its servers or changes.
    const DEPTH_OF_SERVERS: usize = 4;

    if baseline_layout == BaselineLayout::PerServer && R::FOLDER == layout::OBSERVATIONS {
        pretty_in_rows(day, DEPTH_OF_SERVERS)
    } else {
        pretty(day)
    }
}
