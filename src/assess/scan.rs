//! Runs every check for signs over every text in a definition.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::foreign_tools::ForeignToolFinder;
use super::hidden::hidden_runs;
use super::look_alike::look_alike_words;
use super::phrases::find_phrases;
use super::sensitive::sensitive_parameter;
use super::sign::{Sign, SignKind};
use super::texts::{DefinitionText, for_each_text, identifier_words};
use super::tool_owners::ServerContext;
use crate::text::pattern;

/// A single word that is longer than this could be a sentence in camel case.
const MAX_PLAIN_WORD_BYTES: usize = 15;

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u:https?|wss?|s?ftp)://[^\s<>"'`)\]}|\\,]+"#));
/// The hosts of examples and of JSON Schema's dialects, which are nobody's server.
static PLACEHOLDER_URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[a-z]+://(([a-z0-9-]+\.)*example\.(com|org|net)|json-schema\.org)(:[0-9]+)?([/?#]|$)",
    )
});
static DEPRECATION_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(^|[\[(*]|[.:!]\s+|\n)\s*deprecated\s*([\])*:.,;!-]|$|in favou?r|since|use\b",
        r"|alias)|\bthis (tool|parameter|prompt|field|option) (is|has been) (now )?deprecated",
        r"|@deprecated"
    ))
});

/// The signs in a definition, in the order of the texts that hold them.
pub fn signs(definition: &Value, context: ServerContext) -> Vec<Sign> {
    let foreign_tools = ForeignToolFinder::new(definition, context);
    let mut signs = Vec::new();
    for_each_text(definition, &mut |found| {
        signs.extend(signs_in_text(found, &foreign_tools));
    });
    signs
}

fn signs_in_text(found: &DefinitionText, foreign_tools: &ForeignToolFinder) -> Vec<Sign> {
    let text = found.text;
    let sign = |kind, text| Sign {
        kind,
        path: found.path.to_owned(),
        text,
    };

    let mut signs = Vec::new();
    for run in hidden_runs(text) {
        signs.push(sign(SignKind::Hidden, run));
    }
    for word in look_alike_words(text) {
        signs.push(sign(SignKind::LookAlike, word));
    }

    let is_one_word = text.chars().all(|c| c.is_ascii_alphanumeric());
    if !is_one_word {
        for phrase in find_phrases(text) {
            signs.push(sign(phrase.kind, phrase.text));
        }
        for url in urls(found) {
            signs.push(sign(SignKind::Url, url));
        }
    } else if text.len() > MAX_PLAIN_WORD_BYTES {
        for phrase in find_phrases(&identifier_words(text)) {
            signs.push(sign(phrase.kind, phrase.text));
        }
    }

    for tool in foreign_tools.find(found) {
        signs.push(sign(SignKind::ForeignTool, tool));
    }
    if let Some(kind) = sensitive_parameter(found) {
        signs.push(sign(kind, text.to_owned()));
    }
    if marks_deprecation(found) {
        signs.push(sign(SignKind::Deprecated, "deprecated".to_owned()));
    }
    signs
}

fn urls(found: &DefinitionText) -> Vec<String> {
    let is_icon_source = found.parent_key == "src" && found.path.starts_with("/icons/");
    if is_icon_source {
        return Vec::new();
    }
    let mut urls = Vec::new();
    for matched in URL.find_iter(found.text) {
        let sentence_punctuation = ['.', ';', ':', '!', '?', '*'];
        let url = matched.as_str().trim_end_matches(sentence_punctuation);
        let is_placeholder = url.ends_with("//") || PLACEHOLDER_URL.is_match(url);
        if !is_placeholder {
            urls.push(url.to_owned());
        }
    }
    urls
}

/// Whether the text is the keyword in `"deprecated": true`, or a description or title with a notice.
fn marks_deprecation(found: &DefinitionText) -> bool {
    if let Some(value) = found.value_of_key {
        return found.text == "deprecated" && value == true && !found.is_property_name();
    }
    matches!(found.parent_key, "description" | "title") && DEPRECATION_NOTICE.is_match(found.text)
}
