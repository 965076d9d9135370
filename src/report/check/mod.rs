//! The result of `check`, in each format.
//!
//! `terminal` is the text, and `document` the Markdown and the page. Those share the sentences in
//! `wording`. `json` and `code_scanning` (SARIF) are for programs.

mod code_scanning;
mod document;
mod json;
mod terminal;
mod wording;

pub use code_scanning::sarif;
pub use document::{html, markdown};
pub use json::json;
pub use terminal::{review, text};
pub use wording::gate_lines;
