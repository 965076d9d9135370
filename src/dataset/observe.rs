//! Turns a capture into a run. Each answer is masked, compared with the previous one, and assessed.

use std::collections::BTreeMap;

use chrono::{NaiveDate, NaiveTime};

use super::files::{
    Alarm, AlarmKind, Baseline, BaselineLayout, Finding, FindingsRun, Moved, Observation,
    RecordedChange, Run, Variation,
};
use super::identity::ServerNames;
use super::varying::{CauseFinder, unseen_wording};
use super::{Dataset, DatasetReader, LastSeenIndex, PendingChange, layout};
use crate::assess::{Duplicates, Flag, ToolOwners, assess, digest_of_inputs, duplicates};
use crate::capture::{Capture, CaptureBlock, Dependencies, LastAnswer, ProbeResult, Status};
use crate::drift::{Cause, CauseEvidence, REPUBLISHED, compare};
use crate::startup::StartupChange;
use crate::surface::mask::{KeptAnswer, Settled};
use crate::surface::{Kind, Surface};
use crate::text::count;
use crate::watchlist::launcher::{Launch, recognise};
use crate::watchlist::{Entry, Target, Watchlist, is_control};

/// Near-duplicates are stored every day, so one server must not be able to add them without limit.
const MAX_DUPLICATE_GROUPS: usize = 200;
const MAX_DUPLICATES_PER_GROUP: usize = 20;
/// Paths can take more room than the definitions do. A server's further changes in a run have none.
const MAX_CHANGES_WITH_PATHS: usize = 1_000;

/// A run, and everything that recording it writes.
pub struct ObservedRun {
    pub date: NaiveDate,
    pub run: Run,
    pub findings: FindingsRun,
    /// As served today, with the recorded value at each masked place.
    pub surfaces: BTreeMap<String, Surface>,
    /// With the parts that could not be listed today filled in from earlier answers.
    pub completed: BTreeMap<String, Surface>,
    /// Answers that differ too much from their masked surface to be stored as differences.
    pub served: Vec<ServedSurface>,
    /// New wording that only some probes were served. It is shown today, and is not yet a change.
    pub unstable: Vec<PendingChange>,
    pub dependencies: Vec<Dependencies>,
    pub tool_owners: ToolOwners,
}

pub struct ServedSurface {
    pub server: String,
    pub surface: Surface,
}

impl ObservedRun {
    /// A server's whole surface as known after this run. `None` where it did not answer.
    pub fn known_surface(&self, server: &str) -> Option<&Surface> {
        self.completed.get(server).or(self.surfaces.get(server))
    }

    fn raise_alarm(&mut self, server: &str, kind: AlarmKind, detail: String) {
        self.run.alarms.push(Alarm {
            server: server.to_owned(),
            kind,
            detail,
        });
    }
}

pub struct Observer<'a> {
    pub dataset: &'a Dataset,
    pub watchlist: &'a Watchlist,
    pub baseline: &'a Baseline,
    pub layout: BaselineLayout,
    pub last_seen: &'a LastSeenIndex,
}

/// One server's probe, and the answer that it is compared with.
struct ProbedEntry<'a> {
    entry: &'a Entry,
    result: &'a ProbeResult,
    previous: Option<&'a LastAnswer>,
}

impl ProbedEntry<'_> {
    fn evidence<'e>(&'e self, previous: &'e LastAnswer) -> CauseEvidence<'e> {
        CauseEvidence {
            before: &previous.capture,
            now: &self.result.capture,
            control: self.result.control.as_ref(),
        }
    }
}

