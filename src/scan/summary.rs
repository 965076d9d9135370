//! What a scan says about its servers as a whole.
//!
//! Servers are what a sample draws, so only shares of servers have an interval. One server's tools are alike, and
//! an interval over tools would be far too narrow.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::json;

use super::{Scan, Scanned};
use crate::analysis::stats::{Share, ratio};
use crate::assess::{Assessment, duplicates};
use crate::capture::Status;
use crate::surface::{Digest, Surface};

#[derive(Serialize)]
pub struct Summary {
    pub servers: usize,
    /// Left out by an option or a disabled entry, and in no denominator.
    pub skipped: usize,
    /// Of the servers that were not skipped.
    pub outcomes: BTreeMap<Status, Share>,
    /// Of the hosted endpoints among those; empty where there are none.
    pub hosted: BTreeMap<Hosted, Share>,
    /// From here on, of the servers that answered.
    pub tools: Option<Spread>,
    pub tokens: Option<Spread>,
    pub conformance: Coverage,
    pub annotations: Coverage,
    pub duplicates: Duplication,
    pub context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hosted {
    Works,
    NeedsSignIn,
    Broken,
    Unreachable,
    NotTestable,
}

#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    /// By nearest rank.
    pub p90: usize,
    pub max: usize,
    pub total: usize,
}

#[derive(Serialize)]
pub struct OfTools {
    pub count: usize,
    pub of: usize,
    pub share: Option<f64>,
}

/// The tools that have a property, and the servers on which all, some or none do. A server with no tools is not among those.
#[derive(Serialize)]
pub struct Coverage {
    pub tools: OfTools,
    pub all: Share,
    pub some: Share,
    pub none: Share,
}

/// The tools that have a duplicate. Near ones include the exact.
#[derive(Serialize)]
pub struct Duplication {
    pub exact_within: OfTools,
    pub exact_across: OfTools,
    pub near_within: OfTools,
    pub near_across: OfTools,
}

/// What all the tools together take of a model's context.
#[derive(Serialize)]
pub struct Context {
    pub window: u64,
    pub share: f64,
    pub price_per_mtok: Option<f64>,
    pub cost: Option<f64>,
}

impl Summary {
    pub fn new(scan: &Scan, window: u64, price_per_mtok: Option<f64>) -> Self {
        let tried: Vec<&Scanned> = scan
            .servers
            .iter()
            .filter(|one| one.finding.fetch_status != Status::Skipped)
            .collect();
        let statuses: Vec<Status> = tried.iter().map(|one| one.finding.fetch_status).collect();
        let hosted: Vec<Hosted> = tried.iter().filter_map(|one| Hosted::of(one)).collect();
        let answers: Vec<(&Surface, &Assessment)> = tried
            .iter()
            .filter_map(|one| one.surface().zip(one.finding.assessment.as_ref()))
            .collect();
        let tokens = Spread::of(answers.iter().map(|(_, found)| found.tokens).collect());
        let total = tokens.as_ref().map_or(0.0, |tokens| tokens.total as f64);
        Self {
            servers: scan.servers.len(),
            skipped: scan.servers.len() - tried.len(),
            outcomes: shares(&statuses, statuses.iter().copied().chain([Status::Ok])),
            hosted: shares(&hosted, Hosted::ALL),
            tools: Spread::of(
                answers
                    .iter()
                    .map(|(surface, _)| surface.tools().len())
                    .collect(),
            ),
            tokens,
            conformance: Coverage::of(&answers, |found| found.conforming),
            annotations: Coverage::of(&answers, |found| found.annotated),
            duplicates: Duplication::of(&answers),
            context: Context {
                window,
                share: total / window as f64,
                price_per_mtok,
                cost: price_per_mtok.map(|price| price * total / 1e6),
            },
        }
    }
}

fn shares<T: Ord + Copy>(seen: &[T], classes: impl IntoIterator<Item = T>) -> BTreeMap<T, Share> {
    let classes: std::collections::BTreeSet<T> =
        classes.into_iter().filter(|_| !seen.is_empty()).collect();
    let share = |class| {
        (
            class,
            Share::new(seen.iter().filter(|one| **one == class).count(), seen.len()),
        )
    };
    classes.into_iter().map(share).collect()
}

impl Hosted {
    const ALL: [Self; 5] = [
        Self::Works,
        Self::NeedsSignIn,
        Self::Broken,
        Self::Unreachable,
        Self::NotTestable,
    ];

