//! Decides which change to try next.
//!
//! Each try that gets somewhere new has a list of changes that may follow it, the likeliest first.
//! The search takes the likeliest change again and again. When that leads nowhere, it goes on from
//! wherever it has to depart least from the likeliest ones, which undoes the changes made since.

use std::collections::{BTreeSet, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::draft::{Draft, HintSource};
use super::fixes::{lists_tools, propose};
use super::hints::PackageHints;
use crate::capture::{ProbeResult, Status};
use crate::probe::stable_lines;
use crate::text::pattern;
use crate::watchlist::credentials;
use crate::watchlist::{Program, Target};

const MAX_ROUNDS: usize = 16;
/// Each of these takes the whole start-up time-out.
const MAX_SILENT_ROUNDS: usize = 3;

static REJECTS_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:unknown|unrecogni[sz]ed|unexpected(?: extra)?|no such|too many) (?:option|flag|(?:sub)?command|arg)|no command registered|no flag registered|provided but not defined",
    )
});

/// One repair of an entry.
#[derive(Serialize)]
pub struct RepairRound {
    /// How the try that this repair went on from had ended.
    pub after: Status,
    /// The variables and arguments that the repair added or changed.
    pub supplied: Vec<String>,
    pub source: HintSource,
    /// It did not help, so the entry does not have it.
    pub undone: bool,
}

/// One try of the server.
struct RepairTry {
    draft: Draft,
    result: ProbeResult,
    /// The try that it went on from. The first has none.
    parent: Option<usize>,
    /// How many likelier changes were passed over on the way here, and since.
    detours: usize,
    /// Whether its change made a difference, and was not refused.
    got_further: bool,
    untried: VecDeque<Draft>,
}

/// A change that is about to be tried.
pub struct RepairGuess {
    draft: Draft,
    parent: usize,
}

impl RepairGuess {
    pub fn program(&self) -> Program {
        self.draft.program()
    }
}

/// The best try of a search.
pub struct Repaired {
    pub program: Program,
    pub result: ProbeResult,
    pub rounds: Vec<RepairRound>,
}

pub struct RepairSearch {
    hints: PackageHints,
    /// In order. The first is the entry as it was given.
    tries: Vec<RepairTry>,
}

impl RepairSearch {
    pub fn new(program: Program, result: ProbeResult, hints: PackageHints) -> Self {
        let draft = Draft::new(program);
        let first = RepairTry {
            untried: propose(&draft, &result, &hints).into(),
            draft,
            result,
            parent: None,
            detours: 0,
            got_further: true,
        };
        Self {
            hints,
            tries: vec![first],
        }
    }

    /// `None` once the server has listed its tools, or nothing is left to try.
    pub fn next_guess(&mut self) -> Option<RepairGuess> {
        if self.is_over() {
            return None;
        }
        loop {
            // Of equals, the latest try comes first.
            let open = (0..self.tries.len())
                .rev()
                .filter(|&index| !self.tries[index].untried.is_empty());
            let parent = open.min_by_key(|&index| self.tries[index].detours)?;
            let draft = self.tries[parent].untried.pop_front()?;
            if self.is_worth_trying(&draft.program()) {
                return Some(RepairGuess { draft, parent });
            }
        }
    }

    fn is_over(&self) -> bool {
        let rounds = &self.tries[1..];
        let silent_rounds = rounds.iter().filter(|tried| was_silent(&tried.result));
        self.tries.iter().any(|tried| lists_tools(&tried.result))
            || rounds.len() >= MAX_ROUNDS
            || silent_rounds.count() >= MAX_SILENT_ROUNDS
    }

    fn is_worth_trying(&self, program: &Program) -> bool {
        let mut earlier = self.tries.iter().map(|tried| tried.draft.program());
        let is_new = !earlier.any(|tried| tried == *program);
        // A watchlist with an entry that seems to hold a credential would not load.
        is_new && credentials::find(&Target::Program(program.clone())).is_empty()
    }

    pub fn record(&mut self, guess: RepairGuess, result: ProbeResult) {
        let parent = &mut self.tries[guess.parent];
        let detours = parent.detours;
        parent.detours += 1;

        let got_further = got_further(&parent.result, &result);
        let mut untried = VecDeque::new();
        if got_further {
            untried = propose(&guess.draft, &result, &self.hints).into();
        }
        self.tries.push(RepairTry {
            draft: guess.draft,
            result,
            parent: Some(guess.parent),
            detours,
            got_further,
            untried,
        });
    }

    pub fn finish(mut self) -> Repaired {
        let best = self.best_try();
        let kept: BTreeSet<usize> =
            std::iter::successors(Some(best), |&index| self.tries[index].parent).collect();
        let mut rounds = Vec::new();
        for (index, tried) in self.tries.iter().enumerate() {
            if let Some(parent) = tried.parent {
                rounds.push(RepairRound {
                    after: self.tries[parent].result.fetch_status,
                    supplied: tried.draft.supplied.clone(),
                    source: tried.draft.source,
                    undone: !kept.contains(&index),
                });
            }
        }
        let best = self.tries.swap_remove(best);
        Repaired {
            program: best.draft.program(),
            result: best.result,
            rounds,
        }
    }

    /// The try that listed tools, or else the one that says most about why none did.
    fn best_try(&self) -> usize {
        let first_with = |status| {
            let mut results = self.tries.iter().map(|tried| &tried.result);
            results.position(|result| result.fetch_status == status)
        };
        let mut results = self.tries.iter().map(|tried| &tried.result);
        results
            .position(lists_tools)
            .or_else(|| first_with(Status::Ok))
            .or_else(|| first_with(Status::NeedsNetwork))
            .unwrap_or_else(|| self.end_of_likeliest_path())
    }

    /// A guess from the package's files may only have broken the start in a new way, so it is left out.
    fn end_of_likeliest_path(&self) -> usize {
        let mut end = 0;
        for (index, tried) in self.tries.iter().enumerate() {
            let was_needed = matches!(
                tried.draft.source,
                HintSource::Output | HintSource::Executables
            );
            if tried.parent == Some(end) && tried.got_further && was_needed {
                end = index;
            }
        }
        end
    }
}

fn was_silent(result: &ProbeResult) -> bool {
    matches!(
        result.fetch_status,
        Status::Timeout | Status::StartedHttpServer
    )
}

/// Whether a change made the server end in another way, other than by refusing the change.
fn got_further(before: &ProbeResult, after: &ProbeResult) -> bool {
    if after.fetch_status == Status::InstallFailed {
        return false;
    }
    let lines_before = stable_lines(&before.printed);
    let lines_after = stable_lines(&after.printed);
    let mut new_lines = lines_after.difference(&lines_before);
    let is_refused = new_lines.any(|line| REJECTS_ARGUMENT.is_match(line));
    let is_same = before.fetch_status == after.fetch_status && lines_before == lines_after;
    !is_refused && !is_same
}
