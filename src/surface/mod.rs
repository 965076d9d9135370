//! What a server tells an agent about itself, and the digests that say when that has changed.

mod digest;
pub mod foreign;
mod item;
pub mod mask;
pub mod normal;
mod stored;

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

pub use digest::Digest;
pub use item::{Item, Kind};
pub use stored::SurfaceWithFields;

/// A server's instructions, tools, prompts and resource templates. A part that could not be listed is
/// not covered, which is different from being empty. Instructions are a part with at most one item.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Surface {
    parts: BTreeMap<Kind, Vec<Item>>,
}

impl Surface {
    /// Covers a part with these items, in any order.
    pub fn set(&mut self, kind: Kind, mut items: Vec<Item>) {
        items.sort_by(|a, b| (a.name(), a.identity()).cmp(&(b.name(), b.identity())));
        self.parts.insert(kind, items);
    }

    pub fn set_definitions<'a>(
        &mut self,
        kind: Kind,
        definitions: impl IntoIterator<Item = &'a Value>,
    ) {
        self.set(
            kind,
            definitions
                .into_iter()
                .map(|definition| Item::new(kind, definition))
                .collect(),
        );
    }

    pub fn covers(&self, kind: Kind) -> bool {
        self.parts.contains_key(&kind)
    }

    /// The covered parts, each sorted by name.
    pub fn parts(&self) -> impl Iterator<Item = (Kind, &[Item])> {
        self.parts
            .iter()
            .map(|(kind, items)| (*kind, items.as_slice()))
    }

    /// A part's items, sorted by name; none where it is not covered.
    pub fn items(&self, kind: Kind) -> &[Item] {
        self.parts.get(&kind).map_or(&[], Vec::as_slice)
    }

    /// The items with this name. Servers do repeat names.
    pub fn named(&self, kind: Kind, name: &str) -> &[Item] {
        let items = self.items(kind);
        let start = items.partition_point(|item| item.name() < name);
        &items[start..start + items[start..].partition_point(|item| item.name() == name)]
    }

    pub fn tools(&self) -> &[Item] {
        self.items(Kind::Tool)
    }

    /// This surface, with the parts that it does not cover taken from an older one.
    pub fn completed_from(&self, older: &Surface) -> Surface {
        let mut parts = older.parts.clone();
        parts.extend(self.parts.clone());
        Surface { parts }
    }

    /// Whether the parts that both cover are the same.
    pub fn agrees_with(&self, other: &Surface) -> bool {
        self.parts()
            .all(|(kind, items)| !other.covers(kind) || items == other.items(kind))
    }

    pub fn digest(&self) -> Digest {
        let mut covered = Map::new();
        for (kind, items) in self.parts() {
            let mut identities: Vec<Digest> = items.iter().map(Item::identity).collect();
            identities.sort();
            covered.insert(kind.part().to_owned(), json!(identities));
        }
        Digest::of_json(&covered.into())
    }
}

#[cfg(test)]
mod tests;
