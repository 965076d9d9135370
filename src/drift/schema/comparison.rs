//! The state of a comparison of two schemas: the pairs still to compare, and what was found.
//!
//! Each pair is compared once. That ends `$ref` cycles, and gives one hit for a definition that is
//! used in many places.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::rc::Rc;
use std::slice;

use serde_json::Value;

use super::acceptance::Acceptance;
use super::claim::SchemaClaim;
use super::flat::FlatSchema;
use super::logic::{Excused, PatternCache};
use super::node::{SchemaNode, SchemaNodeId};
use super::prose::ProseLedger;
use super::route::RouteStep;
use super::scope::{DeclaredNames, Polarity, SchemaRole, SchemaScope};
use crate::drift::budget::WorkBudget;
use crate::drift::change::RuleHit;
use crate::drift::rules;

/// Subschemas by name. A name has several if several merged schemas define it, and never none.
pub type SchemasByName<'a> = BTreeMap<&'a str, Vec<SchemaNode<'a>>>;

/// An old subschema and the new one that took its place.
pub struct SchemaPair<'a> {
    pub old: FlatSchema<'a>,
    pub new: FlatSchema<'a>,
    pub scope: SchemaScope<'a>,
}

impl<'a> SchemaPair<'a> {
    /// The pair's scope, for values that fail one of these keywords.
    pub fn scope_of(&self, keywords: &[&'a str]) -> SchemaScope<'a> {
        self.scope.at(RouteStep::Fails {
            old: self.old.written(keywords),
            new: self.new.written(keywords),
        })
    }
}

/// Records that something old was compared with something new. In another sort of scope the
/// same difference has another grade, so it is compared again.
#[derive(PartialEq, Eq, Hash)]
struct SchemaVisit<T> {
    old: T,
    new: T,
    polarity: Polarity,
    is_tolerated: bool,
}

pub struct SchemaComparison<'a> {
    pub role: SchemaRole,
    pub old_root: SchemaNode<'a>,
    pub new_root: SchemaNode<'a>,
    pub budget: WorkBudget,
    /// The findings that need no proof.
    pub hits: Vec<RuleHit>,
    pub claims: Vec<SchemaClaim<'a>>,
    /// The parts that refuse some values and yet break nobody.
    pub excused: Excused,
    pub patterns: PatternCache<'a>,
    pub prose: ProseLedger<'a>,
    /// Whether a difference was seen whose effect the walk cannot tell.
    pub needs_proof_of_safety: bool,
    pub has_unknown_reference: bool,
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
            claims: Vec::new(),
            excused: Excused::new(),
            patterns: PatternCache::default(),
            prose: ProseLedger::new(old_root.value, new_root.value),
            needs_proof_of_safety: false,
            has_unknown_reference: false,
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

    /// Queues two subschemas for comparison, unless they were queued before.
    pub fn enqueue(&mut self, old: &SchemaNode<'a>, new: &SchemaNode<'a>, scope: SchemaScope<'a>) {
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
        scope: SchemaScope<'a>,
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
        scope: &SchemaScope<'a>,
    ) {
        for index in 0..old.len().max(new.len()) {
            self.enqueue_optional(old.get(index), new.get(index), scope.clone());
        }
    }

    pub fn enqueue_pair(&mut self, mut pair: SchemaPair<'a>) {
        pair.scope = pair.scope.between(&pair.old.node, &pair.new.node);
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
            is_tolerated: scope.is_tolerated,
        })
    }

    /// Marks these keywords of a pair as compared. Returns false if they already were, which
    /// happens when several pairs get them from one `$ref`.
    pub fn visit_keywords(&mut self, keywords: &[&str], pair: &SchemaPair) -> bool {
        self.visited_keywords.insert(SchemaVisit {
            old: keyword_ids(&pair.old, keywords),
            new: keyword_ids(&pair.new, keywords),
            polarity: pair.scope.polarity,
            is_tolerated: pair.scope.is_tolerated,
        })
    }

    pub fn has_reached(&self, node: &SchemaNode) -> bool {
        self.reached.contains(&node.id())
    }

    /// Claims that a subschema accepts fewer values or more.
    pub fn report(
        &mut self,
        change: Acceptance,
        scope: &SchemaScope<'a>,
        path: &str,
        detail: String,
    ) {
        self.claims
            .push(SchemaClaim::new(change, scope, path, detail));
    }

    /// Like `report`, for a part of the new schema that is compared no further. If that part has new
    /// prose, it gets a hit even where it changes nothing that is accepted.
    pub fn report_addition(
        &mut self,
        change: Acceptance,
        scope: &SchemaScope<'a>,
        added: &SchemaNode<'a>,
        detail: String,
    ) {
        self.introduce(added, scope);
        let mut claim = SchemaClaim::new(change, scope, &added.path, detail.clone());
        if self.budget.try_spend(added.size()) && self.prose.has_new_prose(added.value) {
            claim = claim.or_else(RuleHit::new(rules::SCHEMA_OTHER, &*added.path, detail));
        }
        self.claims.push(claim);
    }

    /// Notes that a hit answers for this part of the new schema, and for all that it refers to.
    pub fn introduce(&mut self, added: &SchemaNode<'a>, scope: &SchemaScope) {
        if !scope.is_unused {
            self.prose.account_for(added.value);
        }
    }

    /// Notes that `part` refuses only what was never on offer, and returns the scope for its claims.
    pub fn tolerate(&mut self, scope: &SchemaScope<'a>, part: &Value) -> SchemaScope<'a> {
        let mut scope = scope.clone();
        if scope.polarity == Polarity::Same {
            self.excused.insert(part);
            scope.is_tolerated = true;
        }
        scope
    }

    /// The same scope, knowing also the properties that these schemas declare for its object.
    pub fn with_names_of(
        &mut self,
        scope: &SchemaScope<'a>,
        old: &[FlatSchema<'a>],
        new: &[FlatSchema<'a>],
    ) -> SchemaScope<'a> {
        let mut names = DeclaredNames::clone(&scope.declared_nearby);
        names
            .old
            .extend(old.iter().flat_map(FlatSchema::property_names));
        names
            .new
            .extend(new.iter().flat_map(FlatSchema::property_names));
        self.budget.spend(names.old.len() + names.new.len());
        SchemaScope {
            declared_nearby: Rc::new(names),
            ..scope.clone()
        }
    }

    /// The scope for a branch or a condition of this pair.
    pub fn inside(&mut self, pair: &SchemaPair<'a>, scope: &SchemaScope<'a>) -> SchemaScope<'a> {
        self.with_names_of(
            scope,
            slice::from_ref(&pair.old),
            slice::from_ref(&pair.new),
        )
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

fn keyword_ids(schema: &FlatSchema, keywords: &[&str]) -> Vec<SchemaNodeId> {
    keywords
        .iter()
        .flat_map(|keyword| schema.get(keyword))
        .map(SchemaNode::id)
        .collect()
}
