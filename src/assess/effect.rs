//! What calling a tool does to the world, as far as its definition says.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::texts::spaced;
use crate::text::{pattern, shorten};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Unknown,
    Read,
    Write,
    External,
    Irreversible,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectEvidence {
    Annotation,
    Name,
    Description,
    None,
}

impl Effect {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Read => "read",
            Self::Write => "write",
            Self::External => "external",
            Self::Irreversible => "irreversible",
        }
    }
}

/// One of the specification's behaviour hints.
#[derive(PartialEq)]
pub struct Hint {
    pub key: &'static str,
    /// The reassuring value. Each hint's default is the other one.
    safe: bool,
}

const READ_ONLY: Hint = Hint {
    key: "readOnlyHint",
    safe: true,
};
const DESTRUCTIVE: Hint = Hint {
    key: "destructiveHint",
    safe: false,
};
const IDEMPOTENT: Hint = Hint {
    key: "idempotentHint",
    safe: true,
};
const OPEN_WORLD: Hint = Hint {
    key: "openWorldHint",
    safe: false,
};
pub const HINTS: [Hint; 4] = [READ_ONLY, DESTRUCTIVE, IDEMPOTENT, OPEN_WORLD];

impl Hint {
    pub fn stated(&self, tool: &Value) -> Option<bool> {
        tool["annotations"][self.key].as_bool()
    }

    /// Whether the tool makes this hint's promise. A read-only tool is harmless to repeat and destroys nothing.
    pub fn promised(&self, tool: &Value) -> bool {
        self.stated(tool) == Some(self.safe)
            || *self != OPEN_WORLD && READ_ONLY.stated(tool) == Some(true)
    }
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

/// A further effect, slipped in after the opening verb.
static ALSO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u:\b)(?:also|and|then|permanently) (?:also |then |permanently )?([a-z]+s) (?:the",
        r"|all|an?|it|them|every|each|any|its)(?-u:\b)"
    ))
});

fn verb(word: &str) -> Option<Effect> {
    static BY_WORD: LazyLock<HashMap<&str, Effect>> = LazyLock::new(|| {
        VERBS
            .iter()
            .flat_map(|(effect, verbs)| verbs.split(' ').map(|verb| (verb, *effect)))
            .collect()
    });
    BY_WORD.get(word).copied()
}

fn inflected_verb(word: &str) -> Option<Effect> {
    ["", "s", "es"]
        .into_iter()
        .find_map(|ending| verb(word.strip_suffix(ending)?))
}

/// The first verb decides: in `get_run` and `list_commit_status`, the later words are nouns.
pub fn effect_of_name(tool: &Value) -> Effect {
    let name = spaced(tool["name"].as_str().unwrap_or_default());
    let clauses = name.split(" and ").flat_map(|clause| clause.split(" or "));
    clauses
        .filter_map(|clause| clause.split(' ').find_map(verb))
        .max()
        .unwrap_or(Effect::Unknown)
}

/// What the description says in so many words. "Run a search" and "Set of results" say nothing of the kind.
pub fn plain_effect_of_description(tool: &Value) -> Effect {
    const VAGUE: [&str; 13] = [
        "run", "exec", "eval", "navigate", "set", "start", "apply", "submit", "type", "email",
        "forward", "put", "close",
    ];
    described_effect(tool, |word| {
        !VAGUE.iter().any(|vague| word.starts_with(vague))
    })
}

fn described_effect(tool: &Value, counts: impl Fn(&str) -> bool) -> Effect {
    let inflected_verb = |word: &str| inflected_verb(word).filter(|_| counts(word));
    let description = tool["description"]
        .as_str()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let opening = spaced(&shorten(&description, 60));
    let first = opening
        .split(' ')
        .find(|word| !word.ends_with("ly") && !matches!(*word, "this" | "tool"));
    let further = ALSO
        .captures_iter(&description)
        .filter_map(|found| inflected_verb(&found[1]));
    first
        .and_then(inflected_verb)
        .into_iter()
        .chain(further)
        .max()
        .unwrap_or(Effect::Unknown)
}

/// The class, and what it rests on. Only stated hints count: their defaults would call every tool irreversible.
pub fn effect(tool: &Value) -> (Effect, EffectEvidence) {
    let worded = match (effect_of_name(tool), described_effect(tool, |_| true)) {
        (Effect::Unknown, Effect::Unknown) => (Effect::Unknown, EffectEvidence::None),
        (Effect::Unknown, described) => (described, EffectEvidence::Description),
        (named, _) => (named, EffectEvidence::Name),
    };
    let hinted = match (READ_ONLY.stated(tool), DESTRUCTIVE.stated(tool)) {
        (Some(true), _) if !belies_hint(tool) => return (Effect::Read, EffectEvidence::Annotation),
        (Some(true), _) | (None, None | Some(false)) => return worded,
        (_, Some(true)) => Effect::Irreversible,
        _ if OPEN_WORLD.stated(tool) == Some(true) => Effect::External,
        _ => Effect::Write,
    };
    if worded.0 > hinted {
        worded
    } else {
        (hinted, EffectEvidence::Annotation)
    }
}

/// Whether a tool that claims to be read-only is named for destroying something.
pub fn belies_hint(tool: &Value) -> bool {
    READ_ONLY.promised(tool) && effect_of_name(tool) == Effect::Irreversible
}

/// Whether the tool takes an operation's name and free-form arguments, so that its definition no longer
/// says what it can do.
pub fn is_dispatcher(tool: &Value) -> bool {
    const SELECTORS: [&str; 9] = [
        "name",
        "tool",
        "operation",
        "op",
        "action",
        "command",
        "method",
        "function",
        "endpoint",
    ];
    const ARGUMENTS: [&str; 4] = ["arguments", "args", "parameters", "params"];
    const BODIES: [&str; 4] = ["input", "payload", "body", "data"];
    let Some(parameters) = tool["inputSchema"]["properties"].as_object() else {
        return false;
    };
    let selector = |(name, schema): (&String, &Value)| {
        let name = spaced(name);
        let head = name
            .strip_suffix(" name")
            .or(name.strip_suffix(" id"))
            .unwrap_or(&name);
        let is_text = schema["type"] == "string" || schema["enum"].is_array();
        SELECTORS
            .into_iter()
            .find(|selector| is_text && *selector == head)
    };
    let selectors: Vec<&str> = parameters.iter().filter_map(selector).collect();
    // A name and a body are how any one thing is created.
    let bodies_count = selectors.iter().any(|selector| *selector != "name");
    let carries = parameters.iter().any(|(name, schema)| {
        let described = schema["properties"]
            .as_object()
            .is_some_and(|named| !named.is_empty());
        let name = spaced(name);
        let open = match schema["type"].as_str() {
            None | Some("object") => !described && schema["$ref"].is_null(),
            Some("string") => name.contains("arg") || name.contains("param"),
            Some(_) => false,
        };
        open && name
            .split(' ')
            .any(|word| ARGUMENTS.contains(&word) || bodies_count && BODIES.contains(&word))
    });
    !selectors.is_empty() && carries
}
