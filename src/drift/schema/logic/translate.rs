//! Translates a schema into a term. Every dialect's spelling is understood in every schema.

use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::{Map, Value};

use super::plain_keywords::plain_keyword;
use super::term::{Term, TermId, Terms, ValueKind};
use crate::assess::resolve_local_ref;
use crate::drift::budget::WorkBudget;
use crate::drift::diff::value_key;
use crate::drift::schema::dialect::{NOT_A_SCHEMA, has_no_effect, tuple_length};
use crate::drift::schema::node::SchemaNodeId;

/// Schemas that lie deeper, counting each `$ref` as a level, become opaque.
const MAX_DEPTH: usize = 80;

/// A `oneOf` takes room that grows with the square of its length.
const MAX_ONE_OF_BRANCHES: usize = 100;

/// Keywords under which it depends on the value which members count as evaluated.
const CONDITIONAL_KEYWORDS: [&str; 5] = ["anyOf", "oneOf", "if", "dependentSchemas", "$dynamicRef"];

/// The addresses of the keyword values, subschemas and `required` names to leave out.
pub type Excused = HashSet<SchemaNodeId>;

enum Translation {
    /// It has a slot once it is found to contain itself.
    Started(Option<usize>),
    Finished(TermId),
}

/// Translates the parts of one schema document.
pub struct Translator<'a> {
    root: &'a Value,
    excused: Excused,
    translations: HashMap<SchemaNodeId, Translation>,
    depth: usize,
    budget: WorkBudget,
}

impl<'a> Translator<'a> {
    pub fn new(root: &'a Value, excused: Excused) -> Self {
        Self {
            root,
            excused,
            translations: HashMap::new(),
            depth: 0,
            budget: WorkBudget::for_schemas(root, root),
        }
    }

    pub fn root(&mut self, terms: &mut Terms<'a>) -> TermId {
        self.schema(terms, self.root)
    }

    pub fn schema(&mut self, terms: &mut Terms<'a>, schema: &'a Value) -> TermId {
        let keywords = match schema {
            _ if self.is_excused(schema) => return Terms::ANYTHING,
            Value::Bool(true) => return Terms::ANYTHING,
            Value::Bool(false) => return Terms::NOTHING,
            Value::Object(keywords) => keywords,
            malformed => return opaque_by_value(terms, "schema", malformed),
        };
        let id: SchemaNodeId = schema;
        match self.translations.get_mut(&id) {
            Some(Translation::Finished(term)) => return *term,
            Some(Translation::Started(slot)) => {
                let slot = *slot.get_or_insert_with(|| terms.open_recursion());
                return terms.add(Term::Recursive(slot));
            }
            None if self.depth >= MAX_DEPTH => return opaque_by_address(terms, schema),
            None => {}
        }

        self.translations.insert(id, Translation::Started(None));
        self.depth += 1;
        let mut parts = Vec::new();
        for (keyword, value) in keywords {
            parts.push(self.keyword(terms, keyword, value, schema));
        }
        self.depth -= 1;
        let mut term = terms.all(parts);
        if schema["nullable"] == true {
            let null = terms.kind(ValueKind::Null);
            term = terms.any(vec![term, null]);
        }
        let started = self.translations.insert(id, Translation::Finished(term));
        if let Some(Translation::Started(Some(slot))) = started {
            terms.close_recursion(slot, term);
        }
        term
    }