    pub fn of(scanned: &Scanned) -> Option<Self> {
        let probed = &scanned.trial.probed;
        // A host that answers with a server error was reached.
        let has_erred = matches!(probed.http_status, Some(500..=599));
        let class = match probed.fetch_status {
            Status::Skipped => return None,
            Status::Ok => Self::Works,
            Status::NeedsCredentials => Self::NeedsSignIn,
            Status::NotTestable => Self::NotTestable,
            Status::Unreachable | Status::Timeout if !has_erred => Self::Unreachable,
            _ => Self::Broken,
        };
        scanned.trial.entry.target.is_hosted().then_some(class)
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Works => "works",
            Self::NeedsSignIn => "needs sign-in",
            Self::Broken => "broken",
            Self::Unreachable => "unreachable",
            Self::NotTestable => "not testable",
        }
    }
}

impl Spread {
    fn of(mut values: Vec<usize>) -> Option<Self> {
        values.sort_unstable();
        let (max, length) = (*values.last()?, values.len());
        let median = (values[(length - 1) / 2] + values[length / 2]) as f64 / 2.0;
        Some(Self {
            median,
            p90: values[(length * 9).div_ceil(10) - 1],
            max,
            total: values.iter().sum(),
        })
    }
}

impl OfTools {
    fn new(count: usize, of: usize) -> Self {
        Self {
            count,
            of,
            share: ratio(count, of),
        }
    }
}

impl Coverage {
    fn of(answers: &[(&Surface, &Assessment)], having: fn(&Assessment) -> usize) -> Self {
        let counts = answers
            .iter()
            .map(|(surface, found)| (having(found), surface.tools().len()));
        let counts: Vec<(usize, usize)> = counts.filter(|(_, tools)| *tools > 0).collect();
        let servers = |test: fn(usize, usize) -> bool| {
            Share::new(
                counts.iter().filter(|(have, of)| test(*have, *of)).count(),
                counts.len(),
            )
        };
        Self {
            tools: OfTools::new(
                counts.iter().map(|count| count.0).sum(),
                counts.iter().map(|count| count.1).sum(),
            ),
            all: servers(|have, of| have == of),
            some: servers(|have, of| 0 < have && have < of),
            none: servers(|have, _| have == 0),
        }
    }
}

impl Duplication {
    fn of(answers: &[(&Surface, &Assessment)]) -> Self {
        let tools = answers
            .iter()
            .map(|(surface, _)| surface.tools().len())
            .sum();
        let mut exact = HashMap::<Digest, Vec<usize>>::new();
        for (server, (surface, _)) in answers.iter().enumerate() {
            for tool in surface.tools().iter().map(|tool| tool.normal()) {
                if tool["description"]
                    .as_str()
                    .is_some_and(|text| !text.trim().is_empty())
                {
                    exact
                        .entry(Digest::of_json(&json!([
                            tool["description"],
                            tool["inputSchema"]
                        ])))
                        .or_default()
                        .push(server);
                }
            }
        }
        // Numbered, since a server's own name may hold the slash that parts it from a tool's.
        let numbers: Vec<String> = (0..answers.len())
            .map(|server| server.to_string())
            .collect();
        let numbered: Vec<(&str, &Surface)> = numbers
            .iter()
            .zip(answers)
            .map(|(number, answer)| (&**number, answer.0))
            .collect();
        let server_of = |tool: &String| tool.split('/').next()?.parse().ok();
        let near = duplicates(&numbered)
            .into_iter()
            .map(|group| group.tools.iter().filter_map(server_of).collect());

        let [exact_within, exact_across] =
            within_and_across(exact.into_values()).map(|count| OfTools::new(count, tools));
        let [near_within, near_across] =
            within_and_across(near).map(|count| OfTools::new(count, tools));
        Self {
            exact_within,
            exact_across,
            near_within,
            near_across,
        }
    }
}

/// Each group gives the server of each of its tools. Counts the tools with a fellow on their own server, and on another.
fn within_and_across(groups: impl Iterator<Item = Vec<usize>>) -> [usize; 2] {
    groups.fold([0, 0], |[within, across], mut servers| {
        servers.sort_unstable();
        let together: usize = servers
            .chunk_by(|a, b| a == b)
            .map(<[_]>::len)
            .filter(|tools| *tools > 1)
            .sum();
        [
            within + together,
            across
                + if servers.first() == servers.last() {
                    0
                } else {
                    servers.len()
                },
        ]
    })
}
