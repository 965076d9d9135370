//! Tools that say the same thing, within and across servers.
//!
//! Equal tools are grouped by digest. The distinct ones are bucketed by MinHash, and each is held against
//! a few members of its buckets only, so the work is linear in the number of tools.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::surface::{Digest, Surface};
use crate::text::label;

/// The share of word pairs and parameter names that near duplicates have in common.
const NEAR: f64 = 0.8;
/// Two tools at the threshold share a bucket 9,998 times in 10,000.
const BANDS: u64 = 16;
const ROWS: u64 = 4;
const BUCKET_SIZE: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duplicates {
    /// Whether all have the same description and input schema.
    pub exact: bool,
    /// Each as `SERVER/TOOL`, sorted.
    pub tools: Vec<String>,
}

/// Groups of two or more tools, sorted. A tool is in one group at most.
pub fn duplicates(servers: &[(&str, &Surface)]) -> Vec<Duplicates> {
    let mut distinct: BTreeMap<Digest, (Vec<u64>, Vec<String>)> = BTreeMap::new();
    for (server, surface) in servers {
        for tool in surface.tools() {
            let definition = tool.normal();
            let description = definition["description"].as_str().unwrap_or_default();
            // Undescribed tools are told apart by their names, however alike their schemas.
            if description.trim().is_empty() {
                continue;
            }
            let schema = &definition["inputSchema"];
            let parameters = schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|named| named.keys());
            let entry = distinct.entry(Digest::of_json(&json!([description, schema])));
            let (_, names) =
                entry.or_insert_with(|| (features(description, parameters), Vec::new()));
            names.push(format!("{server}/{}", label(tool.name())));
        }
    }
    let (features, names): (Vec<_>, Vec<_>) = distinct.into_values().unzip();
    let mut groups: BTreeMap<usize, Duplicates> = BTreeMap::new();
    for (leader, names) in leaders(&features).into_iter().zip(names) {
        let group = groups.entry(leader).or_insert(Duplicates {
            exact: true,
            tools: Vec::new(),
        });
        group.exact = group.tools.is_empty();
        group.tools.extend(names);
    }
    let mut groups: Vec<Duplicates> = groups
        .into_values()
        .filter(|group| group.tools.len() > 1)
        .collect();
    groups.iter_mut().for_each(|group| group.tools.sort());
    groups.sort_by(|a, b| a.tools.cmp(&b.tools));
    groups
}

/// For each set, the earlier one that it resembles, or itself. Only leaders are joined, so groups do not chain.
fn leaders(sets: &[Vec<u64>]) -> Vec<usize> {
    let mut buckets: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut leaders = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        let least = |seed| {
            set.iter()
                .map(|feature| mix(feature ^ mix(seed)))
                .min()
                .unwrap_or(index as u64)
        };
        let key = |band| (0..ROWS).fold(band, |key, row| mix(key ^ least(band * ROWS + row)));
        let keys: Vec<u64> = (0..BANDS).map(key).collect();
        let mut candidates: Vec<usize> = keys
            .iter()
            .filter_map(|key| buckets.get(key))
            .flatten()
            .copied()
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let leader = candidates
            .into_iter()
            .find(|&other| are_near(set, &sets[other]));
        if leader.is_none() {
            for key in keys {
                let bucket = buckets.entry(key).or_default();
                bucket.extend((bucket.len() < BUCKET_SIZE).then_some(index));
            }
        }
        leaders.push(leader.unwrap_or(index));
    }
    leaders
}

fn features<'a>(description: &str, parameters: impl Iterator<Item = &'a String>) -> Vec<u64> {
    let lower = description.to_lowercase();
    let words = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(hash);
    let pairs = words.scan(0, |previous, word| {
        Some(mix(std::mem::replace(previous, word)) ^ word)
    });
    let mut features: Vec<u64> = pairs.chain(parameters.map(|name| hash(name))).collect();
    features.sort_unstable();
    features.dedup();
    features
}

fn are_near(a: &[u64], b: &[u64]) -> bool {
    let common = a
        .iter()
        .filter(|feature| b.binary_search(feature).is_ok())
        .count();
    common > 0 && common as f64 >= NEAR * (a.len() + b.len() - common) as f64
}

/// FNV-1a. The standard library's hash may change between releases, and these results are stored.
fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