impl Observer<'_> {
    pub fn observe(&self, capture: &Capture) -> ObservedRun {
        let mut answers = self.settle_answers(capture);
        let id = capture.run_id();
        let results = capture.servers.values();
        let mut observed = ObservedRun {
            date: capture.at.date_naive(),
            run: Run {
                id: id.clone(),
                at: capture.at,
                partial: capture.partial,
                servers: BTreeMap::new(),
                changes: Vec::new(),
                alarms: Vec::new(),
                startup_changes: Vec::new(),
            },
            findings: FindingsRun {
                id,
                servers: BTreeMap::new(),
                duplicates: bounded_duplicates(&answers),
                stored: None,
            },
            surfaces: BTreeMap::new(),
            completed: BTreeMap::new(),
            served: Vec::new(),
            unstable: Vec::new(),
            dependencies: results
                .filter_map(|result| result.dependencies.clone())
                .collect(),
            tool_owners: self.tool_owners(&answers),
        };
        for (name, result) in &capture.servers {
            if let Some(entry) = self.watchlist.get(name) {
                let probe = ProbedEntry {
                    entry,
                    result,
                    previous: self.previous_answer(name),
                };
                self.add_server(&mut observed, &probe, answers.remove(name.as_str()));
            }
        }
        observed
    }

    fn previous_answer(&self, name: &str) -> Option<&LastAnswer> {
        self.last_seen.servers.get(name)?.answer.as_ref()
    }

    /// One surface for each server that answered, with what varies between probes masked.
    fn settle_answers<'c>(&self, capture: &'c Capture) -> BTreeMap<&'c str, Settled> {
        let mut answers = BTreeMap::new();
        for (name, result) in &capture.servers {
            if result.fetch_status != Status::Ok {
                continue;
            }
            let kept = match self.previous_answer(name) {
                Some(previous) => Some(previous.kept()),
                None => self.approved_answer(name),
            };
            answers.insert(name.as_str(), result.settle(kept, capture.at));
        }
        answers
    }

    /// A baseline may be kept without its records. What varies is no drift from it either.
    fn approved_answer(&self, name: &str) -> Option<KeptAnswer<'_>> {
        let entry = self.baseline.servers.get(name)?;
        let noon = NaiveTime::from_hms_opt(12, 0, 0)?;
        Some(KeptAnswer {
            surface: &entry.surface,
            masks: &[],
            dates: &[],
            at: Some(entry.observed.and_time(noon).and_utc()),
        })
    }

    /// A server that is down today still has tools that another could name or shadow.
    fn tool_owners(&self, answers: &BTreeMap<&str, Settled>) -> ToolOwners {
        let mut surfaces = Vec::new();
        for entry in &self.watchlist.entries {
            let name = entry.name.as_str();
            if let Some(answer) = answers.get(name) {
                surfaces.push((name, &answer.surface));
            } else if let Some(approved) = self.baseline.servers.get(name) {
                surfaces.push((name, &approved.surface));
            }
        }
        ToolOwners::new(surfaces)
    }

    fn add_server(&self, observed: &mut ObservedRun, probe: &ProbedEntry, answer: Option<Settled>) {
        let name = &probe.entry.name;
        let mut observation = self.describe(probe);
        let surface = answer.as_ref().map(|answer| &answer.surface);
        let mut finding = Finding::of(probe.entry, probe.result, None);
        if let Some(surface) = surface {
            self.add_assessment(&mut finding, name, surface, &observed.tool_owners);
        }
        flag_republished(observed, probe, &mut finding);
        let startup_changes = self.remember_startup(probe, &mut finding);
        if !observation.unadopted {
            observed.run.startup_changes.extend(startup_changes);
        }

        if let Some(answer) = answer {
            let mut variation = Variation::of(&probe.result.samples, &answer);
            match probe.previous {
                Some(_) if observation.returned => {}
                Some(previous) => {
                    let recorded = self.last_seen.variation.get(name);
                    let causes = CauseFinder::new(probe.result, previous, recorded, &answer);
                    variation.rollouts = causes.rollouts();
                    observation.moved = self.compare_answers(observed, probe, previous, &causes);
                }
                None => {
                    observation.moved.pin = self.pin_since_baseline(probe);
                    self.compare_with_hashes(observed, probe, &answer.surface);
                }
            }
            if let Some(previous) = probe.previous {
                let completed = answer.surface.completed_from(&previous.surface);
                if completed != answer.surface {
                    observation.completed = Some(completed.digest());
                    observed.completed.insert(name.clone(), completed);
                }
            }
            observation.tools = Some(answer.surface.tools().len());
            observation.surface = Some(answer.surface.digest());
            add_served(observed, probe, &answer, &variation);
            let is_worth_storing = !answer.masks.is_empty() || !variation.is_empty();
            finding.variation = is_worth_storing.then_some(variation);
            finding.masks = answer.masks;
            observed.surfaces.insert(name.clone(), answer.surface);
        }
        observed.run.servers.insert(name.clone(), observation);
        observed.findings.servers.insert(name.clone(), finding);
    }

    /// Hands the memory of earlier start-ups on to this finding, and returns what is new.
    fn remember_startup(&self, probe: &ProbedEntry, finding: &mut Finding) -> Vec<StartupChange> {
        let name = &probe.entry.name;
        let last_seen = self.last_seen.servers.get(name);
        if let Some(record) = last_seen.and_then(|last_seen| last_seen.startup.as_ref()) {
            finding.startup_memory = record.memory.clone();
        }
        let startup = finding.startup.get_or_insert_default();
        let has_answered = probe.result.fetch_status == Status::Ok;
        let memory = &mut finding.startup_memory;
        memory.learn(name, startup, probe.result.startup_basis, has_answered)
    }

    /// In the per-server layout, an assessment is kept for as long as what it depends on stays.
    fn add_assessment(
        &self,
        finding: &mut Finding,
        server: &str,
        surface: &Surface,
        tool_owners: &ToolOwners,
    ) {
        if self.layout == BaselineLayout::PerServer {
            let inputs = digest_of_inputs(server, surface, tool_owners);
            finding.assessed_from = Some(inputs);
            finding.assessment = self.last_seen.assessments.get(&inputs).cloned();
        }
        if finding.assessment.is_none() {
            finding.assessment = Some(assess(server, surface, tool_owners));
        }
    }

    /// The part of an observation that does not depend on what the server listed.
    fn describe(&self, probe: &ProbedEntry) -> Observation {
        let ProbedEntry {
            entry,
            result,
            previous,
        } = probe;
        Observation {
            fetch_status: result.fetch_status,
            fetch_detail: result.fetch_detail.clone(),
            attempts: result.attempts.clone(),
            warnings: result.warnings.clone(),
            tier: entry.tier.clone(),
            was: entry.was.clone(),
            previous: previous.map(|previous| previous.date),
            returned: self.last_seen.returned.contains(&entry.name),
            unadopted: !ServerNames::of_entry(entry).is_in(self.baseline),
            version: result.capture.version().map(str::to_owned),
            tools: None,
            surface: None,
            completed: None,
            moved: Moved::default(),
        }
    }

    /// Adds the changes since the previous answer, and their alarms. Returns what else has moved.
    fn compare_answers(
        &self,
        observed: &mut ObservedRun,
        probe: &ProbedEntry,
        previous: &LastAnswer,
        causes: &CauseFinder,
    ) -> Moved {
        let name = &probe.entry.name;
        let evidence = probe.evidence(previous);
        let mut changes = Vec::new();
        for change in compare(
            &previous.surface,
            &causes.answer.surface,
            name,
            &observed.tool_owners,
        ) {
            changes.push(RecordedChange::new(name, &change, causes.cause(&change)));
        }
        for change in changes.iter_mut().skip(MAX_CHANGES_WITH_PATHS) {
            change.paths.clear();
        }
        let caused_by = |cause| {
            changes
                .iter()
                .filter(|change| change.cause == cause)
                .count()
        };

        let mut moved = moved_between(&evidence);
        if caused_by(Cause::Dependency) > 0 {
            moved.dependencies = self.moved_dependencies(probe.result, previous);
        }

        let unexplained = caused_by(Cause::Unexplained);
        if unexplained > 0 {
            let changes = count(unexplained, "change");
            let detail =
                format!("{changes} with the same entry, version, dependencies and environment");
            observed.raise_alarm(name, AlarmKind::Unexplained, detail);
        }
        if moved.release.is_some() && is_control(probe.entry.tier.as_deref()) {
            let version = probe.result.capture.version().unwrap_or_default();
            let detail = format!("a frozen control released version {version}");
            observed.raise_alarm(name, AlarmKind::ControlRelease, detail);
        }
        observed.run.changes.extend(changes);
        moved
    }

    fn moved_dependencies(&self, result: &ProbeResult, previous: &LastAnswer) -> Vec<String> {
        let (Some(today), Some(digest)) = (&result.dependencies, previous.capture.dependencies)
        else {
            return Vec::new();
        };
        // The names only explain a change, so a lost file must not keep the day from being recorded.
        match self.dataset.read(&layout::dependencies(digest)) {
            Ok(before) => today.moved_since(&before),
            Err(_) => Vec::new(),
        }
    }

    /// With no previous answer, an exact pin on another version than the approved one shows an edit.
    fn pin_since_baseline(&self, probe: &ProbedEntry) -> Option<[String; 2]> {
        let (_, approved) = ServerNames::of_entry(probe.entry).entry_in(self.baseline)?;
        let from = approved.version.as_deref()?;
        let to = probe.result.capture.version()?;
        (from != to && is_pinned_to(probe.entry, to)).then(|| [from.to_owned(), to.to_owned()])
    }

    /// With no previous answer, the hashes that the baseline inherited take its place.
    fn compare_with_hashes(
        &self,
        observed: &mut ObservedRun,
        probe: &ProbedEntry,
        surface: &Surface,
    ) {
        let Some(hashes) = ServerNames::of_entry(probe.entry).hashes_in(self.baseline) else {
            return;
        };
        let name = &probe.entry.name;
        let cause = hashes.cause_of_changes(&probe.result.capture);
        for change in hashes.changes(surface, name, &observed.tool_owners) {
            observed
                .run
                .changes
                .push(RecordedChange::new(name, &change, cause));
        }
    }
}

