//! What a tool costs in a model's context.

use serde_json::Value;

use crate::surface::Item;

/// The tokeniser backtracks over a run of similar characters, and panics if the run is huge.
/// So a text is cut wherever it goes this long without a token boundary.
const MAX_RUN_BYTES: usize = 512;

/// The o200k tokens in the name, the description and the input schema as compact JSON.
pub fn tokens(tool: &Item) -> usize {
    tool.tokens_counted_by(count_tokens_of_tool)
}

fn count_tokens_of_tool(tool: &Item) -> usize {
    // With the normal form, the order in which a set was served cannot change the count.
    let definition = tool.normal();
    let mut total = 0;
    for field in ["name", "description", "inputSchema"] {
        total += match &definition[field] {
            Value::Null => 0,
            Value::String(text) => count_tokens(text),
            other => count_tokens(&other.to_string()),
        };
    }
    total
}

/// Loading takes a quarter of a second, so a caller can do it early, while it waits for something else.
pub fn load_vocabulary() {
    tiktoken_rs::o200k_base_singleton();
}

fn count_tokens(text: &str) -> usize {
    let vocabulary = tiktoken_rs::o200k_base_singleton();
    let mut total = 0;
    let mut counted_up_to = 0;
    let mut run_start = 0;
    let mut previous = ' ';
    for (offset, c) in text.char_indices() {
        if is_token_boundary(previous, c) {
            run_start = offset;
        } else if offset - run_start >= MAX_RUN_BYTES {
            total += vocabulary.count_ordinary(&text[counted_up_to..offset]);
            counted_up_to = offset;
            run_start = offset;
        }
        previous = c;
    }
    total + vocabulary.count_ordinary(&text[counted_up_to..])
}

/// No token continues from a letter or a digit into a space or one of these marks.
fn is_token_boundary(previous: char, next: char) -> bool {
    previous.is_alphanumeric() && matches!(next, ' ' | '"' | ',' | '.' | '\n')
}
