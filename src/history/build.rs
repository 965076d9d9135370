//! Collects the timelines from the observations, and joins them with the baseline's revisions.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use chrono::NaiveDate;

use super::approvals::Approval;
use super::timeline::{
    EntrySource, History, MovedDependencies, StartupEvent, Timeline, TimelineEntry, Timelines,
    ecosystem_name,
};
use super::{CommittedDataset, Result, SkippedFile, skip_if_damaged};
use crate::capture::CaptureBlock;
use crate::dataset::files::{DayFile, Finding, FindingsRun, Moved, RecordedChange, Run};
use crate::dataset::{DatasetReader, layout};

impl CommittedDataset {
    pub fn history(&self) -> Result<History> {
        let approvals = self.approvals()?;
        let mut skipped = approvals.skipped;
        let mut timelines = Timelines::default();
        let mut dates = self.import(approvals.hashed_baselines, &mut timelines, &mut skipped)?;
        let imported_until = dates.last().copied();

        for date in self.dates(layout::OBSERVATIONS)? {
            let Some(day) = skip_if_damaged(self.day::<Run>(date), &mut skipped)? else {
                continue;
            };
            for run in day.runs {
                dates.insert(date);
                self.add_run(&mut timelines, date, run)?;
            }
        }

        let mut servers = timelines.finish();
        self.distribute_approvals(&mut servers, approvals.entries);
        for timeline in &mut servers {
            find_adoption(timeline);
        }
        servers.sort_by(|a, b| a.name.cmp(&b.name));
        self.add_first_assessments(&mut servers, &mut skipped)?;
        Ok(History {
            commit: self.commit(),
            servers,
            dates: dates.into_iter().collect(),
            imported_until,
            skipped,
        })
    }

    fn add_run(&self, timelines: &mut Timelines, date: NaiveDate, run: Run) -> Result<()> {
        timelines.follow_renames(date, &run);
        add_startup_events(timelines, date, &run);
        let mut changes_by_server = HashMap::<String, Vec<RecordedChange>>::new();
        for change in run.changes {
            changes_by_server
                .entry(change.server.clone())
                .or_default()
                .push(change);
        }

        let run_id = Rc::<str>::from(run.id);
        for (name, observation) in &run.servers {
            let was_absent = timelines.absent.remove(name);
            let mut entry = TimelineEntry {
                date,
                source: EntrySource::Run(Rc::clone(&run_id)),
                key: timelines.intern(name),
                tier: observation
                    .tier
                    .as_deref()
                    .map(|tier| timelines.intern(tier)),
                status: observation.fetch_status,
                follows_absence: was_absent || observation.returned,
                unadopted: observation.unadopted,
                version: observation
                    .version
                    .as_deref()
                    .map(|version| timelines.intern(version)),
                is_release: observation.moved.release.is_some(),
                surface: observation.known_surface(),
                changes: changes_by_server.remove(name).unwrap_or_default(),
                dependencies: moved_dependencies(&observation.moved),
            };
            let timeline = timelines.timeline(name);
            let last_answer = timeline.last_answer();
            if let Some(last_answer) = last_answer {
                self.reconcile(&mut entry, observation, last_answer)?;
            }
            self.add_missing_impacts(&mut entry, last_answer);
            timeline.entries.push(entry);
        }

        if !run.partial {
            let unlisted = timelines
                .by_name
                .keys()
                .filter(|name| !run.servers.contains_key(*name));
            timelines.absent.extend(unlisted.cloned());
        }
        Ok(())
    }

    fn add_first_assessments(
        &self,
        servers: &mut [Timeline],
        skipped: &mut Vec<SkippedFile>,
    ) -> Result<()> {
        // A findings file holds every server, so each is read once.
        let mut by_adoption_date = BTreeMap::<NaiveDate, Vec<&mut Timeline>>::new();
        for timeline in servers {
            if let Some(date) = timeline.adopted {
                by_adoption_date.entry(date).or_default().push(timeline);
            }
        }
        for (date, timelines) in by_adoption_date {
            let Some(findings) = skip_if_damaged(self.day(date), skipped)? else {
                continue;
            };
            for timeline in timelines {
                let finding = self.adopted_finding(timeline, &findings);
                if let Some(finding) = skip_if_damaged(finding, skipped)?.flatten() {
                    timeline.ecosystem = Some(ecosystem_of(&finding.capture));
                    timeline.arrival = finding.assessment;
                }
            }
        }
        Ok(())
    }

