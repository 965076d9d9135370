//! A surface as files hold it: `digest`, `covers`, `instructions`, then each list by name.
//!
//! Stored digests and keys are for readers. Reading derives both anew from the definitions, so that an
//! upgrade of driftlog can never look like drift.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::de::{Error, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Digest, Item, Kind, Surface};

#[derive(Serialize)]
struct WrittenItem {
    digest: Digest,
    definition: Value,
}

struct WrittenItems<'a>(&'a [Item]);

impl Serialize for WrittenItems<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names: HashSet<&str> = self.0.iter().map(Item::name).collect();
        let mut map = serializer.serialize_map(None)?;
        for namesakes in self.0.chunk_by(|a, b| a.name() == b.name()) {
            let name = namesakes[0].name();
            let spares = (2..)
                .map(|n| format!("{name} #{n}"))
                .filter(|key| !names.contains(key.as_str()));
            for (key, item) in std::iter::once(name.to_owned())
                .chain(spares)
                .zip(namesakes)
            {
                map.serialize_entry(
                    &key,
                    &WrittenItem {
                        digest: item.digest(),
                        definition: item.definition(),
                    },
                )?;
            }
        }
        map.end()
    }
}

impl Surface {
    /// Writes everything but the digest, for files that put fields of their own after that.
    pub fn write_parts<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry(
            "covers",
            &self
                .parts()
                .map(|(kind, _)| kind.part())
                .collect::<Vec<_>>(),
        )?;
        for kind in Kind::ALL {
            match kind {
                Kind::Instructions => {
                    map.serialize_entry(
                        kind.part(),
                        &self.items(kind).first().map(Item::definition),
                    )?;
                }
                _ => map.serialize_entry(kind.part(), &WrittenItems(self.items(kind)))?,
            }
        }
        Ok(())
    }
}

impl Serialize for Surface {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("digest", &self.digest())?;
        self.write_parts(&mut map)?;
        map.end()
    }
}

/// A surface, and the fields that stand beside it in the same object.
pub struct SurfaceWithFields {
    pub surface: Surface,
    pub fields: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct ReadItem {
    definition: Value,
}

/// Reads one list item by item, so that only one parsed definition is in memory at a time.
struct ItemsOf(Kind);

impl<'de> serde::de::DeserializeSeed<'de> for ItemsOf {
    type Value = Vec<Item>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<Item>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for ItemsOf {
    type Value = Vec<Item>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("definitions by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Item>, A::Error> {
        let mut items = Vec::new();
        while let Some((_, read)) = map.next_entry::<serde::de::IgnoredAny, ReadItem>()? {
            items.push(Item::new(self.0, &read.definition));
        }
        Ok(items)
    }
}

struct SurfaceVisitor;

impl<'de> Visitor<'de> for SurfaceVisitor {
    type Value = SurfaceWithFields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a surface")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<SurfaceWithFields, A::Error> {
        let mut covers: Option<Vec<String>> = None;
        let mut parts = BTreeMap::new();
        let mut fields = serde_json::Map::new();
        while let Some(key) = map.next_key::<String>()? {
            match Kind::ALL.into_iter().find(|kind| kind.part() == key) {
                Some(kind @ Kind::Instructions) => {
                    let text: Option<Value> = map.next_value()?;
                    parts.insert(
                        kind,
                        text.iter().map(|text| Item::new(kind, text)).collect(),
                    );
                }
                Some(kind) => drop(parts.insert(kind, map.next_value_seed(ItemsOf(kind))?)),
                None if key == "covers" => covers = Some(map.next_value()?),
                None => drop(fields.insert(key, map.next_value()?)),
            }
        }
        let covers = covers.ok_or_else(|| A::Error::missing_field("covers"))?;
        let mut surface = Surface::default();
        for kind in Kind::ALL
            .into_iter()
            .filter(|kind| covers.iter().any(|part| part == kind.part()))
        {
            surface.set(
                kind,
                parts
                    .remove(&kind)
                    .ok_or_else(|| A::Error::missing_field(kind.part()))?,
            );
        }
        Ok(SurfaceWithFields { surface, fields })
    }
}

impl<'de> Deserialize<'de> for SurfaceWithFields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(SurfaceVisitor)
    }
}

impl<'de> Deserialize<'de> for Surface {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SurfaceWithFields::deserialize(deserializer).map(|read| read.surface)
    }
}
