//! Aligns two sequences. The work is bounded by size, not by a clock, so results are repeatable.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// Myers' algorithm is quadratic at worst, so a longer differing part counts as one replacement.
const MAX_ALIGNED_ITEMS: usize = 8_000;
/// The same goes for a part that needs more of the algorithm's steps than this for each item.
/// Any part of up to 300 items needs fewer.
const MAX_STEPS_PER_ITEM: usize = 200;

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
    if !is_quick_to_align(&old[middle.old.clone()], &new[middle.new.clone()]) {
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

/// Counts the steps of Myers' search, which `similar` can limit only by a clock.
fn is_quick_to_align<T: Eq>(old: &[T], new: &[T]) -> bool {
    let length = old.len() + new.len();
    if length > MAX_ALIGNED_ITEMS {
        return false;
    }
    let mut steps = 0;
    // By the number of removals among the edits so far: how many old items are dealt with.
    let mut reached: Vec<usize> = Vec::new();
    for edits in 0..=length {
        let mut next = Vec::new();
        for removals in 0..=edits {
            let by_addition = reached.get(removals).copied();
            let by_removal = removals.checked_sub(1).map(|fewer| reached[fewer] + 1);
            let in_old = by_addition.max(by_removal).unwrap_or(0);
            let in_new = in_old - removals + (edits - removals);
            let equal = count_equal(old.iter().skip(in_old), new.iter().skip(in_new));
            if in_old + equal >= old.len() && in_new + equal >= new.len() {
                return true;
            }
            steps += 1 + equal;
            next.push(in_old + equal);
        }
        if steps > MAX_STEPS_PER_ITEM * length {
            return false;
        }
        reached = next;
    }
    true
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_edits_in_a_long_sequence_are_aligned_and_a_shuffle_is_not() {
        let old: Vec<u32> = (0..4_000).collect();
        let mut edited = old.clone();
        edited.retain(|item| item % 100 != 50);
        assert_eq!(replacements(&old, &edited).len(), 40);

        let mut shuffled = old.clone();
        fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
        assert_eq!(replacements(&old, &shuffled).len(), 1);
    }

    #[test]
    fn short_sequences_are_always_aligned() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let alphabet = rng.u8(1..);
            let length = rng.usize(..=300);
            let items: Vec<u8> = (0..length).map(|_| rng.u8(..alphabet)).collect();
            let (old, new) = items.split_at(rng.usize(..=length));
            assert!(is_quick_to_align(old, new), "{old:?} {new:?}");
        }
    }
}
