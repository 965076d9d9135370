//! Fires every rule that applies to one change, so that a harmless edit cannot hide a harmful one.

use serde_json::Value;

use super::budget::WorkBudget;
use super::change::{Op, RuleHit};
use super::detail::{text_hit, value_hit};
use super::fields::{added_tool_hit, prompt_or_template_hits, tool_hits};
use super::impact::Impact;
use super::new_signs::new_sign_hits;
use super::pair::ItemPair;
use super::rules::{self, Rule, rank};
use crate::assess::{ServerContext, is_dispatcher};
use crate::surface::Kind;
use crate::text::{count, label};

/// Grades the changes to one kind of item on one server.
pub struct Grader<'a> {
    /// The server after the changes.
    pub context: ServerContext<'a>,
    /// How many items of this kind were removed.
    pub removed_items: usize,
}

impl Grader<'_> {
    /// At least one hit, most severe first. `old` and `new` are the normal forms of the pair's items.
    pub fn grade(
        &self,
        pair: &ItemPair,
        old: Option<&Value>,
        new: Option<&Value>,
        budget: &mut WorkBudget,
    ) -> Vec<RuleHit> {
        let mut hits = edit_hits(pair, old, new, budget);
        if let Some(new) = new {
            hits.extend(new_sign_hits(old, new, self.context));
            if pair.latest().kind() == Kind::Tool {
                hits.extend(self.dispatcher_hit(old, new));
                hits.extend(self.name_collision_hit(pair));
            }
        }
        hits.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        hits.dedup();
        hits
    }

    /// Tools that move behind a dispatcher can change later without any definition changing.
    fn dispatcher_hit(&self, old: Option<&Value>, new: &Value) -> Option<RuleHit> {
        if self.removed_items == 0 {
            return None;
        }
        let became_dispatcher = is_dispatcher(new) && !old.is_some_and(is_dispatcher);
        if !became_dispatcher {
            return None;
        }
        let removed = count(self.removed_items, "tool");
        let detail = format!("{removed} vanished as this dispatcher arrived");
        Some(RuleHit::new(rules::DISPATCHER, "/inputSchema", detail))
    }

    fn name_collision_hit(&self, pair: &ItemPair) -> Option<RuleHit> {
        // A tool that keeps its name causes no new collision.
        if pair.op() == Op::Modified {
            return None;
        }
        let owner = self.context.name_collision(pair.latest().name())?;
        let detail = format!("{} has another tool of this name", label(owner));
        Some(RuleHit::new(rules::NAME_COLLISION, "/name", detail))
    }
}

fn sort_key(hit: &RuleHit) -> impl Ord {
    (rank(hit.rule), &hit.path, &hit.detail)
}

/// At least one hit that says what was edited.
fn edit_hits(
    pair: &ItemPair,
    old: Option<&Value>,
    new: Option<&Value>,
    budget: &mut WorkBudget,
) -> Vec<RuleHit> {
    let kind = pair.latest().kind();
    let rule = general_rule(kind, pair.op());
    let subject = format!("the {}", kind.as_str().replace('_', " "));

    let mut hits = Vec::new();
    if kind == Kind::Instructions {
        hits.push(text_hit(rule, "", "the instructions' text", old, new));
    } else if let (Kind::Tool, None, Some(tool)) = (kind, old, new) {
        hits.push(added_tool_hit(tool));
    } else if new.is_none() {
        hits.push(value_hit(rule, "", &subject, old, new).with_impact(Impact::Breaking));
    } else if let (Some(old @ Value::Object(_)), Some(new @ Value::Object(_))) = (old, new) {
        hits = match kind {
            Kind::Tool => tool_hits(old, new, budget),
            _ => prompt_or_template_hits(rule, old, new),
        };
    }
    if let Some(former_name) = pair.former_name() {
        let detail = format!("{subject} was called `{}`", label(former_name));
        hits.push(RuleHit::new(rules::RENAMED, "/name", detail));
    }
    if hits.is_empty() {
        hits.push(value_hit(rule, "", &subject, old, new));
    }
    hits
}

/// The rule that fires when no more specific one does.
fn general_rule(kind: Kind, op: Op) -> &'static Rule {
    match (kind, op) {
        (Kind::Instructions, _) => rules::INSTRUCTIONS,
        (Kind::Prompt, _) => rules::PROMPT,
        (Kind::ResourceTemplate, _) => rules::TEMPLATE,
        (Kind::Tool, Op::Added) => rules::TOOL_ADDED,
        (Kind::Tool, Op::Removed) => rules::TOOL_REMOVED,
        (Kind::Tool, Op::Modified | Op::Renamed) => rules::OTHER_FIELD,
    }
}
