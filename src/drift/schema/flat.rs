//! A subschema with its notation removed: `$ref`s followed, `allOf` merged and null set apart.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::dialect::{NOT_A_SCHEMA, has_no_effect, is_annotation, set_members};
use super::node::{SchemaNode, SchemaNodeId};
use super::route::WrittenKeyword;
use crate::assess::resolve_local_ref;

/// Keywords that are only notation. Definitions are compared where they are used.
const NOTATION_KEYWORDS: [&str; 3] = ["$schema", "$defs", "definitions"];

#[derive(Clone)]
pub struct FlatSchema<'a> {
    /// Where the schema is written, before any `$ref` is followed.
    pub node: SchemaNode<'a>,
    /// A keyword has several values if several of the merged schemas state it.
    pub keywords: BTreeMap<&'a str, Vec<SchemaNode<'a>>>,
    /// The schemas that were merged into this one.
    pub merged: HashSet<SchemaNodeId>,
    /// Whether one of them is `false`.
    pub accepts_nothing: bool,
    /// Whether `nullable: true` or a union's branch allows null.
    has_null_alternative: bool,
    /// The work of flattening, in the units of the budget.
    pub cost: usize,
}

/// An `anyOf` or a `oneOf`, with its array of branches.
pub struct SchemaUnion<'a> {
    pub keyword: &'static str,
    pub node: SchemaNode<'a>,
}

impl<'a> FlatSchema<'a> {
    /// Flattens the schema at `node`. References are resolved against `root`.
    pub fn new(node: &SchemaNode<'a>, root: &SchemaNode<'a>) -> Self {
        let mut flat = Self {
            node: node.clone(),
            keywords: BTreeMap::new(),
            merged: HashSet::new(),
            accepts_nothing: false,
            has_null_alternative: false,
            cost: 1,
        };
        // A chain of references can be as long as the schema, which is too deep for recursion.
        let mut to_merge = vec![node.clone()];
        while let Some(part) = to_merge.pop() {
            let is_first_visit = flat.merged.insert(part.id());
            if is_first_visit {
                to_merge.extend(flat.merge(&part, root));
            }
        }
        flat
    }

