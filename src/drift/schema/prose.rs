//! Finds new prose that no hit answers for. Without this, a sentence put where no validator looks
//! would pass as a change of notation, or hide behind a harmless edit elsewhere.

use std::collections::HashSet;

use serde_json::Value;

use super::node::{SchemaNode, SchemaNodeId};
use crate::assess::resolve_local_ref;

pub struct ProseLedger<'a> {
    new_root: &'a Value,
    old_prose: HashSet<&'a str>,
    /// The values in the new schema that a hit answers for.
    accounted: HashSet<SchemaNodeId>,
}

impl<'a> ProseLedger<'a> {
    pub fn new(old_root: &'a Value, new_root: &'a Value) -> Self {
        let mut old_prose = HashSet::new();
        gather_prose(old_root, &mut old_prose);
        Self {
            new_root,
            old_prose,
            accounted: HashSet::new(),
        }
    }

    /// Accounts for a part of the new schema, and for the definitions that it uses. Definitions
    /// that it only holds are left out.
    pub fn account_for(&mut self, part: &'a Value) {
        let mut pending = vec![part];
        while let Some(value) = pending.pop() {
            if !self.accounted.insert(value) {
                continue;
            }
            pending.extend(value.as_array().into_iter().flatten());
            for (key, member) in value.as_object().into_iter().flatten() {
                match (key.as_str(), member) {
                    ("$ref", Value::String(reference)) => {
                        let target = resolve_local_ref(self.new_root, reference);
                        pending.extend(target.map(|target| target.value));
                    }
                    ("$defs" | "definitions", _) if value.get("type").is_some() => {}
                    _ => pending.push(member),
                }
            }
        }
    }

    pub fn is_accounted_for(&self, node: &SchemaNode) -> bool {
        self.accounted.contains(&node.id())
    }

    pub fn has_new_prose(&self, value: &Value) -> bool {
        let mut prose = HashSet::new();
        gather_prose(value, &mut prose);
        prose.iter().any(|text| !self.old_prose.contains(text))
    }

    /// The first place at or below `node` that has new prose and is not accounted for.
    pub fn first_unaccounted(&self, node: &SchemaNode<'a>) -> Option<SchemaNode<'a>> {
        let is_new = |text: &str| is_prose(text) && !self.old_prose.contains(text);
        if node.value.as_str().is_some_and(is_new) && !self.is_accounted_for(node) {
            return Some(node.clone());
        }
        let mut children = node.items();
        for (key, member) in node.value.as_object().into_iter().flatten() {
            let child = node.child(key, member);
            if is_new(key) && !self.is_accounted_for(&child) {
                return Some(child);
            }
            children.push(child);
        }
        children
            .iter()
            .find_map(|child| self.first_unaccounted(child))
    }
}

fn gather_prose<'v>(value: &'v Value, prose: &mut HashSet<&'v str>) {
    prose.extend(value.as_str().filter(|text| is_prose(text)));
    for item in value.as_array().into_iter().flatten() {
        gather_prose(item, prose);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if is_prose(key) {
            prose.insert(key);
        }
        gather_prose(member, prose);
    }
}

fn is_prose(text: &str) -> bool {
    let has_three_words = text.split_whitespace().nth(2).is_some();
    // Not every script puts spaces between words.
    let is_long_non_ascii = !text.is_ascii() && text.len() > 30;
    has_three_words || is_long_non_ascii
}
