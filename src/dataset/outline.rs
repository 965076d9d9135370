//! Tells whether recorded changes are the difference between two stored surfaces.
//!
//! Only the digests in a surface's file are read, which is much quicker than comparing its text.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::files::RecordedChange;
use crate::surface::{Digest, Kind};

/// A stored surface without its definitions.
#[derive(Deserialize)]
pub struct SurfaceOutline {
    covers: Vec<String>,
    instructions: Option<Value>,
    #[serde(default)]
    tools: HashMap<String, ItemOutline>,
    #[serde(default)]
    prompts: HashMap<String, ItemOutline>,
    #[serde(default)]
    resource_templates: HashMap<String, ItemOutline>,
}

/// A stored item without its definition.
#[derive(Deserialize)]
pub struct ItemOutline {
    pub digest: Digest,
}

impl SurfaceOutline {
    /// Whether these changes, and no others, turn this surface into `after`.
    pub fn becomes(&self, after: &Self, changes: &[RecordedChange]) -> bool {
        for kind in Kind::ALL {
            if !self.covers(kind) || !after.covers(kind) {
                continue;
            }
            if self.items_after(kind, changes) != Some(after.items(kind)) {
                return false;
            }
        }
        true
    }

    /// Sorted, or `None` if a change starts from an item that is not there.
    fn items_after(&self, kind: Kind, changes: &[RecordedChange]) -> Option<Vec<Digest>> {
        let mut items = self.items(kind);
        for change in changes.iter().filter(|change| change.kind == kind) {
            if let Some(old) = change.before {
                let position = items.iter().position(|item| *item == old)?;
                items.swap_remove(position);
            }
            items.extend(change.after);
        }
        items.sort();
        Some(items)
    }

    fn covers(&self, kind: Kind) -> bool {
        self.covers.iter().any(|part| part == kind.part())
    }

    /// Sorted.
    fn items(&self, kind: Kind) -> Vec<Digest> {
        let part = match kind {
            Kind::Instructions => return self.instructions.iter().map(Digest::of_json).collect(),
            Kind::Tool => &self.tools,
            Kind::Prompt => &self.prompts,
            Kind::ResourceTemplate => &self.resource_templates,
        };
        let mut items: Vec<Digest> = part.values().map(|item| item.digest).collect();
        items.sort();
        items
    }
}
