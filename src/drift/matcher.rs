//! Pairs the entries of an old list with those of a new one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::mem;

/// The entries that have no partner yet.
///
/// A caller takes pairs out by one key after another, from the strictest to the loosest. What is
/// left in `old` was removed, and what is left in `new` was added.
pub struct Matcher<T> {
    pub old: Vec<T>,
    pub new: Vec<T>,
}

impl<T> Matcher<T> {
    /// Takes out the `(old, new)` pairs that have equal keys. Entries that share a key are paired
    /// in order, and an entry whose key is `None` stays.
    pub fn take_pairs<K: Hash + Eq>(&mut self, key_of: impl Fn(&T) -> Option<K>) -> Vec<(T, T)> {
        self.take_pairs_if(key_of, |_, _| true)
    }

    /// Like `take_pairs`, but skips a key that is repeated on either side, and a pair that `accepts`
    /// refuses.
    pub fn take_unambiguous_pairs<K: Hash + Eq + Copy>(
        &mut self,
        key_of: impl Fn(&T) -> Option<K>,
        accepts: impl Fn(&T, &T) -> bool,
    ) -> Vec<(T, T)> {
        if self.has_empty_side() {
            return Vec::new();
        }
        let mut repeated = HashSet::new();
        for side in [&self.old, &self.new] {
            let mut seen = HashSet::new();
            for key in side.iter().filter_map(&key_of) {
                if !seen.insert(key) {
                    repeated.insert(key);
                }
            }
        }
        let unique_key_of = |entry: &T| key_of(entry).filter(|key| !repeated.contains(key));
        self.take_pairs_if(unique_key_of, accepts)
    }

    fn take_pairs_if<K: Hash + Eq>(
        &mut self,
        key_of: impl Fn(&T) -> Option<K>,
        accepts: impl Fn(&T, &T) -> bool,
    ) -> Vec<(T, T)> {
        if self.has_empty_side() {
            return Vec::new();
        }
        let mut old_indexes: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, entry) in self.old.iter().enumerate() {
            if let Some(key) = key_of(entry) {
                old_indexes.entry(key).or_default().push_back(index);
            }
        }

        // A paired entry leaves `None` behind, so that the indexes stay valid.
        let mut old_slots: Vec<Option<T>> = self.old.drain(..).map(Some).collect();
        let mut pairs = Vec::new();
        for new in mem::take(&mut self.new) {
            if let Some(key) = key_of(&new)
                && let Some(indexes) = old_indexes.get_mut(&key)
                && let Some(index) = indexes.pop_front()
                && let Some(old) = old_slots[index].take_if(|old| accepts(old, &new))
            {
                pairs.push((old, new));
            } else {
                self.new.push(new);
            }
        }
        self.old = old_slots.into_iter().flatten().collect();
        pairs
    }

    fn has_empty_side(&self) -> bool {
        self.old.is_empty() || self.new.is_empty()
    }
}
