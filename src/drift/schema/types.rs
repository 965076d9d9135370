//! Grades `type`, `enum` and `const`, and whether null is accepted.

use super::acceptance::{
    Acceptance, AllowedSet, allowed_types, allowed_values, compare_sets, types_of_listed_values,
};
use super::claim::SchemaClaim;
use super::comparison::{SchemaComparison, SchemaPair};
use super::flat::FlatSchema;
use super::node::SchemaNode;
use super::offer::is_count;
use super::route::RouteStep;
use super::scope::{Polarity, SchemaRole};
use crate::drift::rules;
use crate::text::label;

impl<'a> SchemaComparison<'a> {
    pub fn compare_nullability(&mut self, pair: &SchemaPair<'a>) {
        let SchemaPair { old, new, scope } = pair;
        let cost = null_search_cost(old) + null_search_cost(new);
        if !self.budget.try_spend(cost) || scope.is_union_branch {
            return;
        }
        let (Some(was_nullable), Some(is_nullable)) = (old.accepts_null(), new.accepts_null())
        else {
            return;
        };

        let path = &*new.node.path;
        let scope = &scope.at(RouteStep::IsNull);
        if was_nullable && !is_nullable {
            let detail = format!("{} can no longer be null", scope.subject);
            self.report(Acceptance::Narrowed, scope, path, detail);
        } else if is_nullable && !was_nullable {
            let detail = format!("{} can now be null", scope.subject);
            let mut claim = SchemaClaim::new(Acceptance::Widened, scope, path, detail);
            if self.role == SchemaRole::Input && scope.polarity == Polarity::Same {
                claim.harmless_rule = Some(rules::NULLABLE);
            }
            self.claims.push(claim);
        }
    }

    pub fn compare_types_and_values(&mut self, pair: &SchemaPair<'a>) {
        let type_nodes = nodes_new_first(pair, &["type"]);
        let value_nodes = nodes_new_first(pair, &["enum", "const"]);
        let all_nodes = type_nodes.iter().chain(&value_nodes);
        let cost = all_nodes.map(|node| node.size()).sum();
        if !self.budget.try_spend(cost) {
            return;
        }
        if let Some(node) = type_nodes.first() {
            self.compare_types(pair, &node.path);
        }
        if let Some(node) = value_nodes.first() {
            self.compare_listed_values(pair, node);
        }
    }

    fn compare_types(&mut self, pair: &SchemaPair<'a>, path: &str) {
        let SchemaPair { old, new, scope } = pair;
        let old_types = allowed_types(old);
        let new_types = allowed_types(new);
        let Some(change) = compare_sets(old_types.as_ref(), new_types.as_ref()) else {
            return;
        };
        if is_type_redundant(old, old_types.as_ref()) && is_type_redundant(new, new_types.as_ref())
        {
            return;
        }
        let old_types = describe_types(old_types);
        let new_types = describe_types(new_types);
        let detail = format!("{} went from {old_types} to {new_types}", scope.subject);
        let mut scope = pair.scope_of(&["type"]);
        if self.role == SchemaRole::Input && refuses_only_fractions(old, new) && is_count(old) {
            for node in new.get("type") {
                scope = self.tolerate(&scope, node.value);
            }
        }
        self.report(change, &scope, path, detail);
    }

    fn compare_listed_values(&mut self, pair: &SchemaPair<'a>, list: &SchemaNode<'a>) {
        let scope = &pair.scope_of(&["enum", "const"]);
        let path = &*list.path;
        let subject = &scope.subject;
        match (allowed_values(&pair.old), allowed_values(&pair.new)) {
            (Some(old), Some(new)) => {
                let lost = &old - &new;
                if !lost.is_empty() {
                    let detail = format!("{subject} lost {}", join(lost, ", "));
                    self.report(Acceptance::Narrowed, scope, path, detail);
                }
                let gained = &new - &old;
                if !gained.is_empty() {
                    let detail = format!("{subject} gained {}", join(gained, ", "));
                    self.report_addition(Acceptance::Widened, scope, list, detail);
                }
            }
            (None, Some(new)) => {
                let detail = format!("{subject} became limited to {}", join(new, ", "));
                self.report_addition(Acceptance::Narrowed, scope, list, detail);
            }
            (Some(_), None) => {
                let detail = format!("{subject} is no longer limited to listed values");
                self.report(Acceptance::Widened, scope, path, detail);
            }
            (None, None) => {}
        }
    }
}

/// The nodes of these keywords on both sides. The first is where a hit should point.
fn nodes_new_first<'p, 'a>(pair: &'p SchemaPair<'a>, keywords: &[&str]) -> Vec<&'p SchemaNode<'a>> {
    let mut nodes = Vec::new();
    for schema in [&pair.new, &pair.old] {
        for keyword in keywords {
            nodes.extend(schema.get(keyword));
        }
    }
    nodes
}

/// The work of looking for null among the listed types and values, in the units of the budget.
fn null_search_cost(schema: &FlatSchema) -> usize {
    let nodes = schema.get("type").iter().chain(schema.get("enum"));
    nodes
        .filter_map(|node| node.value.as_array())
        .map(|list| list.len() / 8)
        .sum()
}

/// Whether the schema lists its values, and its `types` rule none of them out.
fn is_type_redundant(schema: &FlatSchema, types: Option<&AllowedSet>) -> bool {
    let Some(listed_types) = types_of_listed_values(schema) else {
        return false;
    };
    types.is_none_or(|types| listed_types.is_subset(types))
}

fn refuses_only_fractions(old: &FlatSchema, new: &FlatSchema) -> bool {
    let (Some(old), Some(new)) = (allowed_types(old), allowed_types(new)) else {
        return false;
    };
    old.difference(&new).eq(["number"])
}

fn describe_types(types: Option<AllowedSet>) -> String {
    let Some(mut types) = types else {
        return "any type".to_owned();
    };
    if types.is_empty() {
        return "null".to_owned();
    }
    if types.contains("number") {
        types.remove("integer");
    }
    join(types, " or ")
}

fn join(members: AllowedSet, separator: &str) -> String {
    label(&Vec::from_iter(members).join(separator))
}
