//! The parts of a schema that nothing refers to. A validator skips them, but a model still reads them.

use std::collections::HashSet;

use super::comparison::SchemaComparison;
use super::node::SchemaNode;
use super::scope::SchemaScope;
use crate::assess::for_each_text;
use crate::drift::change::RuleHit;
use crate::drift::rules;

impl SchemaComparison<'_> {
    /// Compares the unused definitions that both sides have, since another document may refer to
    /// them. Returns a hit for each one that only the new side has.
    pub fn compare_unused_definitions(&mut self, root: &SchemaScope) -> Vec<RuleHit> {
        let mut added = Vec::new();
        for keyword in ["$defs", "definitions"] {
            let old_map = self.old_root.child(keyword, &self.old_root.value[keyword]);
            let new_map = self.new_root.child(keyword, &self.new_root.value[keyword]);
            for (name, new_value) in new_map.value.as_object().into_iter().flatten() {
                let new = new_map.child(name, new_value);
                if self.has_reached(&new) {
                    continue;
                }
                let scope = root.member(name);
                if let Some(old_value) = old_map.value.get(name) {
                    self.enqueue(&old_map.child(name, old_value), &new, scope);
                } else {
                    let detail = format!("{} was defined", scope.subject);
                    added.push(RuleHit::new(rules::SCHEMA_OTHER, &*new.path, detail));
                }
            }
        }
        self.run();
        added
    }
}

/// A hit for the first prose that only the new schema has. Without this, a sentence put where no
/// validator looks would pass as a change of notation.
pub fn new_prose_in_unused_schema(old: &SchemaNode, new: &SchemaNode) -> Option<RuleHit> {
    let mut old_texts = HashSet::new();
    for_each_text(old.value, &mut |found| {
        old_texts.insert(found.text.to_owned());
    });
    let mut first_path = None;
    for_each_text(new.value, &mut |found| {
        if first_path.is_none() && is_prose(found.text) && !old_texts.contains(found.text) {
            first_path = Some(format!("{}{}", new.path, found.path));
        }
    });
    let detail = "text appeared in a part that nothing uses";
    Some(RuleHit::new(rules::NESTED_DESCRIPTION, first_path?, detail))
}

fn is_prose(text: &str) -> bool {
    let has_three_words = text.split_whitespace().nth(2).is_some();
    // Not every script puts spaces between words.
    let is_long_non_ascii = !text.is_ascii() && text.len() > 30;
    has_three_words || is_long_non_ascii
}