    /// Adds one schema's keywords, and returns the further schemas that it asks to merge.
    fn merge(&mut self, part: &SchemaNode<'a>, root: &SchemaNode<'a>) -> Vec<SchemaNode<'a>> {
        let mut to_merge = Vec::new();
        match part.value {
            Value::Object(keywords) => {
                for (keyword, value) in keywords {
                    let node = part.child(keyword, value);
                    to_merge.extend(self.merge_keyword(keyword, node, root));
                }
            }
            Value::Bool(true) => {}
            Value::Bool(false) => self.accepts_nothing = true,
            _ => self.keep(NOT_A_SCHEMA, part.clone()),
        }
        to_merge
    }

    /// Keeps or drops one keyword, or returns the schemas to merge in its place.
    fn merge_keyword(
        &mut self,
        keyword: &'a str,
        node: SchemaNode<'a>,
        root: &SchemaNode<'a>,
    ) -> Vec<SchemaNode<'a>> {
        self.cost += node.cost() + keyword.len();
        if NOTATION_KEYWORDS.contains(&keyword) || has_no_effect(keyword, node.value) {
            return Vec::new();
        }
        match (keyword, node.value) {
            ("nullable", Value::Bool(nullable)) => {
                self.has_null_alternative |= nullable;
                return Vec::new();
            }
            ("$ref", Value::String(reference)) => {
                self.cost += reference.len();
                if let Some(target) = resolve_local_ref(root.value, reference) {
                    let path = format!("{}{}", root.path, target.path);
                    return vec![SchemaNode::new(target.value, &path)];
                }
            }
            ("allOf", Value::Array(parts)) => {
                self.cost += parts.len() * node.cost();
                return node.items();
            }
            ("anyOf" | "oneOf", Value::Array(branches)) => {
                self.cost += branches.len() * node.cost();
                let non_null = non_null_branches(&node);
                self.has_null_alternative |= non_null.len() < branches.len();
                // A union of one branch is just that branch.
                if non_null.len() == 1 {
                    return non_null;
                }
                self.has_null_alternative |= branches.iter().any(lists_null_type);
            }
            _ => {}
        }
        self.keep(keyword, node);
        Vec::new()
    }

    fn keep(&mut self, keyword: &'a str, node: SchemaNode<'a>) {
        self.keywords.entry(keyword).or_default().push(node);
    }

    /// Every value that the merged schemas give the keyword.
    pub fn get(&self, keyword: &str) -> &[SchemaNode<'a>] {
        self.keywords.get(keyword).map_or(&[], Vec::as_slice)
    }

    /// These keywords, wherever the merged schemas state them.
    pub fn written(&self, keywords: &[&'a str]) -> Vec<WrittenKeyword<'a>> {
        let mut written = Vec::new();
        for keyword in keywords {
            written.extend(self.get(keyword).iter().map(|node| WrittenKeyword {
                keyword,
                value: node.value,
                holder: node.holder,
            }));
        }
        written
    }

    /// The names of the properties that the schema lists.
    pub fn property_names(&self) -> impl Iterator<Item = &'a str> {
        let maps = self.get("properties").iter();
        let members = maps.filter_map(|node| node.value.as_object()).flatten();
        members.map(|(name, _)| name.as_str())
    }

    /// The keyword of the schema's main union, if it has one.
    pub fn union_keyword(&self) -> Option<&'static str> {
        ["anyOf", "oneOf"].into_iter().find(|keyword| {
            let first = self.get(keyword).first();
            first.is_some_and(|node| node.value.is_array())
        })
    }

    /// Removes the schema's main union. Any further unions stay among the keywords.
    pub fn take_union(&mut self) -> Option<SchemaUnion<'a>> {
        let keyword = self.union_keyword()?;
        let nodes = self.keywords.get_mut(keyword)?;
        let node = nodes.remove(0);
        if nodes.is_empty() {
            self.keywords.remove(keyword);
        }
        Some(SchemaUnion { keyword, node })
    }

    /// Whether null is accepted. `None` means that the schema does not limit types or values at all.
    pub fn accepts_null(&self) -> Option<bool> {
        if self.has_null_alternative {
            return Some(true);
        }
        let mut is_limited = false;
        for (keyword, null) in [
            ("type", json!("null")),
            ("enum", Value::Null),
            ("const", Value::Null),
        ] {
            for node in self.get(keyword) {
                if !set_members(keyword, node.value).contains(&null) {
                    return Some(false);
                }
                is_limited = true;
            }
        }
        if is_limited {
            Some(true)
        } else if self.union_keyword().is_some() {
            Some(false)
        } else {
            None
        }
    }

    /// Moves the constraints into a schema of their own, as if they were a union's only branch.
    /// Annotations stay, and so do the keywords that `other_side` states beside its union.
    pub fn split_off_constraints(&mut self, other_side: &FlatSchema) -> Self {
        let stays =
            |keyword: &str| is_annotation(keyword) || other_side.keywords.contains_key(keyword);
        let mut branch = self.clone();
        branch.keywords.retain(|keyword, _| !stays(keyword));
        self.keywords.retain(|keyword, _| stays(keyword));
        branch
    }
}

/// A union's branches, without any that is exactly `{"type": "null"}`.
pub fn non_null_branches<'a>(union: &SchemaNode<'a>) -> Vec<SchemaNode<'a>> {
    let mut branches = union.items();
    branches.retain(|branch| !is_null_schema(branch.value));
    branches
}

fn is_null_schema(schema: &Value) -> bool {
    let has_one_keyword = schema.as_object().is_some_and(|object| object.len() == 1);
    has_one_keyword && schema["type"] == "null"
}

fn lists_null_type(schema: &Value) -> bool {
    let types = set_members("type", &schema["type"]);
    types.iter().any(|name| name == "null")
}
