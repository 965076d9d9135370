//! One definition: a tool, a prompt, a resource template or a server's instructions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Digest;
use super::normal::{round_wide_integers, sort_sets};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Instructions,
    Tool,
    Prompt,
    ResourceTemplate,
}

impl Kind {
    pub const ALL: [Kind; 4] = [
        Kind::Instructions,
        Kind::Tool,
        Kind::Prompt,
        Kind::ResourceTemplate,
    ];

    /// The name of the part of a surface that holds this kind.
    pub fn part(self) -> &'static str {
        match self {
            Kind::Instructions => "instructions",
            Kind::Tool => "tools",
            Kind::Prompt => "prompts",
            Kind::ResourceTemplate => "resource_templates",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Kind::Instructions => "instructions",
            Kind::Tool => "tool",
            Kind::Prompt => "prompt",
            Kind::ResourceTemplate => "resource_template",
        }
    }
}

/// Held as text, a tenth the size of a parsed tree: most items are only ever compared by digest.
#[derive(Debug, Clone)]
pub struct Item {
    kind: Kind,
    name: String,
    digest: Digest,
    identity: Digest,
    json: Arc<str>,
}

impl Item {
    pub fn new(kind: Kind, definition: &Value) -> Self {
        let text_of = |key| definition.get(key).and_then(Value::as_str);
        let name = match kind {
            Kind::Instructions => "instructions",
            Kind::ResourceTemplate => text_of("name")
                .or(text_of("uriTemplate"))
                .unwrap_or_default(),
            Kind::Tool | Kind::Prompt => text_of("name").unwrap_or_default(),
        };
        let mut normal = definition.clone();
        sort_sets(kind, &mut normal);
        let wide = round_wide_integers(&mut normal);
        let digest = Digest::of_json(&normal);
        let identity = if wide.is_empty() {
            digest
        } else {
            Digest::of_json(&json!([digest, wide]))
        };
        Self {
            kind,
            name: name.to_owned(),
            digest,
            identity,
            json: definition.to_string().into(),
        }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Empty where a malformed definition has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What equality rests on: the digest, plus any integer digits that RFC 8785 rounds away.
    pub fn identity(&self) -> Digest {
        self.identity
    }

    /// The definition as it was served.
    pub fn definition(&self) -> Value {
        serde_json::from_str(&self.json).expect("written from a Value that passed a depth limit")
    }

    /// A quick test on the JSON text, to spare parsing it.
    pub fn mentions(&self, text: &str) -> bool {
        self.json.contains(text)
    }

    /// The definition with its schemas' sets sorted.
    pub fn normal(&self) -> Value {
        let mut definition = self.definition();
        sort_sets(self.kind, &mut definition);
        definition
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}
