//! Follows a `$ref` within one schema. Nothing is ever fetched.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// What a `$ref` points at.
pub struct RefTarget<'a> {
    pub value: &'a Value,
    /// A JSON Pointer from the root of the schema.
    pub path: String,
}

/// Returns `None` for a reference that points at nothing, or outside the schema `root`.
pub fn resolve_local_ref<'a>(root: &'a Value, reference: &str) -> Option<RefTarget<'a>> {
    let fragment = reference.strip_prefix('#')?;
    let path = percent_decode_str(fragment).decode_utf8().ok()?;
    Some(RefTarget {
        value: root.pointer(&path)?,
        path: path.into_owned(),
    })
}
