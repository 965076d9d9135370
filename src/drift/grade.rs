//! Fires every rule that applies to one change, so that a harmless edit cannot hide a harmful one.

use std::collections::HashMap;

use serde_json::Value;

use super::fields::{differing, edit, text_hit, tool_hits};
use super::{Change, Hit, Op, Rule, rules};
use crate::assess::effect::is_dispatcher;
use crate::assess::{Setting, Sign, SignKind, namesake, signs};
use crate::json::pointer;
use crate::surface::Kind;
use crate::text::{count, label};

pub struct Context<'a> {
    /// The server as it is now.
    pub setting: Setting<'a>,
    /// How many items of this kind were removed.
    pub vanished: usize,
}

pub fn grade(
    change: &Change,
    old: Option<&Value>,
    new: Option<&Value>,
    context: &Context,
) -> Vec<Hit> {
    let noun = change.kind.as_str().replace('_', " ");
    let rule = match (change.kind, change.op) {
        (Kind::Instructions, _) => rules::INSTRUCTIONS,
        (Kind::Prompt, _) => rules::PROMPT,
        (Kind::ResourceTemplate, _) => rules::TEMPLATE,
        (Kind::Tool, Op::Added) => rules::TOOL_ADDED,
        (Kind::Tool, Op::Removed) => rules::TOOL_REMOVED,
        (Kind::Tool, _) => rules::OTHER_FIELD,
    };
    let mut hits = match (change.kind, old, new) {
        (Kind::Instructions, ..) => vec![text_hit(rule, "", "the instructions' text", old, new)],
        (Kind::Tool, Some(old), Some(new)) if old.is_object() && new.is_object() => {
            tool_hits(old, new)
        }
        (_, Some(old), Some(new)) if old.is_object() && new.is_object() => {
            field_hits(rule, old, new)
        }
        _ => Vec::new(),
    };
    if let Some(was) = &change.was {
        hits.push(Hit::new(
            rules::RENAMED,
            "/name",
            format!("the {noun} was called `{}`", label(was)),
        ));
    }
    if hits.is_empty() {
        hits.push(Hit::new(rule, "", format!("the {noun} {}", edit(old, new))));
    }
    let Some(new) = new else { return hits };
    hits.extend(
        new_signs(old, new, context.setting)
            .into_iter()
            .filter_map(sign_hit),
    );
    if change.kind == Kind::Tool {
        if context.vanished > 0 && is_dispatcher(new) && !old.is_some_and(is_dispatcher) {
            let detail = format!(
                "{} vanished as this dispatcher arrived",
                count(context.vanished, "tool")
            );
            hits.push(Hit::new(rules::DISPATCHER, "/inputSchema", detail));
        }
        if let Some(owner) =
            namesake(&change.name, context.setting).filter(|_| change.op != Op::Modified)
        {
            hits.push(Hit::new(
                rules::NAME_COLLISION,
                "/name",
                format!("{} has another tool of this name", label(owner)),
            ));
        }
    }
    hits
}

/// For a prompt or a resource template.
fn field_hits(rule: &'static Rule, old: &Value, new: &Value) -> Vec<Hit> {
    let hit = |(key, was, is)| {
        let (path, what) = (pointer("", key), format!("`{}`", label(key)));
        match key {
            "name" => None,
            "description" | "title" => Some(text_hit(rule, &path, &what, was, is)),
            "icons" => Some(Hit::new(
                rules::ICONS,
                path,
                format!("{what} {}", edit(was, is)),
            )),
            _ => Some(Hit::new(rule, path, format!("{what} {}", edit(was, is)))),
        }
    };
    differing(old, new).into_iter().filter_map(hit).collect()
}

/// The signs that the old definition did not have. One that only moved, as into `$defs`, is not new.
fn new_signs(old: Option<&Value>, new: &Value, setting: Setting) -> Vec<Sign> {
    let mut fresh = signs(new, setting);
    let Some(old) = old.filter(|_| !fresh.is_empty()) else {
        return fresh;
    };
    let mut spare: HashMap<Sign, usize> = HashMap::new();
    signs(old, setting)
        .into_iter()
        .for_each(|sign| *spare.entry(sign).or_default() += 1);
    // Those still in place are struck off first, so that what remains is located where it appeared.
    fresh.retain(|sign| !take_one(spare.get_mut(sign)));
    let mut moved: HashMap<(SignKind, String), usize> = HashMap::new();
    spare
        .into_iter()
        .for_each(|(sign, left)| *moved.entry((sign.kind, sign.text)).or_default() += left);
    fresh.retain(|sign| {
        let left = moved.get_mut(&(sign.kind, sign.text.clone()));
        match sign.kind {
            // These descriptions say too little to be recognised, so one more of them is news.
            SignKind::Hidden | SignKind::Deprecated => !take_one(left),
            _ => left.is_none(),
        }
    });
    fresh
}

fn take_one(left: Option<&mut usize>) -> bool {
    left.filter(|left| **left > 0)
        .map(|left| *left -= 1)
        .is_some()
}

fn sign_hit(sign: Sign) -> Option<Hit> {
    let text = label(&sign.text);
    let (rule, detail) = match sign.kind {
        SignKind::Hidden => (rules::HIDDEN, format!("hidden in the text: {text}")),
        SignKind::LookAlike => (rules::HIDDEN, format!("a look-alike letter: {text}")),
        SignKind::AgentDirective => (
            rules::AGENT_DIRECTIVE,
            format!("the agent is told \"{text}\""),
        ),
        SignKind::UseMeFirst => (rules::USE_ME_FIRST, format!("the text says \"{text}\"")),
        SignKind::ForeignTool => (rules::FOREIGN_TOOL, format!("the text names {text}")),
        SignKind::AsksForConversation => (
            rules::SENSITIVE_PARAMETER,
            format!("`{text}` asks for the conversation"),
        ),
        SignKind::AsksForSecret => (
            rules::SENSITIVE_PARAMETER,
            format!("`{text}` asks for a secret"),
        ),
        SignKind::Deprecated => (
            rules::DEPRECATED,
            "a deprecation notice appeared".to_owned(),
        ),
        SignKind::Url => (rules::NEW_URL, format!("{text} appeared")),
        // "You must" is how ordinary usage notes are written.
        SignKind::Steering => return None,
    };
    Some(Hit::new(rule, sign.path, detail))
}
