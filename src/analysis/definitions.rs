//! Each tool, prompt and resource template that a server has or had, with its history.

use std::collections::BTreeMap;

use super::events::{EventChange, ServerEvent};
use crate::assess::effect::{Effect, classify};
use crate::assess::tokens;
use crate::surface::{Item, Kind, Surface};

/// All that went by one name.
pub struct DefinitionHistory<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// Empty where it is gone. A server may give several definitions one name.
    pub current: Vec<CurrentDefinition<'a>>,
    /// Oldest first, with its arrivals. A rename is listed under both names.
    pub changes: Vec<EventChange<'a>>,
}

pub struct CurrentDefinition<'a> {
    pub item: &'a Item,
    /// Only a tool has these two.
    pub tokens: Option<usize>,
    pub effect: Option<Effect>,
}

impl<'a> DefinitionHistory<'a> {
    /// The newest change that is no arrival.
    pub fn latest_change(&self) -> Option<EventChange<'a>> {
        let changes = self.changes.iter();
        changes.copied().rfind(|it| !it.event.is_arrival())
    }

    /// Without its arrivals.
    pub fn change_count(&self, reconstructed: bool) -> usize {
        let events = self.changes.iter().map(|change| change.event);
        events
            .filter(|event| !event.is_arrival() && event.is_reconstructed() == reconstructed)
            .count()
    }
}

type HistoriesByName<'a> = BTreeMap<(Kind, &'a str), DefinitionHistory<'a>>;

/// By kind and name, those that are current before those that are gone.
pub(super) fn definition_histories<'a>(
    current: Option<&'a Surface>,
    events: &'a [ServerEvent],
) -> Vec<DefinitionHistory<'a>> {
    let mut by_name = HistoriesByName::new();
    for (kind, items) in current.iter().flat_map(|surface| surface.parts()) {
        for item in items {
            let is_tool = kind == Kind::Tool;
            let history = history_of(&mut by_name, kind, item.name());
            history.current.push(CurrentDefinition {
                item,
                tokens: is_tool.then(|| tokens(item)),
                effect: is_tool.then(|| classify(&item.normal()).effect),
            });
        }
    }
    for change in events.iter().flat_map(ServerEvent::changes) {
        let recorded = &change.edit.recorded;
        for name in recorded.was.iter().chain([&recorded.name]) {
            let history = history_of(&mut by_name, recorded.kind, name);
            history.changes.push(change);
        }
    }
    let mut histories: Vec<_> = by_name.into_values().collect();
    histories.sort_by_key(|history| history.current.is_empty());
    histories
}

fn history_of<'m, 'a>(
    by_name: &'m mut HistoriesByName<'a>,
    kind: Kind,
    name: &'a str,
) -> &'m mut DefinitionHistory<'a> {
    by_name.entry((kind, name)).or_insert(DefinitionHistory {
        kind,
        name,
        current: Vec::new(),
        changes: Vec::new(),
    })
}
