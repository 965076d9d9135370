//! Grades the arguments of a prompt, which are a list of names and not a schema.

use serde_json::Value;

use super::change::RuleHit;
use super::detail::text_hit;
use super::impact::Impact;
use super::rules;
use crate::text::label;

/// At least one hit, for two values of `arguments` that differ.
pub fn argument_hits(old: &Value, new: &Value) -> Vec<RuleHit> {
    let old = named_arguments(old);
    let new = named_arguments(new);
    let mut hits = Vec::new();
    for argument in &new {
        match old.iter().find(|before| before.name == argument.name) {
            Some(before) => hits.extend(edited_argument_hits(before, argument)),
            None if argument.is_required() => {
                hits.push(argument.hit("was added, and is required", Impact::Breaking))
            }
            None => hits.push(argument.hit("was added", Impact::Compatible)),
        }
    }
    for argument in &old {
        if !new.iter().any(|after| after.name == argument.name) {
            hits.push(argument.hit("was removed", Impact::Breaking));
        }
    }
    if hits.is_empty() {
        let hit = RuleHit::new(rules::PROMPT, "/arguments", "`arguments` changed");
        hits.push(hit.with_impact(Impact::Compatible));
    }
    hits
}

struct PromptArgument<'a> {
    name: &'a str,
    path: String,
    fields: &'a Value,
}

impl PromptArgument<'_> {
    fn is_required(&self) -> bool {
        self.fields["required"] == true
    }

    fn hit(&self, what_happened: &str, impact: Impact) -> RuleHit {
        let detail = format!("`{}` {what_happened}", label(self.name));
        RuleHit::new(rules::PROMPT, &self.path, detail).with_impact(impact)
    }
}

/// No real prompt comes near this, and it bounds the work of pairing them.
const MAX_PAIRED_ARGUMENTS: usize = 500;

fn named_arguments(list: &Value) -> Vec<PromptArgument<'_>> {
    let mut arguments = Vec::new();
    for (index, fields) in list
        .as_array()
        .into_iter()
        .flatten()
        .take(MAX_PAIRED_ARGUMENTS)
        .enumerate()
    {
        if let Some(name) = fields["name"].as_str() {
            arguments.push(PromptArgument {
                name,
                path: format!("/arguments/{index}"),
                fields,
            });
        }
    }
    arguments
}

fn edited_argument_hits(old: &PromptArgument, new: &PromptArgument) -> Vec<RuleHit> {
    let mut hits = Vec::new();
    if new.is_required() && !old.is_required() {
        hits.push(new.hit("is now required", Impact::Breaking));
    } else if old.is_required() && !new.is_required() {
        hits.push(new.hit("is now optional", Impact::Compatible));
    }
    let before = old.fields.get("description");
    let after = new.fields.get("description");
    if before != after {
        let path = format!("{}/description", new.path);
        let subject = format!("the description of `{}`", label(new.name));
        let mut hit = text_hit(rules::PROMPT, &path, &subject, before, after);
        // Even where only white space changed, an argument's edit is the prompt's rule.
        hit.rule = rules::PROMPT;
        hits.push(hit);
    }
    hits
}
