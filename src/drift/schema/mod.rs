//! What a difference between two JSON Schemas means for a caller.
//!
//! [`grade_schema`] works in two steps. First it walks the old and the new schema together, one pair
//! of subschemas at a time, and notes each difference. Then it has each difference in what is
//! accepted proved by a value, or disproved.
//!
//! What the walk works with:
//! - `dialect`: what keywords mean, where their spelling varies.
//! - `node`: a value inside a schema, with its path.
//! - `flat`: a subschema with its notation removed, so that rewriting it fires no rule.
//! - `acceptance`: whether a keyword's new value accepts fewer values or more.
//! - `offer`: which values were accepted and yet never on offer.
//! - `annotations`: the hit for a description, a title, a default and the like.
//! - `prose`: which new text no hit answers for.
//! - `scope`: what a pair is called and how it affects the whole; `route`: how a value gets there.
//! - `claim`: a difference that awaits its proof.
//! - `comparison`: the state of the walk, with its queue of pairs.
//!
//! How a pair is compared. Each of these files adds methods to `SchemaComparison`:
//! - `keywords` is the entry point, and grades the keywords that hold plain values.
//! - `types` grades `type`, `enum`, `const` and whether null is accepted.
//! - `properties`, `unlisted`, `tuples`, `unions` and `nested` grade the keywords that hold
//!   subschemas, and queue those.
//! - `unused` covers the parts that nothing refers to.
//!
//! The proof:
//! - `judge` turns claims into hits, by putting questions to `prover`.
//! - `prover` has `logic` find a value, and `validator` confirm it.

mod acceptance;
mod annotations;
mod claim;
mod comparison;
mod dialect;
mod flat;
mod judge;
mod keywords;
mod logic;
mod nested;
mod node;
mod offer;
mod properties;
mod prose;
mod prover;
mod route;
mod scope;
mod tuples;
mod types;
mod unions;
mod unlisted;
mod unused;
mod validator;

use serde_json::Value;

use super::budget::WorkBudget;
use super::change::{BreakProof, RuleHit};
use super::impact::Impact;
use super::rules;
use crate::surface::normal::same_value;
use comparison::SchemaComparison;
use flat::FlatSchema;
use judge::SchemaJudge;
use logic::{Excused, PatternCache};
use node::SchemaNode;
use prover::Prover;
use scope::{SchemaScope, SchemaSubject};

pub use scope::SchemaRole;

/// The hits for a tool's `inputSchema` or `outputSchema`. There is at least one if it differs.
/// The work is charged to `budget`, which all of a server's schemas share.
pub fn grade_schema(
    role: SchemaRole,
    old: Option<&Value>,
    new: Option<&Value>,
    budget: &mut WorkBudget,
) -> Vec<RuleHit> {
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
        _ if budget.is_exhausted() => {
            let detail = "the server changed too many intricate schemas to compare this one";
            cautious_hits(role, detail).into()
        }
        (SchemaRole::Output, Some(old), None) => vec![lost_output_schema(old, budget)],
        _ => {
            let old = SchemaNode::or_anything(old, path);
            let new = SchemaNode::or_anything(new, path);
            compare_roots(role, &old, &new, budget)
        }
    }
}

fn lost_output_schema(old: &Value, budget: &mut WorkBudget) -> RuleHit {
    let role = SchemaRole::Output;
    let anything = Value::Bool(true);
    let mut prover = Prover::new(old, &anything, PatternCache::default());
    prover.consider_only_objects();
    let mut judge = SchemaJudge::new(role, prover);
    let found = judge.unclaimed_break(Excused::new());
    budget.spend(judge.work_done());
    let mut hit = RuleHit::new(
        rules::OUTPUT_BREAKING,
        role.path(),
        "the result lost its schema",
    );
    hit.proof = found.and_then(|found| found.proof);
    hit
}

fn compare_roots<'a>(
    role: SchemaRole,
    old: &SchemaNode<'a>,
    new: &SchemaNode<'a>,
    budget: &mut WorkBudget,
) -> Vec<RuleHit> {
    let mut comparison = SchemaComparison::new(role, old, new);
    comparison.enqueue(old, new, SchemaScope::root(role));
    comparison.run();
    comparison.compare_unused_definitions();
    comparison.report_unaccounted_prose();
    if comparison.budget.is_exhausted() {
        let detail = "the schema is too intricate to compare in full";
        comparison.hits.extend(cautious_hits(role, detail));
    }
    budget.spend(comparison.budget.spent());

    let mut hits = prove(comparison, budget);
    if hits.is_empty() {
        let detail = format!("{} is written differently", SchemaSubject::Root(role));
        hits.push(RuleHit::new(rules::NOTATION, role.path(), detail));
    }
    hits
}

/// The parts that were not reached could hold a breaking change or a new description.
fn cautious_hits(role: SchemaRole, detail: &str) -> [RuleHit; 2] {
    let mut breaking = RuleHit::new(role.breaking_rule(), role.path(), detail);
    breaking.proof = Some(BreakProof::NotFound);
    let text = RuleHit::new(rules::NESTED_DESCRIPTION, role.path(), detail);
    [breaking, text]
}

/// All the hits of a finished walk.
fn prove(comparison: SchemaComparison, budget: &mut WorkBudget) -> Vec<RuleHit> {
    let role = comparison.role;
    let old = FlatSchema::new(&comparison.old_root, &comparison.old_root);
    let new = FlatSchema::new(&comparison.new_root, &comparison.new_root);
    let mut hits = comparison.hits;
    let mut prover = Prover::new(old.node.value, new.node.value, comparison.patterns);
    // Arguments and results are always objects, whether or not a schema says so.
    let lost_object_type = is_typed_as_object(&old) && is_untyped(&new);
    if lost_object_type || (is_untyped(&old) && is_typed_as_object(&new)) {
        prover.consider_only_objects();
    }
    if lost_object_type {
        let subject = SchemaSubject::Root(role);
        let detail = format!("{subject} lost `\"type\": \"object\"`, which clients require");
        let path = format!("{}/type", role.path());
        hits.push(RuleHit::new(role.breaking_rule(), path, detail));
    }

    let mut judge = SchemaJudge::new(role, prover);
    judge.needs_proof_of_safety = comparison.needs_proof_of_safety;
    judge.has_unknown_reference = comparison.has_unknown_reference;
    for claim in comparison.claims {
        hits.extend(judge.hit_for(claim));
    }
    if !hits.iter().any(|hit| hit.impact == Impact::Breaking) {
        hits.extend(judge.unclaimed_break(comparison.excused));
    }
    if hits
        .iter()
        .all(|hit| matches!(hit.impact, Impact::Notation | Impact::Text))
    {
        hits.extend(judge.unclaimed_addition());
    }
    budget.spend(judge.work_done());
    hits
}

fn is_typed_as_object(schema: &FlatSchema) -> bool {
    schema.get("type").iter().any(|node| node.value == "object")
}

fn is_untyped(schema: &FlatSchema) -> bool {
    let limits = ["type", "enum", "const", "not", "$ref"];
    schema.written(&limits).is_empty()
        && schema.union_keyword().is_none()
        && !schema.accepts_nothing
}
