//! Bounds the work of comparing, which `$ref`s and long arrays can make far greater than the size
//! of what is compared. The bounds depend on size and not on time, so results are repeatable.

use serde_json::Value;

/// The work that a comparison may still do. One unit is about one byte of JSON read.
pub struct WorkBudget {
    granted: usize,
    remaining: usize,
}

/// What all the changes of one server may cost together.
pub struct ServerBudget {
    /// When it is spent, each further changed schema counts as possibly breaking, with new text.
    pub for_schemas: WorkBudget,
    /// When it is spent, each further changed field is one step of its diff.
    pub for_diffs: WorkBudget,
}

impl ServerBudget {
    /// `changed_bytes` is the length of the JSON of the items that differ, on both sides.
    pub fn for_changes(changed_bytes: usize) -> Self {
        Self {
            for_schemas: WorkBudget::of(50_000_000 + 20 * changed_bytes),
            for_diffs: WorkBudget::of(20_000_000 + 2 * changed_bytes),
        }
    }
}

impl WorkBudget {
    pub fn of(granted: usize) -> Self {
        Self {
            granted,
            remaining: granted,
        }
    }

    /// Generous for schemas of a usual size, and a small multiple of the size for huge ones.
    pub fn for_schemas(old: &Value, new: &Value) -> Self {
        let size = json_size(old) + json_size(new);
        let for_usual_schemas = 300 * (size + 100);
        let for_huge_schemas = 16 * size + 2_000_000;
        Self::of(for_usual_schemas.min(for_huge_schemas))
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

    pub fn spent(&self) -> usize {
        self.granted - self.remaining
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
