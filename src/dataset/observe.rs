//! Turns a capture into a run: each answer settled, compared with the previous one, explained and assessed.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::files::{
    Alarm, AlarmKind, Auth, Baseline, Finding, FindingsRun, Moved, Observation, RecordedChange, Run,
};
use super::{Dataset, LastSeenIndex, layout};
use crate::assess::{Flag, ToolOwners, assess, duplicates};
use crate::capture::{Capture, Dependencies, LastAnswer, ProbeResult, Status};
use crate::drift::{Cause, CauseEvidence, REPUBLISHED, compare};
use crate::surface::mask::{Settled, settle};
use crate::surface::{Kind, Surface};
use crate::text::count;
use crate::toolprint::HashedServer;
use crate::toolprint::compare_hashed;
use crate::watchlist::{Entry, Watchlist, credentials, is_control};

/// Near-duplicates are stored every day, so one server cannot add without limit.
const MAX_DUPLICATE_GROUPS: usize = 200;
const MAX_DUPLICATES_PER_GROUP: usize = 20;

/// A run, and everything that recording it writes.
pub struct ObservedRun {
    pub date: NaiveDate,
    pub run: Run,
    pub findings: FindingsRun,
    /// As served today.
    pub surfaces: BTreeMap<String, Surface>,
    /// With the parts that could not be listed today filled in from earlier answers.
    pub completed: BTreeMap<String, Surface>,
    pub dependencies: Vec<Dependencies>,
    pub tool_owners: ToolOwners,
}

pub struct Observer<'a> {
    pub dataset: &'a Dataset,
    pub watchlist: &'a Watchlist,
    pub baseline: &'a Baseline,
    pub pasts: &'a LastSeenIndex,
}

impl Observer<'_> {
    pub fn observe(&self, capture: &Capture) -> ObservedRun {
        let mut settled = BTreeMap::new();
        for (name, probed) in capture
            .servers
            .iter()
            .filter(|(_, probed)| probed.fetch_status == Status::Ok)
        {
            let recorded = self
                .previous(name)
                .map(|previous| (&previous.surface, &previous.masks[..]));
            // A baseline may be kept without its records, and what varies is no drift from it either.
            let recorded =
                recorded.or_else(|| Some((&self.baseline.servers.get(name)?.surface, &[][..])));
            settled.insert(name.as_str(), settle(&probed.samples, recorded, capture.at));
        }
        // A server that is down today still has tools that another could name or shadow.
        let known = |entry: &'_ Entry| match settled.get(&*entry.name) {
            Some(today) => Some(&today.surface),
            None => self
                .baseline
                .servers
                .get(&entry.name)
                .map(|approved| &approved.surface),
        };
        let tool_owners = ToolOwners::new(
            self.watchlist
                .entries
                .iter()
                .filter_map(|entry| Some((&*entry.name, known(entry)?))),
        );
        let mut groups = duplicates(
            &settled
                .iter()
                .map(|(name, today)| (*name, &today.surface))
                .collect::<Vec<_>>(),
        );
        groups.truncate(MAX_DUPLICATE_GROUPS);
        groups
            .iter_mut()
            .for_each(|group| group.tools.truncate(MAX_DUPLICATES_PER_GROUP));

        let id = capture.run_id();
        let (servers, changes, alarms) = Default::default();
        let mut observed = ObservedRun {
            date: capture.at.date_naive(),
            run: Run {
                id: id.clone(),
                at: capture.at,
                partial: capture.partial,
                servers,
                changes,
                alarms,
            },
            findings: FindingsRun {
                id,
                servers: BTreeMap::new(),
                duplicates: groups,
            },
            surfaces: BTreeMap::new(),
            completed: BTreeMap::new(),
            dependencies: capture
                .servers
                .values()
                .filter_map(|probed| probed.dependencies.clone())
                .collect(),
            tool_owners,
        };
        for (name, probed) in &capture.servers {
            if let Some(entry) = self.watchlist.get(name) {
                self.add(&mut observed, entry, probed, settled.remove(name.as_str()));
            }
        }
        observed
    }

    fn previous(&self, name: &str) -> Option<&LastAnswer> {
        self.pasts.servers.get(name)?.answer.as_ref()
    }

    fn add(
        &self,
        observed: &mut ObservedRun,
        entry: &Entry,
        probed: &ProbeResult,
        today: Option<Settled>,
    ) {
        let (name, previous) = (&entry.name, self.previous(&entry.name));
        let mut seen = Observation {
            fetch_status: probed.fetch_status,
            fetch_detail: probed.fetch_detail.clone(),
            attempts: probed.attempts.clone(),
            warnings: probed.warnings.clone(),
            tier: entry.tier.clone(),
            was: entry.was.clone(),
            previous: previous.map(|previous| previous.date),
            returned: self.pasts.returned.contains(name),
            unadopted: !self.baseline.holds(name, entry.was.as_deref()),
            version: probed.capture.version().map(str::to_owned),
            tools: None,
            surface: None,
            completed: None,
            moved: Moved::default(),
        };
        let mut finding = Finding::of(
            entry,
            probed,
            today.as_ref().map(|today| &today.surface),
            &observed.tool_owners,
        );
        let evidence = previous.map(|previous| CauseEvidence {
            before: &previous.capture,
            now: &probed.capture,
            control: probed.control.as_ref(),
        });
        if evidence.as_ref().is_some_and(CauseEvidence::is_republished) {
            let version = seen.version.clone().unwrap_or_default();
            observed.alarm(
                name,
                AlarmKind::SameVersionDifferentBytes,
                format!("version {version} has other bytes than at its previous answer"),
            );
            let (id, severity) = (REPUBLISHED.name.to_owned(), REPUBLISHED.severity);
            let flag = Flag {
                id,
                severity,
                kind: Kind::Tool,
                name: String::new(),
                path: String::new(),
                text: version,
            };
            finding
                .assessment
                .get_or_insert_default()
                .flags
                .insert(0, flag);
        }

        if let Some(today) = today {
            match (
                previous.zip(evidence),
                self.baseline.hashed(name, entry.was.as_deref()),
            ) {
                (Some(_), _) if seen.returned => {}
                (Some((previous, evidence)), _) => {
                    self.compare(
                        observed,
                        (name, &mut seen),
                        (previous, &today),
                        &evidence,
                        probed,
                    );
                }
                (None, Some((_, hashed))) => {
                    observed.compare_hashed(name, hashed, &today.surface, probed)
                }
                (None, None) => {}
            }
            let completed =
                previous.map(|previous| today.surface.completed_from(&previous.surface));
            if let Some(completed) = completed.filter(|completed| *completed != today.surface) {
                seen.completed = Some(completed.digest());
                observed.completed.insert(name.clone(), completed);
            }
            (seen.tools, seen.surface) = (
                Some(today.surface.tools().len()),
                Some(today.surface.digest()),
            );
            finding.masks = today.masks;
            observed.surfaces.insert(name.clone(), today.surface);
        }
        observed.run.servers.insert(name.clone(), seen);
        observed.findings.servers.insert(name.clone(), finding);
    }

    fn compare(
        &self,
        observed: &mut ObservedRun,
        (name, seen): (&str, &mut Observation),
        (previous, today): (&LastAnswer, &Settled),
        evidence: &CauseEvidence,
        probed: &ProbeResult,
    ) {
        let changes: Vec<RecordedChange> = (compare(
            &previous.surface,
            &today.surface,
            name,
            &observed.tool_owners,
        )
        .iter())
        .map(|change| {
            let varies = today.unstable.contains(&(change.kind, change.name.clone()));
            RecordedChange::new(name, change, evidence.cause(change, varies))
        })
        .collect();
        let caused_by = |cause| {
            changes
                .iter()
                .filter(|change| change.cause == cause)
                .count()
        };

        let blocks = [evidence.before, evidence.now];
        seen.moved.release = evidence
            .is_release()
            .then(|| blocks.map(|block| block.version().map(str::to_owned)));
        let protocols = blocks.map(|block| {
            block
                .session
                .as_ref()
                .map(|session| session.protocol.clone())
                .unwrap_or_default()
        });
        seen.moved.protocol = (protocols[0] != protocols[1]).then_some(protocols);
        if caused_by(Cause::Dependency) > 0
            && let (Some(now), Some(before)) = (&probed.dependencies, evidence.before.dependencies)
            && let Ok(before) = self.dataset.read(&layout::dependencies(before))
        {
            seen.moved.dependencies = now.moved_since(&before);
        }

        if let unexplained @ 1.. = caused_by(Cause::Unexplained) {
            let detail = format!(
                "{} with the same entry, version, dependencies and environment",
                count(unexplained, "change")
            );
            observed.alarm(name, AlarmKind::Unexplained, detail);
        }
        if seen.moved.release.is_some() && is_control(seen.tier.as_deref()) {
            let version = seen.version.as_deref().unwrap_or_default();
            observed.alarm(
                name,
                AlarmKind::ControlRelease,
                format!("a frozen control released version {version}"),
            );
        }
        observed.run.changes.extend(changes);
    }
}

