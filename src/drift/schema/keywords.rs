//! Compares one pair of subschemas keyword by keyword, and grades the keywords that hold plain values.

use std::collections::BTreeSet;

use serde_json::Value;

use super::acceptance::compare_limit;
use super::annotations::KeywordEdit;
use super::comparison::{SchemaComparison, SchemaPair};
use super::logic::is_standard_format;
use super::node::SchemaNode;
use super::offer::{limit_refuses_nothing_offered, names_format};
use super::scope::{SchemaRole, SchemaScope};
use super::tuples::ITEM_KEYWORDS;
use super::unlisted::UNLISTED_KEYWORDS;
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS, same_value};

/// Flattening leaves these only where it cannot follow them.
const REFERENCE_KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

impl<'a> SchemaComparison<'a> {
    pub fn compare_pair(&mut self, mut pair: SchemaPair<'a>) {
        if pair.old.accepts_nothing != pair.new.accepts_nothing {
            self.report_false_schema(&pair);
            return;
        }
        self.has_unknown_reference |= !pair.new.written(&REFERENCE_KEYWORDS).is_empty();
        self.compare_nullability(&pair);
        self.take_and_compare_unions(&mut pair);
        if self.visit_keywords(&["type", "enum", "const"], &pair) {
            self.compare_types_and_values(&pair);
        }
        if self.visit_keywords(&["properties", "required"], &pair) {
            self.compare_properties(&pair);
        }
        self.compare_items(&pair);
        self.compare_unlisted(&pair);

        let mut keywords: BTreeSet<&'a str> = pair.old.keywords.keys().copied().collect();
        keywords.extend(pair.new.keywords.keys());
        for keyword in keywords {
            let old = pair.old.get(keyword);
            let new = pair.new.get(keyword);
            if is_compared_already(keyword, old, new) {
                continue;
            }
            if holds_subschemas(keyword) {
                let scope = self.inside(&pair, &pair.scope_of(&keywords_that_act_with(keyword)));
                for index in 0..old.len().max(new.len()) {
                    self.compare_nested(keyword, old.get(index), new.get(index), &scope);
                }
            } else {
                self.compare_plain_keyword(keyword, &pair);
            }
        }
    }

    /// Compares the values of a keyword that holds no subschema, such as `maximum` or `description`.
    fn compare_plain_keyword(&mut self, keyword: &'a str, pair: &SchemaPair<'a>) {
        let old = pair.old.get(keyword);
        let new = pair.new.get(keyword);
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
                owner: &pair.scope.subject,
            };
            let is_only_a_hint = keyword == "format" && !edit.values().any(is_standard_format);
            let change = compare_limit(keyword, edit.old, edit.new).filter(|_| !is_only_a_hint);
            let Some(change) = change else {
                self.hits.push(edit.annotation_hit(self.role));
                if let Some(added) = new {
                    self.introduce(added, &pair.scope);
                }
                continue;
            };
            let scope = self.scope_of_limit(keyword, &edit, pair);
            match new {
                Some(added) => {
                    self.report_addition(change, &scope, added, edit.detail_with_values())
                }
                None => self.report(change, &scope, edit.path, edit.detail_with_values()),
            }
        }
    }

    fn scope_of_limit(
        &mut self,
        keyword: &'a str,
        edit: &KeywordEdit,
        pair: &SchemaPair<'a>,
    ) -> SchemaScope<'a> {
        let scope = pair.scope_of(&keywords_that_act_with(keyword));
        let name = pair.scope.subject.name();
        let tolerated = match self.role {
            SchemaRole::Input => edit
                .new
                .filter(|limit| limit_refuses_nothing_offered(keyword, limit, &pair.old, name)),
            // The format that remains makes the same promise.
            SchemaRole::Output
                if keyword == "pattern" && edit.new.is_none() && names_format(&pair.new) =>
            {
                edit.old
            }
            SchemaRole::Output => None,
        };
        match tolerated {
            Some(limit) => self.tolerate(&scope, limit),
            None => scope,
        }
    }
}

/// The keywords that refuse a value when this one changes.
fn keywords_that_act_with(keyword: &str) -> Vec<&str> {
    match keyword {
        "if" => vec!["then", "else"],
        "minContains" | "maxContains" => vec!["contains"],
        _ => vec![keyword],
    }
}

/// Whether another file has dealt with the keyword. `properties` skips malformed values.
fn is_compared_already(keyword: &str, old: &[SchemaNode], new: &[SchemaNode]) -> bool {
    let mut values = old.iter().chain(new).map(|node| node.value);
    match keyword {
        "type" | "enum" | "const" => true,
        "properties" => values.all(Value::is_object),
        "required" => values.all(Value::is_array),
        _ => ITEM_KEYWORDS.contains(&keyword) || UNLISTED_KEYWORDS.contains(&keyword),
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
