//! Reads JSON from a server without losing any of it.
//!
//! serde_json rejects a whole message for a lone surrogate or `1e999`, and silently drops a repeated
//! key. Either would let a server hide a change. Here, whatever strict JSON cannot hold is encoded
//! with [`MARK`], a noncharacter that RFC 8785 input may not contain:
//!
//! | served | kept as |
//! |---|---|
//! | a lone surrogate, or the mark itself | mark, `u`, four hex digits |
//! | a byte that is not UTF-8 | mark, `x`, two hex digits |
//! | `1e999`, `NaN`, an integer that 64 bits would round | the string: mark, `n`, the literal |
//! | the earlier values of a repeated key | under the key, mark, `r`, a count |
//!
//! `parser` reads the JSON, and `marks` writes and recognises the encodings in the table.

mod marks;
mod parser;

pub use marks::{MARK, is_overwritten_key, kept_number, unmark};
pub use parser::{MAX_DEPTH, WireError, parse, strip_byte_order_mark};

#[cfg(test)]
mod tests;
