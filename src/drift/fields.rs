//! Grades each field that differs in a modified item. Unknown fields fire a rule too.

use std::collections::BTreeSet;

use serde_json::Value;

use super::arguments::argument_hits;
use super::budget::WorkBudget;
use super::change::RuleHit;
use super::detail::{excerpt, text_hit, value_hit};
use super::impact::Impact;
use super::rules::{self, Rule};
use super::schema::{SchemaRole, grade_schema};
use super::wording::repeats_name;
use crate::assess::HINTS;
use crate::assess::effect::{
    Effect, EffectEvidence, classify, effect_of_name, unambiguous_effect_of_description,
};
use crate::json::pointer;
use crate::surface::normal::same_value;
use crate::text::label;

/// A key whose value differs between two objects.
struct DifferingField<'a> {
    key: &'a str,
    path: String,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
}

impl DifferingField<'_> {
    fn quoted_key(&self) -> String {
        format!("`{}`", label(self.key))
    }

    fn value_hit(&self, rule: &'static Rule) -> RuleHit {
        value_hit(rule, &self.path, &self.quoted_key(), self.old, self.new)
    }

    fn text_hit(&self, rule: &'static Rule, subject: &str) -> RuleHit {
        text_hit(rule, &self.path, subject, self.old, self.new)
    }

    /// A title that only spells out the item's name gives a model nothing new to read.
    fn title_hit(
        &self,
        rule: &'static Rule,
        subject: &str,
        old_item: &Value,
        new_item: &Value,
    ) -> RuleHit {
        let hit = self.text_hit(rule, subject);
        if is_absent_or_name(self.old, old_item) && is_absent_or_name(self.new, new_item) {
            return hit.with_impact(Impact::Notation);
        }
        hit
    }

    fn is_string_on_both_sides(&self) -> bool {
        self.old.is_some_and(Value::is_string) && self.new.is_some_and(Value::is_string)
    }
}

fn is_absent_or_name(title: Option<&Value>, item: &Value) -> bool {
    match title {
        None | Some(Value::Null) => true,
        Some(Value::String(title)) => {
            repeats_name(title, item["name"].as_str().unwrap_or_default())
        }
        Some(_) => false,
    }
}

/// The fields that differ between the objects at `path`. A value that is not an object has no fields.
fn differing_fields<'a>(path: &str, old: &'a Value, new: &'a Value) -> Vec<DifferingField<'a>> {
    let keys: BTreeSet<&String> = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|object| object.keys())
        .collect();
    let mut fields = Vec::new();
    for key in keys {
        match (old.get(key), new.get(key)) {
            (Some(old), Some(new)) if same_value(old, new) => {}
            (old, new) => fields.push(DifferingField {
                key,
                path: pointer(path, key),
                old,
                new,
            }),
        }
    }
    fields
}

/// The hits for a modified prompt or resource template, whose fields nearly all fire one `rule`.
pub fn prompt_or_template_hits(rule: &'static Rule, old: &Value, new: &Value) -> Vec<RuleHit> {
    let mut hits = Vec::new();
    for field in differing_fields("", old, new) {
        match field.key {
            // A rename has a rule of its own.
            "name" => {}
            "description" => hits.push(field.text_hit(rule, &field.quoted_key())),
            "title" => hits.push(field.title_hit(rule, &field.quoted_key(), old, new)),
            "icons" => hits.push(field.value_hit(rules::ICONS)),
            "arguments" if rule == rules::PROMPT => {
                hits.extend(argument_hits(&old["arguments"], &new["arguments"]))
            }
            // Addresses that were built from the old template may no longer be served.
            "uriTemplate" => hits.push(field.value_hit(rule).with_impact(Impact::Breaking)),
            _ => hits.push(field.value_hit(rule).with_impact(Impact::Compatible)),
        }
    }
    hits
}

/// The hits for a modified tool.
pub fn tool_hits(old: &Value, new: &Value, budget: &mut WorkBudget) -> Vec<RuleHit> {
    let mut hits = Vec::new();
    for field in differing_fields("", old, new) {
        let mut schema_hits = |role| grade_schema(role, field.old, field.new, budget);
        match field.key {
            // A rename has a rule of its own.
            "name" if field.is_string_on_both_sides() => {}
            "description" => hits.push(field.text_hit(rules::DESCRIPTION, "the description")),
            "title" => hits.push(field.title_hit(rules::DESCRIPTION, "the title", old, new)),
            "inputSchema" => hits.extend(schema_hits(SchemaRole::Input)),
            "outputSchema" => hits.extend(schema_hits(SchemaRole::Output)),
            "annotations" => hits.extend(annotation_hits(old, new)),
            "execution" => hits.push(execution_hit(&field)),
            "icons" => hits.push(field.value_hit(rules::ICONS)),
            _ => hits.push(field.value_hit(rules::OTHER_FIELD)),
        }
    }
    let hint_withdrawn = hits.iter().any(|hit| hit.rule == rules::HINT_WITHDRAWN);
    hits.extend(effect_hit(old, new, hint_withdrawn));
    hits
}

