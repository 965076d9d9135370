//! What changed between two surfaces, and how much it matters.
//!
//! [`compare`] works in four steps, and returns the types in `change`:
//!
//! 1. `pair` decides which old item became which new one, using `matcher`.
//! 2. `diff` says where the two definitions differ, using `align` for arrays.
//! 3. `grade` fires every rule in `rules` that applies, each with an `impact`. `fields` grades a
//!    modified item's fields, `schema` its schemas, `arguments` a prompt's arguments, and
//!    `new_signs` any suspicious text that appeared. `detail` has the sentences that they share.
//! 4. `wording` finds the text that a model has not read before.
//!
//! `budget` bounds the work of the second and third steps.
//!
//! Four files stand apart from those steps: `cause` says why a change happened, `exception` whether
//! a maintainer has excused it, and `gate` whether it fails a run. `words` makes word diffs.
//! `startup` grades what a server does as it starts, which is no part of a surface.

mod align;
mod arguments;
mod budget;
mod cause;
mod change;
mod detail;
mod diff;
mod exception;
mod fields;
mod gate;
mod grade;
mod impact;
mod matcher;
mod new_signs;
mod pair;
pub mod rules;
mod schema;
mod startup;
pub mod wording;
mod words;

pub use crate::assess::Severity;
pub use cause::{Cause, CauseEvidence};
pub use change::{BreakProof, Change, Grade, Op, RuleHit, Witness, grade_within};
pub use diff::Diff;
pub use exception::Exception;
pub use gate::{FailOn, GateResult};
pub use impact::{Impact, Impacts};
pub use rules::{REPUBLISHED, Rule, VERSION, rank, rule};
pub use startup::startup_grade;
pub use words::{Span, word_diff};

use crate::assess::{ServerContext, ToolOwners};
use crate::surface::{Item, Surface};
use budget::ServerBudget;
use grade::Grader;
use pair::{ItemPair, pair_items};

/// The changes in the parts that both surfaces cover, sorted by kind and then by name.
pub fn compare(
    before: &Surface,
    after: &Surface,
    server: &str,
    tool_owners: &ToolOwners,
) -> Vec<Change> {
    let context = ServerContext {
        server,
        surface: after,
        tool_owners,
    };
    let mut pairs_by_kind = Vec::new();
    for (kind, new_items) in after.parts() {
        if before.covers(kind) && before.items(kind) != new_items {
            pairs_by_kind.push(pair_items(before.items(kind), new_items));
        }
    }
    let changed_bytes = pairs_by_kind.iter().flatten().map(ItemPair::json_bytes);
    let mut budget = ServerBudget::for_changes(changed_bytes.sum());

    let mut changes = Vec::new();
    for pairs in &pairs_by_kind {
        let grader = Grader {
            context,
            removed_items: pairs.iter().filter(|pair| pair.op() == Op::Removed).count(),
        };
        for pair in pairs {
            changes.push(graded_change(pair, &grader, &mut budget));
        }
    }
    changes.sort_by(|a, b| (a.kind, &a.name, a.op).cmp(&(b.kind, &b.name, b.op)));
    changes
}

fn graded_change(pair: &ItemPair, grader: &Grader, budget: &mut ServerBudget) -> Change {
    let old = pair.before().map(Item::normal);
    let new = pair.after().map(Item::normal);
    let new_text = match &new {
        Some(new) => wording::new_text_paths(pair.latest().kind(), old.as_ref(), new),
        None => Vec::new(),
    };
    Change {
        kind: pair.latest().kind(),
        name: pair.latest().name().to_owned(),
        was: pair.former_name().map(str::to_owned),
        op: pair.op(),
        before: pair.before().cloned(),
        after: pair.after().cloned(),
        diffs: diff::diff(old.as_ref(), new.as_ref(), &mut budget.for_diffs),
        hits: grader.grade(pair, old.as_ref(), new.as_ref(), &mut budget.for_schemas),
        new_text,
    }
}

#[cfg(test)]
mod tests;
