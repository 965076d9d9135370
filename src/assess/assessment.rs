//! The summary of one surface, which is stored every day.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conformance::first_violation;
use super::cost::tokens;
use super::dispatcher::is_dispatcher;
use super::effect::{Effect, EffectEvidence, classify, name_contradicts_read_only_hint};
use super::hints::HINTS;
use super::scan::signs;
use super::severity::Severity;
use super::sign::FlagKind;
use super::tool_owners::{ServerContext, ToolOwners};
use crate::surface::{Item, Kind, Surface};
use crate::text::shorten;

// These bound what one server can add to the dataset each day.
const MAX_FLAGS_PER_ID: usize = 2;
pub const MAX_HIGH_FLAGS_PER_ID: usize = 10;
const MAX_LISTED_TOOLS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assessment {
    /// The sum of [`tokens`] over the tools.
    pub tokens: usize,
    /// How many tools state at least one behaviour hint.
    pub annotated: usize,
    /// How many tools have no `malformed` flag.
    pub conforming: usize,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<Effect, BTreeMap<EffectEvidence, ToolGroup>>,
    /// The first few flags of each id, most severe first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// How many flags of each id are left out of `flags`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub more_flags: BTreeMap<String, usize>,
}

/// Tools with the same effect and evidence. They are stored on one line as `COUNT: NAME NAME`, with
/// unusual names quoted as in a shell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ToolGroup {
    pub count: usize,
    /// On a very large server there are fewer names than `count`.
    pub names: Vec<String>,
}

impl From<ToolGroup> for String {
    fn from(group: ToolGroup) -> Self {
        let names = shlex::Quoter::new()
            .allow_nul(true)
            .join(group.names.iter().map(String::as_str));
        format!("{}: {}", group.count, names.unwrap_or_default())
    }
}

impl TryFrom<String> for ToolGroup {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        const MALFORMED: &str = "expected a count, a colon and tool names";
        let (count, names) = line.split_once(':').ok_or(MALFORMED)?;
        Ok(Self {
            count: count.parse().map_err(|_| MALFORMED)?,
            names: shlex::split(names).ok_or(MALFORMED)?,
        })
    }
}

/// Something in one item that a reviewer should look at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub id: String,
    pub severity: Severity,
    #[serde(default = "default_kind", skip_serializing_if = "is_default_kind")]
    pub kind: Kind,
    pub name: String,
    pub path: String,
    /// What matched, shortened. This is the server's text, so make it inert before showing it.
    pub text: String,
}

fn default_kind() -> Kind {
    Kind::Tool
}

fn is_default_kind(kind: &Kind) -> bool {
    *kind == default_kind()
}

pub fn assess(server: &str, surface: &Surface, tool_owners: &ToolOwners) -> Assessment {
    let context = ServerContext {
        server,
        surface,
        tool_owners,
    };
    let mut assessment = Assessment::default();
    for (kind, items) in surface.parts() {
        for (index, item) in items.iter().enumerate() {
            let definition = item.normal();
            if kind == Kind::Tool {
                assessment.count_tool(item, &definition, index);
                assessment.check_tool(item, &definition, context);
            }
            assessment.flag_signs(item, &definition, context);
        }
    }
    assessment
        .flags
        .sort_by(|a, b| (Reverse(a.severity), &a.id).cmp(&(Reverse(b.severity), &b.id)));
    assessment
}

impl Assessment {
    /// `index` is the tool's position among the server's tools.
    fn count_tool(&mut self, tool: &Item, definition: &Value, index: usize) {
        self.tokens += tokens(tool);
        if HINTS.iter().any(|hint| hint.stated(definition).is_some()) {
            self.annotated += 1;
        }

        let class = classify(definition);
        let by_evidence = self.effects.entry(class.effect).or_default();
        let group = by_evidence.entry(class.evidence).or_default();
        group.count += 1;
        if index < MAX_LISTED_TOOLS {
            group.names.push(shorten(tool.name(), 64).into_owned());
        }
    }

    fn check_tool(&mut self, tool: &Item, definition: &Value, context: ServerContext) {
        match first_violation(definition) {
            Some(found) => self.flag(FlagKind::Malformed, tool, &found.path, found.problem),
            None => self.conforming += 1,
        }
        if name_contradicts_read_only_hint(definition) {
            let path = "/annotations/readOnlyHint";
            self.flag(FlagKind::NameBeliesHint, tool, path, "true");
        }
        if is_dispatcher(definition) {
            let text = "free-form arguments";
            self.flag(FlagKind::Dispatcher, tool, "/inputSchema", text);
        }
        if let Some(owner) = context.name_collision(tool.name()) {
            self.flag(FlagKind::NameCollision, tool, "/name", owner);
        }
    }

    fn flag_signs(&mut self, item: &Item, definition: &Value, context: ServerContext) {
        // A phrase that one definition repeats is flagged once.
        let mut seen = HashSet::new();
        for sign in signs(definition, context) {
            let Some(flag_kind) = sign.kind.flag_kind() else {
                continue;
            };
            if seen.insert((sign.kind, sign.text.clone())) {
                self.flag(flag_kind, item, &sign.path, &sign.text);
            }
        }
    }

    /// Adds a flag, or only counts it if there are enough of its kind already.
    fn flag(&mut self, flag_kind: FlagKind, item: &Item, path: &str, text: &str) {
        let id = flag_kind.id();
        let severity = flag_kind.severity();
        let limit = if severity >= Severity::High {
            MAX_HIGH_FLAGS_PER_ID
        } else {
            MAX_FLAGS_PER_ID
        };
        if self.flags.iter().filter(|flag| flag.id == id).count() >= limit {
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
