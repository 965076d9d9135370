//! Turns claims into hits, each break with its proof, and looks for any break that no claim names.

use serde_json::Value;

use super::acceptance::Acceptance;
use super::claim::SchemaClaim;
use super::logic::{Excused, SearchOutcome};
use super::prover::{Prover, ValuesSought};
use super::scope::{SchemaRole, SchemaSubject};
use crate::drift::change::{BreakProof, RuleHit, Witness};
use crate::drift::impact::Impact;
use crate::drift::rules;

pub struct SchemaJudge<'a> {
    role: SchemaRole,
    prover: Prover<'a>,
    /// Whether the walk's finding no break is too weak to show that there is none.
    pub needs_proof_of_safety: bool,
    /// Whether a reference could not be followed, so that any definition may be in use.
    pub has_unknown_reference: bool,
}

impl<'a> SchemaJudge<'a> {
    pub fn new(role: SchemaRole, prover: Prover<'a>) -> Self {
        Self {
            role,
            prover,
            needs_proof_of_safety: false,
            has_unknown_reference: false,
        }
    }

    pub fn work_done(&self) -> usize {
        self.prover.work_done()
    }

    /// A caller is safe if it may send more than before, or will receive less.
    fn harmful_values(&self) -> ValuesSought {
        match self.role {
            SchemaRole::Input => ValuesSought::Lost,
            SchemaRole::Output => ValuesSought::Gained,
        }
    }

    pub fn hit_for(&mut self, claim: SchemaClaim<'a>) -> Option<RuleHit> {
        if claim.is_unused {
            return Some(self.unused_definition_hit(claim));
        }
        let harmful = self.harmful_values();
        if affects(claim.change, harmful) {
            match self.prover.find_at(&claim.route, harmful) {
                SearchOutcome::Impossible => self.needs_proof_of_safety = true,
                solution => return Some(self.harmful_hit(claim, solution)),
            }
        }
        let harmless = harmful.opposite();
        if affects(claim.change, harmless)
            && self.prover.find_at(&claim.route, harmless) != SearchOutcome::Impossible
        {
            let rule = claim.harmless_rule.unwrap_or(self.role.additive_rule());
            return Some(RuleHit::new(rule, claim.path, claim.detail));
        }
        claim.otherwise
    }

    fn unused_definition_hit(&self, claim: SchemaClaim) -> RuleHit {
        if !self.has_unknown_reference {
            let detail = format!("{}, in a definition that nothing uses", claim.detail);
            return RuleHit::new(rules::SCHEMA_OTHER, claim.path, detail)
                .with_impact(Impact::Notation);
        }
        if !affects(claim.change, self.harmful_values()) {
            return RuleHit::new(self.role.additive_rule(), claim.path, claim.detail);
        }
        let mut hit = RuleHit::new(self.role.breaking_rule(), claim.path, claim.detail);
        hit.proof = Some(BreakProof::NotFound);
        hit
    }

    fn harmful_hit(&mut self, claim: SchemaClaim, solution: SearchOutcome) -> RuleHit {
        let mut hit = RuleHit::new(self.role.breaking_rule(), claim.path, claim.detail);
        if claim.is_tolerated && self.role == SchemaRole::Output {
            return hit.with_impact(Impact::Compatible);
        }
        if let SearchOutcome::Found(value) = solution
            && self.prover.confirm(&value, self.harmful_values()).is_some()
        {
            hit.proof = Some(self.witness(value));
        }
        if claim.is_tolerated {
            return hit.with_impact(Impact::Stricter);
        }
        hit.proof.get_or_insert(BreakProof::NotFound);
        hit
    }

    fn witness(&self, value: Value) -> BreakProof {
        BreakProof::Witness(match self.role {
            SchemaRole::Input => Witness::Arguments(value),
            SchemaRole::Output => Witness::Result(value),
        })
    }

    /// A hit for a break that comes from how the parts combine, such as two branches of a `oneOf`
    /// that have come to overlap. The `excused` parts have hits of their own, and are left out.
    pub fn unclaimed_break(&mut self, excused: Excused) -> Option<RuleHit> {
        let harmful = self.harmful_values();
        let root = SchemaSubject::Root(self.role);
        let mut detail = format!("{root} could not be shown to be compatible");
        let mut proof = BreakProof::NotFound;
        match self.prover.find_anywhere(harmful, excused) {
            SearchOutcome::Impossible => return None,
            SearchOutcome::Unknown if !self.needs_proof_of_safety => return None,
            SearchOutcome::Unknown => {}
            SearchOutcome::Found(value) => {
                if let Some(names) = self.prover.confirm(&value, harmful) {
                    let subject = names.iter().fold(root, |outer, name| outer.member(name));
                    detail = match self.role {
                        SchemaRole::Input => format!("{subject} refuses values that it accepted"),
                        SchemaRole::Output => {
                            format!("{subject} can have values that it could not")
                        }
                    };
                    proof = self.witness(value);
                }
            }
        }
        let mut hit = RuleHit::new(self.role.breaking_rule(), self.role.path(), detail);
        hit.proof = Some(proof);
        Some(hit)
    }

    /// A hit for a harmless change in meaning that no claim names.
    pub fn unclaimed_addition(&mut self) -> Option<RuleHit> {
        let harmless = self.harmful_values().opposite();
        let SearchOutcome::Found(_) = self.prover.find_anywhere(harmless, Excused::new()) else {
            return None;
        };
        let detail = match self.role {
            SchemaRole::Input => "the input accepts more values",
            SchemaRole::Output => "the result has fewer possible values",
        };
        let rule = self.role.additive_rule();
        Some(RuleHit::new(rule, self.role.path(), detail))
    }
}

fn affects(change: Acceptance, values: ValuesSought) -> bool {
    match change {
        Acceptance::Narrowed => values == ValuesSought::Lost,
        Acceptance::Widened => values == ValuesSought::Gained,
        Acceptance::Shifted => true,
    }
}
