//! Recognises a dispatcher: a tool that takes an operation's name and free-form arguments.
//! Its definition does not say what it can do, so it can gain operations without any drift.

use serde_json::Value;

use super::texts::identifier_words;

/// Names for a parameter that selects the operation. Each may be followed by `name` or `id`.
const SELECTOR_WORDS: [&str; 9] = [
    "name",
    "tool",
    "operation",
    "op",
    "action",
    "command",
    "method",
    "function",
    "endpoint",
];
/// Words in the name of a parameter that carries the operation's arguments.
const ARGUMENT_WORDS: [&str; 4] = ["arguments", "args", "parameters", "params"];
/// Words that can mean the same, but that ordinary tools use too.
const BODY_WORDS: [&str; 4] = ["input", "payload", "body", "data"];

pub fn is_dispatcher(tool: &Value) -> bool {
    let Some(parameters) = tool["inputSchema"]["properties"].as_object() else {
        return false;
    };
    let selectors: Vec<&str> = parameters
        .iter()
        .filter_map(|(name, schema)| selector_word(name, schema))
        .collect();
    if selectors.is_empty() {
        return false;
    }

    // Any tool that creates something takes a name and a body, so that alone is not enough.
    let body_counts = selectors.iter().any(|selector| *selector != "name");
    let means_arguments =
        |word: &str| ARGUMENT_WORDS.contains(&word) || (body_counts && BODY_WORDS.contains(&word));
    parameters.iter().any(|(name, schema)| {
        let words = identifier_words(name);
        is_free_form(&words, schema) && words.split(' ').any(means_arguments)
    })
}

/// The word that marks this parameter as one that selects an operation, if there is one.
fn selector_word(name: &str, schema: &Value) -> Option<&'static str> {
    let takes_text = schema["type"] == "string" || schema["enum"].is_array();
    if !takes_text {
        return None;
    }
    let words = identifier_words(name);
    let stem = words
        .strip_suffix(" name")
        .or(words.strip_suffix(" id"))
        .unwrap_or(&words);
    SELECTOR_WORDS.into_iter().find(|word| *word == stem)
}

/// Whether a parameter takes an object of any shape, or arguments encoded in a string.
fn is_free_form(name_words: &str, schema: &Value) -> bool {
    match schema["type"].as_str() {
        None | Some("object") => {
            let properties = schema["properties"].as_object();
            let lists_properties = properties.is_some_and(|properties| !properties.is_empty());
            !lists_properties && schema["$ref"].is_null()
        }
        Some("string") => name_words.contains("arg") || name_words.contains("param"),
        Some(_) => false,
    }
}
