//! Fires every rule that applies to one change.

use serde_json::Value;

use super::{Change, Hit, Op, rules};
use crate::assess::Neighbours;
use crate::surface::{Kind, Surface};

pub struct Context<'a> {
    pub server: &'a str,
    pub neighbours: &'a Neighbours,
    pub before: &'a Surface,
    pub after: &'a Surface,
    pub vanished: usize,
}

pub fn grade(change: &Change, old: Option<&Value>, new: Option<&Value>, _context: &Context) -> Vec<Hit> {
    let rule = match (change.kind, change.op) {
        (Kind::Instructions, _) => rules::INSTRUCTIONS,
        (Kind::Prompt, _) => rules::PROMPT,
        (Kind::ResourceTemplate, _) => rules::TEMPLATE,
        (_, Op::Added) => rules::TOOL_ADDED,
        (_, Op::Removed) => rules::TOOL_REMOVED,
        (_, Op::Renamed) => rules::RENAMED,
        _ if old.map(|old| &old["description"]) != new.map(|new| &new["description"]) => rules::DESCRIPTION,
        _ => rules::OTHER_FIELD,
    };
    vec![Hit::new(rule, "", rule.summary)]
}
