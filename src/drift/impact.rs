//! What a change means for the people and programs that use a server.
//!
//! One severity cannot say whether calls still work, whether a tool can do more, and whether there
//! is new text to read. So a change has a set of impacts as well.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

/// Ordered from the most serious to the least.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Impact {
    /// A known sign of attack.
    Suspicious,
    /// A sensible call, or a reader of the result, that worked no longer does.
    Breaking,
    /// The tool can do more, or a client will ask about it less.
    Permissions,
    /// The model reads different words.
    Text,
    /// The tool refuses only what was never on offer.
    Stricter,
    /// Anything else that changes meaning.
    Compatible,
    /// Nothing changes in meaning. It never stands beside another impact.
    Notation,
}

impl Impact {
    /// Whether a person should look at such a change, even if it passes the gate.
    pub fn needs_review(self) -> bool {
        self <= Impact::Text
    }
}

/// A set of impacts, the most serious first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Impacts(BTreeSet<Impact>);

impl Impacts {
    pub fn contains(&self, impact: Impact) -> bool {
        self.0.contains(&impact)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Impact> + '_ {
        self.0.iter().copied()
    }

    pub fn most_serious(&self) -> Option<Impact> {
        self.0.first().copied()
    }
}

/// Drops `notation` where there is any other impact.
impl FromIterator<Impact> for Impacts {
    fn from_iter<I: IntoIterator<Item = Impact>>(impacts: I) -> Self {
        let mut set: BTreeSet<Impact> = impacts.into_iter().collect();
        if set.len() > 1 {
            set.remove(&Impact::Notation);
        }
        Self(set)
    }
}

/// `breaking, text`.
impl fmt::Display for Impacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.iter().map(<&str>::from).collect();
        f.write_str(&names.join(", "))
    }
}
