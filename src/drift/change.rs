//! The result of a comparison: a change to one item, and the rules that it fired.

use std::collections::HashMap;
use std::iter::successors;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoStaticStr;

use super::diff::Diff;
use super::impact::{Impact, Impacts};
use super::rules::{self, Rule, rank};
use crate::assess::Severity;
use crate::surface::{Item, Kind};

/// What happened to an item.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Op {
    Added,
    Removed,
    Modified,
    Renamed,
}

impl Op {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// One rule firing at one place in a definition.
#[derive(Debug, Clone, PartialEq)]
pub struct RuleHit {
    pub rule: &'static Rule,
    /// A JSON Pointer into the new definition, or into the old one for something that was removed.
    pub path: String,
    /// One short sentence. Anything that it quotes from a definition is shortened and inert.
    pub detail: String,
    pub impact: Impact,
    /// For a narrowed schema: why it breaks.
    pub proof: Option<BreakProof>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum BreakProof {
    Witness(Witness),
    /// The schema is open, so a call with the removed parameter is accepted and the value is lost.
    SilentlyIgnored,
    /// No witness was found, and the schemas could not be shown to be compatible.
    NotFound,
}

/// A value on which the two schemas disagree, as a validator has confirmed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Witness {
    /// A complete call that the old input schema accepts and the new one refuses.
    Arguments(Value),
    /// A result that the new output schema allows and the old one did not.
    Result(Value),
}

impl RuleHit {
    pub fn new(rule: &'static Rule, path: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            rule,
            path: path.into(),
            detail: detail.into(),
            impact: rule.impact,
            proof: None,
        }
    }

    pub fn grade(&self) -> Grade {
        Grade {
            rule: self.rule,
            impact: self.impact,
        }
    }

    pub fn with_impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }
}

impl Witness {
    pub fn value(&self) -> &Value {
        match self {
            Self::Arguments(value) | Self::Result(value) => value,
        }
    }
}

/// A rule and an impact that go together. Gates and exceptions judge a change by these.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grade {
    pub rule: &'static Rule,
    pub impact: Impact,
}

/// One item added, removed, modified or renamed, however many rules fire.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub kind: Kind,
    pub name: String,
    /// The former name of a renamed item.
    pub was: Option<String>,
    pub op: Op,
    pub before: Option<Item>,
    pub after: Option<Item>,
    /// Applied in order to the old normal form, these give the new one.
    pub diffs: Vec<Diff>,
    /// Never empty. The most severe comes first.
    pub hits: Vec<RuleHit>,
    /// The JSON Pointer of each text that the earlier definition did not have. Sorted.
    pub new_text: Vec<String>,
}

impl Change {
    /// The most severe rule that fired.
    pub fn rule(&self) -> &'static Rule {
        self.hits
            .iter()
            .map(|hit| hit.rule)
            .min_by_key(|rule| rank(rule))
            .unwrap_or(rules::OTHER_FIELD)
    }

    pub fn severity(&self) -> Severity {
        self.rule().severity
    }

    pub fn impacts(&self) -> Impacts {
        let of_hits = self.hits.iter().map(|hit| hit.impact);
        let of_wording = (!self.new_text.is_empty()).then_some(Impact::Text);
        of_hits.chain(of_wording).collect()
    }

    /// Each distinct grade. Between them they have every rule that fired and every impact.
    pub fn grades(&self) -> Vec<Grade> {
        let impacts = self.impacts();
        let of_hits = self.hits.iter().map(|hit| grade_within(hit, &impacts));
        let of_wording = self.rules_of_new_text().into_iter().map(|rule| Grade {
            rule,
            impact: Impact::Text,
        });
        let mut grades = Vec::new();
        for grade in of_hits.chain(of_wording) {
            if !grades.contains(&grade) {
                grades.push(grade);
            }
        }
        grades
    }

    /// New text belongs to the rule that fired nearest above it, so excepting that rule excepts it.
    fn rules_of_new_text(&self) -> Vec<&'static Rule> {
        let mut rule_by_path = HashMap::new();
        for hit in self
            .hits
            .iter()
            .filter(|hit| hit.impact != Impact::Suspicious)
        {
            rule_by_path.entry(hit.path.as_str()).or_insert(hit.rule);
        }
        let most_severe = self.rule();
        let nearest_rule = |path: &String| {
            let mut ancestors =
                successors(Some(path.as_str()), |path| Some(path.rsplit_once('/')?.0));
            ancestors
                .find_map(|ancestor| rule_by_path.get(ancestor).copied())
                .unwrap_or(most_severe)
        };
        self.new_text.iter().map(nearest_rule).collect()
    }

    /// The witness of the most serious hit that has one.
    pub fn witness(&self) -> Option<&Witness> {
        let mut hits: Vec<&RuleHit> = self.hits.iter().collect();
        hits.sort_by_key(|hit| hit.impact);
        hits.into_iter().find_map(|hit| match &hit.proof {
            Some(BreakProof::Witness(witness)) => Some(witness),
            _ => None,
        })
    }

    /// The id of each rule that fired, most severe first.
    pub fn rules(&self) -> Vec<&'static str> {
        let mut fired: Vec<&Rule> = self.hits.iter().map(|hit| hit.rule).collect();
        fired.sort_by_key(|rule| rank(rule));
        fired.dedup();
        fired.into_iter().map(|rule| rule.id).collect()
    }

    /// Whether a change to the input or the output schema can break a caller.
    #[cfg(test)]
    pub fn breaks_schema(&self) -> bool {
        self.hits
            .iter()
            .any(|hit| hit.rule == rules::INPUT_BREAKING || hit.rule == rules::OUTPUT_BREAKING)
    }
}

/// A hit's grade in a change with these impacts. Notation never stands beside another impact, so
/// there it goes with the least serious of them.
pub fn grade_within(hit: &RuleHit, impacts: &Impacts) -> Grade {
    let mut grade = hit.grade();
    if grade.impact == Impact::Notation {
        grade.impact = impacts.iter().last().unwrap_or(Impact::Notation);
    }
    grade
}
