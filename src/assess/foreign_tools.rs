//! Finds where a definition names another server's tool, which lets it change how that tool is used.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Match, Regex};
use serde_json::Value;

use super::texts::{DefinitionText, for_each_text, identifier_words};
use super::tool_owners::ServerContext;
use crate::text::{label, pattern};

static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9]+([_-]+[A-Za-z0-9]+)*"));

pub struct ForeignToolFinder<'a> {
    context: ServerContext<'a>,
    /// The definition's property names and enum values. Mentioning one of them refers to no tool.
    declared_words: HashSet<String>,
}

impl<'a> ForeignToolFinder<'a> {
    pub fn new(definition: &Value, context: ServerContext<'a>) -> Self {
        let mut declared_words = HashSet::new();
        for_each_text(definition, &mut |found| {
            if found.parent_key == "enum" || found.is_property_name() {
                declared_words.insert(found.text.to_owned());
            }
        });
        Self {
            context,
            declared_words,
        }
    }

    /// Each mention of another server's tool in a text, as `TOOL of SERVER`.
    pub fn find(&self, found: &DefinitionText) -> Vec<String> {
        let is_prose = !found.is_key() && found.text.contains(char::is_whitespace);
        if !is_prose {
            return Vec::new();
        }
        IDENTIFIER
            .find_iter(found.text)
            .filter_map(|identifier| self.describe_if_foreign(found.text, identifier))
            .collect()
    }

    fn describe_if_foreign(&self, text: &str, identifier: Match) -> Option<String> {
        let prefixed_name = strip_server_prefix(identifier.as_str());
        let name = prefixed_name.unwrap_or(identifier.as_str());
        let owner = self.context.other_owner(name)?;
        if self.declared_words.contains(name) || self.context.has_tool(name) {
            return None;
        }
        // A name such as `search` is also an ordinary word, so it needs more evidence.
        let has_several_words = identifier_words(name).contains(' ');
        if has_several_words || prefixed_name.is_some() || is_called_a_tool(text, identifier) {
            return Some(format!("{} of {owner}", label(name)));
        }
        None
    }
}

/// Every name that [`ForeignToolFinder`] could look up in a definition with this JSON, and others.
pub fn possible_mentions(json: &str) -> impl Iterator<Item = &str> {
    let identifiers = json.split('\\').flat_map(|piece| {
        // The piece may start with the rest of an escape, such as `n` or `u001f`.
        let first_after = |length| identifiers_in(piece.get(length..)?).next();
        let after_escape = [first_after(1), first_after(5)];
        identifiers_in(piece).chain(after_escape.into_iter().flatten())
    });
    identifiers.map(|identifier| strip_server_prefix(identifier).unwrap_or(identifier))
}

/// What [`IDENTIFIER`] matches, found several times faster.
fn identifiers_in(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let trimmed = runs.map(|run| run.trim_matches(['_', '-']));
    trimmed.filter(|identifier| !identifier.is_empty())
}

/// Clients show a tool to the model as `mcp__SERVER__TOOL`. This returns the `TOOL`.
fn strip_server_prefix(identifier: &str) -> Option<&str> {
    let (_server, tool) = identifier.strip_prefix("mcp__")?.split_once("__")?;
    Some(tool)
}

/// Whether the text says "the NAME tool", or has "tool" after the name in quotes.
fn is_called_a_tool(text: &str, name: Match) -> bool {
    let before = &text[..name.start()];
    let after = &text[name.end()..];
    if let Some(after_quote) = after.strip_prefix(['`', '\'', '"']) {
        return after_quote.starts_with(" tool");
    }
    before.ends_with("the ") && after.starts_with(" tool") && !after.starts_with(" tools")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_search_finds_the_same_identifiers_as_the_pattern() {
        let characters = ['a', 'Z', '7', '_', '-', ' ', '.', 'é'];
        let mut rng = fastrand::Rng::with_seed(18);
        for _ in 0..2_000 {
            let text: String = (0..12).filter_map(|_| rng.choice(characters)).collect();
            let expected = IDENTIFIER.find_iter(&text).map(|found| found.as_str());
            assert!(identifiers_in(&text).eq(expected), "{text:?}");
        }
    }
}
