//! A surface as files hold it: `digest`, `covers`, `instructions`, then each list keyed by name.
//!
//! The stored digests and keys are there for people to read. Reading a file computes both again from
//! the definitions, so that upgrading driftlog can never look like drift.

use std::collections::{BTreeMap, HashSet};
use std::{fmt, iter};

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Digest, Item, Kind, Surface};

impl Serialize for Surface {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("digest", &self.digest())?;
        self.write_parts(&mut map)?;
        map.end()
    }
}

impl Surface {
    /// Writes everything but the digest, for files that put fields of their own after the digest.
    pub fn write_parts<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let covered: Vec<&str> = self.parts().map(|(kind, _)| kind.part()).collect();
        map.serialize_entry("covers", &covered)?;
        for kind in Kind::ALL {
            let items = self.items(kind);
            if kind == Kind::Instructions {
                map.serialize_entry(kind.part(), &items.first().map(Item::definition))?;
            } else {
                map.serialize_entry(kind.part(), &ItemListWriter(items))?;
            }
        }
        Ok(())
    }
}

/// Writes items, which must be sorted by name, as an object keyed by name.
struct ItemListWriter<'a>(&'a [Item]);

#[derive(Serialize)]
struct WrittenItem {
    digest: Digest,
    definition: Value,
}

impl Serialize for ItemListWriter<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items = self.0;
        let all_names: HashSet<&str> = items.iter().map(Item::name).collect();
        let mut map = serializer.serialize_map(None)?;
        for same_name in items.chunk_by(|a, b| a.name() == b.name()) {
            for (key, item) in keys_for(same_name[0].name(), &all_names).zip(same_name) {
                let written = WrittenItem {
                    digest: item.digest(),
                    definition: item.definition(),
                };
                map.serialize_entry(&key, &written)?;
            }
        }
        map.end()
    }
}

/// The keys for the items that share a name: `NAME`, `NAME #2`, `NAME #3` and so on, skipping any
/// that is another item's real name.
fn keys_for(name: &str, all_names: &HashSet<&str>) -> impl Iterator<Item = String> {
    let numbered = (2..)
        .map(move |number| format!("{name} #{number}"))
        .filter(|key| !all_names.contains(key.as_str()));
    iter::once(name.to_owned()).chain(numbered)
}

/// A surface, and the other fields of the JSON object that holds it.
pub struct SurfaceWithFields {
    pub surface: Surface,
    pub fields: Map<String, Value>,
}

impl<'de> Deserialize<'de> for SurfaceWithFields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(SurfaceVisitor)
    }
}

impl<'de> Deserialize<'de> for Surface {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(SurfaceWithFields::deserialize(deserializer)?.surface)
    }
}

struct SurfaceVisitor;

impl<'de> Visitor<'de> for SurfaceVisitor {
    type Value = SurfaceWithFields;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a surface")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<SurfaceWithFields, A::Error> {
        let mut covers: Option<Vec<String>> = None;
        let mut parts = BTreeMap::new();
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.part() == key) {
                parts.insert(kind, read_part(&mut map, kind)?);
            } else if key == "covers" {
                covers = Some(map.next_value()?);
            } else {
                fields.insert(key, map.next_value()?);
            }
        }

        // A file has a key for every part, so only `covers` tells empty from not covered.
        let covers = covers.ok_or_else(|| A::Error::missing_field("covers"))?;
        let mut surface = Surface::default();
        for kind in Kind::ALL {
            if covers.iter().any(|part| part == kind.part()) {
                let items = parts
                    .remove(&kind)
                    .ok_or_else(|| A::Error::missing_field(kind.part()))?;
                surface.set(kind, items);
            }
        }
        Ok(SurfaceWithFields { surface, fields })
    }
}

fn read_part<'de, A: MapAccess<'de>>(map: &mut A, kind: Kind) -> Result<Vec<Item>, A::Error> {
    if kind != Kind::Instructions {
        return map.next_value_seed(ItemListReader(kind));
    }
    match map.next_value::<Option<Value>>()? {
        Some(instructions) => Ok(vec![Item::new(kind, &instructions)]),
        None => Ok(Vec::new()),
    }
}

/// Reads a list item by item.
struct ItemListReader(Kind);

#[derive(Deserialize)]
struct ReadItem {
    #[serde(deserialize_with = "as_compact_json")]
    definition: String,
}

/// Copies a value as text, which takes a third of the time that building its tree would.
fn as_compact_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let mut bytes = Vec::new();
    let mut writer = serde_json::Serializer::new(&mut bytes);
    serde_transcode::transcode(deserializer, &mut writer).map_err(D::Error::custom)?;
    String::from_utf8(bytes).map_err(D::Error::custom)
}

impl<'de> DeserializeSeed<'de> for ItemListReader {
    type Value = Vec<Item>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<Item>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for ItemListReader {
    type Value = Vec<Item>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("definitions by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Item>, A::Error> {
        let kind = self.0;
        let mut items = Vec::new();
        while let Some((_key, stored)) = map.next_entry::<IgnoredAny, ReadItem>()? {
            items.push(Item::of_compact_json(kind, stored.definition));
        }
        Ok(items)
    }
}
