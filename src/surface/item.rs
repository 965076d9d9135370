//! One definition: a tool, a prompt, a resource template or a server's instructions.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;
use serde_json::{Value, json};

use super::digest::Digest;
use super::kind::Kind;
use super::normal::{round_wide_integers, sort_sets};
use super::pool::SharingPool;
use crate::json::added_by_pretty;
use crate::text::escape_invisible;

/// How deep a definition lies in a capture, which is the deepest that any file has it.
const STORED_DEPTH: usize = 8;
/// What a file has around each definition besides its name: a digest, three keys and indentation.
const FRAME_BYTES: usize = 170;

static POOL: LazyLock<SharingPool<ItemText>> = LazyLock::new(SharingPool::new);

#[derive(Debug, Clone)]
pub struct Item(Arc<ItemText>);

#[derive(Debug)]
struct ItemText {
    kind: Kind,
    /// The definition as compact JSON, which is a tenth the size of a parsed tree.
    json: Box<str>,
    // These three are worked out when they are first needed. Many items are only read, and found to
    // have the same text as another.
    name: OnceLock<String>,
    measures: OnceLock<ItemMeasures>,
    tokens: OnceLock<usize>,
}

#[derive(Debug)]
struct ItemMeasures {
    digest: Digest,
    identity: Digest,
    stored_bytes: usize,
    depth: usize,
}

impl Item {
    pub fn new(kind: Kind, definition: &Value) -> Self {
        Self::of_compact_json(kind, definition.to_string())
    }

    /// `json` must have been written by `serde_json`, from a value within its depth limit.
    pub(super) fn of_compact_json(kind: Kind, json: String) -> Self {
        Self(POOL.share(ItemText {
            kind,
            json: json.into(),
            name: OnceLock::new(),
            measures: OnceLock::new(),
            tokens: OnceLock::new(),
        }))
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// Empty where a malformed definition has no name.
    pub fn name(&self) -> &str {
        self.0.name.get_or_init(|| self.read_name())
    }

    /// The published digest: of the definition's RFC 8785 form, with its schemas' sets sorted.
    pub fn digest(&self) -> Digest {
        self.measures().digest
    }

    /// What items are compared by. It equals the digest, unless the definition has an integer that
    /// RFC 8785 rounds: then it covers that integer's exact digits too.
    pub fn identity(&self) -> Digest {
        self.measures().identity
    }

    /// The most that the item adds to a file. Indentation can make that a hundred times its JSON.
    pub fn stored_bytes(&self) -> usize {
        self.measures().stored_bytes
    }

    /// How many levels of arrays and objects the definition has.
    pub fn depth(&self) -> usize {
        self.measures().depth
    }

    /// Counting is slow, and the versions of a server share most of their items. So `count` is
    /// called only the first time.
    pub fn tokens_counted_by(&self, count: impl FnOnce(&Self) -> usize) -> usize {
        *self.0.tokens.get_or_init(|| count(self))
    }

    /// The definition as it was served.
    pub fn definition(&self) -> Value {
        serde_json::from_str(self.json()).expect("written from a value that passed a depth limit")
    }

    /// The definition as compact JSON. Searching this is far cheaper than parsing it.
    pub fn json(&self) -> &str {
        &self.0.json
    }

    /// The definition with its schemas' sets sorted.
    pub fn normal(&self) -> Value {
        let mut definition = self.definition();
        sort_sets(self.kind(), &mut definition);
        definition
    }

    fn measures(&self) -> &ItemMeasures {
        self.0.measures.get_or_init(|| self.measure())
    }

    fn measure(&self) -> ItemMeasures {
        let mut normal = self.normal();
        let text_bytes = escape_invisible(self.json()).len() + escape_invisible(self.name()).len();
        let stored_bytes = FRAME_BYTES + text_bytes + added_by_pretty(&normal, STORED_DEPTH);

        let rounded_integers = round_wide_integers(&mut normal);
        let digest = Digest::of_json(&normal);
        let identity = if rounded_integers.is_empty() {
            digest
        } else {
            Digest::of_json(&json!([digest, rounded_integers]))
        };
        ItemMeasures {
            digest,
            identity,
            stored_bytes,
            depth: depth_of(&normal),
        }
    }

    fn read_name(&self) -> String {
        #[derive(Deserialize)]
        struct NameOnly {
            name: String,
        }

        if self.kind() == Kind::Instructions {
            return "instructions".to_owned();
        }
        // serde would also take an array's first element as the name.
        let is_object = self.json().starts_with('{');
        if is_object && let Ok(NameOnly { name }) = serde_json::from_str(self.json()) {
            return name;
        }
        let definition = self.definition();
        let mut name = definition["name"].as_str();
        if self.kind() == Kind::ResourceTemplate {
            name = name.or(definition["uriTemplate"].as_str());
        }
        name.unwrap_or_default().to_owned()
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.identity() == other.identity()
    }
}

impl PartialEq for ItemText {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.json == other.json
    }
}

impl Eq for ItemText {}

impl Hash for ItemText {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.json.hash(hasher);
    }
}

fn depth_of(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth_of).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth_of).max().unwrap_or(0),
        _ => 0,
    }
}