impl ObservedRun {
    fn alarm(&mut self, server: &str, kind: AlarmKind, detail: String) {
        self.run.alarms.push(Alarm {
            server: server.to_owned(),
            kind,
            detail,
        });
    }

    /// toolprint kept no capture block, only the version that the server reported.
    fn compare_hashed(
        &mut self,
        name: &str,
        hashed: &HashedServer,
        today: &Surface,
        probed: &ProbeResult,
    ) {
        let reported = probed
            .capture
            .session
            .as_ref()
            .and_then(|session| session.server_version.as_deref());
        let cause = match probed.capture.is_hosted() {
            true => Cause::Hosted,
            false if hashed.text("server_version") != reported => Cause::Release,
            false => Cause::Unwatched,
        };
        let changes = compare_hashed(hashed, today, name, &self.tool_owners);
        self.run.changes.extend(
            changes
                .iter()
                .map(|change| RecordedChange::new(name, change, cause)),
        );
    }
}

impl Finding {
    pub fn of(
        entry: &Entry,
        probed: &ProbeResult,
        surface: Option<&Surface>,
        tool_owners: &ToolOwners,
    ) -> Self {
        let auth = match probed.fetch_status {
            Status::NeedsCredentials => Some(Auth::Required),
            Status::Ok if !probed.capture.passed.is_empty() => Some(Auth::Passed),
            Status::Ok if credentials::has_placeholder(&entry.target) => Some(Auth::Placeholder),
            Status::Ok => Some(Auth::None),
            _ => None,
        };

        Self {
            fetch_status: probed.fetch_status,
            auth,
            challenge: probed.challenge.clone(),
            era: probed.capture.session.as_ref().map(|session| session.era()),
            capture: probed.capture.clone(),
            masks: Vec::new(),
            assessment: surface.map(|surface| assess(&entry.name, surface, tool_owners)),
        }
    }
}
