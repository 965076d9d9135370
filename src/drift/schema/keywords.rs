//! Compares one pair of subschemas keyword by keyword, and grades the keywords that hold plain values.

use std::collections::BTreeSet;

use serde_json::Value;

use super::acceptance::{Acceptance, compare_limit};
use super::comparison::{SchemaComparison, SchemaPair};
use super::node::SchemaNode;
use super::scope::{SchemaRole, SchemaScope, SchemaSubject};
use crate::assess::identifier_words;
use crate::drift::change::RuleHit;
use crate::drift::detail::{excerpt, text_hit, value_hit};
use crate::drift::rules;
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS, same_value};
use crate::text::label;

impl<'a> SchemaComparison<'a> {
    pub fn compare_pair(&mut self, mut pair: SchemaPair<'a>) {
        if pair.old.accepts_nothing != pair.new.accepts_nothing {
            self.report_false_schema(&pair);
            return;
        }
        self.compare_nullability(&pair);
        self.take_and_compare_unions(&mut pair);
        if self.visit_keywords(&["type", "enum", "const"], &pair) {
            self.compare_types_and_values(&pair);
        }
        if self.visit_keywords(&["properties", "required"], &pair) {
            self.compare_properties(&pair);
        }

        let mut keywords: BTreeSet<&str> = pair.old.keywords.keys().copied().collect();
        keywords.extend(pair.new.keywords.keys());
        for keyword in keywords {
            let old = pair.old.get(keyword);
            let new = pair.new.get(keyword);
            if is_compared_already(keyword, old, new) {
                continue;
            }
            if holds_subschemas(keyword) {
                for index in 0..old.len().max(new.len()) {
                    self.compare_nested(keyword, old.get(index), new.get(index), &pair.scope);
                }
            } else {
                self.compare_plain_keyword(keyword, old, new, &pair.scope);
            }
        }
    }

    /// Reports a subschema that became `false`, or stopped being `false`.
    fn report_false_schema(&mut self, pair: &SchemaPair) {
        let SchemaPair { new, scope, .. } = pair;
        if new.accepts_nothing {
            let detail = format!("{} became refused", scope.subject);
            self.report(Acceptance::Narrowed, scope, &new.node.path, detail);
        } else {
            let detail = format!("{} became allowed", scope.subject);
            self.report(Acceptance::Widened, scope, &new.node.path, detail);
        }
    }

    /// Compares the values of a keyword that holds no subschema, such as `maximum` or `description`.
    fn compare_plain_keyword(
        &mut self,
        keyword: &str,
        old: &[SchemaNode],
        new: &[SchemaNode],
        scope: &SchemaScope,
    ) {
        // Every value is compared with every value on the other side.
        let size: usize = old.iter().chain(new).map(SchemaNode::size).sum();
        if !self.budget.try_spend(size * (old.len() + new.len())) {
            return;
        }
        let removed = values_missing_from(new, old);
        let added = values_missing_from(old, new);
        for index in 0..removed.len().max(added.len()) {
            let old = removed.get(index);
            let new = added.get(index);
            let edit = KeywordEdit {
                keyword,
                path: new.or(old).map_or("", |node| &node.path),
                old: old.map(|node| node.value),
                new: new.map(|node| node.value),
                owner: &scope.subject,
            };
            match compare_limit(keyword, edit.old, edit.new) {
                Some(change) => self.report(change, scope, edit.path, edit.detail_with_values()),
                None => self.hits.push(edit.annotation_hit(self.role)),
            }
        }
    }
}

/// Whether `types` or `properties` has dealt with the keyword. The latter skips malformed values.
fn is_compared_already(keyword: &str, old: &[SchemaNode], new: &[SchemaNode]) -> bool {
    let mut values = old.iter().chain(new).map(|node| node.value);
    match keyword {
        "type" | "enum" | "const" => true,
        "properties" => values.all(Value::is_object),
        "required" => values.all(Value::is_array),
        _ => false,
    }
}

fn holds_subschemas(keyword: &str) -> bool {
    SUBSCHEMA_KEYWORDS.contains(&keyword) || SCHEMA_MAP_KEYWORDS.contains(&keyword)
}

/// The `candidates` whose value is not in `list`.
fn values_missing_from<'n, 'a>(
    list: &[SchemaNode],
    candidates: &'n [SchemaNode<'a>],
) -> Vec<&'n SchemaNode<'a>> {
    let is_listed = |value| list.iter().any(|node| same_value(node.value, value));
    candidates
        .iter()
        .filter(|candidate| !is_listed(candidate.value))
        .collect()
}

/// One value of a keyword that was added, removed or replaced.
struct KeywordEdit<'a> {
    keyword: &'a str,
    path: &'a str,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    /// The subschema that has the keyword.
    owner: &'a SchemaSubject,
}

impl KeywordEdit<'_> {
    /// The hit for a keyword that does not limit the accepted values.
    fn annotation_hit(&self, role: SchemaRole) -> RuleHit {
        let Self { path, old, new, .. } = *self;
        let subject = self.subject();
        match self.keyword {
            "description" => text_hit(rules::NESTED_DESCRIPTION, path, &subject, old, new),
            "title" if !self.values().all(|title| self.is_generated_title(title)) => {
                text_hit(rules::TITLE, path, &subject, old, new)
            }
            // Schema generators give every optional parameter a null default.
            "default" if role == SchemaRole::Input && !self.values().all(Value::is_null) => {
                RuleHit::new(rules::DEFAULT, path, self.detail_with_values())
            }
            _ => value_hit(rules::SCHEMA_OTHER, path, &subject, old, new),
        }
    }

    /// Schema generators use a property's name as its title, and a class's name as the root's.
    fn is_generated_title(&self, title: &Value) -> bool {
        let Some(title) = title.as_str() else {
            return false;
        };
        let repeats_name = identifier_words(title) == identifier_words(self.owner.name());
        let is_class_name = !self.owner.is_named() && !title.contains(' ');
        repeats_name || is_class_name
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.old.into_iter().chain(self.new)
    }

    fn subject(&self) -> String {
        format!("the {} of {}", label(self.keyword), self.owner)
    }

    fn detail_with_values(&self) -> String {
        let subject = self.subject();
        match (self.old.map(excerpt), self.new.map(excerpt)) {
            (Some(old), Some(new)) => format!("{subject} went from {old} to {new}"),
            (None, Some(new)) => format!("{subject} was set to {new}"),
            (_, None) => format!("{subject} was removed"),
        }
    }
}
