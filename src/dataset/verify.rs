//! Recomputes every digest, and holds the dataset's files against each other.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::Value;

use super::files::{
    self, Baseline, CountsTable, DailyCounts, DayFile, FindingsRun, Releases, Run, SurfacesRun,
};
use super::{Dataset, DatasetError, layout};
use crate::capture::{Dependencies, Status};
use crate::surface::{Digest, Item, Kind, Surface};
use crate::text::label;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub file: String,
    pub problem: String,
}

#[derive(Default, Serialize)]
pub struct Verified {
    pub days: usize,
    pub files: usize,
    pub problems: BTreeSet<Problem>,
}

struct Verifier<'d> {
    dataset: &'d Dataset,
    result: Verified,
    /// Every file, whole or not.
    present: HashSet<String>,
    /// The digest of every item in a whole surface file, by that file's folder.
    items: BTreeMap<String, HashSet<Digest>>,
    /// For each date, the servers that answered, under all their names.
    answers: BTreeMap<NaiveDate, BTreeSet<String>>,
    /// Each server's former names.
    former: BTreeMap<String, BTreeSet<String>>,
}

impl Dataset {
    pub fn verify(&self) -> Verified {
        let records = self.records();
        let (result, items, answers, former) = Default::default();
        let present = records.iter().cloned().collect();
        let mut verifier = Verifier {
            dataset: self,
            result,
            present,
            items,
            answers,
            former,
        };
        records.iter().for_each(|file| verifier.content(file));

        let tally = verifier.whole(layout::COUNTS_TABLE, self.tally());
        let folders = [layout::OBSERVATIONS, layout::FINDINGS, layout::SURFACES];
        let dates: BTreeSet<NaiveDate> = folders
            .iter()
            .flat_map(|folder| self.dates(folder).unwrap_or_default())
            .collect();
        dates
            .iter()
            .for_each(|date| verifier.day(*date, tally.as_ref()));
        tally.inspect(|tally| verifier.rows(tally, &dates));
        verifier.whole(layout::EXCEPTIONS, self.exceptions());
        verifier.baseline();
        Verified {
            days: dates.len(),
            files: records.len(),
            ..verifier.result
        }
    }
}

fn folder_of(file: &str) -> String {
    file.rsplit_once('/')
        .map_or("", |(folder, _)| folder)
        .to_owned()
}