    /// The term for one keyword of the schema `holder`.
    pub fn keyword(
        &mut self,
        terms: &mut Terms<'a>,
        keyword: &str,
        value: &'a Value,
        holder: &'a Value,
    ) -> TermId {
        if self.is_excused(value) || has_no_effect(keyword, value) {
            return Terms::ANYTHING;
        }
        let term = match keyword {
            "$ref" | "allOf" | "anyOf" | "oneOf" | "not" | "then" | "else" => {
                self.combination(terms, keyword, value, holder)
            }
            "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => {
                self.array_keyword(terms, keyword, value, holder)
            }
            "properties" | "patternProperties" | "dependencies" | "dependentRequired"
            | "dependentSchemas" => self.map_keyword(terms, keyword, value),
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
                Some(self.members_keyword(terms, keyword, value, holder))
            }
            "required" => self.required(terms, value),
            "$dynamicRef" | "$recursiveRef" | NOT_A_SCHEMA => None,
            _ => plain_keyword(terms, keyword, value, holder),
        };
        term.unwrap_or_else(|| opaque_by_value(terms, keyword, value))
    }

    /// Holds for the names that none of these schemas lists or has a pattern for.
    pub fn unlisted_names(&mut self, terms: &mut Terms<'a>, holders: &[&'a Value]) -> TermId {
        let mut listed = Vec::new();
        for holder in holders {
            let names = member_names(&holder["properties"]);
            let patterns = member_names(&holder["patternProperties"]);
            let bytes: usize = names.iter().chain(&patterns).map(|name| name.len()).sum();
            if !self.budget.try_spend(bytes + names.len() + patterns.len()) {
                return opaque_by_address(terms, holder);
            }
            listed.push(terms.listed(names.into_iter().map(Value::from)));
            for pattern in patterns {
                listed.push(terms.add(Term::Pattern(pattern)));
            }
        }
        let listed = terms.any(listed);
        terms.not(listed)
    }

    fn is_excused(&self, value: &Value) -> bool {
        self.excused.contains(&(value as SchemaNodeId))
    }

    fn schemas(&mut self, terms: &mut Terms<'a>, list: &'a Value) -> Option<Vec<TermId>> {
        let mut translated = Vec::new();
        for schema in list.as_array()? {
            translated.push(self.schema(terms, schema));
        }
        Some(translated)
    }

    fn combination(
        &mut self,
        terms: &mut Terms<'a>,
        keyword: &str,
        value: &'a Value,
        holder: &'a Value,
    ) -> Option<TermId> {
        match keyword {
            "$ref" => {
                let target = resolve_local_ref(self.root, value.as_str()?)?;
                Some(self.schema(terms, target.value))
            }
            "not" => {
                let refused = self.schema(terms, value);
                Some(terms.not(refused))
            }
            "then" | "else" => {
                let Some(condition) = holder.get("if") else {
                    return Some(Terms::ANYTHING);
                };
                let mut premise = self.schema(terms, condition);
                if keyword == "else" {
                    premise = terms.not(premise);
                }
                let conclusion = self.schema(terms, value);
                Some(terms.implication(premise, conclusion))
            }
            _ => {
                let parts = self.schemas(terms, value)?;
                Some(match keyword {
                    "allOf" => terms.all(parts),
                    "anyOf" => terms.any(parts),
                    _ => exactly_one(terms, parts),
                })
            }
        }
    }

    fn array_keyword(
        &mut self,
        terms: &mut Terms<'a>,
        keyword: &str,
        value: &'a Value,
        holder: &'a Value,
    ) -> Option<TermId> {
        if keyword == "prefixItems" || (keyword == "items" && value.is_array()) {
            let mut slots = Vec::new();
            for (index, slot) in self.schemas(terms, value)?.into_iter().enumerate() {
                slots.push(terms.add(Term::Item(index, slot)));
            }
            return Some(terms.all(slots));
        }
        let inner = self.schema(terms, value);
        let has_rest = holder.get("items").is_some_and(|items| !items.is_array());
        let term = match keyword {
            "contains" => contains(terms, inner, holder),
            "additionalItems" if !holder["items"].is_array() => Terms::ANYTHING,
            "unevaluatedItems" if has_rest => Terms::ANYTHING,
            "unevaluatedItems" if has_other_item_keywords(holder) => {
                opaque_for_kind(terms, ValueKind::Array, value)
            }
            _ => terms.add(Term::ItemsFrom(tuple_length(holder), inner)),
        };
        Some(term)
    }

    fn map_keyword(
        &mut self,
        terms: &mut Terms<'a>,
        keyword: &str,
        map: &'a Value,
    ) -> Option<TermId> {
        let mut parts = Vec::new();
        for (name, value) in map.as_object()? {
            let part = match keyword {
                "properties" => {
                    let inner = self.schema(terms, value);
                    terms.add(Term::Property(name, inner))
                }
                "patternProperties" => {
                    let names = terms.add(Term::Pattern(name));
                    let values = self.schema(terms, value);
                    terms.add(Term::Members { names, values })
                }
                _ => self.dependency(terms, name, value),
            };
            parts.push(part);
        }
        Some(terms.all(parts))
    }

    fn dependency(&mut self, terms: &mut Terms<'a>, name: &'a str, value: &'a Value) -> TermId {
        let conclusion = match self.required(terms, value) {
            Some(names) => names,
            None => self.schema(terms, value),
        };
        let object = terms.kind(ValueKind::Object);
        let present = terms.add(Term::Required(name));
        let premise = terms.all(vec![object, present]);
        terms.implication(premise, conclusion)
    }

    fn members_keyword(
        &mut self,
        terms: &mut Terms<'a>,
        keyword: &str,
        value: &'a Value,
        holder: &'a Value,
    ) -> TermId {
        let inner = self.schema(terms, value);
        if inner == Terms::ANYTHING {
            return inner;
        }
        if keyword == "propertyNames" {
            let names = terms.not(inner);
            let values = Terms::NOTHING;
            return terms.add(Term::Members { names, values });
        }
        let mut holders = vec![holder];
        if keyword == "unevaluatedProperties" {
            let Some(merged) = self.unconditional_parts(holder) else {
                return opaque_for_kind(terms, ValueKind::Object, value);
            };
            if merged
                .iter()
                .any(|part| evaluates_every_member(part, holder))
            {
                return Terms::ANYTHING;
            }
            holders = merged;
        }
        let names = self.unlisted_names(terms, &holders);
        terms.add(Term::Members {
            names,
            values: inner,
        })
    }

    /// A schema with all that its `$ref` and `allOf` add, or `None` if any part has a condition.
    fn unconditional_parts(&self, schema: &'a Value) -> Option<Vec<&'a Value>> {
        let mut parts = Vec::new();
        let mut pending = vec![schema];
        while let Some(part) = pending.pop() {
            let is_conditional = CONDITIONAL_KEYWORDS.iter().any(|k| part.get(k).is_some());
            if is_conditional || parts.len() + pending.len() > MAX_DEPTH {
                return None;
            }
            if let Some(reference) = part["$ref"].as_str() {
                pending.push(resolve_local_ref(self.root, reference)?.value);
            }
            pending.extend(part["allOf"].as_array().into_iter().flatten());
            parts.push(part);
        }
        Some(parts)
    }

    fn required(&self, terms: &mut Terms<'a>, names: &'a Value) -> Option<TermId> {
        let mut parts = Vec::new();
        for name in names.as_array()? {
            if !self.is_excused(name) {
                parts.push(terms.add(Term::Required(name.as_str()?)));
            }
        }
        Some(terms.all(parts))
    }
}

