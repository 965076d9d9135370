//! What a difference between two JSON Schemas means for a caller.
//!
//! [`grade_schema`] walks the old and the new schema together, one pair of subschemas at a time.
//!
//! What it works with:
//! - `node`: a value inside a schema, with its path.
//! - `flat`: a subschema with its notation removed, so that rewriting it fires no rule.
//! - `acceptance`: whether a keyword's new value accepts fewer values or more.
//! - `scope`: what a pair is called, and how it affects the whole schema.
//! - `budget`: the bound on the work.
//! - `comparison`: the state of the walk, with its queue of pairs.
//!
//! How a pair is compared. Each of these files adds methods to `SchemaComparison`:
//! - `keywords` is the entry point, and grades the keywords that hold plain values.
//! - `types` grades `type`, `enum`, `const` and whether null is accepted.
//! - `properties`, `unions` and `nested` grade the keywords that hold subschemas, and queue those.
//! - `unused` covers the parts that nothing refers to.

mod acceptance;
mod budget;
mod comparison;
mod flat;
mod keywords;
mod nested;
mod node;
mod properties;
mod scope;
mod types;
mod unions;
mod unused;

use serde_json::Value;

use super::change::RuleHit;
use super::rules;
use crate::surface::normal::same_value;
use comparison::SchemaComparison;
use node::SchemaNode;
use scope::SchemaScope;
use unused::new_prose_in_unused_schema;

pub use scope::SchemaRole;

/// The hits for a tool's `inputSchema` or `outputSchema`. There is at least one if it differs.
pub fn grade_schema(role: SchemaRole, old: Option<&Value>, new: Option<&Value>) -> Vec<RuleHit> {
    match (old, new) {
        (None, None) => return Vec::new(),
        (Some(old), Some(new)) if same_value(old, new) => return Vec::new(),
        _ => {}
    }

    // A null schema counts as a missing one.
    let old = old.filter(|schema| !schema.is_null());
    let new = new.filter(|schema| !schema.is_null());
    let path = role.path();
    match (role, old, new) {
        (SchemaRole::Output, None, Some(_)) => {
            let detail = "the result gained a schema";
            vec![RuleHit::new(rules::OUTPUT_ADDITIVE, path, detail)]
        }
        (SchemaRole::Output, Some(_), None) => {
            let detail = "the result lost its schema";
            vec![RuleHit::new(rules::OUTPUT_BREAKING, path, detail)]
        }
        _ => {
            let old = SchemaNode::or_anything(old, path);
            let new = SchemaNode::or_anything(new, path);
            compare_roots(role, &old, &new)
        }
    }
}

fn compare_roots<'a>(role: SchemaRole, old: &SchemaNode<'a>, new: &SchemaNode<'a>) -> Vec<RuleHit> {
    let root = SchemaScope::root(role);
    let mut comparison = SchemaComparison::new(role, old, new);
    comparison.enqueue(old, new, root.clone());
    comparison.run();
    let new_definitions = comparison.compare_unused_definitions(&root);

    let mut hits = comparison.into_hits();
    // New definitions and new prose usually belong to a new parameter, which has a hit already.
    // So they are reported only when nothing else is.
    if hits.is_empty() {
        hits = new_definitions;
        hits.extend(new_prose_in_unused_schema(old, new));
    }
    if hits.is_empty() {
        let detail = format!("{} is written differently", root.subject);
        hits.push(RuleHit::new(rules::NOTATION, role.path(), detail));
    }
    hits
}
