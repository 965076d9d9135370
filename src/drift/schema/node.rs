//! A value inside a schema, with its path.

use std::fmt::Display;
use std::rc::Rc;

use serde_json::Value;

use crate::drift::budget::json_size;
use crate::json::pointer;

/// Paths stop growing at this length, so that a huge key is not repeated in every path below it.
const MAX_PATH_BYTES: usize = 1_000;

/// The schema that accepts every value.
static ANYTHING: Value = Value::Bool(true);
static NOTHING: Value = Value::Bool(false);

/// Identifies a node by its address, so that two `$ref`s to one definition give the same id.
pub type SchemaNodeId = *const Value;

#[derive(Clone)]
pub struct SchemaNode<'a> {
    pub value: &'a Value,
    /// The object or array that has the value. For a root, or a reference's target, the value itself.
    pub holder: &'a Value,
    /// A JSON Pointer from the root of the tool.
    pub path: Rc<str>,
    /// Whether the full path was too long, so that `path` is that of an ancestor.
    is_path_truncated: bool,
}

impl<'a> SchemaNode<'a> {
    pub fn new(value: &'a Value, path: &str) -> Self {
        let is_path_truncated = path.len() > MAX_PATH_BYTES;
        let path = if is_path_truncated { "" } else { path };
        Self {
            value,
            holder: value,
            path: path.into(),
            is_path_truncated,
        }
    }

    /// A missing schema accepts every value.
    pub fn or_anything(schema: Option<&'a Value>, path: &str) -> Self {
        Self::new(schema.unwrap_or(&ANYTHING), path)
    }

    /// The schema that accepts no value.
    pub fn nothing() -> Self {
        Self::new(&NOTHING, "")
    }

    /// The node for `value`, which stands in this one under the key or index `step`.
    pub fn child(&self, step: impl Display, value: &'a Value) -> Self {
        let full_path = pointer(&self.path, step);
        let is_path_truncated = self.is_path_truncated || full_path.len() > MAX_PATH_BYTES;
        let path = if is_path_truncated {
            self.path.clone()
        } else {
            full_path.into()
        };
        Self {
            value,
            holder: self.value,
            path,
            is_path_truncated,
        }
    }

    /// The items of an array. Any other value has none.
    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten();
        items
            .enumerate()
            .map(|(index, item)| self.child(index, item))
            .collect()
    }

    pub fn id(&self) -> SchemaNodeId {
        self.value
    }

    /// The work of making this node, in the units of the budget.
    pub fn cost(&self) -> usize {
        4 + self.path.len() / 16
    }

    /// The work of reading this node's value, in the units of the budget.
    pub fn size(&self) -> usize {
        json_size(self.value)
    }
}
