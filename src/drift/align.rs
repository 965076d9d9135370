//! Aligns two sequences. The work is bounded by size, not by a clock, so results are repeatable.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// Myers' algorithm is quadratic at worst, so a longer differing part counts as one replacement.
const MAX_ALIGNED_ITEMS: usize = 8_000;

/// A range of the old sequence, and the range of the new one that replaced it. Either can be empty.
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Replacement {
    /// Grows this replacement so that it ends where `later` does.
    pub fn extend_through(&mut self, later: &Replacement) {
        self.old.end = later.old.end;
        self.new.end = later.new.end;
    }
}

/// The parts that differ, in order.
pub fn replacements<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Replacement> {
    let middle = without_common_ends(old, new);
    if middle.old.len() + middle.new.len() > MAX_ALIGNED_ITEMS {
        return vec![middle];
    }

    let mut old_index = middle.old.start;
    let mut new_index = middle.new.start;
    let mut found: Vec<Replacement> = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &old[middle.old], &new[middle.new]) {
        let current = Replacement {
            old: old_index..old_index + step.old_range().len(),
            new: new_index..new_index + step.new_range().len(),
        };
        old_index = current.old.end;
        new_index = current.new.end;
        if step.tag() == DiffTag::Equal {
            continue;
        }
        match found.last_mut() {
            Some(last) if last.old.end == current.old.start => last.extend_through(&current),
            _ => found.push(current),
        }
    }
    found
}

/// What is left of the two sequences without their common prefix and suffix.
fn without_common_ends<T: Eq>(old: &[T], new: &[T]) -> Replacement {
    let prefix = count_equal(old.iter(), new.iter());
    let suffix = count_equal(old[prefix..].iter().rev(), new[prefix..].iter().rev());
    Replacement {
        old: prefix..old.len() - suffix,
        new: prefix..new.len() - suffix,
    }
}

/// How many items are equal before the first that differs.
fn count_equal<T: Eq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}
