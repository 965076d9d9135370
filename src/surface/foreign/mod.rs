//! The digests that other public records compute, so that a surface here can be held against theirs.
//!
//! `body` picks the fields that each format hashes, and `plain` makes them what an ordinary JSON parser
//! would have read. Where a format gives no digest, neither does driftlog.

mod body;
mod plain;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Digest, Item, Kind};
use crate::text::label;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DigestFormat {
    Mtl1,
    Heldfast,
    AgentAvow,
    Rugsnare,
    RugsnareBefore15,
    Vercel,
}

/// Why a format has no digest for an input.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Refusal {
    /// The format's own code, where it has one.
    pub refused: &'static str,
    pub reason: String,
}

pub type Answer = Result<String, Refusal>;

fn refuse<T>(refused: &'static str, reason: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal {
        refused,
        reason: reason.into(),
    })
}

impl DigestFormat {
    /// The five records, each in its current format.
    pub const CURRENT: [Self; 5] = [
        Self::Mtl1,
        Self::Heldfast,
        Self::AgentAvow,
        Self::Rugsnare,
        Self::Vercel,
    ];
    pub const ALL: [Self; 6] = [
        Self::Mtl1,
        Self::Heldfast,
        Self::AgentAvow,
        Self::Rugsnare,
        Self::RugsnareBefore15,
        Self::Vercel,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mtl1 => "mtl1",
            Self::Heldfast => "heldfast",
            Self::AgentAvow => "agentavow_v1",
            Self::Rugsnare => "rugsnare",
            Self::RugsnareBefore15 => "rugsnare_before_1_5",
            Self::Vercel => "vercel_ai",
        }
    }

    /// One tool's digest. MTL/1 has none, so there it is that of a set holding only this tool.
    fn of_tool(self, tool: &Item) -> Answer {
        let definition = tool.definition();
        let hex = |body: Value| plain::digest(body).map(|digest| digest.hex());
        match self {
            Self::Mtl1 => mtl1(std::slice::from_ref(tool)),
            Self::Heldfast => hex(body::heldfast(&definition)?),
            Self::AgentAvow => plain::digest(body::agentavow(&definition)).map(String::from),
            Self::Rugsnare => hex(body::rugsnare(&definition, true)),
            Self::RugsnareBefore15 => hex(body::rugsnare(&definition, false)),
            Self::Vercel => {
                Ok(URL_SAFE_NO_PAD.encode(Digest::of_bytes(body::vercel(&definition)?).bytes()))
            }
        }
    }

    /// Each tool's digest, in order. None for MTL/1, which hashes only the set.
    pub fn of_tools(self, tools: &[Item]) -> Option<Vec<Answer>> {
        let answers: Vec<Answer> = match self {
            Self::Mtl1 => return None,
            _ => tools.iter().map(|tool| self.of_tool(tool)).collect(),
        };
        // Vercel's client takes a list whole or not at all.
        let is_rejected = |answer: &Answer| {
            answer
                .as_ref()
                .is_err_and(|why| why.refused == body::REJECTED)
        };
        Some(match answers.iter().find(|answer| is_rejected(answer)) {
            Some(rejection) => vec![rejection.clone(); tools.len()],
            None => answers,
        })
    }

    /// The digest of the whole tool set, for the formats that have one.
    pub fn of_set(self, tools: &[Item]) -> Option<Answer> {
        match self {
            Self::Mtl1 => Some(mtl1(tools)),
            Self::RugsnareBefore15 => {
                // By code point, which is a surface's own order.
                let bodies = tools
                    .iter()
                    .map(|tool| body::rugsnare(&tool.definition(), false));
                Some(plain::digest(bodies.collect()).map(|digest| digest.hex()))
            }
            _ => None,
        }
    }
}

impl Serialize for DigestFormat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// The current formats in which a change moves no digest. All of them hash tools only, and all see a
/// tool come, go or take another name. One that has no digest on either side sees nothing.
pub fn missed(before: Option<&Item>, after: Option<&Item>) -> Vec<DigestFormat> {
    let misses = |format: &DigestFormat| match (before, after) {
        (Some(item), _) | (_, Some(item)) if item.kind() != Kind::Tool => true,
        (Some(before), Some(after)) if before.name() == after.name() => {
            format.of_tool(before).ok() == format.of_tool(after).ok()
        }
        _ => false,
    };
    DigestFormat::CURRENT.into_iter().filter(misses).collect()
}

/// The key under which AgentAvow files a tool's digest.
pub fn agentavow_key(name: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'=');
    let encoded = utf8_percent_encode(name, UNSAFE).to_string();
    match encoded.len() {
        ..=128 => format!("tool:{encoded}"),
        _ => format!(
            "tool:{}~{}",
            &encoded[..96],
            &Digest::of_bytes(name).hex()[..16]
        ),
    }
}

fn mtl1(tools: &[Item]) -> Answer {
    let mut sorted: Vec<&Item> = tools.iter().collect();
    sorted.sort_by(|a, b| a.name().encode_utf16().cmp(b.name().encode_utf16()));
    if sorted.first().is_none_or(|first| first.name().is_empty()) {
        return match sorted.is_empty() {
            true => refuse("MTL-SUBJ-002", "there are no tools"),
            false => refuse("MTL-SUBJ-001", "a tool has no name"),
        };
    }
    if let Some(pair) = sorted
        .windows(2)
        .find(|pair| pair[0].name() == pair[1].name())
    {
        return refuse(
            "MTL-SUBJ-003",
            format!("two tools are named {}", label(pair[0].name())),
        );
    }
    let mut bodies = Vec::new();
    for tool in sorted {
        let body = body::mtl1(&tool.definition());
        if !plain::has_only_safe_integers(&body) {
            let what = "a number with a fraction or an exponent, or beyond 2^53 - 1";
            return refuse("MTL-NUM-001", format!("{} has {what}", label(tool.name())));
        }
        bodies.push(body);
    }
    Ok(format!(
        "sha256-{}",
        STANDARD.encode(plain::digest(bodies.into())?.bytes())
    ))
}

#[cfg(test)]
mod tests;
