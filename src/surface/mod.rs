//! What a server tells an agent about itself, and the digests that say when that has changed.
//!
//! A [`Surface`] holds [`Item`]s, each of one [`Kind`].
//!
//! - `digest`: the SHA-256 digests that identify items and surfaces.
//! - `normal`: how a definition is normalised before it is hashed or compared.
//! - `stored`: how a surface is written to a file and read back.
//! - `pool`: lets equal definitions share their memory.
//! - `mask`: the parts of a definition that vary from one start to the next.
//! - `foreign`: the digests that other public records compute.

mod digest;
pub mod foreign;
mod item;
mod kind;
pub mod mask;
pub mod normal;
mod pool;
mod stored;

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

pub use digest::Digest;
pub use item::Item;
pub use kind::Kind;
pub use stored::SurfaceWithFields;

/// A server's instructions, tools, prompts and resource templates.
///
/// Each kind is one *part*; the instructions are a part with at most one item. A surface *covers*
/// the parts that could be listed. A part that is not covered is unknown, which is not the same as
/// empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Surface {
    parts: BTreeMap<Kind, Vec<Item>>,
}

impl Surface {
    /// Sets the items of a part, which is then covered. Their order does not matter.
    pub fn set(&mut self, kind: Kind, mut items: Vec<Item>) {
        items.sort_by(|a, b| {
            let by_name = a.name().cmp(b.name());
            by_name.then_with(|| a.identity().cmp(&b.identity()))
        });
        self.parts.insert(kind, items);
    }

    /// Like [`Surface::set`], from definitions as they were served.
    pub fn set_definitions<'a>(
        &mut self,
        kind: Kind,
        definitions: impl IntoIterator<Item = &'a Value>,
    ) {
        let items = definitions
            .into_iter()
            .map(|definition| Item::new(kind, definition))
            .collect();
        self.set(kind, items);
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

    /// The items with this name. A server may give several items the same name.
    pub fn named(&self, kind: Kind, name: &str) -> &[Item] {
        let items = self.items(kind);
        let start = items.partition_point(|item| item.name() < name);
        let end = items.partition_point(|item| item.name() <= name);
        &items[start..end]
    }

    pub fn tools(&self) -> &[Item] {
        self.items(Kind::Tool)
    }

    /// The items of every covered part.
    pub fn all_items(&self) -> impl Iterator<Item = &Item> {
        self.parts.values().flatten()
    }

    /// The most that the surface adds to a file.
    pub fn stored_bytes(&self) -> usize {
        self.all_items().map(Item::stored_bytes).sum()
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
            .filter(|(kind, _)| other.covers(*kind))
            .all(|(kind, items)| items == other.items(kind))
    }

    /// The digest of an object that maps each covered part to its items' sorted identities.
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
