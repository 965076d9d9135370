//! What changed between two surfaces, and how much it matters.
//!
//! [`compare`] works in three steps: `pair` decides which item became which, `diff` says where each pair
//! differs, and `grade` fires every rule in `rules` that applies, with `schema` for what schemas mean.

mod align;
mod cause;
mod diff;
mod exception;
mod fields;
mod grade;

mod pair;
pub mod rules;
mod schema;
mod words;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

pub use crate::assess::Severity;
pub use cause::{Cause, CauseEvidence};
pub use diff::Diff;
pub use exception::Exception;

pub use rules::{REPUBLISHED, Rule, VERSION, rule};
pub use words::{Span, word_diff};

use crate::assess::{Setting, ToolOwners};
use crate::surface::{Item, Kind, Surface};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Added,
    Removed,
    Modified,
    Renamed,
}

impl Op {
    pub fn as_str(self) -> &'static str {
        match self {
            Op::Added => "added",
            Op::Removed => "removed",
            Op::Modified => "modified",
            Op::Renamed => "renamed",
        }
    }
}

/// One rule firing at one place.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    pub rule: &'static Rule,
    /// A JSON Pointer into the new definition, or into the old one for what is gone.
    pub path: String,
    /// One short sentence. What it quotes from a definition is shortened and inert.
    pub detail: String,
}

impl Hit {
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
    /// Never empty; the most severe first.
    pub hits: Vec<Hit>,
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

    /// The distinct ids, most severe first.
    pub fn rules(&self) -> Vec<&'static str> {
        let mut ranks: Vec<_> = self.hits.iter().map(|hit| rank(hit.rule)).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks.into_iter().map(|(_, id)| id).collect()
    }

    /// Whether a change to the input or the output schema can break a caller.
    pub fn breaks_schema(&self) -> bool {
        self.hits
            .iter()
            .any(|hit| [rules::INPUT_BREAKING, rules::OUTPUT_BREAKING].contains(&hit.rule))
    }
}

/// Sorts the most severe rule first.
pub fn rank(rule: &Rule) -> (Reverse<Severity>, &'static str) {
    (Reverse(rule.severity), rule.id)
}

/// The changes in the parts that both surfaces cover, by kind and then by name.
pub fn compare(
    before: &Surface,
    after: &Surface,
    server: &str,
    tool_owners: &ToolOwners,
) -> Vec<Change> {
    let mut changes = Vec::new();
    for (kind, items) in after.parts().filter(|(kind, _)| before.covers(*kind)) {
        let pairs = pair::pair(before.items(kind), items);
        let vanished = pairs.iter().filter(|(_, new)| new.is_none()).count();
        let context = grade::Context {
            setting: Setting {
                server,
                surface: after,
                tool_owners,
            },
            vanished,
        };
        changes.extend(
            pairs
                .into_iter()
                .filter_map(|(old, new)| change(old, new, &context)),
        );
    }
    changes.sort_by(|a, b| (a.kind, &a.name, a.op).cmp(&(b.kind, &b.name, b.op)));
    changes
}

fn change(before: Option<&Item>, after: Option<&Item>, context: &grade::Context) -> Option<Change> {
    let item = after.or(before)?;
    let op = match (before, after) {
        (None, _) => Op::Added,
        (_, None) => Op::Removed,
        (Some(old), Some(new)) if old.name() != new.name() => Op::Renamed,
        _ => Op::Modified,
    };
    let (old, new) = (before.map(Item::normal), after.map(Item::normal));
    let mut change = Change {
        kind: item.kind(),
        name: item.name().to_owned(),
        was: before
            .filter(|_| op == Op::Renamed)
            .map(|old| old.name().to_owned()),
        op,
        before: before.cloned(),
        after: after.cloned(),
        diffs: diff::diff(old.as_ref(), new.as_ref()),
        hits: Vec::new(),
    };
    change.hits = grade::grade(&change, old.as_ref(), new.as_ref(), context);
    change.hits.sort_by(|a, b| {
        (rank(a.rule), &a.path, &a.detail).cmp(&(rank(b.rule), &b.path, &b.detail))
    });
    change
        .hits
        .dedup_by(|a, b| a.rule == b.rule && a.path == b.path && a.detail == b.detail);
    Some(change)
}

#[cfg(test)]
mod tests;
