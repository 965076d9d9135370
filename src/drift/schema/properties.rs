//! Grades `properties` and `required`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::acceptance::Acceptance;
use super::claim::SchemaClaim;
use super::comparison::{SchemaComparison, SchemaPair, SchemasByName};
use super::dialect::accepts_nothing;
use super::flat::FlatSchema;
use super::node::SchemaNode;
use super::route::RouteStep;
use super::scope::{Polarity, SchemaRole, SchemaScope};
use super::unlisted::{UnlistedSchema, is_free_form};
use crate::drift::change::{BreakProof, RuleHit};

/// A name in a `required` array.
struct RequiredName<'a> {
    list: SchemaNode<'a>,
    entry: &'a Value,
}

/// What one side of a pair says about an object's properties.
struct ObjectProperties<'a> {
    schemas: SchemasByName<'a>,
    required: BTreeMap<&'a str, RequiredName<'a>>,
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
            match (old.schemas.get(name), new.schemas.get(name)) {
                (Some(old), Some(new)) => {
                    self.enqueue_by_index(old, new, &pair.scope.property(name));
                }
                (Some(removed), None) => {
                    self.compare_removed(name, &removed[0], old.requires(name), pair);
                }
                (None, Some(added)) => {
                    let is_demanded = new.requires(name) && !old.requires(name);
                    self.compare_added(name, added, is_demanded, pair);
                }
                (None, None) => {}
            }
        }
        self.compare_required(&old, &new, &pair.scope);
    }

    fn compare_removed(
        &mut self,
        name: &'a str,
        removed: &SchemaNode<'a>,
        was_required: bool,
        pair: &SchemaPair<'a>,
    ) {
        let property = pair.scope.property(name);
        if pair.scope.declared_nearby.new.contains(name) {
            // It only moved, as into a union's branches or out of them.
            self.needs_proof_of_safety = true;
            return;
        }
        let fallback = self.unlisted_schema(&pair.new, name);
        let detail = format!("{} was removed", property.subject);
        let was_offered = !accepts_nothing(removed.value);
        if !was_offered || !property.is_plainly_used() {
            self.report(Acceptance::Shifted, &property, &removed.path, detail);
            return;
        }

        let mut hit = RuleHit::new(self.role.breaking_rule(), &*removed.path, detail.clone());
        if self.role == SchemaRole::Output {
            // A reader loses the field even if the old schema allowed a result without it.
            let scope = pair.scope.at(RouteStep::Lacks(name));
            let claim = SchemaClaim::new(Acceptance::Widened, &scope, &removed.path, detail);
            if was_required {
                self.claims.push(claim.or_else(hit));
            } else {
                self.hits.push(hit);
            }
            return;
        }
        hit.proof = Some(BreakProof::SilentlyIgnored);
        let narrowing = |new: &SchemaNode<'a>| {
            let scope = property.between(removed, new);
            SchemaClaim::new(Acceptance::Narrowed, &scope, &removed.path, detail)
        };
        match fallback {
            UnlistedSchema::Pattern(schema) => self.enqueue(removed, &schema, property),
            UnlistedSchema::Typed(schema) => self.claims.push(narrowing(&schema).or_else(hit)),
            UnlistedSchema::Closed(schema) => self.claims.push(narrowing(&schema)),
            UnlistedSchema::Open => self.hits.push(hit),
        }
    }

    /// If a caller must send the property, [`Self::compare_required`] has the hit.
    fn compare_added(
        &mut self,
        name: &'a str,
        added: &[SchemaNode<'a>],
        is_demanded: bool,
        pair: &SchemaPair<'a>,
    ) {
        let property = pair.scope.property(name);
        let subject = &property.subject;
        let path = &*added[0].path;
        for node in added {
            self.introduce(node, &property);
        }
        if !is_demanded || self.role == SchemaRole::Output {
            let detail = format!("{subject} was added");
            if property.is_plainly_used() {
                let rule = self.role.additive_rule();
                self.hits.push(RuleHit::new(rule, path, detail));
            } else {
                self.report_addition(Acceptance::Shifted, &property, &added[0], detail);
            }
        }
        if property.polarity != Polarity::Same {
            return;
        }

        for node in added {
            self.compare_with_former_use(name, node, pair);
        }
    }

    /// Compares a new property with what its name allowed before it was listed.
    fn compare_with_former_use(
        &mut self,
        name: &'a str,
        added: &SchemaNode<'a>,
        pair: &SchemaPair<'a>,
    ) {
        let mut property = pair.scope.property(name);
        let anything = SchemaNode::or_anything(None, &added.path);
        let former = match (self.unlisted_schema(&pair.old, name), self.role) {
            (UnlistedSchema::Pattern(old) | UnlistedSchema::Typed(old), _) => old,
            (UnlistedSchema::Open, _) if pair.scope.declared_nearby.old.contains(name) => anything,
            (UnlistedSchema::Open, SchemaRole::Input) if is_free_form(pair) => {
                property = self.tolerate(&property, added.value);
                anything
            }
            // Nobody sent a parameter that was not on offer, or read a field that was never sent.
            (UnlistedSchema::Open, SchemaRole::Input) => {
                self.excused.insert(added.id());
                return;
            }
            (UnlistedSchema::Closed(old), SchemaRole::Output) => {
                self.excused.insert(old.id());
                return;
            }
            _ => return,
        };
        let subject = &property.subject;
        let scope = property.between(&former, added);
        if self.role == SchemaRole::Input {
            let detail = format!("{subject} refuses values that were accepted under that name");
            self.report(Acceptance::Narrowed, &scope, &added.path, detail);
        } else {
            let detail = format!("{subject} allows values that were ruled out under that name");
            self.report(Acceptance::Widened, &scope, &added.path, detail);
        }
    }

    fn compare_required(
        &mut self,
        old: &ObjectProperties<'a>,
        new: &ObjectProperties<'a>,
        scope: &SchemaScope<'a>,
    ) {
        for (name, required) in &new.required {
            let is_added = new.defines(name) && !old.defines(name);
            let has_hit = is_added && self.role == SchemaRole::Output;
            if !old.requires(name) && !has_hit {
                let schema = new.schemas.get(name).map(|schemas| &schemas[0]);
                self.report_required(name, required, schema, is_added, scope);
            }
        }
        for (name, required) in &old.required {
            let is_removed = old.defines(name) && !new.defines(name);
            if !new.requires(name) && !is_removed {
                let detail = format!("{} is now optional", scope.subject.member(name));
                let scope = scope.at(RouteStep::Lacks(name));
                self.report(Acceptance::Widened, &scope, &required.list.path, detail);
            }
        }
    }

    fn report_required(
        &mut self,
        name: &'a str,
        required: &RequiredName<'a>,
        schema: Option<&SchemaNode<'a>>,
        is_added: bool,
        object: &SchemaScope<'a>,
    ) {
        let subject = object.subject.member(name);
        if !object.is_unused {
            self.prose.account_for(required.entry);
        }
        let mut scope = object.at(RouteStep::Lacks(name));
        let mut detail = match self.role {
            SchemaRole::Input => format!("{subject} is now required"),
            SchemaRole::Output => format!("{subject} is now always present"),
        };
        // Generators list such a parameter as required, although the server fills it in.
        if self.role == SchemaRole::Input && schema.is_some_and(|node| self.has_default(node)) {
            scope = self.tolerate(&scope, required.entry);
            detail.push_str(", but has a default");
        }

        let added = schema.filter(|_| is_added);
        let path = &*added.unwrap_or(&required.list).path;
        let mut claim = SchemaClaim::new(Acceptance::Narrowed, &scope, path, detail);
        if is_added {
            let detail = format!("{subject} was added");
            claim = claim.or_else(RuleHit::new(self.role.additive_rule(), path, detail));
        }
        self.claims.push(claim);
    }

    fn has_default(&mut self, new_property: &SchemaNode<'a>) -> bool {
        let flat = FlatSchema::new(new_property, &self.new_root);
        self.budget.spend(flat.cost);
        flat.get("default").iter().any(|node| !node.value.is_null())
    }

    fn read_properties(&mut self, schema: &FlatSchema<'a>) -> ObjectProperties<'a> {
        let mut required = BTreeMap::new();
        for list in schema.get("required") {
            self.budget.spend(list.size());
            for entry in list.value.as_array().into_iter().flatten() {
                if let Some(name) = entry.as_str() {
                    let list = list.clone();
                    required.insert(name, RequiredName { list, entry });
                }
            }
        }
        ObjectProperties {
            schemas: self.read_schema_maps(schema.get("properties")),
            required,
        }
    }
}