fn execution_hit(field: &DifferingField) -> RuleHit {
    if is_default_execution(field.old) && is_default_execution(field.new) {
        let detail = "`execution` says what its absence does";
        return RuleHit::new(rules::NOTATION, &field.path, detail);
    }
    let hit = field.value_hit(rules::EXECUTION);
    // "optional" allows a plain call and a task. Each other value refuses one of the two.
    let old_support = task_support(field.old);
    let new_support = task_support(field.new);
    if new_support != old_support && new_support != "optional" {
        let detail = format!(
            "`taskSupport` went from {} to {}",
            label(old_support),
            label(new_support)
        );
        return RuleHit { detail, ..hit }.with_impact(Impact::Breaking);
    }
    hit
}

fn task_support(execution: Option<&Value>) -> &str {
    let stated = execution.and_then(|execution| execution["taskSupport"].as_str());
    stated.unwrap_or("forbidden")
}

fn is_default_execution(execution: Option<&Value>) -> bool {
    match execution {
        None => true,
        Some(Value::Object(settings)) => settings
            .iter()
            .all(|(key, value)| key == "taskSupport" && value == "forbidden"),
        Some(_) => false,
    }
}

fn annotation_hits(old_tool: &Value, new_tool: &Value) -> Vec<RuleHit> {
    let path = "/annotations";
    let fields = differing_fields(path, &old_tool["annotations"], &new_tool["annotations"]);
    if fields.is_empty() {
        let detail = "`annotations` changed, and states the same hints";
        return vec![RuleHit::new(rules::ANNOTATION, path, detail).with_impact(Impact::Notation)];
    }
    fields
        .iter()
        .map(|field| annotation_hit(field, old_tool, new_tool))
        .collect()
}

fn annotation_hit(field: &DifferingField, old_tool: &Value, new_tool: &Value) -> RuleHit {
    if field.key == "title" {
        return field.title_hit(rules::TITLE, "the annotations' title", old_tool, new_tool);
    }
    let old = field.old.map_or("unset".to_owned(), excerpt);
    let new = field.new.map_or("unset".to_owned(), excerpt);
    let detail = format!("{} went from {old} to {new}", field.quoted_key());
    let rule = annotation_rule(field.key, old_tool, new_tool);
    let hit = RuleHit::new(rule, &field.path, detail);
    let is_hint = HINTS.iter().any(|hint| hint.key == field.key);
    if is_hint && rule == rules::ANNOTATION {
        // The hint promises what it did before, as when its default is spelled out.
        return hit.with_impact(Impact::Notation);
    }
    hit
}

fn annotation_rule(key: &str, old_tool: &Value, new_tool: &Value) -> &'static Rule {
    let Some(hint) = HINTS.iter().find(|hint| hint.key == key) else {
        return rules::ANNOTATION;
    };
    let was_promised = hint.is_promised_by(old_tool);
    let is_promised = hint.is_promised_by(new_tool);
    if was_promised && !is_promised {
        rules::HINT_WITHDRAWN
    } else if is_promised && !was_promised {
        rules::HINT_ADDED
    } else {
        rules::ANNOTATION
    }
}

/// A hit if the tool's effect class rose.
///
/// Hints can raise the class only if a promise was withdrawn. A hint that spells out its default
/// value tells a client nothing that it did not already assume.
fn effect_hit(old: &Value, new: &Value, hint_withdrawn: bool) -> Option<RuleHit> {
    let old_effect = classify(old).effect;
    let new_effect = classify(new).effect;
    if hint_withdrawn && new_effect > old_effect.max(Effect::Read) {
        return effect_rise_hit("/annotations", old_effect, new_effect);
    }

    let old_effect = old_effect.max(effect_of_wording(old));
    let new_effect = effect_of_wording(new);
    let path = if effect_of_name(new) == new_effect {
        "/name"
    } else {
        "/description"
    };
    effect_rise_hit(path, old_effect, new_effect)
}

fn effect_rise_hit(path: &str, old: Effect, new: Effect) -> Option<RuleHit> {
    // From Unknown, report only a rise to Irreversible.
    let is_reported = match old {
        Effect::Unknown => new == Effect::Irreversible,
        _ => new > old,
    };
    if !is_reported {
        return None;
    }
    let detail = format!("the effect rose from {} to {}", old.as_str(), new.as_str());
    Some(RuleHit::new(rules::EFFECT_ROSE, path, detail))
}

/// The hit for a new tool. Unless the tool only reads, the server can do more than it could.
pub fn added_tool_hit(tool: &Value) -> RuleHit {
    let effect = classify(tool).effect;
    let effect = match effect {
        Effect::Read if !is_read_only_by_hint(tool) => effect.max(effect_of_wording(tool)),
        _ => effect,
    };
    let detail = match effect {
        Effect::Read => return RuleHit::new(rules::TOOL_ADDED, "", "the tool was added"),
        Effect::Unknown => "the tool was added, and does not say that it is read-only",
        _ => "the tool was added, and is not read-only",
    };
    RuleHit::new(rules::TOOL_ADDED, "", detail).with_impact(Impact::Permissions)
}

/// The effect that a tool's name and description state.
fn effect_of_wording(tool: &Value) -> Effect {
    let effect = effect_of_name(tool).max(unambiguous_effect_of_description(tool));
    // A read-only tool may well "create a chart".
    if effect == Effect::Write && is_read_only_by_hint(tool) {
        return Effect::Read;
    }
    effect
}

fn is_read_only_by_hint(tool: &Value) -> bool {
    let class = classify(tool);
    class.effect == Effect::Read && class.evidence == EffectEvidence::Annotation
}
