//! What calling a tool does to the world, as far as its definition says.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoStaticStr;

use super::hints::{DESTRUCTIVE, OPEN_WORLD, READ_ONLY};
use super::texts::identifier_words;
use crate::text::{pattern, shorten};

/// Ordered from the least consequential to the most.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    Unknown,
    Read,
    Write,
    External,
    Irreversible,
}

impl Effect {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The part of a definition that decided its effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectEvidence {
    Annotation,
    Name,
    Description,
    None,
}

#[derive(Debug, PartialEq)]
pub struct EffectClass {
    pub effect: Effect,
    pub evidence: EffectEvidence,
}

const VERBS: [(Effect, &str); 4] = [
    (
        Effect::Read,
        "get list read search find query fetch retrieve return show describe view inspect lookup look check count \
         browse explain analyze analyse compare diff status info calculate convert resolve extract scrape crawl",
    ),
    (
        Effect::Write,
        "create add update edit write set put patch insert modify change move rename save apply install upgrade \
         commit merge fork append replace store scale start stop close click fill type press drag clear reset",
    ),
    (
        Effect::External,
        "send post publish push upload reply email notify share forward submit deploy invite execute exec run \
         evaluate eval navigate",
    ),
    (
        Effect::Irreversible,
        "delete remove destroy erase wipe purge truncate kill terminate uninstall revoke overwrite pay refund \
         purchase transfer",
    ),
];

/// Words that start like this often name no effect, as in "Run a search" and "Set of results".
const AMBIGUOUS_VERBS: [&str; 13] = [
    "run", "exec", "eval", "navigate", "set", "start", "apply", "submit", "type", "email",
    "forward", "put", "close",
];

static EFFECT_BY_VERB: LazyLock<HashMap<&str, Effect>> = LazyLock::new(|| {
    let mut by_verb = HashMap::new();
    for (effect, verbs) in VERBS {
        for verb in verbs.split(' ') {
            by_verb.insert(verb, effect);
        }
    }
    by_verb
});

/// Captures a verb later in a description, as in "Reads a page, then deletes it".
static LATER_VERB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u:\b)(?:also|and|then|permanently) (?:also |then |permanently )?([a-z]+s) (?:the",
        r"|all|an?|it|them|every|each|any|its)(?-u:\b)"
    ))
});

/// The tool's effect. The hints decide, unless the wording names a greater effect.
pub fn classify(tool: &Value) -> EffectClass {
    let by_wording = classify_by_wording(tool);
    let Some(effect) = effect_of_hints(tool) else {
        return by_wording;
    };
    // A read-only hint overrules the wording: `run_audit` may well only read.
    if effect != Effect::Read && by_wording.effect > effect {
        return by_wording;
    }
    EffectClass {
        effect,
        evidence: EffectEvidence::Annotation,
    }
}

/// Only stated hints count, because their defaults would make every tool irreversible.
fn effect_of_hints(tool: &Value) -> Option<Effect> {
    match (READ_ONLY.stated(tool), DESTRUCTIVE.stated(tool)) {
        (Some(true), _) if name_contradicts_read_only_hint(tool) => None,
        (Some(true), _) => Some(Effect::Read),
        (_, Some(true)) => Some(Effect::Irreversible),
        (None, _) => None,
        (Some(false), _) if OPEN_WORLD.stated(tool) == Some(true) => Some(Effect::External),
        (Some(false), _) => Some(Effect::Write),
    }
}

/// Whether a tool claims to be read-only, though its name says that it does something irreversible.
pub fn name_contradicts_read_only_hint(tool: &Value) -> bool {
    READ_ONLY.is_promised_by(tool) && effect_of_name(tool) == Effect::Irreversible
}

/// The name decides if it has a known verb. Otherwise the description does.
fn classify_by_wording(tool: &Value) -> EffectClass {
    let effect = effect_of_name(tool);
    if effect != Effect::Unknown {
        let evidence = EffectEvidence::Name;
        return EffectClass { effect, evidence };
    }
    let effect = greatest_effect(&description_verbs(tool));
    let evidence = match effect {
        Effect::Unknown => EffectEvidence::None,
        _ => EffectEvidence::Description,
    };
    EffectClass { effect, evidence }
}

/// The greatest effect among the name's clauses, such as the two in `find_and_delete`.
pub fn effect_of_name(tool: &Value) -> Effect {
    let name = identifier_words(tool["name"].as_str().unwrap_or_default());
    let clauses = name.split(" and ").flat_map(|clause| clause.split(" or "));
    // Only a clause's first verb counts: in `get_run` and `list_commit_status`, the others are nouns.
    clauses
        .filter_map(|clause| clause.split(' ').find_map(effect_of_verb))
        .max()
        .unwrap_or(Effect::Unknown)
}

/// The effect that the description states, leaving out verbs that often mean something else.
pub fn unambiguous_effect_of_description(tool: &Value) -> Effect {
    let mut verbs = description_verbs(tool);
    verbs.retain(|verb| !AMBIGUOUS_VERBS.iter().any(|start| verb.starts_with(start)));
    greatest_effect(&verbs)
}

/// The words that stand where a description's verbs would: its opening word, and any later verbs.
fn description_verbs(tool: &Value) -> Vec<String> {
    let description = tool["description"].as_str().unwrap_or_default();
    let description = description.to_ascii_lowercase();
    let opening = identifier_words(&shorten(&description, 60));
    let precedes_verb = |word: &str| word.ends_with("ly") || matches!(word, "this" | "tool");

    let mut verbs = Vec::new();
    if let Some(first) = opening.split(' ').find(|word| !precedes_verb(word)) {
        verbs.push(first.to_owned());
    }
    for captures in LATER_VERB.captures_iter(&description) {
        verbs.push(captures[1].to_owned());
    }
    verbs
}

fn greatest_effect(verbs: &[String]) -> Effect {
    verbs
        .iter()
        .filter_map(|verb| effect_of_inflected_verb(verb))
        .max()
        .unwrap_or(Effect::Unknown)
}

fn effect_of_verb(word: &str) -> Option<Effect> {
    EFFECT_BY_VERB.get(word).copied()
}

/// Also recognises forms such as `reads` and `searches`.
fn effect_of_inflected_verb(word: &str) -> Option<Effect> {
    ["", "s", "es"]
        .into_iter()
        .find_map(|ending| effect_of_verb(word.strip_suffix(ending)?))
}
