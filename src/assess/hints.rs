//! The behaviour hints that the specification defines in a tool's `annotations`.

use serde_json::Value;

#[derive(PartialEq)]
pub struct BehaviourHint {
    pub key: &'static str,
    /// The value that promises safety. The hint's default is the opposite.
    safe_value: bool,
}

pub const READ_ONLY: BehaviourHint = BehaviourHint {
    key: "readOnlyHint",
    safe_value: true,
};
pub const DESTRUCTIVE: BehaviourHint = BehaviourHint {
    key: "destructiveHint",
    safe_value: false,
};
const IDEMPOTENT: BehaviourHint = BehaviourHint {
    key: "idempotentHint",
    safe_value: true,
};
pub const OPEN_WORLD: BehaviourHint = BehaviourHint {
    key: "openWorldHint",
    safe_value: false,
};
pub const HINTS: [BehaviourHint; 4] = [READ_ONLY, DESTRUCTIVE, IDEMPOTENT, OPEN_WORLD];

impl BehaviourHint {
    /// The value that the tool gives this hint, if it gives one.
    pub fn stated(&self, tool: &Value) -> Option<bool> {
        tool["annotations"][self.key].as_bool()
    }

    /// Whether the tool makes this hint's promise of safety, directly or by being read-only.
    pub fn is_promised_by(&self, tool: &Value) -> bool {
        if self.stated(tool) == Some(self.safe_value) {
            return true;
        }
        // A read-only tool destroys nothing and is safe to repeat, but it may reach the outside world.
        *self != OPEN_WORLD && READ_ONLY.stated(tool) == Some(true)
    }
}
