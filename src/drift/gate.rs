//! `--fail-on`: which changes make a run fail.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::change::Grade;
use super::impact::Impact;
use crate::assess::Severity;
use crate::text::label;

/// A change fails if it has one of the impacts, or reaches the severity.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FailOn {
    impacts: BTreeSet<Impact>,
    severity: Option<Severity>,
}

#[derive(Debug, thiserror::Error)]
pub enum FailOnError {
    #[error(
        "{:?} is neither an impact nor a severity. Write any of suspicious, breaking, permissions, \
         text, stricter, compatible and notation, and at most one of info, low, medium, high and \
         critical, with commas between them; or write none",
        label(.0)
    )]
    Unknown(String),
    #[error("a severity includes those above it, so name only the lowest")]
    TwoSeverities,
    #[error("none turns the gate off, so it must stand alone")]
    NoneWithOthers,
}

impl FailOn {
    pub fn severity(severity: Severity) -> Self {
        Self {
            impacts: BTreeSet::new(),
            severity: Some(severity),
        }
    }

    pub fn stops(&self, grade: Grade) -> bool {
        let is_severe = self
            .severity
            .is_some_and(|least| grade.rule.severity >= least);
        is_severe || self.impacts.contains(&grade.impact)
    }

    pub fn is_off(&self) -> bool {
        *self == Self::default()
    }

    /// This gate, made to stop these impacts as well.
    pub fn with(&self, impacts: impl Iterator<Item = Impact>) -> Self {
        let mut gate = self.clone();
        gate.impacts.extend(impacts);
        gate
    }
}

impl FromStr for FailOn {
    type Err = FailOnError;

    fn from_str(list: &str) -> Result<Self, FailOnError> {
        let words: Vec<String> = list
            .split(',')
            .map(|word| word.trim().to_lowercase())
            .collect();
        let mut gate = Self::default();
        if words == ["none"] {
            return Ok(gate);
        }
        for word in words {
            let severity = Severity::ALL
                .into_iter()
                .find(|severity| severity.as_str() == word);
            if let Ok(impact) = word.parse() {
                gate.impacts.insert(impact);
            } else if severity.is_some() && gate.severity.is_some() && severity != gate.severity {
                return Err(FailOnError::TwoSeverities);
            } else if severity.is_some() {
                gate.severity = severity;
            } else if word == "none" {
                return Err(FailOnError::NoneWithOthers);
            } else {
                return Err(FailOnError::Unknown(word));
            }
        }
        Ok(gate)
    }
}

/// As it is written after `--fail-on`.
impl fmt::Display for FailOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_off() {
            return f.write_str("none");
        }
        let mut words: Vec<&str> = self.impacts.iter().map(<&str>::from).collect();
        words.extend(self.severity.map(Severity::as_str));
        f.write_str(&words.join(","))
    }
}

/// What a gate makes of a run's changes, leaving out what is excepted.
#[derive(Debug, Clone)]
pub struct GateResult {
    pub gate: FailOn,
    /// How many changes the gate stops.
    pub stopped: usize,
    /// The impacts that call for review, among the changes that it lets through.
    pub let_through: BTreeSet<Impact>,
}

impl GateResult {
    pub fn new(gate: &FailOn) -> Self {
        Self {
            gate: gate.clone(),
            stopped: 0,
            let_through: BTreeSet::new(),
        }
    }

    /// Takes the grades of one change.
    pub fn add(&mut self, grades: &[Grade]) {
        if grades.iter().any(|grade| self.gate.stops(*grade)) {
            self.stopped += 1;
        } else {
            let impacts = grades.iter().map(|grade| grade.impact);
            self.let_through
                .extend(impacts.filter(|impact| impact.needs_review()));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.stopped > 0
    }
}
