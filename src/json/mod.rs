//! JSON as driftlog reads it from servers and writes it to files.
//!
//! - `wire` parses a server's JSON without losing any of it.
//! - `pretty` writes every stored file and every JSON result, and has `compact` for the site.
//! - `canonical` writes the form that is hashed.
//! - `format` is the version field of stored files.

mod canonical;
mod format;
mod pretty;
pub mod wire;

use std::fmt::Display;

pub use canonical::{MAX_EXACT_INTEGER, canonical};
pub use format::FormatVersion;
pub use pretty::{added_by_pretty, compact, pretty, pretty_in_rows};

/// Extends a JSON Pointer by one key or index.
pub fn pointer(parent: &str, key: impl Display) -> String {
    let escaped_key = key.to_string().replace('~', "~0").replace('/', "~1");
    format!("{parent}/{escaped_key}")
}
