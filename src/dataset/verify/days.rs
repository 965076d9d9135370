//! Checks that each date's three files and its row in the CSV agree.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use super::Verifier;
use crate::capture::Status;
use crate::dataset::files::{
    CountsRow, CountsTable, DailyCounts, DayFile, DayRecord, Finding, FindingsRun, Run, SurfacesRun,
};
use crate::dataset::runs::RunKey;
use crate::dataset::{DatasetReader, layout};
use crate::surface::Digest;
use crate::text::label;

impl Verifier<'_> {
    pub(super) fn check_days(&mut self, dates: &BTreeSet<NaiveDate>) {
        let table = self.readable(layout::COUNTS_TABLE, self.dataset.counts_table());
        for &date in dates {
            let mut findings = self.read_day::<FindingsRun>(date);
            for run in findings.iter_mut().flat_map(|findings| &mut findings.runs) {
                self.add_stored_findings(date, run);
            }
            let surfaces = self.read_day::<SurfacesRun>(date);
            let Some(observations) = self.read_day::<Run>(date) else {
                continue;
            };
            self.check_runs(&observations, findings.as_ref());
            if let Some(findings) = findings {
                self.check_findings(&observations, &findings);
            }
            if let Some(surfaces) = surfaces {
                self.check_surfaces(&observations, &surfaces);
            }
            if let Some(table) = &table {
                self.check_row(&observations, table);
            }
        }
        if let Some(table) = &table {
            self.check_stray_rows(table, dates);
        }
    }

    fn read_day<R: DayRecord>(&mut self, date: NaiveDate) -> Option<DayFile<R>> {
        self.readable(&layout::day(R::FOLDER, date), self.dataset.day(date))
    }

    /// Reads the findings that have files of their own into the run, without their assessments.
    fn add_stored_findings(&mut self, date: NaiveDate, run: &mut FindingsRun) {
        let Some(stored) = &run.stored else {
            return;
        };
        let referrer = layout::day(layout::FINDINGS, date);
        self.require(&layout::stored_duplicates(stored.duplicates), &referrer);
        for (server, &digest) in &stored.servers {
            if let Some(finding) = self.stored_finding(server, digest, &referrer) {
                run.servers.insert(server.clone(), finding);
            }
        }
    }

    fn stored_finding(&mut self, server: &str, digest: Digest, referrer: &str) -> Option<Finding> {
        if let Some((known_digest, finding)) = self.stored_findings.get(server)
            && *known_digest == digest
        {
            return Some(finding.clone());
        }
        let path = layout::stored_finding(server, digest);
        self.require(&path, referrer);
        // A missing or damaged file is reported by its own check.
        let finding: Finding = self.dataset.read(&path).ok()?;
        if let Some(assessment) = finding.stored_assessment {
            self.require(&layout::stored_finding(server, assessment), &path);
        }
        let known = (digest, finding.clone());
        self.stored_findings.insert(server.to_owned(), known);
        Some(finding)
    }

    fn check_runs(&mut self, day: &DayFile<Run>, findings: Option<&DayFile<FindingsRun>>) {
        let mut ids = BTreeSet::new();
        for run in &day.runs {
            let key = RunKey {
                date: day.date,
                id: run.id.clone(),
            };
            if !ids.insert(&run.id) {
                self.report(&day.path(), format!("lists run {} twice", label(&run.id)));
            }
            if run.at.date_naive() != day.date {
                let problem = format!("holds a run that was made on {}", run.at.date_naive());
                self.report_run(&key, &day.path(), problem);
            }
            self.check_run(&key, run);
            self.check_links(&key, run);
            self.check_grades(&key, run, findings.and_then(|day| day.run(&run.id)));
        }
    }

    fn check_run(&mut self, key: &RunKey, run: &Run) {
        let date = key.date;
        let file = layout::day(layout::OBSERVATIONS, date);
        self.renames.add_run(date, run);
        for (name, observation) in &run.servers {
            let has_answered = observation.fetch_status == Status::Ok;
            if has_answered != observation.surface.is_some() {
                let problem = format!(
                    "gives {} a status that does not fit its surface",
                    label(name)
                );
                self.report(&file, problem);
            }
            for digest in observation.surface.into_iter().chain(observation.completed) {
                self.require(&layout::surface(name, digest), &file);
                self.answers.entry(date).or_default().insert(name.clone());
            }
        }
        for change in &run.changes {
            let names = self.names_of(&change.server);
            let mut sides = change.before.into_iter().chain(change.after);
            if !sides.all(|digest| self.has_served(&names, digest)) {
                let item = format!("{}/{}", label(&change.server), label(&change.name));
                self.report_run(
                    key,
                    &file,
                    format!("has a change to {item} that no stored surface shows"),
                );
            }
        }
    }

    fn check_findings(&mut self, observations: &DayFile<Run>, findings: &DayFile<FindingsRun>) {
        let file = findings.path();
        let agrees = findings.runs.len() == observations.runs.len()
            && observations
                .runs
                .iter()
                .zip(&findings.runs)
                .all(|(run, found)| has_same_statuses(run, found));
        if !agrees {
            let other = observations.path();
            self.report(
                &file,
                format!("is missing or does not list the same runs and statuses as {other}"),
            );
        }
        for finding in findings.runs.iter().flat_map(|run| run.servers.values()) {
            if let Some(digest) = finding.capture.dependencies {
                self.require(&layout::dependencies(digest), &file);
            }
        }
        for run in &observations.runs {
            self.check_served_values(run, findings);
        }
    }

    fn check_served_values(&mut self, run: &Run, findings: &DayFile<FindingsRun>) {
        let found = findings.run(&run.id);
        for (name, observation) in &run.servers {
            let Some(finding) = found.and_then(|found| found.servers.get(name)) else {
                continue;
            };
            for problem in finding.served_problems(self.dataset, name, observation) {
                self.report(&findings.path(), problem);
            }
        }
    }

    fn check_surfaces(&mut self, observations: &DayFile<Run>, surfaces: &DayFile<SurfacesRun>) {
        let expected: Vec<SurfacesRun> = observations.runs.iter().map(SurfacesRun::of).collect();
        if surfaces.runs != expected {
            let other = observations.path();
            let problem =
                format!("is missing or does not list the same runs and surfaces as {other}");
            self.report(&surfaces.path(), problem);
        }
    }

    fn check_row(&mut self, observations: &DayFile<Run>, table: &CountsTable) {
        let date = observations.date;
        let expected = DailyCounts::of(observations);
        let written = table.get(date).and_then(CountsRow::counts);
        if !observations.runs.is_empty() && written != Some(expected) {
            let DailyCounts {
                watched,
                reachable,
                tools,
                drift_changes,
            } = expected;
            let row = format!("{date},{watched},{reachable},{tools},{drift_changes}");
            let problem = format!("should have the row {row}, by {}", observations.path());
            if self.merged_dates.contains(&date) {
                let table = layout::COUNTS_TABLE;
                self.note(format!(
                    "after a merge, {table} {problem}. The next check writes it"
                ));
            } else {
                self.report(layout::COUNTS_TABLE, problem);
            }
        }
    }

    fn check_stray_rows(&mut self, table: &CountsTable, dates: &BTreeSet<NaiveDate>) {
        // Rows from before the first answer are inherited, and need not have a file.
        let Some(&first_answer) = self.answers.keys().next() else {
            return;
        };
        let mut previous_date = None;
        for row in table.rows.iter().filter(|row| row.date >= first_answer) {
            if !dates.contains(&row.date) {
                self.require(
                    &layout::day(layout::OBSERVATIONS, row.date),
                    layout::COUNTS_TABLE,
                );
            }
            if previous_date == Some(row.date) {
                self.report(
                    layout::COUNTS_TABLE,
                    format!("has more than one row for {}", row.date),
                );
            }
            previous_date = Some(row.date);
        }
    }
}

fn has_same_statuses(run: &Run, findings: &FindingsRun) -> bool {
    let observed = run
        .servers
        .iter()
        .map(|(name, observation)| (name, observation.fetch_status));
    let found = findings
        .servers
        .iter()
        .map(|(name, finding)| (name, finding.fetch_status));
    run.id == findings.id && observed.eq(found)
}
