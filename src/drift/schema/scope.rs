//! Where a pair of subschemas stands: what hits call it, and how it affects the whole schema.

use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;

use super::node::SchemaNode;
use super::route::{RouteStep, SchemaRoute};
use crate::drift::rules::{self, Rule};
use crate::text::label;

/// A longer dotted path loses its beginning.
const MAX_SUBJECT_CHARS: usize = 100;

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
    /// Both texts are shortened and inert.
    Named {
        /// Such as `edits[].oldText`.
        dotted_path: Rc<str>,
        /// The name of the nearest property or definition.
        name: Rc<str>,
    },
}

impl SchemaSubject {
    pub fn member(&self, name: &str) -> Self {
        let name = label(name);
        let separator = if self.is_named() { "." } else { "" };
        self.extended(&format!("{separator}{name}"), &name)
    }

    /// The subject of items, where `index` is a slot's number or is empty.
    fn item(&self, index: &str) -> Self {
        self.extended(&format!("[{index}]"), self.name())
    }

    fn extended(&self, step: &str, name: &str) -> Self {
        let dotted_path = match self {
            Self::Root(_) => step.to_owned(),
            Self::Named { dotted_path, .. } if dotted_path.chars().count() > MAX_SUBJECT_CHARS => {
                format!("…{step}")
            }
            Self::Named { dotted_path, .. } => format!("{dotted_path}{step}"),
        };
        Self::Named {
            dotted_path: dotted_path.into(),
            name: name.into(),
        }
    }

    pub fn is_named(&self) -> bool {
        matches!(self, Self::Named { .. })
    }

    /// The name, or the phrase that stands in for one.
    pub fn name(&self) -> &str {
        match self {
            Self::Root(SchemaRole::Input) => "the input",
            Self::Root(SchemaRole::Output) => "the result",
            Self::Named { name, .. } => name,
        }
    }
}

impl fmt::Display for SchemaSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { dotted_path, .. } => write!(f, "`{dotted_path}`"),
            Self::Root(_) => f.write_str(self.name()),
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

/// The properties that other subschemas declare for the same object: those around a branch or a
/// condition, and a union's branches as seen from around it.
#[derive(Clone, Default)]
pub struct DeclaredNames<'a> {
    pub old: HashSet<&'a str>,
    pub new: HashSet<&'a str>,
}

#[derive(Clone)]
pub struct SchemaScope<'a> {
    pub subject: SchemaSubject,
    pub polarity: Polarity,
    pub route: SchemaRoute<'a>,
    /// Whether null is accepted is graded for a union as a whole, and not again for each branch.
    pub is_union_branch: bool,
    pub declared_nearby: Rc<DeclaredNames<'a>>,
    /// For the schema of an object's undeclared properties: that object.
    pub unlisted_in: Option<SchemaSubject>,
    /// Whether the values here were never on offer.
    pub is_tolerated: bool,
    /// Whether this lies in a definition that nothing is seen to use.
    pub is_unused: bool,
}

impl<'a> SchemaScope<'a> {
    pub fn root(role: SchemaRole) -> Self {
        Self {
            subject: SchemaSubject::Root(role),
            polarity: Polarity::Same,
            route: SchemaRoute::default(),
            is_union_branch: false,
            declared_nearby: Rc::default(),
            unlisted_in: None,
            is_tolerated: false,
            is_unused: false,
        }
    }

    pub fn unused_definition(role: SchemaRole, name: &str) -> Self {
        Self {
            subject: SchemaSubject::Root(role).member(name),
            is_unused: true,
            ..Self::root(role)
        }
    }

    /// Whether a property here is one that a call has, and not part of a condition.
    pub fn is_plainly_used(&self) -> bool {
        self.polarity == Polarity::Same && !self.is_unused
    }

    /// The same scope, with one more step on its route.
    pub fn at(&self, step: RouteStep<'a>) -> Self {
        Self {
            route: self.route.then(step),
            ..self.clone()
        }
    }

    /// The same scope, for values on which these two subschemas disagree.
    pub fn between(&self, old: &SchemaNode<'a>, new: &SchemaNode<'a>) -> Self {
        self.at(RouteStep::Between {
            old: old.value,
            new: new.value,
        })
    }

    pub fn property(&self, name: &'a str) -> Self {
        self.part(self.subject.member(name), RouteStep::Property(name))
    }

    pub fn matching(&self, pattern: &'a str) -> Self {
        let subject = self.subject.member(&format!("/{pattern}/"));
        self.part(subject, RouteStep::Matching(pattern))
    }

    pub fn unlisted(&self, step: RouteStep<'a>) -> Self {
        Self {
            unlisted_in: Some(self.subject.clone()),
            ..self.part(self.subject.member("*"), step)
        }
    }

    pub fn slot(&self, index: usize) -> Self {
        self.part(
            self.subject.item(&index.to_string()),
            RouteStep::Item(index),
        )
    }

    pub fn items_from(&self, index: usize) -> Self {
        let range = if index == 0 {
            String::new()
        } else {
            format!("{index}:")
        };
        self.part(self.subject.item(&range), RouteStep::ItemFrom(index))
    }

    fn part(&self, subject: SchemaSubject, step: RouteStep<'a>) -> Self {
        Self {
            subject,
            is_union_branch: false,
            declared_nearby: Rc::default(),
            unlisted_in: None,
            ..self.at(step)
        }
    }

    /// The scope of the subschemas that one of this schema's keywords holds.
    pub fn under_keyword(&self, keyword: &str) -> Self {
        let polarity = match keyword {
            "not" => self.polarity.negated(),
            "if" => Polarity::Unknown,
            _ => self.polarity,
        };
        Self {
            polarity,
            is_union_branch: false,
            ..self.clone()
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
