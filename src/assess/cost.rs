//! What a tool costs in a model's context.

use serde_json::Value;

use crate::surface::Item;

/// The tokeniser backtracks over one run of similar characters, and panics when that run is huge.
const LONGEST_RUN: usize = 512;

/// o200k tokens of the name, the description and the input schema as compact JSON.
pub fn tokens(tool: &Item) -> usize {
    // The normal form, so that the order in which a set was served moves no count.
    let definition = tool.normal();
    let count = |field| match definition.get(field) {
        None | Some(Value::Null) => 0,
        Some(Value::String(text)) => count_text(text),
        Some(other) => count_text(&other.to_string()),
    };
    ["name", "description", "inputSchema"]
        .into_iter()
        .map(count)
        .sum()
}

/// The vocabulary takes a quarter of a second to load, which a caller can spend while it waits.
pub fn load_vocabulary() {
    tiktoken_rs::o200k_base_singleton();
}

fn count_text(text: &str) -> usize {
    let vocabulary = tiktoken_rs::o200k_base_singleton();
    let (mut total, mut start, mut run_start, mut previous) = (0, 0, 0, ' ');
    for (at, c) in text.char_indices() {
        // No token runs on from a letter or digit into a space or one of these marks.
        if previous.is_alphanumeric() && matches!(c, ' ' | '"' | ',' | '.' | '\n') {
            run_start = at;
        } else if at - run_start >= LONGEST_RUN {
            total += vocabulary.count_ordinary(&text[start..at]);
            (start, run_start) = (at, at);
        }
        previous = c;
    }
    total + vocabulary.count_ordinary(&text[start..])
}
