//! The wording that hits share.

use serde_json::Value;

use super::change::RuleHit;
use super::impact::Impact;
use super::rules::{self, Rule};
use super::wording::{is_stock_phrase, words_of};
use crate::text::{inert, shorten};

/// A hit for `rule`, which says that `subject` was added, was removed or changed.
pub fn value_hit(
    rule: &'static Rule,
    path: &str,
    subject: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> RuleHit {
    let verb = match (old, new) {
        (None, _) => "was added",
        (_, None) => "was removed",
        _ => "changed",
    };
    RuleHit::new(rule, path, format!("{subject} {verb}"))
}

/// Like [`value_hit`], for a text. If only white space differs, the layout rule fires instead.
/// The impact is `text` only if the words differ.
pub fn text_hit(
    rule: &'static Rule,
    path: &str,
    subject: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> RuleHit {
    let hit = value_hit(rule, path, subject, old, new);
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return hit;
    };
    if old.split_whitespace().eq(new.split_whitespace()) {
        let detail = format!("the layout of {subject} changed");
        return RuleHit::new(rules::LAYOUT, path, detail);
    }
    if authored_words(old) == authored_words(new) {
        return hit.with_impact(Impact::Notation);
    }
    hit.with_impact(Impact::Text)
}

fn authored_words(text: &str) -> String {
    if is_stock_phrase(text) {
        String::new()
    } else {
        words_of(text)
    }
}

/// A missing or null text counts as an empty one.
fn as_text(value: Option<&Value>) -> Option<&str> {
    match value {
        None | Some(Value::Null) => Some(""),
        Some(value) => value.as_str(),
    }
}

/// A value's JSON, shortened and made inert so that a sentence can quote it.
pub fn excerpt(value: &Value) -> String {
    inert(&shorten(&value.to_string(), 40))
}
