//! Grades `anyOf` and `oneOf`. Their order means nothing, so each branch is paired with the one
//! most like it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::acceptance::{Acceptance, allowed_types, allowed_values};
use super::comparison::{SchemaComparison, SchemaPair};
use super::flat::{FlatSchema, SchemaUnion, non_null_branches};
use super::node::SchemaNode;
use super::scope::SchemaScope;
use crate::drift::budget::WorkBudget;
use crate::drift::diff::value_key;
use crate::drift::matcher::Matcher;
use crate::text::label;

/// The branches of an old union and a new one that have no partner yet.
type UnpairedBranches<'a> = Matcher<FlatSchema<'a>>;

impl<'a> SchemaComparison<'a> {
    /// Takes the main union out of each side, and compares the two. If only one side has a union,
    /// the other side's constraints are taken out in its place.
    pub fn take_and_compare_unions(&mut self, pair: &mut SchemaPair<'a>) {
        let old_union = pair.old.take_union();
        let new_union = pair.new.take_union();
        let (old, new) = match (&old_union, &new_union) {
            (None, None) => return,
            (Some(old_union), Some(new_union)) => {
                let old = self.flatten_old(&non_null_branches(&old_union.node));
                let new = self.flatten_new(&non_null_branches(&new_union.node));
                self.compare_union_keywords(old_union, new_union, &new, &pair.scope);
                (old, new)
            }
            (Some(old_union), None) => {
                let old = self.flatten_old(&non_null_branches(&old_union.node));
                let constraints = pair.new.split_off_constraints(&pair.old);
                let new = self.split_into_branches(constraints, &old);
                (old, new)
            }
            (None, Some(new_union)) => {
                let new = self.flatten_new(&non_null_branches(&new_union.node));
                let constraints = pair.old.split_off_constraints(&pair.new);
                let old = self.split_into_branches(constraints, &new);
                (old, new)
            }
        };

        let is_exclusive = |union: &Option<SchemaUnion>| {
            union.as_ref().is_some_and(|union| union.keyword == "oneOf")
        };
        if is_exclusive(&old_union) || is_exclusive(&new_union) {
            self.needs_proof_of_safety |= may_overlap_differently(&old, &new);
        }
        let scope = &self.inside(pair, &pair.scope);
        pair.scope = self.with_names_of(&pair.scope, &old, &new);
        let old_node = old_union
            .as_ref()
            .map_or(&pair.old.node, |union| &union.node);
        let new_node = new_union
            .as_ref()
            .map_or(&pair.new.node, |union| &union.node);
        if !self.visit_nodes(old_node, new_node, scope) {
            return;
        }
        if is_unconstrained(&old) {
            let detail = format!("{} became limited to alternatives", scope.subject);
            self.report_addition(Acceptance::Narrowed, scope, new_node, detail);
        } else if is_unconstrained(&new) {
            let detail = format!("{} is no longer limited to alternatives", scope.subject);
            self.report(Acceptance::Widened, scope, &old_node.path, detail);
        } else {
            self.compare_branches(Matcher { old, new }, &scope.union_branch());
        }
    }

    /// Compares a union that both sides have beside their main one.
    pub fn compare_further_union(
        &mut self,
        old: &SchemaNode<'a>,
        new: &SchemaNode<'a>,
        scope: &SchemaScope<'a>,
    ) {
        let branches = Matcher {
            old: self.flatten_old(&old.items()),
            new: self.flatten_new(&new.items()),
        };
        if self.visit_nodes(old, new, scope) {
            self.compare_branches(branches, scope);
        }
    }

    /// `oneOf` is stricter than `anyOf`, unless no value can fit two branches.
    fn compare_union_keywords(
        &mut self,
        old: &SchemaUnion,
        new: &SchemaUnion,
        new_branches: &[FlatSchema],
        scope: &SchemaScope<'a>,
    ) {
        if old.keyword == new.keyword || are_disjoint(new_branches) {
            return;
        }
        let change = match new.keyword {
            "oneOf" => Acceptance::Narrowed,
            _ => Acceptance::Widened,
        };
        let detail = format!(
            "{} went from `{}` to `{}`",
            scope.subject, old.keyword, new.keyword
        );
        self.report(change, scope, &new.node.path, detail);
    }

    fn compare_branches(&mut self, mut branches: UnpairedBranches<'a>, scope: &SchemaScope<'a>) {
        for (old, new) in take_similar_pairs(&mut branches) {
            let scope = scope.clone();
            self.enqueue_pair(SchemaPair { old, new, scope });
        }
        let nothing = SchemaNode::nothing();
        for removed in branches.old {
            let detail = format!("{} lost {}", scope.subject, describe_branch(&removed));
            let scope = scope.between(&removed.node, &nothing);
            self.report(Acceptance::Narrowed, &scope, &removed.node.path, detail);
        }
        for added in branches.new {
            let detail = format!("{} gained {}", scope.subject, describe_branch(&added));
            let scope = scope.between(&nothing, &added.node);
            self.report_addition(Acceptance::Widened, &scope, &added.node, detail);
        }
    }