    fn adopted_finding(
        &self,
        timeline: &Timeline,
        findings: &DayFile<FindingsRun>,
    ) -> Result<Option<Finding>> {
        let is_adopted_answer = |entry: &&TimelineEntry| {
            entry.date == findings.date && entry.answered() && entry.unadopted
        };
        match timeline.entries.iter().rfind(is_adopted_answer) {
            Some(entry) => self.finding_among(findings, entry),
            None => Ok(None),
        }
    }
}

/// To be called before the run's entries are added.
fn add_startup_events(timelines: &mut Timelines, date: NaiveDate, run: &Run) {
    for changes in run.startup_changes.chunk_by(|a, b| a.server == b.server) {
        let server = &changes[0].server;
        let Some(observation) = run.servers.get(server) else {
            continue;
        };
        let timeline = timelines.timeline(server);
        let last_answer = timeline.last_answer();
        timeline.startup_events.push(StartupEvent {
            server: server.clone(),
            date,
            from_version: last_answer.and_then(|entry| entry.version.clone()),
            version: observation.version.as_deref().map(Rc::from),
            changes: changes.to_vec(),
        });
    }
}

/// An observation lists them as `zod 3.24.3 -> 4.6.7`.
fn moved_dependencies(moved: &Moved) -> Option<Box<MovedDependencies>> {
    let lines = moved.dependencies.iter();
    let names = lines.filter_map(|line| line.split(' ').next());
    let names: Vec<String> = names.map(str::to_owned).collect();
    if names.is_empty() {
        return None;
    }
    Some(Box::new(MovedDependencies {
        names,
        is_confirmed: false,
    }))
}

fn ecosystem_of(capture: &CaptureBlock) -> &'static str {
    match &capture.package {
        Some(package) => ecosystem_name(package.ecosystem),
        None if capture.is_hosted() => "hosted",
        None => "local",
    }
}

/// A server that has had some key since some date.
struct KeyHolder {
    /// The server's position in the list of timelines.
    server: usize,
    since: NaiveDate,
}

impl CommittedDataset {
    /// Gives each approval to the server that had its key on its date. A key can change hands.
    fn distribute_approvals(&self, servers: &mut Vec<Timeline>, approvals: Vec<Approval>) {
        let mut holders_by_key = HashMap::<String, Vec<KeyHolder>>::new();
        for (server, timeline) in servers.iter().enumerate() {
            for under_one_key in timeline.entries.chunk_by(|a, b| a.key == b.key) {
                let first = &under_one_key[0];
                let holder = KeyHolder {
                    server,
                    since: first.date,
                };
                holders_by_key
                    .entry(first.key.to_string())
                    .or_default()
                    .push(holder);
            }
        }
        for approval in approvals {
            let holders = holders_by_key.entry(approval.key.clone()).or_default();
            if holders.is_empty() {
                // The baseline holds a server that no observation lists.
                holders.push(KeyHolder {
                    server: servers.len(),
                    since: approval.adopted,
                });
                servers.push(Timeline::new(&approval.key));
            }
            // Dates cannot tell apart two servers that had the key on one day, but their text can.
            let has_changed_hands = holders.len() > 1;
            let rank = |holder: &&KeyHolder| {
                let served_it =
                    has_changed_hands && self.has_served(&servers[holder.server], &approval);
                (served_it, holder.since)
            };
            let holder = holders
                .iter()
                .filter(|holder| holder.since <= approval.observed)
                .max_by_key(rank)
                .unwrap_or(&holders[0]);
            servers[holder.server].approvals.push(approval);
        }
    }

    /// Whether the server listed one of the approved tools, under the approval's key and on its date.
    fn has_served(&self, server: &Timeline, approval: &Approval) -> bool {
        for entry in &server.entries {
            if entry.date == approval.observed
                && *entry.key == approval.key
                && let Some(digest) = entry.surface
                && let Ok(surface) = self.surface(&entry.key, digest)
                && surface
                    .tools()
                    .iter()
                    .any(|tool| approval.items.contains(&tool.digest()))
            {
                return true;
            }
        }
        false
    }
}

/// Sorts a server's approvals oldest first. The first adopted it, unless it was imported earlier.
fn find_adoption(timeline: &mut Timeline) {
    // They were read newest first, and those of one date must keep their order.
    timeline.approvals.reverse();
    timeline
        .approvals
        .sort_by_key(|approval| (approval.adopted, approval.observed));
    if let Some(first) = timeline.approvals.first()
        && timeline
            .adopted
            .is_none_or(|imported| first.adopted < imported)
    {
        timeline.adopted = Some(first.adopted);
        timeline.adopted_tools = first.tools;
    }
}
