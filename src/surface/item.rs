//! One definition: a tool, a prompt, a resource template or a server's instructions.

use std::sync::Arc;

use serde_json::{Value, json};

use super::digest::Digest;
use super::kind::Kind;
use super::normal::{round_wide_integers, sort_sets};

#[derive(Debug, Clone)]
pub struct Item {
    kind: Kind,
    name: String,
    digest: Digest,
    identity: Digest,
    /// The definition as text, which is a tenth the size of a parsed tree. Most items are only ever
    /// compared by digest.
    json: Arc<str>,
}

impl Item {
    pub fn new(kind: Kind, definition: &Value) -> Self {
        let mut normalised = definition.clone();
        sort_sets(kind, &mut normalised);
        let rounded_integers = round_wide_integers(&mut normalised);
        let digest = Digest::of_json(&normalised);
        let identity = if rounded_integers.is_empty() {
            digest
        } else {
            Digest::of_json(&json!([digest, rounded_integers]))
        };
        Self {
            kind,
            name: name_of(kind, definition).to_owned(),
            digest,
            identity,
            json: definition.to_string().into(),
        }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Empty where a malformed definition has no name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The published digest: of the definition's RFC 8785 form, with its schemas' sets sorted.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What items are compared by. It equals the digest, unless the definition has an integer that
    /// RFC 8785 rounds: then it covers that integer's exact digits too.
    pub fn identity(&self) -> Digest {
        self.identity
    }

    /// The definition as it was served.
    pub fn definition(&self) -> Value {
        serde_json::from_str(&self.json).expect("written from a Value that passed a depth limit")
    }

    /// Whether the definition's JSON text contains `text`. This is far cheaper than parsing it.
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

fn name_of(kind: Kind, definition: &Value) -> &str {
    let name = definition["name"].as_str();
    match kind {
        Kind::Instructions => "instructions",
        Kind::Tool | Kind::Prompt => name.unwrap_or_default(),
        Kind::ResourceTemplate => name
            .or(definition["uriTemplate"].as_str())
            .unwrap_or_default(),
    }
}
