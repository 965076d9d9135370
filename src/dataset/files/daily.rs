//! `daily` in `releases/NAME.json`: the evidence from which a package's past days are derived.
//!
//! A date stands for the end of that day in UTC. The days themselves are not stored: `history`
//! works them out from the picks and the probes.

use std::fmt;
use std::ops::Not;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::capture::{CaptureBlock, Status};
use crate::surface::Digest;
use crate::surface::mask::Mask;
use crate::text::label;
use crate::watchlist::launcher::Ecosystem;

/// How a failure reads when the kernel ended the server, as it does when memory runs out.
const KILLED: &str = "killed by signal 9 ";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DailyRecord {
    /// The digest of the entry that every probe was made with.
    pub entry: Digest,
    pub ecosystem: Ecosystem,
    pub tier: Option<String>,
    /// The first and the last day that were asked for, whether or not they are done.
    pub from: NaiveDate,
    pub until: NaiveDate,
    /// Only one day in seven is probed, and no change is traced to its day.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub weekly: bool,
    /// Oldest first. The first one starts on `from`.
    pub picks: Vec<Pick>,
    /// By date. There is at most one for a date and a version.
    pub probes: Vec<DayProbe>,
    /// By date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributions: Vec<Attribution>,
}

/// The release that the launcher would have taken from this day until the next pick.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub from: NaiveDate,
    pub version: String,
}

/// One release, with its dependencies as of the end of one day.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DayProbe {
    pub date: NaiveDate,
    pub version: String,
    pub reason: ProbeReason,
    /// Absent where it could not be installed. The set is stored only if an attribution needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Digest>,
    pub outcome: PastOutcome,
    pub fetch_status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetch_detail: Option<String>,
    /// The first answer, as it was served.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface: Option<Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    /// How often the server was started for this result.
    pub starts: usize,
    /// The result is that of an earlier probe or release with the same version and dependencies.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub reused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    /// The real date on which the result was obtained.
    pub probed: NaiveDate,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeReason {
    /// The first day of a pick.
    FirstDay,
    /// The last day of a pick.
    LastDay,
    Monthly,
    Weekly,
    /// Halfway between two probes that differ.
    Bisection,
    /// The release before the day's pick, to tell a dependency's changes from the new release's.
    Control,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PastOutcome {
    Served,
    /// It was installed, and did not start.
    Unavailable,
    /// The failure may be this machine's or this registry's, so it says nothing about the past.
    Inconclusive,
}

impl PastOutcome {
    pub fn of(status: Status, detail: Option<&str>, capture: &CaptureBlock) -> Self {
        let is_installed = capture.package.is_some();
        let was_killed = detail.is_some_and(|detail| detail.starts_with(KILLED));
        match status {
            Status::Ok => Self::Served,
            Status::Timeout | Status::NotTestable | Status::OutOfMemory => Self::Inconclusive,
            _ if was_killed || !is_installed => Self::Inconclusive,
            _ => Self::Unavailable,
        }
    }
}

/// Which dependencies made one release serve something else than on the day before, or made it
/// stop or resume starting.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attribution {
    pub date: NaiveDate,
    pub version: String,
    /// The dependency sets of the day before and of the day itself. Both are stored.
    pub before: Digest,
    pub after: Digest,
    /// The fewest packages that were found to suffice.
    pub moved: Vec<DependencyMove>,
    /// What those packages pulled in or pushed out as they moved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub along: Vec<DependencyMove>,
    /// Moving `moved` alone was seen to have the effect. Otherwise, it lists all that moved.
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<DependencyTrial>,
}

/// A side is absent where the package was not installed. It has spaces between several versions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DependencyMove {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl fmt::Display for DependencyMove {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let side = |versions: &Option<String>| match versions {
            Some(versions) => label(&versions.replace(' ', " and ")),
            None => "none".to_owned(),
        };
        let name = label(&self.name);
        write!(
            formatter,
            "{name} {} -> {}",
            side(&self.from),
            side(&self.to)
        )
    }
}

/// The day before's dependencies, with only these packages as of the day itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DependencyTrial {
    pub advanced: Vec<String>,
    /// Whether it had the day's effect. Null where the trial was inconclusive.
    pub reproduced: Option<bool>,
}

impl DailyRecord {
    /// The version that was picked on this date.
    pub fn pick_on(&self, date: NaiveDate) -> Option<&str> {
        let pick = self.picks.iter().rfind(|pick| pick.from <= date)?;
        Some(&pick.version)
    }

    pub fn probe(&self, date: NaiveDate, version: &str) -> Option<&DayProbe> {
        let mut probes = self.probes.iter();
        probes.find(|probe| probe.date == date && probe.version == version)
    }

    /// The probes of each date's own pick, oldest first. This leaves out the controls.
    pub fn probes_of_picks(&self) -> Vec<&DayProbe> {
        let is_of_pick = |probe: &&DayProbe| self.pick_on(probe.date) == Some(&probe.version);
        self.probes.iter().filter(is_of_pick).collect()
    }

    /// Adds a probe, in place of an earlier try of that date and version.
    pub fn insert(&mut self, probe: DayProbe) {
        self.probes
            .retain(|old| old.date != probe.date || old.version != probe.version);
        self.probes.push(probe);
        self.probes.sort_by_key(|probe| probe.date);
    }

    pub fn attribution(&self, date: NaiveDate, version: &str) -> Option<&Attribution> {
        let mut attributions = self.attributions.iter();
        attributions.find(|it| it.date == date && it.version == version)
    }

    pub fn has_every_probe_of(&self, earlier: &Self) -> bool {
        earlier.probes.iter().all(|old| {
            let new = self.probe(old.date, &old.version);
            new.is_some_and(|new| old.surface.is_none() || new.surface.is_some())
        })
    }

    /// What `verify` reports, each as the end of a sentence that starts with the file's name.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        let starts_with_period = self.picks.first().is_some_and(|it| it.from == self.from);
        if !starts_with_period || !self.picks.is_sorted_by(|a, b| a.from < b.from) {
            problems.push("has picks that do not cover its days in order".to_owned());
        }
        if !self.probes.is_sorted_by_key(|probe| probe.date) {
            problems.push("has probes that are not in order".to_owned());
        }
        for probe in &self.probes {
            if let Some(problem) = self.problem_of(probe) {
                problems.push(format!("has a probe of {} that {problem}", probe.date));
            }
        }
        for attribution in &self.attributions {
            if !self.has_probes_for(attribution) {
                let date = attribution.date;
                problems.push(format!("has an attribution on {date} without its probes"));
            }
        }
        problems
    }

    fn problem_of(&self, probe: &DayProbe) -> Option<&'static str> {
        let has_served = probe.outcome == PastOutcome::Served;
        let first = self.probe(probe.date, &probe.version)?;
        if !std::ptr::eq(first, probe) {
            Some("is there twice")
        } else if !(self.from..=self.until).contains(&probe.date) {
            Some("lies outside its days")
        } else if has_served != probe.surface.is_some()
            || has_served != (probe.fetch_status == Status::Ok)
        {
            Some("has an outcome which its status or surface contradicts")
        } else if probe.outcome != PastOutcome::Inconclusive && probe.dependencies.is_none() {
            Some("names no dependencies")
        } else {
            None
        }
    }

    fn has_probes_for(&self, attribution: &Attribution) -> bool {
        let is_probed = |date| self.probe(date, &attribution.version).is_some();
        is_probed(attribution.date) && attribution.date.pred_opt().is_some_and(is_probed)
    }
}
