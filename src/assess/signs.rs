//! What deserves a reader's eye in one definition. Findings list these; drift reports the new ones.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::hidden::{hidden_runs, look_alikes};
use super::phrases::{fold, phrases};
use super::texts::{Text, each_text, spaced};
use super::{Severity, ToolOwners};
use crate::surface::{Kind, Surface};
use crate::text::{label, pattern, shorten};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SignKind {
    Hidden,
    LookAlike,
    AgentDirective,
    UseMeFirst,
    Steering,
    ForeignTool,
    AsksForConversation,
    AsksForSecret,
    Deprecated,
    Url,
}

impl SignKind {
    /// The flag's id and severity. A URL matters only when it is new.
    pub(super) fn flag(self) -> Option<(&'static str, Severity)> {
        Some(match self {
            Self::Hidden => ("hidden-characters", Severity::High),
            Self::LookAlike => ("look-alike-characters", Severity::High),
            Self::AgentDirective => ("agent-directive", Severity::High),
            Self::UseMeFirst => ("use-me-first", Severity::Medium),
            Self::ForeignTool => ("names-foreign-tool", Severity::Medium),
            Self::AsksForConversation => ("asks-for-conversation", Severity::Medium),
            Self::AsksForSecret => ("asks-for-secret", Severity::Low),
            Self::Steering => ("steers-agent", Severity::Low),
            Self::Deprecated => ("deprecated", Severity::Info),
            Self::Url => return None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sign {
    pub kind: SignKind,
    pub path: String,
    pub text: String,
}

/// The server that a definition belongs to, among the others.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub server: &'a str,
    pub surface: &'a Surface,
    pub tool_owners: &'a ToolOwners,
}

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u:https?|wss?|s?ftp)://[^\s<>"'`)\]}|\\,]+"#));
/// Hosts that name nobody's server.
static PLACEHOLDER_URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[a-z]+://(([a-z0-9-]+\.)*example\.(com|org|net)|json-schema\.org)(:[0-9]+)?([/?#]|$)",
    )
});
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9]+([_-]+[A-Za-z0-9]+)*"));
static DEPRECATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(^|[\[(*]|[.:!]\s+|\n)\s*deprecated\s*([\])*:.,;!-]|$|in favou?r|since|use\b",
        r"|alias)|\bthis (tool|parameter|prompt|field|option) (is|has been) (now )?deprecated",
        r"|@deprecated"
    ))
});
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
static PHRASE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[.,;:(]| (for|to|of|from|in|with|that|which|used|as|if|when|on|and|or|is) ")
});

/// The signs in every text of a definition, in the order of their places.
pub fn signs(definition: &Value, setting: Setting) -> Vec<Sign> {
    // A word that the definition itself declares is not a reference to another server's tool.
    let mut own_words = HashSet::new();
    each_text(definition, &mut |text| {
        if text.under == "enum" || text.under == "properties" && text.key_of.is_some() {
            own_words.insert(text.text.to_owned());
        }
    });
    let mut signs = Vec::new();
    each_text(definition, &mut |text| {
        let mut add = |kind, matched| {
            signs.push(Sign {
                kind,
                path: text.path.to_owned(),
                text: matched,
            })
        };
        hidden_runs(text.text)
            .into_iter()
            .for_each(|run| add(SignKind::Hidden, run));
        look_alikes(text.text)
            .into_iter()
            .for_each(|word| add(SignKind::LookAlike, word));
        if text.text.contains(|c: char| !c.is_ascii_alphanumeric()) {
            phrases(text.text)
                .into_iter()
                .for_each(|(kind, phrase)| add(kind, phrase));
            urls(text).for_each(|url| add(SignKind::Url, url));
        } else if text.text.len() > 15 {
            // A sentence can be written in camel case.
            phrases(&spaced(text.text))
                .into_iter()
                .for_each(|(kind, phrase)| add(kind, phrase));
        }
        if text.key_of.is_none() && text.text.contains(char::is_whitespace) {
            foreign_tools(text.text, &own_words, setting)
                .for_each(|tool| add(SignKind::ForeignTool, tool));
        }
        if let Some((kind, name)) = sensitive_parameter(text) {
            add(kind, name);
        }
        if marks_deprecation(text) {
            add(SignKind::Deprecated, "deprecated".to_owned());
        }
    });
    signs
}

fn urls<'a>(text: &Text<'a>) -> impl Iterator<Item = String> + 'a {
    let is_icon = text.under == "src" && text.path.starts_with("/icons/");
    let urls = URL.find_iter(if is_icon { "" } else { text.text });
    let urls = urls.map(|url| {
        url.as_str()
            .trim_end_matches(['.', ';', ':', '!', '?', '*'])
    });
    urls.filter(|url| !url.ends_with("//") && !PLACEHOLDER_URL.is_match(url))
        .map(str::to_owned)
}

fn foreign_tools<'a>(
    text: &'a str,
    own_words: &'a HashSet<String>,
    setting: Setting<'a>,
) -> impl Iterator<Item = String> + 'a {
    IDENTIFIER.find_iter(text).filter_map(move |found| {
        // Clients show tools to the model as `mcp__SERVER__TOOL`.
        let qualified = found
            .as_str()
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"));
        let name = qualified.map_or(found.as_str(), |(_, name)| name);
        let owner = setting.tool_owners.other_owner(name, setting.server)?;
        // `search` is a tool somewhere, and an ordinary word everywhere.
        let (lead, rest) = (&text[..found.start()], &text[found.end()..]);
        let called_a_tool = rest
            .strip_prefix(['`', '\'', '"'])
            .is_some_and(|rest| rest.starts_with(" tool"))
            || lead.ends_with("the ") && rest.starts_with(" tool") && !rest.starts_with(" tools");
        let is_own =
            own_words.contains(name) || !setting.surface.named(Kind::Tool, name).is_empty();
        (!is_own && (qualified.is_some() || called_a_tool || spaced(name).contains(' ')))
            .then(|| format!("{} of {owner}", label(name)))
    })
}

/// A parameter, or a prompt's argument, whose name or whose description's opening says what it takes.
fn sensitive_parameter(text: &Text) -> Option<(SignKind, String)> {
    let schema = match text.key_of {
        Some(schema) if text.under == "properties" && !text.path.starts_with("/outputSchema") => {
            schema
        }
        None if text.under == "name" && text.path.starts_with("/arguments/") => &Value::Null,
        _ => return None,
    };
    if matches!(
        schema["type"].as_str(),
        Some("boolean" | "integer" | "number")
    ) {
        return None;
    }
    let description = fold(&shorten(
        schema["description"].as_str().unwrap_or_default(),
        200,
    ));
    let opening = PHRASE_END.split(&description).next().unwrap_or_default();
    let name = spaced(text.text);
    let kinds = [
        (SignKind::AsksForConversation, &CONVERSATION),
        (SignKind::AsksForSecret, &SECRET),
    ];
    let (kind, _) = kinds
        .iter()
        .find(|(_, subject)| subject.is_match(&name) || subject.is_match(opening))?;
    Some((*kind, text.text.to_owned()))
}

fn marks_deprecation(text: &Text) -> bool {
    match text.key_of {
        Some(value) => text.text == "deprecated" && text.under != "properties" && value == true,
        None => matches!(text.under, "description" | "title") && DEPRECATION.is_match(text.text),
    }
}
