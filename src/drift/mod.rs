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
//! Four files stand apart from those steps: `cause` says why a change happened, `exception` whether
//! a maintainer has excused it, and `gate` whether it fails a run. `words` makes word diffs.

mod align;
mod arguments;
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
pub use words::{Span, word_diff};

use crate::assess::{ServerContext, ToolOwners};
use crate::surface::{Item, Surface};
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
    let mut changes = Vec::new();
    for (kind, new_items) in after.parts() {
        if !before.covers(kind) {
            continue;
        }
        let pairs = pair_items(before.items(kind), new_items);
        let grader = Grader {
            context,
            removed_items: pairs.iter().filter(|pair| pair.op() == Op::Removed).count(),
        };
        changes.extend(pairs.iter().map(|pair| graded_change(pair, &grader)));
    }
    changes.sort_by(|a, b| (a.kind, &a.name, a.op).cmp(&(b.kind, &b.name, b.op)));
    changes
}

fn graded_change(pair: &ItemPair, grader: &Grader) -> Change {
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
        diffs: diff::diff(old.as_ref(), new.as_ref()),
        hits: grader.grade(pair, old.as_ref(), new.as_ref()),
        new_text,
    }
}

#[cfg(test)]
mod tests;
