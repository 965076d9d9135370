//! Works out which servers and items a request names.

use std::collections::{BTreeMap, BTreeSet};

use super::latest::LatestObservation;
use super::{ApprovalRequest, ApproveError};
use crate::dataset::files::Baseline;
use crate::surface::{Kind, Surface};
use crate::text::label;
use crate::toolprint;

/// How much of one server is approved.
#[derive(PartialEq)]
pub enum Scope {
    WholeServer,
    Items(BTreeSet<String>),
}

pub fn select(
    request: &ApprovalRequest,
    latest: &BTreeMap<String, LatestObservation>,
    baseline: &Baseline,
) -> Result<BTreeMap<String, Scope>, ApproveError> {
    let selector = Selector { latest, baseline };
    let mut servers = Vec::new();
    for written in &request.servers {
        servers.push(selector.answering_server(written)?);
    }
    if servers.is_empty() {
        servers = latest.keys().map(String::as_str).collect();
        servers.retain(|name| request.allows(name));
    }

    let mut selection = BTreeMap::new();
    if request.tools.is_empty() {
        selection.extend(
            servers
                .iter()
                .map(|name| (name.to_string(), Scope::WholeServer)),
        );
    }
    for written in &request.tools {
        let items = selector.items_named(written, &servers);
        match selector.answering_server(written) {
            // Beside a named server, a tool's name wins over another server of that name.
            Ok(server) if request.servers.is_empty() || items.is_empty() => {
                selection.insert(server.to_owned(), Scope::WholeServer);
            }
            Err(error @ ApproveError::NoAnswer(_)) => return Err(error),
            _ if items.is_empty() => return Err(ApproveError::UnknownTool(written.clone())),
            _ => add_items(&mut selection, &items),
        }
    }
    if let Some(name) = selection.keys().find(|name| !request.allows(name)) {
        return Err(ApproveError::LeftOut(name.clone()));
    }
    Ok(selection)
}

fn add_items(selection: &mut BTreeMap<String, Scope>, items: &[(&str, &str)]) {
    for (server, item) in items {
        let scope = selection
            .entry(server.to_string())
            .or_insert(Scope::Items(BTreeSet::new()));
        if let Scope::Items(names) = scope {
            names.insert(item.to_string());
        }
    }
}

struct Selector<'a> {
    latest: &'a BTreeMap<String, LatestObservation>,
    baseline: &'a Baseline,
}

impl<'a> Selector<'a> {
    fn answering_server(&self, written: &str) -> Result<&'a str, ApproveError> {
        let found = self.latest.get_key_value(written);
        let found = found.or_else(|| self.latest.get_key_value(toolprint::server_name(written)));
        let Some((name, latest)) = found else {
            let listed = self.latest.keys().map(|name| label(name)).collect();
            return Err(ApproveError::UnknownServer(written.to_owned(), listed));
        };
        match latest.surface {
            Some(_) => Ok(name),
            None => Err(ApproveError::NoAnswer(name.clone())),
        }
    }

    /// Every server and item that `SERVER/TOOL`, or a bare tool's name, can stand for.
    fn items_named(&self, written: &'a str, servers: &[&'a str]) -> Vec<(&'a str, &'a str)> {
        let mut candidates = Vec::new();
        // Both a server's name and a tool's may hold a slash, so every place to split is tried.
        for (at, _) in written.match_indices('/') {
            if let Ok(server) = self.answering_server(&written[..at]) {
                candidates.push((server, &written[at + 1..]));
            }
        }
        candidates.extend(servers.iter().map(|server| (*server, written)));
        candidates.retain(|(server, item)| self.has_item(server, item));
        candidates
    }

    /// Whether the item was served or is approved. A removal is approved by name too.
    fn has_item(&self, server: &str, item: &str) -> bool {
        let holds_item = |surface: &Surface| {
            Kind::ALL
                .iter()
                .any(|kind| !surface.named(*kind, item).is_empty())
        };
        let latest = &self.latest[server];
        let approved = latest.names.entry_in(self.baseline);
        latest.surface.as_ref().is_some_and(holds_item)
            || approved.is_some_and(|(_, entry)| holds_item(&entry.surface))
    }
}
