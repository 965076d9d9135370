//! The state of a comparison of two schemas: the pairs still to compare, and the hits so far.
//!
//! Each pair is compared once. That ends `$ref` cycles, and gives one hit for a definition that is
//! used in many places.

use std::collections::{HashSet, VecDeque};

use super::acceptance::Acceptance;
use super::budget::WorkBudget;
use super::flat::FlatSchema;
use super::node::{SchemaNode, SchemaNodeId};
use super::scope::{Polarity, SchemaRole, SchemaScope};
use crate::drift::change::RuleHit;
use crate::drift::rules;

/// An old subschema and the new one that took its place.
pub struct SchemaPair<'a> {
    pub old: FlatSchema<'a>,
    pub new: FlatSchema<'a>,
    pub scope: SchemaScope,
}

/// Records that something old was compared with something new. Under another polarity the same
/// difference has another grade, so it is compared again.
#[derive(PartialEq, Eq, Hash)]
struct SchemaVisit<T> {
    old: T,
    new: T,
    polarity: Polarity,
}

pub struct SchemaComparison<'a> {
    pub role: SchemaRole,
    pub old_root: SchemaNode<'a>,
    pub new_root: SchemaNode<'a>,
    pub budget: WorkBudget,
    pub hits: Vec<RuleHit>,
    pending: VecDeque<SchemaPair<'a>>,
    visited_nodes: HashSet<SchemaVisit<SchemaNodeId>>,
    visited_keywords: HashSet<SchemaVisit<Vec<SchemaNodeId>>>,
    /// Every subschema that was part of a compared pair.
    reached: HashSet<SchemaNodeId>,
}

impl<'a> SchemaComparison<'a> {
    pub fn new(role: SchemaRole, old_root: &SchemaNode<'a>, new_root: &SchemaNode<'a>) -> Self {
        Self {
            role,
            old_root: old_root.clone(),
            new_root: new_root.clone(),
            budget: WorkBudget::for_schemas(old_root.value, new_root.value),
            hits: Vec::new(),
            pending: VecDeque::new(),
            visited_nodes: HashSet::new(),
            visited_keywords: HashSet::new(),
            reached: HashSet::new(),
        }
    }

    /// Compares the pending pairs, and those that they lead to, for as long as the budget lasts.
    pub fn run(&mut self) {
        while !self.budget.is_exhausted()
            && let Some(pair) = self.pending.pop_front()
        {
            self.reached.extend(&pair.old.merged);
            self.reached.extend(&pair.new.merged);
            self.compare_pair(pair);
        }
    }

    pub fn into_hits(mut self) -> Vec<RuleHit> {
        if self.budget.is_exhausted() {
            // The parts that were not reached could hold a breaking change or a new description.
            let detail = "the schema is too intricate to compare in full";
            for rule in [self.role.breaking_rule(), rules::NESTED_DESCRIPTION] {
                self.hits.push(RuleHit::new(rule, self.role.path(), detail));
            }
        }
        self.hits
    }

    /// Queues two subschemas for comparison, unless they were queued before.
    pub fn enqueue(&mut self, old: &SchemaNode<'a>, new: &SchemaNode<'a>, scope: SchemaScope) {
        if !self.visit_nodes(old, new, &scope) {
            return;
        }
        let old = FlatSchema::new(old, &self.old_root);
        let new = FlatSchema::new(new, &self.new_root);
        self.budget.spend(old.cost + new.cost);
        self.enqueue_pair(SchemaPair { old, new, scope });
    }

    /// Like `enqueue`, but a missing side counts as the schema that accepts every value.
    pub fn enqueue_optional(
        &mut self,
        old: Option<&SchemaNode<'a>>,
        new: Option<&SchemaNode<'a>>,
        scope: SchemaScope,
    ) {
        let Some(present) = new.or(old) else { return };
        let anything = SchemaNode::or_anything(None, &present.path);
        self.enqueue(old.unwrap_or(&anything), new.unwrap_or(&anything), scope);
    }

    /// Queues the first of each list together, then the second, and so on.
    pub fn enqueue_by_index(
        &mut self,
        old: &[SchemaNode<'a>],
        new: &[SchemaNode<'a>],
        scope: &SchemaScope,
    ) {
        for index in 0..old.len().max(new.len()) {
            self.enqueue_optional(old.get(index), new.get(index), scope.clone());
        }
    }

    pub fn enqueue_pair(&mut self, pair: SchemaPair<'a>) {
        self.pending.push_back(pair);
    }

    /// Marks two nodes as compared. Returns false if they already were, or the budget has run out.
    pub fn visit_nodes(&mut self, old: &SchemaNode, new: &SchemaNode, scope: &SchemaScope) -> bool {
        if !self.budget.try_spend(1) {
            return false;
        }
        self.visited_nodes.insert(SchemaVisit {
            old: old.id(),
            new: new.id(),
            polarity: scope.polarity,
        })
    }

    /// Marks these keywords of a pair as compared. Returns false if they already were, which
    /// happens when several pairs get them from one `$ref`.
    pub fn visit_keywords(&mut self, keywords: &[&str], pair: &SchemaPair) -> bool {
        self.visited_keywords.insert(SchemaVisit {
            old: keyword_ids(&pair.old, keywords),
            new: keyword_ids(&pair.new, keywords),
            polarity: pair.scope.polarity,
        })
    }

    pub fn has_reached(&self, node: &SchemaNode) -> bool {
        self.reached.contains(&node.id())
    }

    /// Adds a hit for a change in what a subschema accepts, graded as breaking or additive.
    pub fn report(&mut self, change: Acceptance, scope: &SchemaScope, path: &str, detail: String) {
        let change_to_whole = match (scope.polarity, change) {
            (Polarity::Same, _) => change,
            (Polarity::Opposite, Acceptance::Narrowed) => Acceptance::Widened,
            (Polarity::Opposite, Acceptance::Widened) => Acceptance::Narrowed,
            _ => Acceptance::Shifted,
        };
        // A caller is safe if it may send more than before, or will receive less.
        let rule = match (self.role, change_to_whole) {
            (SchemaRole::Input, Acceptance::Widened)
            | (SchemaRole::Output, Acceptance::Narrowed) => self.role.additive_rule(),
            _ => self.role.breaking_rule(),
        };
        self.hits.push(RuleHit::new(rule, path, detail));
    }
}

fn keyword_ids(schema: &FlatSchema, keywords: &[&str]) -> Vec<SchemaNodeId> {
    keywords
        .iter()
        .flat_map(|keyword| schema.get(keyword))
        .map(SchemaNode::id)
        .collect()
}
