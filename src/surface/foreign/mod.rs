//! The digests that other public records compute, so that a surface can be compared with theirs.
//! Where a format gives no digest for an input, neither does driftlog.
//!
//! - `format` lists the formats, and computes a digest in each.
//! - `fields` picks the fields of a tool that each format hashes.
//! - `plain` turns a value into what an ordinary JSON parser would have read.
//! - `refusal` says why a format has no digest.

mod fields;
mod format;
mod plain;
mod refusal;

pub use format::{DigestFormat, agentavow_key, missed};
pub use refusal::{DigestRefusal, DigestResult};

#[cfg(test)]
mod tests;