impl Verifier<'_> {
    fn fault(&mut self, file: &str, problem: impl Into<String>) {
        self.result.problems.insert(Problem {
            file: file.to_owned(),
            problem: problem.into(),
        });
    }

    fn whole<T>(&mut self, file: &str, read: super::Result<T>) -> Option<T> {
        let describe = |error| match error {
            DatasetError::Damaged { damage, .. } => damage.to_string(),
            other => other.to_string(),
        };
        read.map_err(|error| self.fault(file, describe(error))).ok()
    }

    fn require(&mut self, file: &str, referrer: &str) {
        if !self.present.contains(file) {
            self.fault(file, format!("is missing, and {referrer} refers to it"));
        }
    }

    /// Files that are named by their digest, and the lists of releases.
    fn content(&mut self, file: &str) {
        let digest = match file.split('/').collect::<Vec<_>>()[..] {
            [layout::DEPENDENCIES, ..] => self
                .whole(file, self.dataset.read::<Dependencies>(file))
                .map(|set| set.digest()),
            [layout::SURFACES, _, _, _] | [layout::RELEASES, _, _] => {
                let stored = self.whole(file, self.dataset.read::<Value>(file));
                let surface = stored.and_then(|stored| self.stored_surface(file, "", &stored));
                let items = surface
                    .iter()
                    .flat_map(Surface::parts)
                    .flat_map(|(_, items)| items);
                self.items
                    .entry(folder_of(file))
                    .or_default()
                    .extend(items.map(Item::digest));
                surface.as_ref().map(Surface::digest)
            }
            [layout::RELEASES, _] => {
                let Some(list) = self.whole(file, self.dataset.read::<Releases>(file)) else {
                    return;
                };
                let surfaces = list.releases.iter().filter_map(|release| release.surface);
                return surfaces.for_each(|digest| {
                    self.require(&layout::release_surface(&list.server, digest), file)
                });
            }
            _ => None,
        };
        if digest.is_some_and(|digest| !file.ends_with(&format!("/{}.json", digest.hex()))) {
            self.fault(file, "does not have the digest that its name gives");
        }
    }

    /// Reading ignores stored digests, so they are checked on the plain JSON.
    fn stored_surface(&mut self, file: &str, owner: &str, stored: &Value) -> Option<Surface> {
        let surface: Surface = serde::Deserialize::deserialize(stored)
            .map_err(|e| self.fault(file, format!("is damaged: {e}")))
            .ok()?;
        for (kind, items) in surface
            .parts()
            .filter(|(kind, _)| *kind != Kind::Instructions)
        {
            let actual: HashSet<(&str, String)> = items
                .iter()
                .map(|item| (item.name(), item.digest().to_string()))
                .collect();
            for (key, item) in stored[kind.part()].as_object().into_iter().flatten() {
                let digest = item["digest"].as_str().unwrap_or_default();
                let names = [
                    key.as_str(),
                    key.rsplit_once(" #").map_or(key, |(name, _)| name),
                ];
                if !names
                    .iter()
                    .any(|name| actual.contains(&(name, digest.to_owned())))
                {
                    self.fault(
                        file,
                        format!(
                            "has a wrong digest or key for {} {owner}{}",
                            kind.as_str(),
                            label(key)
                        ),
                    );
                }
            }
        }
        if stored["digest"] != surface.digest().to_string() {
            self.fault(
                file,
                format!("has a wrong digest for the surface {owner}").trim_end_matches([' ', '/']),
            );
        }
        Some(surface)
    }

    fn day(&mut self, date: NaiveDate, tally: Option<&CountsTable>) {
        let [file, findings_file, surfaces_file] =
            [layout::OBSERVATIONS, layout::FINDINGS, layout::SURFACES]
                .map(|folder| layout::day(folder, date));
        let findings: Option<DayFile<FindingsRun>> =
            self.whole(&findings_file, self.dataset.day(layout::FINDINGS, date));
        let surfaces: Option<DayFile<SurfacesRun>> =
            self.whole(&surfaces_file, self.dataset.day(layout::SURFACES, date));
        let Some(day) =
            self.whole::<DayFile<Run>>(&file, self.dataset.day(layout::OBSERVATIONS, date))
        else {
            return;
        };
        day.runs.iter().for_each(|run| self.run(&file, date, run));

        let statuses = |run: &Run| {
            run.servers
                .iter()
                .map(|(name, seen)| (name.clone(), seen.fetch_status))
                .collect::<Vec<_>>()
        };
        let found = |run: &FindingsRun| {
            run.servers
                .iter()
                .map(|(name, one)| (name.clone(), one.fetch_status))
                .collect::<Vec<_>>()
        };
        if let Some(findings) = findings {
            if !findings
                .runs
                .iter()
                .map(|run| (&run.id, found(run)))
                .eq(day.runs.iter().map(|run| (&run.id, statuses(run))))
            {
                self.fault(
                    &findings_file,
                    format!("is missing or does not list the same runs and statuses as {file}"),
                );
            }
            let sets = findings
                .runs
                .iter()
                .flat_map(|run| run.servers.values())
                .filter_map(|one| one.capture.dependencies);
            sets.for_each(|set| self.require(&layout::dependencies(set), &findings_file));
        }
        let served = |run: &Run| {
            run.servers
                .iter()
                .filter_map(|(name, seen)| Some((name.clone(), seen.surface?)))
                .collect()
        };
        if surfaces.is_some_and(|found| {
            !found
                .runs
                .iter()
                .map(|run| (&run.id, run.servers.clone()))
                .eq(day.runs.iter().map(|run| (&run.id, served(run))))
        }) {
            self.fault(
                &surfaces_file,
                format!("is missing or does not list the same runs and surfaces as {file}"),
            );
        }
        let expected = DailyCounts::of(&day).counts;
        if !day.runs.is_empty()
            && tally.is_some_and(|tally| tally.get(date).is_none_or(|row| row.counts != expected))
        {
            let counts = expected
                .map(|count| count.unwrap_or(0).to_string())
                .join(",");
            self.fault(
                layout::COUNTS_TABLE,
                format!("should have the row {date},{counts}, by {file}"),
            );
        }
    }

    fn run(&mut self, file: &str, date: NaiveDate, run: &Run) {
        for (name, seen) in &run.servers {
            if (seen.fetch_status == Status::Ok) != seen.surface.is_some() {
                self.fault(
                    file,
                    format!(
                        "gives {} a status that does not fit its surface",
                        label(name)
                    ),
                );
            }
            for digest in seen.surface.into_iter().chain(seen.completed) {
                self.require(&layout::surface(name, digest), file);
                self.answers.entry(date).or_default().insert(name.clone());
            }
            self.former
                .entry(name.clone())
                .or_default()
                .extend(seen.was.clone());
        }
        for change in &run.changes {
            if !change
                .before
                .into_iter()
                .chain(change.after)
                .all(|digest| self.has_served(&change.server, digest))
            {
                self.fault(
                    file,
                    format!(
                        "has a change to {}/{} that no stored surface shows",
                        label(&change.server),
                        label(&change.name)
                    ),
                );
            }
        }
    }

    fn names<'s>(&'s self, server: &'s str) -> BTreeSet<&'s str> {
        let (mut names, mut open) = (BTreeSet::new(), vec![server]);
        while let Some(name) = open.pop() {
            if names.insert(name) {
                open.extend(
                    self.former
                        .get(name)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
            }
        }
        names
    }

    fn has_served(&self, server: &str, item: Digest) -> bool {
        let folder = |name: &str| folder_of(&layout::surface(name, item));
        self.names(server).iter().any(|name| {
            self.items
                .get(&folder(name))
                .is_some_and(|items| items.contains(&item))
        })
    }

    /// Rows from before driftlog's first day are toolprint's, which had no file for every date.
    fn rows(&mut self, tally: &CountsTable, dates: &BTreeSet<NaiveDate>) {
        let Some(first) = self.answers.keys().next().copied() else {
            return;
        };
        for (at, row) in tally
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.date >= first)
        {
            if !dates.contains(&row.date) {
                self.require(
                    &layout::day(layout::OBSERVATIONS, row.date),
                    layout::COUNTS_TABLE,
                );
            }
            if at > 0 && tally.rows[at - 1].date == row.date {
                self.fault(
                    layout::COUNTS_TABLE,
                    format!("has more than one row for {}", row.date),
                );
            }
        }
    }

    fn baseline(&mut self) {
        let path = &self.dataset.baseline_path;
        let file = path
            .strip_prefix(&self.dataset.folder)
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned();
        let Some(Some(Baseline { servers, .. })) = self.whole(&file, self.dataset.baseline())
        else {
            return;
        };
        let stored: Value = self
            .dataset
            .load(path, files::parse)
            .ok()
            .flatten()
            .unwrap_or_default();
        for (name, entry) in &servers {
            self.stored_surface(
                &file,
                &format!("{}/", label(name)),
                &stored["servers"][name],
            );
            // A baseline may be kept with no records, as a team's own CI does.
            if self.answers.is_empty() {
                continue;
            }
            let names = self.names(name);
            if !self
                .answers
                .get(&entry.observed)
                .is_some_and(|all| names.iter().any(|name| all.contains(*name)))
            {
                self.fault(
                    &file,
                    format!(
                        "dates {} to {}, when no answer of it is recorded",
                        label(name),
                        entry.observed
                    ),
                );
            }
            for item in entry.surface.parts().flat_map(|(_, items)| items) {
                if !self.has_served(name, item.digest()) {
                    self.fault(
                        &file,
                        format!(
                            "approves a {}/{} that was never observed",
                            label(name),
                            label(item.name())
                        ),
                    );
                }
            }
        }
    }
}
