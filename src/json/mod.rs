//! JSON as driftlog reads it from servers and writes it to files.
//!
//! - `wire` parses a server's JSON without losing any of it.
//! - `pretty` writes every stored file and every JSON result.
//! - `format` is the version field of stored files.

mod format;
mod pretty;
pub mod wire;

use std::fmt::Display;

use serde_json::Value;

pub use format::FormatVersion;
pub use pretty::pretty;

/// Extends a JSON Pointer by one key or index.
pub fn pointer(parent: &str, key: impl Display) -> String {
    let escaped_key = key.to_string().replace('~', "~0").replace('/', "~1");
    format!("{parent}/{escaped_key}")
}

/// The canonical form of RFC 8785, which is what digests are computed from.
pub fn canonical(value: &Value) -> String {
    serde_jcs::to_string(value).expect("a Value has string keys and finite numbers")
}
