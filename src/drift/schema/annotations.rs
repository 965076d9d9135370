//! Words the edit of one keyword, and grades it if the keyword does not limit the accepted values.

use serde_json::Value;

use super::scope::{SchemaRole, SchemaSubject};
use crate::assess::identifier_words;
use crate::drift::change::RuleHit;
use crate::drift::detail::{excerpt, text_hit, value_hit};
use crate::drift::impact::Impact;
use crate::drift::rules;
use crate::text::label;

/// One value of a keyword that was added, removed or replaced.
pub struct KeywordEdit<'a> {
    pub keyword: &'a str,
    pub path: &'a str,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// The subschema that has the keyword.
    pub owner: &'a SchemaSubject,
}

impl KeywordEdit<'_> {
    /// The hit for a keyword that does not limit the accepted values.
    pub fn annotation_hit(&self, role: SchemaRole) -> RuleHit {
        let Self { path, old, new, .. } = *self;
        let subject = self.subject();
        let is_notation = self.is_notation();
        let hit = match self.keyword {
            "description" => text_hit(rules::NESTED_DESCRIPTION, path, &subject, old, new),
            "title" if !is_notation => text_hit(rules::TITLE, path, &subject, old, new),
            "default" if role == SchemaRole::Input && !is_notation => {
                RuleHit::new(rules::DEFAULT, path, self.detail_with_values())
            }
            _ => value_hit(rules::SCHEMA_OTHER, path, &subject, old, new),
        };
        if is_notation {
            hit.with_impact(Impact::Notation)
        } else {
            hit
        }
    }

    /// Whether the edit is of a kind that comes from a schema generator, and not from an author.
    fn is_notation(&self) -> bool {
        let mut values = self.values();
        match self.keyword {
            "title" => values.all(|title| self.is_generated_title(title)),
            // Schema generators give every optional parameter a null default.
            "default" => values.all(Value::is_null),
            "discriminator" => {
                self.old.map(with_one_spelling_of_references)
                    == self.new.map(with_one_spelling_of_references)
            }
            "$id" | "$anchor" => true,
            _ => false,
        }
    }

    /// Schema generators use the name of a property or of a class as its title.
    fn is_generated_title(&self, title: &Value) -> bool {
        let Some(title) = title.as_str() else {
            return false;
        };
        let words = identifier_words(title);
        let repeats = |name: &str| words == identifier_words(name);
        let definition_name = self.path.rsplit('/').nth(1).unwrap_or_default();
        let is_class_name = !self.owner.is_named() && !title.contains(' ');
        repeats(self.owner.name()) || repeats(definition_name) || is_class_name
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.old.into_iter().chain(self.new)
    }

    fn subject(&self) -> String {
        format!("the {} of {}", label(self.keyword), self.owner)
    }

    pub fn detail_with_values(&self) -> String {
        let subject = self.subject();
        match (self.old.map(excerpt), self.new.map(excerpt)) {
            (Some(old), Some(new)) => format!("{subject} went from {old} to {new}"),
            (None, Some(new)) => format!("{subject} was set to {new}"),
            (_, None) => format!("{subject} was removed"),
        }
    }
}

fn with_one_spelling_of_references(value: &Value) -> String {
    value.to_string().replace("#/definitions/", "#/$defs/")
}
