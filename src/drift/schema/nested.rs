//! Pairs the subschemas under `not`, `if`, `contains` and similar keywords.

use std::slice;

use super::acceptance::Acceptance;
use super::comparison::SchemaComparison;
use super::node::SchemaNode;
use super::scope::SchemaScope;
use crate::surface::normal::SCHEMA_MAP_KEYWORDS;

/// For other keywords, absence means the same as the schema `true`. For these it does not.
const PRESENCE_KEYWORDS: [&str; 5] = ["not", "if", "contains", "anyOf", "oneOf"];

impl<'a> SchemaComparison<'a> {
    /// Compares one keyword whose value is a schema, or an array or a map of schemas.
    pub fn compare_nested(
        &mut self,
        keyword: &str,
        old: Option<&SchemaNode<'a>>,
        new: Option<&SchemaNode<'a>>,
        scope: &SchemaScope<'a>,
    ) {
        let are_arrays = old.iter().chain(&new).all(|node| node.value.is_array());
        let are_objects = old.iter().chain(&new).all(|node| node.value.is_object());
        let presence_matters = PRESENCE_KEYWORDS.contains(&keyword);
        let is_union = matches!(keyword, "anyOf" | "oneOf");
        let inner = scope.under_keyword(keyword);

        match (old, new) {
            (None, Some(added)) if presence_matters => {
                let detail = format!("{} gained `{keyword}`", scope.subject);
                self.report_addition(Acceptance::Narrowed, scope, added, detail);
            }
            (Some(removed), None) if presence_matters => {
                let detail = format!("{} lost `{keyword}`", scope.subject);
                self.report(Acceptance::Widened, scope, &removed.path, detail);
            }
            (Some(old), Some(new)) if is_union && are_arrays => {
                self.compare_further_union(old, new, &inner);
            }
            _ if SCHEMA_MAP_KEYWORDS.contains(&keyword) && are_objects => {
                self.enqueue_by_name(old, new, scope);
            }
            _ if are_arrays => {
                let old_items = old.map(SchemaNode::items).unwrap_or_default();
                let new_items = new.map(SchemaNode::items).unwrap_or_default();
                self.enqueue_by_index(&old_items, &new_items, &inner);
            }
            _ => self.enqueue_optional(old, new, inner),
        }
    }

    /// Queues the members of two maps of schemas, each with the one of the same name.
    fn enqueue_by_name(
        &mut self,
        old_map: Option<&SchemaNode<'a>>,
        new_map: Option<&SchemaNode<'a>>,
        scope: &SchemaScope<'a>,
    ) {
        let old = self.read_schema_maps(old_map.map_or(&[], slice::from_ref));
        let new = self.read_schema_maps(new_map.map_or(&[], slice::from_ref));
        // A name on both sides comes up twice, and the queue ignores the repeat.
        for name in old.keys().chain(new.keys()) {
            let old_member = old.get(name).and_then(|nodes| nodes.first());
            let new_member = new.get(name).and_then(|nodes| nodes.first());
            self.enqueue_optional(old_member, new_member, scope.clone());
        }
    }
}
