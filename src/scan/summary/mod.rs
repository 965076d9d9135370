//! What a scan says about its servers as a whole. `hosted` sorts endpoints by their outcome, and
//! `tools` counts over the tools of the servers that answered.
//!
//! A sample draws servers, so only shares of servers have an interval. One server's tools are
//! alike, and an interval over tools would be far too narrow.

mod hosted;
mod tools;

use std::collections::BTreeMap;

use serde::Serialize;
use strum::IntoEnumIterator;

pub use hosted::HostedOutcome;
pub use tools::{Coverage, Duplication, ToolShare};

use super::{Scan, ScannedServer};
use crate::analysis::stats::Share;
use crate::capture::Status;
use tools::AssessedSurface;

#[derive(Serialize)]
pub struct Summary {
    pub servers: usize,
    /// Left out by an option or a disabled entry, and in no denominator.
    pub skipped: usize,
    /// Of the servers that were not skipped.
    pub outcomes: BTreeMap<Status, Share>,
    /// Of the hosted endpoints among those; empty where there are none.
    pub hosted: BTreeMap<HostedOutcome, Share>,
    /// This and the fields below cover the servers that answered.
    pub tools: Option<Spread>,
    pub tokens: Option<Spread>,
    pub conformance: Coverage,
    pub annotations: Coverage,
    pub duplicates: Duplication,
    pub context: ContextUse,
}

/// How a count is distributed over servers.
#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    /// By nearest rank.
    pub p90: usize,
    pub max: usize,
    pub total: usize,
}

/// How much of a model's context window all the tools take together.
#[derive(Serialize)]
pub struct ContextUse {
    pub window: u64,
    pub share: f64,
    pub price_per_mtok: Option<f64>,
    pub cost: Option<f64>,
}

impl Summary {
    pub fn new(scan: &Scan, window: u64, price_per_mtok: Option<f64>) -> Self {
        let tried: Vec<&ScannedServer> = scan
            .servers
            .iter()
            .filter(|server| server.finding.fetch_status != Status::Skipped)
            .collect();
        let mut statuses = Vec::new();
        let mut hosted = Vec::new();
        let mut answers = Vec::new();
        for server in &tried {
            statuses.push(server.finding.fetch_status);
            hosted.extend(HostedOutcome::of(server));
            answers.extend(AssessedSurface::of(server));
        }
        let tool_counts = answers.iter().map(AssessedSurface::tool_count);
        let token_counts = answers.iter().map(|answer| answer.assessment.tokens);
        let total_tokens = token_counts.clone().sum();
        Self {
            servers: scan.servers.len(),
            skipped: scan.servers.len() - tried.len(),
            outcomes: shares(&statuses, [Status::Ok]),
            hosted: shares(&hosted, HostedOutcome::iter()),
            tools: Spread::of(tool_counts.collect()),
            tokens: Spread::of(token_counts.collect()),
            conformance: Coverage::of(&answers, |assessment| assessment.conforming),
            annotations: Coverage::of(&answers, |assessment| assessment.annotated),
            duplicates: Duplication::of(&answers),
            context: ContextUse::new(total_tokens, window, price_per_mtok),
        }
    }
}

/// The share of each value. Those in `always_shown` appear even at zero, unless there are no values.
fn shares<T: Ord + Copy>(
    values: &[T],
    always_shown: impl IntoIterator<Item = T>,
) -> BTreeMap<T, Share> {
    if values.is_empty() {
        return BTreeMap::new();
    }
    let mut counts: BTreeMap<T, usize> = always_shown.into_iter().map(|value| (value, 0)).collect();
    for value in values {
        *counts.entry(*value).or_default() += 1;
    }
    counts
        .into_iter()
        .map(|(value, count)| (value, Share::new(count, values.len())))
        .collect()
}

impl Spread {
    fn of(mut values: Vec<usize>) -> Option<Self> {
        values.sort_unstable();
        let max = *values.last()?;
        let length = values.len();
        // These are the same value if the length is odd.
        let lower_middle = values[(length - 1) / 2];
        let upper_middle = values[length / 2];
        let p90_rank = (length * 9).div_ceil(10);
        Some(Self {
            median: (lower_middle + upper_middle) as f64 / 2.0,
            p90: values[p90_rank - 1],
            max,
            total: values.iter().sum(),
        })
    }
}

impl ContextUse {
    fn new(tokens: usize, window: u64, price_per_mtok: Option<f64>) -> Self {
        let tokens = tokens as f64;
        Self {
            window,
            share: tokens / window as f64,
            price_per_mtok,
            cost: price_per_mtok.map(|price| price * tokens / 1e6),
        }
    }
}
