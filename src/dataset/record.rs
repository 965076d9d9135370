//! Adds a run to its date's files, or a past release to its server's.

use chrono::NaiveDate;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{DailyCounts, DayFile, FindingsRun, Release, Releases, Run, SurfacesRun};
use super::observe::ObservedRun;
use super::{Batch, Dataset, DatasetError, Lock, Result, layout};
use crate::capture::Dependencies;
use crate::json::pretty;
use crate::surface::Surface;

impl Dataset {
    /// Finds now, not after minutes of probing, what would keep this date from being recorded.
    pub fn check_recordable(&self, date: NaiveDate) -> Result<()> {
        if let Some(newest) = self
            .dates(layout::OBSERVATIONS)?
            .pop()
            .filter(|newest| *newest > date)
        {
            return Err(DatasetError::OutOfOrder { date, newest });
        }
        self.day::<FindingsRun>(layout::FINDINGS, date)?;
        self.day::<SurfacesRun>(layout::SURFACES, date)?;
        self.tally().map(drop)
    }
}

impl Lock<'_> {
    /// Returns false, having written nothing, where this run is already recorded.
    pub fn record(&self, observed: &ObservedRun) -> Result<bool> {
        let (dataset, date) = (self.dataset, observed.date);
        let mut observations = dataset.day::<Run>(layout::OBSERVATIONS, date)?;
        if observations
            .runs
            .iter()
            .any(|run| run.id == observed.run.id)
        {
            return Ok(false);
        }
        dataset.check_recordable(date)?;
        observations.runs.push(observed.run.clone());

        let mut batch = Batch::default();
        for (server, surface) in observed.surfaces.iter().chain(&observed.completed) {
            batch.add_once(dataset, layout::surface(server, surface.digest()), surface);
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
        let served = observed
            .run
            .servers
            .iter()
            .filter_map(|(name, seen)| Some((name.clone(), seen.surface?)));
        let served = SurfacesRun {
            id: observed.run.id.clone(),
            servers: served.collect(),
        };
        self.append(&mut batch, layout::SURFACES, date, served)?;
        self.append(
            &mut batch,
            layout::FINDINGS,
            date,
            observed.findings.clone(),
        )?;
        // After what it refers to, so that a reader without the lock never meets a dangling reference.
        batch.add(
            layout::day(layout::OBSERVATIONS, date),
            pretty(&observations),
        );

        let mut tally = dataset.tally()?;
        for lost in dataset.dates(layout::OBSERVATIONS)? {
            if tally.get(lost).is_none()
                && let Some(day) = dataset
                    .day(layout::OBSERVATIONS, lost)
                    .ok()
                    .filter(|day| !day.runs.is_empty())
            {
                tally.set(DailyCounts::of(&day));
            }
        }
        tally.set(DailyCounts::of(&observations));
        batch.add(layout::COUNTS_TABLE.into(), tally.render());
        self.write(batch).map(|()| true)
    }

    fn append<R: Serialize + DeserializeOwned>(
        &self,
        batch: &mut Batch,
        folder: &str,
        date: NaiveDate,
        run: R,
    ) -> Result<()> {
        let mut day: DayFile<R> = self.dataset.day(folder, date)?;
        day.runs.push(run);
        batch.add(layout::day(folder, date), pretty(&day));
        Ok(())
    }

    /// Adds one reconstructed release to its server's file, in place of an earlier try.
    pub fn record_release(
        &self,
        server: &str,
        release: Release,
        surface: Option<&Surface>,
        dependencies: Option<&Dependencies>,
    ) -> Result<()> {
        let mut batch = Batch::default();
        if let Some(surface) = surface {
            batch.add_once(
                self.dataset,
                layout::release_surface(server, surface.digest()),
                surface,
            );
        }
        if let Some(set) = dependencies {
            batch.add_once(self.dataset, layout::dependencies(set.digest()), set);
        }
        let mut file = self
            .dataset
            .releases(server)?
            .unwrap_or_else(|| Releases::new(server));
        file.releases
            .retain(|earlier| earlier.version != release.version);
        file.releases.push(release);
        file.releases
            .sort_by(|a, b| (a.published, &a.version).cmp(&(b.published, &b.version)));
        batch.add(layout::releases(server), pretty(&file));
        self.write(batch)
    }
}
