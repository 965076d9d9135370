//! Groups the edits that several items have in common.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::ReviewedChange;
use crate::drift::{
    BreakProof, Change, FailOn, Grade, Impact, Impacts, Op, Rule, RuleHit, grade_within, rules,
};
use crate::surface::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ItemName<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// Its former name, in a list of renames.
    pub was: Option<&'a str>,
}

impl<'a> ItemName<'a> {
    pub fn of(change: &'a Change) -> Self {
        Self {
            kind: change.kind,
            name: &change.name,
            was: None,
        }
    }
}

/// One edit, and every item of one kind that it was made to.
pub struct EditGroup<'a> {
    pub impact: Impact,
    pub rule: &'static Rule,
    /// Inert.
    pub detail: &'a str,
    /// What happened, where the edit is the item's addition, removal or rename.
    pub whole_item: Option<Op>,
    pub items: Vec<ItemName<'a>>,
    /// The best proof that any of the items has, with that item's name.
    pub proof: Option<(&'a str, &'a BreakProof)>,
    /// Otherwise it is only counted.
    pub is_shown: bool,
}

pub fn is_shown(grade: Grade, gate: &FailOn) -> bool {
    grade.impact.needs_review() || gate.stops(grade)
}

pub fn group<'a>(changes: &[ReviewedChange<'a>], gate: &FailOn) -> Vec<EditGroup<'a>> {
    let mut groups: Vec<EditGroup> = Vec::new();
    let mut position_by_edit = HashMap::new();
    for reviewed in changes {
        let change = reviewed.change;
        let impacts = change.impacts();
        for hit in &change.hits {
            let is_excepted = !reviewed.grades.contains(&grade_within(hit, &impacts));
            if is_excepted || !is_listed(hit, &impacts, gate) {
                continue;
            }

            let mut item = ItemName::of(change);
            let mut detail = hit.detail.as_str();
            if hit.rule == rules::RENAMED {
                detail = "the name changed";
                item.was = change.was.as_deref();
            }
            let edit = (hit.impact, hit.rule.id, change.kind, detail);
            let position = *position_by_edit.entry(edit).or_insert(groups.len());
            if position == groups.len() {
                groups.push(EditGroup {
                    impact: hit.impact,
                    rule: hit.rule,
                    detail,
                    whole_item: whole_item_op(change, hit),
                    items: Vec::new(),
                    proof: None,
                    is_shown: is_shown(hit.grade(), gate),
                });
            }
            groups[position].add(item, hit.proof.as_ref());
        }
    }
    groups.sort_by_key(|group| (group.impact, Reverse(group.items.len())));
    groups
}

fn is_listed(hit: &RuleHit, impacts: &Impacts, gate: &FailOn) -> bool {
    match hit.impact {
        // The text itself is shown. These two rules say what to look for in it.
        Impact::Text => hit.rule == rules::NEW_URL || hit.rule == rules::USE_ME_FIRST,
        Impact::Notation => impacts.contains(Impact::Notation) || gate.stops(hit.grade()),
        _ => true,
    }
}

fn whole_item_op(change: &Change, hit: &RuleHit) -> Option<Op> {
    let is_whole_item = match change.op {
        Op::Added | Op::Removed => hit.path.is_empty() && change.kind != Kind::Instructions,
        Op::Renamed => hit.rule == rules::RENAMED,
        Op::Modified => false,
    };
    is_whole_item.then_some(change.op)
}

impl<'a> EditGroup<'a> {
    fn add(&mut self, item: ItemName<'a>, proof: Option<&'a BreakProof>) {
        if self.items.last() != Some(&item) {
            self.items.push(item);
        }
        if let Some(proof) = proof
            && self.proof.is_none_or(|(_, best)| rank(proof) < rank(best))
        {
            self.proof = Some((item.name, proof));
        }
    }
}

/// The most convincing comes first, and among witnesses the shortest.
fn rank(proof: &BreakProof) -> usize {
    match proof {
        BreakProof::Witness(witness) => witness.value().to_string().len(),
        BreakProof::SilentlyIgnored => usize::MAX - 1,
        BreakProof::NotFound => usize::MAX,
    }
}
