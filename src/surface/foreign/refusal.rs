//! Why a format has no digest for an input.

use serde::Serialize;

/// A digest, written as its format writes it, or the reason why there is none.
pub type DigestResult = Result<String, DigestRefusal>;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DigestRefusal {
    /// The format's own error code, or a short phrase where it has none.
    pub refused: &'static str,
    pub reason: String,
}

impl DigestRefusal {
    pub(super) fn new(code: &'static str, reason: impl Into<String>) -> Self {
        Self {
            refused: code,
            reason: reason.into(),
        }
    }
}
