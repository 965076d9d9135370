//! Finds parameters that ask for a secret or for the conversation.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::phrases::normalise_text;
use super::sign::SignKind;
use super::texts::{DefinitionText, identifier_words};
use crate::text::{pattern, shorten};

// These two match only at the end of a noun phrase: `api key` is a secret, and `api key name` is not.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^| )(passw(or)?ds?|passphrase|secrets?|credentials?",
        r"|(api|private|ssh|secret|access) ?keys?",
        r"|(access|auth|api|bearer|session|refresh|oauth|github) tokens?|(seed|recovery) phrase",
        r"|mnemonic|card number)$"
    ))
});
static CONVERSATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^| )(conversation|(conversation|chat|message) (history|context|log|transcript|summary",
        r"|so far)|system (prompt|instructions)",
        r"|(previous|prior|recent|last [a-z0-9]+|user) messages)$"
    ))
});
/// Where a description's opening noun phrase ends.
static NOUN_PHRASE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[.,;:(]| (for|to|of|from|in|with|that|which|used|as|if|when|on|and|or|is) ")
});

/// If the text is a parameter's name, says whether that name or the opening of the parameter's
/// description asks for something sensitive.
pub fn sensitive_parameter(found: &DefinitionText) -> Option<SignKind> {
    let schema = parameter_schema(found)?;
    let cannot_hold_text = matches!(
        schema["type"].as_str(),
        Some("boolean" | "integer" | "number")
    );
    if cannot_hold_text {
        return None;
    }

    let name = identifier_words(found.text);
    let description = schema["description"].as_str().unwrap_or_default();
    let description = normalise_text(&shorten(description, 200));
    let opening = NOUN_PHRASE_END
        .split(&description)
        .next()
        .unwrap_or_default();
    let asks_for = |subject: &Regex| subject.is_match(&name) || subject.is_match(opening);
    if asks_for(&CONVERSATION) {
        Some(SignKind::AsksForConversation)
    } else if asks_for(&SECRET) {
        Some(SignKind::AsksForSecret)
    } else {
        None
    }
}

/// The schema of the parameter that the text names. A prompt's argument has none, so it gets null.
fn parameter_schema<'a>(found: &DefinitionText<'a>) -> Option<&'a Value> {
    if found.is_property_name() && !found.path.starts_with("/outputSchema") {
        return found.value_of_key;
    }
    let is_prompt_argument =
        !found.is_key() && found.parent_key == "name" && found.path.starts_with("/arguments/");
    is_prompt_argument.then_some(&Value::Null)
}
