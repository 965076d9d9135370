//! Grades `properties` and `required`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::acceptance::Acceptance;
use super::comparison::{SchemaComparison, SchemaPair};
use super::flat::FlatSchema;
use super::node::SchemaNode;
use super::scope::{SchemaScope, SchemaSubject};
use crate::drift::change::RuleHit;

/// Subschemas by name. A name has several if several merged schemas define it, and never none.
pub type SchemasByName<'a> = BTreeMap<&'a str, Vec<SchemaNode<'a>>>;

/// What one side of a pair says about an object's properties.
struct ObjectProperties<'a> {
    schemas: SchemasByName<'a>,
    /// Each required name, with the `required` array that lists it.
    required: BTreeMap<&'a str, SchemaNode<'a>>,
}

impl ObjectProperties<'_> {
    fn defines(&self, name: &str) -> bool {
        self.schemas.contains_key(name)
    }

    fn requires(&self, name: &str) -> bool {
        self.required.contains_key(name)
    }
}

impl<'a> SchemaComparison<'a> {
    pub fn compare_properties(&mut self, pair: &SchemaPair<'a>) {
        let old = self.read_properties(&pair.old);
        let new = self.read_properties(&pair.new);
        let names: BTreeSet<&str> = old
            .schemas
            .keys()
            .chain(new.schemas.keys())
            .copied()
            .collect();
        for name in names {
            self.compare_property(name, &old, &new, &pair.scope);
        }
        self.compare_required(&old, &new, &pair.scope);
    }

    fn compare_property(
        &mut self,
        name: &str,
        old: &ObjectProperties<'a>,
        new: &ObjectProperties<'a>,
        scope: &SchemaScope,
    ) {
        let property = scope.member(name);
        let subject = &property.subject;
        let became_required = new.requires(name) && !old.requires(name);
        match (old.schemas.get(name), new.schemas.get(name)) {
            (Some(old), Some(new)) => self.enqueue_by_index(old, new, &property),
            (Some(removed), None) => {
                let rule = self.role.breaking_rule();
                let detail = format!("{subject} was removed");
                self.hits
                    .push(RuleHit::new(rule, &*removed[0].path, detail));
            }
            (None, Some(added)) if became_required => {
                let detail = format!("{subject} was added, and is required");
                self.report(Acceptance::Narrowed, scope, &added[0].path, detail);
            }
            (None, Some(added)) => {
                let rule = self.role.additive_rule();
                let detail = format!("{subject} was added");
                self.hits.push(RuleHit::new(rule, &*added[0].path, detail));
            }
            (None, None) => {}
        }
    }

    fn compare_required(
        &mut self,
        old: &ObjectProperties,
        new: &ObjectProperties,
        scope: &SchemaScope,
    ) {
        // A property that was added or removed has a hit already.
        let has_hit = |name: &str| old.defines(name) != new.defines(name);
        for (name, list) in &new.required {
            if !old.requires(name) && !has_hit(name) {
                let detail = format!("{} became required", SchemaSubject::named(name));
                self.report(Acceptance::Narrowed, scope, &list.path, detail);
            }
        }
        for (name, list) in &old.required {
            if !new.requires(name) && !has_hit(name) {
                let detail = format!("{} became optional", SchemaSubject::named(name));
                self.report(Acceptance::Widened, scope, &list.path, detail);
            }
        }
    }

    fn read_properties(&mut self, schema: &FlatSchema<'a>) -> ObjectProperties<'a> {
        let mut required = BTreeMap::new();
        for list in schema.get("required") {
            self.budget.spend(list.size());
            let members = list.value.as_array().into_iter().flatten();
            for name in members.filter_map(Value::as_str) {
                required.insert(name, list.clone());
            }
        }
        ObjectProperties {
            schemas: self.read_schema_maps(schema.get("properties")),
            required,
        }
    }

    /// Gathers the members of objects that map names to schemas, as `properties` does.
    pub fn read_schema_maps(&mut self, maps: &[SchemaNode<'a>]) -> SchemasByName<'a> {
        let mut schemas = SchemasByName::new();
        for map in maps {
            for (name, value) in map.value.as_object().into_iter().flatten() {
                self.budget.spend(map.cost() + name.len());
                let node = map.child(name, value);
                schemas.entry(name).or_default().push(node);
            }
        }
        schemas
    }
}
