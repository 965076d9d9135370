//! Grades each field of a modified tool. A field that no rule knows has a rule too.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Hit, Rule, rules, schema};
use crate::assess::effect::{
    Effect, EffectEvidence, HINTS, effect, effect_of_name, plain_effect_of_description,
};
use crate::json::pointer;
use crate::surface::normal::same_value;
use crate::text::{inert, label, shorten};

pub fn tool_hits(old: &Value, new: &Value) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (key, was, is) in differing(old, new) {
        let path = pointer("", key);
        let plain = |rule| Hit::new(rule, &path, format!("`{}` {}", label(key), edit(was, is)));
        match key {
            "name" if was.is_some_and(Value::is_string) && is.is_some_and(Value::is_string) => {}
            "description" | "title" => hits.push(text_hit(
                rules::DESCRIPTION,
                &path,
                &format!("the {key}"),
                was,
                is,
            )),
            "inputSchema" | "outputSchema" => hits.extend(schema::grade(key, was, is)),
            "annotations" => hits.extend(annotation_hits(old, new)),
            "execution" if is_default_execution(was) && is_default_execution(is) => {
                hits.push(Hit::new(
                    rules::NOTATION,
                    &path,
                    "`execution` says what its absence does",
                ));
            }
            "execution" => hits.push(plain(rules::EXECUTION)),
            "icons" => hits.push(plain(rules::ICONS)),
            _ => hits.push(plain(rules::OTHER_FIELD)),
        }
    }
    let withdrawn = hits.iter().any(|hit| hit.rule == rules::HINT_WITHDRAWN);
    hits.extend(effect_hit(old, new, withdrawn));
    hits
}

/// The keys of two objects whose values differ. Anything but an object has no keys.
pub fn differing<'a>(
    old: &'a Value,
    new: &'a Value,
) -> Vec<(&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys: BTreeSet<&String> = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|all| all.keys())
        .collect();
    let sides = keys
        .into_iter()
        .map(|key| (key.as_str(), old.get(key), new.get(key)));
    sides
        .filter(|(_, was, is)| !was.zip(*is).is_some_and(|(was, is)| same_value(was, is)))
        .collect()
}

fn is_default_execution(execution: Option<&Value>) -> bool {
    let Some(execution) = execution else {
        return true;
    };
    execution.as_object().is_some_and(|all| {
        all.iter()
            .all(|(key, value)| key == "taskSupport" && value == "forbidden")
    })
}

fn annotation_hits(old: &Value, new: &Value) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (key, was, is) in differing(&old["annotations"], &new["annotations"]) {
        let path = pointer("/annotations", key);
        let hint = HINTS.iter().find(|hint| hint.key == key);
        let rule = match hint.map(|hint| (hint.promised(old), hint.promised(new))) {
            Some((true, false)) => rules::HINT_WITHDRAWN,
            Some((false, true)) => rules::HINT_ADDED,
            None if key == "title" => {
                hits.push(text_hit(
                    rules::TITLE,
                    &path,
                    "the annotations' title",
                    was,
                    is,
                ));
                continue;
            }
            _ => rules::ANNOTATION,
        };
        let [was, is] = [was, is].map(|value| value.map_or("unset".to_owned(), shown));
        hits.push(Hit::new(
            rule,
            path,
            format!("`{}` went from {was} to {is}", label(key)),
        ));
    }
    if hits.is_empty() {
        hits.push(Hit::new(
            rules::ANNOTATION,
            "/annotations",
            "`annotations` changed, and states the same hints",
        ));
    }
    hits
}

/// Hints raise the class only when a promise went: stating a default reveals nothing that was not assumed.
fn effect_hit(old: &Value, new: &Value, hint_withdrawn: bool) -> Option<Hit> {
    let worded = |tool| match effect_of_name(tool).max(plain_effect_of_description(tool)) {
        // A read-only tool may well "create a chart".
        Effect::Write if effect(tool) == (Effect::Read, EffectEvidence::Annotation) => Effect::Read,
        worded => worded,
    };
    let (was, is) = (effect(old).0, effect(new).0);
    let (path, was, is) = if hint_withdrawn && is > was.max(Effect::Read) {
        ("/annotations", was, is)
    } else {
        let path = if effect_of_name(new) == worded(new) {
            "/name"
        } else {
            "/description"
        };
        (path, was.max(worded(old)), worded(new))
    };
    // A first telling verb is news only if it is the worst kind.
    let rose = is > was && (was != Effect::Unknown || is == Effect::Irreversible);
    rose.then(|| {
        Hit::new(
            rules::EFFECT_ROSE,
            path,
            format!("the effect rose from {} to {}", was.as_str(), is.as_str()),
        )
    })
}

/// A hit for a text that differs: `rule`, unless a reader would see the same words.
pub fn text_hit(
    rule: &'static Rule,
    path: &str,
    what: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Hit {
    let words = |text: Option<&Value>| match text {
        None | Some(Value::Null) => Some(String::new()),
        Some(text) => Some(
            text.as_str()?
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        ),
    };
    match words(old).is_some_and(|old| Some(old) == words(new)) {
        true => Hit::new(rules::LAYOUT, path, format!("the layout of {what} changed")),
        false => Hit::new(rule, path, format!("{what} {}", edit(old, new))),
    }
}

pub fn edit(old: Option<&Value>, new: Option<&Value>) -> &'static str {
    match (old, new) {
        (None, _) => "was added",
        (_, None) => "was removed",
        _ => "changed",
    }
}

/// A value, fit for a sentence.
pub fn shown(value: &Value) -> String {
    inert(&shorten(&value.to_string(), 40))
}
