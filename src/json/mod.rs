//! JSON as driftlog reads it from servers and writes it to files.

mod format;
mod pretty;
pub mod wire;

pub use format::FormatVersion;
pub use pretty::pretty;

/// Extends a JSON Pointer by one key or index.
pub fn pointer(parent: &str, step: impl std::fmt::Display) -> String {
    format!(
        "{parent}/{}",
        step.to_string().replace('~', "~0").replace('/', "~1")
    )
}

/// The RFC 8785 form.
pub fn canonical(value: &serde_json::Value) -> String {
    serde_jcs::to_string(value).expect("a Value has string keys and finite numbers")
}
