//! The result of a comparison: a change to one item, and the rules that it fired.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::diff::Diff;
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
}

impl RuleHit {
    pub fn new(rule: &'static Rule, path: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            rule,
            path: path.into(),
            detail: detail.into(),
        }
    }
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

    /// The id of each rule that fired, most severe first.
    pub fn rules(&self) -> Vec<&'static str> {
        let mut fired: Vec<&Rule> = self.hits.iter().map(|hit| hit.rule).collect();
        fired.sort_by_key(|rule| rank(rule));
        fired.dedup();
        fired.into_iter().map(|rule| rule.id).collect()
    }

    /// Whether a change to the input or the output schema can break a caller.
    pub fn breaks_schema(&self) -> bool {
        self.hits
            .iter()
            .any(|hit| hit.rule == rules::INPUT_BREAKING || hit.rule == rules::OUTPUT_BREAKING)
    }
}
