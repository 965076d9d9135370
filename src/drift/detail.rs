//! The wording that hits share.

use serde_json::Value;

use super::change::RuleHit;
use super::rules::{self, Rule};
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

/// Like [`value_hit`], but a text whose words are the same fires the layout rule instead.
pub fn text_hit(
    rule: &'static Rule,
    path: &str,
    subject: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> RuleHit {
    if have_same_words(old, new) {
        let detail = format!("the layout of {subject} changed");
        return RuleHit::new(rules::LAYOUT, path, detail);
    }
    value_hit(rule, path, subject, old, new)
}

fn have_same_words(old: Option<&Value>, new: Option<&Value>) -> bool {
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return false;
    };
    old.split_whitespace().eq(new.split_whitespace())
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
