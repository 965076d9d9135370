//! The digest formats of other records, and how each is computed.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;
use strum::IntoStaticStr;

use super::refusal::{DigestRefusal, DigestResult};
use super::{fields, plain};
use crate::surface::{Digest, Item, Kind};
use crate::text::label;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(into = "&'static str")]
pub enum DigestFormat {
    #[strum(serialize = "mtl1")]
    Mtl1,
    #[strum(serialize = "heldfast")]
    Heldfast,
    #[strum(serialize = "agentavow_v1")]
    AgentAvow,
    #[strum(serialize = "rugsnare")]
    Rugsnare,
    #[strum(serialize = "rugsnare_before_1_5")]
    RugsnareBefore15,
    #[strum(serialize = "vercel_ai")]
    Vercel,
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
        self.into()
    }

    /// One tool's digest. MTL/1 hashes only sets, so there it is the digest of a set of one.
    pub(super) fn of_tool(self, tool: &Item) -> DigestResult {
        let definition = tool.definition();
        match self {
            Self::Mtl1 => mtl1_digest(std::slice::from_ref(tool)),
            Self::Heldfast => hex_digest(fields::heldfast(&definition)?),
            Self::AgentAvow => Ok(plain::digest(fields::agentavow(&definition))?.to_string()),
            Self::Rugsnare => hex_digest(fields::rugsnare(&definition)),
            Self::RugsnareBefore15 => hex_digest(fields::rugsnare_before_1_5(&definition)),
            Self::Vercel => {
                let digest = Digest::of_bytes(fields::vercel(&definition)?);
                Ok(URL_SAFE_NO_PAD.encode(digest.bytes()))
            }
        }
    }

    /// Each tool's digest, in order. `None` for MTL/1, which hashes only the set.
    pub fn of_tools(self, tools: &[Item]) -> Option<Vec<DigestResult>> {
        if self == Self::Mtl1 {
            return None;
        }
        // Vercel's client rejects the whole list if one tool is invalid.
        if self == Self::Vercel {
            for tool in tools {
                if let Err(refusal) = fields::validate_for_vercel(&tool.definition()) {
                    return Some(vec![Err(refusal); tools.len()]);
                }
            }
        }
        Some(tools.iter().map(|tool| self.of_tool(tool)).collect())
    }

    /// The digest of the whole tool set, for the formats that have one.
    pub fn of_set(self, tools: &[Item]) -> Option<DigestResult> {
        match self {
            Self::Mtl1 => Some(mtl1_digest(tools)),
            Self::RugsnareBefore15 => {
                // rugsnare sorts names by code point, and a surface is already in that order.
                let hashed = tools
                    .iter()
                    .map(|tool| fields::rugsnare_before_1_5(&tool.definition()));
                Some(hex_digest(hashed.collect()))
            }
            _ => None,
        }
    }
}

/// The current formats that would not notice this change. `before` is `None` for an item that was
/// added, and `after` for one that was removed.
pub fn missed(before: Option<&Item>, after: Option<&Item>) -> Vec<DigestFormat> {
    // Every format hashes tools only.
    let is_not_a_tool = |item: &Item| item.kind() != Kind::Tool;
    if before.is_some_and(is_not_a_tool) || after.is_some_and(is_not_a_tool) {
        return DigestFormat::CURRENT.to_vec();
    }
    // Every format notices a tool that is added, removed or renamed.
    let (Some(before), Some(after)) = (before, after) else {
        return Vec::new();
    };
    if before.name() != after.name() {
        return Vec::new();
    }
    // A format that has no digest for either side notices nothing.
    DigestFormat::CURRENT
        .into_iter()
        .filter(|format| format.of_tool(before).ok() == format.of_tool(after).ok())
        .collect()
}

/// The key under which AgentAvow files a tool's digest.
pub fn agentavow_key(name: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'=');
    let encoded = utf8_percent_encode(name, ESCAPED).to_string();
    if encoded.len() <= 128 {
        return format!("tool:{encoded}");
    }
    let name_hash = Digest::of_bytes(name).hex();
    format!("tool:{}~{}", &encoded[..96], &name_hash[..16])
}

fn hex_digest(hashed: Value) -> DigestResult {
    Ok(plain::digest(hashed)?.hex())
}

fn mtl1_digest(tools: &[Item]) -> DigestResult {
    let mut sorted: Vec<&Item> = tools.iter().collect();
    sorted.sort_by(|a, b| a.name().encode_utf16().cmp(b.name().encode_utf16()));
    validate_mtl1_names(&sorted)?;

    let mut hashed_tools = Vec::new();
    for tool in sorted {
        let hashed = fields::mtl1(&tool.definition());
        if !plain::has_only_safe_integers(&hashed) {
            let reason = format!(
                "{} has a number with a fraction or an exponent, or beyond 2^53 - 1",
                label(tool.name())
            );
            return Err(DigestRefusal::new("MTL-NUM-001", reason));
        }
        hashed_tools.push(hashed);
    }
    let digest = plain::digest(hashed_tools.into())?;
    Ok(format!("sha256-{}", STANDARD.encode(digest.bytes())))
}

fn validate_mtl1_names(sorted_tools: &[&Item]) -> Result<(), DigestRefusal> {
    if sorted_tools.is_empty() {
        return Err(DigestRefusal::new("MTL-SUBJ-002", "there are no tools"));
    }
    if sorted_tools.iter().any(|tool| tool.name().is_empty()) {
        return Err(DigestRefusal::new("MTL-SUBJ-001", "a tool has no name"));
    }
    for pair in sorted_tools.windows(2) {
        if pair[0].name() == pair[1].name() {
            let reason = format!("two tools are named {}", label(pair[0].name()));
            return Err(DigestRefusal::new("MTL-SUBJ-003", reason));
        }
    }
    Ok(())
}