fn exactly_one(terms: &mut Terms, branches: Vec<TermId>) -> TermId {
    let at_least_one = terms.any(branches.clone());
    if branches.len() > MAX_ONE_OF_BRANCHES {
        let mut key = String::from("oneOf");
        for branch in branches {
            key.push_str(&format!(" {}", branch.number()));
        }
        let at_most_one = terms.add(Term::Opaque(key));
        return terms.all(vec![at_least_one, at_most_one]);
    }
    let mut overlaps = Vec::new();
    for (index, branch) in branches.iter().enumerate() {
        let earlier = terms.any(branches[..index].to_vec());
        overlaps.push(terms.all(vec![*branch, earlier]));
    }
    let at_least_two = terms.any(overlaps);
    terms.difference(at_least_one, at_least_two)
}

fn contains(terms: &mut Terms, wanted: TermId, holder: &Value) -> TermId {
    let minimum = &holder["minContains"];
    let maximum = &holder["maxContains"];
    let array = terms.kind(ValueKind::Array);
    let is_plain = maximum.is_null() && (minimum.is_null() || *minimum == 1);
    let conclusion = if is_plain {
        let unwanted = terms.not(wanted);
        let has_none = terms.add(Term::ItemsFrom(0, unwanted));
        terms.not(has_none)
    } else {
        let key = format!("contains {} {minimum} {maximum}", wanted.number());
        terms.add(Term::Opaque(key))
    };
    terms.implication(array, conclusion)
}

fn has_other_item_keywords(holder: &Value) -> bool {
    let others = ["$ref", "allOf", "contains", "additionalItems"];
    let mut keywords = CONDITIONAL_KEYWORDS.iter().chain(&others);
    keywords.any(|keyword| holder.get(keyword).is_some())
}

fn evaluates_every_member(part: &Value, holder: &Value) -> bool {
    let has_own_rule = !ptr::eq(part, holder) && part.get("unevaluatedProperties").is_some();
    has_own_rule || part.get("additionalProperties").is_some()
}

fn member_names(map: &Value) -> Vec<&str> {
    let keys = map.as_object().into_iter().flat_map(Map::keys);
    keys.map(String::as_str).collect()
}

fn opaque_by_value(terms: &mut Terms, keyword: &str, value: &Value) -> TermId {
    terms.add(Term::Opaque(format!("{keyword} {}", value_key(value))))
}

/// A test that equals no other. The address only tells it apart, and never affects a result.
fn opaque_by_address(terms: &mut Terms, value: &Value) -> TermId {
    terms.add(Term::Opaque(format!("{value:p}")))
}

fn opaque_for_kind(terms: &mut Terms, kind: ValueKind, value: &Value) -> TermId {
    let is_of_kind = terms.kind(kind);
    let opaque = opaque_by_address(terms, value);
    terms.implication(is_of_kind, opaque)
}
