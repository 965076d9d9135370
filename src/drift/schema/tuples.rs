//! Pairs the schemas of an array's items. A tuple is the same in either spelling, and a slot that
//! one side lacks falls back on that side's schema for the remaining items.

use super::comparison::{SchemaComparison, SchemaPair};
use super::flat::FlatSchema;
use super::node::SchemaNode;

pub const ITEM_KEYWORDS: [&str; 3] = ["items", "prefixItems", "additionalItems"];

/// What one side says about items. There are several of each if several merged schemas do.
#[derive(Default)]
struct ItemSchemas<'a> {
    tuples: Vec<Vec<SchemaNode<'a>>>,
    rest: Vec<SchemaNode<'a>>,
}

impl<'a> ItemSchemas<'a> {
    fn of(schema: &FlatSchema<'a>) -> Self {
        let mut schemas = Self::default();
        for node in schema.get("prefixItems").iter().chain(schema.get("items")) {
            if node.value.is_array() {
                schemas.tuples.push(node.items());
            } else {
                schemas.rest.push(node.clone());
            }
        }
        for node in schema.get("additionalItems") {
            // The keyword has no effect beside any other form of `items`.
            if node.holder["items"].is_array() {
                schemas.rest.push(node.clone());
            }
        }
        schemas
    }

    fn slot_count(&self) -> usize {
        self.tuples.iter().map(Vec::len).max().unwrap_or(0)
    }

    fn at(&self, index: usize) -> Vec<SchemaNode<'a>> {
        if index >= self.slot_count() {
            return self.rest.clone();
        }
        let slots = self.tuples.iter().filter_map(|tuple| tuple.get(index));
        slots.cloned().collect()
    }
}

impl<'a> SchemaComparison<'a> {
    pub fn compare_items(&mut self, pair: &SchemaPair<'a>) {
        let old = ItemSchemas::of(&pair.old);
        let new = ItemSchemas::of(&pair.new);
        let slot_count = old.slot_count().max(new.slot_count());
        let lists = old.tuples.len() + old.rest.len() + new.tuples.len() + new.rest.len();
        if !self
            .budget
            .try_spend(slot_count * lists * pair.new.node.cost())
        {
            return;
        }
        for index in 0..slot_count {
            self.enqueue_by_index(&old.at(index), &new.at(index), &pair.scope.slot(index));
        }
        self.enqueue_by_index(&old.rest, &new.rest, &pair.scope.items_from(slot_count));
    }
}