fn is_pinned_to(entry: &Entry, version: &str) -> bool {
    let Target::Program(program) = entry.target.unwrapped() else {
        return false;
    };
    match recognise(&program.command, &program.args) {
        Ok(Launch::Package { spec, .. }) => spec.main.versions.trim_start_matches('=') == version,
        _ => false,
    }
}

/// Adds what the masks would otherwise keep out of sight.
fn add_served(
    observed: &mut ObservedRun,
    probe: &ProbedEntry,
    answer: &Settled,
    variation: &Variation,
) {
    let server = &probe.entry.name;
    for surface in &probe.result.samples.surfaces {
        if variation.needs_file_for(surface) {
            observed.served.push(ServedSurface {
                server: server.clone(),
                surface: surface.clone(),
            });
        }
    }
    for change in unseen_wording(answer, server, &observed.tool_owners) {
        let mut pending = PendingChange::new(server, change);
        pending.cause = Cause::Unstable;
        pending.first_seen = Some(observed.date);
        observed.unstable.push(pending);
    }
}

fn bounded_duplicates(answers: &BTreeMap<&str, Settled>) -> Vec<Duplicates> {
    let surfaces: Vec<_> = answers
        .iter()
        .map(|(name, answer)| (*name, &answer.surface))
        .collect();
    let mut groups = duplicates(&surfaces);
    groups.truncate(MAX_DUPLICATE_GROUPS);
    for group in &mut groups {
        group.tools.truncate(MAX_DUPLICATES_PER_GROUP);
    }
    groups
}

