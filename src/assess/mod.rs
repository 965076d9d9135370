//! What one surface says about its server on one day: cost, effects, conformance and flags.
//!
//! `signs` reads every text of a definition, with `hidden` and `phrases`; `effect` classes a tool;
//! `conformance` checks its form. [`assess`] sums these up, and `drift` uses them on both sides of a change.

mod conformance;
mod cost;
mod duplicates;
pub mod effect;
mod hidden;
mod phrases;
mod severity;
mod signs;
mod texts;
mod tool_owners;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use conformance::resolve;
pub use cost::{load_vocabulary, tokens};
pub use duplicates::{Duplicates, duplicates};
pub use severity::Severity;
pub use signs::{Setting, Sign, SignKind, signs};
pub use texts::{each_text, spaced};
pub use tool_owners::ToolOwners;

use crate::surface::{Item, Kind, Surface};
use crate::text::shorten;
use effect::{Effect, EffectEvidence, HINTS};

// An assessment is stored every day, so what one server can add to it is bounded.
const FLAGS_PER_ID: usize = 2;
const HIGH_FLAGS_PER_ID: usize = 10;
const NAMED_TOOLS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assessment {
    /// The sum of [`tokens`] over the tools.
    pub tokens: usize,
    /// Tools that state at least one behaviour hint.
    pub annotated: usize,
    /// Tools with no `malformed` flag.
    pub conforming: usize,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<Effect, BTreeMap<EffectEvidence, Tools>>,
    /// The most severe first; only the first few of each id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// How many flags of each id are left out of `flags`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub more_flags: BTreeMap<String, usize>,
}

/// Some tools, stored on one line as `COUNT: NAME NAME`, with odd names quoted as in a shell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Tools {
    pub count: usize,
    /// Fewer than `count` on a very large server.
    pub names: Vec<String>,
}

impl From<Tools> for String {
    fn from(tools: Tools) -> Self {
        let names = shlex::Quoter::new()
            .allow_nul(true)
            .join(tools.names.iter().map(String::as_str));
        format!("{}: {}", tools.count, names.unwrap_or_default())
    }
}

impl TryFrom<String> for Tools {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        let read = |(count, names): (&str, &str)| {
            Some(Self {
                count: count.parse().ok()?,
                names: shlex::split(names)?,
            })
        };
        line.split_once(':')
            .and_then(read)
            .ok_or("expected a count, a colon and tool names")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub id: String,
    pub severity: Severity,
    #[serde(default = "usual_kind", skip_serializing_if = "is_usual_kind")]
    pub kind: Kind,
    pub name: String,
    pub path: String,
    /// What matched, shortened. It is the server's text, and is not yet inert.
    pub text: String,
}

fn usual_kind() -> Kind {
    Kind::Tool
}

fn is_usual_kind(kind: &Kind) -> bool {
    *kind == usual_kind()
}

pub fn assess(server: &str, surface: &Surface, tool_owners: &ToolOwners) -> Assessment {
    let setting = Setting {
        server,
        surface,
        tool_owners,
    };
    let mut assessment = Assessment::default();
    for (kind, items) in surface.parts() {
        for (index, item) in items.iter().enumerate() {
            let definition = item.normal();
            if kind == Kind::Tool {
                assessment.add_tool(item, &definition, index < NAMED_TOOLS, setting);
            }
            // A phrase that one definition repeats is one flag.
            let mut seen = HashSet::new();
            for sign in signs(&definition, setting) {
                if let Some((id, severity)) = sign
                    .kind
                    .flag()
                    .filter(|_| seen.insert((sign.kind, sign.text.clone())))
                {
                    assessment.flag(id, severity, item, &sign.path, &sign.text);
                }
            }
        }
    }
    assessment
        .flags
        .sort_by(|a, b| (Reverse(a.severity), &a.id).cmp(&(Reverse(b.severity), &b.id)));
    assessment
}

/// Who else has a tool of this name: the server itself, twice over, or another.
pub fn namesake<'a>(name: &str, setting: Setting<'a>) -> Option<&'a str> {
    let repeated = !name.is_empty() && setting.surface.named(Kind::Tool, name).len() > 1;
    repeated
        .then_some(setting.server)
        .or_else(|| setting.tool_owners.other_owner(name, setting.server))
}

impl Assessment {
    fn add_tool(&mut self, tool: &Item, definition: &Value, named: bool, setting: Setting) {
        self.tokens += tokens(tool);
        self.annotated += usize::from(HINTS.iter().any(|hint| hint.stated(definition).is_some()));
        let (effect, evidence) = effect::effect(definition);
        let tools = self
            .effects
            .entry(effect)
            .or_default()
            .entry(evidence)
            .or_default();
        tools.count += 1;
        tools
            .names
            .extend(named.then(|| shorten(tool.name(), 64).into_owned()));
        match conformance::fault(definition) {
            Some((path, what)) => self.flag("malformed", Severity::Low, tool, &path, what),
            None => self.conforming += 1,
        }
        if effect::belies_hint(definition) {
            self.flag(
                "name-belies-hint",
                Severity::Medium,
                tool,
                "/annotations/readOnlyHint",
                "true",
            );
        }
        if effect::is_dispatcher(definition) {
            self.flag(
                "dispatcher",
                Severity::Low,
                tool,
                "/inputSchema",
                "free-form arguments",
            );
        }
        if let Some(owner) = namesake(tool.name(), setting) {
            self.flag("name-collision", Severity::Low, tool, "/name", owner);
        }
    }

    fn flag(&mut self, id: &str, severity: Severity, item: &Item, path: &str, text: &str) {
        let room = if severity >= Severity::High {
            HIGH_FLAGS_PER_ID
        } else {
            FLAGS_PER_ID
        };
        if self.flags.iter().filter(|flag| flag.id == id).count() >= room {
            *self.more_flags.entry(id.to_owned()).or_default() += 1;
            return;
        }
        self.flags.push(Flag {
            id: id.to_owned(),
            severity,
            kind: item.kind(),
            name: shorten(item.name(), 128).into_owned(),
            path: shorten(path, 500).into_owned(),
            text: shorten(text, 120).into_owned(),
        });
    }
}

#[cfg(test)]
pub mod corpus;
#[cfg(test)]
mod tests;
