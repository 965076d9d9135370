//! Grades what an object says about the properties that it does not list: `additionalProperties`
//! and `patternProperties`.

use super::acceptance::Acceptance;
use super::comparison::{SchemaComparison, SchemaPair};
use super::dialect::{accepts_anything, accepts_nothing};
use super::flat::FlatSchema;
use super::node::SchemaNode;
use super::route::RouteStep;
use super::scope::{SchemaRole, SchemaScope};

pub const UNLISTED_KEYWORDS: [&str; 3] = [
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
];

/// The schema for a property that an object does not list.
pub enum UnlistedSchema<'a> {
    Pattern(SchemaNode<'a>),
    /// A schema that accepts some values and refuses others.
    Typed(SchemaNode<'a>),
    Closed(SchemaNode<'a>),
    Open,
}

impl<'a> SchemaComparison<'a> {
    pub fn unlisted_schema(&mut self, object: &FlatSchema<'a>, name: &str) -> UnlistedSchema<'a> {
        for (pattern, schemas) in self.read_schema_maps(object.get("patternProperties")) {
            self.budget.spend(name.len());
            if self.patterns.is_match(pattern, name) != Some(false) {
                return UnlistedSchema::Pattern(schemas[0].clone());
            }
        }
        match limit_on_unlisted(object) {
            Some(node) if accepts_nothing(node.value) => UnlistedSchema::Closed(node.clone()),
            Some(node) => UnlistedSchema::Typed(node.clone()),
            None => UnlistedSchema::Open,
        }
    }

    pub fn compare_unlisted(&mut self, pair: &SchemaPair<'a>) {
        self.compare_pattern_properties(pair);

        let old = additional_schemas(&pair.old);
        let new = additional_schemas(&pair.new);
        let mut holders = Vec::new();
        for keyword in ["properties", "patternProperties"] {
            let maps = pair.old.get(keyword).iter().chain(pair.new.get(keyword));
            holders.extend(maps.map(|map| map.holder));
        }
        let mut scope = pair.scope.unlisted(RouteStep::Unlisted(holders));
        for node in self.tolerated_limits(pair) {
            scope = self.tolerate(&scope, node.value);
        }
        self.enqueue_by_index(&old, &new, &scope);
    }

    /// The limits on undeclared properties whose coming or going breaks no sensible caller.
    fn tolerated_limits(&self, pair: &SchemaPair<'a>) -> Vec<SchemaNode<'a>> {
        let old_limit = limit_on_unlisted(&pair.old);
        match self.role {
            SchemaRole::Input if old_limit.is_none() && !is_free_form(pair) => {
                additional_schemas(&pair.new)
            }
            SchemaRole::Output if old_limit.is_some_and(|node| accepts_nothing(node.value)) => {
                additional_schemas(&pair.old)
            }
            _ => Vec::new(),
        }
    }

    /// The names of a pattern that one side lacks fall under that side's `additionalProperties`.
    fn compare_pattern_properties(&mut self, pair: &SchemaPair<'a>) {
        let old = self.read_schema_maps(pair.old.get("patternProperties"));
        let new = self.read_schema_maps(pair.new.get("patternProperties"));
        let old_fallback = additional_schemas(&pair.old);
        let new_fallback = additional_schemas(&pair.new);
        // A pattern on both sides comes up twice, and the queue ignores the repeat.
        for pattern in old.keys().chain(new.keys()) {
            self.enqueue_by_index(
                old.get(pattern).unwrap_or(&old_fallback),
                new.get(pattern).unwrap_or(&new_fallback),
                &pair.scope.matching(pattern),
            );
        }
    }

    /// Reports a subschema that became `false`, or stopped being `false`.
    pub fn report_false_schema(&mut self, pair: &SchemaPair<'a>) {
        let SchemaPair { new, scope, .. } = pair;
        if new.accepts_nothing {
            let detail = false_schema_detail(scope, "refused");
            self.report(Acceptance::Narrowed, scope, &new.node.path, detail);
        } else {
            let detail = false_schema_detail(scope, "allowed");
            self.report_addition(Acceptance::Widened, scope, &new.node, detail);
        }
    }
}

fn false_schema_detail(scope: &SchemaScope, outcome: &str) -> String {
    match &scope.unlisted_in {
        Some(object) if object.is_named() => {
            format!("undeclared properties of {object} are now {outcome}")
        }
        Some(_) => format!("undeclared properties are now {outcome}"),
        None => format!("{} is now {outcome}", scope.subject),
    }
}

/// `unevaluatedProperties` differs from `additionalProperties` only in which names it covers, and
/// the prover knows that difference.
fn additional_schemas<'a>(object: &FlatSchema<'a>) -> Vec<SchemaNode<'a>> {
    [
        object.get("additionalProperties"),
        object.get("unevaluatedProperties"),
    ]
    .concat()
}

fn limit_on_unlisted<'s, 'a>(object: &'s FlatSchema<'a>) -> Option<&'s SchemaNode<'a>> {
    let additional = object.get("additionalProperties").iter();
    let mut schemas = additional.chain(object.get("unevaluatedProperties"));
    schemas.find(|node| !accepts_anything(node.value))
}

/// Whether the old object is there to hold whatever the caller likes, since it offers no property.
/// An input that lists none at all is different: its tool has no parameters.
pub fn is_free_form(pair: &SchemaPair) -> bool {
    let maps = pair.old.get("properties").iter();
    let mut listed = maps
        .filter_map(|map| map.value.as_object())
        .flatten()
        .peekable();
    let is_tool_without_parameters = !pair.scope.subject.is_named() && listed.peek().is_none();
    let offers_none = listed.all(|(_, schema)| accepts_nothing(schema));
    offers_none && !is_tool_without_parameters && pair.scope.declared_nearby.old.is_empty()
}
