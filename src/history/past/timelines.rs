//! The reconstructed days as a [`History`] of their own, which is counted just as the observed one.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::PackagePast;
use super::calendar::PastDay;
use crate::assess::{ToolOwners, assess};
use crate::capture::Status;
use crate::dataset::files::Releases;
use crate::dataset::{DatasetReader, layout};
use crate::history::timeline::{
    EntrySource, History, MovedDependencies, PastSource, Timeline, TimelineEntry, ecosystem_name,
};
use crate::history::{CommittedDataset, HistoryError, Result};

pub struct PastHistory {
    /// It has a timeline for each package, which is empty where only releases were reconstructed.
    pub history: History,
    /// By the name of their timeline.
    pub packages: BTreeMap<String, PackagePast>,
    /// By the same name: the tier that each server had when its days were reconstructed or, failing
    /// that, when it was last observed.
    pub tiers: BTreeMap<String, Rc<str>>,
}

impl CommittedDataset {
    /// The observations give only a renamed server's latest name, and the tier of one without days.
    pub fn past_history(&self) -> Result<PastHistory> {
        let observed = match self.history() {
            Ok(history) => history.servers,
            Err(HistoryError::NoBaseline(_)) => Vec::new(),
            Err(error) => return Err(error),
        };
        self.past_history_beside(&observed)
    }

    /// The same, for a caller that has read the observed timelines already.
    pub fn past_history_beside(&self, observed: &[Timeline]) -> Result<PastHistory> {
        let mut timeline_by_name = BTreeMap::new();
        for timeline in observed {
            for name in timeline.names().iter() {
                timeline_by_name.entry(name.to_owned()).or_insert(timeline);
            }
        }
        let mut tiers = BTreeMap::new();
        let mut packages = BTreeMap::new();
        let files = self.release_files()?;
        let names_with_file: BTreeSet<String> = files.iter().map(|it| it.server.clone()).collect();
        for file in files {
            let timeline = timeline_by_name.get(&file.server);
            // As in `releases_of`, a renamed server goes by the latest of its names that has a file.
            if let Some(names) = timeline.map(|it| it.names())
                && names.iter().find(|it| names_with_file.contains(*it)) != Some(&file.server)
            {
                continue;
            }
            let name = timeline.map_or(&file.server, |it| &it.name).clone();
            let tier = match file.daily.last() {
                Some(record) => record.tier.as_deref().map(Rc::from),
                None => timeline.and_then(|it| it.entries.last()?.tier.clone()),
            };
            tiers.extend(tier.map(|tier| (name.clone(), tier)));
            packages.insert(name, PackagePast::read(self, file)?);
        }

        let mut servers = Vec::new();
        let mut dates = BTreeSet::new();
        for (name, past) in &packages {
            servers.push(timeline_of(name, past, tiers.get(name)));
            dates.extend(past.days.iter().map(|day| day.date));
        }
        let history = History {
            commit: self.commit(),
            servers,
            dates: dates.into_iter().collect(),
            imported_until: None,
            skipped: Vec::new(),
        };
        Ok(PastHistory {
            history,
            packages,
            tiers,
        })
    }

    /// The names of the files in `releases/`, which are beside the folders of surfaces.
    pub fn release_file_names(&self) -> Result<Vec<String>> {
        let mut names = self.list(layout::RELEASES)?;
        names.retain(|name| name.ends_with(".json"));
        Ok(names)
    }

    fn release_files(&self) -> Result<Vec<Releases>> {
        let mut files = Vec::new();
        for name in self.release_file_names()? {
            files.push(self.read(&format!("{}/{name}", layout::RELEASES))?);
        }
        Ok(files)
    }
}

fn timeline_of(name: &str, past: &PackagePast, tier: Option<&Rc<str>>) -> Timeline {
    let mut timeline = Timeline::new(name);
    let mut packages = past.file.releases.iter().map(|it| &it.capture.package);
    let of_a_release = packages.find_map(|package| Some(package.as_ref()?.ecosystem));
    let ecosystem = past.file.daily.last().map(|record| record.ecosystem);
    timeline.ecosystem = ecosystem.or(of_a_release).map(ecosystem_name);

    let key = Rc::<str>::from(name);
    for day in &past.days {
        if timeline.adopted.is_none()
            && let Some(surface) = &day.surface
        {
            timeline.adopted = Some(day.date);
            timeline.adopted_tools = surface.tools().len();
            timeline.arrival = Some(assess(name, surface, &ToolOwners::default()));
        }
        let is_release = day.from_version.as_ref() != Some(&day.version);
        timeline.entries.push(TimelineEntry {
            date: day.date,
            source: EntrySource::Reconstructed(PastSource {
                basis: day.basis,
                is_comparable: day.is_comparable,
                is_in_gap: is_in_gap(&past.file, day),
            }),
            key: Rc::clone(&key),
            tier: tier.cloned(),
            status: day.status,
            follows_absence: false,
            unadopted: false,
            version: Some(day.version.as_str().into()),
            is_release: day.status == Status::Ok && day.is_comparable && is_release,
            // Its surfaces are not in `surfaces/`, and are at hand in the package's days.
            surface: None,
            changes: day.edits.iter().map(|edit| edit.recorded.clone()).collect(),
            dependencies: moved_dependencies(day),
        });
    }
    timeline
}

/// Whether a release that the registry lacks may have been the pick of this day, or of the one
/// before it.
fn is_in_gap(file: &Releases, day: &PastDay) -> bool {
    let (Some(listing), Some(record)) = (&file.listing, file.daily.last()) else {
        return false;
    };
    let mut pairs = record.picks.windows(2);
    let around = pairs.find(|pair| pair[0].from < day.date && day.date <= pair[1].from);
    let missing = around.and_then(|it| listing.missing_between(&it[0].version, &it[1].version));
    missing.is_some_and(|missing| missing > 0)
}

fn moved_dependencies(day: &PastDay) -> Option<Box<MovedDependencies>> {
    let attribution = day.attribution_of_changes()?;
    Some(Box::new(MovedDependencies {
        names: attribution.moved.iter().map(|it| it.name.clone()).collect(),
        is_confirmed: attribution.confirmed,
    }))
}
