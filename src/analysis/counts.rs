//! Small totals over one assessment or one revision, and the order in which counts are shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::assess::Assessment;
use crate::assess::effect::Effect;
use crate::drift::{Cause, Op};
use crate::history::Revision;

/// Keys with equal counts stay in the map's order.
pub fn most_common_first<K>(counts: &BTreeMap<K, usize>) -> Vec<(&K, usize)> {
    let mut ranked: Vec<_> = counts.iter().map(|(key, count)| (key, *count)).collect();
    ranked.sort_by_key(|(_, count)| Reverse(*count));
    ranked
}

pub fn tools_by_effect(assessment: &Assessment) -> BTreeMap<Effect, usize> {
    let mut counts = BTreeMap::new();
    for (effect, by_evidence) in &assessment.effects {
        counts.insert(*effect, by_evidence.values().map(|tools| tools.count).sum());
    }
    counts
}

pub fn tool_count(assessment: &Assessment) -> usize {
    tools_by_effect(assessment).values().sum()
}

/// The flags that an assessment counts but does not list.
pub fn unlisted_flag_count(assessment: &Assessment) -> usize {
    assessment.more_flags.values().sum()
}

pub fn edits_by_op(revision: &Revision) -> BTreeMap<Op, usize> {
    let mut counts = BTreeMap::new();
    for edit in &revision.edits {
        *counts.entry(edit.recorded.op).or_default() += 1;
    }
    counts
}

pub fn distinct_causes(revision: &Revision) -> BTreeSet<Cause> {
    let edits = revision.edits.iter();
    edits.map(|edit| edit.recorded.cause).collect()
}
