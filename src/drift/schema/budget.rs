//! Bounds the work of comparing two schemas, which `$ref`s can make far greater than their size.

use serde_json::Value;

/// The work that a comparison may still do. One unit is about one byte of JSON read.
pub struct WorkBudget {
    remaining: usize,
}

impl WorkBudget {
    pub fn of(remaining: usize) -> Self {
        Self { remaining }
    }

    /// Generous for schemas of a usual size, and a small multiple of the size for huge ones.
    pub fn for_schemas(old: &Value, new: &Value) -> Self {
        let size = json_size(old) + json_size(new);
        let for_usual_schemas = 300 * (size + 100);
        let for_huge_schemas = 16 * size + 2_000_000;
        Self {
            remaining: for_usual_schemas.min(for_huge_schemas),
        }
    }

    pub fn spend(&mut self, cost: usize) {
        self.remaining = self.remaining.saturating_sub(cost);
    }

    /// Spends `cost`, and returns whether any budget is left.
    #[must_use]
    pub fn try_spend(&mut self, cost: usize) -> bool {
        self.spend(cost);
        !self.is_exhausted()
    }

    pub fn remaining(&self) -> usize {
        self.remaining
    }

    pub fn is_exhausted(&self) -> bool {
        self.remaining == 0
    }
}

/// Roughly the length of a value's JSON.
pub fn json_size(value: &Value) -> usize {
    match value {
        Value::String(text) => 2 + text.len(),
        Value::Array(items) => 2 + items.iter().map(json_size).sum::<usize>(),
        Value::Object(members) => {
            let sizes = members
                .iter()
                .map(|(key, member)| key.len() + json_size(member));
            2 + sizes.sum::<usize>()
        }
        _ => 4,
    }
}
