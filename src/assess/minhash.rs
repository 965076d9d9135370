//! Clusters similar tools with MinHash.
//!
//! Each tool's features are hashed into several buckets, and similar tools are very likely to share
//! one. A tool is compared only with the few others in its buckets, so the work is linear.

use std::collections::{BTreeSet, HashMap};

/// The share of their features that near duplicates have in common (their Jaccard index).
const SIMILARITY_THRESHOLD: f64 = 0.8;
/// With these two numbers, tools at the threshold share a bucket 9,998 times in 10,000.
const BANDS: u64 = 16;
const ROWS_PER_BAND: u64 = 4;
const MAX_BUCKET_SIZE: usize = 8;

/// The hashes of a tool's parameter names, and of each pair of adjacent words in its description.
pub struct FeatureSet {
    /// Sorted, without repeats.
    hashes: Vec<u64>,
}

impl FeatureSet {
    pub fn new<'a>(description: &str, parameter_names: impl Iterator<Item = &'a str>) -> Self {
        let mut hashes: Vec<u64> = parameter_names.map(hash_text).collect();
        let description = description.to_lowercase();
        let words = description.split(|c: char| !c.is_alphanumeric());
        let mut previous_word = 0;
        for word in words.filter(|word| !word.is_empty()).map(hash_text) {
            hashes.push(mix(previous_word) ^ word);
            previous_word = word;
        }
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes }
    }

    fn is_similar_to(&self, other: &Self) -> bool {
        let is_shared = |hash: &&u64| other.hashes.binary_search(hash).is_ok();
        let shared = self.hashes.iter().filter(is_shared).count();
        let total = self.hashes.len() + other.hashes.len() - shared;
        shared > 0 && shared as f64 >= SIMILARITY_THRESHOLD * total as f64
    }

    /// The set's bucket in one band. `fallback` keeps empty sets from all sharing a bucket.
    fn bucket_key(&self, band: u64, fallback: u64) -> u64 {
        let mut key = band;
        for row in 0..ROWS_PER_BAND {
            let seed = mix(band * ROWS_PER_BAND + row);
            let min_hash = self.hashes.iter().map(|hash| mix(hash ^ seed)).min();
            key = mix(key ^ min_hash.unwrap_or(fallback));
        }
        key
    }
}

/// For each set, the index of the first set in its cluster, which is the cluster's leader.
///
/// A set joins a cluster only if it is similar to the leader, so a chain of small differences cannot
/// link two sets that are unlike.
pub fn cluster_leaders(sets: &[&FeatureSet]) -> Vec<usize> {
    let mut buckets: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut leaders = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        let keys: Vec<u64> = (0..BANDS)
            .map(|band| set.bucket_key(band, index as u64))
            .collect();
        let own_buckets = keys.iter().filter_map(|key| buckets.get(key));
        let candidates: BTreeSet<usize> = own_buckets.flatten().copied().collect();
        let is_similar = |candidate: &usize| set.is_similar_to(sets[*candidate]);
        if let Some(leader) = candidates.into_iter().find(is_similar) {
            leaders.push(leader);
            continue;
        }

        leaders.push(index);
        for key in keys {
            let bucket = buckets.entry(key).or_default();
            if bucket.len() < MAX_BUCKET_SIZE {
                bucket.push(index);
            }
        }
    }
    leaders
}

/// FNV-1a. The clusters are stored, and the standard library's hash may change between releases.
fn hash_text(text: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    hash
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
