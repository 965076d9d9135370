//! Where a pair of subschemas stands: what hits call it, and how it affects the whole schema.

use std::fmt;
use std::rc::Rc;

use crate::drift::rules::{self, Rule};
use crate::text::label;

/// Which of a tool's two schemas is being compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaRole {
    Input,
    Output,
}

impl SchemaRole {
    /// The schema's JSON Pointer within the tool.
    pub fn path(self) -> &'static str {
        match self {
            Self::Input => "/inputSchema",
            Self::Output => "/outputSchema",
        }
    }

    pub fn additive_rule(self) -> &'static Rule {
        match self {
            Self::Input => rules::INPUT_ADDITIVE,
            Self::Output => rules::OUTPUT_ADDITIVE,
        }
    }

    pub fn breaking_rule(self) -> &'static Rule {
        match self {
            Self::Input => rules::INPUT_BREAKING,
            Self::Output => rules::OUTPUT_BREAKING,
        }
    }
}

/// What a hit's sentence calls a subschema. One with no name of its own shares its parent's subject.
#[derive(Clone)]
pub enum SchemaSubject {
    Root(SchemaRole),
    /// The schema under `additionalProperties` or `unevaluatedProperties`.
    UnlistedProperty,
    /// A property or a definition. The name is shortened and inert.
    Named(Rc<str>),
}

impl SchemaSubject {
    pub fn named(name: &str) -> Self {
        Self::Named(label(name).into())
    }

    pub fn is_named(&self) -> bool {
        matches!(self, Self::Named(_))
    }

    /// The name, or the phrase that stands in for one.
    pub fn name(&self) -> &str {
        match self {
            Self::Root(SchemaRole::Input) => "the input",
            Self::Root(SchemaRole::Output) => "the result",
            Self::UnlistedProperty => "an unlisted property",
            Self::Named(name) => name,
        }
    }
}

impl fmt::Display for SchemaSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "`{name}`"),
            _ => f.write_str(self.name()),
        }
    }
}

/// What happens to the whole schema when a subschema accepts more.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Polarity {
    /// The whole accepts more too.
    Same,
    /// The whole accepts less, as under `not`.
    Opposite,
    /// It could be either, as under `if`.
    Unknown,
}

impl Polarity {
    fn negated(self) -> Self {
        match self {
            Self::Same => Self::Opposite,
            Self::Opposite => Self::Same,
            Self::Unknown => Self::Unknown,
        }
    }
}

#[derive(Clone)]
pub struct SchemaScope {
    pub subject: SchemaSubject,
    pub polarity: Polarity,
    /// Whether null is accepted is graded for a union as a whole, and not again for each branch.
    pub is_union_branch: bool,
}

impl SchemaScope {
    pub fn root(role: SchemaRole) -> Self {
        Self {
            subject: SchemaSubject::Root(role),
            polarity: Polarity::Same,
            is_union_branch: false,
        }
    }

    /// The scope of a property or a definition inside this schema.
    pub fn member(&self, name: &str) -> Self {
        Self {
            subject: SchemaSubject::named(name),
            polarity: self.polarity,
            is_union_branch: false,
        }
    }

    /// The scope of the subschemas that one of this schema's keywords holds.
    pub fn under_keyword(&self, keyword: &str) -> Self {
        let subject = match keyword {
            "additionalProperties" | "unevaluatedProperties" => SchemaSubject::UnlistedProperty,
            _ => self.subject.clone(),
        };
        let polarity = match keyword {
            "not" => self.polarity.negated(),
            "if" => Polarity::Unknown,
            _ => self.polarity,
        };
        Self {
            subject,
            polarity,
            is_union_branch: false,
        }
    }

    /// The scope of the branches of this schema's union.
    pub fn union_branch(&self) -> Self {
        Self {
            is_union_branch: true,
            ..self.clone()
        }
    }
}