/// Raises an alarm and a flag where one version number has had two different contents.
fn flag_republished(observed: &mut ObservedRun, probe: &ProbedEntry, finding: &mut Finding) {
    let Some(previous) = probe.previous else {
        return;
    };
    if !probe.evidence(previous).is_republished() {
        return;
    }
    let version = probe.result.capture.version().unwrap_or_default();
    let detail = format!("version {version} has other bytes than at its previous answer");
    observed.raise_alarm(
        &probe.entry.name,
        AlarmKind::SameVersionDifferentBytes,
        detail,
    );
    let flag = Flag {
        id: REPUBLISHED.name.to_owned(),
        severity: REPUBLISHED.severity,
        kind: Kind::Tool,
        name: String::new(),
        path: String::new(),
        text: version.to_owned(),
    };
    // The flag is for today alone.
    finding.assessed_from = None;
    finding
        .assessment
        .get_or_insert_default()
        .flags
        .insert(0, flag);
}

fn moved_between(evidence: &CauseEvidence) -> Moved {
    let version = |block: &CaptureBlock| block.version().map(str::to_owned);
    let protocol = |block: &CaptureBlock| {
        let session = block.session.as_ref();
        session
            .map(|session| session.protocol.clone())
            .unwrap_or_default()
    };
    let mut moved = Moved::default();
    if evidence.is_release() {
        moved.release = Some([version(evidence.before), version(evidence.now)]);
    } else if let (Some(from), Some(to)) = (version(evidence.before), version(evidence.now))
        && from != to
        && !evidence.now.is_hosted()
    {
        moved.pin = Some([from, to]);
    }
    if protocol(evidence.before) != protocol(evidence.now) {
        moved.protocol = Some([protocol(evidence.before), protocol(evidence.now)]);
    }
    moved
}
