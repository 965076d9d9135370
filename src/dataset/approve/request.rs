//! What is asked of an approval, and why it can fail.

use std::collections::BTreeSet;

use crate::dataset::DatasetError;
use crate::dataset::commit::CommitError;
use crate::drift::{Impact, Impacts};
use crate::text::label;

#[derive(Debug, thiserror::Error)]
pub enum ApproveError {
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error(
        "no check is recorded, so there is nothing to approve. Run `driftlog check` first. To keep \
         the baseline alone, with no recorded days, add --no-record"
    )]
    NoCheck,
    #[error("the last check did not list a server {:?}. It listed: {}", label(.0), .1.join(", "))]
    UnknownServer(String, Vec<String>),
    #[error("{} did not answer the last check, so there is nothing of it to approve", label(.0))]
    NoAnswer(String),
    #[error("{} answered the last check, so approve it by its name, without --unanswered", label(.0))]
    HasAnswer(String),
    #[error("no tool {:?} was seen or approved. Write --tool SERVER/TOOL", label(.0))]
    UnknownTool(String),
    #[error(
        "the pattern {:?} matches no server that answered, and no tool of an adopted one. Write \
         SERVER or SERVER/TOOL, with * for any text. These answered: {}",
        label(.0),
        .1.join(", ")
    )]
    NoMatch(String, Vec<String>),
    #[error("{} has no text in the baseline yet, so it can be approved only as a whole", label(.0))]
    NotAdopted(String),
    #[error("{} is named, but --only or --changed-from leaves it out. Drop one of the two", label(.0))]
    LeftOut(String),
}

#[derive(Default)]
pub struct ApprovalRequest {
    /// Every server that answered is approved, whatever else is named.
    pub takes_all: bool,
    /// Each is `SERVER` or `SERVER/TOOL`, or a pattern of either.
    pub servers: Vec<String>,
    /// Each is `SERVER`, `SERVER/TOOL` or the bare name of a tool, or a pattern of the last two.
    pub tools: Vec<String>,
    /// Servers that a standalone baseline is to accept without an answer.
    pub unanswered: Vec<String>,
    /// Where it is given, no other server is approved.
    pub only: Option<BTreeSet<String>>,
    /// Where it is given, a change is approved only if all of its impacts are among these.
    pub impacts: Option<BTreeSet<Impact>>,
    pub by: Option<String>,
    pub note: Option<String>,
}

impl ApprovalRequest {
    pub fn is_for_everything(&self) -> bool {
        self.is_for_every_server() && self.only.is_none() && self.impacts.is_none()
    }

    pub(super) fn is_for_every_server(&self) -> bool {
        let names_nothing =
            self.servers.is_empty() && self.tools.is_empty() && self.unanswered.is_empty();
        self.takes_all || names_nothing
    }

    pub(super) fn allows(&self, server: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(server))
    }

    pub(super) fn allows_impact(&self, impact: Impact) -> bool {
        let listed = self.impacts.as_ref();
        listed.is_none_or(|listed| listed.contains(&impact))
    }

    pub(super) fn allows_impacts(&self, impacts: &Impacts) -> bool {
        impacts.iter().all(|impact| self.allows_impact(impact))
    }
}
