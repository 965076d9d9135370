//! Aligns two sequences with bounded work and no clock.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// Myers is quadratic at worst. A longer stretch of edits is shown as one replacement.
const LONGEST_STRETCH: usize = 8_000;

/// The stretches that differ, in order, as ranges of `before` and of `after`.
pub fn edits<T: Hash + Ord>(before: &[T], after: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let start = before
        .iter()
        .zip(after)
        .take_while(|(old, new)| old == new)
        .count();
    let tails = before[start..]
        .iter()
        .rev()
        .zip(after[start..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count();
    let (old, new) = (start..before.len() - tail, start..after.len() - tail);
    if old.len() + new.len() > LONGEST_STRETCH {
        return vec![(old, new)];
    }
    let mut edits: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let (mut old_at, mut new_at) = (start, start);
    for step in similar::capture_diff_slices(Algorithm::Myers, &before[old], &after[new]) {
        let (old, new) = (
            old_at..old_at + step.old_range().len(),
            new_at..new_at + step.new_range().len(),
        );
        (old_at, new_at) = (old.end, new.end);
        match edits.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some(last) if last.0.end == old.start => (last.0.end, last.1.end) = (old.end, new.end),
            _ => edits.push((old, new)),
        }
    }
    edits
}
