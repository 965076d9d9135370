//! Reports the signs (see [`Sign`]) that a definition has and its previous version did not.

use std::collections::HashMap;

use serde_json::Value;

use super::change::RuleHit;
use super::rules;
use crate::assess::{ServerContext, Sign, SignKind, signs};
use crate::text::label;

pub fn new_sign_hits(old: Option<&Value>, new: &Value, context: ServerContext) -> Vec<RuleHit> {
    let mut found = signs(new, context);
    if let Some(old) = old
        && !found.is_empty()
    {
        found = without_old_signs(found, signs(old, context));
    }
    found.into_iter().filter_map(sign_hit).collect()
}

/// A sign that only moved, into `$defs` for example, is not new.
fn without_old_signs(new_signs: Vec<Sign>, old_signs: Vec<Sign>) -> Vec<Sign> {
    // Signs that stayed in place are matched first, so that a new one is reported where it appeared.
    let mut unmatched_old: HashMap<Sign, usize> = HashMap::new();
    for sign in old_signs {
        *unmatched_old.entry(sign).or_default() += 1;
    }
    let mut unmatched_new = Vec::new();
    for sign in new_signs {
        match unmatched_old.get_mut(&sign) {
            Some(remaining) if *remaining > 0 => *remaining -= 1,
            _ => unmatched_new.push(sign),
        }
    }

    // The rest are matched by kind and text, at any path.
    let mut old_anywhere: HashMap<(SignKind, String), usize> = HashMap::new();
    for (sign, remaining) in unmatched_old {
        *old_anywhere.entry((sign.kind, sign.text)).or_default() += remaining;
    }
    let mut appeared = Vec::new();
    for sign in unmatched_new {
        match old_anywhere.get_mut(&(sign.kind, sign.text.clone())) {
            Some(remaining) if *remaining > 0 => *remaining -= 1,
            Some(_) if !every_occurrence_counts(sign.kind) => {}
            _ => appeared.push(sign),
        }
    }
    appeared
}

/// The text of these signs is too generic to identify one, so each further occurrence is new.
fn every_occurrence_counts(kind: SignKind) -> bool {
    matches!(kind, SignKind::Hidden | SignKind::Deprecated)
}

fn sign_hit(sign: Sign) -> Option<RuleHit> {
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
        // Ordinary usage notes say "you must" too.
        SignKind::Steering => return None,
    };
    Some(RuleHit::new(rule, sign.path, detail))
}
