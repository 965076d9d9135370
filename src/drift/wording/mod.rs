//! Whether a model reads different words, which is the `text` impact.
//!
//! This compares words and matches no phrases, so no wording or language can avoid it.
//!
//! - `read` lists everything in a definition that its author wrote, without the `vocabulary` of
//!   JSON Schema and MCP.
//! - `words` says when two texts have the same words.
//! - `novelty` decides which texts of a new definition are new.

mod novelty;
mod read;
mod vocabulary;
mod words;

pub use novelty::new_text_paths;
pub use read::{AuthoredText, TextRole, authored_texts};
pub use words::{is_stock_phrase, repeats_name, words_of};
