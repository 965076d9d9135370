//! One part of a watchlist, so that several jobs can probe it side by side.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::surface::Digest;

/// Their installs fit on a hosted runner's disk.
const SERVERS_PER_SHARD: usize = 50;
/// With two, a lost job does not cost the whole day.
const MIN_SHARDS: usize = 2;
/// The most jobs that a matrix of GitHub Actions may have.
const MAX_SHARDS: usize = 256;

/// Part `index` of `count`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// How many parts suit a list of this many servers.
    pub fn count_for(servers: usize) -> u64 {
        let needed = servers.div_ceil(SERVERS_PER_SHARD);
        needed.clamp(MIN_SHARDS, MAX_SHARDS) as u64
    }

    /// This depends on the name alone, so a server stays in its shard as the list grows.
    pub fn holds(self, server: &str) -> bool {
        let mut first_bytes = [0; 8];
        first_bytes.copy_from_slice(&Digest::of_bytes(server).bytes()[..8]);
        u64::from_be_bytes(first_bytes) % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.parse(), count.parse())
            && (1..=count).contains(&index)
        {
            return Ok(Self { index, count });
        }
        Err("write I/N, from 1/N to N/N")
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
