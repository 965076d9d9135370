//! Holds a series of similar lists in the room of their differences.
//!
//! Each list is compared with the one before it. A part that stays is held once, with the range of
//! lists that have it. Picking the parts whose range includes a list gives that list, in order.

use similar::{Algorithm, DiffOp, capture_diff_slices};

pub struct Weave<T> {
    pub parts: Vec<WovenPart<T>>,
}

pub struct WovenPart<T> {
    /// Parts with equal keys are the same.
    key: String,
    pub content: T,
    /// The positions of the first and the last list that have it.
    pub first: usize,
    pub last: usize,
}

impl<T> Default for Weave<T> {
    fn default() -> Self {
        Self { parts: Vec::new() }
    }
}

impl<T> Weave<T> {
    /// Adds a list of keys and contents. `position` must rise, and a list that it skips is empty.
    pub fn add(&mut self, position: usize, list: Vec<(String, T)>) {
        let kept_from = self.matches(position, &list);
        let mut earlier = std::mem::take(&mut self.parts).into_iter().enumerate();
        for ((key, content), kept) in list.into_iter().zip(kept_from) {
            let Some(kept) = kept else {
                self.parts.push(WovenPart {
                    key,
                    content,
                    first: position,
                    last: position,
                });
                continue;
            };
            for (index, mut part) in earlier.by_ref() {
                if index == kept {
                    part.last = position;
                    self.parts.push(part);
                    break;
                }
                self.parts.push(part);
            }
        }
        self.parts.extend(earlier.map(|(_, part)| part));
    }

    /// For each entry of the list, the index of the part that it continues. These indexes rise.
    fn matches(&self, position: usize, list: &[(String, T)]) -> Vec<Option<usize>> {
        let parts = self.parts.iter().enumerate();
        let (indexes, old_keys): (Vec<usize>, Vec<&str>) = parts
            .filter(|(_, part)| part.last + 1 == position)
            .map(|(index, part)| (index, part.key.as_str()))
            .unzip();
        let new_keys: Vec<&str> = list.iter().map(|(key, _)| key.as_str()).collect();
        let mut matches = vec![None; list.len()];
        for op in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            if let DiffOp::Equal { .. } = op {
                for (old, new) in op.old_range().zip(op.new_range()) {
                    matches[new] = Some(indexes[old]);
                }
            }
        }
        matches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weave_of(lists: &[Vec<u8>]) -> Weave<u8> {
        let mut weave = Weave::default();
        for (position, list) in lists.iter().enumerate() {
            let keyed = list.iter().map(|number| (number.to_string(), *number));
            weave.add(position, keyed.collect());
        }
        weave
    }

    #[test]
    fn every_list_comes_back_in_its_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut lists = Vec::new();
            for _ in 0..8 {
                let length = random.usize(0..10);
                lists.push((0..length).map(|_| random.u8(0..6)).collect());
            }
            let weave = weave_of(&lists);
            for (position, list) in lists.iter().enumerate() {
                let parts = weave.parts.iter();
                let picked = parts.filter(|part| (part.first..=part.last).contains(&position));
                assert_eq!(&picked.map(|part| part.content).collect::<Vec<_>>(), list);
            }
        }
    }

    #[test]
    fn what_the_lists_share_is_held_once() {
        let shrinking: Vec<Vec<u8>> = (0..100).map(|first| (first..100).collect()).collect();
        assert_eq!(weave_of(&shrinking).parts.len(), 100);
    }
}