    fn flatten_old(&mut self, branches: &[SchemaNode<'a>]) -> Vec<FlatSchema<'a>> {
        flatten_branches(branches, &self.old_root, &mut self.budget)
    }

    fn flatten_new(&mut self, branches: &[SchemaNode<'a>]) -> Vec<FlatSchema<'a>> {
        flatten_branches(branches, &self.new_root, &mut self.budget)
    }

    /// Rewrites a schema as a union, so that it can be compared with the union on the other side.
    ///
    /// If that one is a union of constants, an `enum` gives a branch for each value. Otherwise a
    /// list of types gives a branch for each type. Any other schema is a union of one.
    fn split_into_branches(
        &mut self,
        schema: FlatSchema<'a>,
        other_side: &[FlatSchema],
    ) -> Vec<FlatSchema<'a>> {
        let split_enum = other_side.iter().all(is_constant) && !schema.get("enum").is_empty();
        let (list_keyword, branch_keyword, null) = if split_enum {
            ("enum", "const", Value::Null)
        } else {
            ("type", "type", Value::from("null"))
        };
        let [list] = schema.get(list_keyword) else {
            return vec![schema];
        };
        let mut members = list.items();
        members.retain(|member| *member.value != null);
        if members.len() < 2 || !self.budget.try_spend(members.len() * schema.cost) {
            return vec![schema];
        }

        let mut branches = Vec::new();
        for member in members {
            let mut branch = schema.clone();
            branch.keywords.remove(list_keyword);
            branch.keywords.insert(branch_keyword, vec![member]);
            branches.push(branch);
        }
        branches
    }
}

/// Flattens as many branches as the budget allows.
fn flatten_branches<'a>(
    branches: &[SchemaNode<'a>],
    root: &SchemaNode<'a>,
    budget: &mut WorkBudget,
) -> Vec<FlatSchema<'a>> {
    let mut flattened = Vec::new();
    for branch in branches {
        let schema = FlatSchema::new(branch, root);
        // Pairing the branches reads all of their values.
        let nodes = schema.keywords.values().flatten();
        let size: usize = nodes.map(SchemaNode::size).sum();
        if !budget.try_spend(schema.cost + size) {
            break;
        }
        flattened.push(schema);
    }
    flattened
}

/// Pairs branches by what they have in common, from the strongest likeness to the weakest.
fn take_similar_pairs<'a>(
    branches: &mut UnpairedBranches<'a>,
) -> Vec<(FlatSchema<'a>, FlatSchema<'a>)> {
    let mut pairs = branches.take_pairs(|branch| Some(contents_key(branch)));
    pairs.extend(branches.take_pairs(allowed_values));
    pairs.extend(branches.take_pairs(discriminators));
    pairs.extend(branches.take_pairs(|branch| {
        let names: Vec<&String> = properties(branch).map(|(name, _)| name).collect();
        Some((allowed_types(branch), allowed_values(branch), names))
    }));
    pairs.extend(branches.take_pairs(|branch| Some(allowed_types(branch))));
    // All numeric branches get the same key, which pairs `integer` with `number`.
    pairs.extend(branches.take_pairs(|branch| allows_integers(branch).then_some("numeric")));
    pairs
}

/// Every keyword with its values.
fn contents_key<'a>(schema: &FlatSchema<'a>) -> Vec<(&'a str, Vec<String>)> {
    let mut contents = Vec::new();
    for (keyword, nodes) in &schema.keywords {
        let values = nodes.iter().map(|node| value_key(node.value)).collect();
        contents.push((*keyword, values));
    }
    contents
}

fn properties<'a>(schema: &FlatSchema<'a>) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let maps = schema.get("properties").iter();
    maps.filter_map(|node| node.value.as_object()).flatten()
}

/// The names and values of the properties that allow only one value, or `None` if there are none.
/// They tell the branches of a tagged union apart.
fn discriminators<'a>(schema: &FlatSchema<'a>) -> Option<Vec<(&'a String, String)>> {
    let mut found = Vec::new();
    for (name, property) in properties(schema) {
        if let Some(value) = only_value(property) {
            found.push((name, value_key(value)));
        }
    }
    if found.is_empty() { None } else { Some(found) }
}

fn only_value(schema: &Value) -> Option<&Value> {
    match schema["enum"].as_array().map(Vec::as_slice) {
        Some([only]) => Some(only),
        _ => schema.get("const"),
    }
}

fn describe_branch(branch: &FlatSchema) -> String {
    if let Some(values) = allowed_values(branch).filter(|values| !values.is_empty()) {
        return label(&Vec::from_iter(values).join(", "));
    }
    if let Some([(name, value), ..]) = discriminators(branch).as_deref() {
        return format!(
            "the alternative where `{}` is {}",
            label(name),
            label(value)
        );
    }
    match branch
        .get("type")
        .first()
        .and_then(|node| node.value.as_str())
    {
        Some(name) => format!("an alternative of type {}", label(name)),
        None => "an alternative".to_owned(),
    }
}

/// Under `oneOf`, a branch that is added or widened can refuse a value by fitting it too.
fn may_overlap_differently(old: &[FlatSchema], new: &[FlatSchema]) -> bool {
    let is_unchanged = old
        .iter()
        .map(contents_key)
        .eq(new.iter().map(contents_key));
    let never_overlap = are_disjoint(old) && are_disjoint(new);
    !is_unchanged && !never_overlap
}

fn allows_integers(schema: &FlatSchema) -> bool {
    allowed_types(schema).is_some_and(|types| types.contains("integer"))
}

fn is_constant(schema: &FlatSchema) -> bool {
    allowed_values(schema).is_some_and(|values| values.len() == 1)
}

fn is_unconstrained(branches: &[FlatSchema]) -> bool {
    matches!(branches, [only] if only.keywords.is_empty())
}

/// Whether each branch has discriminators or types that no other has, so that no value fits two.
fn are_disjoint(branches: &[FlatSchema]) -> bool {
    let mut seen_discriminators = BTreeSet::new();
    let mut seen_types = BTreeSet::new();
    for branch in branches {
        if let Some(discriminators) = discriminators(branch) {
            if !seen_discriminators.insert(discriminators) {
                return false;
            }
            continue;
        }
        match allowed_types(branch) {
            Some(types) if types.is_disjoint(&seen_types) => seen_types.extend(types),
            _ => return false,
        }
    }
    true
}
